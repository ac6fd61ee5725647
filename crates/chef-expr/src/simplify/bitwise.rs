//! Rules for `And`, `Or`, `Xor` and `Not`, on words and on conditions.

use crate::{BinOp, CastOp, Expr, Node, Pool, UnOp, Width};

impl Pool {
    pub(super) fn rewrite_not(&mut self, a: Expr) -> Expr {
        let width = self.width(a);
        match self.node(a) {
            Node::Member(var, set) => return self.member(var, !self.set(set)),
            Node::Unary(UnOp::Not, inner) => return inner,
            Node::Concat(high, low) => {
                let (high, low) = (self.not(high), self.not(low));
                return self.concat(high, low);
            }
            _ => {}
        }
        let mapped = if width == Width::BOOL {
            None
        } else {
            self.map_leaves(a, width, &|v| !v)
        };
        mapped.unwrap_or_else(|| self.intern(Node::Unary(UnOp::Not, a), width))
    }

    pub(super) fn rewrite_bitwise(&mut self, op: BinOp, a: Expr, b: Expr) -> Option<Expr> {
        let width = self.width(a);
        if a == b {
            return Some(if op == BinOp::Xor {
                self.constant(width, 0)
            } else {
                a
            });
        }
        self.absorb(op, a, b)
            .or_else(|| self.absorb(op, b, a))
            .or_else(|| self.bitwise_by_piece(op, a, b))
            .or_else(|| self.bitwise_inside_sign(op, a, b))
            .or_else(|| self.bitwise_with_constant(op, a, self.as_constant(b)?))
    }

    /// The cases in which `other` adds nothing to `e`, or cancels it.
    fn absorb(&mut self, op: BinOp, e: Expr, other: Expr) -> Option<Expr> {
        let (own, others) = (self.facts(e), self.facts(other));
        match (op, self.node(e)) {
            (BinOp::And, _) if own.possible() & !others.ones() == 0 => Some(e),
            (BinOp::Or, _) if others.possible() & !own.ones() == 0 => Some(e),
            (BinOp::Xor, _) if others.possible() == 0 => Some(e),
            (_, Node::Unary(UnOp::Not, inner)) if inner == other => {
                Some(self.constant(own.width(), if op == BinOp::And { 0 } else { u64::MAX }))
            }
            (_, Node::Binary(inner, x, y)) if x == other || y == other => match (op, inner) {
                (BinOp::And, BinOp::And) | (BinOp::Or, BinOp::Or) => Some(e),
                (BinOp::And, BinOp::Or) | (BinOp::Or, BinOp::And) => Some(other),
                (BinOp::Xor, BinOp::Xor) => Some(if x == other { y } else { x }),
                _ => None,
            },
            _ => None,
        }
    }

    fn bitwise_by_piece(&mut self, op: BinOp, a: Expr, b: Expr) -> Option<Expr> {
        let (a, b) = if self.has_pieces(a) { (a, b) } else { (b, a) };
        let (a_high, a_low) = self.halves(a)?;
        let is_disjoint = self.facts(a).possible() & self.facts(b).possible() == 0;
        let is_masked = op == BinOp::And && self.as_constant(a_high) == Some(0);
        if !(self.slices_cleanly(b) || is_disjoint || is_masked) {
            return None;
        }
        let boundary = self.width(a_low);
        let (b_high, b_low) = (
            self.slice_from(b, boundary.bits()),
            self.slice(b, 0, boundary),
        );
        let (high, low) = (
            self.binary(op, a_high, b_high),
            self.binary(op, a_low, b_low),
        );
        Some(self.concat(high, low))
    }

    pub(super) fn slices_cleanly(&self, e: Expr) -> bool {
        self.has_pieces(e) || matches!(self.constant_leaves(e), 1 | 2)
    }

    fn bitwise_inside_sign(&mut self, op: BinOp, a: Expr, b: Expr) -> Option<Expr> {
        let (x, y) = self.strip_extensions(CastOp::SignExtend, a, b)?;
        let narrow = self.binary(op, x, y);
        Some(self.cast(CastOp::SignExtend, narrow, self.width(a)))
    }

    /// The narrowest two values of one width that `extension` turns into `a` and `b`.
    pub(super) fn strip_extensions(
        &mut self,
        extension: CastOp,
        a: Expr,
        b: Expr,
    ) -> Option<(Expr, Expr)> {
        let width = self.width(a);
        let source_width = |e| match self.node(e) {
            Node::Cast(op, inner) if op == extension => Some(self.width(inner)),
            _ => None,
        };
        let narrow = match (source_width(a), source_width(b), self.as_constant(b)) {
            (Some(x), Some(y), _) => x.max(y),
            (Some(x), _, Some(value)) if extension.apply(x, width, value & x.mask()) == value => x,
            _ => return None,
        };
        Some((self.slice(a, 0, narrow), self.slice(b, 0, narrow)))
    }

    fn bitwise_with_constant(&mut self, op: BinOp, a: Expr, constant: u64) -> Option<Expr> {
        let width = self.width(a);
        if let Some((rest, inner)) = self.split_constant(op, a) {
            return Some(self.binary_constant(op, rest, op.apply(width, inner, constant)));
        }
        match op {
            BinOp::Xor if constant == width.mask() => Some(self.not(a)),
            BinOp::And => {
                let (low_bit, kept) = adjacent_bits(constant)?;
                let mut masked = match kept {
                    Width::BOOL => self.test_bit(a, low_bit),
                    _ => self.slice(a, low_bit, kept),
                };
                if low_bit > 0 {
                    let zeros = self.constant(Width::new(low_bit), 0);
                    masked = self.concat(masked, zeros);
                }
                Some(self.cast(CastOp::ZeroExtend, masked, width))
            }
            _ => None,
        }
    }
}

/// The position and the number of the ones in `mask`, if they are adjacent.
pub(super) fn adjacent_bits(mask: u64) -> Option<(u32, Width)> {
    let low_bit = mask.trailing_zeros();
    let ones = mask.checked_shr(low_bit)?.trailing_ones();
    (ones == mask.count_ones()).then(|| (low_bit, Width::new(ones)))
}
