//! Takes a ticket's path to its end with concrete values.

use super::{Runner, Verdict};
use crate::Error;
use crate::ticket::{Errand, Place, Ticket};
use chef_vm::Slot;

impl Runner {
    /// As [`Runner::explore`], but the only ticket left is this one, marked as scouted. A path that
    /// reaches new code, or does not end, runs again as usual.
    pub fn scout(&mut self, ticket: Ticket) -> Result<Verdict, Error> {
        let known_code = self.coverage.cfg.size();
        self.is_scouting = true;
        let verdict = self.explore(ticket.clone());
        self.is_scouting = false;
        if !std::mem::take(&mut self.is_aside) {
            return verdict;
        }
        let verdict = verdict?;
        if matches!(verdict, Verdict::Finished { .. }) && self.coverage.cfg.size() == known_code {
            let place = Place {
                is_scouted: true,
                ..ticket.place
            };
            self.new_tickets.push(Ticket { place, ..ticket });
            return Ok(verdict);
        }
        let ticket = ticket.turned(&mut self.path.pool);
        self.explore(Ticket {
            model: self.path.model().clone(),
            errand: Errand::Resume(ticket.place.instructions),
            ..ticket
        })
    }

    /// Without `log_pc`, a path is known by its symbolic branches.
    pub(super) fn can_scout(&self) -> bool {
        self.is_scouting && self.process.tracked(Slot::PATH_HASH) != 0
    }

    /// Whether the running path is a scout, or a mutant that runs as one.
    pub(super) fn runs_concretely(&self) -> bool {
        self.is_aside && self.can_scout()
    }

    /// Comes right after the restore, and takes the place of the replay.
    pub(super) fn begin_scouting(&mut self) {
        self.is_aside = true;
        self.path.state.junction = None;
        while let Some(history) = self.replay.pop() {
            self.path.advance(history);
        }
        if let Some(decision) = self.path.state.history.last() {
            self.vary(decision.subject);
        }
        self.concretize_machine();
    }
}
