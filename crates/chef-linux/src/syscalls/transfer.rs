//! Reading, writing and seeking.

use chef_vm::{Access, Bytes, Memory};
use libc::*;

use crate::bytes::BytesExt;
use crate::fs::MAX_FILE_SIZE;
use crate::fs::inode::{Body, Device, Ino};
use crate::guest_memory::{Buffers, MAX_TRANSFER};
use crate::io::console::Stream;
use crate::io::descriptors::{Object, OpenFile};
use crate::outcome::{Outcome, fail, require, unsupported};
use crate::{Kernel, Signal};

pub fn checked_offset(offset: Option<i64>) -> Outcome<Option<u64>> {
    require(offset.is_none_or(|offset| offset >= 0), EINVAL)?;
    Ok(offset.map(|offset| offset as u64))
}

impl Kernel {
    /// The offset of `preadv2` and `pwritev2`, where -1 means the file's own.
    pub(super) fn v2_offset(offset: i64, flags: i32) -> Outcome<Option<i64>> {
        match flags & !(RWF_HIPRI | RWF_DSYNC | RWF_SYNC) {
            0 => Ok((offset != -1).then_some(offset)),
            other => unsupported(
                format!("preadv2 or pwritev2 (flags {other:#x})"),
                EOPNOTSUPP,
            ),
        }
    }

    /// Checks a transfer's descriptor, and its offset if it has one.
    fn file_and_offset(&self, fd: i32, offset: Option<i64>) -> Outcome<(&OpenFile, Option<u64>)> {
        let offset = checked_offset(offset)?;
        let file = self.descriptors.usable(fd)?;
        require(offset.is_none() || file.node().is_some(), ESPIPE)?;
        Ok((file, offset))
    }

    pub(super) fn read(
        &mut self,
        fd: i32,
        buffers: Buffers,
        offset: Option<i64>,
        memory: &mut Memory,
    ) -> Outcome {
        let (file, offset) = self.file_and_offset(fd, offset)?;
        require(file.is_readable(), EBADF)?;
        match file.object {
            Object::Node(ref node) => {
                let start = offset.unwrap_or(node.position);
                let size = buffers.file_transfer_size(memory, Access::Write);
                let data = self.read_node(node.ino, start, size, memory)?;
                buffers.scatter(memory, 0, &data)?;
                if offset.is_none() {
                    self.descriptors.node_mut(fd)?.position = start + data.size() as u64;
                }
                Ok(data.size() as u64)
            }
            Object::Console(_) => {
                let data = Bytes::plain(self.console.read(buffers.size())?);
                buffers.scatter(memory, 0, &data)?;
                Ok(data.size() as u64)
            }
            Object::Channel(_) if buffers.size() == 0 => Ok(0),
            Object::Channel(channel) => {
                let flags = file.message_flags();
                Ok(self.receive(channel, &buffers, flags, memory)?.count as u64)
            }
            Object::Counter(counter) => self.read_counter(fd, counter, &buffers, memory),
            Object::Epoll(_) => fail(EINVAL),
        }
    }

    pub(super) fn read_node(
        &mut self,
        ino: Ino,
        start: u64,
        length: usize,
        memory: &mut Memory,
    ) -> Outcome<Bytes> {
        self.make_file_input(ino)?;
        self.write_back_file(memory, ino)?;
        match &self.inode(ino)?.body {
            Body::File(contents) => contents.read(start, length),
            Body::Device(Device::Null) => Ok(Bytes::default()),
            Body::Device(Device::Zero | Device::Full) => Ok(Bytes::plain(vec![0; length])),
            Body::Device(_) => Ok(Bytes::plain(self.random.bytes(length))),
            _ => fail(EISDIR),
        }
    }

    pub(super) fn write(
        &mut self,
        fd: i32,
        buffers: Buffers,
        offset: Option<i64>,
        memory: &mut Memory,
    ) -> Outcome {
        let (file, offset) = self.file_and_offset(fd, offset)?;
        require(file.is_writable(), EBADF)?;
        match file.object {
            Object::Node(_) => {
                let size = buffers.file_transfer_size(memory, Access::Read);
                let data = buffers.gather(memory, 0, size)?;
                self.write_node(fd, data, offset, memory)
            }
            Object::Console(stream) => {
                self.write_console(stream, buffers.gather(memory, 0, MAX_TRANSFER)?)
            }
            Object::Channel(channel) => self.send(channel, &buffers, file.message_flags(), memory),
            Object::Counter(counter) => self.write_counter(fd, counter, &buffers, memory),
            Object::Epoll(_) => fail(EINVAL),
        }
    }

    /// Whether a write of up to `len` readable bytes to `fd` succeeds in full, and changes nothing
    /// that the guest can see.
    pub fn swallows_output(&self, fd: i32, len: u64) -> bool {
        let is_console =
            |file: &OpenFile| file.is_writable() && matches!(file.object, Object::Console(_));
        self.console.is_captured()
            && len <= MAX_TRANSFER as u64
            && self.descriptors.usable(fd).is_ok_and(is_console)
    }

    pub(super) fn write_console(&mut self, stream: Stream, data: Bytes) -> Outcome {
        let written = self.console.write(stream, &data.into_masked());
        if written
            .as_ref()
            .is_err_and(|stop| stop.errno() == Some(EPIPE))
        {
            self.raise(Signal::PIPE);
        }
        Ok(written? as u64)
    }

    pub(super) fn write_node(
        &mut self,
        fd: i32,
        mut data: Bytes,
        offset: Option<u64>,
        memory: &mut Memory,
    ) -> Outcome {
        let appends = self.descriptors.get(fd)?.flags & O_APPEND != 0;
        let node = self.descriptors.node_mut(fd)?;
        let (ino, position) = (node.ino, node.position);
        self.make_file_input(ino)?;
        let start = match &self.inode(ino)?.body {
            Body::Device(Device::Full) => return fail(ENOSPC),
            // As on Linux, even `pwrite` appends.
            Body::File(contents) if data.size() > 0 && appends => contents.size(),
            Body::File(_) if data.size() > 0 => offset.unwrap_or(position),
            _ => return Ok(data.size() as u64),
        };
        let limit = self.check_file_size(start + 1)?;
        data.set_size(data.size().min((limit - start) as usize));
        self.write_through(memory, ino, start, &data)?;
        if offset.is_none() {
            self.descriptors.node_mut(fd)?.position = start + data.size() as u64;
        }
        Ok(data.size() as u64)
    }

    /// Checks that a file may grow to `size`, and returns how large it may become.
    pub(super) fn check_file_size(&mut self, size: u64) -> Outcome {
        let limit = self.process.limit(RLIMIT_FSIZE);
        if size > limit {
            self.raise(Signal::XFSZ);
        }
        let limit = limit.min(MAX_FILE_SIZE);
        require(size <= limit, EFBIG)?;
        Ok(limit)
    }

    pub(super) fn lseek(&mut self, fd: i32, offset: i64, whence: i32) -> Outcome {
        let Some(node) = self.descriptors.usable(fd)?.node() else {
            return fail(ESPIPE);
        };
        let inode = self.inode(node.ino)?;
        let size = inode.size() as i64;
        let target = match whence {
            SEEK_SET..=SEEK_HOLE if inode.kind() == S_IFCHR => Some(0),
            SEEK_SET => Some(offset),
            SEEK_CUR => offset.checked_add(node.position as i64),
            SEEK_END => offset.checked_add(size),
            // A file system may report a file as all data.
            SEEK_DATA | SEEK_HOLE if !(0..size).contains(&offset) => return fail(ENXIO),
            SEEK_DATA => Some(offset),
            SEEK_HOLE => Some(size),
            _ => None,
        };
        let Some(position) = target.and_then(|target| u64::try_from(target).ok()) else {
            return fail(EINVAL);
        };
        self.descriptors.node_mut(fd)?.position = position;
        Ok(position)
    }

    /// The overlay has no disk behind it, so there is nothing to flush or to read ahead.
    pub(super) fn fsync(&self, fd: i32) -> Outcome {
        require(self.descriptors.usable(fd)?.node().is_some(), EINVAL)?;
        Ok(0)
    }
}
