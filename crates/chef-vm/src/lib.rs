//! Registers, copy-on-write memory, the IR interpreter and the run loop.
//!
//! The VM never solves and never forks: where it needs a decision, [`Machine::run`] returns.

mod code_cache;
mod cpu;
mod cpuid;
mod exit;
mod interpreter;
mod machine;
mod memory;
mod value;
mod x87;

pub use chef_expr::Expr;
pub use chef_jit::{ADDRESS_LIMIT, Edge, EdgeLog, Features};
pub use chef_lift::Slot;
pub use code_cache::Tiering;
pub use cpu::Cpu;
pub use exit::{Access, Exit, Fault, Need};
pub use machine::{Counters, Difference, Location, Machine, Snapshot, Strand};
pub use memory::{Bytes, Grain, Memory, PAGE_SIZE, PageUsage, Protection, ReadError, SymbolicByte};
pub use value::{Concrete, Context, Value};
