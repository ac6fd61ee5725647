//! Gathers facts into one entry for each source line.

use crate::fact::Fact;
use crate::form::{Form, Term};
use crate::prover::Prover;
use crate::ranges::Ranges;
use crate::source::Hints;
use crate::steps::Steps;
use chef_expr::Model;
use rustc_hash::{FxHashMap, FxHashSet};

/// Under one line of the user's, more lines of libraries than this are shown as that line.
const MOST_LIBRARY_LINES: usize = 8;
/// In an entry of more forms, those that the others imply are not looked for.
const MOST_COMPARED: usize = 32;

/// The user's latest line at each position.
fn callers(steps: &Steps) -> Vec<Option<usize>> {
    let mut latest = None;
    let caller = |&line: &u32| {
        latest = Some(line as usize)
            .filter(|&it| !steps.lines[it].is_library)
            .or(latest);
        latest
    };
    steps.route.line_at.iter().map(caller).collect()
}

/// Lines with their facts, in the order of the path. A library's line comes under the user's line
/// that led to it, which gets an entry for that even if it has no fact.
pub fn by_line(steps: &Steps, mut facts: Vec<(u32, Fact)>, every_line: bool) -> Vec<(usize, Fact)> {
    facts.retain(|fact| fact.1 != Fact::TRUE);
    facts.sort_by_key(|fact| fact.0);
    let callers = callers(steps);
    let mut called = FxHashMap::<_, FxHashSet<usize>>::default();
    for &(position, _) in &facts {
        (called.entry(callers[position as usize]).or_default()).insert(steps.line(position));
    }

    type Group = (Option<usize>, Vec<(usize, Vec<Fact>)>);
    let mut groups: Vec<Group> = Vec::new();
    for (position, fact) in facts {
        let caller = callers[position as usize];
        let is_folded = !every_line && called[&caller].len() > MOST_LIBRARY_LINES;
        let line = caller.filter(|_| is_folded).unwrap_or(steps.line(position));
        let own = || Vec::from_iter(caller.map(|caller| (caller, Vec::new())));
        entry(entry(&mut groups, caller, own), line, Vec::new).push(fact);
    }
    let entries = groups.into_iter().flat_map(|group| group.1);
    entries
        .map(|(line, facts)| (line, Fact::all(facts)))
        .collect()
}

fn entry<K: PartialEq, V>(list: &mut Vec<(K, V)>, key: K, new: impl FnOnce() -> V) -> &mut V {
    let place = list.iter().position(|entry| entry.0 == key);
    let place = place.unwrap_or_else(|| {
        list.push((key, new()));
        list.len() - 1
    });
    &mut list[place].1
}

/// The forms of a line, without those that its others imply.
pub fn forms(prover: &mut Prover, steps: &Steps, line: usize, fact: &Fact) -> Vec<Form> {
    let fact = plain_digits(prover, fact, &steps.route.model);
    let forms = prover.forms(&fact, &Hints::of(&steps.lines[line].source));
    if !(2..=MOST_COMPARED).contains(&forms.len()) {
        return forms;
    }
    let mut kept = Vec::from_iter(prover.conditions(&forms).into_iter().zip(forms));
    for index in (0..kept.len()).rev() {
        let (claim, form) = kept.remove(index);
        // A number's digits are worth saying, although its value implies them.
        let is_plain = matches!(form, Form::Each(..) | Form::Length(..));
        let others = Vec::from_iter(kept.iter().map(|other| other.0));
        let known = prover.assuming(&others);
        if is_plain || prover.is_spent() || !prover.proves(&known, claim, &steps.route.model) {
            kept.insert(index, (claim, form));
        }
    }
    kept.into_iter().map(|kept| kept.1).collect()
}

/// Takes `not isnan(x)` from the lines that come after one that implies it. A set of floats must
/// say whether it holds NaN, even where none is left.
pub fn drop_repeated_nans(prover: &mut Prover, lines: &mut [(usize, Vec<Form>)], model: &Model) {
    let is_number = |form: &Form| matches!(form, Form::Not(it) if matches!(**it, Form::IsNan(_)));
    let Some(last) = lines.iter().rposition(|line| line.1.iter().any(is_number)) else {
        return;
    };
    let mut known = prover.assuming(&[]);
    for (_, forms) in &mut lines[..=last] {
        let claims = prover.conditions(forms);
        let (mut own, has_others) = (claims.iter(), !forms.iter().all(is_number));
        forms.retain(|form| {
            let claim = *own.next().expect("each form has a condition");
            !(has_others
                && is_number(form)
                && !prover.is_spent()
                && prover.proves(&known, claim, model))
        });
        prover.add(&mut known, &claims);
    }
}

/// Says of a digit only that it is one, where the value of its number says the rest.
fn plain_digits(prover: &mut Prover, fact: &Fact, model: &Model) -> Fact {
    let mut parts = fact.clone().into_parts();
    let is_numeric =
        |part: &&Fact| matches!(part, Fact::Within(term, _) if !term.decimals().is_empty());
    let numeric = Fact::all(parts.iter().filter(is_numeric).cloned());
    if numeric == Fact::TRUE {
        return fact.clone();
    }
    let numeric = prover.condition(&numeric);
    let known = prover.assuming(&[numeric]);
    for part in &mut parts {
        let claim = prover.condition(part);
        if let Fact::Within(Term::Unit(_), set) = part
            && let digits = Ranges::between(b'0', b'9')
            && set.is_subset(&digits)
            && prover.proves(&known, claim, model)
        {
            *set = digits;
        }
    }
    Fact::all(parts)
}
