//! `--profile` blames the right lines.

use crate::support::{Sandbox, project};
use serde_json::{Value, json};

const SOURCE: &str = "tests/programs/needless_forks.c";

#[test]
fn repeats_are_blamed_on_the_forks_that_the_program_cannot_see() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile(SOURCE);
    let options = ["--binary", program, "--profile", "--strategy", "dfs"];
    let ran = sandbox.explore("run", &options);
    ran.expect(0)
        .says("14 of 16 low-level paths repeated a test");

    let source = std::fs::read_to_string(project(SOURCE)).unwrap();
    let profile = sandbox.json("run/profile.json");
    let place = |mark: &str| -> Value {
        let line = source
            .lines()
            .position(|line| line.ends_with(mark))
            .unwrap()
            + 1;
        let at = format!("needless_forks.c:{line}");
        let mut places = profile["places"].as_array().unwrap().iter();
        let place = places.find(|place| place["location"].as_str().unwrap().ends_with(&at));
        let keys = ["function", "kind", "paths", "wasted"];
        keys.map(|key| place.expect(mark)[key].clone()).into()
    };
    assert_eq!(place("needless */"), json!(["fast_path", "branch", 1, 8]));
    assert_eq!(place("pointer */"), json!(["main", "address", 6, 6]));
    assert_eq!(place("useful */"), json!(["main", "branch", 8, 0]));
}

#[test]
fn an_interpreter_is_profiled_by_its_own_lines_and_the_scripts() {
    let sandbox = Sandbox::new();
    let ran = sandbox.explore_script("run", "examples/validate_email.py", &["--profile"]);
    ran.expect(1).says("for validate_email.py:23");
    let worst = &sandbox.json("run/profile.json")["places"][0];
    let location = worst["location"].as_str().unwrap();
    assert!(location.starts_with("Objects/stringlib/"), "{worst}");
}

#[test]
fn a_fork_deep_in_a_library_names_the_interpreters_call() {
    let sandbox = Sandbox::new();
    sandbox.write("n.lua", "local _ = tostring(symbex.symint(0, 'n'))");
    let guest = ["--interp", "lua-base", "--script", "n.lua"];
    sandbox.explore(
        "run",
        &[&guest[..], &["--profile", "--max-paths", "20"]].concat(),
    );
    let profile = sandbox.json("run/profile.json");
    let mut places = profile["places"].as_array().unwrap().iter();
    let in_libc = places.find(|place| place["function"].as_str().unwrap().contains("libc.so"));
    let caller = in_libc.expect("printf forks")["caller"].as_str().unwrap();
    assert!(caller.contains("lobject.c:"), "{caller}");
}
