//! What runs on the host's SSE unit. A float operation runs inline when it cannot change MXCSR: the
//! mode is the default, the inexact flag is already set, and the value is an ordinary one.

use super::Emitter;
use crate::abi::{argument_place, slot_place};
use crate::assembler::{Arithmetic, Code, Place, Register, Shift};
use crate::detour::Detour;
use crate::plan::Operand;
use chef_expr::{BinOp, CastOp, Width};
use chef_lift::{FloatCall, FloatOp, Format, Slot, mxcsr};
use std::ops::Range;

const W32: Width = Width::W32;
const W64: Width = Width::W64;
const PACKED: Option<u8> = Some(0x66);
const MOVE_IN: u8 = 0x6e;
const MOVE_OUT: u8 = 0x7e;

/// Vector registers are encoded as the general ones are.
fn xmm(number: u8) -> Place {
    Register(number).into()
}

fn scalar(width: Width) -> Option<u8> {
    Some(if width == W32 { 0xf3 } else { 0xf2 })
}

/// The magnitudes, as bits, at which inline code is right and raises no exception but the inexact
/// one: of the operand for a conversion to an integer, and else of the result.
fn ordinary_magnitudes(op: FloatOp, from: Width, to: Width) -> Range<u64> {
    let finite = 0..Format(to).infinity();
    let far_from_underflow = 2 * Format(to).smallest_normal()..finite.end;
    let bits = to.bits() as i32;
    match op {
        FloatOp::Convert(CastOp::FloatToInt) => 0..Format(from).power_of_two(bits - 1),
        FloatOp::Convert(CastOp::FloatToNearestInt) => 0..Format(from).power_of_two(bits - 2),
        FloatOp::Convert(CastOp::FloatToFloat) if to < from => far_from_underflow,
        FloatOp::Arithmetic(BinOp::FMul | BinOp::FDiv) => far_from_underflow,
        _ => finite,
    }
}

impl Emitter<'_> {
    fn load_vectors(&mut self, operands: &[Operand]) {
        for (number, &operand) in (0..).zip(operands) {
            let source = self.place(operand);
            self.out.hot.vector(PACKED, W64, MOVE_IN, number, source);
        }
    }

    pub(super) fn lanes(&mut self, opcode: u8, a: Operand, b: Operand) {
        self.load_vectors(&[a, b]);
        self.out.hot.vector(PACKED, W32, opcode, 0, xmm(1));
        let result = self.result().into();
        self.out.hot.vector(PACKED, W64, MOVE_OUT, 0, result);
    }

    pub(super) fn sign_bits(&mut self, a: Operand) {
        self.load_vectors(&[a]);
        let result = self.result();
        self.out.hot.vector(PACKED, W32, 0xd7, result.0, xmm(0));
    }

    pub(super) fn compare_floats(&mut self, width: Width, a: Operand, b: Operand) {
        self.load_vectors(&[a, b]);
        let prefix = PACKED.filter(|_| width == W64);
        self.out.hot.vector(prefix, W32, 0x2e, 0, xmm(1));
    }

    pub(super) fn float(&mut self, call: FloatCall<Operand>) {
        self.load_vectors(&[call.a, call.b]);
        self.locations.unlock_all();
        self.release(Slot::MXCSR);
        let (key, result) = (self.scratch(), self.result_from(call.a));
        let slow = self.out.cold.position();
        if matches!(call.op, FloatOp::Reciprocal | FloatOp::ReciprocalRoot) {
            self.out.hot.jump(slow);
        } else {
            self.require_default_mode(key, slow);
            self.float_inline(call.with((), ()), [key, result], slow);
        }
        for number in 0..2 {
            let argument = argument_place(number.into());
            self.out
                .cold
                .vector(PACKED, W64, MOVE_OUT, number, argument);
        }
        self.take_detour(Detour::Float(call.with((), ())), Some(result));
    }

    fn require_default_mode(&mut self, scratch: Register, slow: u32) {
        let ignored = (mxcsr::EXCEPTIONS & !mxcsr::INEXACT) as i32;
        let wanted = (mxcsr::DEFAULT | mxcsr::EXCEPTIONS) as i32;
        let hot = &mut self.out.hot;
        hot.load(W32, scratch, slot_place(Slot::MXCSR));
        hot.arithmetic_constant(Arithmetic::Or, W32, scratch.into(), ignored);
        hot.arithmetic_constant(Arithmetic::Compare, W32, scratch.into(), wanted);
        hot.jump_if(Code::EQUAL.negated(), slow);
    }

    /// The operands are in `xmm0` and `xmm1`, and stay there. `result` holds the first as well.
    fn float_inline(&mut self, call: FloatCall<()>, [key, result]: [Register; 2], slow: u32) {
        use {BinOp::*, CastOp::*};
        let (FloatCall { op, from, to, .. }, hot) = (call, &mut self.out.hot);
        let checked_width = if let FloatOp::Convert(cast @ (FloatToInt | FloatToNearestInt)) = op {
            let opcode = if cast == FloatToInt { 0x2c } else { 0x2d };
            hot.load(W64, key, result);
            hot.vector(scalar(from), to, opcode, result.0, xmm(0));
            from
        } else {
            let (prefix, width, opcode, source) = match op {
                FloatOp::Arithmetic(FAdd) => (scalar(from), W32, 0x58, xmm(1)),
                FloatOp::Arithmetic(FMul) => (scalar(from), W32, 0x59, xmm(1)),
                FloatOp::Arithmetic(FSub) => (scalar(from), W32, 0x5c, xmm(1)),
                FloatOp::Arithmetic(_) => (scalar(from), W32, 0x5e, xmm(1)),
                FloatOp::Sqrt => (scalar(from), W32, 0x51, xmm(0)),
                FloatOp::Convert(IntToFloat) => (scalar(to), from, 0x2a, result.into()),
                FloatOp::Convert(_) => (scalar(from), W32, 0x5a, xmm(0)),
                _ => (None, W32, 0x28, xmm(0)),
            };
            hot.vector(None, W32, 0x28, 2, xmm(0));
            hot.vector(prefix, width, opcode, 2, source);
            hot.vector(PACKED, to, MOVE_OUT, 2, result.into());
            hot.load(W64, key, result);
            to
        };

        // The top 32 bits without the sign are enough, and fit the host's immediates.
        let top = |bits: u64| (bits << 1 >> (checked_width.bits() - 32)) as i32;
        match checked_width {
            W32 => hot.shift(Shift::Left, W32, key, Some(1)),
            _ => hot.shift(Shift::Right, W64, key, Some(31)),
        }
        let ordinary = ordinary_magnitudes(op, from, to);
        if ordinary.start != 0 {
            hot.arithmetic_constant(Arithmetic::Sub, W32, key.into(), top(ordinary.start));
        }
        let span = top(ordinary.end - ordinary.start);
        hot.arithmetic_constant(Arithmetic::Compare, W32, key.into(), span);
        hot.jump_if(Code::BELOW.negated(), slow);
    }
}
