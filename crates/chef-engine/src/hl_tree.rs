//! The high-level tree, which all workers share. A node is named by the hash of the HLPCs that lead
//! to it, which `log_pc` rolls as the guest runs, so only the leaves need storing.
//!
//! A test takes one word in a sorted array. The leaf's top bits choose the array, which frees as
//! many bits of the word for the number of the outcome. The arrays are short and grow one by one.

use crate::Outcome;
use chef_expr::mix;
use rustc_hash::{FxBuildHasher, FxHashSet};
use serde::{Deserialize, Serialize};
use std::hash::BuildHasher;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

const SHARD_BITS: u32 = 14;
const SHARDS: usize = 1 << SHARD_BITS;
/// The number of every outcome that has found no slot.
const UNNUMBERED: u64 = SHARDS as u64 - 1;
const MOST_PROBES: u64 = 16;

pub(crate) struct HlTree {
    shards: Box<[Mutex<Vec<u64>>]>,
    /// An outcome's number is its slot here. Zero is a free slot.
    outcomes: Box<[AtomicU64]>,
    unnumbered: Mutex<FxHashSet<Leaf>>,
}

/// A high-level path with an outcome.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Leaf {
    path: u64,
    outcome: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Novelty {
    Path,
    Outcome,
    None,
}

/// A worker that has died leaves what it shares whole, so its locks stay of use.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Leaf {
    /// Messages do not count: they often quote the input.
    pub fn new(test: &str, hl_path: u64, outcome: &Outcome) -> Leaf {
        let outcome = FxBuildHasher.hash_one(match outcome {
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
        Leaf {
            path: mix(FxBuildHasher.hash_one(test), hl_path),
            outcome: outcome.max(1),
        }
    }

    /// Names the test and its high-level path.
    pub fn path(self) -> u64 {
        self.path
    }
}

impl Default for HlTree {
    fn default() -> HlTree {
        HlTree {
            shards: (0..SHARDS).map(|_| Mutex::default()).collect(),
            outcomes: (0..UNNUMBERED).map(|_| AtomicU64::new(0)).collect(),
            unnumbered: Mutex::default(),
        }
    }
}

impl HlTree {
    pub fn contains(&self, leaf: Leaf) -> bool {
        let (shard, word) = self.locate(leaf);
        shard.binary_search(&word).is_ok()
            && (word & UNNUMBERED != UNNUMBERED || lock(&self.unnumbered).contains(&leaf))
    }

    pub fn add(&self, leaf: Leaf) -> Novelty {
        let (mut shard, word) = self.locate(leaf);
        let is_new_unnumbered =
            word & UNNUMBERED == UNNUMBERED && lock(&self.unnumbered).insert(leaf);
        let index = match shard.binary_search(&word) {
            Ok(_) if is_new_unnumbered => return Novelty::Outcome,
            Ok(_) => return Novelty::None,
            Err(index) => index,
        };
        let neighbours = &shard[index.saturating_sub(1)..shard.len().min(index + 1)];
        let is_known = (neighbours.iter()).any(|other| (other ^ word) >> SHARD_BITS == 0);
        if shard.len() == shard.capacity() {
            let growth = shard.len() / 8 + 4;
            shard.reserve_exact(growth);
        }
        shard.insert(index, word);
        match is_known {
            true => Novelty::Outcome,
            false => Novelty::Path,
        }
    }

    fn locate(&self, leaf: Leaf) -> (MutexGuard<'_, Vec<u64>>, u64) {
        let word = leaf.path << SHARD_BITS | self.number(leaf.outcome);
        let shard = &self.shards[(leaf.path >> (64 - SHARD_BITS)) as usize];
        (lock(shard), word)
    }

    /// A slot never changes once it is taken, so all workers agree, and hardly ever write.
    fn number(&self, outcome: u64) -> u64 {
        let mut slots = (0..MOST_PROBES).map(|probe| outcome.wrapping_add(probe) % UNNUMBERED);
        let is_own = |&slot: &u64| {
            let slot = &self.outcomes[slot as usize];
            let holder = match slot.load(Relaxed) {
                0 => slot.compare_exchange(0, outcome, Relaxed, Relaxed).err(),
                holder => Some(holder),
            };
            holder.is_none_or(|holder| holder == outcome)
        };
        slots.find(is_own).unwrap_or(UNNUMBERED)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn leaf(test: &str, path: u64, status: i32) -> Leaf {
        let status = Some(status);
        Leaf::new(test, path, &Outcome::Ok { status })
    }

    #[test]
    fn outcomes_stay_apart_when_there_are_more_than_numbers() {
        let tree = HlTree::default();
        assert_eq!(tree.add(leaf("a", 7, 0)), Novelty::Path);
        for status in 1..2 * SHARDS as i32 {
            assert!(!tree.contains(leaf("a", 7, status)));
            assert_eq!(tree.add(leaf("a", 7, status)), Novelty::Outcome);
            assert_eq!(tree.add(leaf("a", 7, status)), Novelty::None);
            assert!(tree.contains(leaf("a", 7, status)));
        }
        assert_eq!(tree.add(leaf("b", 7, 30_000)), Novelty::Path);
    }

    #[test]
    fn racing_workers_add_each_leaf_once_and_in_ten_bytes() {
        const LEAVES: u64 = 1 << 20;
        let tree = HlTree::default();
        let is_new = |&path: &u64| tree.add(leaf("a", path, path as i32 % 5)) != Novelty::None;
        let added = std::thread::scope(|scope| {
            let threads = [(); 3].map(|()| scope.spawn(|| (0..LEAVES).filter(is_new).count()));
            threads.map(|thread| thread.join().unwrap())
        });
        assert_eq!(added.iter().sum::<usize>() as u64, LEAVES);
        let words: usize = tree.shards.iter().map(|shard| lock(shard).capacity()).sum();
        assert!(words as u64 * 8 <= LEAVES * 10, "{words}");
    }
}
