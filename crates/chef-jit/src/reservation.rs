//! A large zero-filled array that takes real memory only where it is touched.

use std::io;
use std::ops::{Deref, DerefMut, Range};

/// # Safety
///
/// All-zero bytes must be a value of the type.
pub unsafe trait Zeroed: Copy {}
// SAFETY: any bytes are an integer.
unsafe impl Zeroed for u8 {}
// SAFETY: as above.
unsafe impl Zeroed for u32 {}
// SAFETY: as above.
unsafe impl Zeroed for u64 {}

pub struct Reservation<T: Zeroed> {
    start: *mut T,
    len: usize,
}

impl<T: Zeroed> Reservation<T> {
    /// For an array that is touched here and there.
    pub fn sparse(len: usize) -> io::Result<Self> {
        Self::map(len, 0, libc::MADV_NOHUGEPAGE)
    }

    /// For an array that is touched in long runs.
    pub fn dense(len: usize) -> io::Result<Self> {
        Self::map(len, 0, libc::MADV_HUGEPAGE)
    }

    pub(crate) fn executable(len: usize) -> io::Result<Self> {
        Self::map(len, libc::PROT_EXEC, libc::MADV_HUGEPAGE)
    }

    fn map(len: usize, extra_protection: i32, advice: i32) -> io::Result<Self> {
        let bytes = len * size_of::<T>();
        let protection = libc::PROT_READ | libc::PROT_WRITE | extra_protection;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: a new anonymous mapping at an address of the kernel's choice aliases nothing.
        let start = unsafe { libc::mmap(std::ptr::null_mut(), bytes, protection, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: the range is the mapping just made. The advice changes no content, and a kernel
        // that refuses it only costs speed.
        unsafe {
            libc::madvise(start, bytes, advice);
            libc::madvise(start, bytes, libc::MADV_DONTDUMP);
        }
        Ok(Reservation {
            start: start.cast(),
            len,
        })
    }
}

impl Reservation<u8> {
    /// Gives back the memory of the whole pages in `range`, which then read as zeros.
    pub fn release(&mut self, range: Range<usize>) {
        const HOST_PAGE: usize = 4096;
        let (start, end) = (
            range.start.next_multiple_of(HOST_PAGE),
            range.end / HOST_PAGE * HOST_PAGE,
        );
        if let Some(pages) = self.get_mut(start..end) {
            // SAFETY: the pages are part of this private anonymous mapping and uniquely borrowed,
            // so the call amounts to writing zeros to them.
            unsafe { libc::madvise(pages.as_mut_ptr().cast(), pages.len(), libc::MADV_DONTNEED) };
        }
    }
}

impl<T: Zeroed> Deref for Reservation<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // SAFETY: the mapping holds `len` elements, zero or since written, and lives until drop.
        unsafe { std::slice::from_raw_parts(self.start, self.len) }
    }
}

impl<T: Zeroed> DerefMut for Reservation<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`, and `&mut self` makes the borrow unique.
        unsafe { std::slice::from_raw_parts_mut(self.start, self.len) }
    }
}

impl<T: Zeroed> Drop for Reservation<T> {
    fn drop(&mut self) {
        // SAFETY: this is the mapping that `map` made, and no borrow of it outlives `self`.
        unsafe { libc::munmap(self.start.cast(), self.len * size_of::<T>()) };
    }
}
