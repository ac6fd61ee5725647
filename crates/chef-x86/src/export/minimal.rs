//! `--minimal`: one test of each finding, and the fewest others that cover the same lines.

use super::cases::Case;
use super::cover;
use crate::replay::coverage::lines_of_tests;
use crate::run_folder::Kind;
use crate::target::Target;
use crate::terminal::{self, counted};
use anyhow::{Context, Result};
use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

/// Of a larger run, the tests that reached new code are measured, and a sample of this size.
const MOST_MEASURED: usize = 5000;

pub fn choose(target: &Target, cases: Vec<Case>, timeout: Duration) -> Result<Vec<Case>> {
    let total = cases
        .iter()
        .filter(|it| it.shortened_from.is_none())
        .count();
    let has_marks = cases.iter().any(|case| case.record.new_code);
    let stride = if has_marks {
        total.div_ceil(MOST_MEASURED).max(1)
    } else {
        1
    };
    let ends = |case: &&Case| !matches!(case.record.outcome.kind, Kind::Crash | Kind::Hang);
    let mut candidates = Vec::from_iter(
        (cases.iter().filter(ends).enumerate())
            .filter(|(index, case)| case.leads || case.record.new_code || index % stride == 0)
            .map(|(_, case)| case),
    );
    // Among equals, the cover takes the first.
    candidates.sort_by_cached_key(|it| (it.finding.is_some(), it.record.inputs.to_string().len()));
    let records = Vec::from_iter(candidates.iter().map(|case| case.record.clone()));
    let measured = lines_of_tests(target, &records, timeout).context("--minimal needs coverage")?;

    let mut items = HashMap::new();
    let mut sets = Vec::from_iter(records.iter().map(|record| {
        let files = measured.tests.get(&record.id).into_iter().flatten();
        let lines = files.flat_map(|(file, lines)| lines.iter().map(move |&line| (file, line)));
        // Line 0 of a test's name keeps each name in the export, with the lines of its set-up.
        BTreeSet::from_iter(lines.chain([(&record.test, 0)]).map(|line| {
            let next = items.len();
            *items.entry(line).or_insert(next)
        }))
    }));
    let leading = (candidates.iter().zip(&sets)).filter(|(case, _)| case.leads);
    let covered = BTreeSet::from_iter(leading.flat_map(|(_, set)| set).copied());
    (sets.iter_mut()).for_each(|set| set.retain(|item| !covered.contains(item)));
    let cover = cover::smallest(&sets);

    let lines = items.keys().filter(|(_, line)| *line != 0).count();
    let chosen = BTreeSet::from_iter(cover.sets.iter().map(|&index| records[index].id));
    let mut kept = cases;
    kept.retain(|case| case.leads || chosen.contains(&case.record.id));
    let verdict = match (cover.is_smallest, stride) {
        (true, 1) => "no smaller set does".to_owned(),
        (true, _) => format!("no smaller set of the {} measured does", records.len()),
        (false, _) => "each is needed, but the search for a smaller set was cut off".to_owned(),
    };
    terminal::print(&format!(
        "Kept {} of {}, with every finding and all {}; {verdict}.",
        kept.len(),
        counted(total as u64, "test"),
        counted(lines as u64, "covered line"),
    ));
    Ok(kept)
}
