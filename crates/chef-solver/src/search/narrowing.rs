//! Branch and prune with intervals that go both ways: from operands to results, and from what a
//! condition asks back to its operands. It undoes chains of sums, divisions and digits, which a
//! search from the bytes alone must bisect at every step.

use chef_expr::{BinOp, ByteSet, Facts, Node, UnOp, Width};

use super::circuit::{Circuit, Source};
use super::split;
use crate::readable::choose;
use crate::solver::Verdict;

/// The work of one operator on intervals.
const STEP_WORK: u64 = 90;
/// Bounds can creep a value at a time, which splitting does better.
const MOST_PASSES: usize = 24;
/// The open branches each hold a copy of the facts.
const MOST_GATES: usize = 5_000;

#[derive(Clone)]
struct Region {
    domains: Vec<ByteSet>,
    /// By gate. They hold of every solution in the region.
    facts: Vec<Facts>,
}

/// No solution is in the region.
struct Empty;

struct Narrowing<'a, 'pool> {
    circuit: &'a mut Circuit<'pool>,
    inside: Region,
    /// By gate, and by slot: the latest sweep in which it shrank.
    shrunk: Vec<usize>,
    shrunk_slots: Vec<usize>,
    sweep: usize,
}

pub(super) fn solve(
    circuit: &mut Circuit,
    domains: &[ByteSet],
    hint: &[u8],
    influence: &[f64],
    limit: u64,
) -> Verdict {
    if circuit.len() > MOST_GATES {
        return Verdict::Unknown;
    }
    let mut facts = Vec::from_iter(circuit.gates.iter().map(|gate| circuit.pool.facts(gate.e)));
    for &output in &circuit.outputs {
        facts[output] = Facts::constant(Width::BOOL, 1);
    }
    let domains = domains.to_vec();
    let mut search = Narrowing {
        shrunk: vec![0; circuit.len()],
        shrunk_slots: vec![0; domains.len()],
        sweep: 0,
        circuit,
        inside: Region { domains, facts },
    };
    let mut open = Vec::new();
    while search.circuit.work <= limit {
        if search.settle(limit).is_ok() {
            let domains = &search.inside.domains;
            let nearest = |slot: usize| choose(domains[slot], hint[slot]).unwrap_or(0);
            let bytes = Vec::from_iter((0..domains.len()).map(nearest));
            search.circuit.assign(&bytes);
            if (0..search.circuit.outputs.len()).all(|index| search.circuit.holds(index)) {
                return Verdict::Sat(bytes);
            }
            let free = (0..domains.len()).filter(|&slot| domains[slot].single().is_none());
            if let Some(slot) = free.max_by(|&a, &b| influence[a].total_cmp(&influence[b])) {
                let near = split(domains[slot], bytes[slot], hint[slot]);
                open.push((search.inside.clone(), slot, domains[slot] & !near));
                search.restrict(slot, near);
                continue;
            }
        }
        let Some((inside, slot, far)) = open.pop() else {
            return Verdict::Unsat;
        };
        search.inside = inside;
        search.restrict(slot, far);
    }
    Verdict::Unknown
}

fn are_disjoint(a: &Facts, b: &Facts) -> bool {
    a.binary(BinOp::Eq, b).value() == Some(0)
}

impl Narrowing<'_, '_> {
    fn restrict(&mut self, slot: usize, domain: ByteSet) {
        self.inside.domains[slot] = domain;
        self.shrunk_slots[slot] = self.sweep;
    }

    /// Whether something that shrank in sweep `when` has yet to be acted on in this direction.
    fn is_news(&self, when: usize) -> bool {
        when + 2 >= self.sweep
    }

    fn settle(&mut self, limit: u64) -> Result<(), Empty> {
        for _ in 0..MOST_PASSES {
            self.sweep += 1;
            (0..self.circuit.len()).try_for_each(|gate| self.go_forwards(gate))?;
            self.sweep += 1;
            (0..self.circuit.len())
                .rev()
                .try_for_each(|gate| self.go_backwards(gate))?;
            self.circuit.work += 8 * self.circuit.len() as u64;
            let mut changes = self.shrunk.iter().chain(&self.shrunk_slots);
            if changes.all(|&when| when < self.sweep) || self.circuit.work > limit {
                break;
            }
        }
        Ok(())
    }

    fn meet(&mut self, gate: usize, facts: Facts) -> Result<(), Empty> {
        let own = &mut self.inside.facts[gate];
        if *own != facts {
            self.circuit.work += STEP_WORK;
            if are_disjoint(own, &facts) {
                return Err(Empty);
            }
            let both = own.intersection(&facts);
            if both != std::mem::replace(own, both) {
                self.shrunk[gate] = self.sweep;
            }
        }
        Ok(())
    }

    /// The facts of a gate, given those of its operands, of which one may be `changed`.
    fn result(
        &mut self,
        gate: usize,
        operands: [usize; 3],
        changed: Option<(usize, Facts)>,
    ) -> Facts {
        self.circuit.work += STEP_WORK;
        let (circuit, e) = (&*self.circuit, self.circuit.gates[gate].e);
        let of = |operand| match (circuit.gate_of(&operands, operand), changed) {
            (own, Some((other, facts))) if own == other => facts,
            (own, _) => self.inside.facts[own],
        };
        Facts::of_node(
            circuit.pool,
            circuit.pool.node(e),
            circuit.pool.width(e),
            of,
        )
    }

    fn go_forwards(&mut self, gate: usize) -> Result<(), Empty> {
        let facts = match self.circuit.gates[gate].source {
            Source::Member(slot, _) | Source::Byte(slot, _)
                if self.is_news(self.shrunk_slots[slot]) =>
            {
                self.circuit.input_facts(gate, self.inside.domains[slot])
            }
            Source::Operands(operands)
                if operands.iter().any(|&o| self.is_news(self.shrunk[o])) =>
            {
                self.result(gate, operands, None)
            }
            _ => return Ok(()),
        };
        self.meet(gate, facts)
    }

    fn go_backwards(&mut self, gate: usize) -> Result<(), Empty> {
        let (wanted, is_news) = (self.inside.facts[gate], self.is_news(self.shrunk[gate]));
        let (slot, allowed) = match &self.circuit.gates[gate].source {
            &Source::Operands(operands) => {
                let is_due = is_news || operands.iter().any(|&o| self.is_news(self.shrunk[o]));
                return match is_due && self.result(gate, operands, None) != wanted {
                    true => self.hand_down(gate, operands, wanted),
                    false => Ok(()),
                };
            }
            &Source::Member(slot, set) if is_news => match wanted.value() {
                Some(value) => (slot, if value == 0 { !set } else { set }),
                None => return Ok(()),
            },
            Source::Byte(slot, values) if is_news => {
                let domain = self.inside.domains[*slot];
                let fits = |&byte: &u8| wanted.contains(values[usize::from(byte)]);
                let allowed = (*slot, domain.iter().filter(fits).collect());
                self.circuit.work += 3 * domain.len() as u64;
                allowed
            }
            _ => return Ok(()),
        };
        match self.inside.domains[slot] & allowed {
            domain if domain.is_empty() => return Err(Empty),
            domain if domain != self.inside.domains[slot] => self.restrict(slot, domain),
            _ => {}
        }
        Ok(())
    }

    fn hand_down(&mut self, gate: usize, operands: [usize; 3], wanted: Facts) -> Result<(), Empty> {
        let [a, b, _] = operands;
        let [left, right] = [a, b].map(|operand| self.inside.facts[operand]);
        let (to_left, to_right) = match self.circuit.pool.node(self.circuit.gates[gate].e) {
            Node::Binary(BinOp::Eq, ..) if wanted.value() == Some(1) => (right, left),
            Node::Binary(BinOp::Add, ..) => (
                wanted.binary(BinOp::Sub, &right),
                wanted.binary(BinOp::Sub, &left),
            ),
            Node::Binary(BinOp::Sub, ..) => (
                wanted.binary(BinOp::Add, &right),
                left.binary(BinOp::Sub, &wanted),
            ),
            Node::Unary(UnOp::Not, _) => return self.meet(a, wanted.complement()),
            _ => {
                let mut distinct = operands.chunk_by(|a, b| a == b);
                return distinct.try_for_each(|same| self.shave(gate, operands, same[0]));
            }
        };
        self.meet(a, to_left)?;
        self.meet(b, to_right)
    }

    /// Cuts from each end of an operand's range what cannot give the gate's facts.
    fn shave(&mut self, gate: usize, operands: [usize; 3], operand: usize) -> Result<(), Empty> {
        let own = self.inside.facts[operand];
        let (width, (start, span)) = (own.width(), own.start_and_span());
        if span == 0 {
            return Ok(());
        }
        let part = |from: u64, to: u64| {
            Facts::arc(width, start.wrapping_add(from), start.wrapping_add(to))
        };
        let mut fails = |facts: Facts| {
            self.circuit.work += STEP_WORK;
            let result = self.result(gate, operands, Some((operand, facts)));
            are_disjoint(&result, &self.inside.facts[gate])
        };
        let below = failing_run(span, |last| fails(part(0, last)));
        let rest = span - below;
        let above = failing_run(rest, |last| fails(part(span - last, span)));
        match below + above {
            0 => Ok(()),
            _ => self.meet(operand, part(below, span - above)),
        }
    }
}

/// A count up to `most`, as large as bisection finds, for which `fails(count - 1)`; or zero.
fn failing_run(most: u64, mut fails: impl FnMut(u64) -> bool) -> u64 {
    if most == 0 || !fails(0) {
        return 0;
    }
    let (mut low, mut high) = (1, most);
    while low < high {
        let middle = low + (high - low).div_ceil(2);
        match fails(middle - 1) {
            true => low = middle,
            false => high = middle - 1,
        }
    }
    low
}
