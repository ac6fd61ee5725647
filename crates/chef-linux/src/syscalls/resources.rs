//! Resource limits and usage, and scheduling parameters on a machine with one processor.

use std::ops::Range;

use chef_vm::{Memory, Protection};
use libc::*;

use super::time::Resolution;
use crate::Kernel;
use crate::address_space::MAX_STACK_SIZE;
use crate::clock::SECOND;
use crate::guest_memory::{GuestMemory, Record, page_floor};
use crate::outcome::{Outcome, Stop, denied, fail, require, unsupported};
use crate::process::{DATA_LIMIT, Limit, TOTAL_MEMORY};

/// No Linux would map more than this.
const HOST_ADDRESS_LIMIT: u64 = 1 << 47;

impl Kernel {
    /// Checks that `length` bytes can be mapped, in place of whatever is in `replaced`.
    pub(super) fn check_memory_limits(
        &self,
        length: u64,
        protection: Protection,
        replaced: Range<u64>,
        memory: &Memory,
    ) -> Outcome<()> {
        require(length < HOST_ADDRESS_LIMIT, ENOMEM)?;
        let exceeds = |limit: u64, kind| {
            let freed = memory.mapped_size(replaced.clone(), kind);
            length > freed && memory.mapped_size(0..u64::MAX, kind) + length - freed > limit
        };
        let [all, data] = [RLIMIT_AS, RLIMIT_DATA].map(|resource| self.process.limit(resource));
        require(
            all == RLIM_INFINITY || !exceeds(all, Protection::NONE),
            ENOMEM,
        )?;
        let writable = data.saturating_add(self.space.stack_size);
        match protection.contains(Protection::WRITE) && exceeds(writable, Protection::WRITE) {
            true if data == DATA_LIMIT => unsupported("mmap (over 1 GiB of guest memory)", ENOMEM),
            exceeded => require(!exceeded, ENOMEM),
        }
    }

    pub(super) fn prlimit(
        &mut self,
        task: i32,
        resource: u32,
        new: u64,
        old: u64,
        memory: &mut Memory,
    ) -> Outcome {
        self.require_own_task(task)?;
        let before = *self
            .process
            .limits
            .get(resource as usize)
            .ok_or(Stop::Errno(EINVAL))?;
        if new != 0 {
            let [soft, hard] = memory.words_at(new)?;
            require(soft <= hard, EINVAL)?;
            if hard > before.hard {
                return denied("setrlimit (a higher hard limit)", EPERM);
            }
            self.process.limits[resource as usize] = Limit { soft, hard };
            if resource == RLIMIT_STACK {
                self.space
                    .grow_stack(memory, page_floor(soft).min(MAX_STACK_SIZE));
            }
        }
        memory.store_if_wanted(old, &[before.soft, before.hard])?;
        Ok(0)
    }

    pub(super) fn getrusage(&self, who: i32, result: u64, memory: &mut Memory) -> Outcome {
        let time = match who {
            RUSAGE_SELF | RUSAGE_THREAD => self.clock.cpu_time(),
            RUSAGE_CHILDREN => 0,
            _ => return fail(EINVAL),
        };
        let usage = Record::default().words(&Resolution::Timeval.words(time));
        memory.store(result, &usage.pad_to(size_of::<rusage>()).0)?;
        Ok(0)
    }

    pub(super) fn sysinfo(&self, result: u64, memory: &mut Memory) -> Outcome {
        let uptime = self.read_clock(CLOCK_BOOTTIME)? / SECOND;
        let (task_count, memory_unit) = (self.threads.count() as u16, 1);
        let info = Record::default()
            .words(&[uptime, 0, 0, 0, TOTAL_MEMORY, TOTAL_MEMORY, 0, 0, 0, 0])
            .u16(task_count)
            .pad_to(std::mem::offset_of!(sysinfo, mem_unit))
            .u32(memory_unit);
        memory.store(result, &info.pad_to(size_of::<sysinfo>()).0)?;
        Ok(0)
    }

    pub(super) fn getcpu(results: [u64; 2], memory: &mut Memory) -> Outcome {
        for address in results.into_iter().filter(|&address| address != 0) {
            memory.store_u32(address, 0)?;
        }
        Ok(0)
    }

    /// The call returns 20 minus the niceness, so that it is never negative.
    pub(super) fn getpriority(&self, which: u32) -> Outcome {
        require(which <= PRIO_USER, EINVAL)?;
        Ok((20 - self.process.niceness) as u64)
    }

    pub(super) fn setpriority(&mut self, which: u32, niceness: i32) -> Outcome {
        require(which <= PRIO_USER, EINVAL)?;
        if niceness < self.process.niceness {
            return denied("setpriority (a higher priority)", EACCES);
        }
        self.process.niceness = niceness.min(19);
        Ok(0)
    }

    pub(super) fn sched_getaffinity(
        &self,
        task: i32,
        size: u32,
        mask: u64,
        memory: &mut Memory,
    ) -> Outcome {
        require(size > 0 && size.is_multiple_of(8), EINVAL)?;
        self.require_own_task(task)?;
        memory.store_words(mask, &[1])?;
        Ok(8)
    }

    pub(super) fn sched_setaffinity(
        &self,
        task: i32,
        size: u32,
        mask: u64,
        memory: &Memory,
    ) -> Outcome {
        self.require_own_task(task)?;
        require(size > 0 && memory.array_at::<1>(mask)?[0] & 1 != 0, EINVAL)?;
        Ok(0)
    }

    pub(super) fn sched_getparam(&self, task: i32, result: u64, memory: &mut Memory) -> Outcome {
        self.require_own_task(task)?;
        memory.store_u32(result, 0)?;
        Ok(0)
    }

    pub(super) fn priority_range(policy: i32) -> Outcome<(u64, u64)> {
        match policy {
            SCHED_FIFO | SCHED_RR => Ok((1, 99)),
            SCHED_OTHER | SCHED_BATCH | SCHED_IDLE => Ok((0, 0)),
            _ => fail(EINVAL),
        }
    }
}
