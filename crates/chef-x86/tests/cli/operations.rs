//! The table of types and operations in `docs/values.md`: a test stands behind each of its cells.

use crate::support::{Sandbox, project};
use serde_json::Value;
use std::collections::BTreeSet;

const COMPLETE: char = '●';
const PARTIAL: char = '◐';

/// The cells that have this mark, as `operation/type`.
fn cells(mark: char) -> BTreeSet<String> {
    let page = std::fs::read_to_string(project("docs/values.md")).unwrap();
    let mut rows = (page.lines())
        .skip_while(|line| !line.starts_with("| Operation |"))
        .take_while(|line| line.starts_with('|'))
        .map(|line| Vec::from_iter(line.trim_matches('|').split('|').map(str::trim)));
    let types = rows.next().unwrap();
    let mut marked = BTreeSet::new();
    for row in rows.skip(1) {
        assert_eq!(row.len(), types.len(), "{row:?}");
        for (cell, kind) in row.iter().zip(&types).skip(1) {
            assert!(cell.starts_with([COMPLETE, PARTIAL, '–']), "{row:?}");
            if cell.starts_with(mark) {
                marked.insert(format!("{}/{kind}", row[0]));
            }
        }
    }
    marked
}

fn names<'a>(tests: impl IntoIterator<Item = &'a Value>) -> BTreeSet<String> {
    let name = |test: &Value| test["test"].as_str().unwrap().to_owned();
    tests.into_iter().map(name).collect()
}

/// Checks that these tests ran and no others, that each reached its goal, though not with its
/// default, and that all of it replays.
fn assert_reached(sandbox: &Sandbox, out: &str, wanted: &BTreeSet<String>) {
    let tests = sandbox.tests(out);
    assert_eq!(&names(&tests), wanted);
    let is_reached = |test: &&Value| test["outcome"]["type"] == "Reached";
    assert_eq!(&names(tests.iter().filter(is_reached)), wanted);
    for name in wanted {
        let first = tests.iter().find(|test| test["test"] == **name).unwrap();
        assert!(!is_reached(&first), "{name}");
    }
    sandbox.assert_replays(out, &[]);
}

#[test]
fn each_complete_cell_has_a_test_that_finds_its_input_and_is_exhausted() {
    let sandbox = Sandbox::new();
    let script = "tests/scripts/operations/complete.py";
    let ran = sandbox.explore_script("out", script, &["--no-confirm"]);
    ran.expect(1).says("Exhausted");
    assert_reached(&sandbox, "out", &cells(COMPLETE));
}

#[test]
fn each_partial_cell_has_a_test_that_finds_its_input() {
    let sandbox = Sandbox::new();
    let script = "tests/scripts/operations/partial.py";
    let cells = cells(PARTIAL);
    for (index, cell) in cells.iter().enumerate() {
        let out = index.to_string();
        let budget = ["--stop-on-finding", "--max-paths", "20000", "--no-confirm"];
        let options = [&budget[..], &["--test", cell]].concat();
        sandbox.explore_script(&out, script, &options).expect(1);
        assert_reached(&sandbox, &out, &BTreeSet::from([cell.clone()]));
    }

    // The script has no test that the table lacks.
    let ran = sandbox.explore_script("none", script, &["--test", "none"]);
    let listed = ran.expect(2).stderr.matches('/').count();
    assert_eq!(listed, cells.len(), "{}", ran.stderr);
}
