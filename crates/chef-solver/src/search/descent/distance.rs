//! How far an assignment is from a solution, on a scale of logarithms. Zero is a solution.

use chef_expr::{BinOp, Node, UnOp, Width};

use super::super::circuit::{Circuit, Source};

/// One bit of a difference, in the units of a distance.
const BIT: u64 = 1 << 32;
/// What a failing comparison adds, however near it is.
const FAILURE: u64 = 4 * BIT;
/// Above the distance of any one condition.
const CONDITION: u64 = 1 << 44;
/// How many gates are looked at for one condition.
const MOST_VISITS: u64 = 100;
const VISIT_WORK: u64 = 6;

#[derive(Clone, Copy, PartialEq)]
pub(in crate::search) enum Ranking {
    /// How far the program gets along the path, and then how near it is to getting further.
    FirstFailure,
    /// This lets a step break one condition for the sake of another.
    AllFailures,
    /// The newest condition first, and then the others without giving it up.
    LastFailure,
}

impl Ranking {
    pub const ALL: [Ranking; 3] = [Self::FirstFailure, Self::LastFailure, Self::AllFailures];

    /// Of one of the assignments that the circuit has just run.
    pub fn distance(self, circuit: &mut Circuit, lane: usize) -> u64 {
        let (mut total, mut work) = (0, circuit.outputs.len() as u64);
        let conditions = circuit.outputs.len();
        for passed in 0..conditions {
            let gate = match self {
                Ranking::LastFailure => circuit.outputs[conditions - 1 - passed],
                _ => circuit.outputs[passed],
            };
            if circuit.lane(gate, lane) != 0 {
                continue;
            }
            let mut walk = Walk {
                circuit,
                lane,
                visits: 0,
            };
            total += walk.distance(gate, true);
            work += walk.visits * VISIT_WORK;
            if self != Ranking::AllFailures {
                total += (conditions - passed) as u64 * CONDITION;
                break;
            }
        }
        circuit.work += work;
        total
    }
}

struct Walk<'a, 'pool> {
    circuit: &'a Circuit<'pool>,
    lane: usize,
    visits: u64,
}

impl Walk<'_, '_> {
    /// Of a one-bit gate from having the `wanted` value.
    fn distance(&mut self, gate: usize, wanted: bool) -> u64 {
        let circuit = self.circuit;
        let lane = self.lane;
        let value = |gate| circuit.lane(gate, lane);
        if (value(gate) != 0) == wanted {
            return 0;
        }
        self.visits += 1;
        let Source::Operands([a, b, c]) = circuit.gates[gate].source else {
            return FAILURE;
        };
        match circuit.pool.node(circuit.gates[gate].e) {
            _ if self.visits > MOST_VISITS => FAILURE,
            Node::Unary(UnOp::Not, _) => self.distance(a, !wanted),
            Node::Ite(..) => self.distance(if value(a) != 0 { b } else { c }, wanted),
            Node::Binary(op @ (BinOp::And | BinOp::Or), ..) => {
                let (left, right) = (self.distance(a, wanted), self.distance(b, wanted));
                match (op == BinOp::And) == wanted {
                    true => left + right,
                    false => left.min(right),
                }
            }
            Node::Binary(op, operand, _) if op.is_comparison() => {
                FAILURE + logarithm(gap(op, circuit.pool.width(operand), value(a), value(b)))
            }
            _ => FAILURE,
        }
    }
}

/// How many values lie between the operands of a comparison.
fn gap(op: BinOp, width: Width, a: u64, b: u64) -> u64 {
    let among_floats = |bits: u64| match bits & width.sign_bit() {
        0 => bits as i64,
        sign => -((bits ^ sign) as i64),
    };
    match op {
        BinOp::FUnordered => 0,
        BinOp::FEq | BinOp::FLt if BinOp::FUnordered.apply(width, a, b) != 0 => u64::MAX,
        BinOp::FEq | BinOp::FLt => among_floats(a).abs_diff(among_floats(b)),
        BinOp::SLt => width.signed(a).abs_diff(width.signed(b)),
        _ => width
            .signed(a.wrapping_sub(b) & width.mask())
            .unsigned_abs(),
    }
}

/// A float's bits are its logarithm, nearly.
fn logarithm(gap: u64) -> u64 {
    ((gap as f64 + 1.0).to_bits() - 1_f64.to_bits()) >> 20
}
