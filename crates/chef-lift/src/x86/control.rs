//! Jumps, calls and returns.

use super::Lifter;
use crate::{Condition, Slot, Temp, Terminator};
use chef_expr::{BinOp, Width};
use iced_x86::{Code, ConditionCode, Mnemonic};

impl Lifter {
    pub(super) fn control(&mut self) -> Option<Terminator> {
        let insn = self.insn;
        let target = insn.near_branch_target();
        let branch = |condition| Terminator::Branch { condition, target };
        Some(match insn.code() {
            _ if insn.is_jcc_short_or_near() => branch(self.own_condition()),
            Code::Jmp_rel8_64 | Code::Jmp_rel32_64 => Terminator::Jump(target),
            Code::Jmp_rm64 => Terminator::Indirect(self.read(0)),
            Code::Call_rel32_64 => {
                self.push_return_address();
                Terminator::Jump(target)
            }
            Code::Call_rm64 => {
                let callee = self.read(0);
                self.push_return_address();
                Terminator::Indirect(callee)
            }
            Code::Retnq => Terminator::Indirect(self.pop(Width::W64)),
            Code::Retnq_imm16 => {
                let (caller, stack) = (self.pop(Width::W64), self.get(Slot::RSP, Width::W64));
                let released = self.op_with(BinOp::Add, stack, insn.immediate16().into());
                self.put(Slot::RSP, released);
                Terminator::Indirect(caller)
            }
            Code::Jrcxz_rel8_64 | Code::Jecxz_rel8_64 => {
                let width = if insn.mnemonic() == Mnemonic::Jrcxz {
                    Width::W64
                } else {
                    Width::W32
                };
                let count = self.get(Slot::RCX, width);
                branch(self.op_with(BinOp::Eq, count, 0))
            }
            Code::Loop_rel8_64_RCX => branch(self.count_down()),
            Code::Loope_rel8_64_RCX | Code::Loopne_rel8_64_RCX => {
                let (more, holds) = (self.count_down(), self.own_condition());
                branch(self.op(BinOp::And, more, holds))
            }
            _ if insn.is_loopcc() => Terminator::Escape(crate::Escape::Unsupported),
            _ => return None,
        })
    }

    fn push_return_address(&mut self) {
        let next = self.insn.next_ip();
        let address = self.number(Width::W64, next);
        self.push(address);
    }

    /// Decrements rcx, and tells whether it is still above zero.
    pub(super) fn count_down(&mut self) -> Temp {
        let count = self.get(Slot::RCX, Width::W64);
        let rest = self.op_with(BinOp::Sub, count, 1);
        self.put(Slot::RCX, rest);
        let done = self.op_with(BinOp::Eq, rest, 0);
        self.not(done)
    }

    /// The condition in the name of a `jcc`, `setcc` or `cmovcc`.
    pub(super) fn own_condition(&mut self) -> Temp {
        use ConditionCode as Code;
        let code = self.insn.condition_code();
        let (condition, plain) = match code {
            Code::o | Code::no => (Condition::Overflow, Code::o),
            Code::b | Code::ae => (Condition::Carry, Code::b),
            Code::e | Code::ne => (Condition::Zero, Code::e),
            Code::be | Code::a => (Condition::BelowOrEqual, Code::be),
            Code::s | Code::ns => (Condition::Sign, Code::s),
            Code::p | Code::np => (Condition::Parity, Code::p),
            Code::l | Code::ge => (Condition::Less, Code::l),
            Code::le | Code::g => (Condition::LessOrEqual, Code::le),
            Code::None => unreachable!("only conditional instructions ask"),
        };
        let holds = self.test(condition);
        if code == plain {
            holds
        } else {
            self.not(holds)
        }
    }
}
