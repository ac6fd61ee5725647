//! Bit tests, bit scans and the instructions that move flags.

use super::Lifter;
use super::operands::{Address, Place};
use crate::{Condition, Escape, FlagKind, Slot, Temp};
use chef_expr::{BinOp, UnOp, Width};
use iced_x86::{Mnemonic, OpKind};

/// The interrupt flag and the bit that is always set.
const USER_RFLAGS: u64 = 0x202;
const DIRECTION_BIT: u32 = 10;
/// Single steps and alignment checks.
const TRAPPING_FLAGS: u64 = 1 << 8 | 1 << 18;

impl Lifter {
    pub(super) fn bit_operations(&mut self) -> Option<()> {
        use Mnemonic::*;
        match self.insn.mnemonic() {
            Bt | Bts | Btr | Btc => self.bit_test(),
            Bsf | Bsr => self.bit_scan(),
            Tzcnt => self.count_zeros(UnOp::TrailingZeros),
            Lzcnt => self.count_zeros(UnOp::LeadingZeros),
            Popcnt => {
                let value = self.read(1);
                let (ones, none) = (
                    self.apply(UnOp::CountOnes, value),
                    self.op_with(BinOp::Eq, value, 0),
                );
                self.write(0, ones);
                self.set_only_flags(&[(Condition::Zero, none)]);
            }
            Bswap if self.operand_width(0) >= Width::W32 => {
                self.modify(|lifter, value| lifter.apply(UnOp::SwapBytes, value));
            }
            _ => return self.flag_moves(),
        }
        Some(())
    }

    fn flag_moves(&mut self) -> Option<()> {
        use Mnemonic::*;
        match self.insn.mnemonic() {
            mnemonic @ (Clc | Stc) => {
                let carry = self.number(Width::BOOL, (mnemonic == Stc).into());
                self.change_flags(&[(Condition::Carry, carry)]);
            }
            Cmc => {
                let carry = self.test(Condition::Carry);
                let flipped = self.not(carry);
                self.change_flags(&[(Condition::Carry, flipped)]);
            }
            mnemonic @ (Cld | Std) => {
                let direction = self.number(Width::BOOL, (mnemonic == Std).into());
                self.put(Slot::DIRECTION, direction);
            }
            Lahf => {
                let word = self.read_rflags();
                let byte = self.resize(word, Width::W8);
                self.write_slot(Slot::RAX, 8, byte);
            }
            Sahf => {
                let (accumulator, word) = (self.get(Slot::RAX, Width::W16), self.flag_word(&[]));
                let byte = self.bits(accumulator, 8, Width::W8);
                let word = self.insert(word, byte, 0);
                self.set_flags(FlagKind::Word, &[word]);
            }
            Pushfq => {
                let word = self.read_rflags();
                self.push(word);
            }
            Popfq => {
                let word = self.pop(Width::W64);
                let traps = self.op_with(BinOp::And, word, TRAPPING_FLAGS);
                let is_plain = self.op_with(BinOp::Eq, traps, 0);
                let asks_for_traps = self.not(is_plain);
                self.escape_if(asks_for_traps, Escape::Unsupported);
                let direction = self.bits(word, DIRECTION_BIT, Width::BOOL);
                let direction = self.concrete(direction);
                self.put(Slot::DIRECTION, direction);
                self.set_flags(FlagKind::Word, &[word]);
            }
            _ => return None,
        }
        Some(())
    }

    pub(super) fn read_rflags(&mut self) -> Temp {
        let (status, direction) = (self.flag_word(&[]), self.get(Slot::DIRECTION, Width::BOOL));
        let word = self.insert(status, direction, DIRECTION_BIT);
        let word = self.resize(word, Width::W64);
        self.op_with(BinOp::Or, word, USER_RFLAGS)
    }

    fn bit_test(&mut self) {
        let (mut place, position) = (self.place(0), self.read(1));
        let width = self.width(position);
        if self.is_memory(0) && self.insn.op1_kind() == OpKind::Register {
            // A position in a register reaches beyond the operand, in either direction.
            let wide = self.sign_extend(position, Width::W64);
            let words = self.op_with(BinOp::AShr, wide, width.bits().ilog2().into());
            let bytes = self.op_with(BinOp::Shl, words, width.bytes().ilog2().into());
            let start = self.effective_address();
            let mut offset = self.op(BinOp::Add, start, bytes);
            if self.has_short_address() {
                offset = self.op_with(BinOp::And, offset, Width::W32.mask());
            }
            place = Place::Memory(Address::at(self.in_segment(offset)), width);
        }
        let value = self.read_place(place);
        let shifted = self.op(BinOp::LShr, value, position);
        let carry = self.resize(shifted, Width::BOOL);
        let one = self.number(width, 1);
        let mask = self.op(BinOp::Shl, one, position);
        let changed = match self.insn.mnemonic() {
            Mnemonic::Bts => Some(self.op(BinOp::Or, value, mask)),
            Mnemonic::Btc => Some(self.op(BinOp::Xor, value, mask)),
            Mnemonic::Btr => {
                let others = self.not(mask);
                Some(self.op(BinOp::And, value, others))
            }
            _ => None,
        };
        if let Some(changed) = changed {
            self.write_place(place, changed);
        }
        // Only the zero flag is kept; the others are undefined.
        let zero = self.test(Condition::Zero);
        let nonzero = self.not(zero);
        let result = self.resize(nonzero, Width::W8);
        self.set_flags(FlagKind::Result, &[result, carry, carry]);
    }

    fn bit_scan(&mut self) {
        let value = self.read(1);
        let position = if self.insn.mnemonic() == Mnemonic::Bsf {
            self.apply(UnOp::TrailingZeros, value)
        } else {
            let (leading, top) = (
                self.apply(UnOp::LeadingZeros, value),
                self.width(value).bits() - 1,
            );
            self.op_with(BinOp::Xor, leading, top.into())
        };
        let empty = self.op_with(BinOp::Eq, value, 0);
        let target = self.insn.op0_register();
        self.write_register_unless(empty, target, position);
        self.set_flags(FlagKind::Logic, &[value]);
    }

    fn count_zeros(&mut self, op: UnOp) {
        let value = self.read(1);
        let (count, empty) = (self.apply(op, value), self.op_with(BinOp::Eq, value, 0));
        self.write(0, count);
        self.set_flags(FlagKind::Result, &[count, empty, empty]);
    }
}
