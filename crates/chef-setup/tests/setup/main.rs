//! Tests of the set-up on a tiny source, with no network and no compiling.

mod building;
mod descriptors;
mod downloads;
mod fixture;
mod packages;
mod packs;
