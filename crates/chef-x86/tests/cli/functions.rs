//! `--function`, `diff` and Atheris harnesses.

use crate::support::{Ran, Sandbox, finish, project, spawn};
use crate::venvs::Venv;
use serde_json::{Value, json};
use std::process::Command;

const FOLDER: &str = "tests/scripts/functions";

fn explore(sandbox: &Sandbox, name: &str, options: &[&str]) -> Ran {
    let function = [
        "--function",
        &format!("hinted:{name}"),
        "--path",
        &project(FOLDER),
    ];
    sandbox.explore(name, &[&function, options].concat())
}

fn diff(old: &str, new: &str, options: &[&str]) -> (Sandbox, Ran) {
    let (sandbox, folder) = (Sandbox::new(), project(FOLDER));
    let command = [
        "diff", old, new, "--path", &folder, "--out", "run", "--time", "10m", "--jobs", "1",
    ];
    let ran = sandbox.run(&[&command, options].concat());
    (sandbox, ran)
}

fn only_finding(sandbox: &Sandbox, out: &str) -> Value {
    assert_eq!(sandbox.summary(out)["findings"], 1);
    sandbox.findings(out).remove(0)
}

#[test]
fn each_kind_of_hint_gives_the_value_that_a_function_waits_for() {
    let sandbox = Sandbox::new();
    let small = ["--max-size", "2", "--max-items", "2", "--stop-on-finding"];
    for name in [
        "scalars",
        "unions",
        "choices",
        "sequences",
        "mappings",
        "records",
        "lazy",
        "awaited",
        "streamed",
        "entered",
        "mapped",
        "deferred",
        "Account.pay",
    ] {
        explore(&sandbox, name, &small).expect(1);
        assert_eq!(
            only_finding(&sandbox, name)["outcome"]["type"],
            "Found",
            "{name}"
        );
        sandbox.assert_replays(name, &[]);
    }
    assert_eq!(
        only_finding(&sandbox, "scalars")["inputs"],
        json!({
            "text": "é€", "data": {"bytes": "ff"}, "number": -(1_i64 << 40),
            "real": {"float": "0x1.4p+1"}, "flag": true,
        })
    );
}

#[test]
fn what_a_function_puts_off_fails_in_its_exported_test_too() {
    let sandbox = Sandbox::new();
    for (name, call) in [
        ("mapped", "list(itertools.islice(hinted.mapped(5), 1000))"),
        ("streamed", "script.run("),
        ("entered", "script.run("),
        ("deferred", "script.run("),
    ] {
        explore(&sandbox, name, &[]).expect(1);
        let export = ["export", name, "--format", "pytest", "--to", "tests/"];
        sandbox.run(&export).expect(0).says("1 expected failure");
        let tests = sandbox.read(&format!("tests/test_{name}.py"));
        assert!(tests.contains(call), "{tests}");
    }
}

#[test]
fn a_constructor_may_refuse_values_but_not_slip() {
    let sandbox = Sandbox::new();
    let ran = explore(&sandbox, "takes_ratio", &[]);
    ran.expect(1).says("a constructor refuses an argument");
    ran.complains("field `log` of Ratio");
    let finding = only_finding(&sandbox, "takes_ratio");
    assert_eq!(finding["outcome"]["type"], "ZeroDivisionError");
    assert_eq!(finding["inputs"], json!({"ratio.parts": 3}));
}

#[test]
fn a_wrong_expect_and_a_file_in_the_way_are_named() {
    let sandbox = Sandbox::new();
    for (class, complaint) in [
        ("ValuError", "--expect: NameError: name 'ValuError' is not"),
        ("int", "--expect takes only exception classes"),
    ] {
        (explore(&sandbox, "lazy", &["--expect", class]).expect(2)).complains(complaint);
    }
    sandbox.write("lazy/findings.json", "mine");
    (explore(&sandbox, "lazy", &[]).expect(2)).complains("findings.json exists already");
    assert_eq!(sandbox.read("lazy/findings.json"), "mine");
}

#[test]
fn annotated_limits_hold_on_every_path() {
    let sandbox = Sandbox::new();
    explore(&sandbox, "limited", &[])
        .expect(1)
        .says("Exhausted");
    assert_eq!(
        only_finding(&sandbox, "limited")["outcome"]["type"],
        "Found"
    );
}

#[test]
fn an_unsupported_hint_is_named_and_leaves_no_folder() {
    let sandbox = Sandbox::new();
    for (name, complaint) in [
        (
            "takes_callable",
            "parameter `work` of hinted:takes_callable: the hint `Callable[[int], int]`",
        ),
        (
            "takes_job",
            "field `work` of Job: the hint `Callable[[], None]` is not supported",
        ),
        (
            "takes_bare_list",
            "the hint `list` does not say what it holds",
        ),
        ("takes_unknown", "name 'Decimal' is not defined"),
        (
            "unhinted",
            "parameter `text` of hinted:unhinted: it has no type hint",
        ),
        ("scalar", "did you mean `scalars`?"),
    ] {
        explore(&sandbox, name, &[]).expect(2).complains(complaint);
        assert!(!sandbox.path(name).exists());
    }
    (sandbox.run(&["--function", "absent:f"]).expect(2)).complains("there is no module `absent`");
    assert!(!sandbox.path("chef-out").exists());
    (sandbox.run(&["--function", "lib.py:f"]).expect(2)).complains("as `import` does");
}

#[test]
fn a_parameter_with_a_default_keeps_it_if_its_hint_is_unsupported() {
    let sandbox = Sandbox::new();
    let ran = explore(&sandbox, "skipping", &[]);
    ran.expect(1)
        .complains("`log` of hinted:skipping: the hint `Callable[[str], None]`");
    assert_eq!(
        only_finding(&sandbox, "skipping")["inputs"],
        json!({"number": 5})
    );
}

#[test]
fn given_hints_and_expected_errors_go_into_a_script_that_moves_with_its_folder() {
    let sandbox = Sandbox::new();
    let options = [
        "--hints",
        "str",
        "--expect",
        "ValueError,json.JSONDecodeError",
        "--max-size",
        "1",
        "--ascii",
    ];
    explore(&sandbox, "unhinted", &options)
        .expect(1)
        .says("Exhausted");
    assert_eq!(
        only_finding(&sandbox, "unhinted")["inputs"],
        json!({"text": "a"})
    );
    let script = sandbox.read("unhinted/harness.py");
    explore(&sandbox, "unhinted", &[])
        .expect(2)
        .complains("holds a run already");
    assert_eq!(sandbox.read("unhinted/harness.py"), script);
    std::fs::rename(sandbox.path("unhinted"), sandbox.path("moved")).unwrap();
    sandbox.assert_replays("moved", &[]);
}

#[test]
fn diff_says_that_there_is_no_difference_only_when_it_has_covered_the_bounds() {
    let (_, ran) = diff("twins:absolute", "twins:by_cases", &[]);
    ran.expect(0)
        .says("No difference: the functions agree on every input");
    let (sandbox, ran) = diff("twins:absolute", "twins:by_cases", &["--max-paths", "1"]);
    ran.expect(0).says("No difference so far");
    let resumed = sandbox.run(&["resume", "run"]);
    resumed
        .expect(0)
        .says("first 1,000 items.\nNo difference: the");
}

#[test]
fn diff_finds_each_kind_of_difference() {
    for (old, new, kind, inputs) in [
        (
            "absolute",
            "wrapping",
            "ResultsDiffer",
            json!({"n": i32::MIN}),
        ),
        ("boxed", "boxed_as_float", "ResultsDiffer", json!({"n": 1})),
        ("torn", "torn_otherwise", "ResultsDiffer", json!({"n": 1})),
        (
            "first",
            "first_or_none",
            "OnlyOldRaises",
            json!({"items.length": 0}),
        ),
        (
            "first_or_none",
            "first",
            "OnlyNewRaises",
            json!({"items.length": 0}),
        ),
        (
            "first",
            "first_by_key",
            "ErrorsDiffer",
            json!({"items.length": 0}),
        ),
        (
            "first",
            "first_popped",
            "ArgumentsDiffer",
            json!({"items.length": 1, "items[0]": false}),
        ),
    ] {
        let (sandbox, ran) = diff(
            &format!("twins:{old}"),
            &format!("twins:{new}"),
            &["--max-items", "1"],
        );
        ran.expect(1);
        let finding = only_finding(&sandbox, "run");
        assert_eq!(
            (&finding["outcome"]["type"], &finding["inputs"]),
            (&json!(kind), &inputs)
        );
        sandbox.assert_replays("run", &[]);
    }
    let (_, ran) = diff(
        "twins:first",
        "twins:first_by_key",
        &["--expect", "LookupError"],
    );
    ran.expect(0).says("No difference:");
}

#[test]
fn an_atheris_harness_runs_unchanged_and_atheris_agrees_with_its_finding() {
    let (sandbox, harness) = (Sandbox::new(), format!("{FOLDER}/fuzz_header.py"));
    let venv = Venv::with("tests/packages/atheris.txt");
    let options = ["--venv", venv.root.to_str().unwrap(), "--stop-on-finding"];
    sandbox.explore_script("run", &harness, &options).expect(1);
    sandbox.assert_replays("run", &[]);
    let data = &only_finding(&sandbox, "run")["inputs"]["data"]["bytes"];
    sandbox.write("crash", hex::decode(data.as_str().unwrap()).unwrap());
    let mut atheris = Command::new(venv.python());
    atheris
        .args([&project(&harness), "crash"])
        .current_dir(sandbox.path(""));
    finish(spawn(&mut atheris)).says("unpack requires a buffer of 2 bytes");

    let short = sandbox.explore_script("short", &harness, &["--max-size", "3"]);
    short.expect(0).says("Exhausted");
}

#[test]
fn the_data_provider_reads_bytes_as_that_of_atheris_does() {
    let mut python = Command::new(Venv::with("tests/packages/atheris.txt").python());
    python.args(["-B", &project(&format!("{FOLDER}/same_provider.py"))]);
    python.env("PYTHONPATH", project("guest/python"));
    finish(spawn(&mut python)).expect(0).says("the same");
}

#[test]
fn diff_tells_a_parser_in_python_from_its_twin_in_c() {
    let (old, new) = ("json_twins:in_python", "json_twins:in_c");
    let options = ["--path", &project("examples"), "--max-size", "2"];
    let (_, ran) = diff(old, new, &[&options[..], &["--ascii"]].concat());
    ran.expect(0).says("No difference:");
    let (sandbox, ran) = diff(old, new, &[&options[..], &["--stop-on-finding"]].concat());
    ran.expect(1).says("OnlyNewRaises");
    let finding = only_finding(&sandbox, "run");
    let last = finding["inputs"]["text"].as_str().unwrap().chars().last();
    assert!(last.is_some_and(|digit| digit.is_numeric() && !digit.is_ascii()));
    sandbox.assert_replays("run", &[]);
}

#[test]
fn the_search_of_ascii_beside_unicode_repeats_no_test_and_blames_no_assumption() {
    let sandbox = Sandbox::new();
    let ran = explore(&sandbox, "accented", &["--max-size", "1"]);
    ran.expect(1).says("Exhausted");
    let summary = sandbox.summary("accented");
    assert_eq!(
        (&summary["tests"], &summary["hl_paths"]),
        (&json!(2), &json!(2))
    );
    assert!(summary.get("unmet_assumptions").is_none());
    sandbox.write("inputs", r#"{"text": "é"}"#);
    let compared = sandbox.run(&["compare", "accented", "--inputs", "inputs", "--json"]);
    let compared: Value = serde_json::from_str(&compared.expect(1).stdout).unwrap();
    assert_eq!(compared["covered"], 1);
}
