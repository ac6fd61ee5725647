//! The terms that a fact may be about, with their values at the samples.

use super::axes::Axis;
use super::lift::Lifter;
use super::samples::Samples;
use super::sums::unbounded;
use super::{MOST_SEEDS, Question};
use crate::form::meaning::Value;
use crate::form::{Form, Operator, Term};
use crate::prover::Prover;
use num_bigint::BigInt;
use num_integer::Integer;

/// Sums and products of two are tried among at most so many numbers.
const MOST_PAIRED: usize = 6;
const CELL_WORK: u64 = 100;

pub struct Column {
    pub term: Term,
    pub cells: Vec<BigInt>,
    value: Value,
    /// Whether it was read off a condition.
    is_lifted: bool,
    /// Whether its remainders are worth a try.
    is_dividend: bool,
}

pub struct Columns {
    pub all: Vec<Column>,
    is_closed: bool,
}

impl Columns {
    pub fn new(prover: &mut Prover, question: &Question, samples: &Samples) -> Columns {
        let mut columns = Columns {
            all: Vec::new(),
            is_closed: false,
        };
        let mut plain = Vec::from_iter(samples.axes.iter().map(|axis| axis.term.clone()));
        let mut others = Vec::new();
        for (axis, mask) in samples.axes.iter().zip(&samples.telling_bits) {
            if axis.is_integer() && *mask != BigInt::ZERO {
                others.push((axis.term.clone()).with(Operator::And, Term::Constant(mask.clone())));
            }
            if axis.is_integer() && axis.low < BigInt::ZERO {
                others.push(Term::Abs(Box::new(axis.term.clone())));
            }
        }
        let mut integers = Vec::from_iter(samples.axes.iter().filter(|axis| axis.is_integer()));
        let overlap =
            |a: &Axis, b: &Axis| a.slice.input == b.slice.input && a.slice.start < b.slice.end;
        integers.dedup_by(|later, earlier| overlap(later, earlier));
        for (index, a) in integers
            .iter()
            .enumerate()
            .filter(|_| integers.len() <= MOST_PAIRED)
        {
            for b in &integers[index + 1..] {
                plain.extend([1, -1].map(|factor| a.term.clone().plus(factor, b.term.clone())));
                others.push(a.term.clone().with(Operator::Times, b.term.clone()));
                others.push(Term::Abs(Box::new(a.term.clone().plus(-1, b.term.clone()))));
            }
        }
        let add = |sum: Term, axis: &&Axis| sum.plus(1, axis.term.clone());
        plain.push(integers.iter().fold(Term::constant(0), add));

        let lift = |region| Lifter::new(prover, question.known, samples, region).compared_terms();
        let lifted = Vec::from_iter(question.no.iter().take(MOST_SEEDS).flat_map(lift));
        let is_number = |term: &Term| !matches!(term, Term::Real(_) | Term::Test(_));
        for term in plain {
            columns.add(
                prover,
                term.clone(),
                lifted.contains(&term),
                is_number(&term),
            );
            for modulus in question
                .numerals
                .iter()
                .filter(|&k| *k > 1.into() && is_number(&term))
            {
                others.push((term.clone()).with(Operator::Modulo, Term::Constant(modulus.clone())));
            }
        }
        others.extend(lifted.iter().map(|term| unbounded(term.clone())));
        (lifted.into_iter()).for_each(|term| columns.add(prover, term, true, false));
        (others.into_iter()).for_each(|term| columns.add(prover, term, false, false));
        columns
    }

    fn add(&mut self, prover: &mut Prover, term: Term, is_lifted: bool, is_dividend: bool) {
        if term.size() > 0
            && self.all.iter().all(|column| column.term != term)
            && let Some(value) = prover.meaning().value(&term)
        {
            self.all.push(Column {
                term,
                cells: Vec::new(),
                value,
                is_lifted,
                is_dividend,
            });
        }
    }

    /// Takes in the new samples. Where all values of a side have one remainder, that is a term too.
    pub fn update(&mut self, prover: &mut Prover, samples: &Samples) {
        self.fill(prover, samples);
        let mut remainders = Vec::new();
        for column in self
            .all
            .iter()
            .filter(|it| it.is_dividend && !self.is_closed)
        {
            for side in [true, false] {
                let cells = column.cells.iter().zip(&samples.sides);
                let mut own = cells.filter(|cell| *cell.1 == side).map(|cell| cell.0);
                let first = own.next().cloned().unwrap_or_default();
                let period = own.fold(BigInt::ZERO, |period, cell| period.gcd(&(cell - &first)));
                if period > 1.into() {
                    let term = column.term.clone();
                    remainders.push(term.with(Operator::Modulo, Term::Constant(period)));
                }
            }
        }
        (remainders.into_iter()).for_each(|term| self.add(prover, term, false, false));
        self.fill(prover, samples);
    }

    /// The last resort, since a float's rank says its sign unless it is a zero or a NaN. Returns
    /// whether there are new terms.
    pub fn add_signs(&mut self, prover: &mut Prover, samples: &Samples) -> bool {
        let count = self.all.len();
        for axis in &samples.axes {
            if let Term::Real(real) = &axis.term {
                let term = Term::Test(Box::new(Form::HasSign(real.clone())));
                self.add(prover, term, false, false);
            }
        }
        let has_grown = self.all.len() > count;
        if has_grown {
            self.fill(prover, samples);
        }
        has_grown
    }

    fn fill(&mut self, prover: &mut Prover, samples: &Samples) {
        for (row, model) in samples.models.iter().enumerate() {
            prover.evaluator.reset();
            for column in self.all.iter_mut().filter(|it| it.cells.len() == row) {
                let cell = (column.value).under(&prover.pool, &mut prover.evaluator, model);
                column.cells.push(cell);
            }
        }
        prover.charge((self.all.len() * samples.models.len()) as u64 * CELL_WORK);
    }

    /// Returns whether there were others.
    pub fn keep_only_lifted(&mut self) -> bool {
        self.all.retain(|column| column.is_lifted);
        !std::mem::replace(&mut self.is_closed, true)
    }
}
