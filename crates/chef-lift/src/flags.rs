//! Lazy flags: an instruction records its operands, and a condition is derived when it is asked
//! for, as one comparison where there is one.

use crate::Algebra;
use chef_expr::{BinOp, CastOp, UnOp, Width};

/// The conditions of `jcc` without their negations, and the one flag that they never test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Condition {
    Overflow,
    Carry,
    Zero,
    BelowOrEqual,
    Sign,
    Parity,
    Less,
    LessOrEqual,
    Adjust,
}

impl Condition {
    /// Each status flag with its bit in RFLAGS.
    pub const STATUS_BITS: [(Condition, u32); 6] = [
        (Condition::Carry, 0),
        (Condition::Parity, 2),
        (Condition::Adjust, 4),
        (Condition::Zero, 6),
        (Condition::Sign, 7),
        (Condition::Overflow, 11),
    ];
}

/// What last set the flags. Each variant lists the operands that it records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlagKind {
    /// RFLAGS.
    Word,
    /// Left, right.
    Sub,
    /// Left, right.
    Add,
    /// The result.
    Logic,
    /// Left, right, the carry in.
    SubBorrow,
    /// Left, right, the carry in.
    AddCarry,
    /// The result, the carry.
    Increment,
    /// The result, the carry.
    Decrement,
    /// The result, the carry, the overflow.
    Result,
    /// Left, right.
    FloatCompare,
}

impl FlagKind {
    const ALL: [FlagKind; 10] = {
        use FlagKind::*;
        [
            Word,
            Sub,
            Add,
            Logic,
            SubBorrow,
            AddCarry,
            Increment,
            Decrement,
            Result,
            FloatCompare,
        ]
    };

    /// The content of [`Slot::FLAG_KIND`](crate::Slot::FLAG_KIND).
    pub fn encode(self, width: Width) -> u64 {
        (self as u64) << 8 | u64::from(64 - width.bits())
    }

    pub fn decode(code: u64) -> (FlagKind, Width) {
        (
            FlagKind::ALL[code as usize >> 8],
            Width::new(64 - (code as u32 & 0xff)),
        )
    }

    /// The width of each operand that this kind records.
    pub fn operand_widths(self, width: Width) -> [Option<Width>; 3] {
        let (word, bit) = (Some(width), Some(Width::BOOL));
        match self {
            FlagKind::Word | FlagKind::Logic => [word, None, None],
            FlagKind::Sub | FlagKind::Add | FlagKind::FloatCompare => [word, word, None],
            FlagKind::SubBorrow | FlagKind::AddCarry => [word, word, bit],
            FlagKind::Increment | FlagKind::Decrement => [word, bit, None],
            FlagKind::Result => [word, bit, bit],
        }
    }
}

/// Recorded flags. Operands that the kind does not record are ignored.
#[derive(Clone, Copy, Debug)]
pub struct Flags<V> {
    pub kind: FlagKind,
    pub width: Width,
    pub operands: [V; 3],
}

impl<V: Copy> Flags<V> {
    /// Reads recorded flags, given their encoded kind and a way to fetch each operand.
    pub fn load(code: u64, mut operand: impl FnMut(usize, Width) -> V) -> Flags<V> {
        let (kind, width) = FlagKind::decode(code);
        let mut operands = [operand(0, width); 3];
        for (index, width) in kind.operand_widths(width).into_iter().enumerate().skip(1) {
            if let Some(width) = width {
                operands[index] = operand(index, width);
            }
        }
        Flags {
            kind,
            width,
            operands,
        }
    }

    pub fn test<A: Algebra<Value = V>>(&self, algebra: &mut A, condition: Condition) -> V {
        Derivation {
            algebra,
            flags: *self,
        }
        .test(condition)
    }
}

struct Derivation<'a, A: Algebra> {
    algebra: &'a mut A,
    flags: Flags<A::Value>,
}

impl<A: Algebra> Derivation<'_, A> {
    fn test(&mut self, condition: Condition) -> A::Value {
        use {Condition::*, FlagKind as Kind};
        let [a, b, _] = self.flags.operands;
        match (self.flags.kind, condition) {
            (Kind::Sub, Zero) => self.binary(BinOp::Eq, a, b),
            (Kind::Sub, Less) => self.binary(BinOp::SLt, a, b),
            (Kind::Sub, BelowOrEqual) => self.negated(BinOp::ULt, b, a),
            (Kind::Sub, LessOrEqual) => self.negated(BinOp::SLt, b, a),
            (Kind::Logic, Less) => self.test(Sign),
            (Kind::Logic, LessOrEqual) => {
                let zero = self.number(0);
                self.negated(BinOp::SLt, zero, a)
            }
            (Kind::FloatCompare, BelowOrEqual) => self.negated(BinOp::FLt, b, a),
            (_, BelowOrEqual) => self.combine(BinOp::Or, Carry, Zero),
            (_, Less) => self.combine(BinOp::Xor, Sign, Overflow),
            (_, LessOrEqual) => self.combine(BinOp::Or, Less, Zero),
            (Kind::Word, flag) => {
                let position = Condition::STATUS_BITS
                    .iter()
                    .find(|(known, _)| *known == flag);
                self.bit(
                    a,
                    position.expect("compound conditions are handled above").1,
                )
            }
            (Kind::FloatCompare, Parity) => self.binary(BinOp::FUnordered, a, b),
            (Kind::FloatCompare, Zero | Carry) => {
                let op = if condition == Zero {
                    BinOp::FEq
                } else {
                    BinOp::FLt
                };
                let (ordered, unordered) = (self.binary(op, a, b), self.test(Parity));
                self.logic(BinOp::Or, ordered, unordered)
            }
            (Kind::FloatCompare, _) => self.clear(),
            (_, Zero) => self.result_equals(0),
            (_, Sign) => {
                let result = self.result();
                self.is_negative(result)
            }
            (_, Parity) => self.parity(),
            (_, Carry) => self.carry(),
            (_, Overflow) => self.overflow(),
            (_, Adjust) => self.adjust(),
        }
    }

    fn result(&mut self) -> A::Value {
        let Flags {
            kind,
            width,
            operands: [a, b, carry],
        } = self.flags;
        let op = match kind {
            FlagKind::Sub | FlagKind::SubBorrow => BinOp::Sub,
            FlagKind::Add | FlagKind::AddCarry => BinOp::Add,
            _ => return a,
        };
        let plain = self.binary(op, a, b);
        if matches!(kind, FlagKind::Sub | FlagKind::Add) {
            return plain;
        }
        let carry = self
            .algebra
            .cast(CastOp::ZeroExtend, Width::BOOL, width, carry);
        self.binary(op, plain, carry)
    }

    fn carry(&mut self) -> A::Value {
        let [a, b, carry_in] = self.flags.operands;
        let (small, large) = match self.flags.kind {
            FlagKind::Sub | FlagKind::SubBorrow => (a, b),
            FlagKind::Add | FlagKind::AddCarry => (self.result(), a),
            FlagKind::Logic => return self.clear(),
            _ => return b,
        };
        let wrapped = self.binary(BinOp::ULt, small, large);
        if matches!(self.flags.kind, FlagKind::Sub | FlagKind::Add) {
            return wrapped;
        }
        let level = self.binary(BinOp::Eq, small, large);
        let tipped = self.logic(BinOp::And, level, carry_in);
        self.logic(BinOp::Or, wrapped, tipped)
    }

    fn overflow(&mut self) -> A::Value {
        let [a, b, recorded] = self.flags.operands;
        let sign_bit = self.flags.width.sign_bit();
        let other = match self.flags.kind {
            FlagKind::Sub | FlagKind::SubBorrow => a,
            FlagKind::Add | FlagKind::AddCarry => self.result(),
            FlagKind::Increment => return self.result_equals(sign_bit),
            FlagKind::Decrement => return self.result_equals(sign_bit - 1),
            FlagKind::Result => return recorded,
            _ => return self.clear(),
        };
        let result = self.result();
        let changed = self.binary(BinOp::Xor, a, result);
        let opposed = self.binary(BinOp::Xor, b, other);
        let both = self.binary(BinOp::And, changed, opposed);
        self.is_negative(both)
    }

    fn adjust(&mut self) -> A::Value {
        let [a, b, _] = self.flags.operands;
        let one = self.number(1);
        let before = match self.flags.kind {
            FlagKind::Logic | FlagKind::Result => return self.clear(),
            FlagKind::Increment => self.binary(BinOp::Sub, a, one),
            FlagKind::Decrement => self.binary(BinOp::Add, a, one),
            _ => self.binary(BinOp::Xor, a, b),
        };
        let result = self.result();
        let carries = self.binary(BinOp::Xor, before, result);
        self.bit(carries, 4)
    }

    fn parity(&mut self) -> A::Value {
        let (result, low_byte) = (self.result(), self.number(0xff));
        let byte = self.binary(BinOp::And, result, low_byte);
        let ones = self.algebra.unary(UnOp::CountOnes, self.flags.width, byte);
        let odd = self.bit(ones, 0);
        self.algebra.unary(UnOp::Not, Width::BOOL, odd)
    }

    fn result_equals(&mut self, value: u64) -> A::Value {
        let (result, value) = (self.result(), self.number(value));
        self.binary(BinOp::Eq, result, value)
    }

    fn is_negative(&mut self, value: A::Value) -> A::Value {
        let zero = self.number(0);
        self.binary(BinOp::SLt, value, zero)
    }

    fn combine(&mut self, op: BinOp, first: Condition, second: Condition) -> A::Value {
        let (first, second) = (self.test(first), self.test(second));
        self.logic(op, first, second)
    }

    fn negated(&mut self, op: BinOp, a: A::Value, b: A::Value) -> A::Value {
        let holds = self.binary(op, a, b);
        self.algebra.unary(UnOp::Not, Width::BOOL, holds)
    }

    fn binary(&mut self, op: BinOp, a: A::Value, b: A::Value) -> A::Value {
        self.algebra.binary(op, self.flags.width, a, b)
    }

    fn logic(&mut self, op: BinOp, a: A::Value, b: A::Value) -> A::Value {
        self.algebra.binary(op, Width::BOOL, a, b)
    }

    fn bit(&mut self, value: A::Value, position: u32) -> A::Value {
        self.algebra
            .extract(self.flags.width, value, position, Width::BOOL)
    }

    fn number(&mut self, value: u64) -> A::Value {
        self.algebra.constant(self.flags.width, value)
    }

    fn clear(&mut self) -> A::Value {
        self.algebra.constant(Width::BOOL, 0)
    }
}
