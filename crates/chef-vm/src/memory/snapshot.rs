//! Snapshots of memory. They share reference-counted pages, so taking one copies only the pages
//! written since the last, and restoring one copies only those that differ.

use super::mappings::Mappings;
use super::{Memory, PAGE_BYTES, READABLE_START, SymbolicByte, WRITABLE_START, bytes_of, page};
use std::cell::Cell;
use std::rc::Rc;

const CHUNK_PAGES: usize = 64;

struct Page {
    bytes: [u8; PAGE_BYTES],
    symbolic: Vec<(usize, SymbolicByte)>,
    usage: PageUsage,
}

/// The bytes that all the saved pages of one machine take.
#[derive(Clone, Default)]
pub struct PageUsage(Rc<Cell<usize>>);

impl PageUsage {
    pub fn bytes(&self) -> usize {
        self.0.get()
    }
}

impl Page {
    fn new(bytes: &[u8], symbolic: Vec<(usize, SymbolicByte)>, usage: PageUsage) -> Rc<Page> {
        let bytes = bytes.try_into().expect("one page");
        let page = Rc::new(Page {
            bytes,
            symbolic,
            usage,
        });
        page.usage.0.update(|total| total + page.size());
        page
    }

    fn size(&self) -> usize {
        size_of::<Page>() + self.symbolic.capacity() * size_of::<(usize, SymbolicByte)>()
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        self.usage.0.update(|total| total - self.size());
    }
}

/// `None` is a page of zeros.
type Chunk = [Option<Rc<Page>>; CHUNK_PAGES];

#[derive(Clone, Default)]
pub(crate) struct MemorySnapshot {
    /// By ascending chunk number.
    chunks: Rc<Vec<(usize, Rc<Chunk>)>>,
    mappings: Rc<Mappings>,
}

fn same<T>(a: Option<&Rc<T>>, b: Option<&Rc<T>>) -> bool {
    a.map(Rc::as_ptr) == b.map(Rc::as_ptr)
}

impl MemorySnapshot {
    fn chunk(&self, number: usize) -> Option<&Rc<Chunk>> {
        Some(
            &self.chunks[self
                .chunks
                .binary_search_by_key(&number, |entry| entry.0)
                .ok()?]
            .1,
        )
    }

    fn page(&self, page: usize) -> Option<&Rc<Page>> {
        self.chunk(page / CHUNK_PAGES)?[page % CHUNK_PAGES].as_ref()
    }

    fn set_page(&mut self, page: usize, content: Option<Rc<Page>>) {
        let (chunks, number) = (Rc::make_mut(&mut self.chunks), page / CHUNK_PAGES);
        let index = chunks
            .binary_search_by_key(&number, |entry| entry.0)
            .unwrap_or_else(|index| {
                chunks.insert(index, (number, Rc::new([const { None }; CHUNK_PAGES])));
                index
            });
        Rc::make_mut(&mut chunks[index].1)[page % CHUNK_PAGES] = content;
    }

    fn differing_pages(&self, other: &MemorySnapshot) -> Vec<usize> {
        if Rc::ptr_eq(&self.chunks, &other.chunks) {
            return Vec::new();
        }
        let only_in_other = other
            .chunks
            .iter()
            .filter(|entry| self.chunk(entry.0).is_none());
        let mut pages = Vec::new();
        for &(number, _) in self.chunks.iter().chain(only_in_other) {
            let pair = [self.chunk(number), other.chunk(number)];
            if !same(pair[0], pair[1]) {
                let differs = |&index: &usize| {
                    let [a, b] = pair.map(|chunk| chunk.and_then(|chunk| chunk[index].as_ref()));
                    !same(a, b)
                };
                pages.extend(
                    (0..CHUNK_PAGES)
                        .filter(differs)
                        .map(|index| number * CHUNK_PAGES + index),
                );
            }
        }
        pages
    }
}

impl Memory {
    pub fn page_usage(&self) -> PageUsage {
        self.page_usage.clone()
    }

    /// Returns the snapshot, and about how many bytes it takes besides its pages.
    pub(crate) fn snapshot(&mut self) -> (MemorySnapshot, usize) {
        let mut bytes = self.base.chunks.len() * size_of::<(usize, Rc<Chunk>)>();
        for page in std::mem::take(&mut self.dirty) {
            self.mark_clean(page);
            let data = &self.data[bytes_of(page)];
            let symbolic: Vec<_> = self.symbolic_in_page(page).collect();
            // Counts that rise and fall again leave many a dirty page as it was.
            let old = self.base.page(page);
            if old.is_some_and(|old| old.bytes == *data && old.symbolic == symbolic) {
                continue;
            }
            let is_zero = symbolic.is_empty() && *data == [0; PAGE_BYTES];
            let content = (!is_zero).then(|| Page::new(data, symbolic, self.page_usage()));
            self.base.set_page(page, content);
            bytes += size_of::<Chunk>() / 4;
        }
        self.base.mappings = self.mappings.clone();
        (self.base.clone(), bytes)
    }

    pub(crate) fn restore(&mut self, snapshot: &MemorySnapshot) {
        if !Rc::ptr_eq(&self.mappings, &snapshot.mappings) {
            for range in self.mappings.differences(&snapshot.mappings) {
                self.close_range(&range);
            }
            self.mappings = snapshot.mappings.clone();
        }
        for page in self.base.differing_pages(snapshot) {
            self.mark_dirty(page);
        }
        while let Some(page) = self.dirty.pop() {
            self.mark_clean(page);
            self.forget_code(page);
            self.clear_symbolic(page);
            let Some(content) = snapshot.page(page) else {
                self.data[bytes_of(page)].fill(0);
                continue;
            };
            self.data[bytes_of(page)].copy_from_slice(&content.bytes);
            for &(offset, byte) in &content.symbolic {
                self.set_symbolic(bytes_of(page).start + offset, byte);
            }
        }
        self.base = snapshot.clone();
    }

    /// About what the live copy takes: each page that was ever touched, with its two shadows.
    pub fn live_bytes(&self) -> usize {
        self.used.len() * 3 * PAGE_BYTES
    }

    /// Gives back the memory of the pages that are zeros as of the latest snapshot or restore.
    pub fn release_zero_pages(&mut self) {
        let is_zero = |&page: &usize| {
            self.pages[page] & (page::DIRTY | page::CODE) == 0 && self.base.page(page).is_none()
        };
        let pages = Vec::from_iter(self.used.iter().copied().filter(is_zero));
        for run in pages.chunk_by(|a, b| a + 1 == *b) {
            for &page in run {
                self.close(page);
                self.pages[page] = 0;
                self.used.remove(&page);
            }
            let (start, end) = (bytes_of(run[0]).start, bytes_of(run[run.len() - 1]).end);
            self.data.release(start..end);
            self.readable
                .release(READABLE_START + start..READABLE_START + end);
            self.writable
                .release(WRITABLE_START + start..WRITABLE_START + end);
        }
    }

    fn mark_clean(&mut self, page: usize) {
        self.pages[page] &= !page::DIRTY;
        self.close_for_writing(page);
    }
}
