//! Lua outcomes that depend on loaded chunks, hooks, numbers as text, and the library's own frames.

use crate::lua::{VERSIONS, exhaust, explore};
use crate::support::Sandbox;
use serde_json::Value;

fn named<'a>(tests: &'a [Value], name: &str) -> &'a Value {
    let found = tests.iter().find(|test| test["test"] == name);
    found.unwrap_or_else(|| panic!("{name} is not among {tests:?}"))
}

#[test]
fn loaded_functions_that_differ_only_in_a_constant_are_different_code() {
    let source = r#"
        local functions = {}
        for index, value in ipairs({ "'x'", "'y'", "0.25", "0.75" }) do
          functions[index] = load("return " .. value)
        end
        require("chef").test("calls", function(t) functions[t:getint("n", 1, 4, 1)]() end)"#;
    let sandbox = Sandbox::new();
    sandbox.write("calls.lua", source);
    for (interp, _) in VERSIONS {
        let ran = sandbox.explore(interp, &["--interp", interp, "--script", "calls.lua"]);
        ran.expect(0).says("Exhausted: every behaviour");
        assert_eq!(sandbox.tests(interp).len(), 4);
    }
}

#[test]
fn an_integer_as_text_forks_only_on_its_sign_and_length() {
    let answers = [
        ("tostring", -123),
        ("concatenation", 4096),
        ("string", -70),
        ("padded", -89),
        ("left", 57),
        ("zero", 0),
        ("hexadecimal", 0x2af9 - 9999),
        ("octal", 0o17 - 9999),
    ];
    for (interp, _) in VERSIONS {
        let sandbox = exhaust(interp, "tests/scripts/lua/integers.lua", &[]);
        let findings = sandbox.findings("run");
        for (name, answer) in answers {
            assert_eq!(named(&findings, name)["inputs"]["n"], answer);
        }
        let paths = sandbox.summary("run")["ll_paths"].as_u64().unwrap();
        assert!(paths <= 10 * answers.len() as u64, "{paths} on {interp}");
    }
}

#[test]
fn no_chunk_name_is_part_of_a_message_and_the_library_has_no_path() {
    for (interp, _) in VERSIONS {
        let findings = exhaust(interp, "tests/scripts/lua/chunks.lua", &[]).findings("run");
        assert_eq!(findings.len(), 6, "{findings:?}");
        let outcome = |name| &named(&findings, name)["outcome"];
        for name in ["unnamed", "named", "raised again", "symbolic name"] {
            assert_eq!(outcome(name)["type"], "runtime error", "{name}");
        }
        let traceback = outcome("traceback")["message"].as_str().unwrap();
        assert!(traceback.contains("\t[chef]/runner.lua:"), "{traceback}");
        assert_eq!(outcome("exit")["type"], "bad argument");
        assert_eq!(outcome("exit")["location"], "chunks.lua:31");
    }
}

#[test]
fn a_script_of_any_name_has_its_positions_stripped() {
    let sandbox = Sandbox::new();
    sandbox.write("tool", "local n = symbex.symint(0)\nreturn n.x");
    let ran = sandbox.explore("run", &["--interp", "lua-symbex", "--script", "tool"]);
    ran.expect(1);
    let outcome = &sandbox.findings("run")[0]["outcome"];
    assert_eq!(outcome["type"], "runtime error");
    assert_eq!(outcome["location"], "tool:2");
}

#[test]
fn a_hook_that_raises_is_a_finding_and_ends_with_its_test() {
    for (interp, _) in VERSIONS {
        let tests = exhaust(interp, "tests/scripts/lua/hooks.lua", &[]).tests("run");
        assert_eq!(tests.len(), 6);
        for test in tests {
            assert_eq!(test["finding"], test["inputs"]["is_endless"], "{test}");
            if test["finding"] == true {
                assert_eq!(test["outcome"]["message"], "too many steps");
            }
        }
    }
}

#[test]
fn an_error_that_escapes_the_library_is_a_finding() {
    let source = r#"require("chef").test("breaks", function()
          require("chef.messages").type_of = nil
          error("lost")
        end)"#;
    let sandbox = Sandbox::new();
    sandbox.write("my.lua", source);
    let ran = sandbox.explore("run", &["--interp", "lua-symbex", "--script", "my.lua"]);
    ran.expect(1);
    let outcome = &sandbox.findings("run")[0]["outcome"];
    assert_eq!(outcome["type"], "error in the chef library");
    sandbox.assert_replays("run", &[]);
}

#[test]
fn a_build_without_log_pc_refuses_to_explore() {
    for interp in ["lua-vanilla", "lua5.2-vanilla"] {
        let (_sandbox, ran) = explore(interp, "examples/paging.lua", &[]);
        ran.expect(2).complains("is not instrumented");
    }
}

#[test]
fn an_error_is_placed_in_a_file_whose_name_is_symbolic() {
    let source = r#"require("chef").test("named", function(t)
          load("error 'no'", "@" .. t:getstring("name", "ab"))()
        end, { expected = "other" })"#;
    let sandbox = Sandbox::new();
    sandbox.write("my.lua", source);
    let ran = sandbox.explore("run", &["--interp", "lua-symbex", "--script", "my.lua"]);
    ran.expect(1).says("error at ab:1: no");
    sandbox.assert_replays("run", &[]);
}
