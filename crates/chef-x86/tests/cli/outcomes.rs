//! Each way that a path can end is recorded, reported and replayed.

use crate::support::Sandbox;
use serde_json::{Value, json};

const SHORT_HANG: [&str; 2] = ["--path-instructions", "30000000"];

/// The outcome's keys of these names, and whether it is a finding, for each choice in turn.
fn by_choice(sandbox: &Sandbox, keys: &[&str]) -> Value {
    let mut tests = sandbox.tests("run");
    tests.sort_by_key(|test| test["inputs"]["choice"].as_i64());
    let row = |test: &Value| {
        let fields = keys.iter().filter_map(|key| test["outcome"].get(key));
        Value::from_iter(fields.chain([&test["finding"]]).cloned())
    };
    tests.iter().map(row).collect()
}

#[test]
fn a_script_can_end_in_every_way() {
    let sandbox = Sandbox::new();
    let ran = sandbox.explore_script("run", "tests/scripts/outcomes.py", &SHORT_HANG);
    assert!(ran.expect(1).stdout.starts_with("4 findings:\n"));
    ran.says("KeyError at outcomes.py:19: 'undocumented'\n    choice = 2\n    #0 outcomes.py:19");
    ran.says("in runTest: raise KeyError(\"undocumented\")\n    log: about to fail");
    ran.says("crash (SIGABRT) at outcomes.py:21");
    ran.says("hang at outcomes.py:2");
    let expected = json!([
        ["ok", false],
        ["exception", "ValueError", false],
        ["exception", "KeyError", true],
        ["crash", "SIGABRT", true],
        ["crash", "SIGSEGV", true],
        ["hang", true],
        ["ok", 9, false],
        ["ok", false],
    ]);
    assert_eq!(by_choice(&sandbox, &["kind", "type", "status"]), expected);
    sandbox.assert_replays("run", &["--timeout", "3"]);
}

#[test]
fn a_native_program_can_end_in_every_way() {
    let sandbox = Sandbox::new();
    let guest = ["--binary", sandbox.compile("tests/programs/outcomes.c")];
    sandbox
        .explore("run", &[guest, SHORT_HANG].concat())
        .expect(1);
    let expected = json!([
        ["ok", 0, false],
        ["ok", 9, false],
        ["crash", "SIGSEGV", true],
        ["hang", true],
        ["exception", "Oops", true],
        ["ok", false],
    ]);
    assert_eq!(by_choice(&sandbox, &["kind", "type", "status"]), expected);
    sandbox.assert_replays("run", &["--timeout", "3"]);
}

#[test]
fn awkward_values_are_exact_on_disk_and_escaped_on_the_terminal() {
    let sandbox = Sandbox::new();
    let ran = sandbox.explore_script("run", "tests/scripts/values.py", &[]);
    ran.expect(1).says(r#"text = "\ud83d\ude00""#);
    ran.says(r#"data = b"\x1b[\xff""#).says(r": \x1b[2J\r\n");
    assert!(!ran.stdout.contains(['\x1b', '\r']));

    let lines = sandbox.read("run/tests.jsonl");
    for inputs in [
        r#"{"text":{"code_points":[55357,56832]}}"#,
        r#"{"number":-633825300114114700748351602689}"#,
        r#"{"data":{"bytes":"1b5bff"}}"#,
    ] {
        assert!(lines.contains(inputs), "no {inputs} in:\n{lines}");
    }
    sandbox.assert_replays("run", &[]);
}

#[test]
fn findings_are_grouped_by_kind_type_and_location() {
    let sandbox = Sandbox::new();
    let script = "import chef\nfor c in chef.symbolize('abc'):\n    assert c != '!', c\n";
    sandbox.write("loop.py", script);
    let ran = sandbox.explore("run", &["--interp", "python-symbex", "--script", "loop.py"]);
    ran.expect(1).says("1 finding:").says("and 2 more like it");
    assert_eq!(sandbox.findings("run").len(), 3);
    assert_eq!(sandbox.summary("run")["findings"], 1);
}

#[test]
fn an_unsupported_instruction_ends_one_path_only() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("tests/programs/unsupported.c");
    let ran = sandbox.explore("run", &["--binary", program]);
    ran.expect(3)
        .says("Narrowed by unsupported instructions (1)");
    ran.says("vpconflictd").says(" at 0x").says("in exotic");

    let tests = sandbox.tests("run");
    let mut statuses = Vec::from_iter(tests.iter().map(|test| test["outcome"]["status"].as_i64()));
    statuses.sort();
    assert_eq!(statuses, [Some(0), Some(2)]);
    let summary = sandbox.summary("run");
    assert_eq!(summary["exhausted"], false);
    assert_eq!(summary["narrowed"]["unsupported_instructions"], 1);
}

#[test]
fn an_unsupported_instruction_in_start_up_is_the_engines_failure() {
    let sandbox = Sandbox::new();
    let guest = [
        "--binary",
        sandbox.compile("tests/programs/unsupported.c"),
        "--",
        "all",
    ];
    for command in [&[][..], &["exec"]] {
        let ran = sandbox.run(&[command, &guest].concat());
        ran.expect(3)
            .complains("vpconflictd")
            .complains("in exotic");
    }
    assert!(!sandbox.path("chef-out").exists());
}

#[test]
fn code_whose_line_table_does_not_fit_has_no_lines() {
    let script = "\
def fail():
    raise ValueError

fail.__code__ = fail.__code__.replace(co_linetable=b'')
try:
    fail()
except ValueError as error:
    assert error.__traceback__.tb_next.tb_lineno in (None, -1)
";
    let sandbox = Sandbox::new();
    sandbox.write("lines.py", script);
    let guest = ["--interp", "python-symbex", "--script", "lines.py"];
    (sandbox.explore("run", &[&guest[..], &["--no-confirm"]].concat())).expect(0);
    sandbox.assert_replays("run", &[]);
}
