//! Starts and ends the Python process that speaks to Ray.

use anyhow::{Context, Result};
use chef_setup::Cache;
use serde_json::Value;
use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use tempfile::TempDir;

/// The first is the program.
const SOURCES: [(&str, &str); 5] = [
    ("bridge.py", include_str!("python/bridge.py")),
    ("joining.py", include_str!("python/joining.py")),
    ("on_node.py", include_str!("python/on_node.py")),
    ("placing.py", include_str!("python/placing.py")),
    ("private.py", include_str!("python/private.py")),
];
const GRACE: Duration = Duration::from_secs(12);
const LAST_WORDS_BYTES: u64 = 4096;

pub struct Bridge {
    pub process: Child,
    /// Until it has loaded them.
    pub sources: Option<TempDir>,
    pub log: File,
}

impl Bridge {
    pub fn start(settings: &Value) -> Result<Bridge> {
        let prepare = || -> Result<(TempDir, File)> {
            let folder = TempDir::with_prefix("chef-x86-")?;
            for (name, source) in SOURCES {
                fs::write(folder.path().join(name), source)?;
            }
            Ok((folder, tempfile::tempfile()?))
        };
        let (sources, log) = prepare().context("cannot write temporary files")?;
        let python = std::env::var_os("CHEF_X86_RAY_PYTHON").filter(|name| !name.is_empty());
        let python = python.unwrap_or("python3".into());
        let mut command = Command::new(&python);
        command.arg("-B").arg(sources.path().join(SOURCES[0].0));
        command.arg(settings.to_string());
        // A private cluster has a home folder of its own.
        command.env("CHEF_X86_CACHE", Cache::from_env()?.root());
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        // In a group of its own, it hears of Ctrl-C only from the driver.
        command.stderr(log.try_clone()?).process_group(0);
        let process = command.spawn().with_context(|| {
            format!(
                "--ray needs a Python with the package `ray`, which $CHEF_X86_RAY_PYTHON can \
                 name; cannot run {}",
                python.display()
            )
        })?;
        Ok(Bridge {
            process,
            sources: Some(sources),
            log,
        })
    }

    /// Comes once its input is closed.
    pub fn wait(&mut self) {
        let began = Instant::now();
        while matches!(self.process.try_wait(), Ok(None)) && began.elapsed() < GRACE {
            std::thread::sleep(Duration::from_millis(10));
        }
        _ = self.process.kill();
        _ = self.process.wait();
        self.sources = None;
    }
}

/// The last line of a bridge's log that is no part of a stack.
pub fn last_words(log: &File) -> String {
    let end = log.metadata().map_or(0, |status| status.len());
    let mut tail = vec![0; end.min(LAST_WORDS_BYTES) as usize];
    let start = end - tail.len() as u64;
    _ = log.read_exact_at(&mut tail, start);
    let tail = String::from_utf8_lossy(&tail);
    let line = (tail.lines()).rfind(|line| line.starts_with(|c: char| !c.is_whitespace()));
    line.unwrap_or("its process has ended").to_owned()
}
