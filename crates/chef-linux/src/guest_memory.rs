//! Moving a system call's strings, structures and buffers in and out of guest memory.
//!
//! Structures are read field by field, so that stale symbolic bytes in padding never cause a fork.

use std::ops::Range;

use chef_vm::{ADDRESS_LIMIT, Access, Bytes, Fault, Memory, PAGE_SIZE, Protection};
use libc::{EINVAL, ENAMETOOLONG, PATH_MAX, UIO_MAXIOV};

use crate::bytes::BytesExt;
use crate::outcome::{Outcome, Stop, fail, require};

/// The most that one call reads or writes. Longer requests get a short count.
pub const MAX_TRANSFER: usize = 256 << 20;

pub trait GuestMemory {
    fn array_at<const N: usize>(&self, address: u64) -> Outcome<[u8; N]>;
    /// The bytes before the first NUL, or the first `limit` bytes.
    fn string_at(&self, address: u64, limit: usize) -> Outcome<Vec<u8>>;
    fn store(&mut self, address: u64, data: &[u8]) -> Outcome<()>;

    /// Zeroes mapped memory whatever its protection, and frees the whole pages in it.
    fn clear(&mut self, range: Range<u64>);
    /// The mapped parts of `range`.
    fn mapped_parts(&self, range: Range<u64>) -> Vec<(Range<u64>, Protection)>;

    /// How many bytes of `range` are mapped with at least this protection.
    fn mapped_size(&self, range: Range<u64>, least: Protection) -> u64 {
        let parts = self.mapped_parts(range).into_iter();
        (parts.filter(|(_, protection)| protection.contains(least)))
            .map(|(part, _)| part.end - part.start)
            .sum()
    }

    fn u16_at(&self, address: u64) -> Outcome<u16> {
        self.array_at(address).map(u16::from_le_bytes)
    }

    fn u32_at(&self, address: u64) -> Outcome<u32> {
        self.array_at(address).map(u32::from_le_bytes)
    }

    fn u64_at(&self, address: u64) -> Outcome {
        self.array_at(address).map(u64::from_le_bytes)
    }

    fn words_at<const N: usize>(&self, address: u64) -> Outcome<[u64; N]> {
        let mut words = [0; N];
        for (index, word) in words.iter_mut().enumerate() {
            *word = self.u64_at(address + 8 * index as u64)?;
        }
        Ok(words)
    }

    fn path_at(&self, address: u64) -> Outcome<Vec<u8>> {
        let path = match self.string_at(address, PATH_MAX as usize) {
            Err(Stop::NeedsValue(expr)) => return Err(Stop::NeedsName(expr)),
            path => path?,
        };
        require(path.len() < PATH_MAX as usize, ENAMETOOLONG)?;
        Ok(path)
    }

    fn store_u32(&mut self, address: u64, value: u32) -> Outcome<()> {
        self.store(address, &value.to_le_bytes())
    }

    fn store_words(&mut self, address: u64, words: &[u64]) -> Outcome<()> {
        self.store(address, &Record::default().words(words).0)
    }

    /// Stores a result that the caller may decline with a null pointer.
    fn store_if_wanted(&mut self, address: u64, words: &[u64]) -> Outcome<()> {
        match address {
            0 => Ok(()),
            _ => self.store_words(address, words),
        }
    }
}

impl GuestMemory for Memory {
    fn array_at<const N: usize>(&self, address: u64) -> Outcome<[u8; N]> {
        let mut array = [0; N];
        self.read(address, &mut array)?;
        Ok(array)
    }

    fn string_at(&self, address: u64, limit: usize) -> Outcome<Vec<u8>> {
        let mut string = Vec::new();
        while string.len() < limit {
            match self.array_at(address + string.len() as u64)? {
                [0] => break,
                [byte] => string.push(byte),
            }
        }
        Ok(string)
    }

    fn store(&mut self, address: u64, data: &[u8]) -> Outcome<()> {
        Ok(self.write(address, data)?)
    }

    fn clear(&mut self, range: Range<u64>) {
        for (part, protection) in self.mapped_parts(range) {
            let first = page_ceil(part.start).min(part.end);
            let last = page_floor(part.end).max(first);
            for edge in [part.start..first, last..part.end] {
                self.initialize(edge.start, &vec![0; (edge.end - edge.start) as usize]);
            }
            if first < last {
                self.map(first, last - first, protection);
            }
        }
    }

    fn mapped_parts(&self, range: Range<u64>) -> Vec<(Range<u64>, Protection)> {
        let clip = |part: Range<u64>| part.start.max(range.start)..part.end.min(range.end);
        let parts = self
            .mappings()
            .map(|(part, protection)| (clip(part), protection));
        parts.filter(|(part, _)| !part.is_empty()).collect()
    }
}

pub fn page_floor(address: u64) -> u64 {
    address & !(PAGE_SIZE - 1)
}

/// Rounds up to a page. What would overflow stays far above any guest address.
pub fn page_ceil(address: u64) -> u64 {
    page_floor(address.saturating_add(PAGE_SIZE - 1))
}

pub fn is_addressable(start: u64, length: u64) -> bool {
    start.saturating_add(length) <= ADDRESS_LIMIT
}

/// A C structure, built field by field. Padding is explicit.
#[derive(Default)]
pub struct Record(pub Vec<u8>);

impl Record {
    pub fn bytes(mut self, bytes: &[u8]) -> Self {
        self.0.extend_from_slice(bytes);
        self
    }

    pub fn u16(self, value: u16) -> Self {
        self.bytes(&value.to_le_bytes())
    }

    pub fn u32(self, value: u32) -> Self {
        self.bytes(&value.to_le_bytes())
    }

    pub fn u64(self, value: u64) -> Self {
        self.bytes(&value.to_le_bytes())
    }

    pub fn words(self, words: &[u64]) -> Self {
        words.iter().fold(self, |record, &word| record.u64(word))
    }

    pub fn pad_to(mut self, size: usize) -> Self {
        self.0.resize(size, 0);
        self
    }
}

/// The guest's side of a read or write: one buffer, or an `iovec` array.
pub struct Buffers(Vec<(u64, usize)>);

impl Buffers {
    pub fn single(address: u64, length: u64) -> Outcome<Self> {
        require(length <= i64::MAX as u64, EINVAL)?;
        Ok(Self(vec![(address, MAX_TRANSFER.min(length as usize))]))
    }

    pub fn vector(memory: &Memory, array: u64, count: u64) -> Outcome<Self> {
        require(count <= UIO_MAXIOV as u64, EINVAL)?;
        let mut room = MAX_TRANSFER;
        let mut parts = Vec::new();
        for index in 0..count {
            let [address, length] = memory.words_at(array + 16 * index)?;
            require(length <= i64::MAX as u64, EINVAL)?;
            let length = room.min(length as usize);
            room -= length;
            parts.push((address, length));
        }
        Ok(Self(parts))
    }

    pub fn size(&self) -> usize {
        self.0.iter().map(|(_, length)| length).sum()
    }

    /// The size up to the first byte that does not allow `access`.
    fn accessible_size(&self, memory: &Memory, access: Access) -> usize {
        let mut size = 0;
        for &(start, length) in &self.0 {
            if let Err(Fault::Access { address, .. }) = memory.check(start, length, access) {
                return size + (address - start) as usize;
            }
            size += length;
        }
        size
    }

    /// As [`Self::accessible_size`], but never zero unless the buffers are empty: a transfer to or
    /// from a file stops short at a bad address, and faults only if that comes first.
    pub fn file_transfer_size(&self, memory: &Memory, access: Access) -> usize {
        self.accessible_size(memory, access).max(1).min(self.size())
    }

    /// The concrete 64-bit value that the first buffer starts with.
    pub fn first_word(&self, memory: &Memory) -> Outcome {
        match self.0.first() {
            Some(&(address, 8..)) => memory.u64_at(address),
            _ => fail(EINVAL),
        }
    }

    /// Reads up to `limit` bytes, after the first `skip`.
    pub fn gather(&self, memory: &Memory, mut skip: usize, limit: usize) -> Outcome<Bytes> {
        let mut data = Bytes::default();
        for &(address, length) in &self.0 {
            let skipped = skip.min(length);
            skip -= skipped;
            let taken = (length - skipped).min(limit - data.size());
            if taken > 0 {
                let start = address.saturating_add(skipped as u64);
                data.append_all(&memory.read_bytes(start, taken)?);
            }
        }
        Ok(data)
    }

    /// Writes `data` after the first `skip` bytes. It must fit.
    pub fn scatter(&self, memory: &mut Memory, mut skip: usize, data: &Bytes) -> Outcome<()> {
        let mut done = 0;
        for &(address, length) in &self.0 {
            let skipped = skip.min(length);
            skip -= skipped;
            let end = data.size().min(done + length - skipped);
            if end > done {
                let start = address.saturating_add(skipped as u64);
                memory.write_bytes(start, &data.slice(done..end))?;
            }
            done = end;
        }
        Ok(())
    }
}
