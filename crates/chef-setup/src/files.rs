//! The files that a descriptor names: embedded in the binary, or beside the descriptor.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::cache::{Key, create_file};
use crate::error::{IoContext, SetupError};

/// `interpreters/`, `patches/` and `guest/`, sorted by path.
pub(crate) static EMBEDDED: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/embedded.rs"));

#[derive(Clone, Debug)]
pub(crate) struct NamedFile {
    /// From the last component of the path that the descriptor gave.
    pub name: PathBuf,
    pub content: Vec<u8>,
}

/// Reads a file, or all that is under a folder. `builtin:PATH` is embedded; any other path is
/// relative to `folder`.
pub(crate) fn read(reference: &str, folder: &Path) -> Result<Vec<NamedFile>, String> {
    let mut files = Vec::new();
    if let Some(wanted) = reference.strip_prefix("builtin:").map(Path::new) {
        let parent = wanted.parent().unwrap_or(wanted);
        for (path, content) in EMBEDDED
            .iter()
            .map(|(path, content)| (Path::new(path), content))
        {
            if let (true, Ok(name)) = (path.starts_with(wanted), path.strip_prefix(parent)) {
                files.push(NamedFile {
                    name: name.to_owned(),
                    content: content.to_vec(),
                });
            }
        }
        if files.is_empty() {
            return Err(format!("there is no `{reference}`"));
        }
    } else {
        let path = folder.join(reference);
        let name = PathBuf::from(path.file_name().unwrap_or_default());
        read_tree(&path, name, &mut files).map_err(|error| error.to_string())?;
        files.sort_by(|a, b| a.name.cmp(&b.name));
    }
    Ok(files)
}

fn read_tree(path: &Path, name: PathBuf, files: &mut Vec<NamedFile>) -> Result<(), SetupError> {
    if !path.is_dir() {
        files.push(NamedFile {
            name,
            content: fs::read(path).context("read", path)?,
        });
        return Ok(());
    }
    for entry in fs::read_dir(path).context("read", path)? {
        let entry = entry.context("read", path)?;
        read_tree(&entry.path(), name.join(entry.file_name()), files)?;
    }
    Ok(())
}

pub(crate) fn write(files: &[NamedFile], folder: &Path) -> Result<(), SetupError> {
    fs::create_dir_all(folder).context("create", folder)?;
    for file in files {
        let path = folder.join(&file.name);
        create_file(&path)?
            .write_all(&file.content)
            .context("write", &path)?;
    }
    Ok(())
}

pub(crate) fn add_to_key(files: &[NamedFile], key: Key) -> Key {
    files
        .iter()
        .fold(key.with(files.len().to_le_bytes()), |key, file| {
            key.with(file.name.as_os_str().as_encoded_bytes())
                .with(&file.content)
        })
}
