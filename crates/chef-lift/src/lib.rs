//! Lifts x86-64 machine code to a small IR. The meaning of each instruction is written here once;
//! the interpreter and the compiler only know the IR.

mod algebra;
mod builder;
mod flags;
mod float;
mod ir;
mod printer;
mod prune;
mod slot;
mod verifier;
mod x86;

pub use algebra::{Algebra, Numbers, apply_lanes, sign_bits};
pub use flags::{Condition, FlagKind, Flags};
pub use float::{FloatCall, FloatOp, Format, mxcsr};
pub use ir::{
    Block, Escape, Inst, LaneOp, Linkage, Marker, Op, Service, Temp, Terminator, X87Instruction,
};
pub use slot::{Slot, SlotSet};
pub use verifier::verify;
pub use x86::{
    BLOCK_SPAN, Code, MAX_INSTRUCTION_BYTES, disassemble, flags_live_at, lift, lift_until,
};
