//! Merging. At a branch, both sides run on as the *arms* of a region, and those that meet are joined.
//! The path then goes on as one of the arms that are left, and leaves tickets for the others.
//!
//! To open a region is a decision. What happens inside depends only on the state and the code, and
//! never on a model or a solver, so a replay gets the same arms.

mod arm;
mod history;
mod joining;
mod junction;
mod samples;
mod schedule;
mod stepping;
mod stores;

pub(crate) use junction::Junction;

use self::samples::Samples;
use self::schedule::{Limits, Order};
use super::{End, Runner};
use crate::merge::{AccountId, Accounts, HeadStart, Program};
use crate::path::Choice;
use crate::ticket::Place;
use crate::{Merge, Optimization, Options};
use chef_expr::{Expr, Support, Width};
use chef_vm::{Need, Slot};

/// Under `auto`, a guest without `log_pc` gets a test for each of so many paths before any merge.
const PLAIN_NATIVE_PICKS: u64 = 10_000;
/// The lead of a region that runs in topological order. No other has all its bits set.
const NO_LEAD: u64 = u64::MAX;

pub(super) struct Merging {
    mode: Merge,
    history_length: usize,
    has_small_regions: bool,
    program: Program,
    accounts: Accounts,
    head_start: HeadStart,
    native_picks: u64,
    /// The work of the regions since the running path's latest checkpoint, which a replay repeats.
    pub replay_work: u64,
    samples: Samples,
}

impl Merging {
    pub fn new(options: &Options) -> Merging {
        Merging {
            // A profile is about forks.
            mode: if options.profile {
                Merge::Off
            } else {
                options.merge
            },
            history_length: options.merge_history.into(),
            has_small_regions: options.uses(Optimization::SmallRegions),
            program: Program::new(options.estimation),
            accounts: Accounts::default(),
            head_start: HeadStart::new(options.strategy),
            native_picks: 0,
            replay_work: 0,
            samples: Samples::default(),
        }
    }
}

impl Runner {
    /// Whether the guest has logged no high-level instruction.
    pub(super) fn is_native(&self) -> bool {
        self.process.tracked(Slot::PATH_HASH) == 0
    }

    fn account_here(&mut self) -> AccountId {
        let (hlpc, pc) = (
            self.process.tracked(Slot::HLPC),
            self.process.machine.cpu.rip,
        );
        self.merging.accounts.id(hlpc, pc)
    }

    /// Says what came of a ticket. `solving` is the part of its work that was the solver's.
    pub fn settle_merging(&mut self, place: &Place, is_repeat: bool, work: u64, solving: u64) {
        if self.merging.mode != Merge::Auto {
            return;
        }
        let merging = &mut self.merging;
        let is_native = place.hl_node == 0;
        merging.native_picks += u64::from(is_native);
        if is_native && merging.native_picks <= PLAIN_NATIVE_PICKS {
            return;
        }
        let id = merging.accounts.id(place.hlpc, place.pc);
        merging.accounts.note_pick(id, is_repeat || is_native, work);
        merging.accounts.charge(place.merged_at, solving);
    }

    /// A merged value can make each later branch costly to decide.
    pub(super) fn blame_latest_merge(&mut self, work: u64) {
        self.merging
            .accounts
            .charge(self.path.state.merged_at, work);
    }

    /// Comes before a value is forked on. Returns whether a region has dealt with it.
    pub(super) fn try_region(&mut self, subject: Expr, need: Need) -> Result<bool, End> {
        let is_branch = need == Need::Jump || self.path.pool.width(subject) == Width::BOOL;
        if self.merging.mode == Merge::Off || !is_branch {
            return Ok(false);
        }
        if self.is_retracing() {
            return self.replay_region(subject);
        }
        let is_followed = self.is_aside || self.is_concolic || self.given.is_some();
        if is_followed
            || self.path.state.finished.is_some()
            || self.implied_value(subject).is_some()
        {
            return Ok(false);
        }
        let id = self.account_here();
        let is_wanted = match self.merging.mode {
            Merge::Auto => {
                self.merging.accounts.pays(id)
                    && !(self.keeps_to_one_byte()
                        && self.path.pool.support(subject) == Support::Many)
            }
            Merge::Dynamic => {
                let work = self.work();
                !self.merging.head_start.lasts(id, work) && !self.merging.accounts.is_paused(id)
            }
            _ => true,
        };
        let is_merged =
            is_wanted && self.process.kernel.is_sequential() && self.open_region(subject, id)?;
        if !is_merged {
            let hl_node = self.process.tracked(Slot::PATH_HASH);
            self.merging.accounts.note_ticket(id, hl_node);
        }
        Ok(is_merged)
    }

    fn open_region(&mut self, subject: Expr, id: AccountId) -> Result<bool, End> {
        let is_small = self.merging.has_small_regions && self.is_at_small_region();
        let order = match self.merging.mode {
            Merge::Dynamic if !is_small => Order::History(None),
            _ => Order::Topological,
        };
        let outcome = self.run_region(order, self.limits(subject), id);
        self.merging.accounts.note_try(id, outcome.joins);
        // Arms that have not met are of use only if the order of the search does not matter.
        let is_static = matches!(self.merging.mode, Merge::Static | Merge::Everything);
        if outcome.joins == 0 && !(is_static && outcome.junction.len() > 1) {
            self.statistics.merging.abandoned += 1;
            return Ok(false);
        }
        let counts = &mut self.statistics.merging;
        counts.regions += 1;
        counts.small_regions += u64::from(is_small);
        counts.joins += outcome.joins;
        if outcome.joins > 0 && self.is_native() {
            self.sample_arms(&outcome.sides)?;
        }
        self.decide(subject, Choice::Region(outcome.lead));
        self.enter_junction(outcome.junction, (outcome.joins > 0).then_some(id))?;
        Ok(true)
    }

    fn replay_region(&mut self, subject: Expr) -> Result<bool, End> {
        let Some(Choice::Region(lead)) = self.next_choice() else {
            return Ok(false);
        };
        if self.implied_value(subject).is_some() {
            return Ok(false);
        }
        self.replayed(subject)?;
        let order = match lead {
            NO_LEAD => Order::Topological,
            lead => Order::History(Some(lead)),
        };
        let id = self.account_here();
        let outcome = self.run_region(order, self.limits(subject), id);
        self.enter_junction(outcome.junction, (outcome.joins > 0).then_some(id))?;
        Ok(true)
    }

    fn is_at_small_region(&mut self) -> bool {
        let pc = self.process.machine.cpu.rip;
        let function = self.merging.program.function_at(pc, &mut self.process);
        function.begins_small_region(function.node_at(pc))
    }

    /// In an interpreter, a join over several bytes makes each later branch on them a query, which
    /// costs more than the paths that it saves.
    fn keeps_to_one_byte(&self) -> bool {
        self.merging.mode == Merge::Auto && !self.is_native()
    }

    fn limits(&self, subject: Expr) -> Limits {
        let (arms, patience) = match (self.merging.mode, self.is_native()) {
            (Merge::Static | Merge::Everything, true) => (256, 50_000),
            (_, true) => (64, 10_000),
            (_, false) => (32, 2_000),
        };
        let byte = match self.path.pool.support(subject) {
            Support::One(byte) if self.keeps_to_one_byte() => Some(byte),
            _ => None,
        };
        Limits {
            arms,
            patience,
            byte,
        }
    }
}
