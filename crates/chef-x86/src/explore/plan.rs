//! What a search is to do, be it new or resumed.

use super::seeds;
use crate::arguments::Explore;
use crate::run_folder::Settings;
use crate::target::Target;
use crate::terminal;
use anyhow::{Result, ensure};
use chef_engine::{Options, Seed, Watch};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

pub struct Plan {
    /// One for each build of a portfolio.
    pub targets: Vec<Target>,
    pub settings: Settings,
    pub limits: Limits,
    pub confirms: bool,
    pub shrinks: bool,
    pub seed_folders: Vec<PathBuf>,
    pub seeds: Vec<Seed>,
    pub profile: bool,
    pub explains: bool,
    pub record_queries: Option<PathBuf>,
    pub kill_worker_at: Vec<u64>,
}

/// For this process alone.
pub struct Limits {
    pub time: Duration,
    pub max_paths: Option<u64>,
    pub max_memory: Option<usize>,
    pub jobs: Option<usize>,
    pub stop_on_finding: bool,
    /// The address of a cluster for the workers.
    pub ray: Option<String>,
}

impl Plan {
    pub fn new(targets: Vec<Target>, settings: Settings, limits: Limits) -> Plan {
        Plan {
            targets,
            settings,
            limits,
            confirms: true,
            shrinks: true,
            seed_folders: Vec::new(),
            seeds: Vec::new(),
            profile: false,
            explains: false,
            record_queries: None,
            kill_worker_at: Vec::new(),
        }
    }

    pub fn of(arguments: &Explore) -> Result<Plan> {
        let targets = Target::all_of(arguments)?;
        ensure!(
            targets.len() == 1 || !arguments.profile,
            "--profile takes one interpreter, not a portfolio"
        );
        ensure!(
            targets.len() == 1 || !arguments.concolic,
            "--concolic takes one interpreter, not a portfolio"
        );
        ensure!(
            arguments.seeds.is_empty() || !arguments.concolic,
            "--concolic follows the given input alone, and takes no --seeds"
        );
        let defaults = Options::new(PathBuf::new());
        let settings = Settings {
            target: targets[0].clone(),
            test: arguments.test.clone(),
            concolic: arguments.concolic,
            strategy: arguments.strategy,
            merging: arguments.merging,
            seed: arguments.seed,
            jobs: 1,
            jit: !arguments.no_jit,
            without: arguments.without.clone(),
            path_instructions: (arguments.path_instructions).unwrap_or(defaults.path_instructions),
            checkpoint_interval: (arguments.checkpoint_interval)
                .unwrap_or(defaults.checkpoint_interval),
        };
        let jobs = arguments.concolic.then_some(1).or(arguments.jobs);
        let limits = Limits {
            time: arguments.time,
            max_paths: arguments.max_paths,
            max_memory: arguments.max_memory,
            jobs: jobs.map(usize::from),
            stop_on_finding: arguments.stop_on_finding,
            ray: arguments.ray.clone(),
        };
        Ok(Plan {
            confirms: !arguments.no_confirm,
            shrinks: !arguments.no_shrink,
            seed_folders: arguments.seeds.clone(),
            seeds: seeds::read(&arguments.seeds)?,
            profile: arguments.profile,
            explains: arguments.concolic && !arguments.no_explain,
            record_queries: arguments.record_queries.clone(),
            kill_worker_at: arguments.kill_worker_at.clone(),
            ..Plan::new(targets, settings, limits)
        })
    }

    /// For a process with this much memory and this many workers. It leaves out the seeds.
    pub fn engine_options(&self, max_memory: usize, workers: usize) -> Result<Options> {
        let defaults = Options::new(chef_setup::z3_library(&mut terminal::setup_progress)?);
        let (settings, share) = (&self.settings, max_memory / workers);
        Ok(Options {
            strategy: settings.strategy.into(),
            seed: settings.seed,
            jit: settings.jit,
            without: settings.without.clone(),
            test: settings.test.clone(),
            concolic: settings.concolic,
            profile: self.profile,
            record_queries: self.record_queries.clone(),
            path_instructions: settings.path_instructions,
            checkpoint_interval: settings.checkpoint_interval,
            // The rest is for a checkpoint of the path, and for confirming what it does.
            path_bytes: share / 3,
            frontier_bytes: defaults.frontier_bytes.min(share / 8),
            expression_bytes: defaults.expression_bytes.min(share / 5),
            solver_bytes: max_memory / 6,
            backlog_bytes: defaults.backlog_bytes.min(max_memory / 16),
            watch: killer(self.kill_worker_at.clone()),
            ..settings.merging.applied_to(defaults)
        })
    }
}

fn killer(moments: Vec<u64>) -> Watch {
    if moments.is_empty() {
        return Watch::default();
    }
    let clock = AtomicU64::new(1);
    Watch::new(move |_| {
        let moment = clock.fetch_add(1, Ordering::Relaxed);
        assert!(!moments.contains(&moment), "killed by --kill-worker-at");
    })
}
