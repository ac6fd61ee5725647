//! Integer operators and comparisons.

use super::Emitter;
use super::allocator::immediate;
use crate::assembler::{Arithmetic, Code, Place, Register, Shift, Widening};
use crate::detour::Detour;
use crate::plan::{Comparison, Operand, Test};
use chef_expr::Width;

impl Emitter<'_> {
    pub(super) fn arithmetic(&mut self, op: Arithmetic, width: Width, a: Operand, b: Operand) {
        if let Some(value) = immediate(b, width) {
            let result = self.result_from(a).into();
            return self.out.hot.arithmetic_constant(op, width, result, value);
        }
        let (source, result) = (self.place(b), self.result_from(a));
        self.out.hot.arithmetic(op, width, result, source);
    }

    pub(super) fn multiply(&mut self, width: Width, a: Operand, b: Operand) {
        if let Some(factor) = immediate(b, width) {
            let (source, result) = (self.place(a), self.result());
            return (self.out.hot).multiply_constant(width, result, source, factor);
        }
        let (source, result) = (self.place(b), self.result_from(a));
        self.out.hot.multiply(width, result, source);
    }

    pub(super) fn shift(&mut self, op: Shift, width: Width, a: Operand, amount: Operand) {
        let constant = immediate(amount, Width::W8).map(|amount| amount as u8);
        if constant.is_none() {
            self.take(Register::RCX);
            self.load_into(Register::RCX, amount);
        }
        let result = self.result_from(a);
        self.out.hot.shift(op, width, result, constant);
    }

    pub(super) fn scaled(&mut self, base: Operand, index: Operand, shift: u8) {
        let (index, (base, offset)) = (self.register(index), self.base_and_offset(base));
        let (sum, result) = (Place::indexed(base, index, shift, offset), self.result());
        self.out.hot.load_address(Width::W64, result, sum);
    }

    /// A register, and what must be added to it to give the operand.
    pub(super) fn base_and_offset(&mut self, operand: Operand) -> (Register, i32) {
        let Operand::Sum(id, offset) = operand else {
            return (self.register(operand), 0);
        };
        let (register, held) = self.holder(id, offset);
        (register, offset - held)
    }

    pub(super) fn widening(&mut self, op: Widening, width: Width, high: bool, ab: [Operand; 2]) {
        let (low_half, high_half) = (self.take(Register::RAX), self.take(Register::RDX));
        let source = self.place(ab[1]);
        self.load_into(low_half, ab[0]);
        match op {
            Widening::Divide => self.out.hot.load_constant(high_half, 0),
            Widening::DivideSigned => {
                let sign_bit = Some(width.bits() as u8 - 1);
                self.out.hot.load(width, high_half, low_half);
                (self.out.hot).shift(Shift::RightSigned, width, high_half, sign_bit);
            }
            Widening::Multiply | Widening::MultiplySigned => {}
        }
        self.out.hot.widening(op, width, source);
        self.forget(low_half);
        self.define(if high { high_half } else { low_half });
    }

    /// The host's division would trap on a quotient of more than 64 bits.
    pub(super) fn divide_wide(&mut self, [high, low, divisor]: [Operand; 3]) {
        let (low_half, high_half) = (self.take(Register::RAX), self.take(Register::RDX));
        let divisor = self.register(divisor);
        self.load_into(low_half, low);
        self.load_into(high_half, high);
        let (hot, slow) = (&mut self.out.hot, self.out.cold.position());
        hot.arithmetic(Arithmetic::Compare, Width::W64, high_half, divisor.into());
        hot.jump_if(Code::BELOW.negated(), slow);
        hot.widening(Widening::Divide, Width::W64, divisor.into());
        for (index, register) in [high_half, low_half, divisor].into_iter().enumerate() {
            self.pass_argument(index, register);
        }
        self.take_detour(Detour::DivideWide, Some(low_half));
        self.forget(high_half);
        self.define(low_half);
    }

    /// Sets the host's flags, and returns the code under which the test holds.
    pub(super) fn compare(&mut self, test: Test) -> Code {
        let Test { width, a, b, .. } = test;
        match (test.comparison, immediate(b, width)) {
            (Comparison::Floats, _) => self.compare_floats(width, a, b),
            (Comparison::Bits, Some(bits)) => {
                let a = self.place(a);
                // Only the sign and the parity depend on the width.
                let narrowest = if (0..128).contains(&bits) {
                    Width::W8
                } else {
                    width
                };
                self.out.hot.test_constant(narrowest, a, bits);
            }
            (Comparison::Bits, None) => {
                let (a, b) = (self.register(a), self.place(b));
                self.out.hot.test(width, a, b);
            }
            (Comparison::Integers, Some(value)) => match self.place(a) {
                Place::Register(a) if value == 0 => self.out.hot.test(width, a, a.into()),
                a => (self.out.hot).arithmetic_constant(Arithmetic::Compare, width, a, value),
            },
            (Comparison::Integers, None) => {
                let (a, b) = (self.register(a), self.place(b));
                self.out.hot.arithmetic(Arithmetic::Compare, width, a, b);
            }
        }
        self.locations.unlock_all();
        test.code
    }

    pub(super) fn select(&mut self, test: Test, then: Operand, otherwise: Operand) {
        let code = self.compare(test);
        let (source, result) = (self.place(then), self.result_from(otherwise));
        self.out.hot.load_if(code, result, source);
    }
}
