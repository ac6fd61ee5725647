//! Class-uniform path analysis: tickets are sorted into a tree of classes, and a pick is a random
//! descent, so a class with many tickets gets no more turns than one with few.

use super::record::{LEAST_WEIGHT, Record};
use super::weights::Weights;
use super::{Lesson, Searcher, TicketId};
use crate::hl_cfg::HlCfg;
use crate::ticket::Place;
use rand::Rng;
use rand::rngs::SmallRng;
use rustc_hash::FxHashMap;

/// What each later fork at the same instruction leaves of a ticket's weight.
const FORK_WEIGHT: f32 = 0.75;
/// Tickets with this many later forks or more weigh alike, at 1e-8, so that classes stay few.
pub(super) const MOST_LATER_FORKS: u32 = 64;
/// Beyond this many at one level, the records start afresh.
const MOST_RECORDS: usize = 450_000;

/// Sorts tickets by a key that it finds in their description `T`.
pub(super) struct Level<T> {
    pub classify: fn(&T) -> u64,
    pub weight: Weight,
}

#[derive(Clone, Copy)]
pub(super) enum Weight {
    Uniform,
    /// By the key alone.
    Fixed(fn(u64) -> f32),
    /// By the record of the picks that had the class's key.
    Learnt(fn(&Record) -> f32),
    /// For the first level, with keys that are HLPCs: [`HlCfg::closeness`].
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
    /// Of members that are classes, unless they are uniform.
    weights: Weights,
}

const ROOT: u32 = 0;

/// Class-uniform path analysis. Each level sorts tickets into classes by their [`Place`], and a pick
/// descends at random, so a class with many tickets gets no more turns than one with few.
///
/// ```
/// // The built-in `cupa-path`.
/// let searcher = chef_engine::Cupa::default()
///     .then_by(|place| place.hl_node)
///     .then_by(|place| place.pc);
/// ```
pub struct Cupa<T = Place> {
    levels: Vec<Level<T>>,
    classes: Vec<Class>,
    vacant: Vec<u32>,
    /// By parent and key.
    lookup: FxHashMap<(u32, u64), u32>,
    /// By ticket.
    seats: Vec<Seat>,
    /// By level and key. They outlive the classes.
    records: Vec<FxHashMap<u64, Record>>,
    /// The keys of the ticket that left last, the first level's last.
    latest: Vec<u64>,
    /// HLPCs whose classes have yet to be given their closeness.
    unweighed: Vec<u64>,
    /// The [`HlCfg::measurements`] that closeness was last taken from.
    measurement: u64,
}

impl<T> Cupa<T> {
    pub(super) fn new(levels: Vec<Level<T>>) -> Cupa<T> {
        Cupa {
            records: vec![FxHashMap::default(); levels.len()],
            levels,
            classes: vec![Class::default()],
            vacant: Vec::new(),
            lookup: FxHashMap::default(),
            seats: Vec::new(),
            latest: Vec::new(),
            unweighed: Vec::new(),
            measurement: 0,
        }
    }

    pub(super) fn add(&mut self, ticket: TicketId, description: &T) {
        let mut class = ROOT;
        for depth in 0..self.levels.len() {
            class = self.subclass(class, depth, (self.levels[depth].classify)(description));
        }
        if self.seats.len() <= ticket as usize {
            self.seats.resize(ticket as usize + 1, Seat::default());
        }
        self.seats[ticket as usize] = self.seat(class, ticket);
        self.weigh_forks(class);
    }

    fn seat(&mut self, class: u32, member: u32) -> Seat {
        let members = &mut self.classes[class as usize].members;
        members.push(member);
        Seat {
            class,
            index: members.len() as u32 - 1,
        }
    }

    fn subclass(&mut self, parent: u32, depth: usize, key: u64) -> u32 {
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
            ..Class::default()
        };
        self.lookup.insert((parent, key), class);
        match self.levels[depth].weight {
            Weight::Uniform | Weight::Fork => {}
            Weight::Fixed(weight) => self.weigh(class, bounded(weight(key))),
            Weight::Learnt(weight) => {
                let record = self.records[depth].get(&key).copied();
                self.weigh(class, weight(&record.unwrap_or_default()));
            }
            Weight::Closeness => {
                self.weigh(class, 1.0);
                self.unweighed.push(key);
            }
        }
        class
    }

    fn weigh(&mut self, class: u32, weight: f32) {
        let Seat { class, index } = self.classes[class as usize].seat;
        (self.classes[class as usize].weights).set(index as usize, weight);
    }

    /// Comes after a class of the last level has gained or lost a ticket.
    fn weigh_forks(&mut self, class: u32) {
        if let Some(Weight::Fork) = self.levels.last().map(|level| level.weight) {
            let Class { key, members, .. } = &self.classes[class as usize];
            self.weigh(class, FORK_WEIGHT.powi(*key as i32) * members.len() as f32);
        }
    }

    fn weigh_closeness(&mut self, cfg: &mut HlCfg) {
        cfg.refresh();
        if std::mem::replace(&mut self.measurement, cfg.measurements()) != cfg.measurements() {
            let all = &self.classes[ROOT as usize].members;
            (self.unweighed).extend(all.iter().map(|&class| self.classes[class as usize].key));
        }
        while let Some(hlpc) = self.unweighed.pop() {
            if let Some(&class) = self.lookup.get(&(ROOT, hlpc)) {
                self.weigh(class, cfg.closeness(hlpc) as f32);
            }
        }
    }

    /// Names a ticket without taking it out.
    pub(super) fn choose(&self, random: &mut SmallRng) -> Option<TicketId> {
        if self.classes[ROOT as usize].members.is_empty() {
            return None;
        }
        let weights = self.levels.iter().map(|level| level.weight);
        Some(
            weights
                .chain([Weight::Uniform])
                .fold(ROOT, |class, weight| {
                    let class = &self.classes[class as usize];
                    class.members[match weight {
                        Weight::Uniform => random.random_range(0..class.members.len()),
                        _ => class.weights.draw(random),
                    }]
                }),
        )
    }

    pub(super) fn remove(&mut self, ticket: TicketId) {
        let mut seat = self.seats[ticket as usize];
        let mut leaving = true;
        self.latest.clear();
        for depth in (0..=self.levels.len()).rev() {
            if leaving {
                leaving = self.unseat(seat, depth);
            }
            if depth == 0 {
                break;
            }
            let class = &self.classes[seat.class as usize];
            let (key, own_seat) = (class.key, class.seat);
            self.latest.push(key);
            if leaving {
                self.lookup.remove(&(own_seat.class, key));
                self.vacant.push(seat.class);
            }
            seat = own_seat;
        }
    }

    /// Gives the seat to the class's last member. Returns whether the class is now empty.
    fn unseat(&mut self, seat: Seat, depth: usize) -> bool {
        let (class, index) = (&mut self.classes[seat.class as usize], seat.index as usize);
        class.members.swap_remove(index);
        let (left, moved) = (class.members.len(), class.members.get(index).copied());
        let Some(level) = self.levels.get(depth) else {
            if let Some(moved) = moved {
                self.seats[moved as usize] = seat;
            }
            self.weigh_forks(seat.class);
            return left == 0;
        };
        if !matches!(level.weight, Weight::Uniform) {
            class.weights.set(index, class.weights.get(left));
            class.weights.set(left, 0.0);
        }
        if let Some(moved) = moved {
            self.classes[moved as usize].seat = seat;
        }
        left == 0
    }

    /// Enters what came of the ticket that left last into the records of its classes.
    pub(super) fn record(&mut self, lesson: Lesson) {
        let (mut class, mut depth) = (Some(ROOT), 0);
        while let Some(key) = self.latest.pop() {
            class = class.and_then(|parent| self.lookup.get(&(parent, key)).copied());
            if let Weight::Learnt(weight) = self.levels[depth].weight {
                if self.records[depth].len() >= MOST_RECORDS {
                    self.records[depth].clear();
                }
                let record = self.records[depth].entry(key).or_default();
                record.learn(lesson);
                let weight = weight(record);
                class.inspect(|&class| self.weigh(class, weight));
            }
            depth += 1;
        }
    }
}

/// No class may be left out, and no sum may overflow.
fn bounded(weight: f32) -> f32 {
    match weight.is_nan() {
        true => LEAST_WEIGHT,
        false => weight.clamp(LEAST_WEIGHT, LEAST_WEIGHT.recip()),
    }
}

/// With no level, every ticket is as likely as any other.
impl Default for Cupa {
    fn default() -> Cupa {
        Cupa::new(Vec::new())
    }
}

impl Cupa {
    /// Adds a level whose classes are equally likely. Levels come before any ticket.
    pub fn then_by(self, classify: fn(&Place) -> u64) -> Cupa {
        self.with_level(classify, Weight::Uniform)
    }

    /// Adds a level whose classes are picked in proportion to the `weight` of their keys. A weight
    /// is held between 10⁻²⁰ and 10²⁰.
    pub fn then_by_weighted(self, classify: fn(&Place) -> u64, weight: fn(u64) -> f32) -> Cupa {
        self.with_level(classify, Weight::Fixed(weight))
    }

    fn with_level(mut self, classify: fn(&Place) -> u64, weight: Weight) -> Cupa {
        assert!(self.seats.is_empty(), "levels come before tickets");
        self.levels.push(Level { classify, weight });
        Cupa::new(self.levels)
    }
}

impl Searcher for Cupa<Place> {
    fn insert(&mut self, ticket: TicketId, place: &Place) {
        self.add(ticket, place);
    }

    fn pick(&mut self, random: &mut SmallRng, cfg: &mut HlCfg) -> Option<TicketId> {
        if let Some(Weight::Closeness) = self.levels.first().map(|level| level.weight) {
            self.weigh_closeness(cfg);
        }
        self.choose(random).inspect(|&ticket| self.remove(ticket))
    }
}

#[cfg(test)]
mod tests;
