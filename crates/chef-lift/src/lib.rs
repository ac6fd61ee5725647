//! Lifts x86-64 machine code to a small IR.
