//! The path condition in steps: what one visit to one line asked of one sort of input.

use crate::Line;
use crate::describe::Context;
use crate::fact::Fact;
use crate::prover::Prover;
use crate::source::Hints;
use chef_engine::InputKind;
use chef_engine::inquiry::{Condition, Route};
use chef_expr::Expr;

use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sort {
    /// On bytes with no name.
    Size,
    /// On Unicode text, while it is being made, which is when an interpreter chooses how to store it.
    Storage,
    Text,
    /// On numbers and booleans, and perhaps on text too.
    Number,
}

pub struct Step {
    pub sort: Sort,
    pub position: u32,
    /// The numbers of its conditions among the route's.
    pub members: Vec<usize>,
    pub conditions: Vec<Expr>,
    /// Just what it says, given the earlier steps; `None` until that is needed.
    pub fact: Option<Fact>,
}

pub struct Steps<'a> {
    pub route: &'a Route,
    pub lines: &'a [Line],
    pub all: Vec<Step>,
    /// For each position, the first one of its visit to a line.
    visits: Vec<u32>,
}

impl<'a> Steps<'a> {
    pub fn new(prover: &mut Prover, route: &'a Route, lines: &'a [Line]) -> Steps<'a> {
        let mut visits = Vec::new();
        for run in route.line_at.chunk_by(|a, b| a == b) {
            visits.resize(visits.len() + run.len(), visits.len() as u32);
        }
        let mut groups = BTreeMap::<_, Vec<usize>>::new();
        for (number, condition) in route.conditions.iter().enumerate() {
            let key = (
                visits[condition.position as usize],
                sort_of(prover, condition),
            );
            groups.entry(key).or_default().push(number);
        }
        let step = |((position, sort), members): (_, Vec<usize>)| Step {
            sort,
            position,
            conditions: members
                .iter()
                .map(|&it| route.conditions[it].expr)
                .collect(),
            members,
            fact: None,
        };
        Steps {
            route,
            lines,
            all: groups.into_iter().map(step).collect(),
            visits,
        }
    }

    pub fn visit(&self, position: u32) -> u32 {
        self.visits[position as usize]
    }

    pub fn line(&self, position: u32) -> usize {
        self.route.line_at[position as usize] as usize
    }

    pub fn hints(&self, position: u32) -> Hints {
        Hints::of(&self.lines[self.line(position)].source)
    }

    /// A value that the program makes concrete is its own choice, even where others take its path.
    pub fn may_be_loose(&self, step: usize) -> bool {
        !(self.all[step].members.iter()).any(|&it| self.route.conditions[it].is_concretization)
    }

    /// The steps of a sort that may be let loose.
    pub fn of_sort(&self, sort: Sort) -> Vec<usize> {
        let is_wanted = |&step: &usize| self.all[step].sort == sort && self.may_be_loose(step);
        Vec::from_iter((0..self.all.len()).filter(is_wanted))
    }

    /// For lines at which a guess has proved wrong.
    pub fn give_up(&mut self, prover: &mut Prover, lines: &[usize]) {
        for number in 0..self.all.len() {
            if lines.contains(&self.line(self.all[number].position)) {
                let step = &mut self.all[number];
                step.fact = Some(prover.opaque(step.conditions.clone()));
            }
        }
    }

    /// Gives these steps their facts, while the budget lasts if `may_wait`. Their numbers must ascend.
    pub fn describe(&mut self, prover: &mut Prover, numbers: &[usize], may_wait: bool) {
        let (mut earlier, mut known) = (Vec::new(), prover.assuming(&[]));
        for number in 0..numbers.last().map_or(0, |last| last + 1) {
            let step = &self.all[number];
            let conditions = step.conditions.clone();
            if step.fact.is_none() && numbers.binary_search(&number).is_ok() {
                let context = Context {
                    earlier: &earlier,
                    known: known.clone(),
                    model: &self.route.model,
                    numerals: &self.hints(step.position).numerals,
                };
                let fact = match step.sort {
                    Sort::Size => prover.describe_sizes(&conditions),
                    _ => prover.describe(context, &conditions),
                };
                if may_wait && prover.is_spent() {
                    return;
                }
                self.all[number].fact = Some(fact);
            }
            prover.add(&mut known, &conditions);
            // An interpreter may ask about all characters at once, which value sets cannot hold.
            if let Step {
                sort: Sort::Storage,
                fact: Some(fact),
                ..
            } = &self.all[number]
            {
                let by_character = prover.condition(fact);
                prover.add(&mut known, &[by_character]);
            }
            earlier.extend(conditions);
        }
    }
}

fn sort_of(prover: &mut Prover, condition: &Condition) -> Sort {
    let (vars, inputs) = (prover.support(condition.expr), &prover.inputs);
    let sort = |&var| match inputs.owner(var) {
        None => Sort::Size,
        Some(input) if !inputs.is_text(input) => Sort::Number,
        Some(input) if inputs.kind(input) == InputKind::Utf32 && condition.follows_input => {
            Sort::Storage
        }
        Some(_) => Sort::Text,
    };
    vars.iter().map(sort).max().unwrap_or(Sort::Text)
}
