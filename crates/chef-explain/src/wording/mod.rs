//! Chooses the words for a fact: strings, slices and classes for text, and bounds for numbers.

mod numbers;
mod text;

use crate::fact::Fact;
use crate::form::meaning::Meaning;
use crate::form::print::Printer;
use crate::form::{Form, Term};
use crate::ranges::Ranges;
use crate::source::Hints;
use std::collections::BTreeMap;

/// Nested alternatives are made one flat list if that has at most so many.
const MOST_CASES: usize = 40;

pub struct Wording<'a> {
    pub meaning: Meaning<'a>,
    /// A reader expects to see the source line's constants again.
    pub hints: &'a Hints,
}

impl Wording<'_> {
    /// Forms that together say the fact.
    pub fn forms(&mut self, fact: &Fact) -> Vec<Form> {
        let (mut units, mut others) = (BTreeMap::new(), Vec::new());
        let parts = Fact::all([fact.clone()]).into_parts().into_iter();
        for part in Fact::all(parts.map(|part| self.spelled_out(part)))
            .settled()
            .into_parts()
        {
            match part {
                Fact::Within(Term::Unit(unit), set) => _ = units.insert(unit, set),
                Fact::Within(term, set) => others.extend(self.number(&term, &set)),
                Fact::Any(cases) => others.extend(self.alternatives(cases)),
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

    /// A number of which only one value is left is better said by its digits.
    fn spelled_out(&self, fact: Fact) -> Fact {
        if let Fact::Within(Term::Decimal(slice), set) = &fact
            && let Some(value) = set.single().filter(|it| !self.hints.numerals.contains(it))
            && let digits = format!("{:0>1$}", value.to_string(), slice.len())
            && digits.len() == slice.len()
        {
            let is = |(unit, digit)| Fact::Within(Term::Unit(unit), Ranges::only(digit));
            return Fact::all(slice.units().zip(digits.bytes()).map(is));
        }
        fact
    }

    /// Lists the cases that hold or those that do not, whichever is shorter.
    fn alternatives(&mut self, cases: Vec<Fact>) -> Vec<Form> {
        let mut word = |cases: &[Fact]| {
            text::gather(
                cases
                    .iter()
                    .map(|case| Form::all(self.forms(case)))
                    .collect(),
            )
        };
        let fact = Fact::Any(cases.clone());
        let denied = fact.negated().cases(MOST_CASES).map(|cases| word(&cases));
        let denied = denied.map(|forms| forms.into_iter().map(Form::negated).collect());
        let listed = match fact.cases(MOST_CASES) {
            Some(flat) => Some(vec![Form::any(word(&flat))]),
            None => denied.is_none().then(|| vec![Form::any(word(&cases))]),
        };
        let printer = Printer::new(self.meaning.inputs);
        let length = |forms: &Vec<Form>| {
            forms
                .iter()
                .map(|it| printer.item(it).len() + 2)
                .sum::<usize>()
        };
        let shortest = denied.into_iter().chain(listed).min_by_key(length);
        shortest.expect("there is always one of the two")
    }
}
