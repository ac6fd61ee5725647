//! What the host has answered so far, for guests on several threads that must all see the same files.

use std::collections::BTreeSet;
use std::fs::Metadata;
use std::hash::Hash;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;

/// Guests that are launched with clones of one view see each file as the first of them saw it.
#[derive(Clone, Default)]
pub struct HostView(pub(super) Arc<Answers>);

pub(super) type Listing = Option<Arc<BTreeSet<Vec<u8>>>>;

#[derive(Default)]
pub(super) struct Answers {
    pub metadata: Memo<PathBuf, Metadata>,
    pub links: Memo<PathBuf, PathBuf>,
    pub listings: Memo<PathBuf, Listing>,
    /// By the block's number.
    pub blocks: Memo<(PathBuf, u64), Arc<Vec<u8>>>,
}

pub(super) struct Memo<K, V>(Mutex<FxHashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Memo(Mutex::default())
    }
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    /// The host is asked outside the lock. Of two answers that race, both get the first.
    pub fn get<E>(&self, key: K, ask: impl FnOnce() -> Result<V, E>) -> Result<V, E> {
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = lock().get(&key) {
            return Ok(known.clone());
        }
        let answer = ask()?;
        Ok(lock().entry(key).or_insert(answer).clone())
    }
}

impl std::fmt::Debug for HostView {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("HostView")
    }
}
