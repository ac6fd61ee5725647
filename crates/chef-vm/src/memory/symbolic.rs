//! Symbolic bytes. Each names a byte of a stored expression, so a copy makes no new expression
//! and a load of the same word gets the old one back.

use super::{
    Memory, PAGE_BYTES, READABLE_START, WRITABLE_START, bytes_of, page, page_range, pages_of,
};
use crate::{Context, Value};
use chef_expr::{Expr, Width};
use chef_jit::FAST;
use std::ops::Range;

const LINE_BYTES: usize = PAGE_BYTES / 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SymbolicByte(u32);

impl SymbolicByte {
    /// Byte `index` of `expr`, from the low end.
    pub fn new(expr: Expr, index: usize) -> SymbolicByte {
        SymbolicByte(expr.index() << 3 | index as u32)
    }

    pub fn expr(self) -> Expr {
        Expr::from_index(self.0 >> 3).expect("made from an expression")
    }

    /// This byte, given the value of the whole expression.
    pub fn of(self, value: u64) -> u8 {
        value.to_le_bytes()[self.index()]
    }

    fn index(self) -> usize {
        self.0 as usize & 7
    }
}

/// The byte ranges of the lines of `page` that are set in `lines`.
fn line_ranges(page: usize, mut lines: u64) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let line = (lines != 0).then(|| lines.trailing_zeros() as usize)?;
        lines &= lines - 1;
        let start = bytes_of(page).start + line * LINE_BYTES;
        Some(start..start + LINE_BYTES)
    })
}

impl Memory {
    /// The symbolic bytes in a range, by their offset into it.
    pub fn symbolic_in(
        &self,
        address: u64,
        len: usize,
    ) -> impl Iterator<Item = (usize, SymbolicByte)> {
        let (start, end) = (address as usize, (address as usize).saturating_add(len));
        let pages = pages_of(&page_range(address, len as u64));
        let lines = pages.flat_map(|page| line_ranges(page, self.symbolic_lines[page]));
        let addresses = lines.flat_map(move |line| line.start.max(start)..line.end.min(end));
        addresses
            .filter(|&at| self.symbolic[at] != 0)
            .map(move |at| (at - start, SymbolicByte(self.symbolic[at])))
    }

    pub(super) fn symbolic_in_page(
        &self,
        page: usize,
    ) -> impl Iterator<Item = (usize, SymbolicByte)> {
        self.symbolic_in(bytes_of(page).start as u64, PAGE_BYTES)
    }

    /// The page must be dirty already, or be in the course of a restore.
    #[inline]
    pub(super) fn set_symbolic(&mut self, address: usize, byte: SymbolicByte) {
        let page = address / PAGE_BYTES;
        if self.symbolic_lines[page] == 0 {
            self.symbolic_pages.insert(page);
        }
        self.symbolic_lines[page] |= 1 << (address % PAGE_BYTES / LINE_BYTES);
        self.symbolic[address] = byte.0;
        self.data[address] = 0;
        self.readable[READABLE_START + address] = 0;
        self.writable[WRITABLE_START + address] = 0;
    }

    /// The page must be dirty already.
    #[inline]
    pub(super) fn set_byte(&mut self, address: usize, byte: u8) {
        self.data[address] = byte;
        if self.symbolic_lines[address / PAGE_BYTES] != 0 && self.symbolic[address] != 0 {
            self.forget_symbolic(address..address + 1);
        }
    }

    /// Within one page.
    #[inline]
    fn forget_symbolic(&mut self, range: Range<usize>) {
        let state = self.pages[range.start / PAGE_BYTES];
        self.symbolic[range.clone()].fill(0);
        if state & page::READ_OPEN != 0 {
            self.readable[READABLE_START..][range.clone()].fill(FAST);
        }
        if state & page::WRITE_OPEN != 0 {
            self.writable[WRITABLE_START..][range].fill(FAST);
        }
    }

    pub(super) fn clear_symbolic(&mut self, page: usize) {
        let lines = self.symbolic_lines[page];
        if lines != 0 {
            line_ranges(page, lines).for_each(|line| self.forget_symbolic(line));
            self.symbolic_lines[page] = 0;
            self.symbolic_pages.remove(&page);
        }
    }

    /// Takes a page's symbolic bytes out of its freshly opened shadows.
    pub(super) fn hide_symbolic(&mut self, page: usize) {
        for address in line_ranges(page, self.symbolic_lines[page]).flatten() {
            if self.symbolic[address] != 0 {
                self.readable[READABLE_START + address] = 0;
                self.writable[WRITABLE_START + address] = 0;
            }
        }
    }

    /// Makes concrete each byte whose expression `value_of` knows.
    pub(crate) fn concretize(&mut self, mut value_of: impl FnMut(Expr) -> Option<u64>) {
        for page in Vec::from_iter(self.symbolic_pages.iter().copied()) {
            for address in line_ranges(page, self.symbolic_lines[page]).flatten() {
                let byte = SymbolicByte(self.symbolic[address]);
                if byte.0 != 0
                    && let Some(value) = value_of(byte.expr())
                {
                    self.mark_dirty(page);
                    self.set_byte(address, byte.of(value));
                }
            }
        }
    }

    /// The little-endian word of `len` readable bytes.
    pub(super) fn join_bytes(
        &mut self,
        context: &mut dyn Context,
        address: usize,
        len: usize,
    ) -> Value {
        let mut parts = [(Value::Concrete(0), 0usize); 8];
        let (mut count, mut done) = (0, 0);
        while done < len {
            let (value, bytes) = self.leading_part(context, address + done, len - done);
            match (parts[..count].last_mut(), value) {
                (Some((Value::Concrete(low), low_bytes)), Value::Concrete(high)) => {
                    *low |= high << (8 * *low_bytes);
                    *low_bytes += bytes;
                }
                _ => {
                    parts[count] = (value, bytes);
                    count += 1;
                }
            }
            done += bytes;
        }
        if count == 1 {
            return parts[0].0;
        }
        let pool = context.pool();
        let mut whole = parts[0].0.to_expr(pool, Width::new(8 * parts[0].1 as u32));
        for &(value, bytes) in &parts[1..count] {
            let part = value.to_expr(pool, Width::new(8 * bytes as u32));
            whole = pool.concat(part, whole);
        }
        Value::of(pool, whole)
    }

    /// One concrete byte, or as many bytes as run on within one expression; with their number.
    fn leading_part(
        &mut self,
        context: &mut dyn Context,
        address: usize,
        most: usize,
    ) -> (Value, usize) {
        if self.symbolic_lines[address / PAGE_BYTES] == 0 || self.symbolic[address] == 0 {
            return (Value::Concrete(self.data[address].into()), 1);
        }
        let first = SymbolicByte(self.symbolic[address]);
        let most = most.min(8 - first.index());
        let bytes = (1..most)
            .find(|&i| self.symbolic[address + i] != first.0 + i as u32)
            .unwrap_or(most);
        let (low, width) = (8 * first.index() as u32, Width::new(8 * bytes as u32));
        let value = match context.known_value(first.expr()) {
            Some(value) => Value::Concrete((value >> low) & width.mask()),
            None if context.pool().width(first.expr()) == width => Value::Symbolic(first.expr()),
            None => {
                let part = context.pool().extract(first.expr(), low, width);
                Value::of(context.pool(), part)
            }
        };
        if let Value::Concrete(value) = value {
            for (at, byte) in (address..address + bytes).zip(value.to_le_bytes()) {
                self.mark_dirty(at / PAGE_BYTES);
                self.set_byte(at, byte);
            }
        }
        (value, bytes)
    }
}
