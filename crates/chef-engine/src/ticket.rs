//! A pending state: not a copy of the machine, but directions for getting there.

use crate::checkpoint::Checkpoint;
use crate::merge::AccountId;
use crate::path::History;
use chef_expr::{Model, Pool, mix};
use chef_solver::Effort;
use std::rc::Rc;

#[derive(Clone)]
pub(crate) struct Ticket {
    pub checkpoint: Rc<Checkpoint>,
    /// Every decision up to and including the one at the fork.
    pub history: History,
    /// The model of the run that left the ticket.
    pub model: Rc<Model>,
    /// How many of the model's bytes were inputs by then.
    pub input_bytes: usize,
    pub errand: Errand,
    pub place: Place,
}

impl Ticket {
    /// Whether it has not proved costly.
    pub fn is_fresh(&self) -> bool {
        matches!(self.errand, Errand::Turn | Errand::Solve)
    }

    pub fn is_untried(&self) -> bool {
        self.is_fresh() && !self.place.is_scouted
    }

    pub fn is_suspended(&self) -> bool {
        matches!(self.errand, Errand::Resume(_))
    }

    /// Makes an [`Errand::Turn`] an [`Errand::Solve`].
    pub fn turned(mut self, pool: &mut Pool) -> Ticket {
        if matches!(self.errand, Errand::Turn) {
            (self.history, self.errand) = (self.history.turned(pool), Errand::Solve);
        }
        self
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Errand {
    /// The last decision is the one that its path took, and must go the other way. Most tickets are
    /// never picked, so leaving one allocates nothing.
    Turn,
    /// The last decision needs a model of its own.
    Solve,
    /// The same, after a try with less effort has failed.
    Retry(Effort),
    /// The model will do. The path had run this many instructions.
    Resume(u64),
}

/// Where a ticket was left, for searchers to classify it by.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Place {
    /// The node of the high-level tree: the dynamic HLPC.
    pub hl_node: u64,
    /// The program's instruction: the static HLPC.
    pub hlpc: u64,
    /// The address of the machine instruction.
    pub pc: u64,
    /// The low bits of the stack pointer, which tell its callers and the depths of a recursion apart.
    pub stack: u16,
    /// A hash of where its native callers last decided something.
    pub context: u16,
    /// How many the guest had run.
    pub instructions: u64,
    /// For a two-way branch, the value that the ticket gives its condition.
    pub side: bool,
    /// For a branch on one byte, a hash of the values that take it. Else zero.
    pub question: u8,
    /// For such a branch, the number of the byte, modulo 256.
    pub byte: u8,
    /// How often in a row its path went on to fork at the same instruction.
    pub later_forks: u32,
    /// How often its path had forked at this HLPC, this run of the instruction included.
    pub visit: u8,
    /// How many of its conditions span several bytes.
    pub relations: u16,
    /// Whether it is in a second pass over the input.
    pub is_rereading: bool,
    /// The work of the picks that led to it, in thousands.
    pub toll: u32,
    /// Whether its path went on to repeat a test.
    pub is_on_repeat: bool,
    /// Whether one path behind the ticket has run already, concretely.
    pub(crate) is_scouted: bool,
    /// For a ticket that gives an input another size, how many bytes choose it; else 0.
    pub(crate) size_bytes: u8,
    /// For such a ticket, how many sizes have had their turn.
    pub(crate) sizes_tried: u16,
    /// The account of the latest region that joined arms on its path, or zero.
    pub(crate) merged_at: AccountId,
}

impl Place {
    /// Rises by one for four times the relations.
    pub fn tangle(&self) -> u8 {
        (self.relations / 4).max(1).ilog2().div_ceil(2) as u8
    }

    /// Names the branch in the program, and whether a repeat came to it.
    pub fn branch(&self) -> u64 {
        let flags = u64::from(self.side) << 1 | u64::from(self.is_on_repeat);
        mix(
            mix(self.hlpc, self.stack.into()),
            self.pc << 10 | u64::from(self.question) << 2 | flags,
        )
    }
}
