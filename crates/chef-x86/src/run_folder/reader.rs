//! Opens a run folder, whether its run has ended, was killed or is still going.

use super::{FORMAT, Record, SUMMARY, TESTS};
use crate::target::Target;
use crate::terminal;
use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::Value;
use std::collections::HashSet;
use std::fs;
use std::path::Path;

pub struct RecordedRun {
    pub target: Target,
    pub tests: Vec<Record>,
    pub search: Search,
}

/// What the summary says of the search that gave the tests.
#[derive(Deserialize)]
pub struct Search {
    pub test: Option<String>,
    pub path_instructions: Option<u64>,
    #[serde(default)]
    pub exhausted: bool,
}

impl RecordedRun {
    /// The tests alone, which can be read even if the program is gone.
    pub fn tests_in(folder: &Path) -> Result<Vec<Record>> {
        read_summary(&folder.join(SUMMARY))?;
        read_tests(&folder.join(TESTS))
    }

    pub fn open(folder: &Path) -> Result<RecordedRun> {
        let (summary, tests) = (folder.join(SUMMARY), folder.join(TESTS));
        ensure!(
            summary.exists(),
            "{} is not a run folder: it has no {SUMMARY}",
            folder.display()
        );
        let cannot_read = |file: &Path| format!("cannot read {}", file.display());
        let (target, search) = read_summary(&summary).with_context(|| cannot_read(&summary))?;
        let mut target = target.located(folder)?;
        let tests = read_tests(&tests).with_context(|| cannot_read(&tests))?;
        if let Some(outside) = target.outside_mut() {
            outside.recall(&tests)?;
        }
        Ok(RecordedRun {
            target,
            search,
            tests,
        })
    }
}

/// Checks nothing but its format.
pub fn read_summary_json(file: &Path) -> Result<Value> {
    let summary: Value = serde_json::from_slice(&fs::read(file)?)?;
    let format = &summary["format"];
    ensure!(
        *format == FORMAT,
        "its format is {format}, and this version reads format {FORMAT}"
    );
    Ok(summary)
}

fn read_summary(file: &Path) -> Result<(Target, Search)> {
    let summary = read_summary_json(file)?;
    Ok((
        Target::deserialize(summary.clone())?,
        Search::deserialize(summary)?,
    ))
}

fn read_tests(file: &Path) -> Result<Vec<Record>> {
    let (mut tests, mut ids) = (Vec::new(), HashSet::new());
    let content = fs::read(file)?;
    for (number, line) in (1u64..).zip(content.split_inclusive(|&byte| byte == b'\n')) {
        if line.trim_ascii().is_empty() {
            continue;
        }
        match serde_json::from_slice::<Record>(line) {
            Ok(test) if !ids.insert(test.id) => bail!("line {number} repeats the id {}", test.id),
            Ok(test) => tests.push(test),
            Err(_) if !line.ends_with(b"\n") => terminal::note(&format!(
                "warning: skipping the torn last line of {}",
                file.display()
            )),
            Err(error) => bail!("line {number} is not a test ({error})"),
        }
    }
    Ok(tests)
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::rngs::SmallRng;
    use rand::seq::IndexedRandom;
    use rand::{Rng, SeedableRng};

    #[rustfmt::skip]
    const SPLICES: [&str; 14] = [
        "", "\"", "\\ud800", "\\u0000", "-", "1e999", "99999999999999999999999999999999999999999",
        "null", "[[", "{\"bytes\": \"0g\"}", "{\"code_points\": [4294967295]}", "\n", "\r\n", "\u{feff}",
    ];

    #[test]
    fn mutated_folders_open_or_give_an_error() {
        let original = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/runs/format-1");
        let (folder, mut random) = (tempfile::tempdir().unwrap(), SmallRng::seed_from_u64(5));
        let copy = folder.path().join("copy");
        let (mut opened, mut refused) = (0, 0);
        for name in [SUMMARY, TESTS].repeat(2000) {
            let mut bytes = fs::read(original.join(name)).unwrap();
            let start = random.random_range(0..bytes.len());
            let end = bytes.len().min(start + random.random_range(0..12));
            match SPLICES.choose(&mut random).filter(|_| random.random()) {
                Some(splice) => drop(bytes.splice(start..end, splice.bytes())),
                None => bytes[start] = random.random(),
            }
            fs::write(&copy, bytes).unwrap();
            let show = |test: &Record| format!("{} {}", test.inputs, test.outcome);
            let shown = match name {
                SUMMARY => read_summary(&copy).map(|(target, _)| target.stem()),
                _ => read_tests(&copy).map(|tests| tests.iter().map(show).collect()),
            };
            *(if shown.is_ok() {
                &mut opened
            } else {
                &mut refused
            }) += 1;
        }
        assert!(opened > 100 && refused > 100, "{opened} and {refused}");
    }
}
