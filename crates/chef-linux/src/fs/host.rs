//! The host's files as one kernel's read-only inodes.
//!
//! Each answer is remembered and shared by all clones of a kernel, so a replayed path sees what it
//! saw the first time, whatever has happened on the host since. Other kernels share the answers
//! through the launch's [`HostView`].

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeSet;
use std::collections::hash_map::Entry;
use std::ffi::OsStr;
use std::hash::{DefaultHasher, Hasher};
use std::ops::Range;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::contents::{Contents, blocks};
use super::inode::{Body, Directory, Ino, Inode};
use super::question::{BLOCK_SIZE, Listing, Status};
use super::view::{HostView, Sighting};
use crate::clock::Timestamp;
use crate::outcome::{Outcome, Stop, unsupported};

/// The most file data that is remembered, and so the most that a guest can read.
const MAX_CACHED_BYTES: u64 = 2 << 30;
/// Past this many, names that lead nowhere go unnoted. A symbolic name gives no end of them.
const MOST_NOTED_NAMES: usize = 20_000;

pub struct Host {
    view: HostView,
    inodes: RefCell<FxHashMap<Ino, Rc<Inode>>>,
    /// What the view has been told of.
    noted: RefCell<FxHashSet<Ino>>,
    cached_bytes: Rc<Cell<u64>>,
}

pub struct HostDirectory {
    view: HostView,
    path: PathBuf,
    /// `None` for a directory that cannot be listed.
    names: OnceCell<Listing>,
    is_noted: Cell<bool>,
}

pub struct HostFile {
    view: HostView,
    path: PathBuf,
    blocks: RefCell<FxHashMap<u64, Arc<Vec<u8>>>>,
    cached_bytes: Rc<Cell<u64>>,
}

/// A host node is numbered by its path, in a range that the guest's own nodes never reach.
pub fn ino_of(path: &Path) -> Ino {
    let mut hasher = DefaultHasher::new();
    hasher.write(path.as_os_str().as_bytes());
    Ino(hasher.finish() >> 2 | 1 << 62)
}

impl Host {
    pub fn new(view: &HostView) -> Host {
        Host {
            view: view.clone(),
            inodes: RefCell::default(),
            noted: RefCell::default(),
            cached_bytes: Rc::default(),
        }
    }

    pub fn inode(&self, ino: Ino) -> Option<Rc<Inode>> {
        self.inodes.borrow().get(&ino).cloned()
    }

    /// As [`Host::child`], for a name that the guest has asked for.
    pub fn look_up(&self, directory: &HostDirectory, name: &[u8]) -> Option<Ino> {
        let (found, mut noted) = (self.child(directory, name), self.noted.borrow_mut());
        let path = || directory.path.join(OsStr::from_bytes(name));
        match found {
            Some(ino) if noted.insert(ino) => self.view.note_found(path()),
            None if noted.len() < MOST_NOTED_NAMES && noted.insert(ino_of(&path())) => {
                self.view.note(Sighting::Absent(path()));
            }
            _ => {}
        }
        found
    }

    pub fn child(&self, directory: &HostDirectory, name: &[u8]) -> Option<Ino> {
        // The listing answers for missing names, which therefore need no cache of their own.
        if directory.names().is_some_and(|names| !names.contains(name)) {
            return None;
        }
        self.find(&directory.path.join(OsStr::from_bytes(name)))
    }

    /// Looks up an absolute path that leads through no symbolic link.
    pub fn find(&self, path: &Path) -> Option<Ino> {
        let ino = ino_of(path);
        if let Entry::Vacant(slot) = self.inodes.borrow_mut().entry(ino) {
            slot.insert(Rc::new(self.describe(path)?));
        }
        Some(ino)
    }

    fn describe(&self, path: &Path) -> Option<Inode> {
        let status = self.view.status(path)?;
        let mut inode = Inode::system(status.mode & 0o7777, self.body(path, &status));
        (inode.owner, inode.group) = (status.owner, status.group);
        // Access times, and the times of directories such as /tmp, change from run to run.
        if status.kind() != libc::S_IFDIR {
            inode.touch(Timestamp {
                seconds: status.modified.0,
                nanos: status.modified.1 as u32,
            });
            inode.accessed = inode.modified;
        }
        Some(inode)
    }

    fn body(&self, path: &Path, status: &Status) -> Body {
        let is_open = !status.belongs_to_host_kernel;
        if let Some(target) = &status.target {
            Body::Symlink(target.clone().into_vec())
        } else if status.kind() == libc::S_IFDIR {
            let parent = ino_of(path.parent().unwrap_or(path));
            let name = path.file_name().unwrap_or_default();
            Body::Directory(Directory {
                host: is_open.then(|| HostDirectory::new(&self.view, path)),
                ..Directory::empty(parent, name.as_bytes())
            })
        } else if status.kind() == libc::S_IFREG && is_open {
            let file = HostFile {
                view: self.view.clone(),
                path: path.to_owned(),
                blocks: RefCell::default(),
                cached_bytes: self.cached_bytes.clone(),
            };
            Body::File(Contents::of_host(file, status.len))
        } else {
            Body::Sealed(status.kind())
        }
    }
}

impl HostDirectory {
    pub fn new(view: &HostView, path: &Path) -> Rc<Self> {
        Rc::new(Self {
            view: view.clone(),
            path: path.to_owned(),
            names: OnceCell::new(),
            is_noted: Cell::new(false),
        })
    }

    /// For a guest that reads the directory.
    pub fn list(&self) -> Option<&BTreeSet<Vec<u8>>> {
        if let Some(names) = self.names().filter(|_| !self.is_noted.replace(true)) {
            (self.view).note(Sighting::Listed(self.path.clone(), names.clone()));
        }
        self.names()
    }

    fn names(&self) -> Option<&BTreeSet<Vec<u8>>> {
        (self.names.get_or_init(|| self.view.listing(&self.path))).as_deref()
    }
}

impl HostFile {
    /// Appends a range of the file to `out`.
    pub fn read(&self, range: Range<u64>, out: &mut Vec<u8>) -> Outcome<()> {
        let mut cache = self.blocks.borrow_mut();
        for (index, part) in blocks(range, BLOCK_SIZE) {
            let block = match cache.entry(index) {
                Entry::Occupied(slot) => slot.into_mut(),
                Entry::Vacant(slot) => slot.insert(self.fetch(index)?),
            };
            // A file that has shrunk since it was first seen reads as zeros.
            let padded_size = out.len() + part.len();
            out.extend_from_slice(&block[part.start.min(block.len())..part.end.min(block.len())]);
            out.resize(padded_size, 0);
        }
        Ok(())
    }

    fn fetch(&self, index: u64) -> Outcome<Arc<Vec<u8>>> {
        if self.cached_bytes.get() >= MAX_CACHED_BYTES {
            return unsupported("read (over 2 GiB of host files)", libc::EIO);
        }
        let block = self.view.block(&self.path, index).map_err(Stop::Errno)?;
        self.cached_bytes.update(|bytes| bytes + block.len() as u64);
        Ok(block)
    }
}
