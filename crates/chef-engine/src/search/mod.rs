//! Searchers: which pending ticket goes next.

mod cupa;
mod ordered;
mod suspended;

use crate::Strategy;
use crate::hl_cfg::HlCfg;
use crate::ticket::Place;
use cupa::{Cupa, Level, MOST_LATER_FORKS, Weight};
use ordered::Ordered;
use rand::rngs::SmallRng;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

/// A small number that names a ticket while it is pending.
pub(crate) type TicketId = u32;

pub(crate) trait Searcher {
    fn insert(&mut self, ticket: TicketId, place: &Place);
    /// Takes a ticket out; `None` only if there is none.
    fn pick(&mut self, random: &mut SmallRng, cfg: &mut HlCfg) -> Option<TicketId>;
}

pub(crate) fn searcher(strategy: Strategy) -> Box<dyn Searcher> {
    let uniform = |classify| Level {
        classify,
        weight: Weight::Uniform,
    };
    let by_path = || {
        Cupa::new(vec![
            uniform(|place| place.hl_node),
            uniform(|place| place.pc),
        ])
    };
    let by_coverage = || {
        let level = |classify, weight| Level { classify, weight };
        Cupa::new(vec![
            level(|place| place.hlpc, Weight::Closeness),
            level(
                |place| place.later_forks.min(MOST_LATER_FORKS).into(),
                Weight::Fork,
            ),
        ])
    };
    match strategy {
        Strategy::Auto => {
            let branch = |place: &Place| FxBuildHasher.hash_one((place.hlpc, place.pc, place.side));
            let by_rarity = Cupa::new(vec![Level {
                classify: branch,
                weight: Weight::LeastPicked,
            }]);
            Box::new(Interleaved {
                members: vec![by_path(), by_rarity],
                turn: 0,
            })
        }
        Strategy::CupaPath => Box::new(by_path()),
        Strategy::CupaCoverage => Box::new(by_coverage()),
        Strategy::Random => Box::new(Cupa::new(Vec::new())),
        Strategy::Dfs => Box::new(Ordered::newest_first()),
        Strategy::Bfs => Box::new(Ordered::oldest_first()),
    }
}

/// For paths that have begun and wait for another turn, whatever the strategy.
pub(crate) fn suspended_searcher() -> Box<dyn Searcher> {
    Box::<suspended::Suspended>::default()
}

/// Several classifications of the same tickets, which take turns.
struct Interleaved {
    members: Vec<Cupa>,
    turn: usize,
}

impl Searcher for Interleaved {
    fn insert(&mut self, ticket: TicketId, place: &Place) {
        self.members
            .iter_mut()
            .for_each(|member| member.insert(ticket, place));
    }

    fn pick(&mut self, random: &mut SmallRng, cfg: &mut HlCfg) -> Option<TicketId> {
        self.turn = (self.turn + 1) % self.members.len();
        let ticket = self.members[self.turn].choose(random, cfg)?;
        self.members
            .iter_mut()
            .for_each(|member| member.remove(ticket));
        Some(ticket)
    }
}
