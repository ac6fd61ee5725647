//! Compiles the IR to host code.
