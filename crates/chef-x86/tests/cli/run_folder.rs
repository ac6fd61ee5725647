//! A run folder loses nothing, however its run ends.

use crate::support::{Sandbox, finish, project, spawn};
use nix::sys::resource::{Resource, setrlimit};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use std::os::unix::process::CommandExt;
use std::process::Child;

/// Starts a run that will not end by itself, and returns it with its first tests.
fn start_endless(sandbox: &Sandbox) -> (Child, String) {
    let script = project("tests/scripts/endless.py");
    let args = ["--interp", "python-symbex", "--script", &script];
    let mut run = spawn(&mut sandbox.exploration("run", &args));
    let seen = sandbox.await_tests("run", 20, &mut run);
    (run, seen)
}

#[test]
fn an_interrupt_keeps_every_test_and_writes_the_summary() {
    for signal in [Signal::SIGINT, Signal::SIGTERM] {
        let sandbox = Sandbox::new();
        let (run, seen) = start_endless(&sandbox);
        kill(Pid::from_raw(run.id() as i32), signal).unwrap();
        finish(run).expect(1).says("1 finding:").says("interrupted");

        assert!(sandbox.read("run/tests.jsonl").starts_with(&seen));
        let summary = sandbox.summary("run");
        assert_eq!(summary["tests"], sandbox.tests("run").len());
        assert_eq!(summary["ended"], "interrupt");
        assert_eq!(summary["exhausted"], false);
    }
}

#[test]
fn a_killed_run_replays() {
    let sandbox = Sandbox::new();
    let (mut run, seen) = start_endless(&sandbox);
    run.kill().unwrap();
    assert_eq!(finish(run).code, None);

    assert!(sandbox.read("run/tests.jsonl").starts_with(&seen));
    assert!(sandbox.summary("run")["ended"].is_null());
    assert_eq!(sandbox.summary("run")["exhausted"], false);
    let replay = sandbox.run(&["replay", "run"]);
    replay.expect(0).says("every outcome matches");
}

#[test]
fn a_failed_write_is_an_error_and_keeps_whole_lines() {
    const MOST_BYTES: u64 = 8000;
    let sandbox = Sandbox::new();
    let program = sandbox.compile("tests/programs/endless.c");
    let mut command = sandbox.exploration("run", &["--binary", program]);
    // SAFETY: the closure makes one system call, and neither allocates nor locks.
    unsafe { command.pre_exec(|| Ok(setrlimit(Resource::RLIMIT_FSIZE, MOST_BYTES, MOST_BYTES)?)) };
    let ran = finish(spawn(&mut command));
    ran.expect(2)
        .complains("cannot write run/tests.jsonl: File too large");
    assert_eq!(sandbox.summary("run")["ended"], "error");
    assert_eq!(sandbox.summary("run")["tests"], sandbox.tests("run").len());
    sandbox.assert_replays("run", &[]);
}

#[test]
fn a_run_is_never_overwritten() {
    let sandbox = Sandbox::new();
    let guest = ["--binary", sandbox.compile("examples/calculator.c")];
    for out in ["chef-out/calculator-1", "chef-out/calculator-2"] {
        sandbox.run(&guest).expect(1).says(out);
    }
    let files = ["tests.jsonl", "summary.json"].map(|file| format!("chef-out/calculator-1/{file}"));
    let read = || files.each_ref().map(|file| sandbox.read(file));
    let before = read();
    let ran = sandbox.explore("chef-out/calculator-1", &guest);
    ran.expect(2).complains("holds a run already");
    assert_eq!(read(), before);
}

#[test]
fn a_committed_format_1_folder_opens() {
    let ran = Sandbox::new().run(&["replay", &project("tests/runs/format-1")]);
    ran.expect(0).says("Replayed 6 tests");
}

#[test]
fn a_torn_last_line_is_skipped_but_other_damage_is_refused() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("examples/calculator.c");
    sandbox.explore("run", &["--binary", program]).expect(1);
    let (lines, summary) = (
        sandbox.read("run/tests.jsonl"),
        sandbox.read("run/summary.json"),
    );
    let replay_with = |file: &str, content: &str| {
        sandbox.write(&format!("run/{file}"), content);
        sandbox.run(&["replay", "run"])
    };

    let ran = replay_with("tests.jsonl", &lines[..lines.len() - 9]);
    ran.expect(0).complains("torn last line");
    ran.says(&format!("Replayed {} tests", lines.lines().count() - 1));

    let ran = replay_with("tests.jsonl", &format!("{{\"id\"\n{lines}"));
    ran.expect(2).complains("line 1 is not a test");
    let ran = replay_with("tests.jsonl", &lines.repeat(2));
    ran.expect(2).complains("repeats the id 1");
    let ran = replay_with(
        "summary.json",
        &summary.replace("\"format\": 1", "\"format\": 2"),
    );
    ran.expect(2).complains("its format is 2");
    let ran = replay_with("summary.json", "{\"format\": 1}");
    ran.expect(2).complains("names no script and no binary");
    let ran = sandbox.run(&["replay", "nowhere"]);
    ran.expect(2).complains("nowhere is not a run folder");
}
