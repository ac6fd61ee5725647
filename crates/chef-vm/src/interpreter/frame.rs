//! The temps of the block being interpreted, which outlive an exit for a symbolic value.

use crate::Value;
use chef_expr::Expr;
use chef_lift::{Block, Op};
use std::rc::Rc;

/// One for every possible `Temp`, so that indexing needs no check.
const TEMPS: usize = 1 << 16;

pub(crate) struct Frame {
    pub(super) values: Box<[u64; TEMPS]>,
    /// Where set, the temp is symbolic and its value is meaningless. Unused by concrete runs.
    pub(super) expressions: Box<[Option<Expr>; TEMPS]>,
    /// The block that waits, with the index of the operation that it stopped at.
    pub(super) waiting: Option<(Rc<Block>, usize)>,
}

/// A copy of a waiting frame.
#[derive(Clone)]
pub(crate) struct Suspended {
    block: Rc<Block>,
    temps: Vec<Value>,
}

fn filled<T: Copy + std::fmt::Debug>(value: T) -> Box<[T; TEMPS]> {
    vec![value; TEMPS].try_into().expect("the length matches")
}

impl Frame {
    pub fn new() -> Frame {
        Frame {
            values: filled(0),
            expressions: filled(None),
            waiting: None,
        }
    }

    #[inline]
    pub fn is_suspended(&self) -> bool {
        self.waiting.is_some()
    }

    #[inline]
    pub fn instructions_done(&self) -> u64 {
        self.waiting
            .as_ref()
            .map_or(0, |(block, index)| block.instruction_of(*index) as u64)
    }

    #[inline(always)]
    pub(super) fn get(&self, index: usize) -> Value {
        self.expressions[index].map_or(Value::Concrete(self.values[index]), Value::Symbolic)
    }

    #[inline(always)]
    pub(super) fn set(&mut self, index: usize, value: Value) {
        (self.values[index], self.expressions[index]) = match value {
            Value::Concrete(value) => (value, None),
            Value::Symbolic(expr) => (0, Some(expr)),
        };
    }

    pub fn waiting_block(&self) -> Option<Rc<Block>> {
        self.waiting.as_ref().map(|waiting| waiting.0.clone())
    }

    /// The value that a waiting store is to write.
    pub fn waiting_store(&self) -> Option<Value> {
        let (block, index) = self.waiting.as_ref()?;
        match block.insts.get(*index)?.op {
            Op::Store { value, .. } => Some(self.get(value.index())),
            _ => None,
        }
    }

    /// Gives the waiting operation its result.
    pub fn complete(&mut self, result: Value) {
        let index = &mut self.waiting.as_mut().expect("an operation waits").1;
        *index += 1;
        let done = *index - 1;
        self.set(done, result);
    }

    /// Makes concrete each temp whose expression `value_of` knows, and tells whether there was one.
    pub fn concretize(&mut self, mut value_of: impl FnMut(Expr) -> Option<u64>) -> bool {
        let mut found = false;
        for index in 0..self.waiting.as_ref().map_or(0, |waiting| waiting.1) {
            if let Some(value) = self.expressions[index].and_then(&mut value_of) {
                self.set(index, Value::Concrete(value));
                found = true;
            }
        }
        found
    }

    pub fn save(&self) -> Option<Suspended> {
        let (block, done) = self.waiting.clone()?;
        Some(Suspended {
            block,
            temps: (0..done).map(|index| self.get(index)).collect(),
        })
    }

    pub fn restore(&mut self, saved: Option<&Suspended>) {
        self.waiting = saved.map(|saved| (saved.block.clone(), saved.temps.len()));
        for (index, &value) in saved.iter().flat_map(|saved| &saved.temps).enumerate() {
            self.set(index, value);
        }
    }
}
