//! Rules for sums, products and quotients.

use crate::{BinOp, CastOp, Expr, Node, Pool, Width};

/// How many operators deep a truncation looks for the extensions that it would cancel. An x86
/// address, `base + index * scale + offset`, is three deep.
const NARROWING_DEPTH: u32 = 3;

impl Pool {
    pub(super) fn rewrite_arithmetic(&mut self, op: BinOp, a: Expr, b: Expr) -> Option<Expr> {
        let width = self.width(a);
        let signs_clear = self.facts(a).is_non_negative() && self.facts(b).is_non_negative();
        Some(match (op, self.as_constant(b)) {
            (BinOp::Add | BinOp::Sub, _) if width == Width::BOOL => self.binary(BinOp::Xor, a, b),
            (BinOp::Add | BinOp::Sub, Some(0)) => a,
            (BinOp::Add, Some(addend)) => {
                let (rest, inner) = self.split_constant(BinOp::Add, a)?;
                self.binary_constant(op, rest, inner.wrapping_add(addend))
            }
            (BinOp::Sub, Some(value)) => self.binary_constant(BinOp::Add, a, value.wrapping_neg()),
            (BinOp::Add | BinOp::Sub, None) => self.rewrite_sum(op, a, b)?,
            (BinOp::Mul | BinOp::UDiv, Some(1)) => a,
            (BinOp::Mul, Some(factor)) => self.rewrite_scaling(a, factor)?,
            (BinOp::UDiv, Some(divisor)) if divisor.is_power_of_two() => {
                self.binary_constant(BinOp::LShr, a, divisor.ilog2().into())
            }
            (BinOp::URem, Some(divisor)) if divisor.is_power_of_two() => {
                self.binary_constant(BinOp::And, a, divisor - 1)
            }
            (BinOp::URem, Some(divisor)) if self.facts(a).range().high < divisor => a,
            (BinOp::SDiv, _) if signs_clear => self.binary(BinOp::UDiv, a, b),
            (BinOp::SRem, _) if signs_clear => self.binary(BinOp::URem, a, b),
            _ => return None,
        })
    }

    /// The parts of `rest op constant`.
    pub(super) fn split_constant(&self, op: BinOp, e: Expr) -> Option<(Expr, u64)> {
        match self.node(e) {
            Node::Binary(found, rest, b) if found == op => Some((rest, self.as_constant(b)?)),
            _ => None,
        }
    }

    /// A sum or a difference whose right side is no constant.
    fn rewrite_sum(&mut self, op: BinOp, a: Expr, b: Expr) -> Option<Expr> {
        let width = self.width(a);
        if let Some(minuend) = self.as_constant(a) {
            let negated = self.binary_constant(BinOp::Mul, b, u64::MAX);
            return Some(self.binary_constant(BinOp::Add, negated, minuend));
        }
        let division = match op {
            BinOp::Sub => self.signed_quotient(a, b),
            _ => self.remainder(op, b, a),
        };
        if let Some(division) = division.or_else(|| self.remainder(op, a, b)) {
            return Some(division);
        }
        let split = |e| self.split_constant(BinOp::Add, e).unwrap_or((e, 0));
        let ((x, x_addend), (y, y_addend)) = (split(a), split(b));
        if x_addend != 0 || y_addend != 0 {
            let sum = self.binary(op, x, y);
            return Some(self.binary_constant(
                BinOp::Add,
                sum,
                op.apply(width, x_addend, y_addend),
            ));
        }
        let ((x, x_factor), (y, y_factor)) = (self.as_multiple(a), self.as_multiple(b));
        if x == y {
            return Some(self.binary_constant(BinOp::Mul, x, op.apply(width, x_factor, y_factor)));
        }
        match (op, self.node(a), self.node(b)) {
            (BinOp::Sub, Node::Binary(BinOp::Add, kept, cancelled), _) if cancelled == b => {
                Some(kept)
            }
            (BinOp::Sub, Node::Binary(BinOp::Add, cancelled, kept), _) if cancelled == b => {
                Some(kept)
            }
            (BinOp::Add, _, Node::Binary(BinOp::Sub, kept, cancelled)) if cancelled == a => {
                Some(kept)
            }
            (BinOp::Add, ..)
                if self.has_pieces(a)
                    && self.has_pieces(b)
                    && self.facts(a).possible() & self.facts(b).possible() == 0 =>
            {
                Some(self.binary(BinOp::Or, a, b))
            }
            _ => None,
        }
    }

    fn rewrite_scaling(&mut self, a: Expr, factor: u64) -> Option<Expr> {
        if let Some((rest, inner)) = self.split_constant(BinOp::Mul, a) {
            return Some(self.binary_constant(BinOp::Mul, rest, inner.wrapping_mul(factor)));
        }
        let (rest, addend) = self.split_constant(BinOp::Add, a)?;
        let scaled = self.binary_constant(BinOp::Mul, rest, factor);
        Some(self.binary_constant(BinOp::Add, scaled, addend.wrapping_mul(factor)))
    }

    /// Truncates. 32-bit arithmetic that was done in 64-bit registers becomes 32-bit again.
    pub(super) fn narrow(&mut self, e: Expr, width: Width) -> Expr {
        match self.node(e) {
            Node::Binary(op, a, b) if self.is_widened(e, NARROWING_DEPTH) => {
                let (a, b) = (self.narrow(a, width), self.narrow(b, width));
                self.binary(op, a, b)
            }
            _ => self.slice(e, 0, width),
        }
    }

    fn is_widened(&self, e: Expr, depth: u32) -> bool {
        use BinOp::*;
        match self.node(e) {
            Node::Concat(..) | Node::Cast(CastOp::ZeroExtend | CastOp::SignExtend, _) => true,
            Node::Binary(Add | Sub | Mul | And | Or | Xor, a, b) if depth > 0 => {
                self.is_widened(a, depth - 1) && self.is_widened(b, depth - 1)
            }
            _ => self.constant_leaves(e) > 0,
        }
    }
}
