//! String instructions. A repeated one does a single element and branches back to itself.

use super::operands::Address;
use super::{Flow, Lifter, UNSUPPORTED};
use crate::{Condition, Escape, FlagKind, Slot, Temp, Terminator};
use chef_expr::{BinOp, Width};
use iced_x86::Mnemonic;

impl Lifter {
    pub(super) fn strings(&mut self) -> Option<Flow> {
        use Mnemonic::*;
        if !self.insn.is_string_instruction() {
            return None;
        }
        let width = Width::new(8 * self.insn.memory_size().size() as u32);
        let compares = self.insn.rflags_modified() != 0;
        let repeats = self.insn.has_rep_prefix() || self.insn.has_repne_prefix();
        if repeats {
            if compares {
                // Skipping keeps the old flags, so they count as read.
                self.test(Condition::Zero);
            }
            let count = self.get(Slot::RCX, Width::W64);
            let nothing_to_do = self.op_with(BinOp::Eq, count, 0);
            self.escape_if(nothing_to_do, Escape::Skip);
        }
        let value = match self.insn.mnemonic() {
            Stosb | Stosw | Stosd | Stosq | Scasb | Scasw | Scasd | Scasq => {
                self.get(Slot::RAX, width)
            }
            Insb | Insw | Insd | Outsb | Outsw | Outsd => return Some(UNSUPPORTED),
            _ => {
                let source = self.advance(Slot::RSI, width);
                let source = self.in_segment(source);
                self.load(Address::at(source), width)
            }
        };
        if matches!(self.insn.mnemonic(), Lodsb | Lodsw | Lodsd | Lodsq) {
            self.write_slot(Slot::RAX, 0, value);
        } else {
            let destination = Address::at(self.advance(Slot::RDI, width));
            if compares {
                let other = self.load(destination, width);
                self.set_flags(FlagKind::Sub, &[value, other]);
            } else {
                self.store(destination, value);
            }
        }
        Some(if repeats {
            Flow::End(self.repeat(compares))
        } else {
            Flow::Next
        })
    }

    /// Steps a pointer register and returns its old value.
    fn advance(&mut self, pointer: Slot, width: Width) -> Temp {
        let (old, downwards) = (
            self.get(pointer, Width::W64),
            self.get(Slot::DIRECTION, Width::BOOL),
        );
        let size = self.number(Width::W64, width.bytes() as u64);
        let step = self.negate_if(downwards, size);
        let new = self.op(BinOp::Add, old, step);
        self.put(pointer, new);
        old
    }

    fn repeat(&mut self, compares: bool) -> Terminator {
        let mut condition = self.count_down();
        if compares {
            let equal = self.test(Condition::Zero);
            let goes_on = if self.insn.has_repne_prefix() {
                self.not(equal)
            } else {
                equal
            };
            condition = self.op(BinOp::And, condition, goes_on);
        }
        Terminator::Branch {
            condition,
            target: self.insn.ip(),
        }
    }
}
