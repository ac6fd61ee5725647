//! Explores the C programs in `guests/`, whose paths are known from their source.

mod backlog;
mod coverage;
mod crew;
mod endings;
mod hypercalls;
mod library;
mod merging;
mod outposts;
mod paths;
mod random_programs;
mod scale;
mod search;
mod seeds;
mod support;
