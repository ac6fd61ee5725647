//! What all the explorers of a run know together.

use crate::hl_tree::{HlTree, lock};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;

#[derive(Default)]
pub(crate) struct Discoveries {
    pub tree: HlTree,
    /// How many of the seeds have been taken up.
    pub seeds_taken: AtomicUsize,
    /// The keys of the CFG edges that some test has taken.
    edges: Mutex<FxHashSet<u64>>,
    /// In a profiled run, the trail of the first low-level path of each high-level one.
    originals: Mutex<FxHashMap<u64, Box<[u32]>>>,
}

impl Discoveries {
    /// Returns whether an edge was new.
    pub fn claim_edges(&self, keys: &[u64]) -> bool {
        let mut edges = lock(&self.edges);
        let before = edges.len();
        edges.extend(keys);
        edges.len() > before
    }

    pub fn edges(&self) -> Vec<u64> {
        lock(&self.edges).iter().copied().collect()
    }

    /// The depth at which a trail parts from the first one that had this high-level path.
    pub fn parting(&self, hl_path: u64, trail: &[u32]) -> Option<u32> {
        let mut originals = lock(&self.originals);
        let original = originals.entry(hl_path).or_insert_with(|| trail.into());
        let mut pairs = (1..).zip(original.iter().zip(trail));
        pairs.find(|(_, (a, b))| a != b).map(|(depth, _)| depth)
    }
}
