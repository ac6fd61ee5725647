//! The kernel's state, and the three ways into it: a system call, a fault and the end of a quantum.

use std::rc::Rc;

use chef_vm::{Expr, Fault, Machine, Slot};

use crate::address_space::AddressSpace;
use crate::clock::Clock;
use crate::elf::symbols::SymbolCache;
use crate::fs::FileSystem;
use crate::io::console::Console;
use crate::io::descriptors::Descriptors;
use crate::io::pipe::Pipes;
use crate::outcome::Stop;
use crate::outside;
use crate::process::{Process, Random};
use crate::shared::Shared;
use crate::task::signal::{SignalInfo, Signals};
use crate::task::thread::Threads;
use crate::{Launch, LoadError, Signal};

/// Notices that nobody takes stop piling up here.
const MAX_NOTICES: usize = 4096;

/// All the operating system state of one path. A clone copies a few pointers.
#[derive(Clone)]
pub struct Kernel {
    pub(crate) process: Shared<Process>,
    pub(crate) space: Shared<AddressSpace>,
    pub(crate) fs: Shared<FileSystem>,
    pub(crate) descriptors: Shared<Descriptors>,
    pub(crate) pipes: Shared<Pipes>,
    pub(crate) console: Shared<Console>,
    pub(crate) threads: Shared<Threads>,
    pub(crate) signals: Shared<Signals>,
    pub(crate) clock: Clock,
    pub(crate) random: Random,
    pub(crate) symbols: Rc<SymbolCache>,
    pub(crate) outside: Shared<outside::State>,
    notices: Vec<Notice>,
}

/// What the caller does next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// Run the machine. It may now hold another thread, or be in a signal handler.
    Continue,
    /// Nothing has happened. Make this value concrete, and repeat the call.
    NeedsValue(Expr),
    /// The same, for a byte of a file's name in a guest with outside inputs.
    NeedsName(Expr),
    /// Nothing has happened. Answer [`Kernel::request`], and repeat the call or the access.
    NeedsInput,
    Exited(i32),
    Killed(Signal),
    /// No thread will ever run again.
    Deadlock,
}

/// Something that the user must be told, such as a call that might have worked on the host.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Notice {
    /// The call, or this use of it, is not implemented.
    Unsupported(String),
    /// The call would have reached outside the sandbox.
    Denied(String),
    /// What should have become an input could not.
    KeptConcrete(String),
}

impl Kernel {
    /// Loads the program into a fresh machine, ready to run its first instruction.
    pub fn boot(launch: &Launch, machine: &mut Machine) -> Result<Kernel, LoadError> {
        let mut kernel = Kernel {
            process: Shared::new(Process::new(launch)),
            space: Shared::default(),
            fs: Shared::new(FileSystem::new(&launch.host)),
            descriptors: Shared::new(Descriptors::standard()),
            pipes: Shared::default(),
            console: Shared::new(Console::new(launch.stdio)),
            threads: Shared::new(Threads::new(&launch.program)),
            signals: Shared::default(),
            clock: Clock::default(),
            random: Random::default(),
            symbols: Rc::default(),
            outside: Shared::new(outside::State::new(launch.outside.clone())),
            notices: Vec::new(),
        };
        kernel.load(launch, machine)?;
        Ok(kernel)
    }

    /// Carries out the `syscall` instruction that the machine has just passed.
    pub fn syscall(&mut self, machine: &mut Machine) -> Step {
        self.clock.set_instructions(machine.instructions());
        let has_outside = self.outside.is_on();
        let outcome = match has_outside {
            true => self.dispatch_with_outside(machine),
            false => self.dispatch(machine),
        };
        let result = match outcome {
            Ok(value) => value,
            Err(Stop::Errno(errno)) => -errno as u64,
            Err(Stop::Refused(notice, errno)) => {
                self.notify(notice);
                -errno as u64
            }
            Err(Stop::NeedsName(expr)) if has_outside => return Step::NeedsName(expr),
            Err(Stop::NeedsValue(expr) | Stop::NeedsName(expr)) => return Step::NeedsValue(expr),
            Err(Stop::NeedsInput) => return Step::NeedsInput,
            Err(Stop::Wait(wait)) => return self.suspend(machine, wait),
            Err(Stop::Yield) => {
                machine.cpu.set_concrete(Slot::RAX, 0);
                return self.run_next_thread(machine);
            }
            Err(Stop::Restored) => return self.resume(machine),
            Err(Stop::ThreadExit) => return self.run_next_thread(machine),
            Err(Stop::Exit(status)) => return Step::Exited(status),
            Err(Stop::Kill(signal)) => return Step::Killed(signal),
        };
        machine.cpu.set_concrete(Slot::RAX, result);
        if self.threads.current().wait.is_some() {
            self.threads.current_mut().wait = None;
        }
        self.resume(machine)
    }

    /// Enters the guest's handler for a fault, or kills the guest if it has none.
    pub fn fault(&mut self, machine: &mut Machine, fault: Fault) -> Step {
        self.clock.set_instructions(machine.instructions());
        if let Fault::Access { address, .. } = fault {
            match self.reveal(address, &mut machine.memory) {
                Ok(true) => return Step::Continue,
                Err(Stop::NeedsInput) => return Step::NeedsInput,
                _ => {}
            }
        }
        let info = SignalInfo::of_fault(fault, machine);
        if !self.catches(info.signal) {
            return Step::Killed(info.signal);
        }
        if let Err(expr) = machine.cpu.concrete(Slot::RSP) {
            return Step::NeedsValue(expr);
        }
        if matches!(fault, Fault::Breakpoint) {
            // `int3` is a trap: its handler returns to the next instruction.
            machine.cpu.rip += 1;
        }
        self.enter_handler(machine, info, self.threads.current().blocked)
    }

    /// Whether a fault with this signal would enter a handler.
    pub fn catches(&self, signal: Signal) -> bool {
        !self.threads.current().blocked.contains(signal)
            && self.signals.action(signal).has_handler()
    }

    /// Ends a quantum: fires the timers that are due, and gives the next thread its turn.
    pub fn preempt(&mut self, machine: &mut Machine) -> Step {
        self.clock.set_instructions(machine.instructions());
        if self.threads.count() == 1 {
            return self.resume(machine);
        }
        self.run_next_thread(machine)
    }

    /// Whether the guest's course is the same however many instructions it takes to get somewhere.
    pub fn is_sequential(&self) -> bool {
        self.threads.count() == 1 && self.clock.timers.iter().all(Option::is_none)
    }

    pub(crate) fn notify(&mut self, notice: Notice) {
        if self.notices.len() < MAX_NOTICES {
            self.notices.push(notice);
        }
    }

    /// The notices since the last call, oldest first.
    pub fn take_notices(&mut self) -> Vec<Notice> {
        std::mem::take(&mut self.notices)
    }

    /// The end of what the guest wrote to its captured output and error streams.
    pub fn output_tail(&self) -> String {
        self.console.tail()
    }

    /// Forgets the output so far, such as that of the guest's start-up.
    pub fn clear_output(&mut self) {
        self.console.clear();
    }
}
