//! One path: its decisions, its condition, and the model that it follows.

use crate::inputs::Inputs;
use crate::profile::SiteId;
use crate::report::Report;
use crate::{Optimization, Options};
use chef_expr::{Evaluator, Expr, Model, Pool};
use chef_solver::Constraints;
use chef_vm::{Bytes, Context};
use std::cell::Cell;
use std::rc::Rc;

/// Something that was settled at a point of a path and that a replay cannot work out again.
/// Decisions form a tree through their parents, so paths share their prefixes.
pub(crate) struct Decision {
    parent: Option<Rc<Decision>>,
    /// What was decided about.
    pub subject: Expr,
    /// What the decision added to the path condition.
    pub condition: Option<Expr>,
    /// The subject's value, or `None` if the condition only rules values out.
    pub value: Option<u64>,
    /// In a profiled run, the fork that left this decision as a ticket.
    pub site: Cell<SiteId>,
}

impl Decision {
    pub fn constrain(&self, constraints: &mut Constraints, pool: &mut Pool) {
        match (self.condition, self.value) {
            (Some(_), Some(value)) => constraints.add_value(pool, self.subject, value),
            (Some(condition), None) => constraints.add(pool, condition),
            (None, _) => {}
        }
    }
}

/// The latest decision of a path.
#[derive(Clone, Default)]
pub(crate) struct History(Option<Rc<Decision>>);

impl History {
    pub fn then(&self, subject: Expr, condition: Option<Expr>, value: Option<u64>) -> History {
        History(Some(Rc::new(Decision {
            parent: self.0.clone(),
            subject,
            condition,
            value,
            site: Cell::new(0),
        })))
    }

    pub fn last(&self) -> Option<&Decision> {
        self.0.as_deref()
    }

    /// The latest first.
    fn decisions(&self) -> impl Iterator<Item = &Rc<Decision>> {
        std::iter::successors(self.0.as_ref(), |decision| decision.parent.as_ref())
    }

    /// The fork whose ticket began this path.
    pub fn latest_site(&self) -> SiteId {
        let mut sites = self.decisions().map(|decision| decision.site.get());
        sites.find(|&site| site != 0).unwrap_or(0)
    }

    /// The fork at which two paths part. One of them took its ticket.
    pub fn parting_site(&self, other: &History) -> SiteId {
        let [ours, theirs] = [self, other].map(|history| Vec::from_iter(history.decisions()));
        let mut pairs = ours.into_iter().rev().zip(theirs.into_iter().rev());
        let parting = pairs.find(|(a, b)| !Rc::ptr_eq(a, b));
        parting.map_or(0, |(a, b)| a.site.get().max(b.site.get()))
    }

    /// The history at each decision made after `earlier`, the latest first.
    pub fn since(&self, earlier: &History) -> Vec<History> {
        let stop = earlier.0.as_ref().map(Rc::as_ptr);
        let newer = self
            .decisions()
            .take_while(|decision| Some(Rc::as_ptr(decision)) != stop);
        newer
            .map(|decision| History(Some(decision.clone())))
            .collect()
    }
}

/// A long history would overflow the stack if each decision dropped its parent.
impl Drop for Decision {
    fn drop(&mut self) {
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
    /// The high-level path, once the code under test is done. From then on the path is concrete.
    pub finished: Option<u64>,
    pub report: Rc<Report>,
    /// The first system call that failed here but might have worked on the host.
    pub refused_call: Option<Rc<str>>,
    /// The expressions that it has added to the pool.
    pub expressions: usize,
    /// The keys of the CFG edges that no test had taken when the path took them.
    pub unclaimed_edges: Rc<Vec<u64>>,
}

/// The running path.
pub(crate) struct Path {
    pub pool: Pool,
    pub state: PathState,
    /// Satisfies the constraints, and those that a replay has yet to meet.
    model: Rc<Model>,
    evaluator: Evaluator,
}

impl Path {
    pub fn new(options: &Options) -> Path {
        Path {
            pool: match options.uses(Optimization::RecentExpressions) {
                true => Pool::new(),
                false => Pool::new().without_recent_requests(),
            },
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
        if self.model.len() <= first {
            let model = Rc::make_mut(&mut self.model);
            defaults.iter().for_each(|&byte| _ = model.push(byte));
            self.evaluator.reset();
        }
    }

    pub fn evaluate(&mut self, expr: Expr) -> u64 {
        self.evaluator.eval(&self.pool, &self.model, expr)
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

    fn known_value(&mut self, expr: Expr) -> Option<u64> {
        match self.state.finished {
            Some(_) => Some(self.evaluate(expr)),
            None => self.state.constraints.known_value(&self.pool, expr),
        }
    }
}
