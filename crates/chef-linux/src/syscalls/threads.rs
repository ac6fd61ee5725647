//! Starting and ending threads, and the state that each registers with the kernel.

use std::rc::Rc;

use chef_vm::{Machine, Memory, Slot};
use libc::*;

use super::arguments::Arguments;
use crate::Kernel;
use crate::guest_memory::{GuestMemory, Record};
use crate::outcome::{Outcome, Stop, denied, fail, require, unsupported};
use crate::task::thread::{MAX_THREAD_NAME, Thread};

/// All threads share these.
const REQUIRED_FLAGS: i32 = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD;
const OPTIONAL_FLAGS: i32 = CLONE_SYSVSEM
    | CLONE_SETTLS
    | CLONE_PARENT_SETTID
    | CLONE_CHILD_SETTID
    | CLONE_CHILD_CLEARTID
    | CLONE_DETACHED;
const MIN_CLONE_ARGS_SIZE: u64 = 64;
const ROBUST_LIST_HEAD_SIZE: u64 = 24;
const RSEQ_SIZE: u32 = 32;

struct NewThread {
    flags: u64,
    stack_pointer: u64,
    parent_id_at: u64,
    child_id_at: u64,
    tls: u64,
}

/// Refuses to make anything but an ordinary thread.
fn check_clone_flags(flags: u64) -> Outcome<()> {
    if flags & CLONE_THREAD as u64 == 0 {
        denied("clone (a new process)", EPERM)
    } else if flags & !(OPTIONAL_FLAGS as u64) != REQUIRED_FLAGS as u64 {
        unsupported(format!("clone (flags {flags:#x})"), EINVAL)
    } else {
        Ok(())
    }
}

impl Kernel {
    pub(super) fn clone_thread(&mut self, args: &Arguments, machine: &mut Machine) -> Outcome {
        // The low byte is an exit signal, which a thread never sends.
        let flags = (args.get::<u32>(0)? & !0xff).into();
        check_clone_flags(flags)?;
        let thread = NewThread {
            flags,
            stack_pointer: args.get(1)?,
            parent_id_at: args.get(2)?,
            child_id_at: args.get(3)?,
            tls: args.get(4)?,
        };
        self.spawn(thread, machine)
    }

    pub(super) fn clone3(&mut self, address: u64, size: u64, machine: &mut Machine) -> Outcome {
        require(size >= MIN_CLONE_ARGS_SIZE, EINVAL)?;
        let [
            flags,
            _,
            child_id_at,
            parent_id_at,
            _,
            stack,
            stack_size,
            tls,
        ] = machine.memory.words_at(address)?;
        check_clone_flags(flags)?;
        let stack_pointer = stack.wrapping_add(stack_size);
        self.spawn(
            NewThread {
                flags,
                stack_pointer,
                parent_id_at,
                child_id_at,
                tls,
            },
            machine,
        )
    }

    fn spawn(&mut self, new: NewThread, machine: &mut Machine) -> Outcome {
        let Some(id) = self.threads.next_id() else {
            return unsupported("clone (over 1024 threads)", EAGAIN);
        };
        let has = |flag: i32| new.flags & flag as u64 != 0;
        for (flag, address) in [
            (CLONE_PARENT_SETTID, new.parent_id_at),
            (CLONE_CHILD_SETTID, new.child_id_at),
        ] {
            if has(flag) {
                machine.memory.store_u32(address, id as u32)?;
            }
        }
        let mut cpu = machine.cpu.clone();
        cpu.set_concrete(Slot::RAX, 0);
        if new.stack_pointer != 0 {
            cpu.set_concrete(Slot::RSP, new.stack_pointer);
        }
        if has(CLONE_SETTLS) {
            cpu.set_concrete(Slot::FS_BASE, new.tls);
        }
        let parent = self.threads.current();
        let thread = Thread {
            id,
            name: parent.name.clone(),
            parked: Some(Rc::new(cpu)),
            blocked: parent.blocked,
            clear_id_at: if has(CLONE_CHILD_CLEARTID) {
                new.child_id_at
            } else {
                0
            },
            ..Thread::default()
        };
        self.threads.add(thread);
        Ok(id as u64)
    }

    pub(super) fn exit_thread(&mut self, status: i32, memory: &mut Memory) -> Outcome {
        if self.threads.count() == 1 {
            return Err(Stop::Exit(status & 0xff));
        }
        self.abandon_robust_futexes(memory)?;
        let address = self.threads.current().clear_id_at;
        if address != 0 && memory.store_u32(address, 0).is_ok() {
            self.wake_one(address);
        }
        self.threads.remove_current();
        Err(Stop::ThreadExit)
    }

    pub(super) fn set_tid_address(&mut self, address: u64) -> u64 {
        self.threads.current_mut().clear_id_at = address;
        self.threads.current().id as u64
    }

    pub(super) fn set_robust_list(&mut self, head: u64, size: u64) -> Outcome {
        require(size == ROBUST_LIST_HEAD_SIZE, EINVAL)?;
        self.threads.current_mut().robust_list = head;
        Ok(0)
    }

    pub(super) fn rseq(
        &mut self,
        area: u64,
        size: u32,
        flags: i32,
        memory: &mut Memory,
    ) -> Outcome {
        const UNREGISTER: i32 = 1;
        require(
            size >= RSEQ_SIZE && area.is_multiple_of(RSEQ_SIZE.into()),
            EINVAL,
        )?;
        let registered = self.threads.current().restartable_sequence;
        let (cpu_id, new_area) = match flags {
            0 if registered == 0 => (0, area),
            0 if registered == area => return fail(EBUSY),
            UNREGISTER if registered == area => (u32::MAX, 0),
            _ => return fail(EINVAL),
        };
        memory.store(area, &Record::default().u32(0).u32(cpu_id).0)?;
        self.threads.current_mut().restartable_sequence = new_area;
        Ok(0)
    }

    pub(super) fn arch_prctl(
        &self,
        operation: i32,
        address: u64,
        machine: &mut Machine,
    ) -> Outcome {
        const SET_GS: i32 = 0x1001;
        const SET_FS: i32 = 0x1002;
        const GET_FS: i32 = 0x1003;
        const GET_GS: i32 = 0x1004;
        let slot = match operation {
            SET_FS | GET_FS => Slot::FS_BASE,
            SET_GS | GET_GS => Slot::GS_BASE,
            // The others are about features that the guest's processor lacks.
            _ => return fail(EINVAL),
        };
        if matches!(operation, SET_FS | SET_GS) {
            machine.cpu.set_concrete(slot, address);
        } else {
            let base = machine.cpu.concrete(slot).map_err(Stop::NeedsValue)?;
            machine.memory.store_words(address, &[base])?;
        }
        Ok(0)
    }

    pub(super) fn prctl(
        &mut self,
        operation: i32,
        argument: Outcome,
        memory: &mut Memory,
    ) -> Outcome {
        match operation {
            PR_SET_NAME => {
                self.threads.current_mut().name = memory.string_at(argument?, MAX_THREAD_NAME)?
            }
            PR_GET_NAME => {
                let name = Record(self.threads.current().name.clone()).pad_to(MAX_THREAD_NAME + 1);
                memory.store(argument?, &name.0)?;
            }
            // The guest dumps no core, gains no privilege, and never outlives its parent.
            PR_GET_DUMPABLE | PR_SET_DUMPABLE | PR_SET_NO_NEW_PRIVS | PR_SET_PDEATHSIG => {}
            PR_GET_NO_NEW_PRIVS => return Ok(1),
            _ => return unsupported(format!("prctl (operation {operation})"), EINVAL),
        }
        Ok(0)
    }
}
