//! A finding that the unpatched interpreter does not share is a divergence.

use crate::support::{Ran, Sandbox};
use serde_json::{Value, json};

fn explore(sandbox: &Sandbox, test: &str, options: &[&str]) -> Ran {
    let options = [&["--test", test], options].concat();
    sandbox.explore_script("out", "tests/scripts/divergent.py", &options)
}

fn counts(sandbox: &Sandbox) -> Value {
    let summary = sandbox.summary("out");
    json!([
        summary["findings"],
        summary["divergences"],
        summary["exhausted"]
    ])
}

#[test]
fn a_side_effect_of_a_patch_is_never_a_finding() {
    let sandbox = Sandbox::new();
    let ran = explore(&sandbox, "PatchedOnly", &[]);
    ran.expect(0)
        .says("No findings")
        .says("1 divergence")
        .says("unpatched: ok");
    assert_eq!(counts(&sandbox), json!([0, 1, false]));
    let tests = sandbox.tests("out");
    assert_eq!(tests.len(), 2);
    assert_eq!(tests[1]["finding"], false);
    assert_eq!(tests[1]["divergence"], json!({"kind": "ok"}));
    sandbox
        .run(&["replay", "out"])
        .expect(1)
        .says("1 divergence");
}

#[test]
fn without_confirmation_only_replay_notices() {
    let sandbox = Sandbox::new();
    explore(&sandbox, "PatchedOnly", &["--no-confirm"]).expect(1);
    sandbox
        .run(&["replay", "out"])
        .expect(1)
        .says("1 divergence");
}

#[test]
fn a_divergence_neither_stops_the_run_nor_hides_a_real_test_of_its_group() {
    let sandbox = Sandbox::new();
    explore(&sandbox, "PartlyReal", &["--stop-on-finding"])
        .expect(1)
        .says("KeyError");
    assert_eq!(counts(&sandbox), json!([1, 1, false]));
    let findings = sandbox.findings("out");
    assert_eq!(findings.len(), 1);
    assert_eq!(findings[0]["inputs"], json!({"text": "!"}));
}

#[test]
fn a_path_that_is_only_slow_is_no_hang() {
    let sandbox = Sandbox::new();
    let ran = explore(&sandbox, "Slow", &["--path-instructions", "10000000"]);
    ran.expect(0).says("raise --path-instructions");
    assert_eq!(counts(&sandbox), json!([0, 1, false]));
}

#[test]
fn patches_keep_the_identity_of_cached_values_and_a_class_own_hash() {
    for test in ["Identity", "Interning", "OwnHash"] {
        let sandbox = Sandbox::new();
        explore(&sandbox, test, &[]).expect(1);
        assert_eq!(counts(&sandbox), json!([1, 0, true]));
        sandbox.assert_replays("out", &[]);
    }
}
