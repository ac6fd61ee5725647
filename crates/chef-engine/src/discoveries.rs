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
    /// The keys of the CFG edges that some test has taken, and the same in the order of their claims.
    edges: Mutex<(FxHashSet<u64>, Vec<u64>)>,
    /// In a profiled run, the trail of the first low-level path of each high-level one.
    originals: Mutex<FxHashMap<u64, Box<[u32]>>>,
}

impl Discoveries {
    /// Returns whether an edge was new.
    pub fn claim_edges(&self, keys: &[u64]) -> bool {
        let (known, in_order) = &mut *lock(&self.edges);
        let before = in_order.len();
        in_order.extend(keys.iter().filter(|&&key| known.insert(key)));
        in_order.len() > before
    }

    pub fn edges(&self) -> Vec<u64> {
        self.edges_since(&mut 0)
    }

    /// All but the first `count`, which it then raises.
    pub fn edges_since(&self, count: &mut usize) -> Vec<u64> {
        let in_order = &lock(&self.edges).1;
        in_order[std::mem::replace(count, in_order.len())..].to_vec()
    }

    /// The depth at which a trail parts from the first one that had this high-level path.
    pub fn parting(&self, hl_path: u64, trail: &[u32]) -> Option<u32> {
        let mut originals = lock(&self.originals);
        let original = originals.entry(hl_path).or_insert_with(|| trail.into());
        let mut pairs = (1..).zip(original.iter().zip(trail));
        pairs.find(|(_, (a, b))| a != b).map(|(depth, _)| depth)
    }
}
