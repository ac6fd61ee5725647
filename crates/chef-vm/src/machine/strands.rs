//! Runs several continuations of one state in turn, a block at a time.

use super::Machine;
use crate::interpreter::Suspended;
use crate::memory::Overlay;
use crate::{Context, Cpu, Exit, Value};
use chef_lift::Block;
use std::rc::Rc;

/// A state of the machine, relative to the one at [`Machine::begin_strands`].
#[derive(Clone)]
pub struct Strand {
    pub cpu: Cpu,
    pub(super) overlay: Overlay,
    pub(super) suspended: Option<Suspended>,
    pub(super) instructions: u64,
}

impl Strand {
    pub fn is_between_blocks(&self) -> bool {
        self.suspended.is_none()
    }

    pub fn bytes(&self) -> usize {
        size_of::<Strand>() + self.overlay.bytes()
    }
}

impl Machine {
    /// Returns the present state. Until [`Machine::end_strands`], only [`Machine::run_block`] may run
    /// code, and the kernel may change nothing.
    pub fn begin_strands(&mut self) -> Strand {
        self.memory.open_journal();
        self.strand()
    }

    /// Goes back to `start`, which [`Machine::begin_strands`] has returned. From that state, now or
    /// after a restore, [`Machine::take_up`] can go to one of the strands.
    pub fn end_strands(&mut self, start: &Strand) {
        self.memory.close_journal();
        self.take_up(start);
    }

    pub fn strand(&mut self) -> Strand {
        Strand {
            cpu: self.cpu.clone(),
            overlay: self.memory.overlay(),
            suspended: self.frame.save(),
            instructions: self.instructions,
        }
    }

    pub fn take_up(&mut self, strand: &Strand) {
        self.cpu.clone_from(&strand.cpu);
        self.memory.switch_to(&strand.overlay);
        self.frame.restore(strand.suspended.as_ref());
        self.instructions = strand.instructions;
    }

    /// The block at `address`, cut short at `end`.
    pub fn block_at(&mut self, address: u64, end: u64) -> Rc<Block> {
        if !self.memory.stale_code.is_empty() {
            self.code.invalidate(&mut self.memory);
        }
        self.code.until(address, end, &mut self.memory)
    }

    /// The block that an [`Exit::Symbolic`] has interrupted.
    pub fn waiting_block(&self) -> Option<Rc<Block>> {
        self.frame.waiting_block()
    }

    /// The value that a waiting store is to write.
    pub fn waiting_store(&self) -> Option<Value> {
        self.frame.waiting_store()
    }

    /// Interprets the block at `rip`, or the rest of the one that waits, which `block` must be.
    pub fn run_block(&mut self, context: &mut dyn Context, block: Rc<Block>) -> Option<Exit> {
        let outcome = match self.frame.is_suspended() {
            true => self.interpreter(context).resume(),
            false => self.interpreter(context).run(block),
        };
        self.account(outcome)
    }
}
