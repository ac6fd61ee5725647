//! Lets one definition of flags and lanes serve numbers, expressions, the IR and host code.

use crate::LaneOp;
use chef_expr::{BinOp, CastOp, UnOp, Width};

/// Anything that can apply the basic operators. `width` is that of the operands.
pub trait Algebra {
    type Value: Copy;

    fn constant(&mut self, width: Width, value: u64) -> Self::Value;
    fn binary(&mut self, op: BinOp, width: Width, a: Self::Value, b: Self::Value) -> Self::Value;
    fn unary(&mut self, op: UnOp, width: Width, a: Self::Value) -> Self::Value;
    fn cast(&mut self, op: CastOp, from: Width, to: Width, a: Self::Value) -> Self::Value;

    fn extract(&mut self, from: Width, a: Self::Value, low: u32, to: Width) -> Self::Value {
        let amount = self.constant(from, low.into());
        let shifted = self.binary(BinOp::LShr, from, a, amount);
        self.cast(CastOp::Truncate, from, to, shifted)
    }

    /// Joins `high` above `low`, given their widths.
    fn concat(&mut self, high: (Width, Self::Value), low: (Width, Self::Value)) -> Self::Value {
        let width = Width::new(high.0.bits() + low.0.bits());
        let amount = self.constant(width, low.0.bits().into());
        let high = self.cast(CastOp::ZeroExtend, high.0, width, high.1);
        let high = self.binary(BinOp::Shl, width, high, amount);
        let low = self.cast(CastOp::ZeroExtend, low.0, width, low.1);
        self.binary(BinOp::Or, width, high, low)
    }

    fn select(
        &mut self,
        width: Width,
        condition: Self::Value,
        then: Self::Value,
        otherwise: Self::Value,
    ) -> Self::Value {
        let mask = self.cast(CastOp::SignExtend, Width::BOOL, width, condition);
        let difference = self.binary(BinOp::Xor, width, then, otherwise);
        let change = self.binary(BinOp::And, width, difference, mask);
        self.binary(BinOp::Xor, width, otherwise, change)
    }
}

/// The algebra of concrete values.
pub struct Numbers;

impl Algebra for Numbers {
    type Value = u64;

    #[inline(always)]
    fn constant(&mut self, width: Width, value: u64) -> u64 {
        value & width.mask()
    }

    #[inline(always)]
    fn binary(&mut self, op: BinOp, width: Width, a: u64, b: u64) -> u64 {
        op.apply(width, a, b)
    }

    #[inline(always)]
    fn unary(&mut self, op: UnOp, width: Width, a: u64) -> u64 {
        op.apply(width, a)
    }

    #[inline(always)]
    fn cast(&mut self, op: CastOp, from: Width, to: Width, a: u64) -> u64 {
        op.apply(from, to, a)
    }
}

/// The meaning of [`Op::Lanes`](crate::Op::Lanes).
pub fn apply_lanes<A: Algebra>(
    algebra: &mut A,
    op: LaneOp,
    lane: Width,
    a: A::Value,
    b: A::Value,
) -> A::Value {
    gather(algebra, 64 / lane.bits(), lane, |algebra, index| {
        let x = algebra.extract(Width::W64, a, index * lane.bits(), lane);
        let y = algebra.extract(Width::W64, b, index * lane.bits(), lane);
        let mut mask = |op, left, right| {
            let holds = algebra.binary(op, lane, left, right);
            algebra.cast(CastOp::SignExtend, Width::BOOL, lane, holds)
        };
        match op {
            LaneOp::Eq => mask(BinOp::Eq, x, y),
            LaneOp::SignedGreater => mask(BinOp::SLt, y, x),
            LaneOp::Add => algebra.binary(BinOp::Add, lane, x, y),
            LaneOp::Sub => algebra.binary(BinOp::Sub, lane, x, y),
            LaneOp::UnsignedMin | LaneOp::UnsignedMax => {
                let less = algebra.binary(BinOp::ULt, lane, x, y);
                let (then, otherwise) = if op == LaneOp::UnsignedMin {
                    (x, y)
                } else {
                    (y, x)
                };
                algebra.select(lane, less, then, otherwise)
            }
        }
    })
}

/// The meaning of [`Op::SignBits`](crate::Op::SignBits).
pub fn sign_bits<A: Algebra>(algebra: &mut A, word: A::Value) -> A::Value {
    gather(algebra, 8, Width::BOOL, |algebra, index| {
        algebra.extract(Width::W64, word, index * 8 + 7, Width::BOOL)
    })
}

fn gather<A: Algebra>(
    algebra: &mut A,
    count: u32,
    width: Width,
    mut part: impl FnMut(&mut A, u32) -> A::Value,
) -> A::Value {
    let mut whole = part(algebra, 0);
    for index in 1..count {
        let next = part(algebra, index);
        whole = algebra.concat((width, next), (Width::new(index * width.bits()), whole));
    }
    whole
}
