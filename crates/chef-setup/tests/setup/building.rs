//! Building, caching, and what a failure leaves behind.

use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};
use std::{env, fs, thread};

use chef_setup::{Descriptor, Interpreter};

use crate::fixture::{Fixture, assert_error, contents};

const PATCH: &str = "Why.\n\n--- a/toy.sh\n+++ b/toy.sh\n@@ -2 +2 @@\n-echo plain\n+echo patched\n";

fn output(interpreter: &Interpreter) -> String {
    String::from_utf8(
        interpreter
            .exec_command(&[])
            .native()
            .output()
            .unwrap()
            .stdout,
    )
    .unwrap()
}

#[test]
fn builds_share_the_prepared_tree_and_are_cached() {
    let fixture = Fixture::new();
    fixture.write("change.patch", PATCH);
    let patched = fixture.variant("patches = ['change.patch']").unwrap();
    let plain = fixture.find("toy.toml").unwrap();
    assert!(!patched.is_built_in(&fixture.cache()));
    for _ in 0..2 {
        assert_eq!(output(&fixture.build(&patched).unwrap()), "patched\n");
        assert_eq!(output(&fixture.build(&plain).unwrap()), "plain\n");
    }
    assert!(patched.is_built_in(&fixture.cache()));
    assert_eq!(fixture.steps(), ["prepare", "build", "build"]);

    fixture.write("change.patch", &PATCH.replace("patched", "edited"));
    let edited = fixture.find("variant.toml").unwrap();
    assert_eq!(output(&fixture.build(&edited).unwrap()), "edited\n");
}

#[test]
fn editing_the_library_compiles_nothing() {
    let fixture = Fixture::new();
    for content in ["one", "two"] {
        fixture.write("lib/inner/file", content);
        let built = fixture
            .build(&fixture.variant("library.files = ['lib']").unwrap())
            .unwrap();
        assert_eq!(
            fs::read_to_string(built.library().join("lib/inner/file")).unwrap(),
            content
        );
    }
    assert_eq!(fixture.steps(), ["prepare", "build"]);
}

#[test]
fn concurrent_builds_all_succeed_and_build_once() {
    let fixture = Fixture::new();
    let descriptor = fixture.find("toy.toml").unwrap();
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_eq!(output(&fixture.build(&descriptor).unwrap()), "plain\n"));
        }
    });
    assert_eq!(fixture.steps(), ["prepare", "build"]);
}

#[test]
fn a_failure_names_its_cause_and_leaves_nothing() {
    let fixture = Fixture::new();
    fixture.write("stale.patch", &PATCH.replace("plain", "other"));
    let cases: [(&str, &[&str]); 6] = [
        (
            r#"build.script = 'touch "$PREFIX/toy"; echo no luck; false'"#,
            &["Building variant failed", "no luck", ".log"],
        ),
        (
            "prepare.script = 'exit 3'",
            &["Compiling toy", "exit status: 3"],
        ),
        ("build.script = 'true'", &["made no $PREFIX/toy"]),
        (
            "patches = ['stale.patch']",
            &["Applying stale.patch failed"],
        ),
        (
            "needs.programs = { absent-cc = 'gcc' }",
            &["`absent-cc`", "apt install gcc"],
        ),
        (
            "needs.headers = { 'a.h' = 'a-dev', 'b.h' = 'b-dev', 'c.h' = 'a-dev', 'stdio.h' = 'c' }",
            &["lacks <a.h>, <b.h>, <c.h>;", "apt install a-dev b-dev"],
        ),
    ];
    for (lines, parts) in cases {
        assert_error(fixture.build(&fixture.variant(lines).unwrap()), parts);
        assert!(contents(&fixture.path("cache/interpreters")).is_empty());
        assert_eq!(contents(&fixture.path("cache/trees")).len(), 1);
    }
}

/// Runs one test of this binary in a process of its own.
fn in_child(test: &str, fixture: &Fixture) -> Command {
    let mut child = Command::new(env::current_exe().unwrap());
    child
        .args(["--exact", test])
        .env("CHEF_X86_CACHE", fixture.cache().root());
    child
        .env("CHILD_DESCRIPTOR", fixture.path("variant.toml"))
        .stdout(Stdio::null());
    child
}

#[test]
fn a_killed_build_is_redone() {
    if let Ok(descriptor) = env::var("CHILD_DESCRIPTOR") {
        Descriptor::find(&descriptor)
            .unwrap()
            .build(&mut |_| {})
            .unwrap();
        return;
    }
    let fixture = Fixture::new();
    let once = fixture.path("once");
    let script = format!(r#"cp toy.sh "$PREFIX/toy"; if mkdir {once:?}; then kill -9 $PPID; fi"#);
    let descriptor = fixture
        .variant(&format!("build.script = '{script}'"))
        .unwrap();
    let status = in_child("building::a_killed_build_is_redone", &fixture)
        .status()
        .unwrap();
    assert_eq!(status.signal(), Some(9));
    assert!(!descriptor.is_built_in(&fixture.cache()));

    assert_eq!(output(&fixture.build(&descriptor).unwrap()), "plain\n");
    assert_eq!(contents(&fixture.path("cache/interpreters")).len(), 1);
}

#[test]
fn python_names_all_missing_tools_before_it_downloads() {
    if env::var("CHILD_DESCRIPTOR").is_ok() {
        let python = Descriptor::find("python-symbex").unwrap();
        return assert_error(
            python.build(&mut |_| {}),
            &[
                "lacks `cc`, `curl`, `make`, `patch`, `tar`",
                "sudo apt install curl gcc ",
            ],
        );
    }
    let fixture = Fixture::new();
    let mut child = in_child(
        "building::python_names_all_missing_tools_before_it_downloads",
        &fixture,
    );
    assert!(
        child
            .env("PATH", fixture.path("empty"))
            .status()
            .unwrap()
            .success()
    );
    assert!(fixture.path("cache/interpreters").exists());
    assert!(!fixture.path("cache/downloads").exists());
}
