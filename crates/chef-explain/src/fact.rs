//! What is known of the inputs, in a shape that is easy to combine. Wording makes a form of it.

use crate::form::{Form, Term};
use crate::ranges::Ranges;
use rustc_hash::FxHashMap;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fact {
    /// For a float, the set holds ranks.
    Within(Term, Ranges),
    All(Vec<Fact>),
    Any(Vec<Fact>),
}

impl Fact {
    pub const TRUE: Fact = Fact::All(Vec::new());
    pub const FALSE: Fact = Fact::Any(Vec::new());

    pub fn holds(form: Form) -> Fact {
        Fact::Within(Term::Test(Box::new(form)), Ranges::at_least(1))
    }

    pub fn negated(&self) -> Fact {
        let each = |facts: &[Fact]| facts.iter().map(Fact::negated).collect();
        match self {
            Fact::Within(term, set) => Fact::Within(term.clone(), !set),
            Fact::All(facts) => Fact::Any(each(facts)),
            Fact::Any(facts) => Fact::All(each(facts)),
        }
    }

    pub fn into_parts(self) -> Vec<Fact> {
        match self {
            Fact::All(facts) => facts,
            fact => vec![fact],
        }
    }

    /// Joins what is said of one term.
    pub fn all(facts: impl IntoIterator<Item = Fact>) -> Fact {
        let (mut parts, mut places) = (Vec::<Fact>::new(), FxHashMap::default());
        for fact in facts.into_iter().flat_map(Fact::into_parts) {
            let Fact::Within(term, set) = fact else {
                if !parts.contains(&fact) {
                    parts.push(fact);
                }
                continue;
            };
            let place = *places.entry(term.clone()).or_insert(parts.len());
            match parts.get_mut(place) {
                Some(Fact::Within(_, earlier)) => *earlier = earlier.and(&set),
                _ => parts.push(Fact::Within(term, set)),
            }
        }
        parts.retain(|part| !matches!(part, Fact::Within(_, set) if *set == Ranges::all()));
        let is_false = |part: &Fact| match part {
            Fact::Within(_, set) => set.is_empty(),
            _ => *part == Fact::FALSE,
        };
        match parts.len() {
            _ if parts.iter().any(is_false) => Fact::FALSE,
            1 => parts.remove(0),
            _ => Fact::All(parts),
        }
    }

    pub fn any(facts: impl IntoIterator<Item = Fact>) -> Fact {
        Fact::all(facts.into_iter().map(|fact| fact.negated())).negated()
    }

    /// Alternatives that hold no alternatives themselves, if there are at most `most`.
    pub fn cases(&self, most: usize) -> Option<Vec<Fact>> {
        let mut cases = match self {
            Fact::Within(..) => vec![self.clone()],
            Fact::Any(facts) => {
                let each: Option<Vec<_>> = facts.iter().map(|fact| fact.cases(most)).collect();
                each?.concat()
            }
            Fact::All(facts) => facts.iter().try_fold(vec![Fact::TRUE], |cases, fact| {
                let own = fact.cases(most)?;
                (cases.len() * own.len() <= most).then_some(())?;
                let join = |case: &Fact| {
                    Vec::from_iter(own.iter().map(|it| Fact::all([case.clone(), it.clone()])))
                };
                Some(cases.iter().flat_map(join).collect())
            })?,
        };
        cases.retain(|case| *case != Fact::FALSE);
        (cases.len() <= most).then_some(cases)
    }

    /// Simplifies its alternatives by what it says outright.
    pub fn settled(self) -> Fact {
        let parts = self.into_parts();
        let outright = FxHashMap::from_iter(parts.iter().filter_map(|part| match part {
            Fact::Within(term, set) => Some((term, set)),
            _ => None,
        }));
        Fact::all(parts.iter().map(|part| match part {
            Fact::Within(..) => part.clone(),
            _ => part.given(&outright),
        }))
    }

    fn given(&self, known: &FxHashMap<&Term, &Ranges>) -> Fact {
        match self {
            Fact::Within(term, set) => match known.get(term) {
                Some(possible) if possible.is_subset(set) => Fact::TRUE,
                Some(possible) if possible.and(set).is_empty() => Fact::FALSE,
                _ => self.clone(),
            },
            Fact::All(facts) => Fact::all(facts.iter().map(|fact| fact.given(known))),
            Fact::Any(facts) => Fact::any(facts.iter().map(|fact| fact.given(known))),
        }
    }
}
