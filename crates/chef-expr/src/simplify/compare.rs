//! Rules for comparisons. Their aim is a formula over conditions on single bytes.

use rustc_hash::FxHashSet;

use super::bitwise::adjacent_bits;
use crate::{BinOp, CastOp, Expr, Node, Pool, Support, UnOp, Width};

/// A test is split this many times at most; what remains is kept whole.
const MAX_SPLITS: usize = 8192;

/// The claim that `e & mask == bits`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct BitTest {
    e: Expr,
    mask: u64,
    bits: u64,
}

impl BitTest {
    fn new(e: Expr, mask: u64, bits: u64) -> BitTest {
        BitTest {
            e,
            mask,
            bits: bits & mask,
        }
    }
}

impl Pool {
    pub(super) fn rewrite_equal(&mut self, a: Expr, b: Expr) -> Option<Expr> {
        let width = self.width(a);
        if let Some(value) = self.as_constant(b) {
            return Some(self.test_bits(a, width.mask(), value));
        }
        if a == b {
            return Some(self.boolean(true));
        }
        if width == Width::BOOL {
            let differ = self.binary(BinOp::Xor, a, b);
            return Some(self.not(differ));
        }
        if let Some((x, y)) = self.strip_extensions(CastOp::SignExtend, a, b) {
            return Some(self.binary(BinOp::Eq, x, y));
        }
        let split = |e| self.split_constant(BinOp::Add, e).unwrap_or((e, 0));
        match (split(a), split(b)) {
            ((x, i), (y, j)) if x == y => return Some(self.boolean(i == j)),
            ((x, i @ 1..), (y, j)) if i == j => return Some(self.binary(BinOp::Eq, x, y)),
            _ => {}
        }
        let (a, b) = if self.has_pieces(a) { (a, b) } else { (b, a) };
        let (a_high, a_low) = self.halves(a).filter(|_| self.slices_cleanly(b))?;
        let boundary = self.width(a_low);
        let (b_high, b_low) = (
            self.slice_from(b, boundary.bits()),
            self.slice(b, 0, boundary),
        );
        let low = self.binary(BinOp::Eq, a_low, b_low);
        let high = self.binary(BinOp::Eq, a_high, b_high);
        Some(self.binary(BinOp::And, low, high))
    }

    pub(super) fn rewrite_less(&mut self, op: BinOp, a: Expr, b: Expr) -> Option<Expr> {
        let width = self.width(a);
        if a == b {
            return Some(self.boolean(false));
        }
        if let Some(bound) = self.as_constant(a) {
            // The facts have already dealt with the greatest number.
            let at_most = self.binary_constant(op, b, bound.wrapping_add(1));
            return Some(self.not(at_most));
        }
        if op == BinOp::SLt && self.facts(a).is_non_negative() && self.facts(b).is_non_negative() {
            return Some(self.binary(BinOp::ULt, a, b));
        }
        if let Some((x, y)) = self.strip_extensions(CastOp::SignExtend, a, b) {
            return Some(self.binary(op, x, y));
        }
        if let Some((x, y)) = self.strip_extensions(CastOp::ZeroExtend, a, b) {
            return Some(self.binary(BinOp::ULt, x, y));
        }
        let is_made_of_parts =
            self.has_pieces(a) || matches!(self.node(a), Node::Binary(BinOp::Or, ..));
        match (op, self.as_constant(b)?) {
            (BinOp::SLt, 0) => Some(self.test_bit(a, width.bits() - 1)),
            (BinOp::ULt, bound) if bound == 1 || bound.is_power_of_two() && is_made_of_parts => {
                Some(self.test_bits(a, width.mask() & !(bound - 1), 0))
            }
            _ => None,
        }
    }

    pub(super) fn test_bit(&mut self, e: Expr, bit: u32) -> Expr {
        // The top of the expression decides which of the two questions splits into a conjunction.
        let mut source = e;
        for _ in 0..2 {
            if let Node::Extract(inner, _) | Node::Cast(_, inner) = self.node(source) {
                source = inner;
            }
        }
        if matches!(self.node(source), Node::Binary(BinOp::Or, ..)) {
            let clear = self.test_bits(e, 1 << bit, 0);
            self.not(clear)
        } else {
            self.test_bits(e, 1 << bit, 1 << bit)
        }
    }

    /// The condition `e & mask == bits`, as a conjunction of the simplest tests.
    fn test_bits(&mut self, e: Expr, mask: u64, bits: u64) -> Expr {
        let mut pending = vec![BitTest::new(e, mask, bits)];
        let mut seen = FxHashSet::default();
        let mut conjunction = self.boolean(true);
        while let Some(test) = pending.pop() {
            let facts = self.facts(test.e);
            if test.bits & !facts.possible() != 0 || facts.ones() & test.mask & !test.bits != 0 {
                return self.boolean(false);
            }
            if test.mask & (facts.possible() ^ facts.ones()) == 0 || !seen.insert(test) {
                continue;
            }
            let BitTest { e, mask, bits } = test;
            let condition = match self.support(e) {
                Support::One(var) => self.member(var, self.bytes_with_bits(e, mask, bits)),
                _ => match self.map_leaves(e, Width::BOOL, &|v| (v & mask == bits).into()) {
                    Some(condition) => condition,
                    None if seen.len() < MAX_SPLITS && self.split(test, &mut pending) => continue,
                    None => self.whole_test(test),
                },
            };
            conjunction = self.binary(BinOp::And, conjunction, condition);
        }
        conjunction
    }

    /// Pushes tests on operands that together mean the same as `test`, if there are any.
    fn split(&mut self, test: BitTest, pending: &mut Vec<BitTest>) -> bool {
        let BitTest { e, mask, bits } = test;
        let is_whole = self.facts(e).possible() & !mask == 0;
        let all = self.width(e).mask();
        let mut push = |e, mask, bits| pending.push(BitTest::new(e, mask, bits));
        match self.node(e) {
            Node::Concat(high, low) => {
                let boundary = self.width(low);
                push(high, mask >> boundary.bits(), bits >> boundary.bits());
                push(low, mask & boundary.mask(), bits);
            }
            Node::Cast(CastOp::ZeroExtend, a) => push(a, mask & self.width(a).mask(), bits),
            Node::Cast(CastOp::SignExtend, a) => {
                let inner = self.width(a);
                let copies = mask & !inner.mask();
                if bits & copies != 0 {
                    push(a, inner.sign_bit(), u64::MAX);
                }
                if !bits & copies != 0 {
                    push(a, inner.sign_bit(), 0);
                }
                push(a, mask & inner.mask(), bits);
            }
            Node::Extract(a, low_bit) => push(a, mask << low_bit, bits << low_bit),
            Node::Unary(UnOp::Not, a) => push(a, mask, !bits),
            Node::Binary(op @ (BinOp::And | BinOp::Or), a, b) => {
                // In terms of `Or`: a wanted one must have a single possible source.
                let flip = if op == BinOp::And { u64::MAX } else { 0 };
                let sources = |e| match (op, self.facts(e)) {
                    (BinOp::And, facts) => !facts.ones(),
                    (_, facts) => facts.possible(),
                };
                let (wanted, a_can, b_can) = ((bits ^ flip) & mask, sources(a), sources(b));
                let given = |e| match (op, self.facts(e)) {
                    (BinOp::And, facts) => !facts.possible(),
                    (_, facts) => facts.ones(),
                };
                let mask = mask & !(given(a) | given(b));
                if wanted & mask & a_can & b_can != 0 {
                    return false;
                }
                push(b, mask & b_can, bits);
                push(a, mask & a_can, bits);
            }
            Node::Binary(op, a, b) => match (op, self.as_constant(b)) {
                (BinOp::Xor, Some(constant)) => push(a, mask, bits ^ constant),
                (BinOp::Add, Some(addend)) if is_whole => push(a, all, bits.wrapping_sub(addend)),
                (BinOp::Mul, Some(factor)) if is_whole || factor.is_power_of_two() => {
                    let (shift, mask) =
                        (factor.trailing_zeros(), if is_whole { all } else { mask });
                    push(
                        a,
                        mask >> shift,
                        (bits >> shift).wrapping_mul(inverse(factor >> shift)),
                    );
                }
                _ => return false,
            },
            Node::Ite(condition, a, b) => {
                let fails = |e| {
                    self.as_constant(e)
                        .is_some_and(|value| value & mask != bits)
                };
                if !fails(a) && !fails(b) {
                    return false;
                }
                push(if fails(a) { b } else { a }, mask, bits);
                push(condition, 1, fails(b).into());
            }
            _ => return false,
        }
        true
    }

    fn whole_test(&mut self, BitTest { e, mask, bits }: BitTest) -> Expr {
        let (width, possible) = (self.width(e), self.facts(e).possible());
        let (tested, bits) = match (self.node(e), adjacent_bits(mask)) {
            (Node::Binary(BinOp::Sub | BinOp::Xor, a, b), _)
                if mask == width.mask() && bits == 0 =>
            {
                return self.binary(BinOp::Eq, a, b);
            }
            (_, Some((bit, Width::BOOL))) => {
                let is_set = self.slice(e, bit, Width::BOOL);
                return if bits == 0 { self.not(is_set) } else { is_set };
            }
            _ if possible & !mask == 0 => (e, bits),
            (_, Some((low_bit, kept))) => (self.slice(e, low_bit, kept), bits >> low_bit),
            (_, None) => {
                let mask = self.constant(width, mask);
                (self.intern(Node::Binary(BinOp::And, e, mask), width), bits)
            }
        };
        let bits = self.constant(self.width(tested), bits);
        self.intern(Node::Binary(BinOp::Eq, tested, bits), Width::BOOL)
    }
}

/// The inverse of an odd number modulo 2^64, by Newton's method.
fn inverse(odd: u64) -> u64 {
    (0..5).fold(odd, |x, _| {
        x.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(x)))
    })
}
