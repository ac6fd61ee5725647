//! Rounding to whole numbers, done on a float's bits so that it needs no mode of its own.

use super::Lifter;
use crate::{Format, Slot, Temp, mxcsr};
use chef_expr::{BinOp, Width};

const USES_MXCSR: u8 = 4;
const HIDES_INEXACT: u8 = 8;

/// A magnitude, split at its binary point.
struct Parts {
    /// The whole numbers on either side.
    below: Temp,
    above: Temp,
    is_whole: Temp,
    /// Whether `above` is the nearer, or as near and even.
    is_nearer_above: Temp,
}

impl Lifter {
    pub(super) fn round(&mut self, value: Temp) -> Temp {
        let (value, format) = (self.compared(false, value), Format(self.width(value)));
        let magnitude = self.op_with(BinOp::And, value, !format.0.sign_bit());
        let parts = self.split_at_point(magnitude);
        let negative = self.top_bit(value);
        let positive = self.not(negative);

        // The modes are to nearest, down, up and towards zero.
        let (mode, never) = (self.rounding_mode(), self.number(Width::BOOL, 0));
        let choices = (0..).zip([parts.is_nearer_above, negative, positive]);
        let grows = choices.fold(never, |otherwise, (number, grows)| {
            let is_chosen = self.op_with(BinOp::Eq, mode, number);
            self.choose(is_chosen, grows, otherwise)
        });
        let rounded = self.choose(grows, parts.above, parts.below);
        let sign = self.op(BinOp::Xor, value, magnitude);
        let rounded = self.op(BinOp::Or, sign, rounded);

        if self.insn.immediate8() & HIDES_INEXACT == 0 {
            // This sum is inexact just when the rounding is.
            let [zero, small, one] = [0, format.power_of_two(-99), format.power_of_two(0)]
                .map(|bits| self.number(format.0, bits));
            let addend = self.choose(parts.is_whole, zero, small);
            self.float_arithmetic(BinOp::FAdd, one, addend);
        }
        let is_number = self.op_with(BinOp::ULt, magnitude, format.infinity() + 1);
        let quiet = self.op_with(BinOp::Or, value, format.quiet_bit());
        let kept = self.choose(is_number, value, quiet);
        self.choose(parts.is_whole, kept, rounded)
    }

    fn rounding_mode(&mut self) -> Temp {
        let control = self.insn.immediate8();
        if control & USES_MXCSR == 0 {
            return self.number(Width::W32, (control & 3).into());
        }
        let status = self.get(Slot::MXCSR, Width::W32);
        let shifted = self.op_with(BinOp::LShr, status, mxcsr::ROUNDING_SHIFT.into());
        self.op_with(BinOp::And, shifted, 3)
    }

    fn split_at_point(&mut self, magnitude: Temp) -> Parts {
        let format = Format(self.width(magnitude));
        let no_fraction = format.power_of_two(format.fraction_bits() as i32);
        let [zero, lowest_bit, float_half, float_one, last_exponent] = [
            0,
            1,
            format.power_of_two(-1),
            format.power_of_two(0),
            no_fraction >> format.fraction_bits(),
        ]
        .map(|bits| self.number(format.0, bits));

        // What adding one, and one half, adds to the bits.
        let exponent = self.op_with(BinOp::LShr, magnitude, format.fraction_bits().into());
        let point = self.op(BinOp::Sub, last_exponent, exponent);
        let unit = self.op(BinOp::Shl, lowest_bit, point);
        let half = self.op_with(BinOp::LShr, unit, 1);
        let whole_bits = self.negate(unit);
        let below = self.op(BinOp::And, magnitude, whole_bits);
        let is_small = self.op(BinOp::ULt, magnitude, float_one);
        let [below, unit, half] = [(zero, below), (float_one, unit), (float_half, half)]
            .map(|(small, large)| self.choose(is_small, small, large));

        let has_point = self.op_with(BinOp::ULt, magnitude, no_fraction);
        let fraction = self.op(BinOp::Sub, magnitude, below);
        let fraction = self.choose(has_point, fraction, zero);
        let parity = self.op(BinOp::And, below, unit);
        let is_odd = self.op(BinOp::ULt, zero, parity);
        let tie_break = self.resize(is_odd, format.0);
        let weight = self.op(BinOp::Add, fraction, tie_break);
        Parts {
            below,
            above: self.op(BinOp::Add, below, unit),
            is_whole: self.op(BinOp::Eq, fraction, zero),
            is_nearer_above: self.op(BinOp::ULt, half, weight),
        }
    }
}
