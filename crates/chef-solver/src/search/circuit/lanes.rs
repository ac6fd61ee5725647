//! Runs a circuit on many assignments side by side.

use std::ops::Range;

use chef_expr::{ByteSet, CastOp, Node, UnOp};

use super::{Circuit, LANES, Source, VALUE_WORK, slot_bit};

/// A gate takes this long for each assignment of a list.
const ROW_WORK: u64 = 2;

impl Circuit<'_> {
    /// The `candidates` for one byte that satisfy some conditions, all other bytes staying as
    /// they are assigned.
    pub(in crate::search) fn filter(
        &mut self,
        slot: usize,
        candidates: ByteSet,
        conditions: &[usize],
    ) -> ByteSet {
        let varying = self.prepare_lanes(slot, conditions);
        let mut remaining = candidates.iter();
        let mut accepted = ByteSet::EMPTY;
        while let Some(first) = remaining.next() {
            let mut bytes = [first; LANES];
            bytes[1..]
                .iter_mut()
                .zip(&mut remaining)
                .for_each(|(lane, byte)| *lane = byte);
            for &gate in &varying {
                self.run_lanes(gate, |_| bytes);
            }
            let mut all = [1; LANES];
            for &condition in conditions {
                let lanes = &self.lanes[self.outputs[condition]];
                all.iter_mut()
                    .zip(lanes)
                    .for_each(|(all, lane)| *all &= lane);
            }
            accepted |= (0..LANES)
                .filter(|&lane| all[lane] != 0)
                .map(|lane| bytes[lane])
                .collect();
            self.work += ((varying.len() + conditions.len()) * LANES) as u64;
        }
        accepted
    }

    /// One value of each byte for each class of values that the circuit cannot tell apart.
    pub(in crate::search) fn representatives(&mut self, domains: &[ByteSet]) -> Vec<ByteSet> {
        let mut inputs = vec![Vec::new(); domains.len()];
        for gate in &self.gates {
            if let Source::Member(slot, _) | Source::Byte(slot, _) = gate.source {
                inputs[slot].push(&gate.source);
                self.work += 4 * VALUE_WORK * domains[slot].len() as u64;
            }
        }
        let reduce = |(sources, domain): (&Vec<&Source>, &ByteSet)| {
            let values = |byte: u8| {
                sources.iter().map(move |source| match source {
                    Source::Member(_, set) => set.contains(byte).into(),
                    Source::Byte(_, values) => values[usize::from(byte)],
                    Source::Constant(_) | Source::Operands(_) => 0,
                })
            };
            let mut bytes: Vec<u8> = domain.iter().collect();
            bytes.sort_by(|&a, &b| values(a).cmp(values(b)));
            bytes.dedup_by(|a, b| values(*a).eq(values(*b)));
            bytes.into_iter().collect()
        };
        inputs.iter().zip(domains).map(reduce).collect()
    }

    /// The most that [`Circuit::sift`] takes for one assignment.
    pub(in crate::search) fn row_work(&self) -> u64 {
        ROW_WORK * self.gates.len() as u64
    }

    /// Those of some assignments, of `size` bytes each, that satisfy some conditions.
    pub(in crate::search) fn sift(
        &mut self,
        rows: &[u8],
        size: usize,
        conditions: Range<usize>,
    ) -> Vec<u8> {
        self.lanes.resize(self.gates.len(), [0; LANES]);
        let outputs = self.outputs[conditions].to_vec();
        let mut is_needed = vec![false; self.gates.len()];
        outputs.iter().for_each(|&gate| is_needed[gate] = true);
        for (index, gate) in self.gates.iter().enumerate().rev() {
            if let (true, Source::Operands(operands)) = (is_needed[index], &gate.source) {
                operands.iter().for_each(|&gate| is_needed[gate] = true);
            }
        }
        let needed: Vec<usize> = (0..self.len()).filter(|&gate| is_needed[gate]).collect();
        self.work += 4 * self.gates.len() as u64;

        let mut kept = Vec::new();
        for batch in rows.chunks(LANES * size) {
            let byte = |lane: usize, slot: usize| *batch.get(lane * size + slot).unwrap_or(&0);
            for &gate in &needed {
                self.run_lanes(gate, |slot| std::array::from_fn(|lane| byte(lane, slot)));
            }
            for (lane, row) in batch.chunks(size).enumerate() {
                if outputs.iter().all(|&gate| self.lanes[gate][lane] != 0) {
                    kept.extend_from_slice(row);
                }
            }
            self.work += ROW_WORK * (needed.len() * LANES) as u64;
        }
        kept
    }

    /// Runs every gate on up to [`LANES`] assignments, of `size` bytes each.
    pub(in crate::search) fn run_rows(&mut self, rows: &[u8], size: usize) {
        self.lanes.resize(self.gates.len(), [0; LANES]);
        let byte = |lane: usize, slot: usize| *rows.get(lane * size + slot).unwrap_or(&0);
        for gate in 0..self.len() {
            self.run_lanes(gate, |slot| std::array::from_fn(|lane| byte(lane, slot)));
        }
        self.work += self.row_work() * LANES as u64 + rows.len() as u64;
    }

    /// A gate's value under one of the assignments of [`Circuit::run_rows`].
    pub(in crate::search) fn lane(&self, gate: usize, lane: usize) -> u64 {
        self.lanes[gate][lane]
    }

    /// Fills the lanes of the needed gates that stay fixed, and lists those that vary.
    fn prepare_lanes(&mut self, slot: usize, conditions: &[usize]) -> Vec<usize> {
        self.lanes.resize(self.gates.len(), [0; LANES]);
        self.work += 2 * self.gates.len() as u64;
        let mut is_needed = vec![false; self.gates.len()];
        conditions
            .iter()
            .for_each(|&condition| is_needed[self.outputs[condition]] = true);
        let mut varying = Vec::new();
        for (index, gate) in self.gates.iter().enumerate().rev() {
            if !is_needed[index] {
                continue;
            }
            match gate.source {
                Source::Member(own, _) | Source::Byte(own, _) if own == slot => varying.push(index),
                Source::Operands(operands) if gate.depends & slot_bit(slot) != 0 => {
                    operands
                        .iter()
                        .for_each(|&operand| is_needed[operand] = true);
                    varying.push(index);
                }
                _ => self.lanes[index].fill(self.values[index]),
            }
        }
        varying.reverse();
        varying
    }

    fn run_lanes(&mut self, index: usize, bytes_of: impl Fn(usize) -> [u8; LANES]) {
        let (pool, gate) = (self.pool, &self.gates[index]);
        self.lanes[index] = match &gate.source {
            Source::Constant(value) => [*value; LANES],
            Source::Member(slot, set) => bytes_of(*slot).map(|byte| set.contains(byte).into()),
            Source::Byte(slot, values) => bytes_of(*slot).map(|byte| values[usize::from(byte)]),
            Source::Operands(operands) => {
                let (a, b) = (&self.lanes[operands[0]], &self.lanes[operands[1]]);
                let (node, width) = (pool.node(gate.e), pool.width(gate.e));
                match node {
                    Node::Binary(op, left, _) => op.apply_each(pool.width(left), a, b),
                    Node::Cast(CastOp::ZeroExtend, _) => *a,
                    Node::Cast(op, from) => {
                        let from = pool.width(from);
                        a.map(|value| op.apply(from, width, value))
                    }
                    Node::Unary(UnOp::Not, _) => a.map(|value| !value & width.mask()),
                    Node::Ite(..) => {
                        let c = &self.lanes[operands[2]];
                        std::array::from_fn(|lane| if a[lane] == 0 { c[lane] } else { b[lane] })
                    }
                    Node::Extract(_, low_bit) => a.map(|value| value >> low_bit & width.mask()),
                    Node::Concat(_, low) => {
                        let shift = pool.width(low).bits();
                        std::array::from_fn(|lane| a[lane] << shift | b[lane])
                    }
                    _ => std::array::from_fn(|lane| {
                        pool.apply(node, width, |e| self.lanes[self.gate_of(operands, e)][lane])
                    }),
                }
            }
        };
    }
}
