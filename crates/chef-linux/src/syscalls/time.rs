//! Reading the virtual clock, sleeping, and interval timers.

use chef_vm::Memory;
use libc::*;

use crate::Kernel;
use crate::clock::{
    MICROSECOND, Nanos, REAL_TIMER, SECOND, START_OF_REALTIME, START_OF_UPTIME, Timer,
};
use crate::elf::stack::TICKS_PER_SECOND;
use crate::guest_memory::GuestMemory;
use crate::outcome::{Outcome, Stop, fail, require, unsupported};
use crate::task::thread::{Until, Wait};

/// The two structures of seconds and a fraction.
#[derive(Clone, Copy)]
pub enum Resolution {
    Timeval,
    Timespec,
}

impl Resolution {
    fn unit(self) -> Nanos {
        match self {
            Self::Timeval => MICROSECOND,
            Self::Timespec => 1,
        }
    }

    pub fn read(self, address: u64, memory: &Memory) -> Outcome<Nanos> {
        let [seconds, fraction] = memory.words_at(address)?;
        require(
            seconds <= i64::MAX as u64 && fraction < SECOND / self.unit(),
            EINVAL,
        )?;
        Ok(seconds
            .saturating_mul(SECOND)
            .saturating_add(fraction * self.unit()))
    }

    pub fn words(self, time: Nanos) -> [u64; 2] {
        [time / SECOND, time % SECOND / self.unit()]
    }
}

/// What a clock read at the guest's start, or `None` for one that counts processor time.
fn origin(clock: i32) -> Outcome<Option<Nanos>> {
    match clock {
        CLOCK_REALTIME | CLOCK_REALTIME_COARSE | CLOCK_REALTIME_ALARM | CLOCK_TAI => {
            Ok(Some(START_OF_REALTIME))
        }
        CLOCK_MONOTONIC
        | CLOCK_MONOTONIC_RAW
        | CLOCK_MONOTONIC_COARSE
        | CLOCK_BOOTTIME
        | CLOCK_BOOTTIME_ALARM => Ok(Some(START_OF_UPTIME)),
        // A negative id names the processor time of a process or thread.
        CLOCK_PROCESS_CPUTIME_ID | CLOCK_THREAD_CPUTIME_ID | ..0 => Ok(None),
        _ => fail(EINVAL),
    }
}

fn timer_index(which: i32) -> Outcome<usize> {
    require((ITIMER_REAL..=ITIMER_PROF).contains(&which), EINVAL)?;
    Ok(which as usize)
}

impl Kernel {
    pub(super) fn read_clock(&self, clock: i32) -> Outcome<Nanos> {
        let since = |origin: Nanos| origin.saturating_add(self.clock.now());
        Ok(origin(clock)?.map_or(self.clock.cpu_time(), since))
    }

    /// The moment at which a clock shows `time`.
    pub(super) fn moment_of(&self, clock: i32, time: Nanos) -> Outcome<Nanos> {
        match origin(clock)? {
            Some(_) if time == Nanos::MAX => Ok(time),
            Some(origin) => Ok(time.saturating_sub(origin)),
            None => unsupported("clock_nanosleep (processor time)", EINVAL),
        }
    }

    pub(super) fn clock_gettime(&self, clock: i32, result: u64, memory: &mut Memory) -> Outcome {
        memory.store_words(result, &Resolution::Timespec.words(self.read_clock(clock)?))?;
        Ok(0)
    }

    pub(super) fn clock_getres(&self, clock: i32, result: u64, memory: &mut Memory) -> Outcome {
        origin(clock)?;
        memory.store_if_wanted(result, &Resolution::Timespec.words(1))?;
        Ok(0)
    }

    pub(super) fn gettimeofday(&self, result: u64, zone: u64, memory: &mut Memory) -> Outcome {
        memory.store_if_wanted(
            result,
            &Resolution::Timeval.words(self.read_clock(CLOCK_REALTIME)?),
        )?;
        memory.store_if_wanted(zone, &[0])?;
        Ok(0)
    }

    pub(super) fn time(&self, result: u64, memory: &mut Memory) -> Outcome {
        let seconds = self.read_clock(CLOCK_REALTIME)? / SECOND;
        memory.store_if_wanted(result, &[seconds])?;
        Ok(seconds)
    }

    pub(super) fn times(&self, result: u64, memory: &mut Memory) -> Outcome {
        const TICK: Nanos = SECOND / TICKS_PER_SECOND;
        memory.store_if_wanted(result, &[self.clock.cpu_time() / TICK, 0, 0, 0])?;
        Ok(self.read_clock(CLOCK_MONOTONIC)? / TICK)
    }

    pub(super) fn clock_nanosleep(
        &self,
        clock: i32,
        flags: i32,
        request: u64,
        remainder: u64,
        memory: &mut Memory,
    ) -> Outcome {
        let time = Resolution::Timespec.read(request, memory)?;
        let moment = self.moment_of(clock, time)?;
        if flags & TIMER_ABSTIME != 0 {
            return self.sleep_until(Some(moment));
        }
        let deadline = self.deadline_after(time);
        // Only an interrupted sleep reports what is left.
        let interruptions = self.pending_signals().0 & !self.threads.current().blocked.0;
        if interruptions != 0 {
            let left = deadline.saturating_sub(self.clock.now());
            memory.store_if_wanted(remainder, &Resolution::Timespec.words(left))?;
        }
        self.sleep_until(Some(deadline))
    }

    pub(super) fn sleep_until(&self, deadline: Option<Nanos>) -> Outcome {
        match self.has_passed(deadline) {
            true => Ok(0),
            false => Err(Stop::Wait(Wait::new(Until::Interrupted, deadline))),
        }
    }

    /// A timer's interval, and the time until it fires.
    fn timer_state(&self, index: usize) -> [Nanos; 2] {
        self.clock.timers[index].map_or([0; 2], |timer| {
            // Zero would mean that it is not running.
            let left = timer.due.saturating_sub(self.clock.timer_time(index));
            [timer.interval, left.max(MICROSECOND)]
        })
    }

    fn replace_timer(&mut self, index: usize, interval: Nanos, delay: Nanos) -> [Nanos; 2] {
        let before = self.timer_state(index);
        let due = self.clock.timer_time(index).saturating_add(delay);
        self.clock.timers[index] = (delay > 0).then_some(Timer { due, interval });
        before
    }

    pub(super) fn alarm(&mut self, seconds: u32) -> u64 {
        match self.replace_timer(REAL_TIMER, 0, u64::from(seconds) * SECOND) {
            [_, 0] => 0,
            [_, left] => (left.saturating_add(SECOND / 2) / SECOND).max(1),
        }
    }

    pub(super) fn getitimer(&self, which: i32, result: u64, memory: &mut Memory) -> Outcome {
        let state = self.timer_state(timer_index(which)?);
        memory.store_words(
            result,
            state
                .map(|time| Resolution::Timeval.words(time))
                .as_flattened(),
        )?;
        Ok(0)
    }

    pub(super) fn setitimer(
        &mut self,
        which: i32,
        new: u64,
        old: u64,
        memory: &mut Memory,
    ) -> Outcome {
        let read = |address| Resolution::Timeval.read(address, memory);
        let (interval, delay) = if new == 0 {
            (0, 0)
        } else {
            (read(new)?, read(new + 16)?)
        };
        let before = self.replace_timer(timer_index(which)?, interval, delay);
        memory.store_if_wanted(
            old,
            before
                .map(|time| Resolution::Timeval.words(time))
                .as_flattened(),
        )?;
        Ok(0)
    }
}
