//! The builders: each looks its request up in a memo, and rewrites it on a miss.
//!
//! # Canonical forms
//!
//! - Whatever its [`Facts`](crate::Facts) pin to one value is a `Constant`.
//! - A condition on one byte is a `Member` of a set that is neither empty nor full.
//! - A commutative operator has its constant on the right, or else its lesser operand on the left.
//! - A constant addend is outermost: `(x + 1) * 2 - y` is `(x * 2 - y) + 2`.
//! - Bits are moved only by `Extract`, `Concat` and the extensions. Truncations, shifts by a
//!   constant and masks of adjacent bits become these, except that a left shift of an opaque value
//!   is a `Mul`.
//! - A `Concat` nests to the right. Its pieces are no concatenations or zero extensions, and
//!   neighbours are merged. Leading zeros are a `ZeroExtend`.
//! - Bitwise operators and `Eq` work piece by piece on concatenations, and inside extensions.
//! - A comparison has its constant on the right. A test of some bits against a constant is a
//!   conjunction of tests on the values that those bits came from.
//! - An `Ite` is wider than a bit and its condition is no `Not`. With the arms 1 or -1 and 0 it is
//!   an extension of its condition. A small tree of `Ite` over constants absorbs operations with
//!   a constant.
//!
//! A rule looks only at structure, never at the memo. It recurses only on fewer bits, on fewer
//! leaves or to a fixed depth, so the depth of an expression does not reach the stack.

mod arithmetic;
mod bitwise;
mod choice;
mod compare;
mod slices;

use rustc_hash::FxHashMap;

use crate::pool::map_bytes;
use crate::{BinOp, CastOp, Expr, Node, Pool, UnOp, Width};

/// The memo starts afresh at this size, which is just short of a doubling of its table.
const MAX_MEMO_ENTRIES: usize = 900_000;

#[derive(Default)]
pub(crate) struct Memo {
    results: FxHashMap<u64, Expr>,
    choices: FxHashMap<[Expr; 3], Expr>,
}

impl Memo {
    pub(crate) fn heap_bytes(&self) -> usize {
        map_bytes(&self.results) + map_bytes(&self.choices)
    }
}

/// A builder, as the low byte of a memo key. Binary operators take the numbers below these.
#[derive(Clone, Copy)]
enum Request {
    Unary = 0x80,
    Cast,
    Extract,
    Slice,
    Concat,
    Table,
}

#[inline]
fn memo_key(request: u8, operand: Expr, detail: u32) -> u64 {
    (u64::from(detail) << Expr::INDEX_BITS | u64::from(operand.index())) << 8 | u64::from(request)
}

impl CastOp {
    pub const fn is_extension(self) -> bool {
        matches!(self, CastOp::ZeroExtend | CastOp::SignExtend)
    }
}

impl Pool {
    #[inline]
    fn memoized(&mut self, key: u64, build: impl FnOnce(&mut Pool) -> Expr) -> Expr {
        match self.memo.results.get(&key) {
            Some(&e) => e,
            None => self.build_and_remember(key, build),
        }
    }

    #[inline(never)]
    fn build_and_remember(&mut self, key: u64, build: impl FnOnce(&mut Pool) -> Expr) -> Expr {
        let e = build(self);
        if self.memo.results.len() >= MAX_MEMO_ENTRIES {
            self.memo.results.clear();
        }
        self.memo.results.insert(key, e);
        e
    }

    #[inline]
    pub fn binary(&mut self, op: BinOp, a: Expr, b: Expr) -> Expr {
        self.memoized(memo_key(op as u8, a, b.index()), |pool| {
            pool.rewrite_binary(op, a, b)
        })
    }

    /// `binary` with a constant on the right.
    #[inline]
    pub fn binary_constant(&mut self, op: BinOp, a: Expr, b: u64) -> Expr {
        let b = self.constant(self.width(a), b);
        self.binary(op, a, b)
    }

    fn rewrite_binary(&mut self, op: BinOp, a: Expr, b: Expr) -> Expr {
        use BinOp::*;
        let width = self.width(a);
        assert_eq!(
            width,
            self.width(b),
            "the operands of {op:?} differ in width"
        );
        let order = |e| (self.as_constant(e).is_some(), e);
        let commutes = matches!(op, Add | Mul | UMulHigh | SMulHigh | And | Or | Xor | Eq);
        let (a, b) = if commutes && order(a) > order(b) {
            (b, a)
        } else {
            (a, b)
        };
        let (node, result_width) = (Node::Binary(op, a, b), op.result_width(width));

        let support = self.support(a).union(self.support(b));
        let is_tabulated = result_width == Width::BOOL && support != crate::Support::Many;
        if is_tabulated || support == crate::Support::None {
            return self.intern(node, result_width);
        }
        if let Some(value) = self.facts(a).binary(op, &self.facts(b)).value() {
            return self.constant(result_width, value);
        }
        let rewritten = self.push_into_choices(op, a, b).or_else(|| match op {
            And | Or | Xor => self.rewrite_bitwise(op, a, b),
            Shl | LShr | AShr => self.rewrite_shift(op, a, b),
            Eq => self.rewrite_equal(a, b),
            ULt | SLt => self.rewrite_less(op, a, b),
            _ => self.rewrite_arithmetic(op, a, b),
        });
        rewritten.unwrap_or_else(|| self.intern(node, result_width))
    }

    #[inline]
    pub fn unary(&mut self, op: UnOp, a: Expr) -> Expr {
        if op == UnOp::Not {
            return self.not(a);
        }
        self.memoized(memo_key(Request::Unary as u8, a, op as u32), |pool| {
            let width = pool.width(a);
            let rewritten = pool.map_leaves(a, width, &|value| op.apply(width, value));
            let rewritten = rewritten.or_else(|| match op {
                UnOp::LeadingZeros | UnOp::TrailingZeros => pool.count_zeros(op, a),
                UnOp::SwapBytes => pool.swap_bytes(a),
                _ => None,
            });
            rewritten.unwrap_or_else(|| pool.intern(Node::Unary(op, a), width))
        })
    }

    #[inline]
    pub fn not(&mut self, a: Expr) -> Expr {
        self.known_negation(a).unwrap_or_else(|| {
            let negation = self.rewrite_not(a);
            self.remember_negation(a, negation);
            negation
        })
    }

    #[inline]
    pub fn cast(&mut self, op: CastOp, a: Expr, to: Width) -> Expr {
        let from = self.width(a);
        match op {
            CastOp::Truncate => self.extract(a, 0, to),
            _ if op.is_extension() && from == to => a,
            _ => {
                let key = memo_key(Request::Cast as u8, a, (op as u32) << 8 | to.bits());
                self.memoized(key, |pool| pool.rewrite_cast(op, a, to))
            }
        }
    }

    /// The `width` bits of `a` from `low_bit` up.
    #[inline]
    pub fn extract(&mut self, a: Expr, low_bit: u32, width: Width) -> Expr {
        if low_bit == 0 && width == self.width(a) {
            return a;
        }
        let key = memo_key(Request::Extract as u8, a, low_bit << 8 | width.bits());
        self.memoized(key, |pool| {
            assert!(
                low_bit + width.bits() <= pool.width(a).bits(),
                "extract past the end"
            );
            match (low_bit, width) {
                (0, Width::W32) => pool.narrow(a, width),
                (_, Width::BOOL) => pool.test_bit(a, low_bit),
                _ => pool.slice(a, low_bit, width),
            }
        })
    }

    #[inline]
    pub fn concat(&mut self, high: Expr, low: Expr) -> Expr {
        self.memoized(memo_key(Request::Concat as u8, high, low.index()), |pool| {
            pool.join(&[low, high])
        })
    }

    pub fn ite(&mut self, condition: Expr, a: Expr, b: Expr) -> Expr {
        if let Some(&e) = self.memo.choices.get(&[condition, a, b]) {
            return e;
        }
        assert_eq!(
            self.width(condition),
            Width::BOOL,
            "a condition is one bit wide"
        );
        assert_eq!(self.width(a), self.width(b), "the arms differ in width");
        let e = self.rewrite_ite(condition, a, b);
        if self.memo.choices.len() >= MAX_MEMO_ENTRIES {
            self.memo.choices.clear();
        }
        self.memo.choices.insert([condition, a, b], e);
        e
    }

    /// See [`divide_wide`](crate::divide_wide). All three operands are 64 bits wide.
    pub fn divide_wide(&mut self, high: Expr, low: Expr, divisor: Expr) -> Expr {
        match self.as_constant(high) {
            Some(0) => self.binary(BinOp::UDiv, low, divisor),
            _ => self.intern(Node::DivideWide(high, low, divisor), Width::W64),
        }
    }

    /// The entry of `values` at `index`, which may have any width; zero past the end.
    pub fn table(&mut self, width: Width, values: &[u64], index: Expr) -> Expr {
        let table = self.intern_table(width, values);
        self.memoized(memo_key(Request::Table as u8, index, table.0), |pool| {
            let entry = |index: u64| values.get(index as usize).map_or(0, |&value| value);
            let index = match pool.node(index) {
                Node::Cast(CastOp::ZeroExtend, narrow) => narrow,
                _ => index,
            };
            pool.map_leaves(index, width, &entry)
                .unwrap_or_else(|| pool.intern(Node::Table(table, index), width))
        })
    }
}
