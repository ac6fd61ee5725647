//! Compiles traces of IR blocks to host code, in three linear passes: plan, sweep, emit.
//!
//! Compiled code only ever sees concrete values. The guest's registers are exact wherever it can
//! leave, so the interpreter can take over at any instruction that needs it.

mod abi;
mod assembler;
mod detour;
mod edges;
mod emit;
mod links;
mod plan;
mod reservation;
mod routines;
mod runtime;
mod space;
mod sse;
mod trace;

pub use abi::{AccessKind, Features, Registers, SlowAccess};
pub use detour::Reason;
pub use edges::{Edge, EdgeLog};
pub use reservation::{Reservation, Zeroed};
pub use runtime::{Entry, Jit, Stop};
pub use space::{ADDRESS_LIMIT, FAST, GRANULE_BYTES, GuestSpace};
pub use trace::{Trace, is_compilable};
