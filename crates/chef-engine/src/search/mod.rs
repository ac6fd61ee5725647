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

/// Of the picks, for tickets that were left by a path which gave no new test.
const REPEAT_SHARE: f64 = 0.05;

/// A small number that names a ticket while it is pending.
pub(crate) type TicketId = u32;

pub(crate) trait Searcher {
    fn insert(&mut self, ticket: TicketId, place: &Place);
    /// Takes a ticket out; `None` only if there is none.
    fn pick(&mut self, random: &mut SmallRng, cfg: &mut HlCfg) -> Option<TicketId>;
    /// Says whether the latest pick gave a new test.
    fn learn(&mut self, _is_test: bool) {}
}

fn level(classify: fn(&Place) -> u64, weight: Weight) -> Level {
    Level { classify, weight }
}

fn by_path() -> Vec<Level> {
    vec![
        level(|place| place.hl_node, Weight::Uniform),
        level(|place| place.pc, Weight::Uniform),
    ]
}

fn by_coverage() -> Vec<Level> {
    let later_forks = |place: &Place| place.later_forks.min(MOST_LATER_FORKS).into();
    vec![
        level(|place| place.hlpc, Weight::Closeness),
        level(later_forks, Weight::Fork),
    ]
}

fn by_yield() -> Vec<Level> {
    let branch = |place: &Place| FxBuildHasher.hash_one((place.hlpc, place.pc, place.side));
    vec![level(branch, Weight::Yield)]
}

/// A path that repeats a test leaves much the same tickets as the first one did.
fn repeats_last(mut levels: Vec<Level>) -> Vec<Level> {
    let weight = Weight::Rarely(REPEAT_SHARE);
    levels.insert(0, level(|place| place.is_on_repeat.into(), weight));
    levels
}

pub(crate) fn searcher(strategy: Strategy) -> Box<dyn Searcher> {
    match strategy {
        // Inside a C extension every path is a repeat, so one of the three treats all alike.
        Strategy::Auto => Box::new(Interleaved {
            members: [
                by_path(),
                repeats_last(by_yield()),
                repeats_last(by_coverage()),
            ]
            .map(Cupa::new)
            .into(),
            turn: 0,
        }),
        Strategy::CupaPath => Box::new(Cupa::new(by_path())),
        Strategy::CupaCoverage => Box::new(Cupa::new(by_coverage())),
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

    fn learn(&mut self, is_test: bool) {
        (self.members.iter_mut()).for_each(|member| member.learn(is_test));
    }
}
