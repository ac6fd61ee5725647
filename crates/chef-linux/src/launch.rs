//! What to run, and in which surroundings.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::raw_path;

/// The equivalent of an `execve`. It is serialized without its view of the host.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Launch {
    /// The ELF file, and `argv[0]`. A relative path starts at `cwd`.
    #[serde(with = "raw_path")]
    pub program: PathBuf,
    /// The arguments after `argv[0]`.
    pub args: Vec<OsString>,
    /// The whole environment: nothing is inherited.
    pub env: Vec<(OsString, OsString)>,
    #[serde(with = "raw_path")]
    pub cwd: PathBuf,
    pub stdio: Stdio,
    #[serde(skip)]
    pub host: crate::HostView,
    pub outside: Option<Arc<crate::outside::Outside>>,
}

/// Where the guest's standard streams lead.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stdio {
    /// To the engine's own standard streams.
    Inherit,
    /// Input is empty, and the end of the output is kept for [`crate::Kernel::output_tail`].
    Capture,
}
