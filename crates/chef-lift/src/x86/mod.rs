//! Decodes a basic block and hands each instruction to its family.

mod arithmetic;
mod bits;
mod control;
mod float;
mod float_state;
mod liveness;
mod mmx;
mod moves;
mod operands;
mod rounding;
mod shifts;
mod shuffles;
mod strings;
mod system;
mod text;
mod vector;
mod vector_moves;
mod vector_sse4;

use crate::builder::Builder;
use crate::{Block, Escape, Linkage, Temp, Terminator, prune};
use iced_x86::{Decoder, DecoderError, DecoderOptions, EncodingKind, Instruction, Mnemonic};
use std::ops::{Deref, DerefMut};

pub use liveness::flags_live_at;

pub const MAX_INSTRUCTION_BYTES: usize = 15;

/// A block ends where it crosses a multiple of this. Where a block ends thus does not depend on
/// where it starts, and both tiers stop at the same places.
pub const BLOCK_SPAN: u64 = 256;

/// The guest's code.
pub trait Code {
    /// The executable bytes from `address` on, at least one instruction's worth where there are
    /// that many. The block depends on all that the lifter asks for.
    fn fetch(&mut self, address: u64) -> &[u8];

    /// Whether the guest can write to any of the bytes fetched so far.
    fn may_change(&self) -> bool;
}

/// Lifts the basic block at `start`.
pub fn lift(code: &mut dyn Code, start: u64) -> Block {
    lift_until(code, start, u64::MAX)
}

/// As [`lift`], but no instruction other than the first begins at `end` or later.
pub fn lift_until(code: &mut dyn Code, start: u64, end: u64) -> Block {
    let mut lifter = Lifter {
        builder: Builder::new(),
        bytes: [0; _],
        insn: Instruction::new(),
        mmx_control: None,
    };
    let mut address = start;
    let terminator = loop {
        // A store may rewrite the very next instruction.
        if code.may_change() && lifter.has_just_stored() {
            break Terminator::Jump(address);
        }
        lifter.begin_instruction(address);
        let bytes = code.fetch(address);
        let flow = match decode(bytes, address) {
            Ok(insn) => {
                lifter.bytes[..insn.len()].copy_from_slice(&bytes[..insn.len()]);
                lifter.insn = insn;
                address = insn.next_ip();
                lifter.instruction()
            }
            Err(escape) => Flow::End(Terminator::Escape(escape)),
        };
        if let Flow::End(Terminator::Escape(_)) = flow {
            lifter.abandon_instruction();
        }
        lifter.end_instruction();
        match flow {
            Flow::End(terminator) => break terminator,
            Flow::Next if address >= end || address / BLOCK_SPAN != start / BLOCK_SPAN => {
                break Terminator::Jump(address);
            }
            Flow::Next => {}
        }
    };
    let sets_flags = lifter.spans.iter().any(|span| span.writes_flags);
    let flags_live =
        !sets_flags || liveness::flags_live_after(code, terminator, address) || code.may_change();
    let linkage = match (terminator, lifter.insn.mnemonic()) {
        (Terminator::Escape(_), _) => Linkage::None,
        (_, Mnemonic::Call) => Linkage::Call,
        (_, Mnemonic::Ret) => Linkage::Return,
        _ => Linkage::None,
    };
    prune::finish(lifter.builder, terminator, linkage, address, flags_live)
}

/// The text of the instruction at the start of `bytes`.
pub fn disassemble(bytes: &[u8], address: u64) -> String {
    decode(bytes, address).map_or_else(|_| "(invalid)".into(), |insn| insn.to_string())
}

fn decode(bytes: &[u8], address: u64) -> Result<Instruction, Escape> {
    let mut decoder = Decoder::with_ip(64, bytes, address, DecoderOptions::NONE);
    let insn = decoder.decode();
    match decoder.last_error() {
        DecoderError::None => Ok(insn),
        DecoderError::NoMoreBytes => Err(Escape::Fetch),
        _ => Err(Escape::Invalid),
    }
}

#[derive(Clone, Copy)]
enum Flow {
    Next,
    End(Terminator),
}

const UNSUPPORTED: Flow = Flow::End(Terminator::Escape(Escape::Unsupported));

struct Lifter {
    builder: Builder,
    insn: Instruction,
    bytes: [u8; MAX_INSTRUCTION_BYTES],
    /// The x87's first word as the block's last MMX instruction set it.
    mmx_control: Option<Temp>,
}

impl Deref for Lifter {
    type Target = Builder;
    fn deref(&self) -> &Builder {
        &self.builder
    }
}

impl DerefMut for Lifter {
    fn deref_mut(&mut self) -> &mut Builder {
        &mut self.builder
    }
}

impl Lifter {
    /// Each family answers `None`, having emitted nothing, for an instruction of another.
    fn instruction(&mut self) -> Flow {
        if self.insn.encoding() != EncodingKind::Legacy {
            return UNSUPPORTED;
        }
        if let Some(flow) = self.system() {
            return flow;
        }
        if !self.operands_are_supported() {
            return UNSUPPORTED;
        }
        let flow = self.strings().or_else(|| self.text());
        if let Some(flow) = flow.or_else(|| self.control().map(Flow::End)) {
            return flow;
        }
        if self.is_mmx() {
            self.enter_mmx();
        }
        let families = [
            Lifter::mmx,
            Lifter::moves,
            Lifter::arithmetic,
            Lifter::shifts,
            Lifter::bit_operations,
            Lifter::vector_moves,
            Lifter::shuffles,
            Lifter::float,
            Lifter::vector,
            Lifter::vector_ssse3,
            Lifter::vector_sse4,
        ];
        match families.iter().find_map(|family| family(self)) {
            Some(()) => Flow::Next,
            None => UNSUPPORTED,
        }
    }
}
