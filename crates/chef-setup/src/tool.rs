//! Runs the host's programs: short ones for their verdict, long ones with a log and progress.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{env, thread};

use crate::cache::create_file;
use crate::error::{IoContext, SetupError};
use crate::progress::{Progress, Report};

const TAIL_LINES: usize = 15;

pub(crate) fn is_installed(program: &str) -> bool {
    let is_executable = |path: PathBuf| {
        path.metadata()
            .is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
    };
    env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .any(|folder| is_executable(folder.join(program)))
}

/// Runs a command whose failure the caller can get round. The error is its last complaint.
pub(crate) fn attempt(command: &mut Command) -> Result<(), String> {
    let program = command.get_program().to_string_lossy().into_owned();
    let output = command.output().map_err(|cause| match cause.kind() {
        ErrorKind::NotFound => format!("`{program}` is not installed"),
        _ => format!("cannot run {program}: {cause}"),
    })?;
    if output.status.success() {
        return Ok(());
    }
    let complaints = String::from_utf8_lossy(&output.stderr);
    let last = complaints.lines().rfind(|line| !line.trim().is_empty());
    Err(last.map_or_else(|| format!("{program}: {}", output.status), str::to_owned))
}

/// The output of the steps that make one cache entry.
pub(crate) struct Log {
    path: PathBuf,
    file: File,
}

impl Log {
    pub fn create(path: PathBuf) -> Result<Log, SetupError> {
        Ok(Log {
            file: create_file(&path)?,
            path,
        })
    }

    pub fn run(&self, step: &str, command: &mut Command, report: Report) -> Result<(), SetupError> {
        report(Progress::Step(step.to_owned()));
        let start = self.file.metadata().context("read", &self.path)?.len();
        let output = || self.file.try_clone().context("write", &self.path);
        command
            .stdin(Stdio::null())
            .stdout(output()?)
            .stderr(output()?);
        let program = PathBuf::from(command.get_program());
        let mut child = command.spawn().context("run", &program)?;

        let began = Instant::now();
        let (sender, receiver) = mpsc::channel();
        let waiter = thread::spawn(move || {
            let status = child.wait();
            let _ = sender.send(());
            status
        });
        while receiver.recv_timeout(Duration::from_secs(1)) == Err(RecvTimeoutError::Timeout) {
            report(Progress::Working {
                step: step.to_owned(),
                elapsed: began.elapsed(),
            });
        }
        let status = waiter
            .join()
            .expect("waiting does not panic")
            .context("run", &program)?;
        if status.success() {
            return Ok(());
        }
        let tail = format!("{}  ({status})", tail(&self.path, start as usize));
        Err(SetupError::StepFailed {
            step: step.to_owned(),
            log: self.path.clone(),
            tail,
        })
    }
}

fn tail(log: &Path, start: usize) -> String {
    let bytes = fs::read(log).unwrap_or_default();
    let text = String::from_utf8_lossy(bytes.get(start..).unwrap_or_default());
    let skipped = text.lines().count().saturating_sub(TAIL_LINES);
    text.lines()
        .skip(skipped)
        .map(|line| format!("  {line:.200}\n"))
        .collect()
}
