//! A run as the reference for another tool's inputs.

use crate::support::Sandbox;
use serde_json::{Value, json};

const SIZED: &str = "\
from chef import SymbolicTest

class Sized(SymbolicTest):
    def runTest(self):
        first = self.getString('first', 'a', max_size=3, min_size=0)
        if first.startswith('x'):
            self.assume(len(first) > 1)
        second = self.getBytes('second', b'a', max_size=2, min_size=0)
        if self.getInt('count', 0, 9, 0) == len(second):
            pass
";

fn compare(sandbox: &Sandbox, inputs: &str, code: i32) -> Value {
    sandbox.write("inputs.jsonl", inputs);
    let ran = sandbox.run(&["compare", "run", "--inputs", "inputs.jsonl", "--json"]);
    serde_json::from_str(&ran.expect(code).stdout).unwrap()
}

fn column(list: &Value, pointer: &str) -> Value {
    let rows = list.as_array().unwrap().iter();
    rows.map(|row| row.pointer(pointer).cloned()).collect()
}

#[test]
fn missed_paths_and_redundant_inputs_are_listed() {
    let sandbox = Sandbox::new();
    sandbox.explore_script("run", "examples/validate_email.py", &[]);
    let emails = [
        "abcdef",
        "abc@de",
        "a@bcde",
        "abcd@.",
        "abcd@e",
        "long@example",
    ];
    let lines = emails.map(|email| format!("{}\r\n", json!({ "email": email })));
    let result = compare(&sandbox, &format!("\u{feff}{}", lines.concat()), 1);
    assert_eq!(
        (&result["covered"], &result["paths"]),
        (&json!(3), &json!(4))
    );
    assert_eq!(
        column(&result["missed"], "/outcome/type"),
        json!(["IndexError"])
    );
    assert_eq!(column(&result["redundant"], "/number"), json!([3, 5]));
    assert_eq!(column(&result["rejected"], "/number"), json!([6]));

    let ran = sandbox.run(&["compare", "run", "--inputs", "inputs.jsonl"]);
    ran.expect(1).says("IndexError at validate_email.py:26");
    ran.says(r#"input 5: email = "abcd@e": the same path as input 2"#);

    let own = compare(&sandbox, &sandbox.read("run/tests.jsonl"), 0);
    assert_eq!(
        (&own["covered"], &own["redundant"]),
        (&json!(4), &json!([]))
    );
}

#[test]
fn inputs_of_any_allowed_size_are_followed_and_others_are_explained() {
    let sandbox = Sandbox::new();
    sandbox.write("sized.py", SIZED);
    let guest = ["--interp", "python-symbex", "--script", "sized.py"];
    sandbox.explore("run", &[&guest[..], &["--max-paths", "1"]].concat());
    let inputs = json!([
        {"first": "abc", "second": "", "count": 5},
        {"first": "", "second": {"bytes": "ff00"}, "count": 2},
        {"first": "abcd", "second": "", "count": 0},
        {"first": "x", "second": "", "count": 0},
        {"first": "", "second": "", "count": 10},
        {"first": "", "count": 0},
    ]);
    let result = compare(&sandbox, &inputs.to_string(), 0);
    assert_eq!(column(&result["beyond"], "/number"), json!([2]));
    let ruled_out = "an assumption or a bound of the test rules it out";
    let reasons = [
        "`first` has the wrong type or size",
        ruled_out,
        ruled_out,
        "there is no value for `second`",
    ];
    assert_eq!(column(&result["rejected"], "/reason"), json!(reasons));
    assert_eq!(result["exhausted"], false);
}

#[test]
fn a_finding_is_missed_by_an_input_with_an_expected_error_on_its_path() {
    let sandbox = Sandbox::new();
    let script = r#"require("chef").test("q", function(t) error("bad " .. t:getstring("s", "a")) end,
        { expected = "bad a" })"#;
    sandbox.write("q.lua", script);
    sandbox.explore("run", &["--interp", "lua-symbex", "--script", "q.lua"]);
    let result = compare(&sandbox, r#"{"s": "a"}"#, 1);
    assert_eq!(column(&result["missed"], "/finding"), json!([true]));
}

#[test]
fn a_file_that_holds_no_inputs_is_refused() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("tests/programs/needless_forks.c");
    sandbox.explore("run", &["--binary", program]);
    for (content, complaint) in [
        ("", "it holds none"),
        ("{}\n{bytes}", "line 2"),
        ("{}\n\"abc\"", "in input 2: expected an object"),
        (r#"{"bytes": null}"#, "the input `bytes` is no text"),
    ] {
        sandbox.write("inputs.jsonl", content);
        let ran = sandbox.run(&["compare", "run", "--inputs", "inputs.jsonl"]);
        ran.expect(2).complains(complaint);
    }
}
