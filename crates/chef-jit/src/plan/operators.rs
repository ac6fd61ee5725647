//! The IR's pure operators as nodes.

use super::Operand::Constant;
use super::values::{Value, host, is_machine_width};
use super::{Comparison, Node, Operand, Planner, Test};
use crate::assembler::{Arithmetic, Code, Shift, Widening};
use chef_expr::{BinOp, CastOp, UnOp, Width};
use chef_lift::Algebra;

const W64: Width = Width::W64;

impl Planner {
    fn shift(&mut self, op: Shift, width: Width, a: Operand, amount: Operand) -> Operand {
        let amount = match amount {
            Constant(amount) => Constant(amount % u64::from(width.bits())),
            _ if width == host(width) => amount,
            _ => self.bitwise(
                Arithmetic::And,
                W64,
                amount,
                Constant(u64::from(width.bits()) - 1),
            ),
        };
        let a = match op {
            _ if amount == Constant(0) => return a,
            Shift::Left => a,
            _ => self.widen(op == Shift::RightSigned, width, a),
        };
        let (whole, known) = (host(width).bits(), self.bits_of(a));
        let bits = match (op, amount) {
            (Shift::Left, Constant(amount)) => whole.min(known + amount as u32),
            (Shift::Right, Constant(amount)) => whole.min(known).saturating_sub(amount as u32),
            _ => whole,
        };
        self.add(Node::Shift(op, host(width), a, amount), bits)
    }

    fn compare(&mut self, op: BinOp, width: Width, a: Operand, b: Operand) -> Value {
        let (width, [a, b]) = match is_machine_width(width) {
            true => (width, [a, b]),
            false => (
                host(width),
                [a, b].map(|x| self.widen(op == BinOp::SLt, width, x)),
            ),
        };
        let (code, a, b) = match (op, a) {
            (BinOp::Eq, Constant(_)) => (Code::EQUAL, b, a),
            (BinOp::ULt, Constant(_)) => (Code::ABOVE, b, a),
            (BinOp::SLt, Constant(_)) => (Code::GREATER, b, a),
            (BinOp::Eq, _) => (Code::EQUAL, a, b),
            (BinOp::ULt, _) => (Code::BELOW, a, b),
            _ => (Code::LESS, a, b),
        };
        let (comparison, a, b) = match (self.node_of(a), b) {
            (Some(Node::Arithmetic(Arithmetic::And, done_at, x, y)), Constant(0))
                if done_at >= width =>
            {
                (Comparison::Bits, x, y)
            }
            _ => (Comparison::Integers, a, b),
        };
        Value::Truth(Test {
            comparison,
            code,
            width,
            a,
            b,
        })
    }

    fn compare_floats(&mut self, op: BinOp, width: Width, a: Operand, b: Operand) -> Value {
        let truth = |code| {
            Value::Truth(Test {
                comparison: Comparison::Floats,
                code,
                width,
                a: b,
                b: a,
            })
        };
        match op {
            BinOp::FLt => truth(Code::ABOVE),
            BinOp::FUnordered => truth(Code::PARITY),
            BinOp::FEq => {
                let is_ordered = truth(Code::PARITY.negated());
                self.binary(BinOp::And, Width::BOOL, truth(Code::EQUAL), is_ordered)
            }
            _ => unreachable!("{op:?} comes only in a float operation"),
        }
    }

    /// The lifter guards divisions against zero and overflow.
    fn widening(&mut self, op: BinOp, width: Width, a: Operand, b: Operand) -> Operand {
        use BinOp::*;
        let is_signed = matches!(op, SMulHigh | SDiv | SRem);
        if matches!(op, UMulHigh | SMulHigh) && width != W64 {
            let [a, b] = [a, b].map(|operand| match is_signed {
                true => self.sign_extend(width, operand.into()),
                false => self.zero_extend(width, operand.into()),
            });
            let product = self.add(Node::Multiply(W64, a, b), 64);
            return self.shift(Shift::Right, W64, product, Constant(width.bits().into()));
        }
        let [a, b] = [a, b].map(|operand| self.widen(is_signed, width, operand));
        let node = Node::Widening {
            op: match op {
                UMulHigh => Widening::Multiply,
                SMulHigh => Widening::MultiplySigned,
                UDiv | URem => Widening::Divide,
                _ => Widening::DivideSigned,
            },
            width: host(width),
            is_high: !matches!(op, UDiv | SDiv),
            a,
            b,
        };
        self.add(node, host(width).bits())
    }

    pub(super) fn insert(&mut self, into: (Width, Value), part: (Width, Value), low: u32) -> Value {
        let others = self.constant(into.0, !(part.0.mask() << low));
        let kept = self.binary(BinOp::And, into.0, into.1, others);
        let (part, low) = (self.zero_extend(part.0, part.1), Constant(low.into()));
        let placed = self.binary(BinOp::Shl, into.0, part.into(), low.into());
        self.binary(BinOp::Or, into.0, kept, placed)
    }

    /// Adds up pairs of bits, then nibbles, then bytes: baseline x86-64 has no instruction for it.
    fn count_ones(&mut self, mut sum: Value) -> Value {
        for (shift, mask) in [(1, u64::MAX / 3), (2, u64::MAX / 5), (4, u64::MAX / 17)] {
            let upper = self.binary(BinOp::LShr, W64, sum, Constant(shift).into());
            let [a, b] =
                [sum, upper].map(|x| self.binary(BinOp::And, W64, x, Constant(mask).into()));
            sum = self.binary(BinOp::Add, W64, a, b);
        }
        let total = self.binary(BinOp::Mul, W64, sum, Constant(u64::MAX / 255).into());
        self.binary(BinOp::LShr, W64, total, Constant(56).into())
    }
}

impl Algebra for Planner {
    type Value = Value;

    fn constant(&mut self, width: Width, value: u64) -> Value {
        Constant(value & width.mask()).into()
    }

    fn binary(&mut self, op: BinOp, width: Width, a: Value, b: Value) -> Value {
        use BinOp::*;
        let (a, b) = (self.word(a), self.word(b));
        let bits = host(width).bits();
        Value::Word(match (op, a, b) {
            (_, Constant(a), Constant(b)) => {
                Constant(op.apply(width, a & width.mask(), b & width.mask()))
            }
            (Add, ..) if bits == 64 => self.sum(a, b),
            (Sub, _, Constant(b)) if bits == 64 => self.sum(a, Constant(b.wrapping_neg())),
            (Add | Mul | And | Or | Xor, Constant(_), _) => {
                return self.binary(op, width, b.into(), a.into());
            }
            (Add, ..) => self.add(Node::Arithmetic(Arithmetic::Add, host(width), a, b), bits),
            (Sub, ..) => self.add(Node::Arithmetic(Arithmetic::Sub, host(width), a, b), bits),
            (Mul, ..) => self.add(Node::Multiply(host(width), a, b), bits),
            (Or | Xor, _, Constant(0)) => a,
            (And, ..) => self.bitwise(Arithmetic::And, width, a, b),
            (Or, ..) => self.bitwise(Arithmetic::Or, width, a, b),
            (Xor, ..) => self.bitwise(Arithmetic::Xor, width, a, b),
            (Shl, ..) => self.shift(Shift::Left, width, a, b),
            (LShr, ..) => self.shift(Shift::Right, width, a, b),
            (AShr, ..) => self.shift(Shift::RightSigned, width, a, b),
            (Eq | ULt | SLt, ..) => return self.compare(op, width, a, b),
            (UMulHigh | SMulHigh | UDiv | URem | SDiv | SRem, ..) => self.widening(op, width, a, b),
            _ => return self.compare_floats(op, width, a, b),
        })
    }

    fn unary(&mut self, op: UnOp, width: Width, a: Value) -> Value {
        let bits = u64::from(width.bits());
        match (op, a) {
            (UnOp::Not, Value::Truth(test)) if width == Width::BOOL => Value::Truth(test.negated()),
            (UnOp::Not, _) => self.binary(BinOp::Xor, width, a, Constant(width.mask()).into()),
            (UnOp::CountOnes, _) => {
                let a = self.zero_extend(width, a);
                self.count_ones(a.into())
            }
            (UnOp::SwapBytes, _) => {
                let node = Node::SwapBytes(self.word(a));
                let swapped = self.add(node, 64);
                (self.shift(Shift::Right, W64, swapped, Constant(64 - bits))).into()
            }
            (UnOp::LeadingZeros | UnOp::TrailingZeros, _) => {
                let (a, from_top) = (self.zero_extend(width, a), op == UnOp::LeadingZeros);
                let mut count = self.add(Node::Scan(from_top, a), 64).into();
                if from_top {
                    count = self.binary(BinOp::Sub, Width::W32, Constant(bits - 1).into(), count);
                }
                let is_zero = self.binary(BinOp::Eq, W64, a.into(), Constant(0).into());
                self.select(width, is_zero, Constant(bits).into(), count)
            }
            (UnOp::FSqrt, _) => unreachable!("{op:?} comes only in a float operation"),
        }
    }

    fn cast(&mut self, op: CastOp, from: Width, to: Width, a: Value) -> Value {
        match (op, a) {
            (CastOp::Truncate, Value::Word(Constant(value))) => self.constant(to, value),
            (CastOp::Truncate, _) => a,
            (CastOp::ZeroExtend, _) => self.zero_extend(from, a).into(),
            (CastOp::SignExtend, _) => {
                let extended = self.sign_extend(from, a).into();
                self.cast(CastOp::Truncate, W64, to, extended)
            }
            _ => unreachable!("{op:?} comes only in a float operation"),
        }
    }

    fn select(&mut self, _: Width, condition: Value, then: Value, otherwise: Value) -> Value {
        if let Value::Word(Constant(holds)) = condition {
            return if holds & 1 == 0 { otherwise } else { then };
        }
        let (test, a, b) = (self.test(condition), self.word(then), self.word(otherwise));
        let bits = self.bits_of(a).max(self.bits_of(b));
        self.add(Node::Select(test, a, b), bits).into()
    }
}
