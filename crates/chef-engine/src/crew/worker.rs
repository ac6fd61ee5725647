//! One worker of a crew, which a thread drives step by step. It outlives the deaths of its explorers.

use super::hand::{Hand, Turn};
use super::succession::survive;
use super::{Crew, Envoy};
use crate::hl_tree::lock;
use crate::portfolio::Portfolio;
use crate::{Error, Optimization, Options, ProfiledPlace, Step, TestCase};
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::time::{Duration, Instant};

/// A worker with nothing to do looks again after the shortest nap, and then ever more rarely.
const SHORTEST_NAP: Duration = Duration::from_micros(50);
const LONGEST_NAP: Duration = Duration::from_millis(2);

/// One thread's part in the search of a [`Crew`].
pub struct Worker {
    crew: Arc<Crew>,
    seat: usize,
    /// By build. Empty once it has dropped out.
    hands: Vec<Hand>,
    portfolio: Portfolio,
    /// Those of its earlier explorers.
    profile: Vec<ProfiledPlace>,
    ll_paths: u64,
    began: Instant,
    /// The turns in a row that have found nothing to do.
    idle_turns: u32,
    failure: Option<Error>,
}

impl Worker {
    /// Starts the guest. Worker 0 begins the search, and must have booted before another joins. One of
    /// the others that cannot start is counted as a death, and is done at its first step.
    pub fn join(crew: &Arc<Crew>, seat: usize) -> Result<Worker, Error> {
        crew.workers.fetch_add(1, SeqCst);
        let builds = crew.launches.len();
        let hand = |build: usize| {
            // Each has a seed of its own, so that they search apart.
            let offset = (build as u64) << 32 | (seat as u64) << 48;
            let options = Options {
                seed: crew.options.seed.wrapping_add(offset),
                checkpoint_bytes: crew.options.checkpoint_bytes / builds,
                frontier_bytes: crew.options.frontier_bytes / builds,
                expression_bytes: crew.options.expression_bytes / builds,
                seeds: match (seat, build) {
                    (0, 0) => crew.options.seeds.clone(),
                    _ => Arc::default(),
                },
                ..crew.options.clone()
            };
            let mut hand = Hand::new(crew, seat, build, options)?;
            for (test, inputs) in std::mem::take(&mut *lock(&crew.known_code)) {
                hand.explorer.claim_code(&test, &inputs)?;
            }
            Ok(hand)
        };
        let hands = survive(|| (0..builds).map(hand).collect::<Result<Vec<_>, _>>());
        let mut worker = Worker {
            crew: crew.clone(),
            seat,
            hands: Vec::new(),
            portfolio: Portfolio::new(builds),
            profile: Vec::new(),
            ll_paths: 0,
            began: Instant::now(),
            idle_turns: 0,
            failure: None,
        };
        match hands {
            Ok(hands) => {
                if seat == 0 {
                    // An envoy may need them while this worker still runs seeds.
                    let roots = hands.iter().map(|hand| hand.explorer.roots());
                    lock(&crew.relay).roots = roots.collect();
                }
                worker.hands = hands;
                crew.enrol(seat);
            }
            Err(error) if seat == 0 => return Err(error),
            Err(error) => worker.drop_out(error)?,
        }
        worker.publish();
        Ok(worker)
    }

    /// Explores one ticket, if it can get one. Returns the number of the build too. An error
    /// is the whole run's.
    pub fn step(&mut self) -> Result<(usize, Step), Error> {
        if let Some(error) = self.failure.take() {
            return Err(error);
        }
        let crew = &*self.crew;
        let is_on = !self.hands.is_empty() && !crew.options.stop.is_requested();
        let Some(build) = self.portfolio.next().filter(|_| is_on) else {
            return Ok((0, Step::Done));
        };
        let trades = crew.attend(self.seat, &self.hands);
        let hand = &mut self.hands[build];
        let (work, paths) = (hand.work, hand.explorer.ll_paths());
        let turn = survive(|| hand.turn(crew, trades));
        self.ll_paths += hand.explorer.ll_paths() - paths;
        let is_test = matches!(turn, Ok(Turn::Test(_)));
        self.portfolio.charge(hand.work - work, is_test);
        let is_overgrown = trades
            && hand.work > work
            && hand.explorer.is_overgrown(hand.options.expression_bytes)
            && hand.options.uses(Optimization::Renewal);

        let mut test = None;
        match turn {
            Ok(Turn::Test(found)) => (test, self.idle_turns) = (Some(found), 0),
            Ok(Turn::Progress) => self.idle_turns = 0,
            Ok(Turn::Idle) => {
                self.portfolio.pass();
                self.idle_turns = self.idle_turns.saturating_add(1);
            }
            Ok(Turn::Over) => self.end_build(build),
            Err(error) if error.is_one_workers() => {
                let buried = hand.bury(crew, &error, &mut test);
                let replaced = buried.and_then(|()| self.replace(build));
                return self.report(build, test, replaced);
            }
            Err(error) => return Err(error),
        }
        let mut replaced = Ok(());
        if is_overgrown {
            self.hands[build].retire(&self.crew);
            self.hands[build].past.parcels.renewals += 1;
            replaced = self.replace(build);
        }
        let tickets = self.hands.iter().map(|hand| hand.explorer.resident());
        (self.crew.seats[self.seat].tickets).store(tickets.sum(), Relaxed);
        self.report(build, test, replaced)
    }

    /// An error waits for the next step if it would cost a test.
    fn report(
        &mut self,
        build: usize,
        test: Option<TestCase>,
        result: Result<(), Error>,
    ) -> Result<(usize, Step), Error> {
        let Some(test) = test else {
            return result.map(|()| (build, Step::Progress));
        };
        self.failure = result.err();
        Ok((build, Step::Test(test)))
    }

    /// Comes after its last step, and hands in its pending work for [`Crew::take_backlog`].
    pub fn leave(&mut self) {
        if self.failure.is_none() {
            self.crew.sign_off(self.seat, &self.hands);
        }
    }

    /// Whether it has seeds to run, which no other worker can take from it.
    pub fn is_seeding(&self) -> bool {
        self.hands.iter().any(|hand| hand.explorer.is_seeding())
    }

    /// Leaves its work to the crew, and its seat to an envoy. The first worker does so once it
    /// [is not seeding](Worker::is_seeding), if the others are all envoys.
    pub fn make_way(mut self) -> Result<Envoy, Error> {
        if let Some(error) = self.failure.take() {
            return Err(error);
        }
        self.publish();
        let counted = self.hands.iter_mut().map(|hand| hand.make_way(&self.crew));
        Ok(Envoy::after(
            self.crew.clone(),
            self.seat,
            counted.collect(),
        ))
    }

    /// Comes between two steps. It sleeps for a moment if others hold all the work.
    pub fn rest(&mut self) {
        let rounds = self
            .idle_turns
            .checked_div(self.hands.len() as u32)
            .unwrap_or(0);
        if rounds > 0 {
            let began = Instant::now();
            std::thread::sleep(LONGEST_NAP.min(SHORTEST_NAP * rounds));
            self.hands[0].past.times.idle += began.elapsed();
        }
    }

    fn end_build(&mut self, build: usize) {
        self.portfolio.end();
        self.crew.end_build(build);
        if self.portfolio.next().is_none() {
            self.crew.options.stop.request();
        }
    }

    /// For a hand that holds nothing.
    fn replace(&mut self, build: usize) -> Result<(), Error> {
        self.publish();
        let hand = self.hands.remove(build);
        self.profile
            .extend(hand.explorer.profile().into_iter().flatten());
        match hand.succeed(&self.crew) {
            Ok(hand) => self.hands.insert(build, hand),
            Err(error) => self.drop_out(error)?,
        }
        Ok(())
    }

    /// Leaves all its work to the others, because the guest would not start.
    fn drop_out(&mut self, cause: Error) -> Result<(), Error> {
        for mut hand in self.hands.drain(..) {
            hand.retire(&self.crew);
        }
        for exchange in &self.crew.exchanges {
            exchange.stalls[self.seat].is_closed.store(true, Relaxed);
        }
        if matches!(cause, Error::Interrupted) {
            return Ok(());
        }
        self.crew.note_deaths(cause.to_string(), 1);
        match self.crew.workers.fetch_sub(1, SeqCst) {
            1 => Err(Error::Workers(cause.to_string())),
            _ => Ok(()),
        }
    }

    /// Brings its part of [`Crew::statistics`] up to date.
    pub fn publish(&mut self) {
        if let Some(Hand { past, .. }) = self.hands.first_mut() {
            past.times.working = self.began.elapsed().saturating_sub(past.times.idle);
        }
        self.hands.iter().for_each(|hand| hand.publish(&self.crew));
    }

    /// Its own paths that have run to an outcome.
    pub fn ll_paths(&self) -> u64 {
        self.ll_paths
    }

    /// Its own part of the profile, for [`ProfiledPlace::merge`].
    pub fn profile(&self) -> Vec<ProfiledPlace> {
        let current = self.hands.iter().filter_map(|hand| hand.explorer.profile());
        current.flatten().chain(self.profile.clone()).collect()
    }

    /// Changes [`Options::checkpoint_bytes`]. Dropping checkpoints loses no pending work.
    pub fn set_checkpoint_bytes(&mut self, bytes: usize) {
        for hand in &mut self.hands {
            hand.options.checkpoint_bytes = bytes / self.crew.launches.len();
            (hand.explorer).set_checkpoint_bytes(hand.options.checkpoint_bytes);
        }
    }
}
