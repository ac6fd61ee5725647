//! Handling, blocking, sending and waiting for signals.

use chef_vm::{Machine, Memory, Slot};
use libc::*;

use super::time::Resolution;
use crate::guest_memory::GuestMemory;
use crate::outcome::{Outcome, Stop, denied, fail, require, unsupported};
use crate::process::PROCESS_ID;
use crate::task::delivery::{AlternateStack, MIN_SIGNAL_STACK};
use crate::task::signal::{Action, SignalInfo, SignalSet};
use crate::task::thread::{Until, Wait};
use crate::{Kernel, Signal};

const SET_SIZE: u64 = 8;

pub fn mask_at(address: u64, size: u64, memory: &Memory) -> Outcome<SignalSet> {
    require(size == SET_SIZE, EINVAL)?;
    Ok(SignalSet::blockable(memory.u64_at(address)?))
}

/// The signal to send. Number zero sends none, and only checks for the receiver.
fn signal_to_send(number: i32) -> Outcome<Option<Signal>> {
    let signal = Signal::from_number(number);
    require(signal.is_some() || number == 0, EINVAL)?;
    Ok(signal)
}

fn require_own_process(call: &str, process: i32) -> Outcome<()> {
    match process {
        PROCESS_ID => Ok(()),
        _ => denied(format!("{call} (another process)"), ESRCH),
    }
}

impl Kernel {
    pub(super) fn sigaction(
        &mut self,
        number: i32,
        new: u64,
        old: u64,
        size: u64,
        memory: &mut Memory,
    ) -> Outcome {
        require(size == SET_SIZE, EINVAL)?;
        let signal = Signal::from_number(number).ok_or(Stop::Errno(EINVAL))?;
        let before = self.signals.action(signal);
        if new != 0 {
            require(signal != Signal::KILL && signal != Signal::STOP, EINVAL)?;
            let [handler, flags, restorer, mask] = memory.words_at(new)?;
            let mask = SignalSet::blockable(mask);
            *self.signals.action_mut(signal) = Action {
                handler,
                flags,
                restorer,
                mask,
            };
            if self.signals.ignores(signal) {
                self.signals.pending.discard(signal);
                self.threads.update(
                    |thread| thread.pending.signals().contains(signal),
                    |thread| thread.pending.discard(signal),
                );
            }
        }
        memory.store_if_wanted(
            old,
            &[before.handler, before.flags, before.restorer, before.mask.0],
        )?;
        Ok(0)
    }

    pub(super) fn sigprocmask(
        &mut self,
        how: i32,
        new: u64,
        old: u64,
        size: u64,
        memory: &mut Memory,
    ) -> Outcome {
        require(size == SET_SIZE, EINVAL)?;
        let SignalSet(before) = self.threads.current().blocked;
        if new != 0 {
            let SignalSet(given) = mask_at(new, size, memory)?;
            self.threads.current_mut().blocked = SignalSet(match how {
                SIG_BLOCK => before | given,
                SIG_UNBLOCK => before & !given,
                SIG_SETMASK => given,
                _ => return fail(EINVAL),
            });
        }
        memory.store_if_wanted(old, &[before])?;
        Ok(0)
    }

    pub(super) fn sigpending(&self, set: u64, size: u64, memory: &mut Memory) -> Outcome {
        require(size <= SET_SIZE, EINVAL)?;
        let pending = self.pending_signals().0 & self.threads.current().blocked.0;
        memory.store(set, &pending.to_le_bytes()[..size as usize])?;
        Ok(0)
    }

    pub(super) fn sigsuspend(&self, mask: u64, size: u64, memory: &Memory) -> Outcome {
        let blocked = Some(mask_at(mask, size, memory)?);
        Err(Stop::Wait(Wait {
            blocked,
            ..Wait::new(Until::Interrupted, None)
        }))
    }

    pub(super) fn sigtimedwait(
        &mut self,
        set: u64,
        info_at: u64,
        timeout: u64,
        size: u64,
        memory: &mut Memory,
    ) -> Outcome {
        let wanted = mask_at(set, size, memory)?;
        let deadline = match timeout {
            0 => None,
            _ => Some(self.deadline_after(Resolution::Timespec.read(timeout, memory)?)),
        };
        let Some(info) = self.take_signal(wanted) else {
            require(!self.has_passed(deadline), EAGAIN)?;
            return Err(Stop::Wait(Wait::new(Until::Signal(wanted), deadline)));
        };
        if info_at != 0 {
            memory.store(info_at, &info.record().0)?;
        }
        Ok(info.signal.number() as u64)
    }

    pub(super) fn sigaltstack(&mut self, new: u64, old: u64, machine: &mut Machine) -> Outcome {
        let stack_pointer = machine.cpu.concrete(Slot::RSP).map_err(Stop::NeedsValue)?;
        let memory = &mut machine.memory;
        let before = self.threads.current().alternate_stack;
        if new != 0 {
            require(!before.holds(stack_pointer), EPERM)?;
            let stack = match memory.u32_at(new.saturating_add(8))? as i32 {
                SS_DISABLE => AlternateStack::default(),
                0 | SS_ONSTACK => {
                    let (start, size) = (memory.u64_at(new)?, memory.u64_at(new + 16)?);
                    require(size >= MIN_SIGNAL_STACK, ENOMEM)?;
                    AlternateStack { start, size }
                }
                ..0 => return unsupported("sigaltstack (SS_AUTODISARM)", EINVAL),
                _ => return fail(EINVAL),
            };
            self.threads.current_mut().alternate_stack = stack;
        }
        memory.store_if_wanted(old, &before.words(stack_pointer))?;
        Ok(0)
    }

    pub(super) fn kill(&mut self, target: i32, number: i32) -> Outcome {
        let signal = signal_to_send(number)?;
        // The guest is alone in its process group.
        if target != 0 && target != -PROCESS_ID {
            require_own_process("kill", target)?;
        }
        if let Some(signal) = signal {
            self.signal_process(SignalInfo::from_guest(
                signal,
                SI_USER,
                self.process.user.id,
            ));
        }
        Ok(0)
    }

    pub(super) fn tgkill(&mut self, process: i32, thread: i32, number: i32) -> Outcome {
        require(process > 0 && thread > 0, EINVAL)?;
        let signal = signal_to_send(number)?;
        require_own_process("tgkill", process)?;
        self.require_own_task(thread)?;
        if let Some(signal) = signal {
            self.signal_thread(
                thread,
                SignalInfo::from_guest(signal, SI_TKILL, self.process.user.id),
            );
        }
        Ok(0)
    }

    pub(super) fn sigqueue(
        &mut self,
        process: i32,
        number: i32,
        info: u64,
        memory: &Memory,
    ) -> Outcome {
        let signal = signal_to_send(number)?;
        require_own_process("rt_sigqueueinfo", process)?;
        let code = memory.u32_at(info.saturating_add(8))? as i32;
        let details = memory.words_at(info + 16)?;
        if let Some(signal) = signal {
            self.signal_process(SignalInfo::new(signal, code, details));
        }
        Ok(0)
    }
}
