//! `chef-x86 replay`: runs a run folder's tests on the host, and compares the outcomes.

mod arguments;
pub mod coverage;
pub mod findings;
mod hypercalls;
mod native;
mod output;
mod sandbox;
mod script;
pub mod shell;
mod single;
mod tracer;

pub use arguments::Replay;

use crate::interrupt::Interrupt;
use crate::run_folder::{Kind, Outcome, Record, RecordedRun};
use crate::status::Status;
use crate::target::Target;
use crate::terminal::{self, counted, escape};
use anyhow::{Context, Result, ensure};
use chef_setup::{Command, Interpreter};
use native::Batch;
use output::Output;
use sandbox::Surroundings;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{self, Stdio};
use std::time::Duration;
use tempfile::TempDir;

pub use coverage::{LINES, read_lines};

/// The content of the `--json` file.
#[derive(Serialize, Deserialize)]
pub struct Verdict {
    format: u32,
    pub tests: usize,
    pub divergences: Vec<u64>,
}

/// What one test did natively.
#[derive(Debug, Deserialize)]
pub struct Replayed {
    pub id: u64,
    pub outcome: Outcome,
    pub finding: bool,
    /// These two come only when a single test is shown. The second names the inputs it asked for.
    traceback: Option<String>,
    used: Option<Vec<String>>,
}

/// What both ways to replay work with.
struct Session<'a> {
    tests: &'a [Record],
    timeout: Duration,
    interrupt: Interrupt,
    /// If the run has outside inputs.
    surroundings: Option<Surroundings>,
    /// If a single test is shown.
    output: Option<&'a Output>,
}

impl<'a> Session<'a> {
    fn begin(tests: &'a [Record], timeout: Duration) -> Result<Session<'a>> {
        Ok(Session {
            tests,
            timeout,
            interrupt: Interrupt::catch()?,
            surroundings: None,
            output: None,
        })
    }

    fn around(mut self, target: &Target) -> Session<'a> {
        self.surroundings = target.outside().map(|outside| Surroundings {
            outside: outside.for_engine(target.interp().map(|_| &[][..])),
            folder: outside.folder.clone(),
        });
        self
    }

    /// Fails if the user has asked to stop.
    fn show_progress(&self, done: usize) -> Result<()> {
        terminal::live_line(&format!("replayed {done} of {}", self.tests.len()));
        ensure!(!self.interrupt.has_come(), "replay was interrupted");
        Ok(())
    }
}

fn scratch() -> Result<TempDir> {
    TempDir::with_prefix("chef-replay-").context("cannot create a scratch folder")
}

/// A command with a working folder and a process group of its own, and no standard streams.
fn isolated(command: &Command, working_folder: &Path) -> process::Command {
    let mut native = command.native();
    native
        .current_dir(working_folder)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .process_group(0);
    native
}

pub fn run(arguments: &Replay) -> Result<Status> {
    let run = RecordedRun::open(&arguments.folder)?;
    if arguments.finding.or(arguments.test).is_some() {
        return single::run(arguments, &run);
    }
    let (target, mut tests) = (run.target, run.tests);
    if arguments.new_code {
        ensure!(
            tests.is_empty() || tests.iter().any(|test| test.new_code),
            "no test in {} is marked `new_code`; replay them all, without --new-code",
            arguments.folder.display()
        );
        tests.retain(|test| test.new_code);
    }
    let Batch {
        results,
        place,
        coverage,
    } = native::run(arguments, &target, &tests, None)?;

    let divergences = describe_divergences(&tests, &results);
    divergences
        .iter()
        .for_each(|(_, text)| terminal::print(text));
    if let Some(coverage) = coverage {
        terminal::print(&coverage);
    }
    let replayed = format!("Replayed {} {place}", counted(tests.len() as u64, "test"));
    if let Some(file) = &arguments.json {
        let verdict = Verdict {
            format: 1,
            tests: tests.len(),
            divergences: divergences.iter().map(|&(id, _)| id).collect(),
        };
        std::fs::write(file, serde_json::to_string(&verdict)? + "\n")
            .with_context(|| format!("cannot write {}", file.display()))?;
    }
    if divergences.is_empty() {
        terminal::print(&format!("{replayed}: every outcome matches."));
        return Ok(Status::Clean);
    }
    terminal::print(&format!(
        "{replayed}: {}.",
        counted(divergences.len() as u64, "divergence")
    ));
    Ok(Status::Findings)
}

/// Replays tests of a script that are in no run folder, and describes each one that diverges.
pub fn divergences(twin: &Interpreter, script: &Path, tests: &[Record]) -> Result<Vec<String>> {
    const TIMEOUT: Duration = Duration::from_secs(20);
    let results = script::replay(&Session::begin(tests, TIMEOUT)?, 1, &|tests, results| {
        twin.replay_command(script, &[], tests, results, TIMEOUT.as_secs_f64())
    })?;
    let divergences = describe_divergences(tests, &results).into_iter();
    Ok(divergences.map(|(_, text)| text).collect())
}

/// What tests do under a runner, whose command is made from the files of its tests and results.
pub fn under_runner(
    tests: &[Record],
    timeout: Duration,
    command: &dyn Fn(&Path, &Path) -> Command,
) -> Result<Vec<Replayed>> {
    script::replay(&Session::begin(tests, timeout)?, 1, command)
}

/// The id and the description of each test that diverges.
fn describe_divergences(tests: &[Record], results: &[Replayed]) -> Vec<(u64, String)> {
    let results: HashMap<_, _> = results.iter().map(|result| (result.id, result)).collect();
    let describe = |test: &Record| match results.get(&test.id).copied() {
        Some(result) if matches(test, result) => None,
        result => Some((test.id, describe_divergence(test, result))),
    };
    tests.iter().filter_map(describe).collect()
}

fn matches(test: &Record, result: &Replayed) -> bool {
    let (recorded, native) = (&test.outcome, &result.outcome);
    let message = |outcome: &Outcome| outcome.message.as_deref().map(without_addresses);
    test.finding == result.finding
        && recorded.is_like(native)
        && (recorded.kind != Kind::Exception || message(recorded) == message(native))
}

/// Drops the digits of what looks like a pointer, as in `<object at 0x7f3a5c2e10>`.
fn without_addresses(message: &str) -> String {
    const SHORTEST_ADDRESS: usize = 6;
    fn strip(part: &str) -> &str {
        let rest = part.trim_start_matches(|c: char| c.is_ascii_hexdigit());
        match part.len() - rest.len() {
            SHORTEST_ADDRESS.. => rest,
            _ => part,
        }
    }
    let mut parts = message.split("0x");
    let first = parts.next().into_iter();
    Vec::from_iter(first.chain(parts.map(strip))).join("0x")
}

fn describe_divergence(test: &Record, result: Option<&Replayed>) -> String {
    let describe = |outcome: &Outcome, finding: bool| match (outcome.kind, finding) {
        (Kind::Exception, false) => format!("{outcome} (expected)"),
        (Kind::Ok, true) => format!("{outcome} (as a finding)"),
        _ => outcome.to_string(),
    };
    let native = result.map(|result| describe(&result.outcome, result.finding));
    format!(
        "Test {} of {} diverges: {}\n  recorded: {}\n  native:   {}\n",
        test.id,
        escape(&test.test),
        escape(&test.inputs.to_string()),
        describe(&test.outcome, test.finding || test.divergence.is_some()),
        native.as_deref().unwrap_or("no outcome was reported")
    )
}

#[cfg(test)]
mod tests {
    use super::without_addresses;

    #[test]
    fn only_addresses_are_dropped_from_messages() {
        assert_eq!(
            without_addresses("123456: byte 0xff in <Node at 0x7f3a5c2e10>"),
            "123456: byte 0xff in <Node at 0x>"
        );
    }
}
