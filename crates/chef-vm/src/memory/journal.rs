//! Several versions of one memory, each as the words in which it differs from a common start. Going
//! from one to another, or comparing two, costs only those words.

use super::{Memory, SymbolicByte};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// Eight aligned bytes. The data of a symbolic one is zero.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Word {
    pub data: [u8; Word::BYTES],
    pub symbolic: [Option<SymbolicByte>; Word::BYTES],
}

impl Word {
    pub const BYTES: usize = 8;
}

/// By ascending address.
#[derive(Clone, Default)]
pub(crate) struct Overlay(Rc<[(u64, Word)]>);

impl Overlay {
    pub fn bytes(&self) -> usize {
        size_of_val(&*self.0)
    }

    /// The same with these words, which are in ascending order too.
    pub fn with(&self, words: &[(u64, Word)]) -> Overlay {
        let latest = |(address, old, new): Pair| Some((address, *new.or(old)?));
        Overlay(pairs(&self.0, words).filter_map(latest).collect())
    }
}

type Pair<'a> = (u64, Option<&'a Word>, Option<&'a Word>);

/// Each address that either list has.
fn pairs<'a>(mut a: &'a [(u64, Word)], mut b: &'a [(u64, Word)]) -> impl Iterator<Item = Pair<'a>> {
    std::iter::from_fn(move || {
        let address = [a, b]
            .iter()
            .filter_map(|it| it.first())
            .map(|it| it.0)
            .min()?;
        let take = |list: &mut &'a [(u64, Word)]| {
            let (first, rest) = list.split_first().filter(|it| it.0.0 == address)?;
            *list = rest;
            Some(&first.1)
        };
        Some((address, take(&mut a), take(&mut b)))
    })
}

#[derive(Default)]
pub(super) struct Journal {
    /// What each word that has been written held at the start.
    originals: FxHashMap<u64, Word>,
    /// What memory holds, but for the words in `written`.
    applied: Overlay,
    written: Vec<u64>,
}

impl Memory {
    /// Until [`Memory::close_journal`], only the interpreter may write, and no mapping may change.
    pub(crate) fn open_journal(&mut self) {
        self.journal = Some(Box::default());
    }

    /// Leaves memory as it was when the journal was opened.
    pub(crate) fn close_journal(&mut self) {
        self.switch_to(&Overlay::default());
        self.journal = None;
    }

    /// Comes before the write.
    #[inline(always)]
    pub(super) fn note_write(&mut self, address: u64, len: usize) {
        if self.journal.is_some() {
            self.journal_write(address, len);
        }
    }

    #[cold]
    fn journal_write(&mut self, address: u64, len: usize) {
        let Some(mut journal) = self.journal.take() else {
            return;
        };
        let first = address - address % Word::BYTES as u64;
        for at in (first..address + len as u64).step_by(Word::BYTES) {
            (journal.originals.entry(at)).or_insert_with(|| self.word(at));
            journal.written.push(at);
        }
        self.journal = Some(journal);
    }

    pub(crate) fn overlay(&mut self) -> Overlay {
        let mut journal = self.journal.take().expect("a journal is open");
        if !journal.written.is_empty() {
            journal.written.sort_unstable();
            journal.written.dedup();
            let words = journal.written.drain(..).map(|at| (at, self.word(at)));
            journal.applied = journal.applied.with(&Vec::from_iter(words));
        }
        self.journal.insert(journal).applied.clone()
    }

    /// Without a journal, memory must be as it was when the overlay's journal was opened.
    pub(crate) fn switch_to(&mut self, overlay: &Overlay) {
        if self.journal.is_none() {
            return (overlay.0.iter()).for_each(|(at, word)| self.put_word(*at, word));
        }
        let applied = self.overlay();
        for (address, [_, word]) in self.differing_words(&applied, overlay) {
            self.put_word(address, &word);
        }
        (self.journal.iter_mut()).for_each(|journal| journal.applied = overlay.clone());
    }

    pub(crate) fn differing_words(&self, a: &Overlay, b: &Overlay) -> Vec<(u64, [Word; 2])> {
        if Rc::ptr_eq(&a.0, &b.0) {
            return Vec::new();
        }
        let originals = &self.journal.as_ref().expect("a journal is open").originals;
        let differing = pairs(&a.0, &b.0).filter_map(|(address, a, b)| {
            let [a, b] = [a, b].map(|word| word.unwrap_or_else(|| &originals[&address]));
            (a != b).then_some((address, [*a, *b]))
        });
        differing.collect()
    }

    fn word(&self, address: u64) -> Word {
        let address = address as usize;
        Word {
            data: self.space.data().as_chunks().0[address / Word::BYTES],
            symbolic: std::array::from_fn(|index| self.symbolic_at(address + index)),
        }
    }

    fn put_word(&mut self, address: u64, word: &Word) {
        let bytes = address as usize..address as usize + Word::BYTES;
        self.mark_bytes_dirty(bytes.clone());
        self.clear_symbolic(bytes.clone());
        self.space.data_mut()[bytes.clone()].copy_from_slice(&word.data);
        for (at, byte) in bytes.zip(word.symbolic) {
            byte.into_iter()
                .for_each(|byte| self.set_symbolic(at..at + 1, byte));
        }
    }
}
