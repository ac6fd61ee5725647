//! `findings.json`: for each finding of a run, what reproduces it.

use super::shell;
use crate::run_folder::{Inputs, Outcome, Record};
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::io::ErrorKind;
use std::path::Path;

pub const FINDINGS: &str = "findings.json";
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Listing {
    format: u32,
    findings: Vec<Finding>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    /// Counts from 1, in the order of the closing summary.
    pub number: u64,
    /// Of the group's first test.
    pub id: u64,
    pub test: String,
    pub tests: u64,
    #[serde(default)]
    pub confirmed: bool,
    #[serde(default)]
    pub shrunk: bool,
    /// What comes of `inputs`.
    pub outcome: Outcome,
    /// The shortest and plainest that are known to show it.
    pub inputs: Inputs,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub portable_inputs: Option<serde_json::Value>,
    /// For a test of a function: the call, as source.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call: Option<String>,
    pub traceback: String,
    pub command: String,
}

impl Listing {
    pub fn new(findings: Vec<Finding>) -> Listing {
        Listing {
            format: FORMAT,
            findings,
        }
    }
}

impl Finding {
    /// The group's first test, as it would be with this input.
    pub fn applied_to(&self, first: &Record) -> Record {
        Record {
            inputs: self.inputs.clone(),
            portable_inputs: self.inputs.portable(),
            outcome: self.outcome.clone(),
            ..first.clone()
        }
    }
}

/// `None` if the run left no such file.
pub fn read(folder: &Path) -> Result<Option<Vec<Finding>>> {
    #[derive(Deserialize)]
    struct Head {
        format: u32,
    }
    let file = folder.join(FINDINGS);
    let parse = || {
        let content = match std::fs::read(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            other => other?,
        };
        let Head { format } = serde_json::from_slice(&content)?;
        ensure!(
            format == FORMAT,
            "its format is {format}, and this version reads format {FORMAT}"
        );
        Ok(Some(serde_json::from_slice::<Listing>(&content)?.findings))
    };
    parse().with_context(|| format!("cannot read {}", file.display()))
}

/// It holds in the folder where the run was started.
pub fn command(folder: &Path, number: u64) -> String {
    format!("{} --finding {number}", shell::command("replay", folder))
}

/// For want of the guest's own: the place, and the native frames of a crash.
pub fn traceback_of(outcome: &Outcome) -> String {
    let frames = outcome.backtrace.iter().enumerate();
    let frames = frames.map(|(depth, frame)| format!("  #{depth} {frame}\n"));
    format!("{outcome}\n{}", String::from_iter(frames))
}
