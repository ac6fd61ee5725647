//! Hypercalls, system instructions, floating-point control state and the x87.

use super::{Flow, Lifter, UNSUPPORTED};
use crate::{Escape, Op, Service, Slot, Temp, Terminator, X87Instruction};
use chef_expr::{BinOp, Width};
use iced_x86::{Code, Mnemonic, Register};

/// The displacement of a hypercall's `nop`, less its number. `guest/chef.h` has the other side.
const HYPERCALL_MAGIC: u64 = 0x4348_4600;
const LOG_PC: u8 = 0;
const UPPER_BOUND: u8 = 5;
const IS_SYMBOLIC_VALUE: u8 = 8;
const ENUMERATE: u8 = 9;

/// Rounding, flush-to-zero, denormals-are-zero and the exception masks.
const MXCSR_CONTROL: u64 = 0xffc0;
const MXCSR_DEFAULT: u64 = 0x1f80;
/// The word of an `fxsave` image that holds MXCSR and the mask of its valid bits.
const MXCSR_WORD: usize = 3;
const XMM_OFFSET: usize = 8 * Slot::X87_WORDS;

impl Lifter {
    pub(super) fn system(&mut self) -> Option<Flow> {
        use Mnemonic::*;
        let service = |service| Some(Flow::End(Terminator::Service(service)));
        let escape = |escape| Some(Flow::End(Terminator::Escape(escape)));
        match self.insn.mnemonic() {
            Nop => return Some(self.nop_or_hypercall()),
            // Shadow-stack reads are no-ops where the feature is off.
            Endbr64 | Rdsspd | Rdsspq | Reservednop | Pause | Wait | Lfence | Sfence | Mfence => {}
            Prefetchnta | Prefetcht0 | Prefetcht1 | Prefetcht2 | Prefetchw | Prefetch => {}
            Syscall => {
                let next = self.insn.next_ip();
                let (next, flags) = (
                    self.number(Width::W64, next),
                    self.number(Width::W64, 0x202),
                );
                self.put(Slot::RCX, next);
                self.put(Slot::R11, flags);
                return service(Service::Syscall);
            }
            Cpuid => return service(Service::Cpuid),
            Rdtsc => return service(Service::ReadTimeStamp),
            Ud0 | Ud1 | Ud2 => return escape(Escape::Invalid),
            Int3 => return escape(Escape::Breakpoint),
            Hlt | Cli | Sti | In | Out => return escape(Escape::Protection),
            Stmxcsr => self.store_control(Slot::MXCSR, Width::W32),
            Fnstcw => self.store_control(Slot::x87(0), Width::W16),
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

    fn nop_or_hypercall(&mut self) -> Flow {
        let displacement = self.insn.memory_displacement64();
        if self.insn.code() != Code::Nop_rm32
            || self.insn.memory_base() != Register::RAX
            || displacement & !0xff != HYPERCALL_MAGIC
        {
            return Flow::Next;
        }
        let (argument, op): (_, fn(Temp) -> Op) = match displacement as u8 {
            LOG_PC => return self.log_pc(),
            UPPER_BOUND => (Slot::RAX, Op::UpperBound),
            IS_SYMBOLIC_VALUE => (Slot::RDI, Op::IsSymbolic),
            ENUMERATE => (Slot::RAX, Op::Concrete),
            number => return Flow::End(Terminator::Service(Service::Hypercall(number))),
        };
        let value = self.get(argument, Width::W64);
        let result = self.emit(op(value), Width::W64);
        self.put(Slot::RAX, result);
        Flow::Next
    }

    fn log_pc(&mut self) -> Flow {
        let (hlpc, opcode) = (
            self.get(Slot::RDI, Width::W64),
            self.get(Slot::RSI, Width::W32),
        );
        let hlpc = self.concrete(hlpc);
        self.put(Slot::HLPC, hlpc);
        self.put(Slot::HL_OPCODE, opcode);
        let hash = self.get(Slot::PATH_HASH, Width::W64);
        // The addend is no likely HLPC, so that none leaves the hash at zero.
        let hash = self.op_with(BinOp::Add, hash, 0xffff_ffff_85eb_ca6b);
        let hash = self.op(BinOp::Xor, hash, hlpc);
        let hash = self.op_with(BinOp::Mul, hash, 0x9e37_79b9_7f4a_7c15);
        let high = self.op_with(BinOp::LShr, hash, 29);
        let hash = self.op(BinOp::Xor, hash, high);
        self.put(Slot::PATH_HASH, hash);
        Flow::Next
    }

    fn store_control(&mut self, slot: Slot, width: Width) {
        let value = self.get(slot, width);
        self.write(0, value);
    }

    fn set_mxcsr(&mut self, value: Temp) {
        let value = self.concrete(value);
        let largest = self.number(Width::W32, 0xffff);
        let reserved = self.op(BinOp::ULt, largest, value);
        self.escape_if(reserved, Escape::Protection);
        let control = self.op_with(BinOp::And, value, MXCSR_CONTROL);
        let is_default = self.op_with(BinOp::Eq, control, MXCSR_DEFAULT);
        let unusual = self.not(is_default);
        self.escape_if(unusual, Escape::Unsupported);
        self.put(Slot::MXCSR, value);
    }

    fn save_float_state(&mut self) {
        let image = self.address();
        self.require_alignment(image);
        for word in 0..Slot::X87_WORDS {
            let value = if word == MXCSR_WORD {
                let mxcsr = self.get(Slot::MXCSR, Width::W64);
                self.op_with(BinOp::Or, mxcsr, 0xffff << 32)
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
        let image = self.address();
        self.require_alignment(image);
        let mxcsr = self.load(image.plus(8 * MXCSR_WORD), Width::W32);
        self.set_mxcsr(mxcsr);
        for word in (0..Slot::X87_WORDS).filter(|&word| word != MXCSR_WORD) {
            let value = self.load(image.plus(8 * word), Width::W64);
            let value = self.concrete(value);
            self.put(Slot::x87(word), value);
        }
        for half in 0..32 {
            let value = self.load(image.plus(XMM_OFFSET + 8 * half), Width::W64);
            self.put(Slot::xmm(half / 2, half % 2), value);
        }
    }

    fn x87(&mut self) -> Option<Flow> {
        use Mnemonic::*;
        let is_prefix = |byte: &u8| matches!(byte, 0x26 | 0x2e | 0x36 | 0x3e | 0x40..=0x4f | 0x64..=0x67 | 0xf2 | 0xf3);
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
