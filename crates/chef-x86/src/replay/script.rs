//! Replays a script's tests with the runner that the interpreter's descriptor names.

use super::sandbox;
use super::{Replayed, Session, isolated, scratch};
use crate::run_folder::Record;
use anyhow::{Context, Result, bail, ensure};
use chef_setup::Command;
use nix::sys::prctl;
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use serde_json::Deserializer;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, ExitStatus};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};
use tempfile::TempDir;

const POLL: Duration = Duration::from_millis(20);
/// For loading the script and setting a test up, on top of a test's own time limit.
const SETUP_TIME: Duration = Duration::from_secs(120);
const ERRORS: &str = "errors";
/// Asks the runner to let its tests write to its output, and to add their tracebacks.
const SHOW_VARIABLE: &str = "CHEF_SHOW";

/// Makes the runner's command from the files of its tests and of its results.
pub(super) type MakeCommand<'a> = &'a dyn Fn(&Path, &Path) -> Command;

pub(super) fn replay(
    session: &Session,
    jobs: usize,
    command: MakeCommand,
) -> Result<Vec<Replayed>> {
    let jobs = jobs.min(session.tests.len()).max(1);
    let start = |job| {
        let tests = session.tests.iter().skip(job).step_by(jobs);
        Runner::start(tests, command, session)
    };
    let mut runners = (0..jobs).map(start).collect::<Result<Vec<_>>>()?;
    loop {
        let mut all_ended = true;
        for runner in &mut runners {
            all_ended &= runner.poll(session.timeout + SETUP_TIME)?;
        }
        session.show_progress(runners.iter().map(|runner| runner.done).sum())?;
        if all_ended {
            break;
        }
        std::thread::sleep(POLL);
    }
    let outputs = runners.iter().map(|runner| &runner.output);
    let results = outputs.flat_map(|output| Deserializer::from_slice(output).into_iter());
    let results: Result<_, _> = results.collect();
    results.context("cannot read the replay runner's results")
}

/// One runner's process group. Dropping it ends all that its tests have started.
struct Runner {
    group: Pid,
    leader: Leader,
    scratch: TempDir,
    results: File,
    output: Vec<u8>,
    done: usize,
    last_news: Instant,
}

enum Leader {
    Plain(Child),
    /// Only the thread that traces it may wait for it.
    Traced(JoinHandle<Result<ExitStatus>>),
    Ended(Option<ExitStatus>),
}

impl Leader {
    fn status(&mut self) -> Result<Option<ExitStatus>> {
        match self {
            Leader::Plain(child) => Ok(child.try_wait()?),
            Leader::Traced(tracer) if !tracer.is_finished() => Ok(None),
            _ => self.wait(),
        }
    }

    fn wait(&mut self) -> Result<Option<ExitStatus>> {
        let status = match std::mem::replace(self, Leader::Ended(None)) {
            Leader::Plain(mut child) => Some(child.wait()?),
            Leader::Traced(tracer) => Some(tracer.join().ok().context("the tracer failed")??),
            Leader::Ended(status) => status,
        };
        *self = Leader::Ended(status);
        Ok(status)
    }
}

impl Runner {
    fn start<'a>(
        tests: impl Iterator<Item = &'a Record> + Clone,
        command: MakeCommand,
        session: &Session,
    ) -> Result<Runner> {
        let scratch = scratch()?;
        let [tests_file, results_file, errors, working_folder] =
            ["tests", "results", ERRORS, "work"].map(|name| scratch.path().join(name));
        let cannot_write = || format!("cannot write in {}", scratch.path().display());
        let mut lines = String::new();
        for test in tests.clone() {
            lines += &(serde_json::to_string(test)? + "\n");
        }
        fs::write(&tests_file, lines).with_context(cannot_write)?;
        fs::create_dir(&working_folder).with_context(cannot_write)?;
        let results = File::create_new(&results_file).with_context(cannot_write)?;

        let command = command(&tests_file, &results_file);
        let mut native = isolated(&command, &working_folder);
        native.stderr(File::create(errors).with_context(cannot_write)?);
        if let Some(output) = session.output {
            native.env(SHOW_VARIABLE, "1").stdout(output.stream()?);
        }
        // SAFETY: the closure makes one system call, and neither allocates nor locks.
        unsafe { native.pre_exec(|| Ok(prctl::set_pdeathsig(Signal::SIGKILL)?)) };
        let cannot_run = || format!("cannot run {}", command.program.display());
        let (group, leader) = match &session.surroundings {
            Some(surroundings) => {
                let tests = tests.cloned().collect();
                let traced = sandbox::runner::spawn(native, surroundings, tests, &results_file);
                let (group, tracer) = traced.with_context(cannot_run)?;
                (group, Leader::Traced(tracer))
            }
            None => {
                let child = native.spawn().with_context(cannot_run)?;
                (Pid::from_raw(child.id() as i32), Leader::Plain(child))
            }
        };
        Ok(Runner {
            group,
            leader,
            scratch,
            results,
            output: Vec::new(),
            done: 0,
            last_news: Instant::now(),
        })
    }

    /// Collects the latest results, and returns whether they are the last.
    fn poll(&mut self, patience: Duration) -> Result<bool> {
        let (status, seen) = (self.leader.status()?, self.output.len());
        if self.results.read_to_end(&mut self.output)? > 0 {
            self.done += memchr::memchr_iter(b'\n', &self.output[seen..]).count();
            self.last_news = Instant::now();
        }
        let Some(status) = status else {
            ensure!(
                self.last_news.elapsed() < patience,
                "the script did not come to its next test within {} s",
                patience.as_secs()
            );
            return Ok(false);
        };
        if status.success() {
            return Ok(true);
        }
        let complaint = fs::read(self.scratch.path().join(ERRORS)).unwrap_or_default();
        match String::from_utf8_lossy(&complaint).trim() {
            "" => bail!("the replay runner failed ({status})"),
            complaint => bail!("{complaint}"),
        }
    }
}

impl Drop for Runner {
    fn drop(&mut self) {
        let _ = killpg(self.group, Signal::SIGKILL);
        let _ = self.leader.wait();
    }
}
