//! Registers, copy-on-write memory, the IR interpreter and the run loop.
