//! The kinds of input, their sizes, and assumptions that nothing passes.

use crate::support::{Ran, Sandbox};
use serde_json::{Value, json};

fn explore(sandbox: &Sandbox, file: &str, source: &str, options: &[&str]) -> Ran {
    sandbox.write(file, source);
    let interp = match file.ends_with(".lua") {
        true => "lua-symbex",
        false => "python-symbex",
    };
    let guest = ["--interp", interp, "--script", file];
    sandbox.explore(&format!("{file}.run"), &[&guest, options].concat())
}

#[test]
fn each_kind_is_found_written_confirmed_replayed_and_compared() {
    let sandbox = Sandbox::new();
    let ran = sandbox.explore_script("run", "tests/scripts/kinds.py", &[]);
    ran.expect(1).says("4 findings").says("Exhausted: every");
    ran.says(r#"v#2 = [(-9223372036854775808, "\ud800"), {(1, b"k"): True, "s": None}, [], 3.0]"#);
    assert!(!ran.stdout.contains("not confirmed"));

    let findings = sandbox.findings("run");
    let of = |name| findings.iter().find(|test| test["test"] == name).unwrap();
    assert_eq!(of("Float")["inputs"]["number"], json!({"float": "-0x0p+0"}));
    assert_eq!(of("Bool")["inputs"], json!({"flag": false}));
    assert_eq!(of("Bool").get("portable_inputs"), None);
    let huge = ((chef_engine::BigInt::from(-1) << 299_u32) - 1_u8).to_string();
    assert_eq!(of("Huge")["inputs"]["number"].to_string(), huge);
    assert_eq!(of("Huge")["portable_inputs"]["number"]["int"], huge);
    let nested = json!([
        {"tuple": [i64::MIN, {"code_points": [0xd800]}]},
        {"dict": [[{"tuple": [1, {"bytes": "6b"}]}, true], ["s", null]]},
        [],
        {"float": "0x1.8p+1"},
    ]);
    let inputs = json!({"v": {"tuple": []}, "v#2": nested});
    assert_eq!(of("Nested")["inputs"], inputs);
    assert_eq!(of("Nested")["log"], json!(["[True, False, False, True]"]));
    sandbox.assert_replays("run", &[]);
    sandbox
        .run(&["compare", "run", "--inputs", "run/tests.jsonl"])
        .expect(0);

    let misshapen = json!({"test": "Nested", "inputs": {"v": [], "v#2": nested}});
    sandbox.write("other.jsonl", misshapen.to_string());
    let ran = sandbox.run(&["compare", "run", "--inputs", "other.jsonl"]);
    ran.says("`v` has the wrong type or size");
}

#[test]
fn text_is_canonical_in_each_width() {
    let sandbox = Sandbox::new();
    let source = r#"
import chef
text = chef.symbolize("éé", "text")
if text == "ba": raise KeyError
if text == "a\xff": raise KeyError
if text == "a\udfff": raise KeyError
if text == "a\U0010ffff": raise KeyError
assert max(text) <= "\U0010ffff" and text.isascii() == (max(text) < "\x80")
"#;
    let ran = explore(&sandbox, "t.py", source, &[]);
    ran.expect(1).says("4 findings").says("Exhausted: every");
    assert!(!ran.stdout.contains("AssertionError"));
    sandbox.assert_replays("t.py.run", &[]);
}

#[test]
fn sizes_come_in_rising_order_after_the_default() {
    let sandbox = Sandbox::new();
    let python = "from chef import symbex\nfor _ in symbex.symsequence(b'abc', 's', 300, 1): pass";
    let lua = "for _ = 1, #require('chef').getstring('s', 'abc', 300, 1) do end";
    for (file, source) in [("t.py", python), ("t.lua", lua)] {
        explore(&sandbox, file, source, &[]).expect(0);
        let size = |test: &Value| test["inputs"]["s"]["bytes"].as_str().unwrap().len() / 2;
        let sizes = Vec::from_iter(sandbox.tests(&format!("{file}.run")).iter().map(size));
        assert_eq!(sizes, Vec::from_iter([3, 1, 2].into_iter().chain(4..=300)));
    }
}

#[test]
fn short_sizes_are_finished_before_long_ones_take_the_work() {
    let sandbox = Sandbox::new();
    let source =
        "import chef\nfor c in chef.symbex.symsequence('', 's', 1000):\n if c == 'x': c *= 2";
    explore(&sandbox, "t.py", source, &["--max-paths", "500"]).expect(0);
    let size = |test: &Value| test["inputs"]["s"].as_str().unwrap().len();
    let sizes = Vec::from_iter(sandbox.tests("t.py.run").iter().map(size));
    assert_eq!(sizes.iter().filter(|&&size| size <= 3).count(), 15);
    assert!(sizes.iter().all(|&size| size < 30), "{sizes:?}");
}

#[test]
fn an_impossible_assumption_is_an_error_that_names_its_line_and_inputs() {
    let sandbox = Sandbox::new();
    let python = "import chef\na, b = chef.symbolize([0, 0], 'v')\nchef.assume(a > 5)\n\
        chef.assume(a < 3)\n";
    let lua = "local chef = require 'chef'\nlocal a, b = chef.getint('a', 0), chef.getint('b', 0)\n\
        chef.assume(a > 5)\nchef.assume(a < 3)\n";
    for (file, source, input) in [("t.py", python, "v[0]"), ("t.lua", lua, "a")] {
        let ran = explore(&sandbox, file, source, &["--jobs", "2"]);
        let message = format!("{file}:4: no value of `{input}` passes this assumption of t\n");
        ran.expect(2).complains(&message).says("Not exhausted");
        let summary = sandbox.summary(&format!("{file}.run"));
        assert_eq!(summary["exhausted"], false);
        let place = format!("{file}:4");
        let unmet = json!([{"test": "t", "place": place, "inputs": [input], "blocks_test": true}]);
        assert_eq!(summary["unmet_assumptions"], unmet);
    }
}

#[test]
fn an_assumption_is_judged_for_each_test() {
    let sandbox = Sandbox::new();
    let source = "\
from chef import SymbolicTest
class Passes(SymbolicTest):
    limit = 10
    def runTest(self):
        n = self.getInt('n', 0, self.limit, 0)
        self.assume(n > 7)
class Blocked(Passes):
    limit = 5
class Partly(SymbolicTest):
    def runTest(self):
        if self.getBool('b', True):
            self.assume(False)
";
    let ran = explore(&sandbox, "t.py", source, &[]);
    ran.expect(2).says("Not exhausted");
    ran.complains("error: t.py:6: no value of `n` passes this assumption of Blocked\n");
    ran.says("Note: t.py:12: no value of `b` passes this assumption of Partly.");
    let ran = explore(&sandbox, "u.py", source, &["--test", "Passes"]);
    assert!(!ran.expect(0).stdout.contains("assumption"));
}

#[test]
fn a_script_for_the_original_chef_runs() {
    let sandbox = Sandbox::new();
    let ran = sandbox.explore_script("run", "tests/scripts/original.py", &[]);
    ran.expect(1).says("1 finding").says("Exhausted: every");
    ran.says("KilledState at original.py:17: too many (status 2)");
    assert_eq!(
        sandbox.findings("run")[0]["inputs"],
        json!({"word": "ab", "count": 9})
    );
    sandbox.assert_replays("run", &[]);
}

#[test]
fn a_native_program_nests_its_inputs() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("tests/programs/nested.c");
    sandbox.explore("run", &["--binary", program]).expect(1);
    let inputs = json!({"range": {"dict": [["ends", {"tuple": [-128, 127]}]]}});
    assert_eq!(sandbox.findings("run")[0]["inputs"], inputs);
    sandbox.assert_replays("run", &[]);
}
