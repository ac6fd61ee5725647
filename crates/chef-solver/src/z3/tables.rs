//! Table reads as circuits, in the smallest of three forms:
//!
//! - an exclusive or of one column for each index bit, as in a CRC table;
//! - a multiple of the index plus a decision tree, as in a table of digits or of lower case;
//! - a decision tree on the index bits, in which runs and repeats share their nodes.

use chef_expr::Width;

use super::context::{Context, Term};

impl Context {
    pub fn table(&self, values: &[u64], width: Width, index: Term, index_width: Width) -> Term {
        let api = &self.api;
        let needed_bits = values
            .len()
            .next_power_of_two()
            .ilog2()
            .clamp(1, index_width.bits());
        let entries: Vec<u64> = (0..1 << needed_bits)
            .map(|index| values.get(index).copied().unwrap_or(0))
            .collect();
        let bits: Vec<Term> = (0..needed_bits).map(|bit| self.bit(index, bit)).collect();

        let entry = if is_affine_in_bits(&entries) {
            self.xor_of_columns(&entries, width, &bits)
        } else if let Some((slope, offsets)) = without_slope(&entries, width) {
            let index = self.extract(self.extend(api.mk_zero_ext, index, 64), 0, width.bits());
            let scaled = self.binary(api.mk_bvmul, index, self.number(width.bits(), slope));
            self.binary(
                api.mk_bvadd,
                scaled,
                self.decision_tree(&offsets, width, &bits),
            )
        } else {
            self.decision_tree(&entries, width, &bits)
        };
        if needed_bits == index_width.bits() {
            return entry;
        }
        let end = self.number(index_width.bits(), 1 << needed_bits);
        self.ite(
            self.binary(api.mk_bvult, index, end),
            entry,
            self.number(width.bits(), 0),
        )
    }

    fn xor_of_columns(&self, entries: &[u64], width: Width, bits: &[Term]) -> Term {
        let number = |value| self.number(width.bits(), value);
        bits.iter()
            .enumerate()
            .fold(number(entries[0]), |sum, (position, &bit)| {
                let column = self.ite(bit, number(entries[1 << position] ^ entries[0]), number(0));
                self.binary(self.api.mk_bvxor, sum, column)
            })
    }

    fn decision_tree(&self, entries: &[u64], width: Width, bits: &[Term]) -> Term {
        match bits.split_last() {
            Some((&top, rest)) if entries.iter().any(|&entry| entry != entries[0]) => {
                let (clear, set) = entries.split_at(entries.len() / 2);
                self.ite(
                    top,
                    self.decision_tree(set, width, rest),
                    self.decision_tree(clear, width, rest),
                )
            }
            _ => self.number(width.bits(), entries[0]),
        }
    }
}

fn is_affine_in_bits(entries: &[u64]) -> bool {
    (1..entries.len()).all(|index| {
        let lowest = index & index.wrapping_neg();
        entries[index] == entries[index ^ lowest] ^ entries[lowest] ^ entries[0]
    })
}

/// The step between most neighbours, if it is not zero, and the entries less that slope.
fn without_slope(entries: &[u64], width: Width) -> Option<(u64, Vec<u64>)> {
    let mut steps: Vec<u64> = entries
        .windows(2)
        .map(|pair| pair[1].wrapping_sub(pair[0]) & width.mask())
        .collect();
    steps.sort_unstable();
    let slope = steps[steps.len() / 2];
    let is_majority = steps.iter().filter(|&&step| step == slope).count() > steps.len() / 2;
    let offset =
        |(&entry, index): (&u64, u64)| entry.wrapping_sub(slope.wrapping_mul(index)) & width.mask();
    (slope != 0 && is_majority).then(|| (slope, entries.iter().zip(0..).map(offset).collect()))
}
