//! The guest's `/proc`. Its nodes are made on demand from the kernel's state.

use std::fmt::Write;

use chef_vm::{Memory, PAGE_SIZE, Protection};
use libc::ENOENT;

use super::inode::{Body, Directory, Ino, Inode};
use crate::Kernel;
use crate::address_space::{STACK_TOP, Sharing};
use crate::guest_memory::GuestMemory;
use crate::io::descriptors::Object;
use crate::outcome::{Outcome, fail};
use crate::process::{PARENT_ID, PROCESS_ID, TOTAL_MEMORY};

const FIRST: u64 = 1 << 61;
pub const ROOT: Ino = Ino(FIRST);
const SELF: Ino = Ino(FIRST + 1);
const PROCESS: Ino = Ino(FIRST + 2);
const DESCRIPTORS: Ino = Ino(FIRST + 3);
const EXECUTABLE: Ino = Ino(FIRST + 4);
const CWD: Ino = Ino(FIRST + 5);
const FIRST_REPORT: u64 = FIRST + 16;
const FIRST_DESCRIPTOR: u64 = FIRST + 64;

#[derive(Clone, Copy)]
pub enum Report {
    Maps,
    CommandLine,
    Environment,
    Status,
    MemoryUse,
    MemoryInfo,
    Mounts,
}

const REPORTS: [(Ino, &str, Report); 7] = [
    (PROCESS, "maps", Report::Maps),
    (PROCESS, "cmdline", Report::CommandLine),
    (PROCESS, "environ", Report::Environment),
    (PROCESS, "status", Report::Status),
    (PROCESS, "statm", Report::MemoryUse),
    (ROOT, "meminfo", Report::MemoryInfo),
    (ROOT, "mounts", Report::Mounts),
];

pub fn owns(ino: Ino) -> bool {
    (FIRST..2 * FIRST).contains(&ino.0)
}

/// The number of the descriptor that this link of `/proc/self/fd` stands for.
pub fn descriptor_of(ino: Ino) -> Option<i32> {
    i32::try_from(ino.0.checked_sub(FIRST_DESCRIPTOR)?).ok()
}

fn directory(ino: Ino, parent: Ino, name: &str, mut entries: Vec<(String, Ino)>) -> Body {
    for (number, (holder, name, _)) in (FIRST_REPORT..).zip(REPORTS) {
        if holder == ino {
            entries.push((name.into(), Ino(number)));
        }
    }
    let mut directory = Directory::empty(parent, name.as_bytes());
    let entries = entries.into_iter();
    (directory.entries).extend(entries.map(|(name, ino)| (name.into_bytes(), Some(ino))));
    Body::Directory(directory)
}

impl Kernel {
    pub(super) fn proc_inode(&self, ino: Ino) -> Outcome<Inode> {
        let process_name = PROCESS_ID.to_string();
        let body = match ino {
            ROOT => {
                let entries = vec![("self".into(), SELF), (process_name, PROCESS)];
                directory(ino, self.fs.root, "proc", entries)
            }
            PROCESS => {
                let entries = [("fd", DESCRIPTORS), ("exe", EXECUTABLE), ("cwd", CWD)];
                let entries = entries.map(|(name, ino)| (name.into(), ino));
                directory(ino, ROOT, &process_name, entries.into())
            }
            DESCRIPTORS => {
                let entry = |fd: i32| (fd.to_string(), Ino(FIRST_DESCRIPTOR + fd as u64));
                let entries = self.descriptors.numbers().map(entry).collect();
                directory(ino, PROCESS, "fd", entries)
            }
            SELF => Body::Symlink(process_name.into()),
            EXECUTABLE => Body::Symlink(self.process.executable.clone()),
            CWD => Body::Symlink(self.directory_path(self.fs.cwd)?),
            _ => match descriptor_of(ino) {
                Some(fd) => Body::Symlink(self.describe_descriptor(fd)?),
                None => Body::Report(REPORTS[(ino.0 - FIRST_REPORT) as usize].2),
            },
        };
        let permissions = match body {
            Body::Directory(_) => 0o555,
            Body::Symlink(_) => 0o777,
            _ => 0o444,
        };
        Ok(Inode::system(permissions, body))
    }

    fn describe_descriptor(&self, fd: i32) -> Outcome<Vec<u8>> {
        let Ok(file) = self.descriptors.get(fd) else {
            return fail(ENOENT);
        };
        let (Ino(number), _) = self.status_of_descriptor(fd)?;
        Ok(match &file.object {
            Object::Node(node) => node.path.to_vec(),
            Object::Channel(channel) if channel.socket_type.is_some() => {
                format!("socket:[{number}]").into()
            }
            Object::Channel(_) | Object::Console(_) => format!("pipe:[{number}]").into(),
            Object::Counter(_) => b"anon_inode:[eventfd]".into(),
            Object::Epoll(_) => b"anon_inode:[eventpoll]".into(),
        })
    }

    pub(crate) fn report(&self, report: Report, memory: &Memory) -> Vec<u8> {
        let terminated = |strings: &[Vec<u8>]| {
            let bytes = strings.iter().flat_map(|string| string.iter().chain(&[0]));
            bytes.copied().collect()
        };
        let mapped = memory.mapped_size(0..u64::MAX, Protection::NONE);
        match report {
            Report::Maps => self.maps(memory).into(),
            Report::CommandLine => terminated(&self.process.arguments),
            Report::Environment => terminated(&self.process.environment),
            Report::Status => self.process_status(mapped >> 10).into(),
            Report::MemoryUse => format!("{0} {0} 0 0 0 {0} 0\n", mapped / PAGE_SIZE).into(),
            Report::MemoryInfo => ["MemTotal", "MemFree", "MemAvailable"]
                .map(|field| format!("{field}: {} kB\n", TOTAL_MEMORY >> 10))
                .concat()
                .into(),
            Report::Mounts => b"overlay / overlay rw 0 0\nproc /proc proc rw 0 0\n".into(),
        }
    }

    fn process_status(&self, kilobytes: u64) -> String {
        let name = String::from_utf8_lossy(&self.threads.current().name);
        let (user, group) = (self.process.user.id, self.process.user.group);
        format!(
            "Name:\t{name}\nState:\tR (running)\nTgid:\t{PROCESS_ID}\nPid:\t{PROCESS_ID}\n\
             PPid:\t{PARENT_ID}\nTracerPid:\t0\nUid:\t{user}\t{user}\t{user}\t{user}\n\
             Gid:\t{group}\t{group}\t{group}\t{group}\nVmSize:\t{kilobytes} kB\n\
             VmRSS:\t{kilobytes} kB\nThreads:\t{}\n",
            self.threads.count()
        )
    }

    fn maps(&self, memory: &Memory) -> String {
        let mut text = String::new();
        for (range, protection) in memory.mappings() {
            // The machine joins neighbours of equal protection, whatever their source.
            let files = self.space.files_in(range.clone());
            let mut edges = vec![range.start, range.end];
            edges.extend(
                files
                    .iter()
                    .flat_map(|file| [file.range.start, file.range.end]),
            );
            edges.sort_unstable();
            edges.dedup();
            for pair in edges.windows(2) {
                self.describe_mapping(&mut text, pair[0], pair[1], protection);
            }
        }
        text
    }

    fn describe_mapping(&self, text: &mut String, start: u64, end: u64, protection: Protection) {
        let file = self.space.file_at(start);
        let flag = |bit, letter| {
            if protection.contains(bit) {
                letter
            } else {
                '-'
            }
        };
        let shared = file.is_some_and(|file| file.sharing != Sharing::Private);
        let (offset, ino, name) = match file {
            Some(file) => (file.offset_of(start), file.ino.0, &*file.path),
            None if end == STACK_TOP => (0, 0, &b"[stack]"[..]),
            None if start.max(self.space.heap.start) < end.min(self.space.heap.end) => {
                (0, 0, &b"[heap]"[..])
            }
            None => (0, 0, &b""[..]),
        };
        // Writing to a string cannot fail.
        let _ = writeln!(
            text,
            "{start:08x}-{end:08x} {}{}{}{} {offset:08x} 00:{:02x} {ino} {}",
            flag(Protection::READ, 'r'),
            flag(Protection::WRITE, 'w'),
            flag(Protection::EXECUTE, 'x'),
            if shared { 's' } else { 'p' },
            u8::from(file.is_some()),
            String::from_utf8_lossy(name),
        );
    }
}
