//! Runs a guest that knows no hypercalls many times from one start-up, each time on a new request.
//!
//! The guest reads its request from the descriptor [`CHANNEL`], which no kernel has. It writes
//! there once to say that the code under test begins, and from then on writes its reply.

use crate::boot::BUDGET_FACTOR;
use crate::process::{Event, Process, SavedProcess};
use crate::{Ending, Error, InputValue, Launch, Options, Stop};
use chef_vm::{Bytes, Concrete, Exit, Grain, Slot};

const CHANNEL: u64 = 0x0c4e_f000;
const READ: u64 = 0;
const WRITE: u64 = 1;
const LONGEST_REPLY: usize = 1 << 20;

pub struct Rerunner {
    process: Process,
    context: Concrete,
    /// At the first read of the channel.
    ready: Option<SavedProcess>,
    set_up_instructions: u64,
    stop: Stop,
    /// The values of outside inputs.
    inputs: Vec<(String, InputValue)>,
}

pub enum Rerun {
    Ended {
        ending: Ending,
        reply: Vec<u8>,
    },
    OutOfInstructions,
    /// The code under test did not begin, the engine could not run it, or a stop was requested.
    Inconclusive,
}

enum Pause {
    Read,
    Write,
    Over(Rerun),
}

impl Rerunner {
    pub fn boot(launch: &Launch, options: &Options) -> Result<Rerunner, Error> {
        let mut rerunner = Rerunner {
            process: Process::boot(launch, options.jit, options.features())?,
            context: Concrete::default(),
            ready: None,
            set_up_instructions: options.path_instructions.saturating_mul(BUDGET_FACTOR),
            stop: options.stop.clone(),
            inputs: Vec::new(),
        };
        if let Pause::Read = rerunner.advance(rerunner.set_up_instructions) {
            rerunner.ready = Some(rerunner.process.save(Grain::Pages));
        }
        Ok(rerunner)
    }

    /// Gives the later runs these values for their outside inputs. Any other has its first value.
    pub fn serve(&mut self, inputs: &[(String, InputValue)]) {
        self.inputs = inputs.to_vec();
    }

    fn answer_request(&mut self) {
        let request = self.process.kernel.request();
        let concrete = match self.inputs.iter().find(|input| input.0 == request.name) {
            Some((_, InputValue::Bytes(bytes))) => bytes.clone(),
            _ => request.first.clone(),
        };
        let symbolic = Vec::new();
        self.process.kernel.supply(Bytes { concrete, symbolic });
    }

    /// Gives the code under test this many instructions.
    pub fn run(&mut self, mut request: &[u8], instructions: u64) -> Rerun {
        let Some(ready) = &self.ready else {
            return Rerun::Inconclusive;
        };
        self.process.restore(ready);
        let (mut pause, mut limit, mut reply) = (Pause::Read, self.set_up_instructions, None);
        loop {
            let [address, len] = [Slot::RSI, Slot::RDX].map(|slot| self.process.tracked(slot));
            let machine = &mut self.process.machine;
            let transferred = match (pause, reply.as_mut()) {
                (Pause::Read, _) => {
                    let part;
                    (part, request) = request.split_at(request.len().min(len as usize));
                    machine
                        .memory
                        .write(address, part)
                        .ok()
                        .map(|()| part.len())
                }
                (Pause::Write, None) => {
                    (limit, reply) = (
                        machine.instructions().saturating_add(instructions),
                        Some(Vec::new()),
                    );
                    Some(len as usize)
                }
                (Pause::Write, Some(reply)) => {
                    let len = (len as usize).min(LONGEST_REPLY - reply.len());
                    let bytes = machine
                        .memory
                        .read_bytes(address, len)
                        .ok()
                        .filter(|_| len > 0);
                    bytes
                        .map(|bytes| reply.extend(bytes.concrete))
                        .map(|()| len)
                }
                (Pause::Over(_), None) => None,
                (Pause::Over(Rerun::Ended { ending, .. }), Some(reply)) => {
                    let reply = std::mem::take(reply);
                    return Rerun::Ended { ending, reply };
                }
                (Pause::Over(rerun), Some(_)) => return rerun,
            };
            let Some(transferred) = transferred else {
                return Rerun::Inconclusive;
            };
            machine.cpu.set_concrete(Slot::RAX, transferred as u64);
            pause = self.advance(limit);
        }
    }

    fn advance(&mut self, limit: u64) -> Pause {
        loop {
            let exit = self.process.next_exit(&mut self.context, u64::MAX);
            if exit == Exit::Syscall && self.process.tracked(Slot::RDI) == CHANNEL {
                match self.process.tracked(Slot::RAX) {
                    READ => return Pause::Read,
                    WRITE => return Pause::Write,
                    _ => {}
                }
            }
            return Pause::Over(match self.process.serve(exit) {
                Some(Event::Tick) if self.stop.is_requested() => Rerun::Inconclusive,
                Some(Event::Tick) if self.process.machine.instructions() > limit => {
                    Rerun::OutOfInstructions
                }
                Some(Event::KernelNeedsInput) => {
                    self.answer_request();
                    continue;
                }
                None | Some(Event::Tick | Event::Hypercall(_)) => continue,
                Some(event) => match Ending::of(&event, &self.process) {
                    Some(ending) => Rerun::Ended {
                        ending,
                        reply: Vec::new(),
                    },
                    None => Rerun::Inconclusive,
                },
            });
        }
    }
}
