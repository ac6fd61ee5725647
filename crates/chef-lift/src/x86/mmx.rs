//! The MMX registers, which are the mantissas of the x87's and so always concrete.
//!
//! Most of their instructions are those of SSE on a vector of one word.

use super::Lifter;
use crate::{Slot, Temp};
use chef_expr::{BinOp, Width};
use iced_x86::Mnemonic;

/// In the first word of an `fxsave` image: the top of the x87's stack, and the registers in use.
const TOP_BIT: u32 = 27;
const TAGS: u64 = 0xff << 32;
const FIRST_REGISTER_WORD: usize = 4;

fn slot(register: usize, word: usize) -> Slot {
    Slot::x87(FIRST_REGISTER_WORD + 2 * register + word)
}

impl Lifter {
    pub(super) fn is_mm(&self, operand: u32) -> bool {
        self.insn.op_register(operand).is_mm()
    }

    pub(super) fn is_mmx(&self) -> bool {
        self.is_mm(0) || self.is_mm(1) || self.insn.mnemonic() == Mnemonic::Emms
    }

    /// Each MMX instruction moves the top of the stack to register 0, and takes all registers.
    pub(super) fn enter_mmx(&mut self) {
        let control = self.get(Slot::x87(0), Width::W64);
        if self.mmx_control == Some(control) {
            return;
        }
        // The image lists the registers from the top of the stack.
        for word in 0..2 {
            let mut values: [Temp; 8] =
                std::array::from_fn(|register| self.get(slot(register, word), Width::W64));
            for bit in 0..3 {
                let moves = self.bits(control, TOP_BIT + bit, Width::BOOL);
                values = std::array::from_fn(|index| {
                    self.choose(moves, values[(index + 8 - (1 << bit)) % 8], values[index])
                });
            }
            for (register, value) in values.into_iter().enumerate() {
                self.put(slot(register, word), value);
            }
        }
        let control = self.op_with(BinOp::And, control, !(7 << TOP_BIT));
        let control = self.op_with(BinOp::Or, control, TAGS);
        self.put(Slot::x87(0), control);
        self.mmx_control = Some(control);
    }

    pub(super) fn read_mm(&mut self, operand: u32) -> Temp {
        let register = self.insn.op_register(operand).number();
        self.get(slot(register, 0), Width::W64)
    }

    pub(super) fn write_mm(&mut self, operand: u32, value: Temp) {
        let register = self.insn.op_register(operand).number();
        let value = self.resize(value, Width::W64);
        let (value, exponent) = (self.concrete(value), self.number(Width::W64, 0xffff));
        self.put(slot(register, 0), value);
        self.put(slot(register, 1), exponent);
    }

    /// The moves of whole registers, and `emms`.
    pub(super) fn mmx(&mut self) -> Option<()> {
        use Mnemonic::*;
        match self.insn.mnemonic() {
            _ if !self.is_mmx() => return None,
            Emms => {
                let control = self.get(Slot::x87(0), Width::W64);
                let control = self.op_with(BinOp::And, control, !TAGS);
                self.put(Slot::x87(0), control);
            }
            Movd | Movq | Movntq | Movq2dq | Movdq2q => {
                let vector = self.read_vector(1);
                match self.is_mm(0) || self.is_xmm(0) {
                    true => self.write_vector(0, vector),
                    false => self.write_zero_extended(vector[0]),
                }
            }
            _ => return None,
        }
        Some(())
    }
}
