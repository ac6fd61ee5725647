//! Scripts that use the operating system as real programs do.

use crate::support::Sandbox;
use serde_json::{Map, Value, json};

#[test]
fn input_stays_symbolic_through_the_system_and_harsh_endings_replay() {
    let sandbox = Sandbox::new();
    let ran = sandbox.explore_script("out", "tests/scripts/real_programs.py", &[]);
    ran.expect(1).says("nothing is pending").says("string_at");
    let findings = sandbox.findings("out");
    let found = Map::from_iter(findings.iter().map(|test| {
        let name = test["test"].as_str().unwrap().to_owned();
        (name, json!([test["inputs"], test["outcome"]["type"]]))
    }));
    let reached = json!([{"data": {"bytes": "6f6b"}}, "Reached"]);
    let ended = |how| json!([{"text": "!"}, how]);
    let expected = json!({
        "Threads": reached, "Futures": reached, "Asyncio": reached, "Alarm": reached,
        "MappedFile": reached, "WildPointer": ended("SIGSEGV"),
        "NativeStackOverflow": ended("SIGSEGV"), "Recursion": ended("RecursionError"),
        "OutOfMemory": ended("MemoryError"), "Exit": ended("SystemExit"),
    });
    assert_eq!(Value::Object(found), expected);

    let overflow = findings
        .iter()
        .find(|test| test["test"] == "NativeStackOverflow");
    let outcome = &overflow.unwrap()["outcome"];
    assert!(
        outcome["location"]
            .as_str()
            .unwrap()
            .starts_with("real_programs.py:")
    );
    assert!(
        outcome["backtrace"]
            .to_string()
            .contains("list_richcompare")
    );
    sandbox.assert_replays("out", &[]);
}

fn explore(sandbox: &Sandbox, body: &str) {
    let header = "import chef, os, time\nn = chef.symbolize(0, 'n')\n";
    sandbox.write("script.py", format!("{header}{body}\n"));
    let ran = sandbox.explore(
        "out",
        &["--interp", "python-symbex", "--script", "script.py"],
    );
    ran.expect(0).says("Exhausted");
}

#[test]
fn a_year_of_sleep_passes_on_the_guests_clock_only() {
    let body = "began = time.time()\ntime.sleep(3.2e7)\nassert time.time() - began >= 3.2e7";
    explore(&Sandbox::new(), body);
}

#[test]
fn no_path_sees_the_files_of_another_and_the_host_sees_none() {
    let sandbox = Sandbox::new();
    let body = "name = 'a' if n == 1 else 'b'\nassert not {'a', 'b'} & set(os.listdir())\n\
                open(name, 'x').close()";
    explore(&sandbox, body);
    assert_eq!(sandbox.tests("out").len(), 2);
    assert!(!sandbox.path("a").exists() && !sandbox.path("b").exists());
    sandbox.assert_replays("out", &[]);
}

#[test]
fn the_summary_points_out_a_refused_call_and_a_script_with_no_input() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "script.py",
        "import chef, os\nclass Forks(chef.SymbolicTest):\n  def runTest(self): os.fork()\n",
    );
    let ran = sandbox.explore(
        "out",
        &["--interp", "python-symbex", "--script", "script.py"],
    );
    ran.says("the sandbox refused")
        .says("Not exhausted")
        .says("asked for no input");
    assert_eq!(sandbox.summary("out")["narrowed"]["denied_calls"], 1);
}
