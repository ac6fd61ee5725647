//! The guest's file system: the host's files, under an overlay that takes every change.

pub mod contents;
mod host;
pub mod inode;
pub mod path;
pub mod proc;
pub mod question;
pub mod view;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::rc::Rc;

use chef_vm::Bytes;
use libc::{ENOENT, ENOSPC};

use self::host::{Host, HostDirectory, ino_of};
use self::inode::{Body, Device, Directory, ENTRY_COST, Ino, Inode};
use self::view::HostView;
use crate::bytes::BytesExt;
use crate::clock::Timestamp;
use crate::outcome::{Outcome, Stop, unsupported};

/// The most that one path can keep in its overlay.
pub const CAPACITY: u64 = 1 << 30;
/// Files are sparse, so they can be larger than the overlay.
pub const MAX_FILE_SIZE: u64 = 1 << 40;

#[derive(Clone)]
pub struct FileSystem {
    host: Rc<Host>,
    /// The nodes that the guest has made or changed.
    overlay: BTreeMap<Ino, Rc<Inode>>,
    used: u64,
    last_ino: u64,
    /// `/dev`, `/proc` and `/sys`.
    mounts: [Ino; 3],
    pub root: Ino,
    pub cwd: Ino,
}

impl FileSystem {
    /// The host's tree, with a `/dev`, `/proc` and `/sys` of the guest's own.
    pub fn new(view: &HostView) -> Self {
        let root = ino_of(Path::new("/"));
        let mut fs = Self {
            host: Rc::new(Host::new(view)),
            overlay: BTreeMap::new(),
            used: 0,
            last_ino: 1,
            mounts: [root; 3],
            root,
            cwd: root,
        };
        let sys = Body::Directory(Directory::empty(root, b"sys"));
        let mounts = [
            ("dev", fs.make_devices()),
            ("proc", proc::ROOT),
            ("sys", fs.add(Inode::system(0o555, sys))),
        ];
        fs.mounts = mounts.map(|(_, ino)| ino);
        let mut top = Directory::empty(root, b"");
        top.host = Some(HostDirectory::new(view, Path::new("/")));
        (top.entries).extend(mounts.map(|(name, ino)| (name.into(), Some(ino))));
        fs.insert(root, Inode::system(0o755, Body::Directory(top)));
        fs
    }

    fn make_devices(&mut self) -> Ino {
        let device = |device| Inode::system(0o666, Body::Device(device));
        let link = |target: &str| Inode::system(0o777, Body::Symlink(target.into()));
        let mut directory = Directory::empty(self.root, b"dev");
        for (name, inode) in [
            ("null", device(Device::Null)),
            ("zero", device(Device::Zero)),
            ("full", device(Device::Full)),
            ("random", device(Device::Random)),
            ("urandom", device(Device::Urandom)),
            ("fd", link("/proc/self/fd")),
            ("stdin", link("/proc/self/fd/0")),
            ("stdout", link("/proc/self/fd/1")),
            ("stderr", link("/proc/self/fd/2")),
        ] {
            directory.entries.insert(name.into(), Some(self.add(inode)));
        }
        let shared_memory = self.host.find(Path::new("/dev/shm"));
        directory.entries.insert(b"shm".into(), shared_memory);
        // Numbered as the host's /dev, which is the parent of /dev/shm.
        let ino = ino_of(Path::new("/dev"));
        self.insert(ino, Inode::system(0o755, Body::Directory(directory)));
        ino
    }

    pub fn inode(&self, ino: Ino) -> Outcome<Rc<Inode>> {
        let changed = self.overlay.get(&ino).cloned();
        (changed.or_else(|| self.host.inode(ino))).ok_or(Stop::Errno(ENOENT))
    }

    /// Whether only the kernel decides which names this directory has.
    pub fn is_kernel_directory(&self, ino: Ino) -> bool {
        self.mounts.contains(&ino) || proc::owns(ino)
    }

    /// Whether this node is the same in every clone.
    pub fn is_pristine(&self, ino: Ino) -> bool {
        !self.overlay.contains_key(&ino)
    }

    pub fn child(&self, directory: &Directory, name: &[u8]) -> Option<Ino> {
        match directory.entries.get(name) {
            Some(entry) => *entry,
            None => self.host.look_up(directory.host.as_ref()?, name),
        }
    }

    /// A directory's entries by name, without `.` and `..`.
    pub fn children(&self, directory: &Directory) -> Vec<(Vec<u8>, Ino)> {
        let host_names = directory.host.iter().flat_map(|host| host.list()).flatten();
        let names: BTreeSet<_> = host_names.chain(directory.entries.keys()).collect();
        let entry = |name: &Vec<u8>| {
            let below = || self.host.child(directory.host.as_ref()?, name);
            let own = directory.entries.get(name).copied();
            Some((name.clone(), own.unwrap_or_else(below)?))
        };
        names.into_iter().filter_map(entry).collect()
    }

    pub fn free_space(&self) -> u64 {
        CAPACITY.saturating_sub(self.used)
    }

    /// Checks that `bytes` more, and a node with its name, would fit.
    pub fn check_room(&self, bytes: u64) -> Outcome<()> {
        if bytes + 2 * ENTRY_COST > self.free_space() {
            return unsupported("write (over 1 GiB of guest files)", ENOSPC);
        }
        Ok(())
    }

    /// Adds a node that has no name yet.
    pub fn add(&mut self, inode: Inode) -> Ino {
        self.last_ino += 1;
        self.insert(Ino(self.last_ino), inode);
        Ino(self.last_ino)
    }

    fn insert(&mut self, ino: Ino, inode: Inode) {
        self.used += inode.cost();
        self.overlay.insert(ino, Rc::new(inode));
    }

    /// Drops a node from the overlay.
    pub fn remove(&mut self, ino: Ino) {
        if let Some(inode) = self.overlay.remove(&ino) {
            self.used -= inode.cost();
        }
    }

    /// Changes a node, which moves it into the overlay.
    pub fn update(
        &mut self,
        ino: Ino,
        edit: impl FnOnce(&mut Inode) -> Outcome<()>,
    ) -> Outcome<()> {
        let inode = self.inode(ino)?;
        self.remove(ino);
        let mut inode = Rc::unwrap_or_clone(inode);
        let outcome = edit(&mut inode);
        self.insert(ino, inode);
        outcome
    }

    pub fn write(&mut self, ino: Ino, offset: u64, data: &Bytes, now: Timestamp) -> Outcome<()> {
        self.check_room(data.size() as u64)?;
        self.update(ino, |inode| {
            inode.touch(now);
            inode.contents_mut()?.write(offset, data)
        })
    }

    /// Points a name at a node, or removes it. Link counts are left to the caller.
    pub fn set_entry(
        &mut self,
        directory: Ino,
        name: &[u8],
        target: Option<Ino>,
        now: Timestamp,
    ) -> Outcome<()> {
        let host = self.host.clone();
        self.update(directory, |inode| {
            inode.touch(now);
            let directory = inode.directory_mut()?;
            let underneath = (directory.host.as_ref()).and_then(|below| host.child(below, name));
            if target == underneath {
                directory.entries.remove(name);
            } else {
                directory.entries.insert(name.to_vec(), target);
            }
            Ok(())
        })
    }
}
