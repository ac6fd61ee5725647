//! The unit of compilation: blocks that tend to run one after the other.

use chef_lift::{Block, Linkage, Service, Terminator};

/// The most instructions that a trace has after its first block. Only the first looks at the fuel.
pub(crate) const MOST_UNCHECKED: usize = 96;

/// It is entered at the first block only, and each block leads straight to the next.
pub struct Trace<'a> {
    blocks: Vec<&'a Block>,
}

/// Whether compiled code would run at least one instruction of the block.
pub fn is_compilable(block: &Block) -> bool {
    compiled_instructions(block) > 0
}

/// An instruction that needs more than a return to the caller is left to the interpreter.
pub(crate) fn compiled_instructions(block: &Block) -> usize {
    let is_left_out = match block.terminator {
        Terminator::Service(service) => !matches!(service, Service::Hypercall(_)),
        terminator => matches!(terminator, Terminator::Escape(_)),
    };
    block.markers.len() - usize::from(is_left_out)
}

impl<'a> Trace<'a> {
    /// Follows the hottest successors up to a call. `candidate` gives the block at an address with
    /// its heat, if it is worth taking in.
    pub fn grow(
        first: &'a Block,
        candidate: impl Fn(u64) -> Option<(&'a Block, u32)>,
    ) -> Trace<'a> {
        let (mut blocks, mut last, mut room) = (vec![first], first, MOST_UNCHECKED);
        while last.linkage != Linkage::Call
            && let Some((next, _)) = (last.successors())
                .filter(|&address| blocks.iter().all(|block| block.start() != address))
                .filter_map(&candidate)
                .max_by_key(|candidate| candidate.1)
            && let Some(rest) = room.checked_sub(next.markers.len())
        {
            (last, room) = (next, rest);
            blocks.push(next);
        }
        Trace { blocks }
    }

    pub fn blocks(&self) -> &[&'a Block] {
        &self.blocks
    }

    /// Where its last block's call returns to. A trace from there is best compiled next.
    pub fn return_address(&self) -> Option<u64> {
        let last = self.blocks.last()?;
        (last.linkage == Linkage::Call).then_some(last.end)
    }
}
