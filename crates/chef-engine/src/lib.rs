//! Explores a guest: hypercalls, forking, high-level paths and search.
//!
//! Data flows one way: pick a ticket, solve it, restore a checkpoint and replay, run to an exit,
//! handle it, and get new tickets or a finished path.

pub mod abi;
mod assumptions;
mod boot;
mod callers;
mod checkpoint;
mod crew;
mod discoveries;
mod error;
mod exec;
mod explorer;
mod frontier;
mod given;
mod hl_cfg;
mod hl_tree;
mod inputs;
pub mod inquiry;
mod merge;
mod optimization;
mod options;
mod parcel;
mod path;
mod portfolio;
mod process;
mod profile;
mod report;
mod rerun;
mod runner;
mod search;
mod shape;
mod source_map;
mod statistics;
mod test_case;
mod ticket;
mod visits;

pub use assumptions::{Assumptions, UnmetAssumption};
pub use chef_linux::{Launch, SourceFrame, Stdio, outside};
pub use chef_solver::LayerStatistics;
pub use chef_vm::Counters;
pub use crew::{Crew, Worker};
pub use error::Error;
pub use exec::{Ending, Execution, execute};
pub use explorer::{Explorer, Inquiry, Step};
pub use given::Misfit;
pub use hl_cfg::CfgSize;
pub use inputs::InputKind;
pub use merge::{Estimation, Merge};
pub use num_bigint::BigInt;
pub use optimization::Optimization;
pub use options::{Options, Stop, Strategy, Watch};
pub use profile::{ForkCounts, ForkKind, ProfiledPlace};
pub use rerun::{Rerun, Rerunner};
pub use statistics::{Branches, Cause, MergeCounts, ParcelCounts, Statistics, Times};
pub use test_case::{InputValue, Outcome, TestCase};

/// The stack that a thread needs to explore, since expressions can be deep.
pub const STACK_BYTES: usize = 256 << 20;
