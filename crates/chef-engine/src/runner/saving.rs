//! When a path takes a checkpoint. Most are never used, so their spacing follows their cost.

use super::Runner;
use crate::checkpoint::SavedState;
use chef_vm::Grain;

/// A checkpoint of several times this size is followed by as many intervals without one.
const USUAL_BYTES: usize = 24 << 10;
const MOST_INTERVALS: usize = 8;

impl Runner {
    pub fn save(&mut self, grain: Grain) -> SavedState {
        self.collect_edges();
        SavedState {
            process: self.process.save(grain),
            path: self.path.state.clone(),
            instructions: self.instructions(),
        }
    }

    pub(super) fn take_checkpoint(&mut self) {
        let parent = self.anchor.as_ref().map(|anchor| anchor.0.clone());
        // The first of a test is where the code that every path shares ends.
        let is_first = parent.as_ref().is_some_and(|parent| parent.is_bare_root());
        let state = self.save(if is_first { Grain::Pages } else { self.grain });
        self.merging.replay_work = 0;
        self.anchor = Some((self.checkpoints.add(parent, state), self.instructions()));
    }

    /// Comes before each fork, and takes a checkpoint if the last is far behind.
    pub(super) fn offer_checkpoint(&mut self) {
        // Only the tickets that this run leaves could use it.
        let is_of_use = !self.is_aside && self.replay.len() <= 1;
        let is_due = self.anchor.as_ref().is_some_and(|(latest, instructions)| {
            let intervals = (latest.bytes() / USUAL_BYTES).clamp(1, MOST_INTERVALS);
            let replay_work = self.instructions() - instructions + self.merging.replay_work;
            replay_work / intervals as u64 >= self.checkpoint_interval
        });
        if std::mem::take(&mut self.can_save) && is_of_use && is_due {
            self.take_checkpoint();
        }
    }
}
