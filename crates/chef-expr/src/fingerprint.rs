//! A hash of an expression's structure. Unlike its handle, it is the same in every pool.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::{Expr, Node, Pool, Width};

impl Pool {
    #[inline]
    pub fn fingerprint(&self, e: Expr) -> u64 {
        self.fingerprints[e.index() as usize - 1]
    }

    pub(crate) fn node_fingerprint(&self, node: Node, width: Width) -> u64 {
        let (kind, detail) = match node {
            Node::Constant(value) => (0, value),
            Node::Var(var) => (1, var.0.into()),
            Node::Member(var, set) => (2, FxBuildHasher.hash_one((var, self.set(set)))),
            Node::Binary(op, ..) => (3, FxBuildHasher.hash_one(op)),
            Node::Unary(op, _) => (4, FxBuildHasher.hash_one(op)),
            Node::Cast(op, _) => (5, FxBuildHasher.hash_one(op)),
            Node::Extract(_, low_bit) => (6, low_bit.into()),
            Node::Concat(..) => (7, 0),
            Node::Ite(..) => (8, 0),
            Node::DivideWide(..) => (9, 0),
            Node::Table(table, _) => (10, FxBuildHasher.hash_one(self.table_values(table))),
        };
        let head = mix(mix(kind, width.bits().into()), detail);
        (node.operands()).fold(head, |hash, operand| mix(hash, self.fingerprint(operand)))
    }
}

/// Rolls a word into a hash. Each bit of the word reaches every bit of the result.
#[inline]
pub fn mix(hash: u64, word: u64) -> u64 {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let spread = |x: u64| (x ^ x >> 32).wrapping_mul(ODD);
    spread(spread(hash.wrapping_add(ODD).wrapping_mul(ODD) ^ word))
}
