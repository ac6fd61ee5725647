//! Traces a script's replay runner. A process of it that opens the served setting has begun the
//! next test, and is in that test's sandbox with all that it starts.

use super::call::Call;
use super::{Sandbox, Surroundings};
use crate::replay::tracer::{SYSCALL_STOP, next_event, resume, unless_gone};
use crate::run_folder::Record;
use anyhow::{Context, Result};
use chef_engine::outside::served;
use libc::user_regs_struct as Registers;
use nix::sys::ptrace::{self, Options};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::sync::mpsc;
use std::thread::JoinHandle;

struct Tracer {
    surroundings: Surroundings,
    tests: Vec<Record>,
    /// It has a line for each test that has ended.
    results: File,
    ended: usize,
    /// The threads of the runner itself, and all others.
    own: HashSet<Pid>,
    tested: HashSet<Pid>,
    /// With the process that runs it.
    test: Option<(Pid, Sandbox)>,
}

/// Returns the runner's process, and the thread that traces it to its end.
pub fn spawn(
    mut command: Command,
    surroundings: &Surroundings,
    tests: Vec<Record>,
    results: &Path,
) -> Result<(Pid, JoinHandle<Result<ExitStatus>>)> {
    let mut tracer = Tracer {
        surroundings: surroundings.clone(),
        tests,
        results: File::open(results)?,
        ended: 0,
        own: HashSet::new(),
        tested: HashSet::new(),
        test: None,
    };
    // SAFETY: the closure makes one system call, and neither allocates nor locks.
    unsafe { command.pre_exec(|| Ok(ptrace::traceme()?)) };
    let (started, start) = mpsc::channel();
    let thread = std::thread::Builder::new().name("tracer".into());
    let thread = thread.spawn(move || {
        let leader = command.spawn().context("cannot start it under ptrace")?;
        let leader = Pid::from_raw(leader.id() as i32);
        _ = started.send(leader);
        tracer.run(leader)
    })?;
    match start.recv() {
        Ok(leader) => Ok((leader, thread)),
        Err(_) => Err(thread.join().expect("it ends in an error").unwrap_err()),
    }
}

impl Tracer {
    /// All that is traced dies with this thread.
    fn run(&mut self, leader: Pid) -> Result<ExitStatus> {
        next_event()?;
        let options = Options::PTRACE_O_EXITKILL
            | Options::PTRACE_O_TRACECLONE
            | Options::PTRACE_O_TRACEFORK
            | Options::PTRACE_O_TRACEVFORK
            | Options::PTRACE_O_TRACEEXEC
            | Options::PTRACE_O_TRACESYSGOOD;
        ptrace::setoptions(leader, options)?;
        self.own.insert(leader);
        resume(leader, 0)?;
        loop {
            let (thread, status) = next_event()?;
            if libc::WIFSTOPPED(status) {
                let signal = self.handle_stop(thread, status)?;
                resume(thread, signal)?;
            } else if thread == leader {
                return Ok(ExitStatus::from_raw(status));
            } else {
                self.own.remove(&thread);
                self.tested.remove(&thread);
                self.test.take_if(|test| test.0 == thread);
                for &left in self.tested.iter().filter(|_| self.test.is_none()) {
                    _ = kill(left, Signal::SIGKILL);
                }
            }
        }
    }

    /// Returns the signal to pass on.
    fn handle_stop(&mut self, thread: Pid, status: i32) -> Result<i32> {
        if !self.own.contains(&thread) && !self.tested.contains(&thread) {
            match self.is_runners_child(thread) {
                true => self.own.insert(thread),
                false => self.tested.insert(thread),
            };
            return Ok(0);
        }
        match libc::WSTOPSIG(status) {
            _ if status >> 16 != 0 => return Ok(0),
            SYSCALL_STOP => {}
            signal => return Ok(signal),
        }
        let Some(mut registers) = unless_gone(ptrace::getregs(thread))? else {
            return Ok(0);
        };
        if self.test.is_none() && self.own.contains(&thread) && opens_setting(thread, registers) {
            self.begin_test(thread)?;
        }
        match &mut self.test {
            _ if self.own.contains(&thread) => {}
            Some((_, sandbox)) => {
                if sandbox.on_syscall(thread, &mut registers) {
                    unless_gone(ptrace::setregs(thread, registers))?;
                }
            }
            None => _ = kill(thread, Signal::SIGKILL),
        }
        Ok(0)
    }

    fn is_runners_child(&self, thread: Pid) -> bool {
        let status = fs::read_to_string(format!("/proc/{thread}/status")).unwrap_or_default();
        let field = |name: &str| {
            let value = status.lines().find_map(|line| line.strip_prefix(name))?;
            value.trim().parse().ok().map(Pid::from_raw)
        };
        let maker = match field("Tgid:") {
            Some(process) if process != thread => Some(process),
            _ => field("PPid:"),
        };
        self.test.is_none() && maker.is_some_and(|maker| self.own.contains(&maker))
    }

    fn begin_test(&mut self, process: Pid) -> Result<()> {
        let mut lines = Vec::new();
        self.results.read_to_end(&mut lines)?;
        self.ended += memchr::memchr_iter(b'\n', &lines).count();
        let test = (self.tests.get(self.ended)).context("the runner began a test too many")?;
        let sandbox = Sandbox::new(&self.surroundings, test)?;
        sandbox.watch(process);
        self.own.remove(&process);
        self.tested.insert(process);
        self.test = Some((process, sandbox));
        Ok(())
    }
}

fn opens_setting(thread: Pid, mut registers: Registers) -> bool {
    let call = Call::new(thread, &mut registers);
    let path = match call.number() {
        libc::SYS_open => call.path(0),
        libc::SYS_openat => call.path(1),
        _ => return false,
    };
    path.is_ok_and(|path| path == Path::new(served::FOLDER).join(served::SETTING))
}
