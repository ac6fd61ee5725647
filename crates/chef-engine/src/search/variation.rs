//! Varies the bytes that a ticket's condition leaves open. A solved input is otherwise its parent's
//! but for one byte, so the rest of its path is much like the parent's, and its first decisions
//! about the other bytes are those of the default input for ever.

mod mutation;
mod rare;
mod sweep;

use crate::ticket::Place;
use crate::{Optimization, Options, Strategy};
use chef_expr::{ByteSet, Model, Var};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rare::Rare;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;
use std::ops::Range;
use std::rc::Rc;
use sweep::Sweep;

/// So many tickets go unvaried, so that a small search gives the plainest inputs.
const PLAIN_TICKETS: u64 = 200;
const MOST_INPUTS: usize = 1024;
const MOST_LETTERS: usize = 256;
/// About how many of a way's latest paths its yield is taken from.
const MEMORY: f32 = 100.0;
/// Below this, ways weigh alike.
const LEAST_YIELD: f32 = 0.01;

/// Where the open bytes come from.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    Own,
    Donor,
    /// A donor, from any offset.
    MovedDonor,
    RecentTest,
}

/// What is done to them.
#[derive(Clone, Copy, PartialEq)]
enum Edit {
    None,
    /// One letter takes the place of one value throughout.
    Replace,
    /// One letter takes every place.
    Fill,
    /// Any letter takes the place of one byte in so many.
    Scatter(u32),
}

/// Each with its weight while all yield alike.
const WAYS: [(Source, Edit, f32); 10] = [
    (Source::Own, Edit::None, 6.0),
    (Source::Own, Edit::Replace, 1.0),
    (Source::Own, Edit::Fill, 1.0),
    (Source::Own, Edit::Scatter(6), 1.0),
    (Source::Own, Edit::Scatter(1), 1.0),
    (Source::Donor, Edit::None, 1.0),
    (Source::Donor, Edit::Replace, 1.0),
    (Source::MovedDonor, Edit::None, 1.0),
    (Source::RecentTest, Edit::None, 1.0),
    (Source::RecentTest, Edit::Replace, 1.0),
];
const UNVARIED: usize = 0;

pub(crate) struct Variation {
    random: SmallRng,
    /// The latest inputs that reached new code, or old code with fewer bytes.
    donors: VecDeque<Rc<Model>>,
    /// By HLPC and visit: the first byte of the input that it has been about.
    earliest: FxHashMap<(u64, u8), u8>,
    branches: FxHashSet<u64>,
    recent_tests: VecDeque<Rc<Model>>,
    letters: Letters,
    tickets: u64,
    /// By way: the share of its paths that gave a test, the latest counting most.
    yields: [f32; WAYS.len()],
    /// That of the running path.
    way: Option<usize>,
    sweep: Option<Sweep>,
    rare: Rare,
    /// Runs since one gave a test.
    barren_runs: u32,
}

/// Values that branches on one byte have asked for.
#[derive(Default)]
struct Letters {
    /// That of the running path.
    latest: Option<u8>,
    asked: VecDeque<u8>,
    /// Those that gave a test with no other change. The program itself tells them apart.
    proven: VecDeque<u8>,
}

impl Letters {
    /// The proven ones, mostly.
    fn alphabet(&self, random: &mut SmallRng) -> &VecDeque<u8> {
        match self.proven.is_empty() || random.random_ratio(1, 8) {
            true => &self.asked,
            false => &self.proven,
        }
    }
}

fn keep<T>(latest: &mut VecDeque<T>, item: T, most: usize) {
    if latest.len() == most {
        latest.pop_front();
    }
    latest.push_back(item);
}

fn any_of<'a, T>(items: &'a VecDeque<T>, random: &mut SmallRng) -> Option<&'a T> {
    items.get(random.random_range(0..items.len().max(1)))
}

impl Variation {
    pub fn for_run(options: &Options) -> Option<Variation> {
        let is_on = options.strategy == Strategy::Auto && options.uses(Optimization::Variation);
        is_on.then(|| Variation {
            sweep: options.uses(Optimization::Sweeps).then(Sweep::default),
            ..Variation::new(options.seed)
        })
    }

    fn new(seed: u64) -> Variation {
        Variation {
            random: SmallRng::seed_from_u64(seed),
            donors: VecDeque::new(),
            earliest: FxHashMap::default(),
            branches: FxHashSet::default(),
            recent_tests: VecDeque::new(),
            letters: Letters::default(),
            tickets: 0,
            yields: [0.5; WAYS.len()],
            way: None,
            sweep: None,
            rare: Rare::default(),
            barren_runs: 0,
        }
    }

    pub fn note_donor(&mut self, model: &Rc<Model>) {
        if self.donors.back() != Some(model) {
            keep(&mut self.donors, model.clone(), MOST_INPUTS);
        }
    }

    /// Returns whether the branch is new.
    pub fn note_fork(&mut self, place: &Place, model: &Rc<Model>) -> bool {
        // An input that gets somewhere with fewer bytes than any before has more left for what follows.
        let earliest = self
            .earliest
            .entry((place.hlpc, place.visit))
            .or_insert(u8::MAX);
        if place.byte < *earliest {
            *earliest = place.byte;
            self.note_donor(model);
        }
        self.branches.insert(place.branch())
    }

    pub fn note_passage(&mut self, place: &Place, model: &Rc<Model>) {
        if self.sweep.is_some() {
            self.rare.note_passage(place.hlpc, model);
        }
    }

    pub fn note_letter(&mut self, var: Var, byte: u8) {
        (self.sweep.iter_mut()).for_each(|sweep| sweep.note_letter(var, byte));
        self.letters.latest = Some(byte);
        keep(&mut self.letters.asked, byte, MOST_LETTERS);
    }

    /// Takes the latest path's model, if it gave a new test.
    pub fn learn(&mut self, test: Option<&Rc<Model>>) {
        let is_proof = test.is_some() && self.way.is_none_or(|way| way == UNVARIED);
        if let Some(letter) = self.letters.latest.take().filter(|_| is_proof) {
            keep(&mut self.letters.proven, letter, MOST_LETTERS);
        }
        if let Some(way) = self.way.take() {
            self.yields[way] += (f32::from(test.is_some()) - self.yields[way]) / MEMORY;
        }
        self.barren_runs = self.barren_runs.saturating_add(1);
        if let Some(model) = test {
            self.barren_runs = 0;
            keep(&mut self.recent_tests, model.clone(), MOST_INPUTS);
        }
    }

    fn choose_way(&mut self) -> Option<usize> {
        self.tickets += 1;
        let ways: [usize; WAYS.len()] = std::array::from_fn(|way| way);
        let weight = |&way: &usize| WAYS[way].2 * self.yields[way].max(LEAST_YIELD).powi(2);
        let chosen = ways.choose_weighted(&mut self.random, weight).ok()?;
        self.way = (self.tickets > PLAIN_TICKETS).then_some(*chosen);
        self.way
    }

    /// `model` with other bytes in its `strings` wherever their `domain` allows, or `None` to keep it.
    pub fn propose(
        &mut self,
        model: &Model,
        strings: impl Iterator<Item = Range<usize>>,
        domain: impl Fn(Var) -> ByteSet,
    ) -> Option<Model> {
        let ((source, edit, _), random) = (WAYS[self.choose_way()?], &mut self.random);
        let bytes = match source {
            Source::Own if edit == Edit::None => return None,
            Source::Own => model.bytes(),
            Source::Donor | Source::MovedDonor => any_of(&self.donors, random)?.bytes(),
            Source::RecentTest => any_of(&self.recent_tests, random)?.bytes(),
        };
        let letters = self.letters.alphabet(random);
        let (replaced, letter) = (*bytes.choose(random)?, *any_of(letters, random)?);
        let shift = match source {
            Source::MovedDonor => random.random_range(0..bytes.len()),
            _ => 0,
        };
        let mut varied = model.clone();
        for at in strings.flatten() {
            let byte = match (edit, bytes[(at + shift) % bytes.len()]) {
                (Edit::Replace, byte) if byte == replaced => letter,
                (Edit::Fill, _) => letter,
                (Edit::Scatter(one_in), _) if random.random_ratio(1, one_in) => {
                    *any_of(letters, random)?
                }
                (_, byte) => byte,
            };
            let var = Var(at as u32);
            if domain(var).contains(byte) {
                varied.set(var, byte);
            }
        }
        Some(varied)
    }
}

#[cfg(test)]
mod tests;
