//! Floating-point control state, and the x87. Unmasking an exception is not supported.

use super::operands::{Address, is_prefix};
use super::{Flow, Lifter, UNSUPPORTED};
use crate::{Escape, Op, Service, Slot, Temp, Terminator, X87Instruction, mxcsr};
use chef_expr::{BinOp, Width};
use iced_x86::Mnemonic;

const X87_EXCEPTION_MASKS: u64 = 0x3f;
const IMAGE_BYTES: usize = 512;
/// The word of an `fxsave` image that holds MXCSR and the mask of its valid bits.
const MXCSR_WORD: usize = 3;
const XMM_OFFSET: usize = 8 * Slot::X87_WORDS;

impl Lifter {
    pub(super) fn float_state(&mut self) -> Option<Flow> {
        use Mnemonic::*;
        match self.insn.mnemonic() {
            Stmxcsr => {
                let value = self.read_mxcsr();
                self.write(0, value);
            }
            Fnstcw => {
                let control = self.get(Slot::x87(0), Width::W16);
                self.write(0, control);
            }
            Fnstsw if !self.is_memory(0) => {
                let word = self.get(Slot::x87(0), Width::W32);
                let status = self.bits(word, 16, Width::W16);
                self.write(0, status);
            }
            Ldmxcsr => {
                let value = self.read(0);
                self.set_mxcsr(value);
            }
            Fldcw => {
                let (control, word) = (self.read(0), self.get(Slot::x87(0), Width::W64));
                let control = self.concrete(control);
                self.require_masked(control, X87_EXCEPTION_MASKS);
                let control = self.op_with(BinOp::And, control, 0x1f3f);
                let control = self.op_with(BinOp::Or, control, 0x40);
                let word = self.insert(word, control, 0);
                self.put(Slot::x87(0), word);
            }
            Fxsave | Fxsave64 => self.save_float_state(),
            Fxrstor | Fxrstor64 => self.restore_float_state(),
            _ => return self.x87(),
        }
        Some(Flow::Next)
    }

    fn require_masked(&mut self, control: Temp, masks: u64) {
        let masked = self.op_with(BinOp::And, control, masks);
        let unmasks = self.op_with(BinOp::ULt, masked, masks);
        self.escape_if(unmasks, Escape::Unsupported);
    }

    fn read_mxcsr(&mut self) -> Temp {
        let [status, raised] =
            [Slot::MXCSR, Slot::SYMBOLIC_EXCEPTIONS].map(|slot| self.get(slot, Width::W32));
        self.op(BinOp::Or, status, raised)
    }

    /// The exception flags may stay symbolic, as when a library puts back what it saved.
    fn set_mxcsr(&mut self, value: Temp) {
        let control = self.op_with(BinOp::And, value, !mxcsr::EXCEPTIONS);
        let control = self.concrete(control);
        let largest = self.number(Width::W32, mxcsr::VALID);
        let reserved = self.op(BinOp::ULt, largest, control);
        self.escape_if(reserved, Escape::Protection);
        self.require_masked(control, mxcsr::EXCEPTION_MASKS);
        let flags = self.op_with(BinOp::And, value, mxcsr::EXCEPTIONS);
        let is_symbolic = self.emit(Op::IsSymbolic(flags), Width::BOOL);
        let none = self.number(Width::W32, 0);
        let (known, unknown) = (
            self.choose(is_symbolic, none, flags),
            self.choose(is_symbolic, flags, none),
        );
        let known = self.concrete(known);
        let status = self.op(BinOp::Or, control, known);
        self.put(Slot::MXCSR, status);
        self.put(Slot::SYMBOLIC_EXCEPTIONS, unknown);
    }

    /// The address of an `fxsave` image, all of which must be mapped though its end is not used.
    fn image(&mut self) -> Address {
        let image = self.address();
        self.require_alignment(image);
        let last = image.plus(IMAGE_BYTES - 1);
        let byte = self.load(last, Width::W8);
        if matches!(self.insn.mnemonic(), Mnemonic::Fxsave | Mnemonic::Fxsave64) {
            self.store(last, byte);
        }
        image
    }

    fn save_float_state(&mut self) {
        let image = self.image();
        for word in 0..Slot::X87_WORDS {
            let value = if word == MXCSR_WORD {
                let words = [self.read_mxcsr(), self.number(Width::W32, mxcsr::VALID)];
                self.join(&words)
            } else {
                self.get(Slot::x87(word), Width::W64)
            };
            self.store(image.plus(8 * word), value);
        }
        for half in 0..32 {
            let value = self.get(Slot::xmm(half / 2, half % 2), Width::W64);
            self.store(image.plus(XMM_OFFSET + 8 * half), value);
        }
    }

    fn restore_float_state(&mut self) {
        let image = self.image();
        let mxcsr = self.load(image.plus(8 * MXCSR_WORD), Width::W32);
        self.set_mxcsr(mxcsr);
        for word in (0..Slot::X87_WORDS).filter(|&word| word != MXCSR_WORD) {
            let value = self.load(image.plus(8 * word), Width::W64);
            let value = self.concrete(value);
            if word == 0 {
                self.require_masked(value, X87_EXCEPTION_MASKS);
            }
            self.put(Slot::x87(word), value);
        }
        for half in 0..32 {
            let value = self.load(image.plus(XMM_OFFSET + 8 * half), Width::W64);
            self.put(Slot::xmm(half / 2, half % 2), value);
        }
    }

    fn x87(&mut self) -> Option<Flow> {
        use Mnemonic::*;
        let bytes = &self.bytes[..self.insn.len()];
        let (prefixes, rest) = bytes.split_at(bytes.iter().position(|byte| !is_prefix(byte))?);
        let &[opcode @ 0xd8..=0xdf, modrm, ..] = rest else {
            return None;
        };
        if prefixes.contains(&0x66) {
            return Some(UNSUPPORTED);
        }
        let in_memory = modrm < 0xc0;
        let instruction = X87Instruction {
            opcode,
            modrm,
            operand_bytes: if in_memory {
                self.insn.memory_size().size() as u8
            } else {
                0
            },
            writes_operand: matches!(
                self.insn.mnemonic(),
                Fst | Fstp | Fist | Fistp | Fisttp | Fbstp | Fnstsw | Fnstenv | Fnsave
            ),
            reads_flags: self.insn.rflags_read() & 0x3f != 0,
            writes_flags: matches!(self.insn.mnemonic(), Fcomi | Fcomip | Fucomi | Fucomip),
        };
        let address = if in_memory {
            let address = self.address();
            if matches!(self.insn.mnemonic(), Fldenv | Frstor) {
                let control = self.load(address, Width::W16);
                self.require_masked(control, X87_EXCEPTION_MASKS);
            }
            self.flatten(address)
        } else {
            self.number(Width::W64, 0)
        };
        Some(Flow::End(Terminator::Service(Service::X87(
            instruction,
            address,
        ))))
    }
}
