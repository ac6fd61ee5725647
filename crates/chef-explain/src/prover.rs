//! The solver and the evaluator under one budget. Work is counted, so the same test always gets
//! the same explanation.

use crate::diagrams::{Diagrams, MOST_BYTES};
use crate::fact::Fact;
use crate::form::Form;
use crate::form::meaning::{Meaning, all};
use crate::inputs::{Inputs, support};
use crate::source::Hints;
use crate::wording::Wording;
use chef_engine::Error;
use chef_expr::{Evaluator, Expr, Model, Pool, Var};
use chef_solver::{Answer, Constraints, Effort, Solver};

use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::rc::Rc;

/// In the solver's units of about a nanosecond.
const EVALUATION_WORK: u64 = 25;
const CONDITION_WORK: u64 = 200;
/// Past the budget, queries that need no Z3 get this much more.
const GRACE: u64 = 300_000_000;

/// With more conditions on several bytes, the solver's slice of them is often needlessly large.
const FEW_RELATIONS: usize = 16;

pub struct Prover {
    pub pool: Pool,
    pub inputs: Rc<Inputs>,
    pub evaluator: Evaluator,
    /// What makes the bytes values of their kinds.
    pub domain: Vec<Expr>,
    /// The first failure of the solver or the engine. From then on nothing is decided.
    pub error: Option<Error>,
    solver: Solver,
    /// `None` for a long input.
    diagrams: Option<Diagrams>,
    supports: FxHashMap<Expr, Rc<[Var]>>,
    charged: u64,
    limit: u64,
}

impl Prover {
    pub fn new(mut pool: Pool, inputs: Inputs, z3_library: PathBuf) -> Prover {
        Prover {
            domain: inputs.domain(&mut pool),
            diagrams: (inputs.model.len() <= MOST_BYTES).then(|| Diagrams::new(&inputs)),
            pool,
            inputs: Rc::new(inputs),
            evaluator: Evaluator::new(),
            error: None,
            solver: Solver::new(z3_library),
            supports: FxHashMap::default(),
            charged: 0,
            limit: 0,
        }
    }

    fn spent(&self) -> u64 {
        let diagrams = self.diagrams.as_ref().map_or(0, |diagrams| diagrams.work);
        self.charged + diagrams + self.solver.work() + self.evaluator.computed() * EVALUATION_WORK
    }

    /// Replaces what is left of the budget.
    pub fn allow(&mut self, work: u64) {
        self.limit = self.spent() + work;
    }

    pub fn left(&self) -> u64 {
        self.limit.saturating_sub(self.spent())
    }

    pub fn charge(&mut self, work: u64) {
        self.charged += work;
    }

    pub fn is_spent(&self) -> bool {
        self.spent() >= self.limit || self.error.is_some()
    }

    pub fn meaning(&mut self) -> Meaning<'_> {
        let (pool, inputs) = (&mut self.pool, &*self.inputs);
        Meaning { pool, inputs }
    }

    pub fn forms(&mut self, fact: &Fact, hints: &Hints) -> Vec<Form> {
        let meaning = self.meaning();
        Wording { meaning, hints }.forms(fact)
    }

    pub fn conditions(&mut self, forms: &[Form]) -> Vec<Expr> {
        (self.meaning().forms(forms)).expect("facts are made of terms that have a meaning")
    }

    pub fn condition(&mut self, fact: &Fact) -> Expr {
        let forms = self.forms(fact, &Hints::default());
        let conditions = self.conditions(&forms);
        all(&mut self.pool, conditions)
    }

    pub fn support(&mut self, e: Expr) -> Rc<[Var]> {
        let compute = || support(&self.pool, &[e]).into();
        self.supports.entry(e).or_insert_with(compute).clone()
    }

    pub fn add(&mut self, known: &mut Constraints, conditions: &[Expr]) {
        self.charge(CONDITION_WORK * conditions.len() as u64);
        (conditions.iter()).for_each(|&condition| known.add(&mut self.pool, condition));
    }

    /// The domain with these conditions.
    pub fn assuming(&mut self, conditions: &[Expr]) -> Constraints {
        let mut known = Constraints::new();
        self.add(&mut known, &self.domain.clone());
        self.add(&mut known, conditions);
        known
    }

    pub fn meets(&mut self, model: &Model, conditions: &[Expr]) -> bool {
        self.evaluator.reset();
        (conditions.iter().rev()).all(|&e| self.evaluator.eval(&self.pool, model, e) != 0)
    }

    /// Looks for an input near `hint` that meets `known` and `wanted`.
    pub fn find(&mut self, known: &Constraints, wanted: Expr, hint: &Model) -> Answer {
        if known.is_contradictory() || known.decide(&self.pool, wanted) == Some(false) {
            return Answer::Unsat;
        }
        if self.error.is_some() || self.spent() >= self.limit + GRACE {
            return Answer::Unknown;
        }
        if known.relations().count() > FEW_RELATIONS && self.is_refuted_locally(known, wanted, hint)
        {
            return Answer::Unsat;
        }
        let mut answer = self
            .solver
            .solve_quickly(&mut self.pool, known, wanted, hint);
        if matches!(answer, Ok(Answer::Unknown)) && !self.is_spent() {
            let hint = match self.ask_diagrams(known, wanted, hint) {
                Answer::Unsat => return Answer::Unsat,
                Answer::Sat(model) => model,
                Answer::Unknown => hint.clone(),
            };
            answer = self
                .solver
                .solve(&mut self.pool, known, wanted, &hint, Effort(0));
        }
        answer.unwrap_or_else(|error| {
            self.error = Some(error.into());
            Answer::Unknown
        })
    }

    /// The numbers and booleans that a condition is about; `None` if it is about others too.
    pub fn numbers_in(&mut self, e: Expr) -> Option<BTreeSet<usize>> {
        let (vars, inputs) = (self.support(e), &self.inputs);
        let number = |&at| inputs.owner(at).filter(|&input| !inputs.is_text(input));
        vars.iter().map(number).collect()
    }

    /// Those of the conditions that are only about these numbers.
    pub fn only_about(
        &mut self,
        numbers: &BTreeSet<usize>,
        conditions: impl Iterator<Item = Expr>,
    ) -> Vec<Expr> {
        let is_local = |&e: &Expr| {
            let is_own = |&at| {
                self.inputs
                    .owner(at)
                    .is_some_and(|it| numbers.contains(&it))
            };
            let vars = self
                .supports
                .entry(e)
                .or_insert_with(|| support(&self.pool, &[e]).into());
            vars.iter().all(is_own)
        };
        conditions.filter(is_local).collect()
    }

    fn is_refuted_locally(&mut self, known: &Constraints, wanted: Expr, hint: &Model) -> bool {
        let Some(numbers) = self
            .numbers_in(wanted)
            .filter(|it| (1..=3).contains(&it.len()))
        else {
            return false;
        };
        let mut conditions = vec![wanted];
        conditions.extend(self.only_about(&numbers, known.relations()));
        self.solve_by_diagrams(known, conditions, hint) == Answer::Unsat
    }

    fn solve_by_diagrams(
        &mut self,
        known: &Constraints,
        conditions: Vec<Expr>,
        hint: &Model,
    ) -> Answer {
        let vars = support(&self.pool, &conditions);
        let domains = vars
            .iter()
            .map(|&at| self.pool.member(at, known.domain(at)));
        let conditions = Vec::from_iter(domains.chain(conditions));
        let solve = |diagrams: &mut Diagrams| diagrams.solve(&self.pool, &conditions, &vars, hint);
        self.diagrams.as_mut().map_or(Answer::Unknown, solve)
    }

    /// A model is only one of the conditions that `hint` fails, and of those related to them.
    fn ask_diagrams(&mut self, known: &Constraints, wanted: Expr, hint: &Model) -> Answer {
        let (mut others, mut conditions) = (Vec::from_iter(known.relations()), vec![wanted]);
        let mut vars = BTreeSet::from_iter(self.support(wanted).iter().copied());
        loop {
            let is_needed = |e: &mut Expr| {
                let is_related =
                    |at: &Var| vars.contains(at) || !known.domain(*at).contains(hint.get(*at));
                self.support(*e).iter().any(is_related) || !self.meets(hint, &[*e])
            };
            let more = Vec::from_iter(others.extract_if(.., is_needed));
            if more.is_empty() {
                break;
            }
            vars.extend(support(&self.pool, &more));
            conditions.extend(more);
        }
        self.solve_by_diagrams(known, conditions, hint)
    }

    /// Looks for an input that meets `known` but not `claim`.
    pub fn refute(&mut self, known: &Constraints, claim: Expr, hint: &Model) -> Answer {
        let denial = self.pool.not(claim);
        self.find(known, denial, hint)
    }

    /// As [`Prover::proves`], where little is lost by not knowing.
    pub fn follows_quickly(&mut self, known: &Constraints, claim: Expr, hint: &Model) -> bool {
        if known.relations().count() <= FEW_RELATIONS || self.numbers_in(claim).is_none() {
            return self.proves(known, claim, hint);
        }
        let denial = self.pool.not(claim);
        self.is_refuted_locally(known, denial, hint)
    }

    pub fn proves(&mut self, known: &Constraints, claim: Expr, hint: &Model) -> bool {
        self.refute(known, claim, hint) == Answer::Unsat
    }
}
