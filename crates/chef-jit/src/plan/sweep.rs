//! The backward pass: which nodes are needed, how long each result lives, and where it is going.

use super::node::{Id, Node, Operand};
use chef_lift::Slot;

#[derive(Clone, Copy, Default)]
pub(crate) struct Life {
    pub is_needed: bool,
    /// Zero if the result has no use.
    pub last_use: Id,
    /// A slot that gets the result before anything can look at that slot.
    pub destination: Option<Slot>,
}

pub(super) fn sweep(nodes: &[Node], lives: &mut Vec<Life>) {
    lives.clear();
    lives.resize(nodes.len(), Life::default());
    // By slot, the put that comes before anything looks at it.
    let mut next_puts = [0; Slot::COUNT];
    let mut next_showing = nodes.len();
    for (index, node) in nodes.iter().enumerate().rev() {
        let is_unseen = |slot: Slot| (1..next_showing).contains(&next_puts[slot.index()]);
        let life = &mut lives[index];
        life.destination = life.destination.filter(|&slot| {
            let put = nodes[next_puts[slot.index()]];
            is_unseen(slot) && matches!(put, Node::Put(_, Operand::Sum(id, _)) if id == index as Id)
        });
        life.is_needed = match *node {
            Node::Put(slot, _) => !is_unseen(slot),
            _ => life.last_use != 0 || node.has_effect(),
        };
        if !life.is_needed {
            continue;
        }
        match *node {
            Node::Put(slot, value) => {
                next_puts[slot.index()] = index;
                if let Operand::Sum(id, _) = value
                    && slot.index() < Slot::FLAG_KIND.index()
                {
                    lives[id as usize].destination = Some(slot);
                }
            }
            Node::Get(slot) => next_puts[slot.index()] = 0,
            _ if node.shows_registers() => next_showing = index,
            _ => {}
        }
        node.for_each_input(|id| {
            let last_use = &mut lives[id as usize].last_use;
            *last_use = (*last_use).max(index as Id);
        });
    }
}
