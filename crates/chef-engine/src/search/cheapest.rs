//! The plainest tickets among those that need the solver. Native code often has a plain case, and a
//! general one with a hundred times the paths, each slow to solve. This works through the plain one.

use super::cupa::{Cupa, Weight};
use super::record::Record;
use super::rescue::Rescue;
use super::{Lesson, TicketId, level};
use crate::ticket::Place;
use rand::rngs::SmallRng;
use rustc_hash::FxHashSet;

/// It gets no work until so much has given no test.
const BARREN_WORK: u64 = 100_000_000;
/// What twice the toll leaves of the weight.
const TOLL_WEIGHT: f32 = 0.125;
/// What one more condition leaves of it.
const RELATION_WEIGHT: f32 = 0.25;
/// Tickets with more weigh alike, since a float has no smaller weight.
const MOST_RELATIONS: u8 = 60;

struct Traits {
    hlpc: u64,
    branch: u64,
    toll_bits: u32,
    relations: u8,
}

pub(super) struct Cheapest {
    /// One goes where it was cheap to get, and one to each branch by its shortest way.
    views: [Cupa<Traits>; 2],
    /// The work of the first less that of the second.
    lead: i64,
    members: FxHashSet<TicketId>,
    /// Of the latest pick. Only these earn it work, so it stays small where they are few.
    was_member: bool,
    rescue: Rescue,
}

impl Cheapest {
    pub fn new() -> Cheapest {
        let by_neglect = Weight::Learnt(Record::by_neglect);
        let by_toll = Weight::Fixed(|bits| TOLL_WEIGHT.powi(bits as i32));
        let by_brevity = Weight::Fixed(|relations| RELATION_WEIGHT.powi(relations as i32));
        let cheap = vec![
            level(|it: &Traits| it.hlpc, by_neglect),
            level(|it| it.toll_bits.into(), by_toll),
            level(|it| it.branch, by_neglect),
        ];
        let short = vec![
            level(|it: &Traits| it.hlpc, by_neglect),
            level(|it| it.branch, by_neglect),
            level(|it| it.relations.into(), by_brevity),
        ];
        Cheapest {
            views: [cheap, short].map(Cupa::new),
            lead: 0,
            members: FxHashSet::default(),
            was_member: false,
            rescue: Rescue::new(BARREN_WORK, |lesson| lesson.work),
        }
    }

    /// Leaves out the branches on one byte of a plain path, which cost the solver nothing.
    pub fn offer(&mut self, ticket: TicketId, branch: u64, place: &Place) {
        if place.question == 0 || place.tangle() > 0 {
            let traits = Traits {
                hlpc: place.hlpc,
                branch,
                toll_bits: place.toll.max(1).ilog2(),
                relations: place.relations.min(MOST_RELATIONS.into()) as u8,
            };
            self.members.insert(ticket);
            (self.views.iter_mut()).for_each(|view| view.add(ticket, &traits));
        }
    }

    fn turn(&self) -> usize {
        usize::from(self.lead > 0)
    }

    pub fn choose(&mut self, random: &mut SmallRng) -> Option<TicketId> {
        let is_due = self.rescue.claim(!self.members.is_empty());
        is_due.then(|| self.views[self.turn()].choose(random))?
    }

    pub fn remove(&mut self, ticket: TicketId) {
        self.was_member = self.members.remove(&ticket);
        if self.was_member {
            self.views.iter_mut().for_each(|view| view.remove(ticket));
        }
    }

    /// Says what came of the latest pick, whoever chose it.
    pub fn learn(&mut self, lesson: Lesson) {
        if self.rescue.learn(lesson, self.was_member) {
            let turn = self.turn();
            self.views[turn].record(lesson);
            self.lead += [1, -1][turn] * lesson.work as i64;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::SeedableRng;

    #[test]
    fn the_plainest_ticket_is_chosen_and_only_while_no_tests_come() {
        let (mut cheapest, random) = (Cheapest::new(), &mut SmallRng::seed_from_u64(0));
        for ticket in 0..100 {
            let (toll, relations) = if ticket == 42 { (1, 2) } else { (1 << 20, 30) };
            let place = Place {
                toll,
                relations,
                ..Place::default()
            };
            cheapest.offer(ticket, 7, &place);
        }
        cheapest.remove(0);
        let mut picks = |is_test| {
            let pick = |_| {
                let (chosen, work) = (cheapest.choose(random), BARREN_WORK / 4);
                cheapest.learn(Lesson { is_test, work });
                chosen
            };
            FxHashSet::from_iter((0..40).filter_map(pick))
        };
        assert!(picks(true).is_empty());
        assert_eq!(picks(false), FxHashSet::from_iter([42]));
    }
}
