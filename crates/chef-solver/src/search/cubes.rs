//! Inverts a condition of the kind that a look-up in a set of strings makes: a disjunction of
//! *cubes*, each a conjunction of conditions on single bytes. A cube says outright which bytes
//! satisfy it, so it gives a candidate without any search.

use chef_expr::{BinOp, ByteSet, Node, UnOp};

use super::circuit::{Circuit, Source};
use crate::readable::choose;
use crate::solver::Verdict;

const VISIT_WORK: u64 = 12;

/// A gate, and the truth that is wanted of it.
type Literal = (usize, bool);

/// Tries the cubes of one condition, those that change the fewest of `bytes` first.
pub(super) fn solve(
    circuit: &mut Circuit,
    condition: usize,
    domains: &[ByteSet],
    bytes: &[u8],
    limit: u64,
) -> Verdict {
    // The alternatives that earlier paths took are conditions of their own by now.
    let mut required = vec![None; circuit.len()];
    for &output in &circuit.outputs {
        let (gate, truth) = without_not(circuit, (output, true));
        required[gate] = Some(truth);
    }
    let root = (circuit.outputs[condition], true);
    let (mut candidates, mut is_complete) = (Vec::new(), true);
    let Some(cubes) = terms(circuit, root, false, limit) else {
        return Verdict::Unknown;
    };
    for cube in cubes {
        if required[cube.0] == Some(!cube.1) {
            continue;
        }
        let Some(literals) = terms(circuit, cube, true, limit) else {
            return Verdict::Unknown;
        };
        let Some(sets) = narrowed(circuit, &literals, domains) else {
            continue;
        };
        let changes: Vec<(usize, u8)> = (sets.into_iter())
            .filter_map(|(slot, set)| Some((slot, choose(set, bytes[slot])?)))
            .filter(|&(slot, byte)| byte != bytes[slot])
            .collect();
        // Other bytes of the cube might do where these fail.
        is_complete = false;
        if !changes.is_empty() {
            candidates.push(changes);
        }
    }
    candidates.sort_by_key(Vec::len);
    for changes in candidates {
        if circuit.work > limit {
            break;
        }
        let mut candidate = bytes.to_vec();
        for (slot, byte) in changes {
            candidate[slot] = byte;
        }
        circuit.assign(&candidate);
        if (0..circuit.outputs.len()).all(|condition| circuit.holds(condition)) {
            return Verdict::Sat(candidate);
        }
    }
    match is_complete {
        true => Verdict::Unsat,
        false => Verdict::Unknown,
    }
}

fn without_not(circuit: &Circuit, (gate, truth): Literal) -> Literal {
    let own = &circuit.gates[gate];
    match (circuit.pool.node(own.e), &own.source) {
        (Node::Unary(UnOp::Not, _), Source::Operands([operand, ..])) => (*operand, !truth),
        _ => (gate, truth),
    }
}

/// The terms of a conjunction, or of a disjunction; `None` if the work runs out.
fn terms(
    circuit: &mut Circuit,
    root: Literal,
    is_conjunction: bool,
    limit: u64,
) -> Option<Vec<Literal>> {
    let (mut pending, mut terms) = (vec![root], Vec::new());
    while let Some(literal) = pending.pop() {
        circuit.work += VISIT_WORK;
        if circuit.work > limit {
            return None;
        }
        let (index, truth) = without_not(circuit, literal);
        let gate = &circuit.gates[index];
        let junction = match truth == is_conjunction {
            true => BinOp::And,
            false => BinOp::Or,
        };
        match (circuit.pool.node(gate.e), &gate.source) {
            (Node::Binary(op, ..), &Source::Operands([a, b, _])) if op == junction => {
                pending.extend([(b, truth), (a, truth)]);
            }
            _ => terms.push((index, truth)),
        }
    }
    Some(terms)
}

/// The sets that the literals on single bytes leave; `None` if one is empty.
fn narrowed(
    circuit: &Circuit,
    literals: &[Literal],
    domains: &[ByteSet],
) -> Option<Vec<(usize, ByteSet)>> {
    let mut sets = Vec::new();
    for &(gate, truth) in literals {
        if let Source::Member(slot, set) = circuit.gates[gate].source {
            sets.push((slot, domains[slot] & if truth { set } else { !set }));
        }
    }
    sets.sort_by_key(|&(slot, _)| slot);
    sets.dedup_by(|later, kept| {
        let is_same = later.0 == kept.0;
        if is_same {
            kept.1 &= later.1;
        }
        is_same
    });
    sets.iter().all(|(_, set)| !set.is_empty()).then_some(sets)
}
