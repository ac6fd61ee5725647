//! What an [`Envoy`](super::Envoy) and its [`Outpost`](super::Outpost) send each other. Both must be of
//! one version of the engine, so these have no format of their own.

use crate::backlog::Share;
use crate::hl_tree::Leaf;
use crate::{Parcel, Statistics, TestCase};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Work and news for an [`Outpost`](super::Outpost). The default has neither.
#[derive(Default, Serialize, Deserialize)]
pub struct Order {
    /// It rises from one to the next.
    pub(super) number: u64,
    /// By build.
    pub(super) deliveries: Vec<Delivery>,
    /// What other workers have found.
    pub(super) leaves: Vec<Leaf>,
    pub(super) edges: Vec<u64>,
}

/// An outpost's queues, each of which its worker takes from at its own pace.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Queues<T> {
    pub choice: T,
    pub rest: T,
    pub trades: T,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Delivery {
    pub parcels: Queues<Vec<Parcel>>,
    /// Of the worker that has lent the trades.
    pub partner_yield: f64,
    /// How many parcels to lend.
    pub wanted: usize,
    /// Whether some worker waits for them.
    pub is_needed: bool,
}

/// What an [`Outpost`](super::Outpost) has done since its last.
#[derive(Default, Serialize, Deserialize)]
pub struct Dispatch {
    pub(super) finds: Vec<Find>,
    /// By build.
    pub(super) accounts: Vec<Account>,
    pub(super) holding: Option<Holding>,
    pub(super) deaths: BTreeMap<String, u64>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Find {
    pub build: usize,
    pub test: TestCase,
    /// Those that made it new code there.
    pub edges: Vec<u64>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Account {
    pub lent: Vec<Parcel>,
    /// Parcels that have led its worker elsewhere.
    pub misfits: Vec<Parcel>,
    pub waiting: Queues<usize>,
    pub recent_yield: f64,
    /// Whether it has no work at all.
    pub is_drained: bool,
    pub statistics: Statistics,
}

/// A copy of all its pending work.
#[derive(Serialize, Deserialize)]
pub(super) struct Holding {
    /// It accounts for the parcels of the orders up to this one.
    pub order: u64,
    /// By build.
    pub shares: Vec<Share>,
}

impl Order {
    /// Whether it is the default, which an envoy never gives.
    pub fn is_empty(&self) -> bool {
        self.deliveries.is_empty()
    }
}

impl Queues<Vec<Parcel>> {
    pub fn iter(&self) -> impl Iterator<Item = &Parcel> + Clone {
        self.choice.iter().chain(&self.rest).chain(&self.trades)
    }
}

impl Dispatch {
    /// The size of the copy of pending work that some dispatches carry.
    pub fn holding_bytes(&self) -> usize {
        let shares = self.holding.iter().flat_map(|holding| &holding.shares);
        shares.map(Share::bytes).sum()
    }
}
