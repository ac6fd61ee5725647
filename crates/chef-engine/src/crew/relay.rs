//! What the envoys of one crew share besides its exchanges.

use super::Crew;
use crate::hl_tree::{Leaf, lock};
use crate::{Parcel, Statistics};
use rustc_hash::{FxBuildHasher, FxHashSet};
use std::collections::VecDeque;
use std::hash::BuildHasher;

/// An order tells of no more tests than this, or traffic would grow with the square of the workers.
/// One that an outpost has not heard of only misleads its search: the envoy drops the repeat.
const MOST_NEWS: usize = 8192;

#[derive(Default)]
pub(super) struct Relay {
    /// The latest tests, each with the seat that has found it.
    news: VecDeque<(usize, Leaf)>,
    /// How many have come before those.
    old_news: usize,
    /// By build.
    pub roots: Vec<Vec<Parcel>>,
    /// The hashes of the parcels that have left a heritage.
    inherited: FxHashSet<u64>,
    /// The hashes of the parcels that have led one outpost elsewhere.
    retried: FxHashSet<u64>,
}

impl Relay {
    pub fn announce(&mut self, seat: usize, leaves: impl IntoIterator<Item = Leaf>) {
        (self.news).extend(leaves.into_iter().map(|leaf| (seat, leaf)));
        let excess = self.news.len().saturating_sub(MOST_NEWS);
        self.news.drain(..excess);
        self.old_news += excess;
    }

    /// `heard` counts the news that the seat has had its chance at.
    pub fn news_for(&self, seat: usize, heard: &mut usize) -> Vec<Leaf> {
        let start = std::mem::replace(heard, self.old_news + self.news.len());
        let fresh = self.news.range(start.saturating_sub(self.old_news)..);
        (fresh.filter(|item| item.0 != seat).map(|item| item.1)).collect()
    }

    pub fn note_inherited(&mut self, parcel: &Parcel) {
        self.inherited.insert(FxBuildHasher.hash_one(parcel));
    }
}

impl Crew {
    /// As a worker beside the crew would: an earlier crew's parcel has the search begin again, and
    /// any other gets a second try before it is counted in `statistics`.
    pub(super) fn settle_misfit(&self, build: usize, parcel: Parcel, statistics: &mut Statistics) {
        let (exchange, hash) = (&self.exchanges[build], FxBuildHasher.hash_one(&parcel));
        let mut relay = lock(&self.relay);
        if relay.inherited.contains(&hash) {
            let mut heritage = lock(&exchange.heritage);
            let (dropped, is_first) = heritage.void();
            let roots = relay.roots[build].iter().filter(|_| is_first);
            roots.for_each(|root| exchange.bequeath(root.clone()));
            exchange.count_out(dropped);
        } else if relay.retried.insert(hash) {
            statistics.parcels.returned += 1;
            exchange.bequeath(parcel);
        } else {
            statistics.write_off(&parcel);
        }
    }
}
