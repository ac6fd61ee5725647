//! Runs a region: the arm that is furthest behind goes next, and those that meet are joined.

use super::arm::{Arm, Position};
use super::history::History;
use super::samples::Side;
use super::stepping::Pause;
use super::{Junction, NO_LEAD, Runner};
use crate::merge::{AccountId, Guard};
use chef_expr::{Expr, Support, Var};
use std::cmp::Ordering;

/// What an interpreted instruction, an arm's turn and a join cost, in the runner's units of work.
const INSTRUCTION_WORK: u64 = 30;
const TURN_WORK: u64 = 1000;
const JOIN_WORK: u64 = 4000;
/// A region ends after this many times its patience, however much it joins.
const MOST_PATIENCES: u64 = 64;

#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub arms: usize,
    /// How many instructions the arms may run without a join.
    pub patience: u64,
    /// If set, the arms fork only on this byte, so value sets still hold their conditions.
    pub byte: Option<Var>,
}

#[derive(Clone, Copy)]
pub(super) enum Order {
    Topological,
    /// By the history of a leader, which takes these sides, or else those of the model.
    History(Option<u64>),
}

pub(super) struct Outcome {
    pub junction: Junction,
    pub joins: u64,
    /// The sides that the leader took.
    pub lead: u64,
    pub sides: Vec<Side>,
}

pub(super) struct Region {
    running: Vec<Arm>,
    stopped: Vec<Arm>,
    history: Option<History>,
    limits: Limits,
    joins: u64,
    sides: Vec<Side>,
    work: u64,
}

impl Region {
    /// An arm that is off the leader's history may yet come to its start.
    fn order(&self, a: &Arm, b: &Arm) -> Ordering {
        match self.history {
            None => a.position.order(&b.position),
            Some(_) => a.beat.cmp(&b.beat),
        }
    }

    /// Takes out the arms that are furthest behind and at one place.
    fn take_hindmost(&mut self) -> Vec<Arm> {
        let indices = 0..self.running.len();
        let first = indices.min_by(|&a, &b| self.order(&self.running[a], &self.running[b]));
        let mut group = vec![self.running.remove(first.expect("an arm is running"))];
        let is_waiting = self.history.is_none() || group[0].beat.is_some();
        let mut index = 0;
        while is_waiting && index < self.running.len() {
            let (arm, first) = (&self.running[index], &group[0]);
            match self.order(arm, first).is_eq() && arm.strand.cpu.rip == first.strand.cpu.rip {
                true => group.push(self.running.remove(index)),
                false => index += 1,
            }
        }
        group
    }

    fn len(&self) -> usize {
        self.running.len() + self.stopped.len()
    }
}

impl Runner {
    /// Leaves the machine and the path as it finds them.
    pub(super) fn run_region(&mut self, order: Order, limits: Limits, id: AccountId) -> Outcome {
        let (start, constraints) = (
            self.process.machine.begin_strands(),
            self.path.state.constraints.clone(),
        );
        let function = (self.merging.program).function_at(start.cpu.rip, &mut self.process);
        let first = Arm {
            position: Position::new(function, start.cpu.rip),
            strand: start.clone(),
            guard: Guard::always(constraints.clone()),
            multiplicity: 1.0,
            is_blocked: false,
            beat: None,
            beats_passed: 0,
        };
        let history = match order {
            Order::Topological => None,
            Order::History(lead) => Some(self.run_leader(first.clone(), lead, limits)),
        };
        let mut region = Region {
            running: Vec::new(),
            stopped: Vec::new(),
            work: history.as_ref().map_or(0, |history| {
                history.instructions * INSTRUCTION_WORK + history.len() as u64 * TURN_WORK
            }),
            history,
            limits,
            joins: 0,
            sides: Vec::new(),
        };
        self.run_arms(&mut region, first);
        self.process.machine.end_strands(&start);
        self.path.state.constraints = constraints;

        self.merging.accounts.charge(id, region.work);
        (self.merging.accounts).charge_all(std::mem::take(&mut self.merging.program.work));
        self.merging.replay_work += region.work;
        self.charge_work(region.work);
        region.stopped.append(&mut region.running);
        Outcome {
            junction: Junction::new(region.stopped),
            joins: region.joins,
            lead: region.history.map_or(NO_LEAD, |history| history.lead),
            sides: region.sides,
        }
    }

    fn run_arms(&mut self, region: &mut Region, first: Arm) {
        let (mut fuel, mut refills) = (
            region.limits.patience,
            MOST_PATIENCES * region.limits.patience,
        );
        self.take_turn(region, first, 0, &mut fuel);
        // One that is alone has nobody to meet.
        while region.running.len() > 1 && fuel > 0 {
            let mut group = region.take_hindmost();
            let joins = self.join_all(&mut group);
            if joins > 0 {
                let refill = (region.limits.patience - fuel).min(refills);
                (fuel, refills) = (fuel + refill, refills - refill);
                region.joins += joins;
                region.work += joins * JOIN_WORK;
            }
            if group.len() == 1 && region.running.is_empty() {
                return region.running.append(&mut group);
            }
            for (others, arm) in (0..group.len()).rev().zip(group) {
                self.take_turn(region, arm, others, &mut fuel);
            }
        }
    }

    /// `others` is the number of arms that are out of the region for their own turn.
    fn take_turn(&mut self, region: &mut Region, mut arm: Arm, others: usize, fuel: &mut u64) {
        let is_at_end = (region.history.as_ref()).is_some_and(|it| arm.beats_passed == it.len());
        if arm.is_blocked || is_at_end {
            return region.stopped.push(arm);
        }
        arm.position.enter(arm.strand.cpu.rip);
        let before = *fuel;
        let pause = self.advance(&mut arm, fuel);
        region.work += TURN_WORK + (before - *fuel) * INSTRUCTION_WORK;
        arm.beat = None;
        match pause {
            Pause::Join => {
                if let Some(history) = &region.history {
                    self.find_in_history(history, &mut arm);
                }
                region.running.push(arm);
            }
            Pause::Fork(condition)
                if region.len() + others + 1 < region.limits.arms
                    && (region.limits.byte).is_none_or(|byte| {
                        self.path.pool.support(condition) == Support::One(byte)
                    }) =>
            {
                for (side, arm) in self.fork_arm(arm, condition).into_iter().enumerate() {
                    // The learning of a condition can refute what looked open.
                    if !arm.guard.constraints().is_contradictory() {
                        region.sides.extend(self.unsampled(&arm, side));
                        region.running.push(arm);
                    }
                }
            }
            Pause::Fork(_) | Pause::Stuck => region.stopped.push(arm),
        }
    }

    /// The arm with the condition false, and with it true.
    pub(super) fn fork_arm(&mut self, arm: Arm, condition: Expr) -> [Arm; 2] {
        let (pool, pc) = (&mut self.path.pool, arm.strand.cpu.rip);
        let sides = [(arm.clone(), pool.not(condition)), (arm, condition)];
        sides.map(|(arm, condition)| Arm {
            guard: arm.guard.and(pool, condition, pc),
            ..arm
        })
    }
}
