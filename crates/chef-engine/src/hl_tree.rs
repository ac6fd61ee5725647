//! The high-level tree. A node is named by the hash of the HLPCs that lead to it, which `log_pc`
//! rolls as the guest runs, so only the leaves need storing.

use crate::Outcome;
use rustc_hash::{FxBuildHasher, FxHashSet};
use std::hash::BuildHasher;

#[derive(Default)]
pub(crate) struct HlTree {
    leaves: FxHashSet<u64>,
    outcomes: FxHashSet<(u64, u64)>,
}

impl HlTree {
    pub fn paths(&self) -> u64 {
        self.leaves.len() as u64
    }

    /// Whether the path or its outcome is new. Messages do not count: they often quote the input.
    pub fn add(&mut self, leaf: u64, outcome: &Outcome) -> bool {
        let identity = FxBuildHasher.hash_one(match outcome {
            Outcome::Ok { status } => ("ok", "", "", *status),
            Outcome::Exception {
                type_name,
                location,
                expected,
                ..
            } => (
                "exception",
                &**type_name,
                &**location,
                Some((*expected).into()),
            ),
            Outcome::Crash {
                signal, location, ..
            } => ("crash", &**signal, &**location, None),
            Outcome::Hang { location } => ("hang", "", &**location, None),
        });
        self.leaves.insert(leaf);
        self.outcomes.insert((leaf, identity))
    }
}
