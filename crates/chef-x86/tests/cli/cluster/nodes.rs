//! A private Ray head with worker nodes, each a process with a cache of its own.

use crate::support::{Ran, Sandbox, finish, project, spawn};
use crate::venvs::Venv;
use serde_json::Value;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Two clusters at once would starve each other's health checks on a small machine.
static TURN: Mutex<()> = Mutex::new(());

pub struct Nodes {
    pub address: String,
    environment: Value,
    process: Child,
    _caches: Sandbox,
    _turn: MutexGuard<'static, ()>,
}

pub fn python_with_ray() -> PathBuf {
    Venv::of_system_python("tests/cluster/ray.txt").python()
}

impl Nodes {
    /// Where the system allows it, the nodes lack the driver's cache and its `sandbox`.
    pub fn start(sandbox: &Sandbox, nodes: &[&str]) -> Nodes {
        let (mut command, folder) = (Command::new(python_with_ray()), Sandbox::new());
        let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        command.args(["-B", &project("tests/cluster/nodes.py")]);
        command.arg(folder.path("")).args(nodes);
        let cache = chef_setup::Cache::from_env().unwrap();
        command.arg("--hide").arg(cache.root());
        command.arg("--hide").arg(sandbox.path(""));
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let (mut process, mut line) = (command.spawn().unwrap(), String::new());
        let mut output = BufReader::new(process.stdout.take().unwrap());
        output.read_line(&mut line).unwrap();
        let ready: Value = serde_json::from_str(&line).expect("the cluster starts");
        Nodes {
            address: ready["address"].as_str().unwrap().into(),
            environment: ready["environment"].clone(),
            process,
            _caches: folder,
            _turn: turn,
        }
    }

    /// Starts a command with `--ray` before any `--`.
    pub fn spawn(&self, plain: &Command) -> Child {
        let (mut command, mut words) = (Command::new(plain.get_program()), plain.get_args());
        command.args(words.by_ref().take_while(|&word| word != "--"));
        command.args(["--ray", &self.address, "--"]).args(words);
        command.env_remove("VIRTUAL_ENV").env_remove("CONDA_PREFIX");
        for (name, value) in self.environment.as_object().unwrap() {
            command.env(name, value.as_str().unwrap());
        }
        spawn(command.current_dir(plain.get_current_dir().unwrap()))
    }

    pub fn run(&self, plain: &Command) -> Ran {
        finish(self.spawn(plain))
    }

    pub fn kill(&mut self, node: &str) {
        writeln!(self.process.stdin.as_mut().unwrap(), "{node}").unwrap();
    }
}

impl Drop for Nodes {
    fn drop(&mut self) {
        self.process.wait().unwrap();
    }
}
