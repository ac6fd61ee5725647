//! Inputs on both sides of a question, found by evaluation, and above all those at a boundary.

use super::axes::{Axis, readings};
use super::{MOST_SEEDS, Question, Region};
use crate::form::{Term, rank};
use crate::inputs::nodes_of;
use crate::prover::Prover;
use chef_expr::{Model, Node};
use num_bigint::BigInt;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use rustc_hash::FxHashSet;

const MOST_AXES: usize = 40;
/// Past this many, only the solver's own samples are added.
const MOST_SAMPLES: usize = 2000;
const RANDOM_TRIES: usize = 48;

pub struct Samples<'a> {
    question: &'a Question<'a>,
    pub axes: Vec<Axis>,
    pub models: Vec<Model>,
    /// Whether each model is one of `yes`.
    pub sides: Vec<bool>,
    /// For each axis, the bits whose flipping has changed a side.
    pub telling_bits: Vec<BigInt>,
    seen: FxHashSet<Model>,
    random: SmallRng,
}

impl<'a> Samples<'a> {
    pub fn new(prover: &mut Prover, question: &'a Question) -> Option<Samples<'a>> {
        let last = |region: &Region| region.conditions.last().copied();
        let subjects = Vec::from_iter(question.no.iter().filter_map(last));
        let is_on_floats =
            |&e: &_| matches!(prover.pool.node(e), Node::Binary(op, ..) if op.is_on_floats());
        let has_floats = nodes_of(&prover.pool, &subjects).iter().any(is_on_floats);
        let read = |&slice| readings(&prover.inputs, question.known, slice, has_floats);
        let readings = Vec::from_iter(question.slices.iter().flat_map(read));
        (1..=MOST_AXES).contains(&readings.len()).then_some(())?;
        let axis = |(term, slice)| Axis::new(prover, term, slice);
        let axes = Vec::from_iter(readings.into_iter().filter_map(axis));
        let mut samples = Samples {
            question,
            telling_bits: vec![BigInt::ZERO; axes.len()],
            axes,
            models: Vec::new(),
            sides: Vec::new(),
            seen: FxHashSet::default(),
            random: SmallRng::seed_from_u64(0),
        };
        for index in 0..MOST_SEEDS {
            for (regions, side) in [(&question.yes, true), (&question.no, false)] {
                if let Some(region) = regions.get(index) {
                    samples.explore_from(prover, region.model.clone(), side);
                }
            }
        }
        Some(samples)
    }

    pub fn count(&self, side: bool) -> usize {
        self.sides.iter().filter(|&&own| own == side).count()
    }

    fn side_of(&self, prover: &mut Prover, model: &Model) -> Option<bool> {
        prover.evaluator.reset();
        prover.charge(20 * (self.question.yes.len() + self.question.no.len()) as u64 + 200);
        let mut has = |region: &Region| {
            let mut conditions = region.conditions.iter().rev();
            conditions.all(|&e| prover.evaluator.eval(&prover.pool, model, e) != 0)
        };
        let is_no = self.question.no.iter().any(&mut has);
        (is_no || self.question.yes.iter().any(has)).then_some(!is_no)
    }

    fn keep(&mut self, model: Model, side: bool) {
        if self.seen.insert(model.clone()) {
            self.models.push(model);
            self.sides.push(side);
        }
    }

    fn try_out(&mut self, prover: &mut Prover, axis: usize, from: &Model, value: &BigInt) {
        let model = self.axes[axis].moved(&prover.inputs, from, value);
        if let Some(side) = self.side_of(prover, &model) {
            self.keep(model, side);
        }
    }

    /// Adds the seed, its neighbours, and the ends of its side along each axis.
    pub fn explore_from(&mut self, prover: &mut Prover, seed: Model, side: bool) {
        self.keep(seed.clone(), side);
        if self.models.len() > MOST_SAMPLES || prover.is_spent() {
            return;
        }
        for number in 0..self.axes.len() {
            let axis = &self.axes[number];
            let start = axis.at(prover, &seed);
            let mut values = vec![axis.low.clone(), axis.high.clone(), &axis.high - 1];
            values.extend([-3, -2, -1, 1, 2, 3].map(|step| &start + step));
            values.extend(match axis.term {
                Term::Real(_) => [0.0, 1.0, -1.0].map(|x: f64| rank(x.to_bits()).into()),
                _ => [0, 1, -1].map(BigInt::from),
            });
            for direction in [-1, 1] {
                let last = self.last_on_side(prover, axis, &seed, side, direction);
                values.extend([&last + direction, last]);
            }
            for bit in (0..=axis.high.bits().min(128)).filter(|_| axis.is_integer()) {
                let bit = BigInt::from(1) << bit;
                let model = axis.moved(&prover.inputs, &seed, &(&start ^ &bit));
                if bit <= axis.high && self.side_of(prover, &model) == Some(!side) {
                    self.telling_bits[number] |= bit;
                }
            }
            (values.iter()).for_each(|value| self.try_out(prover, number, &seed, value));
        }
        for _ in 0..RANDOM_TRIES {
            let from = self.models[self.random.random_range(0..self.models.len())].clone();
            let number = self.random.random_range(0..self.axes.len());
            let axis = &self.axes[number];
            let bits = self.random.random_range(1..=axis.high.bits().min(63));
            let step = self.random.random::<i64>() >> (63 - bits);
            let value = axis.at(prover, &from) + step;
            self.try_out(prover, number, &from, &value);
        }
    }

    /// A value that is on the seed's side, while the next in this direction is not.
    fn last_on_side(
        &self,
        prover: &mut Prover,
        axis: &Axis,
        seed: &Model,
        side: bool,
        direction: i32,
    ) -> BigInt {
        let (mut inside, mut step) = (axis.at(prover, seed), BigInt::from(direction));
        let mut is_inside = |value: &BigInt| {
            (&axis.low..=&axis.high).contains(&value)
                && self.side_of(prover, &axis.moved(&prover.inputs, seed, value)) == Some(side)
        };
        while is_inside(&(&inside + &step)) {
            inside += &step;
            step *= 2;
        }
        while step != direction.into() {
            step /= 2;
            if is_inside(&(&inside + &step)) {
                inside += &step;
            }
        }
        inside
    }
}
