//! The buffers behind pipes and socket pairs.

use std::collections::{BTreeMap, VecDeque};
use std::ops::{Index, IndexMut};

use chef_vm::Bytes;
use libc::{SOCK_DGRAM, SOCK_STREAM};

use crate::bytes::BytesExt;
use crate::guest_memory::MAX_TRANSFER;
use crate::shared::Shared;

pub const PIPE_CAPACITY: usize = 64 << 10;
pub const SOCKET_CAPACITY: usize = 208 << 10;
/// Bounds a queue of empty messages.
const MAX_MESSAGES: usize = 512;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct PipeId(pub u64);

/// One end of a pipe, or of a socket pair, which is a pipe each way.
#[derive(Clone, Copy)]
pub struct Channel {
    pub incoming: Option<PipeId>,
    pub outgoing: Option<PipeId>,
    /// `SOCK_STREAM`, `SOCK_DGRAM` or `SOCK_SEQPACKET`.
    pub socket_type: Option<i32>,
}

impl Channel {
    pub fn keeps_messages(self) -> bool {
        self.socket_type.is_some_and(|kind| kind != SOCK_STREAM)
    }

    pub fn pipes(self) -> impl Iterator<Item = PipeId> {
        self.incoming.into_iter().chain(self.outgoing)
    }
}

#[derive(Clone)]
pub struct Pipe {
    data: Bytes,
    /// The length of each message in `data`, if boundaries are kept.
    messages: VecDeque<usize>,
    pub capacity: usize,
    /// One end is closed: writing fails, and reading finds the end after what is buffered.
    pub shut: bool,
    /// The writer is a socket that was closed with data unread. The reader is told once.
    pub reset: bool,
    /// How often there has been news for the reader, which an edge-triggered `epoll` reports.
    pub arrivals: u64,
    /// The same for the writer.
    pub departures: u64,
    /// What is written is dropped.
    pub is_drain: bool,
    open_ends: u8,
}

impl Pipe {
    pub fn has_data(&self) -> bool {
        self.data.size() > 0 || !self.messages.is_empty()
    }

    /// The size of the next message, or of all that is buffered.
    pub fn available(&self) -> usize {
        self.messages.front().copied().unwrap_or(self.data.size())
    }

    pub fn room(&self) -> usize {
        match self.messages.len() {
            MAX_MESSAGES.. => 0,
            _ => self.capacity.saturating_sub(self.data.size()),
        }
    }

    pub fn peek(&self, limit: usize) -> Bytes {
        self.data.slice(0..limit.min(self.available()))
    }

    /// Drops `count` bytes, or the whole of the next message.
    pub fn consume(&mut self, count: usize) {
        let count = self.messages.pop_front().unwrap_or(count);
        self.data = self.data.slice(count..self.data.size());
        self.departures += 1;
    }

    pub fn push(&mut self, data: &Bytes, as_message: bool) {
        if self.is_drain {
            return;
        }
        self.data.append_all(data);
        self.messages.extend(as_message.then(|| data.size()));
        self.arrivals += 1;
    }
}

#[derive(Clone, Default)]
pub struct Pipes {
    open: BTreeMap<PipeId, Shared<Pipe>>,
    made: u64,
}

impl Pipes {
    /// Makes a pipe that lives until one reading and one writing channel have been closed.
    pub fn make(&mut self, capacity: usize) -> PipeId {
        self.made += 1;
        let pipe = Pipe {
            data: Bytes::default(),
            messages: VecDeque::new(),
            capacity,
            shut: false,
            reset: false,
            arrivals: 0,
            departures: 0,
            is_drain: false,
            open_ends: 2,
        };
        self.open.insert(PipeId(self.made), Shared::new(pipe));
        PipeId(self.made)
    }

    pub fn make_drain(&mut self) -> PipeId {
        let id = self.make(MAX_TRANSFER);
        self[id].is_drain = true;
        id
    }

    pub fn shut_down(&mut self, channel: Channel, reading: bool, writing: bool) {
        let shut = [
            channel.incoming.filter(|_| reading),
            channel.outgoing.filter(|_| writing),
        ];
        for id in shut.into_iter().flatten() {
            let pipe = &mut self[id];
            pipe.shut = true;
            pipe.arrivals += 1;
            pipe.departures += 1;
        }
    }

    pub fn close(&mut self, channel: Channel) {
        self.shut_down(channel, true, true);
        if let Some((incoming, outgoing)) = channel.incoming.zip(channel.outgoing) {
            self[outgoing].reset =
                self[incoming].has_data() && channel.socket_type != Some(SOCK_DGRAM);
        }
        for id in channel.pipes() {
            self[id].open_ends -= 1;
            if self[id].open_ends == 0 {
                self.open.remove(&id);
            }
        }
    }
}

impl Index<PipeId> for Pipes {
    type Output = Pipe;

    fn index(&self, id: PipeId) -> &Pipe {
        &self.open[&id]
    }
}

impl IndexMut<PipeId> for Pipes {
    fn index_mut(&mut self, id: PipeId) -> &mut Pipe {
        self.open
            .get_mut(&id)
            .expect("a pipe outlives its channels")
    }
}
