//! Guest memory: one flat live copy that both tiers work on, and snapshots that share pages.
//!
//! Two shadow arrays say, byte by byte, where a plain read or write will do. Every other access
//! takes the slow path here, which checks protection, records the page as dirty, deals with
//! symbolic bytes, and opens the page's shadow for the accesses to come.

mod access;
mod mappings;
mod snapshot;
mod symbolic;

pub use access::{Bytes, ReadError};
pub use mappings::Protection;
pub(crate) use snapshot::MemorySnapshot;
pub use snapshot::PageUsage;
pub use symbolic::SymbolicByte;

use crate::{ADDRESS_LIMIT, Access, Fault};
use chef_jit::{FAST, GuestMemory, Reservation, SHADOW_GUARD};
use mappings::Mappings;
use std::collections::BTreeSet;
use std::io;
use std::ops::Range;
use std::rc::Rc;

pub const PAGE_SIZE: u64 = 4096;
const PAGE_BYTES: usize = PAGE_SIZE as usize;

/// Where guest address zero lies in each shadow. The odd offsets keep a byte and its shadows in
/// different cache sets.
const READABLE_START: usize = SHADOW_GUARD + 1344;
const WRITABLE_START: usize = SHADOW_GUARD + 2688;

/// The bits of a page's state.
mod page {
    /// It is in `Memory::used`.
    pub const USED: u8 = 1;
    pub const READ_OPEN: u8 = 2;
    pub const WRITE_OPEN: u8 = 4;
    /// It may differ from `Memory::base`.
    pub const DIRTY: u8 = 8;
    /// Lifted code depends on it.
    pub const CODE: u8 = 16;
    /// It has `CODE`, and the guest may write to it.
    pub const WRITABLE_CODE: u8 = 32;
}

pub struct Memory {
    data: Reservation<u8>,
    readable: Reservation<u8>,
    writable: Reservation<u8>,
    /// For each byte, an encoded [`SymbolicByte`] or zero.
    symbolic: Reservation<u32>,
    /// For each page, a bit for each 64 bytes that may hold symbolic ones.
    symbolic_lines: Reservation<u64>,
    symbolic_pages: BTreeSet<usize>,
    pages: Reservation<u8>,
    /// Pages that have ever been touched; the others are zero and closed.
    used: BTreeSet<usize>,
    dirty: Vec<usize>,
    mappings: Rc<Mappings>,
    /// The snapshot last taken or restored.
    base: MemorySnapshot,
    page_usage: PageUsage,
    /// Pages of lifted code that have changed since the code cache last looked.
    pub(crate) stale_code: Vec<usize>,
}

fn bytes_of(page: usize) -> Range<usize> {
    page * PAGE_BYTES..(page + 1) * PAGE_BYTES
}

fn pages_of(range: &Range<u64>) -> Range<usize> {
    (range.start / PAGE_SIZE) as usize..range.end.div_ceil(PAGE_SIZE) as usize
}

/// The whole pages that hold `len` bytes from `start`, as far as the address space goes.
fn page_range(start: u64, len: u64) -> Range<u64> {
    let end = start
        .saturating_add(len)
        .min(ADDRESS_LIMIT)
        .next_multiple_of(PAGE_SIZE);
    (start / PAGE_SIZE * PAGE_SIZE).min(end)..end
}

impl Memory {
    pub(crate) fn new() -> io::Result<Memory> {
        let bytes = ADDRESS_LIMIT as usize;
        Ok(Memory {
            data: Reservation::dense(bytes)?,
            readable: Reservation::dense(READABLE_START + bytes + SHADOW_GUARD)?,
            writable: Reservation::dense(WRITABLE_START + bytes + SHADOW_GUARD)?,
            symbolic: Reservation::sparse(bytes)?,
            symbolic_lines: Reservation::sparse(bytes / PAGE_BYTES)?,
            symbolic_pages: BTreeSet::new(),
            pages: Reservation::sparse(bytes / PAGE_BYTES)?,
            used: BTreeSet::new(),
            dirty: Vec::new(),
            mappings: Rc::default(),
            base: MemorySnapshot::default(),
            page_usage: PageUsage::default(),
            stale_code: Vec::new(),
        })
    }

    pub(crate) fn for_compiled_code(&mut self) -> GuestMemory {
        GuestMemory {
            data: self.data.as_mut_ptr(),
            readable: self.readable.as_ptr().wrapping_add(READABLE_START),
            writable: self.writable.as_ptr().wrapping_add(WRITABLE_START),
        }
    }

    /// Maps zero-filled pages in place of whatever was there.
    pub fn map(&mut self, start: u64, len: u64, protection: Protection) {
        self.unmap(start, len);
        Rc::make_mut(&mut self.mappings).set(page_range(start, len), Some(protection));
    }

    pub fn unmap(&mut self, start: u64, len: u64) {
        let range = page_range(start, len);
        for page in self.used_pages(&range) {
            self.mark_dirty(page);
            self.close(page);
            self.clear_symbolic(page);
            self.data[bytes_of(page)].fill(0);
        }
        Rc::make_mut(&mut self.mappings).set(range, None);
    }

    /// Changes nothing unless the whole range is mapped.
    pub fn protect(&mut self, start: u64, len: u64, protection: Protection) -> Result<(), Fault> {
        let mut stretches = self.mappings.within(start..start.saturating_add(len));
        if let Some((address, _)) = stretches.find(|stretch| stretch.1.is_none()) {
            return Err(Fault::Access {
                address,
                access: Access::Read,
            });
        }
        drop(stretches);
        let range = page_range(start, len);
        self.close_range(&range);
        Rc::make_mut(&mut self.mappings).set(range, Some(protection));
        Ok(())
    }

    pub fn protection(&self, address: u64) -> Option<Protection> {
        self.mappings.at(address)
    }

    pub fn is_free(&self, start: u64, len: u64) -> bool {
        start.checked_add(len).is_some_and(|end| {
            end <= ADDRESS_LIMIT
                && self
                    .mappings
                    .within(start..end)
                    .all(|stretch| stretch.1.is_none())
        })
    }

    /// The highest unmapped range of `len` bytes that ends at or before `below`.
    pub fn find_free(&self, len: u64, below: u64) -> Option<u64> {
        self.mappings
            .find_free(len.checked_next_multiple_of(PAGE_SIZE)?, below)
    }

    pub fn mappings(&self) -> impl Iterator<Item = (Range<u64>, Protection)> {
        self.mappings.iter()
    }

    /// The longest ranges that allow `access`, in ascending order.
    pub fn accessible(&self, access: Access) -> Vec<Range<u64>> {
        let mut ranges: Vec<Range<u64>> = Vec::new();
        for (range, _) in self.mappings().filter(|mapping| mapping.1.allows(access)) {
            match ranges.last_mut() {
                Some(last) if last.end == range.start => last.end = range.end,
                _ => ranges.push(range),
            }
        }
        ranges
    }

    /// Succeeds if every byte of the range allows `access`.
    pub fn check(&self, address: u64, len: usize, access: Access) -> Result<(), Fault> {
        let fault = |address| Err(Fault::Access { address, access });
        let Some(end) = address.checked_add(len as u64) else {
            return fault(address);
        };
        let mut stretches = self.mappings.within(address..end);
        match stretches.find(|stretch| {
            !stretch
                .1
                .is_some_and(|protection| protection.allows(access))
        }) {
            Some((address, _)) => fault(address),
            None => Ok(()),
        }
    }

    fn used_pages(&self, range: &Range<u64>) -> Vec<usize> {
        self.used.range(pages_of(range)).copied().collect()
    }

    fn set_state(&mut self, page: usize, bits: u8) {
        if self.pages[page] & page::USED == 0 {
            self.used.insert(page);
        }
        self.pages[page] |= bits | page::USED;
    }

    /// Must come before any change to the page's content.
    fn mark_dirty(&mut self, page: usize) {
        self.forget_code(page);
        if self.pages[page] & page::DIRTY == 0 {
            self.dirty.push(page);
            self.set_state(page, page::DIRTY);
        }
    }

    fn forget_code(&mut self, page: usize) {
        if self.pages[page] & page::CODE != 0 {
            self.pages[page] &= !(page::CODE | page::WRITABLE_CODE);
            self.stale_code.push(page);
        }
    }

    /// Checks an access to a range, and makes later ones to its pages fast.
    fn open(&mut self, address: u64, len: usize, access: Access) -> Result<(), Fault> {
        let state = if access == Access::Write {
            page::WRITE_OPEN
        } else {
            page::READ_OPEN
        };
        let pages = pages_of(&page_range(address, len as u64));
        let in_bounds = address.saturating_add(len as u64) <= ADDRESS_LIMIT;
        if in_bounds && pages.clone().all(|page| self.pages[page] & state != 0) {
            return Ok(());
        }
        self.check(address, len, access)?;
        for page in pages {
            if self.pages[page] & state != 0 {
                continue;
            }
            if access == Access::Write {
                self.mark_dirty(page);
                self.writable[WRITABLE_START..][bytes_of(page)].fill(FAST);
            } else {
                self.readable[READABLE_START..][bytes_of(page)].fill(FAST);
            }
            self.set_state(page, state);
            self.hide_symbolic(page);
        }
        Ok(())
    }

    fn close_for_writing(&mut self, page: usize) {
        if self.pages[page] & page::WRITE_OPEN != 0 {
            self.pages[page] &= !page::WRITE_OPEN;
            self.writable[WRITABLE_START..][bytes_of(page)].fill(0);
        }
    }

    fn close(&mut self, page: usize) {
        self.forget_code(page);
        self.close_for_writing(page);
        if self.pages[page] & page::READ_OPEN != 0 {
            self.pages[page] &= !page::READ_OPEN;
            self.readable[READABLE_START..][bytes_of(page)].fill(0);
        }
    }

    fn close_range(&mut self, range: &Range<u64>) {
        for page in self.used_pages(range) {
            self.close(page);
        }
    }

    /// For a page that has been fetched from.
    pub(crate) fn is_writable_code(&self, page: usize) -> bool {
        self.pages[page] & page::WRITABLE_CODE != 0
    }

    /// The concrete executable bytes from `address` on, up to `len`. Each page that the answer
    /// depends on is passed to `depends`, and shows up in `stale_code` when it changes.
    pub(crate) fn fetch(
        &mut self,
        address: u64,
        len: usize,
        mut depends: impl FnMut(usize),
    ) -> &[u8] {
        let mut end = address;
        let wanted = address.saturating_add(len as u64);
        while end < wanted && end < ADDRESS_LIMIT {
            let page = (end / PAGE_SIZE) as usize;
            if self.pages[page] & page::CODE == 0 {
                if self.check(end, 1, Access::Execute).is_err() {
                    break;
                }
                self.close_for_writing(page);
                self.set_state(page, page::CODE);
                if self.check(end, 1, Access::Write).is_ok() {
                    self.set_state(page, page::WRITABLE_CODE);
                }
            }
            depends(page);
            end = wanted.min(bytes_of(page).end as u64);
        }
        let concrete_end = self.symbolic_in(address, (end - address) as usize).next();
        let len = concrete_end.map_or((end - address) as usize, |(offset, _)| offset);
        self.data
            .get(address as usize..)
            .map_or(&[], |rest| &rest[..len])
    }
}
