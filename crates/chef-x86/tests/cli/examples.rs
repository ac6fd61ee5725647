//! Every example does what its opening comment says, and all its tests replay.

use crate::support::{Sandbox, project};
use serde_json::{Value, json};
use std::collections::BTreeSet;

fn exhaust(sandbox: &Sandbox, interp: &str, example: &str, code: i32) -> Value {
    let script = project(&format!("examples/{example}"));
    let ran = sandbox.explore("run", &["--interp", interp, "--script", &script]);
    ran.expect(code).says("Exhausted: every behaviour");
    sandbox.assert_replays("run", &[]);
    let summary = sandbox.summary("run");
    assert_eq!(summary["exhausted"], true);
    assert_eq!(summary["pending"], 0);
    summary
}

/// The number in the example's list of paths, with the outcome that the list gives.
fn derived_email_path(email: &str) -> (u32, Value) {
    assert_eq!(email.len(), 6);
    match email.find('@') {
        None | Some(0..3) => (1, json!("InvalidEmailError")),
        Some(5) => (2, json!("IndexError")),
        Some(at) if email.as_bytes()[at + 1] == b'.' => (3, json!("InvalidEmailError")),
        Some(_) => (4, Value::Null),
    }
}

#[test]
fn validate_email_has_its_four_paths_on_every_build() {
    for interp in ["python-base", "python-ptr", "python-hash", "python-symbex"] {
        let sandbox = Sandbox::new();
        let summary = exhaust(&sandbox, interp, "validate_email.py", 1);
        let mut paths = Vec::new();
        for test in sandbox.tests("run") {
            let (path, error) = derived_email_path(test["inputs"]["email"].as_str().unwrap());
            assert_eq!(test["outcome"]["type"], error);
            assert_eq!(test["finding"], path == 2);
            paths.push(path);
        }
        paths.sort();
        assert_eq!(paths, [1, 2, 3, 4], "{interp}");
        assert_eq!(summary["hl_paths"], 4);
        assert_eq!(summary["findings"], 1);
        if interp == "python-base" {
            assert!(summary["ll_paths"].as_u64() > Some(4));
        }
    }
}

fn average_has_one_path(interp: &str) -> Value {
    let sandbox = Sandbox::new();
    let summary = exhaust(&sandbox, interp, "average.py", 0);
    let [test] = &sandbox.tests("run")[..] else {
        panic!("one path has one test");
    };
    assert_eq!(test["inputs"], json!({"x": 0, "y": 0}));
    assert_eq!(test["outcome"], json!({"kind": "ok"}));
    assert_eq!(summary["hl_paths"], 1);
    summary
}

#[test]
fn average_has_one_path_on_symbex() {
    average_has_one_path("python-symbex");
}

#[test]
fn average_has_one_path_and_many_low_level_ones_on_base() {
    assert!(average_has_one_path("python-base")["ll_paths"].as_u64() > Some(1));
}

fn finding_types(sandbox: &Sandbox) -> Vec<String> {
    let type_of = |test: &Value| test["outcome"]["type"].as_str().unwrap().to_owned();
    Vec::from_iter(BTreeSet::from_iter(
        sandbox.findings("run").iter().map(type_of),
    ))
}

#[test]
fn packet_gets_past_the_checksum() {
    let sandbox = Sandbox::new();
    exhaust(&sandbox, "python-symbex", "packet.py", 1);
    assert_eq!(finding_types(&sandbox), ["ZeroDivisionError"]);
}

#[test]
fn round_trip_breaks_on_a_backslash_before_n() {
    let sandbox = Sandbox::new();
    exhaust(&sandbox, "python-symbex", "round_trip.py", 1);
    assert_eq!(finding_types(&sandbox), ["AssertionError"]);
    let text = &sandbox.findings("run")[0]["inputs"]["text"];
    assert!(text.as_str().unwrap().contains("\\n"));
}

#[test]
fn json_config_breaks_on_json_of_another_shape() {
    let sandbox = Sandbox::new();
    let ran = sandbox.explore_script("run", "examples/json_config.py", &["--stop-on-finding"]);
    ran.expect(1);
    assert_eq!(finding_types(&sandbox), ["AttributeError"]);
    sandbox.assert_replays("run", &[]);
}

#[test]
fn calculator_crashes_in_two_ways() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("examples/calculator.c");
    sandbox.explore("run", &["--binary", program]).expect(1);
    assert_eq!(finding_types(&sandbox), ["SIGABRT", "SIGFPE"]);
    assert_eq!(sandbox.summary("run")["exhausted"], true);
    sandbox.assert_replays("run", &[]);
}

#[test]
fn no_example_is_left_out() {
    let entries = std::fs::read_dir(project("examples")).unwrap().flatten();
    for entry in entries.filter(|entry| entry.path().is_file()) {
        let name = entry.file_name().into_string().unwrap();
        let tests = [
            include_str!("examples.rs"),
            include_str!("functions.rs"),
            include_str!("lua.rs"),
            include_str!("merging.rs"),
            include_str!("outside.rs"),
        ];
        let as_module = name.replace(".py", ":");
        let is_used = |test: &&str| test.contains(&name) || test.contains(&as_module);
        assert!(tests.iter().any(is_used), "{name}");
    }
}
