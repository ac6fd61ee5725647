//! Clusters that are not there, or cannot do the work.

use super::nodes::{Nodes, python_with_ray};
use super::{MANY_PATHS, await_both_workers, explore};
use crate::bench;
use crate::jobs::paths;
use crate::support::{Sandbox, finish, project, spawn};
use crate::venvs::Venv;
use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

fn write_program(file: &Path, script: &str) {
    fs::write(file, format!("#!/bin/sh\n{script}\n")).unwrap();
    fs::set_permissions(file, fs::Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn a_missing_package_or_cluster_is_named_and_leaves_no_folder() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile(MANY_PATHS);
    let closed = TcpListener::bind("127.0.0.1:0").and_then(|it| it.local_addr());
    let (closed, ray) = (closed.unwrap().to_string(), python_with_ray());
    let plain = Venv::empty(&sandbox.path("plain")).python();
    for (python, address, complaint) in [
        (&plain, "local", "pip install ray"),
        (&sandbox.path("nothing"), "local", "cannot run"),
        (&ray, &closed, "no Ray cluster answers at 127.0.0.1:"),
        (&ray, "127.0.0.1", "HOST:PORT"),
    ] {
        let mut command = explore(&sandbox, "run", &["--binary", program, "--ray", address]);
        let ran = finish(spawn(command.env("CHEF_X86_RAY_PYTHON", python)));
        ran.expect(2).complains(complaint);
        assert!(!sandbox.path("run").exists());
    }
}

#[test]
fn a_private_cluster_keeps_to_the_loopback_interface_and_ends_with_the_run() {
    let (sandbox, scratch) = (Sandbox::new(), tempfile::tempdir_in("/tmp").unwrap());
    let (program, log) = (sandbox.compile(MANY_PATHS), sandbox.path("calls"));
    let run = explore(&sandbox, "run", &["--binary", program, "--ray", "local"]);
    // It ends only when all the processes that it traces have.
    let mut traced = std::process::Command::new("strace");
    traced.args([
        "--follow-forks",
        "--seccomp-bpf",
        "--trace=bind,connect,sendto,sendmsg",
    ]);
    traced.args(["--string-limit=0", "--output"]).arg(&log);
    traced.arg(run.get_program()).args(run.get_args());
    traced.env("CHEF_X86_RAY_PYTHON", python_with_ray());
    traced
        .env("TMPDIR", scratch.path())
        .current_dir(sandbox.path(""));
    finish(spawn(&mut traced)).expect(0).says("Exhausted");
    assert_eq!(paths(&sandbox, "run").len(), 8192);
    assert_eq!(fs::read_dir(scratch.path()).unwrap().count(), 0);

    let calls = fs::read_to_string(log).unwrap();
    let mut calls = Vec::from_iter(calls.lines().filter(|it| it.contains("sa_family=AF_INET")));
    assert!(calls.len() > 10);
    calls.retain(|call| !call.contains("127.0.0.1\"") && !call.contains("\"::1\""));
    assert_eq!(calls, [""; 0]);
}

#[test]
fn nodes_that_cannot_do_the_work_are_named_and_what_finished_is_kept() {
    let (sandbox, engines) = (bench::sandbox(), tempfile::tempdir().unwrap());
    let [first, second] = ["one", "two"].map(|name| engines.path().join(name));
    let real = format!("exec '{}' \"$@\"", env!("CARGO_BIN_EXE_chef-x86"));
    let older = "echo chef-x86 0.0.1";
    let broken =
        format!("[ $1 = node ] && echo 'error: the disk is on fire' >&2 && exit 2\n{real}");
    let node = |name, engine: &Path| format!("{name},CHEF_X86_ENGINE={}", engine.display());
    let nodes = Nodes::start(&sandbox, &[&node("one", &first), &node("two", &second)]);
    let script = project("tests/scripts/slow_paths.py");
    let guest = ["--interp", "python-symbex", "--script", &script];
    sandbox.write(
        "in/tiny.toml",
        format!("{}{}", bench::HEAD, bench::target("good", "test.py")),
    );
    let portfolio = sandbox.command(&["bench", "in/tiny.toml", "--out", "out"]);

    write_program(&first, older);
    write_program(&second, older);
    let ran = nodes.run(&explore(&sandbox, "run", &guest));
    (ran.expect(2)
        .complains("node one (")
        .complains("node two ("))
    .complains("is chef-x86 0.0.1, and the driver's is chef-x86 0.");
    assert!(!sandbox.path("run").exists());

    write_program(&second, &broken);
    (nodes.run(&portfolio).expect(1)).complains("its task failed 4 times, last on node two");
    write_program(&second, &real);
    (nodes.run(&portfolio).expect(0))
        .complains("2 cells to run")
        .complains("note: node one (");

    // A node on which every cell fails at once is free whenever one comes, and loses none.
    let on_node = |action: &str| format!("[ $1 = node ] && {action}\n{real}");
    write_program(&first, &on_node("echo a folder && exit 1"));
    write_program(&second, &on_node("/bin/sleep 1"));
    let longer = bench::HEAD.replace("seeds = 1", "seeds = 6") + &bench::target("good", "test.py");
    sandbox.write("in/longer.toml", longer);
    let longer = sandbox.command(&["bench", "in/longer.toml", "--out", "longer"]);
    (nodes.run(&longer).expect(0)).complains("has failed 3 cells that others then finished");

    // Each shard leaves its process id, so that it can be killed.
    let noted = |engine: &Path| format!("echo $$ > '{}.id'\n{real}", engine.display());
    write_program(&first, &noted(&first));
    write_program(&second, &noted(&second));
    let mut run = nodes.spawn(&explore(&sandbox, "run", &guest));
    await_both_workers(&sandbox, "run", &mut run);
    for engine in [&first, &second] {
        write_program(engine, &broken);
        let id = fs::read_to_string(engine.with_extension("id")).unwrap();
        let id = nix::unistd::Pid::from_raw(id.trim().parse().unwrap());
        nix::sys::signal::kill(id, nix::sys::signal::SIGKILL).unwrap();
    }
    let ran = finish(run);
    ran.complains("killed by signal 9")
        .complains("3 times in a row: the disk is on fire");
    assert!(matches!(ran.code, Some(1 | 3)) && !paths(&sandbox, "run").is_empty());
    (sandbox.run(&["resume", "run", "--time", "10m"]).expect(1)).says("Exhausted");
    assert_eq!(paths(&sandbox, "run").len(), 512);
}
