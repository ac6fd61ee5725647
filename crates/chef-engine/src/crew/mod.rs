//! Several workers on one search. Each has its own machine, pool, solver and frontier. They share
//! the high-level tree, and pass work to each other as parcels.

mod exchange;
mod hand;
mod spill;
mod succession;
mod worker;

use crate::discoveries::Discoveries;
use crate::hl_tree::lock;
use crate::{Launch, Options, Statistics};
use crossbeam_utils::CachePadded;
use exchange::Exchange;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use succession::Obituary;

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
}

struct Seat {
    /// By build, as last published.
    statistics: Mutex<Vec<Statistics>>,
    /// The tickets in the worker's memory.
    tickets: AtomicUsize,
}

impl Crew {
    /// There must be a launch and a job. The crew requests [`Options::stop`] when its search is over.
    pub fn new(launches: Vec<Launch>, options: Options, jobs: usize) -> Arc<Crew> {
        let seat = |_| Seat {
            statistics: Mutex::new(vec![Statistics::default(); launches.len()]),
            tickets: AtomicUsize::new(0),
        };
        let exchange = |_| Exchange::new(jobs, options.spill_folder.clone());
        Arc::new(Crew {
            discoveries: Arc::default(),
            exchanges: launches.iter().map(exchange).collect(),
            seats: (0..jobs).map(seat).map(CachePadded::new).collect(),
            obituary: Mutex::default(),
            workers: AtomicUsize::new(0),
            exhaustive: OnceLock::new(),
            launches,
            options,
        })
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
        sum.deaths = lock(&self.obituary).causes.clone();
        sum
    }

    pub fn statistics_of(&self, build: usize) -> Statistics {
        let each = (self.seats.iter()).map(|seat| lock(&seat.statistics)[build].clone());
        let mut sum = each.fold(Statistics::default(), Statistics::plus);
        sum.pending += self.exchanges[build].tickets();
        sum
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
