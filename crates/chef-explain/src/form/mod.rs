//! The readable form of a condition. `print` writes a form down and `meaning` turns it into an
//! expression, so what is checked is what is shown.

pub mod classes;
mod limbs;
pub mod meaning;
pub mod print;

use crate::inputs::Slice;
use crate::ranges::Ranges;
use chef_expr::{BinOp, Expr};
use num_bigint::BigInt;
use num_traits::{One, Zero};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// Of two integers, or of two floats.
    Compare(Term, Relation, Term),
    /// A chain such as `0 <= n < 10`.
    Between(Term, Relation, Term, Relation, Term),
    Among(Term, Vec<BigInt>),
    IsNan(Real),
    IsInfinite(Real),
    /// Its sign bit is set, which tells -0.0 from 0.0.
    HasSign(Real),
    /// A boolean input.
    IsTrue(Slice),
    /// The slice is one of these strings.
    Spells(Slice, Vec<Vec<u32>>),
    /// The same, but for the case of ASCII letters, which are lowercase in the strings.
    SpellsInAnyCase(Slice, Vec<Vec<u32>>),
    Same(Slice, Slice),
    Contains(Slice, Vec<u32>),
    /// Every unit is in the class.
    Each(Slice, Ranges),
    /// No unit is in the class.
    Lacks(Slice, Ranges),
    Length(usize, usize),
    Not(Box<Form>),
    All(Vec<Form>),
    Any(Vec<Form>),
    /// A condition on these slices that has no readable form.
    Opaque(Expr, Vec<Slice>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    Less,
    AtMost,
    Equal,
    Unequal,
    AtLeast,
    Greater,
}

/// A number. Integers do not overflow, and division rounds down.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    Constant(BigInt),
    /// A constant that is written as a character.
    Character(u32),
    /// An integer input.
    Input(Slice),
    /// The code of one character or byte.
    Unit(Slice),
    /// The number that these decimal digits spell.
    Decimal(Slice),
    Word(Slice, Layout),
    /// Terms with their factors, and a constant.
    Sum(Vec<(BigInt, Term)>, BigInt),
    Binary(Operator, Box<Term>, Box<Term>),
    Abs(Box<Term>),
    Real(Real),
    /// One if the form holds, and else zero.
    Test(Box<Form>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    pub is_signed: bool,
    pub is_big_endian: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Times,
    Quotient,
    Modulo,
    And,
    Or,
    Xor,
}

/// A double.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Real {
    Constant(u64),
    Input(Slice),
    Binary(BinOp, Box<Real>, Box<Real>),
    Negated(Box<Real>),
    Abs(Box<Real>),
    Sqrt(Box<Real>),
    From(Box<Term>),
}

impl Form {
    pub fn negated(self) -> Form {
        match self {
            Form::Not(form) => *form,
            form => Form::Not(Box::new(form)),
        }
    }

    pub fn all(forms: Vec<Form>) -> Form {
        <[Form; 1]>::try_from(forms).map_or_else(Form::All, |[only]| only)
    }

    pub fn any(forms: Vec<Form>) -> Form {
        <[Form; 1]>::try_from(forms).map_or_else(Form::Any, |[only]| only)
    }
}

impl Relation {
    /// The relation with its sides swapped.
    pub fn mirrored(self) -> Relation {
        match self {
            Relation::Less => Relation::Greater,
            Relation::AtMost => Relation::AtLeast,
            Relation::AtLeast => Relation::AtMost,
            Relation::Greater => Relation::Less,
            symmetric => symmetric,
        }
    }
}

impl Term {
    pub fn constant(value: impl Into<BigInt>) -> Term {
        Term::Constant(value.into())
    }

    pub fn with(self, operator: Operator, other: Term) -> Term {
        Term::Binary(operator, Box::new(self), Box::new(other))
    }

    pub fn into_sum(self) -> (Vec<(BigInt, Term)>, BigInt) {
        match self {
            Term::Sum(parts, constant) => (parts, constant),
            Term::Constant(constant) => (Vec::new(), constant),
            term => (vec![(BigInt::one(), term)], BigInt::ZERO),
        }
    }

    pub fn sum(mut parts: Vec<(BigInt, Term)>, constant: BigInt) -> Term {
        parts.retain(|part| !part.0.is_zero());
        match &parts[..] {
            [] => Term::Constant(constant),
            [(factor, term)] if factor.is_one() && constant.is_zero() => term.clone(),
            _ => Term::Sum(parts, constant),
        }
    }

    /// `self + factor * other`, with like terms gathered.
    pub fn plus(self, factor: impl Into<BigInt>, other: Term) -> Term {
        let ((mut parts, constant), (more, addend)) = (self.into_sum(), other.into_sum());
        let factor = factor.into();
        for (own_factor, term) in more {
            match parts.iter_mut().find(|part| part.1 == term) {
                Some(part) => part.0 += own_factor * &factor,
                None => parts.push((own_factor * &factor, term)),
            }
        }
        parts.sort_by_key(|part| part.1.first_slice());
        Term::sum(parts, constant + addend * factor)
    }

    pub fn first_slice(&self) -> Option<Slice> {
        match self {
            Term::Input(at) | Term::Unit(at) | Term::Decimal(at) | Term::Word(at, _) => Some(*at),
            Term::Sum(parts, _) => parts.first()?.1.first_slice(),
            Term::Binary(_, term, _) | Term::Abs(term) => term.first_slice(),
            _ => None,
        }
    }

    /// The slices that must be digits for the term to have a value.
    pub fn decimals(&self) -> Vec<Slice> {
        match self {
            Term::Decimal(slice) => vec![*slice],
            Term::Sum(parts, _) => parts.iter().flat_map(|part| part.1.decimals()).collect(),
            Term::Binary(_, a, b) => [a.decimals(), b.decimals()].concat(),
            Term::Abs(term) => term.decimals(),
            Term::Real(real) => real.decimals(),
            _ => Vec::new(),
        }
    }

    /// How hard it is to read.
    pub fn size(&self) -> usize {
        match self {
            Term::Constant(_) | Term::Character(_) => 0,
            Term::Input(_) | Term::Unit(_) | Term::Decimal(_) => 2,
            Term::Word(_, layout) => 3 + usize::from(!layout.is_signed),
            Term::Sum(parts, _) => (parts.iter())
                .map(|(factor, term)| term.size() + usize::from(!factor.magnitude().is_one()))
                .sum(),
            Term::Binary(_, a, b) => 2 + a.size() + b.size(),
            Term::Abs(term) => 2 + term.size(),
            Term::Real(real) => real.size(),
            Term::Test(form) => match &**form {
                Form::Compare(a, _, b) => a.size() + b.size(),
                Form::IsNan(real) | Form::IsInfinite(real) | Form::HasSign(real) => real.size(),
                _ => 2,
            },
        }
    }
}

impl Real {
    fn decimals(&self) -> Vec<Slice> {
        match self {
            Real::Constant(_) | Real::Input(_) => Vec::new(),
            Real::Binary(_, a, b) => [a.decimals(), b.decimals()].concat(),
            Real::Negated(real) | Real::Abs(real) | Real::Sqrt(real) => real.decimals(),
            Real::From(term) => term.decimals(),
        }
    }

    pub fn size(&self) -> usize {
        match self {
            Real::Constant(_) => 0,
            Real::Input(_) => 2,
            Real::Binary(_, a, b) => 1 + a.size() + b.size(),
            Real::Negated(real) | Real::Abs(real) | Real::Sqrt(real) => 2 + real.size(),
            Real::From(term) => 1 + term.size(),
        }
    }
}

/// The rank of every NaN, just past infinity's.
pub const NAN_RANK: i64 = f64::INFINITY.to_bits() as i64 + 1;

/// Numbers the doubles in their order, so that a set of them is a [`Ranges`]. Both zeros are 0.
pub fn rank(bits: u64) -> i64 {
    let (value, size) = (f64::from_bits(bits), (bits & i64::MAX as u64) as i64);
    match value {
        _ if value.is_nan() => NAN_RANK,
        ..0.0 => -size,
        _ => size,
    }
}

pub fn ranked(rank: i64) -> f64 {
    match rank {
        NAN_RANK.. => f64::NAN,
        ..0 => -f64::from_bits(rank.unsigned_abs()),
        _ => f64::from_bits(rank.unsigned_abs()),
    }
}
