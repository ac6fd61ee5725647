//! One worker's part in the search of one build: an explorer, and its dealings with the exchange.
//!
//! Unpacking a parcel costs a run from the root, so each source of parcels gets a fixed share of the
//! work. Shares are counted in work and not in time, which keeps a single job deterministic.

use super::Crew;
use super::census::Holder;
use super::exchange::{Exchange, steal};
use super::spill::Block;
use crate::backlog::Share;
use crate::hl_tree::lock;
use crate::parcel::Parcel;
use crate::runner::Unpacked;
use crate::{Error, Explorer, Optimization, Options, Statistics, Step, TestCase};
use crossbeam_deque::Worker as Deque;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

/// The parcels that a worker keeps ready for thieves, who then need not wait for its path to end.
const STOCK: usize = 2;
/// After unpacking a parcel, a worker explores this many times as long before it takes another from
/// the same source, unless it runs out.
const BEQUEST_PAUSE: u64 = 1;
const SPILL_PAUSE: u64 = 30;
const TRADE_PAUSE: u64 = 100;
/// The same after a trade with a worker that finds tests [`RICHER`] times as fast.
const POOR_TRADE_PAUSE: u64 = 4;
const RICHER: f64 = 1.5;
/// The work after which a source that was empty is tried again.
const RETRY_WORK: u64 = 2_000_000;
/// A worker's yield is taken over about this much of its latest work.
const YIELD_WINDOW: f64 = 2e8;
/// A worker that has sent this many more parcels back than it could use steals no more.
const MOST_MISMATCHES: i64 = 16;

#[derive(Clone, Copy)]
enum Source {
    Bequests,
    Spill,
    Trade,
}

/// A parcel that has left its queue, and still counts as the exchange's.
pub(super) struct Taken {
    pub parcel: Parcel,
    /// The other worker that packed it, if it can be sent back.
    lender: Option<usize>,
    pause: u64,
    /// Whether an earlier crew packed it.
    is_inherited: bool,
}

#[expect(clippy::large_enum_variant, reason = "it is returned, never stored")]
pub(super) enum Turn {
    Test(TestCase),
    Progress,
    /// Others hold all that is left.
    Idle,
    Over,
}

pub(super) struct Hand {
    pub explorer: Box<Explorer>,
    pub options: Options,
    pub seat: usize,
    pub build: usize,
    /// Those of its earlier explorers, and its own times.
    pub past: Statistics,
    pub in_hand: Option<Taken>,
    /// Folded tickets on their way to the spill.
    pub block: Block,
    pub is_holding: bool,
    pub is_idle: bool,
    pub stock: Deque<Parcel>,
    random: SmallRng,
    /// All that it has spent on exploring, and the amount at which each [`Source`] is due.
    pub work: u64,
    due: [u64; 3],
    recent_tests: f64,
    mismatches: i64,
}

impl Hand {
    pub fn new(crew: &Crew, seat: usize, build: usize, options: Options) -> Result<Hand, Error> {
        let (launch, discoveries) = (&crew.launches[build], crew.discoveries.clone());
        let has_roots = seat == 0 && !crew.is_resumed;
        Ok(Hand {
            explorer: Box::new(Explorer::join(launch, &options, discoveries, has_roots)?),
            seat,
            build,
            past: Statistics::default(),
            in_hand: None,
            block: Block::default(),
            is_holding: seat == 0,
            is_idle: false,
            stock: crew.exchanges[build].stalls[seat].take_deque(),
            random: SmallRng::seed_from_u64(options.seed),
            options,
            work: 0,
            due: [0; 3],
            recent_tests: 0.0,
            mismatches: 0,
        })
    }

    /// While a census is under way, a worker that it has counted must not `trade`.
    pub fn turn(&mut self, crew: &Crew, trades: bool) -> Result<Turn, Error> {
        let exchange = &crew.exchanges[self.build];
        let is_empty = self.explorer.resident() == 0;
        if is_empty && !trades {
            return Ok(Turn::Idle);
        }
        // A successor has the seeds that are left.
        if !is_empty && !std::mem::replace(&mut self.is_holding, true) {
            exchange.hold();
        }
        if trades && (is_empty || self.due.iter().any(|&due| due <= self.work)) {
            self.take_in(exchange, is_empty)?;
        }
        let mut turn = Turn::Progress;
        if self.explorer.resident() > 0 {
            let before = self.explorer.work();
            let step = self.explorer.step()?;
            let work = self.explorer.work() - before;
            self.work += work;
            self.recent_tests /= 1.0 + work as f64 / YIELD_WINDOW;
            if let Step::Test(test) = step {
                self.recent_tests += 1.0;
                // It is safe there from a death in what follows.
                self.explorer.found = Some(test);
            }
        } else if self.block.tickets == 0 && !self.is_holding {
            turn = if exchange.is_over() {
                Turn::Over
            } else {
                Turn::Idle
            };
        }
        exchange.set_idle(&mut self.is_idle, matches!(turn, Turn::Idle));
        if trades {
            self.give_out(crew);
        }
        Ok(self.explorer.found.take().map_or(turn, Turn::Test))
    }

    fn take_in(&mut self, exchange: &Exchange, is_empty: bool) -> Result<(), Error> {
        for source in [Source::Bequests, Source::Trade, Source::Spill] {
            if !is_empty && self.due[source as usize] > self.work {
                continue;
            }
            let began = Instant::now();
            self.in_hand = self.take(exchange, source, is_empty)?;
            if !self.is_idle {
                self.past.times.queues += began.elapsed();
            }
            let pause = self.unpack(exchange)?;
            self.due[source as usize] = self.work + pause.unwrap_or(RETRY_WORK);
            if pause.is_some() {
                break;
            }
        }
        Ok(())
    }

    fn take(
        &mut self,
        exchange: &Exchange,
        source: Source,
        is_empty: bool,
    ) -> Result<Option<Taken>, Error> {
        let (parcel, pause) = match source {
            Source::Bequests => {
                let own = steal(|| exchange.stalls[self.seat].returns.steal());
                let parcel = own.or_else(|| steal(|| exchange.bequests.steal()));
                (parcel, BEQUEST_PAUSE)
            }
            Source::Spill => (exchange.unspill()?, SPILL_PAUSE),
            Source::Trade if is_empty => return Ok(self.take_from_anyone(exchange)),
            Source::Trade => return Ok(self.trade(exchange)),
        };
        let is_inherited = parcel.is_none();
        let parcel = match parcel {
            None => exchange.inherit(matches!(source, Source::Bequests))?,
            own => own,
        };
        Ok(parcel.map(|parcel| Taken {
            parcel,
            lender: None,
            pause,
            is_inherited,
        }))
    }

    fn take_from(&self, exchange: &Exchange, seat: usize, pause: u64) -> Option<Taken> {
        let stall = &exchange.stalls[seat];
        let is_closed = stall.is_closed.load(Relaxed);
        let lender = (seat != self.seat && !is_closed).then_some(seat);
        if lender.is_some() && self.mismatches >= MOST_MISMATCHES {
            return None;
        }
        let returned = || is_closed.then(|| steal(|| stall.returns.steal()))?;
        Some(Taken {
            parcel: steal(|| stall.stock.steal()).or_else(returned)?,
            lender,
            pause,
            is_inherited: false,
        })
    }

    fn take_from_anyone(&self, exchange: &Exchange) -> Option<Taken> {
        let count = exchange.stalls.len();
        let mut seats = (0..count).map(|offset| (self.seat + offset) % count);
        seats.find_map(|seat| self.take_from(exchange, seat, TRADE_PAUSE))
    }

    /// Takes the pick of a random worker, so that no worker is stuck with a poor part of the tree,
    /// and no stock waits for ever.
    fn trade(&mut self, exchange: &Exchange) -> Option<Taken> {
        exchange.stalls[self.seat].set_recent_yield(self.recent_tests);
        let count = exchange.stalls.len();
        if count == 1 || !self.options.uses(Optimization::Trading) {
            return None;
        }
        let other = (self.seat + self.random.random_range(1..count)) % count;
        let pause = match exchange.stalls[other].recent_yield() > RICHER * self.recent_tests {
            true => POOR_TRADE_PAUSE,
            false => TRADE_PAUSE,
        };
        (self.take_from(exchange, other, pause))
            .or_else(|| self.take_from(exchange, self.seat, TRADE_PAUSE))
    }

    /// Returns the pause that the parcel in hand calls for, if there is one.
    fn unpack(&mut self, exchange: &Exchange) -> Result<Option<u64>, Error> {
        let Some(taken) = &self.in_hand else {
            return Ok(None);
        };
        if !std::mem::replace(&mut self.is_holding, true) {
            exchange.hold();
        }
        let (began, before) = (Instant::now(), self.explorer.work());
        let unpacked = self.explorer.unpack(&taken.parcel)?;
        let taken = self.in_hand.take().expect("it is still in hand");
        match (unpacked, taken.lender) {
            (Unpacked::Tickets, _) => {
                self.past.parcels.moved += 1;
                self.mismatches = (self.mismatches - 1).max(0);
                exchange.count_out(taken.parcel.tickets());
            }
            (Unpacked::Interrupted, _) if taken.is_inherited => {
                lock(&exchange.heritage).put_back(&taken.parcel);
            }
            (Unpacked::Mismatch, _) if taken.is_inherited => {
                let (dropped, is_first) = lock(&exchange.heritage).void();
                if is_first {
                    self.explorer.add_roots();
                }
                exchange.count_out(dropped + taken.parcel.tickets());
            }
            (Unpacked::Interrupted, _) => exchange.bequests.push(taken.parcel),
            (Unpacked::Mismatch, Some(lender)) => {
                self.past.parcels.returned += 1;
                self.mismatches += 1;
                exchange.stalls[lender].returns.push(taken.parcel);
            }
            (Unpacked::Mismatch, None) => match &exchange.misfits {
                Some(misfits) => misfits.push(taken.parcel),
                None => {
                    self.past.write_off(&taken.parcel);
                    exchange.count_out(taken.parcel.tickets());
                }
            },
        }
        self.past.times.moving += began.elapsed();
        Ok(Some(taken.pause * (self.explorer.work() - before)))
    }

    fn give_out(&mut self, crew: &Crew) {
        let exchange = &crew.exchanges[self.build];
        while let Some(parcel) = self.explorer.folded.pop() {
            self.past.parcels.folded += 1;
            self.fold(exchange, &parcel);
        }
        let idle = exchange.idle.load(Relaxed);
        while crew.seats.len() > 1 && self.stock.len() < STOCK + idle {
            let Some(parcel) = self.explorer.lend(self.stock.len() < idle) else {
                break;
            };
            let began = Instant::now();
            exchange.count_in(parcel.tickets());
            self.stock.push(parcel);
            exchange.stalls[self.seat].set_recent_yield(self.recent_tests);
            self.past.times.queues += began.elapsed();
        }
        if self.explorer.resident() == 0 {
            self.let_go(crew);
        }
    }

    pub fn fold(&mut self, exchange: &Exchange, parcel: &Parcel) {
        self.block.push(parcel);
        if self.block.is_full() {
            let began = Instant::now();
            exchange.spill(std::mem::take(&mut self.block));
            self.past.times.queues += began.elapsed();
        }
    }

    /// For an empty explorer. It publishes first, so whoever sees the end sees all that was counted.
    pub fn let_go(&mut self, crew: &Crew) {
        if std::mem::take(&mut self.is_holding) {
            let exchange = &crew.exchanges[self.build];
            exchange.spill(std::mem::take(&mut self.block));
            self.publish(crew);
            exchange.release();
        }
    }

    pub fn publish(&self, crew: &Crew) {
        let mut statistics = self.past.clone().plus(self.explorer.statistics());
        statistics.pending += self.block.tickets;
        lock(&crew.seats[self.seat].statistics)[self.build] = statistics;
    }
}

impl Holder for Hand {
    fn copy(&self, room: usize) -> Option<(Share, usize)> {
        let (mut share, mut bytes) = (Share::default(), self.block.bytes.len());
        share.rest.0.push(self.block.bytes.clone().into());
        for parcel in Vec::from_iter(std::iter::from_fn(|| self.stock.pop())) {
            bytes += share.choice.push(&parcel);
            self.stock.push(parcel);
        }
        self.explorer.pack_all(|parcel, is_choice| {
            bytes += match is_choice {
                true => share.choice.push(&parcel),
                false => share.rest.push(&parcel),
            };
            bytes <= room
        });
        share.statistics = self.past.clone().plus(self.explorer.settled_statistics());
        (bytes <= room).then_some((share, bytes))
    }
}
