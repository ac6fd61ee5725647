//! Takes a copy of all pending work while the search goes on.
//!
//! Each worker hands in its own between two steps, and from then on takes nothing from the exchange,
//! so no parcel can slip past. The last adds the exchange. A worker in a long query thus holds up
//! only those that run out of work.

use super::Crew;
use crate::backlog::{Backlog, Share};
use crate::hl_tree::lock;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::task::Poll;

/// A seat's part in the search of one build.
pub(super) trait Holder {
    /// A copy of all that it holds, between two turns, with its bytes. `None` if they pass `room`.
    fn copy(&self, room: usize) -> Option<(Share, usize)>;
}

#[derive(Default)]
pub(super) struct Census {
    /// Whether the phase asks something of the workers.
    is_open: AtomicBool,
    roll: Mutex<Roll>,
}

#[derive(Default)]
struct Roll {
    /// The seats whose workers have joined and not left.
    present: BTreeSet<usize>,
    /// Those that the phase waits for.
    awaited: BTreeSet<usize>,
    phase: Phase,
    /// By seat and build. `None` if there was no room.
    returns: BTreeMap<usize, Option<(Vec<Share>, usize)>>,
}

impl Roll {
    fn bytes(&self) -> usize {
        self.returns.values().flatten().map(|own| own.1).sum()
    }
}

#[derive(Default)]
enum Phase {
    #[default]
    Idle,
    Counting,
    /// A path may have been taken for a repeat of a test that another worker had yet to hand over.
    /// So the result waits until each has begun another step.
    Settling(Option<Backlog>),
    /// A worker has left, and the returns are those of leavers.
    Closing,
}

impl Crew {
    /// Asks for a copy of all pending work, which [`Crew::census`] gives. The search goes on, and
    /// with one worker just as it would have.
    pub fn call_census(&self) {
        let mut roll = lock(&self.census.roll);
        if matches!(roll.phase, Phase::Idle) && !roll.present.is_empty() {
            (roll.phase, roll.awaited) = (Phase::Counting, roll.present.clone());
            self.census.is_open.store(true, SeqCst);
        }
    }

    /// The copy that was called for. With the tests that workers have returned by now, it accounts
    /// for the whole search. `None` if it would pass [`Options::backlog_bytes`](crate::Options), or
    /// if a worker has left.
    pub fn census(&self) -> Poll<Option<Backlog>> {
        // The last worker holds the lock while it copies the exchange.
        let Ok(mut roll) = self.census.roll.try_lock() else {
            return Poll::Pending;
        };
        let is_settled = roll.awaited.is_empty();
        match &mut roll.phase {
            Phase::Idle | Phase::Closing => Poll::Ready(None),
            Phase::Settling(backlog) if is_settled => {
                let backlog = backlog.take();
                roll.phase = Phase::Idle;
                self.census.is_open.store(false, SeqCst);
                Poll::Ready(backlog)
            }
            _ => Poll::Pending,
        }
    }

    /// All that was pending when the workers [left](super::Worker::leave). `None` if one has not,
    /// or if it would pass [`Options::backlog_bytes`](crate::Options).
    pub fn take_backlog(&self) -> Option<Backlog> {
        let mut roll = self.census.roll.try_lock().ok()?;
        let is_whole = matches!(roll.phase, Phase::Closing) && roll.present.is_empty();
        (is_whole && !roll.returns.is_empty()).then(|| self.compile(&mut roll))?
    }

    pub(super) fn enrol(&self, seat: usize) {
        lock(&self.census.roll).present.insert(seat);
    }

    /// Comes before each step. Returns whether the worker may use the exchange in it.
    pub(super) fn attend(&self, seat: usize, hands: &[impl Holder]) -> bool {
        if !self.census.is_open.load(SeqCst) {
            return true;
        }
        let mut roll = lock(&self.census.roll);
        if matches!(roll.phase, Phase::Counting) && roll.awaited.contains(&seat) {
            let taken = roll.bytes();
            drop(roll);
            let own = self.copy(hands, taken);
            roll = lock(&self.census.roll);
            if matches!(roll.phase, Phase::Counting) {
                roll.returns.insert(seat, own);
            }
        }
        self.tick_off(&mut roll, seat);
        !matches!(roll.phase, Phase::Counting)
    }

    /// For a worker that takes no more steps. One without hands has left its work to the others.
    pub(super) fn sign_off(&self, seat: usize, hands: &[impl Holder]) {
        let roll = lock(&self.census.roll);
        let taken = matches!(roll.phase, Phase::Closing).then(|| roll.bytes());
        drop(roll);
        let own = (!hands.is_empty()).then(|| self.copy(hands, taken.unwrap_or(0)));
        let mut roll = lock(&self.census.roll);
        roll.present.remove(&seat);
        let Some(own) = own else {
            return self.tick_off(&mut roll, seat);
        };
        if !matches!(
            std::mem::replace(&mut roll.phase, Phase::Closing),
            Phase::Closing
        ) {
            roll.returns.clear();
            self.census.is_open.store(false, SeqCst);
        }
        roll.returns.insert(seat, own);
    }

    fn tick_off(&self, roll: &mut Roll, seat: usize) {
        roll.awaited.remove(&seat);
        if matches!(roll.phase, Phase::Counting) && roll.awaited.is_empty() {
            roll.phase = Phase::Settling(self.compile(roll));
            roll.awaited = &roll.present - &BTreeSet::from([seat]);
        }
    }

    /// Other seats have `taken` some of the room.
    fn copy(&self, hands: &[impl Holder], taken: usize) -> Option<(Vec<Share>, usize)> {
        let room = self.options.backlog_bytes.checked_sub(taken)?;
        let (mut shares, mut bytes) = (Vec::new(), 0);
        for hand in hands {
            let (share, more) = hand.copy(room - bytes)?;
            shares.push(share);
            bytes += more;
        }
        Some((shares, bytes))
    }

    fn compile(&self, roll: &mut Roll) -> Option<Backlog> {
        let mut returns = std::mem::take(&mut roll.returns);
        let (mut backlog, mut room) = (Backlog::default(), self.options.backlog_bytes);
        for (number, seat) in self.seats.iter().enumerate() {
            // A worker that was not asked holds nothing, but may have counted something.
            let published = || {
                let share = |statistics| Share {
                    statistics,
                    ..Share::default()
                };
                let builds = lock(&seat.statistics).clone();
                Some((builds.into_iter().map(share).collect(), 0))
            };
            let (shares, bytes) = returns.remove(&number).unwrap_or_else(published)?;
            room = room.checked_sub(bytes)?;
            for (build, own) in shares.into_iter().enumerate() {
                let share = backlog.share(build);
                share.choice.0.extend(own.choice.0);
                share.rest.0.extend(own.rest.0);
                share.statistics = own.statistics.plus(std::mem::take(&mut share.statistics));
            }
        }
        for (build, exchange) in self.exchanges.iter().enumerate() {
            let share = backlog.share(build);
            room = exchange.copy_to(share, room)?;
            let sum = std::mem::take(&mut share.statistics).plus(self.past[build].clone());
            share.statistics = crate::Statistics {
                hl_paths: 0,
                pending: 0,
                ..sum
            };
        }
        backlog.share(0).statistics.deaths = lock(&self.obituary).causes.clone();
        backlog.edges = self.discoveries.edges();
        Some(backlog)
    }
}
