//! Threads and signals: who runs next, and what interrupts them.

pub mod delivery;
mod routing;
mod scheduler;
pub mod signal;
pub mod thread;
