//! `interp check`, on a toy interpreter with each fault in turn, and on the built-in builds.

use crate::support::{Ran, Sandbox, project};

const REQUIRED_FAILS: i32 = 3;
const POINTERS: &str = "no hot symbolic pointer";
const HASHES: &str = "no hash of symbolic bytes";
const FAST_PATHS: &str = "no forks on fast paths";
const CONFIRM: &str = "confirming findings";

/// A descriptor of an executable that is built already.
fn toy(fault: &str) -> String {
    format!(
        r#"format = 1
        executable = "toy_interpreter"
        check = "probes.toy"
        run.explore = ["{fault}", "explore", "{{script}}"]
        run.replay = ["{fault}", "replay", "{{script}}", "{{tests}}", "{{results}}"]
        run.confirm = ["{fault}", "confirm", "{{script}}"]
        "#
    )
}

fn without(text: &str, word: &str) -> String {
    Vec::from_iter(text.lines().filter(|line| !line.contains(word))).join("\n")
}

fn toy_sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.compile("tests/programs/toy_interpreter.c");
    let probes = std::fs::read(project("tests/scripts/probes.toy")).unwrap();
    sandbox.write("probes.toy", probes);
    sandbox
}

fn check(sandbox: &Sandbox, descriptor: &str) -> Ran {
    sandbox.write("toy.toml", descriptor);
    sandbox.run(&["interp", "check", "toy.toml"])
}

fn failures(ran: &Ran) -> Vec<&str> {
    let lines = ran.stdout.lines();
    let failures = Vec::from_iter(lines.filter_map(|line| line.strip_prefix("  FAILS    ")));
    assert_eq!(ran.stdout.matches("To mend: ").count(), failures.len());
    failures
}

#[test]
fn each_fault_fails_its_own_point() {
    let sandbox = toy_sandbox();
    let sound = check(&sandbox, &toy("none"));
    sound.expect(0).says("toy passes every point.");
    #[rustfmt::skip]
    let cases: [(_, _, &[&str], _); 16] = [
        ("crash", 3, &["start in the engine"], "SIGABRT"),
        ("no-log-pc", 3, &["log_pc"], "no log_pc"),
        ("no-tests", 3, &["declared tests"], "Branches is not among the tests"),
        ("concrete-inputs", 3, &["symbolic inputs"], "it must go 3 ways"),
        ("coarse-hlpcs", 3, &["distinct HLPCs"], "though it goes 3 ways"),
        ("addresses", 3, &["HLPCs stable across paths"], "3 high-level paths"),
        ("quickening", 3, &["HLPCs stable over time"], "new edges"),
        ("no-opcodes", 3, &["opcodes"], "1 distinct opcode"),
        ("no-lines", 3, &["source lines"], "knows no line"),
        ("wrong-lines", 3, &["source lines"], "probes.toy:6 is placed at"),
        ("no-errors", 3, &["outcomes", "replay"], "no error that is a finding"),
        ("no-expected", 3, &["outcomes"], "no expected error"),
        ("misplaced-errors", 3, &["outcomes", "replay", CONFIRM], "at probes.toy:14 is reported"),
        ("pointers", 1, &[POINTERS], "It forks in box_number"),
        ("hashes", 1, &[HASHES], "It forks in look_up"),
        ("fast-paths", 1, &[FAST_PATHS], "It forks in compare"),
    ];
    for (fault, status, points, evidence) in cases {
        let ran = check(&sandbox, &toy(fault));
        assert_eq!(failures(&ran), points, "{fault}:\n{}", ran.stdout);
        ran.expect(status).says(evidence);
    }
}

#[test]
fn the_twin_must_exist_and_agree() {
    let sandbox = toy_sandbox();
    #[rustfmt::skip]
    let cases: [(_, &[&str], _); 4] = [
        (toy("other-errors"), &["replay", CONFIRM], "2 of 14 tests diverge on twin"),
        (without(&toy("none"), "replay"), &["replay"], "twin has no `run.replay`"),
        (without(&toy("none"), "confirm"), &[CONFIRM], "twin has no `run.confirm`"),
        ("format = 1\nexecutable = 'absent'".into(), &["replay"], "absent: No such file"),
    ];
    for (twin, points, evidence) in cases {
        sandbox.write("twin.toml", twin);
        let ran = check(&sandbox, &(toy("none") + "vanilla = 'twin.toml'"));
        assert_eq!(failures(ran.says(evidence)), points);
    }
}

#[test]
fn missing_probes_and_programs_are_named() {
    let sandbox = toy_sandbox();
    let ran = check(&sandbox, &without(&toy("none"), "check"));
    ran.expect(1)
        .says("ok       log_pc")
        .says("check = \"FILE\"");
    let ran = check(&sandbox, &without(&toy("no-log-pc"), "check"));
    assert_eq!(failures(ran.expect(REQUIRED_FAILS)), ["log_pc"]);

    sandbox.write("probes.toy", without(&sandbox.read("probes.toy"), "Hashes"));
    let ran = check(&sandbox, &toy("none"));
    ran.says("has no test named Hashes");

    let ran = check(&sandbox, "format = 1\nexecutable = 'absent'");
    assert_eq!(failures(ran.expect(REQUIRED_FAILS)), ["build"]);
    let ran = check(&sandbox, "format = 1\nexecutable = 'probes.toy'");
    assert_eq!(failures(&ran), ["start in the engine"]);
    check(&sandbox, "format = 1").expect(2);
}

fn assert_builds_fail(cases: &[(&str, i32, &[&str])]) {
    let sandbox = Sandbox::new();
    for &(name, status, points) in cases {
        let ran = sandbox.run(&["interp", "check", name]);
        assert_eq!(failures(ran.expect(status)), points, "{}", ran.stdout);
    }
}

#[test]
fn each_group_of_python_patches_mends_its_point() {
    assert_builds_fail(&[
        ("python-vanilla", 3, &["log_pc", "declared tests"]),
        ("python-base", 1, &[POINTERS, HASHES, FAST_PATHS]),
        ("python-ptr", 1, &[HASHES, FAST_PATHS]),
        ("python-hash", 1, &[FAST_PATHS]),
        ("python-symbex", 0, &[]),
    ]);
}

#[test]
fn each_group_of_lua_patches_mends_its_point() {
    assert_builds_fail(&[
        ("lua-vanilla", 3, &["log_pc", "declared tests"]),
        ("lua-base", 1, &[POINTERS, HASHES, FAST_PATHS]),
        ("lua-ptr", 1, &[HASHES, FAST_PATHS]),
        ("lua-hash", 1, &[FAST_PATHS]),
        ("lua-symbex", 0, &[]),
    ]);
}

#[test]
fn a_twin_of_another_version_fails_replay() {
    let descriptor = "format = 1\nextends = 'lua-symbex'\nvanilla = 'lua5.2-vanilla'";
    let ran = check(&Sandbox::new(), descriptor);
    ran.expect(REQUIRED_FAILS).says("surprise from Lua 5.2");
    assert!(failures(&ran).contains(&"replay"), "{}", ran.stdout);
}
