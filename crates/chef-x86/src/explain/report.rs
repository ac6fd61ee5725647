//! Lays an explanation out in three columns, and says what was proved of it.

use crate::run_folder::{Outcome, Record};
use crate::terminal::{counted, escape};
use chef_engine::inquiry::Route;
use chef_explain::{Explanation, Line, Verdict};
use serde::Serialize;

pub const CUT_SHORT: &str = "the path ran into a budget, and its later conditions are missing";
const WIDEST_SOURCE: usize = 56;
/// A line's conditions go on in a new row past this width.
const WIDEST_CONDITIONS: usize = 72;
const MOST_NAMED_LINES: usize = 3;
const GAP: &str = "   ";

/// An explanation in words, not yet laid out.
#[derive(Serialize)]
pub struct Account {
    outcome: String,
    /// How the test's run differs from its record.
    pub change: Option<String>,
    steps: Vec<Step>,
    verdict: String,
}

#[derive(Serialize)]
struct Step {
    location: String,
    /// Whether it is a library's line, below the user's line that led to it.
    nested: bool,
    source: String,
    conditions: Vec<String>,
}

pub fn account(
    change: Option<String>,
    route: &Route,
    lines: &[Line],
    explanation: &Explanation,
) -> Account {
    let mut is_under_caller = false;
    let steps = explanation.entries.iter().map(|entry| {
        let line = &lines[entry.line];
        is_under_caller |= !line.is_library;
        Step {
            location: escape(&route.lines[entry.line].location),
            nested: line.is_library && is_under_caller,
            source: escape(&line.source.replace('\t', " ")),
            conditions: entry.conditions.clone(),
        }
    });
    Account {
        outcome: Outcome::from(route.outcome.clone()).to_string(),
        change,
        steps: steps.collect(),
        verdict: verdict(route, explanation),
    }
}

pub fn describe(test: &Record, account: &Account) -> String {
    let mut text = format!(
        "Test {} of {}: {}\n",
        test.id,
        escape(&test.test),
        test.inputs
    );
    text += &format!("Outcome: {}\n", account.outcome);
    text.extend((account.change.iter()).map(|change| format!("Warning: {change}.\n")));
    text += "\n";
    text += &match account.steps.is_empty() {
        true => "No input makes a difference to the path.\n".into(),
        false => table(&account.steps),
    };
    text + "\n" + &account.verdict
}

fn table(steps: &[Step]) -> String {
    let mut rows = Vec::new();
    for step in steps {
        let indent = if step.nested { "  " } else { "" };
        let mut cells = [
            format!("{indent}{}", step.location),
            shortened(&step.source),
        ];
        for conditions in wrapped(&step.conditions) {
            rows.push((std::mem::take(&mut cells), conditions));
        }
    }
    let width = |column: usize| rows.iter().map(|row| row.0[column].chars().count()).max();
    let widths = [0, 1].map(|column| width(column).unwrap_or_default());
    let row = |(cells, conditions): &([String; 2], String)| {
        let columns = cells.iter().zip(widths).filter(|column| column.1 > 0);
        let start = String::from_iter(columns.map(|(cell, width)| format!("{cell:width$}{GAP}")));
        (start + conditions).trim_end().to_owned() + "\n"
    };
    rows.iter().map(row).collect()
}

fn shortened(source: &str) -> String {
    match source.chars().count() > WIDEST_SOURCE {
        true => String::from_iter(source.chars().take(WIDEST_SOURCE - 3)) + "...",
        false => source.into(),
    }
}

/// At least one row. Each but the last ends in a comma.
fn wrapped(conditions: &[String]) -> Vec<String> {
    let mut rows = vec![String::new()];
    for condition in conditions {
        let row = rows.last_mut().expect("there is a row");
        match row.chars().count() {
            0 => row.clone_from(condition),
            width if width + condition.chars().count() < WIDEST_CONDITIONS => {
                *row += &format!(", {condition}");
            }
            _ => {
                row.push(',');
                rows.push(condition.clone());
            }
        }
    }
    rows
}

fn verdict(route: &Route, explanation: &Explanation) -> String {
    let inner = if route.is_native {
        "shared libraries"
    } else {
        "the interpreter"
    };
    let places = |lines: &[usize]| {
        let named = lines.iter().take(MOST_NAMED_LINES);
        let text = Vec::from_iter(named.map(|&it| escape(&route.lines[it].location))).join(", ");
        match lines.len().saturating_sub(MOST_NAMED_LINES) {
            0 => text,
            rest => format!("{text} and {}", counted(rest as u64, "other line")),
        }
    };
    let abridged = explanation.entries.iter().filter(|entry| entry.is_abridged);
    let abridged = Vec::from_iter(abridged.map(|entry| entry.line));
    let mut reasons = Vec::new();
    if !abridged.is_empty() {
        reasons.push(format!(
            "what is in <> at {} has no short form (--smtlib has it)",
            places(&abridged)
        ));
    }
    reasons.extend(match &explanation.verdict {
        Verdict::Equivalent | Verdict::Joined => None,
        Verdict::Sampled(paths) => Some(format!(
            "conditions that seem to concern only {inner} are left out (--exact keeps \
             them); {} that this admits took the same path, but not all could be tried",
            counted(*paths as u64, "low-level path")
        )),
        Verdict::Undecided(lines) => Some(format!(
            "the solver could neither prove nor refute the form at {}",
            places(lines)
        )),
        Verdict::Refuted(lines) => Some(format!(
            "the form at {} differs from the real condition (--smtlib has that)",
            places(lines)
        )),
    });
    reasons.extend(route.is_cut_short.then(|| CUT_SHORT.into()));
    match explanation.verdict {
        _ if !reasons.is_empty() => format!("Partial: {}.", reasons.join("; ")),
        Verdict::Joined => format!(
            "Checked: equivalent to the path condition, joined with inputs that take the same \
             path and differ only inside {inner}."
        ),
        _ => "Checked: equivalent to the path condition.".into(),
    }
}
