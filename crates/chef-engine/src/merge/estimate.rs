//! Query count estimation: how many queries are still to come from a place, and how many of them
//! depend on each variable. It only guides merging, so a wrong guess costs time and never a path.

use super::flows::{Address, Flows, LIVE, Variable};
use super::{Function, Program};
use crate::process::Process;
use chef_lift::{Block, Linkage, Slot, Terminator};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// It looks at so many blocks, the nearest first.
const MOST_BLOCKS: usize = 96;
/// It looks into callees, but not into theirs.
const CALL_DEPTH: u8 = 1;
const WORK_PER_STEP: u64 = 2000;

const ARGUMENTS: [Slot; 6] = [
    Slot::RDI,
    Slot::RSI,
    Slot::RDX,
    Slot::RCX,
    Slot::R8,
    Slot::R9,
];
const CALLEE_SAVED: [Slot; 6] = [
    Slot::RBX,
    Slot::RBP,
    Slot::R12,
    Slot::R13,
    Slot::R14,
    Slot::R15,
];
const RETURN_ADDRESS_BYTES: u64 = 8;

#[derive(Clone, Default)]
pub(crate) struct Estimate {
    pub(super) total: f64,
    /// A variable that is not here is dead, or beyond the analysis.
    pub(super) queries: FxHashMap<Variable, f64>,
}

/// A block of the part of a function that is looked at.
struct Step {
    node: usize,
    flows: Flows,
    block: Rc<Block>,
    /// The next steps, with how often each is taken. `None` is beyond the analysis.
    next: Vec<(Option<usize>, f64)>,
    callee: Option<Rc<Estimate>>,
}

impl Estimate {
    fn add(&mut self, variable: Variable, queries: f64) {
        *self.queries.entry(variable).or_default() += queries;
    }

    fn add_all(&mut self, other: &Estimate, times: f64) {
        self.total += other.total * times;
        (other.queries.iter()).for_each(|(&variable, queries)| self.add(variable, queries * times));
    }

    /// What holds where the analysis ends.
    fn unknown() -> Estimate {
        let mut estimate = Estimate::default();
        (CALLEE_SAVED.iter()).for_each(|&slot| estimate.add(Variable::Register(slot), LIVE));
        estimate
    }

    /// From the estimate at the place that a call returns to, the one just after the call.
    fn through_call(self, step: &Step) -> Estimate {
        let mut before = Estimate {
            total: self.total,
            ..Estimate::default()
        };
        for (&variable, &queries) in &self.queries {
            match variable {
                Variable::Memory(at, bytes) if at.base == Some(Slot::RSP) => {
                    before.add(
                        Variable::Memory(at.plus(RETURN_ADDRESS_BYTES), bytes),
                        queries,
                    );
                }
                _ if is_among(variable, &CALLEE_SAVED) => before.add(variable, queries),
                _ => {}
            }
        }
        let result = self.queries.get(&Variable::Register(Slot::RAX));
        before.add_arguments(step, result.copied().unwrap_or(0.0));
        match &step.callee {
            None => before.add_unknown_callee(step),
            Some(callee) => {
                before.total += callee.total;
                let reached = callee
                    .queries
                    .iter()
                    .filter(|it| is_among(*it.0, &ARGUMENTS));
                reached.for_each(|(&variable, &queries)| before.add(variable, queries));
            }
        }
        before
    }

    /// It is taken to ask one question about each argument.
    fn add_unknown_callee(&mut self, step: &Step) {
        self.total += 1.0;
        self.add_arguments(step, 1.0);
    }

    /// The arguments of a call are taken to be the registers that its block sets.
    fn add_arguments(&mut self, step: &Step, queries: f64) {
        let set = ARGUMENTS
            .iter()
            .filter(|&&slot| step.flows.written(slot).is_some());
        for &slot in set.filter(|_| queries > 0.0) {
            self.add(Variable::Register(slot), queries);
        }
    }

    /// From the estimate at the end of a block, the one at its start.
    fn through_block(self, flows: &Flows) -> Estimate {
        let mut before = Estimate {
            total: self.total,
            ..Estimate::default()
        };
        for (&variable, &queries) in &self.queries {
            flows.trace_back(variable, |source| before.add(source, queries));
        }
        for &(origin, weight) in &flows.uses {
            before.total += weight;
            (flows.sources_of(origin)).for_each(|source| before.add(source, weight));
        }
        // A query that a variable reaches in two ways has been counted twice.
        (before.queries.values_mut()).for_each(|queries| *queries = queries.min(before.total));
        before
    }
}

/// Whether it is a global, one of these registers, or reached through one.
fn is_among(variable: Variable, slots: &[Slot]) -> bool {
    match variable {
        Variable::Register(slot) => slots.contains(&slot),
        Variable::Memory(Address { base, .. }, _) => base.is_none_or(|base| slots.contains(&base)),
    }
}

impl Step {
    /// The estimate at its start, from those at the starts of all steps.
    fn estimate(&self, estimates: &[Estimate]) -> Estimate {
        let mut after = Estimate::default();
        for &(next, times) in &self.next {
            match next {
                Some(next) => after.add_all(&estimates[next], times),
                None => after.add_all(&Estimate::unknown(), times),
            }
        }
        match (self.block.linkage, self.block.terminator) {
            (Linkage::Call, _) => after = after.through_call(self),
            (Linkage::Return, _) => {
                after = Estimate::unknown();
                after.total = 1.0;
                after.add(Variable::Register(Slot::RAX), 1.0);
            }
            (_, Terminator::Escape(_)) => {}
            (_, terminator) if self.next.is_empty() => {
                after = Estimate::unknown();
                if matches!(terminator, Terminator::Jump(_)) {
                    after.add_unknown_callee(self);
                }
            }
            _ => {}
        }
        after.through_block(&self.flows)
    }
}

impl Program {
    pub fn estimate(
        &mut self,
        function: &Function,
        at: u64,
        process: &mut Process,
    ) -> Rc<Estimate> {
        self.estimate_to_depth(function, at, CALL_DEPTH, process)
    }

    fn estimate_to_depth(
        &mut self,
        function: &Function,
        at: u64,
        depth: u8,
        process: &mut Process,
    ) -> Rc<Estimate> {
        if let Some(known) = function.estimates.borrow().get(&(at, depth)) {
            return known.clone();
        }
        let steps = self.steps(function, at, depth, process);
        let rank = |step: usize| function.nodes[steps[step].node].rank;
        let mut backwards = Vec::from_iter(0..steps.len());
        backwards.sort_by_key(|&step| std::cmp::Reverse(rank(step)));
        let goes_back = |from: usize| {
            let mut next = steps[from].next.iter().filter_map(|next| next.0);
            next.any(|to| rank(to) <= rank(from))
        };
        // Each pass follows the edges that lead back once more.
        let has_loop = (0..steps.len()).any(goes_back);
        let mut estimates = vec![Estimate::default(); steps.len()];
        for _ in 0..=self.estimation.loop_bound * u32::from(has_loop) {
            self.work += steps.len() as u64 * WORK_PER_STEP;
            for &step in &backwards {
                estimates[step] = steps[step].estimate(&estimates);
            }
        }
        let estimate = Rc::new(estimates.swap_remove(0));
        (function.estimates.borrow_mut()).insert((at, depth), estimate.clone());
        estimate
    }

    /// The first is the one at `at`.
    fn steps(
        &mut self,
        function: &Function,
        at: u64,
        depth: u8,
        process: &mut Process,
    ) -> Vec<Step> {
        let (mut nodes, mut steps) = (vec![function.node_at(at)], Vec::new());
        while let Some(&node) = nodes.get(steps.len()) {
            let code = &function.nodes[node].code;
            let start = if steps.is_empty() { at } else { code.start };
            let block = process.machine.block_at(start, code.end);
            let next = function.nodes[node].successors.iter().map(|&to| {
                if !nodes.contains(&to) && nodes.len() < MOST_BLOCKS {
                    nodes.push(to);
                }
                let step = nodes.iter().position(|&other| other == to);
                (step, self.frequency(function, node, to))
            });
            let next = next.collect();
            let callee = match (block.linkage, block.terminator) {
                (Linkage::Call, Terminator::Jump(entry)) => self.callee(entry, depth, process),
                _ => None,
            };
            steps.push(Step {
                node,
                flows: Flows::of(&block),
                block,
                next,
                callee,
            });
        }
        steps
    }

    /// A loop runs all its rounds, and what follows it is shared out among them.
    fn frequency(&self, function: &Function, from: usize, to: usize) -> f64 {
        let successors = &function.nodes[from].successors;
        let is_loop_test = (successors.iter()).any(|&next| function.leaves_loop(from, next));
        match successors.len() {
            1 => 1.0,
            _ if function.leaves_loop(from, to) => {
                1.0 / f64::from(self.estimation.loop_bound.max(1))
            }
            2 if is_loop_test => 1.0,
            count => self.estimation.branch_probability * 2.0 / count as f64,
        }
    }

    /// Where a stub for a library's function leads depends on the path, so it is not followed.
    fn callee(&mut self, entry: u64, depth: u8, process: &mut Process) -> Option<Rc<Estimate>> {
        let (depth, first) = (
            depth.checked_sub(1)?,
            process.machine.block_at(entry, u64::MAX),
        );
        if first.linkage == Linkage::None && matches!(first.terminator, Terminator::Indirect(_)) {
            return None;
        }
        let function = self.function_at(entry, process);
        Some(self.estimate_to_depth(&function, entry, depth, process))
    }
}
