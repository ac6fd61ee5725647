//! What a line asks and then only returns or stores, as in `return n > 5`. That makes no difference
//! to the path, like the interpreter's own conditions, but it is what the line is there for.

use crate::describe::Context;
use crate::fact::Fact;
use crate::form::{Form, Term, classes};
use crate::prover::Prover;
use crate::source::Hints;
use crate::steps::{Sort, Step, Steps};
use crate::widen::Widening;

/// An interpreter's bounds on a number, which come from the size of its digits, have more bits.
const LARGEST_PLAIN_BOUND: u64 = 20;

/// Whether a step on text looks like the program's own question.
pub fn seems_asked(prover: &mut Prover, steps: &Steps, step: &Step) -> bool {
    let (hints, fact) = (steps.hints(step.position), step.fact.as_ref());
    let forms = fact.map_or(Vec::new(), |fact| prover.forms(fact, &hints));
    !steps.lines[steps.line(step.position)].is_library
        && (hints.compares() || forms.iter().any(|form| is_meaningful(form, &hints)))
}

fn is_meaningful(form: &Form, hints: &Hints) -> bool {
    match form {
        Form::Not(form) => is_meaningful(form, hints),
        Form::SpellsInAnyCase(..) => true,
        Form::Contains(_, text) => text.len() > 1 || hints.quotes(&text[0].into()),
        Form::Spells(slice, texts) => {
            slice.len() > 1 || texts.iter().any(|text| hints.quotes(&text[0].into()))
        }
        Form::Each(_, class) | Form::Lacks(_, class) => {
            classes::named(class).is_some_and(|class| class.one != "ASCII")
                || class.single().is_some_and(|code| hints.quotes(&code))
        }
        _ => false,
    }
}

/// Gives back the last decision of each line that compares and does not branch on the result.
pub fn keep_comparisons(prover: &mut Prover, steps: &Steps, widening: &mut Widening) {
    if widening.sort != Sort::Number && widening.facts.is_empty() {
        return;
    }
    let conditions = Vec::from_iter(steps.route.conditions.iter().map(|it| it.expr));
    for step in widening.steps.iter().map(|&step| &steps.all[step]) {
        let (number, hints) = (
            step.members[step.members.len() - 1],
            steps.hints(step.position),
        );
        let last = steps.route.conditions[number];
        let is_later =
            |&(at, _): &(u32, Fact)| steps.visit(at) == step.position && at >= last.position;
        let is_library = steps.lines[steps.line(step.position)].is_library;
        if is_library
            || last.follows_input
            || !hints.compares()
            || widening.facts.iter().any(is_later)
            || prover.is_spent()
        {
            continue;
        }
        let context = Context {
            earlier: &conditions[..number],
            known: prover.assuming(&conditions[..number]),
            model: &steps.route.model,
            numerals: &hints.numerals,
        };
        let fact = prover.describe(context, &[last.expr]);
        if is_plain(&fact, &hints) {
            widening.facts.push((last.position, fact));
        }
    }
}

fn is_plain(fact: &Fact, hints: &Hints) -> bool {
    match fact {
        Fact::Within(Term::Test(form), _) => !matches!(**form, Form::Opaque(..)),
        Fact::Within(Term::Real(_), _) => true,
        Fact::Within(_, set) if set.single().or((!set).single()).is_some() => true,
        Fact::Within(_, set) => set.cuts().iter().all(|cut| {
            let is_quoted = hints.numerals.contains(cut) || hints.numerals.contains(&(cut - 1));
            is_quoted || cut.bits() <= LARGEST_PLAIN_BOUND
        }),
        Fact::All(facts) | Fact::Any(facts) => facts.iter().all(|fact| is_plain(fact, hints)),
    }
}
