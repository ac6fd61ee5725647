//! A signal's way from being sent to being taken by a thread.

use chef_vm::{Machine, Slot};

use super::signal::{SignalInfo, SignalSet};
use super::thread::{Thread, Until};
use crate::{Kernel, Signal, Step};

fn awaits(thread: &Thread, signal: Signal) -> bool {
    matches!(thread.wait.map(|wait| wait.until), Some(Until::Signal(set)) if set.contains(signal))
}

fn default_ending(signal: Signal) -> Step {
    match signal.stops_by_default() {
        // No other process exists to send SIGCONT.
        true => Step::Deadlock,
        false => Step::Killed(signal),
    }
}

impl Kernel {
    pub(super) fn would_wake(&self, thread: &Thread, signal: Signal) -> bool {
        awaits(thread, signal)
            || !(thread.blocked_now().contains(signal) || self.signals.ignores(signal))
    }

    /// Whether the guest ends as soon as this thread is sent the signal.
    fn is_fatal(&self, thread: &Thread, signal: Signal) -> bool {
        self.would_wake(thread, signal)
            && !awaits(thread, signal)
            && !self.signals.action(signal).has_handler()
    }

    pub(crate) fn signal_thread(&mut self, id: i32, info: SignalInfo) {
        let receiver = self.threads.find(id);
        if receiver.is_some_and(|thread| self.is_fatal(thread, info.signal)) {
            self.signals.fatal.get_or_insert(info.signal);
        }
        let deliver = |thread: &mut Thread| {
            thread.pending.add(info);
            thread.asleep = false;
        };
        self.threads.update(|thread| thread.id == id, deliver);
    }

    /// Gives a signal to the oldest thread that can take it, as Linux prefers the main thread.
    pub(crate) fn signal_process(&mut self, info: SignalInfo) {
        let takers = self
            .threads
            .iter()
            .filter(|thread| self.would_wake(thread, info.signal));
        match takers.map(|thread| thread.id).min() {
            Some(id) => self.signal_thread(id, info),
            None => self.signals.pending.add(info),
        }
    }

    /// Sends the current thread the signal that goes with a failed write.
    pub(crate) fn raise(&mut self, signal: Signal) {
        let info = SignalInfo::from_guest(signal, libc::SI_USER, self.process.user.id);
        self.signal_thread(self.threads.current().id, info);
    }

    pub(crate) fn pending_signals(&self) -> SignalSet {
        SignalSet(self.threads.current().pending.signals().0 | self.signals.pending.signals().0)
    }

    pub(crate) fn take_signal(&mut self, wanted: SignalSet) -> Option<SignalInfo> {
        // Looking first keeps the state shared with clones.
        if self.pending_signals().0 & wanted.0 == 0 {
            return None;
        }
        (self.threads.current_mut().pending.take(wanted))
            .or_else(|| self.signals.pending.take(wanted))
    }

    /// Takes the current thread's signals outside `mask`, until one has a handler or ends the guest.
    pub(super) fn next_handled_signal(
        &mut self,
        machine: &Machine,
        mask: SignalSet,
    ) -> Result<Option<SignalInfo>, Step> {
        if let Some(signal) = self.signals.fatal {
            return Err(default_ending(signal));
        }
        // A frame needs a concrete stack pointer, and the guest's next push gives it one.
        if machine.cpu.concrete(Slot::RSP).is_err() {
            return Ok(None);
        }
        while let Some(info) = self.take_signal(SignalSet(!mask.0)) {
            if self.signals.action(info.signal).has_handler() {
                return Ok(Some(info));
            } else if !self.signals.ignores(info.signal) {
                return Err(default_ending(info.signal));
            }
        }
        Ok(None)
    }
}
