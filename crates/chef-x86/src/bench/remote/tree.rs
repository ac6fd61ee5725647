//! A folder as an archive whose bytes depend on its content alone. Members have their full paths, so
//! the paths on a node end as the driver's do.

use anyhow::{Context, Result, ensure};
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};
use tar::{EntryType, Header};

const MOST_BYTES: u64 = 1 << 30;
/// Any time will do, but a zip file takes none before 1980.
const TIME: u64 = 1_000_000_000;

pub struct Tree {
    archive: tar::Builder<Vec<u8>>,
    /// Its executables and shared libraries.
    pub programs: Vec<PathBuf>,
}

/// An absolute path without `.` and `..`.
pub fn plain(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            plain = plain.canonicalize().unwrap_or(plain);
            plain.pop();
        } else {
            plain.push(component);
        }
    }
    plain
}

/// Whether an entry of a user's folder is no part of a target, but a tool's.
fn is_litter(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    name.as_encoded_bytes().starts_with(b".")
        || ["__pycache__", "chef-out"].map(OsStr::new).contains(&name)
        || ["CACHEDIR.TAG", "pyvenv.cfg"]
            .iter()
            .any(|mark| path.join(mark).exists())
}

impl Tree {
    fn new() -> Tree {
        Tree {
            archive: tar::Builder::new(Vec::new()),
            programs: Vec::new(),
        }
    }

    /// With `out`, it is a user's folder, which travels without that one and without litter.
    pub fn of(folder: &Path, out: Option<&Path>) -> Result<Tree> {
        let mut tree = Tree::new();
        tree.add(folder, out, &mut Vec::new())?;
        Ok(tree)
    }

    /// Whether the tree of `outer` has all that the tree of `inner` would.
    pub fn holds(outer: &Path, inner: &Path) -> bool {
        inner.starts_with(outer)
            && !(inner.ancestors().take_while(|it| *it != outer)).any(is_litter)
    }

    /// Files by their names alone.
    pub fn flat(files: &BTreeSet<PathBuf>) -> Result<Tree> {
        let mut tree = Tree::new();
        for file in files {
            tree.add_file(file, file.file_name().unwrap_or_default().as_ref())?;
        }
        Ok(tree)
    }

    pub fn into_archive(self) -> Result<Vec<u8>> {
        Ok(self.archive.into_inner()?)
    }

    /// Links are followed, unless they lead nowhere or to one of the folders `above`.
    fn add(&mut self, path: &Path, out: Option<&Path>, above: &mut Vec<PathBuf>) -> Result<()> {
        let Ok(real) = path.canonicalize() else {
            return Ok(());
        };
        let name = path.strip_prefix("/")?;
        if real.is_file() {
            return self.add_file(path, name);
        }
        if !real.is_dir() || above.contains(&real) || Some(&*real) == out && !above.is_empty() {
            return Ok(());
        }
        self.append(name, EntryType::Directory, 0o755, &[])?;
        let entries = fs::read_dir(path).and_then(|it| it.map(|it| Ok(it?.path())).collect());
        let entries: BTreeSet<PathBuf> =
            entries.with_context(|| format!("cannot read {}", path.display()))?;
        above.push(real);
        for entry in entries.iter().filter(|it| out.is_none() || !is_litter(it)) {
            self.add(entry, out, above)?;
        }
        above.pop();
        Ok(())
    }

    fn add_file(&mut self, path: &Path, name: &Path) -> Result<()> {
        let cannot_read = || format!("cannot read {}", path.display());
        let status = path.metadata().with_context(cannot_read)?;
        ensure!(
            self.archive.get_ref().len() as u64 + status.len() <= MOST_BYTES,
            "it holds over 1 GiB; give the target a folder of its own"
        );
        let content = fs::read(path).with_context(cannot_read)?;
        let is_executable = status.permissions().mode() & 0o100 != 0;
        let is_library = name.to_string_lossy().contains(".so");
        if content.starts_with(b"\x7fELF") && (is_executable || is_library) {
            self.programs.push(path.into());
        }
        let mode = if is_executable { 0o755 } else { 0o644 };
        self.append(name, EntryType::Regular, mode, &content)
    }

    fn append(&mut self, name: &Path, kind: EntryType, mode: u32, content: &[u8]) -> Result<()> {
        let mut header = Header::new_gnu();
        header.set_entry_type(kind);
        header.set_mode(mode);
        header.set_mtime(TIME);
        header.set_size(content.len() as u64);
        Ok(self.archive.append_data(&mut header, name, content)?)
    }
}
