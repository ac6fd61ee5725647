//! `replay --coverage`, with the data read back by coverage.py.

use crate::support::{Sandbox, finish, project, spawn};
use chef_setup::Descriptor;
use serde_json::Value;
use std::collections::BTreeSet;
use std::fs;

const SCRIPT: &str = "tests/scripts/covered.py";

fn lines(list: &Value) -> BTreeSet<u64> {
    serde_json::from_value(list.clone()).unwrap()
}

fn file<'a>(data: &'a Value, ending: &str) -> &'a Value {
    let mut files = data["files"].as_object().unwrap().iter();
    let found = files.find(|(name, _)| name.ends_with(ending));
    found.unwrap_or_else(|| panic!("no {ending}")).1
}

fn run_coverage_py(sandbox: &Sandbox, args: &[&str]) {
    let python = Descriptor::find("python-vanilla").unwrap();
    let tool = python.install_coverage_tool(&mut |_| {}).unwrap().unwrap();
    let mut command = python
        .build(&mut |_| {})
        .unwrap()
        .exec_command(&[])
        .native();
    command.env("PYTHONPATH", tool).args(["-m", "coverage"]);
    finish(spawn(command.args(args).current_dir(sandbox.path("run")))).expect(0);
}

#[test]
fn coverage_py_reads_the_lines_of_every_test_that_ends() {
    let sandbox = Sandbox::new();
    (sandbox.explore_script("run", SCRIPT, &["--no-confirm"])).expect(1);
    let replay = sandbox.run(&["replay", "run", "--coverage", "--timeout", "2"]);
    replay.expect(0).says("run/.coverage, run/coverage.json");
    replay.says("The lines of 2 tests that crashed or hung");

    let data = sandbox.json("run/coverage.json");
    let source = fs::read_to_string(project(SCRIPT)).unwrap();
    let marked = (1..).zip(source.lines());
    let marked =
        marked.filter_map(|(number, line)| line.ends_with("# uncovered").then_some(number));
    let script = file(&data, SCRIPT);
    let missing = &lines(&script["executable"]) - &lines(&script["covered"]);
    assert_eq!(missing, marked.collect());
    assert!(!lines(&file(&data, "/posixpath.py")["covered"]).is_empty());
    for name in data["files"].as_object().unwrap().keys() {
        // The replay driver is made of the first, and uses the second.
        assert!(
            !name.contains("/chef/") && !name.contains("/json/"),
            "{name}"
        );
    }

    run_coverage_py(&sandbox, &["json", "-o", "theirs.json"]);
    let theirs = sandbox.json("run/theirs.json");
    for name in [SCRIPT, "/colorsys.py"] {
        let (ours, theirs) = (file(&data, name), file(&theirs, name));
        let missing = &lines(&ours["executable"]) - &lines(&ours["covered"]);
        assert!(!missing.is_empty() && missing != lines(&ours["executable"]));
        assert_eq!(missing, lines(&theirs["missing_lines"]));
    }
    run_coverage_py(&sandbox, &["html", "--include=*/covered.py"]);
    assert!(
        sandbox
            .read("run/htmlcov/index.html")
            .contains("covered.py")
    );

    let replay = sandbox.run(&["replay", "run", "--coverage", "--new-code"]);
    assert!(!replay.expect(0).stdout.contains("crashed or hung"));
    assert_eq!(file(&sandbox.json("run/coverage.json"), SCRIPT), script);
}

#[test]
fn a_plain_script_is_measured_on_both_sides_of_its_input() {
    let sandbox = Sandbox::new();
    // A module of the script must not take the place of one that coverage.py needs.
    sandbox.write("sqlite3.py", "LIMIT = 5\n");
    let source =
        "import chef, sqlite3\nif chef.symbolize(0) > sqlite3.LIMIT:\n  a = 1\nelse:\n  a = 2\n";
    sandbox.write("plain.py", source);
    sandbox
        .explore(
            "run",
            &["--interp", "python-symbex", "--script", "plain.py"],
        )
        .expect(0);
    let replay = sandbox.run(&["replay", "run", "--coverage"]);
    replay
        .expect(0)
        .says("4   100%  plain.py")
        .says("1   100%  sqlite3.py");
}

#[test]
fn what_cannot_be_measured_is_refused_and_loses_no_data() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("tests/programs/declared.c");
    sandbox.explore("native", &["--binary", program]);
    let replay = sandbox.run(&["replay", "native", "--coverage"]);
    replay.expect(2).complains("this run explored a --binary");

    sandbox.write("script", "");
    sandbox.write("run/tests.jsonl", "");
    sandbox.write("run/coverage.json", "earlier");
    let summary = serde_json::json!({
        "format": 1, "interp": sandbox.path("own.toml"), "script": "../script", "module_paths": [],
    });
    sandbox.write("run/summary.json", summary.to_string());
    let launches = [
        ("", "has no `run.coverage`"),
        ("run.coverage = ['-c', '']", "left no usable coverage.json"),
        ("run.coverage = ['{coverage_tool}']", "unknown variable"),
    ];
    for (launch, complaint) in launches {
        let descriptor = format!("format = 1\nexecutable = '/bin/sh'\n{launch}");
        sandbox.write("own.toml", descriptor);
        let replay = sandbox.run(&["replay", "run", "--coverage"]);
        replay.expect(2).complains(complaint);
        assert_eq!(sandbox.read("run/coverage.json"), "earlier");
    }
}
