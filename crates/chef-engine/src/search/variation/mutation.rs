//! Mutants: inputs that reached new code, with a few edits and no regard to any condition.

use super::{Variation, any_of};
use chef_expr::Model;
use rand::Rng;

const MOST_EDITS: u32 = 3;
const LATEST_DONORS: usize = 8;
/// After so many runs without a test, mutants stay close to rare inputs.
const BARREN_RUNS: u32 = 20;

impl Variation {
    /// `None` while there is nothing to make one from.
    pub fn mutant(&mut self) -> Option<Model> {
        let near = match self.barren_runs >= BARREN_RUNS {
            true if self.random.random() => self.swept(),
            true => self.reshaped(),
            false => None,
        };
        near.or_else(|| self.edited())
    }

    fn swept(&mut self) -> Option<Model> {
        let sweep = self.sweep.as_mut()?;
        sweep.neighbour().or_else(|| {
            sweep.begin(self.rare.choose_unswept()?.clone());
            sweep.neighbour()
        })
    }

    /// A rare input with a letter put in at one place, and a byte taken out at another.
    fn reshaped(&mut self) -> Option<Model> {
        let random = &mut self.random;
        let mut bytes = self.rare.choose(random)?.bytes().to_vec();
        let last = bytes.len().checked_sub(1)?;
        let letter = *any_of(&self.letters.asked, random)?;
        bytes.remove(random.random_range(0..=last));
        bytes.insert(random.random_range(0..=last), letter);
        Some(Model::from_bytes(bytes))
    }

    fn edited(&mut self) -> Option<Model> {
        let random = &mut self.random;
        let mut bytes = match random.random_range(0..4) {
            0 => any_of(&self.recent_tests, random)?,
            1 => self
                .donors
                .iter()
                .nth_back(random.random_range(0..LATEST_DONORS))?,
            // Later donors have come further.
            _ => {
                let places = [(); 2].map(|()| random.random_range(0..self.donors.len().max(1)));
                self.donors.get(places[0].max(places[1]))?
            }
        }
        .bytes()
        .to_vec();
        let (len, letters) = (bytes.len(), self.letters.alphabet(random));
        bytes.first()?;
        for _ in 0..random.random_range(1..=MOST_EDITS) {
            let (start, rest) = bytes.split_at_mut(random.random_range(0..len));
            let (letter, span) = (
                *any_of(letters, random)?,
                random.random_range(1..=rest.len()),
            );
            match random.random_range(0..7) {
                0 => rest[0] = letter,
                // An insertion, and a deletion.
                1 => {
                    rest.rotate_right(1);
                    rest[0] = letter;
                }
                2 => rest.copy_within(1.., 0),
                3 => rest[..span].fill(letter),
                4 => rest.fill(letter),
                // What has been accepted once, again.
                5 if !start.is_empty() => {
                    let copies = rest.iter_mut().zip(start.iter().cycle());
                    copies.for_each(|(byte, earlier)| *byte = *earlier);
                }
                _ => {
                    let donor = any_of(&self.donors, random)?.bytes();
                    let part = &donor[random.random_range(0..=donor.len() / 2)..];
                    let span = span.min(part.len());
                    rest[..span].copy_from_slice(&part[..span]);
                }
            }
        }
        Some(Model::from_bytes(bytes))
    }
}
