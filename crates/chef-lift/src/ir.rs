//! The IR: basic blocks of typed operations in single-assignment form.
//!
//! Within one guest instruction every `Put` comes last, so an instruction that stops early has
//! changed no register and can be run again from its start.

use crate::{Condition, FloatCall, FloatOp, Slot, SlotSet};
use chef_expr::{BinOp, CastOp, UnOp, Width};

/// The result of the operation at this index of its block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Temp(pub u16);

impl Temp {
    #[inline]
    pub fn index(self) -> usize {
        self.0.into()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    /// The entry of [`Block::constants`] at this operation's own index.
    Const,
    /// The low bits of a slot.
    Get(Slot),
    /// Zero-extends into the whole slot.
    Put(Slot, Temp),
    Load {
        base: Temp,
        offset: i32,
    },
    Store {
        base: Temp,
        offset: i32,
        value: Temp,
    },
    /// The only float operators of this and the next two are the comparisons.
    Binary(BinOp, Temp, Temp),
    Unary(UnOp, Temp),
    Cast(CastOp, Temp),
    /// Follows the mode in MXCSR, and raises its exception flags.
    Float(FloatOp, Temp, Temp),
    Extract {
        from: Temp,
        low: u8,
    },
    /// `into` with the bits from `low` up replaced by `value`.
    Insert {
        into: Temp,
        value: Temp,
        low: u8,
    },
    Select {
        condition: Temp,
        then: Temp,
        otherwise: Temp,
    },
    /// See [`chef_expr::divide_wide`].
    DivideWide {
        high: Temp,
        low: Temp,
        divisor: Temp,
    },
    /// An operation on each lane of two 64-bit words.
    Lanes(LaneOp, Width, Temp, Temp),
    /// The top bit of each byte of a 64-bit word.
    SignBits(Temp),
    /// A condition on the flags that were set before this block.
    Condition(Condition),
    /// The operand, which the engine must make concrete first.
    Concrete(Temp),
    /// The operand if it is concrete, else the engine's bound for it.
    UpperBound(Temp),
    IsSymbolic(Temp),
    /// Notes that the high-level program goes from one HLPC to the next, which has this opcode.
    LogEdge {
        from: Temp,
        to: Temp,
        opcode: Temp,
    },
    /// Abandons the instruction when the operand is true.
    EscapeIf(Temp, Escape),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LaneOp {
    Add,
    Sub,
    /// Comparisons give all ones or all zeros.
    Eq,
    SignedGreater,
    UnsignedMin,
    UnsignedMax,
}

/// Why an instruction does not complete.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Escape {
    /// It has nothing to do: go on after it. It is the last of its block.
    Skip,
    Divide,
    Protection,
    Invalid,
    Breakpoint,
    /// Its bytes are not in executable memory.
    Fetch,
    /// A real CPU would run it, but the lifter cannot.
    Unsupported,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Inst {
    pub op: Op,
    /// Of the result, or of the value for `Put` and `Store`.
    pub width: Width,
    /// Of the first operand.
    pub operand_width: Width,
}

impl Inst {
    /// Its [`Op::Float`], with values for the operands.
    #[inline]
    pub fn float_call<V>(self, op: FloatOp, a: V, b: V) -> FloatCall<V> {
        FloatCall {
            op,
            from: self.operand_width,
            to: self.width,
            a,
            b,
        }
    }
}

/// An x87 instruction, which the VM runs on the host's own x87 unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct X87Instruction {
    /// The opcode byte, 0xd8 to 0xdf.
    pub opcode: u8,
    pub modrm: u8,
    pub operand_bytes: u8,
    pub writes_operand: bool,
    pub reads_flags: bool,
    pub writes_flags: bool,
}

/// Work that is done outside the IR, after which the guest goes on at [`Block::end`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Service {
    Syscall,
    Hypercall(u8),
    Cpuid,
    ReadTimeStamp,
    /// With the address of its memory operand, if it has one.
    X87(X87Instruction, Temp),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Terminator {
    Jump(u64),
    /// To `target` if `condition` holds, else to [`Block::end`].
    Branch {
        condition: Temp,
        target: u64,
    },
    Indirect(Temp),
    Service(Service),
    Escape(Escape),
}

/// What a block's jump is for. It helps to predict targets, and changes no meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    None,
    /// It will likely return to [`Block::end`].
    Call,
    Return,
}

/// Where a guest instruction's operations begin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Marker {
    pub address: u64,
    pub first_inst: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    /// The address after the last instruction.
    pub end: u64,
    /// The values of the `Const` operations, which come first.
    pub constants: Vec<u64>,
    pub insts: Vec<Inst>,
    /// One for each guest instruction; never empty. The terminator belongs to the last.
    pub markers: Vec<Marker>,
    pub terminator: Terminator,
    pub linkage: Linkage,
    /// The slots that the block may read before it has written them.
    pub reads: SlotSet,
}

impl Block {
    pub fn start(&self) -> u64 {
        self.markers[0].address
    }

    /// Which guest instruction the operation at `inst` belongs to.
    pub fn instruction_of(&self, inst: usize) -> usize {
        self.markers
            .partition_point(|marker| marker.first_inst <= inst)
            - 1
    }

    /// The addresses that the block can jump to directly.
    pub fn successors(&self) -> impl Iterator<Item = u64> + use<> {
        let targets = match self.terminator {
            Terminator::Jump(target) => [Some(target), None],
            Terminator::Branch { target, .. } => [Some(target), Some(self.end)],
            _ => [None, None],
        };
        targets.into_iter().flatten()
    }
}

impl Op {
    /// In the order that the variant lists them.
    #[inline(always)]
    pub fn for_each_operand(mut self, mut visit: impl FnMut(Temp)) {
        self.visit_operands(|operand| visit(*operand));
    }

    #[inline(always)]
    pub(crate) fn visit_operands(&mut self, visit: impl FnMut(&mut Temp)) {
        match self {
            Op::Const | Op::Get(_) | Op::Condition(_) => {}
            Op::Put(_, a)
            | Op::Load { base: a, .. }
            | Op::Unary(_, a)
            | Op::Cast(_, a)
            | Op::Extract { from: a, .. }
            | Op::SignBits(a)
            | Op::Concrete(a)
            | Op::UpperBound(a)
            | Op::IsSymbolic(a)
            | Op::EscapeIf(a, _) => [a].into_iter().for_each(visit),
            Op::Store {
                base: a, value: b, ..
            }
            | Op::Binary(_, a, b)
            | Op::Float(_, a, b)
            | Op::Insert {
                into: a, value: b, ..
            }
            | Op::Lanes(_, _, a, b) => [a, b].into_iter().for_each(visit),
            Op::Select {
                condition: a,
                then: b,
                otherwise: c,
            }
            | Op::DivideWide {
                high: a,
                low: b,
                divisor: c,
            }
            | Op::LogEdge {
                from: a,
                to: b,
                opcode: c,
            } => [a, b, c].into_iter().for_each(visit),
        }
    }

    /// Whether compiled code may hand this operation's instruction back to the interpreter.
    pub fn may_stop(self) -> bool {
        matches!(self, Op::Load { .. } | Op::Store { .. } | Op::EscapeIf(..))
    }
}

impl Terminator {
    pub(crate) fn operand(&mut self) -> Option<&mut Temp> {
        match self {
            Terminator::Branch {
                condition: operand, ..
            }
            | Terminator::Indirect(operand)
            | Terminator::Service(Service::X87(_, operand)) => Some(operand),
            _ => None,
        }
    }
}
