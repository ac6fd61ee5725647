//! How often a path has come back to an instruction of the program to decide something there. A
//! helper that is called for a second part of the input has no new code, but this tells it apart.

use chef_expr::mix;

const COUNTERS: usize = 128;
/// Later visits are all alike, or each round of a loop would be new.
const MOST_VISITS: u8 = 8;

/// Instructions share counters, which only blurs the search's picture.
#[derive(Clone)]
pub(crate) struct Visits {
    counts: [u8; COUNTERS],
    /// The node of the high-level tree at the latest decision.
    node: u64,
}

impl Default for Visits {
    fn default() -> Visits {
        Visits {
            counts: [0; _],
            node: 0,
        }
    }
}

fn counter(hlpc: u64) -> usize {
    (mix(0, hlpc) >> 32) as usize % COUNTERS
}

impl Visits {
    /// Comes before each decision.
    pub fn note(&mut self, hlpc: u64, node: u64) {
        let count = &mut self.counts[counter(hlpc)];
        let is_new = std::mem::replace(&mut self.node, node) != node;
        *count = (*count + u8::from(is_new)).min(MOST_VISITS);
    }

    pub fn to(&self, hlpc: u64) -> u8 {
        self.counts[counter(hlpc)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decisions_within_one_run_of_an_instruction_are_one_visit() {
        let mut visits = Visits::default();
        for (hlpc, node) in [(1, 10), (1, 10), (2, 11), (1, 12)] {
            visits.note(hlpc, node);
        }
        assert_eq!([1, 2, 3].map(|hlpc| visits.to(hlpc)), [2, 1, 0]);
        (20..300).for_each(|node| visits.note(1, node));
        assert_eq!(visits.to(1), MOST_VISITS);
    }
}
