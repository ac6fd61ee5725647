//! Integer arithmetic and logic.

use super::Lifter;
use crate::{Condition, Escape, FlagKind, Op, Slot, Temp};
use chef_expr::{BinOp, Width};
use iced_x86::Mnemonic;

impl Lifter {
    pub(super) fn arithmetic(&mut self) -> Option<()> {
        use Mnemonic::*;
        match self.insn.mnemonic() {
            Add => self.two_operands(BinOp::Add, FlagKind::Add, true),
            Sub => self.two_operands(BinOp::Sub, FlagKind::Sub, true),
            Cmp => self.two_operands(BinOp::Sub, FlagKind::Sub, false),
            Adc => self.two_operands(BinOp::Add, FlagKind::AddCarry, true),
            Sbb => self.two_operands(BinOp::Sub, FlagKind::SubBorrow, true),
            And => self.two_operands(BinOp::And, FlagKind::Logic, true),
            Test => self.two_operands(BinOp::And, FlagKind::Logic, false),
            Or => self.two_operands(BinOp::Or, FlagKind::Logic, true),
            Xor => self.two_operands(BinOp::Xor, FlagKind::Logic, true),
            Inc => self.step(BinOp::Add, FlagKind::Increment),
            Dec => self.step(BinOp::Sub, FlagKind::Decrement),
            Not => self.modify(|lifter, value| lifter.not(value)),
            Neg => self.modify(|lifter, value| {
                let width = lifter.width(value);
                let zero = lifter.number(width, 0);
                lifter.set_flags(FlagKind::Sub, &[zero, value]);
                lifter.op(BinOp::Sub, zero, value)
            }),
            Xadd => self.modify(|lifter, old| {
                let addend = lifter.read(1);
                lifter.write(1, old);
                lifter.set_flags(FlagKind::Add, &[old, addend]);
                lifter.op(BinOp::Add, old, addend)
            }),
            Imul if self.insn.op_count() > 1 => {
                let last = self.insn.op_count() - 1;
                let (a, b) = (self.read(last - 1), self.read(last));
                let (_, low) = self.multiply(true, a, b);
                self.write(0, low);
            }
            mnemonic @ (Mul | Imul) => {
                let (b, width) = (self.read(0), self.operand_width(0));
                let a = self.get(Slot::RAX, width);
                let (high, low) = self.multiply(mnemonic == Imul, a, b);
                self.write_accumulators(high, low);
            }
            mnemonic @ (Div | Idiv) => self.divide(mnemonic == Idiv),
            _ => return None,
        }
        Some(())
    }

    /// Replaces the first operand by a function of it.
    pub(super) fn modify(&mut self, change: impl FnOnce(&mut Lifter, Temp) -> Temp) {
        let place = self.place(0);
        let old = self.read_place(place);
        let new = change(self, old);
        self.write_place(place, new);
    }

    fn two_operands(&mut self, op: BinOp, kind: FlagKind, writes: bool) {
        let place = self.place(0);
        let a = self.read_place(place);
        let same = self.insn.op0_register() == self.insn.op1_register()
            && self.insn.op0_register().is_gpr();
        let b = if same { a } else { self.read(1) };
        let mut result = self.op(op, a, b);
        match kind {
            FlagKind::Logic => self.set_flags(kind, &[result]),
            FlagKind::Add | FlagKind::Sub => self.set_flags(kind, &[a, b]),
            _ => {
                let (carry, width) = (self.test(Condition::Carry), self.width(a));
                let wide_carry = self.resize(carry, width);
                result = self.op(op, result, wide_carry);
                self.set_flags(kind, &[a, b, carry]);
            }
        }
        if writes {
            self.write_place(place, result);
        }
    }

    fn step(&mut self, op: BinOp, kind: FlagKind) {
        self.modify(|lifter, value| {
            let (result, carry) = (lifter.op_with(op, value, 1), lifter.test(Condition::Carry));
            lifter.set_flags(kind, &[result, carry]);
            result
        });
    }

    /// The high and low halves of the product.
    fn multiply(&mut self, signed: bool, a: Temp, b: Temp) -> (Temp, Temp) {
        let width = self.width(a);
        let low = self.op(BinOp::Mul, a, b);
        let high = self.op(
            if signed {
                BinOp::SMulHigh
            } else {
                BinOp::UMulHigh
            },
            a,
            b,
        );
        let extension = match signed {
            true => self.op_with(BinOp::AShr, low, (width.bits() - 1).into()),
            false => self.number(width, 0),
        };
        let fits = self.op(BinOp::Eq, high, extension);
        let overflow = self.not(fits);
        self.set_flags(FlagKind::Result, &[low, overflow, overflow]);
        (high, low)
    }

    fn write_accumulators(&mut self, high: Temp, low: Temp) {
        self.write_slot(Slot::RAX, 0, low);
        match self.width(low) {
            Width::W8 => self.write_slot(Slot::RAX, 8, high),
            _ => self.write_slot(Slot::RDX, 0, high),
        }
    }

    fn divide(&mut self, signed: bool) {
        let (divisor, width) = (self.read(0), self.operand_width(0));
        let by_zero = self.op_with(BinOp::Eq, divisor, 0);
        self.escape_if(by_zero, Escape::Divide);
        let low = self.get(Slot::RAX, width);
        let high = if width == Width::W8 {
            let both = self.get(Slot::RAX, Width::W16);
            self.bits(both, 8, width)
        } else {
            self.get(Slot::RDX, width)
        };
        let quotient = match signed {
            true => self.signed_quotient(high, low, divisor),
            false => self.unsigned_quotient(high, low, divisor),
        };
        let product = self.op(BinOp::Mul, quotient, divisor);
        let remainder = self.op(BinOp::Sub, low, product);
        self.write_accumulators(remainder, quotient);
    }

    fn unsigned_quotient(&mut self, high: Temp, low: Temp, divisor: Temp) -> Temp {
        let fits = self.op(BinOp::ULt, high, divisor);
        let overflow = self.not(fits);
        self.escape_if(overflow, Escape::Divide);
        let width = self.width(low);
        if width == Width::W64 {
            return self.emit(Op::DivideWide { high, low, divisor }, width);
        }
        let dividend = self.join(&[low, high]);
        let divisor = self.resize(divisor, Width::new(2 * width.bits()));
        let quotient = self.op(BinOp::UDiv, dividend, divisor);
        self.resize(quotient, width)
    }

    /// Divides the magnitudes. `ordinary` folds to true after `cqo`, which keeps expressions small.
    fn signed_quotient(&mut self, high: Temp, low: Temp, divisor: Temp) -> Temp {
        let width = self.width(low);
        let extension = self.op_with(BinOp::AShr, low, (width.bits() - 1).into());
        let ordinary = self.op(BinOp::Eq, high, extension);
        let (negative, divisor_negative) = (self.top_bit(high), self.top_bit(divisor));

        let (negated_high, inverted_high) = (self.negate(high), self.not(high));
        let low_is_zero = self.op_with(BinOp::Eq, low, 0);
        let opposite_high = self.choose(low_is_zero, negated_high, inverted_high);
        let high_magnitude = self.choose(negative, opposite_high, high);
        let zero = self.number(width, 0);
        let high_magnitude = self.choose(ordinary, zero, high_magnitude);
        let low_magnitude = self.negate_if(negative, low);
        let divisor_magnitude = self.negate_if(divisor_negative, divisor);
        let magnitude = self.unsigned_quotient(high_magnitude, low_magnitude, divisor_magnitude);

        let signs_differ = self.op(BinOp::Xor, negative, divisor_negative);
        let allowance = self.resize(signs_differ, width);
        let largest = self.op_with(BinOp::Add, allowance, width.sign_bit() - 1);
        let too_large = self.op(BinOp::ULt, largest, magnitude);
        let smallest = self.op_with(BinOp::Eq, low, width.sign_bit());
        let by_minus_one = self.op_with(BinOp::Eq, divisor, u64::MAX);
        let unrepresentable = self.op(BinOp::And, smallest, by_minus_one);
        let overflow = self.choose(ordinary, unrepresentable, too_large);
        self.escape_if(overflow, Escape::Divide);
        self.negate_if(signs_differ, magnitude)
    }

    pub(super) fn absolute(&mut self, value: Temp) -> Temp {
        let negative = self.top_bit(value);
        self.negate_if(negative, value)
    }

    pub(super) fn negate_if(&mut self, condition: Temp, value: Temp) -> Temp {
        let negated = self.negate(value);
        self.choose(condition, negated, value)
    }
}
