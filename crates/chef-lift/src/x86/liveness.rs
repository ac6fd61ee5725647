//! Looks past the end of a block to learn whether its flags can be read there.

use super::{Code, decode};
use crate::Terminator;
use iced_x86::{FlowControl, Instruction, Mnemonic, OpKind};

const LOOK_AHEAD: usize = 16;

pub(super) fn flags_live_after(code: &mut dyn Code, terminator: Terminator, end: u64) -> bool {
    match terminator {
        Terminator::Jump(target) => flags_live_at(code, target),
        Terminator::Branch { target, .. } => {
            flags_live_at(code, end) || flags_live_at(code, target)
        }
        _ => true,
    }
}

/// False only if the code at `address` is sure to set every flag before it reads any.
pub fn flags_live_at(code: &mut dyn Code, mut address: u64) -> bool {
    for _ in 0..LOOK_AHEAD {
        let Ok(insn) = decode(code.fetch(address), address) else {
            break;
        };
        if replaces_flags(&insn) {
            return false;
        }
        address = match insn.flow_control() {
            _ if insn.rflags_read() | insn.rflags_modified() != 0 => break,
            FlowControl::Next => insn.next_ip(),
            _ if insn.is_jmp_short_or_near() || insn.is_call_near() => insn.near_branch_target(),
            _ => break,
        };
    }
    true
}

/// Whether the lifted instruction always sets every flag without reading any.
fn replaces_flags(insn: &Instruction) -> bool {
    use Mnemonic::*;
    match insn.mnemonic() {
        Add | Sub | Cmp | Test | And | Or | Xor | Neg | Mul | Imul => true,
        Comiss | Comisd | Ucomiss | Ucomisd => true,
        Shl | Shr | Sar => insn.op1_kind() == OpKind::Immediate8 && insn.immediate8() & 31 != 0,
        _ => false,
    }
}
