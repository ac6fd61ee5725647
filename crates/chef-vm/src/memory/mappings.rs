//! Which address ranges are mapped, and how they are protected.

use crate::{ADDRESS_LIMIT, Access, PAGE_SIZE};
use std::collections::BTreeMap;
use std::ops::{BitOr, Range};

/// The lowest address that `find_free` gives out, so that null pointers fault.
const LOWEST_FREE: u64 = 16 * PAGE_SIZE;

/// The bits of `PROT_READ`, `PROT_WRITE` and `PROT_EXEC`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Protection(u8);

impl Protection {
    pub const NONE: Protection = Protection(0);
    pub const READ: Protection = Protection(1);
    pub const WRITE: Protection = Protection(2);
    pub const EXECUTE: Protection = Protection(4);

    pub const fn from_bits(bits: u8) -> Protection {
        Protection(bits & 7)
    }

    pub const fn contains(self, other: Protection) -> bool {
        self.0 & other.0 == other.0
    }

    /// As on the real processor, any accessible page can be read.
    pub(super) fn allows(self, access: Access) -> bool {
        match access {
            Access::Read => self != Protection::NONE,
            Access::Write => self.contains(Protection::WRITE),
            Access::Execute => self.contains(Protection::EXECUTE),
        }
    }
}

impl BitOr for Protection {
    type Output = Protection;
    fn bitor(self, other: Protection) -> Protection {
        Protection(self.0 | other.0)
    }
}

/// Each key is an address at which the protection changes; `None` is unmapped.
#[derive(Clone, Default)]
pub(super) struct Mappings(BTreeMap<u64, Option<Protection>>);

impl Mappings {
    pub fn at(&self, address: u64) -> Option<Protection> {
        *self.0.range(..=address).next_back()?.1
    }

    pub fn set(&mut self, range: Range<u64>, protection: Option<Protection>) {
        if range.is_empty() {
            return;
        }
        let before = range
            .start
            .checked_sub(1)
            .and_then(|address| self.at(address));
        let after = self.at(range.end);
        self.0
            .extract_if(range.start..=range.end, |_, _| true)
            .for_each(drop);
        if before != protection {
            self.0.insert(range.start, protection);
        }
        if after != protection {
            self.0.insert(range.end, after);
        }
    }

    /// The stretches of one protection that make up `range`.
    pub fn within(&self, range: Range<u64>) -> impl Iterator<Item = (u64, Option<Protection>)> {
        let first = (!range.is_empty()).then(|| (range.start, self.at(range.start)));
        let rest = self
            .0
            .range(range.start.saturating_add(1)..)
            .take_while(move |entry| *entry.0 < range.end);
        first
            .into_iter()
            .chain(rest.map(|(&address, &protection)| (address, protection)))
    }

    pub fn iter(&self) -> impl Iterator<Item = (Range<u64>, Protection)> {
        let pairs = self.0.iter().zip(self.0.keys().skip(1));
        pairs.filter_map(|((&start, &protection), &end)| Some((start..end, protection?)))
    }

    pub fn find_free(&self, len: u64, below: u64) -> Option<u64> {
        let mut end = below.min(ADDRESS_LIMIT) / PAGE_SIZE * PAGE_SIZE;
        for (&start, protection) in self.0.range(..end).rev() {
            if protection.is_none() && end - start >= len {
                break;
            }
            end = start;
        }
        end.checked_sub(len).filter(|&start| start >= LOWEST_FREE)
    }

    /// The ranges in which the two differ.
    pub fn differences(&self, other: &Mappings) -> Vec<Range<u64>> {
        let mut edges: Vec<u64> = self.0.keys().chain(other.0.keys()).copied().collect();
        edges.sort();
        edges.dedup();
        let ranges = edges.windows(2).map(|pair| pair[0]..pair[1]);
        ranges
            .filter(|range| self.at(range.start) != other.at(range.start))
            .collect()
    }
}
