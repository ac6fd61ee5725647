//! Compiles a guest into a folder of its own, and runs it natively or on the kernel.

use std::fs;
use std::os::unix::fs::symlink;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use chef_linux::{Kernel, Launch, LoadError, Signal, Stdio, Step};
use chef_vm::{Concrete, Exit, Machine, Tiering};
use tempfile::TempDir;

const QUANTUM: u64 = 1 << 16;
/// Ends a guest that a fault of the kernel has sent into an endless loop.
const MAX_INSTRUCTIONS: u64 = 200_000_000;

pub struct Guest {
    folder: TempDir,
    pub launch: Launch,
}

impl Guest {
    /// Its working folder has a few files under `host/`.
    pub fn new(name: &str, flags: &[&str]) -> Guest {
        let folder = tempfile::Builder::new().prefix("chef é ").tempdir();
        let folder = folder.unwrap();
        let cwd = folder.path().canonicalize().unwrap();
        fs::create_dir_all(cwd.join("host/folder")).unwrap();
        fs::write(cwd.join("host/file"), "from the host").unwrap();
        fs::write(cwd.join("host/folder/inner"), "inner").unwrap();
        symlink("file", cwd.join("host/link")).unwrap();
        let launch = Launch {
            program: cwd.join(name),
            args: vec!["one two".into(), "".into()],
            env: vec![("NAME".into(), "a=b".into())],
            cwd,
            stdio: Stdio::Capture,
            host: Default::default(),
            outside: None,
        };
        let guest = Guest { folder, launch };
        guest.compile(name, flags);
        guest
    }

    pub fn compile(&self, name: &str, flags: &[&str]) {
        let package = Path::new(env!("CARGO_MANIFEST_DIR"));
        let output = Command::new("cc")
            .args(["-O1", "-Wall", "-Wextra", "-Werror", "-U_FORTIFY_SOURCE"])
            .args(["-pthread", "-I../../guest", "-o"])
            .arg(self.path(name))
            .arg(format!("tests/guests/{name}.c"))
            .args(flags)
            .current_dir(package)
            .output()
            .unwrap();
        let complaints = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{complaints}");
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn boot(&self) -> Result<Run, LoadError> {
        Run::boot(&self.launch, Tiering::WhenHot)
    }

    pub fn run_natively(&self) -> (String, Step) {
        let output = Command::new(&self.launch.program)
            .args(&self.launch.args)
            .env_clear()
            .envs(self.launch.env.clone())
            .current_dir(&self.launch.cwd)
            .output()
            .unwrap();
        let ending = match output.status.signal().and_then(Signal::from_number) {
            Some(signal) => Step::Killed(signal),
            None => Step::Exited(output.status.code().unwrap()),
        };
        let text = [output.stdout, output.stderr].concat();
        (String::from_utf8_lossy(&text).into_owned(), ending)
    }
}

pub struct Run {
    pub machine: Machine,
    pub kernel: Kernel,
    pub context: Concrete,
    pub output: String,
}

impl Run {
    pub fn boot(launch: &Launch, tiering: Tiering) -> Result<Run, LoadError> {
        let mut machine = Machine::new(tiering).unwrap();
        Ok(Run {
            kernel: Kernel::boot(launch, &mut machine)?,
            machine,
            context: Concrete::default(),
            output: String::new(),
        })
    }

    /// Runs to the next hypercall, or else to the step that ends or stalls the guest.
    pub fn advance(&mut self) -> Result<u8, Step> {
        loop {
            let done = self.machine.instructions();
            assert!(done < MAX_INSTRUCTIONS, "no end after:\n{}", self.output);
            let limit = (done + 1).next_multiple_of(QUANTUM);
            let step = match self.machine.run(&mut self.context, limit) {
                Exit::Hypercall(number) => return Ok(number),
                Exit::Syscall => self.kernel.syscall(&mut self.machine),
                Exit::Fault(fault) => self.kernel.fault(&mut self.machine, fault),
                Exit::Budget => self.kernel.preempt(&mut self.machine),
                other => {
                    let instruction = self.machine.disassemble(self.machine.cpu.rip);
                    panic!("{other:?} at `{instruction}` after:\n{}", self.output);
                }
            };
            self.output += &self.kernel.output_tail();
            self.kernel.clear_output();
            if step != Step::Continue {
                return Err(step);
            }
        }
    }

    /// The output since the last call, and how the guest ends.
    pub fn finish(&mut self) -> (String, Step) {
        let ending = self.advance().expect_err("no more hypercalls");
        (std::mem::take(&mut self.output), ending)
    }
}
