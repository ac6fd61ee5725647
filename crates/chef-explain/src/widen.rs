//! Drops what only concerns the interpreter.
//!
//! Some steps are let loose while the others hold, and the inputs that this admits are run. Where
//! they all take the test's path, the steps said nothing about the program. Where some leave it,
//! the line at which they do gets a fact that rules them out, in the steps' place.

use crate::describe::Context;
use crate::fact::Fact;
use crate::form::print::Printer;
use crate::inputs::support;
use crate::learn::{Question, Region};
use crate::prover::Prover;
use crate::results::seems_asked;
use crate::source::Hints;
use crate::steps::{Sort, Steps};
use crate::tree::{Leaver, NodeId, Plan, Tree};
use chef_engine::inquiry::Fate;
use chef_expr::Expr;
use chef_solver::{Answer, Constraints};
use std::collections::{BTreeMap, BTreeSet};

/// The runs of one sweep, with numbers loose and with text.
const NUMBER_RUNS: usize = 400;
const TEXT_RUNS: usize = 150;
const MOST_REFINEMENTS: usize = 4;
/// The most facts on text that may take the place of a step's.
const MOST_EXCLUSIONS: usize = 12;
/// A fact that admits more inputs may be so many characters longer.
const WORTH_OF_WIDTH: usize = 12;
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
        let mut widenings = Vec::from_iter(self.attempt(&self.steps.of_sort(Sort::Storage)));
        for step in self.steps.of_sort(Sort::Text).into_iter().rev() {
            if self.steps.all[step].fact != Some(Fact::TRUE) {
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
            _ => self.attempt_text(loose, &known)?,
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

    /// A line that computes a value from text keeps its own conditions, as `find` does: they say
    /// what the value is.
    fn attempt_text(&mut self, loose: &[usize], known: &Constraints) -> Option<Vec<(u32, Fact)>> {
        let (steps, first) = (&*self.steps, &self.steps.all[loose[0]]);
        let is_text = first.sort == Sort::Text;
        let is_indirect = |decided, left| is_text && steps.visit(decided) != steps.visit(left);
        let mut plan = Plan {
            most_runs: TEXT_RUNS,
            only_new: true,
            ends_at: &is_indirect,
        };
        let sweep = self.tree.sweep(self.prover, known, plan);
        (!sweep.is_cut && sweep.open.is_empty()).then_some(())?;

        let (mut facts, mut known) = (Vec::new(), known.clone());
        let own = Vec::from_iter(steps.route.conditions.iter().map(|it| it.expr));
        let own = self.prover.assuming(&own);
        let mut exclusions = Vec::new();
        for leaver in &sweep.leavers {
            if self.prover.meets(&leaver.model, &exclusions) {
                let fact = exclusion(self.prover, steps, self.tree, leaver);
                let condition = self.prover.condition(&fact);
                let holds = self.prover.proves(&own, condition, &steps.route.model);
                (holds && facts.len() < MOST_EXCLUSIONS).then_some(())?;
                exclusions.push(condition);
                facts.push((leaver.position, fact));
            }
        }
        if is_text && facts.is_empty() {
            (!seems_asked(self.prover, steps, first)).then_some(())?;
        } else if is_text {
            let new = Fact::all(facts.iter().map(|it| it.1.clone()));
            let [new, old] = [&new, first.fact.as_ref()?].map(|fact| length(self.prover, fact));
            let is_wider =
                sweep.stayers > 1 || facts.iter().any(|it| steps.visit(it.0) != first.position);
            let allowance = if is_wider { WORTH_OF_WIDTH } else { 0 };
            (new? < old.unwrap_or(usize::MAX).saturating_add(allowance)).then_some(())?;
        }
        self.prover.add(&mut known, &exclusions);
        (plan.only_new, plan.ends_at) = (false, &|_, _| true);
        let sweep = self.tree.sweep(self.prover, &known, plan);
        let is_worthwhile = sweep.open.is_empty() || facts.is_empty() || !is_text;
        (sweep.leavers.is_empty() && is_worthwhile).then_some(facts)
    }

    fn attempt_numbers(
        &mut self,
        loose: &[usize],
        pinned: &[Expr],
        known: &Constraints,
    ) -> Option<Widening> {
        let mut plan = Plan {
            most_runs: NUMBER_RUNS,
            only_new: true,
            ends_at: &|_, _| false,
        };
        let sweep = self.tree.sweep(self.prover, known, plan);
        // A step whose other side is unknown may well matter.
        let is_settled = |step: &usize| {
            !(self.steps.all[*step].members.iter()).any(|it| sweep.open.contains(it))
        };
        let (settled, unsettled): (Vec<_>, Vec<_>) = loose.iter().copied().partition(is_settled);
        if !unsettled.is_empty() {
            self.steps.describe(self.prover, &unsettled, true);
            return self.attempt(&settled);
        }

        let (mut leavers, mut facts) = (BTreeMap::<u32, Vec<Leaver>>::new(), BTreeMap::new());
        let mut new = sweep.leavers;
        plan.only_new = false;
        for _ in 0..MOST_REFINEMENTS {
            let positions = BTreeSet::from_iter(new.iter().map(|leaver| leaver.position));
            (new.into_iter()).for_each(|it| leavers.entry(it.position).or_default().push(it));
            for position in positions {
                let question = (position, &leavers[&position][..]);
                facts.insert(position, self.separate(question, loose, pinned, known)?);
            }
            let conditions = Vec::from_iter(facts.values().map(|it| self.prover.condition(it)));
            let mut known = known.clone();
            self.prover.add(&mut known, &conditions);
            new = self.tree.sweep(self.prover, &known, plan).leavers;
            if new.is_empty() {
                return Some(Widening {
                    sort: self.steps.all[loose[0]].sort,
                    steps: loose.to_vec(),
                    facts: facts.into_iter().collect(),
                });
            }
        }
        None
    }

    /// A fact that holds of the inputs that get past a position, and not of those that leave there.
    fn separate(
        &mut self,
        (position, leavers): (u32, &[Leaver]),
        loose: &[usize],
        pinned: &[Expr],
        known: &Constraints,
    ) -> Option<Fact> {
        let tree = &*self.tree;
        let conditions = |way: &[NodeId]| Vec::from_iter(way.iter().map(|&it| tree.edge(it).expr));
        let (mut yes, mut ends) = (Vec::new(), BTreeSet::new());
        for (number, node) in tree.nodes.iter().enumerate() {
            let gets_past = match node.fate {
                Some(Fate::Leaves(last)) => last > position,
                fate => fate == Some(Fate::Stays),
            };
            if gets_past && self.prover.meets(&node.model, pinned) {
                let mut way = tree.way_to(number);
                way.retain(|&it| tree.edge(it).position <= position);
                if ends.insert(way.last().copied()) {
                    yes.push(Region {
                        conditions: conditions(&way),
                        model: (*node.model).clone(),
                    });
                }
            }
        }
        let mut no = Vec::from_iter(leavers.iter().map(|leaver| Region {
            conditions: conditions(&tree.way_to(leaver.node)),
            model: leaver.model.clone(),
        }));
        no.sort_by_key(|region| region.conditions.len());

        // Most often the inputs that the last decisions are about suffice.
        let mut subjects = Vec::from_iter(no.iter().filter_map(|it| it.conditions.last().copied()));
        let near = self
            .prover
            .inputs
            .slices(&support(&self.prover.pool, &subjects));
        subjects.extend(
            loose
                .iter()
                .flat_map(|&step| &self.steps.all[step].conditions),
        );
        let far = self
            .prover
            .inputs
            .slices(&support(&self.prover.pool, &subjects));
        let mut question = Question {
            known,
            yes,
            no,
            slices: near,
            numerals: &self.steps.hints(position).numerals,
        };
        self.prover.learn(&question).or_else(|| {
            (std::mem::replace(&mut question.slices, far) != question.slices).then_some(())?;
            self.prover.learn(&question)
        })
    }
}

/// The opposite of what a path decided on the line at which it left, or else of its last decision.
fn exclusion(prover: &mut Prover, steps: &Steps, tree: &Tree, leaver: &Leaver) -> Fact {
    let edges = Vec::from_iter(tree.way_to(leaver.node).into_iter().map(|it| tree.edge(it)));
    let before = edges.partition_point(|edge| edge.position < steps.visit(leaver.position));
    let conditions = Vec::from_iter(edges.iter().map(|edge| edge.expr));
    let (earlier, own) = conditions.split_at(before.min(edges.len().saturating_sub(1)));
    let context = Context {
        earlier,
        known: prover.assuming(earlier),
        model: &leaver.model,
        numerals: &steps.hints(leaver.position).numerals,
    };
    let known = context.known.clone();
    let mut parts = prover.describe(context, own).into_parts();
    // What the other parts imply would only make the opposite longer.
    for index in (0..parts.len()).rev() {
        let (part, mut known) = (parts.remove(index), known.clone());
        let [claim, others] = [&part, &Fact::All(parts.clone())].map(|it| prover.condition(it));
        prover.add(&mut known, &[others]);
        if !prover.proves(&known, claim, &leaver.model) {
            parts.insert(index, part);
        }
    }
    Fact::all(parts).negated()
}

/// That of its text; `None` if it cannot be written out.
fn length(prover: &mut Prover, fact: &Fact) -> Option<usize> {
    let forms = prover.forms(fact, &Hints::default());
    let printer = Printer::new(&prover.inputs);
    let length = forms.iter().map(|form| printer.item(form).len() + 2).sum();
    (!printer.has_abridged.get()).then_some(length)
}
