//! Exploration: sets a run up from its arguments, and reports how it ended.

mod assumptions;
pub mod confirm;
mod findings;
mod ledger;
mod memory;
mod outbox;
mod profile;
mod report;
mod supervisor;
mod worker;

use crate::arguments::Explore;
use crate::interrupt::Interrupt;
use crate::run_folder::{Ending, RunFolder, Settings};
use crate::status::Status;
use crate::target::Target;
use crate::{explain, terminal};
use anyhow::{Result, anyhow, ensure};
use chef_engine::{Cause, Crew, Options, Stop, Watch};
use findings::Findings;
use ledger::{Ledger, SharedLedger};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use worker::{Job, PathBudget};

pub use memory::default_limit as default_memory_limit;

/// Confirming takes a second guest, which a smaller `--max-memory` has no room for.
const LEAST_MEMORY_TO_CONFIRM: usize = 512 << 20;

pub fn run(arguments: &Explore) -> Result<Status> {
    let targets = Target::all_of(arguments)?;
    ensure!(
        targets.len() == 1 || !arguments.profile,
        "--profile takes one interpreter, not a portfolio"
    );
    ensure!(
        targets.len() == 1 || !arguments.concolic,
        "--concolic takes one interpreter, not a portfolio"
    );
    let launches = targets.iter().map(Target::launch).collect::<Result<_>>()?;
    let target = targets[0].clone();
    let max_memory = arguments.max_memory.unwrap_or_else(memory::default_limit);
    let has_room = max_memory >= LEAST_MEMORY_TO_CONFIRM;
    if !has_room && !arguments.no_confirm && arguments.script.is_some() {
        terminal::note("note: findings are not confirmed with a --max-memory under 512M");
    }
    let confirmation = match has_room && !arguments.no_confirm {
        true => target.confirmation()?,
        false => None,
    };
    let jobs = (arguments
        .concolic
        .then_some(1)
        .or(arguments.jobs)
        .map(usize::from))
    .unwrap_or_else(|| memory::default_jobs(max_memory, targets.len()));
    let mut options = engine_options(arguments, max_memory / jobs)?;
    options.solver_bytes = max_memory / 6;

    let interrupt = Interrupt::catch()?;
    let folder = RunFolder::create(arguments.out.as_deref(), &target.stem())?;
    // The folder for temporary files is often in memory.
    options.spill_folder = folder.path().to_owned();
    let settings = Settings {
        target: folder.recorded(target),
        test: options.test.clone(),
        concolic: arguments.concolic,
        strategy: arguments.strategy,
        merging: arguments.merging,
        seed: options.seed,
        jobs,
        jit: options.jit,
        without: options.without.iter().map(|each| each.name()).collect(),
        path_instructions: options.path_instructions,
        checkpoint_interval: options.checkpoint_interval,
    };
    let findings = Findings::new(confirmation.is_some());
    let builds = targets.iter().filter_map(Target::interp).map(Into::into);
    let crew = Crew::new(launches, options.clone(), jobs);
    let mut ledger = Ledger::new(folder, settings, findings, builds.collect(), crew.clone());
    ledger.profile = arguments.profile.then(Vec::new);
    let first_summary = ledger.write_summary();
    let ledger = SharedLedger::new(ledger);
    let result = first_summary.and_then(|()| {
        if let Some(launch) = confirmation {
            // Confirming goes on when the search has been stopped.
            let stop = Stop::default();
            let options = Options {
                stop,
                ..options.clone()
            };
            let is_native = arguments.binary.is_some();
            let confirmer = confirm::spawn(launch, is_native, options, ledger.clone())?;
            ledger.lock().confirmer = Some(confirmer);
        }
        let job = Job {
            crew,
            jobs,
            stop: options.stop.clone(),
            path_budget: arguments.max_paths.map(PathBudget::new),
            max_memory,
            checkpoint_bytes: options.checkpoint_bytes,
            stop_on_finding: arguments.stop_on_finding,
            ledger: ledger.clone(),
        };
        supervisor::supervise(&Arc::new(job), arguments.time, &interrupt)
    });

    let mut ledger = ledger.lock();
    let result = result.map(|ending| match ending {
        Ending::NothingPending if arguments.concolic && ledger.statistics().pending > 0 => {
            Ending::Concolic
        }
        other => other,
    });
    let status = conclude(&mut ledger, result);
    let (folder, tests) = (ledger.folder().path().to_owned(), ledger.tests());
    // The lock is kept, so that a worker that has not stopped adds nothing the summary lacks.
    std::mem::forget(ledger);
    if status.is_ok() && arguments.concolic && !arguments.no_explain && !interrupt.has_come() {
        interrupt.release()?;
        for id in 1..=tests {
            terminal::print("");
            explain::print(&folder, id)?;
        }
    }
    status
}

/// `memory` is one worker's share.
fn engine_options(arguments: &Explore, memory: usize) -> Result<Options> {
    let defaults = Options::new(chef_setup::z3_library(&mut terminal::setup_progress)?);
    Ok(Options {
        strategy: arguments.strategy.into(),
        seed: arguments.seed,
        jit: !arguments.no_jit,
        without: arguments.without.clone(),
        test: arguments.test.clone(),
        concolic: arguments.concolic,
        profile: arguments.profile,
        record_queries: arguments.record_queries.clone(),
        path_instructions: (arguments.path_instructions).unwrap_or(defaults.path_instructions),
        checkpoint_interval: (arguments.checkpoint_interval)
            .unwrap_or(defaults.checkpoint_interval),
        // The rest is for a checkpoint of the path, and for confirming what it does.
        path_bytes: memory / 3,
        frontier_bytes: defaults.frontier_bytes.min(memory / 8),
        expression_bytes: defaults.expression_bytes.min(memory / 5),
        watch: killer(arguments.kill_worker_at.clone()),
        ..arguments.merging.applied_to(defaults)
    })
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

fn conclude(ledger: &mut Ledger, result: Result<Ending>) -> Result<Status> {
    let result = result.and_then(|ending| match ending {
        _ if ledger.has_begun() => Ok(ending),
        Ending::MaxMemory => Err(anyhow!("start-up alone needs more than --max-memory")),
        _ => Err(chef_engine::Error::Interrupted.into()),
    });
    if result.is_err() && ledger.tests() == 0 {
        ledger.folder().discard();
        return result.map(|_| Status::Clean);
    }
    let written = ledger.end(*result.as_ref().unwrap_or(&Ending::Error));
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
