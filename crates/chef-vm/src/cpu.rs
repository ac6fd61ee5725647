//! One thread's registers.

use crate::Value;
use chef_expr::{Expr, Width};
use chef_jit::Registers;
use chef_lift::{Condition, FlagKind, Slot, SlotSet};

const DIRECTION_BIT: u32 = 10;
/// The interrupt flag and the bit that is always set.
const USER_RFLAGS: u64 = 0x202;
const INITIAL_MXCSR: u64 = 0x1f80;
const INITIAL_X87_CONTROL: u64 = 0x37f;

#[derive(Clone, Debug)]
pub struct Cpu {
    pub rip: u64,
    pub(crate) registers: Registers,
    /// Only the entries in `registers.symbolic` count.
    expressions: [Option<Expr>; Slot::SYMBOLIC_COUNT],
}

impl Default for Cpu {
    fn default() -> Cpu {
        Cpu::new()
    }
}

impl Cpu {
    /// The registers as a new process finds them.
    pub fn new() -> Cpu {
        let mut cpu = Cpu {
            rip: 0,
            registers: Registers::default(),
            expressions: [None; _],
        };
        cpu.set_concrete(Slot::MXCSR, INITIAL_MXCSR);
        cpu.set_concrete(Slot::x87(0), INITIAL_X87_CONTROL);
        cpu
    }

    #[inline]
    pub fn get(&self, slot: Slot) -> Value {
        match self
            .registers
            .symbolic()
            .contains(slot)
            .then(|| self.expressions[slot.index()])
        {
            Some(Some(expr)) => Value::Symbolic(expr),
            _ => Value::Concrete(self.registers.slots[slot.index()]),
        }
    }

    #[inline]
    pub fn concrete(&self, slot: Slot) -> Result<u64, Expr> {
        match self.get(slot) {
            Value::Concrete(value) => Ok(value),
            Value::Symbolic(expr) => Err(expr),
        }
    }

    #[inline]
    pub fn set(&mut self, slot: Slot, value: Value) {
        match value {
            Value::Concrete(value) => self.set_concrete(slot, value),
            Value::Symbolic(expr) => {
                self.expressions[slot.index()] = Some(expr);
                self.registers.set_symbolic(slot);
            }
        }
    }

    #[inline]
    pub fn set_concrete(&mut self, slot: Slot, value: u64) {
        self.registers.set(slot, value);
    }

    /// Makes concrete each register whose expression `value_of` knows.
    pub(crate) fn concretize(&mut self, mut value_of: impl FnMut(Expr) -> Option<u64>) {
        for slot in self.registers.symbolic().iter() {
            if let Some(value) = self.expressions[slot.index()].and_then(&mut value_of) {
                self.set_concrete(slot, value);
            }
        }
    }

    /// The operands that the present kind of flags records, and the others.
    fn flag_operands(&self) -> (&'static [Slot], &'static [Slot]) {
        let (kind, width) = FlagKind::decode(self.registers.slots[Slot::FLAG_KIND.index()]);
        Slot::FLAG_OPERANDS.split_at(kind.operand_widths(width).iter().flatten().count())
    }

    /// An expression that the flags depend on, if there is one.
    pub(crate) fn symbolic_flag_operand(&self) -> Option<Expr> {
        let mut recorded = self.flag_operands().0.iter();
        recorded.find_map(|&slot| self.concrete(slot).err())
    }

    /// Whether these slots are concrete, but for operands that are left over from earlier flags.
    #[inline]
    pub(crate) fn is_concrete(&mut self, slots: SlotSet) -> bool {
        if !(self.registers.symbolic() & slots & SlotSet::FLAGS).is_empty() {
            for &left_over in self.flag_operands().1 {
                self.set_concrete(left_over, 0);
            }
        }
        (self.registers.symbolic() & slots).is_empty()
    }

    /// `None` while the flags are symbolic. Flags that no instruction will read may be stale.
    pub fn rflags(&self) -> Option<u64> {
        let direction = self.registers.slots[Slot::DIRECTION.index()] << DIRECTION_BIT;
        self.symbolic_flag_operand().is_none().then(|| {
            let bits = Condition::STATUS_BITS.iter();
            bits.fold(USER_RFLAGS | direction, |word, &(flag, bit)| {
                word | self.registers.test(flag) << bit
            })
        })
    }

    pub fn set_rflags(&mut self, rflags: u64) {
        self.set_concrete(Slot::FLAG_KIND, FlagKind::Word.encode(Width::W64));
        self.set_concrete(Slot::FLAG_OPERANDS[0], rflags);
        self.set_concrete(Slot::DIRECTION, (rflags >> DIRECTION_BIT) & 1);
    }
}
