//! Earlier problems and how they came out, found again by their newest condition.
//!
//! A refutation carries over to any stricter problem, and a solution is worth trying on any
//! problem at all.

use std::cell::LazyCell;
use std::collections::VecDeque;

use chef_expr::{ByteSet, Expr, Var};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Effort;
use crate::slicing::Problem;
use crate::solver::Verdict;

const ENTRIES_PER_CONDITION: usize = 16;
/// The cache is emptied when it outgrows this.
const MAX_BYTES: usize = 32 << 20;

struct Entry {
    problem: Problem,
    /// The bytes that the solver started from.
    start: Vec<u8>,
    verdict: Verdict,
    effort: Effort,
}

impl Entry {
    fn bytes(&self) -> usize {
        let per_var = size_of::<Var>() + size_of::<ByteSet>() + 2;
        size_of::<Entry>()
            + size_of_val(&*self.problem.conditions)
            + self.problem.vars.len() * per_var
    }

    /// `start` with the bytes of this entry's solution, or with only those that it changed.
    fn candidate(&self, problem: &Problem, start: &[u8], whole: bool) -> Option<Vec<u8>> {
        let Verdict::Sat(solution) = &self.verdict else {
            return None;
        };
        let mut candidate = start.to_vec();
        for ((var, &byte), &before) in self.problem.vars.iter().zip(solution).zip(&self.start) {
            if (whole || byte != before)
                && let Ok(slot) = problem.vars.binary_search(var)
                && problem.domains[slot].contains(byte)
            {
                candidate[slot] = byte;
            }
        }
        (candidate != start).then_some(candidate)
    }
}

#[derive(Default)]
pub(crate) struct Cache {
    entries: FxHashMap<Option<Expr>, VecDeque<Entry>>,
    bytes: usize,
}

impl Cache {
    fn entries(&self, problem: &Problem) -> impl Iterator<Item = &Entry> {
        let newest = problem.conditions.last().copied();
        self.entries.get(&newest).into_iter().flatten()
    }

    /// A solution that makes the same few changes as a recent one, and so needs no polish.
    /// `solves` checks a candidate.
    pub fn repair(
        &self,
        problem: &Problem,
        start: &[u8],
        mut solves: impl FnMut(&[u8]) -> bool,
    ) -> Option<Vec<u8>> {
        let mut tried = Vec::new();
        for entry in self.entries(problem) {
            match entry.candidate(problem, start, false) {
                Some(candidate) if tried.contains(&candidate) => {}
                Some(candidate) if solves(&candidate) => return Some(candidate),
                failed => tried.extend(failed),
            }
        }
        None
    }

    /// `start` supplies the bytes that an old solution lacks; `solves` checks a candidate.
    pub fn look_up(
        &self,
        problem: &Problem,
        effort: Effort,
        start: &[u8],
        mut solves: impl FnMut(&[u8]) -> bool,
    ) -> Option<Verdict> {
        let conditions = LazyCell::new(|| FxHashSet::from_iter(&problem.conditions));
        self.entries(problem)
            .find_map(|entry| match &entry.verdict {
                Verdict::Unsat => {
                    let old = &entry.problem;
                    let is_stricter = old.conditions.iter().all(|e| conditions.contains(e))
                        && (old.vars.iter().zip(&old.domains)).all(|(&var, domain)| {
                            problem.domains[problem.slot(var)].is_subset(domain)
                        });
                    is_stricter.then_some(Verdict::Unsat)
                }
                Verdict::Sat(_) => (entry.candidate(problem, start, true))
                    .filter(|candidate| solves(candidate))
                    .map(Verdict::Sat),
                Verdict::Unknown => (entry.effort >= effort && entry.problem == *problem)
                    .then_some(Verdict::Unknown),
            })
    }

    pub fn insert(&mut self, problem: Problem, start: Vec<u8>, verdict: Verdict, effort: Effort) {
        if self.bytes > MAX_BYTES {
            *self = Cache::default();
        }
        let entries = self
            .entries
            .entry(problem.conditions.last().copied())
            .or_default();
        let entry = Entry {
            problem,
            start,
            verdict,
            effort,
        };
        self.bytes += entry.bytes();
        entries.push_front(entry);
        if entries.len() > ENTRIES_PER_CONDITION {
            self.bytes -= entries.pop_back().map_or(0, |oldest| oldest.bytes());
        }
    }
}
