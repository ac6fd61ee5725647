//! Runs this executable as a child, so that no crash or leak of one cell reaches another.

use crate::interrupt::Interrupt;
use anyhow::{Context, Result, anyhow, bail};
use nix::sys::prctl;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

const POLL: Duration = Duration::from_millis(50);
/// For a child that is asked to end, to end its own children.
const GRACE: Duration = Duration::from_secs(3);
const MAX_COMPLAINT: usize = 400;

pub fn command() -> Command {
    // This stays the running program even if its file is rebuilt during a bench of many hours.
    let mut command = Command::new("/proc/self/exe");
    // In a group of its own, it hears of Ctrl-C only from the bench.
    command
        .arg0("chef-x86")
        .stdin(Stdio::null())
        .process_group(0);
    // SAFETY: the closure makes one system call, and neither allocates nor locks.
    unsafe { command.pre_exec(|| Ok(prctl::set_pdeathsig(Signal::SIGKILL)?)) };
    command
}

/// Dropping it ends the child.
pub struct Running {
    child: Child,
    log: PathBuf,
}

impl Running {
    pub fn start(mut command: Command, log: &Path) -> Result<Running> {
        let output =
            File::create(log).with_context(|| format!("cannot write {}", log.display()))?;
        command.stdout(output.try_clone()?).stderr(output);
        let child = command.spawn().context("cannot start a child process")?;
        Ok(Running {
            child,
            log: log.to_owned(),
        })
    }

    /// Calls `watch` every so often until the child ends.
    pub fn wait(
        &mut self,
        limit: Duration,
        interrupt: &Interrupt,
        mut watch: impl FnMut(),
    ) -> Result<ExitStatus> {
        let began = Instant::now();
        loop {
            if let Some(status) = self.child.try_wait()? {
                return Ok(status);
            } else if interrupt.has_come() {
                bail!("interrupted");
            } else if began.elapsed() > limit {
                bail!("still running after {} s", limit.as_secs());
            }
            watch();
            thread::sleep(POLL);
        }
    }

    /// The child's own error, on one line, or else its status.
    pub fn complaint(&self, status: ExitStatus) -> anyhow::Error {
        let log = format!(
            "\n{}",
            String::from_utf8_lossy(&fs::read(&self.log).unwrap_or_default())
        );
        match log.split_once("\nerror: ") {
            Some((_, error)) => {
                let line = Vec::from_iter(error.split_whitespace()).join(" ");
                anyhow!("{line:.MAX_COMPLAINT$}")
            }
            None => anyhow!("ended with {status}"),
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if !matches!(self.child.try_wait(), Ok(None)) {
            return;
        }
        let _ = kill(Pid::from_raw(self.child.id() as i32), Signal::SIGTERM);
        let asked = Instant::now();
        while matches!(self.child.try_wait(), Ok(None)) && asked.elapsed() < GRACE {
            thread::sleep(POLL);
        }
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
