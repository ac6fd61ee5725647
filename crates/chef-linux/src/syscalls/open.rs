//! Opening and creating files.

use chef_vm::{Bytes, Memory};
use libc::*;

use crate::Kernel;
use crate::bytes::BytesExt;
use crate::fs::contents::Contents;
use crate::fs::inode::{Body, Ino, Inode};
use crate::fs::path::{LastLink, Place};
use crate::fs::proc;
use crate::io::descriptors::Object;
use crate::outcome::{Outcome, Stop, denied, fail, require, unsupported};

/// The bit that `O_TMPFILE` adds to `O_DIRECTORY`.
const UNNAMED: i32 = O_TMPFILE & !O_DIRECTORY;
/// The flags that outlive the call.
const LASTING_FLAGS: i32 = O_ACCMODE
    | O_APPEND
    | O_NONBLOCK
    | O_SYNC
    | O_DIRECTORY
    | O_NOFOLLOW
    | O_NOATIME
    | O_PATH
    | O_CLOEXEC;
/// `O_LARGEFILE` as the kernel has it. A 64-bit libc defines it as zero.
const LARGE_FILE: i32 = 0o100_000;
const MAX_MEMFD_NAME: usize = 249;

fn empty_file() -> Body {
    Body::File(Contents::default())
}

/// Whether a file that the guest lacks may well exist on the host.
fn is_hidden(path: &[u8]) -> bool {
    let is_under = |folders: &[&str]| folders.iter().any(|f| path.starts_with(f.as_bytes()));
    let complete = ["/dev/shm/", "/dev/fd/", "/proc/self/fd/"];
    // Libraries size their thread pools and allocators by these, and do without.
    let optional = [
        "/sys/devices/system/cpu",
        "/sys/devices/system/node",
        "/sys/fs/cgroup/",
        "/sys/kernel/mm/",
        "/proc/self/cgroup",
        "/proc/stat",
        "/proc/sys/",
    ];
    is_under(&["/dev/", "/proc/", "/sys/"]) && !is_under(&complete) && !is_under(&optional)
}

impl Kernel {
    pub(super) fn open(
        &mut self,
        at: i32,
        path: &[u8],
        flags: i32,
        mode: Outcome<u32>,
        memory: &mut Memory,
    ) -> Outcome {
        match self.open_path(at, path, flags, mode, memory) {
            Err(Stop::Errno(errno @ (ENOENT | EACCES))) if is_hidden(path) => {
                unsupported(format!("open ({})", path.escape_ascii()), errno)
            }
            outcome => outcome,
        }
    }

    fn open_path(
        &mut self,
        at: i32,
        path: &[u8],
        mut flags: i32,
        mode: Outcome<u32>,
        memory: &mut Memory,
    ) -> Outcome {
        if flags & O_PATH != 0 {
            flags &= O_PATH | O_CLOEXEC | O_DIRECTORY | O_NOFOLLOW;
        }
        let mode = if flags & (O_CREAT | UNNAMED) != 0 {
            mode?
        } else {
            0
        };
        require(
            flags & (O_CREAT | O_DIRECTORY) != O_CREAT | O_DIRECTORY,
            EINVAL,
        )?;
        let fd = self.free_descriptor(0)?;
        let exclusive = flags & (O_CREAT | O_EXCL) == O_CREAT | O_EXCL;
        let last_link = match flags & O_NOFOLLOW {
            _ if exclusive => LastLink::Keep,
            0 => LastLink::Follow,
            _ => LastLink::Inspect,
        };
        let place = self.locate(at, path, last_link)?;
        require(flags & O_CREAT == 0 || !place.ends_with_slash, EISDIR)?;
        let ino = match place.found {
            Some(_) if exclusive => return fail(EEXIST),
            Some(_) if flags & UNNAMED != 0 => self.create_unnamed(&place, flags, mode)?,
            Some(ino) => match proc::descriptor_of(ino) {
                Some(other) if last_link == LastLink::Follow => {
                    let file = self.descriptors.descriptor(other)?.file;
                    return Ok(self.descriptors.attach(fd, file, flags & O_CLOEXEC != 0));
                }
                _ => self.open_existing(ino, flags, memory)?,
            },
            None if flags & O_CREAT != 0 => {
                self.create(&place, mode & !self.process.umask, empty_file())?
            }
            None => return fail(ENOENT),
        };
        let object = Object::node(ino, &self.path_of(&place));
        let implied = if flags & O_PATH == 0 { LARGE_FILE } else { 0 };
        let flags = flags & LASTING_FLAGS | implied;
        Ok(self.descriptors.open(fd, object, flags))
    }

    /// Checks and prepares a node, and returns the one that the descriptor will refer to.
    fn open_existing(&mut self, ino: Ino, flags: i32, memory: &mut Memory) -> Outcome<Ino> {
        let inode = self.inode(ino)?;
        require(flags & O_DIRECTORY == 0 || inode.is_directory(), ENOTDIR)?;
        if flags & O_PATH != 0 {
            return Ok(ino);
        }
        let wanted = match flags & O_ACCMODE {
            O_RDONLY if flags & O_TRUNC == 0 => R_OK,
            O_WRONLY => W_OK,
            _ => R_OK | W_OK,
        };
        require(inode.kind() != S_IFLNK, ELOOP)?;
        require(
            !inode.is_directory() || wanted == R_OK && flags & O_CREAT == 0,
            EISDIR,
        )?;
        self.process.user.check_access(&inode, wanted)?;
        match inode.body {
            Body::Sealed(_) => return denied("open (a host's device, FIFO or socket)", EACCES),
            Body::Report(report) => {
                require(wanted == R_OK, EACCES)?;
                let mut contents = Contents::default();
                contents.write(0, &Bytes::plain(self.report(report, memory)))?;
                return self.add_unnamed(inode.permissions, Body::File(contents));
            }
            Body::File(_) if flags & O_TRUNC != 0 => self.resize_file(ino, 0, memory)?,
            _ => {}
        }
        Ok(ino)
    }

    fn create_unnamed(&mut self, place: &Place, flags: i32, mode: u32) -> Outcome<Ino> {
        require(
            flags & O_DIRECTORY != 0 && flags & O_ACCMODE != O_RDONLY,
            EINVAL,
        )?;
        self.check_may_change(place.existing()?)?;
        self.add_unnamed(mode & !self.process.umask, empty_file())
    }

    /// Adds a node that belongs to the guest's user, and has no name yet.
    pub(crate) fn add_unnamed(&mut self, mode: u32, body: Body) -> Outcome<Ino> {
        let now = self.clock.timestamp();
        let inode = Inode {
            permissions: mode & 0o7777,
            owner: self.process.user.id,
            group: self.process.user.group,
            links: 0,
            accessed: now,
            modified: now,
            changed: now,
            body,
        };
        self.fs.check_room(inode.cost())?;
        Ok(self.fs.add(inode))
    }

    pub(super) fn memfd_create(&mut self, name: &[u8], flags: u32) -> Outcome {
        require(name.len() <= MAX_MEMFD_NAME, EINVAL)?;
        if flags & !(MFD_CLOEXEC | MFD_ALLOW_SEALING) != 0 {
            return unsupported(format!("memfd_create (flags {flags:#x})"), EINVAL);
        }
        let fd = self.free_descriptor(0)?;
        let ino = self.add_unnamed(0o777, empty_file())?;
        let object = Object::node(ino, &[b"/memfd:", name, b" (deleted)"].concat());
        let close_on_exec = if flags & MFD_CLOEXEC != 0 {
            O_CLOEXEC
        } else {
            0
        };
        Ok(self
            .descriptors
            .open(fd, object, O_RDWR | LARGE_FILE | close_on_exec))
    }
}
