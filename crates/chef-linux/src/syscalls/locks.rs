//! Advisory locks on files.

use chef_vm::Memory;
use libc::*;

use crate::Kernel;
use crate::guest_memory::GuestMemory;
use crate::outcome::{Outcome, require, unsupported};
use crate::task::thread::Wait;

impl Kernel {
    /// Record locks conflict only between processes, so each one is granted.
    pub(super) fn record_lock(
        &self,
        fd: i32,
        command: i32,
        lock: u64,
        memory: &mut Memory,
    ) -> Outcome {
        let file = self.descriptors.usable(fd)?;
        match i32::from(memory.u16_at(lock)?) {
            F_RDLCK | F_WRLCK if command == F_GETLK => {
                memory.store(lock, &(F_UNLCK as u16).to_le_bytes())?
            }
            F_RDLCK => require(file.is_readable(), EBADF)?,
            F_WRLCK => require(file.is_writable(), EBADF)?,
            kind => require(kind == F_UNLCK && command != F_GETLK, EINVAL)?,
        }
        Ok(0)
    }

    pub(super) fn flock(&mut self, fd: i32, operation: i32) -> Outcome {
        let Some(ino) = self.descriptors.usable(fd)?.ino() else {
            return unsupported("flock (pipe or socket)", EINVAL);
        };
        let kind = operation & !LOCK_NB;
        require([LOCK_SH, LOCK_EX, LOCK_UN].contains(&kind), EINVAL)?;
        // As on Linux, converting a lock first gives it up.
        if self.descriptors.node_mut(fd)?.lock.take().is_some() {
            self.wake_io_waiters();
        }
        if kind == LOCK_UN {
            return Ok(0);
        }
        let conflicts = (self.descriptors.files())
            .filter_map(|(_, file)| file.node().filter(|node| node.ino == ino)?.lock)
            .any(|held| held == LOCK_EX || kind == LOCK_EX);
        if conflicts {
            require(operation & LOCK_NB == 0, EWOULDBLOCK)?;
            return Wait::for_transfer(0);
        }
        self.descriptors.node_mut(fd)?.lock = Some(kind);
        Ok(0)
    }
}
