//! Replays a native program under ptrace, with a breakpoint on each hypercall that needs an answer.

use super::hypercalls::{self, Playback};
use super::sandbox::{DONE_SIGNAL, Sandbox};
use super::{Replayed, Session, isolated, scratch};
use crate::run_folder::{Kind, Outcome, Record};
use anyhow::{Context, Result};
use chef_setup::Command;
use nix::errno::Errno;
use nix::sys::personality::{self, Persona};
use nix::sys::ptrace::{self, Options};
use nix::sys::resource::{Resource, setrlimit};
use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;
use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

const INT3: u8 = 0xcc;
pub(super) const SYSCALL_STOP: i32 = libc::SIGTRAP | 0x80;
const POLL: Duration = Duration::from_millis(50);

pub(super) fn replay(session: &Session, command: &Command) -> Result<Vec<Replayed>> {
    let mut results = Vec::new();
    for test in session.tests {
        session.show_progress(results.len())?;
        let result = replay_one(session, command, test);
        let program = command.program.display();
        results.push(result.with_context(|| format!("cannot run {program} under ptrace"))?);
    }
    session.show_progress(results.len())?;
    Ok(results)
}

fn replay_one(session: &Session, command: &Command, test: &Record) -> Result<Replayed> {
    let working_folder = scratch()?;
    let (mut command, sandbox) = match &session.surroundings {
        Some(surroundings) => {
            let sandbox = Sandbox::new(surroundings, test)?;
            (
                sandbox.command(command, &surroundings.folder)?,
                Some(sandbox),
            )
        }
        None => (isolated(command, working_folder.path()), None),
    };
    if let Some(output) = session.output {
        command.stdout(output.stream()?).stderr(output.stream()?);
    }
    // SAFETY: the closure only makes system calls, and neither allocates nor locks.
    unsafe {
        command.pre_exec(|| {
            // Fixed addresses make wild accesses repeatable; some containers forbid them.
            let _ = personality::set(Persona::ADDR_NO_RANDOMIZE);
            setrlimit(Resource::RLIMIT_CORE, 0, 0)?;
            Ok(ptrace::traceme()?)
        })
    };
    let leader = Pid::from_raw(command.spawn()?.id() as i32);

    let mut playback = Playback::new(test, session.output.is_some());
    let (finished, watch) = mpsc::channel::<()>();
    let (outcome, timed_out) = std::thread::scope(|scope| {
        let watchdog = scope.spawn(move || {
            let deadline = Instant::now() + session.timeout;
            while watch.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                if Instant::now() >= deadline || session.interrupt.has_come() {
                    return kill(leader, Signal::SIGKILL).is_ok();
                }
            }
            false
        });
        let outcome =
            Tracee::attach(leader, sandbox).and_then(|mut tracee| tracee.run(&mut playback));
        drop(finished);
        (outcome, watchdog.join().is_ok_and(|killed| killed))
    });
    let _ = killpg(leader, Signal::SIGKILL);
    while let Ok((task, status)) = next_event() {
        // A thread that is being killed may report one more stop.
        let _ = libc::WIFSTOPPED(status).then(|| kill(task, Signal::SIGKILL));
        let _ = ptrace::cont(task, None);
    }

    let outcome = match timed_out {
        true => Outcome::bare(Kind::Hang),
        false => outcome?,
    };
    Ok(Replayed {
        id: test.id,
        finding: playback.is_finding(&outcome),
        outcome,
        traceback: None,
        used: Some(playback.asked),
    })
}

/// The raw status, as nix's own type has no room for real-time signals.
pub(super) fn next_event() -> nix::Result<(Pid, i32)> {
    let mut status = 0;
    let flags = libc::__WALL | libc::__WNOTHREAD;
    // SAFETY: `status` is valid for the write.
    let task = Errno::result(unsafe { libc::waitpid(-1, &mut status, flags) })?;
    Ok((Pid::from_raw(task), status))
}

/// A thread can be killed while it is stopped; its end is then the next event.
pub(super) fn unless_gone<T>(result: nix::Result<T>) -> nix::Result<Option<T>> {
    match result {
        Err(Errno::ESRCH) => Ok(None),
        other => other.map(Some),
    }
}

/// Lets a thread run to its next system call, with this signal or none.
pub(super) fn resume(thread: Pid, signal: i32) -> nix::Result<()> {
    let (thread, signal) = (thread.as_raw(), signal as usize);
    // SAFETY: this request takes a signal number, and touches none of our memory.
    let resumed = unsafe { libc::ptrace(libc::PTRACE_SYSCALL, thread, 0usize, signal) };
    unless_gone(Errno::result(resumed)).map(drop)
}

struct Tracee {
    sandbox: Option<Sandbox>,
    leader: Pid,
    memory: File,
    threads: HashSet<Pid>,
    /// The hypercall's number at each address.
    breakpoints: HashMap<u64, u8>,
}

impl Tracee {
    /// Takes over a child at its stop after `execve`.
    fn attach(leader: Pid, sandbox: Option<Sandbox>) -> Result<Tracee> {
        next_event()?;
        let mut options = Options::PTRACE_O_EXITKILL
            | Options::PTRACE_O_TRACECLONE
            | Options::PTRACE_O_TRACEEXEC
            | Options::PTRACE_O_TRACESYSGOOD;
        if let Some(sandbox) = &sandbox {
            options |= Options::PTRACE_O_TRACEFORK | Options::PTRACE_O_TRACEVFORK;
            sandbox.watch(leader);
        }
        ptrace::setoptions(leader, options)?;
        let mut read_write = File::options();
        read_write.read(true).write(true);
        let mut tracee = Tracee {
            sandbox,
            leader,
            memory: read_write.open(format!("/proc/{leader}/mem"))?,
            threads: HashSet::from([leader]),
            breakpoints: HashMap::new(),
        };
        tracee.set_breakpoints(leader, |_| true)?;
        ptrace::syscall(leader, None)?;
        Ok(tracee)
    }

    fn run(&mut self, playback: &mut Playback) -> Result<Outcome> {
        loop {
            let (thread, status) = next_event()?;
            if libc::WIFSTOPPED(status) {
                if let Some(outcome) = self.handle_stop(thread, status, playback)? {
                    return Ok(outcome);
                }
            } else if thread != self.leader {
                self.threads.remove(&thread);
            } else if libc::WIFEXITED(status) {
                return Ok(playback.outcome(Some(libc::WEXITSTATUS(status))));
            } else {
                let number = libc::WTERMSIG(status);
                let name = Signal::try_from(number).map(|signal| signal.to_string());
                return Ok(Outcome {
                    type_name: Some(name.unwrap_or_else(|_| format!("signal {number}"))),
                    ..Outcome::bare(Kind::Crash)
                });
            }
        }
    }

    /// Resumes the thread, unless it has ended the test.
    fn handle_stop(
        &mut self,
        thread: Pid,
        status: i32,
        playback: &mut Playback,
    ) -> Result<Option<Outcome>> {
        let Some(mut registers) = unless_gone(ptrace::getregs(thread))? else {
            return Ok(None);
        };
        let mut signal = libc::WSTOPSIG(status);
        let is_ptrace_event = status >> 16 != 0;
        let breakpoint = self.breakpoints.get(&registers.rip.wrapping_sub(1));
        if self.threads.insert(thread) || is_ptrace_event {
            signal = 0;
        } else if signal == DONE_SIGNAL as i32 && self.sandbox.is_some() {
            return Ok(Some(playback.outcome(Some(0))));
        } else if signal == SYSCALL_STOP {
            if let Some(sandbox) = &mut self.sandbox
                && sandbox.on_syscall(thread, &mut registers)
            {
                unless_gone(ptrace::setregs(thread, registers))?;
            }
            let start = match registers.orig_rax as i64 {
                libc::SYS_mmap => Some(registers.rax),
                libc::SYS_mprotect if registers.rax == 0 => Some(registers.rdi),
                _ => None,
            };
            if let Some(start) = start.filter(|_| registers.rdx & libc::PROT_EXEC as u64 != 0) {
                self.set_breakpoints(thread, |mapping| mapping.contains(&start))?;
            }
            signal = 0;
        } else if let (libc::SIGTRAP, Some(&number)) = (signal, breakpoint) {
            if let Some(outcome) = playback.answer(number, &mut registers, &self.memory) {
                return Ok(Some(outcome));
            }
            registers.rip += chef_engine::abi::INSTRUCTION_BYTES - 1;
            unless_gone(ptrace::setregs(thread, registers))?;
            signal = 0;
        }
        resume(thread, signal)?;
        Ok(None)
    }

    fn set_breakpoints(
        &mut self,
        thread: Pid,
        is_new: impl Fn(&std::ops::Range<u64>) -> bool,
    ) -> io::Result<()> {
        let maps = fs::read(format!("/proc/{thread}/maps"))?;
        let maps = String::from_utf8_lossy(&maps);
        for mapping in maps.lines().filter_map(private_code).filter(is_new) {
            let mut code = vec![0; (mapping.end - mapping.start) as usize];
            // The kernel's own pages, and those past the end of a file, cannot be read.
            let readable = self.memory.read_at(&mut code, mapping.start).unwrap_or(0);
            for (offset, number) in hypercalls::find(&code[..readable]) {
                let address = mapping.start + offset as u64;
                self.memory.write_all_at(&[INT3], address)?;
                self.breakpoints.insert(address, number);
            }
        }
        Ok(())
    }
}

/// A child may have left the process group.
impl Drop for Tracee {
    fn drop(&mut self) {
        for &thread in self.threads.iter().filter(|&&thread| thread != self.leader) {
            let _ = kill(thread, Signal::SIGKILL);
        }
    }
}

/// The range of a line of `/proc/PID/maps`, if it is executable and writes to it reach no file.
fn private_code(line: &str) -> Option<std::ops::Range<u64>> {
    let mut fields = line.split(' ');
    let (start, end) = fields.next()?.split_once('-')?;
    let address = |digits| u64::from_str_radix(digits, 16).ok();
    (fields.next()?.ends_with("xp")).then_some(address(start)?..address(end)?)
}
