//! Set cover: the fewest sets that hold every item.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

/// Steps of the exact search. It is a count, so the result is the same on every machine.
const EFFORT: usize = 20_000_000;

pub struct Cover {
    /// Indices, in rising order.
    pub sets: Vec<usize>,
    /// Whether the search showed that there is no smaller one.
    pub is_smallest: bool,
}

/// Starts from a pruned greedy cover, and searches for a smaller one. Earlier sets win ties.
pub fn smallest(sets: &[BTreeSet<usize>]) -> Cover {
    within(sets, EFFORT)
}

fn within(sets: &[BTreeSet<usize>], effort: usize) -> Cover {
    let mut search = Search::new(sets, effort);
    search.best = search.greedy();
    let is_smallest = search.improve(&mut Vec::new());
    search.best.sort_unstable();
    Cover {
        sets: search.best,
        is_smallest,
    }
}

type Rows = BTreeMap<usize, BTreeSet<usize>>;

fn transposed<'a>(rows: impl Iterator<Item = (usize, &'a BTreeSet<usize>)>) -> Rows {
    let mut columns = Rows::new();
    for (row, entries) in rows {
        for &column in entries {
            columns.entry(column).or_default().insert(row);
        }
    }
    columns
}

/// `rank` must put a row no later than those that it `dominates`.
fn undominated<Rank: Ord>(
    rows: Rows,
    rank: impl Fn(&BTreeSet<usize>) -> Rank,
    dominates: impl Fn(&BTreeSet<usize>, &BTreeSet<usize>) -> bool,
) -> Rows {
    let (mut rows, mut kept) = (Vec::from_iter(rows), Rows::new());
    rows.sort_by_key(|(_, row)| rank(row));
    for (index, row) in rows {
        if !kept.values().any(|other| dominates(other, &row)) {
            kept.insert(index, row);
        }
    }
    kept
}

struct Search {
    /// For each item, the sets that hold it. Items with the fewest come first.
    holders: Vec<Vec<usize>>,
    items: Vec<Vec<usize>>,
    /// For each item, how many chosen sets hold it.
    held: Vec<u32>,
    best: Vec<usize>,
    effort: usize,
}

impl Search {
    /// Leaves out each item that comes with another one, and each set that is part of another.
    fn new(sets: &[BTreeSet<usize>], effort: usize) -> Search {
        let mut holders = transposed(sets.iter().enumerate());
        loop {
            let size = holders.values().map(BTreeSet::len).sum::<usize>();
            let items = undominated(holders, BTreeSet::len, BTreeSet::is_subset);
            let sets = transposed(items.iter().map(|(&item, sets)| (item, sets)));
            let sets = undominated(sets, |set| Reverse(set.len()), BTreeSet::is_superset);
            holders = transposed(sets.iter().map(|(&set, items)| (set, items)));
            if holders.values().map(BTreeSet::len).sum::<usize>() == size {
                break;
            }
        }
        let mut holders = Vec::from_iter(holders.into_values().map(Vec::from_iter));
        holders.sort_by_key(Vec::len);
        let mut items = vec![Vec::new(); sets.len()];
        for (item, sets) in holders.iter().enumerate() {
            sets.iter().for_each(|&set| items[set].push(item));
        }
        Search {
            held: vec![0; holders.len()],
            holders,
            items,
            best: Vec::new(),
            effort,
        }
    }

    fn gain(&self, set: usize) -> usize {
        let items = self.items[set].iter();
        items.filter(|&&item| self.held[item] == 0).count()
    }

    fn add(&mut self, set: usize) {
        self.items[set].iter().for_each(|&it| self.held[it] += 1);
    }

    fn remove(&mut self, set: usize) {
        self.items[set].iter().for_each(|&it| self.held[it] -= 1);
    }

    fn greedy(&mut self) -> Vec<usize> {
        let mut chosen = Vec::new();
        while self.held.contains(&0) {
            let best = (0..self.items.len()).min_by_key(|&set| Reverse(self.gain(set)));
            let best = best.expect("some set holds the item");
            self.add(best);
            chosen.push(best);
        }
        chosen.retain(|&set| {
            let is_needed = self.items[set].iter().any(|&item| self.held[item] == 1);
            if !is_needed {
                self.remove(set);
            }
            is_needed
        });
        self.held.fill(0);
        chosen
    }

    /// Open items that share no set need one each.
    fn still_needed(&mut self) -> usize {
        let (mut is_taken, mut needed) = (vec![false; self.items.len()], 0);
        for (sets, _) in (self.holders.iter().zip(&self.held)).filter(|(_, held)| **held == 0) {
            self.effort = self.effort.saturating_sub(sets.len());
            if sets.iter().all(|&set| !is_taken[set]) {
                sets.iter().for_each(|&set| is_taken[set] = true);
                needed += 1;
            }
        }
        needed
    }

    /// Branch and bound. Returns false if the effort ran out.
    fn improve(&mut self, chosen: &mut Vec<usize>) -> bool {
        self.effort = self.effort.saturating_sub(self.held.len());
        if chosen.len() + self.still_needed() >= self.best.len() {
            return true;
        }
        let Some(rarest) = self.held.iter().position(|&held| held == 0) else {
            self.best = chosen.clone();
            return true;
        };
        let mut options = self.holders[rarest].clone();
        options.sort_by_cached_key(|&set| Reverse(self.gain(set)));
        options.into_iter().all(|set| {
            self.add(set);
            chosen.push(set);
            let is_done = self.effort > 0 && self.improve(chosen);
            chosen.pop();
            self.remove(set);
            is_done
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::rngs::SmallRng;
    use rand::{Rng, SeedableRng};

    #[test]
    fn it_is_as_small_as_brute_force_finds_and_greed_alone_is_not() {
        let (mut random, mut improved) = (SmallRng::seed_from_u64(1), 0);
        for _ in 0..200 {
            let mut set = || BTreeSet::from_iter((0..16).filter(|_| random.random_ratio(2, 5)));
            let sets = Vec::from_iter((0..9).map(|_| set()));
            let union =
                |chosen: &[usize]| BTreeSet::from_iter(chosen.iter().flat_map(|&i| &sets[i]));
            let subset = |mask: u32| Vec::from_iter((0..9).filter(|bit| mask >> bit & 1 == 1));
            let all = union(&subset(511));
            let covers = (0..512).map(subset).filter(|chosen| union(chosen) == all);
            let least = covers.map(|chosen| chosen.len()).min().unwrap();

            let (exact, hasty) = (smallest(&sets), within(&sets, 0));
            assert!(exact.is_smallest && exact.sets.len() == least);
            assert!(union(&exact.sets) == all && union(&hasty.sets) == all);
            assert!(hasty.sets.len() == least || !hasty.is_smallest);
            improved += usize::from(hasty.sets.len() > least);
        }
        assert!(improved > 0);
    }
}
