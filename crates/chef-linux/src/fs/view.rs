//! What the host has answered so far, for guests on several threads that must all see the same files.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::fs::Metadata;
use std::hash::Hash;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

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
    sightings: Mutex<Sightings>,
}

/// An answer that a guest has depended on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Sighting {
    /// A regular file that it has asked for by name.
    File {
        path: PathBuf,
        len: u64,
        /// In seconds and nanoseconds.
        modified: (i64, i64),
    },
    /// A symbolic link, and its target.
    Link(PathBuf, PathBuf),
    /// A name that led nowhere.
    Absent(PathBuf),
    /// A directory that it has read.
    Listed(PathBuf, BTreeSet<Vec<u8>>),
}

#[derive(Default)]
struct Sightings {
    all: FxHashSet<Sighting>,
    fresh: Vec<Sighting>,
}

impl HostView {
    /// Those since the last call. Each comes once.
    pub fn take_sightings(&self) -> Vec<Sighting> {
        let sightings = self.0.sightings.lock();
        std::mem::take(&mut sightings.unwrap_or_else(PoisonError::into_inner).fresh)
    }

    /// Has guests find just these names in a directory, unless one has looked into it already.
    pub fn presume(&self, directory: PathBuf, names: BTreeSet<Vec<u8>>) {
        let answer = || Ok::<_, Infallible>(Some(Arc::new(names)));
        let Ok(_) = self.0.listings.get(directory, answer);
    }

    pub(super) fn note(&self, sighting: Sighting) {
        let mut sightings = (self.0.sightings.lock()).unwrap_or_else(PoisonError::into_inner);
        if sightings.all.insert(sighting.clone()) {
            sightings.fresh.push(sighting);
        }
    }

    pub(super) fn note_found(&self, path: PathBuf) {
        let metadata = self.0.metadata.get(path.clone(), || Err(()));
        if let Ok(target) = self.0.links.get(path.clone(), || Err(())) {
            self.note(Sighting::Link(path, target));
        } else if let Some(file) = metadata.ok().filter(Metadata::is_file) {
            self.note(Sighting::File {
                path,
                len: file.len(),
                modified: (file.mtime(), file.mtime_nsec()),
            });
        }
    }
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
