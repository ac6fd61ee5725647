//! The content of `summary.json`.

use super::{FORMAT, Workers};
use crate::arguments::Strategy;
use crate::cluster::Usage;
use crate::merging::Merging;
use crate::target::Target;
use chef_engine::{Cause, MergeCounts, Optimization, SeedCounts, Statistics, UnmetAssumption};
use serde::{Deserialize, Serialize, Serializer};
use std::collections::BTreeMap;

/// How a run was started.
#[derive(Clone, Serialize)]
pub struct Settings {
    #[serde(flatten)]
    pub target: Target,
    pub test: Option<String>,
    pub concolic: bool,
    pub strategy: Strategy,
    #[serde(flatten)]
    pub merging: Merging,
    pub seed: u64,
    pub jobs: usize,
    pub jit: bool,
    #[serde(serialize_with = "by_name")]
    pub without: Vec<Optimization>,
    pub path_instructions: u64,
    pub checkpoint_interval: u64,
}

fn by_name<S: Serializer>(optimizations: &[Optimization], out: S) -> Result<S::Ok, S::Error> {
    out.collect_seq(optimizations.iter().map(|each| each.name()))
}

/// How far it has come.
#[derive(Default, Serialize)]
pub struct Progress {
    /// `None` while it runs, and for good if it was killed.
    pub ended: Option<Ending>,
    pub boot_s: f64,
    pub explore_s: f64,
    pub peak_rss_mb: usize,
    pub tests: u64,
    pub findings: u64,
    /// Tests that seemed findings until they ran on the unpatched interpreter.
    pub divergences: u64,
}

/// One build of a portfolio.
#[derive(Serialize)]
pub struct Member {
    pub interp: String,
    /// Those that it was the first to find.
    pub tests: u64,
    pub ll_paths: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    NothingPending,
    /// The given input has been followed, and its path has left branches.
    Concolic,
    Time,
    MaxPaths,
    MaxMemory,
    Finding,
    Interrupt,
    Error,
}

#[derive(Serialize)]
pub struct Summary<'a> {
    format: u32,
    #[serde(flatten)]
    pub settings: &'a Settings,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub portfolio: &'a [Member],
    #[serde(flatten)]
    pub progress: Progress,
    pub hl_paths: u64,
    pub ll_paths: u64,
    pub pending: u64,
    pub exhausted: bool,
    narrowed: BTreeMap<&'static str, u64>,
    pub narrowed_at: Vec<Narrowing<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unmet_assumptions: Vec<UnmetAssumption<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    seeds: Option<&'a SeedCounts>,
    pub denied_calls: &'a BTreeMap<String, u64>,
    branches: BTreeMap<&'static str, u64>,
    pub merged: MergeCounts,
    solver: BTreeMap<String, SolverLayer>,
    pub instructions: Instructions,
    path_lengths: u64,
    cfg: Cfg,
    pub workers: &'a Workers,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<Usage>,
}

#[derive(Serialize)]
struct Cfg {
    instructions: usize,
    edges: usize,
    opcodes: usize,
}

#[derive(Serialize)]
pub struct Narrowing<'a> {
    pub cause: &'static str,
    pub place: &'a str,
    pub count: u64,
}

#[derive(Serialize)]
struct SolverLayer {
    queries: u64,
    answered: u64,
    time_s: f64,
}

#[derive(Serialize)]
pub struct Instructions {
    pub compiled: u64,
    pub interpreted: u64,
}

impl Instructions {
    pub fn of(statistics: &Statistics) -> Instructions {
        Instructions {
            compiled: statistics.instructions.compiled,
            interpreted: statistics.instructions.interpreted,
        }
    }
}

impl<'a> Summary<'a> {
    pub fn new(
        settings: &'a Settings,
        progress: Progress,
        statistics: &'a Statistics,
        portfolio: &'a [Member],
        workers: &'a Workers,
    ) -> Self {
        let mut narrowed = BTreeMap::from(Cause::ALL.map(|cause| (cause.name(), 0)));
        let mut narrowed_at = Vec::new();
        for ((cause, place), &count) in &statistics.narrowed {
            let cause = cause.name();
            *narrowed.entry(cause).or_default() += count;
            narrowed_at.push(Narrowing {
                cause,
                place,
                count,
            });
        }
        let solver = statistics.solver.iter().map(|layer| {
            let figures = SolverLayer {
                queries: layer.queries,
                answered: layer.answered,
                time_s: layer.time.as_secs_f64(),
            };
            (layer.name.replace(' ', "_"), figures)
        });
        Summary {
            format: FORMAT,
            settings,
            portfolio,
            workers,
            cluster: None,
            hl_paths: statistics.hl_paths,
            ll_paths: statistics.ll_paths,
            pending: statistics.pending,
            exhausted: progress.ended == Some(Ending::NothingPending)
                && progress.divergences == 0
                && statistics.is_exhausted(),
            progress,
            narrowed,
            narrowed_at,
            unmet_assumptions: statistics.unmet_assumptions().collect(),
            seeds: Some(&statistics.seeds).filter(|seeds| seeds.tried > 0),
            denied_calls: &statistics.denied,
            branches: BTreeMap::from([
                ("simplified", statistics.branches.simplified),
                ("value_sets", statistics.branches.value_sets),
                ("intervals", statistics.branches.intervals),
                ("forked", statistics.branches.forked),
            ]),
            merged: statistics.merging,
            solver: solver.collect(),
            instructions: Instructions::of(statistics),
            path_lengths: statistics.path_lengths,
            cfg: Cfg {
                instructions: statistics.cfg.instructions,
                edges: statistics.cfg.edges,
                opcodes: statistics.cfg.opcodes,
            },
        }
    }
}
