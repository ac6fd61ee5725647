//! Explores one cell on this machine, and samples its progress.

use super::child::{self, Running};
use super::measure;
use super::plan::Cell;
use super::portfolio::Portfolio;
use super::prepare::Prepared;
use super::results::{CellResult, FORMAT, Summary};
use crate::interrupt::Interrupt;
use crate::run_folder::{Ending, SUMMARY};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

/// Twice for each time that a run replaces its summary, so that none is missed.
const SAMPLE_INTERVAL: Duration = Duration::from_millis(500);
/// On top of the budget, for starting the interpreter and setting the test up.
const START_UP_LIMIT: Duration = Duration::from_secs(300);

/// All that it takes to run a cell, as plain data.
#[derive(Clone, Serialize, Deserialize)]
pub struct Errand {
    pub interp: String,
    pub executable_sha256: String,
    pub script: PathBuf,
    pub module_paths: Vec<PathBuf>,
    /// See [`Target::files`](super::portfolio::Target::files).
    pub files: Vec<String>,
    /// Those of the exploration that name no file.
    options: Vec<String>,
    time: Duration,
    settings: Value,
    keep_tests: bool,
}

impl Errand {
    pub fn new(
        portfolio: &Portfolio,
        cell: &Cell,
        prepared: &Prepared,
        keep_tests: bool,
    ) -> Errand {
        let (target, configuration) = (cell.target, &cell.configuration);
        let mut options = vec![
            format!("--strategy={}", configuration.strategy),
            format!("--merge={}", configuration.merge),
            format!("--seed={}", cell.seed),
            format!("--time={}", portfolio.time.0.as_secs_f64()),
            format!("--max-memory={}", portfolio.max_memory.0),
        ];
        options.extend(target.test.iter().map(|test| format!("--test={test}")));
        Errand {
            interp: prepared.interp.clone(),
            executable_sha256: prepared.executable_sha256.clone(),
            script: target.folder.join(&target.script),
            module_paths: prepared.module_paths.clone(),
            files: target.files.clone(),
            options,
            time: portfolio.time.0,
            settings: cell.settings.clone(),
            keep_tests,
        }
    }

    pub fn blank_result(&self) -> CellResult {
        CellResult {
            format: FORMAT,
            settings: self.settings.clone(),
            executable_sha256: self.executable_sha256.clone(),
            failure: None,
            summary: None,
            series: Vec::new(),
            outcomes: Vec::new(),
            replay: None,
            replay_failure: None,
        }
    }

    /// Replays what an exploration has left in `folder`, and saves the result there. Returns false if
    /// it was interrupted.
    pub fn measure(
        &self,
        folder: &Path,
        result: &mut CellResult,
        interrupt: &Interrupt,
    ) -> Result<bool> {
        if result.failure.is_none() {
            let measured = measure::replay(folder, &self.files, result, interrupt);
            if measured.is_err() && interrupt.has_come() {
                return Ok(false);
            }
            result.replay_failure = measured.err().map(|error| format!("{error:#}"));
        }
        result.save(folder).map(|()| true)
    }

    pub fn explore(&self, folder: &Path, interrupt: &Interrupt) -> CellResult {
        let mut result = self.blank_result();
        let explored = self.supervise(folder, &mut result, interrupt);
        let sifted = measure::sift(folder, self.keep_tests);
        match explored.and(sifted) {
            Ok(outcomes) => result.outcomes = outcomes,
            Err(error) => result.failure = Some(format!("{error:#}")),
        }
        result
    }

    fn supervise(
        &self,
        folder: &Path,
        result: &mut CellResult,
        interrupt: &Interrupt,
    ) -> Result<()> {
        let run = folder.join(measure::RUN);
        let mut child = Running::start(self.command(&run), &folder.join("explore.log"))?;
        let mut sampled = Instant::now();
        let limit = self.time + START_UP_LIMIT;
        let status = child.wait(limit, interrupt, || {
            if sampled.elapsed() >= SAMPLE_INTERVAL {
                sample(&run, result);
                sampled = Instant::now();
            }
        })?;
        sample(&run, result);
        match result.summary.as_ref().and_then(|summary| summary.ended) {
            None | Some(Ending::Error) => Err(child.complaint(status)),
            Some(Ending::Interrupt) => anyhow::bail!("stopped by a signal"),
            Some(_) => Ok(()),
        }
    }

    fn command(&self, run: &Path) -> Command {
        let mut command = child::command();
        // Confirming in the engine would take a second core. Replay does it afterwards.
        command.args(["--jobs=1", "--no-confirm", "--no-config", "--no-venv"]);
        command.arg(format!("--interp={}", self.interp));
        command
            .args(&self.options)
            .arg("--script")
            .arg(&self.script);
        for path in &self.module_paths {
            command.arg("--path").arg(path);
        }
        command.arg("--out").arg(run);
        command
    }
}

fn sample(run: &Path, result: &mut CellResult) {
    let bytes = fs::read(run.join(SUMMARY)).unwrap_or_default();
    let Ok(summary) = serde_json::from_slice::<Summary>(&bytes) else {
        return;
    };
    let last = result.series.last().map_or(0.0, |&(seconds, ..)| seconds);
    if summary.explore_s > last {
        (result.series).push((summary.explore_s, summary.hl_paths, summary.ll_paths));
    }
    result.summary = Some(summary);
}
