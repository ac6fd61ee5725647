//! Intervals of floats. Among the floats of one sign, bit patterns are ordered as magnitudes are,
//! and rounding keeps order. So an operation has its extremes, and any NaN, at the ends of its
//! operands' ranges.

use super::Facts;
use super::transfer::truth;
use crate::{BinOp, CastOp, Width};

fn is_nan(width: Width, bits: u64) -> bool {
    BinOp::FUnordered.apply(width, bits, bits) != 0
}

/// Whether some floats have one sign and are all numbers.
fn are_ordered(width: Width, floats: &[u64]) -> bool {
    let is_alike = |&bits: &u64| (bits ^ floats[0]) & width.sign_bit() == 0 && !is_nan(width, bits);
    floats.iter().all(is_alike)
}

fn between(width: Width, floats: &[u64]) -> Option<Facts> {
    let (low, high) = (floats.iter().min()?, floats.iter().max()?);
    are_ordered(width, floats).then(|| Facts::arc(width, *low, *high))
}

impl Facts {
    fn float_ends(&self) -> Option<[u64; 2]> {
        let range = self.range();
        Some([range.low, range.high]).filter(|ends| are_ordered(self.width, ends))
    }

    pub(super) fn float_binary(&self, op: BinOp, other: &Facts) -> Option<Facts> {
        let ([a, b], [c, d], width) = (self.float_ends()?, other.float_ends()?, self.width);
        let corners = |op: BinOp, [a, b]: [u64; 2], [c, d]: [u64; 2]| {
            [(a, c), (a, d), (b, c), (b, d)].map(|(x, y)| op.apply(width, x, y))
        };
        let less = || corners(BinOp::FLt, [a, b], [c, d]);
        let greater = || corners(BinOp::FLt, [c, d], [a, b]);
        match op {
            BinOp::FUnordered => Some(truth(false, true)),
            BinOp::FLt => Some(truth(less() == [1; 4], less() == [0; 4])),
            BinOp::FEq => Some(truth(false, less() == [1; 4] || greater() == [1; 4])),
            _ => between(width, &corners(op, [a, b], [c, d])),
        }
    }

    pub(super) fn float_cast(&self, op: CastOp, to: Width) -> Option<Facts> {
        let convert = |bits| op.apply(self.width, to, bits);
        match op {
            CastOp::IntToFloat => {
                let range = self.biased_range();
                let ends = [range.low, range.high].map(|end| end ^ self.width.sign_bit());
                between(to, &ends.map(convert))
            }
            CastOp::FloatToFloat => between(to, &self.float_ends()?.map(convert)),
            CastOp::FloatToInt | CastOp::FloatToNearestInt => {
                let mut ends = self.float_ends()?.map(convert);
                ends.sort_unstable_by_key(|&end| to.signed(end));
                // That is also the result for a number out of range.
                (ends[0] != to.sign_bit()).then(|| Facts::arc(to, ends[0], ends[1]))
            }
            CastOp::ZeroExtend | CastOp::SignExtend | CastOp::Truncate => None,
        }
    }
}
