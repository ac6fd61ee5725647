//! `poll` and `select`, and the timeouts and signal masks that they share with `epoll_wait`.

use chef_vm::Memory;
use libc::{EINVAL, POLLNVAL, POLLPRI};

use super::arguments::Arguments;
use super::signals::mask_at;
use super::time::Resolution;
use crate::Kernel;
use crate::clock::{MILLISECOND, Nanos};
use crate::guest_memory::{GuestMemory, Record};
use crate::io::readiness::{FAILED, HUNG_UP, READABLE, WRITABLE};
use crate::outcome::{Outcome, Stop, require};
use crate::task::signal::SignalSet;
use crate::task::thread::{Until, Wait};

/// The events that put a descriptor in each of `select`'s three sets.
const SELECT_EVENTS: [u32; 3] = [
    READABLE | HUNG_UP | FAILED,
    WRITABLE | FAILED,
    POLLPRI as u32,
];

/// How a call waits when nothing is ready.
#[derive(Default)]
pub struct Timeout {
    /// `None` for ever.
    length: Option<Nanos>,
    /// Where the time that is left goes.
    remainder: Option<(u64, Resolution)>,
    blocked: Option<SignalSet>,
}

fn optional_mask(address: u64, size: Outcome, memory: &Memory) -> Outcome<Option<SignalSet>> {
    (address != 0)
        .then(|| mask_at(address, size?, memory))
        .transpose()
}

impl Timeout {
    fn at(address: u64, resolution: Resolution, memory: &Memory) -> Outcome<Self> {
        Ok(match address {
            0 => Self::default(),
            _ => Self {
                length: Some(resolution.read(address, memory)?),
                remainder: Some((address, resolution)),
                blocked: None,
            },
        })
    }

    pub fn of_poll(milliseconds: i32) -> Self {
        let length = u64::try_from(milliseconds)
            .ok()
            .map(|count| count * MILLISECOND);
        Self {
            length,
            ..Self::default()
        }
    }

    pub fn of_ppoll(args: &Arguments, memory: &Memory) -> Outcome<Self> {
        let blocked = optional_mask(args.get(3)?, args.get(4), memory)?;
        Ok(Self {
            blocked,
            ..Self::at(args.get(2)?, Resolution::Timespec, memory)?
        })
    }

    pub fn of_select(address: u64, memory: &Memory) -> Outcome<Self> {
        Self::at(address, Resolution::Timeval, memory)
    }

    pub fn of_pselect(args: &Arguments, memory: &Memory) -> Outcome<Self> {
        let [mask, size] = match args.get(5)? {
            0 => [0; 2],
            pair => memory.words_at(pair)?,
        };
        let blocked = optional_mask(mask, Ok(size), memory)?;
        Ok(Self {
            blocked,
            ..Self::at(args.get(4)?, Resolution::Timespec, memory)?
        })
    }

    pub fn of_epoll_pwait(args: &Arguments, memory: &Memory) -> Outcome<Self> {
        let blocked = optional_mask(args.get(4)?, args.get(5), memory)?;
        Ok(Self {
            blocked,
            ..Self::of_poll(args.get(3)?)
        })
    }
}

impl Kernel {
    /// Makes the call wait, unless something is ready or its time is up.
    pub(super) fn wait_unless_ready(
        &self,
        ready: usize,
        timeout: &Timeout,
        memory: &mut Memory,
    ) -> Outcome<()> {
        let deadline = timeout.length.map(|length| self.deadline_after(length));
        if let Some((deadline, (address, resolution))) = deadline.zip(timeout.remainder) {
            // As on Linux, a timeout in read-only memory is no error.
            let left = deadline.saturating_sub(self.clock.now());
            let _ = memory.store_words(address, &resolution.words(left));
        }
        if ready > 0 || self.has_passed(deadline) {
            return Ok(());
        }
        let blocked = timeout.blocked;
        Err(Stop::Wait(Wait {
            blocked,
            ..Wait::new(Until::Io, deadline)
        }))
    }

    pub(super) fn poll(
        &self,
        array: u64,
        count: u32,
        timeout: Timeout,
        memory: &mut Memory,
    ) -> Outcome {
        require(count <= self.descriptor_limit() as u32, EINVAL)?;
        let mut results = Vec::new();
        for entry in (0..count.into()).map(|index: u64| array + 8 * index) {
            let fd = memory.u32_at(entry)? as i32;
            let events = match self.descriptors.usable(fd) {
                _ if fd < 0 => 0,
                Ok(file) => {
                    self.readiness(file) & (u32::from(memory.u16_at(entry + 4)?) | HUNG_UP | FAILED)
                }
                Err(_) => POLLNVAL as u32,
            };
            results.push((entry + 6, events as u16));
        }
        for (address, events) in &results {
            memory.store(*address, &events.to_le_bytes())?;
        }
        let ready = results.iter().filter(|(_, events)| *events != 0).count();
        self.wait_unless_ready(ready, &timeout, memory)?;
        Ok(ready as u64)
    }

    pub(super) fn select(
        &self,
        limit: i32,
        sets: [u64; 3],
        timeout: Timeout,
        memory: &mut Memory,
    ) -> Outcome {
        require(limit >= 0, EINVAL)?;
        let limit = limit.min(self.descriptor_limit()) as u64;
        let mut results = Vec::new();
        let mut ready = 0;
        for (set, events) in sets
            .into_iter()
            .zip(SELECT_EVENTS)
            .filter(|(set, _)| *set != 0)
        {
            let mut result = Record::default();
            for first in (0..limit).step_by(64) {
                let asked = memory.u64_at(set + first / 8)?;
                let mut answer = 0;
                for bit in (0..64.min(limit - first)).filter(|bit| asked >> bit & 1 != 0) {
                    if self.readiness(self.descriptors.usable((first + bit) as i32)?) & events != 0
                    {
                        answer |= 1 << bit;
                        ready += 1;
                    }
                }
                result = result.u64(answer);
            }
            results.push((set, result));
        }
        self.wait_unless_ready(ready, &timeout, memory)?;
        for (set, result) in results {
            memory.store(set, &result.0)?;
        }
        Ok(ready as u64)
    }
}
