//! Tickets leave an explorer, and come to it, as parcels.

use super::{Explorer, PICK_COST};
use crate::parcel::Parcel;
use crate::path::live_decisions;
use crate::runner::Unpacked;
use crate::ticket::{Errand, Ticket};
use crate::{Error, TestCase};
use chef_expr::Model;
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;
use std::slice::from_ref;

/// What a ticket takes, with its share of a model and its entries in the searchers.
const TICKET_BYTES: usize = 320;
/// What a decision takes, with its share of the checkpoints that have been dropped.
const DECISION_BYTES: usize = 96;
/// The costly tickets past these go to the disk, or each successor would inherit more.
const MOST_COSTLY_PARCELS: usize = 1000;

/// All the work that an explorer held.
#[derive(Default)]
pub(crate) struct Estate {
    /// What it was in the middle of.
    pub in_hand: Option<Parcel>,
    /// Enough for another to go on from every branch of the program.
    pub choice: Vec<Parcel>,
    pub rest: Vec<Parcel>,
    /// A test that it had yet to hand over.
    pub test: Option<TestCase>,
}

fn by_path(tickets: &[Ticket]) -> impl Iterator<Item = &[Ticket]> {
    tickets.chunk_by(|a, b| Rc::ptr_eq(&a.model, &b.model))
}

/// Those that share a model have one number, and come together.
fn numbered_by_path<'a>(tickets: impl Iterator<Item = &'a Ticket>) -> Vec<(usize, &'a Ticket)> {
    let mut numbers = FxHashMap::default();
    let mut numbered = Vec::from_iter(tickets.map(|ticket| {
        let next = numbers.len();
        (
            *numbers.entry(Rc::as_ptr(&ticket.model)).or_insert(next),
            ticket,
        )
    }));
    numbered.sort_by_key(|(number, _)| *number);
    numbered
}

impl Explorer {
    /// The share of the memory for tickets that is taken.
    pub(super) fn fullness(&self) -> f64 {
        let tickets = self.resident() - self.seeds_left();
        let bytes = tickets * TICKET_BYTES + live_decisions() * DECISION_BYTES;
        bytes as f64 / self.frontier_bytes as f64
    }

    /// Takes the runner's new tickets in. Those that the frontier has no room for are folded.
    pub(super) fn admit(&mut self, number: usize, is_on_repeat: bool) {
        if self
            .seedbed
            .take_in(&mut self.runner.new_tickets, is_on_repeat)
        {
            return;
        }
        let fullness = self.fullness();
        let (frontier, mut refused) = (&mut self.tests[number].frontier, Vec::new());
        for mut ticket in self.runner.new_tickets.drain(..) {
            self.runner.watch.look(&ticket.model);
            ticket.place.is_on_repeat |= is_on_repeat;
            match frontier.has_room_for(&ticket, fullness, &self.runner.coverage.cfg) {
                true => frontier.push(ticket),
                false => refused.push(ticket),
            }
        }
        let pack = |tickets| Parcel::pack(number, tickets, &self.runner.path.pool);
        self.folded.extend(by_path(&refused).map(pack));
    }

    /// Gives up a ticket, but never the last. Costly ones go only if `is_needed`.
    pub(crate) fn lend(&mut self, is_needed: bool) -> Option<Parcel> {
        if self.resident() < 2 {
            return None;
        }
        let (number, ticket) = (0..self.tests.len()).find_map(|_| {
            self.last_lender = (self.last_lender + 1) % self.tests.len();
            let frontier = &mut self.tests[self.last_lender].frontier;
            let cfg = &mut self.runner.coverage.cfg;
            let ticket = frontier.lend(is_needed, &mut self.random, cfg)?;
            Some((self.last_lender, ticket))
        })?;
        self.in_hand = Some((number, ticket.clone()));
        self.runner.watch.look(&ticket.model);
        let parcel = Parcel::pack(number, &[ticket], &self.runner.path.pool);
        self.in_hand = None;
        Some(parcel)
    }

    /// The first of the parcel's untried branches is the next to be explored.
    pub(crate) fn unpack(&mut self, parcel: &Parcel) -> Result<Unpacked, Error> {
        if parcel.test >= self.tests.len() {
            return Ok(Unpacked::Mismatch);
        }
        if parcel.is_sample {
            let input = Model::from_bytes(parcel.model.clone());
            self.samples.push_back((parcel.test, input.into()));
            return Ok(Unpacked::Tickets);
        }
        self.focus_on(parcel.test);
        let test = &mut self.tests[parcel.test];
        let before = self.runner.work();
        let unpacked = self.runner.unpack(&test.root, parcel)?;
        test.spent += PICK_COST + self.runner.work() - before;
        let tickets = &mut self.runner.new_tickets;
        let first = (tickets.iter()).position(|ticket| matches!(ticket.errand, Errand::Turn));
        if let Some(index) = first.filter(|_| self.next.is_none()) {
            let mut ticket = tickets.remove(index);
            ticket.place.is_on_repeat = parcel.is_on_repeat;
            self.next = Some((parcel.test, ticket));
        }
        self.admit(parcel.test, parcel.is_on_repeat);
        Ok(unpacked)
    }

    /// Shows `take` a copy of all its work, for as long as that says to go on. It is told which
    /// parcels are [choice](Estate::choice). This reads only tickets and finished expressions, so it
    /// works after a panic too.
    pub(crate) fn pack_all(&self, mut take: impl FnMut(Parcel, bool) -> bool) {
        let pool = &self.runner.path.pool;
        let next = (self.next.iter()).map(|next| Parcel::pack(next.0, from_ref(&next.1), pool));
        let samples = self.samples.iter().chain(&self.seedbed.fitted);
        let samples = samples.map(|(test, input)| Parcel::of_sample(*test, input.bytes()));
        let folded = self.folded.iter().map(|parcel| (parcel.clone(), false));
        let mut loose = next.chain(samples).map(|it| (it, true)).chain(folded);
        if !loose.all(|(parcel, is_choice)| take(parcel, is_choice)) {
            return;
        }
        let mut choices = usize::from(self.next.is_some());
        for (number, test) in self.tests.iter().enumerate() {
            let mut branches = FxHashSet::default();
            let tickets = test.frontier.tickets().chain(self.seedbed.tickets(number));
            for path in numbered_by_path(tickets).chunk_by(|a, b| a.0 == b.0) {
                let tickets = Vec::from_iter(path.iter().map(|(_, ticket)| Ticket::clone(ticket)));
                let mut is_choice = false;
                for ticket in &tickets {
                    let is_costly = !ticket.is_fresh() && choices < MOST_COSTLY_PARCELS;
                    is_choice |= branches.insert(ticket.place.branch()) || is_costly;
                }
                choices += usize::from(is_choice);
                if !take(Parcel::pack(number, &tickets, pool), is_choice) {
                    return;
                }
            }
        }
    }

    /// Gives up all its work, without the help of a searcher.
    pub(crate) fn evacuate(&mut self) -> Estate {
        let pack = |(test, ticket)| Parcel::pack(test, &[ticket], &self.runner.path.pool);
        let mut estate = Estate {
            in_hand: self.in_hand.take().map(pack),
            test: self.found.take(),
            ..Estate::default()
        };
        self.pack_all(|parcel, is_choice| {
            match is_choice {
                true => estate.choice.push(parcel),
                false => estate.rest.push(parcel),
            }
            true
        });
        self.next = None;
        self.samples.clear();
        self.folded.clear();
        self.seedbed = Default::default();
        self.tests.iter_mut().for_each(|test| test.frontier.clear());
        estate
    }

    /// Takes up the whole search.
    pub(crate) fn add_roots(&mut self) {
        for test in &mut self.tests {
            test.frontier.push(test.root.clone());
        }
    }

    /// The whole search.
    pub(crate) fn roots(&self) -> Vec<Parcel> {
        let (tests, pool) = (self.tests.iter().enumerate(), &self.runner.path.pool);
        (tests.map(|(number, test)| Parcel::pack(number, from_ref(&test.root), pool))).collect()
    }

    /// Whether to replace it for the size of its pool. Suspended paths then run again from their last
    /// decision, so one must end first, or none ever might.
    pub(crate) fn is_overgrown(&self, most_bytes: usize) -> bool {
        let has_suspended = || self.tests.iter().any(|test| test.frontier.has_suspended());
        self.runner.path.pool.heap_bytes() > most_bytes
            && (self.has_ended_long_path || !has_suspended())
    }
}
