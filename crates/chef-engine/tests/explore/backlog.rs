//! Pending work as plain data: whenever it is taken, it and the tests so far are the whole search.

use crate::seeds::raw;
use crate::support::{Guest, guest};
use chef_engine::{Backlog, Crew, Merge, Options, Step, Stop, TestCase, Watch, Worker};
use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::task::Poll;

/// One crew's time. Its workers take turns on one thread.
struct Shift {
    crew: Arc<Crew>,
    workers: Vec<Worker>,
    tests: Vec<TestCase>,
}

impl Shift {
    /// It is stopped at the `moments`th fork, in the middle of a path.
    fn new(
        guest: &Guest,
        jobs: usize,
        past: Option<(Backlog, Vec<TestCase>)>,
        moments: u64,
    ) -> Shift {
        let (stop, clock) = (Stop::default(), AtomicU64::new(1));
        let options = Options {
            stop: stop.clone(),
            watch: Watch::new(move |_| {
                if clock.fetch_add(1, Relaxed) == moments {
                    stop.request();
                }
            }),
            ..guest.options.clone()
        };
        let mut launch = guest.launch.clone();
        launch.host = Default::default();
        let (crew, tests) = match past {
            None => (Crew::new(vec![launch], options, jobs), Vec::new()),
            Some((backlog, tests)) => {
                let mut file = Vec::new();
                backlog.write(&mut file).unwrap();
                let backlog = Backlog::read(&file).unwrap();
                (Crew::resume(vec![launch], options, jobs, backlog), tests)
            }
        };
        (tests.iter()).for_each(|test| crew.know_test(&test.test, test.hl_path, &test.outcome));
        let workers = (0..jobs)
            .map(|seat| Worker::join(&crew, seat).unwrap())
            .collect();
        Shift {
            crew,
            workers,
            tests,
        }
    }

    /// Returns whether the worker goes on.
    fn step(&mut self, seat: usize) -> bool {
        match self.workers[seat].step().unwrap().1 {
            Step::Test(test) => self.tests.push(test),
            Step::Progress => {}
            Step::Done => return false,
        }
        true
    }

    fn finish(&mut self) -> Backlog {
        while (0..self.workers.len())
            .filter(|&seat| self.step(seat))
            .count()
            > 0
        {}
        self.workers.iter_mut().for_each(Worker::publish);
        self.workers.iter_mut().for_each(Worker::leave);
        self.crew.take_backlog().unwrap()
    }
}

/// Duplicates are kept.
fn paths(tests: &[TestCase]) -> Vec<u64> {
    let mut paths = Vec::from_iter(tests.iter().map(|test| test.hl_path));
    paths.sort();
    paths
}

#[test]
fn a_search_in_many_shifts_has_each_path_once() {
    let mut guest = guest("crew", "every_decision");
    let whole = paths(&guest.explore().tests);
    for (jobs, moments, seeds) in [(1, 25, 0), (3, 40, 0), (2, 25, 9)] {
        guest.options.seeds = (0..seeds).map(|seed| raw(&[seed * 25 + 10; 7])).collect();
        let (mut shift, mut shifts) = (Shift::new(&guest, jobs, None, moments), 1);
        loop {
            let backlog = shift.finish();
            let pending: u64 = backlog.parcels().map(|(_, parcel)| parcel.tickets()).sum();
            if pending == 0 {
                break;
            }
            shift = Shift::new(&guest, jobs, Some((backlog, shift.tests)), moments);
            shifts += 1;
        }
        let statistics = shift.crew.statistics();
        assert!(shifts > 3 && statistics.is_exhausted() && !shift.crew.has_restarted());
        assert_eq!(paths(&shift.tests), whole);
        assert_eq!(
            (statistics.hl_paths, statistics.seeds.tried),
            (16, seeds.into())
        );
        assert!(seeds > 0 || statistics.ll_paths == 48);
    }
}

#[test]
fn a_census_misses_nothing_while_work_moves_and_is_folded() {
    let mut guest = guest("crew", "wide");
    (guest.options.frontier_bytes, guest.options.merge) = (40_000, Merge::Off);
    let mut shift = Shift::new(&guest, 3, None, 0);
    let mut censuses = Vec::new();
    // The last worker is slow, so the others go on for long after they have been counted.
    for turn in 0.. {
        if turn % 1500 == 10 {
            shift.crew.call_census();
        }
        if !shift.step(if turn % 150 == 0 { 2 } else { turn % 2 }) {
            break;
        }
        if let Poll::Ready(Some(backlog)) = shift.crew.census() {
            censuses.push((backlog, shift.tests.clone()));
        }
    }
    assert!(censuses.len() > 2 && shift.crew.statistics().parcels.folded > 0);
    for census in censuses {
        let mut heir = Shift::new(&guest, 1, Some(census), 0);
        heir.finish();
        assert_eq!(paths(&heir.tests), paths(&shift.tests));
        assert!(heir.crew.statistics().is_exhausted() && !heir.crew.has_restarted());
    }
}

#[test]
fn parcels_that_are_dealt_out_split_the_search() {
    let guest = guest("crew", "every_decision");
    let mut first = Shift::new(&guest, 1, None, 60);
    let mut shards = vec![Backlog::default(); 3];
    for (index, (build, parcel)) in first.finish().parcels().enumerate() {
        shards[index % 3].push(build, &parcel);
    }
    for shard in shards {
        let mut shift = Shift::new(&guest, 1, Some((shard, Vec::new())), 0);
        shift.finish();
        assert!(!shift.tests.is_empty());
        first.tests.extend(shift.tests);
    }
    assert_eq!(paths(&first.tests), paths(&guest.explore().tests));
}

#[test]
fn parcels_that_no_longer_fit_give_way_to_the_root() {
    let mut guest = guest("crew", "reads_a_file");
    guest.options.merge = Merge::Off;
    let backlog = Shift::new(&guest, 1, None, 40).finish();
    std::fs::write(guest.launch.cwd.join("threshold"), "x").unwrap();
    let mut heir = Shift::new(&guest, 2, Some((backlog, Vec::new())), 0);
    heir.finish();
    assert!(heir.crew.has_restarted() && heir.crew.statistics().is_exhausted());
    assert_eq!(BTreeSet::from_iter(paths(&heir.tests)).len(), 64);
}
