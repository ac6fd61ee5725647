//! Tests of the kernel on the C programs of `tests/guests`, with the host's Linux as the oracle.

mod conformance;
mod guest;
mod isolation;
mod loading;
mod robustness;
mod symbolic;
