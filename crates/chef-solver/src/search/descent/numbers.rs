//! Guesses which bytes are the digits of one number. A wrong guess only makes the search slower.

use chef_expr::{ByteSet, Node};

use super::super::circuit::{Circuit, Source};

/// Free bytes, each a digit that runs through its value set.
pub(in crate::search) struct Number {
    /// The least significant first: its slot, and its place if the number is a word in memory.
    pub(super) digits: Vec<(usize, Option<usize>)>,
}

/// What to add to which digit.
pub(super) type Step = (usize, isize);

/// The words that the circuit joins. The bytes that are in none make one more number, in the order
/// of their `influence`, as the digits of a numeral do.
pub(in crate::search) fn numbers(
    circuit: &Circuit,
    domains: &[ByteSet],
    influence: &[f64],
) -> Vec<Number> {
    let is_free = |slot: usize| domains[slot].len() > 1;
    let (slots, is_joined) = (
        Vec::from_iter(0..domains.len()),
        joins(circuit, domains.len()),
    );
    let (mut numbers, mut loose) = (Vec::new(), Vec::new());
    for word in slots.chunk_by(|&low, _| is_joined[low]) {
        let free = word.iter().copied().filter(|&slot| is_free(slot));
        match word.len() {
            1 => loose.extend(free),
            _ => numbers.push(free.map(|slot| (slot, Some(slot - word[0]))).collect()),
        }
    }
    loose.sort_by(|&a, &b| influence[a].total_cmp(&influence[b]).then(b.cmp(&a)));
    numbers.push(Vec::from_iter(loose.into_iter().map(|slot| (slot, None))));
    let numbers = numbers.into_iter().filter(|digits| !digits.is_empty());
    numbers.map(|digits| Number { digits }).collect()
}

/// By slot: whether the next one is put right above it somewhere.
fn joins(circuit: &Circuit, slots: usize) -> Vec<bool> {
    let mut is_joined = vec![false; slots];
    // By gate: its lowest and its highest slot.
    let mut spans: Vec<(usize, usize)> = Vec::with_capacity(circuit.len());
    for gate in &circuit.gates {
        spans.push(match &gate.source {
            Source::Constant(_) => (usize::MAX, 0),
            Source::Member(slot, _) | Source::Byte(slot, _) => (*slot, *slot),
            Source::Operands(operands) => {
                let [high, low, third] = operands.map(|operand| spans[operand]);
                let is_concat = matches!(circuit.pool.node(gate.e), Node::Concat(..));
                if is_concat && low.0 <= low.1 && low.1 + 1 == high.0 {
                    is_joined[low.1] = true;
                }
                (
                    high.0.min(low.0).min(third.0),
                    high.1.max(low.1).max(third.1),
                )
            }
        });
    }
    is_joined
}

impl Number {
    /// Every power of two in every digit, both ways, the largest first.
    pub(super) fn steps(&self, choices: &[Vec<u8>]) -> Vec<Step> {
        let mut steps = Vec::new();
        for (digit, &(slot, _)) in self.digits.iter().enumerate().rev() {
            for power in (0..=(choices[slot].len() - 1).ilog2()).rev() {
                steps.extend([(digit, 1 << power), (digit, -1 << power)]);
            }
        }
        steps
    }

    /// Carries upwards, and wraps around as a machine's integers do.
    pub(super) fn take(&self, (digit, mut carry): Step, choices: &[Vec<u8>], bytes: &mut [u8]) {
        for &(slot, _) in &self.digits[digit..] {
            let (choices, base) = (&choices[slot], choices[slot].len() as isize);
            let sum = choices.partition_point(|&byte| byte < bytes[slot]) as isize + carry;
            bytes[slot] = choices[sum.rem_euclid(base) as usize];
            carry = sum.div_euclid(base);
            if carry == 0 {
                break;
            }
        }
    }
}
