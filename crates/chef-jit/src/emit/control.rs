//! The ways out of a trace: to another, or to the VM.

use super::allocator::immediate;
use super::{Emitter, Output};
use crate::Reason;
use crate::abi::{FUEL, slot_place, symbolic_place, workspace_field};
use crate::assembler::{Arithmetic, Assembler, Code, Place, Register};
use crate::detour::{Detour, Exit};
use crate::links::Link;
use crate::plan::{Operand, Test};
use crate::routines::{CACHED_TRACE, look_up};
use crate::space::Workspace;
use chef_expr::Width;
use chef_lift::SlotSet;
use std::mem::offset_of;

impl Emitter<'_> {
    /// Returns the position of cold code that takes the exit.
    fn stub(&mut self, exit: Exit) -> u32 {
        let (position, number) = (self.out.cold.position(), self.number(Detour::Leave(exit)));
        self.out.cold.load_constant(Register::RAX, number.into());
        self.out.cold.jump(self.routines.leave);
        position
    }

    pub(super) fn leave(&mut self, exit: Exit) {
        let number = self.number(Detour::Leave(exit));
        self.out.hot.load_constant(Register::RAX, number.into());
        self.out.hot.jump(self.routines.leave);
    }

    pub(super) fn leave_if(&mut self, test: Test, exit: Exit) {
        let (code, stub) = (self.compare(test), self.stub(exit));
        self.out.hot.jump_if(code, stub);
    }

    pub(super) fn spend(&mut self, count: u16, exit: Option<Exit>) {
        (self.out.hot).arithmetic_constant(Arithmetic::Sub, Width::W64, FUEL.into(), count.into());
        if let Some(exit) = exit {
            let stub = self.stub(exit);
            self.out.hot.jump_if(Code::LESS, stub);
        }
    }

    /// The set of symbolic slots may still list some that compiled code has overwritten.
    pub(super) fn require_concrete(&mut self, slots: SlotSet, exit: Exit) {
        let (stub, recheck) = (self.stub(exit), self.out.cold.position());
        let (Output { hot, cold, .. }, spare) = (&mut *self.out, Register::RAX);
        cold.push(spare);
        cold.load(
            Width::W64,
            spare,
            workspace_field(offset_of!(Workspace, placeholder)),
        );
        for slot in slots.iter() {
            let place = (self.features.pin_of(slot)).map_or(slot_place(slot), Place::from);
            cold.arithmetic(Arithmetic::Compare, Width::W64, spare, place);
            cold.jump_if(Code::EQUAL, stub);
        }
        cold.pop(spare);
        let SlotSet(mut rest) = slots;
        while rest != 0 {
            let byte = (rest.trailing_zeros() / 8).min(4);
            let bits = rest >> (8 * byte);
            let width = if bits < 256 { Width::W8 } else { Width::W32 };
            hot.test_constant(width, symbolic_place(byte), bits as i32);
            hot.jump_if(Code::EQUAL.negated(), recheck);
            cold.arithmetic_constant(Arithmetic::And, width, symbolic_place(byte), !bits as i32);
            rest &= !(width.mask() << (8 * byte));
        }
        cold.jump(hot.position());
    }

    /// `transfer` emits an instruction that ends in the displacement of the position given.
    fn link(&mut self, target: u64, transfer: impl FnOnce(&mut Assembler, u32)) {
        let stub = self.stub(Exit {
            address: target,
            refund: 0,
            reason: Reason::NotCompiled,
        });
        transfer(&mut self.out.hot, stub);
        self.out.links.push(Link {
            target,
            end: self.out.hot.position(),
            stub,
            is_overwritten: false,
        });
    }

    pub(super) fn jump_if(&mut self, test: Test, target: u64) {
        let code = self.compare(test);
        self.link(target, |hot, stub| hot.jump_if(code, stub));
    }

    pub(super) fn jump(&mut self, target: Operand) {
        if let Operand::Constant(target) = target {
            self.out.last_jump = Some(target);
            return self.link(target, Assembler::jump);
        }
        self.find_trace(target);
        self.out.hot.jump_through(CACHED_TRACE);
    }

    fn find_trace(&mut self, target: Operand) {
        self.load_into(Register::RAX, target);
        look_up(&mut self.out.hot);
        let missed = self.out.cold.position();
        self.out.hot.jump_if(Code::EQUAL.negated(), missed);
        self.out.cold.call(self.routines.refill);
        self.out.cold.jump(self.out.hot.position());
    }

    pub(super) fn call(&mut self, target: Operand, return_address: u64) {
        if let Operand::Sum(..) = target {
            self.find_trace(target);
        }
        match immediate(Operand::Constant(return_address), Width::W64) {
            Some(address) => self.out.hot.push_constant(address),
            None => {
                self.out.hot.load_constant(Register::RDX, return_address);
                self.out.hot.push(Register::RDX);
            }
        }
        match target {
            Operand::Constant(target) => self.link(target, Assembler::call),
            Operand::Sum(..) => self.out.hot.call_through(CACHED_TRACE),
        }
        self.jump(Operand::Constant(return_address));
    }

    /// A return to anywhere but the latest call that compiled code made is an indirect jump.
    pub(super) fn ret(&mut self, target: Operand) {
        self.load_into(Register::RAX, target);
        let (hot, expected) = (&mut self.out.hot, Place::at(Register::RSP, 8));
        hot.arithmetic(Arithmetic::Compare, Width::W64, Register::RAX, expected);
        hot.jump_if(Code::EQUAL.negated(), self.routines.jump);
        hot.ret(1);
    }
}
