//! What can end a run early.

use chef_linux::LoadError;
use chef_solver::SolverError;
use std::io;

/// Why a guest did not start, or a search cannot go on.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error(transparent)]
    Solver(#[from] SolverError),
    #[error("cannot reserve address space for the guest ({0}); lift any `ulimit -v` limit")]
    AddressSpace(io::Error),
    /// The guest's own account, or what became of it before any test began.
    #[error("{0}")]
    Setup(String),
    #[error("there is no test named `{wanted}`; the tests are: {}", known.join(", "))]
    UnknownTest { wanted: String, known: Vec<String> },
    /// The engine, not the guest, is at fault.
    #[error("the engine cannot run the guest: unsupported instruction {0}")]
    Unsupported(String),
    #[error("interrupted before any test began")]
    Interrupted,
    #[error("the engine failed, which is a bug in chef-x86: {0}")]
    Panic(String),
    /// With the cause of the latest death.
    #[error("no worker can go on: {0}")]
    Workers(String),
    #[error("cannot read pending branches back from disk: {0}")]
    Spill(io::Error),
    /// Why some bytes are no [`Backlog`](crate::Backlog).
    #[error("{0}")]
    Backlog(String),
}

impl Error {
    /// Whether another worker, or a new one, may well be spared it.
    pub(crate) fn is_one_workers(&self) -> bool {
        matches!(
            self,
            Error::Panic(_) | Error::Solver(SolverError::Z3(_) | SolverError::WrongModel(_))
        )
    }
}
