//! Words the assumptions that no input has passed.

use crate::terminal::escape;
use anyhow::{Result, ensure};
use chef_engine::{Statistics, UnmetAssumption};

const MOST_NAMES: usize = 8;

/// Fails if the search has shown that no input gets through some test.
pub fn check(statistics: &Statistics) -> Result<()> {
    let impossible = statistics.unmet_assumptions();
    let impossible = impossible.filter(|unmet| unmet.blocks_test && statistics.has_covered_all());
    let lines = Vec::from_iter(impossible.map(|unmet| describe(&unmet, "passes")));
    ensure!(lines.is_empty(), "{}", lines.join("; "));
    Ok(())
}

/// For a test that has other paths, or else for one that the search may yet get through.
pub fn notes(statistics: &Statistics) -> impl Iterator<Item = String> {
    let note = |unmet: UnmetAssumption| match (unmet.blocks_test, statistics.has_covered_all()) {
        (false, true) => Some(describe(&unmet, "passes")),
        (true, false) => Some(describe(&unmet, "has yet passed")),
        _ => None,
    };
    let notes = statistics.unmet_assumptions().filter_map(note);
    notes.map(|note| format!("Note: {}.", escape(&note)))
}

fn describe(unmet: &UnmetAssumption, verb: &str) -> String {
    let shown = unmet.inputs.iter().take(MOST_NAMES);
    let names = Vec::from_iter(shown.map(|name| format!("`{name}`"))).join(", ");
    let subject = match unmet.inputs.len() {
        0 => "no input".to_owned(),
        1..=MOST_NAMES => format!("no value of {names}"),
        count => format!("no value of {names} and {} more", count - MOST_NAMES),
    };
    let UnmetAssumption { test, place, .. } = unmet;
    format!("{place}: {subject} {verb} this assumption of {test}")
}
