//! Notes where paths pass and fail assumptions, and which inputs those are about.

use super::Runner;
use chef_expr::{Expr, Node};
use chef_vm::{Slot, Value};
use rustc_hash::FxHashSet;

impl Runner {
    pub(super) fn note_assumption(&mut self, condition: Value, has_passed: bool) {
        let hlpc = self.process.tracked(Slot::HLPC);
        let key = match hlpc {
            0 => self.process.machine.cpu.rip,
            _ => hlpc,
        };
        let has_outcome = self.assumptions.has_outcome;
        let site = self.assumptions.sites.entry(key).or_default();
        site.was_passed |= has_passed;
        if has_passed || site.was_passed && has_outcome {
            return;
        }
        let mut site = std::mem::take(site);
        site.place.get_or_insert_with(|| self.location());
        // An interpreter has branched on the condition by now, and passes on only the result.
        let subject = match condition {
            Value::Symbolic(expr) => Some(expr),
            Value::Concrete(_) => (self.latest_branch)
                .filter(|branch| self.sources.locate(branch.0) == self.sources.locate(hlpc))
                .map(|branch| branch.1),
        };
        let bytes = subject.map(|expr| self.bytes_of(expr));
        let is_concerned = |byte| bytes.as_ref().is_none_or(|bytes| bytes.contains(&byte));
        let names = self.path.state.inputs.names_with(is_concerned);
        match bytes {
            Some(_) => site.inputs.extend(names.map(Into::into)),
            None => site.earlier_inputs.extend(names.map(Into::into)),
        }
        self.assumptions.sites.insert(key, site);
    }

    fn bytes_of(&self, expr: Expr) -> FxHashSet<usize> {
        let (mut pending, mut seen) = (vec![expr], FxHashSet::default());
        let mut bytes = FxHashSet::default();
        while let Some(expr) = pending.pop() {
            match self.path.pool.node(expr) {
                Node::Var(var) | Node::Member(var, _) => _ = bytes.insert(var.0 as usize),
                node => pending.extend(node.operands().filter(|&operand| seen.insert(operand))),
            }
        }
        bytes
    }
}
