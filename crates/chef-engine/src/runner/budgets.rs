//! What one path may use: a turn before it makes way for others, and totals of instructions,
//! memory and expressions.

use super::{End, Runner};
use crate::ticket::Errand;
use crate::{Cause, Options};
use chef_expr::{Expr, Support};

/// Budgets are looked at once in this many instructions.
const TICK: u64 = 1 << 18;
/// Work is counted in instructions, which unlike time are the same in every run and on both tiers.
/// A fork, with the symbolic steps around it, costs about this many.
const FORK_WORK: u64 = 3000;
/// Intervals for a condition cost about this times the square of its depth, up to a limit.
const INTERVAL_WORK: u64 = 20;
const DEEPEST_INTERVALS: u8 = 64;
/// The solver's units of work to one of ours.
const SOLVER_WORK_PER_UNIT: u64 = 2;
/// A path that has done this much work in one turn makes way for others.
const TURN: u64 = 20_000_000;
/// A turn also ends when the pool has grown by this many expressions.
const TURN_EXPRESSIONS: usize = 200_000;
/// A path that has added this many goes on concretely.
const PATH_EXPRESSIONS: usize = 2_000_000;

#[derive(Default)]
pub(super) struct Budgets {
    path_instructions: u64,
    path_bytes: usize,
    start_up_bytes: usize,
    /// The work that paths have done past their tickets.
    path_work: u64,
    /// The instruction count at which the running path is a hang.
    deadline: u64,
    /// The forks that the running path has had past its ticket.
    pub forks: u64,
    /// What its regions, and its conditions on several bytes, have cost in this turn.
    symbolic_work: u64,
    /// The size of the pool when its turn began, and at its latest tick.
    pool_at_turn: usize,
    pool_at_tick: usize,
}

impl Budgets {
    pub fn new(options: &Options) -> Budgets {
        Budgets {
            path_instructions: options.path_instructions,
            path_bytes: options.path_bytes,
            ..Budgets::default()
        }
    }
}

impl Runner {
    pub fn end_start_up(&mut self) {
        self.budgets.start_up_bytes = self.process.machine.memory.live_bytes();
    }

    /// All the work so far, of paths and of the solver.
    pub fn work(&self) -> u64 {
        self.budgets.path_work + self.solver_work()
    }

    pub fn solver_work(&self) -> u64 {
        self.solver.work() / SOLVER_WORK_PER_UNIT
    }

    pub(super) fn begin_turn(&mut self, root_instructions: u64) {
        let budgets = &mut self.budgets;
        budgets.deadline = root_instructions.saturating_add(budgets.path_instructions);
        (budgets.forks, budgets.symbolic_work) = (0, 0);
        budgets.pool_at_turn = self.path.pool.len();
        budgets.pool_at_tick = budgets.pool_at_turn;
    }

    pub(super) fn end_turn(&mut self) {
        self.budgets.path_work += self.work_this_turn();
    }

    pub(super) fn charge_work(&mut self, work: u64) {
        // A replay is paid for, but is no part of a turn, or a long one would never end.
        *match self.is_retracing() {
            true => &mut self.budgets.path_work,
            false => &mut self.budgets.symbolic_work,
        } += work;
    }

    /// Comes before the constraints are asked about `expr`.
    pub(super) fn charge_for_intervals(&mut self, expr: Expr) {
        if self.path.pool.support(expr) == Support::Many {
            let depth = u64::from(self.path.pool.depth(expr).min(DEEPEST_INTERVALS));
            self.charge_work(depth * depth * INTERVAL_WORK);
            self.blame_latest_merge(depth * depth * INTERVAL_WORK);
        }
    }

    /// Comes right after a restore, so that no path pays for the pages of those before it.
    pub(super) fn shed_pages(&mut self) {
        if self.touched_bytes() > self.budgets.path_bytes / 2 {
            self.process.machine.memory.release_zero_pages();
        }
    }

    pub(super) fn next_tick(&self) -> u64 {
        let now = self.instructions() + 1;
        (now.next_multiple_of(TICK)).min(self.budgets.deadline.max(now))
    }

    pub(super) fn tick(&mut self) -> Result<(), End> {
        if !self.is_retracing() {
            self.collect_notices();
        }
        if self.instructions() >= self.budgets.deadline {
            return Err(End::Outcome(self.cut_off()));
        }
        if self.touched_bytes() > self.budgets.path_bytes {
            self.statistics.narrow(Cause::MemoryBudget, self.location());
            return Err(End::Dropped);
        }
        if self.stop.is_requested() {
            return Err(self.suspend());
        }
        if !self.is_retracing() {
            self.count_expressions();
            if self.work_this_turn() >= TURN && !self.is_concolic {
                self.take_checkpoint();
                return Err(self.suspend());
            }
        }
        Ok(())
    }

    fn count_expressions(&mut self) {
        let (size, state) = (self.path.pool.len(), &mut self.path.state);
        state.expressions += size - std::mem::replace(&mut self.budgets.pool_at_tick, size);
        if state.expressions > PATH_EXPRESSIONS && state.finished.is_none() {
            self.statistics
                .narrow(Cause::ExpressionBudget, self.location());
            self.make_concrete();
        }
    }

    fn suspend(&mut self) -> End {
        let history = self.replay.first().unwrap_or(&self.path.state.history);
        self.leave_ticket(history.clone(), Errand::Resume(self.instructions()), false);
        End::Dropped
    }

    fn touched_bytes(&self) -> usize {
        let live = self.process.machine.memory.live_bytes();
        live.saturating_sub(self.budgets.start_up_bytes)
    }

    /// Expressions count only in whole turns, since their number can differ a little by tier.
    fn work_this_turn(&self) -> u64 {
        let expressions = self.path.pool.len() - self.budgets.pool_at_turn;
        self.instructions().saturating_sub(self.new_from)
            + self.budgets.forks * FORK_WORK
            + self.budgets.symbolic_work
            + (expressions / TURN_EXPRESSIONS) as u64 * TURN
    }
}
