//! Snapshots of memory: shared pages, and over them the lines that differ. A path changes a few
//! words on each of many pages, so taking or restoring one costs lines, not pages.

use super::lines::{LINE_BYTES, PAGE_LINES, flag, set_bits};
use super::mappings::Mappings;
use super::pages::{Page, PageUsage, Pages};
use super::symbolic::Placed;
use super::{Memory, PAGE_BYTES, bytes_of};
use crate::{Access, PAGE_SIZE};
use chef_jit::GRANULE_BYTES;
use std::rc::Rc;

/// Past this, a snapshot makes new pages, so that later ones need not repeat its lines.
const MOST_LINES: usize = 4096;
/// A first write to a line costs as much as restoring it many times, so a page stays dirty for up
/// to this many restores.
const DIRTY_FOR: usize = 16;
/// With more dirty pages than this, a path is unlike the next.
const MOST_LINGERING_PAGES: usize = 1024;

type Line = [u8; LINE_BYTES];

/// How a snapshot holds what has changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grain {
    /// For one that many others will start from.
    Pages,
    /// Unless they are too many.
    Lines,
}

#[derive(Clone)]
struct ChangedPage {
    page: u32,
    symbolic_bytes: u32,
    lines: u64,
}

/// The other lists are in the order of `pages`. They hold all the symbolic bytes of those pages.
#[derive(Clone, Default)]
pub(super) struct Changes {
    pages: Vec<ChangedPage>,
    lines: Vec<Line>,
    symbolic: Vec<Placed>,
}

impl Changes {
    fn clear(&mut self) {
        self.pages.clear();
        self.lines.clear();
        self.symbolic.clear();
    }

    fn bytes(&self) -> usize {
        size_of_val(&*self.pages) + size_of_val(&*self.lines) + size_of_val(&*self.symbolic)
    }
}

pub(crate) struct MemorySnapshot {
    base: Pages,
    changes: Changes,
    mappings: Rc<Mappings>,
}

#[inline(always)]
fn lines(page: &[u8]) -> &[Line; PAGE_LINES] {
    (page.as_chunks().0.try_into()).expect("one page")
}

/// Unlike `==`, this is never a call.
#[inline(always)]
fn differs(a: &Line, b: &Line) -> bool {
    let words = |line: &'_ Line| -> [u64; 8] {
        std::array::from_fn(|index| u64::from_ne_bytes(line.as_chunks().0[index]))
    };
    (words(a).into_iter().zip(words(b))).fold(0, |all, (a, b)| all | (a ^ b)) != 0
}

impl Memory {
    pub fn page_usage(&self) -> PageUsage {
        self.page_usage.clone()
    }

    /// Returns the snapshot, and about how many bytes it takes besides its pages.
    pub(crate) fn snapshot(&mut self, grain: Grain) -> (MemorySnapshot, usize) {
        let mut changes = std::mem::take(&mut self.spare_changes);
        let mut bytes = 0;
        if grain == Grain::Pages || !self.collect(&mut changes) {
            changes.clear();
            self.save_pages();
            bytes = self.base.index_bytes();
        }
        let snapshot = MemorySnapshot {
            base: self.base.clone(),
            changes: changes.clone(),
            mappings: self.mappings.clone(),
        };
        bytes += changes.bytes();
        changes.clear();
        self.spare_changes = changes;
        (snapshot, bytes)
    }

    /// Returns whether lines will do. Code must be in pages, or each restore would invalidate it.
    fn collect(&self, changes: &mut Changes) -> bool {
        for &page in &self.dirty {
            let ((old, old_symbolic), state) = (self.base.content(page), self.pages[page]);
            let (old, new) = (lines(old), lines(&self.space.data()[bytes_of(page)]));
            // Counts that rise and fall again leave many a dirty line as it was.
            let mut changed = 0;
            for line in set_bits(state.dirty_lines).filter(|&i| differs(&old[i], &new[i])) {
                changes.lines.push(new[line]);
                changed |= 1 << line;
            }
            let first = changes.symbolic.len();
            self.save_symbolic(page, &mut changes.symbolic);
            if changed == 0 && changes.symbolic[first..] == *old_symbolic {
                changes.symbolic.truncate(first);
                continue;
            }
            let is_code = state.flags & flag::WRITE_OPEN == 0
                && (self.check(page as u64 * PAGE_SIZE, 1, Access::Execute)).is_ok();
            if is_code || changes.bytes() > MOST_LINES * LINE_BYTES {
                return false;
            }
            changes.pages.push(ChangedPage {
                page: page as u32,
                symbolic_bytes: (changes.symbolic.len() - first) as u32,
                lines: changed,
            });
        }
        true
    }

    fn save_pages(&mut self) {
        let mut symbolic = Vec::new();
        while let Some(page) = self.dirty.pop() {
            self.mark_clean(page);
            symbolic.clear();
            self.save_symbolic(page, &mut symbolic);
            let bytes = &self.space.data().as_chunks().0[page];
            if self.base.content(page) != (bytes, &symbolic) {
                (self.base).set(page, Page::new(bytes, &symbolic, &self.page_usage));
            }
        }
    }

    pub(crate) fn restore(&mut self, snapshot: &MemorySnapshot) {
        if !Rc::ptr_eq(&self.mappings, &snapshot.mappings) {
            for range in self.mappings.differences(&snapshot.mappings) {
                self.close_range(&range);
            }
            self.mappings = snapshot.mappings.clone();
        }
        for page in self.base.differing(&snapshot.base) {
            self.set_flags(page, 0);
            self.revert(page, u64::MAX, &snapshot.base);
        }
        self.base = snapshot.base.clone();

        self.restores += 1;
        let mut dirty = std::mem::take(&mut self.dirty);
        let may_linger = dirty.len() <= MOST_LINGERING_PAGES;
        dirty.retain(|&page| {
            let state = self.pages[page];
            self.revert(page, state.dirty_lines, &snapshot.base);
            let is_due = (page + self.restores).is_multiple_of(DIRTY_FOR);
            let lingers = may_linger && !is_due && state.flags & flag::WRITE_OPEN != 0;
            if !lingers {
                self.mark_clean(page);
            }
            lingers
        });
        self.dirty = dirty;
        self.apply(&snapshot.changes);
    }

    #[inline]
    fn revert(&mut self, page: usize, which: u64, base: &Pages) {
        self.forget_code(page);
        let (bytes, symbolic) = base.content(page);
        let (old, live) = (lines(bytes), self.lines_mut(page));
        set_bits(which).for_each(|line| live[line] = old[line]);
        self.restore_symbolic(page, symbolic);
    }

    fn apply(&mut self, changes: &Changes) {
        let (mut contents, mut symbolic) = (changes.lines.iter(), &changes.symbolic[..]);
        for change in &changes.pages {
            let (page, own);
            (page, (own, symbolic)) = (
                change.page as usize,
                symbolic.split_at(change.symbolic_bytes as usize),
            );
            // A page whose symbolic bytes alone differ must still count as dirty.
            self.mark_dirty(page, change.lines.max(1));
            let live = self.lines_mut(page);
            for (line, content) in set_bits(change.lines).zip(&mut contents) {
                live[line] = *content;
            }
            self.restore_symbolic(page, own);
        }
    }

    #[inline(always)]
    fn lines_mut(&mut self, page: usize) -> &mut [Line; PAGE_LINES] {
        let lines = self.space.data_mut()[bytes_of(page)].as_chunks_mut().0;
        lines.try_into().expect("one page")
    }

    /// About what the live copy takes: each page that was ever touched, with its two shadows.
    pub fn live_bytes(&self) -> usize {
        self.used.len() * (PAGE_BYTES + 2 * PAGE_BYTES / GRANULE_BYTES)
    }

    /// Gives back the memory of the pages that are zeros as of the latest snapshot or restore.
    pub fn release_zero_pages(&mut self) {
        let is_zero = |&page: &usize| {
            let state = self.pages[page];
            state.dirty_lines == 0 && state.flags & flag::CODE == 0 && self.base.get(page).is_none()
        };
        let pages = Vec::from_iter(self.used.iter().copied().filter(is_zero));
        for run in pages.chunk_by(|a, b| a + 1 == *b) {
            for &page in run {
                self.close(page);
                self.pages[page].flags &= !flag::USED;
                self.used.remove(&page);
            }
            (self.space).release(bytes_of(run[0]).start..bytes_of(run[run.len() - 1]).end);
        }
    }
}
