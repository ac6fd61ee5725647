//! The driver's thread for one shard: it carries orders there, and records the tests that come back.

use super::Shards;
use super::link::{Called, Link};
use super::messages::State;
use crate::explore::worker::{Desk, Farewell, Job};
use crate::run_folder::Ending;
use anyhow::Result;
use chef_engine::{Dispatch, Envoy, Order};
use std::time::{Duration, Instant};

const NAP: Duration = Duration::from_millis(5);
/// How long a shard gets to hand its pending work in, after an interrupt and otherwise. Each is
/// within what the supervisor allows.
const HASTY_LEAVE: Duration = Duration::from_millis(900);
const LEAVE: Duration = Duration::from_secs(10);

struct Courier<'a> {
    job: &'a Job,
    shards: &'a Shards,
    envoy: Envoy,
    desk: Desk,
    /// When it saw that the search had been stopped.
    stopped: Option<Instant>,
    has_lost_cluster: bool,
}

impl Shards {
    /// Takes the place of a local worker.
    pub(in crate::explore) fn run(&self, job: &Job, seat: usize) -> Farewell {
        let mut link = Link::new(self, seat, job.jobs);
        if seat > 0 {
            let (desk, envoy) = (job.desk(), Envoy::join(&job.crew, seat));
            return self.carry(job, envoy, desk, &mut link);
        }
        // A guest in the driver finds errors of set-up and the files to send, and runs the seeds.
        let Some(mut worker) = job.join(seat)? else {
            return Ok(None);
        };
        while !link.is_working() {
            let called = link.call(Order::default(), false, || !job.stop.is_requested())?;
            match (called, link.state) {
                (Called::Abandoned, _) => return Ok(None),
                (_, Some(State::OutOfMemory)) => return Ok(Some(Ending::MaxMemory)),
                _ => {}
            }
        }
        self.cluster.start_clocks();
        let mut desk = job.desk();
        let farewell = job.explore(&mut worker, &mut desk, |worker| worker.is_seeding());
        if !matches!(farewell, Ok(None)) || job.stop.is_requested() {
            return job.take_leave(worker, farewell);
        }
        self.carry(job, worker.make_way()?, desk, &mut link)
    }

    fn carry(&self, job: &Job, envoy: Envoy, desk: Desk, link: &mut Link) -> Farewell {
        let mut courier = Courier {
            job,
            shards: self,
            envoy,
            desk,
            stopped: None,
            has_lost_cluster: false,
        };
        let farewell = courier.carry(link);
        job.stop.request();
        courier.is_stopped();
        // After an error of the driver's own, it may lack some of its work.
        if farewell.is_ok() || courier.has_lost_cluster {
            courier.envoy.leave();
        }
        farewell
    }
}

impl Courier<'_> {
    fn carry(&mut self, link: &mut Link) -> Farewell {
        let mut ending = None;
        while self.may_go_on() {
            let is_last = self.is_stopped();
            let order = match link.is_working() && !is_last {
                true => self.envoy.order()?,
                false => Some(Order::default()),
            };
            self.book_paths(link, self.envoy.has_work() && !is_last);
            let Some(order) = order else {
                std::thread::sleep(NAP);
                continue;
            };
            let called = link.call(order, is_last, || self.may_go_on());
            self.has_lost_cluster = called.is_err();
            match called? {
                Called::Reported(dispatch, paths) => {
                    let reason = self.receive(*dispatch, paths)?;
                    if reason.is_some() && !self.job.stop.is_requested() {
                        ending = reason;
                        self.job.stop.request();
                    }
                }
                Called::Lost(cause) => {
                    self.book_paths(link, false);
                    self.envoy.lose(cause);
                }
                Called::Abandoned => break,
            }
            match link.state {
                Some(State::Left) => break,
                Some(State::OutOfMemory) => return Ok(Some(Ending::MaxMemory)),
                _ => {}
            }
        }
        Ok(ending)
    }

    fn is_stopped(&mut self) -> bool {
        if self.stopped.is_none() && self.job.stop.is_requested() {
            self.stopped = Some(Instant::now());
            self.desk.stop_clock();
            self.job.ledger.lock().note_stopped_worker();
        }
        self.stopped.is_some()
    }

    fn may_go_on(&mut self) -> bool {
        self.envoy.attend();
        self.is_stopped();
        let limit = match self.shards.interrupt.has_come() {
            true => HASTY_LEAVE,
            false => LEAVE,
        };
        (self.stopped).is_none_or(|stopped| self.envoy.has_work() && stopped.elapsed() < limit)
    }

    /// Tops up the shard's part of `--max-paths`, or takes it back.
    fn book_paths(&self, link: &mut Link, needs_more: bool) {
        let Some(budget) = &self.job.path_budget else {
            link.most_paths = u64::MAX;
            return;
        };
        let unused = link.most_paths.saturating_sub(link.paths);
        if needs_more {
            let part = budget.left().div_ceil(2 * self.job.jobs as u64);
            link.most_paths += budget.book(part.saturating_sub(unused));
        } else if !self.envoy.has_work() || link.state.is_none() {
            budget.give_back(unused);
            link.most_paths = link.paths;
        }
    }

    /// Returns a reason to end the search, if there is one.
    fn receive(&mut self, dispatch: Dispatch, paths: u64) -> Result<Option<Ending>> {
        let (job, mut has_finding) = (self.job, false);
        for (build, test) in self.envoy.receive(dispatch) {
            has_finding |= test.outcome.is_finding();
            job.record(&mut self.desk, build, test)?;
        }
        let is_spent = (job.path_budget.as_ref()).is_some_and(|budget| budget.finish(paths));
        if has_finding && job.stop_on_finding && job.has_confirmed_finding()? {
            return Ok(Some(Ending::Finding));
        }
        Ok(is_spent.then_some(Ending::MaxPaths))
    }
}
