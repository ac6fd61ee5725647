//! A whole copy of memory, as a tree of reference-counted pages that copies can share.

use super::PAGE_BYTES;
use super::symbolic::Placed;
use std::cell::Cell;
use std::rc::Rc;

const CHUNK_PAGES: usize = 64;

#[repr(C, align(64))]
pub(super) struct Page {
    pub bytes: [u8; PAGE_BYTES],
    pub symbolic: Vec<Placed>,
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
    /// `None` for a page of zeros.
    pub fn new(
        bytes: &[u8; PAGE_BYTES],
        symbolic: &[Placed],
        usage: &PageUsage,
    ) -> Option<Rc<Page>> {
        if symbolic.is_empty() && bytes == &ZEROS {
            return None;
        }
        let page = Rc::new(Page {
            bytes: *bytes,
            symbolic: symbolic.to_vec(),
            usage: usage.clone(),
        });
        usage.0.update(|total| total + page.size());
        Some(page)
    }

    /// With a share of the chunks that had to be copied for it.
    fn size(&self) -> usize {
        size_of::<Page>() + size_of_val(&*self.symbolic) + size_of::<Chunk>() / 4
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        self.usage.0.update(|total| total - self.size());
    }
}

static ZEROS: [u8; PAGE_BYTES] = [0; _];

/// `None` is a page of zeros.
type Chunk = [Option<Rc<Page>>; CHUNK_PAGES];

/// By ascending chunk number.
#[derive(Clone, Default)]
pub(super) struct Pages(Rc<Vec<(usize, Rc<Chunk>)>>);

fn same<T>(a: Option<&Rc<T>>, b: Option<&Rc<T>>) -> bool {
    a.map(Rc::as_ptr) == b.map(Rc::as_ptr)
}

impl Pages {
    #[inline]
    fn chunk(&self, number: usize) -> Option<&Rc<Chunk>> {
        let index = self.0.binary_search_by_key(&number, |entry| entry.0);
        Some(&self.0[index.ok()?].1)
    }

    #[inline]
    pub fn get(&self, page: usize) -> Option<&Page> {
        self.chunk(page / CHUNK_PAGES)?[page % CHUNK_PAGES].as_deref()
    }

    #[inline]
    pub fn content(&self, page: usize) -> (&[u8; PAGE_BYTES], &[Placed]) {
        (self.get(page)).map_or((&ZEROS, &[]), |page| (&page.bytes, &page.symbolic))
    }

    pub fn set(&mut self, page: usize, content: Option<Rc<Page>>) {
        let (chunks, number) = (Rc::make_mut(&mut self.0), page / CHUNK_PAGES);
        let index = chunks
            .binary_search_by_key(&number, |entry| entry.0)
            .unwrap_or_else(|index| {
                chunks.insert(index, (number, Rc::new([const { None }; CHUNK_PAGES])));
                index
            });
        Rc::make_mut(&mut chunks[index].1)[page % CHUNK_PAGES] = content;
    }

    /// What a copy takes that shares all its chunks.
    pub fn index_bytes(&self) -> usize {
        size_of_val(&**self.0)
    }

    pub fn differing(&self, other: &Pages) -> Vec<usize> {
        if Rc::ptr_eq(&self.0, &other.0) {
            return Vec::new();
        }
        let only_in_other = (other.0.iter()).filter(|entry| self.chunk(entry.0).is_none());
        let mut pages = Vec::new();
        for &(number, _) in self.0.iter().chain(only_in_other) {
            let pair = [self.chunk(number), other.chunk(number)];
            if !same(pair[0], pair[1]) {
                let differs = |&index: &usize| {
                    let [a, b] = pair.map(|chunk| chunk.and_then(|chunk| chunk[index].as_ref()));
                    !same(a, b)
                };
                let indices = (0..CHUNK_PAGES).filter(differs);
                pages.extend(indices.map(|index| number * CHUNK_PAGES + index));
            }
        }
        pages
    }
}
