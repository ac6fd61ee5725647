//! Finds the shared libraries that a node may lack.

use anyhow::{Context, Result};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

/// These must match the node's own loader, and every node has them.
const C_LIBRARY: [&str; 9] = [
    "libanl",
    "libc",
    "libdl",
    "libm",
    "libmvec",
    "libpthread",
    "libresolv",
    "librt",
    "libutil",
];

/// Those outside `folder` that the loader of this machine would give the programs.
pub fn needed_by(programs: &[PathBuf], folder: &Path) -> Result<BTreeSet<PathBuf>> {
    if programs.is_empty() {
        return Ok(BTreeSet::new());
    }
    // It fails for a static program, and still lists the others.
    let listed = Command::new("ldd").args(programs).output();
    let listed = listed.context("cannot run ldd, which finds an interpreter's libraries")?;
    let library = |line: &str| {
        let (name, place) = line.trim().split_once(" => ")?;
        let path = PathBuf::from(place.rsplit_once(" (")?.0);
        let is_own = path.starts_with(folder) || C_LIBRARY.contains(&name.split_once(".so")?.0);
        (!is_own && !name.contains('/')).then_some(path)
    };
    let lines = String::from_utf8_lossy(&listed.stdout);
    Ok(lines.lines().filter_map(library).collect())
}
