//! Several workers on one search. Each has its own machine, pool, solver and frontier. They share
//! the high-level tree, and pass work to each other as parcels. One in another process is an
//! [`Outpost`], for which an [`Envoy`] takes the seat.

mod census;
mod envoy;
mod exchange;
mod hand;
mod heritage;
mod outpost;
mod post;
mod relay;
mod spill;
mod stake;
mod succession;
mod worker;

use crate::discoveries::Discoveries;
use crate::hl_tree::{Leaf, Novelty, lock};
use crate::{Backlog, InputValue, Launch, Options, Outcome, Statistics};
use census::Census;
use crossbeam_utils::CachePadded;
use exchange::Exchange;
use relay::Relay;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use succession::Obituary;

pub use envoy::Envoy;
pub use outpost::Outpost;
pub use post::{Dispatch, Order};
pub use worker::Worker;

/// What the workers of a run share. Each of up to `jobs` threads makes a [`Worker`] of it.
pub struct Crew {
    /// The builds of a portfolio.
    launches: Vec<Launch>,
    options: Options,
    discoveries: Arc<Discoveries>,
    /// By build.
    exchanges: Vec<Exchange>,
    /// By worker.
    seats: Vec<CachePadded<Seat>>,
    obituary: Mutex<Obituary>,
    /// Those that have begun to boot, and have not dropped out.
    workers: AtomicUsize,
    /// A build that has left nothing out, which ends the search for all.
    exhaustive: OnceLock<usize>,
    census: Census,
    /// Whether it begins with a backlog, and not with the roots.
    is_resumed: bool,
    /// What earlier crews have counted, by build.
    past: Vec<Statistics>,
    /// The high-level paths that it has been told of.
    known_paths: AtomicU64,
    /// Earlier tests whose edges the first worker has yet to claim.
    known_code: Mutex<Vec<KnownTest>>,
    relay: Mutex<Relay>,
}

/// The name of a test, and inputs for it.
type KnownTest = (String, Vec<(String, InputValue)>);

struct Seat {
    /// By build, as last published.
    statistics: Mutex<Vec<Statistics>>,
    /// The tickets in the worker's memory.
    tickets: AtomicUsize,
}

impl Crew {
    /// There must be a launch and a job. The crew requests [`Options::stop`] when its search is over.
    pub fn new(launches: Vec<Launch>, options: Options, jobs: usize) -> Arc<Crew> {
        Arc::new(Crew::at_roots(launches, options, jobs))
    }

    /// A crew for the work in `backlog`, whose statistics go on from there. It needs the launches
    /// and the [`Options::test`] of the crew that left it. If a parcel proves not to fit the guest,
    /// its build [begins again](Crew::has_restarted), so that no work is lost.
    pub fn resume(
        launches: Vec<Launch>,
        options: Options,
        jobs: usize,
        backlog: Backlog,
    ) -> Arc<Crew> {
        let mut crew = Crew::at_roots(launches, options, jobs);
        let past = backlog.statistics();
        (crew.discoveries.seeds_taken).store(past.seeds.tried as usize, Relaxed);
        lock(&crew.obituary).causes = past.deaths;
        crew.discoveries.claim_edges(&backlog.edges);
        let builds = crew.exchanges.iter().zip(&mut crew.past);
        for (mut share, (exchange, past)) in backlog.shares.into_iter().zip(builds) {
            *past = std::mem::take(&mut share.statistics);
            past.deaths.clear();
            exchange.count_in(lock(&exchange.heritage).fill(share));
        }
        crew.is_resumed = true;
        Arc::new(crew)
    }

    fn at_roots(launches: Vec<Launch>, options: Options, jobs: usize) -> Crew {
        let seat = |_| Seat {
            statistics: Mutex::new(vec![Statistics::default(); launches.len()]),
            tickets: AtomicUsize::new(0),
        };
        let exchange = |_| Exchange::new(jobs, options.spill_folder.clone());
        Crew {
            census: Census::default(),
            is_resumed: false,
            past: vec![Statistics::default(); launches.len()],
            known_paths: AtomicU64::new(0),
            known_code: Mutex::default(),
            relay: Mutex::default(),
            discoveries: Arc::default(),
            exchanges: launches.iter().map(exchange).collect(),
            seats: (0..jobs).map(seat).map(CachePadded::new).collect(),
            obituary: Mutex::default(),
            workers: AtomicUsize::new(0),
            exhaustive: OnceLock::new(),
            launches,
            options,
        }
    }

    /// Tells it of a test that was found elsewhere, so that no worker returns it.
    pub fn know_test(&self, test: &str, hl_path: u64, outcome: &Outcome) {
        let novelty = self.discoveries.tree.add(Leaf::new(test, hl_path, outcome));
        (self.known_paths).fetch_add((novelty == Novelty::Path).into(), Relaxed);
    }

    /// Has the first worker run these inputs as it joins, so that the code which they reach is not
    /// [new](crate::TestCase::new_code). A backlog knows the code of the tests before it.
    pub fn know_code(&self, test: String, inputs: Vec<(String, InputValue)>) {
        lock(&self.known_code).push((test, inputs));
    }

    /// Whether a parcel of its backlog has led elsewhere, so that some build has begun again.
    pub fn has_restarted(&self) -> bool {
        (self.exchanges.iter()).any(|exchange| lock(&exchange.heritage).is_void)
    }

    /// How many workers there is work for. It is one until the first path has forked, so a small run
    /// does not pay for booting more.
    pub fn workers_wanted(&self) -> usize {
        let held = self.seats.iter().map(|seat| seat.tickets.load(Relaxed));
        let parcelled = self.exchanges.iter().map(Exchange::tickets);
        let tickets = held.sum::<usize>() + parcelled.sum::<u64>() as usize;
        (tickets / self.launches.len()).clamp(1, self.seats.len())
    }

    /// As far as the workers have published them.
    pub fn statistics(&self) -> Statistics {
        let builds = (0..self.launches.len()).map(|build| self.statistics_of(build));
        let mut sum = builds.fold(Statistics::default(), Statistics::plus);
        if self.exhaustive.get().is_some() {
            sum.pending = 0;
            sum.narrowed.clear();
        }
        sum.hl_paths += self.known_paths.load(Relaxed);
        sum.deaths = lock(&self.obituary).causes.clone();
        sum
    }

    pub fn statistics_of(&self, build: usize) -> Statistics {
        let each = (self.seats.iter()).map(|seat| lock(&seat.statistics)[build].clone());
        let mut sum = each.fold(self.past[build].clone(), Statistics::plus);
        sum.pending += self.exchanges[build].tickets();
        sum
    }

    /// For a build that has no work left.
    fn end_build(&self, build: usize) {
        if self.statistics_of(build).has_covered_all() {
            _ = self.exhaustive.set(build);
            self.options.stop.request();
        }
    }

    pub fn ll_paths_by_worker(&self) -> Vec<u64> {
        let paths = |seat: &CachePadded<Seat>| {
            let builds = lock(&seat.statistics);
            builds.iter().map(|build| build.ll_paths).sum()
        };
        self.seats.iter().map(paths).collect()
    }
}

#[cfg(test)]
mod tests;
