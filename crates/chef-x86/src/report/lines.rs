//! Measures, by a native replay, which lines the tests reach and which they miss.

use super::files::Files;
use crate::replay::coverage::{TestLines, lines_of_tests};
use crate::run_folder::{Kind, RecordedRun};
use crate::terminal::counted;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;
use std::time::Duration;

const TIMEOUT: Duration = Duration::from_secs(5);

/// `leaders` are the rows that stand for findings.
pub fn measure(
    run: &RecordedRun,
    leaders: &[usize],
    files: &mut Files,
    warnings: &mut Vec<String>,
) {
    // The marked tests have the coverage of all. A hang would only use up its time limit.
    let has_marks = run.tests.iter().any(|test| test.new_code);
    let leaders = HashSet::<_>::from_iter(leaders.iter().copied());
    let rows = Vec::from_iter((0..run.tests.len()).filter(|row| {
        let test = &run.tests[*row];
        test.outcome.kind != Kind::Hang && (!has_marks || test.new_code || leaders.contains(row))
    }));
    let chosen = Vec::from_iter(rows.iter().map(|&row| run.tests[row].clone()));
    let mut lines: TestLines = match lines_of_tests(&run.target, &chosen, TIMEOUT) {
        Ok(lines) => lines,
        Err(error) => return warnings.push(format!("Coverage was not measured: {error:#}.")),
    };

    let reached = lines.tests.values().flat_map(BTreeMap::keys);
    let mut indices = BTreeMap::new();
    for path in BTreeSet::from_iter(reached) {
        let file = files.add(Path::new(path), Some(&lines.installation), None);
        let executable = lines.executable.remove(path).unwrap_or_default();
        files.measure(
            file,
            executable,
            lines.start_up.remove(path).unwrap_or_default(),
        );
        indices.insert(path, file);
    }
    for (&row, test) in rows.iter().zip(&chosen) {
        for (path, numbers) in lines.tests.get(&test.id).into_iter().flatten() {
            (numbers.iter()).for_each(|&line| files.reach(indices[path], line, row));
        }
    }

    let is_known = |id: &&u64| (chosen.iter()).any(|it| it.id == **id && it.divergence.is_some());
    let diverged = Vec::from_iter(lines.divergences.iter().filter(|id| !is_known(id)));
    if let Some(first) = diverged.first() {
        warnings.push(format!(
            "Replayed for coverage, {} had another outcome than the recorded one, first test \
             {first}; `chef-x86 replay` shows how.",
            counted(diverged.len() as u64, "test")
        ));
    }
}
