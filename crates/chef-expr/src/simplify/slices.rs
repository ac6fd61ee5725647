//! Rules for moving bits: slices, concatenations, extensions and shifts by a constant.

use crate::memo::{Builder, Request};
use crate::{BinOp, CastOp, Expr, Facts, Node, Pool, Width};

impl Pool {
    /// `extract` without the rules that look inside arithmetic or logic, so that the slices of a
    /// value can be joined again.
    pub(super) fn slice(&mut self, e: Expr, low_bit: u32, width: Width) -> Expr {
        if width == self.width(e) {
            return e;
        }
        let detail = u64::from(low_bit << 8 | width.bits());
        let request = Request::new(Builder::Slice as u8, e.index(), detail);
        self.memoized(request, |pool| pool.rewrite_slice(e, low_bit, width))
    }

    /// The bits of `e` from `low_bit` up.
    pub(super) fn slice_from(&mut self, e: Expr, low_bit: u32) -> Expr {
        self.slice(e, low_bit, Width::new(self.width(e).bits() - low_bit))
    }

    fn rewrite_slice(&mut self, e: Expr, low_bit: u32, width: Width) -> Expr {
        if let Some(mapped) = self.map_leaves(e, width, &|value| value >> low_bit) {
            return mapped;
        }
        let end = low_bit + width.bits();
        if let Some((high, low)) = self.halves(e) {
            let boundary = self.width(low).bits();
            return if end <= boundary {
                self.slice(low, low_bit, width)
            } else if low_bit >= boundary {
                self.slice(high, low_bit - boundary, width)
            } else {
                let low = self.slice_from(low, low_bit);
                let high = self.slice(high, 0, Width::new(end - boundary));
                self.concat(high, low)
            };
        }
        match self.node(e) {
            Node::Extract(inner, offset) => self.slice(inner, offset + low_bit, width),
            Node::Cast(CastOp::SignExtend, inner) => {
                let bits = self.width(inner).bits();
                let low_bit = low_bit.min(bits - 1);
                let kept = self.slice(inner, low_bit, Width::new(end.min(bits) - low_bit));
                self.cast(CastOp::SignExtend, kept, width)
            }
            _ => self.intern(Node::Extract(e, low_bit), width),
        }
    }

    /// The high and low part of a concatenation or of a zero extension.
    pub(super) fn halves(&mut self, e: Expr) -> Option<(Expr, Expr)> {
        match self.node(e) {
            Node::Concat(high, low) => Some((high, low)),
            Node::Cast(CastOp::ZeroExtend, low) => {
                let padding = Width::new(self.width(e).bits() - self.width(low).bits());
                Some((self.constant(padding, 0), low))
            }
            _ => None,
        }
    }

    pub(super) fn has_pieces(&self, e: Expr) -> bool {
        matches!(
            self.node(e),
            Node::Concat(..) | Node::Cast(CastOp::ZeroExtend, _)
        )
    }

    /// The pieces of some values, lowest first.
    pub(super) fn pieces(&mut self, values: &[Expr]) -> Vec<Expr> {
        let mut pending: Vec<Expr> = values.iter().rev().copied().collect();
        let mut pieces = Vec::new();
        while let Some(e) = pending.pop() {
            match self.halves(e) {
                Some((high, low)) => pending.extend([high, low]),
                None => pieces.push(e),
            }
        }
        pieces
    }

    /// Concatenates values, lowest first.
    pub(super) fn join(&mut self, values: &[Expr]) -> Expr {
        let mut pieces: Vec<Expr> = Vec::new();
        for mut piece in self.pieces(values) {
            while let Some(merged) = pieces.last().and_then(|&low| self.merge(piece, low)) {
                pieces.pop();
                piece = merged;
            }
            pieces.push(piece);
        }
        if let [only] = pieces[..] {
            return only;
        }
        if let Some(choice) = self
            .join_choices(&pieces)
            .or_else(|| self.join_around_tree(&pieces))
        {
            return choice;
        }
        let mut joined = pieces[0];
        for (position, &high) in pieces.iter().enumerate().skip(1) {
            let width = Width::new(self.width(high).bits() + self.width(joined).bits());
            let node = match self.as_constant(high) {
                Some(0) if position == pieces.len() - 1 => Node::Cast(CastOp::ZeroExtend, joined),
                _ => Node::Concat(high, joined),
            };
            joined = self.intern(node, width);
        }
        joined
    }

    /// One piece that stands for two neighbours, if there is one.
    fn merge(&mut self, high: Expr, low: Expr) -> Option<Expr> {
        let (high_width, low_width) = (self.width(high), self.width(low));
        let (low_bits, width) = (
            low_width.bits(),
            Width::new(high_width.bits() + low_width.bits()),
        );
        if let (Some(high), Some(low)) = (self.as_constant(high), self.as_constant(low)) {
            return Some(self.constant(width, high << low_bits | low));
        }
        // Slicing again, rather than matching, also finds the slices that folded to constants.
        if let Node::Extract(source, start) = self.node(low)
            && start + width.bits() <= self.width(source).bits()
            && self.slice(source, start + low_bits, high_width) == high
        {
            return Some(self.slice(source, start, width));
        }
        if let Node::Extract(source, middle) = self.node(high)
            && middle >= low_bits
            && self.slice(source, middle - low_bits, low_width) == low
        {
            return Some(self.slice(source, middle - low_bits, width));
        }
        if let Node::Cast(CastOp::SignExtend, top) = self.node(high) {
            if self.width(top) == Width::BOOL && self.slice_from(low, low_bits - 1) == top {
                return Some(self.cast(CastOp::SignExtend, low, width));
            }
            if matches!(self.node(top), Node::Extract(..)) {
                let merged = self.merge(top, low)?;
                return Some(self.cast(CastOp::SignExtend, merged, width));
            }
        }
        None
    }

    pub(super) fn rewrite_cast(&mut self, op: CastOp, a: Expr, to: Width) -> Expr {
        let from = self.width(a);
        assert!(
            !op.is_extension() || from < to,
            "an extension cannot narrow"
        );
        if let Some(mapped) = self.map_leaves(a, to, &|value| op.apply(from, to, value)) {
            return mapped;
        }
        match (op, self.node(a)) {
            (CastOp::ZeroExtend, _) => {
                let zeros = self.constant(Width::new(to.bits() - from.bits()), 0);
                self.join(&[a, zeros])
            }
            (CastOp::SignExtend, _) if self.facts(a).is_non_negative() => {
                self.cast(CastOp::ZeroExtend, a, to)
            }
            (CastOp::SignExtend, Node::Cast(CastOp::SignExtend, inner)) => self.cast(op, inner, to),
            (CastOp::SignExtend, Node::Extract(source, 0))
                if self.width(source) == to && fits_signed(self.facts(source), from) =>
            {
                source
            }
            _ => self.intern(Node::Cast(op, a), to),
        }
    }

    pub(super) fn rewrite_shift(&mut self, op: BinOp, a: Expr, amount: Expr) -> Option<Expr> {
        let width = self.width(a);
        if self.as_constant(a) == Some(0) {
            return Some(a);
        }
        let amount = (self.as_constant(amount)? % u64::from(width.bits())) as u32;
        Some(match op {
            _ if amount == 0 => a,
            BinOp::Shl if self.has_pieces(a) => {
                let kept = self.slice(a, 0, Width::new(width.bits() - amount));
                let zeros = self.constant(Width::new(amount), 0);
                self.concat(kept, zeros)
            }
            BinOp::Shl => self.binary_constant(BinOp::Mul, a, 1 << amount),
            _ => {
                let kept = self.extract(a, amount, Width::new(width.bits() - amount));
                let fill = if op == BinOp::LShr {
                    CastOp::ZeroExtend
                } else {
                    CastOp::SignExtend
                };
                let shifted = self.cast(fill, kept, width);
                self.unsigned_quotient(shifted).unwrap_or(shifted)
            }
        })
    }

    pub(super) fn swap_bytes(&mut self, e: Expr) -> Option<Expr> {
        let width = self.width(e);
        width.bits().is_multiple_of(8).then(|| {
            let low_bits = (0..width.bits()).step_by(8).rev();
            let bytes: Vec<_> = low_bits
                .map(|low_bit| self.slice(e, low_bit, Width::W8))
                .collect();
            self.join(&bytes)
        })
    }
}

/// Whether every value, read as signed, survives truncation to `narrow`.
fn fits_signed(facts: Facts, narrow: Width) -> bool {
    let (range, zero) = (facts.biased_range(), facts.width().sign_bit());
    range.low >= zero - narrow.sign_bit() && range.high < zero + narrow.sign_bit()
}
