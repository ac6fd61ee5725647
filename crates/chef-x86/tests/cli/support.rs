//! Runs `chef-x86` in a folder of its own, and reads what it leaves.

use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use tempfile::TempDir;

/// Runs end by themselves or by a count, so that a slow machine changes no result.
const AMPLE_TIME: &str = "10m";
const PATIENCE: Duration = Duration::from_secs(1200);

/// The absolute path of a file of the project.
pub fn project(file: &str) -> String {
    format!("{}/../../{file}", env!("CARGO_MANIFEST_DIR"))
}

pub struct Sandbox(TempDir);

pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Sandbox {
        Sandbox(TempDir::with_suffix(" é").unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// Compiles a C file of the project, and returns the program's name.
    pub fn compile<'a>(&self, source: &'a str) -> &'a str {
        let name = Path::new(source).file_stem().unwrap().to_str().unwrap();
        let mut cc = Command::new("cc");
        cc.args([
            "-O1", "-g1", "-Wall", "-Wextra", "-Werror", "-pthread", "-I",
        ]);
        cc.args([project("guest"), project(source)]);
        finish(spawn(cc.arg("-o").arg(self.path(name)))).expect(0);
        name
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_chef-x86"));
        command.args(args).current_dir(self.0.path());
        command.env_remove("VIRTUAL_ENV").env_remove("CONDA_PREFIX");
        command
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        finish(spawn(&mut self.command(args)))
    }

    /// A command that explores into the folder `out`, with one job unless `args` say otherwise.
    pub fn exploration(&self, out: &str, args: &[&str]) -> Command {
        let mut command = self.command(&["--out", out, "--time", AMPLE_TIME]);
        if !args.contains(&"--jobs") {
            command.args(["--jobs", "1"]);
        }
        command.args(args);
        command
    }

    pub fn explore(&self, out: &str, args: &[&str]) -> Ran {
        finish(spawn(&mut self.exploration(out, args)))
    }

    /// Explores a script of the project on `python-symbex`.
    pub fn explore_script(&self, out: &str, script: &str, options: &[&str]) -> Ran {
        let guest = ["--interp", "python-symbex", "--script", &project(script)];
        self.explore(out, &[&guest, options].concat())
    }

    pub fn summary(&self, out: &str) -> Value {
        self.json(&format!("{out}/summary.json"))
    }

    pub fn tests(&self, out: &str) -> Vec<Value> {
        let lines = self.read(&format!("{out}/tests.jsonl"));
        let parse = |line| serde_json::from_str(line).unwrap();
        lines.lines().map(parse).collect()
    }

    pub fn findings(&self, out: &str) -> Vec<Value> {
        let mut tests = self.tests(out);
        tests.retain(|test| test["finding"] == true);
        tests
    }

    pub fn write_tests(&self, out: &str, tests: &[Value]) {
        let lines = String::from_iter(tests.iter().map(|test| format!("{test}\n")));
        self.write(&format!("{out}/tests.jsonl"), lines);
    }

    /// Replays the run, and checks that all its tests were run and matched.
    pub fn assert_replays(&self, out: &str, options: &[&str]) {
        let count = self.tests(out).len();
        assert!(count > 0);
        let replay = self.run(&[&["replay", out], options].concat());
        replay.expect(0).says(&format!("Replayed {count} test"));
    }

    /// Waits until a running exploration has written this many tests, and returns its whole lines.
    pub fn await_tests(&self, out: &str, count: usize, run: &mut Child) -> String {
        let began = Instant::now();
        loop {
            let file = self.path(out).join("tests.jsonl");
            let mut lines = fs::read_to_string(file).unwrap_or_default();
            lines.truncate(lines.rfind('\n').map_or(0, |end| end + 1));
            if lines.lines().count() >= count {
                return lines;
            }
            assert_eq!(run.try_wait().unwrap(), None, "the run has ended early");
            assert!(began.elapsed() < PATIENCE, "the run writes no tests");
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}

pub fn spawn(command: &mut Command) -> Child {
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    command.stdin(Stdio::piped()).spawn().unwrap()
}

pub fn finish(child: Child) -> Ran {
    let output = child.wait_with_output().unwrap();
    Ran {
        code: output.status.code(),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

impl Ran {
    #[track_caller]
    pub fn expect(&self, code: i32) -> &Ran {
        assert_eq!(self.code, Some(code), "{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(&self, text: &str) -> &Ran {
        assert!(
            self.stdout.contains(text),
            "no {text:?} in:\n{}",
            self.stdout
        );
        self
    }

    #[track_caller]
    pub fn complains(&self, text: &str) -> &Ran {
        assert!(
            self.stderr.contains(text),
            "no {text:?} in:\n{}",
            self.stderr
        );
        self
    }
}
