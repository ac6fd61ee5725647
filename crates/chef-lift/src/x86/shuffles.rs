//! The SSE instructions that rearrange and blend lanes.

use super::Lifter;
use super::operands::Address;
use crate::{Slot, Temp};
use chef_expr::{BinOp, Width};
use iced_x86::Mnemonic;

impl Lifter {
    pub(super) fn shuffles(&mut self) -> Option<()> {
        use Mnemonic::*;
        let order = usize::from(self.insn.immediate8());
        let field = |lane: usize| (order >> (2 * (lane % 4))) & 3;
        let half = self.vector_bytes() / 2;
        match self.insn.mnemonic() {
            Punpcklbw => self.interleave(Width::W8, 0),
            Punpckhbw => self.interleave(Width::W8, half),
            Punpcklwd => self.interleave(Width::W16, 0),
            Punpckhwd => self.interleave(Width::W16, half / 2),
            Punpckldq | Unpcklps => self.interleave(Width::W32, 0),
            Punpckhdq | Unpckhps => self.interleave(Width::W32, half / 4),
            Punpcklqdq | Unpcklpd => self.interleave(Width::W64, 0),
            Punpckhqdq | Unpckhpd => self.interleave(Width::W64, 1),
            Pshufd => self.pick(Width::W32, |lane| (1, field(lane))),
            Pshuflw | Pshufw => self.pick(Width::W16, |lane| {
                (1, if lane < 4 { field(lane) } else { lane })
            }),
            Pshufhw => self.pick(Width::W16, |lane| {
                (1, if lane < 4 { lane } else { 4 + field(lane) })
            }),
            Shufps => self.pick(Width::W32, |lane| (lane / 2, field(lane))),
            Shufpd => self.pick(Width::W64, |lane| (lane, (order >> lane) & 1)),
            Movddup => self.pick(Width::W64, |_| (1, 0)),
            Movsldup => self.pick(Width::W32, |lane| (1, lane & !1)),
            Movshdup => self.pick(Width::W32, |lane| (1, lane | 1)),
            Pblendw => self.pick(Width::W16, |lane| (order >> lane & 1, lane)),
            Blendps => self.pick(Width::W32, |lane| (order >> lane & 1, lane)),
            Blendpd => self.pick(Width::W64, |lane| (order >> lane & 1, lane)),
            Pblendvb => self.blend_by_signs(Width::W8),
            Blendvps => self.blend_by_signs(Width::W32),
            Blendvpd => self.blend_by_signs(Width::W64),
            Pslldq | Psrldq => {
                let vector = self.read_vector(0);
                let direction = if self.insn.mnemonic() == Pslldq {
                    -1
                } else {
                    1
                };
                self.shift_bytes(&vector, direction * order as i32);
            }
            Palignr => {
                let words = [
                    self.read_lanes(1, Width::W64),
                    self.read_lanes(0, Width::W64),
                ]
                .concat();
                self.shift_bytes(&words, order as i32);
            }
            Pshufb => self.look_up_bytes(),
            Insertps => self.insert_single(order),
            Maskmovdqu => self.store_chosen_bytes(),
            _ => return None,
        }
        Some(())
    }

    fn interleave(&mut self, lane: Width, first: usize) {
        self.pick(lane, |index| (index % 2, first + index / 2));
    }

    /// Fills each lane from the operand and lane that `source` names for it.
    fn pick(&mut self, lane: Width, source: impl Fn(usize) -> (usize, usize)) {
        let operands = [self.read_lanes(0, lane), self.read_lanes(1, lane)];
        let sources = (0..operands[0].len()).map(source);
        let picked: Vec<_> = sources
            .map(|(operand, lane)| operands[operand][lane])
            .collect();
        self.write_lanes(&picked);
    }

    /// Shifts `words` towards their low end, or away from it for a negative count, and keeps two.
    fn shift_bytes(&mut self, words: &[Temp], bytes: i32) {
        let zero = self.number(Width::W64, 0);
        let word = |index: i32| *words.get(index as usize).unwrap_or(&zero);
        let (skipped, bits) = (bytes.div_euclid(8), 8 * bytes.rem_euclid(8) as u64);
        let shifted = [skipped, skipped + 1].map(|index| {
            if bits == 0 {
                return word(index);
            }
            let low = self.op_with(BinOp::LShr, word(index), bits);
            let high = self.op_with(BinOp::Shl, word(index + 1), 64 - bits);
            self.op(BinOp::Or, low, high)
        });
        self.write_vector(0, shifted);
    }

    fn blend_by_signs(&mut self, lane: Width) {
        let signs = [0, 1].map(|half| self.get(Slot::xmm(0, half), Width::W64));
        self.each_numbered_lane(lane, |lifter, index, a, b| {
            let top = (index as u32 + 1) * lane.bits() - 1;
            let takes_second = lifter.bits(signs[top as usize / 64], top % 64, Width::BOOL);
            lifter.choose(takes_second, b, a)
        });
    }

    fn look_up_bytes(&mut self) {
        let ([low, high], zero) = (self.read_vector(0), self.number(Width::W8, 0));
        let high = if self.is_mmx() { low } else { high };
        self.each_lane(Width::W8, |lifter, _, index| {
            let is_high = lifter.bits(index, 3, Width::BOOL);
            let word = lifter.choose(is_high, high, low);
            let wide = lifter.resize(index, Width::W64);
            let position = lifter.op_with(BinOp::Shl, wide, 3);
            let shifted = lifter.op(BinOp::LShr, word, position);
            let (byte, cleared) = (lifter.resize(shifted, Width::W8), lifter.top_bit(index));
            lifter.choose(cleared, zero, byte)
        });
    }

    fn insert_single(&mut self, control: usize) {
        let source = if self.is_memory(1) { 0 } else { control >> 6 };
        let mut lanes = self.read_lanes(0, Width::W32);
        lanes[control >> 4 & 3] = self.read_lanes(1, Width::W32)[source];
        for index in (0..4).filter(|index| control >> index & 1 != 0) {
            lanes[index] = self.number(Width::W32, 0);
        }
        self.write_lanes(&lanes);
    }

    /// The other bytes are written back, so all sixteen must be writable, as some CPUs demand.
    fn store_chosen_bytes(&mut self) {
        let pointer = self.get(Slot::RDI, Width::W64);
        let start = Address::at(self.in_segment(pointer));
        let (bytes, signs) = (self.read_lanes(1, Width::W8), self.read_lanes(2, Width::W8));
        for (index, (byte, sign)) in bytes.into_iter().zip(signs).enumerate() {
            let (old, is_chosen) = (self.load(start.plus(index), Width::W8), self.top_bit(sign));
            let new = self.choose(is_chosen, byte, old);
            self.store(start.plus(index), new);
        }
    }
}
