//! Several builds on one budget.

use crate::support::{Ran, Sandbox, project};
use std::collections::BTreeSet;

fn explore(sandbox: &Sandbox, interp: &str, script: &str, options: &[&str]) -> Ran {
    let guest = ["--interp", interp, "--script", &project(script)];
    sandbox.explore("run", &[&guest, options].concat())
}

#[test]
fn each_build_adds_tests_and_none_is_a_duplicate() {
    let sandbox = Sandbox::new();
    let script = "benchmarks/evaluation/python/html_parser_test.py";
    let options = ["--max-paths", "600", "--no-confirm"];
    explore(&sandbox, "python-hash,python-symbex", script, &options).says("  python-hash: ");
    sandbox.assert_replays("run", &[]);

    let (summary, tests) = (sandbox.summary("run"), sandbox.tests("run"));
    assert_eq!(summary["ll_paths"], 600);
    for member in summary["portfolio"].as_array().unwrap() {
        let own = tests
            .iter()
            .filter(|test| test["interp"] == member["interp"]);
        assert_eq!(member["tests"], own.count());
        assert_ne!(member["tests"], 0);
    }
    // Both builds begin with the default input, so its path must have one name in both.
    for key in ["inputs", "hl_path"] {
        let distinct = BTreeSet::from_iter(tests.iter().map(|test| test[key].to_string()));
        assert_eq!(distinct.len(), tests.len(), "{key}");
    }
}

#[test]
fn one_exhausted_build_ends_the_run() {
    let sandbox = Sandbox::new();
    let builds = "python-base,python-symbex";
    let ran = explore(&sandbox, builds, "examples/validate_email.py", &[]);
    ran.expect(1).says("4 tests on 4 high-level paths");
    assert_eq!(sandbox.summary("run")["exhausted"], true);
}

#[test]
fn a_portfolio_that_cannot_work_is_refused() {
    for (builds, option, complaint) in [
        ("python-ptr,lua-ptr", None, "must replay on one interpreter"),
        ("python-ptr,python-ptr", None, "names python-ptr twice"),
        ("python-ptr,", None, "has an empty name"),
        ("python-ptr,python-hsah", None, "python-hash"),
        (
            "python-ptr,python-hash",
            Some("--profile"),
            "one interpreter",
        ),
    ] {
        let (sandbox, script) = (Sandbox::new(), "examples/validate_email.py");
        let ran = explore(&sandbox, builds, script, option.as_slice());
        ran.expect(2).complains(complaint);
        assert!(!sandbox.path("run").exists());
    }
}
