//! A seat of a crew whose worker is in another process. Whoever drives it carries its orders there,
//! and brings the dispatches back.

use super::Crew;
use super::post::{Dispatch, Order};
use super::stake::Stake;
use crate::hl_tree::{Leaf, Novelty, lock};
use crate::{Error, Statistics, TestCase};
use rand::SeedableRng;
use rand::rngs::SmallRng;
use std::sync::Arc;

/// Stands in a [`Crew`] for an [`Outpost`](super::Outpost), and outlives it: the crew loses nothing
/// with an outpost but some time. Each [`Order`] is followed by its [`Dispatch`], or by a loss.
pub struct Envoy {
    crew: Arc<Crew>,
    seat: usize,
    /// By build.
    stakes: Vec<Stake>,
    orders: u64,
    /// How much of the crew's news, and how many of its edges, the outpost has been told of.
    heard: (usize, usize),
    random: SmallRng,
}

impl Envoy {
    /// For any seat but the first, which a [`Worker`](super::Worker) takes until it
    /// [makes way](super::Worker::make_way).
    pub fn join(crew: &Arc<Crew>, seat: usize) -> Envoy {
        crew.enrol(seat);
        let counted = vec![Statistics::default(); crew.launches.len()];
        Envoy::after(crew.clone(), seat, counted)
    }

    /// Takes over a seat with what has been counted there, by build.
    pub(super) fn after(crew: Arc<Crew>, seat: usize, counted: Vec<Statistics>) -> Envoy {
        let stake = |(build, past)| Stake::new(seat, build, past);
        Envoy {
            stakes: counted.into_iter().enumerate().map(stake).collect(),
            random: SmallRng::seed_from_u64(crew.options.seed.wrapping_add(seat as u64)),
            crew,
            seat,
            orders: 0,
            heard: (0, 0),
        }
    }

    /// Comes often while the envoy waits, and once the tests that it has returned are safe. A census
    /// waits for it.
    pub fn attend(&self) {
        self.crew.attend(self.seat, &self.stakes);
    }

    /// For an outpost whose guest has started. `None` while there is nothing for it to do. The crew
    /// requests [`Options::stop`](crate::Options) when the search is over.
    pub fn order(&mut self) -> Result<Option<Order>, Error> {
        let (crew, number) = (&*self.crew, self.orders + 1);
        let trades = crew.attend(self.seat, &self.stakes);
        let delivery = |stake: &mut Stake| stake.delivery(crew, number, trades, &mut self.random);
        let deliveries = self.stakes.iter_mut().map(delivery);
        let deliveries = deliveries.collect::<Result<_, _>>()?;
        let ended = (0..self.stakes.len()).filter(|&build| crew.exchanges[build].is_over());
        if ended.inspect(|&build| crew.end_build(build)).count() == self.stakes.len() {
            crew.options.stop.request();
        }
        if !self.has_work() {
            return Ok(None);
        }
        self.orders = number;
        Ok(Some(Order {
            number,
            deliveries,
            leaves: lock(&crew.relay).news_for(self.seat, &mut self.heard.0),
            edges: crew.discoveries.edges_since(&mut self.heard.1),
        }))
    }

    /// Whether its outpost may hold any.
    pub fn has_work(&self) -> bool {
        self.stakes.iter().any(|stake| stake.is_holding)
    }

    /// Returns the tests that the crew did not have, each with the number of its build.
    pub fn receive(&mut self, dispatch: Dispatch) -> Vec<(usize, TestCase)> {
        let (crew, mut leaves, mut tests) = (&*self.crew, Vec::new(), Vec::new());
        for mut find in dispatch.finds {
            let leaf = Leaf::new(&find.test.test, find.test.hl_path, &find.test.outcome);
            let novelty = crew.discoveries.tree.add(leaf);
            if novelty != Novelty::None {
                self.stakes[find.build].past.hl_paths += u64::from(novelty == Novelty::Path);
                find.test.new_code =
                    find.test.new_code && crew.discoveries.claim_edges(&find.edges);
                leaves.push(leaf);
                tests.push((find.build, find.test));
            }
        }
        lock(&crew.relay).announce(self.seat, leaves);
        for (cause, count) in dispatch.deaths {
            crew.note_deaths(cause, count);
        }
        if let Some(holding) = dispatch.holding {
            for (stake, share) in self.stakes.iter_mut().zip(holding.shares) {
                stake.note_holding(holding.order, share);
            }
        }
        for (stake, account) in self.stakes.iter_mut().zip(dispatch.accounts) {
            stake.settle(crew, account);
        }
        tests
    }

    /// Its outpost is gone, which counts as a worker's death. The next order is for a new one.
    pub fn lose(&mut self, cause: String) {
        self.crew.note_deaths(cause, 1);
        (self.stakes.iter_mut()).for_each(|stake| stake.recover(&self.crew));
        self.heard = (0, 0);
    }

    /// As [`Worker::leave`](super::Worker::leave). Unless its outpost has
    /// [left](super::Outpost::leave) too, some of the work that it hands in is done already. After an
    /// error of [`Envoy::order`] it lacks work, and must not leave.
    pub fn leave(self) {
        self.crew.sign_off(self.seat, &self.stakes);
    }
}
