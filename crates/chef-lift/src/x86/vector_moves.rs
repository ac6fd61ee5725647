//! Vector operands, and the SSE instructions that move whole vectors or single lanes.
//!
//! A vector is two 64-bit words, low first.

use super::Lifter;
use super::operands::Address;
use crate::{Escape, Op, Slot, Temp};
use chef_expr::{BinOp, Width};
use iced_x86::Mnemonic;

pub(super) type Vector = [Temp; 2];

impl Lifter {
    pub(super) fn is_xmm(&self, operand: u32) -> bool {
        self.insn.op_register(operand).is_xmm()
    }

    fn half(&self, operand: u32, half: usize) -> Slot {
        Slot::xmm(self.insn.op_register(operand).number(), half)
    }

    pub(super) fn require_alignment(&mut self, address: Address) {
        let flat = self.flatten(address);
        let (low_bits, zero) = (
            self.op_with(BinOp::And, flat, 15),
            self.number(Width::W64, 0),
        );
        let misaligned = self.op(BinOp::ULt, zero, low_bits);
        self.escape_if(misaligned, Escape::Protection);
    }

    fn vector_address(&mut self) -> Address {
        use Mnemonic::*;
        let address = self.address();
        let compares_strings = matches!(
            self.insn.mnemonic(),
            Pcmpestri | Pcmpestri64 | Pcmpestrm | Pcmpestrm64 | Pcmpistri | Pcmpistrm
        );
        if !compares_strings && !matches!(self.insn.mnemonic(), Movups | Movupd | Movdqu | Lddqu) {
            self.require_alignment(address);
        }
        address
    }

    /// A memory operand of under 16 bytes is zero-extended.
    pub(super) fn read_vector(&mut self, operand: u32) -> Vector {
        if self.is_xmm(operand) {
            let slots = [0, 1].map(|half| self.half(operand, half));
            return slots.map(|slot| self.get(slot, Width::W64));
        }
        if self.is_memory(operand) && self.insn.memory_size().size() == 16 {
            let address = self.vector_address();
            return [address, address.plus(8)].map(|address| self.load(address, Width::W64));
        }
        let value = match self.is_mm(operand) {
            true => self.read_mm(operand),
            false => self.read(operand),
        };
        [self.resize(value, Width::W64), self.number(Width::W64, 0)]
    }

    pub(super) fn write_vector(&mut self, operand: u32, vector: Vector) {
        if self.is_xmm(operand) {
            for (half, word) in vector.into_iter().enumerate() {
                let slot = self.half(operand, half);
                self.put(slot, word);
            }
        } else if self.is_mm(operand) {
            self.write_mm(operand, vector[0]);
        } else {
            let address = self.vector_address();
            self.store(address, vector[0]);
            self.store(address.plus(8), vector[1]);
        }
    }

    /// The lowest lane of a register, or a memory operand of that size.
    pub(super) fn read_scalar(&mut self, operand: u32, width: Width) -> Temp {
        if !self.is_xmm(operand) {
            return self.read(operand);
        }
        let slot = self.half(operand, 0);
        self.get(slot, width)
    }

    /// Replaces the lowest lane of a register.
    pub(super) fn write_scalar(&mut self, value: Temp) {
        let slot = self.half(0, 0);
        let word = self.get(slot, Width::W64);
        let word = self.insert(word, value, 0);
        self.put(slot, word);
    }

    pub(super) fn vector_bytes(&self) -> usize {
        if self.is_mmx() { 8 } else { 16 }
    }

    pub(super) fn read_lanes(&mut self, operand: u32, lane: Width) -> Vec<Temp> {
        let vector = self.read_vector(operand);
        let positions = (0..8 * self.vector_bytes() as u32).step_by(lane.bits() as usize);
        positions
            .map(|low| self.bits(vector[low as usize / 64], low % 64, lane))
            .collect()
    }

    /// Lanes that are not given become zero.
    pub(super) fn vector_of(&mut self, lanes: &[Temp]) -> Vector {
        let mut words = lanes.chunks(8 / self.width(lanes[0]).bytes());
        [(); 2].map(|()| match words.next() {
            Some(lanes) => self.join(lanes),
            None => self.number(Width::W64, 0),
        })
    }

    pub(super) fn write_lanes(&mut self, lanes: &[Temp]) {
        let vector = self.vector_of(lanes);
        self.write_vector(0, vector);
    }

    /// Concatenates values of one width, the first lowest.
    pub(super) fn join(&mut self, parts: &[Temp]) -> Temp {
        let bits = self.width(parts[0]).bits();
        let mut whole = self.resize(parts[0], Width::new(bits * parts.len() as u32));
        for (index, &part) in parts.iter().enumerate().skip(1) {
            whole = self.insert(whole, part, index as u32 * bits);
        }
        whole
    }

    pub(super) fn vector_moves(&mut self) -> Option<()> {
        use Mnemonic::*;
        match self.insn.mnemonic() {
            Movaps | Movapd | Movups | Movupd | Movdqa | Movdqu | Lddqu | Movntdq | Movntps
            | Movntpd | Movntdqa => {
                let vector = self.read_vector(1);
                self.write_vector(0, vector);
            }
            Movd => self.move_scalar(Width::W32, true),
            Movq => self.move_scalar(Width::W64, true),
            Movss => self.move_scalar(Width::W32, self.is_memory(1)),
            Movsd => self.move_scalar(Width::W64, self.is_memory(1)),
            Movlps | Movlpd => self.move_half(0, 0),
            Movhps | Movhpd => self.move_half(1, 1),
            Movhlps => self.move_half(0, 1),
            Movlhps => self.move_half(1, 0),
            Pmovmskb => {
                let bytes = self
                    .read_vector(1)
                    .map(|word| self.emit(Op::SignBits(word), Width::W8));
                let mask = self.join(&bytes);
                self.write_zero_extended(mask);
            }
            Movmskps => self.move_signs(Width::W32),
            Movmskpd => self.move_signs(Width::W64),
            Pextrb => self.extract_lane(Width::W8),
            Pextrw => self.extract_lane(Width::W16),
            Pextrd | Extractps => self.extract_lane(Width::W32),
            Pextrq => self.extract_lane(Width::W64),
            Pinsrb => self.insert_lane(Width::W8),
            Pinsrw => self.insert_lane(Width::W16),
            Pinsrd => self.insert_lane(Width::W32),
            Pinsrq => self.insert_lane(Width::W64),
            _ => return None,
        }
        Some(())
    }

    fn chosen_lane(&self, lane: Width) -> usize {
        usize::from(self.insn.immediate8()) % (self.vector_bytes() / lane.bytes())
    }

    fn extract_lane(&mut self, lane: Width) {
        let value = self.read_lanes(1, lane)[self.chosen_lane(lane)];
        self.write_zero_extended(value);
    }

    fn insert_lane(&mut self, lane: Width) {
        let (mut vector, value) = (self.read_vector(0), self.read(1));
        let (value, low) = (
            self.resize(value, lane),
            self.chosen_lane(lane) as u32 * lane.bits(),
        );
        let word = &mut vector[low as usize / 64];
        *word = self.insert(*word, value, low % 64);
        self.write_vector(0, vector);
    }

    fn move_scalar(&mut self, width: Width, clears_rest: bool) {
        let value = self.read_scalar(1, width);
        if !self.is_xmm(0) {
            self.write(0, value);
        } else if clears_rest {
            let zero = self.number(Width::W64, 0);
            self.write_vector(0, [value, zero]);
        } else {
            self.write_scalar(value);
        }
    }

    fn move_half(&mut self, to: usize, from: usize) {
        let value = if self.is_xmm(1) {
            self.read_vector(1)[from]
        } else {
            self.read(1)
        };
        if self.is_xmm(0) {
            let slot = self.half(0, to);
            self.put(slot, value);
        } else {
            self.write(0, value);
        }
    }

    fn move_signs(&mut self, lane: Width) {
        let mut mask = self.number(Width::W32, 0);
        for (index, value) in self.read_lanes(1, lane).into_iter().enumerate() {
            let sign = self.top_bit(value);
            mask = self.insert(mask, sign, index as u32);
        }
        self.write_zero_extended(mask);
    }

    pub(super) fn write_zero_extended(&mut self, value: Temp) {
        let width = self.operand_width(0);
        let value = self.resize(value, width);
        self.write(0, value);
    }
}
