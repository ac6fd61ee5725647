//! `resume` names what has changed, and then leaves the folder alone.

use super::{MODULE, SCRIPT, WORDS, resume, with_words};
use crate::support::{Sandbox, project};

#[track_caller]
fn assert_refused(sandbox: &Sandbox, complaint: &str) {
    let read = || ["summary.json", "tests.jsonl"].map(|it| sandbox.read(&format!("run/{it}")));
    let before = read();
    resume(sandbox, "run", &[]).expect(2).complains(complaint);
    assert_eq!(read(), before);
}

#[test]
fn a_changed_script_module_build_or_version_is_named() {
    let sandbox = with_words();
    sandbox.explore("run", &[&WORDS[..], &["--max-paths", "3"]].concat());
    let (world, tests) = (
        sandbox.read("run/resume.json"),
        sandbox.read("run/tests.jsonl"),
    );
    let version = concat!("\"version\": \"", env!("CARGO_PKG_VERSION"));
    for (file, content, (old, new), complaint) in [
        (
            "test_words.py",
            SCRIPT,
            ("abcd", "abce"),
            "test_words.py has changed",
        ),
        ("words.py", MODULE, ("- 4", "- 3"), "/words.py has changed"),
        (
            "run/resume.json",
            &world,
            ("python-symbex-", "python-symbex-0"),
            "the build of python-symbex has changed",
        ),
        (
            "run/resume.json",
            &world,
            (version, "\"version\": \"0"),
            "was version 0,",
        ),
        (
            "run/resume.json",
            &world,
            ("\"format\": 1", "\"format\": 2"),
            "its format is 2",
        ),
        (
            "run/tests.jsonl",
            &tests,
            ("{\"id\":2", "{\"id\":7"),
            "moved or removed",
        ),
    ] {
        sandbox.write(file, content.replace(old, new));
        assert_refused(&sandbox, complaint);
        sandbox.write(file, content);
    }
    std::fs::remove_file(sandbox.path("words.py")).unwrap();
    assert_refused(&sandbox, "words.py is gone");
    sandbox.write("words.py", MODULE);
    resume(&sandbox, "run", &["--max-paths", "1"]).says("--max-paths was reached");
}

#[test]
fn a_rebuilt_program_is_named() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("examples/calculator.c");
    sandbox.explore("run", &["--binary", program, "--max-paths", "2"]);
    let other = sandbox.path(sandbox.compile("tests/programs/endless.c"));
    std::fs::rename(other, sandbox.path(program)).unwrap();
    assert_refused(&sandbox, "calculator has changed");
    std::fs::remove_file(sandbox.path("run/resume.json")).unwrap();
    assert_refused(&sandbox, "it has no resume.json");
}

#[test]
fn what_is_no_stopped_search_is_told_apart() {
    let sandbox = Sandbox::new();
    resume(&sandbox, "nowhere", &[])
        .expect(2)
        .complains("nowhere is not a run folder");
    let program = sandbox.compile("examples/calculator.c");
    sandbox.explore("run", &["--binary", program, "--concolic", "--no-explain"]);
    assert_refused(&sandbox, "--concolic");
    resume(&sandbox, &project("tests/runs/format-1"), &[]).says("Nothing to resume");
}
