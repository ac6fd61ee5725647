//! `--auto`, `--sym-*` and `--concolic`, and the replay of their tests.

use crate::support::{Ran, Sandbox, finish, project, spawn};
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::process::Command;

const SECRET: &str = "not-for-the-run-folder";
#[rustfmt::skip]
const BY_HAND: [&str; 8] =
    ["--sym-arg", "1", "--sym-env", "CHEF_WORD", "--sym-stdin", "2", "--sym-file", "data.txt"];

pub fn script(name: &str) -> Vec<String> {
    let interp = match name.ends_with(".lua") {
        true => "lua-symbex",
        false => "python-symbex",
    };
    let file = project(&format!("tests/scripts/outside/{name}"));
    ["--interp", interp, "--script", &file]
        .map(String::from)
        .into()
}

pub fn binary(sandbox: &Sandbox, name: &str, flags: &[&str]) -> Vec<String> {
    let mut cc = Command::new("cc");
    cc.args(["-O1", "-Wall", "-Wextra", "-Werror"]).args(flags);
    cc.arg(project(&format!("tests/programs/{name}.c")));
    finish(spawn(cc.arg("-o").arg(sandbox.path(name)))).expect(0);
    vec!["--binary".into(), name.into()]
}

fn command(sandbox: &Sandbox, out: &str, guest: &[String], options: &[&str]) -> Command {
    let guest = Vec::from_iter(guest.iter().map(String::as_str));
    let mut command = sandbox.exploration(out, &[&guest, options].concat());
    command.envs([("CHEF_WORD", "xy"), ("CHEF_SECRET", SECRET), ("LANG", "C")]);
    command
}

pub fn explore(sandbox: &Sandbox, out: &str, guest: &[String], options: &[&str]) -> Ran {
    let mut child = spawn(&mut command(sandbox, out, guest, options));
    // A run that is refused has closed it already.
    _ = child.stdin.take().unwrap().write_all(b"in");
    finish(child)
}

pub fn bytes(test: &Value, name: &str) -> Vec<u8> {
    hex::decode(test["inputs"][name]["bytes"].as_str().unwrap()).unwrap()
}

fn input_names(sandbox: &Sandbox, out: &str) -> BTreeSet<String> {
    let names = |test: Value| Vec::from_iter(test["inputs"].as_object().unwrap().keys().cloned());
    sandbox.tests(out).into_iter().flat_map(names).collect()
}

/// Checks that each test takes its recorded path when it runs in the engine again.
fn assert_reruns(sandbox: &Sandbox, out: &str) {
    let inputs = format!("{out}/tests.jsonl");
    let ran = sandbox.run(&["compare", out, "--inputs", &inputs, "--json"]);
    let comparison: Value = serde_json::from_str(&ran.expect(0).stdout).unwrap();
    assert_eq!(comparison["covered"], sandbox.tests(out).len());
}

fn assert_reader_is_explored(sandbox: &Sandbox, guest: &[String]) {
    for (out, options) in [("hand", &BY_HAND[..]), ("auto", &["--auto", "--", "z"])] {
        sandbox.write("data.txt", "abc");
        let options = [&["--jobs", "2"], options].concat();
        explore(sandbox, out, guest, &options).expect(1);
        let summary = sandbox.summary(out);
        assert_eq!(summary["exhausted"], true, "{summary}");
        let names = ["argv[1]", "env[CHEF_WORD]", "stdin", "file[data.txt]"];
        assert_eq!(input_names(sandbox, out), names.map(String::from).into());
        let finding = &sandbox.findings(out)[0];
        assert_eq!(names.map(|name| bytes(finding, name)[0]), *b"AESF");
        assert_eq!(names.map(|name| bytes(finding, name).len()), [1, 2, 2, 3]);
        let tests = sandbox.tests(out);
        let statuses = tests
            .iter()
            .filter_map(|test| test["outcome"]["status"].as_i64());
        let failures = BTreeSet::from_iter(statuses.filter(|&status| status != 0));
        assert_eq!(failures, [1, 3, 4].into());
        assert!(
            tests
                .iter()
                .all(|test| !bytes(test, "argv[1]").contains(&0))
        );
        for file in ["summary.json", "tests.jsonl"] {
            let text = sandbox.read(&format!("{out}/{file}"));
            assert!(!text.contains(SECRET) && !text.contains(&hex::encode(SECRET)));
        }
        // The run folder is enough.
        std::fs::remove_file(sandbox.path("data.txt")).unwrap();
        sandbox.assert_replays(out, &["--jobs", "2"]);
        assert_reruns(sandbox, out);
    }
    assert_eq!(bytes(&sandbox.tests("auto")[0], "argv[1]"), b"z");
}

#[test]
fn a_python_program_reads_each_kind_of_input() {
    let sandbox = Sandbox::new();
    assert_reader_is_explored(&sandbox, &script("reader.py"));
    let replay = sandbox.run(&["replay", "auto", "--coverage"]);
    let line = replay
        .expect(0)
        .stdout
        .lines()
        .find(|line| line.ends_with("reader.py"));
    assert!(line.unwrap().contains("100%"), "{}", replay.stdout);
}

#[test]
fn a_lua_program_reads_each_kind_of_input() {
    let sandbox = Sandbox::new();
    assert_reader_is_explored(&sandbox, &script("reader.lua"));
    let replay = sandbox.run(&["replay", "auto", "--coverage"]);
    let line = replay
        .expect(0)
        .stdout
        .lines()
        .find(|line| line.ends_with("reader.lua"));
    assert!(line.unwrap().contains("100%"), "{}", replay.stdout);
}

#[test]
fn a_dynamic_and_a_static_binary_read_each_kind_of_input() {
    for flags in [&[][..], &["-static"]] {
        let sandbox = Sandbox::new();
        assert_reader_is_explored(&sandbox, &binary(&sandbox, "reader", flags));
    }
}

#[test]
fn an_added_argument_has_every_length_up_to_its_bound() {
    let sandbox = Sandbox::new();
    let options = ["--sym-arg", "3", "--", "given"];
    sandbox.write("lengths.lua", "assert(arg[1] == 'given') os.exit(#arg[2])");
    let guest = ["--interp", "lua-symbex", "--script", "lengths.lua"].map(String::from);
    explore(&sandbox, "out", &guest, &options)
        .expect(0)
        .says("Exhausted");
    let lengths = (sandbox.tests("out").into_iter()).map(|test| bytes(&test, "argv[2]").len());
    assert_eq!(BTreeSet::from_iter(lengths), [0, 1, 2, 3].into());
    assert_eq!(input_names(&sandbox, "out"), ["argv[2]".into()].into());
    sandbox.assert_replays("out", &[]);
    assert_reruns(&sandbox, "out");
}

#[test]
fn what_the_interpreter_reads_is_no_input_and_a_large_file_is_counted() {
    let sandbox = Sandbox::new();
    sandbox.write("neighbour.py", "WORD = b'!'\n");
    sandbox.write("large.txt", vec![b'x'; (64 << 10) + 1]);
    let options = ["--auto", "--path", "."];
    let ran = explore(&sandbox, "out", &script("bystanders.py"), &options);
    ran.expect(0)
        .says("the file large.txt, which is over 64 KiB");
    assert_eq!(input_names(&sandbox, "out"), ["stdin".into()].into());
    assert_eq!(sandbox.tests("out").len(), 2);
    assert_eq!(sandbox.summary("out")["exhausted"], false);
    sandbox.assert_replays("out", &[]);
}

#[test]
fn a_file_is_one_input_however_it_is_used_and_no_real_file_changes() {
    let sandbox = Sandbox::new();
    let files = [
        "data.txt",
        "log.txt",
        "emptied.txt",
        "kept.txt",
        "folder/inner.txt",
    ];
    files.iter().for_each(|name| sandbox.write(name, "real"));
    std::os::unix::fs::symlink("data.txt", sandbox.path("link.txt")).unwrap();
    let permissions = || sandbox.path("kept.txt").metadata().unwrap().permissions();
    let before = permissions();
    for (out, options) in [
        ("auto", &["--auto"][..]),
        ("hand", &["--sym-file", "data.txt"]),
    ] {
        explore(&sandbox, out, &script("files.py"), options).expect(1);
        assert_eq!(input_names(&sandbox, out), ["file[data.txt]".into()].into());
        let findings = sandbox.findings(out);
        assert_eq!(
            (findings.len(), &findings[0]["outcome"]["type"]),
            (1, &json!("KeyError"))
        );
        assert_eq!(bytes(&findings[0], "file[data.txt]"), b"r\xffal");
        sandbox.assert_replays(out, &[]);
    }
    assert!(files.iter().all(|name| sandbox.read(name) == "real"));
    assert!(
        ["moved.txt", "made.txt", "new"]
            .iter()
            .all(|name| !sandbox.path(name).exists())
    );
    assert_eq!(permissions(), before);
}

#[test]
fn a_child_process_in_replay_changes_no_real_file() {
    let sandbox = Sandbox::new();
    sandbox.write("kept.txt", "real");
    let source = "os.exit(os.execute('echo new > kept.txt && mv kept.txt moved.txt') and 7 or 0)";
    sandbox.write("shell.lua", source);
    let guest = ["--interp", "lua-symbex", "--script", "shell.lua"].map(String::from);
    explore(&sandbox, "out", &guest, &["--auto"]).expect(0);
    sandbox
        .run(&["replay", "out"])
        .expect(1)
        .says("native:   ok (exit status 7)");
    assert_eq!(sandbox.read("kept.txt"), "real");
    assert!(!sandbox.path("moved.txt").exists());
}

#[test]
fn a_file_that_an_argument_names_is_tried_under_few_other_names() {
    let sandbox = Sandbox::new();
    sandbox.write("note", "a");
    sandbox.write("cat.lua", "assert(io.open(arg[1]):read(1) ~= '!', 'loud')");
    let guest = ["--interp", "lua-symbex", "--script", "cat.lua"].map(String::from);
    let ran = explore(&sandbox, "out", &guest, &["--auto", "--", "note"]);
    ran.expect(1).says("loud").says("a name at cat.lua:1");
    assert_eq!(sandbox.summary("out")["ended"], "nothing_pending");
    assert!(sandbox.summary("out")["ll_paths"].as_u64().unwrap() < 20);
    sandbox.assert_replays("out", &[]);
}

#[test]
fn an_open_pipe_is_not_waited_for_and_an_argument_need_not_be_text() {
    let sandbox = Sandbox::new();
    sandbox.write("odd.py", "import sys\nassert sys.argv[1] != '\\udcff'\n");
    let guest = ["--interp", "python-symbex", "--script", "odd.py"].map(String::from);
    let mut command = command(&sandbox, "out", &guest, &["--auto", "--concolic", "--"]);
    let mut child = spawn(command.arg(std::ffi::OsStr::from_bytes(b"\xff")));
    let _open = child.stdin.take();
    finish(child)
        .expect(1)
        .complains("standard input has not ended");
    assert_eq!(bytes(&sandbox.findings("out")[0], "argv[1]"), b"\xff");
    sandbox.assert_replays("out", &[]);
}

#[test]
fn a_program_that_reads_nothing_has_one_test() {
    let sandbox = Sandbox::new();
    let cases = [
        ("pass", 0),
        ("raise SystemExit(5)", 0),
        ("1 / 0", 1),
        ("while 1: pass", 1),
    ];
    for (number, (source, status)) in cases.into_iter().enumerate() {
        sandbox.write("idle.py", source);
        let guest = ["--interp", "python-symbex", "--script", "idle.py"].map(String::from);
        let (out, options) = (
            number.to_string(),
            ["--auto", "--path-instructions", "9000000"],
        );
        explore(&sandbox, &out, &guest, &options)
            .expect(status)
            .says("Nothing was symbolic");
        assert_eq!(sandbox.tests(&out).len(), 1);
        sandbox.assert_replays(&out, &["--timeout", "1"]);
    }
}

#[test]
fn concolic_follows_the_given_input_alone() {
    let sandbox = Sandbox::new();
    let options = ["--auto", "--concolic", "--", "A"];
    let ran = explore(&sandbox, "out", &script("reader.py"), &options);
    ran.expect(0).says("only the given input was followed");
    ran.says("reader.py:7")
        .says("reader.py:9")
        .says("env[CHEF_WORD]");
    let (summary, tests) = (sandbox.summary("out"), sandbox.tests("out"));
    assert_eq!((tests.len(), &summary["ll_paths"]), (1, &json!(1)));
    assert_eq!(
        (&summary["ended"], &summary["exhausted"]),
        (&json!("concolic"), &json!(false))
    );
    assert_eq!(summary["pending"], summary["branches"]["forked"]);
    assert_eq!(bytes(&tests[0], "env[CHEF_WORD]"), b"xy");

    sandbox.write(
        "straight.py",
        "import chef\nchef.symbolize(b'ab', 'unused')\n",
    );
    let guest = ["--interp", "python-symbex", "--script", "straight.py"].map(String::from);
    explore(&sandbox, "straight", &guest, &["--concolic"])
        .expect(0)
        .says("Exhausted");
}

fn python(sandbox: &Sandbox, source: &str) -> [String; 4] {
    sandbox.write("program.py", source);
    ["--interp", "python-symbex", "--script", "program.py"].map(String::from)
}

#[test]
fn the_locale_encoding_is_utf8() {
    let sandbox = Sandbox::new();
    sandbox.write("text", "é\n");
    let source = "import fileinput, locale\nassert locale.getencoding() == 'UTF-8'\n\
        assert list(fileinput.input()) == ['é\\n']";
    let options = ["--sym-file", "text", "--concolic", "--", "text"];
    explore(&sandbox, "out", &python(&sandbox, source), &options).expect(0);
    assert_eq!(sandbox.tests("out")[0]["outcome"]["kind"], "ok");
    sandbox.assert_replays("out", &[]);
}

#[test]
fn an_empty_file_is_recorded() {
    let sandbox = Sandbox::new();
    sandbox.write("empty", "");
    let guest = python(&sandbox, "assert open('empty').read() == ''");
    explore(&sandbox, "out", &guest, &["--auto", "--concolic"])
        .expect(0)
        .says("file[empty] was empty");
    sandbox.write("empty", "x");
    sandbox.assert_replays("out", &[]);
    assert_reruns(&sandbox, "out");
    std::fs::remove_file(sandbox.path("empty")).unwrap();
    sandbox.assert_replays("out", &[]);
    assert_reruns(&sandbox, "out");
}

#[test]
fn a_listing_in_replay_shows_recorded_files_that_have_gone_and_new_ones() {
    let sandbox = Sandbox::new();
    for name in ["data/a", "data/kept", "data/inner/b"] {
        sandbox.write(name, "x");
    }
    let source = "\
import os
for _ in range(2):
    paths = sorted(f'{top}/{name}' for top, _, names in os.walk('data') for name in names)
    assert paths == ['data/a', 'data/inner/b', 'data/kept']
count = sum(open(path, 'rb').read() == b'z' for path in paths)
# More than one call can return.
made = [f'{number:0200}' for number in range(200)]
for name in made:
    os.mkdir('data/' + name)
assert sorted(os.listdir('data')) == [*made, 'a', 'inner', 'kept']
raise SystemExit(count)
";
    explore(&sandbox, "out", &python(&sandbox, source), &["--auto"]).expect(0);
    std::fs::remove_file(sandbox.path("data/a")).unwrap();
    std::fs::remove_dir_all(sandbox.path("data/inner")).unwrap();
    sandbox.assert_replays("out", &[]);
    assert_reruns(&sandbox, "out");
}

#[test]
fn empty_and_unread_inputs_are_named() {
    let sandbox = Sandbox::new();
    sandbox.write("unused", "x");
    let source = "import os, sys\nsys.stdin.read(), sys.argv, os.getenv('CHEF_EMPTY')";
    let options = ["--auto", "--sym-file", "unused", "--sym-env", "CHEF_WORD"];
    let mut command = command(&sandbox, "out", &python(&sandbox, source), &options);
    let ran = finish(spawn(command.args(["--", ""]).env("CHEF_EMPTY", "")));
    ran.expect(0)
        .says("stdin was empty")
        .says("--sym-stdin N")
        .says("argv[1] was empty")
        .says("--sym-arg N")
        .says("env[CHEF_EMPTY] was empty")
        .says("--sym-file unused was never opened")
        .says("no test read env[CHEF_WORD]");
    assert!(!ran.stdout.contains("asked for no input"));
    sandbox.assert_replays("out", &[]);

    let guest = python(&sandbox, "open('unused', 'rb').read()");
    let ran = finish(spawn(&mut self::command(
        &sandbox,
        "read",
        &guest,
        &options[..3],
    )));
    assert!(!ran.expect(0).stdout.contains("Note:"), "{}", ran.stdout);
}

#[test]
fn concolic_says_that_the_given_input_fails_an_assumption() {
    let sandbox = Sandbox::new();
    let python = python(
        &sandbox,
        "import chef\nchef.assume(chef.symbolize(0, 'n') > 5)",
    );
    sandbox.write(
        "t.lua",
        "local chef = require 'chef'\nchef.assume(chef.getint('n', 0) > 5)",
    );
    let lua = ["--interp", "lua-symbex", "--script", "t.lua"].map(String::from);
    for guest in [python, lua] {
        explore(&sandbox, &guest[1], &guest, &["--concolic"])
            .expect(2)
            .complains(":2: the given input fails this assumption");
    }
}

#[test]
fn the_example_divides_by_zero() {
    let sandbox = Sandbox::new();
    let example = project("examples/invoice.py");
    let guest = ["--interp", "python-symbex", "--script", &example].map(String::from);
    let options = ["--auto", "--stop-on-finding", "--", "4"];
    let mut child = spawn(&mut command(&sandbox, "out", &guest, &options));
    child.stdin.take().unwrap().write_all(b"3 x 25\n").unwrap();
    finish(child).expect(1).says("ZeroDivisionError");
}

#[test]
fn wrong_calls_name_their_cause() {
    let sandbox = Sandbox::new();
    sandbox.write("empty", "");
    sandbox.write("small", "a");
    sandbox.write("large", vec![0; (64 << 10) + 1]);
    let cases: [(&[&str], &str); 11] = [
        (
            &["--sym-file", "missing"],
            "--sym-file missing: No such file",
        ),
        (&["--sym-file", "."], "not a regular file"),
        (&["--sym-file", "empty"], "it is empty"),
        (&["--sym-file", "large"], "over 64 KiB"),
        (&["--sym-file", "small", "--sym-file", "./small"], "twice"),
        (
            &["--sym-recv", "missing"],
            "--sym-recv missing: No such file",
        ),
        (&["--sym-env", "CHEF_UNSET"], "is not set"),
        (&["--sym-env", "A=b"], "cannot be one"),
        (&["--sym-arg", "0"], "--sym-arg"),
        (&["--", "word"], "only with --auto"),
        (&["--concolic", "--max-paths", "2"], "cannot be used with"),
    ];
    for (options, cause) in cases {
        explore(&sandbox, "out", &script("reader.py"), options)
            .expect(2)
            .complains(cause);
        assert!(!sandbox.path("out").exists());
    }
    let ran = sandbox.explore_script("out", "examples/validate_email.py", &["--auto"]);
    ran.expect(2).complains("has a SymbolicTest");
}
