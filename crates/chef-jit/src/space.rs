//! The guest's bytes and their two shadows, laid out so that one host register reaches all three.
//!
//! ```text
//! guard | writable | guard | readable | guard | workspace | data
//! ```

use crate::Reservation;
use std::io;
use std::ops::Range;

/// Every mapped guest address is below this. It is 16 GiB, less what the guards need in order for
/// a 32-bit displacement to span a shadow.
pub const ADDRESS_LIMIT: u64 = (1 << 34) - (1 << 26);

/// One shadow byte stands for this many guest bytes.
pub const GRANULE_BYTES: usize = 8;

/// The shadow byte of a granule that compiled code may access directly.
pub const FAST: u8 = 0xff;

pub(crate) const GRANULES: usize = ADDRESS_LIMIT as usize / GRANULE_BYTES;

/// Zeros around each shadow, so that one bounds check on a base covers every nearby offset.
const GUARD: usize = 1 << 20;

/// How far from its base an access may lie.
pub(crate) const LONGEST_OFFSET: i32 = 1 << 20;

const WRITABLE: usize = GUARD;
const READABLE: usize = WRITABLE + GRANULES + GUARD;
const DATA: usize = (READABLE + GRANULES + 2 * GUARD).next_multiple_of(2 << 20);

/// From the data to the end of the readable or the writable shadow.
pub(crate) const fn shadow_end(for_writing: bool) -> i32 {
    let start = if for_writing { WRITABLE } else { READABLE };
    let distance = DATA - start - GRANULES;
    assert!(distance + GUARD <= 1 << 31);
    -(distance as i32)
}

/// What compiled code keeps beside the guest's registers while it runs.
#[repr(C)]
pub(crate) struct Workspace {
    pub spills: [u64; Workspace::SPILLS],
    pub host_stack: usize,
    /// Instructions that may still run.
    pub fuel: i64,
    /// The [`Assistant`](crate::detour::Assistant) of this run.
    pub assistant: usize,
    pub jump_cache: usize,
    pub edges: usize,
    pub placeholder: u64,
    /// Of a detour. The first also holds its result.
    pub arguments: [u64; 3],
}

impl Workspace {
    pub const SPILLS: usize = 256;

    /// From the data to a field.
    pub const fn displacement(field_offset: usize) -> i32 {
        field_offset as i32 - size_of::<Workspace>() as i32
    }
}

pub struct GuestSpace(Reservation<u8>);

impl GuestSpace {
    pub fn new() -> io::Result<GuestSpace> {
        // The last bytes too can be read as the start of a word.
        Reservation::dense(DATA + ADDRESS_LIMIT as usize + size_of::<u64>()).map(GuestSpace)
    }

    #[inline(always)]
    pub fn data(&self) -> &[u8] {
        &self.0[DATA..]
    }

    #[inline(always)]
    pub fn data_mut(&mut self) -> &mut [u8] {
        &mut self.0[DATA..]
    }

    /// [`FAST`] for each granule whose bytes are concrete and may be read.
    #[inline(always)]
    pub fn readable(&self) -> &[u8] {
        &self.0[READABLE..][..GRANULES]
    }

    #[inline(always)]
    pub fn readable_mut(&mut self) -> &mut [u8] {
        &mut self.0[READABLE..][..GRANULES]
    }

    /// [`FAST`] for each granule that may also be written, with no bookkeeping.
    #[inline(always)]
    pub fn writable(&self) -> &[u8] {
        &self.0[WRITABLE..][..GRANULES]
    }

    #[inline(always)]
    pub fn writable_mut(&mut self) -> &mut [u8] {
        &mut self.0[WRITABLE..][..GRANULES]
    }

    /// Gives back the memory of pages that are zeros and have no fast granule.
    pub fn release(&mut self, addresses: Range<usize>) {
        for (start, scale) in [
            (DATA, 1),
            (READABLE, GRANULE_BYTES),
            (WRITABLE, GRANULE_BYTES),
        ] {
            (self.0).release(start + addresses.start / scale..start + addresses.end / scale);
        }
    }

    /// The host address of guest address zero, from which the whole space may be reached.
    pub(crate) fn origin(&mut self) -> *mut u8 {
        self.0.as_mut_ptr().wrapping_add(DATA)
    }
}
