//! Depth-first and breadth-first search.

use super::{Searcher, TicketId};
use crate::hl_cfg::HlCfg;
use crate::ticket::Place;
use rand::rngs::SmallRng;
use std::collections::VecDeque;

pub(super) struct Ordered {
    queue: VecDeque<TicketId>,
    take: fn(&mut VecDeque<TicketId>) -> Option<TicketId>,
}

impl Ordered {
    pub fn newest_first() -> Ordered {
        Ordered {
            queue: VecDeque::new(),
            take: VecDeque::pop_back,
        }
    }

    pub fn oldest_first() -> Ordered {
        Ordered {
            queue: VecDeque::new(),
            take: VecDeque::pop_front,
        }
    }
}

impl Searcher for Ordered {
    fn insert(&mut self, ticket: TicketId, _: &Place) {
        self.queue.push_back(ticket);
    }

    fn pick(&mut self, _: &mut SmallRng, _: &mut HlCfg) -> Option<TicketId> {
        (self.take)(&mut self.queue)
    }

    fn lend(&mut self, _: &mut SmallRng, _: &mut HlCfg) -> Option<TicketId> {
        self.queue.pop_front()
    }
}
