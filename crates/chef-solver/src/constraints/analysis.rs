//! One question to a path condition, answered in three-valued logic and with intervals.

use chef_expr::{BinOp, Expr, Facts, Node, Pool, Support, UnOp, Width};
use rustc_hash::FxHashMap;

use super::Constraints;

/// Past these limits, an expression has only the facts that hold on every path.
const MAX_DEPTH: u32 = 96;
const MAX_VISITS: u32 = 4096;
/// Intervals cost many times what a truth does, and say little about long arithmetic.
const MAX_INTERVALS: usize = 400;

pub(super) struct Analysis<'a> {
    constraints: &'a Constraints,
    pool: &'a Pool,
    memo: FxHashMap<Expr, Facts>,
    depth: u32,
    visits: u32,
}

impl<'a> Analysis<'a> {
    pub(super) fn new(constraints: &'a Constraints, pool: &'a Pool) -> Analysis<'a> {
        Analysis {
            constraints,
            pool,
            memo: FxHashMap::default(),
            depth: 0,
            visits: 0,
        }
    }

    pub(super) fn truth(&mut self, condition: Expr) -> Option<bool> {
        let node = self.pool.node(condition);
        match node {
            Node::Constant(value) => return Some(value != 0),
            Node::Member(var, set) => {
                return self.constraints.decide_member(var, self.pool.set(set));
            }
            Node::Unary(UnOp::Not, positive) => return self.truth(positive).map(|truth| !truth),
            _ => {}
        }
        if let Some(&value) = self.constraints.values.get(&condition) {
            return Some(value != 0);
        }
        self.deeper(|this| match node {
            Node::Binary(op @ (BinOp::And | BinOp::Or), a, b) => this.junction(op, a, b),
            _ => this
                .node_facts(node, Width::BOOL)
                .value()
                .map(|value| value != 0),
        })?
    }

    fn deeper<T>(&mut self, visit: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth >= MAX_DEPTH || self.visits >= MAX_VISITS {
            return None;
        }
        self.visits += 1;
        self.depth += 1;
        let result = visit(self);
        self.depth -= 1;
        Some(result)
    }

    /// Walks along a chain of `And` or of `Or` in a loop, since a string makes a long one.
    fn junction(&mut self, op: BinOp, mut a: Expr, mut b: Expr) -> Option<bool> {
        let decisive = op == BinOp::Or;
        let pool = self.pool;
        let link = |e| match pool.node(e) {
            Node::Binary(found, a, b) if found == op => Some((a, b)),
            _ => None,
        };
        let mut result = Some(!decisive);
        loop {
            let (term, rest) = if link(a).is_some() { (b, a) } else { (a, b) };
            let next = link(rest).filter(|_| {
                self.visits < MAX_VISITS && !self.constraints.values.contains_key(&rest)
            });
            for term in [Some(term), next.is_none().then_some(rest)]
                .into_iter()
                .flatten()
            {
                match self.truth(term) {
                    Some(truth) if truth == decisive => return Some(decisive),
                    Some(_) => {}
                    None => result = None,
                }
            }
            let Some(operands) = next else { return result };
            (a, b) = operands;
            self.visits += 1;
        }
    }

    pub(super) fn facts(&mut self, e: Expr) -> Facts {
        let (pool, constraints) = (self.pool, self.constraints);
        let width = pool.width(e);
        if width == Width::BOOL {
            let truth = self.truth(e);
            return truth.map_or(Facts::unknown(width), |truth| {
                Facts::constant(width, truth.into())
            });
        }
        match pool.support(e) {
            Support::None => return pool.facts(e),
            Support::One(var) => return pool.facts_over(e, constraints.domain(var)),
            Support::Many => {}
        }
        if let Some(&value) = constraints.values.get(&e) {
            return Facts::constant(width, value);
        }
        if let Some(&facts) = self.memo.get(&e) {
            return facts;
        }
        if self.memo.len() >= MAX_INTERVALS {
            return pool.facts(e);
        }
        let derived = self.deeper(|this| this.node_facts(pool.node(e), width));
        let mut facts = derived.unwrap_or_else(|| pool.facts(e));
        if let Some(bound) = constraints.bounds.get(&e) {
            facts = facts.intersection(bound);
        }
        self.memo.insert(e, facts);
        facts
    }

    fn node_facts(&mut self, node: Node, width: Width) -> Facts {
        let mut operands = [(None, Facts::unknown(width)); 2];
        for (slot, operand) in operands.iter_mut().zip(node.operands()) {
            *slot = (Some(operand), self.facts(operand));
        }
        let third = node
            .operands()
            .nth(2)
            .map_or(operands[0].1, |operand| self.facts(operand));
        Facts::of_node(self.pool, node, width, |e| {
            operands
                .iter()
                .find(|operand| operand.0 == Some(e))
                .map_or(third, |operand| operand.1)
        })
    }
}
