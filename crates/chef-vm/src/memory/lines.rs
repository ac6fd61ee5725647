//! What is known of each page and line, and the shadows that follow from it.
//!
//! A granule is readable if its page is open for reading and none of its bytes is symbolic. It is
//! writable if, besides, its page is open for writing and its line is dirty.

use super::{Memory, PAGE_BYTES, page_range, pages_of};
use crate::{ADDRESS_LIMIT, Access, Fault, PAGE_SIZE};
use chef_jit::{AccessKind, FAST, GRANULE_BYTES, GuestSpace, SlowAccess, Zeroed};
use std::ops::Range;

pub(super) const LINE_BYTES: usize = 64;
pub(super) const PAGE_LINES: usize = PAGE_BYTES / LINE_BYTES;
const LINE_GRANULES: usize = LINE_BYTES / GRANULE_BYTES;

/// The bits of [`PageState::flags`].
pub(super) mod flag {
    /// It is in `Memory::used`.
    pub const USED: u8 = 1;
    pub const READ_OPEN: u8 = 2;
    pub const WRITE_OPEN: u8 = 4;
    /// Lifted code depends on it. It is never open for writing.
    pub const CODE: u8 = 8;
    /// It has `CODE`, and the guest may write to it.
    pub const WRITABLE_CODE: u8 = 16;
    /// It is in `Memory::symbolic_pages`.
    pub const LISTED_AS_SYMBOLIC: u8 = 32;
}

/// Sets of lines have a bit for each.
#[derive(Clone, Copy, Default)]
pub(super) struct PageState {
    /// Those that may differ from `Memory::base`. The page is in `Memory::dirty` if there are any.
    pub dirty_lines: u64,
    pub symbolic_lines: u64,
    pub flags: u8,
}

// SAFETY: it is made of integers.
unsafe impl Zeroed for PageState {}

#[inline(always)]
pub(super) fn set_bits(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (word != 0).then(|| word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(lowest)
    })
}

/// Splits a range into blocks of 64, each with a bit for every member that is in the range.
#[inline(always)]
pub(super) fn blocks_of(range: Range<usize>) -> impl Iterator<Item = (usize, u64)> {
    let mut start = range.start;
    std::iter::from_fn(move || {
        let (block, first) = (start / 64, start % 64);
        let len = range.end.checked_sub(start + 1)?.min(63 - first) + 1;
        start += len;
        Some((block, u64::MAX >> (64 - len) << first))
    })
}

#[inline(always)]
fn lines_of(bytes: Range<usize>) -> Range<usize> {
    bytes.start / LINE_BYTES..bytes.end.div_ceil(LINE_BYTES)
}

#[inline(always)]
fn set_shadow(shadow: &mut [u8], line: usize, granules: [u8; LINE_GRANULES]) {
    shadow.as_chunks_mut().0[line] = granules;
}

impl Memory {
    /// The shadow of a line that is open.
    #[inline(always)]
    fn concrete_granules(&self, line: usize) -> [u8; LINE_GRANULES] {
        match self.pages[line / PAGE_LINES].symbolic_lines >> (line % PAGE_LINES) & 1 {
            0 => [FAST; _],
            _ => (self.symbolic_bits[line].to_le_bytes()).map(|bits| FAST * u8::from(bits == 0)),
        }
    }

    /// Comes after a change to which bytes of a line are symbolic.
    #[inline]
    pub(super) fn update_shadows(&mut self, line: usize) {
        let (state, granules) = (self.pages[line / PAGE_LINES], self.concrete_granules(line));
        if state.flags & flag::READ_OPEN != 0 {
            set_shadow(self.space.readable_mut(), line, granules);
        }
        if state.flags & flag::WRITE_OPEN != 0 && state.dirty_lines >> (line % PAGE_LINES) & 1 != 0
        {
            set_shadow(self.space.writable_mut(), line, granules);
        }
    }

    #[inline]
    fn allow_writes(&mut self, page: usize, lines: u64) {
        for line in set_bits(lines).map(|index| page * PAGE_LINES + index) {
            let granules = self.concrete_granules(line);
            set_shadow(self.space.writable_mut(), line, granules);
        }
    }

    fn forbid_writes(&mut self, page: usize) {
        let state = self.pages[page];
        if state.flags & flag::WRITE_OPEN != 0 {
            for line in set_bits(state.dirty_lines).map(|index| page * PAGE_LINES + index) {
                set_shadow(self.space.writable_mut(), line, [0; _]);
            }
        }
    }

    #[inline]
    pub(super) fn set_flags(&mut self, page: usize, flags: u8) {
        if self.pages[page].flags & flag::USED == 0 {
            self.used.insert(page);
        }
        self.pages[page].flags |= flags | flag::USED;
    }

    /// Must come before any change to the lines' content.
    #[inline]
    pub(super) fn mark_dirty(&mut self, page: usize, lines: u64) {
        self.forget_code(page);
        let state = self.pages[page];
        let new = lines & !state.dirty_lines;
        if new == 0 {
            return;
        }
        if state.dirty_lines == 0 {
            self.dirty.push(page);
            self.set_flags(page, 0);
        }
        self.pages[page].dirty_lines |= new;
        if state.flags & flag::WRITE_OPEN != 0 {
            self.allow_writes(page, new);
        }
    }

    #[inline]
    pub(super) fn mark_bytes_dirty(&mut self, bytes: Range<usize>) {
        for (page, lines) in blocks_of(lines_of(bytes)) {
            self.mark_dirty(page, lines);
        }
    }

    /// The caller takes the page out of `dirty`.
    pub(super) fn mark_clean(&mut self, page: usize) {
        self.forbid_writes(page);
        self.pages[page].dirty_lines = 0;
    }

    #[inline]
    pub(super) fn forget_code(&mut self, page: usize) {
        if self.pages[page].flags & flag::CODE != 0 {
            self.pages[page].flags &= !(flag::CODE | flag::WRITABLE_CODE);
            self.stale_code.push(page);
        }
    }

    #[inline]
    fn is_open(&self, page: usize, access: Access) -> bool {
        let open = match access {
            Access::Write => flag::WRITE_OPEN,
            _ => flag::READ_OPEN,
        };
        self.pages[page].flags & open != 0
    }

    /// The page must allow the access.
    #[cold]
    fn open_page(&mut self, page: usize, access: Access) {
        if access == Access::Write {
            self.forget_code(page);
            self.set_flags(page, flag::WRITE_OPEN);
            return self.allow_writes(page, self.pages[page].dirty_lines);
        }
        self.set_flags(page, flag::READ_OPEN);
        for line in page * PAGE_LINES..(page + 1) * PAGE_LINES {
            let granules = self.concrete_granules(line);
            set_shadow(self.space.readable_mut(), line, granules);
        }
    }

    /// Checks an access to a word, and makes later ones to it fast.
    #[inline]
    pub(super) fn open(&mut self, address: u64, len: usize, access: Access) -> Result<(), Fault> {
        let page_of = |address| (address / PAGE_SIZE) as usize;
        let is_open = address <= ADDRESS_LIMIT - len as u64
            && self.is_open(page_of(address), access)
            && self.is_open(page_of(address + len as u64 - 1), access);
        if !is_open {
            self.check(address, len, access)?;
            for page in pages_of(&page_range(address, len as u64)) {
                self.open_page(page, access);
            }
        }
        if access == Access::Write {
            self.mark_bytes_dirty(address as usize..address as usize + len);
        }
        Ok(())
    }

    pub(super) fn close_for_writing(&mut self, page: usize) {
        self.forbid_writes(page);
        self.pages[page].flags &= !flag::WRITE_OPEN;
    }

    pub(super) fn close(&mut self, page: usize) {
        self.forget_code(page);
        self.close_for_writing(page);
        if self.is_open(page, Access::Read) {
            self.pages[page].flags &= !flag::READ_OPEN;
            let granules = PAGE_BYTES / GRANULE_BYTES;
            self.space.readable_mut()[page * granules..][..granules].fill(0);
        }
    }

    /// Compiled code cannot go on after a write to code, so that is left to the interpreter.
    #[cold]
    fn try_to_open(&mut self, page: usize, access: Access) -> bool {
        let is_code = access == Access::Write && self.pages[page].flags & flag::CODE != 0;
        let opens = !is_code && self.check(page as u64 * PAGE_SIZE, 1, access).is_ok();
        if opens {
            self.open_page(page, access);
        }
        opens
    }
}

impl SlowAccess for Memory {
    fn space(&mut self) -> &mut GuestSpace {
        &mut self.space
    }

    fn admit(&mut self, bytes: Range<u64>, kind: AccessKind, window: Range<u64>) -> bool {
        let access = match kind {
            AccessKind::Read => Access::Read,
            AccessKind::Overwrite | AccessKind::Modify => Access::Write,
        };
        let needed = bytes.start / PAGE_SIZE..=(bytes.end - 1) / PAGE_SIZE;
        for (page, lines) in blocks_of(lines_of(window.start as usize..window.end as usize)) {
            if self.is_open(page, access) || self.try_to_open(page, access) {
                if access == Access::Write {
                    self.mark_dirty(page, lines);
                }
            } else if needed.contains(&(page as u64)) {
                return false;
            }
        }
        let bytes = bytes.start as usize..bytes.end as usize;
        if kind == AccessKind::Overwrite {
            self.clear_symbolic(bytes);
            return true;
        }
        !self.has_symbolic(bytes)
    }
}
