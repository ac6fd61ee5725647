//! Exploration. A worker thread runs the engine and records its tests. The main thread keeps the
//! budgets and shows progress, so a busy engine delays neither.

pub mod confirm;
mod findings;
mod ledger;
mod memory;
mod profile;
mod report;
mod worker;

use crate::arguments::Explore;
use crate::interrupt::Interrupt;
use crate::run_folder::{Ending, RunFolder, Settings};
use crate::status::{EngineFailure, Status};
use crate::target::{self, Target};
use crate::terminal;
use anyhow::{Result, anyhow, ensure};
use chef_engine::{Cause, Options, Stdio, Stop};
use findings::Findings;
use ledger::{Ledger, SharedLedger};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};
use worker::Worker;

pub use memory::default_limit as default_memory_limit;

/// Memory can grow by gigabytes a second.
const TICK: Duration = Duration::from_millis(4);
const REDRAW_INTERVAL: Duration = Duration::from_millis(50);
const SUMMARY_INTERVAL: Duration = Duration::from_secs(1);
/// How long a worker gets to stop before the run ends without it.
const GRACE: Duration = Duration::from_millis(1200);
/// Confirming takes a second guest, which a smaller `--max-memory` has no room for.
const LEAST_MEMORY_TO_CONFIRM: usize = 512 << 20;

pub fn run(arguments: &Explore) -> Result<Status> {
    let targets = Target::all_of(arguments)?;
    ensure!(
        targets.len() == 1 || !arguments.profile,
        "--profile takes one interpreter, not a portfolio"
    );
    let launch = |target: &Target| target::launch(target.explore_command()?, Stdio::Capture);
    let launches = targets.iter().map(launch).collect::<Result<_>>()?;
    let target = targets[0].clone();
    let max_memory = arguments.max_memory.unwrap_or_else(memory::default_limit);
    let has_room = max_memory >= LEAST_MEMORY_TO_CONFIRM;
    if !has_room && !arguments.no_confirm && arguments.script.is_some() {
        terminal::note("note: findings are not confirmed with a --max-memory under 512M");
    }
    let confirmation = match has_room && !arguments.no_confirm {
        true => target.confirm_command()?,
        false => None,
    };
    let confirmation = confirmation
        .map(|command| target::launch(command, Stdio::Capture))
        .transpose()?;
    let options = engine_options(arguments, max_memory)?;
    if let Some(jobs @ 2..) = arguments.jobs {
        terminal::note(&format!("note: this version runs one worker, not {jobs}"));
    }

    let interrupt = Interrupt::catch()?;
    let folder = RunFolder::create(arguments.out.as_deref(), &target.stem())?;
    let settings = Settings {
        target,
        test: options.test.clone(),
        strategy: arguments.strategy,
        seed: options.seed,
        jobs: 1,
        jit: options.jit,
        without: options.without.iter().map(|each| each.name()).collect(),
        path_instructions: options.path_instructions,
        checkpoint_interval: options.checkpoint_interval,
    };
    let findings = Findings::new(confirmation.is_some());
    let builds = targets.iter().filter_map(Target::interp).map(Into::into);
    let ledger = SharedLedger::new(Ledger::new(folder, settings, findings, builds.collect()));
    let stop = options.stop.clone();
    let first_summary = ledger.lock().write_summary();
    let result = first_summary.and_then(|()| {
        let confirmer =
            confirmation.map(|launch| confirm::spawn(launch, options.clone(), ledger.clone()));
        let worker = Worker {
            launches,
            options,
            max_paths: arguments.max_paths,
            max_memory,
            stop_on_finding: arguments.stop_on_finding,
            ledger: ledger.clone(),
            confirmer: confirmer.transpose()?,
        };
        supervise(
            arguments.time,
            max_memory,
            &ledger,
            &interrupt,
            &stop,
            &worker.spawn()?,
        )
    });

    let mut ledger = ledger.lock();
    let status = conclude(&mut ledger, result);
    // The lock is kept, so that a worker that has not stopped adds nothing the summary lacks.
    std::mem::forget(ledger);
    status
}

fn engine_options(arguments: &Explore, max_memory: usize) -> Result<Options> {
    let defaults = Options::new(chef_setup::z3_library(&mut terminal::setup_progress)?);
    Ok(Options {
        strategy: arguments.strategy.into(),
        seed: arguments.seed,
        jit: !arguments.no_jit,
        without: arguments.without.clone(),
        test: arguments.test.clone(),
        profile: arguments.profile,
        record_queries: arguments.record_queries.clone(),
        path_instructions: (arguments.path_instructions).unwrap_or(defaults.path_instructions),
        checkpoint_interval: (arguments.checkpoint_interval)
            .unwrap_or(defaults.checkpoint_interval),
        // The rest is for a checkpoint of the path, and for confirming what it does.
        path_bytes: max_memory / 3,
        ..defaults
    })
}

/// Waits for the worker's own reason to end, or stops it for one of the run's.
fn supervise(
    time: Duration,
    max_memory: usize,
    ledger: &SharedLedger,
    interrupt: &Interrupt,
    stop: &Stop,
    done: &Receiver<Result<Option<Ending>>>,
) -> Result<Ending> {
    let mut next_summary = Instant::now() + SUMMARY_INTERVAL;
    let mut next_redraw = Instant::now();
    let ending = loop {
        match done.recv_timeout(TICK) {
            Ok(result) => return Ok(result?.expect("no stop was requested")),
            Err(RecvTimeoutError::Disconnected) => return Err(EngineFailure::panicked().into()),
            Err(RecvTimeoutError::Timeout) => {}
        }
        let mut ledger = ledger.lock();
        if interrupt.has_come() {
            break Ending::Interrupt;
        }
        if ledger.explore_time() >= time {
            break Ending::Time;
        }
        if memory::is_far_past(max_memory) {
            // The worker would go on growing through a grace period.
            stop.request();
            return Ok(Ending::MaxMemory);
        }
        if Instant::now() >= next_summary {
            ledger.write_summary()?;
            next_summary = Instant::now() + SUMMARY_INTERVAL;
        }
        if terminal::is_live() && Instant::now() >= next_redraw {
            next_redraw = Instant::now() + REDRAW_INTERVAL;
            let (news, line) = (report::news(&mut ledger), report::progress(&ledger));
            drop(ledger);
            news.iter().for_each(|finding| terminal::note(finding));
            terminal::live_line(&line);
        }
    };
    stop.request();
    match done.recv_timeout(GRACE) {
        Ok(result) => Ok(result?.unwrap_or(ending)),
        Err(RecvTimeoutError::Disconnected) => Err(EngineFailure::panicked().into()),
        Err(RecvTimeoutError::Timeout) => Ok(ending),
    }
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

    let mut narrowed = ledger.statistics().narrowed.keys();
    let mut lost_a_path = narrowed
        .any(|(cause, _)| matches!(cause, Cause::UnsupportedInstruction | Cause::ReplayMismatch));
    if let Err(error) = result.and(written) {
        if Status::of_error(&error) != Status::EngineLimit {
            return Err(error);
        }
        terminal::error(&error);
        lost_a_path = true;
    }
    Ok(
        match (ledger.findings.groups().next().is_none(), lost_a_path) {
            (false, _) => Status::Findings,
            (true, true) => Status::EngineLimit,
            (true, false) => Status::Clean,
        },
    )
}
