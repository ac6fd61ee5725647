//! Searchers: which pending ticket goes next.

mod adaptive;
mod cheapest;
mod cupa;
mod early;
mod latest;
mod ordered;
mod record;
mod rescue;
mod suspended;
mod variation;
mod weights;

use crate::hl_cfg::HlCfg;
use crate::ticket::Place;
use crate::{Optimization, Options, Strategy};
use adaptive::Adaptive;
pub use cupa::Cupa;
use cupa::{Level, MOST_LATER_FORKS, Weight};
use ordered::Ordered;
use rand::rngs::SmallRng;
pub(crate) use variation::Variation;

/// Work that gives no test is charged this many times.
const PRICE_OF_WASTE: u64 = 6;

/// A small number that names a ticket, a pending branch, until it is picked. It is then used again.
pub type TicketId = u32;

/// Decides which pending branch is explored next. It only orders them: a search that ends has the
/// same paths with any searcher. [`Cupa`] is one that a few closures define.
///
/// The explorer panics if a pick is `None` while tickets are left, or is not one of them.
pub trait Searcher {
    /// Takes a ticket in.
    fn insert(&mut self, ticket: TicketId, place: &Place);
    /// Takes a ticket out; `None` only if there is none. Drawing on `random` alone keeps a
    /// search repeatable.
    fn pick(&mut self, random: &mut SmallRng, cfg: &mut HlCfg) -> Option<TicketId>;
    /// As [`Searcher::pick`], for another worker, which needs a ticket with much work behind it.
    fn lend(&mut self, random: &mut SmallRng, cfg: &mut HlCfg) -> Option<TicketId> {
        self.pick(random, cfg)
    }
    /// Whether the latest pick has led to where few tickets have been left so far.
    fn is_on_new_ground(&self, _: &HlCfg) -> bool {
        false
    }
    /// Says what came of the latest pick.
    fn learn(&mut self, _: Lesson) {}
}

/// What came of a pick.
#[derive(Clone, Copy)]
pub struct Lesson {
    /// Whether it gave a new test.
    pub is_test: bool,
    /// What it cost, in units of about a machine instruction.
    pub work: u64,
}

impl Lesson {
    /// What to charge where several ways of finding tests share the work. The way that finds more
    /// then gets more, and the others still some.
    pub fn price(self) -> u64 {
        self.work * if self.is_test { 1 } else { PRICE_OF_WASTE }
    }
}

/// The ways of picking that `auto` has besides its trees.
#[derive(Clone, Copy, Default)]
pub(crate) struct Extras {
    bursts: bool,
    early_branches: bool,
    cheapest_first: bool,
}

impl Extras {
    pub fn of(options: &Options) -> Extras {
        Extras {
            bursts: options.uses(Optimization::Bursts),
            early_branches: options.uses(Optimization::EarlyBranches),
            cheapest_first: options.uses(Optimization::CheapestFirst),
        }
    }

    /// Those that serve tickets which the solver has given up once.
    pub fn for_retries(self) -> Extras {
        Extras {
            cheapest_first: self.cheapest_first,
            ..Extras::default()
        }
    }
}

fn level<T>(classify: fn(&T) -> u64, weight: Weight) -> Level<T> {
    Level { classify, weight }
}

fn by_path() -> Vec<Level<Place>> {
    vec![
        level(|place| place.hl_node, Weight::Uniform),
        level(|place| place.pc, Weight::Uniform),
    ]
}

fn by_coverage() -> Vec<Level<Place>> {
    let later_forks = |place: &Place| place.later_forks.min(MOST_LATER_FORKS).into();
    vec![
        level(|place| place.hlpc, Weight::Closeness),
        level(later_forks, Weight::Fork),
    ]
}

pub(crate) fn searcher(strategy: Strategy, extras: Extras) -> Box<dyn Searcher> {
    match strategy {
        Strategy::Auto => Box::new(Adaptive::new(extras)),
        Strategy::CupaPath => Box::new(Cupa::new(by_path())),
        Strategy::CupaCoverage => Box::new(Cupa::new(by_coverage())),
        Strategy::Random => Box::new(Cupa::<Place>::new(Vec::new())),
        Strategy::Dfs => Box::new(Ordered::newest_first()),
        Strategy::Bfs => Box::new(Ordered::oldest_first()),
    }
}

/// For paths that have begun and wait for another turn, whatever the strategy.
pub(crate) fn suspended_searcher() -> Box<dyn Searcher> {
    Box::<suspended::Suspended>::default()
}
