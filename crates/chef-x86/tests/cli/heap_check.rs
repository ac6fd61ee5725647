//! Accesses outside a heap block: each is a finding with an input that replays.

use crate::support::{Sandbox, finish, project, spawn};
use serde_json::json;
use std::process::Command;

#[test]
fn each_misuse_is_found_at_its_index_and_replays() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("tests/programs/heap.c");
    let cases = [
        ("read after", "end", Some(("0a", "SIGSEGV"))),
        ("write after", "end", Some(("0a", "SIGSEGV"))),
        ("write before", "end", Some(("ff", "SIGABRT"))),
        ("read freed", "end", Some(("07", "SIGSEGV"))),
        ("freed twice", "end", Some(("07", "SIGABRT"))),
        ("read before", "start", Some(("ff", "SIGSEGV"))),
        ("write after", "start", Some(("0a", "SIGABRT"))),
        ("write after", "aligned", Some(("0a", "SIGABRT"))),
        ("read after", "off", None),
        ("read write churn", "end", None),
        ("read write churn", "start", None),
    ];
    for (misuse, side, expected) in cases {
        let out = &format!("{misuse} {side}");
        let chosen: &[&str] = if side == "end" {
            &[]
        } else {
            &["--heap-check", side]
        };
        let ran = sandbox.explore(
            out,
            &[&["--binary", program], chosen, &["--", misuse]].concat(),
        );
        ran.expect(expected.is_some().into()).says("Exhausted");
        assert_eq!(sandbox.summary(out)["heap_check"], side);
        let findings = sandbox.findings(out).into_iter();
        let found =
            findings.map(|it| json!([it["inputs"]["index"]["bytes"], it["outcome"]["type"]]));
        assert_eq!(
            Vec::from_iter(found),
            Vec::from_iter(expected.map(|it| json!(it))),
            "{out}"
        );
        sandbox.assert_replays(out, &[]);
    }
}

#[test]
fn an_unmodified_program_is_checked_only_if_asked() {
    let sandbox = Sandbox::new();
    let guest = [
        "--binary",
        sandbox.compile("tests/programs/overrun.c"),
        "--sym-stdin",
        "1",
    ];
    sandbox.explore("plain", &guest).expect(0);
    let checked = sandbox.explore("checked", &[&guest[..], &["--heap-check", "end"]].concat());
    checked.expect(1).says("invalid read");
    sandbox.assert_replays("checked", &[]);
}

#[test]
fn a_static_program_cannot_be_checked() {
    let sandbox = Sandbox::new();
    let mut cc = Command::new("cc");
    cc.args([
        "-static",
        "-I",
        &project("guest"),
        &project("tests/programs/heap.c"),
        "-o",
    ]);
    finish(spawn(cc.arg(sandbox.path("heap")))).expect(0);
    let refused = sandbox.explore("run", &["--binary", "heap", "--heap-check", "end"]);
    refused.expect(2).complains("linked dynamically");
    sandbox.explore("run", &["--binary", "heap"]).expect(0);
    assert_eq!(sandbox.summary("run")["heap_check"], "off");
}

#[test]
fn a_crash_that_only_a_misaligned_block_causes_is_no_finding() {
    let sandbox = Sandbox::new();
    let guest = ["--binary", sandbox.compile("tests/programs/header.c")];
    let ran = sandbox.explore("end", &guest);
    ran.expect(0)
        .says("use `--heap-check aligned`")
        .says("Not exhausted");
    let aligned = [&guest[..], &["--heap-check", "aligned"]].concat();
    sandbox
        .explore("aligned", &aligned)
        .expect(0)
        .says("Exhausted");
}
