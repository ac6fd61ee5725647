//! Takes the edges that the machine has logged into the CFG, and works out which tests are the
//! first to take one. Until a test has claimed an edge, every path that takes it logs it anew.

use super::Runner;
use crate::hl_cfg::HlCfg;
use rustc_hash::FxHashSet;
use std::rc::Rc;

#[derive(Default)]
pub(crate) struct Coverage {
    pub cfg: HlCfg,
    /// Edges are kept as their keys.
    claimed: FxHashSet<u64>,
    logged_this_turn: Vec<u64>,
}

impl Runner {
    /// Comes before the path is saved, and when the code under test is done.
    pub(super) fn collect_edges(&mut self) {
        let (coverage, state) = (&mut self.coverage, &mut self.path.state);
        let fresh = self.process.machine.edges.take_fresh();
        let keys = fresh.iter().map(|edge| edge.key());
        coverage.logged_this_turn.extend(keys.clone());
        if fresh.is_empty() || self.anchor.is_none() || state.finished.is_some() {
            return;
        }
        let known = coverage.cfg.size();
        fresh.iter().for_each(|&edge| coverage.cfg.add(edge));
        let is_new_code = coverage.cfg.size() != known;
        let edges = Rc::make_mut(&mut state.unclaimed_edges);
        edges.retain(|key| !coverage.claimed.contains(key));
        edges.extend(keys);
        edges.sort_unstable();
        edges.dedup();
        if let Some(variation) = self.variation.as_mut().filter(|_| is_new_code) {
            variation.note_donor(self.path.model());
        }
    }

    /// For the path that has just become a test. Returns whether an edge was new.
    pub fn claim_edges(&mut self) -> bool {
        let claimed = &mut self.coverage.claimed;
        let before = claimed.len();
        claimed.extend(self.path.state.unclaimed_edges.iter());
        claimed.len() > before
    }

    /// Comes before a path runs.
    pub(super) fn forget_unclaimed_edges(&mut self) {
        let (coverage, log) = (&mut self.coverage, &mut self.process.machine.edges);
        let at_start_up = log.take_fresh().into_iter().map(|edge| edge.key());
        for key in coverage.logged_this_turn.drain(..).chain(at_start_up) {
            if !coverage.claimed.contains(&key) {
                log.forget(key);
            }
        }
    }
}
