//! Cutting and joining byte strings of which some bytes are symbolic.

use std::ops::Range;

use chef_vm::Bytes;

pub trait BytesExt {
    fn plain(concrete: Vec<u8>) -> Self;
    fn size(&self) -> usize;
    fn slice(&self, range: Range<usize>) -> Self;
    fn append_range(&mut self, source: &Self, range: Range<usize>);
    fn append_all(&mut self, source: &Self);
    /// Cuts the end off, or pads with zeros.
    fn set_size(&mut self, size: usize);
    /// Replaces the bytes from `offset` on, growing as needed.
    fn overwrite(&mut self, offset: usize, source: &Self);
    fn is_all_zero(&self) -> bool;
    /// The text with `?` for each symbolic byte.
    fn into_masked(self) -> Vec<u8>;
}

/// Which entries of `bytes.symbolic` lie in `range`.
fn symbolic_within(bytes: &Bytes, range: &Range<usize>) -> Range<usize> {
    let before = |limit| bytes.symbolic.partition_point(|(at, _)| *at < limit);
    before(range.start)..before(range.end)
}

impl BytesExt for Bytes {
    fn plain(concrete: Vec<u8>) -> Self {
        let symbolic = Vec::new();
        Bytes { concrete, symbolic }
    }

    fn size(&self) -> usize {
        self.concrete.len()
    }

    fn slice(&self, range: Range<usize>) -> Self {
        let mut part = Bytes::default();
        part.append_range(self, range);
        part
    }

    fn append_range(&mut self, source: &Self, range: Range<usize>) {
        let base = self.size();
        let moved = source.symbolic[symbolic_within(source, &range)]
            .iter()
            .map(|&(at, byte)| (at - range.start + base, byte));
        self.symbolic.extend(moved);
        self.concrete.extend_from_slice(&source.concrete[range]);
    }

    fn append_all(&mut self, source: &Self) {
        self.append_range(source, 0..source.size());
    }

    fn set_size(&mut self, size: usize) {
        self.concrete.resize(size, 0);
        self.symbolic
            .truncate(symbolic_within(self, &(0..size)).end);
    }

    fn overwrite(&mut self, offset: usize, source: &Self) {
        let range = offset..offset + source.size();
        self.set_size(self.size().max(range.end));
        let moved = source
            .symbolic
            .iter()
            .map(|&(at, byte)| (at + offset, byte));
        self.symbolic.splice(symbolic_within(self, &range), moved);
        self.concrete[range].copy_from_slice(&source.concrete);
    }

    fn is_all_zero(&self) -> bool {
        self.symbolic.is_empty() && self.concrete.iter().fold(0, |all, byte| all | byte) == 0
    }

    fn into_masked(mut self) -> Vec<u8> {
        for (at, _) in self.symbolic {
            self.concrete[at] = b'?';
        }
        self.concrete
    }
}
