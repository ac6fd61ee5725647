//! One path: its decisions, its condition, and the model that it follows.

use crate::callers::Callers;
use crate::inputs::Inputs;
use crate::merge::AccountId;
use crate::profile::SiteId;
use crate::report::Report;
use crate::runner::Junction;
use crate::visits::Visits;
use crate::{Branches, Optimization, Options};
use chef_expr::{Evaluator, Expr, Model, Pool, Width, mix};
use chef_solver::Constraints;
use chef_vm::{Bytes, Context};
use serde::{Deserialize, Serialize};
use std::cell::Cell;
use std::rc::Rc;

thread_local! {
    static LIVE_DECISIONS: Cell<usize> = const { Cell::new(0) };
}

/// How many decisions this thread holds in memory.
pub(crate) fn live_decisions() -> usize {
    LIVE_DECISIONS.get()
}

/// What a decision says of its subject.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Choice {
    Is(u64),
    IsNot(u64),
    /// An upper bound, which adds no condition.
    AtMost(u64),
    /// Both sides of the branch ran on together, which adds no condition either. It holds the sides
    /// that their leader took.
    Region(u64),
}

impl Choice {
    /// The value that the guest gets.
    pub fn value(self) -> Option<u64> {
        match self {
            Choice::Is(value) | Choice::AtMost(value) => Some(value),
            Choice::IsNot(_) | Choice::Region(_) => None,
        }
    }
}

/// Something that was settled at a point of a path and that a replay cannot work out again.
/// Decisions form a tree through their parents, so paths share their prefixes.
pub(crate) struct Decision {
    parent: Option<Rc<Decision>>,
    /// What was decided about.
    pub subject: Expr,
    /// What the decision added to the path condition.
    pub condition: Option<Expr>,
    /// With `condition`, these two hold a [`Choice`] in less room.
    value: u64,
    gives_no_value: bool,
    /// Whether it was a ticket, and so began a path.
    is_turned: bool,
    /// One for the first of a path.
    pub depth: u32,
    /// In a profiled run, the fork that it was made at.
    pub site: Cell<SiteId>,
}

impl Decision {
    pub fn choice(&self) -> Choice {
        match self.condition {
            None if self.gives_no_value => Choice::Region(self.value),
            None => Choice::AtMost(self.value),
            Some(_) if self.gives_no_value => Choice::IsNot(self.value),
            Some(_) => Choice::Is(self.value),
        }
    }

    pub fn constrain(&self, constraints: &mut Constraints, pool: &mut Pool) {
        match self.condition {
            Some(condition) if self.gives_no_value => constraints.add(pool, condition),
            Some(_) => constraints.add_value(pool, self.subject, self.value),
            None => {}
        }
    }
}

/// The latest decision of a path.
#[derive(Clone, Default)]
pub(crate) struct History(Option<Rc<Decision>>);

impl History {
    fn ending_in(decision: Decision) -> History {
        LIVE_DECISIONS.set(live_decisions() + 1);
        History(Some(Rc::new(decision)))
    }

    /// Only an upper bound and a region have no condition.
    pub fn then(&self, subject: Expr, condition: Option<Expr>, choice: Choice) -> History {
        let (Choice::Is(value)
        | Choice::IsNot(value)
        | Choice::AtMost(value)
        | Choice::Region(value)) = choice;
        History::ending_in(Decision {
            parent: self.0.clone(),
            subject,
            condition,
            value,
            gives_no_value: choice.value().is_none(),
            is_turned: false,
            depth: self.depth() + 1,
            site: Cell::new(0),
        })
    }

    /// The same but for the last decision, which must be a [`Choice::Is`], and goes the other way.
    pub fn turned(&self, pool: &mut Pool) -> History {
        let last = self.last().expect("a fork is a decision");
        let is_condition = pool.width(last.subject) == Width::BOOL;
        History::ending_in(Decision {
            parent: last.parent.clone(),
            subject: last.subject,
            condition: last.condition.map(|condition| pool.not(condition)),
            value: last.value ^ u64::from(is_condition),
            gives_no_value: !is_condition,
            is_turned: true,
            depth: last.depth,
            site: last.site.clone(),
        })
    }

    pub fn last(&self) -> Option<&Decision> {
        self.0.as_deref()
    }

    pub fn depth(&self) -> u32 {
        self.last().map_or(0, |decision| decision.depth)
    }

    /// The latest first.
    pub fn decisions(&self) -> impl Iterator<Item = &Rc<Decision>> {
        std::iter::successors(self.0.as_ref(), |decision| decision.parent.as_ref())
    }

    /// The fork whose ticket began this path.
    pub fn latest_site(&self) -> SiteId {
        let turned = self.decisions().find(|decision| decision.is_turned);
        turned.map_or(0, |decision| decision.site.get())
    }

    pub fn site_at(&self, depth: u32) -> SiteId {
        let decision = self.decisions().find(|decision| decision.depth == depth);
        decision.map_or(0, |decision| decision.site.get())
    }

    /// A hash of each choice, the earliest first. Two paths part where their trails first differ.
    pub fn trail(&self) -> Vec<u32> {
        let hash = |last: &Rc<Decision>| mix(last.gives_no_value.into(), last.value) as u32;
        let mut trail = Vec::from_iter(self.decisions().map(hash));
        trail.reverse();
        trail
    }

    /// The history at each decision made after `earlier`, the latest first.
    pub fn since(&self, earlier: &History) -> Vec<History> {
        let count = self.depth() - earlier.depth();
        let mut histories = Vec::with_capacity(count as usize);
        let newer = self.decisions().take(count as usize);
        histories.extend(newer.map(|decision| History(Some(decision.clone()))));
        histories
    }
}

/// A long history would overflow the stack if each decision dropped its parent.
impl Drop for Decision {
    fn drop(&mut self) {
        LIVE_DECISIONS.set(live_decisions() - 1);
        let mut next = self.parent.take();
        while let Some(mut decision) = next.and_then(Rc::into_inner) {
            next = decision.parent.take();
        }
    }
}

/// The part of a path that holds for every input that takes it.
#[derive(Clone, Default)]
pub(crate) struct PathState {
    pub constraints: Constraints,
    pub history: History,
    pub inputs: Rc<Inputs>,
    /// A hash of the symbolic branches taken, which names the path of a guest without `log_pc`.
    pub native_hash: u64,
    pub visits: Visits,
    pub callers: Callers,
    /// The last HLPC of start-up.
    pub start_hlpc: u64,
    /// The high-level path, once the code under test is done. From then on the path is concrete.
    pub finished: Option<u64>,
    pub report: Rc<Report>,
    /// The first system call that failed here but might have worked on the host.
    pub refused_call: Option<Rc<str>>,
    /// Whether it has left the first value of a file's name.
    pub has_other_name: bool,
    /// The expressions that it has added to the pool.
    pub expressions: usize,
    /// The keys of the CFG edges that no test had taken when the path took them.
    pub unclaimed_edges: Rc<Vec<u64>>,
    /// The arms of the region that has just run, until the path has chosen its own.
    pub junction: Option<Rc<Junction>>,
    /// Whether it has been through a region, whose branches `native_hash` lacks.
    pub has_region: bool,
    /// The account of the latest region that joined arms, or zero.
    pub merged_at: AccountId,
    /// The binary logarithm of its multiplicity: how many paths it stands for.
    pub doublings: f64,
}

/// The running path.
pub(crate) struct Path {
    pub pool: Pool,
    pub state: PathState,
    /// Those met since it left what earlier runs have seen.
    pub branches: Branches,
    /// Satisfies the constraints, and those that a replay has yet to meet.
    model: Rc<Model>,
    evaluator: Evaluator,
}

impl Path {
    pub fn new(options: &Options) -> Path {
        let mut pool = Pool::new();
        if !options.uses(Optimization::RecentExpressions) {
            pool = pool.without_recent_requests();
        }
        if !options.uses(Optimization::Prototypes) {
            pool = pool.without_prototypes();
        }
        if !options.uses(Optimization::FloatRanges) {
            pool = pool.without_float_ranges();
        }
        Path {
            pool,
            branches: Branches::default(),
            state: PathState::default(),
            model: Rc::default(),
            evaluator: Evaluator::new(),
        }
    }

    pub fn model(&self) -> &Rc<Model> {
        &self.model
    }

    pub fn follow(&mut self, model: Rc<Model>) {
        self.model = model;
        self.evaluator.reset();
    }

    /// Gives input bytes from `first` on these values, unless the model has them already.
    pub fn extend_model(&mut self, first: usize, defaults: &[u8]) {
        // A mutant can end within an input.
        let defaults = &defaults[defaults.len().min(self.model.len().saturating_sub(first))..];
        if !defaults.is_empty() {
            let model = Rc::make_mut(&mut self.model);
            defaults.iter().for_each(|&byte| _ = model.push(byte));
            self.evaluator.reset();
        }
    }

    #[inline]
    pub fn evaluate(&mut self, expr: Expr) -> u64 {
        self.evaluator.eval(&self.pool, &self.model, expr)
    }

    /// Whether the model meets the constraints that value sets do not hold.
    pub fn meets_relations(&mut self) -> bool {
        let mut relations = self.state.constraints.relations();
        relations.all(|relation| self.evaluator.eval(&self.pool, &self.model, relation) == 1)
    }

    pub fn evaluate_bytes(&mut self, bytes: &Bytes) -> Vec<u8> {
        let mut values = bytes.concrete.clone();
        for &(offset, byte) in &bytes.symbolic {
            values[offset] = byte.of(self.evaluate(byte.expr()));
        }
        values
    }

    /// Makes `history`, which is one decision longer than the path's, the path's own.
    pub fn advance(&mut self, history: History) {
        if let Some(decision) = history.last() {
            decision.constrain(&mut self.state.constraints, &mut self.pool);
        }
        self.state.history = history;
    }
}

impl Context for Path {
    fn pool(&mut self) -> &mut Pool {
        &mut self.pool
    }

    fn note_simplified(&mut self) {
        self.branches.simplified += 1;
    }

    fn known_value(&mut self, expr: Expr) -> Option<u64> {
        match self.state.finished {
            Some(_) => Some(self.evaluate(expr)),
            None => self.state.constraints.known_value(&self.pool, expr),
        }
    }
}
