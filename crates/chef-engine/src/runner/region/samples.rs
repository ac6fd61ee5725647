//! A merged path of a native guest gives one test, which takes one way through each region. So that
//! the tests still cover the code, each side of a branch within a region gets an input of its own.

use super::arm::Arm;
use super::{End, Runner};
use crate::merge::Guard;
use chef_expr::Model;
use chef_solver::Answer;
use chef_vm::Slot;
use rustc_hash::FxHashMap;

/// A side that seems infeasible is tried again when it has been met twice as often.
const DONE: u32 = u32::MAX;

/// A branch, its stack pointer, and which way it goes.
type SideKey = (u64, u64, usize);

pub(super) struct Side {
    key: SideKey,
    guard: Guard,
}

#[derive(Default)]
pub(super) struct Samples {
    /// How often each side has been in a region with joins.
    meetings: FxHashMap<SideKey, u32>,
    inputs: Vec<Model>,
}

impl Runner {
    pub(super) fn unsampled(&self, arm: &Arm, side: usize) -> Option<Side> {
        let cpu = &arm.strand.cpu;
        let key = (cpu.rip, cpu.concrete(Slot::RSP).ok()?, side);
        let is_due = self.is_native() && self.merging.samples.meetings.get(&key) != Some(&DONE);
        is_due.then(|| Side {
            key,
            guard: arm.guard.clone(),
        })
    }

    /// The path must be where the region began.
    pub(super) fn sample_arms(&mut self, sides: &[Side]) -> Result<(), End> {
        let (samples, model) = (&mut self.merging.samples, self.path.model().clone());
        for Side { key, guard } in sides {
            let meetings = samples.meetings.entry(*key).or_default();
            *meetings = meetings.saturating_add(1);
            if !meetings.is_power_of_two() {
                continue;
            }
            let (pool, constraints) = (&mut self.path.pool, &self.path.state.constraints);
            let condition = guard.condition_from(pool, 0);
            if let Answer::Sat(input) =
                (self.solver).solve_quickly(pool, constraints, condition, &model)?
            {
                *meetings = DONE;
                samples.inputs.push(input);
            }
            self.solver.take_near_miss();
        }
        Ok(())
    }

    pub fn take_samples(&mut self) -> Vec<Model> {
        std::mem::take(&mut self.merging.samples.inputs)
    }
}
