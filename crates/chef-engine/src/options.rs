//! How to explore.

use crate::{Estimation, Merge, Optimization, Searcher, Seed};
use chef_expr::Model;
use chef_solver::Interrupter;
use chef_vm::{Features, Tiering};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

/// Makes a searcher. Each test of each worker has its own, and more for branches that are hard to solve.
pub type SearcherFactory = Arc<dyn Fn() -> Box<dyn Searcher> + Send + Sync>;

/// How to explore. It is serialized without its functions, seeds and paths, which stay with a process.
#[derive(Clone, Serialize, Deserialize)]
pub struct Options {
    pub strategy: Strategy,
    /// Picks in place of the strategy; see [`Options::search_with`].
    #[serde(skip)]
    pub searcher: Option<SearcherFactory>,
    /// Inputs that run first, in this order.
    #[serde(skip)]
    pub seeds: Arc<[Seed]>,
    pub merge: Merge,
    pub estimation: Estimation,
    /// How many states of the leading path dynamic merging remembers.
    pub merge_history: u16,
    pub seed: u64,
    pub jit: bool,
    /// Those that are turned off.
    pub without: Vec<Optimization>,
    /// Explore only the test of this name.
    pub test: Option<String>,
    /// Follow each test's first input alone, and only count the branches that it leaves.
    pub concolic: bool,
    /// A path that runs this many instructions is a hang.
    pub path_instructions: u64,
    /// A path is dropped if the pages that it touches take this much more than those of start-up.
    pub path_bytes: usize,
    /// Z3 gives a query up when it holds this much, for all workers together.
    pub solver_bytes: usize,
    /// The least instructions between two checkpoints of one path. Zero takes one at every fork.
    pub checkpoint_interval: u64,
    /// Past this, the least recently used checkpoints are dropped.
    pub checkpoint_bytes: usize,
    /// Past half of this, a worker folds the tickets that it has plenty of into parcels.
    pub frontier_bytes: usize,
    /// Past this, a worker packs all its tickets and starts with a fresh pool of expressions.
    pub expression_bytes: usize,
    /// Where folded tickets go, in a file with no name.
    #[serde(skip)]
    pub spill_folder: PathBuf,
    /// A larger [`Backlog`](crate::Backlog) is not made.
    pub backlog_bytes: usize,
    /// Keep what [`Explorer::profile`](crate::Explorer::profile) reports.
    pub profile: bool,
    #[serde(skip)]
    pub z3_library: PathBuf,
    /// Write each query that is left for Z3 to this folder, as SMT-LIB.
    #[serde(skip)]
    pub record_queries: Option<PathBuf>,
    #[serde(skip)]
    pub stop: Stop,
    #[serde(skip)]
    pub watch: Watch,
}

impl Options {
    pub const MERGE_HISTORY: u16 = 128;

    /// The defaults. `chef_setup::z3_library` fetches the library.
    pub fn new(z3_library: PathBuf) -> Options {
        Options {
            strategy: Strategy::Auto,
            searcher: None,
            seeds: Arc::default(),
            merge: Merge::Auto,
            estimation: Estimation::default(),
            merge_history: Options::MERGE_HISTORY,
            seed: 0,
            jit: true,
            without: Vec::new(),
            test: None,
            concolic: false,
            path_instructions: 1_000_000_000,
            path_bytes: usize::MAX,
            solver_bytes: usize::MAX,
            checkpoint_interval: 20_000,
            checkpoint_bytes: 256 << 20,
            frontier_bytes: 96 << 20,
            expression_bytes: 256 << 20,
            spill_folder: std::env::temp_dir(),
            backlog_bytes: 256 << 20,
            profile: false,
            z3_library,
            record_queries: None,
            stop: Stop::default(),
            watch: Watch::default(),
        }
    }

    /// Has searchers from `make` pick the branches, without the aids of [`Strategy::Auto`]. Set
    /// [`Options::strategy`] to that afterwards to have its mutants and near misses too.
    pub fn search_with<S: Searcher + 'static>(
        self,
        make: impl Fn() -> S + Send + Sync + 'static,
    ) -> Options {
        Options {
            strategy: Strategy::Random,
            searcher: Some(Arc::new(move || Box::new(make()))),
            ..self
        }
    }

    pub(crate) fn features(&self) -> Features {
        Features {
            pins_registers: self.uses(Optimization::PinnedRegisters),
            predicts_returns: self.uses(Optimization::ReturnPrediction),
        }
    }

    pub fn uses(&self, optimization: Optimization) -> bool {
        !self.without.contains(&optimization)
    }
}

pub(crate) fn tiering(jit: bool) -> Tiering {
    if jit {
        Tiering::WhenHot
    } else {
        Tiering::InterpretOnly
    }
}

/// Which pending branch is explored next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Strategy {
    /// `CupaPath` and `CupaCoverage`, taking turns with a search for the branches that have lately
    /// given new tests.
    Auto,
    /// Uniform over places in the high-level tree, then over machine instructions.
    CupaPath,
    /// Over places in the high-level CFG, by how close they are to a potential branch point, then
    /// over tickets, by fork weight.
    CupaCoverage,
    Random,
    Dfs,
    Bfs,
}

type Watcher = dyn Fn(&[u8]) + Send + Sync;

/// A function that sees the input bytes at each fork, and at each stage of handing work on. One that
/// panics kills the worker there, which is how recovery is tested.
#[derive(Clone, Default)]
pub struct Watch(Option<Arc<Watcher>>);

impl Watch {
    pub fn new(watcher: impl Fn(&[u8]) + Send + Sync + 'static) -> Watch {
        Watch(Some(Arc::new(watcher)))
    }

    #[inline]
    pub(crate) fn look(&self, model: &Model) {
        if let Some(watcher) = &self.0 {
            watcher(model.bytes());
        }
    }
}

/// Lets another thread end a run promptly, even in the middle of a solver query.
#[derive(Clone, Default)]
pub struct Stop {
    requested: Arc<AtomicBool>,
    solvers: Arc<Mutex<Vec<Interrupter>>>,
}

impl Stop {
    pub fn request(&self) {
        self.requested.store(true, Ordering::Relaxed);
        let solvers = self.solvers.lock().unwrap_or_else(PoisonError::into_inner);
        solvers.iter().for_each(Interrupter::interrupt);
    }

    pub fn is_requested(&self) -> bool {
        self.requested.load(Ordering::Relaxed)
    }

    pub(crate) fn also_interrupt(&self, solver: Interrupter) {
        self.solvers
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(solver);
    }
}
