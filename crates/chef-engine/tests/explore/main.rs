//! Explores the C programs in `guests/`, whose paths are known from their source.

mod coverage;
mod crew;
mod endings;
mod hypercalls;
mod merging;
mod paths;
mod random_programs;
mod scale;
mod search;
mod support;
