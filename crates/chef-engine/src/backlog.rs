//! All the pending work of a search as plain data, and the file that holds it.

use crate::parcel::Parcel;
use crate::{Error, Statistics};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use std::io::{self, Write};

const MAGIC: &[u8] = b"chef-x86 backlog";
/// It rises with any change to what is serialized, [`Parcel`] and [`Statistics`] included.
const FORMAT: u32 = 1;
pub(crate) const BUNDLE_BYTES: usize = 256 << 10;

/// What a [`Crew`](crate::Crew) has yet to do. Another can [go on](crate::Crew::resume) from it,
/// in any process that has the same guest.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Backlog {
    /// For whoever stores it. The engine does not read it.
    pub note: String,
    /// By build.
    pub(crate) shares: Vec<Share>,
    /// The keys of the CFG edges that some test has taken.
    pub(crate) edges: Vec<u64>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Share {
    /// Enough to go on from every branch of the program.
    pub choice: Bundles,
    pub rest: Bundles,
    /// Of the work that is done, and so will not be counted again.
    pub statistics: Statistics,
}

/// Parcels, encoded one after the other.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Bundles(pub Vec<ByteBuf>);

/// The parcels of one bundle.
pub(crate) fn decode(mut bytes: &[u8]) -> impl Iterator<Item = postcard::Result<Parcel>> {
    std::iter::from_fn(move || {
        let decoded = (!bytes.is_empty()).then(|| postcard::take_from_bytes(bytes))?;
        bytes = decoded.as_ref().map_or(&[], |(_, rest)| *rest);
        Some(decoded.map(|(parcel, _)| parcel))
    })
}

impl Bundles {
    /// Returns the bytes that it takes.
    pub fn push(&mut self, parcel: &Parcel) -> usize {
        if self.0.last().is_none_or(|last| last.len() >= BUNDLE_BYTES) {
            self.0.push(ByteBuf::new());
        }
        let last = self.0.last_mut().expect("there is one now");
        let before = last.len();
        let bytes = postcard::to_extend(parcel, std::mem::take(last).into_vec());
        *last = bytes.expect("a vector takes any parcel").into();
        last.len() - before
    }

    pub fn parcels(&self) -> impl Iterator<Item = postcard::Result<Parcel>> {
        self.0.iter().flat_map(|bundle| decode(bundle))
    }
}

impl Share {
    pub fn bytes(&self) -> usize {
        (self.choice.0.iter().chain(&self.rest.0))
            .map(|bundle| bundle.len())
            .sum()
    }

    fn parcels(&self) -> impl Iterator<Item = postcard::Result<Parcel>> {
        self.choice.parcels().chain(self.rest.parcels())
    }
}

impl Backlog {
    /// Each with the number of its build, the most promising first.
    pub fn parcels(&self) -> impl Iterator<Item = (usize, Parcel)> {
        let shares = self.shares.iter().enumerate();
        shares.flat_map(|(build, share)| share.parcels().flatten().map(move |it| (build, it)))
    }

    /// Adds work. Dealing out one backlog's parcels among several splits a search.
    pub fn push(&mut self, build: usize, parcel: &Parcel) {
        self.share(build).choice.push(parcel);
    }

    /// What the search had counted, high-level paths and pending work aside.
    pub fn statistics(&self) -> Statistics {
        let each = self.shares.iter().map(|share| share.statistics.clone());
        each.fold(Statistics::default(), Statistics::plus)
    }

    pub(crate) fn share(&mut self, build: usize) -> &mut Share {
        if self.shares.len() <= build {
            self.shares.resize_with(build + 1, Share::default);
        }
        &mut self.shares[build]
    }

    /// Writes a name, a format number, the content and a CRC-32 of all that.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut out = Summing {
            out,
            sum: crc32fast::Hasher::new(),
            failure: None,
        };
        out.write_all(&[MAGIC, &FORMAT.to_le_bytes()].concat())?;
        if let Err(error) = postcard::to_io(self, &mut out).map(drop) {
            return Err(out.failure.unwrap_or(io::Error::other(error)));
        }
        out.out.write_all(&out.sum.finalize().to_le_bytes())
    }

    /// Takes what [`Backlog::write`] has written.
    pub fn read(bytes: &[u8]) -> Result<Backlog, Error> {
        let damaged = || Error::Backlog("it is damaged".into());
        let (summed, sum) = bytes.split_last_chunk().ok_or_else(damaged)?;
        let versioned = summed.strip_prefix(MAGIC).ok_or_else(damaged)?;
        let (format, content) = versioned.split_first_chunk().ok_or_else(damaged)?;
        let format = u32::from_le_bytes(*format);
        if format != FORMAT {
            let problem = format!("its format is {format}, and this version reads format {FORMAT}");
            return Err(Error::Backlog(problem));
        }
        if crc32fast::hash(summed) != u32::from_le_bytes(*sum) {
            return Err(damaged());
        }
        let backlog: Backlog = postcard::from_bytes(content).map_err(|_| damaged())?;
        let is_sound = |share: &Share| share.parcels().all(|it| it.is_ok_and(|it| it.is_sound()));
        match backlog.shares.iter().all(is_sound) {
            true => Ok(backlog),
            false => Err(damaged()),
        }
    }
}

struct Summing<'a> {
    out: &'a mut dyn Write,
    sum: crc32fast::Hasher,
    /// Postcard does not pass it on.
    failure: Option<io::Error>,
}

impl Write for Summing<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.sum.update(bytes);
        self.out
            .write_all(bytes)
            .map(|()| bytes.len())
            .map_err(|error| {
                let kind = error.kind();
                self.failure = Some(error);
                kind.into()
            })
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_reads_back_whole_or_not_at_all() {
        let (mut backlog, mut bytes) = (Backlog::default(), Vec::new());
        backlog.push(1, &Parcel::of_sample(2, b"input"));
        backlog.write(&mut bytes).unwrap();
        assert!(
            Backlog::read(&bytes)
                .unwrap()
                .parcels()
                .eq(backlog.parcels())
        );
        for at in 0..bytes.len() {
            assert!(Backlog::read(&bytes[..at]).is_err());
            let mut flipped = bytes.clone();
            flipped[at] ^= 4;
            assert!(Backlog::read(&flipped).is_err());
        }
    }
}
