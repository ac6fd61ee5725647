//! Which long path runs on. Turns alternate between the one that has come furthest, so that a hang
//! is soon known as one, and the one that has run least, which is likeliest to end.

use super::{Searcher, TicketId};
use crate::hl_cfg::HlCfg;
use crate::ticket::Place;
use rand::rngs::SmallRng;
use std::collections::BTreeSet;

#[derive(Default)]
pub(super) struct Suspended {
    by_instructions: BTreeSet<(u64, TicketId)>,
    furthest_next: bool,
}

impl Searcher for Suspended {
    fn insert(&mut self, ticket: TicketId, place: &Place) {
        self.by_instructions.insert((place.instructions, ticket));
    }

    fn pick(&mut self, _: &mut SmallRng, _: &mut HlCfg) -> Option<TicketId> {
        self.furthest_next ^= true;
        let picked = match self.furthest_next {
            true => self.by_instructions.pop_last(),
            false => self.by_instructions.pop_first(),
        };
        picked.map(|(_, ticket)| ticket)
    }
}
