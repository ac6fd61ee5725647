//! Class-uniform path analysis: tickets are sorted into a tree of classes, and a pick is a random
//! descent, so a class with many tickets gets no more turns than one with few.

use super::{Searcher, TicketId};
use crate::hl_cfg::HlCfg;
use crate::ticket::Place;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rustc_hash::FxHashMap;

/// How much of a class's yield is that of its latest pick.
const LATEST_PICK_SHARE: f32 = 0.25;
/// A class that has stopped yielding still gets a turn now and then.
const LEAST_YIELD_WEIGHT: f32 = 1e-3;
/// What each later fork at the same instruction leaves of a ticket's weight.
const FORK_WEIGHT: f64 = 0.75;
/// Tickets with this many later forks or more weigh alike, at 1e-8, so that classes stay few.
pub(super) const MOST_LATER_FORKS: u32 = 64;

pub(super) struct Level {
    pub classify: fn(&Place) -> u64,
    pub weight: Weight,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Weight {
    Uniform,
    /// Favours classes whose latest picks have given new tests.
    Yield,
    /// For keys that are HLPCs: [`HlCfg::closeness`].
    Closeness,
    /// For the last level, with keys that count later forks: the sum of the tickets' fork weights.
    Fork,
}

/// A member's class, and its index among that class's members.
#[derive(Clone, Copy, Default)]
struct Seat {
    class: u32,
    index: u32,
}

#[derive(Default)]
struct Class {
    key: u64,
    seat: Seat,
    /// Classes, or tickets at the last level. Only the root is ever empty.
    members: Vec<u32>,
}

const ROOT: u32 = 0;

pub(super) struct Cupa {
    levels: Vec<Level>,
    classes: Vec<Class>,
    vacant: Vec<u32>,
    /// By parent and key.
    lookup: FxHashMap<(u32, u64), u32>,
    /// By ticket.
    seats: Vec<Seat>,
    /// By depth and key: the share of a class's picks that gave a test, the latest counting most. It
    /// outlives the classes.
    yields: FxHashMap<(usize, u64), f32>,
    /// The entries of `yields` that the latest pick belongs to.
    latest: Vec<(usize, u64)>,
}

impl Cupa {
    pub fn new(levels: Vec<Level>) -> Cupa {
        Cupa {
            levels,
            classes: vec![Class::default()],
            vacant: Vec::new(),
            lookup: FxHashMap::default(),
            seats: Vec::new(),
            yields: FxHashMap::default(),
            latest: Vec::new(),
        }
    }

    fn seat(&mut self, class: u32, member: u32) -> Seat {
        let members = &mut self.classes[class as usize].members;
        members.push(member);
        Seat {
            class,
            index: members.len() as u32 - 1,
        }
    }

    fn subclass(&mut self, parent: u32, key: u64) -> u32 {
        if let Some(&class) = self.lookup.get(&(parent, key)) {
            return class;
        }
        let class = self.vacant.pop().unwrap_or_else(|| {
            self.classes.push(Class::default());
            self.classes.len() as u32 - 1
        });
        let seat = self.seat(parent, class);
        self.classes[class as usize] = Class {
            key,
            seat,
            members: Vec::new(),
        };
        self.lookup.insert((parent, key), class);
        class
    }

    /// Names a ticket without taking it out.
    pub fn choose(&self, random: &mut SmallRng, cfg: &mut HlCfg) -> Option<TicketId> {
        let class = |&member: &u32| &self.classes[member as usize];
        let mut members = &class(&ROOT).members;
        for (depth, level) in self.levels.iter().enumerate() {
            let chosen = match level.weight {
                Weight::Uniform => members.choose(random)?,
                Weight::Yield => {
                    let weight = |member: &u32| {
                        let known = self.yields.get(&(depth, class(member).key));
                        known.map_or(1.0, |share| share.powi(3).max(LEAST_YIELD_WEIGHT))
                    };
                    members.choose_weighted(random, weight).ok()?
                }
                Weight::Closeness => {
                    cfg.refresh();
                    let weight = |member: &u32| cfg.closeness(class(member).key);
                    members.choose_weighted(random, weight).ok()?
                }
                Weight::Fork => {
                    let weight = |member: &u32| {
                        let Class { key, members, .. } = class(member);
                        FORK_WEIGHT.powi(*key as i32) * members.len() as f64
                    };
                    members.choose_weighted(random, weight).ok()?
                }
            };
            members = &class(chosen).members;
        }
        members.choose(random).copied()
    }

    pub fn remove(&mut self, ticket: TicketId) {
        let mut seat = self.seats[ticket as usize];
        let mut leaving = true;
        for depth in (0..=self.levels.len()).rev() {
            let class = &mut self.classes[seat.class as usize];
            let (key, own_seat) = (class.key, class.seat);
            if leaving {
                class.members.swap_remove(seat.index as usize);
                leaving = class.members.is_empty();
                match class.members.get(seat.index as usize).copied() {
                    Some(moved) if depth == self.levels.len() => self.seats[moved as usize] = seat,
                    Some(moved) => self.classes[moved as usize].seat = seat,
                    None => {}
                }
            }
            let Some(level) = depth.checked_sub(1) else {
                break;
            };
            if self.levels[level].weight == Weight::Yield {
                self.latest.push((level, key));
            }
            if leaving {
                self.lookup.remove(&(own_seat.class, key));
                self.vacant.push(seat.class);
            }
            seat = own_seat;
        }
    }
}

impl Searcher for Cupa {
    fn insert(&mut self, ticket: TicketId, place: &Place) {
        let mut class = ROOT;
        for depth in 0..self.levels.len() {
            class = self.subclass(class, (self.levels[depth].classify)(place));
        }
        if self.seats.len() <= ticket as usize {
            self.seats.resize(ticket as usize + 1, Seat::default());
        }
        self.seats[ticket as usize] = self.seat(class, ticket);
    }

    fn pick(&mut self, random: &mut SmallRng, cfg: &mut HlCfg) -> Option<TicketId> {
        let ticket = self.choose(random, cfg)?;
        self.remove(ticket);
        Some(ticket)
    }

    fn learn(&mut self, is_test: bool) {
        for class in self.latest.drain(..) {
            let share = self.yields.entry(class).or_insert(1.0);
            *share += (f32::from(is_test) - *share) * LATEST_PICK_SHARE;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::{Rng, SeedableRng};

    fn two_levels(weight: Weight) -> Cupa {
        let classifiers: [fn(&Place) -> u64; 2] = [|place| place.hl_node, |place| place.pc];
        Cupa::new(
            classifiers
                .map(|classify| Level { classify, weight })
                .into(),
        )
    }

    fn at(hl_node: u64, pc: u64) -> Place {
        Place {
            hl_node,
            pc,
            ..Place::default()
        }
    }

    fn share_of_ticket_zero(cupa: &Cupa) -> f64 {
        let mut random = SmallRng::seed_from_u64(1);
        (0..10_000)
            .filter(|_| cupa.choose(&mut random, &mut HlCfg::default()) == Some(0))
            .count() as f64
            / 10_000.0
    }

    #[test]
    fn a_lone_ticket_gets_its_class_share_at_each_level() {
        let mut cupa = two_levels(Weight::Uniform);
        cupa.insert(0, &at(1, 1));
        (1..500).for_each(|ticket| cupa.insert(ticket, &at(1, 2)));
        (500..1000).for_each(|ticket| cupa.insert(ticket, &at(2, 2)));
        assert!((share_of_ticket_zero(&cupa) - 0.25).abs() < 0.02);
    }

    #[test]
    fn a_class_loses_weight_while_its_picks_give_no_test_and_wins_it_back() {
        let mut cupa = two_levels(Weight::Yield);
        cupa.insert(0, &at(1, 1));
        cupa.insert(1, &at(2, 1));
        let mut share_after = |is_test| {
            for _ in 0..20 {
                cupa.insert(2, &at(2, 1));
                cupa.remove(2);
                cupa.learn(is_test);
            }
            share_of_ticket_zero(&cupa)
        };
        assert!(share_after(false) > 0.99);
        assert!((share_after(true) - 0.5).abs() < 0.03);
    }

    #[test]
    fn each_later_fork_leaves_a_ticket_three_quarters_of_its_weight() {
        let mut cupa = Cupa::new(vec![Level {
            classify: |place| place.later_forks.into(),
            weight: Weight::Fork,
        }]);
        for (ticket, later_forks) in (0..).zip([2, 0, 0]) {
            let place = Place {
                later_forks,
                ..Place::default()
            };
            cupa.insert(ticket, &place);
        }
        assert!((share_of_ticket_zero(&cupa) - 0.5625 / 2.5625).abs() < 0.02);
    }

    #[test]
    fn every_ticket_comes_out_once() {
        let (mut cupa, mut random) = (two_levels(Weight::Uniform), SmallRng::seed_from_u64(2));
        let mut picked = Vec::new();
        for ticket in 0..2000 {
            cupa.insert(
                ticket,
                &at(random.random_range(0..20), random.random_range(0..4)),
            );
            if random.random_bool(0.45) {
                picked.extend(cupa.pick(&mut random, &mut HlCfg::default()));
            }
        }
        picked.extend(std::iter::from_fn(|| {
            cupa.pick(&mut random, &mut HlCfg::default())
        }));
        picked.sort();
        assert_eq!(picked, Vec::from_iter(0..2000));
        assert!(cupa.lookup.is_empty());
    }
}
