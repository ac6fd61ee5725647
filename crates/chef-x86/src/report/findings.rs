//! The groups of findings in `tests.jsonl`, each with what `findings.json` adds to it.

use crate::run_folder::{Inputs, Outcome, Record};
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::fs;
use std::path::Path;

const FILE: &str = "findings.json";
const FORMAT: u32 = 1;

#[derive(Serialize)]
pub struct Finding {
    /// The row of the test that stands for the group.
    pub first: usize,
    rows: Vec<usize>,
    outcome: Outcome,
    inputs: String,
    traceback: Vec<String>,
    /// Only from `findings.json`, and then the inputs are the shortest.
    command: Option<String>,
}

#[derive(Deserialize)]
struct Stored {
    format: u32,
    #[serde(default)]
    findings: Vec<StoredFinding>,
}

#[derive(Deserialize)]
struct StoredFinding {
    id: u64,
    outcome: Outcome,
    inputs: Inputs,
    traceback: Option<String>,
    command: Option<String>,
}

pub fn gather(folder: &Path, tests: &[Record], warnings: &mut Vec<String>) -> Vec<Finding> {
    let (mut groups, mut by_key) = (Vec::<Finding>::new(), HashMap::new());
    let mut by_id = HashMap::new();
    for (row, test) in tests.iter().enumerate().filter(|(_, test)| test.finding) {
        let outcome = &test.outcome;
        let key = (outcome.kind, &outcome.type_name, &outcome.location);
        let group = *by_key.entry(key).or_insert_with(|| {
            groups.push(Finding {
                first: row,
                rows: Vec::new(),
                outcome: outcome.clone(),
                inputs: test.inputs.to_string(),
                traceback: outcome.backtrace.clone(),
                command: None,
            });
            groups.len() - 1
        });
        groups[group].rows.push(row);
        by_id.insert(test.id, (group, row));
    }
    let stored = read(&folder.join(FILE)).unwrap_or_else(|error| {
        warnings.push(format!(
            "No tracebacks or shortest inputs: cannot read {FILE}: {error:#}."
        ));
        Vec::new()
    });
    for stored in stored {
        let Some(&(group, row)) = by_id.get(&stored.id) else {
            continue;
        };
        let group = &mut groups[group];
        (group.first, group.outcome, group.command) = (row, stored.outcome, stored.command);
        group.inputs = stored.inputs.to_string();
        if let Some(traceback) = stored.traceback.filter(|text| !text.is_empty()) {
            let lines = traceback.lines().map(super::files::expand_tabs);
            group.traceback = lines.collect();
        }
    }
    groups
}

fn read(file: &Path) -> Result<Vec<StoredFinding>> {
    if !file.exists() {
        return Ok(Vec::new());
    }
    let Stored { format, findings } = serde_json::from_slice(&fs::read(file)?)?;
    ensure!(
        format == FORMAT,
        "its format is {format}, and this version reads format {FORMAT}"
    );
    Ok(findings)
}
