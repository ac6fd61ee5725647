//! The cache folder. An entry is either whole or absent, whoever else runs and however they end.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::{env, process};

use sha2::{Digest, Sha256};

use crate::error::{IoContext, SetupError};
use crate::inventory::Inventory;
use crate::progress::{Progress, Report};

/// The cache's folders whose entries a run uses. The others only serve to make these.
pub(crate) const RUN_TIME_KINDS: [&str; 4] = ["interpreters", "libraries", "packages", "solvers"];

#[derive(Clone, Debug)]
pub struct Cache {
    root: PathBuf,
}

impl Cache {
    /// `$CHEF_X86_CACHE`, else `$XDG_CACHE_HOME/chef-x86`, else `~/.cache/chef-x86`.
    pub fn from_env() -> Result<Cache, SetupError> {
        let variable = |name| {
            env::var_os(name)
                .filter(|v| !v.is_empty())
                .map(PathBuf::from)
        };
        let root = variable("CHEF_X86_CACHE")
            .or_else(|| Some(variable("XDG_CACHE_HOME")?.join("chef-x86")))
            .or_else(|| Some(env::home_dir()?.join(".cache/chef-x86")))
            .ok_or(SetupError::NoCacheFolder)?;
        Ok(Cache::at(&root))
    }

    pub fn at(root: &Path) -> Cache {
        Cache {
            root: absolute(root),
        }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub(crate) fn download(&self, name: &str) -> PathBuf {
        self.root.join("downloads").join(name)
    }

    pub(crate) fn entry(&self, kind: &str, name: &str, key: &Key) -> PathBuf {
        self.root
            .join(kind)
            .join(format!("{name}-{}", &hex(&key.0.clone().finalize())[..16]))
    }

    /// Where the output of the steps that make `entry` goes.
    pub(crate) fn log(&self, entry: &Path) -> PathBuf {
        let name = entry.file_name().unwrap_or_default();
        self.root
            .join("logs")
            .join(name)
            .with_added_extension("log")
    }
}

/// A hash of all that an entry's content depends on.
#[derive(Clone, Default)]
pub(crate) struct Key(Sha256);

impl Key {
    pub fn with(mut self, part: impl AsRef<[u8]>) -> Key {
        let part = part.as_ref();
        self.0.update((part.len() as u64).to_le_bytes());
        self.0.update(part);
        self
    }
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

pub(crate) fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.to_owned())
}

/// Makes `entry` unless it exists. `make` gets an empty scratch folder and returns the file or
/// folder in it that becomes the entry, by one rename. One process at a time makes an entry.
pub(crate) fn ensure(
    entry: &Path,
    report: Report,
    make: impl FnOnce(&Path, Report) -> Result<PathBuf, SetupError>,
) -> Result<(), SetupError> {
    if entry.exists() {
        return Ok(());
    }
    let _lock = lock(entry, report)?;
    if entry.exists() {
        return Ok(());
    }
    // A killed attempt leaves its folder, and maybe a compiler that still writes there. So each
    // attempt works in a subfolder of its own, and clearing up is best effort.
    let attempts = hidden_sibling(entry, "partial");
    let _ = fs::remove_dir_all(&attempts);
    let scratch = attempts.join(process::id().to_string());
    fs::create_dir_all(&scratch).context("create", &scratch)?;
    let result = make(&scratch, report).and_then(|made| {
        Inventory::record(&made, entry)?;
        fs::rename(made, entry).context("create", entry)
    });
    let _ = fs::remove_dir_all(&attempts);
    result
}

/// The kernel releases the lock when its holder ends, so it is never stale.
pub(crate) fn lock(entry: &Path, report: Report) -> Result<File, SetupError> {
    let path = hidden_sibling(entry, "lock");
    let file = create_file(&path)?;
    match file.try_lock() {
        Ok(()) => {}
        Err(TryLockError::WouldBlock) => {
            report(Progress::Step(format!(
                "Waiting for another build of {}",
                entry.display()
            )));
            file.lock().context("lock", &path)?;
        }
        Err(TryLockError::Error(cause)) => return Err(cause).context("lock", &path),
    }
    Ok(file)
}

pub(crate) fn hidden_sibling(entry: &Path, extension: &str) -> PathBuf {
    let name = entry.file_name().unwrap_or_default().to_string_lossy();
    entry.with_file_name(format!(".{name}.{extension}"))
}

/// Creates an empty file, and the folders above it.
pub(crate) fn create_file(path: &Path) -> Result<File, SetupError> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder).context("create", folder)?;
    }
    File::create(path).context("create", path)
}
