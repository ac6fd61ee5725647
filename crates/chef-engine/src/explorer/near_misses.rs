//! Runs an input that meets a ticket's own condition but not all those before it, when the solver
//! has found nothing better. Most of those concern the interpreter alone, such as how a sum was
//! rounded, so the input often takes the branch that was wanted. The ticket stays pending.

use super::{Explorer, PICK_COST};
use crate::Error;
use crate::runner::Verdict;
use crate::search::Lesson;
use crate::ticket::{Place, Ticket};
use chef_expr::Model;
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// Pending tickets cover a near miss's path already. So that a run still ends, one that gives no
/// test leaves only so many tickets at each branch, ever.
const TICKETS_AT_A_BRANCH: u8 = 3;

/// An infeasible ticket gives no near miss until so much work has given no test.
const BARREN_WORK: u64 = 100_000_000;
/// Nor after so many have, at its branch.
const REFUTATIONS_AT_A_BRANCH: u8 = 8;

/// What one test knows of its near misses.
#[derive(Default)]
pub(super) struct NearMisses {
    /// By branch: how many tickets near misses have come to there.
    tickets: FxHashMap<u64, u8>,
    /// By branch: how many of its picks have failed, or the most once one has not.
    refutations: FxHashMap<u64, u8>,
    barren_work: u64,
}

impl NearMisses {
    /// Whether to seek one even if the ticket is infeasible. A branch that no ticket has got through
    /// may be shut only by an earlier decision, which the near miss then makes anew.
    pub fn is_optimistic(&self, place: &Place) -> bool {
        let refutations = || self.refutations.get(&place.branch()).copied().unwrap_or(0);
        self.barren_work >= BARREN_WORK && refutations() < REFUTATIONS_AT_A_BRANCH
    }

    pub fn note_pick(&mut self, place: &Place, has_run: bool, lesson: Lesson) {
        let is_barren = self.barren_work >= BARREN_WORK;
        self.barren_work = match lesson.is_test {
            true => 0,
            false => self.barren_work + lesson.work,
        };
        let count = self.refutations.entry(place.branch()).or_default();
        *count = count.saturating_add(if has_run { u8::MAX } else { is_barren.into() });
    }
}

impl Explorer {
    /// `aim` is the place of the ticket. Returns the work that the run took.
    pub(super) fn try_near_miss(
        &mut self,
        number: usize,
        model: Model,
        aim: Place,
    ) -> Result<u64, Error> {
        let before = self.runner.work();
        let (model, root) = (Rc::new(model), &self.tests[number].root);
        let mut verdict = self.runner.explore(Ticket {
            model: model.clone(),
            ..root.clone()
        })?;
        // Each of its tickets would repeat many paths.
        if self.runner.has_native_region() {
            self.runner.new_tickets.clear();
            verdict = self.runner.follow_alone(root, model)?;
        }
        if let Verdict::Finished { hl_path, outcome } = verdict {
            self.finish_path(number, hl_path, outcome);
        }
        let (test, is_test) = (&mut self.tests[number], self.found.is_some());
        let mut has_arrived = false;
        self.runner.new_tickets.retain(|ticket| {
            has_arrived |= ticket.place.hl_node == aim.hl_node;
            has_arrived && ticket.is_fresh() && {
                let counts = &mut test.near_misses.tickets;
                let left = counts.entry(ticket.place.branch()).or_default();
                *left = left.saturating_add(1);
                is_test || *left <= TICKETS_AT_A_BRANCH
            }
        });
        let work = PICK_COST + self.runner.work() - before;
        test.spent += work;
        self.levy(aim, work);
        self.admit(number, !is_test);
        Ok(work)
    }
}
