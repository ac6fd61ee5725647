//! An envoy's books on one build: what its outpost holds, and what it is to get next.

use super::Crew;
use super::census::Holder;
use super::exchange::{Exchange, steal};
use super::post::{Account, Delivery, Queues};
use super::spill::Block;
use crate::backlog::Share;
use crate::hl_tree::lock;
use crate::{Error, Optimization, Parcel, Statistics};
use rand::Rng;
use rand::rngs::SmallRng;
use std::sync::atomic::Ordering::Relaxed;

const SMALLEST_WINDOW: usize = 2;
/// A worker's picks wait while they are lent, so few are.
const MOST_LENT: usize = 64;
const MOST_BEQUEATHED: usize = 4096;

#[derive(Default)]
pub(super) struct Stake {
    seat: usize,
    build: usize,
    /// Those of the seat's earlier workers, and all its high-level paths.
    pub past: Statistics,
    /// The outpost's latest.
    live: Statistics,
    /// With `given`, it accounts for all that the outpost has yet to do.
    holding: Share,
    /// Each with the number of its order.
    given: Vec<(u64, Parcel)>,
    /// The tickets of the order that has no dispatch yet.
    under_way: u64,
    pub is_holding: bool,
    is_idle: bool,
    windows: Queues<Window>,
    /// For the parcels that the outpost has lent, which wait among the returns of its stall.
    stock: Window,
}

/// Keeps a queue at twice what is taken from it between two orders.
#[derive(Default)]
struct Window {
    /// After the latest filling, and now.
    level: usize,
    left: usize,
}

impl Window {
    fn room(&mut self, most: usize) -> usize {
        self.left = self.left.min(self.level);
        let size = (2 * (self.level - self.left)).clamp(SMALLEST_WINDOW, most);
        self.level = self.left;
        size.saturating_sub(self.left)
    }

    fn fill(
        &mut self,
        most: usize,
        mut take: impl FnMut() -> Result<Option<Parcel>, Error>,
    ) -> Result<Vec<Parcel>, Error> {
        let parcels = std::iter::from_fn(|| take().transpose()).take(self.room(most));
        let parcels = parcels.collect::<Result<Vec<_>, _>>()?;
        self.level += parcels.len();
        Ok(parcels)
    }
}

impl Stake {
    pub fn new(seat: usize, build: usize, past: Statistics) -> Stake {
        Stake {
            seat,
            build,
            past,
            ..Stake::default()
        }
    }

    /// While a census is under way, an envoy that it has counted must not `trade`.
    pub fn delivery(
        &mut self,
        crew: &Crew,
        order: u64,
        trades: bool,
        random: &mut SmallRng,
    ) -> Result<Delivery, Error> {
        let exchange = &crew.exchanges[self.build];
        let mut delivery = Delivery::default();
        if trades && exchange.tickets() > 0 {
            self.take_in(crew, &mut delivery, random)?;
        }
        let parcels = delivery.parcels.iter();
        self.under_way = parcels.clone().map(Parcel::tickets).sum();
        self.given.extend(parcels.map(|it| (order, it.clone())));
        if self.under_way > 0 {
            if !std::mem::replace(&mut self.is_holding, true) {
                exchange.hold();
            }
            self.publish(crew);
            exchange.count_out(self.under_way);
        }
        exchange.set_idle(&mut self.is_idle, !self.is_holding);
        if self.is_holding && crew.seats.len() > 1 {
            let idle = exchange.idle.load(Relaxed).min(MOST_LENT);
            self.stock.left = exchange.stalls[self.seat].returns.len();
            delivery.is_needed = idle > self.stock.left;
            delivery.wanted = self.stock.room(MOST_LENT) + idle;
        }
        Ok(delivery)
    }

    fn take_in(
        &mut self,
        crew: &Crew,
        delivery: &mut Delivery,
        random: &mut SmallRng,
    ) -> Result<(), Error> {
        let (exchange, parcels) = (&crew.exchanges[self.build], &mut delivery.parcels);
        let or_inherit = |own: Option<Parcel>, is_choice| {
            if own.is_some() {
                return Ok(own);
            }
            let parcel = exchange.inherit(is_choice)?;
            Ok(parcel.inspect(|parcel| lock(&crew.relay).note_inherited(parcel)))
        };
        let bequest = || or_inherit(steal(|| exchange.bequests.steal()), true);
        parcels.choice = self.windows.choice.fill(MOST_BEQUEATHED, bequest)?;
        let folded = || or_inherit(exchange.unspill()?, false);
        parcels.rest = self.windows.rest.fill(MOST_BEQUEATHED, folded)?;

        if let Some(partner) = self.partner(crew, exchange, random) {
            let stall = &exchange.stalls[partner];
            let lent = || Ok(steal(|| stall.returns.steal()));
            parcels.trades = self.windows.trades.fill(MOST_LENT, lent)?;
            delivery.partner_yield = stall.recent_yield();
        }
        Ok(())
    }

    /// A seat that has lent something: for an idle outpost any, and else one by chance or its own.
    fn partner(&self, crew: &Crew, exchange: &Exchange, random: &mut SmallRng) -> Option<usize> {
        let count = exchange.stalls.len();
        let has_stock = |&seat: &usize| !exchange.stalls[seat].returns.is_empty();
        let other = (self.seat + random.random_range(1..count.max(2))) % count;
        match self.is_holding {
            false => (other..count).chain(0..other).find(has_stock),
            true if !crew.options.uses(Optimization::Trading) => None,
            true => [other, self.seat].into_iter().find(has_stock),
        }
    }

    /// It accounts for the parcels of the orders up to this one.
    pub fn note_holding(&mut self, order: u64, holding: Share) {
        self.given.retain(|(number, _)| *number > order);
        self.holding = holding;
    }

    pub fn settle(&mut self, crew: &Crew, account: Account) {
        let exchange = &crew.exchanges[self.build];
        let stall = &exchange.stalls[self.seat];
        self.stock.level += account.lent.len();
        for parcel in account.lent {
            exchange.count_in(parcel.tickets());
            stall.returns.push(parcel);
        }
        for parcel in account.misfits {
            crew.settle_misfit(self.build, parcel, &mut self.past);
        }
        stall.set_recent_yield(account.recent_yield);
        self.windows.choice.left = account.waiting.choice;
        self.windows.rest.left = account.waiting.rest;
        self.windows.trades.left = account.waiting.trades;
        (self.live, self.under_way) = (account.statistics, 0);
        if account.is_drained {
            self.given.clear();
            self.holding = Share {
                statistics: self.live.clone(),
                ..Share::default()
            };
        }
        self.hold_on(crew, !account.is_drained);
    }

    /// Puts all that a lost outpost had to do back into the exchange. What it has counted since its
    /// holding will be counted again, but for the paths.
    pub fn recover(&mut self, crew: &Crew) {
        let exchange = &crew.exchanges[self.build];
        let holding = std::mem::take(&mut self.holding);
        let given = self.given.drain(..).map(|(_, parcel)| parcel);
        (holding.choice.parcels().flatten().chain(given)).for_each(|it| exchange.bequeath(it));
        for bundle in holding.rest.0 {
            exchange.spill(Block::of_bundle(bundle.into_vec()));
        }
        let counted = Statistics {
            ll_paths: std::mem::take(&mut self.live).ll_paths,
            ..holding.statistics
        };
        self.past = self.with_past(counted);
        (self.windows, self.under_way) = Default::default();
        exchange.set_idle(&mut self.is_idle, false);
        self.hold_on(crew, false);
    }

    /// It publishes first, so whoever sees the end sees all that was counted.
    fn hold_on(&mut self, crew: &Crew, has_work: bool) {
        let lets_go = self.is_holding && !has_work;
        self.is_holding &= has_work;
        self.publish(crew);
        if lets_go {
            crew.exchanges[self.build].release();
        }
    }

    fn with_past(&self, outposts: Statistics) -> Statistics {
        self.past.clone().plus(Statistics {
            hl_paths: 0,
            pending: 0,
            ..outposts
        })
    }

    fn publish(&self, crew: &Crew) {
        let mut statistics = self.with_past(self.live.clone());
        if self.is_holding {
            statistics.pending += (self.live.pending + self.under_way).max(1);
        }
        let seat = &crew.seats[self.seat];
        let mut builds = lock(&seat.statistics);
        builds[self.build] = statistics;
        let tickets = builds.iter().map(|build| build.pending as usize);
        seat.tickets.store(tickets.sum(), Relaxed);
    }
}

impl Holder for Stake {
    fn copy(&self, room: usize) -> Option<(Share, usize)> {
        let mut share = (self.holding.bytes() <= room).then(|| self.holding.clone())?;
        (self.given.iter()).for_each(|(_, parcel)| _ = share.choice.push(parcel));
        share.statistics = self.with_past(share.statistics);
        let bytes = share.bytes();
        (bytes <= room).then_some((share, bytes))
    }
}
