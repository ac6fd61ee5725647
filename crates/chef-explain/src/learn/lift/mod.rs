//! Reads terms off a condition's machine arithmetic. A part that has an input's value at every
//! sample is taken for that input, however it was put together.

mod floats;

use super::Region;
use super::axes::{is_digit, words};
use super::samples::Samples;
use super::sums::{reduced, unwrapped};
use crate::form::{Form, Operator, Real, Relation, Term};
use crate::inputs::nodes_of;
use crate::prover::Prover;
use chef_expr::{BinOp, CastOp, Expr, Model, Node, UnOp, Width};
use chef_solver::Constraints;
use num_bigint::BigInt;
use rustc_hash::FxHashMap;

const MOST_SAMPLES: usize = 96;
const MOST_NODES: usize = 600;
const MOST_COMPARISONS: usize = 12;
const LARGEST_TERM: usize = 72;

pub struct Lifter<'a> {
    prover: &'a mut Prover,
    known: &'a Constraints,
    /// Those under which the condition is asked.
    models: Vec<&'a Model>,
    nodes: Vec<Expr>,
    values: FxHashMap<Expr, Vec<u64>>,
    /// Inputs with their values.
    atoms: Vec<(Term, Vec<BigInt>)>,
    reals: Vec<(Real, Vec<u64>)>,
    /// Terms that equal the expressions but for multiples of their range.
    lifted: FxHashMap<Expr, Term>,
}

impl<'a> Lifter<'a> {
    /// For the last condition of the region.
    pub fn new(
        prover: &'a mut Prover,
        known: &'a Constraints,
        samples: &'a Samples,
        region: &Region,
    ) -> Lifter<'a> {
        let (earlier, last) = region
            .conditions
            .split_at(region.conditions.len().saturating_sub(1));
        let mut nodes = nodes_of(&prover.pool, last);
        if nodes.len() > MOST_NODES {
            nodes.clear();
        }
        let asked = Vec::from_iter(samples.models.iter().filter(|it| prover.meets(it, earlier)));
        let stride = asked.len().div_ceil(MOST_SAMPLES).max(1);
        let mut lifter = Lifter {
            prover,
            known,
            models: asked.into_iter().step_by(stride).collect(),
            nodes,
            values: FxHashMap::default(),
            atoms: Vec::new(),
            reals: Vec::new(),
            lifted: FxHashMap::default(),
        };
        lifter.evaluate_nodes();
        let inputs = lifter.prover.inputs.clone();
        let mut atoms = Vec::from_iter(samples.axes.iter().map(|axis| axis.term.clone()));
        for slice in samples
            .axes
            .iter()
            .map(|axis| axis.slice)
            .filter(|it| it.len() == 1)
        {
            let windows = [2, 4, 8].map(|len| slice.part(0, len)).into_iter();
            let fitting = windows
                .filter(|it| it.end <= inputs.whole(it.input).end && inputs.is_text(it.input));
            atoms.extend(fitting.flat_map(|window| words(&inputs, window)));
        }
        atoms.into_iter().for_each(|atom| lifter.add_atom(atom));
        lifter
    }

    fn evaluate_nodes(&mut self) {
        for model in &self.models {
            self.prover.evaluator.reset();
            for &e in &self.nodes {
                let value = self.prover.evaluator.eval(&self.prover.pool, model, e);
                self.values.entry(e).or_default().push(value);
            }
        }
    }

    fn add_atom(&mut self, atom: Term) {
        if let Term::Real(real) = atom {
            let bits = self.prover.meaning().real(&real);
            let values = bits.and_then(|bits| self.values.get(&bits).cloned());
            self.reals.extend(values.map(|values| (real, values)));
        } else if let Some(values) = self
            .values_of(&atom)
            .filter(|it| it.iter().any(|v| *v != it[0]))
        {
            self.atoms.push((atom, values));
        }
    }

    fn values_of(&mut self, term: &Term) -> Option<Vec<BigInt>> {
        let (value, prover) = (self.prover.meaning().value(term)?, &mut *self.prover);
        let at = |model: &&Model| {
            prover.evaluator.reset();
            value.under(&prover.pool, &mut prover.evaluator, model)
        };
        Some(self.models.iter().map(at).collect())
    }

    /// The terms that the condition compares with something.
    pub fn compared_terms(mut self) -> Vec<Term> {
        let mut terms = Vec::new();
        for e in std::mem::take(&mut self.nodes)
            .into_iter()
            .filter(|_| self.models.len() > 1)
            .collect::<Vec<_>>()
        {
            match self.prover.pool.node(e) {
                Node::Binary(op, a, b) if op.is_comparison() => {
                    terms.extend(self.compared(op, a, b))
                }
                _ if self.prover.pool.width(e) == Width::BOOL => {}
                _ => {
                    let term = self.as_atom(e).or_else(|| self.lift(e));
                    let term = term.filter(|term| term.size() <= LARGEST_TERM);
                    self.lifted.extend(term.map(|term| (e, term)));
                }
            }
        }
        terms.split_off(terms.len().saturating_sub(MOST_COMPARISONS))
    }

    fn compared(&mut self, op: BinOp, a: Expr, b: Expr) -> Vec<Term> {
        if !op.is_on_floats() {
            let sides = [a, b].map(|side| self.exact(side, op == BinOp::SLt));
            let [Some(left), Some(right)] = sides else {
                return Vec::new();
            };
            return vec![reduced(left.plus(-1, right))];
        }
        let [a, b] = [a, b].map(|side| self.real(side, 12).map(Term::Real));
        let relation = if op == BinOp::FLt {
            Relation::Less
        } else {
            Relation::Equal
        };
        let mut terms = Vec::from_iter([&a, &b].into_iter().flatten().cloned());
        if let Some((a, b)) = a.zip(b).filter(|(a, b)| a.size() + b.size() > 2 && a != b) {
            // Samples may not tell these apart, so the condition's own and its opposite come first.
            let relations = [
                relation,
                Relation::AtLeast,
                Relation::AtMost,
                Relation::Greater,
            ];
            let test = |it: Relation| {
                Term::Test(Box::new(match a.size() {
                    0 => Form::Compare(b.clone(), it.mirrored(), a.clone()),
                    _ => Form::Compare(a.clone(), it, b.clone()),
                }))
            };
            terms.extend(relations.map(test));
        }
        terms
    }

    fn as_atom(&self, e: Expr) -> Option<Term> {
        let (own, width) = (&self.values[&e], self.prover.pool.width(e));
        let is_byte_of_number = |term: &Term| width.bits() < 16 && matches!(term, Term::Word(..));
        let matches = |values: &[BigInt], factor: i32| {
            let low_bits = |value: &BigInt| (value * factor) & BigInt::from(width.mask());
            (values.iter().zip(own)).all(|(value, &own)| low_bits(value) == own.into())
        };
        let is_exact =
            |values: &[BigInt]| values.iter().zip(own).all(|(it, &own)| *it == own.into());
        let fitting = (self.atoms.iter().filter(|atom| !is_byte_of_number(&atom.0)))
            .flat_map(|atom| [(atom, 1), (atom, -1)])
            .filter(|((_, values), factor)| matches(values, *factor));
        let ((term, _), factor) = fitting.min_by_key(|((_, values), _)| !is_exact(values))?;
        Some(Term::constant(0).plus(factor, term.clone()))
    }

    /// A term that has the expression's very value.
    fn exact(&mut self, e: Expr, is_signed: bool) -> Option<Term> {
        let (term, width) = (self.lifted.get(&e)?.clone(), self.prover.pool.width(e));
        let read = |value: u64, is_signed| match is_signed {
            true => BigInt::from(width.signed(value)),
            false => BigInt::from(value),
        };
        if let Some(value) = self.prover.pool.as_constant(e) {
            return Some(Term::Constant(read(value, is_signed)));
        }
        let values = self.values_of(&term)?;
        let own = self.values[&e].iter().map(|&value| read(value, is_signed));
        if own.eq(values) {
            return Some(term);
        }
        let half = BigInt::from(if is_signed { width.sign_bit() } else { 0 });
        let range = BigInt::from(1) << width.bits();
        let shifted = unwrapped(term, &range).plus(1, Term::Constant(half.clone()));
        Some((shifted.with(Operator::Modulo, Term::Constant(range))).plus(-1, Term::Constant(half)))
    }

    fn lift(&mut self, e: Expr) -> Option<Term> {
        let width = self.prover.pool.width(e);
        let power = |bits: u32| BigInt::from(1) << bits;
        Some(match self.prover.pool.node(e) {
            Node::Constant(value) => Term::constant(width.signed(value)),
            Node::Var(at) => {
                let inputs = &self.prover.inputs;
                let unit = inputs
                    .unit_of(at)
                    .filter(|&it| inputs.vars(it).start == at.0 as usize);
                match unit {
                    Some(unit) if is_digit(inputs, self.known, unit) => {
                        Term::Decimal(unit).plus(1, Term::constant(b'0'))
                    }
                    Some(unit) => Term::Unit(unit),
                    None => return self.as_constant(e),
                }
            }
            Node::Unary(UnOp::Not, a) => Term::constant(-1).plus(-1, self.lifted.get(&a)?.clone()),
            Node::Cast(op, a) if op.is_extension() => self.exact(a, op == CastOp::SignExtend)?,
            Node::Extract(a, 0) => self.lifted.get(&a)?.clone(),
            Node::Extract(a, low) => {
                (self.exact(a, true)?).with(Operator::Quotient, Term::Constant(power(low)))
            }
            Node::Concat(high, low) => {
                let factor = power(self.prover.pool.width(low).bits());
                self.exact(low, false)?
                    .plus(factor, self.lifted.get(&high)?.clone())
            }
            Node::Ite(condition, a, b) => {
                let arm = if self.as_constant(condition)? == Term::constant(0) {
                    b
                } else {
                    a
                };
                self.lifted.get(&arm)?.clone()
            }
            Node::Binary(op, a, b) => self.lift_binary(op, a, b)?,
            _ => return None,
        })
    }

    fn lift_binary(&mut self, op: BinOp, a: Expr, b: Expr) -> Option<Term> {
        let (left, right) = (self.lifted.get(&a)?.clone(), self.lifted.get(&b)?.clone());
        let is_signed = matches!(op, BinOp::SDiv | BinOp::SRem);
        let operator = match (op, &right) {
            (BinOp::Add, _) => return Some(left.plus(1, right)),
            (BinOp::Sub, _) => return Some(left.plus(-1, right)),
            (BinOp::Mul, Term::Constant(factor)) => {
                return Some(Term::constant(0).plus(factor.clone(), left));
            }
            (BinOp::Mul, _) => return Some(left.with(Operator::Times, right)),
            (BinOp::UDiv | BinOp::SDiv, _) => Operator::Quotient,
            (BinOp::URem | BinOp::SRem, _) => Operator::Modulo,
            (BinOp::And, _) => Operator::And,
            (BinOp::Or, _) => Operator::Or,
            (BinOp::Xor, _) => Operator::Xor,
            _ => return None,
        };
        Some(
            self.exact(a, is_signed)?
                .with(operator, self.exact(b, is_signed)?),
        )
    }

    fn as_constant(&self, e: Expr) -> Option<Term> {
        let values = &self.values[&e];
        (values.iter().all(|value| *value == values[0])).then(|| Term::constant(values[0]))
    }
}
