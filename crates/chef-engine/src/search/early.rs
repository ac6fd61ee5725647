//! The tickets that come about as early in the input as their branch ever has. They have skipped
//! the least on the way, so they are few, and they have the most input left for what follows. Inside
//! a native parser, where no test rewards a step, they lead through each construct in its shortest forms.

use super::cupa::{Cupa, Weight};
use super::record::Record;
use super::rescue::Rescue;
use super::{Lesson, TicketId, level};
use crate::ticket::Place;
use chef_expr::mix;
use rand::rngs::SmallRng;
use rustc_hash::{FxHashMap, FxHashSet};

/// How many bytes later than the earliest a ticket may come.
const SLACK: u8 = 1;
/// It gets no work until so many picks in a row have given no test.
const BARREN_PICKS: u64 = 200;

pub(super) struct Early {
    /// By branch and byte.
    cupa: Cupa<u64>,
    members: FxHashSet<TicketId>,
    /// By branch and context.
    earliest: FxHashMap<u64, u8>,
    rescue: Rescue,
}

impl Early {
    pub fn new() -> Early {
        Early {
            cupa: Cupa::new(vec![level(|&key| key, Weight::Learnt(Record::by_neglect))]),
            members: FxHashSet::default(),
            earliest: FxHashMap::default(),
            rescue: Rescue::new(BARREN_PICKS, |_| 1),
        }
    }

    pub fn offer(&mut self, ticket: TicketId, branch: u64, place: &Place) {
        if place.question == 0 || place.tangle() > 0 {
            return;
        }
        if place.is_rereading {
            // A second pass, as for an error's line number, says nothing of how far the first one got.
            self.members.insert(ticket);
            return self.cupa.add(ticket, &branch);
        }
        let branch = mix(branch, place.context.into());
        let earliest = self.earliest.entry(branch).or_insert(place.byte);
        *earliest = place.byte.min(*earliest);
        if place.byte - *earliest <= SLACK {
            self.members.insert(ticket);
            self.cupa.add(ticket, &mix(branch, place.byte.into()));
        }
    }

    pub fn choose(&mut self, random: &mut SmallRng) -> Option<TicketId> {
        let is_due = self.rescue.claim(!self.members.is_empty());
        is_due.then(|| self.cupa.choose(random))?
    }

    pub fn remove(&mut self, ticket: TicketId) {
        if self.members.remove(&ticket) {
            self.cupa.remove(ticket);
        }
    }

    /// Says what came of the latest pick, whoever chose it.
    pub fn learn(&mut self, lesson: Lesson) {
        if self.rescue.learn(lesson, true) {
            self.cupa.record(lesson);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::SeedableRng;

    #[test]
    fn only_the_earliest_tickets_are_chosen_and_only_while_no_tests_come() {
        let (mut early, random) = (Early::new(), &mut SmallRng::seed_from_u64(0));
        for (ticket, (context, byte)) in (0..).zip([(0, 3), (0, 4), (0, 5), (1, 9)]) {
            let place = Place {
                question: 1,
                context,
                byte,
                ..Place::default()
            };
            early.offer(ticket, 7, &place);
        }
        let mut picks = |is_test| {
            let pick = |_| {
                let chosen = early.choose(random).inspect(|&ticket| early.remove(ticket));
                early.learn(Lesson { is_test, work: 100 });
                chosen
            };
            FxHashSet::from_iter((0..2 * BARREN_PICKS).filter_map(pick))
        };
        assert!(picks(true).is_empty());
        assert_eq!(picks(false), FxHashSet::from_iter([0, 1, 3]));
    }
}
