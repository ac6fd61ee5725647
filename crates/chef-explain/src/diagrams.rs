//! Decides queries on integers with binary decision diagrams.
//!
//! Checking a form means showing that two different circuits agree, such as the interpreter's
//! remainder of two digits and that of the whole number. Z3 finds that very hard. With the bits of
//! all numbers interleaved, sums, comparisons, and products or remainders with small constants have
//! small diagrams.

use crate::inputs::{Inputs, nodes_of, var};
use biodivine_lib_bdd::op_function::{and, iff, or, xor};
use biodivine_lib_bdd::{Bdd, BddVariable, BddVariableSet};
use chef_expr::{BinOp, ByteSet, CastOp, Expr, Model, Node, Pool, UnOp, Var};
use chef_solver::Answer;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::rc::Rc;

pub const MOST_BYTES: usize = 1024;
const LARGEST_DIAGRAM: usize = 20_000;
/// In the solver's units: the work of an operation, of each node that it reads, and of one query.
const OPERATION_WORK: u64 = 300;
const NODE_WORK: u64 = 40;
const QUERY_WORK: u64 = 300_000_000;

type Operation = fn(Option<bool>, Option<bool>) -> Option<bool>;
/// The least significant first.
type Bits = Vec<Bdd>;

pub struct Diagrams {
    set: BddVariableSet,
    /// For each byte, from its lowest bit on.
    variables: Vec<[BddVariable; 8]>,
    /// `None` for an expression that has proved too hard.
    done: FxHashMap<Expr, Option<Rc<Bits>>>,
    pub work: u64,
    limit: u64,
}

impl Diagrams {
    /// For at most [`MOST_BYTES`] bytes of input.
    pub fn new(inputs: &Inputs) -> Diagrams {
        let mut bits =
            Vec::from_iter((0..inputs.model.len()).flat_map(|at| (0..8).map(move |bit| (at, bit))));
        bits.sort_by_key(|&(at, bit)| match inputs.owner(var(at)) {
            Some(input) if !inputs.is_text(input) => (
                usize::MAX,
                Reverse(8 * (at - inputs.named[input].vars.start) + bit),
            ),
            _ => (at, Reverse(bit)),
        });
        let mut variables = vec![[BddVariable::from_index(0); 8]; inputs.model.len()];
        for (index, &(at, bit)) in bits.iter().enumerate() {
            variables[at][bit] = BddVariable::from_index(index);
        }
        Diagrams {
            set: BddVariableSet::new_anonymous(bits.len() as u16),
            variables,
            done: FxHashMap::default(),
            work: 0,
            limit: 0,
        }
    }

    /// Looks for values of `vars`, the bytes of the conditions, to put in `hint`.
    pub fn solve(
        &mut self,
        pool: &Pool,
        conditions: &[Expr],
        vars: &[Var],
        hint: &Model,
    ) -> Answer {
        self.limit = self.work + QUERY_WORK;
        let mut all = self.set.mk_true();
        let mut is_whole = true;
        for &condition in conditions {
            let bits = self.translate(pool, condition);
            match bits.map(|bits| self.apply(and, &all, &bits[0])) {
                Some(Some(both)) if both.is_false() => return Answer::Unsat,
                Some(Some(both)) => all = both,
                Some(None) => return Answer::Unknown,
                None => is_whole = false,
            }
        }
        let Some(witness) = all.sat_witness().filter(|_| is_whole) else {
            return Answer::Unknown;
        };
        let mut model = hint.clone();
        for &at in vars {
            let bits = self.variables[at.0 as usize].iter().rev();
            model.set(
                at,
                bits.fold(0, |byte, &bit| byte << 1 | u8::from(witness.value(bit))),
            );
        }
        Answer::Sat(model)
    }

    fn translate(&mut self, pool: &Pool, root: Expr) -> Option<Rc<Bits>> {
        if !self.done.contains_key(&root) {
            for e in nodes_of(pool, &[root]) {
                if !self.done.contains_key(&e) {
                    let bits = self.node(pool, e).map(Rc::new);
                    self.done.insert(e, bits);
                }
            }
        }
        self.done[&root].clone()
    }

    fn apply(&mut self, operation: Operation, a: &Bdd, b: &Bdd) -> Option<Bdd> {
        (self.work < self.limit).then_some(())?;
        let result = Bdd::binary_op_with_limit(LARGEST_DIAGRAM, a, b, operation);
        let nodes = a.size() + b.size() + result.as_ref().map_or(LARGEST_DIAGRAM, Bdd::size);
        self.work += OPERATION_WORK + nodes as u64 * NODE_WORK;
        result
    }

    fn each(&mut self, operation: Operation, a: &[Bdd], b: &[Bdd]) -> Option<Bits> {
        (a.iter().zip(b).map(|(a, b)| self.apply(operation, a, b))).collect()
    }

    fn constant(&self, value: u64, width: usize) -> Bits {
        let bit = |at| match at < 64 && value >> at & 1 == 1 {
            true => self.set.mk_true(),
            false => self.set.mk_false(),
        };
        (0..width).map(bit).collect()
    }

    fn byte(&self, at: Var) -> Bits {
        (self.variables[at.0 as usize].map(|bit| self.set.mk_var(bit))).into()
    }

    fn node(&mut self, pool: &Pool, e: Expr) -> Option<Bits> {
        let (node, width) = (pool.node(e), pool.width(e).bits() as usize);
        let operands = node.operands().map(|operand| self.done[&operand].clone());
        let operands: Vec<_> = operands.collect::<Option<_>>()?;
        Some(match (node, &operands[..]) {
            (Node::Constant(value), _) => self.constant(value, width),
            (Node::Var(at), _) => self.byte(at),
            (Node::Member(at, set), _) => vec![self.member(at, pool.set(set))?],
            (Node::Unary(UnOp::Not, _), [a]) => a.iter().map(Bdd::not).collect(),
            (Node::Cast(op, _), [a]) if op.is_extension() => {
                self.extended(a, width, op == CastOp::SignExtend)
            }
            (Node::Extract(_, low), [a]) => a[low as usize..][..width].to_vec(),
            (Node::Concat(..), [high, low]) => [&low[..], high].concat(),
            (Node::Ite(..), [condition, a, b]) => self.choose(&condition[0], a, b)?,
            (Node::Binary(op, ..), [a, b]) => self.binary(op, a, b)?,
            _ => return None,
        })
    }

    fn member(&mut self, at: Var, set: ByteSet) -> Option<Bdd> {
        let (byte, mut any) = (self.byte(at), self.set.mk_false());
        for run in set.runs() {
            let [first, last] = [run.start(), run.end()].map(|&end| self.constant(end.into(), 8));
            let (below, above) = (self.less(&byte, &first)?, self.less(&last, &byte)?);
            let inside = self.apply(or, &below, &above)?.not();
            any = self.apply(or, &any, &inside)?;
        }
        Some(any)
    }

    fn binary(&mut self, op: BinOp, a: &[Bdd], b: &[Bdd]) -> Option<Bits> {
        let top = a.len() - 1;
        match op {
            BinOp::And => self.each(and, a, b),
            BinOp::Or => self.each(or, a, b),
            BinOp::Xor => self.each(xor, a, b),
            BinOp::Add => self.add(a, b, false),
            BinOp::Sub => self.add(a, b, true),
            BinOp::Mul => self.multiply(a, b),
            BinOp::UMulHigh | BinOp::SMulHigh => {
                let wide = [a, b].map(|it| self.extended(it, 2 * a.len(), op == BinOp::SMulHigh));
                Some(self.multiply(&wide[0], &wide[1])?.split_off(a.len()))
            }
            BinOp::UDiv => Some(self.divide(a, b)?.0),
            BinOp::URem => Some(self.divide(a, b)?.1),
            BinOp::SDiv | BinOp::SRem => {
                let sizes = (self.negated_if(&a[top], a)?, self.negated_if(&b[top], b)?);
                let (quotient, rest) = self.divide(&sizes.0, &sizes.1)?;
                let signs_differ = self.apply(xor, &a[top], &b[top])?;
                match op {
                    BinOp::SDiv => self.negated_if(&signs_differ, &quotient),
                    _ => self.negated_if(&a[top], &rest),
                }
            }
            BinOp::Eq => {
                let (bits, start) = (self.each(iff, a, b)?, self.set.mk_true());
                Some(vec![
                    bits.iter()
                        .try_fold(start, |all, bit| self.apply(and, &all, bit))?,
                ])
            }
            BinOp::ULt => Some(vec![self.less(a, b)?]),
            BinOp::SLt => {
                let [a, b] = [a, b].map(|it| [&it[..top], &[it[top].not()]].concat());
                Some(vec![self.less(&a, &b)?])
            }
            _ => None,
        }
    }

    fn extended(&self, bits: &[Bdd], width: usize, is_signed: bool) -> Bits {
        let (mut bits, sign) = (bits.to_vec(), bits.last().filter(|_| is_signed));
        bits.resize(width, sign.cloned().unwrap_or_else(|| self.set.mk_false()));
        bits
    }

    fn choose(&mut self, condition: &Bdd, a: &[Bdd], b: &[Bdd]) -> Option<Bits> {
        let bit = |(a, b)| {
            let (yes, no) = (
                self.apply(and, condition, a)?,
                self.apply(and, &condition.not(), b)?,
            );
            self.apply(or, &yes, &no)
        };
        a.iter().zip(b).map(bit).collect()
    }

    fn less(&mut self, a: &[Bdd], b: &[Bdd]) -> Option<Bdd> {
        (a.iter().zip(b)).try_fold(self.set.mk_false(), |less, (a, b)| {
            let (here, level) = (self.apply(and, &a.not(), b)?, self.apply(iff, a, b)?);
            let below = self.apply(and, &level, &less)?;
            self.apply(or, &here, &below)
        })
    }

    fn add(&mut self, a: &[Bdd], b: &[Bdd], subtracts: bool) -> Option<Bits> {
        let mut carry = self.constant(subtracts.into(), 1).remove(0);
        let bit = |(a, b): (&Bdd, &Bdd)| {
            let b = if subtracts { b.not() } else { b.clone() };
            let half = self.apply(xor, a, &b)?;
            let sum = self.apply(xor, &half, &carry)?;
            let (made, passed) = (self.apply(and, a, &b)?, self.apply(and, &half, &carry)?);
            carry = self.apply(or, &made, &passed)?;
            Some(sum)
        };
        a.iter().zip(b).map(bit).collect()
    }

    fn negated_if(&mut self, condition: &Bdd, bits: &[Bdd]) -> Option<Bits> {
        let negated = self.add(&self.constant(0, bits.len()), bits, true)?;
        self.choose(condition, &negated, bits)
    }

    /// Only by a constant. A run of ones in it takes one subtraction and one addition.
    fn multiply(&mut self, a: &[Bdd], b: &[Bdd]) -> Option<Bits> {
        b.iter()
            .all(|bit| bit.is_true() || bit.is_false())
            .then_some(())?;
        let (mut product, mut carry) = (self.constant(0, a.len()), false);
        for shift in 0..a.len() {
            if b[shift].is_true() != carry {
                carry = b.get(shift + 1).is_some_and(Bdd::is_true);
                let upper = self.add(&product[shift..], a, carry)?;
                product.splice(shift.., upper);
            }
        }
        Some(product)
    }

    /// The quotient and the remainder, only by a constant other than zero.
    fn divide(&mut self, a: &[Bdd], b: &[Bdd]) -> Option<(Bits, Bits)> {
        b.iter()
            .all(|bit| bit.is_true() || bit.is_false())
            .then_some(())?;
        let used = b.iter().rposition(Bdd::is_true)? + 1;
        let divisor = self.extended(&b[..used], used + 1, false);
        let (mut quotient, mut rest) = (Vec::new(), self.constant(0, used));
        for bit in a.iter().rev() {
            rest.insert(0, bit.clone());
            let (fits, less) = (
                self.less(&rest, &divisor)?.not(),
                self.add(&rest, &divisor, true)?,
            );
            rest = self.choose(&fits, &less[..used], &rest)?;
            quotient.insert(0, fits);
        }
        Some((quotient, self.extended(&rest, a.len(), false)))
    }
}
