//! Words the assumptions that no input has passed.

use crate::run_folder::{Ending, Summary};
use crate::terminal::escape;
use anyhow::{Result, ensure};
use chef_engine::UnmetAssumption;

const MOST_NAMES: usize = 8;

fn is_final(summary: &Summary) -> bool {
    summary.progress.ended == Some(Ending::NothingPending) && summary.narrowed_at.is_empty()
}

/// Fails if the search has shown that no input gets through some test, or if the one input that
/// `--concolic` follows does not.
pub fn check(summary: &Summary) -> Result<()> {
    let unmet = summary.unmet_assumptions.iter();
    let error = |unmet: &UnmetAssumption| match unmet {
        UnmetAssumption { test, place, .. } if summary.settings.concolic => Some(format!(
            "{place}: the given input fails this assumption of {test}, and --concolic tries no other"
        )),
        _ => is_final(summary).then(|| describe(unmet, "passes")),
    };
    let lines = Vec::from_iter(unmet.filter(|unmet| unmet.blocks_test).filter_map(error));
    ensure!(lines.is_empty(), "{}", escape(&lines.join("; ")));
    Ok(())
}

/// For a test that has other paths, or else for one that a fuller search may get through.
pub fn notes(summary: &Summary) -> Vec<String> {
    let note = |unmet: &UnmetAssumption| match (unmet.blocks_test, is_final(summary)) {
        (false, true) => Some(describe(unmet, "passes")),
        (true, false) if !summary.settings.concolic => Some(describe(unmet, "has yet passed")),
        _ => None,
    };
    let notes = summary.unmet_assumptions.iter().filter_map(note);
    Vec::from_iter(notes.map(|note| format!("Note: {}.", escape(&note))))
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
