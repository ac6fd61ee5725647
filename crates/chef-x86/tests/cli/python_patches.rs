//! The patches to CPython change no result.

use crate::support::{Sandbox, finish, project, spawn};
use std::process::Command;

#[test]
fn patched_conversions_agree_with_their_definitions_on_every_input() {
    let sandbox = Sandbox::new();
    let ran = sandbox.explore_script("out", "tests/scripts/patched.py", &[]);
    ran.expect(0).says("Exhausted");
    sandbox.assert_replays("out", &[]);
}

#[test]
fn patched_float_conversions_agree_with_the_unpatched_ones() {
    let sandbox = Sandbox::new();
    let ran = sandbox.explore_script("out", "tests/scripts/patched_floats.py", &["--concolic"]);
    ran.expect(0).says("No findings");
}

#[test]
fn a_message_is_written_for_an_extension_and_not_for_unwinding() {
    let sandbox = Sandbox::new();
    let mut cc = Command::new("cc");
    cc.args(["-shared", "-fPIC", "-Wall", "-Wextra", "-Werror"]);
    cc.arg(project("tests/programs/fetch_error.c"));
    finish(spawn(cc.arg("-o").arg(sandbox.path("fetch_error.so")))).expect(0);
    // Quoting six characters would take thousands of paths.
    let ran = sandbox.explore_script("out", "tests/scripts/fetched.py", &["--max-paths", "300"]);
    ran.expect(0).says("Exhausted");
}
