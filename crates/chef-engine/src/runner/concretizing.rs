//! Lets a path go on with the values of its model.

use super::Runner;
use chef_expr::{Expr, Pool, Support, Var};
use rustc_hash::FxHashMap;

/// Finds the expressions in which one of some bytes occurs.
struct Marks {
    /// In rising order; never empty.
    bytes: Vec<Var>,
    known: FxHashMap<Expr, bool>,
}

impl Marks {
    fn quick_answer(&self, pool: &Pool, expr: Expr) -> Option<bool> {
        match pool.support(expr) {
            Support::Many if pool.last_var(expr) >= self.bytes[0] => self.known.get(&expr).copied(),
            Support::One(byte) => Some(self.bytes.binary_search(&byte).is_ok()),
            _ => Some(false),
        }
    }

    fn is_in(&mut self, pool: &Pool, root: Expr) -> bool {
        let mut stack = Vec::new();
        loop {
            if let Some(answer) = self.quick_answer(pool, root) {
                return answer;
            }
            let expr = stack.pop().unwrap_or(root);
            let operands = || pool.node(expr).operands();
            match operands().find(|&operand| self.quick_answer(pool, operand).is_none()) {
                Some(open) => stack.extend([expr, open]),
                None => {
                    let is_marked = operands().any(|it| self.quick_answer(pool, it) == Some(true));
                    self.known.insert(expr, is_marked);
                }
            }
        }
    }
}

impl Runner {
    pub(super) fn concretize_all(&mut self) {
        let path = &mut self.path;
        (self.process.machine).concretize(|expr| Some(path.evaluate(expr)));
    }

    /// What depends on an open byte without a name stays symbolic. An interpreter marks stand-ins
    /// with such a byte, and would take them for real values.
    pub(super) fn concretize_machine(&mut self) {
        let state = &self.path.state;
        let unnamed = state.inputs.unnamed_bytes().map(|byte| Var(byte as u32));
        let bytes = Vec::from_iter(unnamed.filter(|&it| state.constraints.pinned(it).is_none()));
        if bytes.is_empty() || self.is_native() {
            return self.concretize_all();
        }
        let (path, known) = (&mut self.path, FxHashMap::default());
        let mut marks = Marks { bytes, known };
        (self.process.machine)
            .concretize(|expr| (!marks.is_in(&path.pool, expr)).then(|| path.evaluate(expr)));
    }
}
