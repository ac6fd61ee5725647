//! Futexes. Waiters are woken in the order in which they began to wait.

use chef_vm::Memory;
use libc::*;

use super::arguments::Arguments;
use super::time::Resolution;
use crate::Kernel;
use crate::clock::Nanos;
use crate::guest_memory::GuestMemory;
use crate::outcome::{Outcome, Stop, fail, require, unsupported};
use crate::task::thread::{Thread, Until, Wait};

const ANY_BITS: u32 = u32::MAX;
/// Linux's bound on a robust list, which may be circular.
const MAX_ROBUST_FUTEXES: usize = 2048;

impl Kernel {
    pub(super) fn futex(
        &mut self,
        address: u64,
        operation: i32,
        args: &Arguments,
        memory: &Memory,
    ) -> Outcome {
        require(address.is_multiple_of(4), EINVAL)?;
        let timeout = || match args.get(3)? {
            0 => Ok(None),
            address => Resolution::Timespec.read(address, memory).map(Some),
        };
        let bits = || {
            args.get(5)
                .and_then(|bits| require(bits != 0, EINVAL).map(|()| bits))
        };
        // Linux wakes one waiter even if asked for none.
        let wake_count = || args.get(2).map(|count: i32| count.max(1) as usize);
        match operation & !(FUTEX_PRIVATE_FLAG | FUTEX_CLOCK_REALTIME) {
            FUTEX_WAIT => {
                let deadline = timeout()?.map(|length| self.deadline_after(length));
                self.futex_wait(address, args.get(2)?, ANY_BITS, deadline, memory)
            }
            FUTEX_WAIT_BITSET => {
                let is_realtime = operation & FUTEX_CLOCK_REALTIME != 0;
                let clock = if is_realtime {
                    CLOCK_REALTIME
                } else {
                    CLOCK_MONOTONIC
                };
                let deadline = timeout()?
                    .map(|time| self.moment_of(clock, time))
                    .transpose()?;
                self.futex_wait(address, args.get(2)?, bits()?, deadline, memory)
            }
            FUTEX_WAKE => Ok(self.move_waiters(address, ANY_BITS, wake_count()?, None)),
            FUTEX_WAKE_BITSET => Ok(self.move_waiters(address, bits()?, wake_count()?, None)),
            command @ (FUTEX_REQUEUE | FUTEX_CMP_REQUEUE) => {
                let (woken, moved, target): (i32, i32, u64) =
                    (args.get(2)?, args.get(3)?, args.get(4)?);
                require(woken >= 0 && moved >= 0, EINVAL)?;
                require(
                    command == FUTEX_REQUEUE || memory.u32_at(address)? == args.get::<u32>(5)?,
                    EAGAIN,
                )?;
                Ok(self.move_waiters(address, ANY_BITS, woken as usize, None)
                    + self.move_waiters(address, ANY_BITS, moved as usize, Some(target)))
            }
            command => unsupported(format!("futex (operation {command})"), ENOSYS),
        }
    }

    fn futex_wait(
        &self,
        address: u64,
        expected: u32,
        bits: u32,
        deadline: Option<Nanos>,
        memory: &Memory,
    ) -> Outcome {
        let until = match self.threads.current().wait.map(|wait| wait.until) {
            Some(Until::Woken) => return Ok(0),
            Some(still_queued) => still_queued,
            None if memory.u32_at(address)? != expected => return fail(EAGAIN),
            None => Until::Futex {
                address,
                bits,
                turn: self.clock.cpu_time(),
            },
        };
        require(!self.has_passed(deadline), ETIMEDOUT)?;
        let restartable = deadline.is_none();
        Err(Stop::Wait(Wait {
            restartable,
            ..Wait::new(until, deadline)
        }))
    }

    /// Moves up to `count` waiters to the futex at `target`, or wakes them. Returns their number.
    fn move_waiters(&mut self, futex: u64, mask: u32, count: usize, target: Option<u64>) -> u64 {
        let place_in_line = |thread: &Thread| match thread.wait?.until {
            Until::Futex {
                address,
                bits,
                turn,
            } if address == futex && bits & mask != 0 => Some((turn, thread.id)),
            _ => None,
        };
        let mut line: Vec<_> = self.threads.iter().filter_map(place_in_line).collect();
        line.sort_unstable();
        line.truncate(count);
        let Some(&last) = line.last() else {
            return 0;
        };
        let is_chosen = |thread: &Thread| place_in_line(thread).is_some_and(|place| place <= last);
        self.threads.update(is_chosen, |thread| {
            match (thread.wait.as_mut().map(|wait| &mut wait.until), target) {
                (Some(Until::Futex { address, .. }), Some(target)) => *address = target,
                (Some(until), _) => (*until, thread.asleep) = (Until::Woken, false),
                (None, _) => {}
            }
        });
        line.len() as u64
    }

    pub(super) fn wake_one(&mut self, futex: u64) {
        self.move_waiters(futex, ANY_BITS, 1, None);
    }

    /// Marks the robust futexes that the exiting thread holds, and wakes a waiter of each.
    pub(super) fn abandon_robust_futexes(&mut self, memory: &mut Memory) -> Outcome<()> {
        let mut held = Vec::new();
        // A broken list ends the walk, but not the exit.
        if let Err(Stop::NeedsValue(expr)) = self.find_robust_futexes(memory, &mut held) {
            return Err(Stop::NeedsValue(expr));
        }
        for (futex, value) in held {
            if memory
                .store_u32(futex, value & FUTEX_WAITERS | FUTEX_OWNER_DIED)
                .is_ok()
            {
                self.wake_one(futex);
            }
        }
        Ok(())
    }

    fn find_robust_futexes(&self, memory: &Memory, held: &mut Vec<(u64, u32)>) -> Outcome<()> {
        let thread = self.threads.current();
        let [mut entry, offset] = memory.words_at(thread.robust_list)?;
        for _ in 0..MAX_ROBUST_FUTEXES {
            // The low bit marks a priority-inheriting futex.
            entry &= !1;
            if entry == thread.robust_list {
                break;
            }
            let futex = entry.wrapping_add(offset);
            let value = memory.u32_at(futex)?;
            if value & FUTEX_TID_MASK == thread.id as u32 {
                held.push((futex, value));
            }
            entry = memory.u64_at(entry)?;
        }
        Ok(())
    }
}
