//! The system calls. Each subject's calls are methods of `Kernel`, in a file of their own.
//!
//! Invariant: a call reads all that it needs from registers and guest memory before it changes
//! anything, because any such read may end it with `NeedsValue`.

mod arguments;
mod attributes;
mod channels;
mod control;
mod copying;
mod counters;
mod directories;
mod epoll;
mod futex;
mod identity;
mod locks;
mod memory;
mod names;
mod open;
mod polling;
mod refused;
mod remap;
mod resources;
mod signals;
mod sockets;
mod status;
mod table;
mod threads;
mod time;
mod transfer;

pub use arguments::Arguments;
