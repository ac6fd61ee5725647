//! Guest memory: one flat live copy that both tiers work on, and snapshots that share pages.
//!
//! Two shadows say where a plain read or write will do. Every other access takes the slow path
//! here, which checks protection, records its line as dirty, deals with symbolic bytes, and opens
//! the shadows for the accesses to come.

mod access;
mod journal;
mod lines;
mod mappings;
mod pages;
mod snapshot;
mod symbolic;

pub use access::{Bytes, ReadError};
pub(crate) use journal::{Overlay, Word};
pub use mappings::Protection;
pub use pages::PageUsage;
pub use snapshot::Grain;
pub(crate) use snapshot::MemorySnapshot;
pub use symbolic::SymbolicByte;

use crate::{ADDRESS_LIMIT, Access, Fault};
use chef_jit::{GuestSpace, Reservation};
use journal::Journal;
use lines::{LINE_BYTES, PageState, flag};
use mappings::Mappings;
use pages::Pages;
use snapshot::Changes;
use std::collections::BTreeSet;
use std::io;
use std::ops::Range;
use std::rc::Rc;

pub const PAGE_SIZE: u64 = 4096;
const PAGE_BYTES: usize = PAGE_SIZE as usize;

pub struct Memory {
    space: GuestSpace,
    /// One more than there are, since a window can reach past the last.
    pages: Reservation<PageState>,
    /// For each of a page's symbolic lines, a bit for each symbolic byte.
    symbolic_bits: Reservation<u64>,
    /// For each symbolic byte, an encoded [`SymbolicByte`].
    symbolic: Reservation<u32>,
    /// Those that have symbolic bytes, and some that had.
    symbolic_pages: Vec<usize>,
    /// Pages that have ever been touched; the others are zero and closed.
    used: BTreeSet<usize>,
    dirty: Vec<usize>,
    mappings: Rc<Mappings>,
    /// The pages of the snapshot last taken or restored.
    base: Pages,
    restores: usize,
    /// Empty, and kept for its capacity.
    spare_changes: Changes,
    page_usage: PageUsage,
    /// While several strands share this memory.
    journal: Option<Box<Journal>>,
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
            space: GuestSpace::new()?,
            pages: Reservation::sparse(bytes / PAGE_BYTES + 1)?,
            symbolic_bits: Reservation::sparse(bytes / LINE_BYTES)?,
            symbolic: Reservation::sparse(bytes)?,
            symbolic_pages: Vec::new(),
            used: BTreeSet::new(),
            dirty: Vec::new(),
            mappings: Rc::default(),
            base: Pages::default(),
            restores: 0,
            spare_changes: Changes::default(),
            page_usage: PageUsage::default(),
            journal: None,
            stale_code: Vec::new(),
        })
    }

    /// Maps zero-filled pages in place of whatever was there.
    pub fn map(&mut self, start: u64, len: u64, protection: Protection) {
        self.unmap(start, len);
        Rc::make_mut(&mut self.mappings).set(page_range(start, len), Some(protection));
    }

    pub fn unmap(&mut self, start: u64, len: u64) {
        let range = page_range(start, len);
        for page in self.used_pages(&range) {
            self.close(page);
            self.mark_dirty(page, u64::MAX);
            self.restore_symbolic(page, &[]);
            self.space.data_mut()[bytes_of(page)].fill(0);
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

    fn close_range(&mut self, range: &Range<u64>) {
        for page in self.used_pages(range) {
            self.close(page);
        }
    }

    /// For a page that has been fetched from.
    pub(crate) fn is_writable_code(&self, page: usize) -> bool {
        self.pages[page].flags & flag::WRITABLE_CODE != 0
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
            if self.pages[page].flags & flag::CODE == 0 {
                if self.check(end, 1, Access::Execute).is_err() {
                    break;
                }
                self.close_for_writing(page);
                self.set_flags(page, flag::CODE);
                if self.check(end, 1, Access::Write).is_ok() {
                    self.set_flags(page, flag::WRITABLE_CODE);
                }
            }
            depends(page);
            end = wanted.min(bytes_of(page).end as u64);
        }
        let concrete_end = self.symbolic_in(address, (end - address) as usize).next();
        let len = concrete_end.map_or((end - address) as usize, |(offset, _)| offset);
        self.space
            .data()
            .get(address as usize..)
            .map_or(&[], |rest| &rest[..len])
    }
}
