//! What a form means, as an expression over the input's bytes.

use super::limbs::Number;
use super::{Form, Real, Relation, Term, classes, rank};
use crate::inputs::{Inputs, Slice, little_endian, var};
use crate::ranges::Ranges;
use chef_expr::{BinOp, ByteSet, CastOp, Evaluator, Expr, Model, Pool, UnOp, Width};
use num_bigint::BigInt;
use num_traits::Signed;

const SIGN: u64 = 1 << 63;

/// A method gives `None` for what expressions cannot say, which is a division of wide integers.
pub struct Meaning<'a> {
    pub pool: &'a mut Pool,
    pub inputs: &'a Inputs,
}

/// A term, ready to be evaluated. The value of a float is its [`rank`].
#[derive(Clone)]
pub enum Value {
    Integer(Vec<Expr>),
    Float(Expr),
}

impl Value {
    pub fn under(&self, pool: &Pool, evaluator: &mut Evaluator, model: &Model) -> BigInt {
        let mut eval = |&e: &Expr| evaluator.eval(pool, model, e);
        match self {
            Value::Float(bits) => rank(eval(bits)).into(),
            Value::Integer(limbs) => {
                let (top, rest) = limbs.split_last().expect("a number has a limb");
                let top = BigInt::from(eval(top) as i64);
                (rest.iter().rev()).fold(top, |high, limb| (high << 64) + eval(limb))
            }
        }
    }
}

pub fn all(pool: &mut Pool, conditions: impl IntoIterator<Item = Expr>) -> Expr {
    let join = |all, e| pool.binary(BinOp::And, all, e);
    (conditions.into_iter().reduce(join)).unwrap_or_else(|| pool.boolean(true))
}

fn any(pool: &mut Pool, conditions: impl IntoIterator<Item = Expr>) -> Expr {
    let join = |any, e| pool.binary(BinOp::Or, any, e);
    (conditions.into_iter().reduce(join)).unwrap_or_else(|| pool.boolean(false))
}

impl Meaning<'_> {
    pub fn form(&mut self, form: &Form) -> Option<Expr> {
        let conditions = match form {
            Form::Compare(a, relation, b) => vec![self.compare(a, *relation, b)?],
            Form::Between(low, above, term, below, high) => {
                vec![
                    self.compare(low, *above, term)?,
                    self.compare(term, *below, high)?,
                ]
            }
            Form::Among(term, values) => {
                let is = |value: &BigInt| {
                    self.compare(term, Relation::Equal, &Term::Constant(value.clone()))
                };
                let cases: Option<Vec<_>> = values.iter().map(is).collect();
                vec![any(self.pool, cases?)]
            }
            Form::IsNan(real) => {
                let bits = self.real(real)?;
                vec![self.pool.binary(BinOp::FUnordered, bits, bits)]
            }
            Form::IsInfinite(real) => {
                let size = self.real(&Real::Abs(Box::new(real.clone())))?;
                vec![
                    self.pool
                        .binary_constant(BinOp::Eq, size, f64::INFINITY.to_bits()),
                ]
            }
            Form::HasSign(real) => {
                let bits = self.real(real)?;
                vec![self.pool.binary_constant(BinOp::SLt, bits, 0)]
            }
            Form::IsTrue(slice) => vec![self.is_in(*slice, &Ranges::at_least(1))],
            Form::Spells(slice, texts) => {
                let cases = Vec::from_iter(texts.iter().map(|text| self.spells(*slice, text)));
                vec![any(self.pool, cases)]
            }
            Form::SpellsInAnyCase(slice, texts) => {
                let spells = |text: &Vec<u32>| {
                    let is = |(unit, &code)| Form::Each(unit, classes::both_cases(code));
                    Form::All(slice.units().zip(text).map(is).collect())
                };
                let fitting = texts.iter().filter(|text| text.len() == slice.len());
                vec![self.form(&Form::Any(fitting.map(spells).collect()))?]
            }
            Form::Contains(slice, text) => {
                let offsets = 0..(slice.len() + 1).saturating_sub(text.len());
                let cases = offsets.map(|at| self.spells(slice.part(at, text.len()), text));
                let cases = Vec::from_iter(cases);
                vec![any(self.pool, cases)]
            }
            Form::Same(a, b) if a.len() != b.len() => vec![self.pool.boolean(false)],
            Form::Same(a, b) => (a.units().zip(b.units()))
                .map(|(a, b)| self.compare(&Term::Unit(a), Relation::Equal, &Term::Unit(b)))
                .collect::<Option<_>>()?,
            Form::Each(slice, class) => slice.units().map(|at| self.is_in(at, class)).collect(),
            Form::Lacks(slice, class) => slice.units().map(|at| self.is_in(at, &!class)).collect(),
            Form::Length(input, len) if *len != self.inputs.whole(*input).len() => {
                vec![self.pool.boolean(false)]
            }
            Form::Length(input, _) => (self.inputs.size_vars(*input).map(var))
                .map(|at| self.pool.member(at, ByteSet::of(self.inputs.model.get(at))))
                .collect(),
            Form::Not(form) => {
                let condition = self.form(form)?;
                vec![self.pool.not(condition)]
            }
            Form::All(forms) => self.forms(forms)?,
            Form::Any(forms) => {
                let cases = self.forms(forms)?;
                vec![any(self.pool, cases)]
            }
            Form::Opaque(condition, _) => vec![*condition],
        };
        Some(all(self.pool, conditions))
    }

    pub fn forms(&mut self, forms: &[Form]) -> Option<Vec<Expr>> {
        forms.iter().map(|form| self.form(form)).collect()
    }

    fn spells(&mut self, slice: Slice, text: &[u32]) -> Expr {
        let mut conditions = vec![self.pool.boolean(slice.len() == text.len())];
        let pairs = slice.units().zip(text);
        conditions.extend(pairs.map(|(unit, &code)| self.is_in(unit, &Ranges::only(code))));
        all(self.pool, conditions)
    }

    fn is_in(&mut self, unit: Slice, class: &Ranges) -> Expr {
        let code = little_endian(self.pool, self.inputs.vars(unit));
        let possible = Ranges::between(0, self.pool.width(code).mask());
        let runs = class.and(&possible).spans().map(|(first, last)| {
            let [first, last] = [first, last].map(|end| u64::try_from(end).expect("it is a code"));
            if first == last {
                return self.pool.binary_constant(BinOp::Eq, code, first);
            }
            let is_below = self.pool.binary_constant(BinOp::ULt, code, first);
            let is_above = self.pool.constant_binary(BinOp::ULt, last, code);
            let is_outside = self.pool.binary(BinOp::Or, is_below, is_above);
            self.pool.not(is_outside)
        });
        let runs = Vec::from_iter(runs);
        any(self.pool, runs)
    }

    fn compare(&mut self, a: &Term, relation: Relation, b: &Term) -> Option<Expr> {
        let mut conditions = vec![self.relate(a, relation, b)?];
        for slice in [a.decimals(), b.decimals()].concat() {
            conditions.push(self.form(&Form::Each(slice, Ranges::between(b'0', b'9')))?);
        }
        Some(all(self.pool, conditions))
    }

    fn relate(&mut self, a: &Term, relation: Relation, b: &Term) -> Option<Expr> {
        use Relation::*;
        if matches!(relation, AtLeast | Greater) {
            return self.relate(b, relation.mirrored(), a);
        }
        let (is_less, is_equal) = if let (Term::Real(a), Term::Real(b)) = (a, b) {
            let (a, b) = (self.real(a)?, self.real(b)?);
            let is_less = self.pool.binary(BinOp::FLt, a, b);
            (is_less, self.pool.binary(BinOp::FEq, a, b))
        } else {
            let (a, b) = (self.number(a)?, self.number(b)?);
            if relation == AtMost {
                let is_greater = b.is_less(self.pool, &a);
                return Some(self.pool.not(is_greater));
            }
            (a.is_less(self.pool, &b), a.equals(self.pool, &b))
        };
        Some(match relation {
            Less => is_less,
            Equal => is_equal,
            Unequal => self.pool.not(is_equal),
            _ => self.pool.binary(BinOp::Or, is_less, is_equal),
        })
    }

    pub fn value(&mut self, term: &Term) -> Option<Value> {
        Some(match term {
            Term::Real(real) => Value::Float(self.real(real)?),
            _ => Value::Integer(self.number(term)?.limbs),
        })
    }

    /// A run that holds every value of an integer term.
    pub fn bounds(&mut self, term: &Term) -> Ranges {
        match (term, self.number(term)) {
            (Term::Unit(unit), _) => self.inputs.alphabet(unit.input),
            (_, Some(number)) => Ranges::between(number.low, number.high),
            (_, None) => Ranges::all(),
        }
    }

    fn bytes(&mut self, vars: &[usize], is_signed: bool) -> Number {
        let word = |vars: &[usize]| little_endian(self.pool, vars.iter().copied());
        let words = Vec::from_iter(vars.chunks(8).map(word));
        Number::of_words(self.pool, &words, is_signed)
    }

    fn number(&mut self, term: &Term) -> Option<Number> {
        let vars = |slice: &Slice| Vec::from_iter(self.inputs.vars(*slice));
        Some(match term {
            Term::Constant(value) => Number::constant(self.pool, value),
            Term::Character(code) => Number::constant(self.pool, &BigInt::from(*code)),
            Term::Input(slice) => self.bytes(&vars(slice), true),
            Term::Unit(slice) => self.bytes(&vars(slice), false),
            Term::Word(slice, layout) => {
                let mut vars = vars(slice);
                if layout.is_big_endian {
                    vars.reverse();
                }
                self.bytes(&vars, layout.is_signed)
            }
            Term::Decimal(slice) => {
                let ten = Number::constant(self.pool, &10.into());
                let mut number = Number::constant(self.pool, &BigInt::ZERO);
                for unit in slice.units() {
                    let code = little_endian(self.pool, self.inputs.vars(unit));
                    let digit = self.pool.extract(code, 0, Width::new(4));
                    let digit = Number::of_words(self.pool, &[digit], false);
                    number = number.times(self.pool, &ten).plus(self.pool, &digit);
                }
                number
            }
            Term::Sum(parts, constant) => {
                let mut sum = Number::constant(self.pool, constant);
                for (factor, term) in parts {
                    let size = Number::constant(self.pool, &factor.abs());
                    let mut part = self.number(term)?.times(self.pool, &size);
                    if factor.is_negative() {
                        part = part.negated(self.pool);
                    }
                    sum = sum.plus(self.pool, &part);
                }
                sum
            }
            Term::Binary(operator, a, b) => {
                let (a, b) = (self.number(a)?, self.number(b)?);
                a.apply(self.pool, *operator, &b)?
            }
            Term::Abs(term) => self.number(term)?.abs(self.pool),
            Term::Test(form) => {
                let holds = self.form(form)?;
                Number::of_words(self.pool, &[holds], false)
            }
            Term::Real(_) => return None,
        })
    }

    pub fn real(&mut self, real: &Real) -> Option<Expr> {
        let mut inner = |real| self.real(real);
        Some(match real {
            Real::Constant(bits) => self.pool.constant(Width::W64, *bits),
            Real::Input(slice) => little_endian(self.pool, self.inputs.vars(*slice)),
            Real::Binary(op, a, b) => {
                let (a, b) = (inner(a)?, inner(b)?);
                self.pool.binary(*op, a, b)
            }
            Real::Negated(a) => inner(a).map(|a| self.pool.binary_constant(BinOp::Xor, a, SIGN))?,
            Real::Abs(a) => inner(a).map(|a| self.pool.binary_constant(BinOp::And, a, !SIGN))?,
            Real::Sqrt(a) => inner(a).map(|a| self.pool.unary(UnOp::FSqrt, a))?,
            Real::From(term) => match self.number(term)?.limbs[..] {
                [only] => self.pool.cast(CastOp::IntToFloat, only, Width::W64),
                _ => return None,
            },
        })
    }
}
