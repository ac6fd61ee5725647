//! Runs a guest once, concretely.

use crate::process::{Event, Process};
use crate::runner::hypercall;
use crate::{Error, Launch, Statistics};
use chef_vm::{Concrete, Slot};

pub struct Execution {
    pub ending: Ending,
    /// Only the instructions and what concerns system calls are filled in.
    pub statistics: Statistics,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    Exited(i32),
    Killed {
        signal: i32,
        name: String,
        message: String,
    },
    /// Every thread waits for another.
    Deadlock,
}

/// Hypercalls do nothing, as on a real processor, except that the guest can tell where it runs.
pub fn execute(launch: &Launch, jit: bool) -> Result<Execution, Error> {
    let mut process = Process::boot(launch, jit)?;
    let (mut context, mut statistics) = (Concrete::default(), Statistics::default());
    let ending = loop {
        match process.run(&mut context) {
            Event::Hypercall(hypercall::IN_ENGINE) => {
                process.machine.cpu.set_concrete(Slot::RAX, 1)
            }
            Event::Hypercall(_) => {}
            Event::Tick => statistics.note(process.kernel.take_notices()),
            Event::Exited(status) => break Ending::Exited(status),
            Event::Killed(signal, fault) => {
                let (name, message) = (signal.name().to_string(), process.describe_crash(fault));
                break Ending::Killed {
                    signal: signal.number() as i32,
                    name,
                    message,
                };
            }
            Event::Deadlock => break Ending::Deadlock,
            Event::Unsupported => return Err(Error::Unsupported(process.describe_instruction())),
            Event::Symbolic(..) | Event::KernelNeeds(_) => unreachable!("nothing is symbolic"),
        }
    };
    statistics.note(process.kernel.take_notices());
    statistics.instructions = process.machine.counters();
    Ok(Execution { ending, statistics })
}
