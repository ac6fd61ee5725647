//! Unix socket pairs, and the transfers that the imitated network shares with them.

use chef_vm::Memory;
use libc::*;

use super::arguments::Arguments;
use crate::Kernel;
use crate::guest_memory::{Buffers, GuestMemory};
use crate::io::descriptors::Object;
use crate::io::pipe::{Channel, SOCKET_CAPACITY};
use crate::outcome::{Outcome, denied, fail, require, unsupported};

const KNOWN_FLAGS: i32 = MSG_DONTWAIT
    | MSG_NOSIGNAL
    | MSG_PEEK
    | MSG_WAITALL
    | MSG_TRUNC
    | MSG_MORE
    | MSG_EOR
    | MSG_CMSG_CLOEXEC;
const MIN_BUFFER: usize = 4608;

// Offsets in `struct msghdr`.
const NAME_LENGTH: u64 = 8;
const VECTOR: u64 = 16;
const CONTROL_LENGTH: u64 = 40;
const MESSAGE_FLAGS: u64 = 48;

/// A level and an option's name.
type SocketOption = (i32, i32);

fn message_buffers(header: u64, memory: &Memory) -> Outcome<Buffers> {
    let [array, count] = memory.words_at(header.saturating_add(VECTOR))?;
    require(count <= UIO_MAXIOV as u64, EMSGSIZE)?;
    Buffers::vector(memory, array, count)
}

/// Stores as much of `value` as the guest has room for, and returns that size.
fn store_within(value: &[u8], buffer: u64, size_at: u64, memory: &mut Memory) -> Outcome<u32> {
    let room = memory.u32_at(size_at)? as i32;
    require(room >= 0, EINVAL)?;
    let count = value.len().min(room as usize);
    memory.store(buffer, &value[..count])?;
    Ok(count as u32)
}

impl Kernel {
    pub(super) fn socketpair(
        &mut self,
        domain: i32,
        kind: i32,
        protocol: i32,
        array: u64,
        memory: &mut Memory,
    ) -> Outcome {
        let flags = kind & (SOCK_CLOEXEC | SOCK_NONBLOCK);
        let kind = kind & !flags;
        require(domain == AF_UNIX, EOPNOTSUPP)?;
        require(protocol == 0 || protocol == PF_UNIX, EPROTONOSUPPORT)?;
        require(
            [SOCK_STREAM, SOCK_DGRAM, SOCK_SEQPACKET].contains(&kind),
            ESOCKTNOSUPPORT,
        )?;
        let [first, second] = self.announce_pair(array, memory)?;
        let [forth, back] = [(); 2].map(|()| Some(self.pipes.make(SOCKET_CAPACITY)));
        for (fd, incoming, outgoing) in [(first, back, forth), (second, forth, back)] {
            let channel = Channel {
                incoming,
                outgoing,
                socket_type: Some(kind),
            };
            self.descriptors
                .open(fd, Object::Channel(channel), flags | O_RDWR);
        }
        Ok(0)
    }

    fn socket(&self, fd: i32) -> Outcome<Channel> {
        match self.descriptors.usable(fd)?.object {
            Object::Channel(channel) if channel.socket_type.is_some() => Ok(channel),
            _ => fail(ENOTSOCK),
        }
    }

    /// A transfer's flags, with `MSG_DONTWAIT` if the socket does not block.
    fn transfer_flags(&self, fd: i32, flags: i32) -> Outcome<i32> {
        match flags & !KNOWN_FLAGS {
            0 => Ok(flags | self.descriptors.get(fd)?.message_flags()),
            other => unsupported(format!("send or recv (flags {other:#x})"), EOPNOTSUPP),
        }
    }

    pub(super) fn sendto(
        &mut self,
        fd: i32,
        buffers: Buffers,
        flags: i32,
        address: u64,
        memory: &Memory,
    ) -> Outcome {
        let socket = self.socket(fd)?;
        if address != 0 && !socket.outgoing.is_some_and(|id| self.pipes[id].is_drain) {
            return denied("sendto (an address)", EACCES);
        }
        self.send(socket, &buffers, self.transfer_flags(fd, flags)?, memory)
    }

    pub(super) fn sendmsg(&mut self, fd: i32, header: u64, flags: i32, memory: &Memory) -> Outcome {
        let address = memory.u64_at(header)?;
        if memory.u64_at(header + CONTROL_LENGTH)? != 0 {
            return unsupported("sendmsg (ancillary data)", EOPNOTSUPP);
        }
        self.sendto(fd, message_buffers(header, memory)?, flags, address, memory)
    }

    pub(crate) fn recvfrom(
        &mut self,
        fd: i32,
        buffers: Buffers,
        flags: i32,
        args: &Arguments,
        memory: &mut Memory,
    ) -> Outcome {
        let address_size_at = if args.get::<u64>(4)? != 0 {
            args.get(5)?
        } else {
            0
        };
        let received = self.receive(
            self.socket(fd)?,
            &buffers,
            self.transfer_flags(fd, flags)?,
            memory,
        )?;
        if address_size_at != 0 {
            // The peer has no name.
            memory.store_u32(address_size_at, 0)?;
        }
        Ok(received.result(flags))
    }

    pub(crate) fn recvmsg(
        &mut self,
        fd: i32,
        header: u64,
        flags: i32,
        memory: &mut Memory,
    ) -> Outcome {
        let buffers = message_buffers(header, memory)?;
        let received = self.receive(
            self.socket(fd)?,
            &buffers,
            self.transfer_flags(fd, flags)?,
            memory,
        )?;
        let was_cut = received.message_size > received.count;
        memory.store_u32(header + NAME_LENGTH, 0)?;
        memory.store_words(header + CONTROL_LENGTH, &[0])?;
        memory.store_u32(
            header + MESSAGE_FLAGS,
            if was_cut { MSG_TRUNC as u32 } else { 0 },
        )?;
        Ok(received.result(flags))
    }

    pub(super) fn shutdown(&mut self, fd: i32, how: i32) -> Outcome {
        let socket = self.socket(fd)?;
        require([SHUT_RD, SHUT_WR, SHUT_RDWR].contains(&how), EINVAL)?;
        self.pipes.shut_down(socket, how != SHUT_WR, how != SHUT_RD);
        self.wake_io_waiters();
        Ok(0)
    }

    /// Both ends are unnamed, so their address is only its family.
    pub(super) fn getsockname(
        &self,
        fd: i32,
        buffer: u64,
        size_at: u64,
        memory: &mut Memory,
    ) -> Outcome {
        self.socket(fd)?;
        let address = (AF_UNIX as u16).to_le_bytes();
        store_within(&address, buffer, size_at, memory)?;
        memory.store_u32(size_at, address.len() as u32)?;
        Ok(0)
    }

    pub(super) fn getsockopt(
        &self,
        fd: i32,
        option: SocketOption,
        buffer: u64,
        size_at: u64,
        memory: &mut Memory,
    ) -> Outcome {
        let socket = self.socket(fd)?;
        let capacity = |pipe: Option<_>| pipe.map_or(0, |id| self.pipes[id].capacity as i32);
        let value = match option {
            (SOL_SOCKET, SO_TYPE) => socket.socket_type.unwrap_or(0),
            (SOL_SOCKET, SO_DOMAIN) => AF_UNIX,
            (SOL_SOCKET, SO_PROTOCOL | SO_ERROR | SO_ACCEPTCONN) => 0,
            (SOL_SOCKET, SO_SNDBUF) => capacity(socket.outgoing),
            (SOL_SOCKET, SO_RCVBUF) => capacity(socket.incoming),
            (SOL_SOCKET, name) => {
                return unsupported(format!("getsockopt (option {name})"), ENOPROTOOPT);
            }
            _ => return fail(EOPNOTSUPP),
        };
        let size = store_within(&value.to_le_bytes(), buffer, size_at, memory)?;
        memory.store_u32(size_at, size)?;
        Ok(0)
    }

    pub(super) fn setsockopt(
        &mut self,
        fd: i32,
        option: SocketOption,
        value: u64,
        size: i32,
        memory: &Memory,
    ) -> Outcome {
        let socket = self.socket(fd)?;
        let pipe = match option {
            (SOL_SOCKET, SO_SNDBUF) => socket.outgoing,
            (SOL_SOCKET, SO_RCVBUF) => socket.incoming,
            (SOL_SOCKET, name) => {
                return unsupported(format!("setsockopt (option {name})"), ENOPROTOOPT);
            }
            _ => return fail(EOPNOTSUPP),
        };
        require(size >= 4, EINVAL)?;
        // Linux doubles the request, to allow for its bookkeeping.
        let capacity = (2 * SOCKET_CAPACITY.min(memory.u32_at(value)? as usize)).max(MIN_BUFFER);
        if let Some(id) = pipe {
            self.pipes[id].capacity = capacity;
        }
        self.wake_io_waiters();
        Ok(0)
    }
}
