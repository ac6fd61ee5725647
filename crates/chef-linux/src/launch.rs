//! What to run, and in which surroundings.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

/// The equivalent of an `execve`.
#[derive(Clone, Debug)]
pub struct Launch {
    /// The ELF file, and `argv[0]`. A relative path starts at `cwd`.
    pub program: PathBuf,
    /// The arguments after `argv[0]`.
    pub args: Vec<OsString>,
    /// The whole environment: nothing is inherited.
    pub env: Vec<(OsString, OsString)>,
    pub cwd: PathBuf,
    pub stdio: Stdio,
    pub host: crate::HostView,
    pub outside: Option<Arc<crate::outside::Outside>>,
}

/// Where the guest's standard streams lead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stdio {
    /// To the engine's own standard streams.
    Inherit,
    /// Input is empty, and the end of the output is kept for [`crate::Kernel::output_tail`].
    Capture,
}
