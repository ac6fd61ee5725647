//! One worker of a search whose [`Crew`] is in another process.
//!
//! It is a crew of its own with two seats. The second is empty, and stands for all the other workers,
//! so the worker lends and trades as it would beside them.

use super::exchange::{drain, steal};
use super::post::{Account, Dispatch, Find, Holding, Order, Queues};
use super::spill::Block;
use super::{Crew, Worker};
use crate::backlog::Backlog;
use crate::hl_tree::lock;
use crate::{Error, Launch, Options, Parcel, Step};
use crossbeam_deque::Injector;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::task::Poll;
use std::time::{Duration, Instant};

const WORKER: usize = 0;
const OTHERS: usize = 1;
/// The worker waits if this many tests do.
const MOST_FINDS: usize = 50_000;

const LEAST_CENSUS_PAUSE: Duration = Duration::from_secs(1);
/// The search goes on for this many times as long as a census has taken, before the next.
const CENSUS_PAUSE_FACTOR: u32 = 50;
/// Copies of pending work take no more of the network than this, from one outpost and from all.
const HOLDING_BYTES_PER_SECOND: f64 = 256e3;
const ALL_HOLDING_BYTES_PER_SECOND: f64 = 32e6;

/// The far end of an [`Envoy`](super::Envoy). One thread drives its worker, and another takes turns
/// at [`Outpost::obey`] and [`Outpost::dispatch`].
pub struct Outpost {
    crew: Arc<Crew>,
    outposts: usize,
    desk: Mutex<Desk>,
}

struct Desk {
    finds: Vec<Find>,
    /// How many of the crew's edges the envoy knows of.
    known_edges: usize,
    /// By build.
    loans: Vec<Loan>,
    latest_order: u64,
    /// When the census under way was called, and after which order.
    census: Option<(Instant, u64)>,
    next_census: Instant,
    holding: Option<Holding>,
}

#[derive(Clone, Default)]
struct Loan {
    wanted: usize,
    is_needed: bool,
    lent: Vec<Parcel>,
    /// Only the worker sets this, once its latest test is on the desk.
    is_drained: bool,
}

impl Outpost {
    /// It needs the launches and the [`Options::test`] of the envoy's crew, and to know how many
    /// outposts share the way there.
    pub fn new(launches: Vec<Launch>, options: Options, outposts: usize) -> Outpost {
        let mut crew = Crew::at_roots(launches, options, OTHERS + 1);
        crew.is_resumed = true;
        for exchange in &mut crew.exchanges {
            exchange.misfits = Some(Injector::new());
            exchange.stalls[OTHERS].is_closed.store(true, Relaxed);
            // Only the envoy knows when the search is over.
            exchange.hold();
        }
        let desk = Desk {
            finds: Vec::new(),
            known_edges: 0,
            loans: vec![Loan::default(); crew.exchanges.len()],
            latest_order: 0,
            census: None,
            next_census: Instant::now() + LEAST_CENSUS_PAUSE,
            holding: None,
        };
        Outpost {
            crew: Arc::new(crew),
            outposts,
            desk: Mutex::new(desk),
        }
    }

    /// Starts the guest.
    pub fn worker(&self) -> Result<Worker, Error> {
        Worker::join(&self.crew, WORKER)
    }

    /// Takes the place of [`Worker::step`].
    pub fn step(&self, worker: &mut Worker) -> Result<(), Error> {
        let (build, step) = worker.step()?;
        let mut desk = lock(&self.desk);
        if let Step::Test(test) = step {
            let edges = match test.new_code {
                true => self.crew.discoveries.edges_since(&mut desk.known_edges),
                false => Vec::new(),
            };
            desk.finds.push(Find { build, test, edges });
        }
        for (loan, exchange) in desk.loans.iter_mut().zip(&self.crew.exchanges) {
            loan.is_drained = exchange.has_one_holder_alone();
        }
        Ok(())
    }

    /// Whether the worker had better wait for the next dispatch.
    pub fn is_full(&self) -> bool {
        lock(&self.desk).finds.len() >= MOST_FINDS
    }

    /// Takes the place of [`Worker::leave`]. The next dispatch has all that is pending.
    pub fn leave(&self, worker: &mut Worker) {
        worker.publish();
        worker.leave();
        let mut desk = lock(&self.desk);
        if let Some(backlog) = self.crew.take_backlog() {
            desk.holding = Some(holding(desk.latest_order, backlog));
        }
    }

    /// Takes in its parcels and its news.
    pub fn obey(&self, order: Order) {
        for leaf in order.leaves {
            self.crew.discoveries.tree.add(leaf);
        }
        self.crew.discoveries.claim_edges(&order.edges);
        let desk = &mut *lock(&self.desk);
        desk.latest_order = desk.latest_order.max(order.number);
        let builds = self.crew.exchanges.iter().zip(&mut desk.loans);
        for (delivery, (exchange, loan)) in order.deliveries.into_iter().zip(builds) {
            let (parcels, others) = (delivery.parcels, &exchange.stalls[OTHERS]);
            loan.is_drained &= parcels.iter().next().is_none();
            (parcels.choice.into_iter()).for_each(|parcel| exchange.bequeath(parcel));
            let mut block = Block::default();
            parcels.rest.iter().for_each(|parcel| block.push(parcel));
            exchange.spill(block);
            for parcel in parcels.trades {
                exchange.count_in(parcel.tickets());
                others.returns.push(parcel);
            }
            others.set_recent_yield(delivery.partner_yield);
            exchange.set_idle(&mut loan.is_needed, delivery.is_needed);
            loan.wanted = delivery.wanted;
        }
    }

    /// Comes every few milliseconds between an order and its dispatch. Returns whether that should
    /// not wait.
    pub fn tend(&self) -> bool {
        let desk = &mut *lock(&self.desk);
        for (loan, exchange) in desk.loans.iter_mut().zip(&self.crew.exchanges) {
            let stock = std::iter::from_fn(|| steal(|| exchange.stalls[WORKER].stock.steal()));
            for parcel in stock.take(loan.wanted.saturating_sub(loan.lent.len())) {
                exchange.count_out(parcel.tickets());
                loan.lent.push(parcel);
            }
        }
        self.tend_census(desk);
        let is_awaited = |loan: &Loan| loan.is_needed && !loan.lent.is_empty();
        desk.finds.len() >= MOST_FINDS
            || desk.loans.iter().all(|loan| loan.is_drained)
            || desk.loans.iter().any(is_awaited)
    }

    /// Has it begin on the next copy of its pending work at once, and not when that is due.
    pub fn hasten_holding(&self) {
        lock(&self.desk).next_census = Instant::now();
    }

    fn tend_census(&self, desk: &mut Desk) {
        let Some((called, order)) = desk.census else {
            if Instant::now() >= desk.next_census {
                desk.census = Some((Instant::now(), desk.latest_order));
                self.crew.call_census();
            }
            return;
        };
        let Poll::Ready(backlog) = self.crew.census() else {
            return;
        };
        let bytes = (backlog.iter().flat_map(|it| &it.shares)).map(|share| share.bytes());
        let sending = time_to_send(bytes.sum(), self.outposts);
        let pause = (called.elapsed() * CENSUS_PAUSE_FACTOR).max(sending);
        (desk.census, desk.next_census) = (None, Instant::now() + pause.max(LEAST_CENSUS_PAUSE));
        if let Some(backlog) = backlog {
            desk.holding = Some(holding(order, backlog));
        }
    }

    /// With the earlier ones, it has every test and every parcel that its holding lacks.
    pub fn dispatch(&self) -> Dispatch {
        let desk = &mut *lock(&self.desk);
        let account = |(build, loan): (usize, &mut Loan)| {
            let exchange = &self.crew.exchanges[build];
            let misfits = Vec::from_iter(exchange.misfits.iter().flat_map(drain));
            exchange.count_out(misfits.iter().map(Parcel::tickets).sum());
            Account {
                lent: std::mem::take(&mut loan.lent),
                misfits,
                waiting: Queues {
                    choice: exchange.bequests.len(),
                    rest: if exchange.has_spill() { usize::MAX } else { 0 },
                    trades: exchange.stalls[OTHERS].returns.len(),
                },
                recent_yield: exchange.stalls[WORKER].recent_yield(),
                is_drained: loan.is_drained,
                statistics: self.crew.statistics_of(build),
            }
        };
        Dispatch {
            accounts: desk.loans.iter_mut().enumerate().map(account).collect(),
            finds: std::mem::take(&mut desk.finds),
            holding: desk.holding.take(),
            deaths: std::mem::take(&mut lock(&self.crew.obituary).causes),
        }
    }
}

fn time_to_send(bytes: usize, outposts: usize) -> Duration {
    let rate = HOLDING_BYTES_PER_SECOND.min(ALL_HOLDING_BYTES_PER_SECOND / outposts as f64);
    Duration::from_secs_f64(bytes as f64 / rate)
}

fn holding(order: u64, Backlog { mut shares, .. }: Backlog) -> Holding {
    (shares.iter_mut()).for_each(|share| share.statistics.deaths.clear());
    Holding { order, shares }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_outposts_send_their_holdings_less_often() {
        let seconds = |outposts| time_to_send(1_024_000, outposts).as_secs();
        assert_eq!([1, 125, 250, 1000].map(seconds), [4, 4, 8, 32]);
    }
}
