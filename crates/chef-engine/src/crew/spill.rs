//! A queue of parcels in a file that has no name, and so goes with the process.

use crate::backlog::{BUNDLE_BYTES, Bundles, decode};
use crate::parcel::Parcel;
use std::collections::VecDeque;
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

/// Blocks begin on the file system's own, so that each can be given back whole.
const ALIGNMENT: u64 = 4096;

/// Parcels, encoded one after the other.
#[derive(Default)]
pub(super) struct Block {
    pub bytes: Vec<u8>,
    pub tickets: u64,
}

impl Block {
    pub fn of_bundle(bytes: Vec<u8>) -> Block {
        let tickets = decode(&bytes).flatten().map(|it| it.tickets()).sum();
        Block { bytes, tickets }
    }

    pub fn push(&mut self, parcel: &Parcel) {
        let bytes = postcard::to_extend(parcel, std::mem::take(&mut self.bytes));
        self.bytes = bytes.expect("a vector takes any parcel");
        self.tickets += parcel.tickets();
    }

    pub fn is_full(&self) -> bool {
        self.bytes.len() >= BUNDLE_BYTES
    }
}

enum Stored {
    OnDisk {
        offset: u64,
        len: usize,
    },
    /// It is the next to be read, or the disk has refused it.
    InMemory(Vec<u8>),
}

pub(super) struct Spill {
    folder: PathBuf,
    file: Option<File>,
    end: u64,
    /// The oldest first.
    blocks: VecDeque<Stored>,
    /// The block that is being read, and how far.
    head: Vec<u8>,
    read: usize,
}

impl Spill {
    pub fn new(folder: PathBuf) -> Spill {
        Spill {
            folder,
            file: None,
            end: 0,
            blocks: VecDeque::new(),
            head: Vec::new(),
            read: 0,
        }
    }

    pub fn push(&mut self, Block { bytes, .. }: Block) {
        let written = (!self.blocks.is_empty()).then(|| self.write(&bytes).ok());
        let stored = written.flatten().unwrap_or(Stored::InMemory(bytes));
        self.blocks.push_back(stored);
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<Stored> {
        let file = match &self.file {
            Some(file) => file,
            None => self.file.insert(tempfile::tempfile_in(&self.folder)?),
        };
        let (offset, len) = (self.end, bytes.len());
        file.write_all_at(bytes, offset)?;
        self.end = (offset + len as u64).next_multiple_of(ALIGNMENT);
        Ok(Stored::OnDisk { offset, len })
    }

    pub fn pop(&mut self) -> io::Result<Option<Parcel>> {
        if self.read == self.head.len() {
            self.head = match self.blocks.pop_front() {
                None => return Ok(None),
                Some(Stored::InMemory(bytes)) => bytes,
                Some(Stored::OnDisk { offset, len }) => self.take_from_disk(offset, len)?,
            };
            self.read = 0;
        }
        let decoded = postcard::take_from_bytes(&self.head[self.read..]);
        let (parcel, rest) = decoded.map_err(|error| io::Error::other(error.to_string()))?;
        self.read = self.head.len() - rest.len();
        Ok(Some(parcel))
    }

    pub fn bytes(&self) -> usize {
        let len = |stored: &Stored| match stored {
            Stored::OnDisk { len, .. } => *len,
            Stored::InMemory(bytes) => bytes.len(),
        };
        self.head.len() - self.read + self.blocks.iter().map(len).sum::<usize>()
    }

    pub fn copy_to(&self, bundles: &mut Bundles) -> io::Result<()> {
        bundles.0.push(self.head[self.read..].to_vec().into());
        for stored in &self.blocks {
            bundles.0.push(match *stored {
                Stored::OnDisk { offset, len } => self.read_from_disk(offset, len)?.into(),
                Stored::InMemory(ref bytes) => bytes.clone().into(),
            });
        }
        Ok(())
    }

    pub fn clear(&mut self) {
        *self = Spill::new(std::mem::take(&mut self.folder));
    }

    fn file(&self) -> &File {
        self.file.as_ref().expect("it was written")
    }

    fn read_from_disk(&self, offset: u64, len: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; len];
        self.file().read_exact_at(&mut bytes, offset)?;
        Ok(bytes)
    }

    fn take_from_disk(&self, offset: u64, len: usize) -> io::Result<Vec<u8>> {
        let (file, bytes) = (self.file(), self.read_from_disk(offset, len)?);
        let mode = libc::FALLOC_FL_PUNCH_HOLE | libc::FALLOC_FL_KEEP_SIZE;
        let span = (len as u64).next_multiple_of(ALIGNMENT);
        // SAFETY: the descriptor is open, and the call touches no memory. If it fails, the file only
        // keeps its space.
        unsafe { libc::fallocate(file.as_raw_fd(), mode, offset as i64, span as i64) };
        Ok(bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::parcel::Mark;
    use crate::path::Choice;

    fn parcel(number: u64) -> Parcel {
        Parcel {
            test: 1,
            model: number.to_le_bytes().into(),
            pins: vec![(3, Choice::IsNot(number))],
            steps: vec![1; 1 + number as usize % 9],
            errands: vec![(0, Mark::Resume(number))],
            is_on_repeat: false,
            fingerprint: !number,
            is_sample: false,
        }
    }

    #[test]
    fn parcels_come_back_in_order_whether_or_not_the_disk_takes_them() {
        let folder = tempfile::tempdir().unwrap();
        for (name, is_writable) in [("", true), ("missing", false)] {
            let mut spill = Spill::new(folder.path().join(name));
            for first in (0..5000).step_by(1000) {
                let mut block = Block::default();
                (first..first + 1000).for_each(|number| block.push(&parcel(number)));
                spill.push(block);
            }
            assert_eq!(spill.end > 0, is_writable);
            assert_eq!(folder.path().read_dir().unwrap().count(), 0);
            let parcels = Vec::from_iter(std::iter::from_fn(|| spill.pop().unwrap()));
            assert_eq!(parcels, Vec::from_iter((0..5000).map(parcel)));
        }
    }
}
