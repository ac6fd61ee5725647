//! Replays a script's tests with the runner that the interpreter's descriptor names.

use super::{Replayed, Session, scratch_in};
use anyhow::{Context, Result, bail};
use chef_setup::Interpreter;
use nix::sys::prctl;
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ExitStatus, Stdio};
use std::time::{Duration, Instant};

const POLL: Duration = Duration::from_millis(20);
/// For loading the script and setting a test up, on top of a test's own time limit.
const SETUP_TIME: Duration = Duration::from_secs(120);

/// The runner, which takes along all that the tests have started when it is dropped.
struct ProcessGroup(Child);

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        let _ = killpg(Pid::from_raw(self.0.id() as i32), Signal::SIGKILL);
        let _ = self.0.wait();
    }
}

pub(super) fn replay(
    session: &Session,
    interpreter: &Interpreter,
    script: &Path,
    module_paths: &[PathBuf],
) -> Result<Vec<Replayed>> {
    let scratch = session.scratch.path();
    let [tests, results, errors] = ["tests", "results", "errors"].map(|name| scratch.join(name));
    let cannot_write = || format!("cannot write in {}", scratch.display());
    // A copy, since the run may still be adding to the original.
    let mut lines = String::new();
    for test in session.tests {
        lines += &(serde_json::to_string(test)? + "\n");
    }
    fs::write(&tests, lines).with_context(cannot_write)?;
    let mut results_file = File::create_new(&results).with_context(cannot_write)?;

    let working_folder = scratch_in(scratch)?;
    let timeout = session.timeout.as_secs_f64();
    let mut command = interpreter
        .replay_command(script, module_paths, &tests, &results, timeout)
        .native();
    command
        .current_dir(working_folder.path())
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(File::create(&errors).with_context(cannot_write)?)
        .process_group(0);
    // SAFETY: the closure makes one system call, and neither allocates nor locks.
    unsafe { command.pre_exec(|| Ok(prctl::set_pdeathsig(Signal::SIGKILL)?)) };
    let cannot_run = || format!("cannot run {}", interpreter.executable().display());
    let mut runner = ProcessGroup(command.spawn().with_context(cannot_run)?);

    let (status, output) = follow(session, &mut runner.0, &mut results_file)?;
    if !status.success() {
        let complaint = fs::read(&errors).unwrap_or_default();
        match String::from_utf8_lossy(&complaint).trim() {
            "" => bail!("the replay runner failed ({status})"),
            complaint => bail!("{complaint}"),
        }
    }
    let results = serde_json::Deserializer::from_slice(&output).into_iter();
    let results: Result<_, _> = results.collect();
    results.context("cannot read the replay runner's results")
}

/// Collects the results as they come, until the runner ends.
fn follow(
    session: &Session,
    runner: &mut Child,
    results: &mut File,
) -> Result<(ExitStatus, Vec<u8>)> {
    let patience = session.timeout + SETUP_TIME;
    let (mut output, mut done, mut last_news) = (Vec::new(), 0, Instant::now());
    loop {
        let (status, seen) = (runner.try_wait()?, output.len());
        if results.read_to_end(&mut output)? > 0 {
            done += memchr::memchr_iter(b'\n', &output[seen..]).count();
            last_news = Instant::now();
        }
        session.show_progress(done)?;
        if let Some(status) = status {
            return Ok((status, output));
        }
        if last_news.elapsed() > patience {
            let seconds = patience.as_secs();
            bail!("the script did not come to its next test within {seconds} s");
        }
        std::thread::sleep(POLL);
    }
}
