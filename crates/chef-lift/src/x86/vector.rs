//! SSE2 arithmetic and logic on packed integers.

use super::Lifter;
use crate::{LaneOp, Op, Temp};
use chef_expr::{BinOp, Width};
use iced_x86::{Mnemonic, OpKind};

const W8: Width = Width::W8;
const W16: Width = Width::W16;
const W32: Width = Width::W32;
const W64: Width = Width::W64;

impl Lifter {
    pub(super) fn vector(&mut self) -> Option<()> {
        use Mnemonic::*;
        match self.insn.mnemonic() {
            Pand | Andps | Andpd => self.each_lane_with(W64, BinOp::And),
            Por | Orps | Orpd => self.each_lane_with(W64, BinOp::Or),
            Pxor | Xorps | Xorpd => self.each_lane_with(W64, BinOp::Xor),
            Pandn | Andnps | Andnpd => self.each_lane(W64, |lifter, a, b| {
                let inverted = lifter.not(a);
                lifter.op(BinOp::And, inverted, b)
            }),
            Paddb => self.packed(LaneOp::Add, W8),
            Paddw => self.packed(LaneOp::Add, W16),
            Paddd => self.packed(LaneOp::Add, W32),
            Paddq => self.each_lane_with(W64, BinOp::Add),
            Psubb => self.packed(LaneOp::Sub, W8),
            Psubw => self.packed(LaneOp::Sub, W16),
            Psubd => self.packed(LaneOp::Sub, W32),
            Psubq => self.each_lane_with(W64, BinOp::Sub),
            Pcmpeqb => self.packed(LaneOp::Eq, W8),
            Pcmpeqw => self.packed(LaneOp::Eq, W16),
            Pcmpeqd => self.packed(LaneOp::Eq, W32),
            Pcmpgtb => self.packed(LaneOp::SignedGreater, W8),
            Pcmpgtw => self.packed(LaneOp::SignedGreater, W16),
            Pcmpgtd => self.packed(LaneOp::SignedGreater, W32),
            Pminub => self.packed(LaneOp::UnsignedMin, W8),
            Pmaxub => self.packed(LaneOp::UnsignedMax, W8),
            Pminsw => self.minimum(BinOp::SLt, W16),
            Pmaxsw => self.maximum(BinOp::SLt, W16),
            Psllw => self.shift_lanes(BinOp::Shl, W16),
            Pslld => self.shift_lanes(BinOp::Shl, W32),
            Psllq => self.shift_lanes(BinOp::Shl, W64),
            Psrlw => self.shift_lanes(BinOp::LShr, W16),
            Psrld => self.shift_lanes(BinOp::LShr, W32),
            Psrlq => self.shift_lanes(BinOp::LShr, W64),
            Psraw => self.shift_lanes(BinOp::AShr, W16),
            Psrad => self.shift_lanes(BinOp::AShr, W32),
            _ => return self.widening_vector(),
        }
        Some(())
    }

    fn widening_vector(&mut self) -> Option<()> {
        use Mnemonic::*;
        match self.insn.mnemonic() {
            Pmullw => self.each_lane_with(W16, BinOp::Mul),
            Pmulhw => self.each_lane_with(W16, BinOp::SMulHigh),
            Pmulhuw => self.each_lane_with(W16, BinOp::UMulHigh),
            Pmuludq => self.each_lane(W64, |lifter, a, b| {
                let [a, b] = [a, b].map(|word| lifter.op_with(BinOp::And, word, W32.mask()));
                lifter.op(BinOp::Mul, a, b)
            }),
            Pmaddwd => self.each_lane(W32, |lifter, a, b| {
                let [low, high] = [0, 16].map(|low| {
                    let [a, b] = [a, b].map(|pair| lifter.bits(pair, low, W16));
                    lifter.widened(BinOp::Mul, true, a, b)
                });
                lifter.op(BinOp::Add, low, high)
            }),
            Psadbw => {
                let (a, b) = (self.read_lanes(0, W8), self.read_lanes(1, W8));
                let mut sums = [self.number(W64, 0); 2];
                for (sum, (a, b)) in sums.iter_mut().zip(a.chunks(8).zip(b.chunks(8))) {
                    *sum = self.sum_of_distances(a, b);
                }
                self.write_vector(0, sums);
            }
            Pavgb => self.each_lane(W8, Lifter::average),
            Pavgw => self.each_lane(W16, Lifter::average),
            Paddsb => self.saturating(BinOp::Add, true, W8),
            Paddsw => self.saturating(BinOp::Add, true, W16),
            Paddusb => self.saturating(BinOp::Add, false, W8),
            Paddusw => self.saturating(BinOp::Add, false, W16),
            Psubsb => self.saturating(BinOp::Sub, true, W8),
            Psubsw => self.saturating(BinOp::Sub, true, W16),
            Psubusb => self.saturating(BinOp::Sub, false, W8),
            Psubusw => self.saturating(BinOp::Sub, false, W16),
            Packsswb => self.pack(true, W16),
            Packssdw => self.pack(true, W32),
            Packuswb => self.pack(false, W16),
            _ => return None,
        }
        Some(())
    }

    pub(super) fn each_lane(
        &mut self,
        lane: Width,
        apply: impl Fn(&mut Lifter, Temp, Temp) -> Temp,
    ) {
        self.each_numbered_lane(lane, |lifter, _, a, b| apply(lifter, a, b));
    }

    pub(super) fn each_numbered_lane(
        &mut self,
        lane: Width,
        apply: impl Fn(&mut Lifter, usize, Temp, Temp) -> Temp,
    ) {
        let (left, right) = (self.read_lanes(0, lane), self.read_lanes(1, lane));
        let lanes = (0..left.len()).map(|index| apply(self, index, left[index], right[index]));
        let lanes: Vec<_> = lanes.collect();
        self.write_lanes(&lanes);
    }

    pub(super) fn minimum(&mut self, less: BinOp, lane: Width) {
        self.each_lane(lane, |lifter, a, b| {
            let first_wins = lifter.op(less, a, b);
            lifter.choose(first_wins, a, b)
        });
    }

    pub(super) fn maximum(&mut self, less: BinOp, lane: Width) {
        self.each_lane(lane, |lifter, a, b| {
            let second_wins = lifter.op(less, a, b);
            lifter.choose(second_wins, b, a)
        });
    }

    pub(super) fn each_lane_with(&mut self, lane: Width, op: BinOp) {
        self.each_lane(lane, |lifter, a, b| lifter.op(op, a, b));
    }

    fn packed(&mut self, op: LaneOp, lane: Width) {
        self.each_lane(W64, |lifter, a, b| {
            lifter.emit(Op::Lanes(op, lane, a, b), W64)
        });
    }

    fn shift_lanes(&mut self, op: BinOp, lane: Width) {
        let count = match self.insn.op1_kind() {
            OpKind::Immediate8 => self.read(1),
            _ => self.read_vector(1)[0],
        };
        let in_range = self.op_with(BinOp::ULt, count, lane.bits().into());
        let amount = self.resize(count, lane);
        let mut lanes = self.read_lanes(0, lane);
        for value in &mut lanes {
            let emptied = match op {
                BinOp::AShr => self.op_with(op, *value, (lane.bits() - 1).into()),
                _ => self.number(lane, 0),
            };
            let shifted = self.op(op, *value, amount);
            *value = self.choose(in_range, shifted, emptied);
        }
        self.write_lanes(&lanes);
    }

    /// Applies `op` at 32 bits, where narrow operands cannot overflow.
    pub(super) fn widened(&mut self, op: BinOp, signed: bool, a: Temp, b: Temp) -> Temp {
        let [a, b] = [a, b].map(|x| self.extend(signed, x, W32));
        self.op(op, a, b)
    }

    fn average(&mut self, a: Temp, b: Temp) -> Temp {
        let (sum, lane) = (self.widened(BinOp::Add, false, a, b), self.width(a));
        let rounded = self.op_with(BinOp::Add, sum, 1);
        self.bits(rounded, 1, lane)
    }

    pub(super) fn sum_of_distances(&mut self, a: &[Temp], b: &[Temp]) -> Temp {
        let mut sum = self.number(W32, 0);
        for (&x, &y) in a.iter().zip(b) {
            let difference = self.widened(BinOp::Sub, false, x, y);
            let distance = self.absolute(difference);
            sum = self.op(BinOp::Add, sum, distance);
        }
        self.resize(sum, W16)
    }

    fn saturating(&mut self, op: BinOp, signed: bool, lane: Width) {
        self.each_lane(lane, |lifter, a, b| lifter.saturated(op, signed, a, b));
    }

    pub(super) fn saturated(&mut self, op: BinOp, signed: bool, a: Temp, b: Temp) -> Temp {
        let (exact, lane) = (self.widened(op, signed, a, b), self.width(a));
        self.saturate(exact, signed, lane)
    }

    pub(super) fn pack(&mut self, signed: bool, from: Width) {
        let mut lanes = [self.read_lanes(0, from), self.read_lanes(1, from)].concat();
        for value in &mut lanes {
            *value = self.saturate(*value, signed, Width::new(from.bits() / 2));
        }
        self.write_lanes(&lanes);
    }

    /// Clamps a signed value into a narrower lane.
    fn saturate(&mut self, value: Temp, signed: bool, lane: Width) -> Temp {
        let width = self.width(value);
        let limits = match signed {
            true => [lane.sign_bit().wrapping_neg(), lane.sign_bit() - 1],
            false => [0, lane.mask()],
        };
        let [lowest, highest] = limits.map(|limit| self.number(width, limit));
        let (under, over) = (
            self.op(BinOp::SLt, value, lowest),
            self.op(BinOp::SLt, highest, value),
        );
        let raised = self.choose(under, lowest, value);
        let clamped = self.choose(over, highest, raised);
        self.resize(clamped, lane)
    }
}
