//! The exploration loop, one path at a time.

mod fitting;
mod inquiries;
mod merged;
mod mutants;
mod near_misses;
mod parcels;
mod scouts;
mod seedbed;
mod seeding;

use crate::assumptions::Assumptions;
use crate::boot::boot;
use crate::discoveries::Discoveries;
use crate::frontier::Frontier;
use crate::given::Given;
use crate::hl_tree::{Leaf, Novelty};
use crate::parcel::Parcel;
use crate::path::History;
use crate::runner::{Runner, Verdict};
use crate::search::Lesson;
use crate::ticket::{Errand, Place, Ticket};
use crate::{
    Cause, Error, InputValue, Launch, Misfit, Optimization, Options, Outcome, ProfiledPlace, Seed,
    Statistics, TestCase,
};
use chef_expr::Model;
use mutants::MutantShare;
use near_misses::NearMisses;
use rand::SeedableRng;
use rand::rngs::SmallRng;
use scouts::ScoutShare;
use seedbed::Seedbed;
use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

pub use inquiries::Inquiry;
pub(crate) use parcels::Estate;

/// What a pick is charged besides its instructions, so that a test of short paths gets no more
/// than its share.
const PICK_COST: u64 = 25_000;

/// Explores one guest on the calling thread. It is an [`Iterator`] over the tests that it finds.
pub struct Explorer {
    runner: Runner,
    tests: Vec<Test>,
    random: SmallRng,
    discoveries: Arc<Discoveries>,
    frontier_bytes: usize,
    /// A ticket that goes before any pick, with the number of its test.
    next: Option<(usize, Ticket)>,
    /// Inputs that go before any pick, each with the number of its test.
    samples: VecDeque<(usize, Rc<Model>)>,
    /// The ticket that has left the frontier, until all that comes of it is safe.
    in_hand: Option<(usize, Ticket)>,
    /// A test that is in the tree, until it is handed over.
    pub(crate) found: Option<TestCase>,
    /// The tickets that the frontier had no room for.
    pub(crate) folded: Vec<Parcel>,
    /// The test that gave the latest ticket away.
    last_lender: usize,
    /// Whether the latest ticket was a suspended path that has now ended.
    has_ended_long_path: bool,
    /// The test whose assumptions the runner holds.
    focus: usize,
    /// They go before all else.
    seeds: Arc<[Seed]>,
    seedbed: Seedbed,
}

struct Test {
    name: String,
    root: Ticket,
    frontier: Frontier,
    mutants: MutantShare,
    scouts: ScoutShare,
    near_misses: NearMisses,
    /// The runner holds them instead while this is the test in focus.
    assumptions: Assumptions,
    /// In the runner's units of work.
    spent: u64,
}

/// What came of exploring one pending branch.
#[expect(clippy::large_enum_variant, reason = "it is returned, never stored")]
pub enum Step {
    /// A path with a new high-level path or a new outcome.
    Test(TestCase),
    /// Some work that gave no new test.
    Progress,
    /// Nothing is pending, or a stop was requested.
    Done,
}

/// Each item takes as many [steps](Explorer::step) as a new test needs. It ends when nothing is
/// pending, at a [`Stop`](crate::Stop), or after an error.
impl Iterator for Explorer {
    type Item = Result<TestCase, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        // Only a step that has failed leaves a ticket in hand.
        while self.in_hand.is_none() {
            match self.step() {
                Ok(Step::Test(test)) => return Some(Ok(test)),
                Ok(Step::Progress) => {}
                Ok(Step::Done) => break,
                Err(error) => return Some(Err(error)),
            }
        }
        None
    }
}

impl Explorer {
    /// Starts the guest and sets its tests up. Unlike a [`Crew`](crate::Crew), an explorer by itself
    /// keeps all its tickets and expressions in memory.
    pub fn boot(launch: &Launch, options: &Options) -> Result<Explorer, Error> {
        let mut explorer = Explorer::join(launch, options, Arc::default(), true)?;
        explorer.frontier_bytes = usize::MAX;
        Ok(explorer)
    }

    /// Only the first explorer of a guest has tickets to begin with, and counts its start-up.
    pub(crate) fn join(
        launch: &Launch,
        options: &Options,
        discoveries: Arc<Discoveries>,
        is_first: bool,
    ) -> Result<Explorer, Error> {
        let mut runner = Runner::new(launch, options)?;
        let (mut tests, mut seedbed) = (Vec::new(), Seedbed::default());
        for (name, state) in boot(&mut runner, launch, options)? {
            let mut frontier = Frontier::new(options);
            let root = Ticket {
                errand: Errand::Resume(state.instructions),
                checkpoint: runner.checkpoints.add(None, state),
                history: History::default(),
                model: Rc::default(),
                input_bytes: 0,
                place: Place::default(),
            };
            if is_first && options.seeds.is_empty() {
                frontier.push(root.clone());
            } else if is_first {
                seedbed.add_root(root.clone());
            }
            tests.push(Test {
                name,
                root,
                frontier,
                mutants: MutantShare::new(options),
                scouts: ScoutShare::new(options),
                assumptions: Assumptions::default(),
                near_misses: NearMisses::default(),
                spent: 0,
            });
        }
        runner.end_start_up();
        runner.assumptions = Assumptions::default();
        if !is_first {
            runner.statistics = Statistics::default();
        }
        Ok(Explorer {
            runner,
            tests,
            random: SmallRng::seed_from_u64(options.seed),
            discoveries,
            frontier_bytes: match options.uses(Optimization::Folding) {
                true => options.frontier_bytes,
                false => usize::MAX,
            },
            next: None,
            samples: VecDeque::new(),
            in_hand: None,
            found: None,
            folded: Vec::new(),
            last_lender: 0,
            has_ended_long_path: false,
            focus: 0,
            seeds: options.seeds.clone(),
            seedbed,
        })
    }

    /// Explores one pending ticket, for the test that has had least so far.
    pub fn step(&mut self) -> Result<Step, Error> {
        if let Some((number, ticket)) = self.next.take() {
            self.take_on(number, ticket)?;
            return Ok(self.found.take().map_or(Step::Progress, Step::Test));
        }
        if !self.runner.stop.is_requested() && (self.try_sample()? || self.try_seed()?) {
            return Ok(self.found.take().map_or(Step::Progress, Step::Test));
        }
        let tests = self.tests.iter().enumerate();
        let waiting = tests.filter(|(_, test)| test.frontier.len() > 0);
        match waiting.min_by_key(|(_, test)| test.spent) {
            Some((number, _)) => self.step_test(number),
            None => Ok(Step::Done),
        }
    }

    /// Explores one pending ticket of the test with this number.
    pub fn step_test(&mut self, number: usize) -> Result<Step, Error> {
        if self.tests[number].frontier.len() == 0 || self.runner.stop.is_requested() {
            return Ok(Step::Done);
        }
        if !self.try_mutant(number)? {
            let ticket = (self.tests[number].frontier)
                .pop(&mut self.random, &mut self.runner.coverage.cfg)
                .expect("the frontier is not empty");
            let work = self.take_on(number, ticket)?;
            let (test, is_test) = (&mut self.tests[number], self.found.is_some());
            test.frontier.charge(work, is_test);
            test.mutants.note_pick(Lesson { is_test, work });
        }
        Ok(self.found.take().map_or(Step::Progress, Step::Test))
    }

    /// Comes before the runner is given a path of this test.
    fn focus_on(&mut self, number: usize) {
        for test in [std::mem::replace(&mut self.focus, number), number] {
            let own = &mut self.tests[test].assumptions;
            std::mem::swap(own, &mut self.runner.assumptions);
        }
    }

    /// Returns the work that the ticket took.
    fn take_on(&mut self, number: usize, ticket: Ticket) -> Result<u64, Error> {
        self.in_hand = Some((number, ticket.clone()));
        self.focus_on(number);
        let (before, was_suspended) = (self.runner.work(), ticket.is_suspended());
        let solver_before = self.runner.solver_work();
        let (test, place) = (&mut self.tests[number], ticket.place);
        self.runner.solver.is_optimistic = test.near_misses.is_optimistic(&place);
        let verdict = match ticket.is_untried() && test.scouts.is_due(test.frontier.untried()) {
            true => self.runner.scout(ticket)?,
            false => self.runner.explore(ticket)?,
        };
        let verdict = self.unmerge(number, verdict)?;
        self.has_ended_long_path =
            was_suspended && !self.runner.new_tickets.iter().any(Ticket::is_suspended);
        let work = PICK_COST + self.runner.work() - before;
        self.tests[number].spent += work;
        self.levy(place, work);
        let (mut is_repeat, has_run) = (false, matches!(verdict, Verdict::Finished { .. }));
        if let Verdict::Finished { hl_path, outcome } = verdict {
            self.finish_path(number, hl_path, outcome);
            is_repeat = self.found.is_none();
        }
        let is_test = self.found.is_some();
        let solving = self.runner.solver_work() - solver_before;
        self.runner.settle_merging(&place, is_repeat, work, solving);
        let test = &mut self.tests[number];
        (test.scouts).note_pick(self.runner.new_tickets.len(), is_test);
        (test.near_misses).note_pick(&place, has_run, Lesson { is_test, work });
        if has_run {
            self.runner.note_passage(&place);
        }
        self.runner.learn(is_test);
        self.admit(number, is_repeat);
        self.in_hand = None;
        match self.runner.solver.take_near_miss() {
            Some(model) => Ok(work + self.try_near_miss(number, model, place)?),
            None => Ok(work),
        }
    }

    /// Gives the new tickets the toll of the one that was picked at `place`, and its `work`.
    fn levy(&mut self, place: Place, work: u64) {
        let toll = u32::try_from(u64::from(place.toll) + work / 1000).unwrap_or(u32::MAX);
        (self.runner.new_tickets.iter_mut()).for_each(|ticket| ticket.place.toll = toll);
    }

    /// Makes a test of the path, if it is new to the tree.
    fn finish_path(&mut self, number: usize, hl_path: u64, outcome: Outcome) {
        let (runner, shared) = (&mut self.runner, &*self.discoveries);
        let name = &self.tests[number].name;
        let leaf = Leaf::new(name, hl_path, &outcome);
        // Natively, a crash or a hang leaves no record of its coverage.
        let is_killed = matches!(outcome, Outcome::Crash { .. } | Outcome::Hang { .. });
        // A repeat has the edges of a test, which another worker may have found.
        let has_new_edge = !is_killed && runner.claim_edges();

        let began = Instant::now();
        let is_known = shared.tree.contains(leaf);
        runner.statistics.times.tree += began.elapsed();
        if !is_known {
            // The test is whole before the tree has it, so that no death can lose it.
            let path = &mut runner.path;
            let mut test = TestCase {
                test: name.clone(),
                inputs: path.state.inputs.values(path.model()),
                hl_path,
                outcome,
                new_code: false,
                refused_call: path.state.refused_call.as_deref().map(Into::into),
                log: path.state.report.clone().log(path),
            };
            let began = Instant::now();
            let novelty = shared.tree.add(leaf);
            if novelty != Novelty::None {
                test.new_code = has_new_edge && shared.claim_edges(&path.state.unclaimed_edges);
                self.found = Some(test);
            }
            runner.statistics.hl_paths += u64::from(novelty == Novelty::Path);
            runner.statistics.times.tree += began.elapsed();
        }
        runner.statistics.ll_paths += 1;
        runner.assumptions.has_outcome = true;
        let start = self.tests[number].root.checkpoint.root_instructions();
        runner.statistics.path_lengths += runner.process.machine.instructions() - start;
        if let Some(profile) = &mut runner.profile {
            let history = &runner.path.state.history;
            let parting = shared.parting(leaf.path(), &history.trail());
            profile.note_path(history, parting, self.found.is_some());
        }
        runner.watch.look(runner.path.model());
    }

    /// The tickets that it holds, those that are folded aside.
    pub(crate) fn resident(&self) -> usize {
        let waiting = self.tests.iter().map(|test| test.frontier.len());
        let loose = usize::from(self.next.is_some()) + self.samples.len();
        waiting.sum::<usize>() + loose + self.seedbed.len() + self.seeds_left()
    }

    /// Those of the tests that the guest has declared, by their numbers.
    pub fn test_names(&self) -> impl Iterator<Item = &str> {
        self.tests.iter().map(|test| &*test.name)
    }

    /// The high-level path and the outcome that these inputs give the test with this number.
    pub fn trace(
        &mut self,
        test: usize,
        inputs: &[(String, InputValue)],
    ) -> Result<Result<(u64, Outcome), Misfit>, Error> {
        let mut ticket = self.tests[test].root.clone();
        let mut last_misfit = Misfit::Lost;
        self.focus_on(test);
        loop {
            self.runner.given = Some(Given::new(inputs));
            let verdict = self.runner.explore(ticket);
            let misfit = self.runner.given.take().and_then(|given| given.misfit);
            let latest = self.runner.new_tickets.drain(..).next_back();
            if let Verdict::Finished { hl_path, outcome } = verdict? {
                return Ok(Ok((hl_path, outcome)));
            }
            if self.runner.stop.is_requested() {
                return Err(Error::Interrupted);
            }
            // A guest chooses an input's size through an input with no name, right before.
            let size_choice = self.runner.path.state.inputs.bytes_to_latest_unnamed();
            let goes_on = |next: &Ticket| match (&misfit, next.errand) {
                (None, Errand::Resume(_) | Errand::Retry(_)) => true,
                (Some(Misfit::OutOfBounds(_)), _) => Some(next.input_bytes) == size_choice,
                _ => false,
            };
            let next = latest.filter(goes_on);
            last_misfit = misfit.unwrap_or(last_misfit);
            match next {
                Some(next) => ticket = next,
                None => return Ok(Err(last_misfit)),
            }
        }
    }

    /// `None` without [`Options::profile`].
    pub fn profile(&self) -> Option<Vec<ProfiledPlace>> {
        self.runner.profiled_places()
    }

    /// Counts the profile from zero again.
    pub fn clear_profile(&mut self) {
        if let Some(profile) = &mut self.runner.profile {
            profile.clear_counts();
        }
    }

    /// All that it has done, in units that are the same in every run.
    pub(crate) fn work(&self) -> u64 {
        self.tests.iter().map(|test| test.spent).sum()
    }

    /// Paths that have run to an outcome; cheaper than [`Explorer::statistics`].
    pub fn ll_paths(&self) -> u64 {
        self.runner.statistics.ll_paths
    }

    /// What it has done so far, and what it has left out.
    pub fn statistics(&self) -> Statistics {
        let mut statistics = self.settled_statistics();
        statistics.pending += self.resident() as u64 + u64::from(self.in_hand.is_some());
        for (place, count) in self.tests.iter().flat_map(|test| test.frontier.unsolved()) {
            let key = (Cause::UnknownSolverResult, self.runner.describe(&place));
            *statistics.narrowed.entry(key).or_default() += count;
        }
        statistics
    }

    /// Without what holds only while its tickets wait.
    pub(crate) fn settled_statistics(&self) -> Statistics {
        let mut statistics = Statistics {
            solver: self.runner.solver.statistics(),
            instructions: self.runner.process.machine.counters(),
            cfg: self.runner.coverage.cfg.size(),
            ..self.runner.statistics.clone()
        };
        for (number, test) in self.tests.iter().enumerate() {
            let assumptions = match number == self.focus {
                true => &self.runner.assumptions,
                false => &test.assumptions,
            };
            // Tests of one name are parts of one.
            let all = statistics.assumptions.entry(test.name.clone()).or_default();
            all.merge(assumptions.clone());
        }
        statistics
    }

    /// Changes [`Options::checkpoint_bytes`]. Dropping checkpoints loses no pending work.
    pub fn set_checkpoint_bytes(&mut self, bytes: usize) {
        self.runner.checkpoints.set_budget(bytes);
    }
}
