//! The code that all traces share: the ways in and out, and the call of the assistant.

use crate::abi::{FUEL, ORIGIN, REGISTERS, REGISTERS_BIAS};
use crate::abi::{argument_place, slot_place, workspace_field};
use crate::assembler::{Arithmetic, Assembler, Code, Place, Register, Shift};
use crate::detour::assist;
use crate::links::{CACHE_BITS, CACHE_FACTOR};
use crate::space::Workspace;
use crate::{Features, Registers};
use chef_expr::Width;
use std::mem::offset_of;

const W64: Width = Width::W64;
const CALLEE_SAVED: [Register; 6] = {
    use Register as R;
    [R::RBX, R::RBP, R::R12, R::R13, R::R14, R::R15]
};
const CALLER_SAVED: [Register; 9] = {
    use Register as R;
    [
        R::RAX,
        R::RCX,
        R::RDX,
        R::RSI,
        R::RDI,
        R::R8,
        R::R9,
        R::R10,
        R::R11,
    ]
};

/// The number of [`Detour::Jump`](crate::detour::Detour::Jump).
pub(crate) const JUMP_DETOUR: u32 = 0;

/// Takes the registers, the origin of the space and a trace. Returns the detour that it left by.
pub(crate) type Enter = unsafe extern "sysv64" fn(*mut Registers, *mut u8, *const u8) -> u32;

/// Positions in the code buffer.
#[derive(Clone, Copy)]
pub(crate) struct Routines {
    pub enter: u32,
    /// Jump here with a detour's number in `eax`.
    pub leave: u32,
    /// Push a detour's number and call this. It changes only the flags and the vector registers.
    pub assist: u32,
    /// Jump here with a guest address in `rax`.
    pub jump: u32,
    /// Call this after a miss of [`look_up`]. If it returns, it is as after a hit.
    pub refill: u32,
}

/// For the guest address in `rax`, sets the flags to equal if [`CACHED_TRACE`] is its trace.
pub(crate) fn look_up(code: &mut Assembler) {
    let (address, entry) = (Register::RAX, Register::RCX);
    code.multiply_constant(Width::W32, entry, address.into(), CACHE_FACTOR as i32);
    code.shift(Shift::Right, Width::W32, entry, Some(32 - CACHE_BITS as u8));
    code.shift(Shift::Left, Width::W32, entry, Some(4));
    let cache = workspace_field(offset_of!(Workspace, jump_cache));
    code.arithmetic(Arithmetic::Add, W64, entry, cache);
    code.arithmetic(Arithmetic::Compare, W64, address, Place::at(entry, 0));
}

pub(crate) const CACHED_TRACE: Place = Place::Memory {
    base: Register::RCX,
    index: None,
    displacement: 8,
};

impl Routines {
    pub fn emit(code: &mut Assembler, features: Features) -> Routines {
        let leave = emit_leave(code, features);
        let assist = emit_assist(code, leave);

        let refill = code.position();
        code.store(W64, argument_place(0), Register::RAX);
        code.push_constant(JUMP_DETOUR as i32);
        code.call(assist);
        code.ret(0);

        let missed = code.position();
        code.call(refill);
        code.jump_through(CACHED_TRACE);
        let jump = code.position();
        look_up(code);
        code.jump_if(Code::EQUAL.negated(), missed);
        code.jump_through(CACHED_TRACE);

        Routines {
            enter: emit_enter(code, features, leave),
            leave,
            assist,
            jump,
            refill,
        }
    }
}

/// Each guest call pushes its return address, and then the host's. The first such pair leads out.
fn emit_enter(code: &mut Assembler, features: Features, leave: u32) -> u32 {
    let start = code.position();
    CALLEE_SAVED.iter().for_each(|&saved| code.push(saved));
    code.load(W64, ORIGIN, Register::RSI);
    code.load_address(W64, REGISTERS, Place::at(Register::RDI, REGISTERS_BIAS));
    let host_stack = workspace_field(offset_of!(Workspace, host_stack));
    code.store(W64, host_stack, Register::RSP);
    code.load(W64, FUEL, workspace_field(offset_of!(Workspace, fuel)));
    for &(slot, register) in features.pinned() {
        code.load(W64, register, slot_place(slot));
    }
    code.push_constant(-1);
    code.call_through(Register::RDX);
    code.store(W64, argument_place(0), Register::RAX);
    code.load_constant(Register::RAX, JUMP_DETOUR.into());
    code.jump(leave);
    start
}

fn emit_leave(code: &mut Assembler, features: Features) -> u32 {
    let start = code.position();
    for &(slot, register) in features.pinned() {
        code.store(W64, slot_place(slot), register);
    }
    code.store(W64, workspace_field(offset_of!(Workspace, fuel)), FUEL);
    let host_stack = workspace_field(offset_of!(Workspace, host_stack));
    code.load(W64, Register::RSP, host_stack);
    CALLEE_SAVED.iter().rev().for_each(|&saved| code.pop(saved));
    code.ret(0);
    start
}

fn emit_assist(code: &mut Assembler, leave: u32) -> u32 {
    let refused = code.position();
    code.load(Width::W32, Register::RAX, Place::at(Register::RSP, 8));
    code.jump(leave);

    let start = code.position();
    CALLER_SAVED.iter().for_each(|&saved| code.push(saved));
    code.push(Register::RBX);
    code.load(W64, Register::RBX, Register::RSP);
    let number = Place::at(Register::RSP, 8 * (CALLER_SAVED.len() as i32 + 2));
    code.load(Width::W32, Register::RSI, number);
    let assistant = workspace_field(offset_of!(Workspace, assistant));
    code.load(W64, Register::RDI, assistant);
    code.arithmetic_constant(Arithmetic::And, W64, Register::RSP.into(), -16);
    code.load_constant(Register::RAX, assist as *const () as u64);
    code.call_through(Register::RAX);
    code.test(Width::W8, Register::RAX, Register::RAX.into());
    code.load(W64, Register::RSP, Register::RBX);
    code.pop(Register::RBX);
    CALLER_SAVED.iter().rev().for_each(|&saved| code.pop(saved));
    code.jump_if(Code::EQUAL, refused);
    code.ret(1);
    start
}
