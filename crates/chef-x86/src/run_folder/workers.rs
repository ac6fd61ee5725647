//! The `workers` part of `summary.json`: how the work was shared, and what the sharing cost.

use chef_engine::Statistics;
use serde::Serialize;
use std::collections::BTreeMap;
use std::time::Duration;

#[derive(Clone, Default, Serialize)]
pub struct Workers {
    /// By worker.
    ll_paths: Vec<u64>,
    pub deaths: BTreeMap<String, u64>,
    parcels_moved: u64,
    parcels_returned: u64,
    parcels_folded: u64,
    renewals: u64,
    working_s: f64,
    idle_s: f64,
    moving_s: f64,
    shared_s: Shared,
    shared_share: f64,
}

#[derive(Clone, Default, Serialize)]
struct Shared {
    tree: f64,
    queues: f64,
    outboxes: f64,
    writing: f64,
}

/// What the tests have cost on their way to the disk.
#[derive(Clone, Copy, Default)]
pub struct Delivery {
    pub outboxes: Duration,
    pub writing: Duration,
}

impl Workers {
    pub fn new(statistics: &Statistics, ll_paths: Vec<u64>, delivery: Delivery) -> Workers {
        let (times, parcels) = (statistics.times, statistics.parcels);
        let shared = times.tree + times.queues + delivery.outboxes + delivery.writing;
        Workers {
            ll_paths,
            deaths: statistics.deaths.clone(),
            parcels_moved: parcels.moved,
            parcels_returned: parcels.returned,
            parcels_folded: parcels.folded,
            renewals: parcels.renewals,
            working_s: times.working.as_secs_f64(),
            idle_s: times.idle.as_secs_f64(),
            moving_s: times.moving.as_secs_f64(),
            shared_s: Shared {
                tree: times.tree.as_secs_f64(),
                queues: times.queues.as_secs_f64(),
                outboxes: delivery.outboxes.as_secs_f64(),
                writing: delivery.writing.as_secs_f64(),
            },
            shared_share: match times.working.is_zero() {
                true => 0.0,
                false => shared.div_duration_f64(times.working),
            },
        }
    }
}
