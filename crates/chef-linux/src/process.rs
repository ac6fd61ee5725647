//! What the guest process is: its identity, resource limits and source of randomness.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use libc::{EACCES, RLIM_INFINITY, X_OK};

use crate::Launch;
use crate::address_space::STACK_SIZE;
use crate::fs::inode::Inode;
use crate::outcome::{Outcome, require};
use crate::task::thread::MAX_THREADS;

pub const PROCESS_ID: i32 = 1000;
pub const PARENT_ID: i32 = 999;
/// The memory that `sysinfo` and `/proc` report.
pub const TOTAL_MEMORY: u64 = 8 << 30;
/// The soft limit on writable memory. Each byte in use costs the engine three.
pub const DATA_LIMIT: u64 = 1 << 30;
const MAX_DESCRIPTORS: u64 = 4096;

#[derive(Clone)]
pub struct Process {
    pub user: User,
    pub arguments: Vec<Vec<u8>>,
    /// `NAME=value` strings.
    pub environment: Vec<Vec<u8>>,
    /// The program's path without symbolic links.
    pub executable: Vec<u8>,
    pub umask: u32,
    pub niceness: i32,
    /// Indexed by `RLIMIT_*`.
    pub limits: [Limit; 16],
}

#[derive(Clone, Copy)]
pub struct Limit {
    pub soft: u64,
    pub hard: u64,
}

impl Process {
    pub fn new(launch: &Launch) -> Self {
        let bytes = |text: &OsStr| text.as_bytes().to_vec();
        let mut arguments = vec![bytes(launch.program.as_os_str())];
        arguments.extend(launch.args.iter().map(|argument| bytes(argument)));
        let environment = (launch.env.iter())
            .map(|(name, value)| [name.as_bytes(), b"=", value.as_bytes()].concat())
            .collect();
        let limits = std::array::from_fn(|resource| {
            let (soft, hard) = match resource as u32 {
                libc::RLIMIT_STACK => (STACK_SIZE, RLIM_INFINITY),
                libc::RLIMIT_DATA => (DATA_LIMIT, RLIM_INFINITY),
                libc::RLIMIT_CORE => (0, RLIM_INFINITY),
                libc::RLIMIT_NOFILE => (1024, MAX_DESCRIPTORS),
                libc::RLIMIT_NPROC => (MAX_THREADS as u64, MAX_THREADS as u64),
                libc::RLIMIT_NICE | libc::RLIMIT_RTPRIO => (0, 0),
                _ => (RLIM_INFINITY, RLIM_INFINITY),
            };
            Limit { soft, hard }
        });
        Self {
            user: launch.host.user(),
            arguments,
            environment,
            executable: Vec::new(),
            umask: 0o022,
            niceness: 0,
            limits,
        }
    }

    pub fn limit(&self, resource: u32) -> u64 {
        self.limits[resource as usize].soft
    }
}

/// The guest runs as the user who runs the engine, so that host permissions mean the same to both.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct User {
    pub id: u32,
    pub group: u32,
    pub other_groups: Vec<u32>,
}

impl User {
    pub(crate) fn of_host() -> Self {
        // SAFETY: these calls write no memory; a size of zero only asks for the number of groups.
        let (id, group, count) = unsafe {
            let count = libc::getgroups(0, std::ptr::null_mut());
            (libc::geteuid(), libc::getegid(), count.max(0))
        };
        let mut other_groups = vec![0; count as usize];
        // SAFETY: the vector has room for `count` groups.
        let count = unsafe { libc::getgroups(count, other_groups.as_mut_ptr()) };
        other_groups.truncate(count.max(0) as usize);
        Self {
            id,
            group,
            other_groups,
        }
    }

    pub fn is_root(&self) -> bool {
        self.id == 0
    }

    pub fn is_in(&self, group: u32) -> bool {
        self.group == group || self.other_groups.contains(&group)
    }

    pub fn controls(&self, inode: &Inode) -> bool {
        self.is_root() || self.id == inode.owner
    }

    /// Checks for all of `wanted`, a mask of `R_OK`, `W_OK` and `X_OK`.
    pub fn check_access(&self, inode: &Inode, wanted: i32) -> Outcome<()> {
        let granted = if self.is_root() {
            let executable = inode.is_directory() || inode.permissions & 0o111 != 0;
            if executable { 7 } else { 7 & !X_OK as u32 }
        } else if self.id == inode.owner {
            inode.permissions >> 6
        } else if self.is_in(inode.group) {
            inode.permissions >> 3
        } else {
            inode.permissions
        };
        require(wanted as u32 & !granted == 0, EACCES)
    }
}

/// The fixed stream (SplitMix64) behind `getrandom`, `/dev/urandom` and `AT_RANDOM`.
#[derive(Clone, Default)]
pub struct Random(u64);

impl Random {
    pub fn bytes(&mut self, count: usize) -> Vec<u8> {
        let words = std::iter::repeat_with(|| self.word().to_le_bytes());
        words.flatten().take(count).collect()
    }

    fn word(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }
}

#[cfg(test)]
mod tests {
    use libc::{R_OK, W_OK};

    use super::*;
    use crate::fs::inode::Body;

    #[test]
    fn only_the_closest_class_of_permissions_counts() {
        let mut file = Inode::system(0o046, Body::File(Default::default()));
        (file.owner, file.group) = (7, 70);
        let may = |id, other_groups: &[u32], wanted| {
            let other_groups = other_groups.to_vec();
            let user = User {
                id,
                group: 1,
                other_groups,
            };
            user.check_access(&file, wanted).is_ok()
        };
        assert!(!may(7, &[70], R_OK));
        assert!(may(8, &[70], R_OK) && !may(8, &[70], W_OK));
        assert!(may(8, &[], R_OK | W_OK));
        assert!(may(0, &[], R_OK | W_OK) && !may(0, &[], X_OK));
    }
}
