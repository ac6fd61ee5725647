//! The ways in which a system call can end other than by returning a value.

use chef_vm::{Expr, Fault, ReadError};

use crate::task::thread::Wait;
use crate::{Notice, Signal};

pub type Outcome<T = u64> = Result<T, Stop>;

pub enum Stop {
    /// The call fails as it would on Linux.
    Errno(i32),
    /// The call fails because of this kernel, and the user is told.
    Refused(Notice, i32),
    /// The call has had no effect, and is made again once this value is concrete.
    NeedsValue(Expr),
    /// The same, for a byte of a file's name.
    NeedsName(Expr),
    /// The call has had no effect, and is made again once the request for an input is answered.
    NeedsInput,
    /// The call is made again once its thread wakes.
    Wait(Wait),
    /// The call returns zero, after the other threads have had a turn.
    Yield,
    /// The call has replaced all registers, so it has no result.
    Restored,
    /// The calling thread is gone, and others remain.
    ThreadExit,
    Exit(i32),
    Kill(Signal),
}

impl Stop {
    pub fn errno(&self) -> Option<i32> {
        match self {
            Stop::Errno(errno) | Stop::Refused(_, errno) => Some(*errno),
            _ => None,
        }
    }
}

impl From<Fault> for Stop {
    fn from(_: Fault) -> Self {
        Stop::Errno(libc::EFAULT)
    }
}

impl From<ReadError> for Stop {
    fn from(error: ReadError) -> Self {
        match error {
            ReadError::Fault(fault) => fault.into(),
            ReadError::Symbolic(expr) => Stop::NeedsValue(expr),
        }
    }
}

pub fn fail<T>(errno: i32) -> Outcome<T> {
    Err(Stop::Errno(errno))
}

/// Fails with `errno` unless `condition` holds.
pub fn require(condition: bool, errno: i32) -> Outcome<()> {
    if condition { Ok(()) } else { fail(errno) }
}

/// Linux can do this, but we cannot.
pub fn unsupported<T>(what: impl Into<String>, errno: i32) -> Outcome<T> {
    Err(Stop::Refused(Notice::Unsupported(what.into()), errno))
}

/// This would reach outside the sandbox.
pub fn denied<T>(what: impl Into<String>, errno: i32) -> Outcome<T> {
    Err(Stop::Refused(Notice::Denied(what.into()), errno))
}
