//! `--merge`, on the `echo` example and within an interpreter.

use crate::support::Sandbox;
use std::collections::BTreeSet;

#[test]
fn merging_exhausts_an_echo_of_billions_of_paths_and_its_tests_replay() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("examples/echo.c");
    for mode in ["static", "dynamic", "everything"] {
        let ran = sandbox.explore(
            mode,
            &[
                "--binary", program, "--merge", mode, "--jobs", "2", "--", "14", "4",
            ],
        );
        ran.expect(0)
            .says("Exhausted: every outcome")
            .says("Merged: the tests stand for");
        let summary = sandbox.summary(mode);
        assert_eq!(summary["merge"], mode);
        assert!(summary["ll_paths"].as_u64() < Some(200), "{summary}");
        assert!(summary["merged"]["multiplicity"].as_f64() > Some(5_f64.powi(14)));
        sandbox.assert_replays(mode, &[]);
        sandbox.run(&["explain", mode, "2"]).expect(0);
    }
}

const SCRIPT: &str = "\
from chef import SymbolicTest

class Test(SymbolicTest):
    def runTest(self):
        s = self.getString('s', '\\0' * LENGTH)
        if s.swapcase()[:2] == 'aB':
            raise KeyError
        if s.isalnum():
            return s.title()
";

#[test]
fn an_interpreter_has_the_same_high_level_paths_in_every_mode() {
    let sandbox = Sandbox::new();
    let explore = |mode: &str, length: &str| {
        let out = &format!("{mode}-{length}");
        sandbox.write("test.py", SCRIPT.replace("LENGTH", length));
        let ran = sandbox.explore(
            out,
            &[
                "--interp",
                "python-hash",
                "--script",
                "test.py",
                "--merge",
                mode,
            ],
        );
        ran.expect(1).says("Exhausted: every behaviour");
        sandbox.assert_replays(out, &[]);
        let paths = sandbox
            .tests(out)
            .into_iter()
            .map(|test| test["hl_path"].to_string());
        (
            BTreeSet::from_iter(paths),
            sandbox.summary(out)["ll_paths"].as_u64().unwrap(),
        )
    };
    let (paths, unmerged) = explore("off", "3");
    assert_eq!(paths.len(), 3);
    for mode in ["static", "dynamic", "everything"] {
        let merged = explore(mode, "3");
        assert!(
            merged.0 == paths && merged.1 < unmerged / 4,
            "{mode}: {merged:?}"
        );
    }
    // Unmerged, this has over three to the power of twelve.
    let (paths, merged) = explore("auto", "12");
    assert!(paths.len() == 3 && merged < 50_000, "{merged}");
}

#[test]
fn a_bad_setting_is_named() {
    let sandbox = Sandbox::new();
    for (options, complaint) in [
        (["--merge", "often"], "possible values"),
        (["--merge-threshold", "nan"], "from 0 to 1"),
        (["--merge-branch-probability", "1.5"], "from 0 to 1"),
        (["--merge-loop-bound", "0"], "--merge-loop-bound"),
        (["--merge=static", "--profile"], "cannot be used with"),
    ] {
        let ran = sandbox.run(&[&["--binary", "/bin/true"], &options[..]].concat());
        ran.expect(2).complains(complaint);
    }
}

#[test]
fn each_native_test_has_the_path_of_its_own_input() {
    let sandbox = Sandbox::new();
    let parting = ["--binary", sandbox.compile("tests/programs/parting.c")];
    let counting = ["--binary", "/usr/bin/wc", "--sym-stdin", "3"];
    for (mode, guest) in [("static", &parting[..]), ("dynamic", &counting[..])] {
        let ran = sandbox.explore(mode, &[guest, &["--merge", mode]].concat());
        ran.expect(0).says("Exhausted");
        let tests = format!("{mode}/tests.jsonl");
        sandbox
            .run(&["compare", mode, "--inputs", &tests])
            .expect(0);
    }
}
