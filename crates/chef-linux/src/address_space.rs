//! The guest's memory layout, and which file each mapping came from.
//!
//! A file mapping is a copy. A shared one is reconciled with its file whenever a system call
//! could show a difference.

use std::ops::Range;
use std::rc::Rc;

use chef_vm::{ADDRESS_LIMIT, Bytes, Memory, PAGE_SIZE, Protection};

use crate::Kernel;
use crate::bytes::BytesExt;
use crate::fs::inode::Ino;
use crate::outcome::Outcome;

/// Nothing is mapped below this, so that null pointers fault.
pub const LOWEST_ADDRESS: u64 = 0x1_0000;
/// Above 4 GiB, as on Linux, so that a truncated pointer faults.
pub const PIE_BASE: u64 = 0x1_0000_0000;
pub const STACK_TOP: u64 = ADDRESS_LIMIT - 0x1_0000;
pub const STACK_SIZE: u64 = 8 << 20;
/// How far a raised `RLIMIT_STACK` can take the stack.
pub const MAX_STACK_SIZE: u64 = 248 << 20;
/// Mappings are placed downward from here, which leaves a gap below the largest stack.
pub const MAPPINGS_TOP: u64 = ADDRESS_LIMIT - (256 << 20);

/// Large copies go in pieces of this size, and leave out the ones that are all zeros.
pub const COPY_STEP: u64 = 64 << 10;

#[derive(Clone, Default)]
pub struct AddressSpace {
    /// From the end of the program to the break.
    pub heap: Range<u64>,
    pub stack_size: u64,
    files: Vec<FileMapping>,
}

#[derive(Clone)]
pub struct FileMapping {
    pub range: Range<u64>,
    pub ino: Ino,
    pub path: Rc<[u8]>,
    /// The place in the file of the mapping's first byte.
    pub offset: u64,
    pub sharing: Sharing,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    Private,
    /// Shared, through a descriptor that does not allow writing.
    ReadOnly,
    ReadWrite,
    /// Shared, with no file behind it.
    Anonymous,
}

impl FileMapping {
    pub fn shared_zeros(range: Range<u64>) -> Self {
        Self {
            range,
            ino: Ino(0),
            path: Rc::from(*b"/dev/zero (deleted)"),
            offset: 0,
            sharing: Sharing::Anonymous,
        }
    }

    /// The part that lies in `range`.
    pub fn clipped(&self, range: Range<u64>) -> Option<Self> {
        let range = range.start.max(self.range.start)..range.end.min(self.range.end);
        (!range.is_empty()).then(|| Self {
            offset: self.offset_of(range.start),
            range,
            ..self.clone()
        })
    }

    pub fn offset_of(&self, address: u64) -> u64 {
        self.offset + (address - self.range.start)
    }
}

impl AddressSpace {
    pub fn files(&self) -> &[FileMapping] {
        &self.files
    }

    pub fn file_at(&self, address: u64) -> Option<&FileMapping> {
        self.files.iter().find(|file| file.range.contains(&address))
    }

    pub fn files_in(&self, range: Range<u64>) -> Vec<FileMapping> {
        let clip = |file: &FileMapping| file.clipped(range.clone());
        self.files.iter().filter_map(clip).collect()
    }

    pub fn record(&mut self, mapping: FileMapping) {
        self.forget(mapping.range.clone());
        self.files.push(mapping);
    }

    pub fn forget(&mut self, range: Range<u64>) {
        let mut remaining = self.files_in(0..range.start);
        remaining.extend(self.files_in(range.end..u64::MAX));
        self.files = remaining;
    }

    /// Extends the main thread's stack downward, if there is room.
    pub fn grow_stack(&mut self, memory: &mut Memory, size: u64) {
        let added = size.saturating_sub(self.stack_size);
        if added > 0 && memory.is_free(STACK_TOP - size, added) {
            memory.map(
                STACK_TOP - size,
                added,
                Protection::READ | Protection::WRITE,
            );
            self.stack_size = size;
        }
    }
}

impl Kernel {
    /// Copies a file into the freshly mapped pages of `mapping`.
    pub(crate) fn fill_mapping(&self, memory: &mut Memory, mapping: &FileMapping) -> Outcome<()> {
        if mapping.sharing == Sharing::Anonymous {
            return Ok(());
        }
        let inode = self.inode(mapping.ino)?;
        let contents = inode.contents()?;
        for address in mapping.range.clone().step_by(COPY_STEP as usize) {
            let length = COPY_STEP.min(mapping.range.end - address);
            let data = contents.read(mapping.offset_of(address), length as usize)?;
            if data.size() == 0 {
                break;
            } else if !data.is_all_zero() {
                memory.initialize_bytes(address, &data);
            }
        }
        Ok(())
    }

    /// Writes what the guest has stored in the chosen shared mappings back to their files.
    pub(crate) fn write_back(
        &mut self,
        memory: &mut Memory,
        chosen: impl Fn(&FileMapping) -> Option<FileMapping>,
    ) -> Outcome<()> {
        let mappings: Vec<_> = (self.space.files.iter())
            .filter(|mapping| mapping.sharing == Sharing::ReadWrite)
            .filter_map(chosen)
            .collect();
        for mapping in mappings {
            for page in mapping.range.clone().step_by(PAGE_SIZE as usize) {
                let offset = mapping.offset_of(page);
                let stored =
                    (self.inode(mapping.ino)?.contents()?).read(offset, PAGE_SIZE as usize)?;
                if stored.size() == 0 {
                    break;
                }
                // An unreadable page was written back when it lost its access.
                let Ok(mapped) = memory.read_bytes(page, stored.size()) else {
                    continue;
                };
                if mapped != stored {
                    self.write_through(memory, mapping.ino, offset, &mapped)?;
                }
            }
        }
        Ok(())
    }

    pub(crate) fn write_back_file(&mut self, memory: &mut Memory, ino: Ino) -> Outcome<()> {
        self.write_back(memory, |file| (file.ino == ino).then(|| file.clone()))
    }

    /// Writes to a file and to each shared mapping of it.
    pub(crate) fn write_through(
        &mut self,
        memory: &mut Memory,
        ino: Ino,
        offset: u64,
        data: &Bytes,
    ) -> Outcome<()> {
        let now = self.clock.timestamp();
        self.fs.write(ino, offset, data, now)?;
        for mapping in &self.space.files {
            let start = offset.max(mapping.offset);
            let end = (offset + data.size() as u64).min(mapping.offset_of(mapping.range.end));
            if mapping.ino == ino && mapping.sharing != Sharing::Private && start < end {
                let part = data.slice((start - offset) as usize..(end - offset) as usize);
                memory.initialize_bytes(mapping.range.start + (start - mapping.offset), &part);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hole_splits_a_file_mapping() {
        let mut space = AddressSpace::default();
        space.record(FileMapping {
            range: 0x1000..0x5000,
            ino: Ino(1),
            path: Rc::from(*b"/file"),
            offset: 0x8000,
            sharing: Sharing::Private,
        });
        space.forget(0x2000..0x3000);
        let offset = |address| space.file_at(address).map(|file| file.offset_of(address));
        assert_eq!(offset(0x1fff), Some(0x8fff));
        assert_eq!(offset(0x2000), None);
        assert_eq!(offset(0x3001), Some(0xa001));
    }
}
