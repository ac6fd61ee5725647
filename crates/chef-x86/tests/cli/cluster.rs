//! `--ray`, on real clusters that keep to the loopback interface.

mod nodes;
mod troubles;

use crate::bench;
use crate::jobs::paths;
use crate::support::{Sandbox, finish, project, spawn};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use nodes::Nodes;
use serde_json::Value;
use std::process::{Child, Command};

const MANY_PATHS: &str = "tests/programs/many_paths.c";

/// Its module is read only on some paths, and so after a shard has started.
const LATE_IMPORT: &str = "import chef, shlex
class Test(chef.SymbolicTest):
    expected = (ValueError,)
    def runTest(self):
        if shlex.split(self.getString('line', '\\0' * 5)) == ['a', 'b']:
            import late
";

fn explore(sandbox: &Sandbox, out: &str, options: &[&str]) -> Command {
    sandbox.command(&[&["--out", out, "--time", "10m"], options].concat())
}

fn resume(sandbox: &Sandbox, out: &str) -> Command {
    sandbox.command(&["resume", out, "--time", "10m"])
}

/// By node, in the order of their names.
fn fetched(summary: &Value) -> Vec<u64> {
    let nodes = summary["cluster"]["nodes"].as_object().unwrap().values();
    nodes
        .map(|it| it["fetched_bytes"].as_u64().unwrap())
        .collect()
}

#[track_caller]
fn assert_same_run(sandbox: &Sandbox, out: &str, local: &str) {
    let (summary, expected) = (sandbox.summary(out), sandbox.summary(local));
    assert!(paths(sandbox, out) == paths(sandbox, local), "{summary}");
    for key in ["ended", "exhausted", "hl_paths", "findings", "narrowed"] {
        assert_eq!(summary[key], expected[key], "{key}");
    }
    assert_eq!(summary["exhausted"], true);
}

/// Returns once each of two workers has run paths and a backlog is stored.
fn await_both_workers(sandbox: &Sandbox, out: &str, run: &mut Child) {
    let is_busy = |paths: &Value| paths.as_u64() > Some(0);
    loop {
        sandbox.await_tests(out, 1, run);
        let workers = &sandbox.summary(out)["workers"]["ll_paths"];
        let busy = workers.as_array().unwrap().iter().filter(|it| is_busy(it));
        if busy.count() == 2 && sandbox.path(out).join("pending.bin").exists() {
            return;
        }
        assert_eq!(run.try_wait().unwrap(), None, "the run has ended early");
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
}

#[test]
fn a_sharded_search_is_the_local_one_whatever_dies() {
    let sandbox = Sandbox::new();
    let script = project("tests/scripts/slow_paths.py");
    let guest = ["--interp", "python-symbex", "--script", &script];
    sandbox.explore("local", &guest).expect(1);
    let mut nodes = Nodes::start(&sandbox, &["one", "two"]);

    let ran = nodes.run(&explore(&sandbox, "whole", &guest));
    ran.expect(1).says("Exhausted").says("Ran on 2 nodes");
    assert_same_run(&sandbox, "whole", "local");
    let summary = sandbox.summary("whole");
    assert!(fetched(&summary).iter().all(|&bytes| bytes > 1 << 20));
    assert_eq!(summary["workers"]["deaths"], serde_json::json!({}));
    sandbox.assert_replays("whole", &[]);

    for (out, signal) in [("killed", Signal::SIGKILL), ("stopped", Signal::SIGINT)] {
        let mut run = nodes.spawn(&explore(&sandbox, out, &guest));
        await_both_workers(&sandbox, out, &mut run);
        kill(Pid::from_raw(run.id() as i32), signal).unwrap();
        let ran = finish(run);
        assert_eq!(fetched(&sandbox.summary(out)), [0, 0]);
        if signal == Signal::SIGINT {
            ran.says("Not exhausted: interrupted");
            sandbox.run(&["resume", out, "--time", "10m"]).expect(1);
        } else {
            nodes
                .run(&resume(&sandbox, out))
                .expect(1)
                .complains("pending");
        }
        assert_same_run(&sandbox, out, "local");
    }

    let mut run = nodes.spawn(&explore(&sandbox, "bereft", &guest));
    await_both_workers(&sandbox, "bereft", &mut run);
    nodes.kill("one");
    finish(run).expect(1).complains("a worker on node one");
    assert_same_run(&sandbox, "bereft", "local");
}

#[test]
fn a_cluster_keeps_budgets_serves_files_and_runs_portfolios() {
    let sandbox = bench::sandbox();
    sandbox.write("test.py", LATE_IMPORT);
    sandbox.write("late.py", "raise KeyError('from the driver')\n");
    sandbox.write("corpus/seed", "'a' b");
    let nodes = Nodes::start(&sandbox, &["one", "two"]);

    let late = ["--script", "test.py", "--stop-on-finding"];
    (nodes.run(&explore(&sandbox, "late", &late)).expect(1))
        .says("KeyError at late.py:1: 'from the driver'");
    assert_eq!(sandbox.summary("late")["ended"], "finding");
    let seeded = [&late[..], &["--seeds", "corpus"]].concat();
    (nodes.run(&explore(&sandbox, "seeded", &seeded)).expect(1)).says("Seeds: 1 of 1 ran");
    sandbox.write("late.py", "");
    (nodes.run(&resume(&sandbox, "late")).expect(2)).complains("late.py has changed");

    let native = ["--binary", sandbox.compile(MANY_PATHS)];
    let budget = [
        &native[..],
        &["--max-paths", "9000", "--strategy", "cupa-path"],
    ]
    .concat();
    nodes.run(&explore(&sandbox, "paths", &budget)).expect(0);
    assert_eq!(sandbox.summary("paths")["ll_paths"], 9000);
    nodes.run(&resume(&sandbox, "paths")).expect(0);
    let summary = sandbox.summary("paths");
    assert_eq!([&summary["tests"], &summary["ll_paths"]], [8192, 16384]);

    let script = project("tests/scripts/lua/many_paths.lua");
    let builds = ["--interp", "lua-hash,lua-symbex", "--script", &script];
    (nodes.run(&explore(&sandbox, "builds", &builds)).expect(0)).says("Exhausted");
    assert_eq!(paths(&sandbox, "builds").len(), 59049);

    assert_same_cells(&sandbox, &nodes);
}

fn assert_same_cells(sandbox: &Sandbox, nodes: &Nodes) {
    let portfolio = format!("{}{}", bench::HEAD, bench::target("good", "test.py"));
    sandbox.write("in/tiny.toml", portfolio);
    let bench = |out| {
        let mut command = sandbox.command(&["bench", "tiny.toml", "--out", out]);
        command.current_dir(sandbox.path("in"));
        command
    };
    finish(spawn(&mut bench("../here"))).expect(0);
    // Results do not travel with the script's folder, so the second bench sends nothing new.
    for files in ["MB of files", " 0.0 MB of files"] {
        _ = std::fs::remove_dir_all(sandbox.path("in/there/cells"));
        let ran = nodes.run(&bench("there"));
        ran.expect(0).complains("Ran on 2 nodes").complains(files);
        assert_eq!(cells(sandbox, "in/there"), cells(sandbox, "here"));
    }
    let [ours, theirs] = ["here", "in/there"].map(|out| {
        let summary = sandbox.summary(&format!("{out}/cells/good/symbex/random/1/witnesses"));
        ["interp", "script", "module_paths"].map(|key| summary[key].clone())
    });
    assert_eq!(theirs, ours);
}

/// The rows of `cells.csv`, without what depends on the machine.
fn cells(sandbox: &Sandbox, out: &str) -> Vec<std::collections::HashMap<String, String>> {
    let mut rows = bench::rows(sandbox, &format!("{out}/cells.csv"));
    let own = ["boot_s", "explore_s", "peak_rss_mb", "tests", "ll_paths"];
    (rows.iter_mut()).for_each(|row| row.retain(|name, _| !own.contains(&&**name)));
    rows
}
