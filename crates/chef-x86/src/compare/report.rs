//! Words a comparison for the terminal.

use super::{Comparison, Remark};
use crate::terminal::{counted, escape};

const MOST_ROWS: usize = 20;

pub(super) fn describe(comparison: &Comparison) -> String {
    let mut lines = Vec::new();
    let mut missed = Vec::from_iter(&comparison.missed);
    missed.sort_by_key(|test| !test.finding);
    let missed = missed.iter().map(|test| {
        let inputs = escape(&test.inputs.to_string());
        format!("test {}: {inputs}: {}", test.id, test.outcome)
    });
    section("Feasible paths that the inputs miss", missed, &mut lines);
    for (title, remarks) in [
        ("Redundant inputs", &comparison.redundant),
        ("Inputs whose path the run lacks", &comparison.beyond),
        ("Inputs that the test does not accept", &comparison.rejected),
    ] {
        let row = |Remark { candidate, reason }: &Remark| {
            let (number, inputs) = (candidate.number, &candidate.inputs);
            escape(&format!("input {number}: {inputs}: {reason}"))
        };
        section(title, remarks.iter().map(row), &mut lines);
    }
    lines.push(format!(
        "{} of the run's {} taken, by {}; {} redundant.",
        comparison.covered,
        counted(comparison.paths as u64, "path"),
        counted(comparison.inputs as u64, "input"),
        comparison.redundant.len()
    ));
    if !comparison.exhausted {
        lines.push("The run was not exhausted, so the inputs may miss more.".into());
    } else if !comparison.beyond.is_empty() {
        lines.push(
            "The run was exhausted and yet lacks a path: has the script or the interpreter changed?"
                .into(),
        );
    }
    lines.join("\n")
}

fn section(title: &str, rows: impl ExactSizeIterator<Item = String>, lines: &mut Vec<String>) {
    let count = rows.len();
    if count == 0 {
        return;
    }
    lines.push(format!("{title} ({count}):"));
    lines.extend(rows.take(MOST_ROWS).map(|row| format!("  {row}")));
    if count > MOST_ROWS {
        lines.push(format!("  and {} more, with --json", count - MOST_ROWS));
    }
    lines.push(String::new());
}
