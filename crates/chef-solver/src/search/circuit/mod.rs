//! A problem's conditions as a straight-line program, for evaluation under many assignments.
//!
//! Expressions over one byte are the inputs, as tables. Each evaluation redoes only the gates
//! that depend on a byte which has changed.

mod lanes;

use chef_expr::{BinOp, ByteSet, ByteValues, CastOp, Expr, Facts, Node, Pool, Support, Width};

use crate::slicing::{Problem, many_byte_cone};

/// How many values of a byte are tried side by side.
pub(super) const LANES: usize = 32;
/// The work of visiting a gate, in units of one lane of one gate.
const VALUE_WORK: u64 = 8;
const FACTS_WORK: u64 = 60;
const BUILD_WORK: u64 = 80;
/// From this many entries on, a table is the bulk of what Z3 would have to encode.
const LARGE_TABLE: usize = 4097;

pub(super) enum Source {
    Constant(u64),
    Member(usize, ByteSet),
    Byte(usize, ByteValues),
    /// The gates of the node's operands; the last is repeated to make three.
    Operands([usize; 3]),
}

pub(super) struct Gate {
    pub e: Expr,
    pub source: Source,
    /// The [`slot_bit`] of each byte that the gate depends on.
    depends: u64,
}

fn slot_bit(slot: usize) -> u64 {
    1 << (slot % 64)
}

pub(crate) struct Circuit<'a> {
    pub(super) pool: &'a Pool,
    pub(super) gates: Vec<Gate>,
    /// The gate of each condition.
    pub(super) outputs: Vec<usize>,
    /// The work done so far.
    pub(super) work: u64,
    bytes: Vec<u8>,
    values: Vec<u64>,
    domains: Vec<ByteSet>,
    facts: Vec<Facts>,
    lanes: Vec<[u64; LANES]>,
}

impl<'a> Circuit<'a> {
    pub fn new(pool: &'a Pool, problem: &Problem) -> Circuit<'a> {
        let cone = many_byte_cone(pool, &problem.conditions);
        let position = |e: Expr| cone.partition_point(|&other| other < e);
        let mut gates: Vec<Gate> = Vec::with_capacity(cone.len());
        for &e in &cone {
            let (source, depends) = match (pool.node(e), pool.support(e)) {
                (Node::Constant(value), _) => (Source::Constant(value), 0),
                (node, Support::One(var)) => {
                    let slot = problem.slot(var);
                    let source = match node {
                        Node::Member(_, set) => Source::Member(slot, pool.set(set)),
                        _ => Source::Byte(slot, pool.byte_values(e)),
                    };
                    (source, slot_bit(slot))
                }
                (node, _) => {
                    let mut operands = [0; 3];
                    for (index, operand) in node.operands().enumerate() {
                        operands[index..].fill(position(operand));
                    }
                    let depends = operands
                        .iter()
                        .fold(0, |all, &gate| all | gates[gate].depends);
                    (Source::Operands(operands), depends)
                }
            };
            gates.push(Gate { e, source, depends });
        }
        Circuit {
            pool,
            outputs: problem.conditions.iter().map(|&e| position(e)).collect(),
            work: BUILD_WORK * gates.len() as u64,
            bytes: Vec::new(),
            values: cone
                .iter()
                .map(|&e| pool.as_constant(e).unwrap_or(0))
                .collect(),
            domains: Vec::new(),
            facts: cone.iter().map(|&e| pool.facts(e)).collect(),
            lanes: Vec::new(),
            gates,
        }
    }

    pub fn len(&self) -> usize {
        self.gates.len()
    }

    pub fn has_floats(&self) -> bool {
        self.gates.iter().any(|gate| match self.pool.node(gate.e) {
            Node::Binary(op, ..) => op.is_on_floats(),
            Node::Cast(op, _) => !matches!(op, CastOp::ZeroExtend | CastOp::SignExtend),
            _ => false,
        })
    }

    /// Sets the assignment that `holds` and `filter` refer to.
    pub(super) fn assign(&mut self, bytes: &[u8]) {
        let changed = update(&mut self.bytes, bytes);
        self.work += (self.gates.len() + bytes.len()) as u64;
        for (index, gate) in self.gates.iter().enumerate() {
            if gate.depends & changed == 0 {
                continue;
            }
            self.work += VALUE_WORK;
            self.values[index] = match &gate.source {
                Source::Constant(value) => *value,
                Source::Member(slot, set) => set.contains(bytes[*slot]).into(),
                Source::Byte(slot, values) => values[usize::from(bytes[*slot])],
                Source::Operands(operands) => {
                    let (node, width) = (self.pool.node(gate.e), self.pool.width(gate.e));
                    self.pool
                        .apply(node, width, |e| self.values[self.gate_of(operands, e)])
                }
            };
        }
    }

    #[inline]
    pub(super) fn gate_of(&self, &[a, b, c]: &[usize; 3], operand: Expr) -> usize {
        [a, b]
            .into_iter()
            .find(|&gate| self.gates[gate].e == operand)
            .unwrap_or(c)
    }

    pub(super) fn holds(&self, condition: usize) -> bool {
        self.values[self.outputs[condition]] != 0
    }

    /// The facts of a gate over one byte, which is in `domain`.
    pub(super) fn input_facts(&self, gate: usize, domain: ByteSet) -> Facts {
        match self.gates[gate].source {
            Source::Member(_, set) if (domain & set).is_empty() => Facts::constant(Width::BOOL, 0),
            Source::Member(_, set) if domain.is_subset(&set) => Facts::constant(Width::BOOL, 1),
            Source::Member(..) => Facts::unknown(Width::BOOL),
            _ => self.pool.facts_over(self.gates[gate].e, domain),
        }
    }

    /// Whether intervals show that some condition fails everywhere within `domains`.
    pub(super) fn refutes(&mut self, domains: &[ByteSet]) -> bool {
        let changed = update(&mut self.domains, domains);
        for (index, gate) in self.gates.iter().enumerate() {
            if gate.depends & changed == 0 {
                continue;
            }
            self.work += FACTS_WORK;
            let width = self.pool.width(gate.e);
            self.facts[index] = match &gate.source {
                Source::Constant(value) => Facts::constant(width, *value),
                Source::Member(slot, _) | Source::Byte(slot, _) => {
                    self.input_facts(index, domains[*slot])
                }
                Source::Operands(operands) => {
                    let of = |e| self.facts[self.gate_of(operands, e)];
                    Facts::of_node(self.pool, self.pool.node(gate.e), width, of)
                }
            };
        }
        self.outputs
            .iter()
            .any(|&gate| self.facts[gate].value() == Some(0))
    }

    /// About the number of one-bit adders in the circuit, which Z3 builds before its resource
    /// limit has much say.
    pub fn encoded_size(&self) -> u64 {
        let size = |gate: &Gate| {
            let bits = u64::from(self.pool.width(gate.e).bits());
            if let Node::Table(table, _) = self.pool.node(gate.e)
                && let entries @ LARGE_TABLE.. = self.pool.table_values(table).len()
            {
                return bits * entries as u64;
            }
            let Node::Binary(op, _, b) = self.pool.node(gate.e) else {
                return bits;
            };
            bits * match op {
                BinOp::Mul => (self.pool.facts(b).possible().count_ones()).into(),
                BinOp::UMulHigh | BinOp::SMulHigh => 2 * bits,
                BinOp::UDiv | BinOp::URem | BinOp::SDiv | BinOp::SRem => 2 * bits,
                _ if op.is_float_arithmetic() => 8 * bits,
                _ => 1,
            }
        };
        self.gates.iter().map(size).sum()
    }
}

/// Overwrites `old`, and returns the slot bits of the items that differed.
fn update<T: Copy + PartialEq>(old: &mut Vec<T>, new: &[T]) -> u64 {
    let differs = |&slot: &usize| old.get(slot) != Some(&new[slot]);
    let changed = (0..new.len())
        .filter(differs)
        .fold(0, |all, slot| all | slot_bit(slot));
    new.clone_into(old);
    changed
}
