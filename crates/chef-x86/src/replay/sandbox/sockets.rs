//! Turns each socket into a Unix socket that leads to the [`Peer`], while the program sees the
//! addresses and options that it saw in the engine.

#![allow(non_upper_case_globals, reason = "the kernel's spelling")]

use super::call::{Answer, Call, Sequel};
use super::peer::Peer;
use chef_engine::outside::endpoint::{Endpoint, LONGEST_ADDRESS};
use chef_engine::outside::resolver;
use libc::*;
use nix::unistd::Pid;
use std::collections::HashMap;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

pub struct Sockets {
    peer: Peer,
    folder: PathBuf,
    /// By the name that `/proc` has for them.
    open: HashMap<PathBuf, Socket>,
    paths_made: usize,
}

struct Socket {
    endpoint: Endpoint,
    /// What it is really bound to.
    path: Option<PathBuf>,
}

fn bytes_at(call: &Call, address: u64, len: u64) -> Answer<Vec<u8>> {
    match len as u32 as usize {
        len @ ..=LONGEST_ADDRESS => call.read(address, len),
        _ => Err(EINVAL),
    }
}

/// Gives the call a Unix address as its second and third arguments.
fn aim(call: &mut Call, path: &Path) -> Answer<()> {
    let family = (AF_UNIX as u16).to_le_bytes();
    let address = [&family, path.as_os_str().as_bytes(), &[0]].concat();
    call.set_argument(2, address.len() as u64);
    call.point_argument(1, &address)
}

/// Where a call stores an address, and its size. The first is null if it wants none.
fn address_slots(call: &Call) -> Answer<(u64, u64)> {
    Ok(match call.number() {
        SYS_recvfrom | SYS_sendto => (call.argument(4), call.argument(5)),
        SYS_recvmsg | SYS_sendmsg => (call.read_number(call.argument(1), 8)?, call.argument(1) + 8),
        SYS_getsockopt => (call.argument(3), call.argument(4)),
        _ => (call.argument(1), call.argument(2)),
    })
}

fn room(call: &Call) -> Answer<u32> {
    match address_slots(call)? {
        (0, _) => Ok(0),
        (_, size_at) => Ok(call.read_number(size_at, 4)? as u32),
    }
}

fn store(call: &Call, value: &[u8], room: u32) -> Answer<()> {
    let (buffer, size_at) = address_slots(call)?;
    if buffer != 0 {
        call.write(buffer, &value[..value.len().min(room as usize)])?;
        call.write(size_at, &(value.len() as u32).to_le_bytes())?;
    }
    Ok(())
}

fn size_sent(call: &Call) -> Answer<u64> {
    let (array, count) = match call.number() {
        SYS_writev => (call.argument(1), call.argument(2)),
        SYS_sendmsg => {
            let field = |offset| call.read_number(call.argument(1) + offset, 8);
            (field(16)?, field(24)?)
        }
        _ => return Ok(call.argument(2)),
    };
    let lengths = (0..count).map(|index| call.read_number(array + 16 * index + 8, 8));
    lengths.sum()
}

impl Sockets {
    pub fn new(folder: &Path, input: &[u8]) -> io::Result<Sockets> {
        Ok(Sockets {
            peer: Peer::start(folder.join("peer"), input)?,
            folder: folder.to_owned(),
            open: HashMap::new(),
            paths_made: 0,
        })
    }

    pub fn watch(&self, process: Pid) {
        self.peer.watch(process);
    }

    /// `None` if the call is about none of its sockets.
    pub fn enter(&mut self, call: &mut Call) -> Answer<Option<Sequel>> {
        let number = call.number();
        if number == SYS_socket {
            Endpoint::new(call.argument(0) as i32, call.argument(1) as i32)?;
            call.set_argument(0, AF_UNIX as u64);
            call.set_argument(2, 0);
            return Ok(Some(Sequel::Nothing));
        }
        let is_about_socket = (SYS_connect..=SYS_getsockopt).contains(&number)
            && ![SYS_shutdown, SYS_socketpair].contains(&number)
            || [SYS_accept4, SYS_write, SYS_writev].contains(&number);
        let name = is_about_socket.then(|| call.target_of(call.argument(0) as i32));
        let Some(socket) = name.and_then(|name| self.open.get_mut(&name.ok()?)) else {
            return Ok(None);
        };
        let (endpoint, is_bound) = (&mut socket.endpoint, socket.path.is_some());
        let is_stream = endpoint.kind == SOCK_STREAM;
        let given = |index| bytes_at(call, call.argument(index), call.argument(index + 1));
        let option = (call.argument(1) as i32, call.argument(2) as i32);
        // What the call returns, and whether the socket must be bound by now.
        let (result, needs_path) = match number {
            SYS_connect if is_stream => {
                endpoint.connect(&given(1)?)?;
                aim(call, self.peer.path())?;
                return Ok(Some(Sequel::Nothing));
            }
            SYS_connect => (endpoint.connect(&given(1)?).map(|()| 0)?, false),
            SYS_bind => (endpoint.bind(&given(1)?).map(|()| 0)?, true),
            SYS_listen => return Ok(Some(Sequel::Nothing)),
            SYS_accept | SYS_accept4 | SYS_recvfrom | SYS_recvmsg => {
                return Ok(Some(Sequel::Names(room(call)?)));
            }
            SYS_getsockname => (
                store(call, &endpoint.local(), room(call)?).map(|()| 0)?,
                false,
            ),
            SYS_getpeername => (
                store(call, &endpoint.peer()?, room(call)?).map(|()| 0)?,
                false,
            ),
            SYS_setsockopt => {
                endpoint.set_option(option, given(3)?);
                (0, false)
            }
            SYS_getsockopt => {
                let (mut value, room) = (endpoint.option(option), room(call)?);
                value.truncate(room as usize);
                (store(call, &value, room).map(|()| 0)?, false)
            }
            _ if is_stream => return Ok(Some(Sequel::Nothing)),
            _ => {
                let address = match (number, address_slots(call)?) {
                    (SYS_write | SYS_writev, _) | (_, (0, _)) => None,
                    (SYS_sendto, (address, len)) => Some(bytes_at(call, address, len)?),
                    (_, (address, at)) => Some(bytes_at(call, address, call.read_number(at, 4)?)?),
                };
                endpoint.send(address.as_deref())?;
                (size_sent(call)? as i64, true)
            }
        };
        let is_query = number == SYS_sendto && socket.endpoint.is_resolvers();
        let query = is_query.then(|| match result as usize {
            len @ ..=resolver::LONGEST_QUERY => call.read(call.argument(1), len),
            _ => Err(EMSGSIZE),
        });
        let reply = query.transpose()?.map(|query| resolver::answer(&query));
        if !needs_path || is_bound {
            let plain = call.skip(result);
            return Ok(Some(match socket.path.clone() {
                Some(path) if is_query => Sequel::Datagram(result, path, reply),
                _ => plain,
            }));
        }
        self.paths_made += 1;
        let path = self.folder.join(self.paths_made.to_string());
        call.set_number(SYS_bind);
        aim(call, &path)?;
        socket.path = Some(path.clone());
        Ok(Some(match is_stream {
            true => Sequel::Returns(result),
            false => Sequel::Datagram(result, path, reply),
        }))
    }

    /// The call has its own arguments again.
    pub fn leave(&mut self, call: &mut Call, sequel: Sequel) {
        // A failure here means that the thread is gone.
        _ = self.finish(call, sequel);
    }

    fn finish(&mut self, call: &mut Call, sequel: Sequel) -> Answer<()> {
        let socket = |open: &HashMap<PathBuf, Socket>| {
            let name = call.target_of(call.argument(0) as i32)?;
            open.contains_key(&name).then_some(name).ok_or(ENOTSOCK)
        };
        let endpoint = match (call.number(), sequel) {
            _ if call.result() < 0 => return Ok(()),
            (_, Sequel::Datagram(_, path, reply)) => {
                self.peer.send_datagram(&path, reply.as_deref());
                if call.number() == SYS_bind {
                    self.peer.note_serving();
                }
                return Ok(());
            }
            (SYS_socket, _) => Endpoint::new(call.argument(0) as i32, call.argument(1) as i32)?,
            (SYS_listen, _) => {
                let name = socket(&self.open)?;
                let listener = self.open.get_mut(&name).ok_or(ENOTSOCK)?;
                if let (true, Some(path)) = (listener.endpoint.listen()?, &listener.path) {
                    self.peer.call(path);
                }
                return Ok(());
            }
            (SYS_accept | SYS_accept4, Sequel::Names(room)) => {
                let accepted = self.open[&socket(&self.open)?].endpoint.accepted();
                store(call, &accepted.peer()?, room)?;
                self.peer.note_serving();
                accepted
            }
            (_, Sequel::Names(room)) => {
                return store(
                    call,
                    &self.open[&socket(&self.open)?].endpoint.sender(),
                    room,
                );
            }
            _ => return Ok(()),
        };
        let name = call.target_of(call.result() as i32)?;
        let path = None;
        self.open.insert(name, Socket { endpoint, path });
        Ok(())
    }
}
