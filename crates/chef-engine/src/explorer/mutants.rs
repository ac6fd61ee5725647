//! Runs mutants of earlier inputs from the start, beside the search. A ticket keeps every decision
//! before its own, so changing an early decision of a rare input while keeping the later ones is
//! slow by tickets alone. Pending tickets cover a mutant's path already, so it leaves one only at a
//! branch that no path has come to.

use super::{Explorer, PICK_COST};
use crate::runner::Verdict;
use crate::search::Lesson;
use crate::ticket::Ticket;
use crate::{Error, Optimization, Options};
use std::rc::Rc;

/// A test has no mutants before so many picks, so a small one runs each path once.
const PLAIN_PICKS: u64 = 3000;
/// Tickets may be charged this many times what mutants are.
const TICKETS_SHARE: u64 = 3;
/// Once so many picks in a row have given no test, the two get the same.
const BARREN_PICKS: u64 = 2000;

/// Shares one test's work between tickets and mutants.
pub(super) struct MutantShare {
    is_on: bool,
    picks: u64,
    barren_picks: u64,
    earned: u64,
    spent: u64,
}

impl MutantShare {
    pub fn new(options: &Options) -> MutantShare {
        MutantShare {
            // A profile blames each repeat on a fork, and a mutant comes from none.
            is_on: options.uses(Optimization::Mutants) && !options.profile,
            picks: 0,
            barren_picks: 0,
            earned: 0,
            spent: 0,
        }
    }

    pub fn note_pick(&mut self, lesson: Lesson) {
        self.picks += 1;
        self.barren_picks = (self.barren_picks + 1) * u64::from(!lesson.is_test);
        if self.is_on && self.picks > PLAIN_PICKS {
            self.earned += match self.barren_picks < BARREN_PICKS {
                true => lesson.price() / TICKETS_SHARE,
                false => lesson.price(),
            };
        }
    }
}

impl Explorer {
    /// Runs a mutant if one is due, and says whether it did.
    pub(super) fn try_mutant(&mut self, number: usize) -> Result<bool, Error> {
        let test = &self.tests[number];
        let is_due = test.mutants.spent < test.mutants.earned;
        let Some(model) = is_due.then(|| self.runner.mutant()).flatten() else {
            return Ok(false);
        };
        let before = self.runner.work();
        let ticket = Ticket {
            model: Rc::new(model),
            ..test.root.clone()
        };
        let as_scout = test.scouts.is_due(test.frontier.untried());
        self.focus_on(number);
        let verdict = self.runner.explore_aside(ticket, as_scout)?;
        let work = PICK_COST + self.runner.work() - before;
        if let Verdict::Finished { hl_path, outcome } = verdict {
            self.finish_path(number, hl_path, outcome);
        }
        let (test, is_test) = (&mut self.tests[number], self.found.is_some());
        test.spent += work;
        test.mutants.spent += Lesson { is_test, work }.price();
        self.runner.learn(is_test);
        self.admit(number, !is_test);
        Ok(true)
    }
}
