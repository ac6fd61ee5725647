//! Runs one cell: explores, samples its progress, and has its tests measured.

use super::child::{self, Running};
use super::measure;
use super::plan::Cell;
use super::portfolio::Portfolio;
use super::prepare::Prepared;
use super::results::{CellResult, FORMAT, Summary};
use crate::interrupt::Interrupt;
use crate::run_folder::{Ending, SUMMARY};
use anyhow::{Context, Result};
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

/// Twice for each time that a run replaces its summary, so that none is missed.
const SAMPLE_INTERVAL: Duration = Duration::from_millis(500);
/// On top of the budget, for starting the interpreter and setting the test up.
const START_UP_LIMIT: Duration = Duration::from_secs(300);

pub struct Job<'a> {
    pub portfolio: &'a Portfolio,
    pub cell: &'a Cell<'a>,
    pub prepared: &'a Prepared,
    pub keep_tests: bool,
    pub interrupt: &'a Interrupt,
}

impl Job<'_> {
    /// The result of an earlier exploration that need not be repeated.
    pub fn explored(&self) -> Option<CellResult> {
        CellResult::load(self.cell).filter(|result| {
            result.failure.is_none() && result.executable_sha256 == self.prepared.executable_sha256
        })
    }

    /// `None` if it was interrupted. An error is one of the bench's own folder.
    pub fn run(&self) -> Result<Option<CellResult>> {
        let folder = &self.cell.folder;
        let cannot_write = || format!("cannot write {}", folder.display());
        let mut result = match self.explored() {
            Some(result) => result,
            None => {
                // An earlier result stays until there is a new one.
                let draft = folder.with_added_extension("partial");
                let _ = fs::remove_dir_all(&draft);
                fs::create_dir_all(&draft).with_context(cannot_write)?;
                let result = self.explore(&draft);
                if result.failure.is_some() && self.interrupt.has_come() {
                    let _ = fs::remove_dir_all(&draft);
                    return Ok(None);
                }
                result.save(&draft)?;
                let _ = fs::remove_dir_all(folder);
                fs::rename(&draft, folder).with_context(cannot_write)?;
                result
            }
        };
        if result.failure.is_none() {
            let measured = measure::replay(self.cell, &mut result, self.interrupt);
            if measured.is_err() && self.interrupt.has_come() {
                return Ok(None);
            }
            result.replay_failure = measured.err().map(|error| format!("{error:#}"));
            result.save(folder)?;
        }
        Ok(Some(result))
    }

    fn explore(&self, folder: &Path) -> CellResult {
        let mut result = CellResult {
            format: FORMAT,
            settings: self.cell.settings.clone(),
            executable_sha256: self.prepared.executable_sha256.clone(),
            failure: None,
            summary: None,
            series: Vec::new(),
            outcomes: Vec::new(),
            replay: None,
            replay_failure: None,
        };
        let explored = self.supervise(folder, &mut result);
        let sifted = measure::sift(folder, self.keep_tests);
        match explored.and(sifted) {
            Ok(outcomes) => result.outcomes = outcomes,
            Err(error) => result.failure = Some(format!("{error:#}")),
        }
        result
    }

    fn supervise(&self, folder: &Path, result: &mut CellResult) -> Result<()> {
        let run = folder.join(measure::RUN);
        let mut child = Running::start(self.command(&run), &folder.join("explore.log"))?;
        let mut sampled = Instant::now();
        let limit = self.portfolio.time.0 + START_UP_LIMIT;
        let status = child.wait(limit, self.interrupt, || {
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
        let Cell {
            target,
            configuration,
            seed,
            ..
        } = self.cell;
        let mut command = child::command();
        // Confirming in the engine would take a second core. Replay does it afterwards.
        (command.args(["--jobs=1", "--no-confirm", "--no-config", "--no-venv"]))
            .arg(format!("--interp={}", self.prepared.interp))
            .arg(format!("--strategy={}", configuration.strategy))
            .arg(format!("--merge={}", configuration.merge))
            .arg(format!("--seed={seed}"))
            .arg(format!("--time={}", self.portfolio.time.0.as_secs_f64()))
            .arg(format!("--max-memory={}", self.portfolio.max_memory.0))
            .args(target.test.iter().map(|test| format!("--test={test}")));
        command
            .arg("--script")
            .arg(target.folder.join(&target.script));
        for path in &self.prepared.module_paths {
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
