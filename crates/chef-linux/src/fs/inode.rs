//! The files, directories and other nodes of the guest's file system.

use std::collections::BTreeMap;
use std::rc::Rc;

use libc::{EINVAL, ENOTDIR, S_IFCHR, S_IFDIR, S_IFLNK, S_IFREG};

use super::contents::Contents;
use super::host::HostDirectory;
use super::proc::Report;
use crate::clock::Timestamp;
use crate::outcome::{Outcome, fail};

/// An inode number. It does not depend on the order in which paths are explored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ino(pub u64);

/// What an inode or a name costs against the overlay's limit.
pub const ENTRY_COST: u64 = 4096;

#[derive(Clone)]
pub struct Inode {
    pub permissions: u32,
    pub owner: u32,
    pub group: u32,
    pub links: u32,
    pub accessed: Timestamp,
    pub modified: Timestamp,
    pub changed: Timestamp,
    pub body: Body,
}

#[derive(Clone)]
pub enum Body {
    File(Contents),
    Directory(Directory),
    Symlink(Vec<u8>),
    Device(Device),
    /// A file of `/proc`, written when it is opened.
    Report(Report),
    /// A node that has only a status, with these `S_IFMT` bits: a host's device, FIFO or socket.
    Sealed(u32),
}

#[derive(Clone)]
pub struct Directory {
    pub parent: Ino,
    pub name: Vec<u8>,
    /// The host directory that shows through.
    pub host: Option<Rc<HostDirectory>>,
    /// The guest's own entries. `None` hides one of the host's.
    pub entries: BTreeMap<Vec<u8>, Option<Ino>>,
}

impl Directory {
    pub fn empty(parent: Ino, name: &[u8]) -> Self {
        Self {
            parent,
            name: name.to_vec(),
            host: None,
            entries: BTreeMap::new(),
        }
    }
}

/// The memory devices, by minor number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Device {
    Null = 3,
    Zero = 5,
    Full = 7,
    Random = 8,
    Urandom = 9,
}

impl Inode {
    /// A node that belongs to root and is as old as the guest.
    pub fn system(permissions: u32, body: Body) -> Self {
        Self {
            permissions,
            owner: 0,
            group: 0,
            links: 1,
            accessed: Timestamp::START,
            modified: Timestamp::START,
            changed: Timestamp::START,
            body,
        }
    }

    /// The `S_IFMT` bits.
    pub fn kind(&self) -> u32 {
        match self.body {
            Body::File(_) | Body::Report(_) => S_IFREG,
            Body::Directory(_) => S_IFDIR,
            Body::Symlink(_) => S_IFLNK,
            Body::Device(_) => S_IFCHR,
            Body::Sealed(kind) => kind,
        }
    }

    pub fn is_directory(&self) -> bool {
        self.kind() == S_IFDIR
    }

    pub fn size(&self) -> u64 {
        match &self.body {
            Body::File(contents) => contents.size(),
            Body::Directory(_) => 4096,
            Body::Symlink(target) => target.len() as u64,
            _ => 0,
        }
    }

    /// A generous estimate of the memory that this node takes in the overlay.
    pub fn cost(&self) -> u64 {
        ENTRY_COST
            + match &self.body {
                Body::File(contents) => contents.cost(),
                Body::Directory(directory) => directory.entries.len() as u64 * ENTRY_COST,
                _ => 0,
            }
    }

    pub fn touch(&mut self, now: Timestamp) {
        (self.modified, self.changed) = (now, now);
    }

    pub fn contents(&self) -> Outcome<&Contents> {
        match &self.body {
            Body::File(contents) => Ok(contents),
            _ => fail(EINVAL),
        }
    }

    pub fn contents_mut(&mut self) -> Outcome<&mut Contents> {
        match &mut self.body {
            Body::File(contents) => Ok(contents),
            _ => fail(EINVAL),
        }
    }

    pub fn directory(&self) -> Outcome<&Directory> {
        match &self.body {
            Body::Directory(directory) => Ok(directory),
            _ => fail(ENOTDIR),
        }
    }

    pub fn directory_mut(&mut self) -> Outcome<&mut Directory> {
        match &mut self.body {
            Body::Directory(directory) => Ok(directory),
            _ => fail(ENOTDIR),
        }
    }
}
