//! Problems with few assignments, such as the digits of a short number. A path through arithmetic
//! asks about the same bytes dozens of times, each time with one more condition. So the solutions
//! of the older conditions are listed once, and later queries try only those.

use std::hash::BuildHasher;
use std::rc::Rc;

use chef_expr::{ByteSet, Expr, Var};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::circuit::Circuit;
use crate::slicing::Problem;
use crate::solver::Verdict;

/// The lists are forgotten when they outgrow this.
const MAX_BYTES: usize = 16 << 20;
const MAX_ASSIGNMENTS: usize = 1 << 17;

/// Every solution of some conditions, within some value sets.
struct List {
    conditions: Vec<Expr>,
    vars: Vec<Var>,
    domains: Vec<ByteSet>,
    /// One after another, a byte for each of `vars`.
    solutions: Vec<u8>,
}

#[derive(Default)]
pub(crate) struct Lists {
    /// By a hash of the conditions.
    lists: FxHashMap<u64, Rc<List>>,
    bytes: usize,
}

/// The hash of each prefix, the empty one first.
fn prefix_hashes(conditions: &[Expr]) -> Vec<u64> {
    let mut hashes = vec![0];
    for e in conditions {
        hashes.push(FxBuildHasher.hash_one((hashes.last(), e)));
    }
    hashes
}

impl Lists {
    /// The list for the most conditions at the start of the problem's.
    fn longest(&self, problem: &Problem) -> Option<Rc<List>> {
        let hashes = prefix_hashes(&problem.conditions);
        let mut lists = hashes.iter().rev().filter_map(|hash| self.lists.get(hash));
        let fits = |list: &&Rc<List>| {
            problem.conditions.starts_with(&list.conditions)
                && list.vars == problem.vars
                && (problem.domains.iter().zip(&list.domains)).all(|(own, old)| own.is_subset(old))
        };
        lists.find(fits).cloned()
    }

    fn remember(&mut self, problem: &Problem, conditions: &[Expr], solutions: Vec<u8>) {
        if self.bytes > MAX_BYTES {
            *self = Lists::default();
        }
        self.bytes += solutions.len() + size_of_val(conditions) + 36 * problem.vars.len() + 128;
        let list = List {
            conditions: conditions.to_vec(),
            vars: problem.vars.clone(),
            domains: problem.domains.clone(),
            solutions,
        };
        let hash = prefix_hashes(conditions)[conditions.len()];
        self.lists.insert(hash, Rc::new(list));
    }

    /// Solves from an earlier list, or else from all assignments if `may_start`. The answer is
    /// unknown if that would take more than `work`.
    pub(super) fn solve(
        &mut self,
        circuit: &mut Circuit,
        problem: &Problem,
        hint: &[u8],
        may_start: bool,
        work: u64,
    ) -> Verdict {
        let is_known = |hash| self.lists.contains_key(hash);
        if !may_start && !prefix_hashes(&problem.conditions).iter().any(is_known) {
            return Verdict::Unknown;
        }
        let problem = &Problem {
            domains: circuit.representatives(&problem.domains),
            ..problem.clone()
        };
        let (size, newest) = (problem.vars.len(), problem.conditions.len() - 1);
        let most = MAX_ASSIGNMENTS.min((work / circuit.row_work()) as usize);
        let (mut rows, mut checked) = match self.longest(problem) {
            Some(list) if list.solutions.len() / size <= most => {
                let is_inside = |row: &&[u8]| {
                    (row.iter().zip(&problem.domains)).all(|(&byte, set)| set.contains(byte))
                };
                let rows = list.solutions.chunks(size).filter(is_inside);
                (rows.flatten().copied().collect(), list.conditions.len())
            }
            _ if may_start && assignments(&problem.domains) <= most => {
                (every_assignment(&problem.domains), 0)
            }
            _ => return Verdict::Unknown,
        };
        // Tickets from further up the same path want the lists on the way, too.
        while checked < newest {
            let end = checked + (newest - checked).div_ceil(2);
            rows = circuit.sift(&rows, size, checked..end);
            self.remember(problem, &problem.conditions[..end], rows.clone());
            checked = end;
        }
        rows = circuit.sift(&rows, size, checked..newest + 1);
        let changes = |row: &&[u8]| row.iter().zip(hint).filter(|(a, b)| a != b).count();
        match rows.chunks(size).min_by_key(changes) {
            Some(row) => Verdict::Sat(row.to_vec()),
            None => Verdict::Unsat,
        }
    }
}

fn assignments(domains: &[ByteSet]) -> usize {
    (domains.iter().map(ByteSet::len)).fold(1, usize::saturating_mul)
}

fn every_assignment(domains: &[ByteSet]) -> Vec<u8> {
    let mut rows = vec![0; assignments(domains) * domains.len()];
    let mut run = 1;
    for (slot, domain) in domains.iter().enumerate() {
        let bytes = domain
            .iter()
            .flat_map(|byte| std::iter::repeat_n(byte, run));
        for (row, byte) in rows.chunks_mut(domains.len()).zip(bytes.cycle()) {
            row[slot] = byte;
        }
        run *= domain.len();
    }
    rows
}
