//! The condition of one state of a region, beyond what held where the region began.

use chef_expr::{BinOp, Expr, Pool};
use chef_solver::Constraints;
use std::rc::Rc;

pub(crate) struct Literal {
    pub condition: Expr,
    /// The address of the branch that it comes from.
    pub pc: u64,
    /// Whether a join has made it.
    pub is_disjunction: bool,
    /// The whole condition up to and including this one.
    constraints: Constraints,
}

/// A conjunction. The guards of a region's states exclude each other, and one always holds.
#[derive(Clone)]
pub(crate) struct Guard {
    start: Rc<Constraints>,
    literals: Vec<Rc<Literal>>,
}

fn conjunction(pool: &mut Pool, literals: &[Rc<Literal>]) -> Expr {
    let always = pool.boolean(true);
    (literals.iter()).fold(always, |all, next| {
        pool.binary(BinOp::And, all, next.condition)
    })
}

fn is_negation(pool: &mut Pool, a: &[Rc<Literal>], b: &[Rc<Literal>]) -> bool {
    (a.first().zip(b.first())).is_some_and(|(a, b)| pool.not(a.condition) == b.condition)
}

impl Guard {
    pub fn always(constraints: Constraints) -> Guard {
        Guard {
            start: Rc::new(constraints),
            literals: Vec::new(),
        }
    }

    pub fn literals(&self) -> &[Rc<Literal>] {
        &self.literals
    }

    pub fn constraints(&self) -> &Constraints {
        (self.literals.last()).map_or(&self.start, |last| &last.constraints)
    }

    /// The literals from the one at `first` on, as one condition.
    pub fn condition_from(&self, pool: &mut Pool, first: usize) -> Expr {
        conjunction(pool, &self.literals[first..])
    }

    pub fn and(mut self, pool: &mut Pool, condition: Expr, pc: u64) -> Guard {
        self.push(pool, condition, pc, false);
        self
    }

    fn push(&mut self, pool: &mut Pool, condition: Expr, pc: u64, is_disjunction: bool) {
        let mut constraints = self.constraints().clone();
        constraints.add(pool, condition);
        self.literals.push(Rc::new(Literal {
            condition,
            pc,
            is_disjunction,
            constraints,
        }));
    }

    pub fn common_prefix(&self, other: &Guard) -> usize {
        let pairs = self.literals.iter().zip(&other.literals);
        pairs
            .take_while(|(a, b)| a.condition == b.condition)
            .count()
    }

    /// The disjunction, with what the two begin and end with factored out; and a condition that, where
    /// one of them holds, says that it is this one.
    pub fn or(&self, pool: &mut Pool, other: &Guard) -> (Guard, Expr) {
        let prefix = self.common_prefix(other);
        let (a, b) = (&self.literals[prefix..], &other.literals[prefix..]);
        let pairs = a.iter().rev().zip(b.iter().rev());
        let suffix = pairs
            .take_while(|(a, b)| a.condition == b.condition)
            .count();
        let ((a, shared), b) = (a.split_at(a.len() - suffix), &b[..b.len() - suffix]);
        let is_split = is_negation(pool, a, b);
        let is_first = match is_split {
            true => a[0].condition,
            false if a.len() <= b.len() => conjunction(pool, a),
            false => {
                let is_second = conjunction(pool, b);
                pool.not(is_second)
            }
        };
        // `x or (not x and y)` is `x or y`.
        let [a_from, b_from] = [b, a].map(|rival| usize::from(is_split && rival.len() == 1));
        let (left, right) = (
            conjunction(pool, &a[a_from..]),
            conjunction(pool, &b[b_from..]),
        );
        let either = pool.binary(BinOp::Or, left, right);

        let mut joined = self.clone();
        joined.literals.truncate(prefix);
        if pool.as_constant(either) != Some(1) {
            let pc = a.first().map_or(0, |literal| literal.pc);
            joined.push(pool, either, pc, true);
        }
        for literal in shared {
            joined.push(pool, literal.condition, literal.pc, literal.is_disjunction);
        }
        (joined, is_first)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use chef_expr::{Evaluator, Model, Var};
    use rand::rngs::SmallRng;
    use rand::{Rng, SeedableRng};

    const BYTES: u32 = 4;

    fn holding(pool: &mut Pool, condition: Expr) -> u16 {
        let holds = |input: u16| {
            let model = Model::from_bytes([0, 1, 2, 3].map(|bit| (input >> bit & 1) as u8));
            (Evaluator::new().eval(pool, &model, condition) as u16) << input
        };
        (0..1 << BYTES).map(holds).sum()
    }

    fn inputs(pool: &mut Pool, guard: &Guard) -> u16 {
        let condition = guard.condition_from(pool, 0);
        holding(pool, condition)
    }

    fn split(pool: &mut Pool, guard: Guard, byte: u32) -> [Guard; 2] {
        let var = pool.var(Var(byte));
        let is_zero = pool.binary_constant(BinOp::Eq, var, 0);
        [is_zero, pool.not(is_zero)].map(|side| guard.clone().and(pool, side, 0))
    }

    #[test]
    fn a_join_has_the_inputs_of_both_and_tells_them_apart() {
        let (mut pool, mut random) = (Pool::new(), SmallRng::seed_from_u64(1));
        for _ in 0..300 {
            let mut guards = vec![Guard::always(Constraints::new())];
            for _ in 0..16 {
                let a = guards.swap_remove(random.random_range(0..guards.len()));
                if guards.is_empty() || random.random_bool(0.6) {
                    guards.extend(split(&mut pool, a, random.random_range(0..BYTES)));
                    continue;
                }
                let b = guards.swap_remove(random.random_range(0..guards.len()));
                let (joined, is_first) = a.or(&mut pool, &b);
                let [a, b, both] = [&a, &b, &joined].map(|guard| inputs(&mut pool, guard));
                assert_eq!((both, both & holding(&mut pool, is_first)), (a | b, a));
                guards.push(joined);
            }
        }
    }

    #[test]
    fn the_two_sides_of_a_branch_join_to_what_held_before_it() {
        let mut pool = Pool::new();
        let [outer, _] = split(&mut pool, Guard::always(Constraints::new()), 0);
        let [a, b] = split(&mut pool, outer.clone(), 1);
        let joined = a.or(&mut pool, &b).0;
        assert_eq!(
            (joined.literals().len(), joined.common_prefix(&outer)),
            (1, 1)
        );
    }
}
