//! The data of a regular file: the blocks that the guest wrote, over a host file or over zeros.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use chef_vm::Bytes;

use super::host::HostFile;
use crate::bytes::BytesExt;
use crate::outcome::Outcome;
use crate::shared::Shared;

const BLOCK_SIZE: u64 = 4096;

#[derive(Clone, Default)]
pub struct Contents {
    size: u64,
    host: Option<Rc<HostFile>>,
    /// How much of the host file has survived truncation.
    host_size: u64,
    /// Whole blocks by index. They hold zeros past the end of the file.
    written: BTreeMap<u64, Shared<Bytes>>,
}

/// Splits a range of a file into the index of each block, and the range within it.
pub fn blocks(range: Range<u64>, size: u64) -> impl Iterator<Item = (u64, Range<usize>)> {
    let indices = range.start / size..range.end.div_ceil(size);
    let parts = indices.map(move |index| {
        let start = range.start.saturating_sub(index * size);
        let end = size.min(range.end - index * size);
        (index, start as usize..end as usize)
    });
    parts.filter(|(_, part)| !part.is_empty())
}

impl Contents {
    pub fn of_host(file: HostFile, size: u64) -> Self {
        Self {
            size,
            host: Some(Rc::new(file)),
            host_size: size,
            written: BTreeMap::new(),
        }
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn cost(&self) -> u64 {
        self.written.len() as u64 * BLOCK_SIZE
    }

    /// Reads `length` bytes, or up to the end.
    pub fn read(&self, offset: u64, length: usize) -> Outcome<Bytes> {
        let end = self.size.min(offset.saturating_add(length as u64));
        let mut data = Bytes::plain(Vec::with_capacity(end.saturating_sub(offset) as usize));
        for (index, part) in blocks(offset.min(end)..end, BLOCK_SIZE) {
            match self.written.get(&index) {
                Some(block) => data.append_range(block, part),
                None => self.read_unwritten(index, part, &mut data.concrete)?,
            }
        }
        Ok(data)
    }

    fn read_unwritten(&self, index: u64, part: Range<usize>, out: &mut Vec<u8>) -> Outcome<()> {
        let padded_size = out.len() + part.len();
        let start = index * BLOCK_SIZE + part.start as u64;
        let end = self.host_size.min(start + part.len() as u64);
        if let Some(host) = self.host.as_ref().filter(|_| start < end) {
            host.read(start..end, out)?;
        }
        out.resize(padded_size, 0);
        Ok(())
    }

    pub fn write(&mut self, offset: u64, data: &Bytes) -> Outcome<()> {
        let mut done = 0;
        for (index, part) in blocks(offset..offset + data.size() as u64, BLOCK_SIZE) {
            let mut block = match self.written.remove(&index) {
                Some(block) => block,
                None => {
                    let mut old = Vec::new();
                    self.read_unwritten(index, 0..BLOCK_SIZE as usize, &mut old)?;
                    Shared::new(Bytes::plain(old))
                }
            };
            block.overwrite(part.start, &data.slice(done..done + part.len()));
            self.written.insert(index, block);
            done += part.len();
            self.size = self.size.max(offset + done as u64);
        }
        Ok(())
    }

    pub fn resize(&mut self, size: u64) {
        self.size = size;
        self.host_size = self.host_size.min(size);
        self.written.split_off(&size.div_ceil(BLOCK_SIZE));
        if let Some(last) = self.written.get_mut(&(size / BLOCK_SIZE)) {
            last.set_size((size % BLOCK_SIZE) as usize);
            last.set_size(BLOCK_SIZE as usize);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::process::Random;

    #[test]
    fn random_edits_agree_with_a_plain_vector() {
        let mut random = Random::default();
        let (mut contents, mut model) = (Contents::default(), Vec::new());
        for round in 0..500 {
            let noise = random.bytes(4);
            let offset = usize::from(noise[0]) * 64 + usize::from(noise[1] % 3);
            let length = usize::from(noise[2]) * 32 + usize::from(noise[3] % 2) + 1;
            if round % 4 == 0 {
                contents.resize(offset as u64);
                model.resize(offset, 0);
            } else {
                let data = Bytes::plain(random.bytes(length));
                assert!(contents.write(offset as u64, &data).is_ok());
                model.resize(model.len().max(offset + length), 0);
                model[offset..offset + length].copy_from_slice(&data.concrete);
            }
            let tail = contents.read(length as u64, usize::MAX).ok().unwrap();
            assert_eq!(tail.concrete, model[length.min(model.len())..]);
        }
    }

    #[test]
    fn holes_cost_nothing() {
        let mut contents = Contents::default();
        assert!(contents.write(1 << 39, &Bytes::plain(vec![1])).is_ok());
        assert_eq!(contents.size(), (1 << 39) + 1);
        assert_eq!(contents.cost(), BLOCK_SIZE);
    }
}
