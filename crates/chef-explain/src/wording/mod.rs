//! Chooses the words for a fact: strings, slices and classes for text, and bounds for numbers.

mod numbers;
mod text;

use crate::fact::Fact;
use crate::form::meaning::Meaning;
use crate::form::print::Printer;
use crate::form::{Form, Term};
use num_bigint::BigInt;
use std::collections::BTreeMap;

pub struct Wording<'a> {
    pub meaning: Meaning<'a>,
    /// The integers that the source line has, which a reader expects to see again.
    pub numerals: &'a [BigInt],
}

impl Wording<'_> {
    /// Forms that together say the fact.
    pub fn forms(&mut self, fact: &Fact) -> Vec<Form> {
        let (mut units, mut others) = (BTreeMap::new(), Vec::new());
        for part in Fact::all([fact.clone()]).settled().into_parts() {
            match part {
                Fact::Within(Term::Unit(unit), set) => _ = units.insert(unit, set),
                Fact::Within(term, set) => others.extend(self.number(&term, &set)),
                Fact::Any(cases) => others.push(self.alternatives(cases)),
                Fact::All(_) => others.extend(self.forms(&part)),
            }
        }
        let is_length = |form: &Form| matches!(form, Form::Length(..));
        let (mut forms, others): (Vec<_>, _) = others.into_iter().partition(is_length);
        forms.extend(self.units(units));
        let denials = text::gather(others.into_iter().map(Form::negated).collect());
        forms.extend(text::join_equalities(
            denials.into_iter().map(Form::negated),
        ));
        forms
    }

    fn alternatives(&mut self, cases: Vec<Fact>) -> Form {
        let each = cases.iter().map(|case| Form::all(self.forms(case)));
        let listed = Form::any(text::gather(each.collect()));
        // Saying the opposite of nested alternatives would word each of them twice at every level.
        if !cases.iter().all(|case| matches!(case, Fact::Within(..))) {
            return listed;
        }
        let denied = Form::all(self.forms(&Fact::Any(cases).negated())).negated();
        let printer = Printer::new(self.meaning.inputs);
        std::cmp::min_by_key(denied, listed, |form| printer.item(form).len())
    }
}

/// The integers in a line of source, in decimal or hexadecimal, and their negatives.
pub fn numerals(source: &str) -> Vec<BigInt> {
    let words = source.split(|c: char| !c.is_alphanumeric() && c != '_');
    let parse = |word: &str| match word.strip_prefix("0x") {
        Some(digits) => BigInt::parse_bytes(digits.as_bytes(), 16),
        None => BigInt::parse_bytes(word.as_bytes(), 10),
    };
    let mut numerals = Vec::from_iter(words.filter_map(parse));
    let negatives = numerals
        .iter()
        .filter(|n| source.contains(&format!("-{n}")));
    numerals.extend(Vec::from_iter(negatives.map(|n| -n)));
    numerals
}
