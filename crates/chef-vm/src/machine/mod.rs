//! The run loop, which passes control between the two tiers.

mod joining;
mod strands;

pub use joining::{Difference, Location};
pub use strands::Strand;

use crate::code_cache::CodeCache;
use crate::interpreter::{Frame, Interpreter, Outcome, Suspended};
use crate::memory::MemorySnapshot;
use crate::{Context, Cpu, EdgeLog, Exit, Features, Grain, Memory, Tiering, Value};
use chef_expr::Expr;
use chef_jit::{Entry, Reason};
use chef_lift::{MAX_INSTRUCTION_BYTES, disassemble};
use std::io;
use std::ops::Range;

pub struct Machine {
    pub cpu: Cpu,
    pub memory: Memory,
    /// Over all paths; a snapshot leaves it out.
    pub edges: Box<EdgeLog>,
    /// `cpuid` reports baseline x86-64 to the code here, and x86-64-v2 to all other code.
    pub baseline_code: Range<u64>,
    code: CodeCache,
    frame: Frame,
    /// On this path, not counting a suspended block.
    instructions: u64,
    counters: Counters,
}

/// Instructions run by each tier, over all paths.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counters {
    pub compiled: u64,
    pub interpreted: u64,
}

/// The machine at one moment, which may be in the middle of an instruction.
pub struct Snapshot {
    cpu: Cpu,
    memory: MemorySnapshot,
    suspended: Option<Suspended>,
    instructions: u64,
    bytes: usize,
}

impl Snapshot {
    /// About how much memory it takes besides its pages, which [`Memory::page_usage`] counts.
    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

impl Machine {
    /// Fails if the host will not reserve the address space.
    pub fn new(tiering: Tiering) -> io::Result<Machine> {
        Machine::with_features(tiering, Features::default())
    }

    pub fn with_features(tiering: Tiering, features: Features) -> io::Result<Machine> {
        Ok(Machine {
            cpu: Cpu::new(),
            memory: Memory::new()?,
            edges: EdgeLog::new(),
            baseline_code: 0..0,
            code: CodeCache::new(tiering, features)?,
            frame: Frame::new(),
            instructions: 0,
            counters: Counters::default(),
        })
    }

    /// Instructions completed on this path. The tiers count alike.
    pub fn instructions(&self) -> u64 {
        self.instructions + self.frame.instructions_done()
    }

    pub fn counters(&self) -> Counters {
        self.counters
    }

    /// Runs until something needs the caller, or until the first end of a block at which
    /// [`Machine::instructions`] has reached `limit`.
    pub fn run(&mut self, context: &mut dyn Context, limit: u64) -> Exit {
        let mut needs_interpreter = false;
        if self.frame.is_suspended() {
            let outcome = self.interpreter(context).resume();
            if let Some(exit) = self.account(outcome) {
                return exit;
            }
        }
        while self.instructions < limit {
            if !self.memory.stale_code.is_empty() {
                self.code.invalidate(&mut self.memory);
            }
            let rip = self.cpu.rip;
            let lifted = self.code.at(rip, &mut self.memory);
            let is_concrete =
                !std::mem::take(&mut needs_interpreter) && self.cpu.is_concrete(lifted.reads);
            if is_concrete && let Some(entry) = lifted.trace {
                match self.run_compiled(entry, limit) {
                    Some(Reason::NotCompiled) => {}
                    Some(Reason::Hypercall(number)) => return Exit::Hypercall(number),
                    Some(Reason::NeedsInterpreter) | None => needs_interpreter = true,
                }
                continue;
            }
            let block = lifted.block.clone();
            if is_concrete && self.code.warm(rip, &self.cpu.registers) {
                continue;
            }
            let outcome = self.interpreter(context).run(block);
            if let Some(exit) = self.account(outcome) {
                return exit;
            }
        }
        Exit::Budget
    }

    /// `None` if the limit is too near.
    #[inline]
    fn run_compiled(&mut self, entry: Entry, limit: u64) -> Option<Reason> {
        let (jit, fuel) = (self.code.jit.as_mut()?, limit - self.instructions);
        let (registers, edges) = (&mut self.cpu.registers, &mut self.edges);
        // SAFETY: the code cache drops its entries when it replaces its compiler.
        let stop = unsafe { jit.run(entry, registers, &mut self.memory, edges, fuel) }?;
        self.cpu.rip = stop.address;
        self.instructions += stop.instructions;
        self.counters.compiled += stop.instructions;
        Some(stop.reason)
    }

    #[inline]
    fn interpreter<'a>(&'a mut self, context: &'a mut dyn Context) -> Interpreter<'a> {
        let Machine {
            cpu,
            memory,
            edges,
            frame,
            instructions,
            baseline_code,
            ..
        } = self;
        Interpreter {
            cpu,
            memory,
            edges,
            frame,
            context,
            clock: *instructions,
            baseline_code,
        }
    }

    #[inline]
    fn account(&mut self, outcome: Outcome) -> Option<Exit> {
        self.instructions += outcome.instructions;
        self.counters.interpreted += outcome.instructions;
        outcome.exit
    }

    /// Answers [`Exit::Symbolic`] with the value of its expression.
    pub fn supply(&mut self, expr: Expr, value: u64) {
        let value_of = |other| (other == expr).then_some(value);
        self.cpu.concretize(value_of);
        if !self.frame.concretize(value_of) {
            self.memory.concretize(value_of);
        }
    }

    /// Answers [`Exit::Symbolic`] with the result of the operation that waits.
    pub fn supply_result(&mut self, result: Value) {
        self.frame.complete(result);
    }

    /// Makes concrete every value, in registers and memory, whose expression `value_of` knows.
    pub fn concretize(&mut self, mut value_of: impl FnMut(Expr) -> Option<u64>) {
        self.cpu.concretize(&mut value_of);
        self.frame.concretize(&mut value_of);
        self.memory.concretize(value_of);
    }

    pub fn snapshot(&mut self, grain: Grain) -> Snapshot {
        let (memory, bytes) = self.memory.snapshot(grain);
        Snapshot {
            cpu: self.cpu.clone(),
            memory,
            suspended: self.frame.save(),
            instructions: self.instructions,
            bytes: bytes + size_of::<Snapshot>(),
        }
    }

    /// `snapshot` must be of this machine.
    pub fn restore(&mut self, snapshot: &Snapshot) {
        self.cpu = snapshot.cpu.clone();
        self.memory.restore(&snapshot.memory);
        self.frame.restore(snapshot.suspended.as_ref());
        self.instructions = snapshot.instructions;
    }

    /// The text of the instruction at `address`.
    pub fn disassemble(&mut self, address: u64) -> String {
        disassemble(
            self.memory.fetch(address, MAX_INSTRUCTION_BYTES, |_| ()),
            address,
        )
    }
}
