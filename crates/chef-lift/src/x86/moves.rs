//! Moves between general registers, memory and the stack, conditional and atomic ones included.

use super::Lifter;
use super::operands::Place;
use crate::{Condition, FlagKind, Slot};
use chef_expr::{BinOp, UnOp, Width};
use iced_x86::{ConditionCode, Mnemonic};

impl Lifter {
    pub(super) fn moves(&mut self) -> Option<()> {
        use Mnemonic::*;
        let width = self.operand_width(0);
        let value = match self.insn.mnemonic() {
            Mov | Movnti => self.read(1),
            Movbe => {
                let value = self.read(1);
                self.apply(UnOp::SwapBytes, value)
            }
            Movzx => {
                let value = self.read(1);
                self.resize(value, width)
            }
            Movsx | Movsxd => {
                let value = self.read(1);
                self.sign_extend(value, width)
            }
            Lea => {
                let address = self.effective_address();
                self.resize(address, width)
            }
            Pop => self.pop(width),
            _ if self.insn.condition_code() != ConditionCode::None => {
                let holds = self.own_condition();
                if self.insn.op_count() == 1 {
                    self.resize(holds, width)
                } else {
                    let (old, new) = (self.read(0), self.read(1));
                    self.choose(holds, new, old)
                }
            }
            _ => return self.implicit_moves(),
        };
        self.write(0, value);
        Some(())
    }

    fn implicit_moves(&mut self) -> Option<()> {
        use Mnemonic::*;
        match self.insn.mnemonic() {
            Push => {
                let width = self.stack_width();
                let value = match self.insn.try_immediate(0) {
                    Ok(value) => self.number(width, value),
                    Err(_) => self.read(0),
                };
                self.push(value);
            }
            Leave if self.insn.code() == iced_x86::Code::Leaveq => {
                let frame = self.get(Slot::RBP, Width::W64);
                self.put(Slot::RSP, frame);
                let saved = self.pop(Width::W64);
                self.put(Slot::RBP, saved);
            }
            Xchg => {
                let (first, second) = (self.place(0), self.place(1));
                let (a, b) = (self.read_place(first), self.read_place(second));
                self.write_place(first, b);
                self.write_place(second, a);
            }
            Xlatb => {
                let byte = self.read(0);
                self.write_slot(Slot::RAX, 0, byte);
            }
            Cmpxchg => self.compare_exchange(),
            Cmpxchg8b => self.compare_exchange_pair(Width::W32),
            Cmpxchg16b => self.compare_exchange_pair(Width::W64),
            Cbw => self.widen_accumulator(Width::W8),
            Cwde => self.widen_accumulator(Width::W16),
            Cdqe => self.widen_accumulator(Width::W32),
            Cwd => self.spread_sign(Width::W16),
            Cdq => self.spread_sign(Width::W32),
            Cqo => self.spread_sign(Width::W64),
            _ => return None,
        }
        Some(())
    }

    fn widen_accumulator(&mut self, from: Width) {
        let narrow = self.get(Slot::RAX, from);
        let wide = self.sign_extend(narrow, Width::new(2 * from.bits()));
        self.write_slot(Slot::RAX, 0, wide);
    }

    fn spread_sign(&mut self, width: Width) {
        let value = self.get(Slot::RAX, width);
        let sign = self.op_with(BinOp::AShr, value, (width.bits() - 1).into());
        self.write_slot(Slot::RDX, 0, sign);
    }

    fn compare_exchange(&mut self) {
        let (place, width) = (self.place(0), self.operand_width(0));
        let (found, new) = (self.read_place(place), self.read(1));
        let expected = self.get(Slot::RAX, width);
        let equal = self.op(BinOp::Eq, expected, found);
        match place {
            Place::Register(register) => {
                let differs = self.not(equal);
                self.write_register_unless(differs, register, new);
            }
            Place::Memory(address, _) => {
                let stored = self.choose(equal, new, found);
                self.store(address, stored);
            }
        }
        self.write_unless(equal, Slot::RAX, 0, found);
        self.set_flags(FlagKind::Sub, &[expected, found]);
    }

    fn compare_exchange_pair(&mut self, width: Width) {
        let address = self.address();
        if width == Width::W64 {
            self.require_alignment(address);
        }
        let halves = [
            (address, Slot::RAX, Slot::RBX),
            (address.plus(width.bytes()), Slot::RDX, Slot::RCX),
        ];
        let found = halves.map(|(address, ..)| self.load(address, width));
        let [low, high] = [0, 1].map(|half| {
            let expected = self.get(halves[half].1, width);
            self.op(BinOp::Eq, expected, found[half])
        });
        let equal = self.op(BinOp::And, low, high);
        // Writing the old words back first shows that the real stores will not stop half-way.
        for ((address, ..), old) in halves.into_iter().zip(found) {
            self.store(address, old);
        }
        for ((address, _, source), old) in halves.into_iter().zip(found) {
            let new = self.get(source, width);
            let stored = self.choose(equal, new, old);
            self.store(address, stored);
        }
        for ((_, expected, _), old) in halves.into_iter().zip(found) {
            self.write_unless(equal, expected, 0, old);
        }
        self.change_flags(&[(Condition::Zero, equal)]);
    }
}
