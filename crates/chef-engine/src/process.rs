//! A machine with its kernel: runs system calls, faults and preemption, and reports the rest.

use crate::Error;
use crate::options::tiering;
use chef_linux::{Kernel, Launch, Signal, Step};
use chef_vm::{Context, Exit, Expr, Fault, Features, Grain, Machine, Need, Slot, Snapshot, Value};

/// Instructions between two chances for the kernel to switch threads and fire timers.
const QUANTUM: u64 = 1 << 20;
const SYSCALL_BYTES: u64 = 2;

pub(crate) struct Process {
    pub machine: Machine,
    pub kernel: Kernel,
    next_preemption: u64,
    /// The system call at hand waits for a value.
    in_syscall: bool,
}

pub(crate) struct SavedProcess {
    machine: Snapshot,
    kernel: Kernel,
    next_preemption: u64,
}

pub(crate) enum Event {
    /// A quantum has passed.
    Tick,
    Hypercall(u8),
    Symbolic(Expr, Need),
    /// A system call needs this value to be concrete wherever it is stored.
    KernelNeeds(Expr),
    /// The same, for a byte of a file's name.
    KernelNeedsName(Expr),
    /// The kernel has a request for an outside input.
    KernelNeedsInput,
    Exited(i32),
    Killed(Signal, Option<Fault>),
    Deadlock,
    Unsupported,
}

impl SavedProcess {
    pub fn bytes(&self) -> usize {
        self.machine.bytes()
    }
}

impl Process {
    pub fn boot(launch: &Launch, jit: bool, features: Features) -> Result<Process, Error> {
        let mut machine =
            Machine::with_features(tiering(jit), features).map_err(Error::AddressSpace)?;
        let kernel = Kernel::boot(launch, &mut machine)?;
        Ok(Process {
            machine,
            kernel,
            next_preemption: QUANTUM,
            in_syscall: false,
        })
    }

    #[inline]
    pub fn run(&mut self, context: &mut dyn Context) -> Event {
        self.run_until(context, u64::MAX)
    }

    /// Also ticks at the first end of a block that reaches `limit` instructions.
    #[inline]
    pub fn run_until(&mut self, context: &mut dyn Context, limit: u64) -> Event {
        loop {
            let exit = self.next_exit(context, limit);
            if let Some(event) = self.serve(exit) {
                return event;
            }
        }
    }

    #[inline]
    pub fn next_exit(&mut self, context: &mut dyn Context, limit: u64) -> Exit {
        match std::mem::take(&mut self.in_syscall) {
            true => Exit::Syscall,
            false => self.machine.run(context, self.next_preemption.min(limit)),
        }
    }

    /// `None` if the kernel has dealt with the exit.
    #[inline]
    pub fn serve(&mut self, exit: Exit) -> Option<Event> {
        let (step, fault) = match exit {
            Exit::Symbolic(expr, need) => return Some(Event::Symbolic(expr, need)),
            Exit::Hypercall(number) => return Some(Event::Hypercall(number)),
            Exit::Unsupported => return Some(Event::Unsupported),
            Exit::Syscall => (self.enter_kernel(Kernel::syscall), None),
            Exit::Fault(fault) => (
                self.enter_kernel(|kernel, machine| kernel.fault(machine, fault)),
                Some(fault),
            ),
            Exit::Budget if self.machine.instructions() < self.next_preemption => {
                return Some(Event::Tick);
            }
            Exit::Budget => (self.enter_kernel(Kernel::preempt), None),
        };
        Some(match step {
            Step::Continue if exit == Exit::Budget => {
                self.next_preemption += QUANTUM;
                Event::Tick
            }
            Step::Continue => return None,
            // A fault or a spent budget comes up again by itself.
            Step::NeedsValue(expr) => {
                self.in_syscall = exit == Exit::Syscall;
                Event::KernelNeeds(expr)
            }
            Step::NeedsName(expr) => {
                self.in_syscall = true;
                Event::KernelNeedsName(expr)
            }
            Step::NeedsInput => {
                self.in_syscall = exit == Exit::Syscall;
                Event::KernelNeedsInput
            }
            Step::Exited(status) => Event::Exited(status),
            Step::Killed(signal) => Event::Killed(signal, fault),
            Step::Deadlock => Event::Deadlock,
        })
    }

    /// The high-level path runs on through thread switches and signal handlers.
    fn enter_kernel(&mut self, enter: impl FnOnce(&mut Kernel, &mut Machine) -> Step) -> Step {
        let hash = self.machine.cpu.get(Slot::PATH_HASH);
        let step = enter(&mut self.kernel, &mut self.machine);
        self.machine.cpu.set(Slot::PATH_HASH, hash);
        step
    }

    /// Goes back to before the system call that waits, if one does.
    pub fn take_back_syscall(&mut self) {
        if std::mem::take(&mut self.in_syscall) {
            self.rewind_syscall();
        }
    }

    /// Goes back to before the `syscall` instruction that the machine has just passed.
    pub fn rewind_syscall(&mut self) {
        self.machine.cpu.rip -= SYSCALL_BYTES;
    }

    /// Gives the system call at hand a result, without the kernel.
    pub fn complete_syscall(&mut self, result: Value) {
        self.in_syscall = false;
        self.machine.cpu.set(Slot::RAX, result);
    }

    pub fn is_in_syscall(&self) -> bool {
        self.in_syscall
    }

    /// Must not be called while a system call waits.
    pub fn save(&mut self, grain: Grain) -> SavedProcess {
        debug_assert!(!self.in_syscall);
        SavedProcess {
            machine: self.machine.snapshot(grain),
            kernel: self.kernel.clone(),
            next_preemption: self.next_preemption,
        }
    }

    pub fn restore(&mut self, saved: &SavedProcess) {
        self.machine.restore(&saved.machine);
        self.kernel = saved.kernel.clone();
        self.next_preemption = saved.next_preemption;
        self.in_syscall = false;
    }

    /// The content of a slot that cannot be symbolic here.
    pub fn tracked(&self, slot: Slot) -> u64 {
        self.machine.cpu.concrete(slot).expect("a concrete slot")
    }

    pub fn symbol_at(&self, address: u64) -> String {
        self.kernel
            .symbolize(address)
            .unwrap_or_else(|| format!("{address:#x}"))
    }

    /// Never empty: the current instruction comes first.
    pub fn frames(&self) -> Vec<u64> {
        self.kernel.frames(&self.machine)
    }

    pub fn backtrace(&self) -> Vec<String> {
        self.frames()
            .into_iter()
            .map(|frame| self.symbol_at(frame))
            .collect()
    }

    /// The text, address and symbol of the instruction at `rip`.
    pub fn describe_instruction(&mut self) -> String {
        let rip = self.machine.cpu.rip;
        format!(
            "`{}` at {rip:#x} in {}",
            self.machine.disassemble(rip),
            self.symbol_at(rip)
        )
    }

    pub fn describe_crash(&self, fault: Option<Fault>) -> String {
        let cause = match fault {
            Some(Fault::Access { address, access }) => {
                format!(
                    "invalid {} at {address:#x}",
                    format!("{access:?}").to_lowercase()
                )
            }
            Some(Fault::Divide) => "integer division by zero or overflow".into(),
            Some(Fault::InvalidInstruction) => "invalid instruction".into(),
            Some(Fault::Breakpoint) => "breakpoint".into(),
            Some(Fault::Protection) => "privileged instruction or misaligned access".into(),
            None => "signal raised".into(),
        };
        format!("{cause} in {}", self.symbol_at(self.machine.cpu.rip))
    }
}
