//! Virtual time: a nanosecond for each instruction, plus the waits that were skipped.

use crate::Signal;

/// A duration, or a moment counted from the guest's start.
pub type Nanos = u64;

pub const SECOND: Nanos = 1_000_000_000;
pub const MILLISECOND: Nanos = 1_000_000;
pub const MICROSECOND: Nanos = 1_000;

/// The wall clock at the guest's start: 2025-01-01 00:00:00 UTC.
pub const START_OF_REALTIME: Nanos = 1_735_689_600 * SECOND;
/// The monotonic clock at the guest's start. Programs take zero to mean "never".
pub const START_OF_UPTIME: Nanos = 1_000 * SECOND;

/// A moment on the wall clock, as a file's times hold it.
#[derive(Clone, Copy)]
pub struct Timestamp {
    pub seconds: i64,
    pub nanos: u32,
}

impl Timestamp {
    pub const START: Self = Self::after_epoch(START_OF_REALTIME);

    const fn after_epoch(time: Nanos) -> Self {
        Self {
            seconds: (time / SECOND) as i64,
            nanos: (time % SECOND) as u32,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Timer {
    pub due: Nanos,
    /// Zero for a timer that fires once.
    pub interval: Nanos,
}

/// `ITIMER_REAL`, `ITIMER_VIRTUAL` and `ITIMER_PROF` send these.
const TIMER_SIGNALS: [Signal; 3] = [Signal::ALRM, Signal::VTALRM, Signal::PROF];
pub const REAL_TIMER: usize = 0;

#[derive(Clone, Default)]
pub struct Clock {
    instructions: u64,
    skipped: Nanos,
    pub timers: [Option<Timer>; 3],
}

impl Clock {
    pub fn set_instructions(&mut self, instructions: u64) {
        self.instructions = instructions;
    }

    pub fn cpu_time(&self) -> Nanos {
        self.instructions
    }

    pub fn now(&self) -> Nanos {
        self.instructions.saturating_add(self.skipped)
    }

    pub fn timestamp(&self) -> Timestamp {
        Timestamp::after_epoch(START_OF_REALTIME.saturating_add(self.now()))
    }

    pub fn skip_to(&mut self, moment: Nanos) {
        self.skipped += moment.saturating_sub(self.now());
    }

    /// The time by which the timer with this index runs.
    pub fn timer_time(&self, index: usize) -> Nanos {
        match index {
            REAL_TIMER => self.now(),
            _ => self.cpu_time(),
        }
    }

    /// Rearms or clears one timer that is due, and returns its signal.
    pub fn take_expired(&mut self) -> Option<Signal> {
        (0..self.timers.len()).find_map(|index| {
            let Timer { due, interval } = self.timers[index]?;
            let overdue = self.timer_time(index).checked_sub(due)?;
            self.timers[index] = overdue
                .checked_div(interval)
                .and_then(|missed| due.checked_add(interval.checked_mul(missed + 1)?))
                .map(|due| Timer { due, interval });
            Some(TIMER_SIGNALS[index])
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn skipping_moves_the_wall_clock_but_not_cpu_time() {
        let mut clock = Clock::default();
        clock.set_instructions(10);
        clock.skip_to(SECOND);
        clock.skip_to(5);
        assert_eq!((clock.now(), clock.cpu_time()), (SECOND, 10));
    }

    #[test]
    fn a_periodic_timer_fires_once_for_many_missed_periods() {
        let mut clock = Clock::default();
        let (due, interval) = (100, 30);
        clock.timers[REAL_TIMER] = Some(Timer { due, interval });
        assert_eq!(clock.take_expired(), None);
        clock.set_instructions(200);
        assert_eq!(clock.take_expired(), Some(Signal::ALRM));
        assert_eq!(clock.take_expired(), None);
        assert_eq!(clock.timers[REAL_TIMER].map(|timer| timer.due), Some(220));
    }
}
