//! Tickets as plain data, which any worker can turn back into tickets, now or from a disk.
//!
//! The tickets that one path has left share its model, and the model settles nearly all of its
//! decisions. So a parcel is that model, the few decisions that it does not settle, and a byte or so
//! for each ticket.

use crate::path::{Choice, History};
use crate::ticket::{Errand, Ticket};
use chef_expr::{Pool, mix};
use chef_solver::Effort;
use serde::{Deserialize, Serialize};

/// The pending branches of one path, as plain data.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Parcel {
    /// The number of the test.
    pub(crate) test: usize,
    pub(crate) model: Vec<u8>,
    /// The decisions that do not follow from the model, by depth.
    pub(crate) pins: Vec<(u32, Choice)>,
    /// One for each ticket: how many decisions it is past the one before. Never empty.
    pub(crate) steps: Vec<u32>,
    /// The tickets that are no untried branches, by their index.
    pub(crate) errands: Vec<(u32, Mark)>,
    pub(crate) is_on_repeat: bool,
    /// Of all that is decided about on the way. A run that gives the same has the same condition.
    pub(crate) fingerprint: u64,
    /// Whether it is just an input, to be run alone.
    pub(crate) is_sample: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Mark {
    Branch,
    Retry(u32),
    Resume(u64),
}

impl Mark {
    fn of(ticket: &Ticket) -> Mark {
        match ticket.errand {
            Errand::Turn | Errand::Solve => Mark::Branch,
            Errand::Retry(Effort(effort)) => Mark::Retry(effort),
            Errand::Resume(instructions) => Mark::Resume(instructions),
        }
    }
}

impl Parcel {
    /// There must be a ticket, and all must share one model, which puts them on one path.
    pub(crate) fn pack(test: usize, tickets: &[Ticket], pool: &Pool) -> Parcel {
        let mark = |ticket: &Ticket| (ticket.history.depth(), Mark::of(ticket));
        let deepest = tickets.iter().max_by_key(|ticket| mark(ticket));
        let deepest = deepest.expect("a parcel has a ticket");
        let mut marks = Vec::from_iter(tickets.iter().map(mark));
        marks.sort_unstable();

        // The last decision of such a ticket is not the one that the model takes.
        let is_turned = matches!(deepest.errand, Errand::Solve | Errand::Retry(_));
        let taken = deepest.history.decisions().skip(is_turned.into());
        let pinned = taken.filter(|decision| !matches!(decision.choice(), Choice::Is(_)));
        let mut pins = Vec::from_iter(pinned.map(|decision| (decision.depth, decision.choice())));
        pins.reverse();

        let mut depth = 0;
        let steps = (marks.iter()).map(|mark| mark.0 - std::mem::replace(&mut depth, mark.0));
        let errands = (0..).zip(marks.iter().map(|mark| mark.1));
        Parcel {
            test,
            model: deepest.model.bytes().to_vec(),
            pins,
            steps: steps.collect(),
            errands: errands.filter(|errand| errand.1 != Mark::Branch).collect(),
            is_on_repeat: deepest.place.is_on_repeat,
            fingerprint: fingerprint(&deepest.history, pool),
            is_sample: false,
        }
    }

    pub(crate) fn of_sample(test: usize, model: &[u8]) -> Parcel {
        Parcel {
            test,
            model: model.to_vec(),
            steps: vec![0],
            is_sample: true,
            ..Parcel::default()
        }
    }

    pub(crate) fn is_sound(&self) -> bool {
        let is_listed = |errand: &(u32, Mark)| (errand.0 as usize) < self.steps.len();
        !self.steps.is_empty() && self.errands.iter().all(is_listed)
    }

    /// How many pending branches it holds.
    pub fn tickets(&self) -> u64 {
        self.steps.len() as u64
    }

    /// The depth and the kind of each ticket, the shallowest first.
    pub(crate) fn marks(&self) -> Vec<(u32, Mark)> {
        let mut depth = 0;
        let mut marks = Vec::from_iter(self.steps.iter().map(|step| {
            depth += step;
            (depth, Mark::Branch)
        }));
        for &(index, mark) in &self.errands {
            marks[index as usize].1 = mark;
        }
        marks
    }
}

/// Values are left out: the model and the pins settle them.
pub(crate) fn fingerprint(history: &History, pool: &Pool) -> u64 {
    let subjects = history.decisions().map(|decision| decision.subject);
    subjects.fold(0, |hash, subject| mix(hash, pool.fingerprint(subject)))
}
