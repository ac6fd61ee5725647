//! Resizing and moving a mapping: `mremap`.

use std::ops::Range;

use chef_vm::{Memory, PAGE_SIZE, Protection};
use libc::{EFAULT, EINVAL, ENOMEM, MAP_FIXED, MREMAP_DONTUNMAP, MREMAP_FIXED, MREMAP_MAYMOVE};

use super::memory::{choose_address, is_vacant};
use crate::Kernel;
use crate::address_space::{COPY_STEP, FileMapping};
use crate::bytes::BytesExt;
use crate::guest_memory::{GuestMemory, page_ceil};
use crate::outcome::{Outcome, fail, require, unsupported};

impl Kernel {
    pub(super) fn mremap(
        &mut self,
        start: u64,
        old_length: u64,
        new_length: u64,
        flags: i32,
        target: Outcome,
        memory: &mut Memory,
    ) -> Outcome {
        if old_length == 0 || flags & MREMAP_DONTUNMAP != 0 {
            return unsupported("mremap (a second view of a mapping)", EINVAL);
        }
        let is_fixed = flags == MREMAP_MAYMOVE | MREMAP_FIXED;
        require(is_fixed || flags & !MREMAP_MAYMOVE == 0, EINVAL)?;
        require(start.is_multiple_of(PAGE_SIZE) && new_length > 0, EINVAL)?;
        let (old_length, new_length) = (page_ceil(old_length), page_ceil(new_length));
        let kept = old_length.min(new_length);
        let old = start..start.saturating_add(old_length);
        let protection = match &memory.mapped_parts(old.clone())[..] {
            [(part, protection)] if *part == old => *protection,
            _ => return fail(EFAULT),
        };
        let added = new_length - kept;
        self.check_memory_limits(added, protection, 0..0, memory)?;
        let new_start = if is_fixed {
            let target = choose_address(target?, new_length, MAP_FIXED, memory)?;
            require(target >= old.end || target + new_length <= start, EINVAL)?;
            target
        } else if added == 0 || is_vacant(memory, old.end, added) {
            start
        } else {
            require(flags == MREMAP_MAYMOVE, ENOMEM)?;
            choose_address(0, new_length, 0, memory)?
        };

        if new_start != start {
            self.unmap(new_start..new_start + new_length, memory)?;
            self.copy_mapping(start..start + kept, new_start, protection, memory)?;
            self.unmap(old, memory)?;
        } else if kept < old_length {
            self.unmap(start + kept..old.end, memory)?;
        }
        if added > 0 {
            self.extend_mapping(new_start + kept, added, protection, memory)?;
        }
        Ok(new_start)
    }

    fn copy_mapping(
        &mut self,
        from: Range<u64>,
        to: u64,
        protection: Protection,
        memory: &mut Memory,
    ) -> Outcome<()> {
        let length = from.end - from.start;
        let moved = |address| address - from.start + to;
        memory.protect(from.start, length, Protection::READ)?;
        memory.map(to, length, Protection::READ | Protection::WRITE);
        for address in from.clone().step_by(COPY_STEP as usize) {
            let data = memory.read_bytes(address, COPY_STEP.min(from.end - address) as usize)?;
            if !data.is_all_zero() {
                memory.write_bytes(moved(address), &data)?;
            }
        }
        memory.protect(to, length, protection)?;
        for file in self.space.files_in(from.clone()) {
            let range = moved(file.range.start)..moved(file.range.end);
            self.space.record(FileMapping { range, ..file });
        }
        Ok(())
    }

    /// Continues the mapping that ends at `end`, with more of its file if it has one.
    fn extend_mapping(
        &mut self,
        end: u64,
        added: u64,
        protection: Protection,
        memory: &mut Memory,
    ) -> Outcome<()> {
        memory.map(end, added, protection);
        if let Some(file) = self.space.file_at(end - 1) {
            let (range, offset) = (end..end + added, file.offset_of(end));
            let extension = FileMapping {
                range,
                offset,
                ..file.clone()
            };
            self.fill_mapping(memory, &extension)?;
            self.space.record(extension);
        }
        Ok(())
    }
}
