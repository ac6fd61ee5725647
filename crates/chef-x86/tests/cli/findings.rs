//! Each finding has a short and plain input, a traceback, and a command that reproduces it.

use crate::support::{Ran, Sandbox, finish, project, spawn};
use serde_json::{Value, json};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::Command;

/// Each test's defaults are its only test.
const DEFAULTS_ONLY: [&str; 2] = ["--concolic", "--no-explain"];
const PYTHON: [&str; 4] = ["--interp", "python-symbex", "--script", "t.py"];

fn listed(sandbox: &Sandbox, out: &str) -> Vec<Value> {
    let file = sandbox.json(&format!("{out}/findings.json"));
    assert_eq!(file["format"], 1);
    file["findings"].as_array().unwrap().clone()
}

fn of_test(sandbox: &Sandbox, name: &str) -> Value {
    let mut findings = listed(sandbox, "run").into_iter();
    findings.find(|finding| finding["test"] == name).unwrap()
}

fn shell(sandbox: &Sandbox, line: &str) -> Ran {
    let mut shell = Command::new("sh");
    finish(spawn(
        shell.args(["-c", line]).current_dir(sandbox.path("")),
    ))
}

fn reproduce(sandbox: &Sandbox, finding: &Value) -> Ran {
    shell(sandbox, finding["command"].as_str().unwrap())
}

#[test]
fn every_kind_of_input_is_shrunk_as_far_as_the_same_finding_and_the_bounds_allow() {
    let sandbox = Sandbox::new();
    let ran = sandbox.explore_script("run", "tests/scripts/findings/shrinking.py", &DEFAULTS_ONLY);
    ran.expect(1)
        .says("KeyError at shrinking.py:11: 3\n    text = \"<a>\"\n");
    let big: Value = serde_json::from_str("1000000000000000000000000000001").unwrap();
    let expected = json!({
        "Text": {"text": "<a>"},
        "Scalars": {
            "bounded": -17, "big": big, "real": {"float": "0x1.8p+1"}, "flag": false,
            "data": {"bytes": "61"}, "wide": "aĀ",
        },
        "Nested": {"value": [{"tuple": [12, "aa"]}, {"dict": [["key", {"float": "0x0p+0"}], ["none", null]]}]},
        "OtherLine": {"number": 100},
        "Expected": {"number": 50},
        "OnDemand": {"x.kind": 0, "other": {"bytes": "61"}},
        "MayHang": {"number": 1},
        "Crash": {"number": 30},
    });
    for (name, inputs) in expected.as_object().unwrap() {
        let finding = of_test(&sandbox, name);
        assert_eq!(finding["inputs"], *inputs, "{name}");
        assert_eq!(finding["shrunk"], true, "{name}");
        reproduce(&sandbox, &finding)
            .expect(1)
            .says("still fails on python-vanilla");
    }
    let crash = reproduce(&sandbox, &of_test(&sandbox, "Crash"));
    crash
        .says("shrinking.py\", line 75 in runTest")
        .says("os_abort");
    let tests = sandbox.tests("run");
    let nested = tests.iter().find(|test| test["test"] == "Nested").unwrap();
    assert_eq!(nested["inputs"]["value"][0], json!({"tuple": [77, "\0\0"]}));
}

#[test]
fn python_words_the_traceback_and_cannot_change_the_outcome_by_it() {
    let sandbox = Sandbox::new();
    let ran = sandbox.explore_script(
        "run",
        "tests/scripts/findings/tracebacks.py",
        &DEFAULTS_ONLY,
    );
    ran.expect(1)
        .says("4 findings")
        .says("#1 tracebacks.py:29 in runTest: look_up(self.get");
    let traceback = |name| {
        of_test(&sandbox, name)["traceback"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let file = Path::new(&project("tests/scripts/findings/tracebacks.py")).canonicalize();
    let chained = traceback("Chained").replace(file.unwrap().to_str().unwrap(), "F");
    let expected = r#"Traceback (most recent call last):
  File "F", line 11, in look_up
    return {}[key]
           ~~^^^^^
KeyError: 'a'

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "F", line 29, in runTest
    look_up(self.getString("key", "\0"))
  File "F", line 13, in look_up
    raise ValueError("no such key\x1b[2J") from error
"#;
    assert_eq!(
        chained,
        format!("{expected}ValueError: no such key\x1b[2J\n")
    );
    let recursive = traceback("Recursive");
    assert!(
        recursive.contains(" more frames repeat these lines]"),
        "{recursive}"
    );
    assert!(recursive.lines().count() < 40, "{recursive}");
    assert!(traceback("Grouped").contains("| ZeroDivisionError"));

    let treacherous = of_test(&sandbox, "AbortsWhenPrinted");
    assert_eq!(treacherous["confirmed"], true);
    reproduce(&sandbox, &treacherous)
        .expect(1)
        .says("still fails on python-vanilla: Treacherous");

    let shown = reproduce(&sandbox, &of_test(&sandbox, "Chained"));
    shown.says("Output:\n  out\\x1b]0;title\\x07\n  err\\xff\n  no line break\n");
    shown
        .says("was the direct cause")
        .says("ValueError: no such key\\x1b[2J");
    assert!(
        ![ran.stdout, shown.stdout, shown.stderr]
            .concat()
            .contains(['\x1b', '\x07'])
    );
}

#[test]
fn lua_has_the_same() {
    for interp in ["lua-symbex", "lua5.2-symbex"] {
        let sandbox = Sandbox::new();
        let script = project("tests/scripts/findings/failing.lua");
        let guest = ["--interp", interp, "--script", &script];
        let ran = sandbox.explore("run", &[&guest[..], &DEFAULTS_ONLY].concat());
        ran.expect(1)
            .says("#0 failing.lua:7 in upvalue 'check'\n    #1 failing.lua:20 in ");
        let finding = of_test(&sandbox, "values");
        let inputs = json!({"text": {"bytes": "613d"}, "number": 100, "flag": false, "instead": {"float": "0x0p+0"}});
        assert_eq!(finding["inputs"], inputs);
        let traceback = finding["traceback"].as_str().unwrap();
        assert!(
            traceback.contains("an assignment\nstack traceback:\n\t[C]: in function 'error'\n")
        );
        assert_eq!(traceback.lines().count(), 5, "{traceback}");
        let shown = reproduce(&sandbox, &finding);
        shown
            .expect(1)
            .says("Output:\n  no line break\n")
            .says("failing.lua:7: in upvalue 'check'");

        let deep = of_test(&sandbox, "deep")["traceback"].to_string();
        assert!(
            deep.contains("(skipping ") && deep.contains("failing.lua:28: in"),
            "{deep}"
        );
    }
}

#[test]
fn a_native_buffer_is_made_plain_under_any_heap_check() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("tests/programs/overflow.c");
    for check in ["end", "aligned"] {
        let guest = ["--binary", program, "--heap-check", check];
        sandbox
            .explore(check, &[&guest[..], &DEFAULTS_ONLY].concat())
            .expect(1);
        let finding = &listed(&sandbox, check)[0];
        assert_eq!(finding["inputs"], json!({"data": {"bytes": "61802361"}}));
        assert!(finding["traceback"].as_str().unwrap().contains("#0 main"));
        let shown = reproduce(&sandbox, finding);
        shown
            .expect(1)
            .says("Output:\n  about to write\n")
            .says("still fails natively: crash (SIGSEGV)");
    }
}

#[test]
fn outside_inputs_are_shrunk_within_their_sizes() {
    let sandbox = Sandbox::new();
    let script = "import sys\nword, line = sys.argv[1], sys.stdin.read()\nassert not word or line[1] > ' '\n";
    sandbox.write("t.py", script);
    let inputs = ["--sym-arg", "5", "--sym-stdin", "3"];
    sandbox
        .explore("run", &[&PYTHON[..], &inputs, &DEFAULTS_ONLY].concat())
        .expect(1);
    let finding = &listed(&sandbox, "run")[0];
    assert_eq!(
        finding["inputs"],
        json!({"argv[1]": {"bytes": "61"}, "stdin": {"bytes": "612061"}})
    );
    reproduce(&sandbox, finding)
        .expect(1)
        .says("line 3, in <module>");
}

#[test]
fn a_function_s_finding_has_its_call() {
    let sandbox = Sandbox::new();
    let source = "def total(items: list[int], *, unit: str | None):\n    \
        if len(items) > 1 and items.pop() > 70:\n        unit.upper()\n";
    sandbox.write("shop.py", source);
    let subject = [
        "--interp",
        "python-symbex",
        "--function",
        "shop:total",
        "--stop-on-finding",
    ];
    let call = "shop.total([0, 71], unit=None)";
    sandbox.explore("run", &subject).expect(1).says(call);
    let finding = &listed(&sandbox, "run")[0];
    assert_eq!(finding["call"], call);
    reproduce(&sandbox, finding).expect(1).says(call);
}

#[test]
fn the_printed_command_holds_for_any_folder() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("tests/programs/overflow.c");
    let folders: [&[u8]; 4] = [
        b"it's $(touch x) `y` *\\",
        b"-dash",
        b"%s\x1b'\xff\n",
        "é ~;#".as_bytes(),
    ];
    for folder in folders {
        let mut command =
            sandbox.command(&["--binary", program, "--jobs", "1", "--max-paths", "1"]);
        let ran = finish(spawn(
            command.arg(OsStr::from_bytes(&[b"--out=", folder].concat())),
        ));
        let line = ran
            .stdout
            .lines()
            .find(|line| line.ends_with(" --finding 1"));
        shell(&sandbox, line.unwrap()).expect(1).says("still fails");
        ran.says("To go on with what is pending: ");
    }
    assert!(!sandbox.path("x").exists());

    let mut command = sandbox.exploration("run", &["--binary", program]);
    let folder = Path::new(env!("CARGO_BIN_EXE_chef-x86")).parent().unwrap();
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    let ran = finish(spawn(command.env("PATH", path)));
    ran.says("\n    chef-x86 replay run --finding 2\n");
    assert!(!ran.stdout.contains("To go on"));
}

#[test]
fn the_command_says_whether_the_input_still_fails() {
    let sandbox = Sandbox::new();
    let edit = |body: &str| sandbox.write("t.py", format!("from chef import symbolize\n{body}\n"));
    edit("10 // symbolize(5, 'n')");
    sandbox.explore("run", &PYTHON).expect(1);
    let replay = |option, number| sandbox.run(&["replay", "run", option, number, "--timeout", "2"]);
    replay("--test", "1")
        .expect(0)
        .says("Test 1 of t: n = 5")
        .says("ends as recorded");
    replay("--test", "2")
        .expect(1)
        .says("Test 2 still fails")
        .says("    10 // symbolize");
    replay("--test", "9")
        .expect(2)
        .complains("none with the id 9");
    replay("--finding", "0")
        .expect(2)
        .complains("has 1 finding, and none with the number 0");

    edit("symbolize(5, 'n') and 1 // 0; symbolize(1, 'later')");
    replay("--finding", "1")
        .expect(0)
        .says("no longer fails")
        .complains("`later` was not recorded");
    replay("--test", "1").expect(1).says("now fails");
    edit("while symbolize(5, 'n') + 1: print('again')");
    let hang = replay("--finding", "1");
    hang.expect(1)
        .says("but otherwise, on python-vanilla: hang")
        .says("line 2 in <module>");
    edit("10 // symbolize(5, 'renamed')");
    replay("--finding", "1")
        .expect(2)
        .complains("asks for `renamed`, and not for `n`");
    edit("symbolize('text', 'n')");
    replay("--finding", "1")
        .expect(2)
        .complains("no longer accepts this input");

    edit("10 // symbolize(5, 'n')");
    sandbox.write("run/findings.json", r#"{"format": 2}"#);
    replay("--finding", "1")
        .expect(2)
        .complains("findings.json: its format is 2");
    std::fs::remove_file(sandbox.path("run/findings.json")).unwrap();
    replay("--finding", "1")
        .expect(1)
        .complains("the input of test 2");
}

#[test]
fn without_confirming_or_shrinking_a_finding_has_a_test_s_own_input() {
    let sandbox = Sandbox::new();
    sandbox.write("t.py", "import chef\nassert chef.symbolize(900, 'n') < 7\n");
    for (out, is_confirmed) in [("no-confirm", false), ("no-shrink", true)] {
        sandbox
            .explore(out, &[&PYTHON[..], &[&format!("--{out}")]].concat())
            .expect(1);
        let finding = &listed(&sandbox, out)[0];
        assert_eq!(finding["inputs"], json!({"n": 900}));
        assert_eq!(
            json!([finding["confirmed"], finding["shrunk"]]),
            json!([is_confirmed, false])
        );
        assert!(
            finding["traceback"]
                .as_str()
                .unwrap()
                .contains("AssertionError")
        );
        reproduce(&sandbox, finding).expect(1).says("Traceback");
    }
}

#[test]
fn shrinking_gives_up_on_a_costly_input_and_says_so() {
    let sandbox = Sandbox::new();
    let script = "import chef\ntext = chef.symbolize('xyz' * 500)\nsum(range(100_000))\nassert text != 'xyz' * 500\n";
    sandbox.write("t.py", script);
    let ran = sandbox.explore("run", &[&PYTHON[..], &DEFAULTS_ONLY].concat());
    ran.expect(1).says("shrinking was cut short");
    let finding = &listed(&sandbox, "run")[0];
    assert_eq!(finding["shrunk"], false);
    reproduce(&sandbox, finding).expect(1).says("still fails");
}

#[test]
fn many_findings_are_all_shrunk_and_the_later_ones_shown_briefly() {
    let sandbox = Sandbox::new();
    let checks = (1..=30).rev().map(|step| format!("assert n < {step}000\n"));
    sandbox.write(
        "t.py",
        format!(
            "import chef\nn = chef.symbolize(0, 'n')\n{}",
            String::from_iter(checks)
        ),
    );
    let ran = sandbox.explore("run", &PYTHON);
    ran.expect(1).says("30 findings").says("--finding 30\n");
    assert_eq!(ran.stdout.matches("    #0 ").count(), 8);
    let findings = listed(&sandbox, "run");
    let mut inputs = Vec::from_iter(
        findings
            .iter()
            .map(|it| it["inputs"]["n"].as_i64().unwrap()),
    );
    inputs.sort();
    assert_eq!(inputs, Vec::from_iter((1..=30).map(|step| step * 1000)));
}
