//! Signals, sets and queues of them, and their dispositions.

use std::fmt;

use chef_vm::{Access, Fault, Machine};
use libc::{SI_KERNEL, SIG_DFL, SIG_IGN};

use crate::guest_memory::Record;
use crate::process::PROCESS_ID;

const FIRST_REALTIME: u8 = 32;
const MAX_QUEUED: usize = 1024;

#[rustfmt::skip]
const NAMES: [&str; 64] = [
    "SIGHUP", "SIGINT", "SIGQUIT", "SIGILL", "SIGTRAP", "SIGABRT", "SIGBUS", "SIGFPE",
    "SIGKILL", "SIGUSR1", "SIGSEGV", "SIGUSR2", "SIGPIPE", "SIGALRM", "SIGTERM", "SIGSTKFLT",
    "SIGCHLD", "SIGCONT", "SIGSTOP", "SIGTSTP", "SIGTTIN", "SIGTTOU", "SIGURG", "SIGXCPU",
    "SIGXFSZ", "SIGVTALRM", "SIGPROF", "SIGWINCH", "SIGIO", "SIGPWR", "SIGSYS", "SIG32",
    "SIG33", "SIG34", "SIG35", "SIG36", "SIG37", "SIG38", "SIG39", "SIG40",
    "SIG41", "SIG42", "SIG43", "SIG44", "SIG45", "SIG46", "SIG47", "SIG48",
    "SIG49", "SIG50", "SIG51", "SIG52", "SIG53", "SIG54", "SIG55", "SIG56",
    "SIG57", "SIG58", "SIG59", "SIG60", "SIG61", "SIG62", "SIG63", "SIG64",
];

/// A signal, from 1 to 64.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Signal(u8);

impl Signal {
    pub const ILL: Self = Self(libc::SIGILL as u8);
    pub const TRAP: Self = Self(libc::SIGTRAP as u8);
    pub const ABRT: Self = Self(libc::SIGABRT as u8);
    pub const FPE: Self = Self(libc::SIGFPE as u8);
    pub const KILL: Self = Self(libc::SIGKILL as u8);
    pub const SEGV: Self = Self(libc::SIGSEGV as u8);
    pub const PIPE: Self = Self(libc::SIGPIPE as u8);
    pub const ALRM: Self = Self(libc::SIGALRM as u8);
    pub const STOP: Self = Self(libc::SIGSTOP as u8);
    pub const XFSZ: Self = Self(libc::SIGXFSZ as u8);
    pub const VTALRM: Self = Self(libc::SIGVTALRM as u8);
    pub const PROF: Self = Self(libc::SIGPROF as u8);

    pub fn from_number(number: i32) -> Option<Self> {
        (1..=64).contains(&number).then_some(Self(number as u8))
    }

    pub fn number(self) -> i32 {
        self.0.into()
    }

    /// Such as `SIGSEGV`.
    pub fn name(self) -> &'static str {
        NAMES[self.index()]
    }

    fn index(self) -> usize {
        usize::from(self.0) - 1
    }

    fn is_ignored_by_default(self) -> bool {
        [libc::SIGCHLD, libc::SIGCONT, libc::SIGURG, libc::SIGWINCH].contains(&self.number())
    }

    pub(crate) fn stops_by_default(self) -> bool {
        (libc::SIGSTOP..=libc::SIGTTOU).contains(&self.number())
    }
}

impl fmt::Display for Signal {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl fmt::Debug for Signal {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

/// The kernel's `sigset_t`.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct SignalSet(pub u64);

impl SignalSet {
    /// A mask from the guest, without the two signals that cannot be blocked.
    pub fn blockable(bits: u64) -> Self {
        Self(bits & !(Self::of(Signal::KILL).0 | Self::of(Signal::STOP).0))
    }

    pub fn of(signal: Signal) -> Self {
        Self(1 << signal.index())
    }

    pub fn contains(self, signal: Signal) -> bool {
        self.0 & Self::of(signal).0 != 0
    }
}

/// The part of a `siginfo_t` that this kernel fills.
#[derive(Clone, Copy)]
pub struct SignalInfo {
    pub signal: Signal,
    pub code: i32,
    /// A fault's address, or the sender's ids and value.
    pub details: [u64; 2],
    /// The processor's exception number and error code, for a fault.
    pub trap: [u64; 2],
}

impl SignalInfo {
    pub fn new(signal: Signal, code: i32, details: [u64; 2]) -> Self {
        let trap = [0; 2];
        Self {
            signal,
            code,
            details,
            trap,
        }
    }

    pub fn from_kernel(signal: Signal) -> Self {
        Self::new(signal, SI_KERNEL, [0; 2])
    }

    pub fn from_guest(signal: Signal, code: i32, user: u32) -> Self {
        Self::new(signal, code, [PROCESS_ID as u64 | u64::from(user) << 32, 0])
    }

    pub fn of_fault(fault: Fault, machine: &Machine) -> Self {
        const SEGV_MAPERR: i32 = 1;
        const SEGV_ACCERR: i32 = 2;
        const FPE_INTDIV: i32 = 1;
        const ILL_ILLOPN: i32 = 2;
        let rip = machine.cpu.rip;
        let (signal, code, address, trap) = match fault {
            Fault::Access { address, access } => {
                let is_mapped = machine.memory.protection(address).is_some();
                let code = if is_mapped { SEGV_ACCERR } else { SEGV_MAPERR };
                let error_code = match access {
                    Access::Read => 0x04,
                    Access::Write => 0x06,
                    Access::Execute => 0x14,
                };
                (
                    Signal::SEGV,
                    code,
                    address,
                    [14, error_code | u64::from(is_mapped)],
                )
            }
            Fault::Divide => (Signal::FPE, FPE_INTDIV, rip, [0, 0]),
            Fault::InvalidInstruction => (Signal::ILL, ILL_ILLOPN, rip, [6, 0]),
            Fault::Breakpoint => (Signal::TRAP, SI_KERNEL, 0, [3, 0]),
            Fault::Protection => (Signal::SEGV, SI_KERNEL, 0, [13, 0]),
        };
        Self {
            trap,
            ..Self::new(signal, code, [address, 0])
        }
    }

    pub fn record(&self) -> Record {
        let head = Record::default()
            .u32(self.signal.0.into())
            .u32(0)
            .u32(self.code as u32);
        head.pad_to(16).words(&self.details).pad_to(128)
    }
}

/// The kernel's `struct sigaction`.
#[derive(Clone, Copy, Default)]
pub struct Action {
    pub handler: u64,
    pub flags: u64,
    pub restorer: u64,
    pub mask: SignalSet,
}

impl Action {
    pub fn has_handler(&self) -> bool {
        self.handler > SIG_IGN as u64
    }

    pub fn has_flag(&self, flag: i32) -> bool {
        self.flags as i32 & flag != 0
    }
}

#[derive(Clone, Default)]
pub struct Pending(Vec<SignalInfo>);

impl Pending {
    pub fn signals(&self) -> SignalSet {
        SignalSet(
            self.0
                .iter()
                .fold(0, |bits, info| bits | SignalSet::of(info.signal).0),
        )
    }

    /// Only real-time signals queue; a second of any other kind is lost.
    pub fn add(&mut self, info: SignalInfo) {
        let queues = info.signal.0 >= FIRST_REALTIME && self.0.len() < MAX_QUEUED;
        if queues || !self.signals().contains(info.signal) {
            self.0.push(info);
        }
    }

    pub fn discard(&mut self, signal: Signal) {
        self.0.retain(|info| info.signal != signal);
    }

    /// Takes the oldest of the lowest-numbered signals in `wanted`.
    pub fn take(&mut self, wanted: SignalSet) -> Option<SignalInfo> {
        let matching = (0..self.0.len()).filter(|&index| wanted.contains(self.0[index].signal));
        let index = matching.min_by_key(|&index| self.0[index].signal)?;
        Some(self.0.remove(index))
    }
}

/// The signal state that all threads share.
#[derive(Clone)]
pub struct Signals {
    actions: [Action; 64],
    pub pending: Pending,
    /// Ends the guest, whichever thread runs next.
    pub fatal: Option<Signal>,
}

impl Default for Signals {
    fn default() -> Self {
        Self {
            actions: [Action::default(); 64],
            pending: Pending::default(),
            fatal: None,
        }
    }
}

impl Signals {
    pub fn action(&self, signal: Signal) -> Action {
        self.actions[signal.index()]
    }

    pub fn action_mut(&mut self, signal: Signal) -> &mut Action {
        &mut self.actions[signal.index()]
    }

    pub fn ignores(&self, signal: Signal) -> bool {
        match self.action(signal).handler as usize {
            SIG_DFL => signal.is_ignored_by_default(),
            handler => handler == SIG_IGN,
        }
    }
}
