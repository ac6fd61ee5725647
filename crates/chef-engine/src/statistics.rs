//! What a run has done, and what it had to leave out.

use crate::{Assumptions, CfgSize, Parcel, SeedCounts, UnmetAssumption};
use chef_linux::Notice;
use chef_solver::LayerStatistics;
use chef_vm::Counters;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::time::Duration;

/// Why some behaviour may have no test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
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
    /// A pending branch killed each worker that took it up.
    EngineFault,
}

impl Cause {
    pub const ALL: [Cause; 10] = [
        Cause::UnknownSolverResult,
        Cause::Concretization,
        Cause::UnsupportedInstruction,
        Cause::UnsupportedCall,
        Cause::ReplayMismatch,
        Cause::InstructionBudget,
        Cause::MemoryBudget,
        Cause::ExpressionBudget,
        Cause::DeniedCall,
        Cause::EngineFault,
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
            Cause::EngineFault => "engine_faults",
        }
    }
}

/// How the branches on symbolic data were settled where a path met them. Replays do not count.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Branches {
    /// Comparisons that folded to a constant as they were built, be it for a branch or a flag.
    pub simplified: u64,
    /// The value set of its one byte left one side.
    pub value_sets: u64,
    /// It was over several bytes, and intervals or earlier conditions left one side.
    pub intervals: u64,
    /// The other side became a ticket, which goes to the solver if it is picked.
    pub forked: u64,
}

impl std::ops::AddAssign for Branches {
    fn add_assign(&mut self, other: Branches) {
        self.simplified += other.simplified;
        self.value_sets += other.value_sets;
        self.intervals += other.intervals;
        self.forked += other.forked;
    }
}

/// What a search has done, and what it had to leave out.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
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
    /// By the name of their test.
    pub assumptions: BTreeMap<String, Assumptions>,
    pub branches: Branches,
    pub merging: MergeCounts,
    #[serde(with = "layers")]
    pub solver: Vec<LayerStatistics>,
    #[serde(with = "CountersFields")]
    pub instructions: Counters,
    /// The lengths of the low-level paths, each from its start, summed.
    pub path_lengths: u64,
    pub cfg: CfgSize,
    pub times: Times,
    pub parcels: ParcelCounts,
    /// Of workers, by cause.
    pub deaths: BTreeMap<String, u64>,
    pub seeds: SeedCounts,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Counters")]
struct CountersFields {
    compiled: u64,
    interpreted: u64,
}

/// The solver's layers are stored in its own order, without their names.
mod layers {
    use chef_solver::{LayerStatistics, Solver};
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(layers: &[LayerStatistics], out: S) -> Result<S::Ok, S::Error> {
        Vec::from_iter(layers.iter().map(|it| (it.queries, it.answered, it.time))).serialize(out)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(
        from: D,
    ) -> Result<Vec<LayerStatistics>, D::Error> {
        let mut layers = Solver::new(Default::default()).statistics();
        for (layer, figures) in layers.iter_mut().zip(Vec::deserialize(from)?) {
            (layer.queries, layer.answered, layer.time) = figures;
        }
        Ok(layers)
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct MergeCounts {
    /// Branches whose sides ran on together.
    pub regions: u64,
    /// Those of them that were short, with no loop or call.
    pub small_regions: u64,
    /// Tries that joined nothing, and were forks after all.
    pub abandoned: u64,
    pub joins: u64,
    /// Paths of a guest without `log_pc` that stood for several.
    pub native_paths: u64,
    /// How many paths those that ran to an outcome stand for, at most.
    pub multiplicity: f64,
}

impl std::ops::AddAssign for MergeCounts {
    fn add_assign(&mut self, other: MergeCounts) {
        self.regions += other.regions;
        self.small_regions += other.small_regions;
        self.abandoned += other.abandoned;
        self.joins += other.joins;
        self.native_paths += other.native_paths;
        self.multiplicity = (self.multiplicity + other.multiplicity).min(f64::MAX);
    }
}

/// Wall time since start-up, added up over workers.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Times {
    /// Waiting for work.
    pub idle: Duration,
    /// All the rest, of which the others are parts.
    pub working: Duration,
    /// In the shared tree, waits included.
    pub tree: Duration,
    /// In the shared queues of parcels, waits and the disk included.
    pub queues: Duration,
    /// Turning parcels back into tickets, which holds no other worker up.
    pub moving: Duration,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct ParcelCounts {
    /// Those that were turned back into tickets.
    pub moved: u64,
    /// Those that were sent back, because they led another worker elsewhere.
    pub returned: u64,
    /// Those that were made of tickets which the frontier had no room for.
    pub folded: u64,
    /// How often a worker packed all it had, to start with a fresh pool of expressions.
    pub renewals: u64,
}

impl Statistics {
    /// Whether every behaviour within the input bounds has a test, and every test has an input.
    pub fn is_exhausted(&self) -> bool {
        self.has_covered_all() && !self.unmet_assumptions().any(|unmet| unmet.blocks_test)
    }

    /// Whether no input is left that the search has not accounted for.
    pub fn has_covered_all(&self) -> bool {
        self.pending == 0 && self.narrowed.is_empty()
    }

    pub fn unmet_assumptions(&self) -> impl Iterator<Item = UnmetAssumption<'_>> {
        (self.assumptions.iter()).flat_map(|(test, assumptions)| assumptions.unmet(test))
    }

    /// Two runs as one. The larger CFG stands for both.
    pub(crate) fn plus(mut self, other: Statistics) -> Statistics {
        self.cfg = std::cmp::max_by_key(self.cfg, other.cfg, |cfg| cfg.edges);
        self.hl_paths += other.hl_paths;
        self.ll_paths += other.ll_paths;
        self.pending += other.pending;
        for (key, count) in other.narrowed {
            *self.narrowed.entry(key).or_default() += count;
        }
        for (call, count) in other.denied {
            *self.denied.entry(call).or_default() += count;
        }
        for (test, assumptions) in other.assumptions {
            self.assumptions.entry(test).or_default().merge(assumptions);
        }
        self.seeds += other.seeds;
        self.branches += other.branches;
        self.merging += other.merging;
        self.times.idle += other.times.idle;
        self.times.working += other.times.working;
        self.times.tree += other.times.tree;
        self.times.queues += other.times.queues;
        self.times.moving += other.times.moving;
        self.parcels.moved += other.parcels.moved;
        self.parcels.returned += other.parcels.returned;
        self.parcels.folded += other.parcels.folded;
        self.parcels.renewals += other.parcels.renewals;
        let mut layers = other.solver;
        if self.solver.is_empty() {
            std::mem::swap(&mut self.solver, &mut layers);
        }
        for (layer, other) in self.solver.iter_mut().zip(layers) {
            layer.queries += other.queries;
            layer.answered += other.answered;
            layer.time += other.time;
        }
        self.path_lengths += other.path_lengths;
        self.instructions.compiled += other.instructions.compiled;
        self.instructions.interpreted += other.instructions.interpreted;
        self
    }

    pub(crate) fn narrow(&mut self, cause: Cause, place: String) {
        *self.narrowed.entry((cause, place)).or_default() += 1;
    }

    /// Counts a parcel that will never be explored.
    pub(crate) fn write_off(&mut self, parcel: &Parcel) {
        let key = (Cause::ReplayMismatch, "moving a pending branch".into());
        *self.narrowed.entry(key).or_default() += parcel.tickets();
    }

    pub(crate) fn note(&mut self, notices: Vec<Notice>) {
        for notice in notices {
            match notice {
                Notice::Unsupported(call) => self.narrow(Cause::UnsupportedCall, call),
                Notice::KeptConcrete(what) => self.narrow(Cause::Concretization, what),
                Notice::Denied(call) => *self.denied.entry(call).or_default() += 1,
            }
        }
    }
}
