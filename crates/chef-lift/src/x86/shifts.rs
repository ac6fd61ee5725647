//! Shifts and rotations. A count of zero leaves the flags alone.

use super::Lifter;
use crate::{Condition, FlagKind, Flags, Temp};
use chef_expr::{BinOp, Width};
use iced_x86::{Mnemonic, OpKind};

impl Lifter {
    pub(super) fn shifts(&mut self) -> Option<()> {
        use Mnemonic::*;
        match self.insn.mnemonic() {
            Shl | Sal => self.modify(|lifter, value| lifter.shift(BinOp::Shl, value)),
            Shr => self.modify(|lifter, value| lifter.shift(BinOp::LShr, value)),
            Sar => self.modify(|lifter, value| lifter.shift(BinOp::AShr, value)),
            Rol => self.modify(|lifter, value| lifter.rotate(true, value)),
            Ror => self.modify(|lifter, value| lifter.rotate(false, value)),
            Rcl => self.modify(|lifter, value| lifter.rotate_with_carry(true, value)),
            Rcr => self.modify(|lifter, value| lifter.rotate_with_carry(false, value)),
            Shld => self.modify(|lifter, value| lifter.double_shift(true, value)),
            Shrd => self.modify(|lifter, value| lifter.double_shift(false, value)),
            _ => return None,
        }
        Some(())
    }

    /// The masked count, 32 or 64 bits wide so that it can exceed a narrow operand's width.
    fn shift_count(&mut self) -> Temp {
        let width = self.operand_width(0).max(Width::W32);
        let count = self.read(self.insn.op_count() - 1);
        let count = self.resize(count, width);
        self.op_with(BinOp::And, count, (width.bits() - 1).into())
    }

    fn shift(&mut self, op: BinOp, value: Temp) -> Temp {
        let count = self.shift_count();
        let (width, wide) = (self.width(value), self.width(count));
        let extended = self.extend(op == BinOp::AShr, value, wide);
        let shifted = self.op(op, extended, count);
        let result = self.resize(shifted, width);
        self.set_shift_flags(op, extended, count, result);
        result
    }

    fn double_shift(&mut self, left: bool, value: Temp) -> Temp {
        let (count, filler) = (self.shift_count(), self.read(1));
        let (width, wide) = (self.width(value), self.width(count));
        let (op, opposite) = directions(left);
        let (extended, filler) = (self.resize(value, wide), self.resize(filler, wide));
        let kept = self.op(op, extended, count);
        let filler = self.shift_by_rest(opposite, filler, count, width);
        let shifted = self.op(BinOp::Or, kept, filler);
        let result = self.resize(shifted, width);
        self.set_shift_flags(op, extended, count, result);
        result
    }

    /// Shifts by `width - count`. At full width that takes two steps, for a count of zero.
    fn shift_by_rest(&mut self, op: BinOp, value: Temp, count: Temp, width: Width) -> Temp {
        if width != self.width(value) {
            let negated = self.negate(count);
            let rest = self.op_with(BinOp::Add, negated, width.bits().into());
            return self.op(op, value, rest);
        }
        let rest = self.op_with(BinOp::Xor, count, (width.bits() - 1).into());
        let value = self.op_with(op, value, 1);
        self.op(op, value, rest)
    }

    fn set_shift_flags(&mut self, op: BinOp, extended: Temp, count: Temp, result: Temp) {
        let width = self.width(result);
        let all_but_one = self.op_with(BinOp::Sub, count, 1);
        let before_last = self.op(op, extended, all_but_one);
        let carry_bit = if op == BinOp::Shl {
            width.bits() - 1
        } else {
            0
        };
        let carry = self.bits(before_last, carry_bit, Width::BOOL);
        let old_sign = self.bits(before_last, width.bits() - 1, Width::BOOL);
        let new_sign = self.top_bit(result);
        let overflow = self.op(BinOp::Xor, old_sign, new_sign);
        let operands = [result, carry, overflow];
        // Whether `cl` is a constant depends on where the block starts, which differs by tier.
        let is_fixed = self.insn.op_kind(self.insn.op_count() - 1) != OpKind::Register;
        if is_fixed && self.as_constant(count) != Some(0) {
            return self.set_flags(FlagKind::Result, &operands);
        }
        let flags = Flags {
            kind: FlagKind::Result,
            width,
            operands,
        };
        let changes =
            Condition::STATUS_BITS.map(|(flag, _)| (flag, flags.test(&mut self.builder, flag)));
        self.change_flags_unless_zero(count, &changes);
    }

    fn rotate(&mut self, left: bool, value: Temp) -> Temp {
        let (count, width) = (self.shift_count(), self.width(value));
        let (op, opposite) = directions(left);
        let amount = self.resize(count, width);
        let rest = self.negate(amount);
        let (moved, wrapped) = (self.op(op, value, amount), self.op(opposite, value, rest));
        let result = self.op(BinOp::Or, moved, wrapped);
        let sign = self.top_bit(result);
        let neighbour = self.bits(result, if left { 0 } else { width.bits() - 2 }, Width::BOOL);
        let overflow = self.op(BinOp::Xor, sign, neighbour);
        let carry = if left { neighbour } else { sign };
        self.change_flags_unless_zero(
            count,
            &[(Condition::Carry, carry), (Condition::Overflow, overflow)],
        );
        result
    }

    /// Rotates a ring that is one bit wider than the operand.
    fn rotate_with_carry(&mut self, left: bool, value: Temp) -> Temp {
        let (mut count, width) = (self.shift_count(), self.width(value));
        let wide = self.width(count);
        if width < wide {
            count = self.op_with(BinOp::URem, count, (width.bits() + 1).into());
        }
        let ((op, opposite), top) = (directions(left), width.bits() - 1);
        let exit = if left { top } else { 0 };
        let (extended, carry) = (self.resize(value, wide), self.test(Condition::Carry));

        // It is a double shift, whose filler is the old carry with the operand behind it.
        let behind = self.op_with(opposite, value, 1);
        let filler = self.insert(behind, carry, exit);
        let filler = self.resize(filler, wide);
        let wrapped = self.shift_by_rest(opposite, filler, count, width);
        let moved = self.op(op, extended, count);
        let rotated = self.op(BinOp::Or, moved, wrapped);
        let result = self.resize(rotated, width);

        let all_but_one = self.op_with(BinOp::Sub, count, 1);
        let before_last = self.op(op, extended, all_but_one);
        let carry = self.bits(before_last, exit, Width::BOOL);
        let (old_sign, new_sign) = (self.top_bit(value), self.top_bit(result));
        let overflow = self.op(BinOp::Xor, old_sign, new_sign);
        self.change_flags_unless_zero(
            count,
            &[(Condition::Carry, carry), (Condition::Overflow, overflow)],
        );
        result
    }

    fn change_flags_unless_zero(&mut self, count: Temp, changes: &[(Condition, Temp)]) {
        let unchanged = self.op_with(BinOp::Eq, count, 0);
        let mut changes = changes.to_vec();
        for (flag, bit) in &mut changes {
            let old = self.test(*flag);
            *bit = self.choose(unchanged, old, *bit);
        }
        self.change_flags(&changes);
    }
}

fn directions(left: bool) -> (BinOp, BinOp) {
    if left {
        (BinOp::Shl, BinOp::LShr)
    } else {
        (BinOp::LShr, BinOp::Shl)
    }
}
