//! A search by evaluation, for floats and for arithmetic that intervals say little about. It takes
//! steps of every size in the numbers that the bytes make up, and keeps those that bring the failing
//! comparisons nearer to holding. It can find a solution, but never that there is none.

mod distance;
mod numbers;
mod taming;

use chef_expr::{ByteSet, Width, mix};

use super::circuit::{Circuit, LANES, Source};
pub(super) use distance::Ranking;
use numbers::Number;
pub(super) use numbers::numbers;
pub(super) use taming::tame;

struct Descent<'a, 'pool> {
    circuit: &'a mut Circuit<'pool>,
    /// The values that each byte may have, ascending.
    choices: Vec<Vec<u8>>,
    numbers: &'a [Number],
    /// The circuit's own, which are often near a solution.
    constants: Vec<u64>,
    ranking: Ranking,
    bytes: Vec<u8>,
    distance: u64,
    random: u64,
    limit: u64,
}

/// The assignment that it ends at, and whether that is a solution. Without a solution, it is the
/// nearest by the first of the `rankings`.
pub(super) fn solve(
    circuit: &mut Circuit,
    numbers: &[Number],
    domains: &[ByteSet],
    start: &[u8],
    rankings: &[Ranking],
    limit: u64,
) -> (Vec<u8>, bool) {
    let constants = circuit.gates.iter().filter_map(|gate| match gate.source {
        Source::Constant(value) if circuit.pool.width(gate.e) > Width::W8 => Some(value),
        _ => None,
    });
    let mut descent = Descent {
        constants: constants.chain([0]).collect(),
        // Another try at a like problem goes other ways.
        random: (start.iter()).fold(limit, |seed, &byte| mix(seed, byte.into())),
        circuit,
        choices: domains.iter().map(|set| set.iter().collect()).collect(),
        numbers,
        ranking: Ranking::FirstFailure,
        bytes: start.to_vec(),
        distance: u64::MAX,
        limit,
    };
    let mut nearest = (u64::MAX, start.to_vec());
    for (round, &ranking) in rankings.iter().cycle().enumerate() {
        descent.ranking = ranking;
        descent.distance = u64::MAX;
        let starts = match round {
            _ if round < rankings.len() => start.to_vec(),
            _ => (0..LANES).flat_map(|_| descent.jump(start)).collect(),
        };
        descent.take_best(&starts);
        descent.descend();
        if descent.distance == 0 || ranking == rankings[0] && descent.distance < nearest.0 {
            nearest = (descent.distance, descent.bytes.clone());
        }
        if descent.is_over() || numbers.is_empty() {
            break;
        }
    }
    (nearest.1, nearest.0 == 0)
}

impl Descent<'_, '_> {
    fn is_over(&self) -> bool {
        self.distance == 0 || self.circuit.work > self.limit
    }

    /// Goes on until no step helps. Large steps come first, so a solution has few digits.
    fn descend(&mut self) {
        loop {
            let before = self.distance;
            for number in self.numbers {
                for steps in number.steps(&self.choices).chunks(LANES) {
                    while !self.is_over() {
                        let mut rows = self.bytes.repeat(steps.len());
                        for (row, &step) in rows.chunks_mut(self.bytes.len()).zip(steps) {
                            number.take(step, &self.choices, row);
                        }
                        if !self.take_best(&rows) {
                            break;
                        }
                    }
                }
            }
            if self.distance == before {
                return;
            }
        }
    }

    /// Moves to the nearest of some assignments, and says whether that is nearer than before.
    fn take_best(&mut self, rows: &[u8]) -> bool {
        let size = self.bytes.len();
        self.circuit.run_rows(rows, size);
        let before = self.distance;
        for (lane, row) in rows.chunks(size).enumerate() {
            let distance = self.ranking.distance(self.circuit, lane);
            if distance < self.distance {
                self.distance = distance;
                self.bytes.copy_from_slice(row);
            }
        }
        self.distance < before
    }

    fn draw(&mut self, bound: usize) -> usize {
        self.random = mix(self.random, 1);
        (self.random >> 16) as usize % bound
    }

    /// `start` with other values for some of its numbers.
    fn jump(&mut self, start: &[u8]) -> Vec<u8> {
        let (mut row, numbers) = (start.to_vec(), self.numbers);
        for _ in 0..=self.draw(numbers.len()) {
            let number = &numbers[self.draw(numbers.len())];
            let wish = self.likely_word().to_le_bytes();
            let is_wished = self.draw(4) != 0;
            for &(slot, place) in &number.digits {
                let wished = place
                    .and_then(|place| wish.get(place))
                    .filter(|_| is_wished);
                let any = self.draw(self.choices[slot].len());
                let choices = &self.choices[slot];
                let at = wished.and_then(|byte| choices.binary_search(byte).ok());
                row[slot] = choices[at.unwrap_or(any)];
            }
        }
        row
    }

    /// Random bits make a float that is huge or tiny, and an integer that is huge.
    fn likely_word(&mut self) -> u64 {
        let at = self.draw(self.constants.len());
        let (constant, bits) = (self.constants[at], 1 + self.draw(24));
        let small = self.draw(1 << bits) as i64 * [1, 1, -1][self.draw(3)];
        match self.draw(6) {
            0 => constant,
            1 => (constant as i64 as f64).to_bits(),
            2 => small as u64,
            3 => (small as f64).to_bits(),
            4 => (small as f64 / (1 << self.draw(24)) as f64).to_bits(),
            _ => (small as f64 / 10_f64.powi(self.draw(8) as i32)).to_bits(),
        }
    }
}
