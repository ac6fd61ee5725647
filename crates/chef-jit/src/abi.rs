//! What compiled code and the VM agree on.

use chef_lift::{Condition, Flags, Numbers, Slot, SlotSet};

/// Every mapped guest address is below this.
pub const ADDRESS_LIMIT: u64 = 1 << 34;

/// The shadow byte of a guest byte that compiled code may access directly.
pub const FAST: u8 = 0xff;

/// Each shadow has this many zero bytes before and after it, so that one bounds check on a base
/// covers every nearby offset.
pub const SHADOW_GUARD: usize = 1 << 20;

/// Host addresses of guest address zero.
#[derive(Clone, Copy)]
pub struct GuestMemory {
    pub data: *mut u8,
    /// [`FAST`] for each concrete byte that may be read.
    pub readable: *const u8,
    /// [`FAST`] for each concrete byte that may be read and written with no bookkeeping.
    pub writable: *const u8,
}

/// The concrete side of the registers.
#[derive(Clone, Debug)]
#[repr(C)]
pub struct Registers {
    /// Slots whose content here is stale, because an expression stands for them.
    pub symbolic: SlotSet,
    pub(crate) link: Link,
    pub slots: [u64; Slot::COUNT],
}

/// Filled in on each entry to compiled code.
#[derive(Clone, Debug, Default)]
#[repr(C)]
pub(crate) struct Link {
    /// Instructions that may still run.
    pub fuel: u64,
    /// Where the last region jumped.
    pub target: u64,
    pub address_limit: u64,
    pub entries: usize,
    pub code: usize,
    pub test_flags: usize,
    pub divide_wide: usize,
    pub float: usize,
    pub edges: usize,
    pub note_edge: usize,
}

/// What a region returns when it jumped to an address that has no compiled code.
pub(crate) const NOT_COMPILED: u64 = u64::MAX;

/// Any other result is the address to interpret, with the count of instructions that are not yet
/// taken from the fuel above this bit.
pub(crate) const COUNT_SHIFT: u32 = 40;

impl Default for Registers {
    fn default() -> Registers {
        Registers {
            symbolic: SlotSet::EMPTY,
            link: Link::default(),
            slots: [0; Slot::COUNT],
        }
    }
}

impl Registers {
    /// Tests the flags, whose operands must be concrete.
    pub fn test(&self, condition: Condition) -> u64 {
        let operand = |index: usize, _| self.slots[Slot::FLAG_OPERANDS[index].index()];
        Flags::load(self.slots[Slot::FLAG_KIND.index()], operand).test(&mut Numbers, condition)
    }
}

pub(crate) extern "sysv64" fn test_flags(registers: &Registers, condition: Condition) -> u64 {
    registers.test(condition)
}

pub(crate) extern "sysv64" fn divide_wide(high: u64, low: u64, divisor: u64) -> u64 {
    chef_expr::divide_wide(high, low, divisor)
}
