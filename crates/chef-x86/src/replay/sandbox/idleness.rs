//! Ends a server that has had its client and waits for another, as the engine does.

#![allow(non_upper_case_globals, reason = "the kernel's spelling")]

use chef_engine::outside::endpoint::PATIENCE;
use libc::*;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use std::fs;
use std::time::{Duration, Instant};

/// Tells the test's process that it is done, and is to exit with status 0.
pub const DONE_SIGNAL: Signal = Signal::SIGPWR;
/// Threads are not seen at one moment, so a wait without end must show this often in a row.
const LOOKS: u32 = 5;

pub struct Idleness {
    process: Pid,
    waited: Duration,
    /// The latest look, if all threads were waiting.
    seen_waiting: Option<Instant>,
    long_waits: u32,
    is_told: bool,
}

struct Wait {
    is_for_io: bool,
    /// It is known to outlast the patience.
    is_long: bool,
}

impl Idleness {
    pub fn new(process: Pid) -> Idleness {
        Idleness {
            process,
            waited: Duration::ZERO,
            seen_waiting: None,
            long_waits: 0,
            is_told: false,
        }
    }

    pub fn look(&mut self) {
        let waits = self.waits();
        let Some(waits) = waits.filter(|all| all.iter().any(|wait| wait.is_for_io)) else {
            (self.seen_waiting, self.long_waits) = (None, 0);
            return;
        };
        let before = self.seen_waiting.replace(Instant::now());
        self.waited += before.map_or(Duration::ZERO, |before| before.elapsed());
        self.long_waits = match waits.iter().all(|wait| wait.is_long) {
            true => self.long_waits + 1,
            false => 0,
        };
        if (self.long_waits >= LOOKS || self.waited >= PATIENCE) && !self.is_told {
            self.is_told = kill(self.process, DONE_SIGNAL).is_ok();
        }
    }

    /// `None` unless every thread sleeps in the kernel.
    fn waits(&self) -> Option<Vec<Wait>> {
        let threads = fs::read_dir(format!("/proc/{}/task", self.process)).ok()?;
        let wait_of = |thread: std::io::Result<fs::DirEntry>| {
            let folder = thread.ok()?.path();
            let status = fs::read_to_string(folder.join("stat")).ok()?;
            status.rsplit_once(") ")?.1.strip_prefix('S')?;
            wait(&fs::read_to_string(folder.join("syscall")).ok()?)
        };
        threads.map(wait_of).collect()
    }
}

/// Takes a call's number and arguments, as `/proc` gives them.
fn wait(call: &str) -> Option<Wait> {
    let mut words = call.split_whitespace();
    let number = words.next()?.parse().ok()?;
    let argument = |word: &str| u64::from_str_radix(word.strip_prefix("0x")?, 16).ok();
    let arguments: [u64; 6] = Vec::from_iter(words.take(6).map_while(argument))
        .try_into()
        .ok()?;
    let is_many_ms = |index: usize| u128::from(arguments[index] as u32) >= PATIENCE.as_millis();
    let (is_for_io, is_long) = match number {
        SYS_accept | SYS_accept4 | SYS_recvfrom | SYS_recvmsg | SYS_read | SYS_readv => {
            (true, true)
        }
        SYS_poll => (true, is_many_ms(2)),
        SYS_epoll_wait | SYS_epoll_pwait => (true, is_many_ms(3)),
        SYS_ppoll => (true, arguments[2] == 0),
        SYS_select | SYS_pselect6 => (true, arguments[4] == 0),
        SYS_futex => (false, arguments[3] == 0),
        _ => (false, false),
    };
    Some(Wait { is_for_io, is_long })
}
