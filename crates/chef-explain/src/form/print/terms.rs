//! Writes numbers and their arithmetic down.

use super::Printer;
use crate::form::{Operator, Real, Term};
use chef_engine::InputKind;
use chef_expr::BinOp;
use num_bigint::BigInt;
use num_traits::{One, Signed, Zero};

/// How tightly an operator binds.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Binding {
    Bits,
    Sum,
    Product,
    Atom,
}

impl Printer<'_> {
    /// In parentheses, if it binds less tightly than `least`.
    pub(super) fn term(&self, term: &Term, least: Binding) -> String {
        let atom = |text| (text, Binding::Atom);
        let written = match term {
            Term::Constant(value) => (numeral(value), Binding::Product),
            Term::Character(code) => atom(code.to_string()),
            Term::Unit(unit) if self.inputs.kind(unit.input) != InputKind::Bytes => {
                atom(format!("ord({})", self.slice(*unit)))
            }
            Term::Input(slice) | Term::Unit(slice) => atom(self.slice(*slice)),
            Term::Decimal(slice) => atom(format!("int({})", self.slice(*slice))),
            Term::Word(slice, layout) => {
                let sign = if layout.is_signed { "" } else { "u" };
                let order = if layout.is_big_endian { "be" } else { "" };
                let (bits, slice) = (8 * slice.len(), self.slice(*slice));
                atom(format!("{sign}int{bits}{order}({slice})"))
            }
            Term::Sum(parts, constant) => (self.sum(parts, constant), Binding::Sum),
            Term::Binary(operator, a, b) => {
                let sign = ["*", "//", "%", "&", "|", "^"][*operator as usize];
                let is_bitwise = matches!(operator, Operator::And | Operator::Or | Operator::Xor);
                let right = match &**b {
                    Term::Constant(mask) if is_bitwise && *mask > 9.into() => format!("{mask:#x}"),
                    Term::Constant(value) => numeral(value),
                    _ => self.term(b, Binding::Atom),
                };
                let text = format!("{} {sign} {right}", self.term(a, Binding::Product));
                (
                    text,
                    [Binding::Product, Binding::Bits][usize::from(is_bitwise)],
                )
            }
            Term::Abs(term) => atom(format!("abs({})", self.term(term, Binding::Bits))),
            Term::Real(real) => self.real(real),
            Term::Test(form) => atom(format!("({})", self.item(form))),
        };
        enclosed(written, least)
    }

    fn sum(&self, parts: &[(BigInt, Term)], constant: &BigInt) -> String {
        let part = |(factor, term): &(BigInt, Term)| match factor.abs() {
            _ if factor.is_one() => self.term(term, Binding::Product),
            size if size.is_one() => self.term(term, Binding::Atom),
            size => format!("{} * {}", numeral(&size), self.term(term, Binding::Atom)),
        };
        let parts = parts.iter().map(|it| (it.0.is_negative(), part(it)));
        let last = (constant.is_negative(), numeral(&constant.abs()));
        let mut text = String::new();
        for (is_negative, part) in parts.chain((!constant.is_zero()).then_some(last)) {
            let signs = if text.is_empty() {
                ["", "-"]
            } else {
                [" + ", " - "]
            };
            text = text + signs[usize::from(is_negative)] + &part;
        }
        text
    }

    pub(super) fn real(&self, real: &Real) -> (String, Binding) {
        let call = |name, text| (format!("{name}({text})"), Binding::Atom);
        match real {
            Real::Constant(bits) => {
                let text = format!("{:?}", f64::from_bits(*bits));
                (text.to_lowercase(), Binding::Atom)
            }
            Real::Input(slice) if self.inputs.kind(slice.input) == InputKind::Float => {
                (self.slice(*slice), Binding::Atom)
            }
            Real::Input(slice) => call("double", self.slice(*slice)),
            Real::Binary(op, a, b) => {
                let (sign, own, right) = match op {
                    BinOp::FAdd => ('+', Binding::Sum, Binding::Product),
                    BinOp::FSub => ('-', Binding::Sum, Binding::Product),
                    BinOp::FMul => ('*', Binding::Product, Binding::Atom),
                    _ => ('/', Binding::Product, Binding::Atom),
                };
                let (a, b) = (enclosed(self.real(a), own), enclosed(self.real(b), right));
                (format!("{a} {sign} {b}"), own)
            }
            Real::Negated(a) => {
                let text = format!("-{}", enclosed(self.real(a), Binding::Atom));
                (text, Binding::Product)
            }
            Real::Abs(a) => call("abs", self.real(a).0),
            Real::Sqrt(a) => call("sqrt", self.real(a).0),
            Real::From(term) => call("float", self.term(term, Binding::Bits)),
        }
    }
}

fn enclosed((text, binding): (String, Binding), least: Binding) -> String {
    if binding < least {
        format!("({text})")
    } else {
        text
    }
}

pub fn numeral(value: &BigInt) -> String {
    match value.magnitude() {
        size if size.count_ones() == 1 && size.bits() > 20 => {
            let sign = if value.is_negative() { "-" } else { "" };
            format!("{sign}2**{}", size.bits() - 1)
        }
        _ => value.to_string(),
    }
}
