//! Path conditions and the solver chain.
//!
//! [`Constraints`] holds a path condition and decides most branches on the spot. A [`Solver`]
//! finds an input for the other side of a branch, through these layers:
//!
//! | Layer | Settles |
//! |---|---|
//! | value sets | conditions on single bytes |
//! | slicing | nothing; it drops the conditions that do not matter |
//! | cache | problems like earlier ones |
//! | search | sets of strings, small arithmetic, digits of numbers, exclusive ors |
//! | Z3 | the rest, under a resource limit |
//!
//! Budgets count work rather than time, so the same queries get the same answers.

mod cache;
mod constraints;
mod meter;
mod readable;
mod search;
mod slicing;
mod solver;
mod z3;

use std::path::PathBuf;

pub use chef_expr::Range;
pub use constraints::Constraints;
pub use meter::LayerStatistics;
pub use solver::{Answer, Effort, Shortcuts, Solver};
pub use z3::{Interrupter, smtlib_script};

#[derive(Debug, thiserror::Error)]
pub enum SolverError {
    #[error("cannot load Z3 from {}: {reason}", path.display())]
    Load { path: PathBuf, reason: String },
    #[error("{} is Z3 {found}, but 4.13.3 or later is needed", path.display())]
    TooOld { path: PathBuf, found: String },
    #[error("cannot record a query in {}: {source}", path.display())]
    Record {
        path: PathBuf,
        source: std::io::Error,
    },
    #[error("Z3 failed: {0}")]
    Z3(String),
    #[error("the solver found an input that does not satisfy {0}")]
    WrongModel(String),
}
