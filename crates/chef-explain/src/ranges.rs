//! Sets of integers, as the places where membership changes.

use num_bigint::BigInt;
use std::ops::Not;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Ranges {
    /// Whether it holds all that is below the first cut.
    starts_inside: bool,
    /// Ascending. Each is the first number of a run or of a gap.
    cuts: Vec<BigInt>,
}

/// Its first and last member; `None` where it has no end.
pub type Run = (Option<BigInt>, Option<BigInt>);

impl Ranges {
    pub fn all() -> Ranges {
        !&Ranges::default()
    }

    pub fn at_least(low: impl Into<BigInt>) -> Ranges {
        Ranges {
            starts_inside: false,
            cuts: vec![low.into()],
        }
    }

    pub fn at_most(high: impl Into<BigInt>) -> Ranges {
        !&Ranges::at_least(high.into() + 1)
    }

    pub fn between(low: impl Into<BigInt>, high: impl Into<BigInt>) -> Ranges {
        Ranges::at_least(low).and(&Ranges::at_most(high))
    }

    pub fn only(value: impl Into<BigInt>) -> Ranges {
        Ranges::of([value])
    }

    /// The values must ascend.
    pub fn of<T: Into<BigInt>>(values: impl IntoIterator<Item = T>) -> Ranges {
        let mut set = Ranges::default();
        for value in values.into_iter().map(Into::into) {
            set.push(value.clone(), value);
        }
        set
    }

    /// Adds a run that lies above all members.
    pub fn push(&mut self, first: BigInt, last: BigInt) {
        if self.cuts.pop_if(|end| *end == first).is_none() {
            self.cuts.push(first);
        }
        self.cuts.push(last + 1);
    }

    pub fn contains(&self, value: &BigInt) -> bool {
        self.starts_inside ^ (self.cuts.partition_point(|cut| cut <= value) % 2 == 1)
    }

    pub fn and(&self, other: &Ranges) -> Ranges {
        let starts_inside = self.starts_inside && other.starts_inside;
        let mut places = Vec::from_iter(self.cuts.iter().chain(&other.cuts));
        places.sort();
        let (mut cuts, mut is_inside) = (Vec::new(), starts_inside);
        for place in places {
            if is_inside != (self.contains(place) && other.contains(place)) {
                is_inside = !is_inside;
                cuts.push(place.clone());
            }
        }
        Ranges {
            starts_inside,
            cuts,
        }
    }

    pub fn or(&self, other: &Ranges) -> Ranges {
        !&(!self).and(&!other)
    }

    pub fn without(&self, other: &Ranges) -> Ranges {
        self.and(&!other)
    }

    pub fn is_empty(&self) -> bool {
        !self.starts_inside && self.cuts.is_empty()
    }

    pub fn is_subset(&self, other: &Ranges) -> bool {
        self.without(other).is_empty()
    }

    pub fn cuts(&self) -> &[BigInt] {
        &self.cuts
    }

    pub fn runs(&self) -> Vec<Run> {
        let mut ends = Vec::from_iter(self.starts_inside.then_some(None));
        ends.extend(self.cuts.iter().map(Some));
        let run = |ends: &[Option<&BigInt>]| {
            let after = ends.get(1).copied().flatten();
            (ends[0].cloned(), after.map(|after| after - 1))
        };
        ends.chunks(2).map(run).collect()
    }

    /// The runs that have both ends.
    pub fn spans(&self) -> impl Iterator<Item = (BigInt, BigInt)> + use<> {
        (self.runs().into_iter()).filter_map(|(first, last)| first.zip(last))
    }

    /// The members, if there are at most `most`.
    pub fn members(&self, most: usize) -> Option<Vec<BigInt>> {
        let mut members = Vec::new();
        for (first, last) in self.runs() {
            let (mut next, last) = first.zip(last)?;
            while next <= last {
                (members.len() < most).then_some(())?;
                members.push(next.clone());
                next += 1;
            }
        }
        Some(members)
    }

    pub fn single(&self) -> Option<BigInt> {
        self.members(1)?.pop()
    }

    /// The same within `domain`, which is one run, but with no cut at or past its ends.
    pub fn opened(&self, domain: &Ranges) -> Ranges {
        let mut set = self.and(domain);
        for (first, last) in domain.spans() {
            if set.contains(&first) {
                set = set.or(&Ranges::at_most(first));
            }
            if set.contains(&last) {
                set = set.or(&Ranges::at_least(last));
            }
        }
        set
    }

    /// Roughly how much it takes to write the runs down.
    pub fn weight(&self) -> usize {
        let weight = |run: &Run| match run {
            (Some(first), Some(last)) if first == last => 2,
            (Some(_), Some(_)) => 5,
            (None, None) => 0,
            _ => 3,
        };
        self.runs().iter().map(weight).sum()
    }
}

impl Not for &Ranges {
    type Output = Ranges;

    fn not(self) -> Ranges {
        Ranges {
            starts_inside: !self.starts_inside,
            cuts: self.cuts.clone(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operations_agree_with_those_on_bit_masks() {
        let set = |mask: u32| Ranges::of((0..5).filter(|bit| mask >> bit & 1 == 1));
        for (a, b) in (0..32).flat_map(|a| (0..32).map(move |b| (a, b))) {
            assert_eq!(set(a).and(&set(b)), set(a & b));
            assert_eq!(set(a).or(&set(b)), set(a | b));
            assert_eq!(set(a).without(&set(b)), set(a & !b));
            assert_eq!(set(a).opened(&set(31)).and(&set(31)), set(a));
        }
        assert_eq!(set(0b11100).opened(&set(31)), Ranges::at_least(2));
    }
}
