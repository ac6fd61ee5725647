//! What the architecture leaves undefined, and the few things that the VM is stated not to model.

use crate::cases::{Case, float_bits, register_value};
use crate::state::*;
use chef_expr::{BinOp, Width};
use iced_x86::{Instruction, Mnemonic, OpKind, RflagsBits};

const CARRY: u64 = 1;
const ADJUST: u64 = 1 << 4;
const OVERFLOW: u64 = 1 << 11;
pub const DENORMAL_OPERAND: u64 = 2;

/// The decoder's set of flags as bits of RFLAGS.
pub fn rflags(flags: u32) -> u64 {
    let positions = [
        (RflagsBits::CF, 0),
        (RflagsBits::PF, 2),
        (RflagsBits::AF, 4),
        (RflagsBits::ZF, 6),
        (RflagsBits::SF, 7),
        (RflagsBits::OF, 11),
    ];
    positions
        .into_iter()
        .map(|(flag, bit)| u64::from(flags & flag != 0) << bit)
        .sum()
}

pub fn is_shift(insn: &Instruction) -> bool {
    use Mnemonic::*;
    matches!(
        insn.mnemonic(),
        Shl | Sal | Shr | Sar | Shld | Shrd | Rol | Ror | Rcl | Rcr
    )
}

pub fn operand_bits(insn: &Instruction) -> u64 {
    8 * match insn.op0_kind() {
        OpKind::Register => insn.op0_register().size(),
        _ => insn.memory_size().size(),
    } as u64
}

fn shift_count(insn: &Instruction, start: &State) -> u64 {
    let last = insn.op_count() - 1;
    let count = insn
        .try_immediate(last)
        .unwrap_or(register_value(start, insn.op_register(last)));
    masked_count(insn, count)
}

fn masked_count(insn: &Instruction, count: u64) -> u64 {
    count & (operand_bits(insn).max(32) - 1)
}

/// A 16-bit double shift by more than 16 has no defined result.
pub fn has_defined_result(insn: &Instruction, start: &State) -> bool {
    !matches!(insn.mnemonic(), Mnemonic::Shld | Mnemonic::Shrd)
        || shift_count(insn, start) <= operand_bits(insn)
}

fn undefined_flags(insn: &Instruction, start: &State) -> u64 {
    match is_shift(insn) {
        true => undefined_after_shift(insn, shift_count(insn, start)),
        false => rflags(insn.rflags_undefined()),
    }
}

pub fn undefined_after_shift(insn: &Instruction, count: u64) -> u64 {
    use Mnemonic::*;
    let count = masked_count(insn, count);
    let rotates = matches!(insn.mnemonic(), Rol | Ror | Rcl | Rcr);
    let loses_carry = matches!(insn.mnemonic(), Shl | Sal | Shr) && count >= operand_bits(insn);
    let flags = [
        (count > 1, OVERFLOW),
        (count > 0 && !rotates, ADJUST),
        (loses_carry, CARRY),
    ];
    flags
        .into_iter()
        .map(|(undefined, flag)| u64::from(undefined) * flag)
        .sum()
}

/// Gives every NaN in the instruction's destination the same bits.
pub fn merge_nans(state: &mut State, insn: &Instruction) {
    let (Some(bits), true) = (float_bits(insn), insn.op0_register().is_xmm()) else {
        return;
    };
    let width = Width::new(bits);
    for word in &mut state.floats[XMM + 2 * insn.op0_register().number()..][..2] {
        for low in (0..64).step_by(bits as usize) {
            let lane = *word >> low & width.mask();
            *word |= BinOp::FUnordered.apply(width, lane, lane) * (width.mask() << low);
        }
    }
}

/// Clears what may differ after `insn`.
pub fn mask(mut end: State, insn: &Instruction, case: &Case) -> State {
    use Mnemonic::*;
    if matches!(insn.mnemonic(), Jmp | Call | Ret) && end.ending == Ending::Protection {
        // The CPU refuses a branch to an address that is not canonical; the VM faults on arrival.
        end = State {
            ending: end.ending,
            ..case.start.clone()
        }
        .normalized();
    }
    let is_mmx = (0..insn.op_count()).any(|operand| insn.op_register(operand).is_mm());
    if is_mmx && end.ending != Ending::Breakpoint {
        // A CPU may have switched the x87 to MMX before it faults.
        end.floats[..MXCSR].fill(0);
        end.floats[X87_STACK..XMM].fill(0);
    }
    end.flags &= !undefined_flags(insn, &case.start);
    end.floats[MXCSR] &= !DENORMAL_OPERAND;
    if matches!(insn.mnemonic(), Dpps | Dppd) {
        // Which of several NaNs a sum keeps depends on the CPU.
        merge_nans(&mut end, insn);
    }
    if insn.mnemonic() == Int3 {
        // The CPU tells only where the instruction ends.
        end.rip = insn.ip();
    }
    let Some(operand) = case.operands.first() else {
        return end;
    };
    let mut clear = |offset, len| {
        end.bytes_mut(operand.start.wrapping_add(offset), len)
            .fill(0)
    };
    match insn.mnemonic() {
        // The last x87 opcode and its pointers; for `fxsave` also the mask of valid MXCSR bits.
        Fnstenv | Fnsave => clear(12, 14),
        Fxsave | Fxsave64 => {
            clear(6, 18);
            clear(28, 4);
        }
        _ => {}
    }
    if end.ending != Ending::Breakpoint {
        // A store of over eight bytes that faults may have done a part, as on some CPUs.
        let size = (operand.end - operand.start) as usize;
        // Of two pages that both refuse, the CPU may name either.
        let past_read_only =
            (READ_ONLY..DATA_END).contains(&operand.start) && operand.end > DATA_END;
        let in_parts = case.operands.len() > 1 || size > 16 || insn.mnemonic() == Maskmovdqu;
        if past_read_only || in_parts {
            end.ending = end.ending.without_page();
        }
        if size > 8 {
            end.bytes_mut(operand.start, size).fill(0);
        }
        // Whether a repeated comparison that faults keeps its last flags depends on the CPU.
        if insn.is_string_instruction() {
            end.flags = 0;
        }
    }
    end
}
