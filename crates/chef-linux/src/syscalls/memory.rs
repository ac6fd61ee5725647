//! Mapping and protecting memory.

use std::ops::Range;

use chef_vm::{Memory, PAGE_SIZE, Protection};
use libc::*;

use super::arguments::Arguments;
use crate::Kernel;
use crate::address_space::{FileMapping, LOWEST_ADDRESS, MAPPINGS_TOP, Sharing};
use crate::fs::inode::{Body, Device};
use crate::guest_memory::{GuestMemory, is_addressable, page_ceil, page_floor};
use crate::outcome::{Outcome, Stop, fail, require, unsupported};

const MAP_32BIT_TOP: u64 = 1 << 31;
/// Linux's `vm.max_map_count`, which here bounds file mappings.
const MAX_FILE_MAPPINGS: usize = 65530;

fn protection_of(bits: i32) -> Protection {
    // On x86-64, a page that can be written can be read.
    let implied = if bits & PROT_WRITE != 0 { PROT_READ } else { 0 };
    Protection::from_bits(((bits | implied) & (PROT_READ | PROT_WRITE | PROT_EXEC)) as u8)
}

/// The whole pages that a call names.
fn pages(start: u64, length: u64) -> Outcome<Range<u64>> {
    require(start.is_multiple_of(PAGE_SIZE), EINVAL)?;
    require(is_addressable(start, length), ENOMEM)?;
    Ok(start..page_ceil(start + length))
}

fn mapped_pages(start: u64, length: u64, memory: &Memory) -> Outcome<Range<u64>> {
    let range = pages(start, length)?;
    require(
        memory.mapped_size(range.clone(), Protection::NONE) == range.end - range.start,
        ENOMEM,
    )?;
    Ok(range)
}

pub fn is_vacant(memory: &Memory, start: u64, length: u64) -> bool {
    start >= LOWEST_ADDRESS && is_addressable(start, length) && memory.is_free(start, length)
}

pub fn choose_address(hint: u64, length: u64, flags: i32, memory: &Memory) -> Outcome {
    if flags & (MAP_FIXED | MAP_FIXED_NOREPLACE) != 0 {
        pages(hint, length)?;
        require(hint >= LOWEST_ADDRESS, EPERM)?;
        require(
            flags & MAP_FIXED_NOREPLACE == 0 || memory.is_free(hint, length),
            EEXIST,
        )?;
        return Ok(hint);
    } else if is_vacant(memory, page_floor(hint), length) {
        return Ok(page_floor(hint));
    }
    let top = if flags & MAP_32BIT != 0 {
        MAP_32BIT_TOP
    } else {
        MAPPINGS_TOP
    };
    match memory.find_free(length, top) {
        Some(start) if start >= LOWEST_ADDRESS => Ok(start),
        _ => unsupported("mmap (over 16 GiB of addresses)", ENOMEM),
    }
}

impl Kernel {
    pub(super) fn brk(&mut self, wanted: u64, memory: &mut Memory) -> u64 {
        let Range { start, end } = self.space.heap;
        let (old_top, new_top) = (page_ceil(end), page_ceil(wanted));
        if wanted < start {
            return end;
        } else if new_top > old_top {
            let added = new_top - old_top;
            let protection = Protection::READ | Protection::WRITE;
            let allowed = self.check_memory_limits(added, protection, 0..0, memory);
            if allowed.is_err() || !is_vacant(memory, old_top, added) {
                return end;
            }
            memory.map(old_top, added, protection);
        } else if new_top < old_top {
            memory.unmap(new_top, old_top - new_top);
        }
        self.space.heap.end = wanted;
        wanted
    }

    pub(super) fn mmap(
        &mut self,
        hint: u64,
        length: u64,
        protection: i32,
        flags: i32,
        args: &Arguments,
        memory: &mut Memory,
    ) -> Outcome {
        require(
            length > 0 && (MAP_SHARED..=MAP_SHARED_VALIDATE).contains(&(flags & MAP_TYPE)),
            EINVAL,
        )?;
        if flags & MAP_HUGETLB != 0 {
            return unsupported("mmap (MAP_HUGETLB)", ENOMEM);
        }
        let length = page_ceil(length);
        let replaced = if flags & MAP_FIXED != 0 { length } else { 0 };
        let replaced = hint..hint.saturating_add(replaced);
        self.check_memory_limits(length, protection_of(protection), replaced, memory)?;
        let start = choose_address(hint, length, flags, memory)?;
        let range = start..start + length;
        require(self.space.files().len() < MAX_FILE_MAPPINGS, ENOMEM)?;
        let file = match flags & MAP_ANONYMOUS {
            0 => self.plan_file_mapping(
                range.clone(),
                args.get(4)?,
                args.get(5)?,
                protection,
                flags,
            )?,
            _ => None,
        };
        if let Some(file) = &file {
            self.make_file_input(file.ino)?;
            self.write_back_file(memory, file.ino)?;
        }
        self.unmap(range.clone(), memory)?;
        memory.map(start, length, protection_of(protection));
        if let Some(file) = file {
            self.fill_mapping(memory, &file)
                .inspect_err(|_| memory.unmap(start, length))?;
            self.space.record(file);
        } else if flags & MAP_TYPE != MAP_PRIVATE {
            self.space.record(FileMapping::shared_zeros(range));
        }
        Ok(start)
    }

    /// Checks a mapping of a descriptor. One of `/dev/zero` needs no file.
    fn plan_file_mapping(
        &self,
        range: Range<u64>,
        fd: i32,
        offset: u64,
        protection: i32,
        flags: i32,
    ) -> Outcome<Option<FileMapping>> {
        require(offset.is_multiple_of(PAGE_SIZE), EINVAL)?;
        require(offset <= i64::MAX as u64, EOVERFLOW)?;
        let file = self.descriptors.usable(fd)?;
        let sharing = match flags & MAP_TYPE {
            MAP_PRIVATE => Sharing::Private,
            _ if file.is_writable() => Sharing::ReadWrite,
            _ => Sharing::ReadOnly,
        };
        require(file.is_readable(), EACCES)?;
        require(
            sharing != Sharing::ReadOnly || protection & PROT_WRITE == 0,
            EACCES,
        )?;
        let node = file.node().ok_or(Stop::Errno(ENODEV))?;
        let (ino, path) = (node.ino, node.path.clone());
        match self.inode(ino)?.body {
            Body::File(_) => Ok(Some(FileMapping {
                range,
                ino,
                path,
                offset,
                sharing,
            })),
            Body::Device(Device::Zero) => Ok(None),
            _ => fail(ENODEV),
        }
    }

    pub(super) fn unmap(&mut self, range: Range<u64>, memory: &mut Memory) -> Outcome<()> {
        let files = self.space.files_in(range.clone());
        if !files.is_empty() {
            self.write_back_range(memory, &range)?;
            self.space.forget(range.clone());
            files
                .iter()
                .for_each(|file| self.release_if_unused(file.ino));
        }
        memory.unmap(range.start, range.end - range.start);
        Ok(())
    }

    fn write_back_range(&mut self, memory: &mut Memory, range: &Range<u64>) -> Outcome<()> {
        self.write_back(memory, |file| file.clipped(range.clone()))
    }

    pub(super) fn munmap(&mut self, start: u64, length: u64, memory: &mut Memory) -> Outcome {
        require(length > 0 && is_addressable(start, length), EINVAL)?;
        self.unmap(pages(start, length)?, memory)?;
        Ok(0)
    }

    pub(super) fn mprotect(
        &mut self,
        start: u64,
        length: u64,
        protection: i32,
        memory: &mut Memory,
    ) -> Outcome {
        require(
            protection & !(PROT_READ | PROT_WRITE | PROT_EXEC | PROT_GROWSDOWN) == 0,
            EINVAL,
        )?;
        let mut range = mapped_pages(start, length, memory)?;
        if protection & PROT_GROWSDOWN != 0 {
            let holder = memory
                .mappings()
                .find(|(mapping, _)| mapping.contains(&start));
            range.start = holder.map_or(start, |(mapping, _)| mapping.start);
        }
        let files = self.space.files_in(range.clone());
        let read_only = files.iter().any(|file| file.sharing == Sharing::ReadOnly);
        require(!read_only || protection & PROT_WRITE == 0, EACCES)?;
        if !range.is_empty() {
            let (length, protection) = (range.end - range.start, protection_of(protection));
            self.check_memory_limits(length, protection, range.clone(), memory)?;
            self.write_back_range(memory, &range)?;
            memory.protect(range.start, length, protection)?;
        }
        Ok(0)
    }

    pub(super) fn msync(
        &mut self,
        start: u64,
        length: u64,
        flags: i32,
        memory: &mut Memory,
    ) -> Outcome {
        require(
            [0, MS_ASYNC, MS_SYNC].contains(&(flags & !MS_INVALIDATE)),
            EINVAL,
        )?;
        let range = mapped_pages(start, length, memory)?;
        self.write_back_range(memory, &range)?;
        Ok(0)
    }

    pub(super) fn madvise(
        &mut self,
        start: u64,
        length: u64,
        advice: i32,
        memory: &mut Memory,
    ) -> Outcome {
        let range = mapped_pages(start, length, memory)?;
        match advice {
            MADV_DONTNEED => {
                self.write_back_range(memory, &range)?;
                let mut files = self.space.files_in(range.clone());
                files.sort_by_key(|file| file.range.start);
                let mut next = range.start;
                for file in files {
                    memory.clear(next..file.range.start);
                    next = file.range.end;
                    // Shared pages keep their content.
                    if file.sharing == Sharing::Private {
                        memory.clear(file.range.clone());
                        self.fill_mapping(memory, &file)?;
                    }
                }
                memory.clear(next..range.end);
            }
            // These are hints, or matter only to a child or a core dump.
            MADV_NORMAL..=MADV_WILLNEED | MADV_FREE | MADV_DONTFORK..=MADV_POPULATE_WRITE => {}
            MADV_REMOVE => return unsupported("madvise (MADV_REMOVE)", EINVAL),
            _ => return fail(EINVAL),
        }
        Ok(0)
    }
}
