//! `--jobs`: several workers, on threads of their own.

use crate::support::{Sandbox, finish, project, spawn};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;

const MANY_PATHS: &str = "tests/programs/many_paths.c";

/// Checks that the file and the summary agree. Duplicates are kept.
pub fn paths(sandbox: &Sandbox, out: &str) -> Vec<String> {
    let tests = sandbox.tests(out);
    assert_eq!(sandbox.summary(out)["tests"], tests.len());
    assert!((1..).zip(&tests).all(|(id, test)| test["id"] == id));
    let name = |test: &Value| {
        let kind = &test["outcome"]["kind"];
        format!("{} {} {kind}", test["test"], test["hl_path"])
    };
    let mut paths = Vec::from_iter(tests.iter().map(name));
    paths.sort();
    paths
}

fn busy_workers(summary: &Value) -> usize {
    let counts = summary["workers"]["ll_paths"].as_array().unwrap().iter();
    counts.filter(|&count| count != 0).count()
}

/// Returns the paths, which must be the same for one job and for each of these.
fn assert_same_paths(sandbox: &Sandbox, guest: &[&str], jobs: &[&str]) -> Vec<String> {
    let explore = |jobs: &str| {
        sandbox.explore(jobs, &[guest, &["--jobs", jobs, "--no-confirm"]].concat());
        let summary = sandbox.summary(jobs);
        assert_eq!(summary["exhausted"], true, "{summary}");
        assert_eq!(summary["workers"]["parcels_returned"], 0);
        assert_eq!(busy_workers(&summary) > 1, jobs != "1", "{summary}");
        paths(sandbox, jobs)
    };
    let expected = explore("1");
    for jobs in jobs {
        assert!(explore(jobs) == expected, "{jobs} jobs");
    }
    expected
}

#[test]
fn a_c_program_has_the_same_paths_and_profile_for_any_number_of_jobs() {
    let sandbox = Sandbox::new();
    let guest = ["--binary", sandbox.compile(MANY_PATHS), "--profile"];
    assert_eq!(assert_same_paths(&sandbox, &guest, &["2", "9"]).len(), 8192);
    for out in ["1", "2", "9"] {
        let place = &sandbox.json(&format!("{out}/profile.json"))["places"][0];
        assert_eq!([&place["forks"], &place["paths"]], [16383, 16383]);
        // Two workers that end a pair of paths at one moment may each take its own for the first.
        assert!(place["wasted"].as_u64().unwrap() > 8150, "{place}");
        let share = sandbox.summary(out)["workers"]["shared_share"].as_f64();
        assert!(share.unwrap() > 0.0);
    }
}

#[test]
fn python_has_the_same_paths_for_any_number_of_jobs() {
    let script = project("tests/scripts/two_parsers.py");
    let guest = ["--interp", "python-symbex", "--script", &script];
    let sandbox = Sandbox::new();
    assert!(assert_same_paths(&sandbox, &guest, &["3"]).len() > 5000);
    let replay = sandbox.run(&["replay", "3", "--new-code"]);
    replay.expect(0).says("every outcome matches");
}

#[test]
fn lua_has_the_same_paths_for_any_number_of_jobs() {
    let script = project("tests/scripts/lua/many_paths.lua");
    let guest = ["--interp", "lua-symbex", "--script", &script];
    assert_eq!(
        assert_same_paths(&Sandbox::new(), &guest, &["2", "5"]).len(),
        59049
    );
}

#[test]
fn a_portfolio_is_exhausted_by_several_workers() {
    let script = project("tests/scripts/lua/many_paths.lua");
    let guest = ["--interp", "lua-hash,lua-symbex", "--script", &script];
    let sandbox = Sandbox::new();
    sandbox.explore("run", &[&guest[..], &["--jobs", "3"]].concat());
    let (summary, mut paths) = (sandbox.summary("run"), paths(&sandbox, "run"));
    assert_eq!(summary["exhausted"], true);
    assert_eq!(summary["tests"], 59049);
    assert!(busy_workers(&summary) > 1);
    paths.dedup();
    assert_eq!(paths.len(), 59049);
}

#[test]
fn the_workers_keep_one_budget_of_paths_and_stop_at_one_finding() {
    let sandbox = Sandbox::new();
    let guest = ["--binary", sandbox.compile(MANY_PATHS), "--jobs", "4"];
    let explore = |out, options: &[&str]| sandbox.explore(out, &[&guest, options].concat());
    explore("paths", &["--max-paths", "9000"]).expect(0);
    assert_eq!(sandbox.summary("paths")["ll_paths"], 9000);
    assert_eq!(sandbox.summary("paths")["ended"], "max_paths");

    explore("finding", &["--stop-on-finding", "--", "crash"]).expect(1);
    assert_eq!(sandbox.summary("finding")["ended"], "finding");
    assert!(paths(&sandbox, "finding").len() < 8192);
}

#[test]
fn the_default_is_a_job_for_each_core_that_memory_has_room_for() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("examples/calculator.c");
    let cores = std::thread::available_parallelism().unwrap().get();
    for (memory, jobs) in [("600M", 1), ("4096G", cores)] {
        sandbox.run(&["--binary", program, "--max-memory", memory, "--out", memory]);
        assert_eq!(sandbox.summary(memory)["jobs"], jobs);
    }
}

#[test]
fn an_interrupt_stops_every_worker_and_keeps_every_test() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("tests/programs/endless.c");
    let args = ["--binary", program, "--jobs", "3", "--without", "mutants"];
    let mut run = spawn(&mut sandbox.exploration("run", &args));
    sandbox.await_tests("run", 10_000, &mut run);
    kill(Pid::from_raw(run.id() as i32), Signal::SIGINT).unwrap();
    finish(run).expect(0).says("interrupted");
    // Without mutants, each low-level path of this program is a test.
    let summary = sandbox.summary("run");
    assert_eq!(summary["ll_paths"], paths(&sandbox, "run").len());
}

#[test]
fn workers_that_die_are_reported_and_lose_no_test() {
    let sandbox = Sandbox::new();
    let guest = ["--binary", sandbox.compile(MANY_PATHS), "--jobs", "3"];
    let explore =
        |out, moments| sandbox.explore(out, &[&guest[..], &["--kill-worker-at", moments]].concat());
    let ran = explore("run", "2,900,9000,9005,20000,35000");
    ran.expect(0).says("6 workers died").says("Exhausted");
    let mut paths = paths(&sandbox, "run");
    assert_eq!(paths.len(), 8192);
    paths.dedup();
    assert_eq!(paths.len(), 8192);

    explore("all", "1,2,3")
        .expect(3)
        .complains("no worker can go on");
}

#[test]
fn a_death_in_any_kind_of_step_keeps_the_counts_so_far() {
    let sandbox = Sandbox::new();
    let guest = ["--binary", sandbox.compile(MANY_PATHS), "--jobs", "1"];
    // Spread over the part of the run in which mutants take turns with tickets.
    for moment in (20_000..40_000).step_by(2503).map(|it: u32| it.to_string()) {
        let args = [&guest[..], &["--kill-worker-at", &moment]].concat();
        sandbox
            .explore(&moment, &args)
            .expect(0)
            .says("1 worker died");
        assert_eq!(sandbox.summary(&moment)["hl_paths"], 8192);
    }
}

#[test]
fn workers_that_max_memory_has_no_room_for_are_not_started() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile(MANY_PATHS);
    let args = ["--binary", program, "--jobs", "64", "--max-memory", "250M"];
    let ran = sandbox.explore("run", &args);
    ran.expect(0).says("Exhausted");
    ran.complains("no room for another worker");
    assert_eq!(paths(&sandbox, "run").len(), 8192);
}

#[test]
fn pending_branches_that_max_memory_has_no_room_for_go_to_disk() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("tests/programs/endless.c");
    let limits = ["--max-memory", "160M", "--max-paths", "150000"];
    let args = [&["--binary", program, "--jobs", "2"][..], &limits].concat();
    sandbox.explore("run", &args).expect(0);
    let summary = sandbox.summary("run");
    assert_eq!(summary["ended"], "max_paths", "{summary}");
    assert!(summary["workers"]["parcels_folded"].as_u64().unwrap() > 0);
    let mut files = sandbox.path("run").read_dir().unwrap().flatten();
    assert!(files.all(|file| !file.file_name().as_encoded_bytes().starts_with(b".")));
}
