//! The inputs that got to a seldom seen HLPC, such as the one after a native parser has accepted
//! them. They are well-formed, so a small change to their shape often is too.

use super::{any_of, keep};
use chef_expr::Model;
use rand::rngs::SmallRng;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::rc::Rc;

const INPUTS_AT_AN_HLPC: usize = 8;

#[derive(Default)]
struct Spot {
    latest: VecDeque<Rc<Model>>,
    passages: u64,
    turns: u64,
    sweeps: u64,
    /// How many of the latest inputs have not had one.
    unswept: usize,
}

#[derive(Default)]
pub(super) struct Rare {
    spots: FxHashMap<u64, Spot>,
}

impl Rare {
    /// Says that a ticket left at `hlpc` has given this input.
    pub fn note_passage(&mut self, hlpc: u64, model: &Rc<Model>) {
        let spot = self.spots.entry(hlpc).or_default();
        spot.passages += 1;
        spot.unswept = (spot.unswept + 1).min(INPUTS_AT_AN_HLPC);
        keep(&mut spot.latest, model.clone(), INPUTS_AT_AN_HLPC);
    }

    /// An HLPC with twice the passages has half the turns.
    pub fn choose(&mut self, random: &mut SmallRng) -> Option<&Rc<Model>> {
        let spot = (self.spots.values_mut()).min_by_key(|spot| (spot.turns + 1) * spot.passages)?;
        spot.turns += 1;
        any_of(&spot.latest, random)
    }

    /// The same for an input that is given only once, the oldest first.
    pub fn choose_unswept(&mut self) -> Option<&Rc<Model>> {
        let unswept = self.spots.values_mut().filter(|spot| spot.unswept > 0);
        let spot = unswept.min_by_key(|spot| (spot.sweeps + 1) * spot.passages)?;
        (spot.sweeps, spot.unswept) = (spot.sweeps + 1, spot.unswept - 1);
        spot.latest.iter().nth_back(spot.unswept)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::SeedableRng;

    #[test]
    fn turns_go_by_rarity() {
        let (mut rare, random) = (Rare::default(), &mut SmallRng::seed_from_u64(0));
        for hlpc in [1, 1, 1, 2] {
            rare.note_passage(hlpc.into(), &Rc::new(Model::from_bytes([hlpc])));
        }
        let turns = (0..40).filter(|_| rare.choose(random).unwrap().bytes() == [2_u8]);
        assert_eq!(turns.count(), 30);
        let unswept = std::iter::from_fn(|| Some(rare.choose_unswept()?.bytes()[0]));
        assert_eq!(Vec::from_iter(unswept), [2, 1, 1, 1]);
    }
}
