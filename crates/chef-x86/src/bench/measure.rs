//! Replays the few of a cell's tests that tell its line coverage and confirm its outcomes.

use super::child::{self, Running};
use super::results::{CellResult, Example, Lines, OutcomeType, Replay};
use crate::interrupt::Interrupt;
use crate::replay::{LINES, Verdict, read_lines};
use crate::run_folder::{Kind, Record, RecordedRun, SUMMARY, TESTS};
use anyhow::{Context, Result, ensure};
use glob::Pattern;
use serde_json::Value;
use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// A cell's run folders: that of the exploration, and one with only the witnesses.
pub const RUN: &str = "run";
const WITNESSES: &str = "witnesses";
/// For each type of outcome, from as many places. Each hang costs replay's whole time limit.
const MAX_WITNESSES: usize = 3;
const REPLAY_LIMIT: Duration = Duration::from_secs(3600);

/// Sorts the tests by outcome and picks witnesses. Unless all are kept, it leaves in the run only
/// the tests that reach new code, which are a few hundred of what can be millions.
pub fn sift(folder: &Path, keep_tests: bool) -> Result<Vec<OutcomeType>> {
    let run = folder.join(RUN);
    crate::resume::forget(&run);
    let file = run.join(TESTS);
    let cannot_read = || format!("cannot read {}", file.display());
    let (mut types, mut places) = (Vec::<OutcomeType>::new(), HashSet::new());
    let (mut new_code, mut witnesses) = (String::new(), String::new());
    for line in BufReader::new(File::open(&file).with_context(cannot_read)?).lines() {
        let line = line.with_context(cannot_read)? + "\n";
        let test: Record = serde_json::from_str(&line).with_context(cannot_read)?;
        if test.new_code {
            new_code += &line;
        }
        if test.outcome.kind == Kind::Ok {
            continue;
        }
        let index = classify(&test, &mut types);
        let class = &mut types[index];
        class.tests += 1;
        if class.witnesses.len() < MAX_WITNESSES && places.insert((index, test.outcome.location)) {
            class.witnesses.push(test.id);
            witnesses += &line;
        }
    }
    let second = folder.join(WITNESSES);
    fs::create_dir(&second).with_context(|| format!("cannot write {}", second.display()))?;
    write_selection(&run, &second, witnesses)?;
    if !keep_tests {
        write_selection(&run, &run, new_code)?;
    }
    Ok(types)
}

/// Makes `folder` a run folder with some of the tests of `run`, which is no longer exhaustive.
fn write_selection(run: &Path, folder: &Path, tests: String) -> Result<()> {
    let mut summary: Value = serde_json::from_slice(&fs::read(run.join(SUMMARY))?)?;
    summary["tests"] = tests.lines().count().into();
    summary["exhausted"] = false.into();
    super::replace(&folder.join(SUMMARY), format!("{summary:#}\n"))?;
    super::replace(&folder.join(TESTS), tests)
}

fn classify(test: &Record, types: &mut Vec<OutcomeType>) -> usize {
    let (kind, finding) = (test.outcome.kind, test.finding);
    let name = test.outcome.type_name.as_deref().unwrap_or("hang");
    let is_same =
        |known: &OutcomeType| (known.kind, &*known.name, known.finding) == (kind, name, finding);
    types.iter().position(is_same).unwrap_or_else(|| {
        types.push(OutcomeType {
            kind,
            name: name.to_owned(),
            finding,
            tests: 0,
            witnesses: Vec::new(),
            confirmed: None,
        });
        types.len() - 1
    })
}

/// Fills in what native runs tell of an explored cell.
pub fn replay(
    cell: &Path,
    files: &[String],
    result: &mut CellResult,
    interrupt: &Interrupt,
) -> Result<()> {
    let mut replay = Replay::default();
    // Witnesses run without the coverage tool, under which a slow test would pass for a hang.
    if !result.outcomes.is_empty() {
        let folder = cell.join(WITNESSES);
        let Verdict {
            tests, divergences, ..
        } = run_replay(&folder, &[], interrupt)?;
        let mut held = RecordedRun::open(&folder)?.tests;
        held.retain(|test| !divergences.contains(&test.id));
        for class in &mut result.outcomes {
            let witness = held.iter().find(|test| class.witnesses.contains(&test.id));
            class.confirmed = witness.map(|test| Example {
                inputs: test.inputs.to_string(),
                outcome: test.outcome.to_string(),
            });
        }
        (replay.tests, replay.divergences) = (tests, divergences);
    }
    if !files.is_empty() {
        let folder = cell.join(RUN);
        let verdict = run_replay(&folder, &["--coverage", "--new-code"], interrupt)?;
        replay.tests += verdict.tests;
        replay.divergences.extend(verdict.divergences);
        add_own_lines(&folder, files, &mut replay)?;
    }
    replay.divergences.sort_unstable();
    replay.divergences.dedup();
    result.replay = Some(replay);
    Ok(())
}

fn run_replay(folder: &Path, options: &[&str], interrupt: &Interrupt) -> Result<Verdict> {
    let verdict = folder.join("replay.json");
    let mut command = child::command();
    command.arg("replay").arg(folder).args(options);
    command.arg("--json").arg(&verdict);
    let mut child = Running::start(command, &folder.join("replay.log"))?;
    let status = child.wait(REPLAY_LIMIT, interrupt, || {})?;
    ensure!(
        matches!(status.code(), Some(0 | 1)),
        child.complaint(status)
    );
    Ok(serde_json::from_slice(&fs::read(verdict)?)?)
}

fn add_own_lines(folder: &Path, patterns: &[String], replay: &mut Replay) -> Result<()> {
    let file = folder.join(LINES);
    let (all, own) = (read_lines(&file)?, &mut replay.lines);
    replay.unmeasured = all.unmeasured;
    for (path, lines) in all.files {
        if let Some(name) = patterns
            .iter()
            .find_map(|pattern| matching_end(&path, pattern))
        {
            let covered = lines.covered.intersection(&lines.executable).count();
            let alike: &mut Lines = own.entry(name).or_default();
            alike.covered += covered;
            alike.executable += lines.executable.len();
        }
    }
    ensure!(
        !own.is_empty(),
        "`files` matches nothing in {}",
        file.display()
    );
    // It lists the lines of every library too, and `replay --coverage` can make it again.
    let _ = fs::remove_file(file);
    Ok(())
}

/// As many of the last components of `path` as `pattern` has, if they match it.
fn matching_end(path: &str, pattern: &str) -> Option<String> {
    let components = Vec::from_iter(Path::new(path).components());
    let start = (components.len()).checked_sub(Path::new(pattern).components().count())?;
    let end = PathBuf::from_iter(&components[start..]);
    (Pattern::new(pattern).ok()?.matches_path(&end)).then(|| end.display().to_string())
}

#[cfg(test)]
mod tests {
    use super::matching_end;

    #[test]
    fn a_pattern_matches_whole_components_at_the_end() {
        let end = |pattern| matching_end("/lib/pack/myparser.x", pattern);
        assert_eq!(end("pack/*.x").as_deref(), Some("pack/myparser.x"));
        for pattern in ["parser.x", "lib/*.x", "pack", "*/*/*/*/*.x"] {
            assert_eq!(end(pattern), None, "{pattern}");
        }
    }
}
