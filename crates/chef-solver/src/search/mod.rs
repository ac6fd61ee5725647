//! A search over the value sets, under a budget of work.
//!
//! It repairs an assignment. While some condition fails, it narrows the value set of a byte in
//! that condition: exactly if that is the only free byte, else by splitting the set, and it
//! backtracks when intervals refute a branch. Running out of branches proves that there is no
//! solution.

mod circuit;
mod cubes;
mod descent;
mod enumerate;
mod linear;
mod narrowing;

use chef_expr::{BinOp, ByteSet, Node, Pool};

use crate::readable::{PRINTABLE, choose};
use crate::slicing::{Problem, Slicer};
use crate::solver::Verdict;
use circuit::{Circuit, Source};
use descent::Ranking;
pub(crate) use enumerate::Lists;

/// The work that may go into making a solution more readable.
const POLISH_WORK: u64 = 300_000;

pub(crate) struct Search<'a> {
    circuit: Circuit<'a>,
    problem: &'a Problem,
    /// The bytes to stay close to. They may lie outside the value sets.
    hint: &'a [u8],
    /// The slots of each condition's bytes.
    slots: Vec<Vec<usize>>,
    all_conditions: Vec<usize>,
}

/// A branch that has yet to be taken.
struct Branch {
    /// The length of the trail when the branch was made.
    depth: usize,
    slot: usize,
    domain: ByteSet,
}

/// Value sets that can be narrowed and restored, and the assignment nearest to the hint.
struct State<'a> {
    hint: &'a [u8],
    domains: Vec<ByteSet>,
    bytes: Vec<u8>,
    trail: Vec<(usize, ByteSet)>,
}

impl State<'_> {
    fn set(&mut self, slot: usize, domain: ByteSet) {
        self.domains[slot] = domain;
        self.bytes[slot] = choose(domain, self.hint[slot]).unwrap_or(0);
    }

    fn narrow(&mut self, slot: usize, domain: ByteSet) {
        self.trail.push((slot, self.domains[slot]));
        self.set(slot, domain);
    }

    fn take(&mut self, branch: Branch) {
        for (slot, domain) in self.trail.split_off(branch.depth).into_iter().rev() {
            self.set(slot, domain);
        }
        self.narrow(branch.slot, branch.domain);
    }

    fn is_free(&self, slot: usize) -> bool {
        self.domains[slot].single().is_none()
    }
}

impl<'a> Search<'a> {
    pub fn new(pool: &'a Pool, slicer: &mut Slicer, problem: &'a Problem, hint: &'a [u8]) -> Self {
        let slots = (problem.conditions.iter())
            .map(|&e| {
                slicer
                    .vars(pool, e)
                    .iter()
                    .map(|&var| problem.slot(var))
                    .collect()
            })
            .collect();
        let all_conditions = (0..problem.conditions.len()).collect();
        Search {
            circuit: Circuit::new(pool, problem),
            problem,
            hint,
            slots,
            all_conditions,
        }
    }

    /// The number of operators in the problem.
    pub fn size(&self) -> usize {
        self.circuit.len()
    }

    /// See [`Circuit::encoded_size`].
    pub fn encoded_size(&self) -> u64 {
        self.circuit.encoded_size()
    }

    /// About the work that it takes to try every assignment, with room for the branching.
    pub fn exhaustive_work(&self) -> u64 {
        let sizes = self
            .problem
            .domains
            .iter()
            .map(|domain| domain.len() as u64);
        sizes.fold(4 * self.size() as u64, u64::saturating_mul)
    }

    /// The work done so far. A unit is roughly a nanosecond.
    pub fn work(&self) -> u64 {
        self.circuit.work
    }

    /// Inverts the newest condition that `start` fails, as far as it is made of cubes.
    pub fn invert(&mut self, start: &[u8], work: u64) -> Verdict {
        let limit = self.circuit.work + work;
        match self.failing(start).last() {
            Some(&newest) => {
                let domains = &self.problem.domains;
                cubes::solve(&mut self.circuit, newest, domains, start, limit)
            }
            None => Verdict::Sat(start.to_vec()),
        }
    }

    /// See [`Lists::solve`].
    pub fn enumerate(&mut self, lists: &mut Lists, may_start: bool, work: u64) -> Verdict {
        lists.solve(&mut self.circuit, self.problem, self.hint, may_start, work)
    }

    pub fn has_floats(&self) -> bool {
        self.circuit.has_floats()
    }

    /// Searches by evaluation from `start`, which is within the value sets.
    pub fn descend(&mut self, start: &[u8], work: u64) -> Verdict {
        match self.descend_by(&Ranking::ALL, start, work) {
            (bytes, true) => Verdict::Sat(bytes),
            _ => Verdict::Unknown,
        }
    }

    /// From a solution of the newest conditions, to one that meets as many before them as it can.
    pub fn come_near(&mut self, start: &[u8], work: u64) -> (Vec<u8>, bool) {
        self.descend_by(&[Ranking::LastFailure], start, work)
    }

    fn descend_by(&mut self, rankings: &[Ranking], start: &[u8], work: u64) -> (Vec<u8>, bool) {
        let (domains, limit) = (&self.problem.domains, self.circuit.work + work);
        let numbers = descent::numbers(&self.circuit, domains, &self.influence());
        let (mut bytes, is_solution) =
            descent::solve(&mut self.circuit, &numbers, domains, start, rankings, limit);
        if is_solution && self.has_floats() {
            descent::tame(&mut self.circuit, &numbers, domains, &mut bytes);
        }
        (bytes, is_solution)
    }

    /// Searches with intervals that go from the conditions back to the bytes.
    pub fn narrow(&mut self, work: u64) -> Verdict {
        let (domains, limit) = (&self.problem.domains, self.circuit.work + work);
        let influence = self.influence();
        narrowing::solve(&mut self.circuit, domains, self.hint, &influence, limit)
    }

    pub fn run(&mut self, work: u64) -> Verdict {
        self.run_within(self.problem.domains.clone(), work)
    }

    fn run_within(&mut self, domains: Vec<ByteSet>, work: u64) -> Verdict {
        let start = self.circuit.work;
        let bytes = (domains.iter().zip(self.hint))
            .map(|(&domain, &byte)| choose(domain, byte).unwrap_or(0))
            .collect();
        let mut state = State {
            hint: self.hint,
            domains,
            bytes,
            trail: Vec::new(),
        };
        if self.circuit.refutes(&state.domains) {
            return Verdict::Unsat;
        }
        if self.repair_one_byte(&mut state, start + work / 4) {
            return Verdict::Sat(state.bytes);
        }
        match linear::solve(
            &mut self.circuit,
            &state.domains,
            &state.bytes,
            start + work / 2,
        ) {
            Verdict::Unknown => self.backtrack(state, start + work),
            verdict => verdict,
        }
    }

    /// The numbers of the conditions that `bytes` fail.
    pub fn failing(&mut self, bytes: &[u8]) -> Vec<usize> {
        self.circuit.assign(bytes);
        (0..self.slots.len())
            .filter(|&condition| !self.circuit.holds(condition))
            .collect()
    }

    fn repair_one_byte(&mut self, state: &mut State, limit: u64) -> bool {
        let failing = self.failing(&state.bytes);
        let Some(&first) = failing.first() else {
            return true;
        };
        for &slot in &self.slots[first] {
            if self.circuit.work > limit {
                break;
            }
            if state.is_free(slot) && failing.iter().all(|&c| self.slots[c].contains(&slot)) {
                let mut options = self.circuit.filter(slot, state.domains[slot], &failing);
                if !options.is_empty() {
                    options = self.circuit.filter(slot, options, &self.all_conditions);
                }
                if !options.is_empty() {
                    state.set(slot, options);
                    return true;
                }
            }
        }
        false
    }

    fn backtrack(&mut self, mut state: State, limit: u64) -> Verdict {
        let influence = self.influence();
        let mut branches: Vec<Branch> = Vec::new();
        while self.circuit.work <= limit {
            let failing = self.failing(&state.bytes);
            self.circuit.work += failing
                .iter()
                .map(|&c| 4 * self.slots[c].len() as u64)
                .sum::<u64>();
            let free =
                |condition: usize| self.slots[condition].iter().filter(|&&s| state.is_free(s));
            let Some(tightest) = failing.into_iter().rev().min_by_key(|&c| free(c).count()) else {
                return Verdict::Sat(state.bytes);
            };
            let widest = free(tightest).copied().max_by(|&a, &b| {
                let rank = |slot: usize| state.domains[slot].len();
                influence[a]
                    .total_cmp(&influence[b])
                    .then(rank(b).cmp(&rank(a)))
                    .then(b.cmp(&a))
            });
            let narrowed = match (widest, free(tightest).count()) {
                (Some(slot), 1) => {
                    let settled: Vec<usize> = (0..self.slots.len())
                        .filter(|&c| c == tightest || free(c).all(|&other| other == slot))
                        .collect();
                    Some((
                        slot,
                        self.circuit.filter(slot, state.domains[slot], &settled),
                    ))
                }
                (Some(slot), _) if !self.circuit.refutes(&state.domains) => {
                    let (domain, depth) = (state.domains[slot], state.trail.len());
                    let near = split(domain, state.bytes[slot], self.hint[slot]);
                    branches.push(Branch {
                        depth,
                        slot,
                        domain: domain & !near,
                    });
                    Some((slot, near))
                }
                _ => None,
            };
            match narrowed.filter(|(_, domain)| !domain.is_empty()) {
                Some((slot, domain)) => state.narrow(slot, domain),
                None => match branches.pop() {
                    Some(branch) => state.take(branch),
                    None => return Verdict::Unsat,
                },
            }
        }
        Verdict::Unknown
    }

    /// An estimate of how far each byte moves the numbers it is part of. Intervals prune best
    /// when the most significant digit is fixed first.
    fn influence(&self) -> Vec<f64> {
        let (pool, gates) = (self.circuit.pool, &self.circuit.gates);
        let mut of_slot = vec![0.0_f64; self.hint.len()];
        let mut of_gate = vec![1.0_f64; gates.len()];
        for (index, gate) in gates.iter().enumerate().rev() {
            let weight = of_gate[index];
            match gate.source {
                Source::Byte(slot, _) => {
                    let facts = pool.facts_over(gate.e, self.problem.domains[slot]);
                    let range = if facts.wraps() {
                        facts.biased_range()
                    } else {
                        facts.range()
                    };
                    of_slot[slot] = of_slot[slot].max(weight * (range.high - range.low) as f64);
                }
                Source::Operands([first, second, third]) => {
                    let scale = match pool.node(gate.e) {
                        Node::Concat(_, low) => pool.width(low).mask() as f64 + 1.0,
                        Node::Binary(BinOp::Mul, a, b) => (pool.as_constant(b))
                            .map_or(1.0, |factor| {
                                pool.width(a).signed(factor).unsigned_abs() as f64
                            }),
                        _ => 1.0,
                    };
                    for (operand, scale) in [(first, scale), (second, 1.0), (third, 1.0)] {
                        of_gate[operand] = of_gate[operand].max(weight * scale);
                    }
                }
                Source::Constant(_) | Source::Member(..) => {}
            }
        }
        of_slot
    }

    /// Moves a solution towards the hint, and what cannot go back towards printable bytes.
    pub fn polish(&mut self, mut bytes: Vec<u8>) -> Vec<u8> {
        let readable: Vec<ByteSet> = (self.problem.domains.iter().zip(self.hint))
            .map(|(&domain, &hint)| match domain & PRINTABLE {
                printable if printable.is_empty() => domain,
                printable => printable | domain & ByteSet::of(hint),
            })
            .collect();
        if readable
            .iter()
            .zip(&bytes)
            .any(|(domain, &byte)| !domain.contains(byte))
            && let Verdict::Sat(better) = self.run_within(readable, POLISH_WORK)
        {
            bytes = better;
        }
        let limit = self.circuit.work + POLISH_WORK;
        for slot in 0..bytes.len() {
            if bytes[slot] != self.hint[slot] && self.circuit.work <= limit {
                self.circuit.assign(&bytes);
                let domain = self.problem.domains[slot];
                let options = self.circuit.filter(slot, domain, &self.all_conditions);
                bytes[slot] = choose(options, self.hint[slot]).unwrap_or(bytes[slot]);
            }
        }
        bytes
    }
}

/// The part of a value set to try first: the hint by itself, or else the half that holds `byte`.
fn split(domain: ByteSet, byte: u8, hint: u8) -> ByteSet {
    if byte == hint {
        return ByteSet::of(byte);
    }
    let lower: ByteSet = domain.iter().take(domain.len() / 2).collect();
    if lower.contains(byte) {
        lower
    } else {
        domain & !lower
    }
}

#[cfg(test)]
mod tests;
