//! The pending tickets of one test.

use crate::Strategy;
use crate::search::{Searcher, TicketId, searcher};
use crate::ticket::Ticket;
use rand::rngs::SmallRng;
use std::collections::VecDeque;

/// A ticket that the solver gave up on is tried again once in this many picks.
const RETRY_PERIOD: u64 = 2048;

pub(crate) struct Frontier {
    searcher: Box<dyn Searcher>,
    tickets: Vec<Option<Ticket>>,
    vacant: Vec<TicketId>,
    postponed: VecDeque<Ticket>,
    picks: u64,
}

impl Frontier {
    pub fn new(strategy: Strategy) -> Frontier {
        Frontier {
            searcher: searcher(strategy),
            tickets: Vec::new(),
            vacant: Vec::new(),
            postponed: VecDeque::new(),
            picks: 0,
        }
    }

    pub fn len(&self) -> usize {
        self.tickets.len() - self.vacant.len() + self.postponed.len()
    }

    pub fn push(&mut self, ticket: Ticket) {
        let id = self.vacant.pop().unwrap_or_else(|| {
            self.tickets.push(None);
            self.tickets.len() as TicketId - 1
        });
        self.searcher.insert(id, &ticket.place);
        self.tickets[id as usize] = Some(ticket);
    }

    /// Keeps a costly ticket out of the others' way.
    pub fn postpone(&mut self, ticket: Ticket) {
        self.postponed.push_back(ticket);
    }

    pub fn pop(&mut self, random: &mut SmallRng) -> Option<Ticket> {
        self.picks += 1;
        if self.picks.is_multiple_of(RETRY_PERIOD) && !self.postponed.is_empty() {
            return self.postponed.pop_front();
        }
        let Some(id) = self.searcher.pick(random) else {
            return self.postponed.pop_front();
        };
        self.vacant.push(id);
        self.tickets[id as usize].take()
    }
}
