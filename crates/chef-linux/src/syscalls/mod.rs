//! The system calls. Each subject's calls are methods of `Kernel`, in a file of their own.
//!
//! Invariant: a call reads all that it needs from registers and guest memory before it changes
//! anything, because any such read may end it with `NeedsValue`.

mod arguments;
mod attributes;
mod channels;
mod control;
mod directories;
mod epoll;
mod futex;
mod identity;
mod memory;
mod names;
mod open;
mod polling;
mod refused;
mod resources;
mod signals;
mod sockets;
mod status;
mod table;
mod threads;
mod time;
mod transfer;
