//! Listing directories, and the working directory.

use chef_vm::Memory;
use libc::{AT_FDCWD, EINVAL, ENOENT, ENOTDIR, ERANGE, X_OK};

use super::status::Subject;
use crate::Kernel;
use crate::fs::inode::Ino;
use crate::guest_memory::{GuestMemory, Record};
use crate::io::descriptors::Listing;
use crate::outcome::{Outcome, fail, require};

/// The part of a `linux_dirent64` before the name.
const ENTRY_HEADER_SIZE: usize = 19;

impl Kernel {
    pub(super) fn getdents(
        &mut self,
        fd: i32,
        buffer: u64,
        size: u32,
        memory: &mut Memory,
    ) -> Outcome {
        let Some(node) = self.descriptors.usable(fd)?.node() else {
            return fail(ENOTDIR);
        };
        let listing = match &node.listing {
            Some(listing) if node.position > 0 => listing.clone(),
            _ => self.list(node.ino)?,
        };
        let mut position = node.position;
        let mut output = Vec::new();
        for (name, ino) in listing.iter().skip(position as usize) {
            let length = (ENTRY_HEADER_SIZE + name.len() + 1).next_multiple_of(8);
            if output.len() + length > size as usize {
                require(!output.is_empty(), EINVAL)?;
                break;
            }
            position += 1;
            // A `DT_*` value is the file's type bits, shifted down; zero is "unknown".
            let kind = self.inode(*ino).map_or(0, |inode| inode.kind() >> 12) as u8;
            let entry = Record::default()
                .words(&[ino.0, position])
                .u16(length as u16);
            output.extend(entry.bytes(&[kind]).bytes(name).pad_to(length).0);
        }
        memory.store(buffer, &output)?;
        let node = self.descriptors.node_mut(fd)?;
        (node.position, node.listing) = (position, Some(listing));
        Ok(output.len() as u64)
    }

    fn list(&self, ino: Ino) -> Outcome<Listing> {
        let inode = self.inode(ino)?;
        let directory = inode.directory()?;
        require(inode.links > 0, ENOENT)?;
        let dots = [(b".".to_vec(), ino), (b"..".to_vec(), directory.parent)];
        Ok(dots
            .into_iter()
            .chain(self.fs.children(directory))
            .collect())
    }

    pub(super) fn getcwd(&self, buffer: u64, size: u64, memory: &mut Memory) -> Outcome {
        let mut path = self.directory_path(self.fs.cwd)?;
        path.push(0);
        require(path.len() as u64 <= size, ERANGE)?;
        memory.store(buffer, &path)?;
        Ok(path.len() as u64)
    }

    pub(crate) fn chdir(&mut self, path: &[u8]) -> Outcome {
        self.enter_directory(self.subject(AT_FDCWD, path, 0)?)
    }

    pub(super) fn enter_directory(&mut self, subject: Subject) -> Outcome {
        let (ino, inode) = self.status(subject)?;
        inode.directory()?;
        self.process.user.check_access(&inode, X_OK)?;
        let previous = std::mem::replace(&mut self.fs.cwd, ino);
        self.release_if_unused(previous);
        Ok(0)
    }
}
