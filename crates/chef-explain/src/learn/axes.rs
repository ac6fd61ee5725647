//! The ways to read a slice of the input as one number, and to give it another value.

use crate::form::meaning::Value;
use crate::form::{Form, Layout, NAN_RANK, Real, Term, ranked};
use crate::inputs::{Inputs, Slice, var};
use crate::prover::Prover;
use chef_engine::InputKind;
use chef_expr::{ByteSet, Model};
use chef_solver::Constraints;
use num_bigint::BigInt;
use num_traits::Signed;

pub struct Axis {
    pub term: Term,
    pub slice: Slice,
    pub value: Value,
    pub low: BigInt,
    pub high: BigInt,
}

impl Axis {
    pub fn new(prover: &mut Prover, term: Term, slice: Slice) -> Option<Axis> {
        let (low, high) = match &term {
            Term::Real(_) => ((1 - NAN_RANK).into(), NAN_RANK.into()),
            Term::Decimal(_) => (BigInt::ZERO, BigInt::from(10).pow(slice.len() as u32) - 1),
            _ => prover.meaning().bounds(&term).spans().next()?,
        };
        Some(Axis {
            value: prover.meaning().value(&term)?,
            term,
            slice,
            low,
            high,
        })
    }

    pub fn is_integer(&self) -> bool {
        !matches!(self.term, Term::Real(_) | Term::Test(_))
    }

    pub fn at(&self, prover: &mut Prover, model: &Model) -> BigInt {
        prover.evaluator.reset();
        (self.value).under(&prover.pool, &mut prover.evaluator, model)
    }

    /// The model with the axis at this value, or at the nearest that it can have.
    pub fn moved(&self, inputs: &Inputs, model: &Model, value: &BigInt) -> Model {
        let (value, vars) = (value.clamp(&self.low, &self.high), inputs.vars(self.slice));
        let mut bytes = value.to_signed_bytes_le();
        bytes.resize(vars.len(), if value.is_negative() { 0xff } else { 0 });
        match &self.term {
            Term::Word(_, layout) if layout.is_big_endian => bytes.reverse(),
            Term::Real(_) => {
                let rank = value.try_into().expect("a rank has 64 bits");
                bytes = ranked(rank).to_le_bytes().into();
            }
            Term::Decimal(slice) => {
                bytes.fill(0);
                let units = bytes.chunks_mut(vars.len() / slice.len());
                let digits = format!("{:0>1$}", value.to_string(), slice.len());
                (units.zip(digits.bytes())).for_each(|(unit, digit)| unit[0] = digit);
            }
            _ => {}
        }
        let mut model = model.clone();
        (vars.zip(bytes)).for_each(|(at, byte)| model.set(var(at), byte));
        model
    }
}

pub fn is_digit(inputs: &Inputs, known: &Constraints, unit: Slice) -> bool {
    let mut domains = inputs.vars(unit).map(|at| known.domain(var(at)));
    let is_low_digit = domains
        .next()
        .is_some_and(|low| low.is_subset(&ByteSet::range(b'0'..=b'9')));
    is_low_digit && domains.all(|high| high == ByteSet::of(0))
}

/// The ways to read the bytes as one binary number.
pub fn words(inputs: &Inputs, slice: Slice) -> Vec<Term> {
    if inputs.kind(slice.input) == InputKind::Utf32 || !matches!(slice.len(), 2 | 4 | 8) {
        return Vec::new();
    }
    let word = |(is_signed, is_big_endian)| {
        let layout = Layout {
            is_signed,
            is_big_endian,
        };
        Term::Word(slice, layout)
    };
    let layouts = [(true, false), (false, false), (false, true), (true, true)];
    layouts.map(word).into()
}

/// The terms that the slice can be read as, each with the part that it reads.
pub fn readings(
    inputs: &Inputs,
    known: &Constraints,
    slice: Slice,
    has_floats: bool,
) -> Vec<(Term, Slice)> {
    let float = Term::Real(Real::Input(slice));
    let whole = match inputs.kind(slice.input) {
        InputKind::Integer => vec![Term::Input(slice)],
        InputKind::Bool => vec![Term::Test(Box::new(Form::IsTrue(slice)))],
        InputKind::Float => vec![float],
        InputKind::Bytes if has_floats && slice.len() == 8 => {
            [vec![float], words(inputs, slice)].concat()
        }
        _ if slice.units().all(|unit| is_digit(inputs, known, unit)) => Vec::new(),
        InputKind::Bytes => words(inputs, slice),
        InputKind::Ascii | InputKind::Utf32 => Vec::new(),
    };
    let mut readings = Vec::from_iter(whole.into_iter().map(|term| (term, slice)));
    if inputs.is_text(slice.input) {
        let units = Vec::from_iter(
            slice
                .units()
                .map(|unit| (unit, is_digit(inputs, known, unit))),
        );
        for run in units
            .chunk_by(|a, b| a.1 && b.1)
            .filter(|run| run.len() > 1)
        {
            let digits = run[0].0.part(0, run.len());
            readings.push((Term::Decimal(digits), digits));
        }
        readings.extend(units.iter().map(|&(unit, is_digit)| match is_digit {
            true => (Term::Decimal(unit), unit),
            false => (Term::Unit(unit), unit),
        }));
    }
    readings
}
