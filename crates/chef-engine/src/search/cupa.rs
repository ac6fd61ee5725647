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
    /// For the keys 0 and 1: the second class gets this share of the picks.
    Rarely(f64),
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
                Weight::Rarely(share) => {
                    let weight = |member: &u32| [1.0 - share, share][class(member).key as usize];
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
mod tests;
