//! `cell.json`: all that the report needs of one cell.

use super::plan::Cell;
use crate::run_folder::{Ending, Kind};
use crate::terminal;
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

pub const FORMAT: u32 = 1;
const FILE: &str = "cell.json";

#[derive(Serialize, Deserialize)]
pub struct CellResult {
    pub format: u32,
    pub settings: Value,
    pub executable_sha256: String,
    /// Why the exploration does not count.
    pub failure: Option<String>,
    /// The last that the run wrote.
    pub summary: Option<Summary>,
    /// Seconds of exploration, high-level paths and low-level paths.
    pub series: Vec<(f64, u64, u64)>,
    pub outcomes: Vec<OutcomeType>,
    pub replay: Option<Replay>,
    pub replay_failure: Option<String>,
}

/// A part of a run's `summary.json`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Summary {
    pub ended: Option<Ending>,
    pub exhausted: bool,
    pub boot_s: f64,
    pub explore_s: f64,
    pub peak_rss_mb: u64,
    pub tests: u64,
    pub hl_paths: u64,
    pub ll_paths: u64,
    pub pending: u64,
    pub narrowed: BTreeMap<String, u64>,
}

/// The tests that end in one type of exception or crash, or in a hang.
#[derive(Serialize, Deserialize)]
pub struct OutcomeType {
    pub kind: Kind,
    pub name: String,
    pub finding: bool,
    pub tests: u64,
    /// The ids of the tests that are replayed.
    pub witnesses: Vec<u64>,
    /// A witness that ended the same way natively.
    pub confirmed: Option<Example>,
}

#[derive(Serialize, Deserialize)]
pub struct Example {
    pub inputs: String,
    pub outcome: String,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Replay {
    pub tests: usize,
    /// The ids of the tests that ended otherwise natively.
    pub divergences: Vec<u64>,
    /// Of the target's own files, by the ends of their paths. Files that end alike are summed.
    pub lines: BTreeMap<String, Lines>,
    /// Tests whose lines were lost with their process.
    pub unmeasured: u64,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Lines {
    pub covered: usize,
    pub executable: usize,
}

impl Summary {
    pub fn hl_percent(&self) -> Option<f64> {
        hl_percent(self.hl_paths, self.ll_paths)
    }
}

pub fn hl_percent(hl_paths: u64, ll_paths: u64) -> Option<f64> {
    (ll_paths > 0).then(|| 100.0 * hl_paths as f64 / ll_paths as f64)
}

impl CellResult {
    /// The cell's result, if it has one for its present settings.
    pub fn load(cell: &Cell) -> Option<CellResult> {
        let file = cell.folder.join(FILE);
        let warn =
            |error: &_| terminal::note(&format!("warning: ignoring {}: {error}", file.display()));
        let result = Self::parse(&fs::read(&file).ok()?).inspect_err(warn).ok()?;
        (result.settings == cell.settings).then_some(result)
    }

    /// The one that a node has left in a folder.
    pub fn read(folder: &Path) -> Result<CellResult> {
        Self::parse(&fs::read(folder.join(FILE))?)
    }

    fn parse(bytes: &[u8]) -> Result<CellResult> {
        let result: CellResult = serde_json::from_slice(bytes)?;
        ensure!(
            result.format == FORMAT,
            "its format is {}, and this version reads format {FORMAT}",
            result.format
        );
        Ok(result)
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        super::replace(&folder.join(FILE), serde_json::to_vec(self)?)
    }

    /// The summary, unless the exploration failed.
    pub fn counts(&self) -> Option<&Summary> {
        self.summary.as_ref().filter(|_| self.failure.is_none())
    }

    pub fn covered_lines(&self) -> Option<usize> {
        let lines = &self.replay.as_ref()?.lines;
        (!lines.is_empty()).then(|| lines.values().map(|file| file.covered).sum())
    }

    pub fn problem(&self) -> Option<String> {
        let replay = || Some(format!("replay failed: {}", self.replay_failure.as_ref()?));
        (self.failure.as_ref().map(|why| format!("failed: {why}"))).or_else(replay)
    }
}
