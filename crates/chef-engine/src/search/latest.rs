//! Bursts of picks from the tickets that were left last. Their paths are nearly over, their checkpoints are at hand and
//! their code is in the host's caches, so they cost a fraction of what others do.

use super::record::Record;
use super::{Lesson, TicketId};
use rand::Rng;
use rand::rngs::SmallRng;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

const MOST_TICKETS: usize = 32;
/// A burst waits until it may do this much work, and may do no more.
const BURST: u64 = 10_000_000;

#[derive(Default)]
pub(super) struct Latest {
    /// Each with its branch, the latest last.
    tickets: VecDeque<(TicketId, u64)>,
    /// By branch.
    records: FxHashMap<u64, Record>,
    /// The branch of the latest pick, while a burst is under way.
    chosen: Option<u64>,
    /// Bursts may do as much work as other picks have done.
    credit: u64,
}

impl Latest {
    pub fn add(&mut self, ticket: TicketId, branch: u64) {
        if self.tickets.len() == MOST_TICKETS {
            self.tickets.pop_front();
        }
        self.tickets.push_back((ticket, branch));
    }

    /// `None` between bursts. Forgets most tickets whose branch has stopped giving tests.
    pub fn choose(&mut self, random: &mut SmallRng) -> Option<TicketId> {
        let least_credit = if self.chosen.take().is_some() {
            1
        } else {
            BURST / 2
        };
        if self.credit < least_credit {
            return None;
        }
        loop {
            let (ticket, branch) = self.tickets.pop_back()?;
            let record = self.records.get(&branch).copied().unwrap_or_default();
            if random.random::<f32>() < record.promise() {
                self.chosen = Some(branch);
                return Some(ticket);
            }
        }
    }

    pub fn remove(&mut self, ticket: TicketId) {
        self.tickets.retain(|entry| entry.0 != ticket);
    }

    /// Says what came of the latest pick, whoever chose it.
    pub fn learn(&mut self, lesson: Lesson) {
        let Some(branch) = self.chosen else {
            self.credit = (self.credit + lesson.work).min(BURST);
            return;
        };
        self.records.entry(branch).or_default().learn(lesson);
        self.credit = self.credit.saturating_sub(lesson.price());
    }
}
