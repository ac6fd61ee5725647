//! All that a guest can learn of the host, as questions and answers in plain data. No other module
//! opens a host path.

use std::collections::BTreeSet;
use std::ffi::{CString, OsString};
use std::fs;
use std::io::{self, Read, Seek, SeekFrom};
use std::mem::MaybeUninit;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::process::User;
use crate::raw_path;

pub(super) const BLOCK_SIZE: u64 = 256 << 10;

/// File systems whose files are windows into the host's kernel.
const KERNEL_FILE_SYSTEMS: [libc::c_long; 8] = [
    libc::PROC_SUPER_MAGIC,
    libc::SYSFS_MAGIC,
    libc::DEVPTS_SUPER_MAGIC,
    libc::DEBUGFS_MAGIC,
    libc::TRACEFS_MAGIC,
    libc::SECURITYFS_MAGIC,
    libc::CGROUP_SUPER_MAGIC,
    libc::CGROUP2_SUPER_MAGIC,
];

/// Each path is absolute, and leads through no symbolic link.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Question {
    User,
    Status(#[serde(with = "raw_path")] PathBuf),
    Listing(#[serde(with = "raw_path")] PathBuf),
    /// With the block's number.
    Block(#[serde(with = "raw_path")] PathBuf, u64),
}

/// To the [`Question`] of the same name.
#[derive(Clone, Serialize, Deserialize)]
pub enum Answer {
    User(User),
    Status(Status),
    /// `None` for a directory that cannot be listed.
    Listing(Listing),
    Block(Arc<Vec<u8>>),
    /// An `errno`.
    Failure(i32),
}

pub(super) type Listing = Option<Arc<BTreeSet<Vec<u8>>>>;

#[derive(Clone, Serialize, Deserialize)]
pub struct Status {
    pub(super) mode: u32,
    pub(super) owner: u32,
    pub(super) group: u32,
    pub(super) len: u64,
    /// In seconds and nanoseconds.
    pub(super) modified: (i64, i64),
    /// Of a symbolic link.
    pub(super) target: Option<OsString>,
    pub(super) belongs_to_host_kernel: bool,
}

impl Status {
    /// One of the `S_IF*` constants.
    pub(super) fn kind(&self) -> u32 {
        self.mode & libc::S_IFMT
    }
}

impl Question {
    /// As this machine answers it now.
    pub(super) fn answer(&self) -> Answer {
        let answer = match self {
            Question::User => Ok(Answer::User(User::of_host())),
            Question::Status(path) => status(path).map(Answer::Status),
            Question::Listing(path) => Ok(Answer::Listing(list(path))),
            Question::Block(path, index) => {
                read_block(path, *index).map(|block| Answer::Block(block.into()))
            }
        };
        answer.unwrap_or_else(|error| Answer::Failure(error.raw_os_error().unwrap_or(libc::EIO)))
    }
}

fn status(path: &Path) -> io::Result<Status> {
    let metadata = fs::symlink_metadata(path)?;
    let target = metadata.is_symlink().then(|| fs::read_link(path));
    Ok(Status {
        mode: metadata.mode(),
        owner: metadata.uid(),
        group: metadata.gid(),
        len: metadata.len(),
        modified: (metadata.mtime(), metadata.mtime_nsec()),
        belongs_to_host_kernel: target.is_none() && belongs_to_host_kernel(path),
        target: target.transpose()?.map(PathBuf::into_os_string),
    })
}

fn belongs_to_host_kernel(path: &Path) -> bool {
    let Ok(path) = CString::new(path.as_os_str().as_bytes()) else {
        return false;
    };
    let mut status = MaybeUninit::<libc::statfs>::uninit();
    // SAFETY: the path ends with a NUL, and `status` is read only after `statfs` has filled it.
    unsafe {
        libc::statfs(path.as_ptr(), status.as_mut_ptr()) == 0
            && KERNEL_FILE_SYSTEMS.contains(&status.assume_init().f_type)
    }
}

fn list(directory: &Path) -> Listing {
    let entries = fs::read_dir(directory).ok()?.map_while(Result::ok);
    let names = entries.map(|entry| entry.file_name().into_vec());
    Some(Arc::new(names.collect()))
}

fn read_block(path: &Path, index: u64) -> io::Result<Vec<u8>> {
    // The path may have become a FIFO or a link to a device since it was looked up.
    let flags = libc::O_NONBLOCK | libc::O_NOFOLLOW | libc::O_NOCTTY;
    let mut file = (fs::File::options().read(true).custom_flags(flags)).open(path)?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let start = file.seek(SeekFrom::Start(index * BLOCK_SIZE))?;
    let expected = metadata.len().saturating_sub(start).min(BLOCK_SIZE);
    let mut block = Vec::with_capacity(expected as usize);
    file.take(expected).read_to_end(&mut block)?;
    Ok(block)
}
