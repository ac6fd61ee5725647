//! The exploration loop, one path at a time.

use crate::boot::boot;
use crate::frontier::Frontier;
use crate::given::Given;
use crate::hl_tree::HlTree;
use crate::path::History;
use crate::runner::{Runner, Verdict};
use crate::ticket::{Errand, Place, Ticket};
use crate::{
    Cause, Error, InputValue, Launch, Misfit, Options, Outcome, ProfiledPlace, Statistics, TestCase,
};
use rand::SeedableRng;
use rand::rngs::SmallRng;
use std::rc::Rc;

/// What a pick is charged besides its instructions, so that a test of short paths gets no more
/// than its share.
const PICK_COST: u64 = 50_000;

pub struct Explorer {
    runner: Runner,
    tests: Vec<Test>,
    random: SmallRng,
}

struct Test {
    name: String,
    root: Ticket,
    frontier: Frontier,
    tree: HlTree,
    /// In the runner's units of work.
    spent: u64,
}

#[expect(clippy::large_enum_variant, reason = "it is returned, never stored")]
pub enum Step {
    /// A path with a new high-level path or a new outcome.
    Test(TestCase),
    /// Some work that gave no new test.
    Progress,
    /// Nothing is pending, or a stop was requested.
    Done,
}

impl Explorer {
    /// Starts the guest and sets its tests up.
    pub fn boot(launch: &Launch, options: &Options) -> Result<Explorer, Error> {
        let mut runner = Runner::new(launch, options)?;
        let mut tests = Vec::new();
        for (name, state) in boot(&mut runner, launch, options)? {
            let mut frontier = Frontier::new(options.strategy);
            let root = Ticket {
                errand: Errand::Resume(state.instructions),
                checkpoint: runner.checkpoints.add(None, state),
                history: History::default(),
                model: Rc::default(),
                input_bytes: 0,
                place: Place::default(),
            };
            frontier.push(root.clone());
            tests.push(Test {
                name,
                root,
                frontier,
                tree: HlTree::default(),
                spent: 0,
            });
        }
        runner.end_start_up();
        Ok(Explorer {
            runner,
            tests,
            random: SmallRng::seed_from_u64(options.seed),
        })
    }

    /// Explores one pending ticket, for the test that has had least so far.
    pub fn step(&mut self) -> Result<Step, Error> {
        let tests = self.tests.iter().enumerate();
        let waiting = tests.filter(|(_, test)| test.frontier.len() > 0);
        match waiting.min_by_key(|(_, test)| test.spent) {
            Some((number, _)) => self.step_test(number),
            None => Ok(Step::Done),
        }
    }

    /// Explores one pending ticket of the test with this number.
    pub fn step_test(&mut self, number: usize) -> Result<Step, Error> {
        let test = &mut self.tests[number];
        if test.frontier.len() == 0 || self.runner.stop.is_requested() {
            return Ok(Step::Done);
        }
        let ticket = test
            .frontier
            .pop(&mut self.random, &mut self.runner.coverage.cfg)
            .expect("the frontier is not empty");
        let before = self.runner.work();
        let verdict = self.runner.explore(ticket)?;
        let work = PICK_COST + self.runner.work() - before;
        test.spent += work;
        let is_test = match &verdict {
            Verdict::Finished { hl_path, outcome } => test.tree.add(*hl_path, outcome),
            Verdict::Nothing => false,
        };
        test.frontier.charge(work, is_test);
        for mut ticket in self.runner.new_tickets.drain(..) {
            ticket.place.is_on_repeat |= !is_test && matches!(verdict, Verdict::Finished { .. });
            test.frontier.push(ticket);
        }
        if let Verdict::Finished { hl_path, outcome } = verdict {
            self.runner.statistics.ll_paths += 1;
            if let Some(profile) = &mut self.runner.profile {
                profile.note_path((number, hl_path), &self.runner.path.state.history, is_test);
            }
            if is_test {
                // Natively, a crash or a hang leaves no record of its coverage.
                let is_killed = matches!(outcome, Outcome::Crash { .. } | Outcome::Hang { .. });
                let new_code = !is_killed && self.runner.claim_edges();
                let path = &mut self.runner.path;
                return Ok(Step::Test(TestCase {
                    test: test.name.clone(),
                    inputs: path.state.inputs.values(path.model()),
                    hl_path,
                    outcome,
                    new_code,
                    refused_call: path.state.refused_call.as_deref().map(Into::into),
                    log: path.state.report.clone().log(path),
                }));
            }
        }
        Ok(Step::Progress)
    }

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

    pub fn statistics(&self) -> Statistics {
        let mut statistics = Statistics {
            hl_paths: self.tests.iter().map(|test| test.tree.paths()).sum(),
            pending: self
                .tests
                .iter()
                .map(|test| test.frontier.len() as u64)
                .sum(),
            solver: self.runner.solver.statistics(),
            instructions: self.runner.process.machine.counters(),
            cfg: self.runner.coverage.cfg.size(),
            ..self.runner.statistics.clone()
        };
        for (place, count) in self.tests.iter().flat_map(|test| test.frontier.unsolved()) {
            let key = (Cause::UnknownSolverResult, self.runner.describe(&place));
            *statistics.narrowed.entry(key).or_default() += count;
        }
        statistics
    }

    /// Changes [`Options::checkpoint_bytes`]. Dropping checkpoints loses no pending work.
    pub fn set_checkpoint_bytes(&mut self, bytes: usize) {
        self.runner.checkpoints.set_budget(bytes);
    }
}
