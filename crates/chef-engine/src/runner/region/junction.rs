//! The arms that a region ends with. A path decides which is its own as it decides any branch, so
//! the others get ordinary tickets.

use super::arm::Arm;
use super::{End, Runner};
use crate::merge::AccountId;
use chef_expr::{Expr, Support};
use std::rc::Rc;

pub(crate) struct Junction(Vec<Arm>);

impl Junction {
    pub(super) fn new(arms: Vec<Arm>) -> Junction {
        Junction(arms)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn bytes(&self) -> usize {
        self.0.iter().map(|arm| arm.strand.bytes()).sum()
    }
}

impl Runner {
    /// `merged_at` is the region's account, if it has joined any arms.
    pub(super) fn enter_junction(
        &mut self,
        junction: Junction,
        merged_at: Option<AccountId>,
    ) -> Result<(), End> {
        let state = &mut self.path.state;
        state.has_region = true;
        state.merged_at = merged_at.unwrap_or(state.merged_at);
        self.can_save = junction.len() > 1;
        state.junction = Some(Rc::new(junction));
        self.offer_checkpoint();
        self.leave_junction()
    }

    /// Does nothing unless the path is at a junction.
    pub(in crate::runner) fn leave_junction(&mut self) -> Result<(), End> {
        let Some(junction) = self.path.state.junction.take() else {
            return Ok(());
        };
        self.can_save = false;
        let (mut open, mut depth) = (Vec::from_iter(&junction.0), 0);
        while open.len() > 1 {
            match self.shared_question(&open, depth) {
                Some((condition, pc)) => {
                    let is_asked = |arm: &&Arm| arm.guard.literals()[depth].condition == condition;
                    let holds = open.iter().all(is_asked) || self.decide_at(condition, pc)?;
                    open.retain(|arm| is_asked(arm) == holds);
                    depth += 1;
                }
                None => self.ask_for_plainest(&mut open, depth)?,
            }
        }
        let arm = open.pop().ok_or_else(|| self.mismatch())?;
        self.process.machine.take_up(&arm.strand);
        let (state, pool) = (&mut self.path.state, &mut self.path.pool);
        // The path's condition implies these already, but value sets may not show it.
        for literal in arm.guard.literals() {
            if matches!(pool.support(literal.condition), Support::One(_)) {
                state.constraints.add(pool, literal.condition);
            }
        }
        state.doublings += arm.multiplicity.log2();
        Ok(())
    }

    /// The literal at `depth`, if each arm has it or its negation there.
    fn shared_question(&mut self, arms: &[&Arm], depth: usize) -> Option<(Expr, u64)> {
        let first = arms[0].guard.literals().get(depth)?;
        let sides = [first.condition, self.path.pool.not(first.condition)];
        let asks = |arm: &&Arm| {
            (arm.guard.literals().get(depth)).is_some_and(|it| sides.contains(&it.condition))
        };
        arms.iter().all(asks).then_some((first.condition, first.pc))
    }

    /// Leaves that arm alone in `open`, or takes it out.
    fn ask_for_plainest(&mut self, open: &mut Vec<&Arm>, depth: usize) -> Result<(), End> {
        let size = |&index: &usize| {
            let literals = &open[index].guard.literals()[depth..];
            (
                literals.iter().filter(|it| it.is_disjunction).count(),
                literals.len(),
            )
        };
        let arm = open.remove((0..open.len()).min_by_key(size).expect("an arm is open"));
        let pc = (arm.guard.literals().last()).map_or(arm.strand.cpu.rip, |last| last.pc);
        let condition = arm.guard.condition_from(&mut self.path.pool, depth);
        if self.decide_at(condition, pc)? {
            *open = vec![arm];
        }
        Ok(())
    }

    /// A ticket is filed under the branch at `pc`. The arm that is taken up sets `rip` again.
    fn decide_at(&mut self, condition: Expr, pc: u64) -> Result<bool, End> {
        self.process.machine.cpu.rip = pc;
        Ok(self.resolve(condition)? == 1)
    }
}
