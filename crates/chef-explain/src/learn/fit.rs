//! The plainest fact that fits the samples: a set of values of one term, or a few bounds on several.

use super::terms::{Column, Columns};
use crate::fact::Fact;
use crate::form::{NAN_RANK, Term, ranked};
use crate::ranges::Ranges;
use num_bigint::BigInt;

/// A set that weighs more than this has been fitted to noise.
const HEAVIEST_SET: usize = 24;
const MOST_BOUNDS: usize = 5;
/// What a term's size weighs, beside a set.
const TERM_WEIGHT: usize = 2;

/// Samples that differ by no more bits are taken to have none between them.
const CLOSE_BITS: u64 = 7;
/// A float with a longer text, such as a root, weighs more.
const SHORT_FLOAT: usize = 10;
const ODD_END_WEIGHT: usize = 8;

type Costed = (usize, Fact);

pub fn fit(columns: &Columns, sides: &[bool]) -> Option<Fact> {
    let single = (columns.all.iter()).filter_map(|column| separate(column, sides));
    let best = single.min_by_key(|fitted| fitted.0);
    // No two bounds cost as little.
    if best.as_ref().is_some_and(|best| best.0 <= 12) {
        return best.map(|best| best.1);
    }
    let flipped = Vec::from_iter(sides.iter().map(|side| !side));
    let alternatives =
        conjunction(columns, &flipped).map(|(cost, fact)| (cost + 1, fact.negated()));
    let candidates = [best, conjunction(columns, sides), alternatives];
    let best = candidates
        .into_iter()
        .flatten()
        .min_by_key(|fitted| fitted.0);
    best.map(|best| best.1)
}

fn costed(column: &Column, set: Ranges) -> Costed {
    let numbers = match column.term {
        Term::Real(_) => set.opened(&Ranges::between(1 - NAN_RANK, NAN_RANK - 1)),
        _ => set.clone(),
    };
    let weight = numbers.weight().min((!&numbers).weight() + 1);
    let is_long = |rank: BigInt| {
        i64::try_from(rank).is_ok_and(|it| format!("{:?}", ranked(it)).len() > SHORT_FLOAT)
    };
    let is_odd = |cut: &&BigInt| {
        matches!(column.term, Term::Real(_)) && is_long((*cut).clone()) && is_long(*cut - 1)
    };
    let odd_ends = numbers.cuts().iter().filter(is_odd).count();
    let cost = TERM_WEIGHT * column.term.size() + weight + ODD_END_WEIGHT * odd_ends;
    (cost, Fact::Within(column.term.clone(), set))
}

/// The distinct values on one side, ascending.
fn values(column: &Column, rows: impl Iterator<Item = usize>) -> Vec<&BigInt> {
    let mut values = Vec::from_iter(rows.map(|row| &column.cells[row]));
    values.sort_unstable();
    values.dedup();
    values
}

fn rows(sides: &[bool], side: bool) -> impl Iterator<Item = usize> {
    (0..sides.len()).filter(move |&row| sides[row] == side)
}

/// A set that holds the term's values on one side, and none on the other.
fn separate(column: &Column, sides: &[bool]) -> Option<Costed> {
    let [mut yes, mut no] = [true, false].map(|side| values(column, rows(sides, side)));
    if no.iter().any(|value| yes.binary_search(value).is_ok()) {
        return None;
    }
    let is_float = matches!(column.term, Term::Real(_));
    let nan = BigInt::from(NAN_RANK);
    let [has_nan, lacks_nan] =
        [&mut yes, &mut no].map(|it| it.pop_if(|last| is_float && **last == nan).is_some());

    // What is ruled out is as little as can be, except that it has no end where nothing lies beyond.
    let gap = |value: &BigInt| yes.partition_point(|member| *member < value);
    let runs = Vec::from_iter(no.chunk_by(|a, b| gap(a) == gap(b)));
    (runs.len() <= HEAVIEST_SET).then_some(())?;
    let excluded = runs.iter().fold(Ranges::default(), |excluded, run| {
        let (first, last) = (run[0].clone(), run[run.len() - 1].clone());
        excluded.or(&match gap(&first) {
            _ if yes.is_empty() => Ranges::all(),
            0 => Ranges::at_most(last),
            above if above == yes.len() => Ranges::at_least(first),
            _ => Ranges::between(first, last),
        })
    });
    let points = (yes.len() <= HEAVIEST_SET).then(|| Ranges::of(yes.iter().copied().cloned()));
    let with_nan = |set: Ranges| {
        let is_inequality = (!&set).single().is_some();
        match has_nan || is_inequality && !lacks_nan {
            _ if !is_float => set,
            true => set.or(&Ranges::at_least(NAN_RANK)),
            false => set.without(&Ranges::at_least(NAN_RANK)),
        }
    };
    let sets = points.into_iter().chain([!&excluded]).map(with_nan);
    let best = sets.map(|set| costed(column, set)).min_by_key(|it| it.0)?;
    (best.0 <= TERM_WEIGHT * column.term.size() + HEAVIEST_SET).then_some(best)
}

/// Takes the bound that rules out most for its cost, until all of the other side is ruled out.
fn conjunction(columns: &Columns, sides: &[bool]) -> Option<Costed> {
    let members = Vec::from_iter(columns.all.iter().map(|it| values(it, rows(sides, true))));
    let (mut left, mut chosen) = (Vec::from_iter(rows(sides, false)), Vec::new());
    while !left.is_empty() {
        (chosen.len() < MOST_BOUNDS).then_some(())?;
        let mut best: Option<(f64, &Column, Ranges)> = None;
        for (column, yes) in columns.all.iter().zip(&members) {
            for set in bounds(column, yes, &left) {
                let count = (left.iter()).filter(|&&row| !set.contains(&column.cells[row]));
                let worth = count.count() as f64 / costed(column, set.clone()).0 as f64;
                if worth > best.as_ref().map_or(0.0, |best| best.0) {
                    best = Some((worth, column, set));
                }
            }
        }
        let (_, column, set) = best?;
        left.retain(|&row| set.contains(&column.cells[row]));
        chosen.push((column, set));
    }
    // An early choice may rule out nothing that the later ones do not.
    for index in (0..chosen.len()).rev() {
        let taken = chosen.remove(index);
        let passes = |row: usize| chosen.iter().all(|(it, set)| set.contains(&it.cells[row]));
        if rows(sides, false).any(passes) {
            chosen.insert(index, taken);
        }
    }
    chosen.sort_by_key(|(column, _)| column.term.first_slice());
    let (costs, facts): (Vec<_>, Vec<_>) =
        chosen.into_iter().map(|(it, set)| costed(it, set)).unzip();
    Some((costs.iter().sum(), Fact::all(facts)))
}

/// Simple sets that hold all of `yes`, and not some of the rows' values.
fn bounds(column: &Column, yes: &[&BigInt], rows: &[usize]) -> Vec<Ranges> {
    let (Some(&low), Some(&high)) = (yes.first(), yes.last()) else {
        return Vec::new();
    };
    let mut others = Vec::from_iter(rows.iter().map(|&row| &column.cells[row]));
    others.retain(|value| yes.binary_search(value).is_err());
    others.sort_unstable();
    let below = others.iter().rfind(|&&value| value < low);
    let above = others.iter().find(|&&value| value > high);
    let commonest = others.chunk_by(|a, b| a == b).max_by_key(|run| run.len());
    let sets = [
        (low == high).then(|| Ranges::only(low.clone())),
        below.map(|&value| Ranges::at_least(nearest_zero(value + 1, low.clone()))),
        above.map(|&value| Ranges::at_most(nearest_zero(value - 1, high.clone()))),
        commonest.map(|run| !&Ranges::only(run[0].clone())),
    ];
    let shuns_nan = matches!(column.term, Term::Real(_)) && *high != NAN_RANK.into();
    let without_nan = |set: Ranges| match shuns_nan {
        true => set.without(&Ranges::at_least(NAN_RANK)),
        false => set,
    };
    sets.into_iter().flatten().map(without_nan).collect()
}

/// Zero if it lies between a bound and a member that is close to it, and else the bound.
fn nearest_zero(bound: BigInt, member: BigInt) -> BigInt {
    let is_close = (&bound - &member).bits() <= CLOSE_BITS;
    match is_close && &bound * member <= BigInt::ZERO {
        true => BigInt::ZERO,
        false => bound,
    }
}
