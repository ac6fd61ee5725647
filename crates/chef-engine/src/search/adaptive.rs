//! The `auto` strategy. Three classifications of the same tickets share the work: one goes where
//! tests come cheap, one where rare code has been reached and little has been tried, and one tries
//! each branch at each place in the input.

use super::cheapest::Cheapest;
use super::cupa::{Cupa, Weight};
use super::early::Early;
use super::latest::Latest;
use super::record::Record;
use super::{Extras, Lesson, Searcher, TicketId, level};
use crate::hl_cfg::HlCfg;
use crate::ticket::Place;
use rand::rngs::SmallRng;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::hash::{BuildHasher, Hash};

/// Beyond this many, the counts of offers start again from zero.
const MOST_OFFERS: usize = 900_000;
/// A family is on new ground until it has had this many tickets.
const YOUNG_FAMILY: usize = 2000;
/// What each step of tangle, which is four times the conditions, leaves of the weight.
const TANGLE_WEIGHT: f32 = 0.25;

/// What a ticket is classified by.
struct Traits {
    /// The HLPC, the machine instruction, and what the ticket asks of the input there.
    branch: u64,
    /// Tells roughly how many tickets there have been for this branch at this node of the
    /// high-level tree, and whether its path repeated a test.
    staleness: u64,
    /// The latest path among its ancestors that reached a new edge, branch or visit.
    family: u64,
    /// Tickets with many conditions are slow to solve, and are picked less.
    tangle: u8,
    byte: u8,
    visit: u8,
}

struct View {
    cupa: Cupa<Traits>,
    /// The work that it has been charged. The view that is behind goes next.
    spent: u64,
}

pub(super) struct Adaptive {
    views: [View; 3],
    /// The view of the latest pick, unless that was made aside from them.
    turn: Option<usize>,
    latest: Option<Latest>,
    early: Option<Early>,
    cheapest: Option<Cheapest>,
    /// Left by the latest path. They are classified together, since they are of one family.
    arrivals: Vec<(TicketId, Place)>,
    /// By ticket.
    families: Vec<u32>,
    /// That of the latest pick.
    family: u32,
    /// By family: the tickets that it has ever had.
    births: Vec<usize>,
    /// The branches that have been met, and the visits to each HLPC.
    branches: FxHashSet<u64>,
    /// The size of the CFG at the latest pick.
    edges: usize,
    /// By a hash of the node and the branch.
    offers: FxHashMap<u32, u8>,
}

fn hash(parts: impl Hash) -> u64 {
    FxBuildHasher.hash_one(parts)
}

fn branch_at(place: &Place) -> u64 {
    let is_on_repeat = false;
    Place {
        is_on_repeat,
        ..*place
    }
    .branch()
}

impl Adaptive {
    pub fn new(extras: Extras) -> Adaptive {
        let [by_yield, by_neglect] = [Record::by_yield, Record::by_neglect].map(Weight::Learnt);
        let by_ease = Weight::Fixed(|tangle| TANGLE_WEIGHT.powi(tangle as i32));
        let productive = vec![
            level(|it: &Traits| it.staleness, by_yield),
            level(|it| hash((it.staleness, it.branch)), by_yield),
        ];
        let neglected = vec![
            level(|it: &Traits| it.tangle.into(), by_ease),
            level(|it| it.family, by_neglect),
            level(|it| hash((it.family, it.branch)), by_neglect),
        ];
        let placed = vec![
            level(|it: &Traits| it.tangle.into(), by_ease),
            level(|it| hash((it.branch, it.byte, it.visit)), by_neglect),
        ];
        Adaptive {
            views: [productive, neglected, placed].map(|levels| View {
                cupa: Cupa::new(levels),
                spent: 0,
            }),
            turn: None,
            latest: extras.bursts.then(Latest::default),
            early: extras.early_branches.then(Early::new),
            cheapest: extras.cheapest_first.then(Cheapest::new),
            arrivals: Vec::new(),
            families: Vec::new(),
            family: 0,
            births: vec![0],
            branches: FxHashSet::default(),
            edges: 0,
            offers: FxHashMap::default(),
        }
    }

    fn staleness(&mut self, place: &Place, branch: u64) -> u64 {
        if self.offers.len() >= MOST_OFFERS {
            self.offers.clear();
        }
        let key = hash((place.hl_node, branch)) as u32;
        let offers = self.offers.entry(key).or_default();
        *offers = offers.saturating_add(1);
        // 1, 2 to 7, 8 to 31, 32 to 127, and more.
        u64::from(offers.ilog2().div_ceil(2)) * 2 + u64::from(place.is_on_repeat)
    }

    fn classify_arrivals(&mut self, cfg: &HlCfg) {
        let mut arrivals = std::mem::take(&mut self.arrivals);
        let known = (self.edges, self.branches.len());
        self.edges = cfg.size().edges;
        (self.branches).extend(
            arrivals
                .iter()
                .flat_map(|(_, place)| [branch_at(place), hash((place.hlpc, place.visit))]),
        );
        if known != (self.edges, self.branches.len()) {
            self.family = self.births.len() as u32;
            self.births.push(0);
        }
        self.births[self.family as usize] += arrivals.len();
        for (ticket, place) in arrivals.drain(..) {
            let branch = branch_at(&place);
            let traits = Traits {
                branch,
                staleness: self.staleness(&place, branch),
                family: self.family.into(),
                tangle: place.tangle(),
                byte: place.byte,
                visit: place.visit,
            };
            (self.views.iter_mut()).for_each(|view| view.cupa.add(ticket, &traits));
            (self.latest.iter_mut()).for_each(|latest| latest.add(ticket, branch));
            (self.early.iter_mut()).for_each(|early| early.offer(ticket, branch, &place));
            (self.cheapest.iter_mut()).for_each(|it| it.offer(ticket, branch, &place));
            if self.families.len() <= ticket as usize {
                self.families.resize(ticket as usize + 1, 0);
            }
            self.families[ticket as usize] = self.family;
        }
        self.arrivals = arrivals;
    }

    fn remove(&mut self, ticket: TicketId) {
        (self.early.iter_mut()).for_each(|early| early.remove(ticket));
        (self.cheapest.iter_mut()).for_each(|it| it.remove(ticket));
        (self.latest.iter_mut()).for_each(|latest| latest.remove(ticket));
        (self.views.iter_mut()).for_each(|view| view.cupa.remove(ticket));
    }
}

impl Searcher for Adaptive {
    fn insert(&mut self, ticket: TicketId, place: &Place) {
        self.arrivals.push((ticket, *place));
    }

    fn pick(&mut self, random: &mut SmallRng, cfg: &mut HlCfg) -> Option<TicketId> {
        self.classify_arrivals(cfg);
        let burst = (self.latest.as_mut()).and_then(|latest| latest.choose(random));
        let aside = (burst.or_else(|| self.early.as_mut()?.choose(random)))
            .or_else(|| self.cheapest.as_mut()?.choose(random));
        let behind = (0..self.views.len()).min_by_key(|&view| self.views[view].spent)?;
        self.turn = aside.is_none().then_some(behind);
        let ticket = aside.or_else(|| self.views[behind].cupa.choose(random))?;
        self.remove(ticket);
        self.family = self.families[ticket as usize];
        Some(ticket)
    }

    /// Never part of a burst, whose tickets are cheap only here.
    fn lend(&mut self, random: &mut SmallRng, cfg: &mut HlCfg) -> Option<TicketId> {
        self.classify_arrivals(cfg);
        let behind = usize::from(self.views[1].spent < self.views[0].spent);
        let ticket = self.views[behind].cupa.choose(random)?;
        self.remove(ticket);
        Some(ticket)
    }

    fn is_on_new_ground(&self, cfg: &HlCfg) -> bool {
        cfg.size().edges > self.edges || self.births[self.family as usize] < YOUNG_FAMILY
    }

    fn learn(&mut self, lesson: Lesson) {
        if let Some(turn) = self.turn {
            self.views[turn].spent += lesson.price();
        }
        (self.early.iter_mut()).for_each(|early| early.learn(lesson));
        (self.cheapest.iter_mut()).for_each(|it| it.learn(lesson));
        (self.latest.iter_mut()).for_each(|latest| latest.learn(lesson));
        (self.views.iter_mut()).for_each(|view| view.cupa.record(lesson));
    }
}

#[cfg(test)]
mod tests;
