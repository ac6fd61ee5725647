//! Writes the queries that are left for Z3 as SMT-LIB files, for other solvers to try.

use std::hash::BuildHasher;
use std::path::Path;

use rustc_hash::FxBuildHasher;

use crate::SolverError;

/// A file is named by its content, so solvers can share a folder and a repeat leaves no new file.
pub(super) fn write(folder: &Path, script: &str) -> Result<(), SolverError> {
    let path = folder.join(format!("{:016x}.smt2", FxBuildHasher.hash_one(script)));
    let text = format!("; chef-x86 query, format 1\n{script}");
    std::fs::create_dir_all(folder)
        .and_then(|()| std::fs::write(&path, text))
        .map_err(|source| SolverError::Record { path, source })
}
