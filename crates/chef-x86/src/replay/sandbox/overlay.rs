//! A copy-on-write view of the host's files. A path that a test changes is first *taken*: copied
//! under a scratch folder, which from then on answers for it and for all beneath it.

use super::call::Answer;
use libc::{EACCES, EEXIST, EIO, EISDIR, ELOOP, ENOENT, ENOSPC, ENOTDIR};
use nix::unistd::{AccessFlags, Pid, access};
use std::collections::{BTreeMap, HashSet};
use std::ffi::OsString;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

const MOST_LINKS: usize = 40;
/// What one test may copy. Each name counts for a page.
const MOST_COPIED_BYTES: u64 = 1 << 30;
const NAME_BYTES: u64 = 4096;
const HARMLESS_DEVICES: [&str; 5] = ["null", "zero", "full", "random", "urandom"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Read,
    /// To write a file's content, making it if need be.
    Write,
    /// To change its attributes.
    Change,
    /// To make a name that must be new.
    Create,
    /// To remove or replace a name.
    Remove,
    /// To make a file with no name in this folder.
    Scratch,
}

pub struct Overlay {
    root: PathBuf,
    taken: HashSet<PathBuf>,
    copied_bytes: u64,
}

fn errno(error: io::Error) -> i32 {
    error.raw_os_error().unwrap_or(EIO)
}

fn names_in_reverse(path: &Path) -> impl Iterator<Item = OsString> {
    let names = path
        .iter()
        .rev()
        .filter(|name| *name != "/" && *name != ".");
    names.map(Into::into)
}

impl Overlay {
    pub fn new(root: PathBuf) -> Overlay {
        Overlay {
            root,
            taken: HashSet::new(),
            copied_bytes: 0,
        }
    }

    pub fn contains(&self, host_path: &Path) -> bool {
        host_path.starts_with(&self.root)
    }

    fn copy_of(&self, path: &Path) -> PathBuf {
        self.root.join(path.strip_prefix("/").unwrap_or(path))
    }

    fn is_taken(&self, path: &Path) -> bool {
        path.ancestors().any(|above| self.taken.contains(above))
    }

    /// Where a path with no links in it leads.
    pub fn on_host(&self, path: &Path) -> PathBuf {
        match self.is_taken(path) {
            true => self.copy_of(path),
            false => path.to_owned(),
        }
    }

    /// The names that the overlay has in one of the host's folders and the host lacks, in order.
    pub fn added_to(&self, folder: &Path) -> BTreeMap<OsString, fs::Metadata> {
        let children = (self.taken.iter()).filter(|path| path.parent() == Some(folder));
        let added = children.filter(|path| path.symlink_metadata().is_err());
        let entry = |path: &PathBuf| {
            let status = self.copy_of(path).symlink_metadata().ok()?;
            Some((path.file_name()?.to_owned(), status))
        };
        added.filter_map(entry).collect()
    }

    /// The path as the test sees it. The kernel names a working folder by its place on the host.
    fn seen(&self, path: &Path) -> PathBuf {
        Path::new("/").join(path.strip_prefix(&self.root).unwrap_or(path))
    }

    /// Follows links and `..`. Also says whether the way led through anything taken.
    fn resolve(&self, path: &Path, thread: Pid, follows_last: bool) -> Answer<(PathBuf, bool)> {
        let mut names = Vec::from_iter(names_in_reverse(&self.seen(path)));
        let (mut place, mut is_changed, mut links) = (PathBuf::from("/"), self.contains(path), 0);
        while let Some(name) = names.pop() {
            match name.to_str() {
                Some("..") => _ = place.pop(),
                Some("self" | "thread-self") if place == Path::new("/proc") => {
                    place.push(thread.to_string())
                }
                _ => place.push(name),
            }
            is_changed |= self.taken.contains(&place);
            let is_last = names.is_empty();
            let target = match fs::read_link(self.on_host(&place)) {
                Err(error) if !is_last && error.kind() == io::ErrorKind::NotFound => {
                    return Err(ENOENT);
                }
                Ok(target) if follows_last || !is_last => target,
                _ => continue,
            };
            // The link of a pipe, or of a file with no name, is for the kernel to follow.
            if place.starts_with("/proc") && !(target.is_absolute() && target.exists()) {
                continue;
            }
            links += 1;
            if links > MOST_LINKS {
                return Err(ELOOP);
            }
            place.pop();
            if target.is_absolute() {
                place = "/".into();
                names.extend(names_in_reverse(&self.seen(&target)));
            } else {
                names.extend(names_in_reverse(&target));
            }
        }
        Ok((place, is_changed))
    }

    /// The path that the kernel is to get in place of this one, if any.
    pub fn lead(
        &mut self,
        path: &Path,
        thread: Pid,
        purpose: Purpose,
        follows_last: bool,
    ) -> Answer<Option<PathBuf>> {
        let (place, is_changed) = self.resolve(path, thread, follows_last)?;
        if purpose == Purpose::Read || self.is_taken(&place) {
            return Ok(is_changed.then(|| self.on_host(&place)));
        }
        let (status, parent) = (place.symlink_metadata(), place.parent().unwrap_or(&place));
        let may_write = |path: &Path| access(path, AccessFlags::W_OK).map_err(|no| no as i32);
        let is_device = |name: &&str| place == Path::new("/dev").join(name);
        let is_kernels = ["/dev", "/proc", "/sys"]
            .iter()
            .any(|top| place.starts_with(top));
        match (purpose, status) {
            (Purpose::Create, Ok(_)) => return Err(EEXIST),
            (Purpose::Write, Ok(status)) if status.is_dir() => return Err(EISDIR),
            (Purpose::Write, Ok(status))
                if HARMLESS_DEVICES.iter().any(is_device) || is_kernels && status.is_symlink() =>
            {
                return Ok(Some(place));
            }
            _ if is_kernels && !place.starts_with("/dev/shm") => return Err(EACCES),
            (Purpose::Scratch, status) => {
                status.map_err(errno)?;
                fs::create_dir_all(&self.root).map_err(errno)?;
                return Ok(Some(self.root.clone()));
            }
            (Purpose::Write, Ok(status)) if !status.is_symlink() => may_write(&place)?,
            (Purpose::Change, status) => _ = status.map_err(errno)?,
            _ if !parent.is_dir() => return Err(ENOTDIR),
            _ => may_write(parent)?,
        }
        fs::create_dir_all(self.copy_of(parent)).map_err(errno)?;
        self.take(&place).map_err(errno)?;
        Ok(Some(self.copy_of(&place)))
    }

    fn take(&mut self, path: &Path) -> io::Result<()> {
        if self.taken.contains(path) {
            return Ok(());
        }
        if let Ok(status) = path.symlink_metadata() {
            self.copied_bytes += NAME_BYTES + status.len();
            let copy = self.copy_of(path);
            if self.copied_bytes > MOST_COPIED_BYTES || self.root.starts_with(path) {
                return Err(io::Error::from_raw_os_error(ENOSPC));
            } else if status.is_symlink() {
                symlink(fs::read_link(path)?, copy)?;
            } else if status.is_file() {
                fs::copy(path, &copy)?;
                fs::File::open(copy)?.set_modified(status.modified()?)?;
            } else if status.is_dir() {
                fs::create_dir_all(copy)?;
                fs::read_dir(path)?.try_for_each(|entry| self.take(&entry?.path()))?;
            } else {
                return Err(io::Error::from_raw_os_error(EACCES));
            }
        }
        self.taken.insert(path.to_owned());
        Ok(())
    }

    /// Makes the folder in the overlay, if the host has none.
    pub fn provide_folder(&mut self, path: &Path) -> io::Result<PathBuf> {
        let place = match (path.parent(), path.file_name()) {
            (Some(parent), Some(name)) => self.provide_folder(parent)?.join(name),
            _ => path.to_owned(),
        };
        let (place, _) =
            (self.resolve(&place, Pid::this(), true)).map_err(io::Error::from_raw_os_error)?;
        if !self.on_host(&place).exists() {
            fs::create_dir_all(self.copy_of(&place))?;
            self.taken.insert(place.clone());
        }
        Ok(place)
    }

    /// Gives a file this content, whatever the host has there.
    pub fn provide(&mut self, path: &Path, content: &[u8]) -> io::Result<()> {
        self.provide_folder(path.parent().unwrap_or(path))?;
        let (place, _) =
            (self.resolve(path, Pid::this(), true)).map_err(io::Error::from_raw_os_error)?;
        let copy = self.copy_of(&place);
        fs::create_dir_all(copy.parent().unwrap_or(&copy))?;
        fs::write(&copy, content)?;
        if let Ok(status) = place.metadata() {
            fs::set_permissions(copy, status.permissions())?;
        }
        self.taken.insert(place);
        Ok(())
    }
}
