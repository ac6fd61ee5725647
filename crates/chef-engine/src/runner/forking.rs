//! Decisions. A path follows its model and leaves a ticket for the other side; a replay takes its
//! decisions from the ticket instead, and leaves none.

use super::{End, Runner};
use crate::path::{Choice, History};
use crate::ticket::Errand;
use crate::{Cause, Misfit};
use chef_expr::{BinOp, Expr, Support, Width};
use chef_vm::{Context, Slot, Value};
use std::time::Instant;

impl Runner {
    pub(super) fn supply_value(&mut self, expr: Expr) -> Result<(), End> {
        let value = self.resolve(expr)?;
        self.process.machine.supply(expr, value);
        Ok(())
    }

    /// Gives `expr` one value and leaves a ticket for all the others.
    pub(super) fn resolve(&mut self, expr: Expr) -> Result<u64, End> {
        if self.path.state.finished.is_some() {
            return Ok(self.path.evaluate(expr));
        }
        self.latest_branch = Some((self.process.tracked(Slot::HLPC), expr));
        self.charge_for_intervals(expr);
        // A value that is left once a replay has ruled others out is no branch of its own.
        let mut is_new = true;
        let value = loop {
            if let Some(value) = self.implied_value(expr) {
                match self.path.pool.support(expr) {
                    Support::Many => self.path.branches.intervals += u64::from(is_new),
                    _ => self.path.branches.value_sets += u64::from(is_new),
                }
                break value;
            }
            is_new = false;
            self.offer_checkpoint();
            let [hlpc, node] = [Slot::HLPC, Slot::PATH_HASH].map(|slot| self.process.tracked(slot));
            self.path.state.visits.note(hlpc, node);
            let (stack, pc) = (self.stack_pointer(), self.process.machine.cpu.rip);
            let about = self.path.pool.support(expr);
            self.path.state.callers.note(node, stack, pc, about);
            let decided = if !self.is_retracing() {
                Some(self.fork(expr))
            } else {
                self.replayed(expr)?
            };
            if let Some(value) = decided {
                break value;
            }
        };
        let step = self.process.machine.cpu.rip.rotate_left(32) ^ value;
        let hash = &mut self.path.state.native_hash;
        *hash = (hash.rotate_left(23) ^ step).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        Ok(value)
    }

    /// The value of `expr`, if the constraints show on the spot that it has only one.
    pub(super) fn implied_value(&mut self, expr: Expr) -> Option<u64> {
        if self.path.pool.width(expr) == Width::BOOL {
            return self
                .path
                .state
                .constraints
                .decide(&self.path.pool, expr)
                .map(u64::from);
        }
        self.path.known_value(expr).or_else(|| {
            let value = self.path.evaluate(expr);
            let equal = self.equals(expr, value);
            self.path
                .state
                .constraints
                .decide(&self.path.pool, equal)
                .map(|_| value)
        })
    }

    pub(super) fn equals(&mut self, expr: Expr, value: u64) -> Expr {
        let pool = &mut self.path.pool;
        match (pool.width(expr), value) {
            (Width::BOOL, 0) => pool.not(expr),
            (Width::BOOL, _) => expr,
            _ => pool.binary_constant(BinOp::Eq, expr, value),
        }
    }

    /// Whether the path is on ground that an earlier run has covered, here or in another worker.
    pub(super) fn is_retracing(&self) -> bool {
        !self.replay.is_empty() || self.guide.is_some()
    }

    fn fork(&mut self, expr: Expr) -> u64 {
        self.budgets.forks += 1;
        self.watch.look(self.path.model());
        self.path.branches.forked += 1;
        let value = self.path.evaluate(expr);
        let history = self.after(expr, Choice::Is(value));
        let side = value == 0 && self.path.pool.width(expr) == Width::BOOL;
        self.leave_ticket(history.clone(), Errand::Turn, side);
        self.path.advance(history);
        value
    }

    /// The path's history with one more decision.
    fn after(&mut self, subject: Expr, choice: Choice) -> History {
        let condition = match choice {
            Choice::Is(value) => Some(self.equals(subject, value)),
            Choice::IsNot(value) => {
                let equal = self.equals(subject, value);
                Some(self.path.pool.not(equal))
            }
            Choice::AtMost(_) | Choice::Region(_) => None,
        };
        self.path.state.history.then(subject, condition, choice)
    }

    pub(super) fn decide(&mut self, subject: Expr, choice: Choice) {
        let history = self.after(subject, choice);
        self.path.advance(history);
    }

    /// What a retracing path decides next, unless its model settles that.
    pub(super) fn next_choice(&self) -> Option<Choice> {
        match self.replay.last() {
            Some(history) => history.last().map(|decision| decision.choice()),
            None => self
                .guide
                .as_ref()?
                .pin_at(self.path.state.history.depth() + 1),
        }
    }

    /// Takes the next decision of the replay, which must be about `subject`.
    pub(super) fn replayed(&mut self, subject: Expr) -> Result<Option<u64>, End> {
        // An earlier run has counted the branches on the way here.
        self.path.branches = Default::default();
        let Some(history) = self.replay.pop() else {
            return self.guided(subject);
        };
        let decision = history
            .last()
            .filter(|decision| decision.subject == subject);
        let value = decision
            .map(|decision| decision.choice().value())
            .ok_or_else(|| self.mismatch())?;
        self.path.advance(history);
        if self.replay.is_empty() {
            self.new_from = self.new_from.max(self.instructions());
            // An earlier run has counted what the kernel noticed on the way here.
            self.take_notices();
            self.vary(subject);
        }
        Ok(value)
    }

    pub(super) fn supply_upper_bound(&mut self, expr: Expr) -> Result<(), End> {
        let bound = match self.path.known_value(expr) {
            Some(value) => value,
            None if self.is_retracing() => self.replayed(expr)?.ok_or_else(|| self.mismatch())?,
            None => {
                let began = Instant::now();
                let (hint, path) = (self.path.model().clone(), &mut self.path);
                let bound = self.solver.upper_bound(
                    &mut path.pool,
                    &path.state.constraints,
                    expr,
                    &hint,
                )?;
                self.profile_upper_bound(began);
                self.decide(expr, Choice::AtMost(bound));
                bound
            }
        };
        self.process.machine.supply_result(Value::Concrete(bound));
        Ok(())
    }

    /// Gives `expr` one value and gives up the others.
    pub(super) fn concretize(&mut self, expr: Expr) -> Result<u64, End> {
        if self.path.state.finished.is_some() {
            return Ok(self.path.evaluate(expr));
        }
        if let Some(value) = self.implied_value(expr) {
            return Ok(value);
        }
        if self.is_retracing() {
            return self.replayed(expr)?.ok_or_else(|| self.mismatch());
        }
        let value = self.path.evaluate(expr);
        self.decide(expr, Choice::Is(value));
        self.statistics
            .narrow(Cause::Concretization, self.describe(&self.place()));
        Ok(value)
    }

    /// Keeps only the inputs for which `condition` holds. If the model is not one of them, a
    /// ticket takes the path's place.
    pub(super) fn assume(&mut self, condition: Expr) -> Result<(), End> {
        match self.implied_value(condition) {
            Some(0) => Err(self.fail_assumption()),
            Some(_) => Ok(()),
            None if self.is_retracing() => self.replayed(condition).map(drop),
            None if self.path.evaluate(condition) == 1 => {
                self.decide(condition, Choice::Is(1));
                Ok(())
            }
            None => {
                let history = self.after(condition, Choice::Is(0));
                self.leave_ticket(history, Errand::Turn, true);
                Err(self.fail_assumption())
            }
        }
    }

    pub(super) fn fail_assumption(&mut self) -> End {
        if let Some(given) = &mut self.given {
            (given.misfit, given.gap) = (Some(Misfit::Assumption), None);
        }
        End::Dropped
    }
}
