//! Runs a guest that knows no hypercalls many times from one start-up, each time on a new request.
//!
//! The guest reads its request from the descriptor [`CHANNEL`], which no kernel has. It may read it
//! anew once it has set the test up, and the later runs of that test then start there. It writes
//! there once to say that the code under test begins, and from then on writes its reply.

use crate::boot::BUDGET_FACTOR;
use crate::process::{Event, Process, SavedProcess};
use crate::{Ending, Error, InputValue, Launch, Options, Stop};
use chef_vm::{Bytes, Concrete, Exit, Grain, Slot};
use std::collections::HashMap;

const CHANNEL: u64 = 0x0c4e_f000;
const READ: u64 = 0;
const WRITE: u64 = 1;
const LONGEST_REPLY: usize = 1 << 20;
/// For the rest of a reply that has begun.
const REPLY_INSTRUCTIONS: u64 = 2_000_000_000;

/// A guest that has started up, and waits for requests.
pub struct Rerunner {
    process: Process,
    context: Concrete,
    /// At the first read of the channel.
    ready: Option<SavedProcess>,
    /// Where the request is read anew, by the test's name.
    set_up: HashMap<String, SavedProcess>,
    before_input: Option<BeforeInput>,
    set_up_instructions: u64,
    stop: Stop,
    /// The values of outside inputs.
    inputs: Vec<(String, InputValue)>,
    served: Vec<(String, InputValue)>,
    reply: Vec<u8>,
    /// The count of instructions at the latest saved point of the run.
    resumed_at: u64,
}

/// A run at its first outside input. A program has most of its imports behind it by then.
struct BeforeInput {
    request: Vec<u8>,
    began_at: u64,
    process: SavedProcess,
}

/// How a run ended.
pub enum Rerun {
    /// By itself, or by a signal.
    Ended(Ending),
    /// It was still running.
    OutOfInstructions,
    /// An outside input cannot have the length that it was given.
    Misfit,
    /// The code under test did not begin, the engine could not run it, or a stop was requested.
    Inconclusive,
}

enum Pause {
    Read,
    Write,
    Input,
    Over(Rerun),
}

impl Rerunner {
    /// Runs the guest up to its first read of a request.
    pub fn boot(launch: &Launch, options: &Options) -> Result<Rerunner, Error> {
        let mut rerunner = Rerunner {
            process: Process::boot(launch, options.jit, options.features())?,
            context: Concrete::default(),
            ready: None,
            set_up: HashMap::new(),
            before_input: None,
            set_up_instructions: options.path_instructions.saturating_mul(BUDGET_FACTOR),
            stop: options.stop.clone(),
            inputs: Vec::new(),
            served: Vec::new(),
            reply: Vec::new(),
            resumed_at: 0,
        };
        loop {
            match rerunner.advance(rerunner.set_up_instructions) {
                Pause::Input if rerunner.supply_input() => continue,
                Pause::Read => rerunner.ready = Some(rerunner.save()),
                _ => {}
            }
            return Ok(rerunner);
        }
    }

    /// Gives the later runs these values for their outside inputs. Any other has its first value.
    pub fn serve(&mut self, inputs: &[(String, InputValue)]) {
        self.inputs = inputs.to_vec();
    }

    /// Has the later runs heed this stop, and no longer the one before.
    pub fn stop_on(&mut self, stop: Stop) {
        self.stop = stop;
    }

    /// The outside inputs that the latest run has read.
    pub fn served(&self) -> &[(String, InputValue)] {
        &self.served
    }

    /// What the latest run wrote, however it ended.
    pub fn reply(&self) -> &[u8] {
        &self.reply
    }

    /// The instructions of the latest run, without those that a second one would be spared.
    pub fn spent(&self) -> u64 {
        self.now().saturating_sub(self.resumed_at)
    }

    /// Gives the code under test this many instructions. `request` must be for the test `test`.
    pub fn run(&mut self, test: &str, request: &[u8], instructions: u64) -> Rerun {
        (self.served, self.reply) = (Vec::new(), Vec::new());
        let shortcut = (self.before_input.as_ref()).filter(|saved| saved.request == request);
        let mut is_saved = shortcut.is_some();
        let began_at = if let Some(saved) = shortcut {
            self.process.restore(&saved.process);
            self.resumed_at = self.now();
            saved.began_at
        } else if self.begin(test, request) {
            self.now()
        } else {
            return Rerun::Inconclusive;
        };
        let mut limit = began_at.saturating_add(instructions);
        loop {
            match self.advance(limit) {
                Pause::Input if !is_saved && self.served.is_empty() && self.reply.is_empty() => {
                    self.process.take_back_syscall();
                    self.before_input = Some(BeforeInput {
                        request: request.to_vec(),
                        began_at,
                        process: self.save(),
                    });
                    is_saved = true;
                }
                Pause::Input if self.supply_input() => {}
                Pause::Input => return Rerun::Misfit,
                Pause::Read => self.complete(0),
                Pause::Write => {
                    if self.reply.is_empty() {
                        limit = self.now().saturating_add(REPLY_INSTRUCTIONS);
                    }
                    let (address, len) = self.buffer();
                    let len = len.min(LONGEST_REPLY - self.reply.len());
                    match self.process.machine.memory.read_bytes(address, len) {
                        Ok(bytes) if len > 0 => self.reply.extend(bytes.concrete),
                        _ => return Rerun::Inconclusive,
                    }
                    self.complete(len);
                }
                Pause::Over(rerun) => return rerun,
            }
        }
    }

    /// Hands the request over. Returns whether the code under test has begun.
    fn begin(&mut self, test: &str, request: &[u8]) -> bool {
        let Some(start) = self.set_up.get(test).or(self.ready.as_ref()) else {
            return false;
        };
        self.process.restore(start);
        self.resumed_at = self.now();
        let (mut pause, mut unread, mut is_read) = (Pause::Read, request, false);
        loop {
            match pause {
                Pause::Read => {
                    if is_read {
                        let saved = self.save();
                        self.set_up.insert(test.to_owned(), saved);
                        unread = request;
                    }
                    let (address, len) = self.buffer();
                    let part = &unread[..unread.len().min(len)];
                    if self.process.machine.memory.write(address, part).is_err() {
                        return false;
                    }
                    (unread, is_read) = (&unread[part.len()..], part.is_empty());
                    self.complete(part.len());
                }
                Pause::Write => {
                    self.complete(self.buffer().1);
                    return true;
                }
                Pause::Input if self.supply_input() => {}
                Pause::Input | Pause::Over(_) => return false,
            }
            pause = self.advance(self.set_up_instructions);
        }
    }

    /// Returns false if the value has a length that the input cannot have.
    fn supply_input(&mut self) -> bool {
        let request = self.process.kernel.request();
        let concrete = match self.inputs.iter().find(|input| input.0 == request.name) {
            Some((_, InputValue::Bytes(bytes))) => bytes.clone(),
            _ => request.first.clone(),
        };
        let (len, most) = (concrete.len(), request.first.len());
        if len > most || len < most && !request.may_be_shorter {
            return false;
        }
        (self.served).push((request.name.clone(), InputValue::Bytes(concrete.clone())));
        let symbolic = Vec::new();
        self.process.kernel.supply(Bytes { concrete, symbolic });
        true
    }

    fn now(&self) -> u64 {
        self.process.machine.instructions()
    }

    fn save(&mut self) -> SavedProcess {
        self.resumed_at = self.now();
        self.process.save(Grain::Pages)
    }

    /// The address and the length that the read or the write at hand was given.
    fn buffer(&self) -> (u64, usize) {
        let [address, len] = [Slot::RSI, Slot::RDX].map(|slot| self.process.tracked(slot));
        (address, len as usize)
    }

    fn complete(&mut self, transferred: usize) {
        (self.process.machine.cpu).set_concrete(Slot::RAX, transferred as u64);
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
                Some(Event::Tick) if self.now() > limit => Rerun::OutOfInstructions,
                Some(Event::KernelNeedsInput) => return Pause::Input,
                None | Some(Event::Tick | Event::Hypercall(_)) => continue,
                Some(event) => {
                    Ending::of(&event, &self.process).map_or(Rerun::Inconclusive, Rerun::Ended)
                }
            });
        }
    }
}
