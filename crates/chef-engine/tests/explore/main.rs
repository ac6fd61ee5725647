//! Explores the C programs in `guests/`, whose paths are known from their source.

mod coverage;
mod crew;
mod endings;
mod hypercalls;
mod paths;
mod scale;
mod search;
mod support;
