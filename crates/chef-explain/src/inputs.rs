//! Which input a byte belongs to, and what values an input has before the program asks anything.

use crate::ranges::Ranges;
use chef_engine::InputKind;
use chef_engine::inquiry::{NamedInput, Route};
use chef_expr::{BinOp, ByteSet, Expr, Model, Node, Pool, Var, Width};
use rustc_hash::FxHashSet;
use std::ops::Range;

pub const LAST_CODE_POINT: u32 = 0x10_ffff;

/// Part of an input, in characters for text and else in bytes. A *unit* is a slice of length one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Slice {
    pub input: usize,
    pub start: usize,
    pub end: usize,
}

impl Slice {
    pub fn len(self) -> usize {
        self.end - self.start
    }

    pub fn part(self, offset: usize, len: usize) -> Slice {
        Slice {
            start: self.start + offset,
            end: self.start + offset + len,
            ..self
        }
    }

    pub fn units(self) -> impl DoubleEndedIterator<Item = Slice> {
        (0..self.len()).map(move |offset| self.part(offset, 1))
    }

    pub fn joined(self, next: Slice) -> Option<Slice> {
        let is_next = (self.input, self.end) == (next.input, next.start);
        is_next.then(|| self.part(0, self.len() + next.len()))
    }
}

pub struct Inputs {
    pub named: Vec<NamedInput>,
    /// The test's own values.
    pub model: Model,
    /// Buffers that the program reads whole as a number, such as an `int` of C.
    words: FxHashSet<usize>,
}

impl Inputs {
    pub fn new(route: &Route, pool: &mut Pool) -> Inputs {
        let mut inputs = Inputs {
            named: route.inputs.clone(),
            model: route.model.clone(),
            words: FxHashSet::default(),
        };
        let operands = |e| match pool.node(e) {
            Node::Binary(BinOp::Eq, ..) | Node::Extract(..) => None,
            node => Some(node.operands()),
        };
        let roots = Vec::from_iter(route.conditions.iter().map(|condition| condition.expr));
        let nodes = nodes_of(pool, &roots).into_iter();
        let computed_with = FxHashSet::from_iter(nodes.filter_map(operands).flatten());
        for (number, input) in route.inputs.iter().enumerate() {
            if input.kind == InputKind::Bytes
                && matches!(input.vars.len(), 2 | 4 | 8)
                && computed_with.contains(&little_endian(pool, input.vars.clone()))
            {
                inputs.words.insert(number);
            }
        }
        inputs
    }

    pub fn kind(&self, input: usize) -> InputKind {
        self.named[input].kind
    }

    /// `None` for a byte that chooses a size.
    pub fn owner(&self, var: Var) -> Option<usize> {
        let var = var.0 as usize;
        let input = self.named.partition_point(|input| input.vars.end <= var);
        self.named.get(input)?.vars.contains(&var).then_some(input)
    }

    /// The bytes with no name that come right before an input, and so choose its size.
    pub fn size_vars(&self, input: usize) -> Range<usize> {
        let earlier = input.checked_sub(1).map(|earlier| &self.named[earlier]);
        earlier.map_or(0, |earlier| earlier.vars.end)..self.named[input].vars.start
    }

    pub fn is_text(&self, input: usize) -> bool {
        use InputKind::{Ascii, Bytes, Utf32};
        matches!(self.kind(input), Ascii | Bytes | Utf32) && !self.words.contains(&input)
    }

    fn unit_bytes(&self, input: usize) -> usize {
        match self.kind(input) {
            InputKind::Utf32 => 4,
            _ => 1,
        }
    }

    pub fn whole(&self, input: usize) -> Slice {
        let (start, end) = (0, self.named[input].vars.len() / self.unit_bytes(input));
        Slice { input, start, end }
    }

    pub fn unit_of(&self, var: Var) -> Option<Slice> {
        let input = self.owner(var).filter(|&input| self.is_text(input))?;
        let offset = var.0 as usize - self.named[input].vars.start;
        Some(self.whole(input).part(offset / self.unit_bytes(input), 1))
    }

    /// The longest slices that cover the same units or inputs as the bytes, which ascend.
    pub fn slices(&self, vars: &[Var]) -> Vec<Slice> {
        let slice = |&var| (self.unit_of(var)).or_else(|| Some(self.whole(self.owner(var)?)));
        let mut parts = Vec::from_iter(vars.iter().filter_map(slice));
        parts.dedup();
        parts.dedup_by(|next, run| run.joined(*next).map(|both| *run = both).is_some());
        parts
    }

    pub fn vars(&self, slice: Slice) -> Range<usize> {
        let first = self.named[slice.input].vars.start;
        let size = self.unit_bytes(slice.input);
        first + slice.start * size..first + slice.end * size
    }

    pub fn alphabet(&self, input: usize) -> Ranges {
        let last = match self.kind(input) {
            InputKind::Ascii => 127,
            InputKind::Utf32 => LAST_CODE_POINT,
            _ => 255,
        };
        Ranges::between(0, last)
    }

    /// What makes the bytes values of their kinds.
    pub fn domain(&self, pool: &mut Pool) -> Vec<Expr> {
        let mut conditions = Vec::new();
        for (number, input) in self.named.iter().enumerate() {
            for at in input.vars.clone().filter(|_| input.is_c_string) {
                conditions.push(pool.member(var(at), !ByteSet::of(0)));
            }
            let limit = match input.kind {
                InputKind::Ascii => 128,
                InputKind::Bool => 2,
                InputKind::Utf32 => u64::from(LAST_CODE_POINT) + 1,
                InputKind::Bytes | InputKind::Integer => continue,
                InputKind::Float => {
                    let bits = little_endian(pool, input.vars.clone());
                    let size = pool.binary_constant(BinOp::And, bits, i64::MAX as u64);
                    let past_infinity = f64::INFINITY.to_bits() + 1;
                    let is_number = pool.binary_constant(BinOp::ULt, size, past_infinity);
                    let is_plain_nan = pool.binary_constant(BinOp::Eq, size, f64::NAN.to_bits());
                    conditions.push(pool.binary(BinOp::Or, is_number, is_plain_nan));
                    continue;
                }
            };
            for unit in self.whole(number).units() {
                let value = little_endian(pool, self.vars(unit));
                if input.kind == InputKind::Utf32 {
                    // Said byte by byte, the solver's value sets can hold it.
                    let [plane, top] = [16, 24].map(|at| pool.extract(value, at, Width::W8));
                    conditions.push(pool.binary_constant(BinOp::ULt, plane, limit >> 16));
                    conditions.push(pool.binary_constant(BinOp::Eq, top, 0));
                } else {
                    conditions.push(pool.binary_constant(BinOp::ULt, value, limit));
                }
            }
        }
        conditions
    }
}

pub fn var(number: usize) -> Var {
    Var(number as u32)
}

/// One to eight bytes as a number, the least significant first.
pub fn little_endian(pool: &mut Pool, vars: impl IntoIterator<Item = usize>) -> Expr {
    let bytes = Vec::from_iter(vars.into_iter().map(|number| pool.var(var(number))));
    (bytes[1..].iter()).fold(bytes[0], |low, &high| pool.concat(high, low))
}

/// All expressions in the roots, each after its operands.
pub fn nodes_of(pool: &Pool, roots: &[Expr]) -> Vec<Expr> {
    let mut seen = FxHashSet::from_iter(roots.iter().copied());
    let mut pending = roots.to_vec();
    while let Some(e) = pending.pop() {
        pending.extend(pool.node(e).operands().filter(|&part| seen.insert(part)));
    }
    let mut nodes = Vec::from_iter(seen);
    nodes.sort_unstable();
    nodes
}

/// The bytes that occur in the expressions, ascending.
pub fn support(pool: &Pool, roots: &[Expr]) -> Vec<Var> {
    let var = |e| match pool.node(e) {
        Node::Var(var) | Node::Member(var, _) => Some(var),
        _ => None,
    };
    let mut vars = Vec::from_iter(nodes_of(pool, roots).into_iter().filter_map(var));
    vars.sort_unstable();
    vars.dedup();
    vars
}
