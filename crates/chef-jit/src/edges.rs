//! The edges of the high-level CFG that the guest has logged. Nearly every one is a repeat, which
//! compiled code recognizes inline.

use chef_expr::{BinOp, Width};
use chef_lift::{Algebra, Numbers};
use rustc_hash::FxHashSet;

const KEY_ADDEND: u64 = 0x7f4a_7c15;
const KEY_FACTOR: u64 = 0x9e37_79b9_7f4a_7c15;
/// The top bits of a key say where it is among the recent ones.
pub(crate) const INDEX_BITS: u32 = 15;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    pub from: u64,
    pub to: u64,
    /// Of the instruction at `to`; `None` if it was symbolic.
    pub opcode: Option<u32>,
}

impl Edge {
    #[inline]
    pub fn key(&self) -> u64 {
        edge_key(&mut Numbers, self.from, self.to)
    }
}

#[inline]
pub(crate) fn edge_key<A: Algebra>(algebra: &mut A, from: A::Value, to: A::Value) -> A::Value {
    let [addend, factor] = [KEY_ADDEND, KEY_FACTOR].map(|word| algebra.constant(Width::W64, word));
    let steps = [
        (BinOp::Add, addend),
        (BinOp::Mul, factor),
        (BinOp::Xor, to),
        (BinOp::Mul, factor),
    ];
    let apply = |key, (op, operand)| algebra.binary(op, Width::W64, key, operand);
    steps.into_iter().fold(from, apply)
}

#[repr(C)]
pub struct EdgeLog {
    /// A cache of `known`. It comes first, so that compiled code needs one pointer.
    recent: [u64; 1 << INDEX_BITS],
    known: FxHashSet<u64>,
    fresh: Vec<Edge>,
}

#[inline]
fn index(key: u64) -> usize {
    (key >> (64 - INDEX_BITS)) as usize
}

impl EdgeLog {
    pub fn new() -> Box<EdgeLog> {
        Box::new(EdgeLog {
            recent: [0; _],
            known: FxHashSet::default(),
            fresh: Vec::new(),
        })
    }

    #[inline]
    pub fn note(&mut self, edge: Edge) {
        let key = edge.key();
        if std::mem::replace(&mut self.recent[index(key)], key) != key && self.known.insert(key) {
            self.fresh.push(edge);
        }
    }

    /// The edges noted since the last call, without those that were known.
    pub fn take_fresh(&mut self) -> Vec<Edge> {
        std::mem::take(&mut self.fresh)
    }

    /// Makes the edge with this key fresh again when it is next noted.
    pub fn forget(&mut self, key: u64) {
        self.known.remove(&key);
        self.recent[index(key)] = 0;
    }
}
