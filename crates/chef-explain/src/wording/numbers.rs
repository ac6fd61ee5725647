//! Words for a set of values of an integer or a float.

use super::Wording;
use crate::form::{Form, NAN_RANK, Operator, Real, Relation, Term, ranked};
use crate::ranges::{Ranges, Run};
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{Signed, Zero};

/// A set of more values than this is written as runs.
const MOST_MEMBERS: usize = 16;

impl Wording<'_> {
    pub(super) fn number(&mut self, term: &Term, set: &Ranges) -> Vec<Form> {
        if let Term::Real(real) = term {
            return self.float(real, set);
        }
        if let Term::Binary(Operator::And, inner, mask) = term
            && let Term::Constant(mask) = &**mask
        {
            let modulus: BigInt = mask + 1;
            if modulus.is_positive() && modulus.magnitude().count_ones() == 1 && !self.hints.masks()
            {
                return self.number(
                    &inner
                        .clone()
                        .with(Operator::Modulo, Term::Constant(modulus)),
                    set,
                );
            }
            if mask.magnitude().count_ones() == 1
                && set.contains(mask)
                && !set.contains(&BigInt::ZERO)
            {
                return vec![compare(term, Relation::Unequal, BigInt::ZERO)];
            }
        }
        let bounds = self.meaning.bounds(term);
        let (inside, outside) = (set.and(&bounds), bounds.without(set));
        let set = set.opened(&bounds);
        let (runs, is) = (set.runs(), Relation::Equal);
        vec![match (term, inside.single(), outside.single()) {
            _ if outside.is_empty() => return Vec::new(),
            _ if inside.is_empty() => Form::Any(Vec::new()),
            (Term::Test(form), Some(value), _) if value.is_zero() => form.clone().negated(),
            (Term::Test(form), Some(_), _) => Form::clone(form),
            (_, Some(value), _) => compare(term, is, value),
            (_, _, Some(value)) => compare(term, Relation::Unequal, value),
            _ if runs.len() == 1 => self.run(term, &runs[0]),
            _ => return self.scattered(term, &inside, &outside, &runs),
        }]
    }

    fn scattered(&self, term: &Term, inside: &Ranges, outside: &Ranges, runs: &[Run]) -> Vec<Form> {
        if let Some(members) = inside.members(2 * runs.len()) {
            return vec![Form::Among(term.clone(), members)];
        }
        let hull = (runs[0].0.clone(), runs[runs.len() - 1].1.clone());
        let first = hull.0.clone().map_or(Ranges::all(), Ranges::at_least);
        let last = hull.1.clone().map_or(Ranges::all(), Ranges::at_most);
        let holes = outside.and(&first).and(&last);
        let mut forms = Vec::from_iter((hull != (None, None)).then(|| self.run(term, &hull)));
        match holes.members(MOST_MEMBERS.min(2 * runs.len() - 2)) {
            Some(mut holes) if holes.len() == 1 => {
                forms.push(compare(term, Relation::Unequal, holes.remove(0)));
            }
            Some(holes) => forms.push(Form::Among(term.clone(), holes).negated()),
            None => {
                forms = vec![Form::any(
                    runs.iter().map(|run| self.run(term, run)).collect(),
                )]
            }
        }
        forms
    }

    fn run(&self, term: &Term, run: &Run) -> Form {
        let is_closed = run.0.is_some() && run.1.is_some();
        let lower = |first: &BigInt| {
            let (own, before) = (self.appeal(term, first), self.appeal(term, &(first - 1)));
            match own > before || own == before && is_closed {
                true => (Relation::AtLeast, first.clone()),
                false => (Relation::Greater, first - 1),
            }
        };
        let upper = |last: &BigInt| match self.appeal(term, &(last + 1)) > self.appeal(term, last) {
            true => (Relation::Less, last + 1),
            false => (Relation::AtMost, last.clone()),
        };
        match (run.0.as_ref().map(lower), run.1.as_ref().map(upper)) {
            _ if is_closed && run.0 == run.1 => {
                compare(term, Relation::Equal, run.0.clone().unwrap_or_default())
            }
            (Some((above, low)), Some((below, high))) => {
                let [low, high] = [low, high].map(|end| constant(term, end));
                Form::Between(low, above.mirrored(), term.clone(), below, high)
            }
            (Some((relation, end)), None) | (None, Some((relation, end))) => {
                compare(term, relation, end)
            }
            (None, None) => Form::All(Vec::new()),
        }
    }

    /// How much a reader would like this value as a bound, rather than the one next to it.
    fn appeal(&self, term: &Term, value: &BigInt) -> isize {
        if let Term::Real(_) = term {
            return -(format!("{:?}", float_of(value)).len() as isize);
        }
        let is_difference =
            matches!(term, Term::Sum(parts, _) if parts[parts.len() - 1].0.is_negative());
        match value.magnitude() {
            size if size.is_zero() && is_difference => 4,
            _ if self.hints.numerals.contains(value) => 3,
            _ if value.is_multiple_of(&10.into()) => 2,
            size => isize::from(size.count_ones() == 1 && size.bits() > 10),
        }
    }

    fn float(&mut self, real: &Real, set: &Ranges) -> Vec<Form> {
        let (term, is_nan) = (Term::Real(real.clone()), Form::IsNan(real.clone()));
        let numbers = Ranges::between(1 - NAN_RANK, NAN_RANK - 1);
        let has_nan = set.contains(&NAN_RANK.into());
        let (inside, outside) = (set.and(&numbers), numbers.without(set));
        let infinities = [1 - NAN_RANK, NAN_RANK - 1].map(BigInt::from);
        let is_infinite = Form::IsInfinite(real.clone());
        if inside
            .members(2)
            .is_some_and(|members| members == infinities)
        {
            let cases = [is_infinite].into_iter().chain(has_nan.then_some(is_nan));
            return vec![Form::any(cases.collect())];
        }
        let holes = outside.members(4).filter(|_| !inside.is_empty());
        if let Some(holes) = holes {
            let unequal = |hole| compare(&term, Relation::Unequal, hole);
            let mut forms = match holes == infinities {
                true => vec![is_infinite.negated()],
                false => holes.into_iter().map(unequal).collect(),
            };
            forms.extend((!has_nan).then(|| is_nan.negated()));
            return forms;
        }
        let runs = match inside.single() {
            Some(value) => vec![(Some(value.clone()), Some(value))],
            None => set.opened(&numbers).runs(),
        };
        let cases = runs.iter().map(|run| self.run(&term, run));
        vec![Form::any(cases.chain(has_nan.then_some(is_nan)).collect())]
    }
}

fn float_of(rank: &BigInt) -> f64 {
    ranked(rank.try_into().expect("a rank has 64 bits"))
}

fn constant(term: &Term, value: BigInt) -> Term {
    match term {
        Term::Real(_) => Term::Real(Real::Constant(float_of(&value).to_bits())),
        _ => Term::Constant(value),
    }
}

/// What a sum subtracts goes to the right: `a > b + 1`.
fn compare(term: &Term, relation: Relation, value: BigInt) -> Form {
    let Term::Sum(parts, addend) = term else {
        return Form::Compare(term.clone(), relation, constant(term, value));
    };
    let (left, right): (Vec<_>, _) = (parts.iter().cloned()).partition(|part| part.0.is_positive());
    let right = right.into_iter().map(|(factor, term)| (-factor, term));
    let right = Term::sum(right.collect(), value - addend);
    Form::Compare(Term::sum(left, BigInt::ZERO), relation, right)
}
