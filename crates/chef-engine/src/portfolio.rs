//! Several builds of one interpreter on one budget. They must give a program the same HLPCs, so
//! that a path is one test whichever of them finds it.

use crate::hl_tree::HlTree;
use crate::{Error, Explorer, Launch, Options, Statistics, Step};
use rustc_hash::FxHashMap;

/// The build that finds new tests fastest gets this many times the work of one that finds none.
const BEST_SHARE: f64 = 8.0;
/// A build's yield is taken over about this much of its latest work.
const YIELD_WINDOW: f64 = 1e9;
/// A build runs this long before another may, so that the host's caches stay warm.
const TURN: u64 = 20_000_000;

pub struct Portfolio {
    members: Vec<Member>,
    current: usize,
    turn_ends: u64,
    /// By test. A single build needs none.
    trees: FxHashMap<String, HlTree>,
    /// A build that has left nothing out, which ends the search for all.
    exhaustive: Option<usize>,
}

struct Member {
    explorer: Explorer,
    /// New tests, each faded by the work since.
    recent_yield: f64,
    /// Its work over its share. The build that is furthest behind goes next.
    clock: f64,
    is_done: bool,
}

impl Portfolio {
    /// There must be a launch. Each gets a seed of its own, so that the builds search apart.
    pub fn boot(launches: &[Launch], options: &Options) -> Result<Portfolio, Error> {
        let member = |(launch, number)| {
            let options = Options {
                seed: options.seed.wrapping_add(number << 32),
                checkpoint_bytes: options.checkpoint_bytes / launches.len(),
                ..options.clone()
            };
            Ok::<_, Error>(Member {
                explorer: Explorer::boot(launch, &options)?,
                recent_yield: 0.0,
                clock: 0.0,
                is_done: false,
            })
        };
        let members = launches.iter().zip(0u64..).map(member);
        Ok(Portfolio {
            members: members.collect::<Result<_, _>>()?,
            current: 0,
            turn_ends: 0,
            trees: FxHashMap::default(),
            exhaustive: None,
        })
    }

    /// [`Explorer::step`] of one build, with that build's number.
    pub fn step(&mut self) -> Result<(usize, Step), Error> {
        if let [only] = &mut self.members[..] {
            return Ok((0, only.explorer.step()?));
        }
        let Some(number) = self.next_member() else {
            return Ok((self.current, Step::Done));
        };
        let yields = self.members.iter().map(|member| member.recent_yield);
        let best_yield = yields.fold(f64::MIN_POSITIVE, f64::max);
        let member = &mut self.members[number];
        let (before, step) = (member.explorer.work(), member.explorer.step()?);
        let work = (member.explorer.work() - before) as f64;
        member.clock += work / (1.0 + (BEST_SHARE - 1.0) * member.recent_yield / best_yield);
        member.recent_yield /= 1.0 + work / YIELD_WINDOW;
        match step {
            Step::Test(test) => {
                let tree = self.trees.entry(test.test.clone()).or_default();
                if tree.add(test.hl_path, &test.outcome) {
                    member.recent_yield += 1.0;
                    return Ok((number, Step::Test(test)));
                }
            }
            Step::Progress => {}
            Step::Done => {
                member.is_done = true;
                let is_exhaustive = member.explorer.statistics().is_exhausted();
                self.exhaustive = is_exhaustive.then_some(number);
            }
        }
        Ok((number, Step::Progress))
    }

    fn next_member(&mut self) -> Option<usize> {
        let current = &self.members[self.current];
        if current.is_done || current.explorer.work() >= self.turn_ends {
            let waiting = (self.members.iter().enumerate())
                .filter(|(_, member)| !member.is_done && self.exhaustive.is_none());
            let (number, next) = waiting.min_by(|a, b| a.1.clock.total_cmp(&b.1.clock))?;
            (self.current, self.turn_ends) = (number, next.explorer.work() + TURN);
        }
        Some(self.current)
    }

    pub fn explorers(&self) -> impl Iterator<Item = &Explorer> {
        self.members.iter().map(|member| &member.explorer)
    }

    pub fn ll_paths(&self) -> u64 {
        self.explorers().map(Explorer::ll_paths).sum()
    }

    pub fn statistics(&self) -> Statistics {
        let each = self.explorers().map(Explorer::statistics);
        let mut sum = each.reduce(Statistics::plus).expect("there is a build");
        if self.members.len() > 1 {
            sum.hl_paths = self.trees.values().map(HlTree::paths).sum();
        }
        if self.exhaustive.is_some() {
            sum.pending = 0;
            sum.narrowed.clear();
        }
        sum
    }

    /// Shares out [`Options::checkpoint_bytes`].
    pub fn set_checkpoint_bytes(&mut self, bytes: usize) {
        let share = bytes / self.members.len();
        for member in &mut self.members {
            member.explorer.set_checkpoint_bytes(share);
        }
    }
}
