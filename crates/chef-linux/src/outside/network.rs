//! A network with one peer, which sends every socket the same input and ignores what it is sent.
//!
//! A connection gets the input and then its end. A listening socket gets one client. A datagram
//! socket gets one datagram, once it is bound or has sent one.

use std::collections::BTreeMap;

use chef_vm::{Bytes, Memory};
use libc::*;

use super::endpoint::{Endpoint, LONGEST_ADDRESS};
use super::{Request, names, resolver};
use crate::Kernel;
use crate::bytes::BytesExt;
use crate::guest_memory::GuestMemory;
use crate::io::descriptors::Object;
use crate::io::pipe::{Channel, PipeId};
use crate::outcome::{Outcome, Stop, fail, require};
use crate::syscalls::Arguments;
use crate::task::thread::Wait;

#[derive(Clone, Default)]
pub struct Network {
    /// By their incoming pipes.
    sockets: BTreeMap<PipeId, Socket>,
}

#[derive(Clone)]
struct Socket {
    endpoint: Endpoint,
    pipe: PipeId,
    has_input: bool,
}

fn bytes_at(memory: &Memory, address: u64, len: u32) -> Outcome<Vec<u8>> {
    require(len as usize <= LONGEST_ADDRESS, EINVAL)?;
    let mut bytes = vec![0; len as usize];
    memory.read(address, &mut bytes)?;
    Ok(bytes)
}

/// Stores as much as there is room for, and the whole length. The buffer may be null.
fn store_sized(value: &[u8], buffer: u64, size_at: u64, memory: &mut Memory) -> Outcome {
    if buffer != 0 {
        let room = memory.u32_at(size_at)? as usize;
        memory.store(buffer, &value[..value.len().min(room)])?;
        memory.store_u32(size_at, value.len() as u32)?;
    }
    Ok(0)
}

impl Kernel {
    /// `None` if the call is to be served as usual.
    #[allow(non_upper_case_globals, reason = "the kernel's spelling")]
    pub(super) fn network_call(
        &mut self,
        number: c_long,
        args: &Arguments,
        memory: &mut Memory,
    ) -> Outcome<Option<u64>> {
        if self.outside.setting().recv.is_none() {
            return Ok(None);
        } else if number == SYS_socket {
            let endpoint = Endpoint::new(args.get(0)?, args.get(1)?).map_err(Stop::Errno)?;
            return Ok(Some(self.open_socket(endpoint, args.get(1)?)?.0));
        }
        let is_about_socket = (SYS_connect..=SYS_getsockopt).contains(&number)
            && ![SYS_shutdown, SYS_socketpair].contains(&number)
            || [SYS_accept4, SYS_read, SYS_readv, SYS_write, SYS_writev].contains(&number);
        let fd = if is_about_socket { args.get(0)? } else { -1 };
        let Some(mut socket) = self.network_socket(fd) else {
            return Ok(None);
        };
        let endpoint = &mut socket.endpoint;
        let is_stream = endpoint.kind == SOCK_STREAM;
        let is_unconnected = is_stream && endpoint.peer().is_err();
        let given = |index| bytes_at(memory, args.get(index)?, args.get(index + 1)?);
        let result = match number {
            SYS_bind => {
                endpoint.bind(&given(1)?).map_err(Stop::Errno)?;
                self.keep(socket, !is_stream)?;
                if !is_stream {
                    self.begin_serving();
                }
                0
            }
            SYS_connect => {
                endpoint.connect(&given(1)?).map_err(Stop::Errno)?;
                self.keep(socket, is_stream)?
            }
            SYS_listen => {
                if endpoint.listen().map_err(Stop::Errno)? {
                    // The client that waits makes the socket readable.
                    self.pipes[socket.pipe].push(&Bytes::plain(vec![0]), false);
                    self.wake_io_waiters();
                }
                self.keep(socket, false)?
            }
            SYS_accept => self.accept(fd, &socket, args, 0, memory)?,
            SYS_accept4 => self.accept(fd, &socket, args, args.get(3)?, memory)?,
            SYS_getsockname => store_sized(&endpoint.local(), args.get(1)?, args.get(2)?, memory)?,
            SYS_getpeername => {
                let peer = endpoint.peer().map_err(Stop::Errno)?;
                store_sized(&peer, args.get(1)?, args.get(2)?, memory)?
            }
            SYS_setsockopt => {
                endpoint.set_option((args.get(1)?, args.get(2)?), given(3)?);
                self.keep(socket, false)?
            }
            SYS_getsockopt => {
                let mut value = endpoint.option((args.get(1)?, args.get(2)?));
                value.truncate(memory.u32_at(args.get(4)?)? as usize);
                store_sized(&value, args.get(3)?, args.get(4)?, memory)?
            }
            _ if is_unconnected => return fail(ENOTCONN),
            SYS_read | SYS_readv => return Ok(None),
            SYS_recvfrom | SYS_recvmsg => self.receive_from(number, endpoint, args, memory)?,
            SYS_sendto if endpoint.is_resolvers() => self.resolve_name(&socket, args, memory)?,
            _ => {
                let (address, len) = match number {
                    SYS_sendto if args.get::<u64>(4)? != 0 => (args.get(4)?, args.get(5)?),
                    SYS_sendmsg => {
                        let header: u64 = args.get(1)?;
                        (memory.u64_at(header)?, memory.u32_at(header + 8)?)
                    }
                    _ => (0, 0),
                };
                let address = (address != 0).then(|| bytes_at(memory, address, len));
                (endpoint.send(address.transpose()?.as_deref())).map_err(Stop::Errno)?;
                self.keep(socket, true)?;
                return Ok(None);
            }
        };
        Ok(Some(result))
    }

    fn resolve_name(&mut self, socket: &Socket, args: &Arguments, memory: &Memory) -> Outcome {
        let len = args.get::<u64>(2)?;
        require(len <= resolver::LONGEST_QUERY as u64, EMSGSIZE)?;
        let mut query = vec![0; len as usize];
        match memory.read(args.get(1)?, &mut query).map_err(Stop::from) {
            Err(Stop::NeedsValue(expr)) => return Err(Stop::NeedsName(expr)),
            read => read?,
        }
        self.pipes[socket.pipe].push(&Bytes::plain(resolver::answer(&query)), true);
        Ok(len)
    }

    fn network_socket(&self, fd: i32) -> Option<Socket> {
        match self.descriptors.usable(fd).ok()?.object {
            Object::Channel(channel) => {
                (self.outside.network.sockets.get(&channel.incoming?)).cloned()
            }
            _ => None,
        }
    }

    pub(super) fn has_open_connection(&self) -> bool {
        let mut sockets = (self.descriptors.numbers()).filter_map(|fd| self.network_socket(fd));
        sockets.any(|socket| socket.has_input && socket.endpoint.kind == SOCK_STREAM)
    }

    fn open_socket(&mut self, endpoint: Endpoint, flags: i32) -> Outcome<(u64, Socket)> {
        let fd = self.free_descriptor(0)?;
        let (pipe, drain) = (self.pipes.make(0), self.pipes.make_drain());
        let channel = Channel {
            incoming: Some(pipe),
            outgoing: Some(drain),
            socket_type: Some(endpoint.kind),
        };
        let socket = Socket {
            endpoint,
            pipe,
            has_input: false,
        };
        self.outside.network.sockets.insert(pipe, socket.clone());
        let flags = flags & (SOCK_CLOEXEC | SOCK_NONBLOCK) | O_RDWR;
        let fd = self.descriptors.open(fd, Object::Channel(channel), flags);
        Ok((fd, socket))
    }

    fn received_input(&mut self) -> Outcome<std::rc::Rc<Bytes>> {
        let first = self.outside.setting().recv.clone().unwrap_or_default();
        self.input(Request::bytes(names::RECV.into(), first))
    }

    /// Stores a changed socket, after giving it the input if that is due.
    fn keep(&mut self, mut socket: Socket, is_input_due: bool) -> Outcome {
        if is_input_due && !socket.has_input {
            let (input, is_stream) = (self.received_input()?, socket.endpoint.kind == SOCK_STREAM);
            let pipe = &mut self.pipes[socket.pipe];
            pipe.push(&input, !is_stream);
            pipe.shut |= is_stream;
            socket.has_input = true;
            self.wake_io_waiters();
        }
        self.outside.network.sockets.insert(socket.pipe, socket);
        Ok(0)
    }

    fn accept(
        &mut self,
        fd: i32,
        listener: &Socket,
        args: &Arguments,
        flags: i32,
        memory: &mut Memory,
    ) -> Outcome {
        require(listener.endpoint.is_listening, EINVAL)?;
        if !self.pipes[listener.pipe].has_data() {
            require(!self.pipes[listener.pipe].shut, EINVAL)?;
            require(self.descriptors.get(fd)?.blocks(), EAGAIN)?;
            return Wait::for_transfer(0);
        }
        self.received_input()?;
        let endpoint = listener.endpoint.accepted();
        let peer = endpoint.peer().map_err(Stop::Errno)?;
        store_sized(&peer, args.get(1)?, args.get(2)?, memory)?;
        let (accepted, socket) = self.open_socket(endpoint, flags)?;
        self.pipes[listener.pipe].consume(1);
        self.keep(socket, true)?;
        self.begin_serving();
        Ok(accepted)
    }

    fn receive_from(
        &mut self,
        number: c_long,
        endpoint: &Endpoint,
        args: &Arguments,
        memory: &mut Memory,
    ) -> Outcome {
        let (fd, start): (i32, u64) = (args.get(0)?, args.get(1)?);
        let (buffer, size_at) = match number {
            libc::SYS_recvmsg => (memory.u64_at(start)?, start + 8),
            _ if args.get::<u64>(4)? == 0 => (0, 0),
            _ => (args.get(4)?, args.get(5)?),
        };
        let room = (buffer != 0).then(|| memory.u32_at(size_at)).transpose()?;
        let count = match number {
            libc::SYS_recvmsg => self.recvmsg(fd, start, args.get(2)?, memory)?,
            _ => {
                let buffers = crate::guest_memory::Buffers::single(start, args.get(2)?)?;
                self.recvfrom(fd, buffers, args.get(3)?, args, memory)?
            }
        };
        if let Some(room) = room {
            memory.store_u32(size_at, room)?;
        }
        store_sized(&endpoint.sender(), buffer, size_at, memory)?;
        Ok(count)
    }
}
