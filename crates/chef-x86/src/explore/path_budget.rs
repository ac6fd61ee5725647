//! `--max-paths`. Workers book paths before they run them, so that together they never pass it.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

pub struct PathBudget {
    most: u64,
    booked: AtomicU64,
    finished: AtomicU64,
}

impl PathBudget {
    pub fn new(most: u64) -> PathBudget {
        PathBudget {
            most,
            booked: AtomicU64::new(0),
            finished: AtomicU64::new(0),
        }
    }

    /// Those that have not finished, booked or not.
    pub fn left(&self) -> u64 {
        self.most - self.finished.load(SeqCst)
    }

    /// Returns how many it has got.
    pub fn book(&self, wanted: u64) -> u64 {
        let granted = |booked| wanted.min(self.most - booked);
        granted((self.booked).update(SeqCst, SeqCst, |booked| booked + granted(booked)))
    }

    pub fn give_back(&self, paths: u64) {
        self.booked.fetch_sub(paths, SeqCst);
    }

    /// Returns whether these were the last.
    pub fn finish(&self, paths: u64) -> bool {
        paths > 0 && self.finished.fetch_add(paths, SeqCst) + paths == self.most
    }
}
