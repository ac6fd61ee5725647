//! The read-only view of the host's files. No other module opens a host path.
//!
//! Each answer is remembered and shared by all clones of a kernel, so a replayed path sees what it
//! saw the first time, whatever has happened on the host since. Other kernels share the answers
//! through the launch's [`HostView`].

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeSet;
use std::collections::hash_map::Entry;
use std::convert::Infallible;
use std::ffi::{CString, OsStr};
use std::fs::{self, Metadata};
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, Read, Seek, SeekFrom};
use std::mem::MaybeUninit;
use std::ops::Range;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::contents::{Contents, blocks};
use super::inode::{Body, Directory, Ino, Inode};
use super::view::{HostView, Listing, Sighting};
use crate::clock::Timestamp;
use crate::outcome::{Outcome, Stop, unsupported};

const BLOCK_SIZE: u64 = 256 << 10;
/// The most file data that is remembered, and so the most that a guest can read.
const MAX_CACHED_BYTES: u64 = 2 << 30;
/// Past this many, names that lead nowhere go unnoted. A symbolic name gives no end of them.
const MOST_NOTED_NAMES: usize = 20_000;

/// File systems whose files are windows into the host's kernel.
const KERNEL_FILE_SYSTEMS: [libc::c_long; 8] = [
    libc::PROC_SUPER_MAGIC,
    libc::SYSFS_MAGIC,
    libc::DEVPTS_SUPER_MAGIC,
    libc::DEBUGFS_MAGIC,
    libc::TRACEFS_MAGIC,
    libc::SECURITYFS_MAGIC,
    libc::CGROUP_SUPER_MAGIC,
    libc::CGROUP2_SUPER_MAGIC,
];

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
            slot.insert(Rc::new(self.describe(path).ok()?));
        }
        Some(ino)
    }

    fn describe(&self, path: &Path) -> io::Result<Inode> {
        let metadata = (self.view.0.metadata).get(path.into(), || fs::symlink_metadata(path))?;
        let mut inode = Inode::system(metadata.mode() & 0o7777, self.body(path, &metadata)?);
        (inode.owner, inode.group) = (metadata.uid(), metadata.gid());
        // Access times, and the times of directories such as /tmp, change from run to run.
        if !metadata.is_dir() {
            inode.touch(Timestamp {
                seconds: metadata.mtime(),
                nanos: metadata.mtime_nsec() as u32,
            });
            inode.accessed = inode.modified;
        }
        Ok(inode)
    }

    fn body(&self, path: &Path, metadata: &Metadata) -> io::Result<Body> {
        Ok(if metadata.is_symlink() {
            let target = self.view.0.links.get(path.into(), || fs::read_link(path))?;
            Body::Symlink(target.into_os_string().into_vec())
        } else if metadata.is_dir() {
            let parent = ino_of(path.parent().unwrap_or(path));
            let name = path.file_name().unwrap_or_default();
            let host =
                (!belongs_to_host_kernel(path)).then(|| HostDirectory::new(&self.view, path));
            Body::Directory(Directory {
                host,
                ..Directory::empty(parent, name.as_bytes())
            })
        } else if metadata.is_file() && !belongs_to_host_kernel(path) {
            let file = HostFile {
                view: self.view.clone(),
                path: path.to_owned(),
                blocks: RefCell::default(),
                cached_bytes: self.cached_bytes.clone(),
            };
            Body::File(Contents::of_host(file, metadata.len()))
        } else {
            Body::Sealed(metadata.mode() & libc::S_IFMT)
        })
    }
}

fn belongs_to_host_kernel(path: &Path) -> bool {
    let Ok(path) = CString::new(path.as_os_str().as_bytes()) else {
        return false;
    };
    let mut status = MaybeUninit::<libc::statfs>::uninit();
    // SAFETY: the path ends with a NUL, and `status` is read only after `statfs` has filled it.
    unsafe {
        libc::statfs(path.as_ptr(), status.as_mut_ptr()) == 0
            && KERNEL_FILE_SYSTEMS.contains(&status.assume_init().f_type)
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
        let list = || {
            let entries = fs::read_dir(&self.path).ok()?.map_while(Result::ok);
            let names = entries.map(|entry| entry.file_name().into_vec());
            Some(Arc::new(names.collect()))
        };
        let shared = || {
            let listings = &self.view.0.listings;
            let Ok(names) = listings.get(self.path.clone(), || Ok::<_, Infallible>(list()));
            names
        };
        self.names.get_or_init(shared).as_deref()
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
        let read = || self.read_block(index).map(Arc::new);
        let block = (self.view.0.blocks.get((self.path.clone(), index), read))
            .map_err(|error| Stop::Errno(error.raw_os_error().unwrap_or(libc::EIO)))?;
        self.cached_bytes.update(|bytes| bytes + block.len() as u64);
        Ok(block)
    }

    fn read_block(&self, index: u64) -> io::Result<Vec<u8>> {
        // The path may have become a FIFO or a link to a device since it was looked up.
        let flags = libc::O_NONBLOCK | libc::O_NOFOLLOW | libc::O_NOCTTY;
        let mut file = (fs::File::options().read(true).custom_flags(flags)).open(&self.path)?;
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Err(io::ErrorKind::InvalidData.into());
        }
        let start = file.seek(SeekFrom::Start(index * BLOCK_SIZE))?;
        let expected = metadata.len().saturating_sub(start).min(BLOCK_SIZE);
        let mut block = Vec::with_capacity(expected as usize);
        file.take(expected).read_to_end(&mut block)?;
        Ok(block)
    }
}
