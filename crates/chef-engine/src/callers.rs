//! The context of a decision: where the native functions that are under way last decided something,
//! and where the byte before was last looked at. The first stands in for a call stack, which would
//! cost an unwinding at each fork.

use chef_expr::{Support, Var, mix};

/// Deeper ones share the last place.
const MOST_FRAMES: usize = 8;

#[derive(Clone, Default)]
pub(crate) struct Callers {
    /// The outermost first: a stack pointer, and a hash of the latest decisions down to there.
    frames: [(u32, u32); MOST_FRAMES],
    depth: usize,
    /// The node of the high-level tree at the latest decision.
    node: u64,
    /// The byte that it was about, and the hash of the last decision about another.
    byte: Option<Var>,
    before: u32,
    /// How many bytes the decisions have gone through, one after another.
    read: u32,
}

impl Callers {
    /// Comes before each decision.
    pub fn note(&mut self, node: u64, stack_pointer: u64, pc: u64, about: Support) {
        if let Support::One(byte) = about
            && self.byte.replace(byte) != Some(byte)
        {
            self.before = self.hash_at(1);
            if (self.read..=self.read + 1).contains(&byte.0) {
                self.read = byte.0 + 1;
            }
        }
        let is_same_node = std::mem::replace(&mut self.node, node) == node;
        let frames = &self.frames[..if is_same_node { self.depth } else { 0 }];
        let outer = frames.iter().take_while(|it| it.0 > stack_pointer as u32);
        self.depth = outer.count().min(MOST_FRAMES - 1) + 1;
        let hash = mix(self.hash_at(2).into(), pc) >> 32;
        self.frames[self.depth - 1] = (stack_pointer as u32, hash as u32);
    }

    /// That of a frame, counting from one for the innermost.
    fn hash_at(&self, frame: usize) -> u32 {
        (self.depth.checked_sub(frame)).map_or(0, |index| self.frames[index].1)
    }

    /// Whether the latest decision went back to a byte that the path had passed.
    pub fn is_rereading(&self) -> bool {
        self.byte.is_some_and(|byte| byte.0 + 1 < self.read)
    }

    /// Of the latest decision.
    pub fn context(&self) -> u32 {
        self.hash_at(2) ^ self.before.rotate_left(7)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn context(decisions: &[(u64, u64, u64)]) -> u32 {
        let mut callers = Callers::default();
        (decisions.iter())
            .for_each(|&(node, stack, pc)| callers.note(node, stack, pc, Support::Many));
        callers.context()
    }

    #[test]
    fn only_the_latest_decision_of_each_caller_counts() {
        let from_a = context(&[(1, 900, 0xa), (1, 800, 0xc)]);
        assert_ne!(from_a, context(&[(1, 900, 0xb), (1, 800, 0xc)]));
        let after_a_return = [(1, 900, 0xb), (1, 700, 0xd), (1, 900, 0xa), (1, 800, 0xc)];
        assert_eq!(from_a, context(&after_a_return));
        assert_eq!(context(&[(1, 900, 0xa), (2, 800, 0xc)]), 0);
    }

    #[test]
    fn the_last_decision_about_the_byte_before_counts() {
        let context = |decisions: [(u64, u32); 3]| {
            let mut callers = Callers::default();
            for (pc, byte) in decisions {
                callers.note(1, 900, pc, Support::One(Var(byte)));
            }
            callers.context()
        };
        let after_a = context([(0xa, 0), (0xc, 1), (0xd, 1)]);
        assert_eq!(after_a, context([(0xb, 4), (0xa, 4), (0xd, 5)]));
        assert_ne!(after_a, context([(0xb, 0), (0xc, 1), (0xd, 1)]));
    }
}
