//! The chain of layers that a query passes through, cheapest first.

use std::path::PathBuf;

use chef_expr::{BinOp, Evaluator, Expr, Model, Pool};

use crate::cache::Cache;
use crate::meter::{Layer, LayerStatistics, Meter};
use crate::readable::choose;
use crate::search::{Lists, Search};
use crate::slicing::{Problem, Slicer};
use crate::z3::{Interrupter, Z3};
use crate::{Constraints, SolverError};

/// The budgets of a first try: a few milliseconds of search, then 100 to 200 ms of Z3.
const SEARCH_WORK: u64 = 3_000_000;
const Z3_RESOURCES: u64 = 1_000_000;
/// The part of that search which comes before listing a problem's solutions.
const FIRST_SEARCH_WORK: u64 = 200_000;
/// A list may take this many times the search's work, as later queries share it.
const LIST_FACTOR: u64 = 4;
/// What using up [`Z3_RESOURCES`] counts as, in the search's units.
const Z3_WORK: u64 = 400_000_000;
/// The same for a bit of the circuit that Z3 builds, for a node that is evaluated, and for a
/// condition that slicing looks at.
const ENCODING_WORK: u64 = 8_000;
const EVALUATION_WORK: u64 = 15;
const SLICING_WORK: u64 = 60;
/// Z3 encodes a problem before its resource limit has much say, so size is limited too.
const Z3_OPERATORS: u64 = 5_000;
const Z3_CIRCUIT_BITS: u64 = 100_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    Sat(Model),
    Unsat,
    /// The effort ran out, or the solver was interrupted.
    Unknown,
}

/// How hard to try. Each step allows four times as much work as the one before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Effort(pub u32);

impl Effort {
    fn scale(self, budget: u64) -> u64 {
        budget.saturating_mul(4_u64.saturating_pow(self.0))
    }
}

/// The answer to a [`Problem`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Sat(Vec<u8>),
    Unsat,
    Unknown,
}

/// The ways around the search. Without one, a query takes longer and may get another model.
#[derive(Clone, Copy, Debug)]
pub struct Shortcuts {
    /// Try the changes that a recent model made.
    pub recent_models: bool,
    /// Read a model off a disjunction of conditions on single bytes.
    pub inversion: bool,
    /// List the solutions of a small problem, for the queries that add to it.
    pub solution_lists: bool,
    /// Hand intervals from the conditions back to the bytes.
    pub narrowing: bool,
    /// Search by evaluation, in steps that bring failing comparisons nearer to holding.
    pub descent: bool,
    /// After a quick try has failed, solve the new conditions alone and descend from there.
    pub near_misses: bool,
}

impl Shortcuts {
    pub const ALL: Shortcuts = Shortcuts {
        recent_models: true,
        inversion: true,
        solution_lists: true,
        narrowing: true,
        descent: true,
        near_misses: true,
    };
}

/// Solves conditions from one [`Pool`].
pub struct Solver {
    pub shortcuts: Shortcuts,
    /// Whether a quick try that is refuted gives a near miss too.
    pub is_optimistic: bool,
    evaluator: Evaluator,
    slicer: Slicer,
    cache: Cache,
    lists: Lists,
    z3: Z3,
    meter: Meter,
    work: u64,
    near_miss: Option<Model>,
}

impl Solver {
    /// The library is loaded by the first query that needs it.
    pub fn new(z3_library: PathBuf) -> Solver {
        Solver {
            shortcuts: Shortcuts::ALL,
            is_optimistic: false,
            evaluator: Evaluator::new(),
            slicer: Slicer::default(),
            cache: Cache::default(),
            z3: Z3::new(z3_library),
            lists: Lists::default(),
            meter: Meter::new(),
            work: 0,
            near_miss: None,
        }
    }

    /// From now on, each query that the search leaves for Z3 is written here, as SMT-LIB.
    pub fn record_queries(&mut self, folder: PathBuf) {
        self.z3.record_in = Some(folder);
    }

    /// Z3 gives a query up when it holds this much, for all the solvers of the process together.
    pub fn limit_z3_memory(&mut self, bytes: usize) {
        self.z3.megabytes = u32::try_from(bytes >> 20).unwrap_or(u32::MAX);
    }

    pub fn interrupter(&self) -> Interrupter {
        self.z3.interrupter()
    }

    pub fn statistics(&self) -> Vec<LayerStatistics> {
        self.meter.layers.to_vec()
    }

    /// Roughly the nanoseconds spent so far, but the same in every run.
    pub fn work(&self) -> u64 {
        self.work + self.evaluator.computed() * EVALUATION_WORK
    }

    /// Looks for an input that satisfies `constraints` and `condition`. The model keeps the bytes
    /// of `hint` that need not change, and prefers printable bytes for the others.
    pub fn solve(
        &mut self,
        pool: &mut Pool,
        constraints: &Constraints,
        condition: Expr,
        hint: &Model,
        effort: Effort,
    ) -> Result<Answer, SolverError> {
        self.answer(pool, constraints, condition, hint, Some(effort))
    }

    /// As [`Solver::solve`], but gives up after a few milliseconds, before Z3.
    pub fn solve_quickly(
        &mut self,
        pool: &mut Pool,
        constraints: &Constraints,
        condition: Expr,
        hint: &Model,
    ) -> Result<Answer, SolverError> {
        self.answer(pool, constraints, condition, hint, None)
    }

    /// If the latest query was a quick try that failed: an input that satisfies its condition and
    /// the value sets, but not all the constraints.
    pub fn take_near_miss(&mut self) -> Option<Model> {
        self.near_miss.take()
    }

    fn answer(
        &mut self,
        pool: &mut Pool,
        constraints: &Constraints,
        condition: Expr,
        hint: &Model,
        effort: Option<Effort>,
    ) -> Result<Answer, SolverError> {
        self.meter.start();
        self.near_miss = None;
        let Some((goal, mut model)) = apply_value_sets(pool, constraints, condition, hint) else {
            self.meter.count(Layer::ValueSets, true);
            return Ok(Answer::Unsat);
        };
        let mut failing = self.last_failing(pool, &goal, &model);
        let is_answered = failing.is_none();
        if !is_answered {
            self.meter.count(Layer::ValueSets, false);
        }

        // Solving a slice leaves the others as they are, so none comes up twice.
        while let Some(seed) = failing {
            let problem = self.slicer.slice(pool, &goal, seed);
            self.work += goal.relations().count() as u64 * SLICING_WORK;
            self.meter.count(Layer::Slicing, false);
            let mut verdict = self.solve_problem(pool, &problem, hint, &model, effort)?;
            if effort.is_none() && self.shortcuts.near_misses {
                match verdict {
                    Verdict::Unknown => verdict = self.solve_backwards(pool, &problem, &model)?,
                    Verdict::Unsat if self.is_optimistic => {
                        self.solve_backwards(pool, &problem, &model)?;
                        // The value sets may have met the condition, and left nothing to solve.
                        self.evaluator.reset();
                        if self.evaluator.eval(pool, &model, condition) != 0 {
                            self.near_miss.get_or_insert_with(|| model.clone());
                        }
                    }
                    _ => {}
                }
            }
            match verdict {
                Verdict::Sat(bytes) => assign(&mut model, &problem, &bytes),
                Verdict::Unsat => return Ok(Answer::Unsat),
                Verdict::Unknown => return Ok(Answer::Unknown),
            }
            failing = self.last_failing(pool, &goal, &model);
            if let Some(unsolved) = failing.filter(|e| problem.conditions.contains(e)) {
                return Err(SolverError::WrongModel(pool.display(unsolved).to_string()));
            }
        }

        let in_domains = constraints.misfits(&model).next().is_none();
        let mut conditions = constraints.relations().chain([condition]);
        if !in_domains || conditions.any(|e| self.evaluator.eval(pool, &model, e) == 0) {
            return Err(SolverError::WrongModel(pool.display(condition).to_string()));
        }
        match is_answered {
            true => self.meter.count(Layer::ValueSets, true),
            false => self.meter.charge(Layer::ValueSets),
        }
        Ok(Answer::Sat(model))
    }

    fn last_failing(&mut self, pool: &Pool, goal: &Constraints, model: &Model) -> Option<Expr> {
        self.evaluator.reset();
        goal.relations()
            .rfind(|&e| self.evaluator.eval(pool, model, e) == 0)
    }

    fn solve_problem(
        &mut self,
        pool: &Pool,
        problem: &Problem,
        hint: &Model,
        start: &Model,
        effort: Option<Effort>,
    ) -> Result<Verdict, SolverError> {
        let (may_use_z3, effort) = (effort.is_some(), effort.unwrap_or_default());
        let (mut trial, start) = (start.clone(), problem.bytes_of(start));
        let mut solves = |bytes: &[u8]| {
            assign(&mut trial, problem, bytes);
            self.evaluator.reset();
            (problem.conditions.iter().rev()).all(|&e| self.evaluator.eval(pool, &trial, e) != 0)
        };
        if self.shortcuts.recent_models
            && let Some(bytes) = self.cache.repair(problem, &start, &mut solves)
        {
            self.meter.count(Layer::Cache, true);
            return Ok(Verdict::Sat(bytes));
        }
        let cached = self.cache.look_up(problem, effort, &start, solves);
        self.meter.count(Layer::Cache, cached.is_some());
        if let Some(verdict @ (Verdict::Unsat | Verdict::Unknown)) = cached {
            return Ok(verdict);
        }

        let hint = problem.bytes_of(hint);
        let mut search = Search::new(pool, &mut self.slicer, problem, &hint);
        let mut is_polished = false;
        let mut verdict = cached.unwrap_or_else(|| {
            let mut verdict = Verdict::Unknown;
            if self.shortcuts.inversion {
                verdict = search.invert(&start, SEARCH_WORK / 4);
                is_polished = verdict != Verdict::Unknown;
            }
            // What it finds for floats has few digits, which polishing would spoil.
            if verdict == Verdict::Unknown && self.shortcuts.descent && search.has_floats() {
                verdict = search.descend(&start, FIRST_SEARCH_WORK);
                is_polished = verdict != Verdict::Unknown;
            }
            if verdict == Verdict::Unknown {
                verdict = self.search(&mut search, effort, may_use_z3);
            }
            if verdict == Verdict::Unknown && self.shortcuts.descent {
                let work = effort.min(Effort(3)).scale(SEARCH_WORK);
                verdict = search.descend(&start, if may_use_z3 { work } else { work / 3 });
            }
            self.meter.count(Layer::Search, verdict != Verdict::Unknown);
            verdict
        });
        let fits_z3 = search.size() as u64 <= effort.scale(Z3_OPERATORS);
        // Also on a quick try, since its retry may wait long for a turn.
        if verdict == Verdict::Unknown && fits_z3 {
            self.z3.record(pool, problem)?;
        }
        if verdict == Verdict::Unknown
            && may_use_z3
            && fits_z3
            && search.encoded_size() <= effort.scale(Z3_CIRCUIT_BITS)
        {
            verdict = self.z3.solve(pool, problem, effort.scale(Z3_RESOURCES))?;
            self.work += self.z3.resources_used() * (Z3_WORK / Z3_RESOURCES)
                + search.encoded_size() * ENCODING_WORK;
            self.meter.count(Layer::Z3, verdict != Verdict::Unknown);
        }
        if !is_polished && let Verdict::Sat(bytes) = verdict {
            verdict = Verdict::Sat(search.polish(bytes));
            self.meter.charge(Layer::Search);
        }
        self.work += search.work();
        if may_use_z3 || verdict != Verdict::Unknown {
            self.cache
                .insert(problem.clone(), start, verdict.clone(), effort);
        }
        Ok(verdict)
    }

    /// Solves the conditions that `start` fails by themselves, and then mends the others.
    fn solve_backwards(
        &mut self,
        pool: &Pool,
        problem: &Problem,
        start: &Model,
    ) -> Result<Verdict, SolverError> {
        self.evaluator.reset();
        let fails = |e| self.evaluator.eval(pool, start, e) == 0;
        let newest = self.slicer.part(pool, problem, fails);
        if newest.conditions.len() == problem.conditions.len() {
            return Ok(Verdict::Unknown);
        }
        let mut model = start.clone();
        match self.solve_problem(pool, &newest, start, start, None)? {
            Verdict::Sat(bytes) => assign(&mut model, &newest, &bytes),
            verdict => return Ok(verdict),
        }
        let bytes = problem.bytes_of(&model);
        let mut search = Search::new(pool, &mut self.slicer, problem, &bytes);
        let (nearest, is_solution) = search.come_near(&bytes, SEARCH_WORK / 3);
        self.work += search.work();
        self.meter.charge(Layer::Search);
        if is_solution {
            return Ok(Verdict::Sat(nearest));
        }
        assign(&mut model, problem, &nearest);
        self.near_miss = Some(model);
        Ok(Verdict::Unknown)
    }

    fn search(&mut self, search: &mut Search, effort: Effort, may_use_z3: bool) -> Verdict {
        let mut work = effort.min(Effort(3)).scale(SEARCH_WORK);
        if self.shortcuts.solution_lists {
            let mut verdict = search.enumerate(&mut self.lists, false, FIRST_SEARCH_WORK);
            if verdict == Verdict::Unknown {
                verdict = search.run(FIRST_SEARCH_WORK);
            }
            if verdict == Verdict::Unknown {
                verdict = search.enumerate(&mut self.lists, true, LIST_FACTOR * work);
            }
            if verdict != Verdict::Unknown {
                return verdict;
            }
        }
        if self.shortcuts.narrowing {
            match search.narrow(work) {
                Verdict::Unknown => work /= 2,
                verdict => return verdict,
            }
        }
        // Where trying every value costs less than Z3 may, it also always answers.
        if may_use_z3 && search.exhaustive_work() <= effort.min(Effort(1)).scale(Z3_WORK) {
            work = work.max(search.exhaustive_work());
        }
        search.run(work)
    }

    /// The greatest unsigned value of `e`, or a number above it if that is too hard to find.
    /// `hint` satisfies `constraints`.
    pub fn upper_bound(
        &mut self,
        pool: &mut Pool,
        constraints: &Constraints,
        e: Expr,
        hint: &Model,
    ) -> Result<u64, SolverError> {
        self.evaluator.reset();
        let mut reached = self.evaluator.eval(pool, hint, e);
        let mut bound = constraints.range(pool, e).high;
        // The ends come first: the range is often exact, and the value is often pinned.
        let mut first_probes = [bound, 0].into_iter();
        while reached < bound {
            let middle = reached + (bound - reached).div_ceil(2);
            let probe = first_probes
                .next()
                .map_or(middle, |probe| probe.max(reached + 1));
            let below = pool.binary_constant(BinOp::ULt, e, probe);
            let reaches = pool.not(below);
            match self.solve(pool, constraints, reaches, hint, Effort(0))? {
                Answer::Sat(model) => {
                    self.evaluator.reset();
                    reached = self.evaluator.eval(pool, &model, e);
                }
                Answer::Unsat => bound = probe - 1,
                Answer::Unknown => break,
            }
        }
        Ok(bound)
    }
}

/// The constraints with `condition` added, and `hint` moved into their value sets; `None` if the
/// value sets refute the condition.
fn apply_value_sets(
    pool: &mut Pool,
    constraints: &Constraints,
    condition: Expr,
    hint: &Model,
) -> Option<(Constraints, Model)> {
    if constraints.decide(pool, condition) == Some(false) {
        return None;
    }
    let (mut goal, mut model) = (constraints.clone(), hint.clone());
    goal.add(pool, condition);
    for (var, domain) in goal.misfits(hint) {
        model.set(var, choose(domain, hint.get(var))?);
    }
    (!goal.is_contradictory()).then_some((goal, model))
}

fn assign(model: &mut Model, problem: &Problem, bytes: &[u8]) {
    problem
        .vars
        .iter()
        .zip(bytes)
        .for_each(|(&var, &byte)| model.set(var, byte));
}
