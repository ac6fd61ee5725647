//! `replay --coverage`: collects what a descriptor's `run.coverage` leaves, and sums it up.

mod each_test;

pub use each_test::{TestLines, lines_of_tests};

use crate::interp;
use crate::terminal::{self, counted, escape};
use anyhow::{Context, Result, ensure};
use chef_setup::{Descriptor, Interpreter};
use serde::Deserialize;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fmt, fs};
use tempfile::TempDir;

pub const LINES: &str = "coverage.json";
const FORMAT: u64 = 1;
const MAX_ROWS: usize = 15;

/// The launch writes to an empty folder, so a failed one leaves the earlier data as it was.
pub(super) struct Measurement {
    pub interpreter: Interpreter,
    staging: TempDir,
    run_folder: PathBuf,
}

impl Measurement {
    pub fn prepare(twin: &Descriptor, run_folder: &Path) -> Result<Measurement> {
        ensure!(
            twin.measures_coverage(),
            "{} cannot measure coverage: its descriptor has no `run.coverage`",
            twin.name()
        );
        let interpreter = interp::build(twin)?;
        let tool = twin.install_coverage_tool(&mut terminal::setup_progress)?;
        let staging = TempDir::with_prefix_in(".measuring-", run_folder)
            .with_context(|| format!("cannot write in {}", run_folder.display()))?;
        Ok(Measurement {
            interpreter: interpreter.measuring_coverage(staging.path(), tool),
            staging,
            run_folder: run_folder.to_owned(),
        })
    }

    fn installation(&self) -> PathBuf {
        let prefix = self.interpreter.executable().ancestors().nth(2);
        prefix.unwrap_or(Path::new("")).to_owned()
    }

    /// Moves the data into the run folder.
    pub fn keep(self) -> Result<Coverage> {
        let lines = read_lines(&self.staging.path().join(LINES))
            .with_context(|| format!("the descriptor's `run.coverage` left no usable {LINES}"))?;
        let mut data = Vec::new();
        for entry in fs::read_dir(self.staging.path())? {
            let entry = entry?;
            let kept = self.run_folder.join(entry.file_name());
            fs::rename(entry.path(), &kept)
                .with_context(|| format!("cannot write {}", kept.display()))?;
            data.push(kept);
        }
        data.sort();
        Ok(Coverage {
            lines,
            data,
            prefix: self.installation(),
        })
    }
}

#[derive(Deserialize)]
pub struct Lines {
    pub files: BTreeMap<String, FileLines>,
    /// Tests whose lines were lost with their process.
    #[serde(default)]
    pub unmeasured: u64,
}

#[derive(Deserialize)]
pub struct FileLines {
    pub covered: BTreeSet<u64>,
    pub executable: BTreeSet<u64>,
}

pub fn read_lines(file: &Path) -> Result<Lines> {
    let document: serde_json::Value = serde_json::from_slice(&fs::read(file)?)?;
    let format = &document["format"];
    ensure!(
        *format == FORMAT,
        "its format is {format}, and this version reads format {FORMAT}"
    );
    Ok(serde_json::from_value(document)?)
}

pub(super) struct Coverage {
    lines: Lines,
    data: Vec<PathBuf>,
    /// Where the interpreter is installed, with its standard library.
    prefix: PathBuf,
}

/// A table of the files with the most covered lines, the standard library's last.
impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let here = std::env::current_dir().unwrap_or_default();
        let mut files = Vec::from_iter(&self.lines.files);
        files.sort_by_key(|(name, lines)| {
            let is_standard = Path::new(name).starts_with(&self.prefix);
            (is_standard, Reverse(lines.covered.len()))
        });
        let mut rows = Vec::from_iter(files.into_iter().map(|(name, lines)| {
            let path = Path::new(name);
            let short = path.strip_prefix(&self.prefix).or(path.strip_prefix(&here));
            let name = escape(&short.unwrap_or(path).to_string_lossy());
            let covered = lines.covered.intersection(&lines.executable).count();
            (covered, lines.executable.len(), name)
        }));
        let sum = |rows: &[(usize, usize, String)], name| {
            let covered = rows.iter().map(|row| row.0).sum();
            (covered, rows.iter().map(|row| row.1).sum(), name)
        };
        let total = sum(&rows, "total".to_owned());
        if rows.len() > MAX_ROWS + 1 {
            let rest = rows.split_off(MAX_ROWS);
            rows.push(sum(&rest, counted(rest.len() as u64, "other file")));
        }
        rows.push(total);

        writeln!(f, "Covered   Lines  Share  File")?;
        for (covered, executable, name) in rows {
            // Rounded down, so that 100% means every line.
            let share = (covered * 100).checked_div(executable).unwrap_or(100);
            writeln!(f, "{covered:7} {executable:7} {share:5}%  {name}")?;
        }
        writeln!(f)?;
        if self.lines.unmeasured > 0 {
            let tests = counted(self.lines.unmeasured, "test");
            writeln!(f, "The lines of {tests} that crashed or hung are left out.")?;
        }
        let data = Vec::from_iter(self.data.iter().map(|file| file.display().to_string()));
        write!(f, "Coverage data: {}", data.join(", "))
    }
}
