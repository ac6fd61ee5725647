//! The IR interpreter. A block starts in a loop for concrete values, and moves to the general one
//! at the first operation that meets anything else.

mod concrete;
mod float;
mod frame;
mod symbolic;

pub(crate) use frame::{Frame, Suspended};

use crate::cpuid::cpuid;
use crate::{Access, Context, Cpu, EdgeLog, Exit, Fault, Memory, Need, ReadError, Value, x87};
use chef_expr::Expr;
use chef_lift::{Block, Escape, MAX_INSTRUCTION_BYTES, Service, Slot, Temp, Terminator};
use std::ops::Range;
use std::rc::Rc;

pub(crate) struct Interpreter<'a> {
    pub cpu: &'a mut Cpu,
    pub memory: &'a mut Memory,
    pub edges: &'a mut EdgeLog,
    pub frame: &'a mut Frame,
    pub context: &'a mut dyn Context,
    /// Instructions done before the block.
    pub clock: u64,
    pub baseline_code: &'a Range<u64>,
}

pub(crate) struct Outcome {
    /// Zero while the block is suspended.
    pub instructions: u64,
    pub exit: Option<Exit>,
}

/// Why an operation did not complete.
enum Stop {
    Symbolic(Expr, Need),
    Fault(Fault),
    Escape(Escape),
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Stop {
        Stop::Fault(fault)
    }
}

impl Interpreter<'_> {
    #[inline]
    pub fn run(mut self, block: Rc<Block>) -> Outcome {
        let mut done = block.constants.len();
        for (slot, &constant) in self.frame.values.iter_mut().zip(&block.constants) {
            *slot = constant;
        }
        if (self.cpu.registers.symbolic() & block.reads).is_empty() {
            done = self.run_concrete(&block, done);
            let next = match block.terminator {
                _ if done < block.insts.len() => None,
                Terminator::Jump(target) => Some(target),
                Terminator::Indirect(target) => Some(self.frame.values[target.index()]),
                Terminator::Branch { condition, target } => {
                    Some(if self.frame.values[condition.index()] == 0 {
                        block.end
                    } else {
                        target
                    })
                }
                Terminator::Service(_) | Terminator::Escape(_) => None,
            };
            if let Some(next) = next {
                self.cpu.rip = next;
                return Outcome {
                    instructions: block.markers.len() as u64,
                    exit: None,
                };
            }
        }
        self.frame.expressions[..done].fill(None);
        self.run_general(block, done)
    }

    pub fn resume(self) -> Outcome {
        let (block, done) = self.frame.waiting.take().expect("a block waits");
        self.run_general(block, done)
    }

    fn run_general(mut self, block: Rc<Block>, first: usize) -> Outcome {
        for index in first..block.insts.len() {
            match self.operation(&block, index) {
                Ok(value) => self.frame.set(index, value),
                Err(stop) => return self.stop(block, index, stop),
            }
        }
        match self.terminate(&block) {
            Ok((next, exit)) => {
                self.cpu.rip = next;
                Outcome {
                    instructions: block.markers.len() as u64,
                    exit,
                }
            }
            Err(stop) => {
                let index = block.insts.len();
                self.stop(block, index, stop)
            }
        }
    }

    fn stop(self, block: Rc<Block>, index: usize, stop: Stop) -> Outcome {
        let instruction = block.instruction_of(index);
        self.cpu.rip = block.markers[instruction].address;
        let fault = match stop {
            Stop::Symbolic(expr, need) => {
                self.frame.waiting = Some((block, index));
                return Outcome {
                    instructions: 0,
                    exit: Some(Exit::Symbolic(expr, need)),
                };
            }
            Stop::Escape(Escape::Skip) => {
                self.cpu.rip = block.end;
                return Outcome {
                    instructions: block.markers.len() as u64,
                    exit: None,
                };
            }
            Stop::Escape(Escape::Unsupported) => None,
            Stop::Escape(Escape::Fetch) => {
                // Bytes that are executable but cannot be fetched are symbolic.
                self.memory
                    .check(self.cpu.rip, MAX_INSTRUCTION_BYTES, Access::Execute)
                    .err()
            }
            Stop::Escape(Escape::Divide) => Some(Fault::Divide),
            Stop::Escape(Escape::Protection) => Some(Fault::Protection),
            Stop::Escape(Escape::Invalid) => Some(Fault::InvalidInstruction),
            Stop::Escape(Escape::Breakpoint) => Some(Fault::Breakpoint),
            Stop::Fault(fault) => Some(fault),
        };
        Outcome {
            instructions: instruction as u64,
            exit: Some(fault.map_or(Exit::Unsupported, Exit::Fault)),
        }
    }

    #[inline]
    fn require(&mut self, temp: Temp, need: Need) -> Result<u64, Stop> {
        match self.frame.get(temp.index()) {
            Value::Concrete(value) => Ok(value),
            Value::Symbolic(expr) => Err(Stop::Symbolic(expr, need)),
        }
    }

    /// Returns the next address, and the exit if the caller has something to do first.
    fn terminate(&mut self, block: &Block) -> Result<(u64, Option<Exit>), Stop> {
        let next = match block.terminator {
            Terminator::Jump(target) => target,
            Terminator::Indirect(target) => self.require(target, Need::Jump)?,
            Terminator::Branch { condition, target } => {
                match self.require(condition, Need::Value)? {
                    0 => block.end,
                    _ => target,
                }
            }
            Terminator::Escape(escape) => return Err(Stop::Escape(escape)),
            Terminator::Service(service) => return Ok((block.end, self.serve(block, service)?)),
        };
        Ok((next, None))
    }

    fn serve(&mut self, block: &Block, service: Service) -> Result<Option<Exit>, Stop> {
        let symbolic = |expr| Stop::Symbolic(expr, Need::Value);
        match service {
            Service::Syscall => return Ok(Some(Exit::Syscall)),
            Service::Hypercall(number) => return Ok(Some(Exit::Hypercall(number))),
            Service::Cpuid => {
                let leaf = self.cpu.concrete(Slot::RAX).map_err(symbolic)? as u32;
                let answer = cpuid(leaf, self.baseline_code.contains(&block.end));
                for (slot, value) in [Slot::RAX, Slot::RBX, Slot::RCX, Slot::RDX]
                    .into_iter()
                    .zip(answer)
                {
                    self.cpu.set_concrete(slot, value.into());
                }
            }
            Service::ReadTimeStamp => {
                let ticks = self.clock + block.markers.len() as u64;
                self.cpu.set_concrete(Slot::RAX, ticks & 0xffff_ffff);
                self.cpu.set_concrete(Slot::RDX, ticks >> 32);
            }
            Service::X87(instruction, address) => {
                let address = self.require(address, Need::Value)?;
                x87::execute(instruction, address, self.cpu, self.memory).map_err(|error| {
                    match error {
                        ReadError::Fault(fault) => Stop::Fault(fault),
                        ReadError::Symbolic(expr) => symbolic(expr),
                    }
                })?;
            }
        }
        Ok(None)
    }
}
