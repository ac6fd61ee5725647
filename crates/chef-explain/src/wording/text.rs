//! Folds what is known of single characters into strings, slices and classes.

use super::Wording;
use crate::form::print::narrow;
use crate::form::{Form, Operator, Relation, Term, classes};
use crate::inputs::Slice;
use crate::ranges::Ranges;
use chef_engine::InputKind;
use num_bigint::BigInt;
use std::collections::BTreeMap;

/// A class that weighs more may be a test of bits or of a remainder.
const HEAVY_CLASS: usize = 16;

impl Wording<'_> {
    pub(super) fn units(&mut self, units: BTreeMap<Slice, Ranges>) -> Vec<Form> {
        let inputs = self.meaning.inputs;
        let within = |(unit, set): (Slice, Ranges)| (unit, set.and(&inputs.alphabet(unit.input)));
        let units = Vec::from_iter(units.into_iter().map(within));
        let mut forms = Vec::new();
        let is_known = |set: &Ranges| set.single().is_some() || lowercase(set).is_some();
        let is_word = |a: &(Slice, Ranges), b: &(Slice, Ranges)| {
            a.0.joined(b.0).is_some() && is_known(&a.1) == is_known(&b.1)
        };
        for run in units.chunk_by(is_word) {
            let letters = run.iter().filter(|unit| unit.1.single().is_none()).count();
            match run.iter().map(|unit| lowercase(&unit.1)).collect() {
                Some(text) if letters > 1 => forms.push(Form::SpellsInAnyCase(
                    run[0].0.part(0, run.len()),
                    vec![text],
                )),
                _ => forms.extend(self.runs(run)),
            }
        }
        forms
    }

    fn runs(&mut self, units: &[(Slice, Ranges)]) -> Vec<Form> {
        let is_run = |a: &(Slice, Ranges), b: &(Slice, Ranges)| {
            let are_known = a.1.single().and(b.1.single()).is_some();
            a.0.joined(b.0).is_some() && (are_known || a.1 == b.1)
        };
        let mut forms = Vec::new();
        for run in units.chunk_by(is_run) {
            let (slice, set) = (run[0].0.part(0, run.len()), &run[0].1);
            let text = run.iter().map(|unit| Some(narrow(&unit.1.single()?)));
            match text.collect::<Option<_>>() {
                _ if run.len() == 1 && self.is_numeric(slice, set) => {
                    forms.extend(self.number(&Term::Unit(slice), set));
                }
                Some(text) => forms.push(Form::Spells(slice, vec![text])),
                None => forms.extend(self.class(slice, set)),
            }
        }
        forms
    }

    /// Whether the program seems to take the unit for a number.
    fn is_numeric(&self, unit: Slice, set: &Ranges) -> bool {
        let inputs = self.meaning.inputs;
        let set = set.opened(&inputs.alphabet(unit.input));
        let is_near = |cut: &BigInt, is: &dyn Fn(&BigInt) -> bool| is(cut) || is(&(cut - 1));
        // A small numeral is more likely an index.
        let is_quoted = |code: &BigInt| self.hints.numerals.contains(code) && *code > 13.into();
        let is_bound = set.cuts().len() == 1;
        let is_text = |code: &BigInt| match u8::try_from(code) {
            Ok(byte) if is_bound => b" 09AZaz".contains(&byte) || self.hints.quotes(code),
            byte => matches!(byte, Ok(9 | 10 | 13 | 32..=126)),
        };
        let is_binary = inputs.kind(unit.input) == InputKind::Bytes;
        (set.cuts().iter())
            .all(|cut| is_near(cut, &is_quoted) || is_binary && !is_near(cut, &is_text))
    }

    fn class(&mut self, slice: Slice, set: &Ranges) -> Vec<Form> {
        let alphabet = self.meaning.inputs.alphabet(slice.input);
        let rest = alphabet.without(set);
        let (weight, rest_weight) = (classes::weight(set), classes::weight(&rest));
        if weight.min(rest_weight) > HEAVY_CLASS
            && let Some((operator, operand, values)) = pattern(set, &alphabet)
        {
            let term = |unit| Term::Unit(unit).with(operator, Term::constant(operand));
            let each = |unit| self.number(&term(unit), &values);
            return slice.units().flat_map(each).collect();
        }
        let is_plain = |set| classes::named(set).is_some() || set.single().is_some();
        let character = |code: &BigInt| Term::Character(narrow(code));
        let appeal = |code: &BigInt| {
            let is_plain = u8::try_from(code).is_ok_and(|c| c == b' ' || c.is_ascii_alphanumeric());
            (self.hints.quotes(code), is_plain)
        };
        let (unit, at_most) = (Term::Unit(slice), Relation::AtMost);
        let is_range = slice.len() == 1 && !is_plain(set) && !is_plain(&rest);
        vec![match &set.opened(&alphabet).runs()[..] {
            [(Some(first), Some(last))] if is_range && last - first > 1.into() => {
                Form::Between(character(first), at_most, unit, at_most, character(last))
            }
            [(Some(first), None)] if is_range && appeal(&(first - 1)) > appeal(first) => {
                Form::Compare(unit, Relation::Greater, character(&(first - 1)))
            }
            [(Some(first), None)] if is_range => {
                Form::Compare(unit, Relation::AtLeast, character(first))
            }
            [(None, Some(last))] if is_range && appeal(&(last + 1)) > appeal(last) => {
                Form::Compare(unit, Relation::Less, character(&(last + 1)))
            }
            [(None, Some(last))] if is_range => Form::Compare(unit, at_most, character(last)),
            _ if weight <= rest_weight => Form::Each(slice, set.clone()),
            _ => Form::Lacks(slice, rest),
        }]
    }
}

/// The code that just the members lowercase to.
fn lowercase(set: &Ranges) -> Option<u32> {
    let code = narrow(set.members(2)?.last()?);
    (classes::both_cases(code) == *set).then_some(code)
}

/// A remainder or a mask that tells the members from the other bytes, with the members' values of it.
fn pattern(set: &Ranges, alphabet: &Ranges) -> Option<(Operator, u32, Ranges)> {
    let codes = Vec::from_iter(alphabet.members(256)?.iter().map(narrow));
    let has = |code: u32| set.contains(&code.into());
    let matters = |bit: &u32| codes.iter().any(|&code| has(code) != has(code ^ bit));
    let bits = (0..codes.len().ilog2()).map(|bit| 1 << bit);
    let mask: u32 = bits.filter(matters).sum();
    if let Some(period) = (2..=32).find(|k| codes.iter().all(|&code| has(code) == has(code % k)))
        && (period == 2 || !period.is_power_of_two() || mask == period - 1)
    {
        let values = Ranges::of((0..period).filter(|&rest| has(rest)));
        return Some((Operator::Modulo, period, values));
    }
    let masked = codes.into_iter().filter(|code| code & !mask == 0);
    match masked.partition::<Vec<_>, _>(|&code| has(code)) {
        (members, _) if members == [0] => Some((Operator::And, mask, Ranges::only(0))),
        (_, others) if others.len() == 1 => Some((Operator::And, mask, !&Ranges::of(others))),
        (members, _) if members.len() <= 4 => Some((Operator::And, mask, Ranges::of(members))),
        _ => None,
    }
}

/// Shortens alternatives: one string at adjacent places is a search, and several at one place a set.
pub fn gather(cases: Vec<Form>) -> Vec<Form> {
    let mut forms: Vec<Form> = Vec::new();
    let (mut spellings, mut words) = (Vec::new(), BTreeMap::<Slice, Vec<_>>::new());
    for case in cases {
        match case {
            Form::Spells(slice, texts) => spellings.extend(texts.into_iter().map(|it| (it, slice))),
            Form::SpellsInAnyCase(slice, texts) => words.entry(slice).or_default().extend(texts),
            other => forms.push(other),
        }
    }
    forms.extend(
        words
            .into_iter()
            .map(|(at, texts)| Form::SpellsInAnyCase(at, texts)),
    );
    spellings.sort();
    let is_next =
        |a: &(Vec<u32>, Slice), b: &(Vec<u32>, Slice)| a.0 == b.0 && a.1.part(1, a.1.len()) == b.1;
    let mut sets = BTreeMap::<Slice, Vec<_>>::new();
    for run in spellings.chunk_by(is_next) {
        let (text, slice) = run[0].clone();
        match run.len() {
            1 => sets.entry(slice).or_default().push(text),
            places => forms.push(Form::Contains(
                slice.part(0, slice.len() + places - 1),
                text,
            )),
        }
    }
    forms.extend(sets.into_iter().map(|(at, texts)| Form::Spells(at, texts)));
    forms
}

/// Makes one equality of slices out of those of their units.
pub fn join_equalities(forms: impl Iterator<Item = Form>) -> Vec<Form> {
    let as_same = |form| match form {
        Form::Compare(Term::Unit(a), Relation::Equal, Term::Unit(b)) => Form::Same(a, b),
        other => other,
    };
    let (mut pairs, mut others) = (Vec::new(), Vec::new());
    for form in forms.map(as_same) {
        match form {
            Form::Same(a, b) => pairs.push((a, b)),
            other => others.push(other),
        }
    }
    pairs.sort();
    pairs.dedup_by(|next, run| {
        let both = run.0.joined(next.0).zip(run.1.joined(next.1));
        both.map(|both| *run = both).is_some()
    });
    let pairs = pairs.into_iter().map(|(a, b)| Form::Same(a, b));
    pairs.chain(others).collect()
}
