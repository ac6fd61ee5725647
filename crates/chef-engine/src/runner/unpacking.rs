//! Turns a parcel back into tickets: runs its model from the root as far as its last ticket, and
//! leaves only those that it lists.

use super::{End, Runner};
use crate::Error;
use crate::parcel::{Mark, Parcel, fingerprint};
use crate::path::Choice;
use crate::ticket::{Errand, Ticket};
use chef_expr::{Expr, Model, Width};
use chef_solver::Effort;
use std::rc::Rc;

/// What the run has yet to meet, by depth and the next one last.
pub(super) struct Guide {
    pins: Vec<(u32, Choice)>,
    marks: Vec<(u32, Mark)>,
}

impl Guide {
    pub fn pin_at(&self, depth: u32) -> Option<Choice> {
        self.pins
            .last()
            .filter(|pin| pin.0 == depth)
            .map(|pin| pin.1)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unpacked {
    /// They are the runner's new tickets.
    Tickets,
    /// The run met other decisions than the parcel's own did.
    Mismatch,
    Interrupted,
}

impl Runner {
    pub fn unpack(&mut self, root: &Ticket, parcel: &Parcel) -> Result<Unpacked, Error> {
        let start = Ticket {
            model: Rc::new(Model::from_bytes(parcel.model.clone())),
            ..root.clone()
        };
        let (mut pins, mut marks) = (parcel.pins.clone(), parcel.marks());
        pins.reverse();
        marks.reverse();
        // Only a suspended path can have made no decision.
        while let Some((_, Mark::Resume(instructions))) = marks.pop_if(|mark| mark.0 == 0) {
            let mut ticket = start.clone();
            (ticket.errand, ticket.place.instructions) =
                (Errand::Resume(instructions), instructions);
            self.new_tickets.push(ticket);
        }
        if marks.is_empty() {
            return Ok(Unpacked::Tickets);
        }

        self.guide = Some(Guide { pins, marks });
        let ran = self.explore(start);
        let has_arrived = self.guide.take().is_none();
        ran?;
        if has_arrived
            && fingerprint(&self.path.state.history, &self.path.pool) == parcel.fingerprint
        {
            return Ok(Unpacked::Tickets);
        }
        self.new_tickets.clear();
        Ok(match self.stop.is_requested() {
            true => Unpacked::Interrupted,
            false => Unpacked::Mismatch,
        })
    }

    /// Takes the decision that the parcel's path took about `subject`.
    pub(super) fn guided(&mut self, subject: Expr) -> Result<Option<u64>, End> {
        self.watch.look(self.path.model());
        let depth = self.path.state.history.depth() + 1;
        let guide = self.guide.as_mut().expect("a parcel is being unpacked");
        let choice = match guide.pins.pop_if(|pin| pin.0 == depth) {
            Some((_, choice)) => choice,
            None => Choice::Is(self.path.evaluate(subject)),
        };
        self.decide(subject, choice);
        self.profile_fork(&self.path.state.history.clone());

        while let Some((_, mark)) =
            (self.guide.as_mut()).and_then(|guide| guide.marks.pop_if(|mark| mark.0 == depth))
        {
            self.leave_marked(subject, choice, mark);
        }
        if self.guide.take_if(|guide| guide.marks.is_empty()).is_some() {
            // The parcel's own run has counted what the kernel noticed on the way here.
            self.take_notices();
            return Err(End::Dropped);
        }
        Ok(choice.value())
    }

    fn leave_marked(&mut self, subject: Expr, choice: Choice, mark: Mark) {
        let side = self.path.pool.width(subject) == Width::BOOL && choice == Choice::Is(0);
        self.leave_ticket(self.path.state.history.clone(), Errand::Turn, side);
        let ticket = self.new_tickets.last_mut().expect("it has just been left");
        match mark {
            Mark::Branch => {}
            Mark::Retry(effort) => {
                ticket.history = ticket.history.turned(&mut self.path.pool);
                ticket.errand = Errand::Retry(Effort(effort));
            }
            Mark::Resume(instructions) => {
                ticket.errand = Errand::Resume(instructions);
                ticket.place.instructions = instructions;
            }
        }
    }
}
