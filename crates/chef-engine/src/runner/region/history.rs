//! Dynamic merging. The path that the search has picked leads, and its next states are the history.
//! Another arm that comes to a state like one of them waits there, and those behind it catch up.

use super::Runner;
use super::arm::Arm;
use super::schedule::Limits;
use super::stepping::Pause;
use crate::merge::Heat;

/// A lead has a bit for each fork, and the top one clear.
const MOST_FORKS: u32 = u64::BITS - 1;

pub(super) struct History {
    signatures: Vec<u64>,
    /// The sides that the leader took, the first in the lowest bit.
    pub lead: u64,
    pub instructions: u64,
}

impl History {
    pub fn len(&self) -> usize {
        self.signatures.len()
    }
}

impl Runner {
    /// A replay follows another model, so it is given the lead of the first run.
    pub(super) fn run_leader(
        &mut self,
        mut arm: Arm,
        given: Option<u64>,
        limits: Limits,
    ) -> History {
        let (mut signatures, mut lead, mut forks, mut fuel) = (Vec::new(), 0, 0, limits.patience);
        while signatures.len() < self.merging.history_length && !arm.is_blocked {
            match self.advance(&mut arm, &mut fuel) {
                Pause::Join => signatures.push(self.signature(&arm)),
                Pause::Fork(condition) if forks < MOST_FORKS => {
                    let side =
                        given.map_or_else(|| self.path.evaluate(condition), |it| it >> forks & 1);
                    (lead, forks) = (lead | side << forks, forks + 1);
                    let [untaken, taken] = self.fork_arm(arm, condition);
                    arm = if side == 0 { untaken } else { taken };
                }
                Pause::Fork(_) | Pause::Stuck => break,
            }
        }
        History {
            signatures,
            lead,
            instructions: limits.patience - fuel,
        }
    }

    /// The machine must hold the arm.
    fn signature(&mut self, arm: &Arm) -> u64 {
        let (program, cpu) = (&mut self.merging.program, &arm.strand.cpu);
        let estimate = program.estimate(arm.position.function(), cpu.rip, &mut self.process);
        Heat::new(&estimate, program.estimation.threshold, cpu).signature(&self.process.machine)
    }

    pub(super) fn find_in_history(&mut self, history: &History, arm: &mut Arm) {
        let signature = self.signature(arm);
        arm.beat =
            (arm.beats_passed..history.len()).find(|&at| history.signatures[at] == signature);
        arm.beats_passed = arm.beat.map_or(arm.beats_passed, |beat| beat + 1);
    }
}
