//! Duplicating and configuring descriptors: `dup`, `fcntl` and `ioctl`.

use chef_vm::{Memory, PAGE_SIZE};
use libc::*;

use crate::Kernel;
use crate::guest_memory::GuestMemory;
use crate::io::console::TerminalQuery;
use crate::io::descriptors::Object;
use crate::io::pipe::PipeId;
use crate::outcome::{Outcome, Stop, denied, fail, require, unsupported};

const SETTABLE_FLAGS: i32 = O_APPEND | O_NONBLOCK | O_NOATIME;
const MAX_PIPE_CAPACITY: u32 = 1 << 20;

impl Kernel {
    pub(super) fn dup(&mut self, fd: i32, lowest: i32, close_on_exec: bool) -> Outcome {
        let file = self.descriptors.descriptor(fd)?.file;
        let copy = self.free_descriptor(lowest)?;
        Ok(self.descriptors.attach(copy, file, close_on_exec))
    }

    pub(super) fn dup2(&mut self, fd: i32, copy: i32) -> Outcome {
        match fd == copy {
            true => self.descriptors.descriptor(fd).map(|_| fd as u64),
            false => self.dup3(fd, copy, 0),
        }
    }

    pub(super) fn dup3(&mut self, fd: i32, copy: i32, flags: i32) -> Outcome {
        require(fd != copy && flags & !O_CLOEXEC == 0, EINVAL)?;
        let file = self.descriptors.descriptor(fd)?.file;
        require((0..self.descriptor_limit()).contains(&copy), EBADF)?;
        if self.descriptors.descriptor(copy).is_ok() {
            self.close(copy)?;
        }
        Ok(self.descriptors.attach(copy, file, flags != 0))
    }

    pub(super) fn close_range(&mut self, first: u32, last: u32, flags: u32) -> Outcome {
        require(
            first <= last && flags & !(CLOSE_RANGE_CLOEXEC | CLOSE_RANGE_UNSHARE) == 0,
            EINVAL,
        )?;
        let in_range = |fd: &i32| (first..=last).contains(&(*fd as u32));
        for fd in self
            .descriptors
            .numbers()
            .filter(in_range)
            .collect::<Vec<_>>()
        {
            match flags & CLOSE_RANGE_CLOEXEC {
                0 => self.close(fd)?,
                _ => self.descriptors.set_close_on_exec(fd, true)?,
            };
        }
        Ok(0)
    }

    pub(super) fn fcntl(
        &mut self,
        fd: i32,
        command: i32,
        argument: Outcome,
        memory: &mut Memory,
    ) -> Outcome {
        let descriptor = self.descriptors.descriptor(fd)?;
        match command {
            F_DUPFD | F_DUPFD_CLOEXEC => {
                let lowest = argument? as i32;
                require((0..self.descriptor_limit()).contains(&lowest), EINVAL)?;
                self.dup(fd, lowest, command == F_DUPFD_CLOEXEC)
            }
            F_GETFD => Ok(descriptor.close_on_exec.into()),
            F_SETFD => self
                .descriptors
                .set_close_on_exec(fd, argument? as i32 & FD_CLOEXEC != 0),
            F_GETFL => Ok(self.descriptors.get(fd)?.flags as u64),
            F_SETFL => match argument? as i32 {
                flags if flags & O_ASYNC != 0 => unsupported("fcntl (O_ASYNC)", EINVAL),
                flags => self.set_flags(fd, SETTABLE_FLAGS, flags),
            },
            F_GETLK | F_SETLK | F_SETLKW => self.record_lock(fd, command, argument?, memory),
            F_GETPIPE_SZ => Ok(self.pipes[self.pipe_of(fd)?].capacity as u64),
            F_SETPIPE_SZ => self.set_pipe_capacity(self.pipe_of(fd)?, argument? as u32),
            _ => unsupported(format!("fcntl (command {command})"), EINVAL),
        }
    }

    fn set_flags(&mut self, fd: i32, mask: i32, flags: i32) -> Outcome {
        let kept = self.descriptors.usable(fd)?.flags & !mask;
        self.descriptors.get_mut(fd)?.flags = kept | flags & mask;
        Ok(0)
    }

    pub(super) fn pipe_of(&self, fd: i32) -> Outcome<PipeId> {
        match self.descriptors.get(fd)?.object {
            Object::Channel(channel) if channel.socket_type.is_none() => channel.pipes().next(),
            _ => None,
        }
        .ok_or(Stop::Errno(EBADF))
    }

    fn set_pipe_capacity(&mut self, pipe: PipeId, wanted: u32) -> Outcome {
        require(wanted <= MAX_PIPE_CAPACITY, EPERM)?;
        let capacity = u64::from(wanted).next_power_of_two().max(PAGE_SIZE);
        require(capacity as usize >= self.pipes[pipe].available(), EBUSY)?;
        self.pipes[pipe].capacity = capacity as usize;
        self.wake_io_waiters();
        Ok(capacity)
    }

    pub(super) fn ioctl(
        &mut self,
        fd: i32,
        request: u32,
        argument: Outcome,
        memory: &mut Memory,
    ) -> Outcome {
        let terminal = match self.descriptors.usable(fd)?.object {
            Object::Console(stream) if self.console.is_terminal(stream) => Some(stream),
            _ => None,
        };
        let answer = match (Ioctl::from(request), terminal) {
            (FIOCLEX, _) => return self.descriptors.set_close_on_exec(fd, true),
            (FIONCLEX, _) => return self.descriptors.set_close_on_exec(fd, false),
            (FIONBIO, _) => {
                let flags = if memory.u32_at(argument?)? != 0 {
                    O_NONBLOCK
                } else {
                    0
                };
                return self.set_flags(fd, O_NONBLOCK, flags);
            }
            (FIONREAD, _) => (self.unread_bytes(fd)? as u32).to_le_bytes().into(),
            (TCGETS, Some(stream)) => self.console.query(stream, TerminalQuery::Attributes)?,
            (TIOCGWINSZ, Some(stream)) => self.console.query(stream, TerminalQuery::WindowSize)?,
            (_, Some(_)) => return denied(format!("ioctl (terminal request {request:#x})"), EPERM),
            (_, None) if (request >> 8) as u8 == b'T' => return fail(ENOTTY),
            (_, None) => return unsupported(format!("ioctl (request {request:#x})"), ENOTTY),
        };
        memory.store(argument?, &answer)?;
        Ok(0)
    }

    fn unread_bytes(&self, fd: i32) -> Outcome {
        match &self.descriptors.get(fd)?.object {
            Object::Node(node) => Ok(self.inode(node.ino)?.size().saturating_sub(node.position)),
            Object::Channel(channel) => Ok(channel
                .pipes()
                .next()
                .map_or(0, |id| self.pipes[id].available() as u64)),
            Object::Console(_) => Ok(0),
            Object::Counter(_) | Object::Epoll(_) => fail(ENOTTY),
        }
    }
}
