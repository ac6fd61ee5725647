//! Reads float arithmetic off a condition.

use super::Lifter;
use crate::form::Real;
use crate::inputs::nodes_of;
use chef_expr::{CastOp, Expr, Node, UnOp, Width};

const SIGN: u64 = 1 << 63;

impl Lifter<'_> {
    pub(super) fn real(&mut self, e: Expr, depth: u32) -> Option<Real> {
        (self.prover.pool.width(e) == Width::W64 && depth > 0).then_some(())?;
        let own = &self.values[&e];
        for (real, values) in &self.reals {
            let is = |change: fn(u64) -> u64| {
                values.iter().map(|&it| change(it)).eq(own.iter().copied())
            };
            let boxed = || Box::new(real.clone());
            match () {
                _ if is(|bits| bits) => return Some(real.clone()),
                _ if is(|bits| bits & !SIGN) => return Some(Real::Abs(boxed())),
                _ if is(|bits| bits ^ SIGN) => return Some(Real::Negated(boxed())),
                _ => {}
            }
        }
        let node = self.prover.pool.node(e);
        let mut inner = |e| self.real(e, depth - 1).map(Box::new);
        Some(match node {
            Node::Constant(bits) => Real::Constant(bits),
            Node::Binary(op, a, b) if op.is_float_arithmetic() => {
                Real::Binary(op, inner(a)?, inner(b)?)
            }
            Node::Unary(UnOp::FSqrt, a) => Real::Sqrt(inner(a)?),
            Node::Cast(CastOp::IntToFloat, a) => Real::From(Box::new(self.exact(a, true)?)),
            _ => return self.with_other_sign(e, depth),
        })
    }

    /// A float with its sign bit cleared or flipped, which the simplifier writes in many ways.
    fn with_other_sign(&mut self, e: Expr, depth: u32) -> Option<Real> {
        let own = self.values[&e].clone();
        let mut parts = nodes_of(&self.prover.pool, &[e]);
        parts.retain(|&part| part != e && self.prover.pool.width(part) == Width::W64);
        parts.into_iter().rev().find_map(|part| {
            let pairs = || self.values[&part].iter().zip(&own);
            let wrap = match () {
                _ if pairs().all(|(bits, &own)| bits & !SIGN == own) => Real::Abs,
                _ if pairs().all(|(bits, &own)| bits ^ SIGN == own) => Real::Negated,
                _ => return None,
            };
            Some(wrap(Box::new(self.real(part, depth - 1)?)))
        })
    }
}
