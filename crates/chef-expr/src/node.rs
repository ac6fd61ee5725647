//! The handles and the nodes that expressions are made of.

use std::num::NonZeroU32;

use crate::{BinOp, CastOp, UnOp};

/// An expression in a [`Pool`](crate::Pool). Equal handles mean equal structure, and an
/// expression is always greater than its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Expr(NonZeroU32);

impl Expr {
    /// An index fits in this many bits.
    pub const INDEX_BITS: u32 = 28;

    /// Never zero.
    #[inline]
    pub const fn index(self) -> u32 {
        self.0.get()
    }

    /// The inverse of [`Expr::index`]; `None` for zero and for a number that is too large.
    #[inline]
    pub const fn from_index(index: u32) -> Option<Expr> {
        match NonZeroU32::new(index) {
            Some(index) if index.get() >> Expr::INDEX_BITS == 0 => Some(Expr(index)),
            _ => None,
        }
    }
}

/// One byte of input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Var(pub u32);

/// An interned list of constants; see [`Pool::table_values`](crate::Pool::table_values).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TableId(pub(crate) u32);

/// An interned set of bytes; see [`Pool::set`](crate::Pool::set).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SetId(pub(crate) u32);

/// The top of an expression. Its width is kept beside it, in the pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Constant(u64),
    Var(Var),
    /// Whether a byte is in a set: the only form of a condition on one byte.
    Member(Var, SetId),
    Binary(BinOp, Expr, Expr),
    Unary(UnOp, Expr),
    /// Never a truncation, which is an `Extract` from bit zero.
    Cast(CastOp, Expr),
    /// The operand and the lowest bit taken from it.
    Extract(Expr, u32),
    /// High bits, low bits.
    Concat(Expr, Expr),
    /// Condition, value if true, value if false.
    Ite(Expr, Expr, Expr),
    /// High half, low half, divisor.
    DivideWide(Expr, Expr, Expr),
    /// The entry at an index, or zero past the end.
    Table(TableId, Expr),
}

impl Node {
    #[inline]
    pub fn operands(self) -> impl DoubleEndedIterator<Item = Expr> {
        let operands = match self {
            Node::Constant(_) | Node::Var(_) | Node::Member(..) => [None; 3],
            Node::Unary(_, a) | Node::Cast(_, a) | Node::Extract(a, _) | Node::Table(_, a) => {
                [Some(a), None, None]
            }
            Node::Binary(_, a, b) | Node::Concat(a, b) => [Some(a), Some(b), None],
            Node::Ite(a, b, c) | Node::DivideWide(a, b, c) => [Some(a), Some(b), Some(c)],
        };
        operands.into_iter().flatten()
    }

    /// The same node over the first byte, and with other operands.
    #[inline]
    pub(crate) fn rebased(self, new: impl Fn(Expr) -> Expr) -> Node {
        match self {
            Node::Constant(_) => self,
            Node::Var(_) => Node::Var(Var(0)),
            Node::Member(_, set) => Node::Member(Var(0), set),
            Node::Binary(op, a, b) => Node::Binary(op, new(a), new(b)),
            Node::Unary(op, a) => Node::Unary(op, new(a)),
            Node::Cast(op, a) => Node::Cast(op, new(a)),
            Node::Extract(a, low_bit) => Node::Extract(new(a), low_bit),
            Node::Concat(a, b) => Node::Concat(new(a), new(b)),
            Node::Ite(a, b, c) => Node::Ite(new(a), new(b), new(c)),
            Node::DivideWide(a, b, c) => Node::DivideWide(new(a), new(b), new(c)),
            Node::Table(table, a) => Node::Table(table, new(a)),
        }
    }
}

/// The input bytes that occur in an expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Support {
    None,
    One(Var),
    Many,
}

impl Support {
    #[inline]
    pub fn union(self, other: Support) -> Support {
        match (self, other) {
            (Support::None, support) | (support, Support::None) => support,
            _ if self == other => self,
            _ => Support::Many,
        }
    }
}
