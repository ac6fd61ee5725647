//! Writes the files of an export, and replaces none of the user's unasked.

use anyhow::{Context, Result, ensure};
use std::fs::{self, Permissions};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

pub type Files = Vec<(PathBuf, Vec<u8>)>;

/// `to` itself if it names a file, and else `name` inside it.
pub fn file_or_inside(to: &Path, name: &str) -> PathBuf {
    let has_slash = to.as_os_str().as_encoded_bytes().ends_with(b"/");
    if has_slash || to.is_dir() || (to.extension().is_none() && !to.exists()) {
        return to.join(name);
    }
    to.to_owned()
}

/// Checks every file before it writes the first.
pub fn write_all(files: &Files, force: bool) -> Result<()> {
    let mut changed = Vec::new();
    for (path, content) in files {
        match fs::metadata(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => Err(error).with_context(|| format!("cannot write {}", path.display()))?,
            Ok(found) => {
                ensure!(found.is_file(), "{} is not a plain file", path.display());
                if fs::read(path).is_ok_and(|old| old == *content) {
                    continue;
                }
                ensure!(
                    force,
                    "{} exists with other content; pass --force to replace it",
                    path.display()
                );
            }
        }
        changed.push((path, content));
    }
    changed.into_iter().try_for_each(|(path, content)| {
        replace(path, content).with_context(|| format!("cannot write {}", path.display()))
    })
}

/// A failed write leaves the old file whole.
fn replace(path: &Path, content: &[u8]) -> Result<()> {
    let path = real(path)?;
    let folder = path.parent().context("it has no folder")?;
    fs::create_dir_all(folder)?;
    let mut file = tempfile::Builder::new()
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(folder)?;
    file.write_all(content)?;
    file.persist(&path)?;
    Ok(())
}

/// Absolute and without links, though its last parts need not exist yet.
pub fn real(path: &Path) -> Result<PathBuf> {
    let mut found = PathBuf::new();
    for part in std::path::absolute(path)?.components() {
        if part == Component::ParentDir {
            found.pop();
        } else {
            found.push(part);
            found = found.canonicalize().unwrap_or(found);
        }
    }
    Ok(found)
}
