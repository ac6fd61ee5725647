//! What the guest has seen of the host's files. A file must be as it was. A folder may have changed:
//! the guest is then shown the names of old, since even their number moves its heap.

use super::name::Name;
use chef_engine::{HostView, Sighting};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Metadata};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Instant;

/// A larger file is known by its size and time alone.
const MOST_DIGESTED_BYTES: u64 = 64 << 20;
/// Python writes these afresh when it pleases, and looks at their sources too.
const DERIVED_FOLDER: &str = "__pycache__";

/// Paths in the run folder start from there, so that it can be moved.
#[derive(Default, Serialize, Deserialize)]
pub struct Seen {
    files: Vec<SeenFile>,
    /// With their targets.
    links: BTreeSet<(Name, Name)>,
    listings: Vec<(Name, Vec<Name>)>,
    absent: BTreeSet<Name>,
    /// The run folder, with no link in its path.
    #[serde(skip)]
    base: PathBuf,
    /// The indices of the files that have yet to be digested.
    #[serde(skip)]
    undigested: Vec<usize>,
    #[serde(skip)]
    known: BTreeSet<Name>,
}

#[derive(Serialize, Deserialize)]
struct SeenFile {
    path: Name,
    len: u64,
    modified: (i64, i64),
    sha256: Option<String>,
}

fn time_of(status: &Metadata) -> (i64, i64) {
    (status.mtime(), status.mtime_nsec())
}

fn sha256(file: &Path) -> Option<String> {
    Some(hex::encode(Sha256::digest(fs::read(file).ok()?)))
}

impl SeenFile {
    /// Takes a new time for its own if the content is the same.
    fn change(&mut self, file: &Path) -> Option<&'static str> {
        let Some(status) = file.metadata().ok().filter(Metadata::is_file) else {
            return Some("is gone");
        };
        if status.len() != self.len || self.sha256.is_some() && self.sha256 != sha256(file) {
            return Some("has changed");
        }
        let was = std::mem::replace(&mut self.modified, time_of(&status));
        (self.sha256.is_none() && was != self.modified).then_some("has been written to")
    }
}

impl Seen {
    /// Comes before all else.
    pub fn settle_in(&mut self, run_folder: &Path) {
        self.base = run_folder.canonicalize().unwrap_or(run_folder.into());
        let files = self.files.iter().map(|file| &file.path);
        self.known = (files.chain(self.listings.iter().map(|it| &it.0)).cloned()).collect();
        let lacks_digest = |&index: &usize| self.files[index].sha256.is_none();
        self.undigested = (0..self.files.len()).filter(lacks_digest).collect();
    }

    fn name(&self, path: &Path) -> Name {
        Name::of(path.strip_prefix(&self.base).unwrap_or(path))
    }

    /// Returns whether a change to it would have to be noticed.
    pub fn add(&mut self, sighting: Sighting) -> bool {
        match sighting {
            Sighting::File {
                path,
                len,
                modified,
            } => {
                let is_derived = path.parent().is_some_and(|it| it.ends_with(DERIVED_FOLDER));
                let path = self.name(&path);
                if is_derived || !self.known.insert(path.clone()) {
                    return false;
                }
                self.undigested.push(self.files.len());
                self.files.push(SeenFile {
                    path,
                    len,
                    modified,
                    sha256: None,
                });
                return true;
            }
            Sighting::Link(path, to) => return self.links.insert((self.name(&path), Name::of(to))),
            Sighting::Absent(path) => _ = self.absent.insert(self.name(&path)),
            Sighting::Listed(path, names) => {
                if self.known.insert(self.name(&path)) {
                    let names = names.iter().map(|name| Name::of_bytes(name));
                    self.listings.push((self.name(&path), names.collect()));
                }
            }
        }
        false
    }

    /// Digests files, the smallest first, until `deadline`. Returns whether it did any.
    pub fn digest(&mut self, deadline: Instant) -> bool {
        let (files, count) = (&mut self.files, self.undigested.len());
        (self.undigested).sort_by_key(|&index| std::cmp::Reverse(files[index].len));
        while let Some(index) = self.undigested.pop_if(|_| Instant::now() < deadline) {
            let (path, file) = (self.base.join(files[index].path.path()), &mut files[index]);
            let seen = (file.len, file.modified);
            let is_as_seen = || (path.metadata()).is_ok_and(|it| (it.len(), time_of(&it)) == seen);
            if file.len <= MOST_DIGESTED_BYTES && is_as_seen() {
                file.sha256 = sha256(&path).filter(|_| is_as_seen());
            }
        }
        self.undigested.len() < count
    }

    /// A phrase for each file that is not as it was.
    pub fn changes(&mut self) -> Vec<String> {
        let mut changes = Vec::new();
        for file in &mut self.files {
            let path = self.base.join(file.path.path());
            changes.extend((file.change(&path)).map(|it| format!("{} {it}", path.display())));
        }
        for (link, target) in &self.links {
            let (link, target) = (self.base.join(link.path()), target.path());
            if !link.read_link().is_ok_and(|now| now == target) {
                let (link, target) = (link.display(), target.display());
                changes.push(format!("{link} is no longer a link to {target}"));
            }
        }
        changes
    }

    /// Has guests see each folder as the earlier ones did.
    pub fn restore(&self, view: &HostView) {
        let mut folders = BTreeMap::<PathBuf, BTreeSet<Vec<u8>>>::new();
        for (folder, names) in &self.listings {
            let names = names.iter().map(|name| name.bytes().to_vec());
            let folder = self.base.join(folder.path()).components().collect();
            folders.insert(folder, names.collect());
        }
        let absent = self.absent.iter().map(|name| self.base.join(name.path()));
        for path in absent.filter(|path| path.symlink_metadata().is_ok()) {
            let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
                continue;
            };
            if let Ok(entries) = fs::read_dir(folder) {
                let names = || {
                    entries
                        .flatten()
                        .map(|it| it.file_name().into_vec())
                        .collect()
                };
                (folders.entry(folder.into()).or_insert_with(names)).remove(name.as_bytes());
            }
        }
        for (folder, mut names) in folders {
            // The run folder may have been moved to here.
            let way = self.base.strip_prefix(&folder).ok();
            names.extend(way.and_then(|way| Some(way.iter().next()?.as_bytes().to_vec())));
            view.presume(folder, names);
        }
    }
}
