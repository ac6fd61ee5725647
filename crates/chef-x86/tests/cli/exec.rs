//! `exec` behaves as the native program does, and `interp` says where that is.

use crate::support::{Sandbox, finish, project, spawn};
use serde_json::Value;
use std::io::Write;
use std::process::Command;

const MODULES: usize = 10;

/// Returns the instruction counts.
fn run_c_modules(options: &[&str]) -> Value {
    let sandbox = Sandbox::new();
    let script = ["-BSXutf8", &project("tests/scripts/modules.py")];
    let path = sandbox.run(&["interp", "path", "python-vanilla"]);
    let native = finish(spawn(
        Command::new(path.expect(0).stdout.trim_end()).args(script),
    ));
    assert_eq!(native.expect(7).stdout.lines().count(), MODULES);

    let exec = ["exec", "--interp", "python-symbex", "--stats", "stats.json"];
    let ran = sandbox.run(&[&exec, options, &["--"], &script].concat());
    assert_eq!(ran.expect(7).stdout, native.stdout);
    assert!(ran.stderr.ends_with(&native.stderr), "{}", ran.stderr);
    sandbox.json("stats.json")["instructions"].clone()
}

#[test]
fn c_modules_give_the_native_output_when_compiled() {
    assert!(run_c_modules(&[])["compiled"].as_u64() > Some(0));
}

#[test]
fn c_modules_give_the_native_output_when_interpreted() {
    let instructions = run_c_modules(&["--no-jit"]);
    assert_eq!(instructions["compiled"], 0);
    assert!(instructions["interpreted"].as_u64() > Some(0));
}

#[test]
fn input_arguments_and_status_pass_through() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("tests/programs/echo.c");
    let args = [
        "exec", "--stats", "s", "--binary", program, "--", "--help", "é",
    ];
    let mut child = spawn(&mut sandbox.command(&args));
    child.stdin.take().unwrap().write_all(b"in\x1b\n").unwrap();
    let ran = finish(child);
    assert_eq!(ran.expect(3).stdout, "in\x1b\n--help\né\n");
    assert_eq!(ran.stderr, "");
    // The program's one `fork`.
    let denied = &sandbox.json("s")["denied_calls"];
    assert_eq!(Vec::from_iter(denied.as_object().unwrap().values()), [1]);
}

#[test]
fn a_signal_gives_the_status_that_a_shell_would() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("tests/programs/echo.c");
    let ran = sandbox.run(&["exec", "--binary", program]);
    ran.expect(128 + libc::SIGABRT).complains("SIGABRT");
}

#[test]
fn interp_lists_what_it_has_built() {
    let sandbox = Sandbox::new();
    sandbox.run(&["interp", "build", "python-base"]).expect(0);
    let state_of_base = |list: &mut Command| {
        let list = finish(spawn(list));
        let line = list
            .expect(0)
            .stdout
            .lines()
            .find(|line| line.starts_with("python-base"));
        line.unwrap().split_whitespace().nth(1).unwrap().to_owned()
    };
    let mut list = sandbox.command(&["interp", "list"]);
    assert_eq!(state_of_base(&mut list), "built");
    list.env("CHEF_X86_CACHE", sandbox.path("empty"));
    assert_eq!(state_of_base(&mut list), "not");

    // `cargo xtask test` goes by this column.
    let list = finish(spawn(&mut list)).stdout;
    for (line, descriptor) in list.lines().zip(chef_setup::Descriptor::builtin()) {
        assert_eq!(line.contains("  slow  "), descriptor.is_slow(), "{line}");
    }
}
