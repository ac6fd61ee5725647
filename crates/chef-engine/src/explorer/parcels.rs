//! Tickets leave an explorer, and come to it, as parcels.

use super::{Explorer, PICK_COST};
use crate::parcel::Parcel;
use crate::path::live_decisions;
use crate::runner::Unpacked;
use crate::ticket::{Errand, Ticket};
use crate::{Cause, Error, TestCase};
use rustc_hash::FxHashSet;
use std::rc::Rc;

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

impl Explorer {
    /// Takes the runner's new tickets in. Those that the frontier has no room for are folded.
    pub(super) fn admit(&mut self, number: usize, is_on_repeat: bool) {
        let bytes = self.resident() * TICKET_BYTES + live_decisions() * DECISION_BYTES;
        let fullness = bytes as f64 / self.frontier_bytes as f64;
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

    /// It reads only tickets and finished expressions, so it works after a panic too.
    pub(crate) fn evacuate(&mut self) -> Estate {
        let pool = &self.runner.path.pool;
        let pack_one = |(test, ticket)| Parcel::pack(test, &[ticket], pool);
        let mut estate = Estate {
            in_hand: self.in_hand.take().map(pack_one),
            choice: Vec::from_iter(self.next.take().map(pack_one)),
            rest: std::mem::take(&mut self.folded),
            test: self.found.take(),
        };
        for (number, test) in self.tests.iter_mut().enumerate() {
            let mut branches = FxHashSet::default();
            for tickets in test.frontier.take_by_path() {
                let mut is_choice = false;
                for ticket in &tickets {
                    let is_costly = !ticket.is_fresh() && estate.choice.len() < MOST_COSTLY_PARCELS;
                    is_choice |= branches.insert(ticket.place.branch()) || is_costly;
                }
                let parcels = match is_choice {
                    true => &mut estate.choice,
                    false => &mut estate.rest,
                };
                parcels.push(Parcel::pack(number, &tickets, pool));
            }
        }
        estate
    }

    /// Counts a parcel that will never be explored.
    pub(crate) fn write_off(&mut self, parcel: &Parcel) {
        let key = (Cause::ReplayMismatch, "moving a pending branch".into());
        *self.runner.statistics.narrowed.entry(key).or_default() += parcel.tickets();
    }

    /// Whether to replace it for the size of its pool. Suspended paths then run again from their last
    /// decision, so one must end first, or none ever might.
    pub(crate) fn is_overgrown(&self, most_bytes: usize) -> bool {
        let has_suspended = || self.tests.iter().any(|test| test.frontier.has_suspended());
        self.runner.path.pool.heap_bytes() > most_bytes
            && (self.has_ended_long_path || !has_suspended())
    }
}
