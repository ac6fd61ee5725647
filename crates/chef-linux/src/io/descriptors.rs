//! The descriptor table, and the open files that its entries share.

use std::collections::BTreeMap;
use std::rc::Rc;

use libc::{EBADF, EMFILE, O_ACCMODE, O_CLOEXEC, O_NONBLOCK, O_PATH, O_RDONLY, O_RDWR, O_WRONLY};

use super::console::Stream;
use super::pipe::Channel;
use super::readiness::{Counter, Epoll};
use crate::Kernel;
use crate::fs::inode::Ino;
use crate::outcome::{Outcome, Stop, require};

/// Names an open file description. Ids are never reused.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct FileId(pub u64);

#[derive(Clone)]
pub struct OpenFile {
    pub object: Object,
    /// The access mode and status flags, as `F_GETFL` gives them.
    pub flags: i32,
    descriptor_count: usize,
}

#[derive(Clone)]
pub enum Object {
    Node(OpenNode),
    Console(Stream),
    Channel(Channel),
    Counter(Counter),
    Epoll(Epoll),
}

/// A directory's names, with their nodes.
pub type Listing = Rc<[(Vec<u8>, Ino)]>;

/// An open node of the file system.
#[derive(Clone)]
pub struct OpenNode {
    pub ino: Ino,
    pub path: Rc<[u8]>,
    /// In bytes, or for a directory in entries.
    pub position: u64,
    /// A directory's entries as they were when reading began.
    pub listing: Option<Listing>,
    /// `LOCK_SH` or `LOCK_EX`.
    pub lock: Option<i32>,
}

impl Object {
    pub fn node(ino: Ino, path: &[u8]) -> Self {
        Object::Node(OpenNode {
            ino,
            path: path.into(),
            position: 0,
            listing: None,
            lock: None,
        })
    }
}

impl OpenFile {
    pub fn node(&self) -> Option<&OpenNode> {
        match &self.object {
            Object::Node(node) => Some(node),
            _ => None,
        }
    }

    pub fn ino(&self) -> Option<Ino> {
        self.node().map(|node| node.ino)
    }

    pub fn is_readable(&self) -> bool {
        matches!(self.flags & O_ACCMODE, O_RDONLY | O_RDWR)
    }

    pub fn is_writable(&self) -> bool {
        matches!(self.flags & O_ACCMODE, O_WRONLY | O_RDWR)
    }

    pub fn blocks(&self) -> bool {
        self.flags & O_NONBLOCK == 0
    }

    /// The `MSG_*` flags that each transfer through this file has.
    pub fn message_flags(&self) -> i32 {
        if self.blocks() { 0 } else { libc::MSG_DONTWAIT }
    }
}

#[derive(Clone, Copy)]
pub struct Descriptor {
    pub file: FileId,
    pub close_on_exec: bool,
}

#[derive(Clone, Default)]
pub struct Descriptors {
    table: BTreeMap<i32, Descriptor>,
    files: BTreeMap<FileId, OpenFile>,
    files_opened: u64,
}

impl Descriptors {
    pub fn standard() -> Self {
        let mut descriptors = Self::default();
        descriptors.open(0, Object::Console(Stream::Input), O_RDONLY);
        descriptors.open(1, Object::Console(Stream::Output), O_WRONLY);
        descriptors.open(2, Object::Console(Stream::Error), O_WRONLY);
        descriptors
    }

    pub fn numbers(&self) -> impl Iterator<Item = i32> {
        self.table.keys().copied()
    }

    pub fn files(&self) -> impl Iterator<Item = (FileId, &OpenFile)> {
        self.files.iter().map(|(id, file)| (*id, file))
    }

    pub fn file(&self, id: FileId) -> Option<&OpenFile> {
        self.files.get(&id)
    }

    pub fn descriptor(&self, fd: i32) -> Outcome<Descriptor> {
        self.table.get(&fd).copied().ok_or(Stop::Errno(EBADF))
    }

    pub fn get(&self, fd: i32) -> Outcome<&OpenFile> {
        Ok(&self.files[&self.descriptor(fd)?.file])
    }

    /// As [`Self::get`], for the calls that an `O_PATH` descriptor does not allow.
    pub fn usable(&self, fd: i32) -> Outcome<&OpenFile> {
        let file = self.get(fd)?;
        require(file.flags & O_PATH == 0, EBADF)?;
        Ok(file)
    }

    pub fn get_mut(&mut self, fd: i32) -> Outcome<&mut OpenFile> {
        let id = self.descriptor(fd)?.file;
        self.files.get_mut(&id).ok_or(Stop::Errno(EBADF))
    }

    pub fn node_mut(&mut self, fd: i32) -> Outcome<&mut OpenNode> {
        match &mut self.get_mut(fd)?.object {
            Object::Node(node) => Ok(node),
            _ => Err(Stop::Errno(EBADF)),
        }
    }

    pub fn set_close_on_exec(&mut self, fd: i32, close_on_exec: bool) -> Outcome {
        let descriptor = self.table.get_mut(&fd).ok_or(Stop::Errno(EBADF))?;
        descriptor.close_on_exec = close_on_exec;
        Ok(0)
    }

    /// Puts a new open file at the free number `fd`, and returns that. `flags` may have `O_CLOEXEC`.
    pub fn open(&mut self, fd: i32, object: Object, flags: i32) -> u64 {
        self.files_opened += 1;
        let id = FileId(self.files_opened);
        let file = OpenFile {
            object,
            flags: flags & !O_CLOEXEC,
            descriptor_count: 0,
        };
        self.files.insert(id, file);
        self.attach(fd, id, flags & O_CLOEXEC != 0)
    }

    /// Points the free number `fd` at an open file, and returns it.
    pub fn attach(&mut self, fd: i32, file: FileId, close_on_exec: bool) -> u64 {
        self.files
            .entry(file)
            .and_modify(|file| file.descriptor_count += 1);
        self.table.insert(
            fd,
            Descriptor {
                file,
                close_on_exec,
            },
        );
        fd as u64
    }

    /// Frees a number, and returns its file if no other number refers to that.
    fn detach(&mut self, fd: i32) -> Outcome<Option<OpenFile>> {
        let id = self.descriptor(fd)?.file;
        let file = self.get_mut(fd)?;
        file.descriptor_count -= 1;
        let was_last = file.descriptor_count == 0;
        self.table.remove(&fd);
        Ok(was_last.then(|| self.files.remove(&id)).flatten())
    }
}

impl Kernel {
    pub(crate) fn descriptor_limit(&self) -> i32 {
        self.process.limit(libc::RLIMIT_NOFILE) as i32
    }

    /// The lowest free number from `lowest` on.
    pub(crate) fn free_descriptor(&self, lowest: i32) -> Outcome<i32> {
        (lowest..self.descriptor_limit())
            .find(|fd| !self.descriptors.table.contains_key(fd))
            .ok_or(Stop::Errno(EMFILE))
    }

    pub(crate) fn close(&mut self, fd: i32) -> Outcome {
        match self.descriptors.detach(fd)?.map(|file| file.object) {
            Some(Object::Node(node)) => self.release_if_unused(node.ino),
            Some(Object::Channel(channel)) => self.pipes.close(channel),
            _ => {}
        }
        self.wake_io_waiters();
        Ok(0)
    }
}
