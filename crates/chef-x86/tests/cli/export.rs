//! `export`: what it writes goes through real pytest, busted and an XML parser.

use crate::support::{Ran, Sandbox, finish, project, spawn};
use crate::venvs::Venv;
use serde_json::{Value, json};
use std::fs;
use std::path::Path;
use std::process::Command;

const SHORT_HANGS: [&str; 2] = ["--path-instructions", "3000000"];

/// A sandbox with a copy of a folder of `tests/keeping` in `place`.
pub fn sandbox_with(folder: &str, place: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let source = project(&format!("tests/keeping/{folder}/."));
    let mut copy = Command::new("cp");
    finish(spawn(copy.args(["-r", &source]).arg(sandbox.path(place)))).expect(0);
    sandbox
}

/// In an environment that has nothing of ours.
pub fn pytest(folder: &Path) -> Command {
    let mut command = Command::new(Venv::with("tests/keeping/pytest.txt").python());
    command.args(["-P", "-m", "pytest", "-q", "-W", "error"]);
    command.env_clear().current_dir(folder);
    command
}

/// The cases of a JUnit file as Python's parser reads it: `[class, name, tag, message, text]`.
pub fn junit_cases(file: &Path) -> Vec<[String; 5]> {
    const READER: &str = "import json, sys, xml.etree.ElementTree as xml
root = xml.parse(sys.argv[1]).getroot()
for suite in root:
    assert int(suite.get('tests')) == len(suite.findall('testcase'))
    assert int(suite.get('failures')) == len(suite.findall('testcase/failure'))
def row(case):
    part = next((it for it in case if it.tag != 'properties'), xml.Element('none'))
    return case.get('classname'), case.get('name'), part.tag, part.get('message', ''), part.text or ''
print(json.dumps([*map(row, root.iter('testcase'))]))";
    let ran = finish(spawn(
        Command::new("python3").args(["-c", READER]).arg(file),
    ));
    serde_json::from_str(&ran.expect(0).stdout).unwrap()
}

fn export(sandbox: &Sandbox, run: &str, format: &str, to: &str, options: &[&str]) -> Ran {
    let args = [
        "export",
        run,
        "--format",
        format,
        "--to",
        to,
        "--timeout",
        "1",
    ];
    sandbox.run(&[&args, options].concat())
}

fn explore_function(sandbox: &Sandbox, name: &str, options: &[&str]) -> Ran {
    let function = format!("subjects:{name}");
    let args = ["--function", &function, "--path", "lib"];
    sandbox.explore(&format!("runs/{name}"), &[&args, options].concat())
}

/// Leaves only what would be committed, in another place.
fn check_out(sandbox: &Sandbox) -> std::path::PathBuf {
    let clone = sandbox.path("clone");
    fs::create_dir(&clone).unwrap();
    for folder in ["lib", "tests"] {
        fs::rename(sandbox.path(folder), clone.join(folder)).unwrap();
    }
    fs::remove_dir_all(sandbox.path("runs")).unwrap();
    clone
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

#[test]
fn a_function_gives_direct_calls_and_a_fix_is_noticed() {
    let sandbox = sandbox_with("python", "lib");
    let options = [
        "--max-size",
        "3",
        "--ascii",
        "--expect",
        "subjects.FieldError",
    ];
    explore_function(&sandbox, "fields", &options).expect(1);
    export(&sandbox, "runs/fields", "pytest", "tests/all.py", &[]).expect(0);
    let minimal = export(&sandbox, "runs/fields", "pytest", "tests", &["--minimal"]);
    minimal
        .expect(0)
        .says("Kept 4 of")
        .says("no smaller set does");
    let written = sandbox.read("tests/test_fields.py");
    let parts = [
        "assert subjects.fields(\"a,b\") == [\"a\", \"b\"]",
        "with pytest.raises(subjects.FieldError):\n        subjects.fields(\"!\")",
        "raises=IndexError",
    ];
    assert_has(&written, &parts);
    assert_eq!(fs::read_dir(sandbox.path("tests")).unwrap().count(), 2);

    let clone = check_out(&sandbox);
    let run = |file: &str| finish(spawn(pytest(&clone).arg(file)));
    run("tests/all.py").expect(0).says("1 xfailed");
    run("tests").expect(0).says("3 passed, 1 xfailed");
    let source = sandbox.read("clone/lib/subjects.py");
    let fixed = source.replace("return [line[2]]", "raise FieldError('too short')");
    sandbox.write("clone/lib/subjects.py", fixed);
    run("tests").expect(1).says("[XPASS(strict)]");
}

#[test]
fn only_faithful_results_are_asserted_and_nothing_ends_pytest() {
    let sandbox = sandbox_with("python", "lib");
    for (name, status) in [("results", 0), ("unordered", 0), ("wild", 1)] {
        let options = [&SHORT_HANGS[..], &["--int-bits", "8"]].concat();
        explore_function(&sandbox, name, &options).expect(status);
        export(&sandbox, &format!("runs/{name}"), "pytest", "tests", &[]).expect(0);
    }
    let parts = [
        "assert subjects.results(1) == subjects.Point(x=3, is_far=False)",
        "assert repr(subjects.results(2)) == \"[nan, -0.0]\"",
        "assert subjects.results(3) == (",
        ":\n    subjects.results(4)\n",
        ":\n    subjects.results(5)\n",
        ":\n    subjects.results(6)\n",
        "subjects.results(7), 1000)) == [\"a\", \"b\"]",
        "pytest.raises(SystemExit)",
    ];
    assert_has(&sandbox.read("tests/test_results.py"), &parts);
    assert!(
        !sandbox
            .read("tests/test_unordered.py")
            .contains("    assert")
    );
    let parts = [
        "raises=Crashed",
        "raises=Hung",
        "raises=Interrupted",
        "pytest.raises(Exited)",
    ];
    assert_has(&sandbox.read("tests/test_wild.py"), &parts);

    let clone = check_out(&sandbox);
    let ran = finish(spawn(&mut pytest(&clone)));
    ran.expect(0).says("15 passed, 3 xfailed");
    assert!(!clone.join("litter").exists());
}

#[test]
fn scripts_of_every_kind_run_without_chef_on_both_pythons() {
    let sandbox = sandbox_with("python", "lib");
    let runs: [(&str, &[&str]); 4] = [
        (
            "awkward",
            &[
                "--script",
                "lib/awkward.py",
                "--max-paths",
                "40",
                "--no-shrink",
            ],
        ),
        (
            "plain",
            &["--script", "lib/plain.py", "--interp", "python3.13-symbex"],
        ),
        ("fuzz", &["--script", "lib/fuzz.py", "--max-size", "2"]),
        (
            "diff",
            &["--path", "lib", "subjects:old_sign", "subjects:new_sign"],
        ),
    ];
    for (name, args) in runs {
        let run = format!("runs/{name}");
        let command: &[&str] = if name == "diff" { &["diff"] } else { &[] };
        let common = ["--out", &run, "--jobs", "1", "--time", "10m"];
        sandbox.run(&[command, &common, args].concat()).expect(1);
        export(
            &sandbox,
            &run,
            "pytest",
            &format!("tests/test_{name}.py"),
            &[],
        )
        .expect(0);
    }
    let written = sandbox.read("tests/test_awkward.py");
    assert_has(
        &written,
        &[
            "pytest.raises(script.module.Documented)",
            "raises=LookupError",
        ],
    );
    assert!(!written.contains(['\0', '\x1b', '\r', '\u{202e}', '\u{2028}']));

    export(&sandbox, "runs/awkward", "junit", "junit.xml", &[]).expect(0);
    let cases = junit_cases(&sandbox.path("junit.xml"));
    assert_eq!(cases.len(), sandbox.tests("runs/awkward").len());
    let [class, _, _, message, text] = cases.iter().find(|it| it[2] == "failure").unwrap();
    assert_eq!(class, "awkward.Fi\"nd'ing]]>\\u202e<");
    assert_has(message, &["Odd\"']]>", "]]>&<\\\\n\\r\\x00\\x1b[2J"]);
    assert_has(
        text,
        &["\\ud83d\\ude00😀", "float(\"-nan\"), -0.0", "\\xfe\\xff\""],
    );

    // Another project's package of that name must not get in the way.
    sandbox.write(
        "tests/conftest.py",
        "import sys\nsys.modules['chef'] = sys\n",
    );
    let clone = check_out(&sandbox);
    finish(spawn(&mut pytest(&clone)))
        .expect(0)
        .says(" 4 xfailed");
    let newer = sandbox.run(&["interp", "path", "python3.13-vanilla"]);
    let mut newer = Command::new(newer.expect(0).stdout.trim_end());
    newer.args(["-P", "-m", "pytest", "--import-mode=importlib"]);
    newer.env(
        "PYTHONPATH",
        Venv::with("tests/keeping/pytest.txt").site_packages(),
    );
    finish(spawn(newer.current_dir(&clone)))
        .expect(0)
        .says(" 4 xfailed");
}

#[test]
fn busted_runs_the_tests_on_both_luas_and_notices_a_fix() {
    for (interp, lua) in [("lua-symbex", "lua5.4"), ("lua5.2-symbex", "lua5.2")] {
        let sandbox = sandbox_with("lua", "lib");
        for name in ["reading", "awkward"] {
            let (run, script) = (format!("runs/{name}"), format!("lib/{name}.lua"));
            let args = [
                "--interp",
                interp,
                "--script",
                &script,
                "--max-paths",
                "20",
                "--no-shrink",
            ];
            sandbox
                .explore(&run, &[&args[..], &SHORT_HANGS].concat())
                .expect(1);
            export(&sandbox, &run, "busted", "tests", &[]).expect(0);
        }
        let wrong = export(&sandbox, "runs/reading", "pytest", "tests", &[]);
        wrong.expect(2).complains("--format pytest is for Python");
        assert!(sandbox.read("tests/awkward_spec.lua").is_ascii());

        let clone = check_out(&sandbox);
        let busted = || {
            let mut command = Command::new(lua);
            command.args(["/usr/bin/busted", "--output", "plainTerminal", "tests"]);
            finish(spawn(command.current_dir(&clone)))
        };
        busted()
            .expect(0)
            .says("3 successes / 0 failures / 0 errors / 5 pending");
        let source = sandbox.read("clone/lib/reader.lua");
        let fixed = source.replace("return text .. nil", "error('a bang')");
        sandbox.write("clone/lib/reader.lua", fixed.replace("lower", "upper"));
        let ran = busted();
        ran.expect(1)
            .says("3 pending")
            .says("this finding is fixed");
    }
}

/// A run folder with a finding whose shortest input is `!`.
fn recorded_run(sandbox: &Sandbox, inputs: &[Value]) {
    sandbox.write("script.py", "");
    let summary = json!({"format": 1, "interp": "python-symbex", "script": "../script.py",
        "module_paths": [], "ended": "time"});
    sandbox.write("run/summary.json", summary.to_string());
    let outcome = json!({"kind": "exception", "type": "KeyError", "location": "a.py:1"});
    let test = |(id, inputs): (u64, &Value)| {
        let outcome = if id == 1 {
            outcome.clone()
        } else {
            json!({"kind": "ok"})
        };
        json!({"id": id, "test": "T", "inputs": inputs, "hl_path": "0", "time_s": 0,
            "finding": id == 1, "outcome": outcome})
    };
    sandbox.write_tests("run", &Vec::from_iter((1..).zip(inputs).map(test)));
    let finding = json!({"number": 1, "id": 1, "test": "T", "tests": 1, "outcome": outcome, "inputs": {"x": "!"},
        "traceback": "the traceback", "command": "the command"});
    sandbox.write(
        "run/findings.json",
        json!({"format": 1, "findings": [finding]}).to_string(),
    );
}

#[test]
fn a_corpus_has_each_input_once_under_its_hash() {
    let sandbox = Sandbox::new();
    let values = [
        json!("abc"),
        json!({"bytes": "616263"}),
        json!({"code_points": [0xe9, 0xd800]}),
    ];
    recorded_run(&sandbox, &values.map(|value| json!({"x": value, "n": 1})));
    let corpus = |options: &[&str]| export(&sandbox, "run", "corpus", "corpus", options);
    corpus(&[])
        .expect(2)
        .complains("has x, n; choose one with --input");
    corpus(&["--input", "n"]).expect(2).complains("is neither");
    corpus(&["--input", "y"])
        .expect(2)
        .complains("there are n, x");
    assert!(!sandbox.path("corpus").exists());

    corpus(&["--input", "x"]).expect(0).says("Wrote 3 inputs");
    assert_eq!(
        sandbox.read("corpus/a9993e364706816aba3e25717850c26c9cd0d89d"),
        "abc"
    );
    let files = fs::read_dir(sandbox.path("corpus")).unwrap();
    let mut contents = Vec::from_iter(files.map(|file| fs::read(file.unwrap().path()).unwrap()));
    contents.sort();
    assert_eq!(contents, [&b"!"[..], b"abc", b"\xc3\xa9\xed\xa0\x80"]);
}

#[test]
fn junit_has_the_shortest_input_and_replaces_no_file_unasked() {
    let sandbox = Sandbox::new();
    recorded_run(&sandbox, &[json!({"x": "long"}), json!({"x": "fine"})]);
    sandbox.write("out.xml", "mine");
    let junit = |options: &[&str]| export(&sandbox, "run", "junit", "out.xml", options);
    junit(&[]).expect(2).complains("pass --force");
    assert_eq!(sandbox.read("out.xml"), "mine");
    junit(&["--force"]).expect(0).says("2 tests with 1 failure");
    junit(&[]).expect(0);
    let text = "x = \"!\"\nthe traceback\nthe command";
    let failure = [
        "script.T",
        "finding 1",
        "failure",
        "KeyError at a.py:1",
        text,
    ];
    assert_eq!(junit_cases(&sandbox.path("out.xml"))[0], failure);

    // As a run that was killed leaves its folder.
    fs::remove_file(sandbox.path("run/findings.json")).unwrap();
    let summary = sandbox.read("run/summary.json").replace("\"time\"", "null");
    sandbox.write("run/summary.json", summary);
    junit(&["--force"]).expect(0);
    let cases = junit_cases(&sandbox.path("out.xml"));
    assert_eq!((&*cases[0][4], &*cases[2][2]), ("x = \"long\"", "error"));
    junit(&["--test", "U"]).expect(2).complains("it has T");
}
