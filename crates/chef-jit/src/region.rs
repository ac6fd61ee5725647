//! The unit of compilation: a tree of blocks with one entry.

use chef_lift::{Block, Terminator};

/// Each block but the first is reached from exactly one other, so values need no merging. A jump
/// back to the first block loops; any other jump leaves the region.
pub struct Region<'a> {
    /// Each block with the index of its parent, which comes before it.
    nodes: Vec<(&'a Block, Option<usize>)>,
}

/// Whether compiled code would run at least one instruction of the block.
pub fn is_compilable(block: &Block) -> bool {
    compiled_instructions(block) > 0
}

/// An instruction that asks for a service, or cannot run, is left to the interpreter.
pub(crate) fn compiled_instructions(block: &Block) -> usize {
    let left_out = matches!(
        block.terminator,
        Terminator::Service(_) | Terminator::Escape(_)
    );
    block.markers.len() - usize::from(left_out)
}

impl<'a> Region<'a> {
    /// Grows a region of about `size` instructions from `root`, always by the hottest successor.
    /// `candidate` gives the block at an address with its heat, if it is worth taking in.
    pub fn grow(
        root: &'a Block,
        size: usize,
        candidate: impl Fn(u64) -> Option<(&'a Block, u32)>,
    ) -> Region<'a> {
        let mut region = Region { nodes: Vec::new() };
        let mut frontier = vec![(root, None, 0)];
        let mut instructions = 0;
        while instructions < size
            && let Some(hottest) = (0..frontier.len()).max_by_key(|&index| frontier[index].2)
        {
            let (block, parent, _) = frontier.swap_remove(hottest);
            if region.blocks().any(|taken| taken.start() == block.start()) {
                continue;
            }
            let parent_of_next = Some(region.nodes.len());
            let successors = block.successors().filter_map(&candidate);
            frontier.extend(successors.map(|(next, heat)| (next, parent_of_next, heat)));
            instructions += block.markers.len();
            region.nodes.push((block, parent));
        }
        region
    }

    pub fn blocks(&self) -> impl Iterator<Item = &'a Block> {
        self.nodes.iter().map(|node| node.0)
    }

    pub(crate) fn block(&self, node: usize) -> &'a Block {
        self.nodes[node].0
    }

    pub(crate) fn child(&self, parent: usize, address: u64) -> Option<usize> {
        self.nodes
            .iter()
            .position(|node| node.1 == Some(parent) && node.0.start() == address)
    }

    /// The most instructions that one pass through the region can run.
    pub(crate) fn longest_path(&self) -> usize {
        let mut lengths: Vec<usize> = Vec::new();
        for &(block, parent) in &self.nodes {
            lengths.push(block.markers.len() + parent.map_or(0, |parent| lengths[parent]));
        }
        lengths.into_iter().max().unwrap_or(0)
    }
}
