//! What merging needs to know about the guest's code and about its own results. The runner's
//! `region` module does the merging.

mod accounts;
mod estimate;
mod flows;
mod function;
mod guard;
mod head_start;
mod heat;

pub(crate) use accounts::{AccountId, Accounts};
pub(crate) use estimate::Estimate;
pub(crate) use function::{Function, logs_pc};
pub(crate) use guard::Guard;
pub(crate) use head_start::HeadStart;
pub(crate) use heat::Heat;

use crate::process::Process;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::rc::Rc;

/// Code without unwind tables, and a function that is larger, is taken in pieces of this size.
const LARGEST_FUNCTION: u64 = 256 << 10;
const PIECE: u64 = 4096;
const WORK_PER_CODE_BYTE: u64 = 400;

/// Which states are joined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Merge {
    /// At the branches where it saves more work than it takes.
    Auto,
    Off,
    /// The sides of each branch run in topological order.
    Static,
    /// The other side of a branch is joined if it catches up with the path that the search picked.
    Dynamic,
    /// As `Static`, whatever the estimate of queries says.
    Everything,
}

/// The parameters of query count estimation.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimation {
    /// A value is hot if more than this share of the queries to come depend on it.
    pub threshold: f64,
    /// The chance that each side of a branch is taken.
    pub branch_probability: f64,
    /// How often a loop is taken to run.
    pub loop_bound: u32,
}

impl Default for Estimation {
    fn default() -> Estimation {
        Estimation {
            threshold: 0.1,
            branch_probability: 0.5,
            loop_bound: 10,
        }
    }
}

/// The functions that have been recovered. What it says depends on the code alone, so every worker
/// merges alike.
pub(crate) struct Program {
    pub estimation: Estimation,
    functions: FxHashMap<Range<u64>, Rc<Function>>,
    /// What the analyses have taken since it was last read, in the runner's units.
    pub work: u64,
}

impl Program {
    pub fn new(estimation: Estimation) -> Program {
        Program {
            estimation,
            functions: FxHashMap::default(),
            work: 0,
        }
    }

    pub fn function_at(&mut self, address: u64, process: &mut Process) -> Rc<Function> {
        let known = process.kernel.function_at(address);
        let piece = address - address % PIECE;
        let code = (known.filter(|code| code.end - code.start <= LARGEST_FUNCTION))
            .unwrap_or(piece..piece.saturating_add(PIECE));
        let mut recover = |code: &Range<u64>| {
            self.work += (code.end - code.start) * WORK_PER_CODE_BYTE;
            Function::recover(code.clone(), &mut process.machine)
        };
        let entry = self.functions.entry(code);
        entry
            .or_insert_with_key(|code| Rc::new(recover(code)))
            .clone()
    }
}
