//! Earlier problems and how they came out, found again by their newest condition.
//!
//! A refutation carries over to any stricter problem, and a solution is worth trying on any
//! problem at all.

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
    verdict: Verdict,
    effort: Effort,
}

impl Entry {
    fn bytes(&self) -> usize {
        let per_var = size_of::<Var>() + size_of::<ByteSet>() + 1;
        size_of::<Entry>()
            + size_of_val(&*self.problem.conditions)
            + self.problem.vars.len() * per_var
    }
}

#[derive(Default)]
pub(crate) struct Cache {
    entries: FxHashMap<Option<Expr>, VecDeque<Entry>>,
    bytes: usize,
}

impl Cache {
    /// `start` supplies the bytes that an old solution lacks; `solves` checks a candidate.
    pub fn look_up(
        &self,
        problem: &Problem,
        effort: Effort,
        start: &[u8],
        mut solves: impl FnMut(&[u8]) -> bool,
    ) -> Option<Verdict> {
        let entries = self.entries.get(&problem.conditions.last().copied())?;
        let conditions: FxHashSet<Expr> = problem.conditions.iter().copied().collect();
        entries.iter().find_map(|entry| match &entry.verdict {
            Verdict::Unsat => {
                let old = &entry.problem;
                let is_stricter = old.conditions.iter().all(|e| conditions.contains(e))
                    && (old.vars.iter().zip(&old.domains))
                        .all(|(&var, domain)| problem.domains[problem.slot(var)].is_subset(domain));
                is_stricter.then_some(Verdict::Unsat)
            }
            Verdict::Sat(solution) => {
                let mut candidate = start.to_vec();
                for (var, &byte) in entry.problem.vars.iter().zip(solution) {
                    match problem.vars.binary_search(var) {
                        Ok(slot) if problem.domains[slot].contains(byte) => candidate[slot] = byte,
                        _ => {}
                    }
                }
                solves(&candidate).then_some(Verdict::Sat(candidate))
            }
            Verdict::Unknown => {
                (entry.effort >= effort && entry.problem == *problem).then_some(Verdict::Unknown)
            }
        })
    }

    pub fn insert(&mut self, problem: Problem, verdict: Verdict, effort: Effort) {
        if self.bytes > MAX_BYTES {
            *self = Cache::default();
        }
        let entries = self
            .entries
            .entry(problem.conditions.last().copied())
            .or_default();
        let entry = Entry {
            problem,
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
