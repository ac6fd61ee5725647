//! Joins the arms that are at one place, where no hot value differs.

use super::Runner;
use super::arm::Arm;
use crate::Merge;
use crate::merge::Heat;

/// An arm is compared with so many sets of arms that differ from each other, the latest first.
const MOST_COMPARISONS: usize = 16;

impl Runner {
    /// Returns the number of joins.
    pub(super) fn join_all(&mut self, arms: &mut Vec<Arm>) -> u64 {
        let (count, mut alike) = (arms.len(), Vec::<Vec<Arm>>::new());
        for arm in arms.drain(..) {
            let mut latest = alike.iter_mut().rev().take(MOST_COMPARISONS);
            match latest.find(|set| self.may_join(&set[0], &arm)) {
                Some(set) => set.push(arm),
                None => alike.push(vec![arm]),
            }
        }
        arms.extend(alike.into_iter().map(|set| self.join_set(set)));
        (count - arms.len()) as u64
    }

    fn may_join(&mut self, a: &Arm, b: &Arm) -> bool {
        let strands = [&a.strand, &b.strand];
        if !a.position.has_callers_of(&b.position)
            || !self.process.machine.are_at_one_place(strands)
        {
            return false;
        }
        if self.merging.mode == Merge::Everything {
            return true;
        }
        let (is_native, program) = (self.is_native(), &mut self.merging.program);
        let estimate = program.estimate(a.position.function(), a.strand.cpu.rip, &mut self.process);
        let heat = Heat::new(&estimate, program.estimation.threshold, &a.strand.cpu);
        let machine = &self.process.machine;
        machine.differ_only(strands, |difference| {
            heat.allows(&difference, &machine.memory, is_native)
        })
    }

    /// Those that parted last are joined first, since their conditions then cancel out.
    fn join_set(&mut self, mut set: Vec<Arm>) -> Arm {
        let pool = &self.path.pool;
        set.sort_by_cached_key(|arm| {
            Vec::from_iter(
                arm.guard
                    .literals()
                    .iter()
                    .map(|it| pool.fingerprint(it.condition)),
            )
        });
        while let Some(second) =
            (1..set.len()).max_by_key(|&at| set[at - 1].guard.common_prefix(&set[at].guard))
        {
            let other = set.remove(second);
            self.join_into(&mut set[second - 1], &other);
        }
        set.swap_remove(0)
    }

    fn join_into(&mut self, arm: &mut Arm, other: &Arm) {
        let (pool, guards) = (&mut self.path.pool, [&arm.guard, &other.guard]);
        let (guard, is_first) = arm.guard.or(pool, &other.guard);
        arm.strand = self.process.machine.join(
            pool,
            [&arm.strand, &other.strand],
            is_first,
            |pool, side, expr| guards[side].constraints().known_value(pool, expr),
        );
        arm.guard = guard;
        arm.multiplicity += other.multiplicity;
    }
}
