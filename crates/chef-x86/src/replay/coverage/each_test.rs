//! Replays chosen tests natively, and tells their lines apart.

use super::{LINES, Measurement, read_lines};
use crate::replay::{Session, matches, script};
use crate::run_folder::Record;
use crate::target::Target;
use anyhow::{Context, Result, bail, ensure};
use chef_setup::Descriptor;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

/// A runner that finds this file in its folder fills it: a line for start-up, and one for each result.
const EACH_TEST: &str = "each-test.jsonl";

/// Line numbers, by the absolute path of their file.
pub type LinesByFile = BTreeMap<String, BTreeSet<u64>>;

pub struct TestLines {
    /// Where the interpreter is installed, with its standard library.
    pub installation: PathBuf,
    /// Of each file that ran.
    pub executable: LinesByFile,
    /// Loading the script, and setting up the classes of the chosen tests.
    pub start_up: LinesByFile,
    /// By id, what ran after start-up. A test is absent if a crash or a hang took its lines with it.
    pub tests: BTreeMap<u64, LinesByFile>,
    /// The tests whose outcome is not the recorded one.
    pub divergences: BTreeSet<u64>,
}

/// Runs the tests on the vanilla interpreter, as `replay` does, and leaves the run folder as it is.
pub fn lines_of_tests(target: &Target, tests: &[Record], timeout: Duration) -> Result<TestLines> {
    let Target::Script {
        interp,
        script,
        module_paths,
        ..
    } = target
    else {
        bail!("only the lines of a script can be measured, and this run explored a --binary");
    };
    let twin = Descriptor::find(interp)?.vanilla()?;
    let measurement = Measurement::prepare(&twin, &std::env::temp_dir())?;
    let [totals, each_test] = [LINES, EACH_TEST].map(|name| measurement.staging.path().join(name));
    fs::write(&each_test, "")?;
    let session = Session::begin(tests, timeout)?.around(target);
    let results = script::replay(&session, 1, &|tests, results| {
        let (interpreter, timeout) = (&measurement.interpreter, timeout.as_secs_f64());
        let command = interpreter.replay_command(script, module_paths, tests, results, timeout);
        target.in_mode(command, "recorded")
    })?;

    let unusable = |name| format!("the descriptor's `run.coverage` left no usable {name}");
    let files = read_lines(&totals).with_context(|| unusable(LINES))?.files;
    let rows = fs::read(&each_test)?;
    let rows = serde_json::Deserializer::from_slice(&rows).into_iter::<Option<LinesByFile>>();
    let rows = (rows.collect::<Result<Vec<_>, _>>()).with_context(|| unusable(EACH_TEST))?;
    ensure!(rows.len() == results.len() + 1, unusable(EACH_TEST));
    let mut rows = rows.into_iter();
    let recorded = HashMap::<_, _>::from_iter(tests.iter().map(|test| (test.id, test)));
    let diverging = (results.iter())
        .filter(|result| !(recorded.get(&result.id)).is_some_and(|test| matches(test, result)));
    Ok(TestLines {
        installation: measurement.installation(),
        executable: (files.into_iter())
            .map(|(name, lines)| (name, lines.executable))
            .collect(),
        start_up: rows.next().flatten().unwrap_or_default(),
        tests: (results.iter().zip(rows))
            .filter_map(|(result, lines)| Some((result.id, lines?)))
            .collect(),
        divergences: diverging.map(|result| result.id).collect(),
    })
}
