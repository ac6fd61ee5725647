//! SSE4.2's comparisons of strings, and its checksum.

use super::{Flow, Lifter};
use crate::{Condition, Slot, Temp, Terminator};
use chef_expr::{BinOp, UnOp, Width};
use iced_x86::Mnemonic;

/// The bits of the immediate, beside the two that choose the comparison.
const WIDE: u8 = 1;
const SIGNED: u8 = 2;
const NEGATED: u8 = 0x10;
const ONLY_WHERE_VALID: u8 = 0x20;
const LAST_OR_EXPANDED: u8 = 0x40;

/// CRC-32C, with its bits reversed.
const POLYNOMIAL: u64 = 0x82f6_3b78;

#[derive(Clone, Copy)]
struct Character {
    value: Temp,
    /// Whether it comes before the end of its string.
    valid: Temp,
}

impl Lifter {
    pub(super) fn text(&mut self) -> Option<Flow> {
        use Mnemonic::*;
        let (length_width, gives_index) = match self.insn.mnemonic() {
            Pcmpistri => (None, true),
            Pcmpistrm => (None, false),
            Pcmpestri => (Some(Width::W32), true),
            Pcmpestrm => (Some(Width::W32), false),
            Pcmpestri64 => (Some(Width::W64), true),
            Pcmpestrm64 => (Some(Width::W64), false),
            Crc32 => {
                self.checksum();
                return Some(Flow::Next);
            }
            _ => return None,
        };
        self.compare_strings(length_width, gives_index);
        // A block full of these would have more operations than a `Temp` can number.
        Some(Flow::End(Terminator::Jump(self.insn.next_ip())))
    }

    fn has_option(&self, bit: u8) -> bool {
        self.insn.immediate8() & bit != 0
    }

    fn compare_strings(&mut self, length_width: Option<Width>, gives_index: bool) {
        let [pattern, text] = [(0, Slot::RAX), (1, Slot::RDX)].map(|(operand, slot)| {
            let length = length_width.map(|width| self.get(slot, width));
            self.characters(operand, length)
        });
        let mut matches: Vec<_> = (0..text.len())
            .map(|index| self.matches_at(&pattern, &text, index))
            .collect();
        if self.has_option(NEGATED) {
            for (holds, character) in matches.iter_mut().zip(&text) {
                *holds = match self.has_option(ONLY_WHERE_VALID) {
                    true => self.op(BinOp::Xor, *holds, character.valid),
                    false => self.not(*holds),
                };
            }
        }
        let mask = self.join(&matches);
        if gives_index {
            let index = self.index_of_match(mask);
            self.put(Slot::RCX, index);
        } else {
            let lanes = match self.has_option(LAST_OR_EXPANDED) {
                true => {
                    let lane = self.width(text[0].value);
                    matches
                        .iter()
                        .map(|&holds| self.sign_extend(holds, lane))
                        .collect()
                }
                false => vec![mask],
            };
            for (half, word) in self.vector_of(&lanes).into_iter().enumerate() {
                self.put(Slot::xmm(0, half), word);
            }
        }
        let (none, last) = (self.op_with(BinOp::Eq, mask, 0), text.len() - 1);
        let flags = [
            (Condition::Carry, self.not(none)),
            (Condition::Zero, self.not(text[last].valid)),
            (Condition::Sign, self.not(pattern[last].valid)),
            (Condition::Overflow, matches[0]),
        ];
        self.set_only_flags(&flags);
    }

    /// A string ends at the magnitude of `length`, or with none at its first zero.
    fn characters(&mut self, operand: u32, length: Option<Temp>) -> Vec<Character> {
        let lane = if self.has_option(WIDE) {
            Width::W16
        } else {
            Width::W8
        };
        let length = length.map(|length| self.absolute(length));
        let mut ended = self.number(Width::BOOL, 0);
        let values = (0..).zip(self.read_lanes(operand, lane));
        let characters = values.map(|(index, value)| {
            ended = match length {
                Some(length) => self.op_with(BinOp::ULt, length, index + 1),
                None => {
                    let is_zero = self.op_with(BinOp::Eq, value, 0);
                    self.op(BinOp::Or, ended, is_zero)
                }
            };
            Character {
                value,
                valid: self.not(ended),
            }
        });
        characters.collect()
    }

    fn matches_at(&mut self, pattern: &[Character], text: &[Character], index: usize) -> Temp {
        let character = text[index];
        let (op, terms): (_, Vec<_>) = match self.insn.immediate8() >> 2 & 3 {
            // It is one of a set.
            0 => (
                BinOp::Or,
                pattern
                    .iter()
                    .map(|&member| self.are_equal(member, character))
                    .collect(),
            ),
            // It is in one of some ranges.
            1 => (
                BinOp::Or,
                pattern
                    .chunks(2)
                    .map(|range| self.is_within(range, character))
                    .collect(),
            ),
            // The strings are alike here.
            2 => {
                let either = self.op(BinOp::Or, pattern[index].valid, character.valid);
                (
                    BinOp::Or,
                    vec![self.not(either), self.are_equal(pattern[index], character)],
                )
            }
            // The pattern starts here.
            _ => {
                let fits = pattern.iter().zip(&text[index..]).map(|(&wanted, &found)| {
                    let (ended, equal) = (self.not(wanted.valid), self.are_equal(wanted, found));
                    self.op(BinOp::Or, ended, equal)
                });
                (BinOp::And, fits.collect())
            }
        };
        self.combine(op, &terms)
    }

    fn combine(&mut self, op: BinOp, terms: &[Temp]) -> Temp {
        terms[1..]
            .iter()
            .fold(terms[0], |all, &term| self.op(op, all, term))
    }

    fn are_equal(&mut self, a: Character, b: Character) -> Temp {
        let equal = self.op(BinOp::Eq, a.value, b.value);
        self.combine(BinOp::And, &[equal, a.valid, b.valid])
    }

    fn is_within(&mut self, range: &[Character], character: Character) -> Temp {
        let less = if self.has_option(SIGNED) {
            BinOp::SLt
        } else {
            BinOp::ULt
        };
        let under = self.op(less, character.value, range[0].value);
        let over = self.op(less, range[1].value, character.value);
        let outside = self.op(BinOp::Or, under, over);
        let inside = self.not(outside);
        self.combine(BinOp::And, &[inside, range[1].valid, character.valid])
    }

    /// The number of lanes, if none matches.
    fn index_of_match(&mut self, mask: Temp) -> Temp {
        let first = self.apply(UnOp::TrailingZeros, mask);
        if !self.has_option(LAST_OR_EXPANDED) {
            return first;
        }
        let (leading, top) = (
            self.apply(UnOp::LeadingZeros, mask),
            self.width(mask).bits() - 1,
        );
        let (last, none) = (
            self.op_with(BinOp::Xor, leading, top.into()),
            self.op_with(BinOp::Eq, mask, 0),
        );
        self.choose(none, first, last)
    }

    fn checksum(&mut self) {
        let (sum, data) = (self.read(0), self.read(1));
        let sum = self.resize(sum, Width::W32);
        let [sum, wide_data] = [sum, data].map(|value| self.resize(value, Width::W64));
        let mut state = self.op(BinOp::Xor, sum, wide_data);
        let [nothing, polynomial] = [0, POLYNOMIAL].map(|value| self.number(Width::W64, value));
        for _ in 0..self.width(data).bits() {
            let (lowest, rest) = (
                self.resize(state, Width::BOOL),
                self.op_with(BinOp::LShr, state, 1),
            );
            let feedback = self.choose(lowest, polynomial, nothing);
            state = self.op(BinOp::Xor, rest, feedback);
        }
        self.write_zero_extended(state);
    }
}
