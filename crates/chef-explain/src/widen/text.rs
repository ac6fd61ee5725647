//! Widens steps on text, by ruling out just what the inputs that leave the path have decided.

use super::Widener;
use crate::describe::Context;
use crate::fact::Fact;
use crate::form::Term;
use crate::form::print::Printer;
use crate::prover::Prover;
use crate::ranges::Ranges;
use crate::results::seems_asked;
use crate::source::Hints;
use crate::steps::{Sort, Steps};
use crate::tree::{Leaver, Plan, Tree};
use chef_expr::Expr;
use chef_solver::Constraints;

/// The runs of one sweep.
const TEXT_RUNS: usize = 150;
/// The most facts on text that may take the place of a step's.
const MOST_EXCLUSIONS: usize = 12;
/// A fact that admits more inputs may be so many characters longer.
const WORTH_OF_WIDTH: usize = 12;

impl Widener<'_, '_> {
    /// A parser of numbers may tell digits apart for its own ends, such as to see an overflow. So
    /// any digits are allowed, and what the program asks of their number is learnt.
    pub(super) fn attempt_digits(
        &mut self,
        step: usize,
        mut pinned: Vec<Expr>,
    ) -> Option<Vec<(u32, Fact)>> {
        let (old, digits) = (
            self.steps.all[step].fact.clone()?,
            Ranges::between(b'0', b'9'),
        );
        let mut parts = old.clone().into_parts();
        let mut has_changed = false;
        for part in &mut parts {
            if let Fact::Within(Term::Unit(_), set) = part
                && set.is_subset(&digits)
                && set.single().is_none()
            {
                has_changed |= std::mem::replace(set, digits.clone()) != digits;
            }
        }
        has_changed.then_some(())?;
        parts.retain(|part| !matches!(part, Fact::Within(term, _) if !term.decimals().is_empty()));
        let relaxed = Fact::all(parts);
        pinned.push(self.prover.condition(&relaxed));
        let known = self.prover.assuming(&pinned);
        let mut facts = self.attempt_numbers(&[step], &pinned, &known)?.facts;
        facts.insert(0, (self.steps.all[step].position, relaxed));
        let new = Fact::all(facts.iter().map(|it| it.1.clone()));
        (length(self.prover, &new)? < length(self.prover, &old)?).then_some(facts)
    }
    /// A line that computes a value from text keeps its own conditions, as `find` does: they say
    /// what the value is.
    pub(super) fn attempt_text(
        &mut self,
        loose: &[usize],
        known: &Constraints,
    ) -> Option<Vec<(u32, Fact)>> {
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
            let here = facts
                .iter()
                .filter(|it| steps.visit(it.0) == first.position);
            let new = Fact::all(here.map(|it| it.1.clone()));
            let [new, old] = [&new, first.fact.as_ref()?].map(|fact| length(self.prover, fact));
            let is_wider =
                sweep.stayers > 1 || facts.iter().any(|it| steps.visit(it.0) != first.position);
            let new = new?;
            (old.is_none_or(|old| is_wider && new < old + WORTH_OF_WIDTH)).then_some(())?;
        }
        self.prover.add(&mut known, &exclusions);
        (plan.only_new, plan.ends_at) = (false, &|_, _| true);
        let sweep = self.tree.sweep(self.prover, &known, plan);
        let is_worthwhile = sweep.open.is_empty() || facts.is_empty() || !is_text;
        (sweep.leavers.is_empty() && is_worthwhile).then_some(facts)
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
