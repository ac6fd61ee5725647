//! Lua programs from end to end: the examples, each way to end, each kind of input, and C modules.

use crate::support::{Ran, Sandbox, project};
use serde_json::{Value, json};
use std::collections::BTreeSet;

/// The full build of each version.
pub const VERSIONS: [(&str, &str); 2] = [("lua-symbex", "5.4"), ("lua5.2-symbex", "5.2")];
/// With these, a hang takes little time to find and to replay.
pub const SHORT_PATHS: [&str; 2] = ["--path-instructions", "3000000"];
pub const SHORT_TIMEOUT: [&str; 2] = ["--timeout", "2"];

/// Explores a script of the project into the folder `run`.
pub fn explore(interp: &str, script: &str, options: &[&str]) -> (Sandbox, Ran) {
    let sandbox = Sandbox::new();
    let guest = ["--interp", interp, "--script", &project(script)];
    let ran = sandbox.explore("run", &[&guest, options].concat());
    (sandbox, ran)
}

/// For a script with findings, all of which must hold on the vanilla build.
pub fn exhaust(interp: &str, script: &str, options: &[&str]) -> Sandbox {
    let (sandbox, ran) = explore(interp, script, options);
    ran.expect(1).says("Exhausted: every behaviour");
    for doubt in ["diverge", "confirm"] {
        assert!(!ran.stdout.contains(doubt), "{}", ran.stdout);
    }
    sandbox.assert_replays("run", &[]);
    sandbox
}

fn text_of(test: &Value) -> Vec<u8> {
    hex::decode(test["inputs"]["text"]["bytes"].as_str().unwrap()).unwrap()
}

/// The number in the example's list of paths.
fn derived_version_path(text: &[u8]) -> u32 {
    let is_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    match String::from_utf8_lossy(text).split_once('.') {
        Some((major, minor)) if !major.is_empty() && is_digits(major) && is_digits(minor) => {
            minor.parse().map_or(2, |n: u32| if n > 63 { 3 } else { 4 })
        }
        _ => 1,
    }
}

#[test]
fn parse_version_has_its_four_paths() {
    for (interp, _) in VERSIONS {
        let sandbox = exhaust(interp, "examples/parse_version.lua", &[]);
        let mut paths = Vec::new();
        for test in sandbox.tests("run") {
            let path = derived_version_path(&text_of(&test));
            assert_eq!(test["finding"], path == 2);
            assert_eq!(test["outcome"]["kind"] == "ok", path == 4);
            paths.push(path);
        }
        paths.sort();
        assert_eq!(paths, [1, 2, 3, 4], "{interp}");
    }
}

#[test]
fn a_script_for_the_original_chef_is_one_test_on_every_build() {
    for interp in ["lua-base", "lua-ptr", "lua-hash", "lua-symbex"] {
        let sandbox = exhaust(interp, "examples/paging.lua", &[]);
        assert_eq!(sandbox.tests("run").len(), 4);
        let [finding] = &sandbox.findings("run")[..] else {
            panic!("one path fails");
        };
        assert_eq!(finding["test"], "paging");
        assert_eq!(finding["inputs"]["items"].as_i64().unwrap() % 16, 0);
    }
}

#[test]
fn an_unclosed_comment_hangs_the_json_parser() {
    for (interp, _) in VERSIONS {
        let options = [&SHORT_PATHS[..], &["--stop-on-finding"]].concat();
        let (sandbox, ran) = explore(interp, "examples/json_comments.lua", &options);
        ran.expect(1);
        let finding = &sandbox.findings("run")[0];
        let hang = json!({"kind": "hang", "location": "json_comments.lua:38"});
        assert_eq!(finding["outcome"], hang);
        assert!(text_of(finding).windows(2).any(|pair| pair == b"/*"));
        sandbox.assert_replays("run", &SHORT_TIMEOUT);
    }
}

#[test]
fn each_ending_has_its_type_line_and_message() {
    // By choice: the type, the line, the start of the message, and whether it is a finding.
    let endings = [
        None,
        Some(("error", 20, "plain", true)),
        Some(("error", 21, "documented", false)),
        Some(("error", 22, "bare \u{fffd}\u{fffd} €", true)),
        Some(("error", 11, "not my fault", true)),
        Some(("runtime error", 24, "attempt to get length", true)),
        Some(("bad argument", 25, "bad argument #1 to 'rep'", true)),
        Some(("Failure", 26, "code 7", true)),
        Some(("table error", 27, "in a field", true)),
        Some(("table error", 28, "a table with no message", false)),
        Some(("nil error", 29, "nil", true)),
        Some(("error", 32, "in a coroutine", true)),
        Some(("error", 37, "raised twice", true)),
        Some(("error", 41, "in a chunk", true)),
        Some(("stack overflow", 15, "stack overflow", true)),
        None,
        Some(("exit", 44, "exit status 3", true)),
    ];
    for (interp, _) in VERSIONS {
        let mut tests = exhaust(interp, "tests/scripts/lua/outcomes.lua", &[]).tests("run");
        tests.sort_by_key(|test| test["inputs"]["choice"].as_u64());
        assert_eq!(tests.len(), endings.len());
        for (test, ending) in tests.iter().zip(endings) {
            let outcome = &test["outcome"];
            let Some((type_name, line, message, is_finding)) = ending else {
                assert_eq!(*outcome, json!({"kind": "ok"}));
                continue;
            };
            assert_eq!(outcome["type"], type_name);
            assert_eq!(outcome["location"], format!("outcomes.lua:{line}"));
            let text = outcome["message"].as_str().unwrap();
            assert!(text.starts_with(message), "{test}");
            assert_eq!(test["finding"], is_finding, "{test}");
        }
    }
}

#[test]
fn each_kind_of_input_is_solved_and_recorded() {
    for (interp, _) in VERSIONS {
        let findings = exhaust(interp, "tests/scripts/lua/values.lua", &[]).findings("run");
        assert_eq!(findings.len(), 3);
        let with = |message: &str| {
            let has_it = |test: &&Value| test["outcome"]["message"] == message;
            findings.iter().find(has_it).unwrap()
        };
        let inputs = json!({
            "text": {"bytes": "ff00"}, "n": 200, "n#2": -70000,
            "float": {"float": "0x1.4p+1"}, "flag": true,
        });
        assert_eq!(with("found")["inputs"], inputs);
        assert_eq!(with("found")["log"], json!(["all five"]));
        assert_eq!(with("minus infinity")["inputs"]["float"]["float"], "-inf");
        assert_eq!(with("nan")["test"], "odd floats");
    }
}

#[test]
fn no_finding_is_lost_when_the_input_decides_what_is_expected() {
    let script = "tests/scripts/lua/quoted_input.lua";
    for (interp, _) in VERSIONS {
        let tests = exhaust(interp, script, &[]).tests("run");
        for name in ["plain", "pattern", "anchored", "object", "whole"] {
            let own = tests.iter().filter(|test| test["test"] == name);
            let mut verdicts = Vec::from_iter(own.map(|test| test["finding"] == true));
            verdicts.sort();
            assert_eq!(verdicts, [false, true], "{name} on {interp}");
        }
        let (sandbox, ran) = explore(interp, script, &["--test", "always"]);
        ran.expect(0);
        assert_eq!(sandbox.summary("run")["ll_paths"], 1, "no need to fork");
    }
}

#[test]
fn debians_c_modules_run_symbolically() {
    for (interp, version) in VERSIONS {
        let modules = format!("/usr/lib/x86_64-linux-gnu/lua/{version}");
        let script = "tests/scripts/lua/c_modules.lua";
        let findings = exhaust(interp, script, &["--path", &modules]).findings("run");
        let texts = BTreeSet::from_iter(findings.iter().map(text_of));
        assert_eq!(texts, [b"\\b".to_vec(), b"id=7".to_vec()].into());
    }
}
