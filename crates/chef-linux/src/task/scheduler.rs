//! Round-robin scheduling on one virtual processor.
//!
//! A thread that has to wait is rewound to its `syscall` instruction, and makes the call again when
//! it wakes. So a call keeps no continuation, and waking a thread too often does no harm.

use std::rc::Rc;

use chef_vm::{Machine, Slot};
use libc::{EINTR, SA_RESTART};

use super::signal::SignalInfo;
use super::thread::{Thread, Until, Wait};
use crate::clock::{Nanos, REAL_TIMER};
use crate::guest_memory::GuestMemory;
use crate::outcome::Outcome;
use crate::{Kernel, Signal, Step};

const SYSCALL_LENGTH: u64 = 2;

impl Kernel {
    /// When the current call times out: `timeout` after it was first made.
    pub(crate) fn deadline_after(&self, timeout: Nanos) -> Nanos {
        let earlier = self.threads.current().wait.and_then(|wait| wait.deadline);
        earlier.unwrap_or(self.clock.now().saturating_add(timeout))
    }

    pub(crate) fn has_passed(&self, deadline: Option<Nanos>) -> bool {
        deadline.is_some_and(|deadline| deadline <= self.clock.now())
    }

    /// The bytes that the current call moved before it had to wait.
    pub(crate) fn progress(&self) -> usize {
        self.threads.current().wait.map_or(0, |wait| wait.progress)
    }

    pub(crate) fn wake_io_waiters(&mut self) {
        if self.threads.count() > 1 {
            self.threads
                .wake(|thread| thread.wait.is_some_and(|wait| wait.until == Until::Io));
        }
    }

    /// Puts the current thread to sleep in its system call, unless a signal interrupts that.
    pub(crate) fn suspend(&mut self, machine: &mut Machine, wait: Wait) -> Step {
        let usual_mask = self.threads.current().blocked;
        let mask = wait.blocked.unwrap_or(usual_mask);
        let interruption = match self.next_handled_signal(machine, mask) {
            Ok(interruption) => interruption,
            Err(end) => return end,
        };
        let thread = self.threads.current_mut();
        let Some(info) = interruption else {
            (thread.wait, thread.asleep) = (Some(wait), true);
            machine.cpu.rip -= SYSCALL_LENGTH;
            return self.run_next_thread(machine);
        };
        (thread.wait, thread.blocked) = (None, mask);
        if wait.progress > 0 {
            machine.cpu.set_concrete(Slot::RAX, wait.progress as u64);
        } else if wait.restartable && self.signals.action(info.signal).has_flag(SA_RESTART) {
            machine.cpu.rip -= SYSCALL_LENGTH;
        } else {
            machine.cpu.set_concrete(Slot::RAX, -EINTR as u64);
        }
        match self.enter_handler(machine, info, usual_mask) {
            Step::Continue => self.resume(machine),
            end => end,
        }
    }

    /// Returns to the current thread, by way of the handlers of its pending signals.
    pub(crate) fn resume(&mut self, machine: &mut Machine) -> Step {
        self.fire_timers();
        // A thread that is about to repeat a system call meets its signals there.
        while self.threads.current().wait.is_none() {
            let mask = self.threads.current().blocked;
            let step = match self.next_handled_signal(machine, mask) {
                Ok(Some(info)) => self.enter_handler(machine, info, mask),
                Ok(None) => break,
                Err(end) => end,
            };
            if step != Step::Continue {
                return step;
            }
        }
        Step::Continue
    }

    /// Gives the machine to the next thread that can run, skipping time until there is one.
    pub(crate) fn run_next_thread(&mut self, machine: &mut Machine) -> Step {
        let is_occupied = self.threads.current().parked.is_none();
        let next = loop {
            self.fire_timers();
            let now = self.clock.now();
            self.threads
                .wake(|thread| deadline_of(thread).is_some_and(|due| due <= now));
            let others = self.threads.iter().enumerate().skip(is_occupied.into());
            let mut candidates = others.chain([(0, self.threads.current())]);
            if let Some((index, _)) = candidates.find(|(_, thread)| !thread.asleep) {
                break index;
            }
            drop(candidates);
            match self.next_wake_up() {
                moment if self.has_finished_serving(moment) => return Step::Exited(0),
                Some(moment) => self.clock.skip_to(moment),
                None => return Step::Deadlock,
            }
        };
        if is_occupied && next != 0 {
            self.abort_restartable_sequence(machine);
            self.threads.current_mut().parked = Some(Rc::new(machine.cpu.clone()));
        }
        self.threads.rotate(next);
        if let Some(cpu) = self.threads.current_mut().parked.take() {
            machine.cpu = Rc::unwrap_or_clone(cpu);
        }
        self.resume(machine)
    }

    /// The next moment at which a sleeping thread wakes by itself.
    fn next_wake_up(&self) -> Option<Nanos> {
        let alarm_matters = self
            .threads
            .iter()
            .any(|thread| self.would_wake(thread, Signal::ALRM));
        let alarm = self.clock.timers[REAL_TIMER].filter(|_| alarm_matters);
        let deadlines = self.threads.iter().filter_map(deadline_of);
        // A deadline that has saturated means "never".
        deadlines
            .chain(alarm.map(|timer| timer.due))
            .min()
            .filter(|&due| due < Nanos::MAX)
    }

    fn fire_timers(&mut self) {
        while let Some(signal) = self.clock.take_expired() {
            self.signal_process(SignalInfo::from_kernel(signal));
        }
    }

    /// Sends a thread that is interrupted in an rseq(2) critical section to its abort handler.
    pub(super) fn abort_restartable_sequence(&self, machine: &mut Machine) {
        let area = self.threads.current().restartable_sequence;
        let abort_address = || -> Outcome<Option<u64>> {
            let [_, start, length, abort] =
                machine.memory.words_at(machine.memory.u64_at(area + 8)?)?;
            Ok((machine.cpu.rip.wrapping_sub(start) < length).then_some(abort))
        };
        if area != 0
            && let Ok(Some(abort)) = abort_address()
            && machine.memory.store_words(area + 8, &[0]).is_ok()
        {
            machine.cpu.rip = abort;
        }
    }
}

fn deadline_of(thread: &Thread) -> Option<Nanos> {
    thread.wait?.deadline
}
