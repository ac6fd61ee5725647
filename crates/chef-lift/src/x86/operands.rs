//! Reads and writes general registers, memory operands and the stack.

use super::Lifter;
use crate::{Op, Slot, Temp};
use chef_expr::{BinOp, Width};
use iced_x86::{OpKind, Register};

const ADDRESS_SIZE_PREFIX: u8 = 0x67;

pub(super) fn is_prefix(byte: &u8) -> bool {
    matches!(byte, 0x26 | 0x2e | 0x36 | 0x3e | 0x40..=0x4f | 0x64..=0x67 | 0xf0 | 0xf2 | 0xf3)
}

#[derive(Clone, Copy)]
pub(super) struct Address {
    pub base: Temp,
    pub offset: i32,
}

impl Address {
    pub fn at(base: Temp) -> Address {
        Address { base, offset: 0 }
    }

    /// `bytes` is small: [`Lifter::address`] leaves room for it.
    pub fn plus(self, bytes: usize) -> Address {
        Address {
            offset: self.offset + bytes as i32,
            ..self
        }
    }
}

/// An operand whose address has been worked out, so that it can be read and then written.
#[derive(Clone, Copy)]
pub(super) enum Place {
    Register(Register),
    Memory(Address, Width),
}

fn width_of_bytes(bytes: usize) -> Width {
    Width::new(8 * bytes.clamp(1, 8) as u32)
}

fn slot_of(register: Register) -> Slot {
    Slot::general(register.full_register().number())
}

fn low_bit(register: Register) -> u32 {
    if (Register::AH..=Register::BH).contains(&register) {
        8
    } else {
        0
    }
}

impl Lifter {
    pub(super) fn operands_are_supported(&self) -> bool {
        (0..self.insn.op_count()).all(|operand| match self.insn.op_kind(operand) {
            OpKind::Register => {
                let register = self.insn.op_register(operand);
                register.is_gpr() || register.is_xmm() || register.is_mm()
            }
            OpKind::MemorySegESI | OpKind::MemoryESEDI | OpKind::MemorySegEDI => false,
            _ => true,
        })
    }

    pub(super) fn is_memory(&self, operand: u32) -> bool {
        self.insn.op_kind(operand) == OpKind::Memory
    }

    pub(super) fn operand_width(&self, operand: u32) -> Width {
        width_of_bytes(match self.insn.op_kind(operand) {
            OpKind::Register => self.insn.op_register(operand).size(),
            _ => self.insn.memory_size().size(),
        })
    }

    /// The memory operand's offset within its segment, as `lea` computes it.
    pub(super) fn effective_address(&mut self) -> Temp {
        let (sum, displacement) = self.address_parts();
        self.op_with(BinOp::Add, sum, displacement)
    }

    pub(super) fn has_short_address(&self) -> bool {
        let mut prefixes = self.bytes.iter().take_while(|byte| is_prefix(byte));
        prefixes.any(|&byte| byte == ADDRESS_SIZE_PREFIX)
    }

    fn address_parts(&mut self) -> (Temp, u64) {
        let (base, index) = (self.insn.memory_base(), self.insn.memory_index());
        let displacement = self.insn.memory_displacement64();
        let mut sum = match base.is_gpr() {
            true => self.get(slot_of(base), Width::W64),
            false => self.number(Width::W64, 0),
        };
        if index.is_gpr() {
            // `xlat` has a byte for its index.
            let width = if index.size() == 1 {
                Width::W8
            } else {
                Width::W64
            };
            let index = self.get(slot_of(index), width);
            let index = self.resize(index, Width::W64);
            let scale = self.insn.memory_index_scale().ilog2();
            let scaled = self.op_with(BinOp::Shl, index, scale.into());
            sum = self.op(BinOp::Add, sum, scaled);
        }
        if self.has_short_address() {
            let whole = self.op_with(BinOp::Add, sum, displacement);
            return (self.op_with(BinOp::And, whole, Width::W32.mask()), 0);
        }
        (sum, displacement)
    }

    pub(super) fn in_segment(&mut self, offset: Temp) -> Temp {
        let base = match self.insn.segment_prefix() {
            Register::FS => self.get(Slot::FS_BASE, Width::W64),
            Register::GS => self.get(Slot::GS_BASE, Width::W64),
            _ => return offset,
        };
        self.op(BinOp::Add, offset, base)
    }

    pub(super) fn address(&mut self) -> Address {
        let (sum, displacement) = self.address_parts();
        let base = self.in_segment(sum);
        match i16::try_from(displacement as i64) {
            Ok(offset) => Address {
                base,
                offset: offset.into(),
            },
            Err(_) => Address::at(self.op_with(BinOp::Add, base, displacement)),
        }
    }

    pub(super) fn flatten(&mut self, address: Address) -> Temp {
        self.op_with(BinOp::Add, address.base, address.offset as u64)
    }

    pub(super) fn load(&mut self, Address { base, offset }: Address, width: Width) -> Temp {
        self.emit(Op::Load { base, offset }, width)
    }

    pub(super) fn store(&mut self, Address { base, offset }: Address, value: Temp) {
        let width = self.width(value);
        self.emit(
            Op::Store {
                base,
                offset,
                value,
            },
            width,
        );
    }

    pub(super) fn place(&mut self, operand: u32) -> Place {
        match self.insn.op_kind(operand) {
            OpKind::Register => Place::Register(self.insn.op_register(operand)),
            _ => Place::Memory(self.address(), self.operand_width(operand)),
        }
    }

    pub(super) fn read_place(&mut self, place: Place) -> Temp {
        match place {
            Place::Memory(address, width) => self.load(address, width),
            Place::Register(register) => {
                let (width, low) = (width_of_bytes(register.size()), low_bit(register));
                let whole = self.get(slot_of(register), Width::new(width.bits() + low));
                self.bits(whole, low, width)
            }
        }
    }

    pub(super) fn write_place(&mut self, place: Place, value: Temp) {
        match place {
            Place::Memory(address, _) => self.store(address, value),
            Place::Register(register) => {
                self.write_slot(slot_of(register), low_bit(register), value)
            }
        }
    }

    /// A 32-bit write clears the upper half; narrower ones keep the rest.
    pub(super) fn write_slot(&mut self, slot: Slot, low: u32, mut value: Temp) {
        if self.width(value) < Width::W32 {
            let whole = self.get(slot, Width::W64);
            value = self.insert(whole, value, low);
        }
        self.put(slot, value);
    }

    /// Writes `value` unless `keep` holds, and then leaves even a register's upper half alone.
    pub(super) fn write_unless(&mut self, keep: Temp, slot: Slot, low: u32, value: Temp) {
        let old = self.get(slot, Width::W64);
        let new = match self.width(value) < Width::W32 {
            true => self.insert(old, value, low),
            false => self.resize(value, Width::W64),
        };
        let chosen = self.choose(keep, old, new);
        self.put(slot, chosen);
    }

    pub(super) fn write_register_unless(&mut self, keep: Temp, register: Register, value: Temp) {
        self.write_unless(keep, slot_of(register), low_bit(register), value);
    }

    /// An immediate is as wide as the first operand.
    pub(super) fn read(&mut self, operand: u32) -> Temp {
        match self.insn.try_immediate(operand) {
            Ok(value) => {
                let width = self.operand_width(0);
                self.number(width, value)
            }
            Err(_) => {
                let place = self.place(operand);
                self.read_place(place)
            }
        }
    }

    pub(super) fn write(&mut self, operand: u32, value: Temp) {
        let place = self.place(operand);
        self.write_place(place, value);
    }

    pub(super) fn push(&mut self, value: Temp) {
        let bytes = self.width(value).bytes();
        let base = self.get(Slot::RSP, Width::W64);
        self.store(
            Address {
                base,
                offset: -(bytes as i32),
            },
            value,
        );
        let lowered = self.op_with(BinOp::Add, base, (bytes as u64).wrapping_neg());
        self.put(Slot::RSP, lowered);
    }

    pub(super) fn pop(&mut self, width: Width) -> Temp {
        let base = self.get(Slot::RSP, Width::W64);
        let value = self.load(Address::at(base), width);
        let raised = self.op_with(BinOp::Add, base, width.bytes() as u64);
        self.put(Slot::RSP, raised);
        value
    }

    /// The width of what the instruction pushes or pops.
    pub(super) fn stack_width(&self) -> Width {
        width_of_bytes(self.insn.stack_pointer_increment().unsigned_abs() as usize)
    }
}
