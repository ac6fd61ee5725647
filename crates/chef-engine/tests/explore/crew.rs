//! Several workers: the same tests as one, whatever moves, is folded or dies on the way.
//!
//! The workers take turns on one thread, so each run is the same every time.

use crate::support::{Guest, Run, guest, status};
use chef_engine::{Cause, Crew, Error, Optimization, Step, Stop, TestCase, Watch, Worker};
use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

struct Team {
    crew: Arc<Crew>,
    workers: Vec<Worker>,
    /// With the worker that found each.
    tests: Vec<(usize, TestCase)>,
}

impl Team {
    fn new(guest: &Guest, jobs: usize, size: usize) -> Team {
        let mut options = guest.options.clone();
        options.stop = Stop::default();
        let crew = Crew::new(vec![guest.launch.clone()], options, jobs);
        let join = |seat| Worker::join(&crew, seat).unwrap();
        Team {
            workers: (0..size).map(join).collect(),
            crew,
            tests: Vec::new(),
        }
    }

    /// Returns whether any worker is not done.
    fn round(&mut self) -> Result<bool, Error> {
        let mut is_on = false;
        for (seat, worker) in self.workers.iter_mut().enumerate() {
            match worker.step()?.1 {
                Step::Test(test) => self.tests.push((seat, test)),
                Step::Progress => {}
                Step::Done => continue,
            }
            is_on = true;
        }
        Ok(is_on)
    }

    fn finish(mut self) -> Result<Run, Error> {
        while self.round()? {}
        self.workers.iter_mut().for_each(Worker::publish);
        Ok(Run {
            tests: self.tests.into_iter().map(|test| test.1).collect(),
            statistics: self.crew.statistics(),
        })
    }
}

pub fn explore_with(guest: &Guest, jobs: usize) -> Run {
    Team::new(guest, jobs, jobs).finish().unwrap()
}

/// Duplicates are kept.
fn paths(run: &Run) -> Vec<(&str, u64, Option<i32>)> {
    let mut paths = Vec::from_iter((run.tests.iter()).map(|t| (&*t.test, t.hl_path, status(t))));
    paths.sort();
    paths
}

/// For `every_decision`, whose exit status says which side of each diamond was taken.
pub fn assert_new_code_is_exact(run: &Run) {
    let (mut taken, mut skipped) = (0, 0);
    for test in &run.tests {
        let (before, sides) = ((taken, skipped), status(test).unwrap() & 15);
        (taken, skipped) = (taken | sides, skipped | !sides & 15);
        assert_eq!(test.new_code, (taken, skipped) != before);
    }
}

#[test]
fn any_number_of_workers_runs_each_path_once() {
    let guest = guest("crew", "every_decision");
    let alone = guest.explore().exhausted();
    assert_eq!(alone.statuses(), Vec::from_iter(0..48));
    for jobs in [1, 2, 5] {
        let run = explore_with(&guest, jobs).exhausted();
        assert_eq!(paths(&run), paths(&alone));
        assert_new_code_is_exact(&run);
        let statistics = run.statistics;
        assert_eq!((statistics.ll_paths, statistics.hl_paths), (48, 16));
        assert_eq!(statistics.parcels.moved > 0, jobs > 1);
        assert_eq!(statistics.parcels.returned, 0);
    }
}

#[test]
fn the_tests_of_one_program_are_all_shared_out() {
    let mut guest = guest("paths", "");
    guest.options.test = None;
    let alone = guest.explore().exhausted();
    assert_eq!(paths(&explore_with(&guest, 3).exhausted()), paths(&alone));
}

#[test]
fn every_kind_of_ticket_outlives_a_fresh_pool_after_each_step() {
    for (source, test) in [
        ("paths", "product"),
        ("paths", "jump_table"),
        ("paths", "long_stretches"),
        ("hypercalls", "assumes"),
        ("hypercalls", "concretizes"),
        ("hypercalls", "bounds"),
        ("endings", "wild_write"),
        ("endings", "denied_call"),
    ] {
        let mut guest = guest(source, test);
        let alone = guest.explore();
        guest.options.expression_bytes = 0;
        let run = explore_with(&guest, 1);
        assert_eq!(paths(&run), paths(&alone), "{test}");
        assert_eq!(run.statistics.narrowed, alone.statistics.narrowed, "{test}");
        assert_eq!(run.statistics.ll_paths, alone.statistics.ll_paths, "{test}");
        assert!(run.statistics.parcels.renewals > 0, "{test}");
    }
}

#[test]
fn a_full_frontier_folds_and_loses_nothing() {
    let mut guest = guest("crew", "wide");
    guest.options.frontier_bytes = 40 << 10;
    // They would run some paths a second time.
    guest.options.without.push(Optimization::Mutants);
    let runs = [1, 1, 2].map(|jobs| explore_with(&guest, jobs).exhausted());
    for run in &runs {
        let distinct = BTreeSet::from_iter(paths(run));
        assert_eq!((distinct.len(), run.statistics.ll_paths), (4096, 4096));
        assert!(run.statistics.parcels.folded > 100);
    }
    assert!(runs[0].tests == runs[1].tests, "one job is deterministic");

    guest.options.without.push(Optimization::Folding);
    assert_eq!(explore_with(&guest, 1).statistics.parcels.folded, 0);
}

#[test]
fn no_worker_is_stuck_in_a_barren_subtree() {
    let mut guest = guest("crew", "desert_and_orchard");
    let fewest_tests = |guest: &Guest| {
        let mut team = Team::new(guest, 2, 2);
        (0..2000).for_each(|_| assert!(team.round().unwrap()));
        let count = |seat| team.tests.iter().filter(|test| test.0 == seat).count();
        count(0).min(count(1))
    };
    let with_trading = fewest_tests(&guest);
    assert!(with_trading > 1200, "{with_trading}");
    guest.options.without.push(Optimization::Trading);
    assert!(fewest_tests(&guest) < 5);
}

#[test]
fn a_late_worker_sees_the_files_that_the_first_one_saw() {
    let guest = guest("crew", "reads_a_file");
    let file = guest.launch.cwd.join("threshold");
    std::fs::write(&file, "a").unwrap();
    let mut team = Team::new(&guest, 2, 1);
    std::fs::write(&file, "quite another").unwrap();
    team.workers.push(Worker::join(&team.crew, 1).unwrap());
    let run = team.finish().unwrap().exhausted();
    assert_eq!(run.statuses(), Vec::from_iter(0..64));
    let parcels = run.statistics.parcels;
    assert!(parcels.moved > 0 && parcels.returned == 0, "{parcels:?}");
}

/// Panics at the moments that `is_fatal` accepts. Returns the clock.
fn kill_when(
    guest: &mut Guest,
    is_fatal: impl Fn(u64, &[u8]) -> bool + Send + Sync + 'static,
) -> Arc<AtomicU64> {
    let clock = Arc::<AtomicU64>::default();
    let moments = clock.clone();
    guest.options.watch = Watch::new(move |input| {
        if is_fatal(moments.fetch_add(1, Relaxed), input) {
            std::panic::resume_unwind(Box::new("killed"));
        }
    });
    clock
}

#[test]
fn a_death_at_any_moment_loses_no_test() {
    let mut guest = guest("crew", "every_decision");
    let alone = guest.explore();
    for jobs in [1, 2] {
        let clock = kill_when(&mut guest, |_, _| false);
        explore_with(&guest, jobs);
        let moments = clock.load(Relaxed);
        // Each of the first moments, and then a sample, with a second death close behind.
        for fatal in (0..14).chain((14..moments).step_by(37)) {
            kill_when(&mut guest, move |now, _| now == fatal || now == fatal + 3);
            let run = explore_with(&guest, jobs).exhausted();
            assert_eq!(paths(&run), paths(&alone), "{jobs} jobs, moment {fatal}");
            assert_new_code_is_exact(&run);
            assert!(run.statistics.deaths.values().sum::<u64>() > 0);
        }
    }
}

#[test]
fn a_branch_that_kills_whoever_takes_it_is_counted_and_the_rest_is_explored() {
    let mut guest = guest("paths", "three_bytes");
    kill_when(&mut guest, |_, input| matches!(input, [(98..), _, _]));
    let run = explore_with(&guest, 2);
    assert_eq!(run.statuses(), [0, 2, 4, 6]);
    assert!(run.narrowed_by(Cause::EngineFault)[0].ends_with("killed"));
    assert!(!run.statistics.is_exhausted());
}

#[test]
fn a_fault_that_kills_every_worker_is_an_error() {
    let mut guest = guest("crew", "wide");
    for first_fatal in [0, 500] {
        kill_when(&mut guest, move |now, _| now >= first_fatal);
        let error = Team::new(&guest, 2, 2).finish().err().unwrap();
        assert!(matches!(&error, Error::Workers(cause) if cause.ends_with("killed")));
    }
}

#[test]
fn a_path_that_outgrows_the_pool_by_itself_still_ends() {
    let mut guest = guest("scale", "endless_expression");
    guest.options.path_instructions = 50_000_000;
    guest.options.expression_bytes = 1 << 20;
    let run = explore_with(&guest, 1);
    let causes = Vec::from_iter(run.statistics.narrowed.keys().map(|key| key.0));
    assert_eq!(causes, [Cause::InstructionBudget, Cause::ExpressionBudget]);
    assert_eq!(run.findings().len(), 1);
}
