//! `replay` notices every difference, and leaves the user's folders alone.

use crate::support::{Sandbox, finish, spawn};
use serde_json::{Value, json};

/// Applies each change in turn to the first finding, and expects just that test to diverge.
fn assert_each_change_diverges(sandbox: &Sandbox, changes: &[(&str, Value)]) {
    sandbox.assert_replays("run", &[]);
    let original = sandbox.tests("run");
    let index = original
        .iter()
        .position(|test| test["finding"] == true)
        .unwrap();
    for (pointer, value) in changes {
        let mut tests = original.clone();
        *tests[index].pointer_mut(pointer).unwrap() = value.clone();
        sandbox.write_tests("run", &tests);
        let ran = sandbox.run(&["replay", "run"]);
        assert_eq!(ran.code, Some(1), "{pointer}: {}", ran.stderr);
        ran.says(&format!("Test {} of", tests[index]["id"]));
        ran.says(": 1 divergence.");
    }
}

#[test]
fn a_tampered_script_test_diverges() {
    let sandbox = Sandbox::new();
    sandbox
        .explore_script("run", "examples/validate_email.py", &[])
        .expect(1);
    let changes = [
        ("/inputs/email", json!("abc@de")),
        ("/inputs/email", json!("too long @")),
        ("/inputs", json!({})),
        ("/outcome/kind", json!("hang")),
        ("/outcome/type", json!("KeyError")),
        ("/outcome/message", json!("another")),
        ("/outcome/location", json!("validate_email.py:1")),
        ("/finding", json!(false)),
    ];
    assert_each_change_diverges(&sandbox, &changes);
}

#[test]
fn a_tampered_native_test_diverges() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("examples/calculator.c");
    sandbox.explore("run", &["--binary", program]).expect(1);
    let changes = [
        ("/inputs/text/bytes", json!("312b31")),
        ("/inputs/text/bytes", json!("31")),
        ("/outcome/type", json!("SIGBUS")),
        ("/outcome", json!({"kind": "hang"})),
    ];
    assert_each_change_diverges(&sandbox, &changes);
}

#[test]
fn native_replay_follows_declared_tests_repeated_names_and_threads() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("tests/programs/declared.c");
    sandbox.explore("run", &["--binary", program]).expect(1);
    let findings = sandbox.findings("run");
    let inputs_of = |name| &findings.iter().find(|test| test["test"] == name).unwrap()["inputs"];
    assert_eq!(*inputs_of("twice"), json!({"n": -300, "n#2": 7}));
    assert_eq!(*inputs_of("threaded"), json!({"unit": "€"}));
    sandbox.assert_replays("run", &[]);
}

#[test]
fn replay_works_from_another_folder_and_writes_only_to_scratch() {
    let (sandbox, elsewhere) = (Sandbox::new(), Sandbox::new());
    sandbox.write(
        "lib/helper.py",
        "def save(n):\n    open('litter', 'w').close()\n    1 // n\n",
    );
    sandbox.write(
        "t.py",
        "import chef, helper\nhelper.save(chef.symbolize(1))\n",
    );
    let args = [
        "--interp",
        "python-symbex",
        "--script",
        "t.py",
        "--path",
        "lib",
    ];
    sandbox.explore("run", &args).expect(1).says("helper.py:3");

    let mut replay = elsewhere.command(&["replay", sandbox.path("run").to_str().unwrap()]);
    finish(spawn(replay.env("TMPDIR", elsewhere.path("")))).expect(0);
    assert!(!sandbox.path("litter").exists());
    assert_eq!(elsewhere.path("").read_dir().unwrap().count(), 0);

    sandbox.write("lib/helper.py", "def save(:\n");
    let ran = sandbox.run(&["replay", "run"]);
    ran.expect(2).complains("SyntaxError");
    std::fs::remove_file(sandbox.path("t.py")).unwrap();
    let ran = sandbox.run(&["replay", "run"]);
    ran.expect(2).complains("cannot read the script");
}
