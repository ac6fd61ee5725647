//! What each test does on the unpatched interpreter. Exported tests assert that, and not the record.

use super::cases::Case;
use super::suite::Suite;
use crate::replay::{self, Replayed};
use crate::run_folder::{Kind, Outcome, Record};
use crate::terminal::{self, counted};
use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

/// Runs with further hash seeds: more for a small export, where a chance agreement is likelier.
const REPEATED_TESTS: usize = 2000;
const MOST_REPEATS: usize = 7;

/// As in replay, the script must import afresh what only the driver has loaded.
const OBSERVE: &str = "import sys, chef._main; loaded = set(sys.modules); \
    from chef._observe import main; main(loaded)";

pub struct Seen {
    pub case: Case,
    pub outcome: Outcome,
    pub is_finding: bool,
    /// Whether it ends in the same way with each hash seed.
    pub is_steady: bool,
    pub source: Source,
}

/// How to write a test in Python, as `chef/_observe.py` notes it.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Source {
    id: u64,
    /// A direct call that does all that the test does.
    pub call: Option<String>,
    /// What goes before and after the call, to assert its result.
    pub check: Option<(String, String)>,
    /// A class. One with a leading dot is an attribute of the script's object.
    pub raises: Option<String>,
    pub expected: Vec<String>,
    pub imports: BTreeSet<String>,
    pub check_imports: BTreeSet<String>,
    pub expected_imports: BTreeSet<String>,
    pub isolate: bool,
    pub interrupts: bool,
    pub warns: bool,
    /// The entries of the module path that something was imported from.
    pub roots: BTreeSet<PathBuf>,
}

impl Source {
    fn absorb(&mut self, later: Source) {
        // An empty one takes the earlier back.
        self.call = (later.call.or(self.call.take())).filter(|call| !call.is_empty());
        self.check = later.check.or(self.check.take());
        self.raises = later.raises.or(self.raises.take());
        self.expected.extend(later.expected);
        self.imports.extend(later.imports);
        self.check_imports.extend(later.check_imports);
        self.expected_imports.extend(later.expected_imports);
        self.isolate |= later.isolate;
        self.interrupts |= later.interrupts;
        self.warns |= later.warns;
        self.roots.extend(later.roots);
    }
}

pub fn of_lua(suite: &Suite, cases: Vec<Case>) -> Result<Vec<Seen>> {
    let cases = without_further_hangs(cases);
    let records = Vec::from_iter(cases.iter().map(|case| case.record.clone()));
    let (script, paths, seconds) = (
        &suite.script,
        &suite.module_paths,
        suite.timeout.as_secs_f64(),
    );
    let results = replay::under_runner(&records, suite.timeout, &|tests, results| {
        (suite.twin).replay_command(script, paths, tests, results, seconds)
    })?;
    pair(cases, results, HashMap::new())
}

pub fn of_python(suite: &Suite, cases: Vec<Case>) -> Result<Vec<Seen>> {
    let cases = without_further_hangs(cases);
    let records = Vec::from_iter(cases.iter().map(|case| case.record.clone()));
    let (results, sources) = observe(suite, &records, 0)?;
    let mut all = pair(cases, results, sources)?;

    // pytest has a random hash seed, which orders sets.
    let ends = |seen: &&Seen| !matches!(seen.outcome.kind, Kind::Crash | Kind::Hang);
    let records = Vec::from_iter(all.iter().filter(ends).map(|seen| seen.case.record.clone()));
    let mut varying = HashSet::new();
    for seed in 1..=(REPEATED_TESTS / records.len().max(1)).clamp(1, MOST_REPEATS) {
        let (results, sources) = observe(suite, &records, seed)?;
        let results = HashMap::<_, _>::from_iter(results.iter().map(|it| (it.id, &it.outcome)));
        for seen in &mut all {
            let Record { id, test, .. } = &seen.case.record;
            if let Some(outcome) = results.get(id) {
                seen.is_steady &= are_alike(outcome, &seen.outcome);
                if sources.get(id).and_then(|it| it.check.as_ref()) != seen.source.check.as_ref() {
                    varying.insert(test.clone());
                }
            }
        }
    }
    // The function's other results may have agreed by chance.
    for seen in (all.iter_mut()).filter(|seen| varying.contains(&seen.case.record.test)) {
        seen.source.check = None;
    }
    for name in BTreeSet::from_iter(varying) {
        terminal::note(&format!(
            "note: the results of {name} differ from run to run, so none is asserted"
        ));
    }
    let before = all.len();
    all.retain(|seen| seen.is_steady || seen.is_finding);
    note_left_out(before - all.len(), "whose outcome differs from run to run");
    Ok(all)
}

fn observe(
    suite: &Suite,
    records: &[Record],
    hash_seed: usize,
) -> Result<(Vec<Replayed>, HashMap<u64, Source>)> {
    let notes = tempfile::NamedTempFile::new().context("cannot create a scratch file")?;
    let results = replay::under_runner(records, suite.timeout, &|tests, results| {
        let seconds = suite.timeout.as_secs_f64().to_string();
        let mut args = Vec::from(["-SP", "-c", OBSERVE].map(OsString::from));
        let words = [
            notes.path(),
            tests,
            results,
            Path::new(&seconds),
            &suite.script,
        ];
        args.extend(words.map(OsString::from));
        args.extend(suite.module_paths.iter().map(OsString::from));
        let mut command = suite.twin.exec_command(&args);
        (command.env).push(("PYTHONHASHSEED".into(), hash_seed.to_string().into()));
        command
    })?;
    let mut sources = HashMap::<u64, Source>::new();
    for note in serde_json::Deserializer::from_slice(&fs::read(notes.path())?).into_iter() {
        let note: Source = note.context("cannot read what the native run noted")?;
        sources.entry(note.id).or_default().absorb(note);
    }
    Ok((results, sources))
}

fn pair(
    cases: Vec<Case>,
    results: Vec<Replayed>,
    mut sources: HashMap<u64, Source>,
) -> Result<Vec<Seen>> {
    let mut results = HashMap::<_, _>::from_iter(results.into_iter().map(|it| (it.id, it)));
    let (total, mut changed, mut all) = (cases.len(), 0, Vec::new());
    for case in cases {
        let Record {
            id,
            outcome,
            divergence,
            ..
        } = &case.record;
        let result = results.remove(id);
        let Some(result) = result.filter(|it| it.outcome.kind != Kind::Assumption) else {
            continue;
        };
        changed += u64::from(!are_alike(
            divergence.as_ref().unwrap_or(outcome),
            &result.outcome,
        ));
        all.push(Seen {
            source: sources.remove(id).unwrap_or_default(),
            case,
            outcome: result.outcome,
            is_finding: result.finding,
            is_steady: true,
        });
    }
    ensure!(
        !all.is_empty(),
        "the script accepts none of the run's inputs; has it changed since?"
    );
    note_left_out(
        total - all.len(),
        "whose inputs the script no longer accepts",
    );
    if changed > 0 {
        terminal::note(&format!(
            "note: the outcome of {} is not the recorded one; the export has today's",
            counted(changed, "test")
        ));
    }
    Ok(all)
}

fn are_alike(one: &Outcome, other: &Outcome) -> bool {
    (one.kind, &one.type_name, one.status) == (other.kind, &other.type_name, other.status)
}

/// Each would cost its whole time limit, whenever the tests run.
fn without_further_hangs(mut cases: Vec<Case>) -> Vec<Case> {
    let before = cases.len();
    cases.retain(|case| {
        case.leads || !case.record.finding || case.record.outcome.kind != Kind::Hang
    });
    note_left_out(before - cases.len(), "that would repeat a hang");
    cases
}

fn note_left_out(count: usize, why: &str) {
    if count > 0 {
        let tests = counted(count as u64, "test");
        terminal::note(&format!("note: left out {tests} {why}"));
    }
}
