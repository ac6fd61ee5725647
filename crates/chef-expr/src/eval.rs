//! Concrete inputs, and the value of an expression under one.

use crate::{Expr, Node, Pool, Var, Width, divide_wide};

/// A value for each input byte. A byte past the end reads as zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Model(Vec<u8>);

impl Model {
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Model {
        Model(bytes.into())
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    #[inline]
    pub fn get(&self, var: Var) -> u8 {
        self.0.get(var.0 as usize).copied().unwrap_or(0)
    }

    /// Grows the model if it ends before `var`.
    #[inline]
    pub fn set(&mut self, var: Var, byte: u8) {
        let index = var.0 as usize;
        if index >= self.0.len() {
            self.0.resize(index + 1, 0);
        }
        self.0[index] = byte;
    }

    /// Appends a byte and returns its variable.
    pub fn push(&mut self, byte: u8) -> Var {
        self.0.push(byte);
        Var(self.0.len() as u32 - 1)
    }

    pub fn truncate(&mut self, len: usize) {
        self.0.truncate(len);
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// Evaluates expressions of one pool under one model, each at most once.
#[derive(Default)]
pub struct Evaluator {
    /// By expression index: a value, and the epoch that follows the one it was computed in.
    slots: Vec<(u64, u64)>,
    epoch: u64,
    pending: Vec<Expr>,
    computed: u64,
}

impl Evaluator {
    pub fn new() -> Evaluator {
        Evaluator::default()
    }

    /// Forgets all values. Call it whenever the model or the pool is replaced or changed.
    #[inline]
    pub fn reset(&mut self) {
        self.epoch += 1;
    }

    /// How many nodes it has evaluated so far.
    pub fn computed(&self) -> u64 {
        self.computed
    }

    #[inline]
    fn known(&self, e: Expr) -> Option<u64> {
        let &(value, next_epoch) = self.slots.get(e.index() as usize)?;
        (next_epoch == self.epoch + 1).then_some(value)
    }

    #[inline]
    pub fn eval(&mut self, pool: &Pool, model: &Model, e: Expr) -> u64 {
        match pool.node(e) {
            Node::Var(var) => model.get(var).into(),
            Node::Member(var, set) => pool.set(set).contains(model.get(var)).into(),
            _ => self
                .known(e)
                .unwrap_or_else(|| self.compute(pool, model, e)),
        }
    }

    fn compute(&mut self, pool: &Pool, model: &Model, root: Expr) -> u64 {
        if self.slots.len() <= pool.len() {
            self.slots.resize(pool.len() + 1, (0, 0));
        }
        self.pending.push(root);
        while let Some(&e) = self.pending.last() {
            let node = pool.node(e);
            if let Some(operand) = node
                .operands()
                .find(|&operand| self.known(operand).is_none())
            {
                self.pending.push(operand);
                continue;
            }
            let value = match node {
                Node::Var(var) => model.get(var).into(),
                Node::Member(var, set) => pool.set(set).contains(model.get(var)).into(),
                _ => pool.apply(node, pool.width(e), |e| self.slots[e.index() as usize].0),
            };
            self.slots[e.index() as usize] = (value, self.epoch + 1);
            self.computed += 1;
            self.pending.pop();
        }
        self.slots[root.index() as usize].0
    }
}

impl Pool {
    /// The value of a node, given the values of its operands.
    ///
    /// # Panics
    /// On `Var` and `Member`, which read the input instead of operands.
    #[inline]
    pub fn apply(&self, node: Node, width: Width, value: impl Fn(Expr) -> u64) -> u64 {
        match node {
            Node::Constant(constant) => constant,
            Node::Var(_) | Node::Member(..) => panic!("{node:?} has no value without a model"),
            Node::Binary(op, a, b) => op.apply(self.width(a), value(a), value(b)),
            Node::Unary(op, a) => op.apply(width, value(a)),
            Node::Cast(op, a) => op.apply(self.width(a), width, value(a)),
            Node::Extract(a, low_bit) => value(a) >> low_bit & width.mask(),
            Node::Concat(high, low) => value(high) << self.width(low).bits() | value(low),
            Node::Ite(condition, a, b) => value(if value(condition) != 0 { a } else { b }),
            Node::DivideWide(high, low, divisor) => {
                divide_wide(value(high), value(low), value(divisor))
            }
            Node::Table(table, index) => self
                .table_values(table)
                .get(value(index) as usize)
                .copied()
                .unwrap_or(0),
        }
    }
}
