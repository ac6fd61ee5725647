//! Every way that a set-up can fail. Each message names the cause and the remedy.

use std::io;
use std::path::{Path, PathBuf};

use crate::distribution::Distribution;

#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    #[error("no folder for the cache: set CHEF_X86_CACHE or HOME")]
    NoCacheFolder,

    #[error("cannot {action} {}: {cause}", path.display())]
    Io {
        action: &'static str,
        path: PathBuf,
        cause: io::Error,
    },

    #[error(
        "unknown interpreter `{name}`{}; give the path of a descriptor file or one of: {}",
        did_you_mean(nearest),
        known.join(", ")
    )]
    UnknownInterpreter {
        name: String,
        nearest: Option<String>,
        known: Vec<String>,
    },

    #[error("{descriptor}: {problem}")]
    BadDescriptor { descriptor: String, problem: String },

    #[error(
        "this system lacks {}; {}",
        lacking.join(", "),
        Distribution::of_host().advice(packages)
    )]
    MissingPackages {
        /// Programs and C headers.
        lacking: Vec<String>,
        packages: Vec<String>,
    },

    #[error(
        "cannot download {}:\n  {}\nCheck the network, or fetch the file yourself and save it as {}",
        file_name(destination),
        attempts.join("\n  "),
        destination.display()
    )]
    Download {
        destination: PathBuf,
        attempts: Vec<String>,
    },

    #[error(
        "{origin} has the wrong sha256: expected {expected}, found {found}. \
         Use an intact copy, or correct the hash if the file was meant to change"
    )]
    WrongHash {
        origin: String,
        expected: String,
        found: String,
    },

    #[error("{step} failed; the whole log is {}, and it ends:\n{tail}", log.display())]
    StepFailed {
        step: String,
        log: PathBuf,
        tail: String,
    },

    #[error("CHEF_X86_Z3 names {}, which is no file; point it at libz3.so or unset it", .0.display())]
    MissingZ3(PathBuf),

    #[error("cannot pack {what}: {problem}")]
    CannotPack { what: String, problem: String },

    #[error(
        "the pack is damaged ({0}); copy it again, or make it anew with `chef-x86 interp pack`"
    )]
    DamagedPack(String),

    #[error("{0}")]
    UnfitPack(String),
}

pub(crate) fn did_you_mean(nearest: &Option<String>) -> String {
    nearest
        .as_ref()
        .map(|name| format!(" (did you mean `{name}`?)"))
        .unwrap_or_default()
}

fn file_name(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

/// Says what was being done to which path when an I/O error came.
pub(crate) trait IoContext<T> {
    fn context(self, action: &'static str, path: &Path) -> Result<T, SetupError>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn context(self, action: &'static str, path: &Path) -> Result<T, SetupError> {
        self.map_err(|cause| SetupError::Io {
            action,
            path: path.to_owned(),
            cause,
        })
    }
}
