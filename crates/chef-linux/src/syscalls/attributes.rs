//! Changing a file's mode, owner, times and size.

use chef_vm::Memory;
use libc::*;

use super::status::Subject;
use crate::Kernel;
use crate::address_space::Sharing;
use crate::clock::{MICROSECOND, SECOND, Timestamp};
use crate::fs::inode::{Ino, Inode};
use crate::guest_memory::GuestMemory;
use crate::outcome::{Outcome, fail, require, unsupported};

/// In `chown`, an id that is to stay as it is.
const UNCHANGED: u32 = u32::MAX;

/// How a call gives a file's access and modification time.
#[derive(Clone, Copy)]
pub enum TimeFormat {
    Seconds,
    Timeval,
    Timespec,
}

impl TimeFormat {
    /// Reads both times as `timespec`s.
    fn read(self, address: u64, memory: &Memory) -> Outcome<[[u64; 2]; 2]> {
        let scale = match self {
            _ if address == 0 => return Ok([[0, UTIME_NOW as u64]; 2]),
            Self::Seconds => return Ok(memory.words_at(address)?.map(|seconds| [seconds, 0])),
            Self::Timeval => MICROSECOND,
            Self::Timespec => 1,
        };
        let [accessed, accessed_part, modified, modified_part] = memory.words_at(address)?;
        let time = |seconds, part: u64| [seconds, part.saturating_mul(scale)];
        Ok([time(accessed, accessed_part), time(modified, modified_part)])
    }
}

impl Kernel {
    fn change_attributes(&mut self, ino: Ino, change: impl FnOnce(&mut Inode)) -> Outcome {
        // Pipes and the nodes of /proc have no attributes to keep.
        if self.fs.inode(ino).is_err() {
            return unsupported("chmod, chown or utimensat (pipe, socket or /proc)", EPERM);
        }
        self.fs.check_room(0)?;
        let now = self.clock.timestamp();
        self.fs.update(ino, |inode| {
            change(inode);
            inode.changed = now;
            Ok(())
        })?;
        Ok(0)
    }

    pub(super) fn chmod(&mut self, subject: Subject, mode: u32) -> Outcome {
        let (ino, inode) = self.status(subject)?;
        require(inode.kind() != S_IFLNK, EOPNOTSUPP)?;
        require(self.process.user.controls(&inode), EPERM)?;
        self.change_attributes(ino, |inode| inode.permissions = mode & 0o7777)
    }

    pub(super) fn chown(&mut self, subject: Subject, owner: u32, group: u32) -> Outcome {
        let (ino, inode) = self.status(subject)?;
        let user = &self.process.user;
        let owns = user.controls(&inode);
        let may_set_owner = owner == UNCHANGED || owns && owner == inode.owner;
        let may_set_group =
            group == UNCHANGED || owns && (group == inode.group || user.is_in(group));
        require(user.is_root() || may_set_owner && may_set_group, EPERM)?;
        let choose = |new, old| if new == UNCHANGED { old } else { new };
        self.change_attributes(ino, |inode| {
            (inode.owner, inode.group) = (choose(owner, inode.owner), choose(group, inode.group));
            if !inode.is_directory() {
                // Without group execution, the set-group bit asks for locking instead.
                let runs_as_group = inode.permissions & S_IXGRP != 0;
                inode.permissions &= !(S_ISUID | if runs_as_group { S_ISGID } else { 0 });
            }
        })
    }

    pub(super) fn set_times(
        &mut self,
        subject: Subject,
        times: u64,
        format: TimeFormat,
        memory: &Memory,
    ) -> Outcome {
        let times = format.read(times, memory)?;
        let (ino, inode) = self.status(subject)?;
        let choose = |[seconds, nanos]: [u64; 2], old| match nanos as i64 {
            UTIME_NOW => Ok(self.clock.timestamp()),
            UTIME_OMIT => Ok(old),
            _ if nanos >= SECOND => fail(EINVAL),
            _ => Ok(Timestamp {
                seconds: seconds as i64,
                nanos: nanos as u32,
            }),
        };
        let chosen = (
            choose(times[0], inode.accessed)?,
            choose(times[1], inode.modified)?,
        );
        if !self.process.user.controls(&inode) {
            require(
                times.iter().all(|[_, nanos]| *nanos == UTIME_NOW as u64),
                EPERM,
            )?;
            self.process.user.check_access(&inode, W_OK)?;
        }
        self.change_attributes(ino, |inode| (inode.accessed, inode.modified) = chosen)
    }

    pub(super) fn truncate(&mut self, subject: Subject, size: i64, memory: &mut Memory) -> Outcome {
        require(size >= 0, EINVAL)?;
        let (ino, inode) = self.status(subject)?;
        match subject {
            Subject::Descriptor(fd) => require(self.descriptors.usable(fd)?.is_writable(), EINVAL)?,
            Subject::Node(_) if inode.is_directory() => return fail(EISDIR),
            Subject::Node(_) => self.process.user.check_access(&inode, W_OK)?,
        }
        self.resize_file(ino, size as u64, memory)?;
        Ok(0)
    }

    pub(super) fn fallocate(
        &mut self,
        fd: i32,
        mode: i32,
        offset: i64,
        length: i64,
        memory: &mut Memory,
    ) -> Outcome {
        require(self.descriptors.usable(fd)?.is_writable(), EBADF)?;
        require(offset >= 0 && length > 0, EINVAL)?;
        if mode & !FALLOC_FL_KEEP_SIZE != 0 {
            return unsupported(format!("fallocate (mode {mode:#x})"), EOPNOTSUPP);
        }
        let (ino, inode) = self.status_of_descriptor(fd)?;
        require(inode.kind() != S_IFIFO, ESPIPE)?;
        require(inode.kind() == S_IFREG, ENODEV)?;
        let end = offset as u64 + length as u64;
        if mode == 0 && end > inode.size() {
            self.resize_file(ino, end, memory)?;
        }
        Ok(0)
    }

    pub(super) fn resize_file(&mut self, ino: Ino, size: u64, memory: &mut Memory) -> Outcome<()> {
        let old_size = self.inode(ino)?.contents()?.size();
        self.before_resizing(ino, size)?;
        if size > old_size {
            self.check_file_size(size)?;
        }
        let now = self.clock.timestamp();
        self.fs.update(ino, |inode| {
            inode.touch(now);
            inode.contents_mut().map(|contents| contents.resize(size))
        })?;
        // What was cut off must not come back from a shared mapping when the file grows again.
        for mapping in self.space.files() {
            if mapping.ino == ino && mapping.sharing != Sharing::Private {
                let address =
                    |offset: u64| mapping.range.start + offset.saturating_sub(mapping.offset);
                memory.clear(address(size)..address(old_size).min(mapping.range.end));
            }
        }
        Ok(())
    }
}
