//! Gaussian elimination over GF(2), for conditions made of exclusive ors: checksums, parities and
//! their tables. These defeat both intervals and clause learning.

use chef_expr::{BinOp, ByteSet, CastOp, Node, UnOp, Width};

use super::circuit::{Circuit, Source};
use crate::solver::Verdict;

/// An exclusive or of unknown bits, and of the constant one if [`ONE`] is set.
type Form = u128;
const ONE: Form = 1 << 127;
/// The bytes whose bits fit in a form. Any others keep their present values.
const MAX_UNKNOWN_BYTES: usize = 15;
/// Forms take a kilobyte a gate.
const MAX_GATES: usize = 20_000;

/// Solves the conditions that are linear, and tries their solutions on the others, starting with
/// those nearest to `bytes`.
pub(super) fn solve(
    circuit: &mut Circuit,
    domains: &[ByteSet],
    bytes: &[u8],
    limit: u64,
) -> Verdict {
    let is_xor = |e| matches!(circuit.pool.node(e), Node::Binary(BinOp::Xor, ..));
    if circuit.len() > MAX_GATES || !circuit.gates.iter().any(|gate| is_xor(gate.e)) {
        return Verdict::Unknown;
    }
    let free: Vec<usize> = (0..bytes.len())
        .filter(|&s| domains[s].single().is_none())
        .collect();
    let unknown = &free[free.len().saturating_sub(MAX_UNKNOWN_BYTES)..];
    let exhausted = if unknown.len() == free.len() {
        Verdict::Unsat
    } else {
        Verdict::Unknown
    };

    let mut equations = linear_equations(circuit, unknown, bytes);
    if equations.is_empty() {
        return Verdict::Unknown;
    }
    for (index, &slot) in unknown.iter().enumerate() {
        for bit in 0..8 {
            let value = bytes[slot] >> bit & 1;
            if domains[slot].iter().all(|byte| byte >> bit & 1 == value) {
                equations.push(1 << (8 * index + bit) | constant(value.into()));
            }
        }
    }
    let Some(rows) = eliminate(equations) else {
        return exhausted;
    };

    // The bits that lead no row are free. Counting in Gray code changes one of them at a time.
    let leading = rows.iter().fold(0, |all, row| all | lowest(*row));
    let free_bits: Vec<Form> = (0..8 * unknown.len())
        .map(|bit| 1 << bit)
        .filter(|bit| bit & leading == 0)
        .collect();
    let complete = |bits: Form| {
        let odd = rows
            .iter()
            .filter(|&&row| (row & bits).count_ones() % 2 == 1);
        odd.fold(bits, |all, &row| all | lowest(row))
    };
    let present = unknown
        .iter()
        .rev()
        .fold(0, |all, &slot| all << 8 | Form::from(bytes[slot]));
    let mut solution = complete(present & !leading | ONE);
    let steps: Vec<Form> = free_bits.into_iter().map(complete).collect();
    let mut candidate = bytes.to_vec();
    for count in 1_u64.. {
        let byte = |index: usize| (solution >> (8 * index)) as u8;
        if unknown
            .iter()
            .enumerate()
            .all(|(index, &slot)| domains[slot].contains(byte(index)))
        {
            unknown
                .iter()
                .enumerate()
                .for_each(|(index, &slot)| candidate[slot] = byte(index));
            circuit.assign(&candidate);
            if (0..circuit.outputs.len()).all(|condition| circuit.holds(condition)) {
                return Verdict::Sat(candidate);
            }
        }
        circuit.work += 8;
        match steps.get(count.trailing_zeros() as usize) {
            None => return exhausted,
            Some(_) if circuit.work > limit => break,
            Some(step) => solution ^= step,
        }
    }
    Verdict::Unknown
}

fn constant(bit: u64) -> Form {
    if bit & 1 == 1 { ONE } else { 0 }
}

fn lowest(form: Form) -> Form {
    form & form.wrapping_neg()
}

/// Brings equations `form = 0` to reduced row echelon form; `None` if they contradict.
fn eliminate(equations: Vec<Form>) -> Option<Vec<Form>> {
    let mut rows: Vec<Form> = Vec::new();
    for equation in equations {
        let reduced = rows.iter().fold(
            equation,
            |e, &row| if e & lowest(row) != 0 { e ^ row } else { e },
        );
        match reduced {
            0 => {}
            ONE => return None,
            _ => {
                rows.iter_mut()
                    .filter(|row| **row & lowest(reduced) != 0)
                    .for_each(|row| *row ^= reduced);
                rows.push(reduced);
            }
        }
    }
    Some(rows)
}

/// Forms that are zero in every solution.
fn linear_equations(circuit: &Circuit, unknown: &[usize], bytes: &[u8]) -> Vec<Form> {
    let pool = circuit.pool;
    let byte_forms = |slot: usize| -> Vec<Form> {
        match unknown.binary_search(&slot) {
            Ok(index) => (0..8).map(|bit| 1 << (8 * index + bit)).collect(),
            Err(_) => constant_forms(bytes[slot].into(), Width::W8),
        }
    };
    // For each gate that is linear, a form for each of its bits, lowest first.
    let mut forms: Vec<Option<Vec<Form>>> = Vec::with_capacity(circuit.len());
    for gate in &circuit.gates {
        let width = pool.width(gate.e);
        forms.push(match &gate.source {
            Source::Constant(value) => Some(constant_forms(*value, width)),
            Source::Member(slot, set) => look_up(
                |byte| set.contains(byte as u8).into(),
                &byte_forms(*slot),
                width,
            ),
            Source::Byte(slot, values) => {
                look_up(|byte| values[byte as usize], &byte_forms(*slot), width)
            }
            Source::Operands(operands) => match operands.map(|operand| forms[operand].as_deref()) {
                [Some(a), Some(b), Some(c)] => {
                    operator_forms(circuit, pool.node(gate.e), width, [a, b, c])
                }
                _ => None,
            },
        });
    }
    let mut equations = Vec::new();
    for &output in &circuit.outputs {
        let gate = &circuit.gates[output];
        if let Some(bit) = &forms[output] {
            equations.push(bit[0] ^ ONE);
        } else if let (Node::Binary(BinOp::Eq, ..), Source::Operands([a, b, _])) =
            (pool.node(gate.e), &gate.source)
            && let (Some(a), Some(b)) = (&forms[*a], &forms[*b])
        {
            equations.extend(a.iter().zip(b).map(|(a, b)| a ^ b));
        }
    }
    equations
}

fn constant_forms(value: u64, width: Width) -> Vec<Form> {
    (0..width.bits())
        .map(|bit| constant(value >> bit))
        .collect()
}

fn operator_forms(
    circuit: &Circuit,
    node: Node,
    width: Width,
    [a, b, c]: [&[Form]; 3],
) -> Option<Vec<Form>> {
    let bits = width.bits() as usize;
    let extended = |fill| {
        a.iter()
            .copied()
            .chain(std::iter::repeat(fill))
            .take(bits)
            .collect()
    };
    let pairs = a.iter().zip(b);
    match node {
        Node::Binary(BinOp::Xor, ..) => Some(pairs.map(|(x, y)| x ^ y).collect()),
        Node::Binary(BinOp::And, ..) => pairs.map(|(&x, &y)| product(x, y)).collect(),
        Node::Binary(BinOp::Or, ..) => pairs.map(|(&x, &y)| Some(x ^ y ^ product(x, y)?)).collect(),
        Node::Binary(BinOp::Mul, _, factor) => {
            let factor = circuit
                .pool
                .as_constant(factor)
                .filter(|f| f.is_power_of_two())?;
            let zeros = std::iter::repeat_n(0, factor.ilog2() as usize);
            Some(zeros.chain(a.iter().copied()).take(bits).collect())
        }
        Node::Unary(UnOp::Not, _) => Some(a.iter().map(|x| x ^ ONE).collect()),
        Node::Cast(CastOp::ZeroExtend, _) => Some(extended(0)),
        Node::Cast(CastOp::SignExtend, _) => Some(extended(a[a.len() - 1])),
        Node::Extract(_, low_bit) => Some(a[low_bit as usize..][..bits].to_vec()),
        Node::Concat(..) => Some([b, a].concat()),
        Node::Ite(..) => b
            .iter()
            .zip(c)
            .map(|(&x, &y)| Some(y ^ product(a[0], x ^ y)?))
            .collect(),
        Node::Table(table, _) => {
            let values = circuit.pool.table_values(table);
            look_up(
                |index| values.get(index as usize).copied().unwrap_or(0),
                a,
                width,
            )
        }
        _ => None,
    }
}

/// The `and` of two bits, if it is linear.
fn product(x: Form, y: Form) -> Option<Form> {
    match (x, y) {
        (0, _) | (_, 0) => Some(0),
        (ONE, other) | (other, ONE) => Some(other),
        _ => (x == y).then_some(x),
    }
}

/// The forms of `function(index)`, if the function is affine in the index bits that vary.
fn look_up(function: impl Fn(u64) -> u64, index: &[Form], width: Width) -> Option<Vec<Form>> {
    const MAX_INDEX_BITS: usize = 12;
    let base = (0..index.len())
        .filter(|&bit| index[bit] == ONE)
        .fold(0, |all, bit| all | 1 << bit);
    let varying: Vec<usize> = (0..index.len())
        .filter(|&bit| index[bit] & !ONE != 0)
        .collect();
    if varying.len() > MAX_INDEX_BITS {
        return None;
    }
    let origin = function(base);
    let columns: Vec<u64> = varying
        .iter()
        .map(|bit| function(base | 1 << bit) ^ origin)
        .collect();
    let (mut at, mut expected) = (base, origin);
    for count in 1_u32..1 << varying.len() {
        let flipped = count.trailing_zeros() as usize;
        (at, expected) = (at ^ 1 << varying[flipped], expected ^ columns[flipped]);
        if function(at) != expected {
            return None;
        }
    }
    let form = |bit: u32| {
        let terms = varying
            .iter()
            .zip(&columns)
            .filter(|(_, column)| *column >> bit & 1 == 1);
        terms.fold(constant(origin >> bit), |sum, (&source, _)| {
            sum ^ index[source]
        })
    };
    Some((0..width.bits()).map(form).collect())
}
