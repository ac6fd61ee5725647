//! Compiles regions of IR blocks to host code with Cranelift.
//!
//! Compiled code only ever sees concrete values. It stores each register as it changes, so it can
//! leave before any instruction that needs the interpreter by returning that address. It holds no
//! host address, and regions reach each other through a table indexed by guest address.

mod abi;
mod compiler;
mod edges;
mod operators;
mod region;
mod reservation;
mod runtime;
mod sse;
mod translate;

pub use abi::{ADDRESS_LIMIT, FAST, GuestMemory, Registers, SHADOW_GUARD};
pub use edges::{Edge, EdgeLog};
pub use region::{Region, is_compilable};
pub use reservation::Reservation;
pub use runtime::{CodeFull, Jit, Stop};
