//! The builders: each looks its request up in a memo, and rewrites it on a miss.
//!
//! # Canonical forms
//!
//! - Whatever its [`Facts`](crate::Facts) pin to one value is a `Constant`.
//! - A condition on one byte is a `Member` of a set that is neither empty nor full.
//! - A commutative operator has its constant on the right, or else the operand with the lesser
//!   fingerprint on the left. So what else a pool holds has no bearing on a form.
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
//! - A division by a constant is a `UDiv` or an `SDiv`, whatever the compiler made of it.
//! - `FUnordered` has one operand twice.
//!
//! A rule looks only at structure, never at the memo. It recurses only on fewer bits, on fewer
//! leaves or to a fixed depth, so the depth of an expression does not reach the stack.

mod arithmetic;
mod bitwise;
mod choice;
mod compare;
mod division;
mod floats;
mod slices;

use crate::memo::{Builder, Request};
use crate::{BinOp, CastOp, Expr, Node, Pool, UnOp, Width};

impl CastOp {
    pub const fn is_extension(self) -> bool {
        matches!(self, CastOp::ZeroExtend | CastOp::SignExtend)
    }
}

impl Pool {
    #[inline(always)]
    fn memoized(&mut self, request: Request, build: impl FnOnce(&mut Pool) -> Expr) -> Expr {
        self.abridged(request, move |pool| {
            pool.memo.older(request).unwrap_or_else(|| {
                let e = build(pool);
                pool.memo.keep(request, e);
                e
            })
        })
    }

    /// For a builder that is only a few look-ups itself, and so is not worth keeping for long.
    #[inline(always)]
    pub(crate) fn abridged(
        &mut self,
        request: Request,
        build: impl FnOnce(&mut Pool) -> Expr,
    ) -> Expr {
        match self.memo.recent(request) {
            Some(e) => e,
            None => self.build_and_note(request, build),
        }
    }

    #[cold]
    #[inline(never)]
    fn build_and_note(&mut self, request: Request, build: impl FnOnce(&mut Pool) -> Expr) -> Expr {
        let e = build(self);
        self.memo.note(request, e);
        e
    }

    #[inline]
    pub fn binary(&mut self, op: BinOp, a: Expr, b: Expr) -> Expr {
        let builder = Builder::Binary as u8 + op as u8;
        let request = Request::new(builder, a.index(), b.index().into());
        self.memoized(request, move |pool| pool.rewrite_binary(op, a, b))
    }

    /// `binary` with a constant on the right.
    #[inline]
    pub fn binary_constant(&mut self, op: BinOp, a: Expr, b: u64) -> Expr {
        let request = Request::new(Builder::ConstantRight as u8 + op as u8, a.index(), b);
        self.abridged(request, move |pool| {
            let b = pool.constant(pool.width(a), b);
            pool.binary(op, a, b)
        })
    }

    /// `binary` with a constant on the left.
    #[inline]
    pub fn constant_binary(&mut self, op: BinOp, a: u64, b: Expr) -> Expr {
        let request = Request::new(Builder::ConstantLeft as u8 + op as u8, b.index(), a);
        self.abridged(request, move |pool| {
            let a = pool.constant(pool.width(b), a);
            pool.binary(op, a, b)
        })
    }

    fn rewrite_binary(&mut self, op: BinOp, a: Expr, b: Expr) -> Expr {
        use BinOp::*;
        let width = self.width(a);
        assert_eq!(
            width,
            self.width(b),
            "the operands of {op:?} differ in width"
        );
        let order = |e| (self.as_constant(e).is_some(), self.fingerprint(e));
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
            FUnordered => self.rewrite_unordered(a, b),
            _ => self.rewrite_arithmetic(op, a, b),
        });
        rewritten.unwrap_or_else(|| self.intern(node, result_width))
    }

    #[inline]
    pub fn unary(&mut self, op: UnOp, a: Expr) -> Expr {
        if op == UnOp::Not {
            return self.not(a);
        }
        let request = Request::new(Builder::Unary as u8, a.index(), op as u64);
        self.memoized(request, move |pool| {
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
        self.known_negation(a).unwrap_or_else(|| self.negate(a))
    }

    #[cold]
    fn negate(&mut self, a: Expr) -> Expr {
        let negation = self.rewrite_not(a);
        self.remember_negation(a, negation);
        negation
    }

    #[inline]
    pub fn cast(&mut self, op: CastOp, a: Expr, to: Width) -> Expr {
        let detail = (op as u64) << 8 | u64::from(to.bits());
        let request = Request::new(Builder::Cast as u8, a.index(), detail);
        self.memoized(request, move |pool| match op {
            CastOp::Truncate => pool.extract(a, 0, to),
            _ if op.is_extension() && pool.width(a) == to => a,
            _ => pool.rewrite_cast(op, a, to),
        })
    }

    /// The `width` bits of `a` from `low_bit` up.
    #[inline]
    pub fn extract(&mut self, a: Expr, low_bit: u32, width: Width) -> Expr {
        let detail = u64::from(low_bit) << 8 | u64::from(width.bits());
        let request = Request::new(Builder::Extract as u8, a.index(), detail);
        self.memoized(request, move |pool| {
            assert!(
                low_bit + width.bits() <= pool.width(a).bits(),
                "extract past the end"
            );
            match (low_bit, width) {
                _ if width == pool.width(a) => a,
                (0, Width::W32) => pool.narrow(a, width),
                (_, Width::BOOL) => pool.test_bit(a, low_bit),
                _ => pool.slice(a, low_bit, width),
            }
        })
    }

    #[inline]
    pub fn concat(&mut self, high: Expr, low: Expr) -> Expr {
        let request = Request::new(Builder::Concat as u8, high.index(), low.index().into());
        self.memoized(request, move |pool| pool.join(&[low, high]))
    }

    /// `into` with its bits from `low_bit` up replaced by `value`.
    #[inline]
    pub fn insert(&mut self, into: Expr, value: Expr, low_bit: u32) -> Expr {
        let detail = u64::from(low_bit) << 32 | u64::from(value.index());
        let request = Request::new(Builder::Insert as u8, into.index(), detail);
        self.abridged(request, move |pool| {
            let (top, mut result) = (low_bit + pool.width(value).bits(), value);
            if low_bit > 0 {
                let below = pool.extract(into, 0, Width::new(low_bit));
                result = pool.concat(result, below);
            }
            let rest = pool.width(into).bits() - top;
            if rest > 0 {
                let above = pool.extract(into, top, Width::new(rest));
                result = pool.concat(above, result);
            }
            result
        })
    }

    /// `insert` into a constant of 64 bits.
    #[inline]
    pub fn insert_into_word(&mut self, word: u64, value: Expr, low_bit: u32) -> Expr {
        // What is overwritten would only make equal requests look different.
        let word = word & !(self.width(value).mask() << low_bit);
        let builder = Builder::InsertIntoWord as u8 + low_bit as u8;
        self.abridged(Request::new(builder, value.index(), word), move |pool| {
            let into = pool.constant(Width::W64, word);
            pool.insert(into, value, low_bit)
        })
    }

    #[inline]
    pub fn ite(&mut self, condition: Expr, a: Expr, b: Expr) -> Expr {
        let arms = u64::from(a.index()) << 32 | u64::from(b.index());
        let request = Request::new(Builder::Ite as u8, condition.index(), arms);
        self.memoized(request, move |pool| {
            assert_eq!(
                pool.width(condition),
                Width::BOOL,
                "a condition is one bit wide"
            );
            assert_eq!(pool.width(a), pool.width(b), "the arms differ in width");
            pool.rewrite_ite(condition, a, b)
        })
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
        let request = Request::new(Builder::Table as u8, index.index(), table.0.into());
        self.memoized(request, |pool| {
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
