//! Rules for `Ite`, and for operations on a choice between constants.

use crate::{BinOp, CastOp, Expr, Node, Pool, UnOp, Width};

impl Pool {
    /// The condition and the two values of a condition, of its extension, or of an `Ite` of
    /// constants.
    #[inline]
    pub fn as_choice(&self, e: Expr) -> Option<(Expr, u64, u64)> {
        if self.constant_leaves(e) != 2 {
            return None;
        }
        match self.node(e) {
            _ if self.width(e) == Width::BOOL => Some((e, 1, 0)),
            Node::Ite(condition, a, b) => {
                Some((condition, self.as_constant(a)?, self.as_constant(b)?))
            }
            Node::Cast(op, condition) => {
                Some((condition, op.apply(Width::BOOL, self.width(e), 1), 0))
            }
            _ => None,
        }
    }

    fn as_ite(&mut self, e: Expr) -> Option<(Expr, Expr, Expr)> {
        if let Node::Ite(condition, a, b) = self.node(e) {
            return Some((condition, a, b));
        }
        let ((condition, a, b), width) = (self.as_choice(e)?, self.width(e));
        Some((condition, self.constant(width, a), self.constant(width, b)))
    }

    /// Applies a function to a constant, or to each leaf of a small tree of choices.
    pub(super) fn map_leaves(
        &mut self,
        e: Expr,
        width: Width,
        function: &dyn Fn(u64) -> u64,
    ) -> Option<Expr> {
        if self.constant_leaves(e) == 0 {
            return None;
        }
        if let Some(value) = self.as_constant(e) {
            return Some(self.constant(width, function(value)));
        }
        let (condition, a, b) = self.as_ite(e)?;
        let (a, b) = (
            self.map_leaves(a, width, function)?,
            self.map_leaves(b, width, function)?,
        );
        Some(self.ite(condition, a, b))
    }

    pub(super) fn push_into_choices(&mut self, op: BinOp, a: Expr, b: Expr) -> Option<Expr> {
        let (width, result) = (self.width(a), op.result_width(self.width(a)));
        if let Some(right) = self.as_constant(b) {
            return self.map_leaves(a, result, &|left| op.apply(width, left, right));
        }
        if let Some(left) = self.as_constant(a) {
            return self.map_leaves(b, result, &|right| op.apply(width, left, right));
        }
        if width == Width::BOOL {
            return None;
        }
        let ((first, a_true, a_false), (second, b_true, b_false)) =
            (self.as_choice(a)?, self.as_choice(b)?);
        let rows = [a_true, a_false].map(|a| [b_true, b_false].map(|b| op.apply(width, a, b)));
        let mut outcomes = rows.concat();
        outcomes.sort_unstable();
        outcomes.dedup();
        // A sum of flags would otherwise double its leaves with each term.
        if outcomes.len() > 2 && first != second && first != self.not(second) {
            return None;
        }
        let [when_true, when_false] = rows.map(|row| {
            let [a, b] = row.map(|value| self.constant(result, value));
            self.ite(second, a, b)
        });
        Some(self.ite(first, when_true, when_false))
    }

    /// Pieces, lowest first, that all hang on one condition are a choice of wider constants.
    pub(super) fn join_choices(&mut self, pieces: &[Expr]) -> Option<Expr> {
        let (condition, ..) = pieces.iter().find_map(|&piece| self.as_choice(piece))?;
        let negation = self.not(condition);
        let (mut when_true, mut when_false, mut bits) = (0, 0, 0);
        for &piece in pieces {
            let (a, b) = match self.as_choice(piece) {
                Some((own, a, b)) if own == condition => (a, b),
                Some((own, b, a)) if own == negation => (a, b),
                _ => self.as_constant(piece).map(|value| (value, value))?,
            };
            (when_true, when_false) = (when_true | a << bits, when_false | b << bits);
            bits += self.width(piece).bits();
        }
        let [a, b] = [when_true, when_false].map(|value| self.constant(Width::new(bits), value));
        Some(self.ite(condition, a, b))
    }

    /// Constants around a single tree of choices move into its leaves.
    pub(super) fn join_around_tree(&mut self, pieces: &[Expr]) -> Option<Expr> {
        let (mut tree, mut constant, mut bits) = (None, 0, 0);
        for &piece in pieces {
            match self.as_constant(piece) {
                Some(value) => constant |= value << bits,
                None if tree.is_none() => tree = Some((piece, bits)),
                None => return None,
            }
            bits += self.width(piece).bits();
        }
        let (tree, shift) = tree?;
        self.map_leaves(tree, Width::new(bits), &|value| value << shift | constant)
    }

    pub(super) fn rewrite_ite(&mut self, condition: Expr, a: Expr, b: Expr) -> Expr {
        let width = self.width(a);
        match self.node(condition) {
            Node::Constant(value) => return if value != 0 { a } else { b },
            Node::Unary(UnOp::Not, positive) => return self.ite(positive, b, a),
            _ => {}
        }
        let negation = self.not(condition);
        let (a, b) = (
            self.assuming(condition, negation, a),
            self.assuming(negation, condition, b),
        );
        if a == b {
            return a;
        }
        if width == Width::BOOL {
            return self.boolean_ite(condition, a, b);
        }
        if let (Some((x, x_true, x_false)), Some((y, y_true, y_false))) =
            (self.as_choice(a), self.as_choice(b))
            && let Some(y) = match (y_true, y_false) {
                values if values == (x_true, x_false) => Some(y),
                values if values == (x_false, x_true) => Some(self.not(y)),
                _ => None,
            }
        {
            let combined = self.ite(condition, x, y);
            let (a, b) = (self.constant(width, x_true), self.constant(width, x_false));
            return self.ite(combined, a, b);
        }
        for (guard, arm, other) in [(condition, a, b), (negation, b, a)] {
            if self.as_constant(other) == Some(0) {
                match self.as_constant(arm) {
                    Some(1) => return self.intern(Node::Cast(CastOp::ZeroExtend, guard), width),
                    Some(value) if value == width.mask() => {
                        return self.intern(Node::Cast(CastOp::SignExtend, guard), width);
                    }
                    _ => {}
                }
            }
            // `guard ? (inner ? rest : other) : other` needs one test only.
            if let Some((inner, x, y)) = self.as_ite(arm)
                && (x == other || y == other)
            {
                let (inner, rest) = if y == other {
                    (inner, x)
                } else {
                    (self.not(inner), y)
                };
                let both = self.binary(BinOp::And, guard, inner);
                return self.ite(both, rest, other);
            }
        }
        match self.node(condition) {
            Node::Member(_, set) if self.set(set).contains(0) => {
                self.intern(Node::Ite(negation, b, a), width)
            }
            _ => self.intern(Node::Ite(condition, a, b), width),
        }
    }

    /// The arm that `e` takes if it chooses on a condition that is known to hold.
    fn assuming(&mut self, holds: Expr, fails: Expr, e: Expr) -> Expr {
        match self.as_ite(e) {
            Some((condition, a, _)) if condition == holds => a,
            Some((condition, _, b)) if condition == fails => b,
            _ => e,
        }
    }

    fn boolean_ite(&mut self, condition: Expr, a: Expr, b: Expr) -> Expr {
        let negation = self.not(condition);
        match (self.as_constant(a), self.as_constant(b)) {
            (Some(1), Some(_)) => condition,
            (Some(_), Some(_)) => negation,
            (Some(1), _) => self.binary(BinOp::Or, condition, b),
            (Some(_), _) => self.binary(BinOp::And, negation, b),
            (_, Some(1)) => self.binary(BinOp::Or, negation, a),
            (_, Some(_)) => self.binary(BinOp::And, condition, a),
            (None, None) => {
                let taken = self.binary(BinOp::And, condition, a);
                let skipped = self.binary(BinOp::And, negation, b);
                self.binary(BinOp::Or, taken, skipped)
            }
        }
    }

    /// The leading or trailing zeros of a row of flags, as a chain of choices.
    pub(super) fn count_zeros(&mut self, op: UnOp, e: Expr) -> Option<Expr> {
        let mut pieces = self.pieces(&[e]);
        if pieces.iter().any(|&piece| !self.slices_cleanly(piece)) {
            return None;
        }
        // The chain is built from its end: the piece that is scanned last.
        if op == UnOp::TrailingZeros {
            pieces.reverse();
        }
        let width = self.width(e);
        let mut skipped = u64::from(width.bits());
        let mut count = self.constant(width, skipped);
        for piece in pieces {
            let piece_width = self.width(piece);
            skipped -= u64::from(piece_width.bits());
            let (condition, a, b) = match self.as_constant(piece) {
                Some(value) => (self.boolean(true), value, value),
                None => self.as_choice(piece)?,
            };
            let [a, b] = [a, b].map(|value| match value {
                0 => count,
                _ => self.constant(width, skipped + op.apply(piece_width, value)),
            });
            count = self.ite(condition, a, b);
        }
        Some(count)
    }
}
