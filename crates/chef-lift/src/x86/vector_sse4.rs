//! SSSE3 and SSE4 arithmetic on packed integers.

use super::Lifter;
use crate::{Condition, Temp};
use chef_expr::{BinOp, Width};
use iced_x86::Mnemonic;

const W8: Width = Width::W8;
const W16: Width = Width::W16;
const W32: Width = Width::W32;
const W64: Width = Width::W64;

impl Lifter {
    pub(super) fn vector_ssse3(&mut self) -> Option<()> {
        use Mnemonic::*;
        let wrapping = |op| move |lifter: &mut Lifter, a, b| lifter.op(op, a, b);
        let saturating = |op| move |lifter: &mut Lifter, a, b| lifter.saturated(op, true, a, b);
        let absolute = |lifter: &mut Lifter, _, b| lifter.absolute(b);
        match self.insn.mnemonic() {
            Phaddw => self.each_pair(W16, wrapping(BinOp::Add)),
            Phaddd => self.each_pair(W32, wrapping(BinOp::Add)),
            Phsubw => self.each_pair(W16, wrapping(BinOp::Sub)),
            Phsubd => self.each_pair(W32, wrapping(BinOp::Sub)),
            Phaddsw => self.each_pair(W16, saturating(BinOp::Add)),
            Phsubsw => self.each_pair(W16, saturating(BinOp::Sub)),
            Pabsb => self.each_lane(W8, absolute),
            Pabsw => self.each_lane(W16, absolute),
            Pabsd => self.each_lane(W32, absolute),
            Psignb => self.each_lane(W8, Lifter::times_sign),
            Psignw => self.each_lane(W16, Lifter::times_sign),
            Psignd => self.each_lane(W32, Lifter::times_sign),
            Pmulhrsw => self.each_lane(W16, |lifter, a, b| {
                let product = lifter.widened(BinOp::Mul, true, a, b);
                let rounded = lifter.op_with(BinOp::Add, product, 1 << 14);
                lifter.bits(rounded, 15, W16)
            }),
            Pmaddubsw => self.each_lane(W16, |lifter, a, b| {
                let [low, high] = [0, 8].map(|low| {
                    let [a, b] = [a, b].map(|pair| lifter.bits(pair, low, W8));
                    let (a, b) = (lifter.resize(a, W16), lifter.sign_extend(b, W16));
                    lifter.op(BinOp::Mul, a, b)
                });
                lifter.saturated(BinOp::Add, true, low, high)
            }),
            _ => return None,
        }
        Some(())
    }

    pub(super) fn vector_sse4(&mut self) -> Option<()> {
        use Mnemonic::*;
        match self.insn.mnemonic() {
            Pminsb => self.minimum(BinOp::SLt, W8),
            Pminsd => self.minimum(BinOp::SLt, W32),
            Pminuw => self.minimum(BinOp::ULt, W16),
            Pminud => self.minimum(BinOp::ULt, W32),
            Pmaxsb => self.maximum(BinOp::SLt, W8),
            Pmaxsd => self.maximum(BinOp::SLt, W32),
            Pmaxuw => self.maximum(BinOp::ULt, W16),
            Pmaxud => self.maximum(BinOp::ULt, W32),
            Pmulld => self.each_lane_with(W32, BinOp::Mul),
            Pmuldq => self.each_lane(W64, |lifter, a, b| {
                let [a, b] = [a, b].map(|word| {
                    let low = lifter.resize(word, W32);
                    lifter.sign_extend(low, W64)
                });
                lifter.op(BinOp::Mul, a, b)
            }),
            Pcmpeqq => self.compare_words(BinOp::Eq),
            Pcmpgtq => self.compare_words(BinOp::SLt),
            Packusdw => self.pack(false, W32),
            Pmovsxbw | Pmovzxbw => self.extend_lanes(W8, W16),
            Pmovsxbd | Pmovzxbd => self.extend_lanes(W8, W32),
            Pmovsxbq | Pmovzxbq => self.extend_lanes(W8, W64),
            Pmovsxwd | Pmovzxwd => self.extend_lanes(W16, W32),
            Pmovsxwq | Pmovzxwq => self.extend_lanes(W16, W64),
            Pmovsxdq | Pmovzxdq => self.extend_lanes(W32, W64),
            Ptest => self.test_vectors(),
            Phminposuw => self.find_minimum(),
            Mpsadbw => self.sliding_distances(),
            _ => return None,
        }
        Some(())
    }

    /// Combines neighbouring lanes: those of the first operand, then those of the second.
    pub(super) fn each_pair(
        &mut self,
        lane: Width,
        apply: impl Fn(&mut Lifter, Temp, Temp) -> Temp,
    ) {
        let lanes = [self.read_lanes(0, lane), self.read_lanes(1, lane)].concat();
        let lanes: Vec<_> = lanes
            .chunks(2)
            .map(|pair| apply(self, pair[0], pair[1]))
            .collect();
        self.write_lanes(&lanes);
    }

    fn times_sign(&mut self, a: Temp, b: Temp) -> Temp {
        let (negative, is_zero) = (self.top_bit(b), self.op_with(BinOp::Eq, b, 0));
        let signed = self.negate_if(negative, a);
        self.choose(is_zero, b, signed)
    }

    /// All ones in each word where `second op first` holds.
    fn compare_words(&mut self, op: BinOp) {
        self.each_lane(W64, |lifter, a, b| {
            let holds = lifter.op(op, b, a);
            lifter.sign_extend(holds, W64)
        });
    }

    fn extend_lanes(&mut self, from: Width, to: Width) {
        use Mnemonic::*;
        let signed = matches!(
            self.insn.mnemonic(),
            Pmovsxbw | Pmovsxbd | Pmovsxbq | Pmovsxwd | Pmovsxwq | Pmovsxdq
        );
        let lanes = self.read_lanes(1, from).into_iter().take(16 / to.bytes());
        let lanes: Vec<_> = lanes.map(|lane| self.extend(signed, lane, to)).collect();
        self.write_lanes(&lanes);
    }

    fn test_vectors(&mut self) {
        let (first, second) = (self.read_vector(0), self.read_vector(1));
        let inverted = first.map(|word| self.not(word));
        let [zero, carry] = [first, inverted].map(|mask| {
            let [low, high] = [0, 1].map(|half| self.op(BinOp::And, mask[half], second[half]));
            let common = self.op(BinOp::Or, low, high);
            self.op_with(BinOp::Eq, common, 0)
        });
        self.set_only_flags(&[(Condition::Zero, zero), (Condition::Carry, carry)]);
    }

    fn find_minimum(&mut self) {
        let lanes = self.read_lanes(1, W16);
        let mut best = [lanes[0], self.number(W16, 0)];
        for (index, lane) in (0..).zip(lanes).skip(1) {
            let (less, index) = (self.op(BinOp::ULt, lane, best[0]), self.number(W16, index));
            best = [
                self.choose(less, lane, best[0]),
                self.choose(less, index, best[1]),
            ];
        }
        self.write_lanes(&best);
    }

    fn sliding_distances(&mut self) {
        let (text, patterns) = (self.read_lanes(0, W8), self.read_lanes(1, W8));
        let choice = usize::from(self.insn.immediate8());
        let pattern = &patterns[4 * (choice & 3)..][..4];
        let windows = text[choice & 4..].windows(4).take(8);
        let sums: Vec<_> = windows
            .map(|window| self.sum_of_distances(window, pattern))
            .collect();
        self.write_lanes(&sums);
    }
}
