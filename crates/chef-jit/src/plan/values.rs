//! The IR's pure operators as nodes. Constants fold, and truncating or adding a constant is free.

use super::Operand::{Constant, Sum};
use super::{Comparison, Node, Operand, Planner, Test};
use crate::assembler::{Arithmetic, Code, Shift, Widening};
use chef_expr::{BinOp, CastOp, UnOp, Width};
use chef_lift::Algebra;

const W64: Width = Width::W64;
/// The difference of two offsets must fit a displacement.
const LARGEST_OFFSET: u64 = 1 << 29;

#[derive(Clone, Copy)]
pub(crate) enum Value {
    Word(Operand),
    Truth(Test),
}

impl From<Operand> for Value {
    fn from(operand: Operand) -> Value {
        Value::Word(operand)
    }
}

/// The width of the host instructions that work on this one.
fn host(width: Width) -> Width {
    if width > Width::W32 { W64 } else { Width::W32 }
}

fn is_machine_width(width: Width) -> bool {
    matches!(width.bits(), 8 | 16 | 32 | 64)
}

impl Planner {
    /// The operand has no bit set above this many.
    fn bits_of(&self, operand: Operand) -> u32 {
        match operand {
            Constant(value) => 64 - value.leading_zeros(),
            Sum(id, 0) => self.bits[id as usize].into(),
            Sum(..) => 64,
        }
    }

    fn node_of(&self, operand: Operand) -> Option<Node> {
        match operand {
            Sum(id, 0) => Some(self.nodes[id as usize]),
            _ => None,
        }
    }

    pub(super) fn word(&mut self, value: Value) -> Operand {
        match value {
            Value::Word(operand) => operand,
            Value::Truth(test) => self.add(Node::Set(test), 1),
        }
    }

    pub(super) fn test(&mut self, truth: Value) -> Test {
        match truth {
            Value::Truth(test) => test,
            Value::Word(a) => Test {
                comparison: Comparison::Bits,
                code: Code::EQUAL.negated(),
                width: Width::W8,
                a,
                b: Constant(1),
            },
        }
    }

    /// The operand as a result of its own.
    pub(super) fn copy(&mut self, operand: Operand) -> Operand {
        match self
            .nodes
            .iter()
            .rev()
            .take(4)
            .position(|node| matches!(node, Node::Copy(copied) if *copied == operand))
        {
            Some(age) => Sum((self.nodes.len() - 1 - age) as u32, 0),
            None => self.add(Node::Copy(operand), 64),
        }
    }

    pub(super) fn zero_extend(&mut self, from: Width, value: Value) -> Operand {
        match self.word(value) {
            a if self.bits_of(a) <= from.bits() => a,
            Constant(value) => Constant(value & from.mask()),
            a if is_machine_width(from) => self.add(Node::ZeroExtend(from, a), from.bits()),
            a => self.bitwise(Arithmetic::And, W64, a, Constant(from.mask())),
        }
    }

    fn sign_extend(&mut self, from: Width, value: Value) -> Operand {
        match self.word(value) {
            a if from == W64 || self.bits_of(a) < from.bits() => a,
            Constant(value) => Constant(from.signed(value) as u64),
            a if is_machine_width(from) => self.add(Node::SignExtend(from, a), 64),
            a => {
                let spare = Constant((64 - from.bits()).into());
                let top = self.add(Node::Shift(Shift::Left, W64, a, spare), 64);
                self.add(Node::Shift(Shift::RightSigned, W64, top, spare), 64)
            }
        }
    }

    /// The operand with its value at `width` in all the bits that the host works on.
    fn widen(&mut self, is_signed: bool, width: Width, a: Operand) -> Operand {
        match is_signed {
            _ if width == host(width) => a,
            true => self.sign_extend(width, a.into()),
            false => self.zero_extend(width, a.into()),
        }
    }

    /// In 64 bits.
    pub(super) fn sum(&mut self, a: Operand, b: Operand) -> Operand {
        match (a, b) {
            (Constant(a), Constant(b)) => Constant(a.wrapping_add(b)),
            (Sum(id, offset), Constant(more)) | (Constant(more), Sum(id, offset)) => {
                match more.wrapping_add(offset as u64) as i64 {
                    total if total.unsigned_abs() < LARGEST_OFFSET => Sum(id, total as i32),
                    total => {
                        let total = Constant(total as u64);
                        self.add(
                            Node::Arithmetic(Arithmetic::Add, W64, Sum(id, 0), total),
                            64,
                        )
                    }
                }
            }
            (Sum(a, a_offset), Sum(b, b_offset)) => {
                let node = match self.node_of(Sum(b, 0)) {
                    Some(Node::Shift(Shift::Left, W64, index, Constant(shift @ 1..4))) => {
                        Node::Scaled(Sum(a, 0), index, shift as u8)
                    }
                    _ => Node::Scaled(Sum(a, 0), Sum(b, 0), 0),
                };
                let roots = self.add(node, 64);
                self.sum(roots, Constant((a_offset + b_offset) as u64))
            }
        }
    }

    fn bitwise(&mut self, op: Arithmetic, width: Width, a: Operand, b: Operand) -> Operand {
        let bits = match op {
            Arithmetic::And => self.bits_of(a).min(self.bits_of(b)),
            _ => self.bits_of(a).max(self.bits_of(b)),
        };
        let width = if bits <= 32 { Width::W32 } else { host(width) };
        self.add(Node::Arithmetic(op, width, a, b), bits.min(width.bits()))
    }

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
