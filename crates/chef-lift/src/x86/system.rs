//! Hypercalls and system instructions.

use super::{Flow, Lifter};
use crate::{Escape, Op, Service, Slot, Temp, Terminator};
use chef_expr::{BinOp, Width};
use iced_x86::{Code, Mnemonic, Register};

/// The displacement of a hypercall's `nop`, less its number. `guest/chef.h` has the other side.
const HYPERCALL_MAGIC: u64 = 0x4348_4600;
const LOG_PC: u8 = 0;
const UPPER_BOUND: u8 = 5;
const IS_SYMBOLIC_VALUE: u8 = 8;
const ENUMERATE: u8 = 9;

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
            _ => return self.float_state(),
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
            self.get(Slot::RSI, Width::W64),
        );
        let hlpc = self.concrete(hlpc);
        let edge = Op::LogEdge {
            from: self.get(Slot::HLPC, Width::W64),
            to: hlpc,
            opcode,
        };
        self.emit(edge, Width::W64);
        self.put(Slot::HLPC, hlpc);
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
}
