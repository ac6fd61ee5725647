//! What a socket on the imitated network says of itself. Replay gives the same answers.

use std::collections::BTreeMap;
use std::time::Duration;

use libc::*;

/// A server that has had its client, and has then waited this long for more, is done.
pub const PATIENCE: Duration = Duration::from_millis(400);
pub const LONGEST_ADDRESS: usize = size_of::<sockaddr_storage>();
const NAME_CACHE: &[u8] = b"/var/run/nscd/socket";
const LOCAL_PORT: u16 = 40_000;
const PEER_PORT: u16 = 50_000;
const BUFFER_BYTES: i32 = 208 << 10;

#[derive(Clone, Debug)]
pub struct Endpoint {
    pub family: i32,
    /// `SOCK_STREAM` or `SOCK_DGRAM`.
    pub kind: i32,
    pub is_listening: bool,
    local: Option<Vec<u8>>,
    peer: Option<Vec<u8>>,
    /// Where its latest datagram went.
    addressee: Option<Vec<u8>>,
    options: BTreeMap<(i32, i32), Vec<u8>>,
}

/// Errors are errnos.
impl Endpoint {
    /// Takes the arguments of `socket`.
    pub fn new(family: i32, kind: i32) -> Result<Endpoint, i32> {
        let kind = kind & !(SOCK_CLOEXEC | SOCK_NONBLOCK);
        if ![AF_INET, AF_INET6, AF_UNIX].contains(&family) {
            return Err(EAFNOSUPPORT);
        } else if ![SOCK_STREAM, SOCK_DGRAM].contains(&kind) {
            return Err(ESOCKTNOSUPPORT);
        }
        Ok(Endpoint {
            family,
            kind,
            is_listening: false,
            local: None,
            peer: None,
            addressee: None,
            options: BTreeMap::new(),
        })
    }

    fn loopback(&self, port: u16) -> Vec<u8> {
        let (family, port) = ((self.family as u16).to_le_bytes(), port.to_be_bytes());
        match self.family {
            AF_INET => [&family[..], &port, &[127, 0, 0, 1], &[0; 8]].concat(),
            AF_INET6 => [&family[..], &port, &[0; 19], &[1], &[0; 4]].concat(),
            _ => family.to_vec(),
        }
    }

    fn checked(&self, address: &[u8]) -> Result<Vec<u8>, i32> {
        let plain = self.loopback(0);
        match self.family {
            _ if address.len() < plain.len() => Err(EINVAL),
            _ if address[..2] != plain[..2] => Err(EAFNOSUPPORT),
            AF_UNIX => Ok(address.to_vec()),
            _ => Ok(address[..plain.len()].to_vec()),
        }
    }

    pub fn bind(&mut self, address: &[u8]) -> Result<(), i32> {
        let mut address = self.checked(address)?;
        if self.local.is_some() {
            return Err(EINVAL);
        } else if self.family != AF_UNIX && address[2..4] == [0, 0] {
            address[2..4].copy_from_slice(&LOCAL_PORT.to_be_bytes());
        }
        self.local = Some(address);
        Ok(())
    }

    pub fn connect(&mut self, address: &[u8]) -> Result<(), i32> {
        if self.kind == SOCK_DGRAM && address.starts_with(&(AF_UNSPEC as u16).to_le_bytes()) {
            self.peer = None;
            return Ok(());
        }
        let address = self.checked(address)?;
        if self.kind == SOCK_STREAM && (self.is_listening || self.peer.is_some()) {
            return Err(EISCONN);
        } else if self.family == AF_UNIX && address[2..].starts_with(NAME_CACHE) {
            return Err(ENOENT);
        }
        self.peer = Some(address);
        Ok(())
    }

    /// Returns whether it was not listening before.
    pub fn listen(&mut self) -> Result<bool, i32> {
        match self.kind {
            SOCK_DGRAM => Err(EOPNOTSUPP),
            _ if self.peer.is_some() => Err(EINVAL),
            _ => Ok(!std::mem::replace(&mut self.is_listening, true)),
        }
    }

    /// The socket that `accept` gives.
    pub fn accepted(&self) -> Endpoint {
        Endpoint {
            is_listening: false,
            peer: Some(self.loopback(PEER_PORT)),
            ..self.clone()
        }
    }

    /// Checks a transmission, to an address or to the peer.
    pub fn send(&mut self, address: Option<&[u8]>) -> Result<(), i32> {
        match (self.kind, address, &self.peer) {
            (SOCK_DGRAM, Some(address), _) => self.addressee = Some(self.checked(address)?),
            (SOCK_DGRAM, None, None) => return Err(EDESTADDRREQ),
            _ => {}
        }
        Ok(())
    }

    /// Whether it talks to the name server, and so gets none of the input.
    pub fn is_resolvers(&self) -> bool {
        let is_there = |peer: &Vec<u8>| peer.starts_with(&super::resolver::ADDRESS);
        self.kind == SOCK_DGRAM && self.peer.as_ref().is_some_and(is_there)
    }

    pub fn local(&self) -> Vec<u8> {
        (self.local.clone()).unwrap_or_else(|| self.loopback(LOCAL_PORT))
    }

    pub fn peer(&self) -> Result<Vec<u8>, i32> {
        self.peer.clone().ok_or(ENOTCONN)
    }

    /// The address that `recvfrom` gives.
    pub fn sender(&self) -> Vec<u8> {
        match self.peer.as_ref().or(self.addressee.as_ref()) {
            _ if self.kind == SOCK_STREAM => Vec::new(),
            Some(address) => address.clone(),
            None => self.loopback(PEER_PORT),
        }
    }

    /// An option is remembered, and has no effect.
    pub fn set_option(&mut self, option: (i32, i32), value: Vec<u8>) {
        self.options.insert(option, value);
    }

    pub fn option(&self, option: (i32, i32)) -> Vec<u8> {
        let number = match option {
            (SOL_SOCKET, SO_TYPE) => self.kind,
            (SOL_SOCKET, SO_DOMAIN) => self.family,
            (SOL_SOCKET, SO_ACCEPTCONN) => self.is_listening.into(),
            _ if self.options.contains_key(&option) => return self.options[&option].clone(),
            (SOL_SOCKET, SO_SNDBUF | SO_RCVBUF) => BUFFER_BYTES,
            _ => 0,
        };
        number.to_le_bytes().to_vec()
    }
}
