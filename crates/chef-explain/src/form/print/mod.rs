//! Writes a form down, in a notation close to Python's.

mod terms;

use self::terms::{Binding, numeral};
use super::{Form, Relation, Term, classes};
use crate::inputs::{Inputs, Slice};
use crate::ranges::Ranges;
use chef_engine::InputKind;
use num_bigint::BigInt;
use std::cell::Cell;

/// A longer list of strings or of runs is cut.
const MOST_LISTED: usize = 40;

pub struct Printer<'a> {
    inputs: &'a Inputs,
    /// Whether some text has said less than its form.
    pub has_abridged: Cell<bool>,
}

impl<'a> Printer<'a> {
    pub fn new(inputs: &'a Inputs) -> Printer<'a> {
        let has_abridged = Cell::new(false);
        Printer {
            inputs,
            has_abridged,
        }
    }

    /// Its text, fit to stand in a list of conditions that all hold.
    pub fn item(&self, form: &Form) -> String {
        self.form(form, true)
    }

    fn form(&self, form: &Form, holds: bool) -> String {
        let say = |yes: &'static str, no: &'static str| if holds { yes } else { no };
        let (equals, is_in) = (say("==", "!="), say("in", "not in"));
        let ask = |name, real| format!("{}{name}({})", say("", "not "), self.real(real).0);
        match form {
            Form::Not(form) => self.form(form, !holds),
            Form::Among(term, values) => {
                let values = self.list(values.iter().map(numeral), ", ");
                format!("{} {is_in} {{{values}}}", self.term(term, Binding::Sum))
            }
            Form::IsNan(real) => ask("isnan", real),
            Form::IsInfinite(real) => ask("isinf", real),
            Form::HasSign(real) => ask("signbit", real),
            Form::IsTrue(slice) => format!("{} is {}", self.slice(*slice), say("true", "false")),
            Form::Spells(slice, texts) | Form::SpellsInAnyCase(slice, texts) => {
                let quoted = texts.iter().map(|text| self.quote(*slice, text));
                let (mut slice, quoted) = (self.slice(*slice), self.list(quoted, ", "));
                if matches!(form, Form::SpellsInAnyCase(..)) {
                    slice += ".lower()";
                }
                match texts.len() {
                    1 => format!("{slice} {equals} {quoted}"),
                    _ => format!("{slice} {is_in} {{{quoted}}}"),
                }
            }
            Form::Same(a, b) => format!("{} {equals} {}", self.slice(*a), self.slice(*b)),
            Form::Contains(slice, text) => {
                format!(
                    "{} {is_in} {}",
                    self.quote(*slice, text),
                    self.slice(*slice)
                )
            }
            Form::Each(unit, class) if unit.len() == 1 => self.member(*unit, class, holds),
            Form::Lacks(unit, class) if unit.len() == 1 => self.member(*unit, class, !holds),
            Form::Each(slice, class) => {
                let is_named = classes::named(class).is_some();
                let verb = say(if is_named { "is" } else { "is all" }, "is not all");
                format!(
                    "{} {verb} {}",
                    self.slice(*slice),
                    self.class(*slice, class)
                )
            }
            Form::Lacks(slice, class) => match (self.slice(*slice), self.class(*slice, class)) {
                (slice, text) if !holds && class.single().is_some() => format!("{text} in {slice}"),
                (slice, class) => format!("{slice} {} {class}", say("has no", "has some")),
            },
            Form::Opaque(_, slices) => {
                self.has_abridged.set(true);
                let slices = self.list(slices.iter().map(|&slice| self.slice(slice)), ", ");
                match slices.is_empty() {
                    true => "<a condition on an unnamed input>".into(),
                    false => format!("<a condition on {slices}>"),
                }
            }
            _ if !holds => format!("not ({})", self.form(form, true)),
            Form::Compare(a, relation, b) => self.chain(&[a, b], &[*relation]),
            Form::Between(low, above, term, below, high) => {
                self.chain(&[low, term, high], &[*above, *below])
            }
            Form::Length(input, len) => format!("len({}) == {len}", self.inputs.named[*input].name),
            Form::All(forms) if forms.is_empty() => "true".into(),
            Form::Any(forms) if forms.is_empty() => "false".into(),
            Form::All(forms) | Form::Any(forms) => {
                let part = |part: &Form| match part {
                    Form::All(_) | Form::Any(_) => format!("({})", self.item(part)),
                    _ => self.item(part),
                };
                let is_all = matches!(form, Form::All(_));
                self.list(
                    forms.iter().map(part),
                    if is_all { " and " } else { " or " },
                )
            }
        }
    }

    fn list(&self, items: impl Iterator<Item = String>, separator: &str) -> String {
        let mut items = Vec::from_iter(items);
        if items.len() > MOST_LISTED {
            self.has_abridged.set(true);
            let rest = items.split_off(MOST_LISTED / 4).len();
            items.push(format!("<{rest} more>"));
        }
        items.join(separator)
    }

    fn chain(&self, terms: &[&Term], relations: &[Relation]) -> String {
        let is_character = |term: &&Term| matches!(term, Term::Unit(_) | Term::Character(_));
        let unit = terms.iter().find_map(|term| match term {
            Term::Unit(unit) if terms.iter().all(is_character) => Some(*unit),
            _ => None,
        });
        let side = |term: &Term| match (term, unit) {
            (Term::Character(code), Some(unit)) => self.quote(unit, &[*code]),
            (Term::Unit(unit), Some(_)) => self.slice(*unit),
            _ => self.term(term, Binding::Sum),
        };
        let mut text = side(terms[0]);
        for (relation, term) in relations.iter().zip(&terms[1..]) {
            let sign = ["<", "<=", "==", "!=", ">=", ">"][*relation as usize];
            text += &format!(" {sign} {}", side(term));
        }
        text
    }

    fn member(&self, unit: Slice, class: &Ranges, holds: bool) -> String {
        let (name, not) = (self.slice(unit), if holds { "" } else { "not " });
        match (classes::named(class), class.single()) {
            (Some(class), _) => format!("{name} is {not}{}", class.one),
            (_, Some(code)) => self.form(&Form::Spells(unit, vec![vec![narrow(&code)]]), holds),
            _ => format!("{name} {not}in {}", self.class(unit, class)),
        }
    }

    fn class(&self, slice: Slice, class: &Ranges) -> String {
        if let Some(code) = class.single() {
            return self.quote(slice, &[narrow(&code)]);
        }
        if let Some(class) = classes::named(class) {
            return class.several.into();
        }
        let runs = class.spans().map(|(first, last)| {
            let (first, last) = (narrow(&first), narrow(&last));
            let [from, to] = [first, last].map(|code| self.escape(slice, code, "\\]^-"));
            match last - first {
                0 => from,
                1 => from + &to,
                _ => format!("{from}-{to}"),
            }
        });
        format!("[{}]", self.list(runs, ""))
    }

    fn quote(&self, slice: Slice, text: &[u32]) -> String {
        let escaped = text.iter().map(|&code| self.escape(slice, code, "\\\""));
        format!("\"{}\"", String::from_iter(escaped))
    }

    fn escape(&self, slice: Slice, code: u32, special: &str) -> String {
        let is_text = self.inputs.kind(slice.input) != InputKind::Bytes;
        match (char::from_u32(code), code) {
            (Some(c), _) if special.contains(c) => format!("\\{c}"),
            (Some(c @ ('\t' | '\n' | '\r')), _) => c.escape_default().to_string(),
            (Some(c @ ' '..='~'), _) => c.into(),
            (Some(c), 0xa1..) if is_text && c.escape_debug().len() == 1 => c.into(),
            (_, ..0x100) => format!("\\x{code:02x}"),
            (_, ..0x10000) => format!("\\u{code:04x}"),
            _ => format!("\\U{code:08x}"),
        }
    }

    fn slice(&self, slice: Slice) -> String {
        let name = &self.inputs.named[slice.input].name;
        let is_byte = self.inputs.kind(slice.input) == InputKind::Bytes && slice.len() == 1;
        match slice.len() {
            _ if slice == self.inputs.whole(slice.input) && !is_byte => name.clone(),
            1 => format!("{name}[{}]", slice.start),
            _ => format!("{name}[{}:{}]", slice.start, slice.end),
        }
    }
}

pub fn narrow(code: &BigInt) -> u32 {
    code.try_into().expect("a code has 32 bits")
}
