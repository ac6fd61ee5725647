//! A path condition: a set of values for each byte, and the conditions that span several bytes.
//!
//! Every answer here depends only on the conditions added and their order, never on a cache, so a
//! replayed path meets the same decisions.

mod analysis;
mod bounds;
mod learn;
mod shared;

use std::rc::Rc;

use chef_expr::{BinOp, ByteSet, Expr, Facts, Model, Node, Pool, Range, Support, Var, Width};

use analysis::Analysis;
use shared::{Domains, SharedMap};

/// How many nodes `known_value` looks at: enough for an address made from a loaded word.
const KNOWN_VALUE_NODES: u32 = 32;

/// A copy costs a few reference counts.
#[derive(Clone, Debug, Default)]
pub struct Constraints {
    domains: Domains,
    /// With `domains`, these are the whole condition.
    relations: Rc<Vec<Relation>>,
    /// Holds the watch bits of every relation.
    watched: u64,
    /// Consequences, about expressions over several bytes. Conditions are keyed without a `Not`.
    values: SharedMap<u64>,
    bounds: SharedMap<Facts>,
    is_contradictory: bool,
}

/// A condition on several bytes that is no conjunction.
#[derive(Clone, Copy, Debug)]
struct Relation {
    condition: Expr,
    /// No later byte occurs in this relation or in an older one. A path that goes on to new inputs
    /// thus leaves its old relations alone, although their watch bits are the same.
    reach: Var,
    /// The [`watch_bit`] of each byte whose narrowing makes the condition worth another look.
    watched: u64,
}

fn watch_bit(var: Var) -> u64 {
    1 << (var.0 % 64)
}

impl Constraints {
    pub fn new() -> Constraints {
        Constraints::default()
    }

    /// The values that a byte may take. Conditions on several bytes may rule out more.
    #[inline]
    pub fn domain(&self, var: Var) -> ByteSet {
        self.domains.get(var)
    }

    /// The value of a byte whose set has no other.
    #[inline]
    pub fn pinned(&self, var: Var) -> Option<u8> {
        self.domains.single(var)
    }

    /// The bytes of `model` that are outside their value sets.
    pub(crate) fn misfits(&self, model: &Model) -> impl Iterator<Item = (Var, ByteSet)> {
        self.domains.misfits(|var| model.get(var))
    }

    /// The conditions that the value sets do not capture, oldest first.
    pub fn relations(&self) -> impl DoubleEndedIterator<Item = Expr> + ExactSizeIterator {
        self.relations.iter().map(|relation| relation.condition)
    }

    /// Whether `add` has noticed that no input satisfies the conditions.
    pub fn is_contradictory(&self) -> bool {
        self.is_contradictory
    }

    /// Adds `e == value`. Unlike `add`, this makes `known_value(e)` succeed whatever the
    /// simplifier turns the equation into.
    pub fn add_value(&mut self, pool: &mut Pool, e: Expr, value: u64) {
        if pool.width(e) == Width::BOOL {
            return self.add_literal(pool, e, value & 1 != 0);
        }
        let equation = pool.binary_constant(BinOp::Eq, e, value);
        self.add(pool, equation);
        if pool.support(e) == Support::Many {
            self.values.insert(e, value & pool.width(e).mask());
        }
    }

    /// The truth of a condition, if it follows without a search.
    #[inline]
    pub fn decide(&self, pool: &Pool, condition: Expr) -> Option<bool> {
        match pool.node(condition) {
            Node::Member(var, set) => self.decide_member(var, pool.set(set)),
            _ => Analysis::new(self, pool).truth(condition),
        }
    }

    #[inline]
    fn decide_member(&self, var: Var, set: ByteSet) -> Option<bool> {
        let domain = self.domain(var);
        if domain.is_subset(&set) {
            Some(true)
        } else {
            (domain & set).is_empty().then_some(false)
        }
    }

    /// Holds every value that `e` can take. Its ends are exact if `e` is over one byte.
    pub fn range(&self, pool: &Pool, e: Expr) -> Range {
        match pool.support(e) {
            Support::One(var) if pool.facts_over(e, self.domain(var)).wraps() => {
                let values = pool.byte_values(e);
                Range::of_values(
                    self.domain(var)
                        .iter()
                        .map(|byte| values[usize::from(byte)]),
                )
            }
            _ => Analysis::new(self, pool).facts(e).range(),
        }
    }

    /// The only value that `e` can take, if that is plain to see.
    #[inline]
    pub fn known_value(&self, pool: &Pool, e: Expr) -> Option<u64> {
        self.value_within(pool, e, &mut { KNOWN_VALUE_NODES })
    }

    #[inline]
    fn value_within(&self, pool: &Pool, e: Expr, budget: &mut u32) -> Option<u64> {
        match pool.support(e) {
            Support::None => pool.as_constant(e),
            Support::One(var) => self.one_byte_value(pool, e, var),
            Support::Many => self.many_byte_value(pool, e, budget),
        }
    }

    #[inline]
    fn one_byte_value(&self, pool: &Pool, e: Expr, var: Var) -> Option<u64> {
        match pool.node(e) {
            Node::Member(_, set) => self.decide_member(var, pool.set(set)).map(u64::from),
            _ => match self.pinned(var) {
                Some(byte) => Some(pool.value_at(e, byte)),
                None if pool.is_one_to_one(e) => None,
                None => pool.value_over(e, self.domain(var)),
            },
        }
    }

    fn many_byte_value(&self, pool: &Pool, e: Expr, budget: &mut u32) -> Option<u64> {
        if let Some(&value) = self.values.get(&e) {
            return Some(value);
        }
        *budget = budget.checked_sub(1)?;
        let node = pool.node(e);
        let (a, b) = match node {
            Node::Ite(condition, a, b) => {
                let arm = if self.value_within(pool, condition, budget)? != 0 {
                    a
                } else {
                    b
                };
                return self.value_within(pool, arm, budget);
            }
            Node::DivideWide(..) => return None,
            // The simpler operand comes first, as it is the quicker to fail.
            Node::Binary(_, a, b) | Node::Concat(a, b) if pool.depth(a) > pool.depth(b) => (b, a),
            Node::Binary(_, a, b) | Node::Concat(a, b) => (a, b),
            _ => node.operands().next().map(|a| (a, a))?,
        };
        let first = self.value_within(pool, a, budget)?;
        let second = if a == b {
            first
        } else {
            self.value_within(pool, b, budget)?
        };
        Some(pool.apply(node, pool.width(e), |operand| {
            if operand == a { first } else { second }
        }))
    }

    /// An estimate of what a copy adds to the memory of those that it shares with.
    pub fn heap_bytes(&self) -> usize {
        let sharers = (Rc::strong_count(&self.relations) - 1).max(1);
        self.domains.heap_bytes()
            + self.relations.capacity() * size_of::<Relation>() / sharers
            + self.values.heap_bytes()
            + self.bounds.heap_bytes()
    }
}
