//! Where an interpreter forks in vain, and where the solver's time goes.
//!
//! A path that repeats an earlier test is blamed on the fork at which the two part. The fork that
//! began the path may be innocent: below a needless fork, every useful one gives a repeat too.

use crate::path::History;
use crate::source_map::SourceMap;
use chef_linux::{Kernel, SourceFrame};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::time::Duration;

/// What was symbolic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ForkKind {
    /// A condition or a jump target.
    Branch,
    /// The address of a read or a write.
    Address,
    /// Something else that had to be concrete.
    Value,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct ForkCounts {
    pub forks: u64,
    /// Low-level paths that began here.
    pub paths: u64,
    /// Low-level paths that gave no test, because they differ from an earlier one only from here on.
    pub wasted: u64,
    pub infeasible: u64,
    pub solver_time: Duration,
}

/// One source line of the interpreter.
#[derive(Clone, Debug)]
pub struct ProfiledPlace {
    pub frame: SourceFrame,
    pub kind: ForkKind,
    /// The caller, and the program's own line, that led to most of its forks.
    pub caller: Option<SourceFrame>,
    pub program: Option<String>,
    pub counts: ForkCounts,
}

/// Names a machine instruction together with its caller. Zero names none.
pub(crate) type SiteId = u32;

struct Site {
    frame: SourceFrame,
    caller: Option<SourceFrame>,
    kind: ForkKind,
    counts: ForkCounts,
    forks_by_hlpc: FxHashMap<u64, u64>,
}

#[derive(Default)]
pub(crate) struct Profile {
    sites: Vec<Site>,
    ids: FxHashMap<(Vec<u64>, ForkKind), SiteId>,
}

impl Profile {
    /// `frames` are the instruction's address and that of a call which led to it.
    pub fn site(&mut self, kernel: &Kernel, frames: Vec<u64>, kind: ForkKind) -> SiteId {
        let entry = self.ids.entry((frames, kind));
        *entry.or_insert_with_key(|(frames, _)| {
            let stack = Vec::from_iter(frames.iter().flat_map(|&at| kernel.source_frames(at)));
            let mut own = (stack.iter()).skip_while(|frame| frame.is_idiom());
            self.sites.push(Site {
                frame: own.next().unwrap_or(&stack[0]).clone(),
                caller: own.next().cloned(),
                kind,
                counts: ForkCounts::default(),
                forks_by_hlpc: FxHashMap::default(),
            });
            self.sites.len() as SiteId
        })
    }

    pub fn note_fork(&mut self, site: SiteId, hlpc: u64) {
        let site = &mut self.sites[site as usize - 1];
        site.counts.forks += 1;
        *site.forks_by_hlpc.entry(hlpc).or_default() += 1;
    }

    pub fn count(&mut self, site: SiteId, change: impl FnOnce(&mut ForkCounts)) {
        if let Some(index) = site.checked_sub(1) {
            change(&mut self.sites[index as usize].counts);
        }
    }

    /// `parting` is the depth at which it parts from the first path that had its high-level one.
    pub fn note_path(&mut self, history: &History, parting: Option<u32>, is_test: bool) {
        let parting = parting.map_or(0, |depth| history.site_at(depth));
        self.count(parting, |counts| counts.wasted += u64::from(!is_test));
        self.count(history.latest_site(), |counts| counts.paths += 1);
    }

    pub fn clear_counts(&mut self) {
        for site in &mut self.sites {
            site.counts = ForkCounts::default();
            site.forks_by_hlpc.clear();
        }
    }

    /// The most wasteful first.
    pub fn places(&self, sources: &SourceMap) -> Vec<ProfiledPlace> {
        let mut lines = BTreeMap::<_, Vec<&Site>>::new();
        for site in &self.sites {
            lines
                .entry((&site.frame, site.kind))
                .or_default()
                .push(site);
        }
        let place = |((frame, kind), sites): ((&SourceFrame, _), Vec<&Site>)| {
            let callers = (sites.iter()).map(|site| (site.caller.clone(), site.counts.forks));
            let hlpcs = sites.iter().flat_map(|site| &site.forks_by_hlpc);
            let programs = hlpcs.map(|(&hlpc, &forks)| (sources.locate(hlpc), forks));
            ProfiledPlace {
                frame: frame.clone(),
                kind,
                caller: commonest(callers),
                program: commonest(programs),
                counts: (sites.iter())
                    .fold(ForkCounts::default(), |sum, site| sum.plus(site.counts)),
            }
        };
        ProfiledPlace::merge(lines.into_iter().map(place).collect())
    }
}

impl ProfiledPlace {
    /// Adds up those of one line, which several workers have seen. The most wasteful come first.
    pub fn merge(mut parts: Vec<ProfiledPlace>) -> Vec<ProfiledPlace> {
        // The part with most forks names the caller.
        parts.sort_by_key(|part| std::cmp::Reverse(part.counts.forks));
        let mut lines = BTreeMap::<_, ProfiledPlace>::new();
        for part in parts {
            (lines.entry((part.frame.clone(), part.kind)))
                .and_modify(|place| place.counts = place.counts.plus(part.counts))
                .or_insert(part);
        }
        let mut places = Vec::from_iter(lines.into_values());
        places.sort_by_key(|place| std::cmp::Reverse((place.counts.wasted, place.counts.forks)));
        places
    }
}

impl ForkCounts {
    fn plus(self, other: ForkCounts) -> ForkCounts {
        ForkCounts {
            forks: self.forks + other.forks,
            paths: self.paths + other.paths,
            wasted: self.wasted + other.wasted,
            infeasible: self.infeasible + other.infeasible,
            solver_time: self.solver_time + other.solver_time,
        }
    }
}

fn commonest<T: Ord>(counted: impl Iterator<Item = (Option<T>, u64)>) -> Option<T> {
    let mut totals = BTreeMap::<_, u64>::new();
    counted.for_each(|(item, count)| *totals.entry(item).or_default() += count);
    totals.into_iter().max_by_key(|entry| entry.1)?.0
}
