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
}

impl RecordedRun {
    pub fn open(folder: &Path) -> Result<RecordedRun> {
        let (summary, tests) = (folder.join(SUMMARY), folder.join(TESTS));
        ensure!(
            summary.exists(),
            "{} is not a run folder: it has no {SUMMARY}",
            folder.display()
        );
        let cannot_read = |file: &Path| format!("cannot read {}", file.display());
        let target = read_target(&summary).with_context(|| cannot_read(&summary))?;
        Ok(RecordedRun {
            target: target.located(folder)?,
            tests: read_tests(&tests).with_context(|| cannot_read(&tests))?,
        })
    }
}

fn read_target(file: &Path) -> Result<Target> {
    let summary: Value = serde_json::from_slice(&fs::read(file)?)?;
    let format = &summary["format"];
    ensure!(
        *format == FORMAT,
        "its format is {format}, and this version reads format {FORMAT}"
    );
    Ok(Target::deserialize(summary)?)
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
