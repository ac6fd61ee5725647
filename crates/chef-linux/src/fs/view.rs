//! What the host has answered so far, for guests that must all see the same files, be they on several
//! threads or on several machines.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::question::{Answer, Listing, Question, Status};
use crate::process::User;
use crate::raw_path;

/// Guests that are launched with clones of one view see each file as the first of them saw it.
#[derive(Clone, Default)]
pub struct HostView(Arc<Shared>);

type Source = Box<dyn Fn(&Question) -> Answer + Send + Sync>;

#[derive(Default)]
struct Shared {
    /// `None` stands for this machine.
    source: Option<Source>,
    answers: Mutex<FxHashMap<Question, Answer>>,
    sightings: Mutex<Sightings>,
}

/// An answer that a guest has depended on.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Sighting {
    /// A regular file that it has asked for by name.
    File {
        #[serde(with = "raw_path")]
        path: PathBuf,
        len: u64,
        /// In seconds and nanoseconds.
        modified: (i64, i64),
    },
    /// A symbolic link, and its target.
    Link(
        #[serde(with = "raw_path")] PathBuf,
        #[serde(with = "raw_path")] PathBuf,
    ),
    /// A name that led nowhere.
    Absent(#[serde(with = "raw_path")] PathBuf),
    /// A directory that it has read.
    Listed(#[serde(with = "raw_path")] PathBuf, BTreeSet<Vec<u8>>),
}

#[derive(Default)]
struct Sightings {
    all: FxHashSet<Sighting>,
    fresh: Vec<Sighting>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl HostView {
    /// A view of another machine. `source` gives what a view there would [answer](HostView::ask).
    pub fn served_by(source: impl Fn(&Question) -> Answer + Send + Sync + 'static) -> HostView {
        HostView(Arc::new(Shared {
            source: Some(Box::new(source)),
            ..Shared::default()
        }))
    }

    /// The host is asked outside the lock. Of two answers that race, both get the first. Failures
    /// are not remembered, since a symbolic name gives no end of them.
    pub fn ask(&self, question: Question) -> Answer {
        if let Some(known) = lock(&self.0.answers).get(&question) {
            return known.clone();
        }
        let answer = match &self.0.source {
            Some(source) => source(&question),
            None => question.answer(),
        };
        match answer {
            Answer::Failure(_) => answer,
            _ => (lock(&self.0.answers).entry(question).or_insert(answer)).clone(),
        }
    }

    /// Those whose answers it remembers.
    pub fn questions(&self) -> Vec<Question> {
        lock(&self.0.answers).keys().cloned().collect()
    }

    /// Those since the last call. Each comes once.
    pub fn take_sightings(&self) -> Vec<Sighting> {
        std::mem::take(&mut lock(&self.0.sightings).fresh)
    }

    /// Has guests find just these names in a directory, unless one has looked into it already.
    pub fn presume(&self, directory: PathBuf, names: BTreeSet<Vec<u8>>) {
        let answer = Answer::Listing(Some(Arc::new(names)));
        (lock(&self.0.answers).entry(Question::Listing(directory))).or_insert(answer);
    }

    pub fn note(&self, sighting: Sighting) {
        let mut sightings = lock(&self.0.sightings);
        if sightings.all.insert(sighting.clone()) {
            sightings.fresh.push(sighting);
        }
    }

    pub(super) fn note_found(&self, path: PathBuf) {
        match self.status(&path) {
            Some(Status {
                target: Some(target),
                ..
            }) => self.note(Sighting::Link(path, target.into())),
            Some(file) if file.kind() == libc::S_IFREG => self.note(Sighting::File {
                path,
                len: file.len,
                modified: file.modified,
            }),
            _ => {}
        }
    }

    pub(crate) fn user(&self) -> User {
        match self.ask(Question::User) {
            Answer::User(user) => user,
            _ => unreachable!("every host has a user"),
        }
    }

    pub(super) fn status(&self, path: &Path) -> Option<Status> {
        match self.ask(Question::Status(path.into())) {
            Answer::Status(status) => Some(status),
            _ => None,
        }
    }

    pub(super) fn listing(&self, directory: &Path) -> Listing {
        match self.ask(Question::Listing(directory.into())) {
            Answer::Listing(names) => names,
            _ => None,
        }
    }

    /// The error is an `errno`.
    pub(super) fn block(&self, file: &Path, index: u64) -> Result<Arc<Vec<u8>>, i32> {
        match self.ask(Question::Block(file.into(), index)) {
            Answer::Block(block) => Ok(block),
            Answer::Failure(errno) => Err(errno),
            _ => Err(libc::EIO),
        }
    }
}

impl std::fmt::Debug for HostView {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("HostView")
    }
}
