//! Runs a guest once, concretely.

use crate::process::{Event, Process};
use crate::{Error, Launch, Statistics, abi};
use chef_vm::{Concrete, Features, Slot};

pub struct Execution {
    pub ending: Ending,
    /// Only the instructions and what concerns system calls are filled in.
    pub statistics: Statistics,
    /// Whether the guest called `chef_log_pc`.
    pub has_logged_pc: bool,
    /// The end of its output, if that was captured.
    pub output: String,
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

impl Ending {
    pub(crate) fn of(event: &Event, process: &Process) -> Option<Ending> {
        Some(match *event {
            Event::Exited(status) => Ending::Exited(status),
            Event::Killed(signal, fault) => Ending::Killed {
                signal: signal.number(),
                name: signal.name().to_string(),
                message: process.describe_crash(fault),
            },
            Event::Deadlock => Ending::Deadlock,
            _ => return None,
        })
    }
}

/// Hypercalls do nothing, as on a real processor, except that the guest can tell where it runs.
pub fn execute(launch: &Launch, jit: bool) -> Result<Execution, Error> {
    let mut process = Process::boot(launch, jit, Features::default())?;
    let (mut context, mut statistics) = (Concrete::default(), Statistics::default());
    let ending = loop {
        match process.run(&mut context) {
            Event::Hypercall(abi::IN_ENGINE) => process.machine.cpu.set_concrete(Slot::RAX, 1),
            Event::Hypercall(_) => {}
            Event::Tick => statistics.note(process.kernel.take_notices()),
            Event::Unsupported => return Err(Error::Unsupported(process.describe_instruction())),
            event => break Ending::of(&event, &process).expect("nothing is symbolic"),
        }
    };
    statistics.note(process.kernel.take_notices());
    statistics.instructions = process.machine.counters();
    Ok(Execution {
        ending,
        statistics,
        has_logged_pc: process.tracked(Slot::PATH_HASH) != 0,
        output: process.kernel.output_tail(),
    })
}
