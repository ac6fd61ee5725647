//! Varies the bytes that a ticket's condition leaves open. A solved input is otherwise its parent's
//! but for one byte, so the rest of its path is much like the parent's, and its first decisions
//! about the other bytes are those of the default input for ever.

use crate::{Optimization, Options, Strategy};
use chef_expr::{ByteSet, Model, Var};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use std::collections::VecDeque;
use std::ops::Range;
use std::rc::Rc;

/// So many tickets go unvaried, so that a small search gives the plainest inputs.
const PLAIN_TICKETS: u64 = 200;
const MOST_DONORS: usize = 1024;
const MOST_LETTERS: usize = 256;
/// About how many of a way's latest paths its yield is taken from.
const MEMORY: f32 = 100.0;
/// Below this, ways weigh alike.
const LEAST_YIELD: f32 = 0.01;

/// What to fill the open bytes with.
#[derive(Clone, Copy, PartialEq)]
enum Way {
    Keep,
    /// A donor's bytes, from any offset.
    Donor,
    OneLetter,
    AnyLetters,
    /// Any letters, in about one place out of six.
    FewLetters,
}

/// Each with its weight while all yield alike.
const WAYS: [(Way, f32); 5] = [
    (Way::Keep, 4.0),
    (Way::Donor, 1.0),
    (Way::OneLetter, 1.0),
    (Way::AnyLetters, 1.0),
    (Way::FewLetters, 1.0),
];

pub(crate) struct Variation {
    random: SmallRng,
    /// The latest inputs that reached new code.
    donors: VecDeque<Rc<Model>>,
    /// The latest values that branches on one byte have asked for.
    letters: VecDeque<u8>,
    tickets: u64,
    /// By way: the share of its paths that gave a test, the latest counting most.
    yields: [f32; WAYS.len()],
    /// That of the running path.
    way: Option<Way>,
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
        is_on.then(|| Variation::new(options.seed))
    }

    fn new(seed: u64) -> Variation {
        Variation {
            random: SmallRng::seed_from_u64(seed),
            donors: VecDeque::new(),
            letters: VecDeque::new(),
            tickets: 0,
            yields: [0.5; WAYS.len()],
            way: None,
        }
    }

    pub fn note_donor(&mut self, model: &Rc<Model>) {
        if self.donors.back() != Some(model) {
            keep(&mut self.donors, model.clone(), MOST_DONORS);
        }
    }

    pub fn note_letter(&mut self, byte: u8) {
        keep(&mut self.letters, byte, MOST_LETTERS);
    }

    /// Says whether the latest path gave a new test.
    pub fn learn(&mut self, is_test: bool) {
        if let Some(way) = self.way.take() {
            let share = &mut self.yields[way as usize];
            *share += (f32::from(is_test) - *share) / MEMORY;
        }
    }

    fn choose_way(&mut self) -> Option<Way> {
        self.tickets += 1;
        let weight = |&(way, weight): &(Way, f32)| {
            weight * self.yields[way as usize].max(LEAST_YIELD).powi(3)
        };
        let chosen = WAYS.choose_weighted(&mut self.random, weight).ok()?;
        self.way = (self.tickets > PLAIN_TICKETS).then_some(chosen.0);
        self.way
    }

    /// `model` with other bytes in its `strings` wherever their `domain` allows, or `None` to keep it.
    pub fn propose(
        &mut self,
        model: &Model,
        strings: impl Iterator<Item = Range<usize>>,
        domain: impl Fn(Var) -> ByteSet,
    ) -> Option<Model> {
        let way = self.choose_way().filter(|&way| way != Way::Keep)?;
        let random = &mut self.random;
        let donor = any_of(&self.donors, random).map_or(&[][..], |donor| donor.bytes());
        let letter = any_of(&self.letters, random).copied();
        let shift = random.random_range(0..donor.len().max(1));
        let mut varied = model.clone();
        for at in strings.flatten() {
            let byte = match way {
                Way::Keep => None,
                Way::Donor => donor.get((at + shift) % donor.len().max(1)).copied(),
                Way::OneLetter => letter,
                Way::FewLetters if random.random_ratio(5, 6) => None,
                Way::AnyLetters | Way::FewLetters => any_of(&self.letters, random).copied(),
            };
            let var = Var(at as u32);
            if let Some(byte) = byte.filter(|&byte| domain(var).contains(byte)) {
                varied.set(var, byte);
            }
        }
        Some(varied)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    #[test]
    fn only_strings_vary_and_only_within_their_domains() {
        let mut variation = Variation::new(0);
        variation.note_donor(&Rc::new(Model::from_bytes(*b"xy")));
        variation.note_letter(b'a');
        let model = Model::from_bytes(*b"....");
        let domain = |var: Var| match var.0 {
            1 => ByteSet::from_iter(*b".y"),
            _ => ByteSet::FULL,
        };
        let mut propose = |_| variation.propose(&model, std::iter::once(0..3), domain);
        assert_eq!((0..PLAIN_TICKETS).find_map(&mut propose), None);
        let varied = (0..2000).filter_map(propose).map(|it| it.bytes().to_vec());
        let expected = [b"xyx.", b"y.y.", b"a.a.", b"a...", b"..a.", b"...."].map(Vec::from);
        assert_eq!(BTreeSet::from_iter(varied), expected.into());
    }

    #[test]
    fn the_way_that_gives_tests_is_taken_most() {
        for best in [Way::Keep, Way::Donor] {
            let mut variation = Variation::new(0);
            let taken = (0..3000).filter(|_| {
                let is_best = variation.choose_way() == Some(best);
                variation.learn(is_best);
                is_best
            });
            assert!(taken.count() > 2200);
        }
    }
}
