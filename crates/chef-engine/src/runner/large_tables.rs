//! Reads from constant tables of many thousand entries, such as the second level of Unicode's.
//! Making such an expression costs more than a whole path, so it is kept.

use super::{End, Runner};
use chef_expr::{BinOp, Expr, Range, Width};
use chef_vm::{Access, Memory, Value};
use rustc_hash::FxHashMap;

/// The most memory that one table covers.
const LONGEST_SPAN: u64 = 256 << 10;
/// How far a table is taken to reach if its index has no useful bound.
const NEAR: u64 = 96 << 10;
const MOST_KEPT_BYTES: usize = 8 << 20;

/// The entries that a read can reach.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Span {
    first: u64,
    len: usize,
    stride: u64,
    width: Width,
}

#[derive(Default)]
struct KeptSpan {
    /// Another path may have mapped something else there.
    content: Vec<u8>,
    /// The result for each base and offset.
    reads: FxHashMap<(Expr, i32), Expr>,
}

#[derive(Default)]
pub(super) struct LargeTables {
    spans: FxHashMap<Span, KeptSpan>,
    bytes: usize,
}

impl LargeTables {
    /// What is known of a span that now holds `content`.
    fn of(&mut self, span: Span, content: Vec<u8>) -> &mut KeptSpan {
        if self.bytes > MOST_KEPT_BYTES {
            *self = LargeTables::default();
        }
        let kept = self.spans.entry(span).or_default();
        if kept.content != content {
            self.bytes += content.len();
            kept.content = content;
            kept.reads.clear();
        }
        kept
    }
}

impl Runner {
    /// For an address that may lie far beyond the constant table that it starts in, as far as
    /// intervals can tell: one whose index is a difference, say. Forks on whether it is near.
    pub(super) fn read_near_start(
        &mut self,
        base: Expr,
        offset: i32,
        width: Width,
    ) -> Result<Option<Value>, End> {
        let mut range = self.path.state.constraints.range(&self.path.pool, base);
        let (first, len) = (range.low.wrapping_add(offset as u64), NEAR as usize + 8);
        if self.large_tables.is_none()
            || range.high - range.low < LONGEST_SPAN
            || range.stride > NEAR
            || !is_constant(&self.process.machine.memory, first, len)
        {
            return Ok(None);
        }
        range.high = range.low + NEAR / range.stride * range.stride;
        let is_near = (self.path.pool).binary_constant(BinOp::ULt, base, range.high + 1);
        Ok(match self.resolve(is_near)? {
            0 => None,
            _ => self.read_large_table(base, offset, width, range),
        })
    }

    /// `None` unless all that `base` can reach is concrete and read-only. A wide range of writable
    /// memory is seldom a table, and more often a heap whose contents differ on every path.
    pub(super) fn read_large_table(
        &mut self,
        base: Expr,
        offset: i32,
        width: Width,
        range: Range,
    ) -> Option<Value> {
        let (tables, memory) = (self.large_tables.as_mut()?, &self.process.machine.memory);
        let reach = Some(range.high - range.low).filter(|&reach| reach < LONGEST_SPAN)?;
        let span = Span {
            first: range.low.wrapping_add(offset as u64),
            len: reach as usize + width.bytes(),
            stride: range.stride,
            width,
        };
        if !is_constant(memory, span.first, span.len) {
            return None;
        }
        let mut content = vec![0; span.len];
        memory.read(span.first, &mut content).ok()?;

        let pool = &mut self.path.pool;
        let reads = &mut tables.of(span, content).reads;
        let table = *reads.entry((base, offset)).or_insert_with(|| {
            let addresses = (span.first..=span.first + reach).step_by(span.stride as usize);
            let values = Vec::from_iter(addresses.map(|address| memory.peek(address, width)));
            super::tables::table_over(pool, base, range, width, &values)
        });
        Some(Value::of(pool, table))
    }
}

/// Whether all of the bytes can be read, and none written.
fn is_constant(memory: &Memory, first: u64, len: usize) -> bool {
    let overlaps = |start, end| start < first + len as u64 && first < end;
    memory.check(first, len, Access::Read).is_ok()
        && !(memory.accessible(Access::Write).iter()).any(|each| overlaps(each.start, each.end))
}
