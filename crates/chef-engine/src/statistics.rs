//! What a run has done, and what it had to leave out.

use crate::CfgSize;
use chef_linux::Notice;
use chef_solver::LayerStatistics;
use chef_vm::Counters;
use std::collections::BTreeMap;

/// Why some behaviour may have no test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    UnknownSolverResult,
    Concretization,
    UnsupportedInstruction,
    UnsupportedCall,
    /// A replay did not meet the decisions of its first run.
    ReplayMismatch,
    /// A path was cut off as a hang, so what it might have done later is unknown.
    InstructionBudget,
    /// A path was dropped for the memory that it touched.
    MemoryBudget,
    /// A path built so many expressions that it went on concretely.
    ExpressionBudget,
    /// The sandbox refused a call on a path, which the host might have served.
    DeniedCall,
}

impl Cause {
    pub const ALL: [Cause; 9] = [
        Cause::UnknownSolverResult,
        Cause::Concretization,
        Cause::UnsupportedInstruction,
        Cause::UnsupportedCall,
        Cause::ReplayMismatch,
        Cause::InstructionBudget,
        Cause::MemoryBudget,
        Cause::ExpressionBudget,
        Cause::DeniedCall,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Cause::UnknownSolverResult => "unknown_solver_results",
            Cause::Concretization => "concretizations",
            Cause::UnsupportedInstruction => "unsupported_instructions",
            Cause::UnsupportedCall => "unsupported_calls",
            Cause::ReplayMismatch => "replay_mismatches",
            Cause::InstructionBudget => "paths_cut_off",
            Cause::MemoryBudget => "paths_out_of_memory",
            Cause::ExpressionBudget => "paths_out_of_expressions",
            Cause::DeniedCall => "denied_calls",
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Statistics {
    pub hl_paths: u64,
    /// Paths that ran to an outcome.
    pub ll_paths: u64,
    /// Branches and suspended paths that wait for their turn.
    pub pending: u64,
    /// Counts by cause and place.
    pub narrowed: BTreeMap<(Cause, String), u64>,
    /// System calls that the sandbox refused, by name.
    pub denied: BTreeMap<String, u64>,
    pub solver: Vec<LayerStatistics>,
    pub instructions: Counters,
    pub cfg: CfgSize,
}

impl Statistics {
    /// Whether every behaviour within the input bounds has a test.
    pub fn is_exhausted(&self) -> bool {
        self.pending == 0 && self.narrowed.is_empty()
    }

    /// Two runs as one. The larger CFG stands for both, and `hl_paths` is left to the caller.
    pub(crate) fn plus(mut self, other: Statistics) -> Statistics {
        self.cfg = std::cmp::max_by_key(self.cfg, other.cfg, |cfg| cfg.edges);
        self.ll_paths += other.ll_paths;
        self.pending += other.pending;
        for (key, count) in other.narrowed {
            *self.narrowed.entry(key).or_default() += count;
        }
        for (call, count) in other.denied {
            *self.denied.entry(call).or_default() += count;
        }
        for (layer, other) in self.solver.iter_mut().zip(other.solver) {
            layer.queries += other.queries;
            layer.answered += other.answered;
            layer.time += other.time;
        }
        self.instructions.compiled += other.instructions.compiled;
        self.instructions.interpreted += other.instructions.interpreted;
        self
    }

    pub(crate) fn narrow(&mut self, cause: Cause, place: String) {
        *self.narrowed.entry((cause, place)).or_default() += 1;
    }

    pub(crate) fn note(&mut self, notices: Vec<Notice>) {
        for notice in notices {
            match notice {
                Notice::Unsupported(call) => self.narrow(Cause::UnsupportedCall, call),
                Notice::Denied(call) => *self.denied.entry(call).or_default() += 1,
            }
        }
    }
}
