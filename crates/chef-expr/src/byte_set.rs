//! A set of byte values, as 256 bits.

use std::fmt;
use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, Not, RangeInclusive};

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct ByteSet([u64; 4]);

impl ByteSet {
    pub const EMPTY: ByteSet = ByteSet([0; 4]);
    pub const FULL: ByteSet = ByteSet([u64::MAX; 4]);

    #[inline]
    pub const fn of(byte: u8) -> ByteSet {
        let mut set = ByteSet::EMPTY;
        set.insert(byte);
        set
    }

    pub const fn range(bytes: RangeInclusive<u8>) -> ByteSet {
        let mut set = ByteSet::EMPTY;
        let mut byte = *bytes.start() as u32;
        while byte <= *bytes.end() as u32 {
            set.insert(byte as u8);
            byte += 1;
        }
        set
    }

    #[inline]
    pub fn from_fn(mut is_member: impl FnMut(u8) -> bool) -> ByteSet {
        ByteSet(std::array::from_fn(|word| {
            (0..64).fold(0, |bits, bit| {
                bits | u64::from(is_member((word * 64 + bit) as u8)) << bit
            })
        }))
    }

    #[inline]
    pub const fn insert(&mut self, byte: u8) {
        self.0[byte as usize / 64] |= 1 << (byte % 64);
    }

    #[inline]
    pub const fn remove(&mut self, byte: u8) {
        self.0[byte as usize / 64] &= !(1 << (byte % 64));
    }

    #[inline]
    pub const fn contains(&self, byte: u8) -> bool {
        self.0[byte as usize / 64] >> (byte % 64) & 1 == 1
    }

    #[inline]
    pub const fn is_empty(&self) -> bool {
        self.0[0] | self.0[1] | self.0[2] | self.0[3] == 0
    }

    #[inline]
    pub fn is_subset(&self, other: &ByteSet) -> bool {
        (*self & !*other).is_empty()
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    #[inline]
    pub fn first(&self) -> Option<u8> {
        let word = self.0.iter().position(|&bits| bits != 0)?;
        Some((word as u32 * 64 + self.0[word].trailing_zeros()) as u8)
    }

    #[inline]
    pub fn last(&self) -> Option<u8> {
        let word = self.0.iter().rposition(|&bits| bits != 0)?;
        Some((word as u32 * 64 + self.0[word].ilog2()) as u8)
    }

    /// The member of a set that has exactly one.
    #[inline]
    pub fn single(&self) -> Option<u8> {
        self.first().filter(|&first| Some(first) == self.last())
    }

    /// The members, ascending.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = u8> + Clone + use<> {
        let (mut words, mut word) = (self.0, 0);
        std::iter::from_fn(move || {
            while *words.get(word)? == 0 {
                word += 1;
            }
            let bit = words[word].trailing_zeros();
            words[word] &= words[word] - 1;
            Some((word as u32 * 64 + bit) as u8)
        })
    }

    /// The longest runs of consecutive members, ascending.
    pub fn runs(&self) -> impl Iterator<Item = RangeInclusive<u8>> + use<> {
        let mut members = self.iter().peekable();
        std::iter::from_fn(move || {
            let first = members.next()?;
            let mut last = first;
            while let Some(next) = members.next_if(|&next| next - 1 == last) {
                last = next;
            }
            Some(first..=last)
        })
    }
}

impl FromIterator<u8> for ByteSet {
    fn from_iter<I: IntoIterator<Item = u8>>(bytes: I) -> ByteSet {
        let mut set = ByteSet::EMPTY;
        bytes.into_iter().for_each(|byte| set.insert(byte));
        set
    }
}

impl BitAnd for ByteSet {
    type Output = ByteSet;

    #[inline]
    fn bitand(self, other: ByteSet) -> ByteSet {
        ByteSet(std::array::from_fn(|word| self.0[word] & other.0[word]))
    }
}

impl BitOr for ByteSet {
    type Output = ByteSet;

    #[inline]
    fn bitor(self, other: ByteSet) -> ByteSet {
        ByteSet(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }
}

impl Not for ByteSet {
    type Output = ByteSet;

    #[inline]
    fn not(self) -> ByteSet {
        ByteSet(self.0.map(|word| !word))
    }
}

impl BitAndAssign for ByteSet {
    #[inline]
    fn bitand_assign(&mut self, other: ByteSet) {
        *self = *self & other;
    }
}

impl BitOrAssign for ByteSet {
    #[inline]
    fn bitor_assign(&mut self, other: ByteSet) {
        *self = *self | other;
    }
}

impl fmt::Debug for ByteSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("{")?;
        for (position, run) in self.runs().enumerate() {
            let separator = if position == 0 { "" } else { " " };
            write!(f, "{separator}{:02x}", run.start())?;
            if run.start() != run.end() {
                write!(f, "-{:02x}", run.end())?;
            }
        }
        f.write_str("}")
    }
}
