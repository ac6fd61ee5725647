//! Tracks where each result is, and finds it a host register when it is needed.
//!
//! Nothing here changes the host's flags. A register that is handed out is locked until the next
//! node.

use super::Emitter;
use crate::abi::{slot_place, workspace_field};
use crate::assembler::{Place, Register};
use crate::plan::{Id, Operand};
use crate::space::Workspace;
use chef_expr::Width;
use chef_lift::Slot;
use std::mem::offset_of;

const SCRATCH: [Register; 4] = [Register::RSI, Register::RDX, Register::RCX, Register::RAX];

/// A result plus an offset.
type Content = (Id, i32);

pub(super) struct Locations {
    registers: [Option<Content>; 16],
    locked: u16,
    /// By node: a copy of its result in memory, plus an offset.
    stored: Vec<Option<(Place, i32)>>,
    /// By slot: the result whose copy it may be.
    slots: [Option<Id>; Slot::COUNT],
    spills: Vec<Id>,
}

impl Locations {
    pub fn new(nodes: usize) -> Locations {
        Locations {
            registers: [None; 16],
            locked: 0,
            stored: vec![None; nodes],
            slots: [None; Slot::COUNT],
            spills: Vec::new(),
        }
    }

    pub fn unlock_all(&mut self) {
        self.locked = 0;
    }

    pub fn has_enough_spills(&self) -> bool {
        self.spills.len() <= Workspace::SPILLS
    }

    fn holders(&self, id: Id) -> impl Iterator<Item = (Register, i32)> {
        let contents = (0..).map(Register).zip(&self.registers);
        contents.filter_map(move |(register, content)| match *content {
            Some((held, offset)) if held == id => Some((register, offset)),
            _ => None,
        })
    }

    fn is_locked(&self, register: Register) -> bool {
        self.locked >> register.0 & 1 != 0
    }

    fn lock(&mut self, register: Register) -> Register {
        self.locked |= 1 << register.0;
        register
    }

    /// Whether the result in this register is nowhere else.
    fn is_only_copy(&self, register: Register, id: Id) -> bool {
        self.stored[id as usize].is_none() && self.holders(id).all(|other| other.0 == register)
    }
}

/// The constant as the immediate of an instruction of this width, if it can be one.
pub(super) fn immediate(operand: Operand, width: Width) -> Option<i32> {
    match operand {
        Operand::Constant(value) => i32::try_from(width.signed(value)).ok(),
        Operand::Sum(..) => None,
    }
}

impl Emitter<'_> {
    fn last_use(&self, id: Id) -> Id {
        self.lives[id as usize].last_use
    }

    /// The result in a register, if this node or a later one needs it from there.
    fn needed_in(&self, register: Register, from: Id) -> Option<Content> {
        let at = &self.locations;
        at.registers[register.index()]
            .filter(|&(id, _)| self.last_use(id) >= from && at.is_only_copy(register, id))
    }

    /// A locked scratch register with nothing in it.
    pub(super) fn scratch(&mut self) -> Register {
        let cost = |register: Register| match self.locations.registers[register.index()] {
            Some((id, _)) if self.last_use(id) >= self.now => {
                let needs_spill = self.locations.is_only_copy(register, id);
                (1 + u8::from(needs_spill), Id::MAX - self.last_use(id))
            }
            _ => (0, 0),
        };
        let unlocked = (SCRATCH.into_iter()).filter(|&each| !self.locations.is_locked(each));
        let cheapest = unlocked.min_by_key(|&register| cost(register));
        self.take(cheapest.expect("no node locks every scratch register"))
    }

    /// Empties and locks a scratch register.
    pub(super) fn take(&mut self, register: Register) -> Register {
        if let Some(content) = self.needed_in(register, self.now) {
            self.spill(register, content);
        }
        self.locations.registers[register.index()] = None;
        self.locations.lock(register)
    }

    fn spill(&mut self, register: Register, (id, offset): Content) {
        let mut spills = self.locations.spills.iter();
        let index = (spills.position(|&old| self.last_use(old) < self.now))
            .unwrap_or(self.locations.spills.len());
        match self.locations.spills.get_mut(index) {
            Some(vacant) => *vacant = id,
            None => self.locations.spills.push(id),
        }
        let place = workspace_field(offset_of!(Workspace, spills) + 8 * index);
        self.out.hot.store(Width::W64, place, register);
        self.locations.stored[id as usize] = Some((place, offset));
    }

    /// Comes before this node overwrites a register that it may also read.
    fn preserve(&mut self, register: Register) {
        self.locations.lock(register);
        let Some(content) = self.needed_in(register, self.now + 1) else {
            return;
        };
        let locked = self.locations.locked;
        if SCRATCH.iter().all(|&each| self.locations.is_locked(each)) {
            return self.spill(register, content);
        }
        let copy = self.scratch();
        self.out.hot.load(Width::W64, copy, register);
        self.locations.registers[copy.index()] = Some(content);
        self.locations.locked = locked;
    }

    /// A register that holds the result, with the offset that it has added there.
    pub(super) fn holder(&mut self, id: Id, preferred_offset: i32) -> (Register, i32) {
        let holders = self.locations.holders(id);
        if let Some((register, offset)) = holders.min_by_key(|held| held.1 != preferred_offset) {
            return (self.locations.lock(register), offset);
        }
        let (place, offset) = self.locations.stored[id as usize].expect("a live result");
        let register = self.scratch();
        self.out.hot.load(Width::W64, register, place);
        self.locations.registers[register.index()] = Some((id, offset));
        (register, offset)
    }

    /// Where the operand is at present, if it is anywhere as it is.
    fn find(&self, operand: Operand) -> Option<Place> {
        let Operand::Sum(id, offset) = operand else {
            return None;
        };
        let mut holders = self.locations.holders(id);
        let register = holders.find(|held| held.1 == offset);
        let stored = self.locations.stored[id as usize].filter(|stored| stored.1 == offset);
        (register.map(|held| held.0.into())).or(stored.map(|stored| stored.0))
    }

    pub(super) fn place(&mut self, operand: Operand) -> Place {
        match self.find(operand) {
            Some(place @ Place::Memory { .. }) => place,
            _ => self.register(operand).into(),
        }
    }

    pub(super) fn register(&mut self, operand: Operand) -> Register {
        if let Some(Place::Register(register)) = self.find(operand) {
            return self.locations.lock(register);
        }
        let register = self.scratch();
        self.load_into(register, operand);
        register
    }

    /// The register's content must be dispensable.
    pub(super) fn load_into(&mut self, register: Register, operand: Operand) {
        let (id, offset) = match operand {
            Operand::Constant(value) => {
                self.locations.registers[register.index()] = None;
                return self.out.hot.load_constant(register, value);
            }
            Operand::Sum(id, offset) => (id, offset),
        };
        if self.locations.registers[register.index()] == Some((id, offset)) {
            return;
        }
        let holder = (self.locations.holders(id)).min_by_key(|held| held.1 != offset);
        let (source, held) = holder.unwrap_or_else(|| {
            let (place, held) = self.locations.stored[id as usize].expect("a live result");
            self.out.hot.load(Width::W64, register, place);
            (register, held)
        });
        if held != offset {
            let sum = Place::at(source, offset - held);
            self.out.hot.load_address(Width::W64, register, sum);
        } else if source != register {
            self.out.hot.load(Width::W64, register, source);
        }
        self.locations.registers[register.index()] = Some((id, offset));
    }

    fn pin_of_destination(&self) -> Option<Register> {
        let destination = self.lives[self.now as usize].destination;
        destination.and_then(|slot| self.features.pin_of(slot))
    }

    /// A register for the result of one instruction, which reads its locked operands first.
    pub(super) fn result(&mut self) -> Register {
        let is_spent = |register: &Register| {
            let content = self.locations.registers[register.index()];
            self.locations.is_locked(*register)
                && content.is_none_or(|(id, _)| self.last_use(id) <= self.now)
        };
        let chosen = (self.pin_of_destination()).or_else(|| SCRATCH.into_iter().find(is_spent));
        let register = chosen.unwrap_or_else(|| self.scratch());
        self.preserve(register);
        self.define(register)
    }

    /// A register for the result that holds `first` for now, and is none of the locked ones.
    pub(super) fn result_from(&mut self, first: Operand) -> Register {
        let is_free = |register: &Register| !self.locations.is_locked(*register);
        let reusable = match (first, self.find(first)) {
            (Operand::Sum(id, _), Some(Place::Register(register))) => {
                (SCRATCH.contains(&register) && self.last_use(id) <= self.now).then_some(register)
            }
            _ => None,
        };
        let chosen = (self.pin_of_destination().filter(is_free)).or(reusable.filter(is_free));
        let register = chosen.unwrap_or_else(|| self.scratch());
        self.preserve(register);
        self.load_into(register, first);
        self.define(register)
    }

    /// Says that the register holds this node's result.
    pub(super) fn define(&mut self, register: Register) -> Register {
        self.locations.registers[register.index()] = Some((self.now, 0));
        register
    }

    /// Says that the register holds nothing of use.
    pub(super) fn forget(&mut self, register: Register) {
        self.locations.registers[register.index()] = None;
    }

    pub(super) fn get(&mut self, slot: Slot) {
        match self.features.pin_of(slot) {
            Some(register) => _ = self.define(register),
            None => self.note_copy(slot, (self.now, 0)),
        }
    }

    fn note_copy(&mut self, slot: Slot, (id, offset): Content) {
        let stored = &mut self.locations.stored[id as usize];
        if stored.is_none() {
            *stored = Some((slot_place(slot), offset));
            self.locations.slots[slot.index()] = Some(id);
        }
    }

    pub(super) fn put(&mut self, slot: Slot, operand: Operand) {
        if let Some(register) = self.features.pin_of(slot) {
            let held = self.locations.registers[register.index()];
            if !matches!((operand, held), (Operand::Sum(id, _), Some((old, _))) if id == old) {
                self.preserve(register);
            }
            return self.load_into(register, operand);
        }
        let source = immediate(operand, Width::W64).ok_or_else(|| self.register(operand));
        self.release(slot);
        match source {
            Ok(value) => (self.out.hot).store_constant(Width::W64, slot_place(slot), value),
            Err(register) => self.out.hot.store(Width::W64, slot_place(slot), register),
        }
        if let Operand::Sum(id, offset) = operand {
            self.note_copy(slot, (id, offset));
        }
    }

    /// Comes before a slot in memory changes.
    pub(super) fn release(&mut self, slot: Slot) {
        if let Some(id) = self.locations.slots[slot.index()].take() {
            if self.last_use(id) > self.now {
                self.holder(id, 0);
            }
            self.locations.stored[id as usize] = None;
        }
    }
}
