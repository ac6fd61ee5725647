//! Entering and leaving a signal handler: the frame on the guest's stack.
//!
//! The frame shows only concrete registers. The interrupted processor stays with the kernel, so
//! that its symbolic values survive the handler.

use std::rc::Rc;

use chef_vm::{Cpu, Machine, Memory, Slot};
use libc::{SA_NODEFER, SA_ONSTACK, SA_RESETHAND, SIG_DFL, SS_DISABLE, SS_ONSTACK};

use super::signal::{SignalInfo, SignalSet};
use crate::guest_memory::{GuestMemory, Record};
use crate::outcome::{Outcome, Stop};
use crate::{Kernel, Signal, Step};

pub const MIN_SIGNAL_STACK: u64 = 2048;
const RED_ZONE: u64 = 128;
const DEFAULT_MXCSR: u64 = 0x1f80;
const DEFAULT_X87_CONTROL: u16 = 0x37f;
/// The user code and stack selectors, in the places of `cs` and `ss`.
const SEGMENTS: u64 = 0x33 | 0x2b << 48;
/// A handler that leaves by `siglongjmp` never claims its context, so old ones are dropped.
const MAX_CONTEXTS: usize = 128;

// Offsets in `struct rt_sigframe`, which starts with the return address.
const UCONTEXT: u64 = 8;
const REGISTERS: u64 = UCONTEXT + 40;
const FPSTATE_POINTER: u64 = REGISTERS + 23 * 8;
const SIGNAL_MASK: u64 = REGISTERS + 256;
const SIGINFO: u64 = SIGNAL_MASK + 8;
const FPSTATE: u64 = SIGINFO + 128;
const FRAME_SIZE: u64 = FPSTATE + 512;
// Offsets in the `fxsave` area.
const MXCSR: u64 = 24;
const XMM: u64 = 160;

/// In the order of `mcontext_t`, where `rip` and the flags follow.
#[rustfmt::skip]
const GENERAL: [Slot; 16] = [
    Slot::R8, Slot::R9, Slot::R10, Slot::R11, Slot::R12, Slot::R13, Slot::R14, Slot::R15,
    Slot::RDI, Slot::RSI, Slot::RBP, Slot::RBX, Slot::RDX, Slot::RAX, Slot::RCX, Slot::RSP,
];

fn vector_slots() -> impl Iterator<Item = Slot> {
    (0..16).flat_map(|number| [Slot::xmm(number, 0), Slot::xmm(number, 1)])
}

/// What the frame shows for a register.
fn shown(cpu: &Cpu, slot: Slot) -> u64 {
    cpu.concrete(slot).unwrap_or(0)
}

pub struct InterruptedContext {
    frame: u64,
    cpu: Cpu,
}

/// A `sigaltstack`. It is disabled while its size is zero.
#[derive(Clone, Copy, Default)]
pub struct AlternateStack {
    pub start: u64,
    pub size: u64,
}

impl AlternateStack {
    pub fn holds(self, stack_pointer: u64) -> bool {
        stack_pointer > self.start && stack_pointer - self.start <= self.size
    }

    /// As a `stack_t`.
    pub fn words(self, stack_pointer: u64) -> [u64; 3] {
        let flags = match self.size {
            0 => SS_DISABLE,
            _ if self.holds(stack_pointer) => SS_ONSTACK,
            _ => 0,
        };
        [self.start, flags as u64, self.size]
    }
}

impl Kernel {
    /// Calls the handler of a signal. Its return sets the signal mask to `mask_after`.
    pub(crate) fn enter_handler(
        &mut self,
        machine: &mut Machine,
        info: SignalInfo,
        mask_after: SignalSet,
    ) -> Step {
        self.abort_restartable_sequence(machine);
        let Some(frame) = self.push_frame(machine, info, mask_after) else {
            return Step::Killed(Signal::SEGV);
        };
        let action = self.signals.action(info.signal);
        if action.has_flag(SA_RESETHAND) {
            self.signals.action_mut(info.signal).handler = SIG_DFL as u64;
        }
        let thread = self.threads.current_mut();
        thread.blocked.0 |= action.mask.0;
        if !action.has_flag(SA_NODEFER) {
            thread.blocked.0 |= SignalSet::of(info.signal).0;
        }
        thread.interrupted.retain(|context| context.frame != frame);
        if thread.interrupted.len() == MAX_CONTEXTS {
            thread.interrupted.remove(0);
        }
        let cpu = machine.cpu.clone();
        thread
            .interrupted
            .push(Rc::new(InterruptedContext { frame, cpu }));

        machine.cpu.rip = action.handler;
        for (slot, value) in [
            (Slot::RSP, frame),
            (Slot::RDI, info.signal.number() as u64),
            (Slot::RSI, frame + SIGINFO),
            (Slot::RDX, frame + UCONTEXT),
            (Slot::RAX, 0),
            (Slot::DIRECTION, 0),
            (Slot::MXCSR, DEFAULT_MXCSR),
            (Slot::SYMBOLIC_EXCEPTIONS, 0),
        ] {
            machine.cpu.set_concrete(slot, value);
        }
        Step::Continue
    }

    /// Writes the frame and returns its address, unless the stack has no room for it.
    fn push_frame(&self, machine: &mut Machine, info: SignalInfo, mask: SignalSet) -> Option<u64> {
        let cpu = &machine.cpu;
        let action = self.signals.action(info.signal);
        let alternate = self.threads.current().alternate_stack;
        let stack_pointer = shown(cpu, Slot::RSP);
        let switches =
            action.has_flag(SA_ONSTACK) && alternate.size > 0 && !alternate.holds(stack_pointer);
        let top = match switches {
            true => alternate.start.checked_add(alternate.size)?,
            false => stack_pointer.checked_sub(RED_ZONE)?,
        };
        // Aligned as after a call, which also puts the `fxsave` area on a 16-byte boundary.
        let frame = (top.checked_sub(FRAME_SIZE)? & !15).checked_sub(8)?;
        if alternate.holds(top) && !alternate.holds(frame) {
            return None;
        }
        let [trap_number, error_code] = info.trap;
        let fault_address = if trap_number == 0 { 0 } else { info.details[0] };
        let vectors: Vec<_> = vector_slots().map(|slot| shown(cpu, slot)).collect();
        let record = Record::default()
            .words(&[action.restorer, 0, 0])
            .words(&alternate.words(stack_pointer))
            .words(&GENERAL.map(|slot| shown(cpu, slot)))
            .words(&[cpu.rip, cpu.rflags().unwrap_or(0), SEGMENTS])
            .words(&[
                error_code,
                trap_number,
                mask.0,
                fault_address,
                frame + FPSTATE,
            ])
            .pad_to(SIGNAL_MASK as usize)
            .u64(mask.0)
            .bytes(&info.record().0)
            .u16(DEFAULT_X87_CONTROL)
            .pad_to((FPSTATE + MXCSR) as usize)
            .u32(shown(cpu, Slot::MXCSR) as u32)
            .pad_to((FPSTATE + XMM) as usize)
            .words(&vectors)
            .pad_to(FRAME_SIZE as usize);
        machine.memory.write(frame, &record.0).ok()?;
        Some(frame)
    }

    pub(crate) fn sigreturn(&mut self, machine: &mut Machine) -> Outcome {
        // The handler's `ret` has taken the return address off the frame.
        let frame = machine
            .cpu
            .concrete(Slot::RSP)
            .map_err(Stop::NeedsValue)?
            .saturating_sub(8);
        let contexts = &self.threads.current().interrupted;
        let index = contexts.iter().rposition(|context| context.frame == frame);
        let mut cpu = index
            .map_or(&machine.cpu, |index| &contexts[index].cpu)
            .clone();
        let mask = apply_frame(&machine.memory, frame, &mut cpu).map_err(|stop| match stop {
            Stop::NeedsValue(_) => stop,
            _ => Stop::Kill(Signal::SEGV),
        })?;
        for base in [Slot::FS_BASE, Slot::GS_BASE] {
            cpu.set(base, machine.cpu.get(base));
        }
        machine.cpu = cpu;
        let thread = self.threads.current_mut();
        thread.blocked = mask;
        if let Some(index) = index {
            thread.interrupted.remove(index);
        }
        Err(Stop::Restored)
    }
}

/// Gives `cpu` the registers that the handler changed in its frame, and returns the signal mask.
fn apply_frame(memory: &Memory, frame: u64, cpu: &mut Cpu) -> Outcome<SignalSet> {
    let mut apply = |slot, value| {
        if value != shown(cpu, slot) {
            cpu.set_concrete(slot, value);
        }
    };
    let registers: [u64; 18] = memory.words_at(frame.saturating_add(REGISTERS))?;
    GENERAL
        .into_iter()
        .zip(registers)
        .for_each(|(slot, value)| apply(slot, value));
    let fpstate = memory.u64_at(frame + FPSTATE_POINTER)?;
    if fpstate != 0 {
        apply(
            Slot::MXCSR,
            memory.u32_at(fpstate.saturating_add(MXCSR))?.into(),
        );
        let vectors: [u64; 32] = memory.words_at(fpstate + XMM)?;
        vector_slots()
            .zip(vectors)
            .for_each(|(slot, value)| apply(slot, value));
    }
    let [.., rip, flags] = registers;
    cpu.rip = rip;
    if flags != cpu.rflags().unwrap_or(0) {
        cpu.set_rflags(flags);
    }
    Ok(SignalSet::blockable(memory.u64_at(frame + SIGNAL_MASK)?))
}
