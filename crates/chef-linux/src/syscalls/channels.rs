//! Pipes, and the flow of data that socket pairs share with them.

use chef_vm::{Bytes, Memory};
use libc::*;

use crate::bytes::BytesExt;
use crate::guest_memory::{Buffers, GuestMemory, Record};
use crate::io::descriptors::Object;
use crate::io::pipe::{Channel, PIPE_CAPACITY};
use crate::outcome::{Outcome, Stop, fail, require, unsupported};
use crate::task::thread::Wait;
use crate::{Kernel, Signal};

pub struct Received {
    pub count: usize,
    /// More than `count` if a message was cut short.
    pub message_size: usize,
}

impl Received {
    /// What `recv` returns under these flags.
    pub fn result(&self, flags: i32) -> u64 {
        match flags & MSG_TRUNC {
            0 => self.count as u64,
            _ => self.message_size as u64,
        }
    }
}

/// Waits for more room or data, or if the call may not, returns what it has moved.
fn wait_or_return(flags: i32, progress: usize) -> Outcome<usize> {
    match progress {
        _ if flags & MSG_DONTWAIT == 0 => Wait::for_transfer(progress),
        0 => fail(EAGAIN),
        _ => Ok(progress),
    }
}

impl Kernel {
    /// Finds two free descriptors, and tells the guest their numbers.
    pub(super) fn announce_pair(&self, array: u64, memory: &mut Memory) -> Outcome<[i32; 2]> {
        let first = self.free_descriptor(0)?;
        let second = self.free_descriptor(first + 1)?;
        memory.store(
            array,
            &Record::default().u32(first as u32).u32(second as u32).0,
        )?;
        Ok([first, second])
    }

    pub(super) fn pipe(&mut self, array: u64, flags: i32, memory: &mut Memory) -> Outcome {
        if flags & O_DIRECT != 0 {
            return unsupported("pipe2 (O_DIRECT)", EINVAL);
        }
        require(flags & !(O_CLOEXEC | O_NONBLOCK) == 0, EINVAL)?;
        let [reader, writer] = self.announce_pair(array, memory)?;
        let pipe = Some(self.pipes.make(PIPE_CAPACITY));
        let end = |incoming, outgoing| {
            Object::Channel(Channel {
                incoming,
                outgoing,
                socket_type: None,
            })
        };
        self.descriptors
            .open(reader, end(pipe, None), flags | O_RDONLY);
        self.descriptors
            .open(writer, end(None, pipe), flags | O_WRONLY);
        Ok(0)
    }

    /// Reads from a pipe or socket, under `MSG_*` flags.
    pub(super) fn receive(
        &mut self,
        channel: Channel,
        buffers: &Buffers,
        flags: i32,
        memory: &mut Memory,
    ) -> Outcome<Received> {
        let id = channel.incoming.ok_or(Stop::Errno(EBADF))?;
        let pipe = &self.pipes[id];
        let mut count = self.progress();
        let mut satisfied = pipe.shut && channel.socket_type != Some(SOCK_DGRAM);
        let mut message_size = 0;
        if pipe.has_data() {
            let data = pipe.peek(buffers.size().saturating_sub(count));
            buffers.scatter(memory, count, &data)?;
            count += data.size();
            if channel.keeps_messages() {
                message_size = pipe.available();
            }
            let wants_all =
                flags & (MSG_WAITALL | MSG_PEEK) == MSG_WAITALL && !channel.keeps_messages();
            satisfied |= !wants_all || count == buffers.size();
            if flags & MSG_PEEK == 0 {
                self.pipes[id].consume(data.size());
                self.wake_io_waiters();
            }
        } else if pipe.reset && count == 0 {
            self.pipes[id].reset = false;
            return fail(ECONNRESET);
        }
        if !satisfied {
            count = wait_or_return(flags, count)?;
        }
        let message_size = message_size.max(count);
        Ok(Received {
            count,
            message_size,
        })
    }

    /// Writes to a pipe or socket, under `MSG_*` flags.
    pub(super) fn send(
        &mut self,
        channel: Channel,
        buffers: &Buffers,
        flags: i32,
        memory: &Memory,
    ) -> Outcome {
        let gather = |skip, limit| buffers.gather(memory, skip, limit);
        self.send_from(channel, buffers.size(), flags, gather)
    }

    /// Sends `size` bytes. `gather` skips some of them, and gives the next up to a limit.
    pub(super) fn send_from(
        &mut self,
        channel: Channel,
        size: usize,
        flags: i32,
        gather: impl FnOnce(usize, usize) -> Outcome<Bytes>,
    ) -> Outcome {
        let id = channel.outgoing.ok_or(Stop::Errno(EBADF))?;
        let pipe = &self.pipes[id];
        let mut count = self.progress();
        let is_message = channel.keeps_messages();
        if size == 0 && !is_message {
            return Ok(0);
        } else if pipe.shut {
            require(channel.socket_type != Some(SOCK_DGRAM), ECONNREFUSED)?;
            if flags & MSG_NOSIGNAL == 0 && !is_message {
                self.raise(Signal::PIPE);
            }
            return if count > 0 {
                Ok(count as u64)
            } else {
                fail(EPIPE)
            };
        }
        require(!is_message || size <= pipe.capacity, EMSGSIZE)?;
        let is_atomic = is_message || size <= PIPE_BUF;
        if pipe.room() >= if is_atomic { size.max(1) } else { 1 } {
            let data = gather(count, pipe.room())?;
            self.pipes[id].push(&data, is_message);
            self.wake_io_waiters();
            count += data.size();
            if count >= size {
                return Ok(count as u64);
            }
        }
        Ok(wait_or_return(flags, count)? as u64)
    }
}
