//! The options that steer and end a run.

use crate::support::Sandbox;
use serde_json::Value;

fn tests_without_times(sandbox: &Sandbox, out: &str) -> Vec<Value> {
    let mut tests = sandbox.tests(out);
    tests
        .iter_mut()
        .for_each(|test| test["time_s"] = Value::Null);
    tests
}

#[test]
fn one_seed_gives_the_same_tests_on_both_tiers() {
    let sandbox = Sandbox::new();
    let explore = |out, options: &[&str]| {
        let options = [&["--max-paths", "100"], options].concat();
        sandbox
            .explore_script(out, "tests/scripts/endless.py", &options)
            .expect(1);
        tests_without_times(&sandbox, out)
    };
    let compiled = explore("compiled", &["--seed", "7"]);
    assert!(compiled.len() > 10);
    assert_eq!(
        explore("interpreted", &["--seed", "7", "--no-jit"]),
        compiled
    );
    assert_ne!(explore("other", &["--seed", "8"]), compiled);

    let summary = sandbox.summary("interpreted");
    assert_eq!(summary["instructions"]["compiled"], 0);
    assert_eq!(summary["ll_paths"], 100);
    assert_eq!(summary["ended"], "max_paths");
    assert_eq!(summary["exhausted"], false);
    sandbox.assert_replays("compiled", &["--jobs", "3"]);
}

#[test]
fn every_strategy_and_checkpoint_interval_finds_the_same_paths() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("examples/calculator.c");
    let paths = |option, value| {
        sandbox
            .explore(value, &["--binary", program, option, value])
            .expect(1);
        let tests = sandbox.tests(value);
        let mut paths = Vec::from_iter(tests.iter().map(|test| test["hl_path"].to_string()));
        paths.sort();
        paths
    };
    let expected = paths("--checkpoint-interval", "0");
    for strategy in ["auto", "cupa-path", "random", "dfs", "bfs"] {
        assert_eq!(paths("--strategy", strategy), expected);
        assert_eq!(sandbox.summary(strategy)["strategy"], strategy);
    }
}

#[test]
fn time_ends_a_run_with_work_pending() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("tests/programs/endless.c");
    let ran = sandbox.run(&[
        "--binary", program, "--out", "run", "--time", "0.2s", "--jobs", "4",
    ]);
    ran.expect(0).says("--time ran out");
    let summary = sandbox.summary("run");
    assert_eq!(summary["ended"], "time");
    assert_eq!(summary["exhausted"], false);
    assert_eq!(summary["jobs"], 4);
    assert_eq!(summary["tests"], sandbox.tests("run").len());
}

#[test]
fn stop_on_finding_makes_the_finding_the_last_test() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("examples/calculator.c");
    let options = [
        "--binary",
        program,
        "--stop-on-finding",
        "--strategy",
        "bfs",
    ];
    sandbox.explore("run", &options).expect(1);
    assert_eq!(
        sandbox.findings("run"),
        [sandbox.tests("run").pop().unwrap()]
    );
    assert_eq!(sandbox.summary("run")["ended"], "finding");
}

#[test]
fn test_picks_one_test() {
    let sandbox = Sandbox::new();
    let ran = sandbox.explore_script("run", "tests/scripts/values.py", &["--test", "Escapes"]);
    ran.expect(1).says("1 finding:");
    assert!(
        sandbox
            .tests("run")
            .iter()
            .all(|test| test["test"] == "Escapes")
    );
}

#[test]
fn max_memory_drops_checkpoints_and_loses_no_test() {
    const LIMIT_MB: u64 = 150;
    let sandbox = Sandbox::new();
    let program = sandbox.compile("tests/programs/endless.c");
    let explore = |out, options: &[&str]| {
        let common = [
            "--binary",
            program,
            "--checkpoint-interval",
            "0",
            "--max-paths",
            "40",
        ];
        sandbox
            .explore(out, &[&common, options, &["--", "400"]].concat())
            .expect(0);
        let peak = sandbox.summary(out)["peak_rss_mb"].as_u64().unwrap();
        (tests_without_times(&sandbox, out), peak)
    };
    let (tests, free_peak) = explore("free", &[]);
    let (held_tests, held_peak) = explore("held", &["--max-memory", &format!("{LIMIT_MB}M")]);
    assert!(free_peak > LIMIT_MB * 3 / 2, "{free_peak} MB need no limit");
    assert!(held_peak <= LIMIT_MB * 6 / 5, "{held_peak} MB");
    assert_eq!(held_tests, tests);
}

#[test]
fn max_memory_ends_a_run_that_it_cannot_hold() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("tests/programs/endless.c");
    let limits = ["--max-memory", "120M", "--without", "folding"];
    let ran = sandbox.explore("run", &[&["--binary", program][..], &limits].concat());
    ran.expect(0).says("could not hold --max-memory");
    let summary = sandbox.summary("run");
    assert_eq!(summary["ended"], "max_memory");
    assert!(summary["peak_rss_mb"].as_u64().unwrap() <= 144, "{summary}");
    assert_eq!(summary["exhausted"], false);
}
