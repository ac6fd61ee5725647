//! The planner's values, and what it knows of their bits. Truncating or adding a constant is free.

use super::Operand::{Constant, Sum};
use super::{Comparison, Node, Operand, Planner, Test};
use crate::assembler::{Arithmetic, Code, Shift};
use chef_expr::Width;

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
pub(super) fn host(width: Width) -> Width {
    if width > Width::W32 { W64 } else { Width::W32 }
}

pub(super) fn is_machine_width(width: Width) -> bool {
    matches!(width.bits(), 8 | 16 | 32 | 64)
}

impl Planner {
    /// The operand has no bit set above this many.
    pub(super) fn bits_of(&self, operand: Operand) -> u32 {
        match operand {
            Constant(value) => 64 - value.leading_zeros(),
            Sum(id, 0) => self.bits[id as usize].into(),
            Sum(..) => 64,
        }
    }

    pub(super) fn node_of(&self, operand: Operand) -> Option<Node> {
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
        // The two halves of a read-modify-write then share a base, and a check.
        let is_same = |node: &Node| matches!(node, Node::Copy(copied) if *copied == operand);
        let age = self.nodes.iter().rev().take(4).position(is_same);
        match age {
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

    pub(super) fn sign_extend(&mut self, from: Width, value: Value) -> Operand {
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
    pub(super) fn widen(&mut self, is_signed: bool, width: Width, a: Operand) -> Operand {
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

    pub(super) fn bitwise(
        &mut self,
        op: Arithmetic,
        width: Width,
        a: Operand,
        b: Operand,
    ) -> Operand {
        let bits = match op {
            Arithmetic::And => self.bits_of(a).min(self.bits_of(b)),
            _ => self.bits_of(a).max(self.bits_of(b)),
        };
        let width = if bits <= 32 { Width::W32 } else { host(width) };
        self.add(Node::Arithmetic(op, width, a, b), bits.min(width.bits()))
    }
}
