//! Asking about a file: `stat` and its kin, `access` and `readlink`.

use std::rc::Rc;

use chef_vm::Memory;
use libc::*;

use crate::Kernel;
use crate::clock::Timestamp;
use crate::fs::inode::{Body, Ino, Inode};
use crate::fs::path::{LastLink, MAX_NAME};
use crate::fs::{CAPACITY, proc};
use crate::guest_memory::{GuestMemory, Record};
use crate::io::descriptors::Object;
use crate::outcome::{Outcome, fail, require};

const BLOCK_SIZE: u64 = 4096;
/// All files are on one device, with major number zero.
const DEVICE: u32 = 1;
const MEMORY_DEVICES_MAJOR: u32 = 1;
/// Pipes and the like are numbered from here, apart from the file system's nodes.
const FIRST_ANONYMOUS_INO: u64 = 1 << 60;

/// The file that a call is about.
#[derive(Clone, Copy)]
pub enum Subject {
    Node(Ino),
    Descriptor(i32),
}

/// The major and minor number of the device that a node stands for.
fn device_numbers(inode: &Inode) -> (u32, u32) {
    match inode.body {
        Body::Device(device) => (MEMORY_DEVICES_MAJOR, device as u32),
        _ => (0, 0),
    }
}

fn sectors(inode: &Inode) -> u64 {
    inode.size().next_multiple_of(BLOCK_SIZE) / 512
}

fn time_words(time: Timestamp) -> [u64; 2] {
    [time.seconds as u64, time.nanos.into()]
}

impl Kernel {
    /// Finds the subject of a call that takes `AT_*` flags.
    pub(super) fn subject(&self, at: i32, path: &[u8], flags: i32) -> Outcome<Subject> {
        require(
            flags & !(AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH | AT_NO_AUTOMOUNT) == 0,
            EINVAL,
        )?;
        if path.is_empty() && flags & AT_EMPTY_PATH != 0 {
            return Ok(match at {
                AT_FDCWD => Subject::Node(self.fs.cwd),
                _ => Subject::Descriptor(at),
            });
        }
        let follows = flags & AT_SYMLINK_NOFOLLOW == 0;
        let last_link = if follows {
            LastLink::Follow
        } else {
            LastLink::Inspect
        };
        let ino = self.locate(at, path, last_link)?.existing()?;
        Ok(match proc::descriptor_of(ino) {
            Some(fd) if follows => Subject::Descriptor(fd),
            _ => Subject::Node(ino),
        })
    }

    pub(super) fn status(&self, subject: Subject) -> Outcome<(Ino, Rc<Inode>)> {
        match subject {
            Subject::Node(ino) => Ok((ino, self.inode(ino)?)),
            Subject::Descriptor(fd) => self.status_of_descriptor(fd),
        }
    }

    pub(crate) fn status_of_descriptor(&self, fd: i32) -> Outcome<(Ino, Rc<Inode>)> {
        let kind = match &self.descriptors.get(fd)?.object {
            Object::Node(node) => return self.status(Subject::Node(node.ino)),
            Object::Console(stream) if self.console.is_terminal(*stream) => S_IFCHR,
            Object::Channel(channel) if channel.socket_type.is_some() => S_IFSOCK,
            Object::Console(_) | Object::Channel(_) => S_IFIFO,
            Object::Counter(_) | Object::Epoll(_) => 0,
        };
        let mut inode = Inode::system(0o600, Body::Sealed(kind));
        (inode.owner, inode.group) = (self.process.user.id, self.process.user.group);
        // Both ends of a pipe are one file.
        let number = match self.pipe_of(fd) {
            Ok(pipe) => 2 * pipe.0 + 1,
            Err(_) => 2 * self.descriptors.descriptor(fd)?.file.0,
        };
        Ok((Ino(FIRST_ANONYMOUS_INO + number), Rc::new(inode)))
    }

    pub(super) fn stat(&self, subject: Subject, buffer: u64, memory: &mut Memory) -> Outcome {
        let (ino, inode) = self.status(subject)?;
        let (major, minor) = device_numbers(&inode);
        let record = Record::default()
            .words(&[DEVICE.into(), ino.0, inode.links.into()])
            .u32(inode.kind() | inode.permissions)
            .u32(inode.owner)
            .u32(inode.group)
            .u32(0)
            .words(&[
                makedev(major, minor),
                inode.size(),
                BLOCK_SIZE,
                sectors(&inode),
            ])
            .words(
                [inode.accessed, inode.modified, inode.changed]
                    .map(time_words)
                    .as_flattened(),
            )
            .pad_to(size_of::<stat>());
        memory.store(buffer, &record.0)?;
        Ok(0)
    }

    pub(super) fn statx(&self, subject: Subject, buffer: u64, memory: &mut Memory) -> Outcome {
        let (ino, inode) = self.status(subject)?;
        let (major, minor) = device_numbers(&inode);
        let record = Record::default()
            .u32(STATX_BASIC_STATS)
            .u32(BLOCK_SIZE as u32)
            .u64(0)
            .u32(inode.links)
            .u32(inode.owner)
            .u32(inode.group)
            .u32(inode.kind() | inode.permissions)
            .words(&[ino.0, inode.size(), sectors(&inode), 0])
            .words(&time_words(inode.accessed))
            .words(&[0; 2])
            .words(&time_words(inode.changed))
            .words(&time_words(inode.modified))
            .u32(major)
            .u32(minor)
            .u32(0)
            .u32(DEVICE)
            .pad_to(256);
        memory.store(buffer, &record.0)?;
        Ok(0)
    }

    pub(super) fn statfs(&self, subject: Subject, buffer: u64, memory: &mut Memory) -> Outcome {
        const FLAGS_ARE_VALID: u64 = 0x20;
        self.status(subject)?;
        let (total, free) = (CAPACITY / BLOCK_SIZE, self.fs.free_space() / BLOCK_SIZE);
        let record = Record::default()
            .words(&[
                OVERLAYFS_SUPER_MAGIC as u64,
                BLOCK_SIZE,
                total,
                free,
                free,
                total,
                free,
                0,
            ])
            .words(&[MAX_NAME as u64, BLOCK_SIZE, FLAGS_ARE_VALID | ST_NOATIME])
            .pad_to(size_of::<statfs>());
        memory.store(buffer, &record.0)?;
        Ok(0)
    }

    pub(super) fn access(&self, subject: Subject, wanted: i32) -> Outcome {
        require(wanted & !(R_OK | W_OK | X_OK) == 0, EINVAL)?;
        self.process
            .user
            .check_access(&self.status(subject)?.1, wanted)?;
        Ok(0)
    }

    pub(super) fn readlink(
        &self,
        at: i32,
        path: &[u8],
        buffer: u64,
        size: i32,
        memory: &mut Memory,
    ) -> Outcome {
        require(size > 0, EINVAL)?;
        let subject = self.subject(at, path, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH)?;
        let (_, inode) = self.status(subject)?;
        let Body::Symlink(target) = &inode.body else {
            return fail(if path.is_empty() { ENOENT } else { EINVAL });
        };
        let count = target.len().min(size as usize);
        memory.store(buffer, &target[..count])?;
        Ok(count as u64)
    }
}
