//! Inputs for a search to start from.

use crate::InputValue;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// An input that runs before the search, and leaves it the branches of its path. A string of a
/// length that the test does not allow is cut, or padded with zeros. An input that the seed has no
/// value for keeps its default.
#[derive(Clone, Debug)]
pub struct Seed {
    /// Names it in [`SeedCounts::misfits`].
    pub origin: String,
    /// It is tried on this test alone if there is one of that name, and else on all.
    pub test: Option<String>,
    pub content: SeedContent,
}

/// The values of a [`Seed`].
#[derive(Clone, Debug)]
pub enum SeedContent {
    /// By name, as in a [`TestCase`](crate::TestCase).
    Inputs(Vec<(String, InputValue)>),
    /// For the first input that is bytes, or text, which takes them as UTF-8.
    Raw(Vec<u8>),
}

/// What has become of the seeds.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SeedCounts {
    pub tried: u64,
    /// Those that some test has taken.
    pub fitted: u64,
    /// Those among them that were cut or padded.
    pub resized: u64,
    /// The others, by the reason.
    pub misfits: BTreeMap<String, SeedMisfits>,
}

/// The seeds that no test has taken, for one reason.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SeedMisfits {
    pub count: u64,
    /// The [`Seed::origin`] of the first.
    pub first: String,
}

impl SeedCounts {
    pub(crate) fn add_misfits(&mut self, reason: String, more: SeedMisfits) {
        let first = SeedMisfits { count: 0, ..more };
        self.misfits.entry(reason).or_insert(first).count += more.count;
    }
}

impl std::ops::AddAssign for SeedCounts {
    fn add_assign(&mut self, other: SeedCounts) {
        self.tried += other.tried;
        self.fitted += other.fitted;
        self.resized += other.resized;
        (other.misfits.into_iter()).for_each(|(reason, more)| self.add_misfits(reason, more));
    }
}
