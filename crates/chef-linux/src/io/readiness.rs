//! Which descriptors are ready, as `poll`, `select` and `epoll` see it.

use std::collections::BTreeMap;

use libc::*;

use super::descriptors::{FileId, Object, OpenFile};
use super::pipe::Channel;
use crate::Kernel;

// The `POLL*` bits have the same values as these.
pub const READABLE: u32 = (EPOLLIN | EPOLLRDNORM) as u32;
pub const WRITABLE: u32 = (EPOLLOUT | EPOLLWRNORM) as u32;
pub const FAILED: u32 = EPOLLERR as u32;
pub const HUNG_UP: u32 = EPOLLHUP as u32;

/// An `eventfd`.
#[derive(Clone, Copy)]
pub struct Counter {
    pub value: u64,
    pub is_semaphore: bool,
    /// How often it has been read or written.
    pub events: u64,
}

#[derive(Clone, Default)]
pub struct Epoll {
    pub interests: BTreeMap<Watched, Interest>,
    /// Reporting resumes after this entry, so that a short result array starves nobody.
    pub last_reported: Option<Watched>,
}

/// An interest lasts as long as its open file, even if its number is closed.
pub type Watched = (i32, FileId);

#[derive(Clone, Copy)]
pub struct Interest {
    /// Zero after a one-shot interest has fired.
    pub events: u32,
    pub data: u64,
    /// For an edge-triggered interest, the file's event count when it was last reported.
    pub reported_at: Option<u64>,
}

fn when(condition: bool, events: u32) -> u32 {
    if condition { events } else { 0 }
}

impl Kernel {
    pub(crate) fn readiness(&self, file: &OpenFile) -> u32 {
        match &file.object {
            Object::Node(_) => READABLE | WRITABLE,
            Object::Console(_) => {
                when(file.is_readable(), READABLE) | when(file.is_writable(), WRITABLE)
            }
            Object::Channel(channel) => self.channel_readiness(*channel),
            Object::Counter(counter) => {
                when(counter.value > 0, READABLE) | when(counter.value < u64::MAX - 1, WRITABLE)
            }
            Object::Epoll(epoll) => when(!self.ready_interests(epoll).is_empty(), READABLE),
        }
    }

    fn channel_readiness(&self, channel: Channel) -> u32 {
        let incoming = channel.incoming.map(|id| &self.pipes[id]);
        let outgoing = channel.outgoing.map(|id| &self.pipes[id]);
        let ended = incoming.is_some_and(|pipe| pipe.shut);
        let broken = outgoing.is_some_and(|pipe| pipe.shut);
        let flowing = when(incoming.is_some_and(|pipe| pipe.has_data()), READABLE)
            | when(
                outgoing.is_some_and(|pipe| pipe.room() >= PIPE_BUF),
                WRITABLE,
            );
        flowing
            | match channel.socket_type {
                None => when(ended, HUNG_UP) | when(broken, FAILED),
                Some(SOCK_DGRAM) => when(broken, WRITABLE),
                Some(_) => {
                    when(ended, READABLE | EPOLLRDHUP as u32)
                        | when(broken, WRITABLE)
                        | when(ended && broken, HUNG_UP)
                        | when(incoming.is_some_and(|pipe| pipe.reset), FAILED)
                }
            }
    }

    /// A number that changes whenever the file gives an edge.
    pub(crate) fn event_count(&self, file: &OpenFile) -> u64 {
        match &file.object {
            Object::Channel(channel) => {
                channel.incoming.map_or(0, |id| self.pipes[id].arrivals)
                    + channel.outgoing.map_or(0, |id| self.pipes[id].departures)
            }
            Object::Counter(counter) => counter.events,
            _ => 0,
        }
    }

    /// The interests that have something to report, in the order of reporting, with their events.
    pub(crate) fn ready_interests(&self, epoll: &Epoll) -> Vec<(Watched, u32)> {
        let events_of = |(&watched, interest): (&Watched, &Interest)| {
            let file = self.descriptors.file(watched.1)?;
            let events = self.readiness(file) & interest.events;
            let is_news = interest.reported_at != Some(self.event_count(file));
            (events != 0 && is_news).then_some((watched, events))
        };
        let mut ready: Vec<_> = epoll.interests.iter().filter_map(events_of).collect();
        let served = ready.partition_point(|(watched, _)| Some(*watched) <= epoll.last_reported);
        ready.rotate_left(served);
        ready
    }
}
