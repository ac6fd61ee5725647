//! The guest's registers, as an array of 64-bit slots.

use std::ops::{BitAnd, BitOr, BitOrAssign, Not};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot(u8);

impl Slot {
    pub const RAX: Slot = Slot(0);
    pub const RCX: Slot = Slot(1);
    pub const RDX: Slot = Slot(2);
    pub const RBX: Slot = Slot(3);
    pub const RSP: Slot = Slot(4);
    pub const RBP: Slot = Slot(5);
    pub const RSI: Slot = Slot(6);
    pub const RDI: Slot = Slot(7);
    pub const R8: Slot = Slot(8);
    pub const R9: Slot = Slot(9);
    pub const R10: Slot = Slot(10);
    pub const R11: Slot = Slot(11);
    pub const R12: Slot = Slot(12);
    pub const R13: Slot = Slot(13);
    pub const R14: Slot = Slot(14);
    pub const R15: Slot = Slot(15);
    /// An encoded [`FlagKind`](crate::FlagKind), always concrete.
    pub const FLAG_KIND: Slot = Slot(16);
    pub const FLAG_OPERANDS: [Slot; 3] = [Slot(17), Slot(18), Slot(19)];
    pub const FS_BASE: Slot = Slot(20);
    pub const GS_BASE: Slot = Slot(21);
    /// 1 when string instructions run downwards.
    pub const DIRECTION: Slot = Slot(22);
    /// Always concrete.
    pub const MXCSR: Slot = Slot(23);
    /// A rolling hash of every HLPC logged so far.
    pub const PATH_HASH: Slot = Slot(24);
    /// The latest that was logged.
    pub const HLPC: Slot = Slot(25);
    /// The exception flags that operations on symbolic floats have raised, beside those in MXCSR.
    pub const SYMBOLIC_EXCEPTIONS: Slot = Slot(31);
    /// Slots from here on never hold a symbolic value.
    pub const SYMBOLIC_COUNT: usize = 64;
    /// The words of an `fxsave` image that hold x87 state.
    pub const X87_WORDS: usize = 20;
    pub const COUNT: usize = Slot::SYMBOLIC_COUNT + Slot::X87_WORDS;

    /// A general register, by its number in the instruction encoding.
    pub const fn general(number: usize) -> Slot {
        assert!(number < 16);
        Slot(number as u8)
    }

    /// The low (0) or high (1) half of a vector register.
    pub const fn xmm(number: usize, half: usize) -> Slot {
        assert!(number < 16 && half < 2);
        Slot((32 + 2 * number + half) as u8)
    }

    pub const fn x87(word: usize) -> Slot {
        assert!(word < Slot::X87_WORDS);
        Slot((Slot::SYMBOLIC_COUNT + word) as u8)
    }

    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// A set of the slots that can be symbolic.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct SlotSet(pub u64);

impl SlotSet {
    pub const EMPTY: SlotSet = SlotSet(0);
    pub const FLAGS: SlotSet = SlotSet(0xf << Slot::FLAG_KIND.0);
    pub const NEVER_SYMBOLIC: SlotSet = SlotSet(
        1 << Slot::FLAG_KIND.0 | 1 << Slot::MXCSR.0 | 1 << Slot::PATH_HASH.0 | 1 << Slot::HLPC.0,
    );
    /// What [`Op::Float`](crate::Op::Float) reads and writes without naming it.
    pub const FLOAT_STATUS: SlotSet =
        SlotSet(1 << Slot::MXCSR.0 | 1 << Slot::SYMBOLIC_EXCEPTIONS.0);

    #[inline]
    pub fn of(slot: Slot) -> SlotSet {
        SlotSet(1u64.checked_shl(slot.0.into()).unwrap_or(0))
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    #[inline]
    pub fn contains(self, slot: Slot) -> bool {
        !(self & SlotSet::of(slot)).is_empty()
    }

    pub fn iter(mut self) -> impl Iterator<Item = Slot> {
        std::iter::from_fn(move || {
            let lowest = (self.0 != 0).then(|| Slot(self.0.trailing_zeros() as u8))?;
            self.0 &= self.0 - 1;
            Some(lowest)
        })
    }
}

impl BitAnd for SlotSet {
    type Output = SlotSet;
    #[inline]
    fn bitand(self, other: SlotSet) -> SlotSet {
        SlotSet(self.0 & other.0)
    }
}

impl BitOr for SlotSet {
    type Output = SlotSet;
    #[inline]
    fn bitor(self, other: SlotSet) -> SlotSet {
        SlotSet(self.0 | other.0)
    }
}

impl BitOrAssign for SlotSet {
    #[inline]
    fn bitor_assign(&mut self, other: SlotSet) {
        self.0 |= other.0;
    }
}

impl Not for SlotSet {
    type Output = SlotSet;
    #[inline]
    fn not(self) -> SlotSet {
        SlotSet(!self.0)
    }
}
