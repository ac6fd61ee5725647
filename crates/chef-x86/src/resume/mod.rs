//! `chef-x86 resume`, and what a run keeps for it.

mod files;
mod keeper;
mod name;
mod recorded;
mod world;

pub use keeper::{Keeper, forget};
pub use world::World;

use crate::arguments::{MOST_JOBS, Strategy};
use crate::explore::{self, Earlier, Limits, Plan, Start};
use crate::run_folder::{Ending, RunFolder};
use crate::status::Status;
use crate::terminal::{self, counted};
use crate::units::{parse_duration, parse_size};
use anyhow::{Context, Result, ensure};
use chef_engine::Backlog;
use clap::value_parser;
use recorded::Recorded;
use std::path::PathBuf;
use std::time::Duration;

#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = "Examples:
  chef-x86 resume chef-out/test_parser-1                     one more minute
  chef-x86 resume chef-out/test_parser-1 --time 2h --jobs 8  longer, on more cores
  chef-x86 resume chef-out/test_parser-1 --stop-on-finding   until a new finding

Budgets count from now. What is explored, and every other option, comes from the run.
Exit status: as for the run itself, earlier findings included.")]
pub struct Arguments {
    /// The run folder
    #[arg(value_name = "DIR")]
    pub folder: PathBuf,
    /// Further exploration, counted after start-up: 90, 90s, 30m or 2h
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = parse_duration)]
    time: Duration,
    /// End after this many more low-level paths
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    max_paths: Option<u64>,
    /// Keep resident memory under this size, such as 512M or 2G [default: the run's]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    max_memory: Option<usize>,
    /// End at the first finding that the run does not have yet
    #[arg(long)]
    stop_on_finding: bool,
    /// Workers [default: the run's, unless a cluster had them or is to]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=MOST_JOBS.into()))]
    jobs: Option<u16>,
    /// Run the workers on a Ray cluster: HOST:PORT, `auto`, or `local` for a private one
    #[arg(long, value_name = "ADDRESS")]
    ray: Option<String>,
    /// Which pending branch is explored next [default: the run's]
    #[arg(long, value_name = "S", value_enum)]
    strategy: Option<Strategy>,
    /// The search's random seed [default: the run's]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

/// What a run has done before this process.
pub struct Past {
    pub folder: RunFolder,
    pub world: World,
    /// `None` stands for the whole search.
    pub backlog: Option<Backlog>,
    pub earlier: Earlier,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let (path, name) = (&arguments.folder, arguments.folder.display());
    let refusal = || format!("cannot resume {name}");
    let folder = RunFolder::reopen(path)?;
    let recorded = Recorded::read(path)?;
    if recorded.ended == Some(Ending::NothingPending) {
        return Ok(report_finished(arguments, &recorded));
    }
    ensure!(
        !recorded.concolic,
        "{}: a --concolic run follows one input only",
        refusal()
    );
    let mut world = World::read(path).with_context(refusal)?;
    let mut targets = recorded.targets(path).with_context(refusal)?;
    targets.iter_mut().for_each(|target| world.revive(target));

    let tests = folder.count_tests()?;
    let (backlog, covered_tests) = keeper::read_backlog(path, tests).unzip();
    let tried = backlog.as_ref().map_or(0, |it| it.statistics().seeds.tried);
    let seeds = match tried < world.seed_count {
        true => explore::seeds::read(&world.seed_folders()).unwrap_or_else(|error| {
            terminal::note(&format!("note: going on without the seeds: {error:#}"));
            Vec::new()
        }),
        false => Vec::new(),
    };
    let mut settings = recorded.settings(targets[0].clone())?;
    settings.strategy = arguments.strategy.unwrap_or(settings.strategy);
    settings.seed = arguments.seed.unwrap_or(settings.seed);
    // On a cluster the limit is each worker's, and the number of workers is the cluster's.
    let (was_sharded, is_sharded) = (recorded.was_sharded(), arguments.ray.is_some());
    let old_limit = world.max_memory.filter(|_| was_sharded == is_sharded);
    let old_jobs = (!was_sharded && !is_sharded).then_some(settings.jobs);
    world.max_memory = arguments.max_memory.or(old_limit);
    let limits = Limits {
        time: arguments.time,
        max_paths: arguments.max_paths,
        max_memory: world.max_memory,
        jobs: arguments.jobs.map(usize::from).or(old_jobs),
        ray: arguments.ray.clone(),
        stop_on_finding: arguments.stop_on_finding,
    };
    let plan = Plan {
        confirms: world.confirms,
        shrinks: world.shrinks,
        seeds,
        ..Plan::new(targets, settings, limits)
    };
    let past = Past {
        folder,
        world,
        backlog,
        earlier: Earlier {
            tests,
            covered_tests: covered_tests.unwrap_or(0),
            explore_s: recorded.explore_s,
            ll_paths: recorded.ll_paths,
        },
    };
    explore::search(plan, Start::Resumed(Box::new(past)))
}

fn report_finished(arguments: &Arguments, recorded: &Recorded) -> Status {
    let state = match recorded.exhausted {
        true => "is exhausted",
        false => "has nothing pending, though it is not exhausted",
    };
    terminal::print(&format!(
        "Nothing to resume: {} {state}. It has {} and {}.",
        arguments.folder.display(),
        counted(recorded.tests, "test"),
        counted(recorded.findings, "finding"),
    ));
    match recorded.findings {
        0 => Status::Clean,
        _ => Status::Findings,
    }
}
