//! Drops what only concerns the interpreter.
//!
//! Some steps are let loose while the others hold, and the inputs that this admits are run. Where
//! they all take the test's path, the steps said nothing about the program. Where some leave it,
//! the line at which they do gets a fact that rules them out, in the steps' place.

mod numbers;
mod text;

use crate::fact::Fact;
use crate::form::Term;
use crate::inputs::support;
use crate::prover::Prover;
use crate::steps::{Sort, Steps};
use crate::tree::Tree;
use chef_engine::inquiry::Fate;
use chef_expr::Expr;
use chef_solver::{Answer, Constraints};
use std::collections::BTreeSet;

/// How many of a step's conditions are turned to see whether its line branches on them.
const MOST_TURNS: usize = 6;

/// Facts, each with its position, that take the place of some steps' own.
pub struct Widening {
    pub sort: Sort,
    pub steps: Vec<usize>,
    pub facts: Vec<(u32, Fact)>,
}

pub struct Widener<'a, 'b> {
    pub prover: &'a mut Prover,
    pub steps: &'a mut Steps<'b>,
    pub tree: &'a mut Tree<'b>,
    /// What holds each step in place while others are loose.
    pub pins: Vec<Option<Vec<Expr>>>,
    /// Work for the first steps that turn out not to be widened.
    pub reserve: u64,
}

impl Widener<'_, '_> {
    /// First all numbers together, then those that share conditions, then step by step.
    pub fn widen_numbers(&mut self) -> Vec<Widening> {
        let all = self.steps.of_sort(Sort::Number);
        if let Some(widening) = self.attempt(&all) {
            return vec![widening];
        }
        let (groups, mut widenings) = (self.related(&all), Vec::new());
        for group in &groups {
            match (groups.len() > 1).then(|| self.attempt(group)).flatten() {
                Some(widening) => widenings.push(widening),
                None if group.len() == 1 => {}
                None => {
                    self.steps.describe(self.prover, group, true);
                    widenings.extend(group.iter().filter_map(|&step| self.attempt(&[step])));
                }
            }
        }
        widenings
    }

    /// The latest first, since a path often ends by formatting a message.
    pub fn widen_text(&mut self) -> Vec<Widening> {
        let (storage, all) = (self.steps.of_sort(Sort::Storage), &self.steps.all);
        let is_about_width = |&step: &usize| {
            storage.contains(&step)
                || all[step].sort == Sort::Text
                    && self.steps.may_be_loose(step)
                    && all[step].fact.as_ref().is_some_and(is_width)
        };
        let widths = Vec::from_iter(
            (*storage.first().unwrap_or(&all.len())..all.len()).filter(is_about_width),
        );
        let first = (widths != storage).then(|| self.attempt(&widths)).flatten();
        let mut widenings = Vec::from_iter(first.or_else(|| self.attempt(&storage)));
        let done = widenings.first().map_or(Vec::new(), |it| it.steps.clone());
        for step in self.steps.of_sort(Sort::Text).into_iter().rev() {
            if self.steps.all[step].fact != Some(Fact::TRUE) && !done.contains(&step) {
                widenings.extend(self.attempt(&[step]));
            }
        }
        widenings
    }

    fn related(&mut self, steps: &[usize]) -> Vec<Vec<usize>> {
        let mut groups: Vec<(BTreeSet<usize>, Vec<usize>)> = Vec::new();
        for &step in steps {
            let vars = support(&self.prover.pool, &self.steps.all[step].conditions);
            let mut inputs =
                BTreeSet::from_iter(vars.iter().filter_map(|&it| self.prover.inputs.owner(it)));
            let (own, mut members) = (inputs.clone(), vec![step]);
            for (more, steps) in groups.extract_if(.., |group| !group.0.is_disjoint(&own)) {
                inputs.extend(more);
                members.extend(steps);
            }
            members.sort_unstable();
            groups.push((inputs, members));
        }
        groups.into_iter().map(|group| group.1).collect()
    }

    /// The conditions of all steps but the loose ones.
    fn pinned(&mut self, loose: &[usize]) -> Vec<Expr> {
        let mut pinned = Vec::new();
        for (number, step) in self.steps.all.iter().enumerate() {
            if loose.binary_search(&number).is_err() {
                let pin = step.fact.as_ref().map(|fact| {
                    &*self.pins[number].get_or_insert_with(|| vec![self.prover.condition(fact)])
                });
                pinned.extend(pin.unwrap_or(&step.conditions));
            }
        }
        pinned
    }

    fn attempt(&mut self, loose: &[usize]) -> Option<Widening> {
        let sort = self.steps.all[*loose.first()?].sort;
        (!self.prover.is_spent()).then_some(())?;
        let pinned = self.pinned(loose);
        let known = self.prover.assuming(&pinned);
        let facts = match loose {
            &[step] if self.is_implied(&known, step) => {
                (!self.branches(step)).then_some(())?;
                self.pins[step] = Some(Vec::new());
                Vec::new()
            }
            _ if sort == Sort::Number => return self.attempt_numbers(loose, &pinned, &known),
            _ if sort == Sort::Storage => match self.attempt_numbers(loose, &pinned, &known) {
                None => self.attempt_text(loose, &known)?,
                learnt => return learnt,
            },
            _ => match self.attempt_text(loose, &known) {
                Some(facts) => facts,
                None => self.attempt_digits(loose[0], pinned)?,
            },
        };
        let steps = loose.to_vec();
        Some(Widening { sort, steps, facts })
    }

    fn is_implied(&mut self, known: &Constraints, step: usize) -> bool {
        let (conditions, model) = (&self.steps.all[step].conditions, &self.steps.route.model);
        conditions
            .iter()
            .all(|&it| self.prover.proves(known, it, model))
    }

    /// Whether an input that fails one of the step's conditions may leave the path on that very line.
    fn branches(&mut self, step: usize) -> bool {
        let (route, step) = (self.steps.route, &self.steps.all[step]);
        let conditions = Vec::from_iter(route.conditions.iter().map(|it| it.expr));
        step.members.iter().take(MOST_TURNS).any(|&number| {
            let known = self.prover.assuming(&conditions[..number]);
            let leaf = match self.prover.refute(&known, conditions[number], &route.model) {
                Answer::Sat(model) => self.tree.run(self.prover, model, number),
                Answer::Unsat => return false,
                Answer::Unknown => None,
            };
            match leaf.and_then(|leaf| self.tree.nodes[leaf].fate) {
                Some(Fate::Leaves(position)) => self.steps.visit(position) == step.position,
                fate => fate != Some(Fate::Stays),
            }
        })
    }
}

/// Whether a fact has to do with how many bytes a character takes, as when one is made a string.
fn is_width(fact: &Fact) -> bool {
    match fact {
        Fact::Within(Term::Unit(_), set) => set
            .cuts()
            .iter()
            .any(|cut| cut.bits() > 7 && cut.magnitude().count_ones() == 1),
        Fact::Within(..) => false,
        Fact::All(facts) | Fact::Any(facts) => facts.iter().any(is_width),
    }
}
