//! What only a function's run can add to the closing summary.

use super::SCRIPT;
use super::harness::Heading;
use crate::run_folder::{Record, SUMMARY, TESTS};
use crate::terminal;
use serde_json::Value;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;

/// Says nothing of a run whose script is the user's.
pub fn conclude(folder: &Path) {
    let script = fs::read_to_string(folder.join(SCRIPT)).unwrap_or_default();
    let Some(heading) = Heading::of(&script) else {
        return;
    };
    let log = first_test(folder).map(|test| test.log).unwrap_or_default();
    let is_ours = |it: &&String| it.starts_with("note: ") && it.ends_with("keeps its default");
    for note in log.iter().filter(is_ours) {
        terminal::note(&terminal::escape(note));
    }
    let summary = fs::read(folder.join(SUMMARY)).unwrap_or_default();
    let summary: Value = serde_json::from_slice(&summary).unwrap_or_default();
    if summary.get("unmet_assumptions").is_some() {
        terminal::print(
            "A line at which a constructor refuses an argument counts as an assumption.",
        );
    }
    terminal::print(&format!("Bounds: {}", terminal::escape(heading.bounds)));
    if heading.is_diff && summary["findings"] == 0 {
        terminal::print(match summary["exhausted"] == true {
            true => "No difference: the functions agree on every input within the bounds.",
            false => {
                "No difference so far, but not every input was covered; \
                 lower --max-size or --max-items, or give it more time."
            }
        });
    }
}

fn first_test(folder: &Path) -> Option<Record> {
    let mut lines = BufReader::new(File::open(folder.join(TESTS)).ok()?).lines();
    serde_json::from_str(&lines.next()?.ok()?).ok()
}
