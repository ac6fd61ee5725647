//! Who and where the guest is, and its fixed randomness.

use chef_vm::Memory;
use libc::{EINVAL, EPERM, ESRCH, GRND_INSECURE, GRND_NONBLOCK, GRND_RANDOM};

use super::arguments::Arguments;
use crate::Kernel;
use crate::guest_memory::{GuestMemory, MAX_TRANSFER, Record};
use crate::outcome::{Outcome, denied, require};
use crate::process::PROCESS_ID;

const UTSNAME: [&str; 6] = ["Linux", "chef", "6.1.0", "#1 SMP", "x86_64", "(none)"];
const UTSNAME_FIELD_SIZE: usize = 65;

impl Kernel {
    /// Checks that an id names the guest or one of its threads. Zero is the caller.
    pub(super) fn require_own_task(&self, id: i32) -> Outcome<()> {
        require(
            id == 0 || id == PROCESS_ID || self.threads.find(id).is_some(),
            ESRCH,
        )
    }

    /// The real, effective and saved ids are all the same.
    pub(super) fn report_ids(id: u32, args: &Arguments, memory: &mut Memory) -> Outcome {
        for address in [args.get(0)?, args.get(1)?, args.get(2)?] {
            memory.store_u32(address, id)?;
        }
        Ok(0)
    }

    /// Allows a change of ids only if it changes nothing.
    pub(super) fn keep_ids(call: &str, current: u32, wanted: &[u32]) -> Outcome {
        match wanted.iter().all(|&id| id == current || id == u32::MAX) {
            true => Ok(0),
            false => denied(call, EPERM),
        }
    }

    pub(super) fn getgroups(&self, capacity: i32, array: u64, memory: &mut Memory) -> Outcome {
        let groups = &self.process.user.other_groups;
        if capacity != 0 {
            require(capacity >= groups.len() as i32, EINVAL)?;
            memory.store(
                array,
                &groups
                    .iter()
                    .copied()
                    .fold(Record::default(), Record::u32)
                    .0,
            )?;
        }
        Ok(groups.len() as u64)
    }

    pub(super) fn uname(result: u64, memory: &mut Memory) -> Outcome {
        let fields = UTSNAME.map(|field| Record(field.into()).pad_to(UTSNAME_FIELD_SIZE).0);
        memory.store(result, &fields.concat())?;
        Ok(0)
    }

    pub(super) fn getrandom(
        &mut self,
        buffer: u64,
        length: u64,
        flags: u32,
        memory: &mut Memory,
    ) -> Outcome {
        require(
            flags & !(GRND_NONBLOCK | GRND_RANDOM | GRND_INSECURE) == 0,
            EINVAL,
        )?;
        let data = self.random.bytes(MAX_TRANSFER.min(length as usize));
        memory.store(buffer, &data)?;
        Ok(data.len() as u64)
    }
}
