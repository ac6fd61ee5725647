//! The pending tickets of one test. Those that have proved costly, by running long or by defeating
//! the solver, wait in lanes of their own, as do those that a scout has run and those for a longer
//! input. The lanes share the work, so none can starve another.

use crate::hl_cfg::HlCfg;
use crate::search::{Extras, Lesson, Searcher, TicketId, searcher, suspended_searcher};
use crate::ticket::{Errand, Place, Ticket};
use crate::{Options, SearcherFactory, Strategy};
use chef_solver::Effort;
use rand::rngs::SmallRng;
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;

const FRESH: usize = 0;
const SCOUTED: usize = 1;
const SIZES: usize = 2;
const SUSPENDED: usize = 3;
/// One lane for each effort, from here on.
const RETRIES: usize = 4;
/// Each further effort takes four times the work, from half the share.
const FIRST_RETRY_WORK: u64 = 150_000_000;
/// While fresh tickets give tests, the costly lanes get this many times less.
const TEST_DISCOUNT: u64 = 8;
const MOST_BARREN_PICKS: u64 = 8;
/// Scouted tickets get one part of the work in two to this power, since their tests are known.
const SCOUTED_SHIFT: usize = 4;
/// Up to this share of the memory for tickets, every one is admitted.
const OPEN_SHARE: f64 = 0.5;
/// From this share on, it is kept for new ground.
const ORDINARY_SHARE: f64 = 0.8;

pub(crate) struct Frontier {
    strategy: Strategy,
    extras: Extras,
    /// It takes the place of the strategy.
    custom: Option<SearcherFactory>,
    lanes: Vec<Lane>,
    /// The lane of the latest pick.
    current: usize,
    /// The `sizes_tried` of the latest pick.
    sizes_tried: u16,
    /// Fresh tickets picked since one gave a test.
    barren_picks: u64,
    /// How many fresh tickets wait at each [`Place::branch`] that has any.
    crowds: FxHashMap<u64, u32>,
}

struct Lane {
    searcher: Box<dyn Searcher>,
    tickets: Vec<Option<Ticket>>,
    vacant: Vec<TicketId>,
    /// The work that it has had, over its share. The lane that is furthest behind goes next.
    clock: u64,
}

/// How far a lane must be behind to get a turn. A retry cannot be cut short, so it is paid for first.
fn deposit(lane: usize) -> u64 {
    lane.checked_sub(RETRIES)
        .map_or(0, |effort| FIRST_RETRY_WORK << (3 * effort))
}

impl Lane {
    fn len(&self) -> usize {
        self.tickets.len() - self.vacant.len()
    }
}

impl Frontier {
    pub fn new(options: &Options) -> Frontier {
        Frontier {
            strategy: options.strategy,
            extras: Extras::of(options),
            custom: options.searcher.clone(),
            lanes: Vec::new(),
            current: FRESH,
            sizes_tried: 0,
            barren_picks: 0,
            crowds: FxHashMap::default(),
        }
    }

    pub fn len(&self) -> usize {
        self.lanes.iter().map(Lane::len).sum()
    }

    pub fn untried(&self) -> usize {
        self.lanes.get(FRESH).map_or(0, Lane::len)
    }

    pub fn has_suspended(&self) -> bool {
        self.lanes.get(SUSPENDED).is_some_and(|lane| lane.len() > 0)
    }

    /// `fullness` is the share of the memory for tickets that is taken. As it rises, only branches
    /// with few tickets get more, so the search has a choice of every kind for good.
    pub fn has_room_for(&self, ticket: &Ticket, fullness: f64, cfg: &HlCfg) -> bool {
        let has_room_at = |&crowd: &u32| {
            let fresh = &self.lanes[FRESH];
            let is_scarce = crowd as usize * self.crowds.len() <= fresh.len();
            fullness < ORDINARY_SHARE && is_scarce
                || fullness < 1.0 && fresh.searcher.is_on_new_ground(cfg)
        };
        match ticket.errand {
            _ if fullness < OPEN_SHARE => true,
            Errand::Resume(_) => true,
            Errand::Retry(_) => fullness < 1.0 || self.len() == 0,
            Errand::Turn | Errand::Solve if ticket.place.is_scouted => self.len() == 0,
            _ if self.is_paced(ticket) => fullness < 1.0 || self.len() == 0,
            Errand::Turn | Errand::Solve => {
                (self.crowds.get(&ticket.place.branch())).is_none_or(has_room_at)
            }
        }
    }

    fn is_paced(&self, ticket: &Ticket) -> bool {
        ticket.place.size_bytes > 0 && matches!(self.strategy, Strategy::Auto)
    }

    pub fn push(&mut self, ticket: Ticket) {
        let number = match ticket.errand {
            Errand::Turn | Errand::Solve if ticket.place.is_scouted => SCOUTED,
            Errand::Turn | Errand::Solve if self.is_paced(&ticket) => SIZES,
            Errand::Turn | Errand::Solve => {
                *self.crowds.entry(ticket.place.branch()).or_default() += 1;
                FRESH
            }
            Errand::Resume(_) => SUSPENDED,
            Errand::Retry(Effort(effort)) => RETRIES + effort as usize,
        };
        while self.lanes.len() <= number {
            self.lanes.push(Lane {
                searcher: match (self.lanes.len(), &self.custom) {
                    (SUSPENDED, _) => suspended_searcher(),
                    (SCOUTED, _) => searcher(Strategy::Random, Extras::default()),
                    (SIZES, _) => searcher(Strategy::CupaPath, Extras::default()),
                    (_, Some(custom)) => custom(),
                    (FRESH, _) => searcher(self.strategy, self.extras),
                    _ => searcher(self.strategy, self.extras.for_retries()),
                },
                tickets: Vec::new(),
                vacant: Vec::new(),
                clock: 0,
            });
        }
        let lane = &mut self.lanes[number];
        let id = lane.vacant.pop().unwrap_or_else(|| {
            lane.tickets.push(None);
            lane.tickets.len() as TicketId - 1
        });
        lane.searcher.insert(id, &ticket.place);
        lane.tickets[id as usize] = Some(ticket);
    }

    pub fn pop(&mut self, random: &mut SmallRng, cfg: &mut HlCfg) -> Option<Ticket> {
        let waiting = (0..self.lanes.len()).filter(|&number| self.lanes[number].len() > 0);
        let due = |&number: &usize| self.lanes[number].clock + deposit(number);
        self.current = waiting.min_by_key(due)?;
        // An empty lane saves up no claim.
        let now = self.lanes[self.current].clock;
        for idle in self.lanes.iter_mut().filter(|lane| lane.len() == 0) {
            idle.clock = idle.clock.max(now);
        }

        let id = self.lanes[self.current].searcher.pick(random, cfg)?;
        let ticket = self.take(self.current, id)?;
        self.sizes_tried = ticket.place.sizes_tried;
        Some(ticket)
    }

    fn take(&mut self, number: usize, id: TicketId) -> Option<Ticket> {
        let lane = &mut self.lanes[number];
        lane.vacant.push(id);
        let ticket = lane.tickets[id as usize].take()?;
        if number == FRESH
            && let Entry::Occupied(mut crowd) = self.crowds.entry(ticket.place.branch())
        {
            match crowd.get() {
                1 => _ = crowd.remove(),
                _ => *crowd.get_mut() -= 1,
            }
        }
        Some(ticket)
    }

    /// A pick for another worker: a fresh ticket, or else, if `is_needed`, any.
    pub fn lend(
        &mut self,
        is_needed: bool,
        random: &mut SmallRng,
        cfg: &mut HlCfg,
    ) -> Option<Ticket> {
        let number = self.lanes.iter().position(|lane| lane.len() > 0);
        let number = number.filter(|&number| number <= SCOUTED || is_needed)?;
        let id = self.lanes[number].searcher.lend(random, cfg)?;
        self.take(number, id)
    }

    pub fn tickets(&self) -> impl Iterator<Item = &Ticket> {
        self.lanes.iter().flat_map(|lane| &lane.tickets).flatten()
    }

    pub fn clear(&mut self) {
        self.lanes.clear();
        self.crowds.clear();
    }

    /// Accounts for the latest pick. Suspended paths get as much work as fresh tickets, and each
    /// lane of retries half of what the one before it gets. The nth size of an input gets an nth.
    pub fn charge(&mut self, work: u64, is_test: bool) {
        self.lanes[self.current]
            .searcher
            .learn(Lesson { is_test, work });
        if self.current == FRESH {
            self.barren_picks = if is_test { 0 } else { self.barren_picks + 1 };
        }
        let is_fruitful = self.current == FRESH && self.barren_picks < MOST_BARREN_PICKS;
        let work = work / if is_fruitful { TEST_DISCOUNT } else { 1 };
        let work = match self.current {
            SIZES => work * u64::from(self.sizes_tried),
            _ => work,
        };
        let shift = match self.current {
            SCOUTED => SCOUTED_SHIFT,
            lane => lane.saturating_sub(SUSPENDED),
        };
        self.lanes[self.current].clock += work << shift;
    }

    /// How many tickets wait at each place after Z3 has given up on them.
    pub fn unsolved(&self) -> impl Iterator<Item = (Place, u64)> {
        let mut counts = FxHashMap::<_, (Place, u64)>::default();
        for lane in self.lanes.iter().skip(RETRIES + 1) {
            for Ticket { place, .. } in lane.tickets.iter().flatten() {
                counts
                    .entry((place.hlpc, place.pc))
                    .or_insert((*place, 0))
                    .1 += 1;
            }
        }
        counts.into_values()
    }
}
