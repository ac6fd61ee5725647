//! Exploration: sets a run up from its arguments, and reports how it ended.

mod assumptions;
pub mod confirm;
mod findings;
mod ledger;
mod memory;
mod outbox;
mod path_budget;
mod plan;
mod profile;
mod report;
pub mod seeds;
pub mod shards;
mod supervisor;
mod worker;

use crate::arguments::{Explore, MOST_JOBS};
use crate::cluster::{self, Connection, Demand};
use crate::interrupt::Interrupt;
use crate::resume::{self, Keeper, Past, World};
use crate::run_folder::{Ending, RunFolder};
use crate::status::Status;
use crate::target::Target;
use crate::{explain, terminal};
use anyhow::{Result, anyhow};
use chef_engine::{Cause, Crew, Launch, Options, Stop};
use findings::Findings;
use ledger::{Ledger, SharedLedger};
use path_budget::PathBudget;
use shards::Shards;
use std::path::PathBuf;
use std::sync::Arc;
use worker::Job;

pub use ledger::Earlier;
pub use memory::processes_that_fit;
pub use plan::{Limits, Plan};

/// Confirming takes a second guest, which a smaller `--max-memory` has no room for.
const LEAST_MEMORY_TO_CONFIRM: usize = 512 << 20;
const DRIVER_BACKLOG_DIVISOR: usize = 4;

pub enum Start {
    /// In this folder, or the next free one.
    Fresh(Option<PathBuf>),
    Resumed(Box<Past>),
}

pub fn run(arguments: &Explore) -> Result<Status> {
    search(Plan::of(arguments)?, Start::Fresh(arguments.out.clone()))
}

pub fn search(mut plan: Plan, mut start: Start) -> Result<Status> {
    let launches = plan.targets.iter().map(Target::launch);
    let mut launches = launches.collect::<Result<Vec<_>>>()?;
    let view = launches[0].host.clone();
    launches.iter_mut().for_each(|it| it.host = view.clone());
    if let Start::Resumed(past) = &mut start {
        (past.world).check(&launches, &plan.targets, past.folder.path())?;
    }
    let is_native = plan.targets[0].interp().is_none();
    // On a cluster, `--max-memory` is each shard's.
    let own_limit = plan.limits.max_memory.filter(|_| plan.limits.ray.is_none());
    let max_memory = own_limit.unwrap_or_else(memory::default_limit);
    let has_room = max_memory >= LEAST_MEMORY_TO_CONFIRM;
    if !has_room && plan.confirms && !is_native {
        terminal::note("note: findings are not confirmed with a --max-memory under 512M");
    }
    let mut confirmation = match has_room && plan.confirms {
        true => plan.targets[0].confirmation()?,
        false => None,
    };
    if let Start::Resumed(past) = &start {
        (launches.iter_mut().chain(&mut confirmation)).for_each(|it| past.world.surround(it));
    }
    let shard_memory = plan.limits.max_memory.unwrap_or(shards::DEFAULT_MEMORY);
    let connection = connect(&plan.limits, shard_memory)?;
    let jobs = plan.limits.jobs.unwrap_or_else(|| match &connection {
        Some(connection) => connection.room.min(MOST_JOBS.into()),
        None => memory::default_jobs(max_memory, launches.len()),
    });
    plan.settings.jobs = jobs;
    let cluster = connection.as_ref().map(|it| it.cluster.clone());
    let mut options = plan.engine_options(max_memory, if cluster.is_some() { 1 } else { jobs })?;
    if cluster.is_some() {
        // A census copies the pending work of all shards.
        options.backlog_bytes = max_memory / DRIVER_BACKLOG_DIVISOR;
    }
    let mut findings = Findings::new(confirmation.is_some());
    findings.is_shrinking &= plan.shrinks;

    let interrupt = Interrupt::catch()?;
    let shard_options = plan.engine_options(shard_memory, 1)?;
    let shards = cluster.clone().map(|cluster| {
        let (launches, interrupt) = (launches.clone(), interrupt.clone());
        Shards::new(cluster, launches, shard_options, shard_memory, interrupt)
    });
    let mut ledger = open_ledger(&mut plan, start, launches, options.clone(), findings)?;
    ledger.cluster = cluster;
    let (first_summary, crew) = (ledger.write_summary(), ledger.crew().clone());
    let ledger = SharedLedger::new(ledger);
    let result = first_summary.and_then(|()| {
        if let Some(launch) = confirmation {
            // Confirming goes on when the search has been stopped.
            let stop = Stop::default();
            let options = Options {
                stop,
                ..options.clone()
            };
            let confirmer = confirm::spawn(launch, is_native, options, ledger.clone())?;
            ledger.lock().confirmer = Some(confirmer);
        }
        let job = Job {
            crew,
            jobs,
            stop: options.stop.clone(),
            path_budget: plan.limits.max_paths.map(PathBudget::new),
            max_memory,
            checkpoint_bytes: options.checkpoint_bytes,
            stop_on_finding: plan.limits.stop_on_finding,
            ledger: ledger.clone(),
            shards,
        };
        supervisor::supervise(&Arc::new(job), plan.limits.time, &interrupt)
    });

    let mut ledger = ledger.lock();
    let result = result.map(|ending| match ending {
        Ending::NothingPending if plan.settings.concolic && ledger.statistics().pending > 0 => {
            Ending::Concolic
        }
        other => other,
    });
    let status = conclude(&mut ledger, result);
    let (folder, tests) = (ledger.folder().path().to_owned(), ledger.tests());
    // The lock is kept, so that a worker that has not stopped adds nothing the summary lacks.
    std::mem::forget(ledger);
    if status.is_ok() && plan.explains && !interrupt.has_come() {
        interrupt.release()?;
        for id in 1..=tests {
            terminal::print("");
            explain::print(&folder, id)?;
        }
    }
    status
}

fn connect(limits: &Limits, memory: usize) -> Result<Option<Connection>> {
    let local_cpus = limits.jobs.unwrap_or_else(|| processes_that_fit(memory));
    let demand = |address| Demand {
        address,
        memory,
        local_cpus,
    };
    (limits
        .ray
        .as_deref()
        .map(|it| cluster::connect(&demand(it))))
    .transpose()
}

/// Takes the run folder, and sets a crew up in it.
fn open_ledger(
    plan: &mut Plan,
    start: Start,
    launches: Vec<Launch>,
    mut options: Options,
    findings: Findings,
) -> Result<Ledger> {
    let (folder, world, backlog, earlier) = match start {
        Start::Fresh(out) => {
            let folder = RunFolder::create(out.as_deref(), &plan.targets[0].stem())?;
            let world = World::new(plan, &launches, folder.path());
            (folder, world, None, None)
        }
        Start::Resumed(past) => (past.folder, past.world, past.backlog, Some(past.earlier)),
    };
    // The folder for temporary files is often in memory.
    options.spill_folder = folder.path().to_owned();
    options.seeds = std::mem::take(&mut plan.seeds).into();
    let (view, jobs) = (launches[0].host.clone(), plan.settings.jobs);
    let crew = match backlog {
        Some(backlog) => Crew::resume(launches, options, jobs, backlog),
        None => Crew::new(launches, options, jobs),
    };
    let settings = plan.settings.clone();
    let builds = plan.targets.iter().filter_map(Target::interp);
    let builds = builds.map(Into::into).collect();
    let mut ledger = Ledger::new(folder, settings, findings, builds, crew);
    ledger.profile = plan.profile.then(Vec::new);
    ledger.seeds = world.seed_count;
    ledger.keeper = (!plan.settings.concolic).then(|| Keeper::new(world, view));
    if let Some(earlier) = earlier {
        ledger.recall(earlier)?;
    }
    Ok(ledger)
}

fn conclude(ledger: &mut Ledger, result: Result<Ending>) -> Result<Status> {
    let result = result.and_then(|ending| match ending {
        _ if ledger.has_begun() => Ok(ending),
        Ending::MaxMemory => Err(anyhow!("start-up alone needs more than --max-memory")),
        _ => Err(chef_engine::Error::Interrupted.into()),
    });
    if result.is_err() && ledger.is_resumed() && !ledger.has_begun() {
        return result.map(|_| Status::Clean);
    }
    if result.is_err() && ledger.tests() == 0 && !ledger.is_resumed() {
        resume::forget(ledger.folder().path());
        ledger.folder().discard();
        return result.map(|_| Status::Clean);
    }
    let written = ledger.end(*result.as_ref().unwrap_or(&Ending::Error));
    if ledger.crew().has_restarted() {
        terminal::note(
            "note: the stored branches no longer fitted the guest, so the search began again \
             and kept its tests",
        );
    }
    if let Some(seeds) = seeds::describe(&ledger.statistics().seeds, ledger.seeds) {
        terminal::print(&format!("{seeds}\n"));
    }
    terminal::print(&report::closing(ledger));
    let written = written.and(profile::report(ledger));

    let mut lost_a_path = ledger.statistics().narrowed.keys().any(|(cause, _)| {
        matches!(
            cause,
            Cause::UnsupportedInstruction | Cause::ReplayMismatch | Cause::EngineFault
        )
    });
    if let Err(error) = result.and(written) {
        if Status::of_error(&error) != Status::EngineLimit {
            return Err(error);
        }
        terminal::error(&error);
        lost_a_path = true;
    }
    if let Err(error) = assumptions::check(&ledger.summary()) {
        if ledger.findings.groups().next().is_none() {
            return Err(error);
        }
        terminal::error(&error);
    }
    Ok(
        match (ledger.findings.groups().next().is_none(), lost_a_path) {
            (false, _) => Status::Findings,
            (true, true) => Status::EngineLimit,
            (true, false) => Status::Clean,
        },
    )
}
