//! Tests from the merged paths of a guest without `log_pc`. Each comes from a run of its input alone,
//! so its path, its outcome and its output are that input's own.

use super::{Explorer, PICK_COST};
use crate::hl_tree::Leaf;
use crate::runner::Verdict;
use crate::{Cause, Error, MergeCounts};

impl Explorer {
    /// Counts the path that has just run, and gives the verdict to make a test of.
    pub(super) fn unmerge(&mut self, number: usize, verdict: Verdict) -> Result<Verdict, Error> {
        let runner = &mut self.runner;
        (self.samples).extend(
            runner
                .take_samples()
                .into_iter()
                .map(|input| (number, input.into())),
        );
        let Verdict::Finished { outcome, .. } = &verdict else {
            return Ok(verdict);
        };
        runner.statistics.merging += MergeCounts {
            native_paths: runner.has_merged_natively().into(),
            multiplicity: runner.path.state.doublings.exp2(),
            ..MergeCounts::default()
        };
        if !runner.has_native_region() {
            return Ok(verdict);
        }
        let input = runner.path.model().clone();
        let own = runner.follow_alone(&self.tests[number].root, input.clone())?;
        let leaf = |outcome| Leaf::new("", 0, outcome);
        match &own {
            Verdict::Finished { outcome: own, .. } if leaf(own) == leaf(outcome) => {}
            Verdict::Nothing if runner.stop.is_requested() => {
                self.samples.push_front((number, input));
            }
            _ => (runner.statistics).narrow(Cause::ReplayMismatch, "a merged path".into()),
        }
        Ok(own)
    }

    /// Runs an input for a side of a branch within a region if one waits, and says whether it did.
    pub(super) fn try_sample(&mut self) -> Result<bool, Error> {
        let Some((number, input)) = self.samples.pop_front() else {
            return Ok(false);
        };
        self.focus_on(number);
        let before = self.runner.work();
        let verdict = self
            .runner
            .follow_alone(&self.tests[number].root, input.clone())?;
        self.tests[number].spent += PICK_COST + self.runner.work() - before;
        if let Verdict::Finished { hl_path, outcome } = verdict {
            self.finish_path(number, hl_path, outcome);
        } else if self.runner.stop.is_requested() {
            self.samples.push_front((number, input));
        }
        Ok(true)
    }
}
