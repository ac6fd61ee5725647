//! Symbolic bytes. Each names a byte of a stored expression, so a copy makes no new expression
//! and a load of the same word gets the old one back. Their place in the data holds zeros.

use super::lines::{LINE_BYTES, PAGE_LINES, blocks_of, flag, set_bits};
use super::{Memory, PAGE_BYTES};
use crate::{ADDRESS_LIMIT, Context, Value};
use chef_expr::{Expr, Width};
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SymbolicByte(u32);

impl SymbolicByte {
    /// Byte `index` of `expr`, from the low end.
    pub fn new(expr: Expr, index: usize) -> SymbolicByte {
        SymbolicByte(expr.index() << 3 | index as u32)
    }

    #[inline]
    pub fn expr(self) -> Expr {
        Expr::from_index(self.0 >> 3).expect("made from an expression")
    }

    /// This byte, given the value of the whole expression.
    #[inline]
    pub fn of(self, value: u64) -> u8 {
        value.to_le_bytes()[self.index()]
    }

    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0 as usize & 7
    }
}

/// A symbolic byte with its offset into its page.
pub(super) type Placed = (u16, SymbolicByte);

impl Memory {
    /// A bit for each symbolic byte of the line.
    #[inline(always)]
    fn bits_of(&self, line: usize) -> u64 {
        match self.pages[line / PAGE_LINES].symbolic_lines >> (line % PAGE_LINES) & 1 {
            0 => 0,
            _ => self.symbolic_bits[line],
        }
    }

    #[inline]
    fn set_bits_of(&mut self, line: usize, bits: u64) {
        let (page, line_bit) = (line / PAGE_LINES, 1 << (line % PAGE_LINES));
        let state = &mut self.pages[page];
        state.symbolic_lines =
            state.symbolic_lines & !line_bit | if bits == 0 { 0 } else { line_bit };
        if state.flags & flag::LISTED_AS_SYMBOLIC == 0 {
            state.flags |= flag::LISTED_AS_SYMBOLIC;
            self.symbolic_pages.push(page);
        }
        self.symbolic_bits[line] = bits;
        self.update_shadows(line);
    }

    #[inline]
    pub(super) fn symbolic_at(&self, address: usize) -> Option<SymbolicByte> {
        (self.bits_of(address / LINE_BYTES) >> (address % LINE_BYTES) & 1 != 0)
            .then(|| SymbolicByte(self.symbolic[address]))
    }

    #[inline]
    pub(super) fn has_symbolic(&self, bytes: Range<usize>) -> bool {
        blocks_of(bytes).any(|(line, bytes)| self.bits_of(line) & bytes != 0)
    }

    /// The symbolic bytes in a range, by their offset into it.
    pub fn symbolic_in(
        &self,
        address: u64,
        len: usize,
    ) -> impl Iterator<Item = (usize, SymbolicByte)> {
        let start = address.min(ADDRESS_LIMIT) as usize;
        let end = start.saturating_add(len).min(ADDRESS_LIMIT as usize);
        let pages = blocks_of(start / LINE_BYTES..end.div_ceil(LINE_BYTES));
        let lines = pages.flat_map(|(page, lines)| {
            set_bits(lines & self.pages[page].symbolic_lines).map(move |i| page * PAGE_LINES + i)
        });
        lines
            .flat_map(|line| set_bits(self.symbolic_bits[line]).map(move |i| line * LINE_BYTES + i))
            .filter(move |at| (start..end).contains(at))
            .map(move |at| (at - start, SymbolicByte(self.symbolic[at])))
    }

    /// Appends the symbolic bytes of a page, in ascending order.
    #[inline]
    pub(super) fn save_symbolic(&self, page: usize, saved: &mut Vec<Placed>) {
        for line in set_bits(self.pages[page].symbolic_lines) {
            for byte in set_bits(self.symbolic_bits[page * PAGE_LINES + line]) {
                let offset = line * LINE_BYTES + byte;
                let content = SymbolicByte(self.symbolic[page * PAGE_BYTES + offset]);
                saved.push((offset as u16, content));
            }
        }
    }

    /// Makes these the symbolic bytes of a page, and leaves its data alone.
    #[inline]
    pub(super) fn restore_symbolic(&mut self, page: usize, saved: &[Placed]) {
        let mut stale_lines = self.pages[page].symbolic_lines;
        let line_of = |placed: &Placed| usize::from(placed.0) / LINE_BYTES;
        for bytes in saved.chunk_by(|a, b| line_of(a) == line_of(b)) {
            let (line, mut bits) = (line_of(&bytes[0]), 0);
            for &(offset, byte) in bytes {
                self.symbolic[page * PAGE_BYTES + usize::from(offset)] = byte.0;
                bits |= 1 << (usize::from(offset) % LINE_BYTES);
            }
            self.set_bits_of(page * PAGE_LINES + line, bits);
            stale_lines &= !(1 << line);
        }
        for line in set_bits(stale_lines) {
            self.set_bits_of(page * PAGE_LINES + line, 0);
        }
    }

    /// Fills dirty bytes with `first` and those that follow it in its expression.
    #[inline]
    pub(super) fn set_symbolic(&mut self, bytes: Range<usize>, first: SymbolicByte) {
        for (address, byte) in bytes.clone().zip(first.0..) {
            self.symbolic[address] = byte;
            self.space.data_mut()[address] = 0;
        }
        for (line, bytes) in blocks_of(bytes) {
            let bits = self.bits_of(line);
            if bytes & !bits != 0 {
                self.set_bits_of(line, bits | bytes);
            }
        }
    }

    /// Makes dirty bytes concrete.
    #[inline]
    pub(super) fn clear_symbolic(&mut self, bytes: Range<usize>) {
        for (line, bytes) in blocks_of(bytes) {
            let bits = self.bits_of(line);
            if bytes & bits != 0 {
                self.set_bits_of(line, bits & !bytes);
            }
        }
    }

    /// Makes concrete each byte whose expression `value_of` knows.
    pub(crate) fn concretize(&mut self, mut value_of: impl FnMut(Expr) -> Option<u64>) {
        let mut pages = std::mem::take(&mut self.symbolic_pages);
        pages.retain(|&page| {
            for line in set_bits(self.pages[page].symbolic_lines) {
                self.concretize_line(page * PAGE_LINES + line, &mut value_of);
            }
            let state = &mut self.pages[page];
            if state.symbolic_lines == 0 {
                state.flags &= !flag::LISTED_AS_SYMBOLIC;
            }
            state.symbolic_lines != 0
        });
        self.symbolic_pages = pages;
    }

    fn concretize_line(&mut self, line: usize, mut value_of: impl FnMut(Expr) -> Option<u64>) {
        self.note_write((line * LINE_BYTES) as u64, LINE_BYTES);
        let (before, mut latest) = (self.symbolic_bits[line], None);
        let mut bits = before;
        for index in set_bits(before) {
            let address = line * LINE_BYTES + index;
            let byte = SymbolicByte(self.symbolic[address]);
            latest = latest.filter(|&(expr, _)| expr == byte.expr());
            if let (_, Some(value)) =
                latest.get_or_insert_with(|| (byte.expr(), value_of(byte.expr())))
            {
                self.space.data_mut()[address] = byte.of(*value);
                bits &= !(1 << index);
            }
        }
        if bits != before {
            self.mark_dirty(line / PAGE_LINES, 1 << (line % PAGE_LINES));
            self.set_bits_of(line, bits);
        }
    }

    /// The little-endian word of `len` readable bytes.
    pub(super) fn join_bytes(
        &mut self,
        context: &mut dyn Context,
        address: usize,
        len: usize,
    ) -> Value {
        let (mut low, mut done) = self.leading_part(context, address, len);
        while done < len {
            let (high, bytes) = self.leading_part(context, address + done, len - done);
            low = match (high, low) {
                (Value::Concrete(high), Value::Concrete(low)) => {
                    Value::Concrete(high << (8 * done) | low)
                }
                _ => {
                    let pool = context.pool();
                    let low = low.to_expr(pool, Width::new(8 * done as u32));
                    let high = high.to_expr(pool, Width::new(8 * bytes as u32));
                    let whole = pool.concat(high, low);
                    Value::of(pool, whole)
                }
            };
            done += bytes;
        }
        low
    }

    /// As many bytes as are concrete, or as run on within one expression; with their number.
    #[inline]
    fn leading_part(
        &mut self,
        context: &mut dyn Context,
        address: usize,
        most: usize,
    ) -> (Value, usize) {
        let first = self.symbolic_at(address);
        let most = first.map_or(most, |first| most.min(8 - first.index()));
        let expected = |i: usize| first.map(|first| SymbolicByte(first.0 + i as u32));
        let bytes =
            ((1..most).find(|&i| self.symbolic_at(address + i) != expected(i))).unwrap_or(most);
        let width = Width::new(8 * bytes as u32);
        let Some(first) = first else {
            return (Value::Concrete(self.peek(address as u64, width)), bytes);
        };
        let low = 8 * first.index() as u32;
        let value = match context.known_value(first.expr()) {
            Some(value) => Value::Concrete((value >> low) & width.mask()),
            None if context.pool().width(first.expr()) == width => Value::Symbolic(first.expr()),
            None => {
                let part = context.pool().extract(first.expr(), low, width);
                Value::of(context.pool(), part)
            }
        };
        // What only one strand knows would become a difference between them.
        if let (Value::Concrete(value), None) = (value, &self.journal) {
            self.initialize(address as u64, &value.to_le_bytes()[..bytes]);
        }
        (value, bytes)
    }
}
