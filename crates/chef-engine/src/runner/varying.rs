//! Gives a path a varied input at the moment when it leaves what earlier runs have seen.

use super::Runner;
use crate::path::History;
use crate::ticket::Place;
use chef_expr::{Expr, Model, Node, Support};
use chef_vm::Need;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;
use std::rc::Rc;

impl Runner {
    /// The `question` and the `byte` of a ticket for the last decision.
    pub(super) fn question(&self, history: &History) -> (u8, u8) {
        let pool = &self.path.pool;
        let Some(decision) = history.last() else {
            return (0, 0);
        };
        let question = match pool.node(decision.subject) {
            Node::Member(_, set) => FxBuildHasher.hash_one(pool.set(set)),
            // The cases of a `switch` come one after another, and each is a branch of its own.
            _ if self.need == Need::Jump => FxBuildHasher.hash_one(decision.choice()),
            _ => 0,
        };
        match pool.support(decision.subject) {
            Support::One(var) => ((question as u8).max(1), var.0 as u8),
            _ => (0, 0),
        }
    }

    pub fn mutant(&mut self) -> Option<Model> {
        self.variation.as_mut()?.mutant()
    }

    /// Says that the latest run has got through the branch of the ticket at `place`.
    pub fn note_passage(&mut self, place: &Place) {
        (self.variation.iter_mut()).for_each(|it| it.note_passage(place, self.path.model()));
    }

    /// Says whether the latest run gave a new test.
    pub fn learn(&mut self, is_test: bool) {
        if let Some(variation) = &mut self.variation {
            variation.learn(is_test.then_some(self.path.model()));
        }
    }

    /// Comes after the last decision of a ticket that has just been solved.
    pub(super) fn vary(&mut self, subject: Expr) {
        let Some(variation) = self.variation.as_mut().filter(|_| self.may_vary) else {
            return;
        };
        let path = &mut self.path;
        let (model, constraints) = (path.model().clone(), &path.state.constraints);
        if let Support::One(var) = path.pool.support(subject) {
            variation.note_letter(var, model.get(var));
        }
        let strings = path.state.inputs.strings();
        let Some(varied) = variation.propose(&model, strings, |var| constraints.domain(var)) else {
            return;
        };
        path.follow(Rc::new(varied));
        if !path.meets_relations() {
            path.follow(model);
        }
    }
}
