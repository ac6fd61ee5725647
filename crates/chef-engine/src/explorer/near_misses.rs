//! Runs an input that meets a ticket's own condition but not all those before it, when the solver
//! has found nothing better. Most of those concern the interpreter alone, such as how a sum was
//! rounded, so the input often takes the branch that was wanted. The ticket stays pending.

use super::{Explorer, PICK_COST};
use crate::Error;
use crate::runner::Verdict;
use crate::ticket::{Place, Ticket};
use chef_expr::Model;
use std::rc::Rc;

/// Pending tickets cover a near miss's path already. So that a run still ends, one that gives no
/// test leaves only so many tickets at each branch, ever.
const TICKETS_AT_A_BRANCH: u8 = 3;

impl Explorer {
    /// `aim` is the place of the ticket. Returns the work that the run took.
    pub(super) fn try_near_miss(
        &mut self,
        number: usize,
        model: Model,
        aim: Place,
    ) -> Result<u64, Error> {
        let before = self.runner.work();
        let verdict = self.runner.explore(Ticket {
            model: Rc::new(model),
            ..self.tests[number].root.clone()
        })?;
        if let Verdict::Finished { hl_path, outcome } = verdict {
            self.finish_path(number, hl_path, outcome);
        }
        let (test, is_test) = (&mut self.tests[number], self.found.is_some());
        let mut has_arrived = false;
        self.runner.new_tickets.retain(|ticket| {
            has_arrived |= ticket.place.hl_node == aim.hl_node;
            has_arrived && ticket.is_fresh() && {
                let left = test
                    .near_miss_tickets
                    .entry(ticket.place.branch())
                    .or_default();
                *left = left.saturating_add(1);
                is_test || *left <= TICKETS_AT_A_BRANCH
            }
        });
        let work = PICK_COST + self.runner.work() - before;
        test.spent += work;
        self.admit(number, !is_test);
        Ok(work)
    }
}
