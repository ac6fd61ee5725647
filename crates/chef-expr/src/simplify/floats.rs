//! Rules for floats. Every comparison in C comes with a test for NaN. In one form, and traced back
//! through the operations that neither make nor lose a NaN, a path needs to decide that only once.

use crate::{BinOp, CastOp, Expr, Node, Pool, Width};

/// How many operations a test for NaN is traced through.
const MOST_STEPS: usize = 64;

impl Pool {
    pub(super) fn rewrite_unordered(&mut self, a: Expr, b: Expr) -> Option<Expr> {
        if a != b {
            let [a, b] = [a, b].map(|e| self.binary(BinOp::FUnordered, e, e));
            return Some(self.binary(BinOp::Or, a, b));
        }
        let sources = std::iter::successors(Some(a), |&e| self.nan_source(e));
        let source = sources.take(MOST_STEPS).last()?;
        Some(match self.node(source) {
            Node::Cast(CastOp::IntToFloat, _) => self.boolean(false),
            _ => self.intern(Node::Binary(BinOp::FUnordered, source, source), Width::BOOL),
        })
    }

    /// The operand that is a NaN just when `e` is.
    fn nan_source(&self, e: Expr) -> Option<Expr> {
        let width = self.width(e);
        let magnitude = |e| self.as_constant(e).map(|bits| bits & !width.sign_bit());
        let infinity = CastOp::FloatToFloat.apply(Width::W64, width, f64::INFINITY.to_bits());
        let is_finite = |e| magnitude(e).is_some_and(|bits| bits < infinity);
        let is_factor = |e| is_finite(e) && magnitude(e) != Some(0);
        match self.node(e) {
            Node::Binary(BinOp::FAdd | BinOp::FSub, a, b) if is_finite(b) => Some(a),
            Node::Binary(BinOp::FAdd | BinOp::FSub, a, b) if is_finite(a) => Some(b),
            Node::Binary(BinOp::FAdd | BinOp::FMul, a, b) if a == b => Some(a),
            Node::Binary(BinOp::FMul | BinOp::FDiv, a, b) if is_factor(b) => Some(a),
            Node::Binary(BinOp::FMul | BinOp::FDiv, a, b) if is_factor(a) => Some(b),
            Node::Binary(BinOp::Xor, a, b) if magnitude(b) == Some(0) => Some(a),
            Node::Cast(CastOp::FloatToFloat, a) => Some(a),
            Node::Cast(CastOp::ZeroExtend, low) if self.width(low).bits() + 1 == width.bits() => {
                match self.node(low) {
                    Node::Extract(a, 0) if self.width(a) == width => Some(a),
                    _ => None,
                }
            }
            _ => None,
        }
    }
}
