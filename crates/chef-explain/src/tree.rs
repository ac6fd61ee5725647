//! The low-level paths that have been run, for as long as each followed the test's high-level path.
//!
//! An edge is a condition, and all inputs that reach a leaf have its fate. So a set of inputs takes
//! the test's path if it reaches only leaves that stay, and no branch that is missing.

use crate::Program;
use crate::form::meaning::all;
use crate::prover::Prover;
use chef_engine::inquiry::{Condition, Fate, Route};
use chef_expr::{Expr, Model};
use chef_solver::{Answer, Constraints};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::rc::Rc;

/// A value that the guest makes concrete is followed for at most so many of its values.
const MOST_CHILDREN: usize = 40;
/// How often a condition that proved impossible is tried again elsewhere, when only new ones are.
const MOST_TRIES: u32 = 3;
/// The work of a run, of each of its instructions, and of each of its conditions.
const RUN_WORK: [u64; 3] = [300_000, 20, 3_000];

pub type NodeId = usize;

pub struct Node {
    /// With the condition that leads here from it.
    parent: Option<(NodeId, Condition)>,
    children: Vec<NodeId>,
    depth: usize,
    pub fate: Option<Fate>,
    /// An input that gets here.
    pub model: Rc<Model>,
}

/// The test's own path is the nodes from 0 to the number of its conditions.
pub struct Tree<'a> {
    pub nodes: Vec<Node>,
    program: &'a mut dyn Program,
}

/// How to look through the inputs that meet some conditions.
#[derive(Clone, Copy)]
pub struct Plan<'a> {
    pub most_runs: usize,
    /// Whether a condition that one path has met is enough, wherever else it could be met too.
    pub only_new: bool,
    /// Says of a path that leaves, by its last decision's position and its last position, whether
    /// there is no need to look on.
    pub ends_at: &'a dyn Fn(u32, u32) -> bool,
}

/// An input that leaves the test's path.
#[derive(Clone)]
pub struct Leaver {
    pub node: NodeId,
    pub position: u32,
    pub model: Model,
}

#[derive(Default)]
pub struct Sweep {
    pub leavers: Vec<Leaver>,
    /// The nodes beyond which some inputs may go where no run has been.
    pub open: Vec<NodeId>,
    /// Whether the plan has ended it.
    pub is_cut: bool,
    /// The leaves that stay, and that the solver has not been asked about.
    pub stayers: usize,
    runs: usize,
    /// The work that it leaves for what follows.
    spared: u64,
    tries: FxHashMap<(u32, Expr), u32>,
}

impl<'a> Tree<'a> {
    pub fn new(route: &Route, program: &'a mut dyn Program) -> Tree<'a> {
        let model = Rc::new(route.model.clone());
        let root = Node {
            parent: None,
            children: Vec::new(),
            depth: 0,
            fate: None,
            model: model.clone(),
        };
        let nodes = vec![root];
        let mut tree = Tree { nodes, program };
        tree.insert(&route.conditions, Fate::Stays, &model);
        tree
    }

    fn insert(&mut self, conditions: &[Condition], fate: Fate, model: &Rc<Model>) -> NodeId {
        let mut at = 0;
        for &condition in conditions {
            let mut children = self.nodes[at].children.iter().copied();
            let known = children.find(|&child| self.edge(child).expr == condition.expr);
            at = known.unwrap_or_else(|| {
                let (child, depth) = (self.nodes.len(), self.nodes[at].depth + 1);
                self.nodes[at].children.push(child);
                self.nodes.push(Node {
                    parent: Some((at, condition)),
                    children: Vec::new(),
                    depth,
                    fate: None,
                    model: model.clone(),
                });
                child
            });
        }
        if self.nodes[at].children.is_empty() {
            self.nodes[at].fate.get_or_insert(fate);
        }
        at
    }

    /// The condition that leads to a node other than the root.
    pub fn edge(&self, node: NodeId) -> Condition {
        self.nodes[node].parent.expect("it is not the root").1
    }

    /// The position at which a node's children part, or else that of its own condition.
    pub fn position(&self, node: NodeId) -> u32 {
        let first = self.nodes[node].children.first().copied().unwrap_or(node);
        self.nodes[first]
            .parent
            .map_or(0, |parent| parent.1.position)
    }

    /// The nodes after the root on the way to this one.
    pub fn way_to(&self, node: NodeId) -> Vec<NodeId> {
        let up = |&node: &NodeId| self.nodes[node].parent.map(|parent| parent.0);
        let mut way = Vec::from_iter(std::iter::successors(Some(node), up));
        way.pop();
        way.reverse();
        way
    }

    /// Runs an input that gets to `from`, and returns its leaf.
    pub fn run(&mut self, prover: &mut Prover, model: Model, from: NodeId) -> Option<NodeId> {
        let ran = (self.program).follow(&mut prover.pool, &model, self.nodes[from].depth);
        let ran = ran.map_err(|error| prover.error = Some(error)).ok()?;
        let counts = [1, ran.instructions, ran.conditions.len() as u64];
        prover.charge(counts.iter().zip(RUN_WORK).map(|(n, work)| n * work).sum());
        Some(self.insert(&ran.conditions, ran.fate, &Rc::new(model)))
    }

    /// Finds out what becomes of the inputs that meet `known`, those near the test's first.
    pub fn sweep(&mut self, prover: &mut Prover, known: &Constraints, plan: Plan) -> Sweep {
        let mut sweep = Sweep {
            spared: if plan.only_new { prover.left() / 2 } else { 0 },
            ..Sweep::default()
        };
        let mut queue = VecDeque::from([(0, known.clone())]);
        while let Some((node, known)) = queue.pop_front().filter(|_| !sweep.is_cut) {
            match self.nodes[node].fate {
                Some(fate) => self.judge(prover, node, fate, &known, plan, &mut sweep),
                None => self.expand(prover, node, &known, plan, &mut sweep),
            }
            let mut is_first = true;
            for &child in &self.nodes[node].children {
                let (edge, mut known) = (self.edge(child), known.clone());
                if known.decide(&prover.pool, edge.expr) == Some(false) {
                    continue;
                }
                prover.add(&mut known, &[edge.expr]);
                sweep.tries.insert((edge.position, edge.expr), MOST_TRIES);
                match std::mem::take(&mut is_first) {
                    _ if known.is_contradictory() => {}
                    true => queue.push_front((child, known)),
                    false => queue.push_back((child, known)),
                }
            }
        }
        sweep
    }

    fn judge(
        &self,
        prover: &mut Prover,
        node: NodeId,
        fate: Fate,
        known: &Constraints,
        plan: Plan,
        sweep: &mut Sweep,
    ) {
        if fate == Fate::Stays {
            return sweep.stayers += 1;
        }
        let anything = prover.pool.boolean(true);
        match (prover.find(known, anything, &self.nodes[node].model), fate) {
            (Answer::Unsat, _) => {}
            (Answer::Sat(model), Fate::Leaves(position)) => {
                sweep.is_cut = (plan.ends_at)(self.position(node), position);
                sweep.leavers.push(Leaver {
                    node,
                    position,
                    model,
                });
            }
            _ => sweep.open.push(node),
        }
    }

    /// Runs inputs that get to the node and to none of its children, until there are none.
    fn expand(
        &mut self,
        prover: &mut Prover,
        node: NodeId,
        known: &Constraints,
        plan: Plan,
        sweep: &mut Sweep,
    ) {
        loop {
            let children = self.nodes[node].children.clone();
            let edges = Vec::from_iter(children.iter().map(|&child| self.edge(child).expr));
            let denials = Vec::from_iter(edges.iter().map(|&edge| prover.pool.not(edge)));
            if denials.iter().any(|denial| edges.contains(denial)) {
                return;
            }
            let (rest, position) = (all(&mut prover.pool, denials), self.position(node));
            let tries = sweep.tries.entry((position, rest)).or_default();
            if known.decide(&prover.pool, rest) == Some(false)
                || plan.only_new && *tries >= MOST_TRIES
            {
                return;
            }
            let can_run = sweep.runs < plan.most_runs
                && prover.left() > sweep.spared
                && children.len() < MOST_CHILDREN;
            // Once the sweep is open anyway, answers that cannot lead to a run are of no use.
            let model = match can_run
                || sweep.open.is_empty()
                || plan.only_new && prover.left() > sweep.spared
            {
                true => prover.find(known, rest, &self.nodes[node].model),
                false => Answer::Unknown,
            };
            *tries += if model == Answer::Unsat {
                1
            } else {
                MOST_TRIES
            };
            let model = match model {
                Answer::Unsat => return,
                Answer::Sat(model) if can_run => model,
                _ => return sweep.open.push(node),
            };
            sweep.runs += 1;
            let leaf = self.run(prover, model.clone(), node);
            let Some(leaf) = leaf.filter(|_| self.nodes[node].children.len() > children.len())
            else {
                return sweep.open.push(node);
            };
            if let Some(Fate::Leaves(position)) = self.nodes[leaf].fate
                && (plan.ends_at)(self.position(leaf), position)
            {
                sweep.is_cut = true;
                return sweep.leavers.push(Leaver {
                    node: leaf,
                    position,
                    model,
                });
            }
        }
    }
}
