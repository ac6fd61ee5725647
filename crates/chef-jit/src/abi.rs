//! What compiled code and the VM agree on.

use crate::GuestSpace;
use crate::assembler::{Place, Register};
use crate::space::Workspace;
use chef_expr::Width;
use chef_lift::{Condition, Flags, Numbers, Slot, SlotSet};
use std::hash::{BuildHasher, RandomState};
use std::mem::offset_of;
use std::ops::Range;
use std::sync::LazyLock;

/// Compiled code overwrites a symbolic slot without a look, and that the slot no longer holds this
/// shows afterwards that it is concrete. It is drawn at random, so no guest can know it.
pub(crate) static PLACEHOLDER: LazyLock<u64> = LazyLock::new(|| RandomState::new().hash_one(0));

/// The concrete side of the registers. The bits of a flag operand above its width mean nothing.
#[derive(Clone, Debug)]
#[repr(C)]
pub struct Registers {
    /// Slots that an expression stands for. They hold [`PLACEHOLDER`].
    symbolic: SlotSet,
    pub slots: [u64; Slot::COUNT],
}

impl Default for Registers {
    fn default() -> Registers {
        Registers {
            symbolic: SlotSet::EMPTY,
            slots: [0; Slot::COUNT],
        }
    }
}

impl Registers {
    #[inline]
    pub fn symbolic(&self) -> SlotSet {
        self.symbolic
    }

    #[inline]
    pub fn set(&mut self, slot: Slot, value: u64) {
        self.slots[slot.index()] = value;
        self.symbolic = self.symbolic & !SlotSet::of(slot);
    }

    #[inline]
    pub fn set_symbolic(&mut self, slot: Slot) {
        self.slots[slot.index()] = *PLACEHOLDER;
        self.symbolic |= SlotSet::of(slot);
    }

    /// Comes after compiled code has run.
    #[inline]
    pub(crate) fn notice_overwritten(&mut self) {
        for slot in self.symbolic.iter() {
            let is_overwritten = self.slots[slot.index()] != *PLACEHOLDER;
            self.symbolic.0 ^= u64::from(is_overwritten) << slot.index();
        }
    }

    /// Tests the flags, whose operands must be concrete.
    pub fn test(&self, condition: Condition) -> u64 {
        let operand = |index: usize, width: Width| {
            self.slots[Slot::FLAG_OPERANDS[index].index()] & width.mask()
        };
        Flags::load(self.slots[Slot::FLAG_KIND.index()], operand).test(&mut Numbers, condition)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessKind {
    Read,
    /// Every byte is about to be overwritten with a concrete one.
    Overwrite,
    Modify,
}

/// Guest memory, for the accesses that the shadows do not allow.
pub trait SlowAccess {
    /// Always the same one.
    fn space(&mut self) -> &mut GuestSpace;

    /// Whether compiled code may access the bytes directly, now and until it leaves. It will ask
    /// again next time unless the shadow of the whole `window`, which holds them, is fast by then.
    fn admit(&mut self, bytes: Range<u64>, kind: AccessKind, window: Range<u64>) -> bool;
}

/// The parts of the compiler that can be turned off.
#[derive(Clone, Copy, Debug)]
pub struct Features {
    /// Keep the guest's busiest registers in the host's.
    pub pins_registers: bool,
    /// Make the guest's calls and returns the host's, which predicts them.
    pub predicts_returns: bool,
}

/// Points into [`Registers`], at [`REGISTERS_BIAS`].
pub(crate) const REGISTERS: Register = Register::RBP;
/// So that the first 31 slots are within a one-byte displacement.
pub(crate) const REGISTERS_BIAS: i32 = 128;
/// Holds [`GuestSpace::origin`].
pub(crate) const ORIGIN: Register = Register::R15;
pub(crate) const FUEL: Register = Register::R14;

/// The slots that live in a host register while compiled code runs.
const PINNED: [(Slot, Register); 8] = [
    (Slot::RAX, Register::RBX),
    (Slot::RDI, Register::RDI),
    (Slot::RSP, Register::R8),
    (Slot::RBX, Register::R9),
    (Slot::RDX, Register::R10),
    (Slot::RSI, Register::R11),
    (Slot::RBP, Register::R12),
    (Slot::R12, Register::R13),
];

impl Default for Features {
    fn default() -> Features {
        Features {
            pins_registers: true,
            predicts_returns: true,
        }
    }
}

impl Features {
    pub(crate) fn pinned(self) -> &'static [(Slot, Register)] {
        if self.pins_registers { &PINNED } else { &[] }
    }

    pub(crate) fn pin_of(self, slot: Slot) -> Option<Register> {
        let pin = self.pinned().iter().find(|pin| pin.0 == slot);
        pin.map(|pin| pin.1)
    }
}

/// A byte of [`Registers::symbolic`].
pub(crate) fn symbolic_place(byte: u32) -> Place {
    registers_field(offset_of!(Registers, symbolic) + byte as usize)
}

fn registers_field(offset: usize) -> Place {
    Place::at(REGISTERS, offset as i32 - REGISTERS_BIAS)
}

pub(crate) fn slot_place(slot: Slot) -> Place {
    registers_field(offset_of!(Registers, slots) + 8 * slot.index())
}

pub(crate) fn workspace_field(offset: usize) -> Place {
    Place::at(ORIGIN, Workspace::displacement(offset))
}

pub(crate) fn argument_place(index: usize) -> Place {
    workspace_field(offset_of!(Workspace, arguments) + 8 * index)
}
