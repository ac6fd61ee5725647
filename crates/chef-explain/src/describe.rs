//! Finds a fact that, given the earlier conditions, says just what some later ones say.

use crate::fact::Fact;
use crate::form::Form;
use crate::form::meaning::all;
use crate::inputs::{Slice, support, var};
use crate::learn::{Question, Region};
use crate::prover::Prover;
use chef_expr::{BinOp, ByteSet, Expr, Model, Node, UnOp, Var};
use chef_solver::{Answer, Constraints};
use num_bigint::BigInt;
use std::collections::{BTreeMap, BTreeSet};

/// How many nodes of a condition's logic are read.
const LARGEST_FORMULA: usize = 4000;
/// Conditions on more bytes are not taken for a product of sets, unless they are written as one.
const WIDEST_PRODUCT: usize = 64;
/// With more conditions, those that the others imply are not looked for.
const MOST_COMPARED: usize = 24;

/// What holds before the conditions.
#[derive(Clone)]
pub struct Context<'a> {
    pub earlier: &'a [Expr],
    /// The same, with the inputs' domain.
    pub known: Constraints,
    /// An input that meets these and the conditions to describe.
    pub model: &'a Model,
    pub numerals: &'a [BigInt],
}

impl Prover {
    pub fn describe(&mut self, mut context: Context, conditions: &[Expr]) -> Fact {
        let (mut by_unit, mut others) = (BTreeMap::<Slice, Vec<_>>::new(), Vec::new());
        for part in self.conjuncts(conditions) {
            match self.unit_of(part) {
                Some(unit) => by_unit.entry(unit).or_default().push(part),
                None => others.push(part),
            }
        }
        let (mut facts, mut earlier) = (Vec::new(), Vec::new());
        for (unit, parts) in by_unit {
            let condition = all(&mut self.pool, parts);
            facts.push(self.unit_fact(&context.known, unit, condition));
            self.add(&mut context.known, &[condition]);
            earlier.push(condition);
        }
        let mut hard = Vec::new();
        for part in self.without_implied(&context, others) {
            match self.formula(&context.known, part, &mut { LARGEST_FORMULA }) {
                Some(fact) => facts.push(fact),
                None => {
                    hard.push(part);
                    continue;
                }
            }
            self.add(&mut context.known, &[part]);
            earlier.push(part);
        }
        if !hard.is_empty() {
            earlier.extend(context.earlier);
            facts.extend(self.describe_hard(context, earlier, &hard));
        }
        Fact::all(facts)
    }

    /// Conditions that are ugly one by one may be plain together.
    fn describe_hard(
        &mut self,
        context: Context,
        mut earlier: Vec<Expr>,
        parts: &[Expr],
    ) -> Vec<Fact> {
        let (whole, mut known) = (all(&mut self.pool, parts.to_vec()), context.known.clone());
        let mut guess = |prover: &mut Prover, condition| {
            let context = Context {
                earlier: &earlier,
                known: known.clone(),
                ..context
            };
            let fact = prover.guess(&context, condition);
            if fact.is_some() || condition != whole {
                prover.add(&mut known, &[condition]);
                earlier.push(condition);
            }
            fact
        };
        // Conditions on different numbers are different comparisons.
        let numbers = BTreeSet::from_iter(parts.iter().map(|&part| self.numbers_in(part)));
        if numbers.len() == 1
            && let Some(fact) = guess(self, whole)
        {
            return vec![fact];
        }
        let (mut facts, mut opaque) = (Vec::new(), Vec::new());
        for &part in parts {
            match (parts.len() > 1).then(|| guess(self, part)).flatten() {
                Some(fact) => facts.push(fact),
                None => opaque.push(part),
            }
        }
        facts.extend((!opaque.is_empty()).then(|| self.opaque(opaque)));
        facts
    }

    pub fn opaque(&mut self, conditions: Vec<Expr>) -> Fact {
        let slices = self.inputs.slices(&support(&self.pool, &conditions));
        Fact::holds(Form::Opaque(all(&mut self.pool, conditions), slices))
    }

    fn conjuncts(&mut self, conditions: &[Expr]) -> Vec<Expr> {
        let (mut pending, mut parts) =
            (Vec::from_iter(conditions.iter().rev().copied()), Vec::new());
        while let Some(condition) = pending.pop() {
            let node = self.pool.node(condition);
            let denied = node.operands().next().map(|inner| self.pool.node(inner));
            match (node, denied) {
                (Node::Binary(BinOp::And, a, b), _) => pending.extend([b, a]),
                (Node::Unary(UnOp::Not, _), Some(Node::Binary(BinOp::Or, a, b))) => {
                    pending.extend([b, a].map(|case| self.pool.not(case)));
                }
                _ => parts.push(condition),
            }
        }
        parts
    }

    fn without_implied(&mut self, context: &Context, mut parts: Vec<Expr>) -> Vec<Expr> {
        let mut index = 0;
        while index < parts.len() {
            let (part, mut known) = (parts.remove(index), context.known.clone());
            if parts.len() <= MOST_COMPARED {
                self.add(&mut known, &parts);
            }
            if !self.follows_quickly(&known, part, context.model) {
                parts.insert(index, part);
                index += 1;
            }
        }
        parts
    }

    /// The fact of a condition that is only logic over conditions on single units or on sizes.
    fn formula(&mut self, known: &Constraints, e: Expr, budget: &mut usize) -> Option<Fact> {
        *budget = budget.checked_sub(1)?;
        if let Some(unit) = self.unit_of(e) {
            return Some(self.unit_fact(known, unit, e));
        }
        Some(match self.pool.node(e) {
            Node::Unary(UnOp::Not, a) => self.formula(known, a, budget)?.negated(),
            Node::Binary(op @ (BinOp::And | BinOp::Or), ..) => {
                let (mut pending, mut parts) = (vec![e], Vec::new());
                let mut by_unit = BTreeMap::<Slice, Expr>::new();
                while let Some(part) = pending.pop() {
                    *budget = budget.checked_sub(1)?;
                    match self.pool.node(part) {
                        Node::Binary(inner, a, b) if inner == op => pending.extend([b, a]),
                        _ => match self.unit_of(part) {
                            Some(unit) => {
                                let joined = by_unit.entry(unit).or_insert(part);
                                *joined = self.pool.binary(op, *joined, part);
                            }
                            None => parts.push(part),
                        },
                    }
                }
                let parts = by_unit.into_values().chain(parts);
                let facts: Option<Vec<_>> = parts.map(|e| self.formula(known, e, budget)).collect();
                match op {
                    BinOp::And => Fact::all(facts?),
                    _ => Fact::any(facts?),
                }
            }
            _ => [Fact::FALSE, Fact::TRUE][usize::from(known.decide(&self.pool, e)?)].clone(),
        })
    }

    /// The lengths that conditions on bytes with no name have chosen.
    pub fn describe_sizes(&mut self, conditions: &[Expr]) -> Fact {
        let (known, vars) = (self.assuming(conditions), support(&self.pool, conditions));
        let inputs = self.inputs.clone();
        let is_chosen = |&input: &usize| {
            let own = inputs.size_vars(input);
            inputs.is_text(input)
                && vars.iter().any(|at| own.contains(&(at.0 as usize)))
                && own.clone().all(|at| known.pinned(var(at)).is_some())
        };
        let chosen = Vec::from_iter((0..inputs.named.len()).filter(is_chosen));
        let count: usize = chosen.iter().map(|&it| inputs.size_vars(it).len()).sum();
        let length = |input| Fact::holds(Form::Length(input, inputs.whole(input).len()));
        let rest = (count < vars.len()).then(|| all(&mut self.pool, conditions.to_vec()));
        let rest = rest.map(|condition| Fact::holds(Form::Opaque(condition, Vec::new())));
        Fact::all(chosen.into_iter().map(length).chain(rest))
    }

    /// Guesses from the condition's values, whatever its shape.
    fn guess(&mut self, context: &Context, condition: Expr) -> Option<Fact> {
        (!self.is_spent()).then_some(())?;
        // In a long chain of comparisons, what is known of other numbers only costs time.
        if let Some(numbers) = self.numbers_in(condition) {
            let earlier = self.only_about(&numbers, context.earlier.iter().copied());
            if earlier.len() < context.earlier.len() {
                let local = Context {
                    earlier: &earlier,
                    known: self.assuming(&earlier),
                    ..*context
                };
                return self.guess(&local, condition);
            }
        }
        let denial = self.pool.not(condition);
        let counterexample = match self.find(&context.known, denial, context.model) {
            Answer::Sat(model) => Some(model),
            Answer::Unsat => return Some(Fact::TRUE),
            Answer::Unknown => None,
        };
        let vars = self.support(condition);
        let as_text = |prover: &mut Prover| {
            let product = prover.product(&context.known, condition, context.model);
            let denied = |prover: &mut Prover| {
                prover.product(&context.known, denial, counterexample.as_ref()?)
            };
            product.or_else(|| Some(denied(prover)?.negated()))
        };
        let digits = ByteSet::range(b'0'..=b'9');
        let is_numeral = (vars.iter()).all(|&at| context.known.domain(at).is_subset(&digits));
        if !is_numeral && let Some(fact) = as_text(self) {
            return Some(fact);
        }
        let learnt = self.guess_numbers(context, condition, counterexample.clone());
        learnt.or_else(|| is_numeral.then(|| as_text(self))?)
    }

    fn guess_numbers(
        &mut self,
        context: &Context,
        condition: Expr,
        other: Option<Model>,
    ) -> Option<Fact> {
        let inputs = self.inputs.clone();
        let slices = inputs.slices(&self.support(condition));
        let is_concerned = |at: &Var| {
            slices
                .iter()
                .any(|&it| inputs.vars(it).contains(&(at.0 as usize)))
        };
        let mut related = [&self.domain, context.earlier].concat();
        related.retain(|&e| self.support(e).iter().any(is_concerned));
        let region = |last, model| Region {
            conditions: [&related[..], &[last]].concat(),
            model,
        };
        let denial = self.pool.not(condition);
        self.learn(&Question {
            known: &context.known,
            yes: vec![region(condition, context.model.clone())],
            no: vec![region(denial, other?)],
            slices: slices.clone(),
            numerals: context.numerals,
        })
    }

    /// The fact of a condition that asks each byte to be in a set of its own. `model` meets it.
    fn product(&mut self, known: &Constraints, condition: Expr, model: &Model) -> Option<Fact> {
        let vars = self.support(condition);
        let is_text = vars.iter().all(|&at| self.inputs.unit_of(at).is_some());
        (is_text && vars.len() <= WIDEST_PRODUCT).then_some(())?;
        let (mut trial, mut members) = (model.clone(), Vec::new());
        for &at in vars.iter() {
            let possible = known.domain(at).iter();
            let set = ByteSet::from_iter(possible.filter(|&byte| {
                trial.set(at, byte);
                self.meets(&trial, &[condition])
            }));
            trial.set(at, model.get(at));
            if set != known.domain(at) {
                members.push(self.pool.member(at, set));
            }
        }
        let product = all(&mut self.pool, members);
        for (premise, claim) in [(product, condition), (condition, product)] {
            let mut known = known.clone();
            self.add(&mut known, &[premise]);
            self.proves(&known, claim, model).then_some(())?;
        }
        self.formula(known, product, &mut { LARGEST_FORMULA })
    }
}
