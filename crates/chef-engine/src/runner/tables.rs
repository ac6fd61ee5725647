//! Reads at a symbolic address. Where the address has few values, the result is an expression over
//! what they hold, and nothing forks.

use super::Runner;
use chef_expr::{BinOp, ByteSet, Expr, Pool, Range, Support, Var, Width};
use chef_vm::Value;
use rustc_hash::FxHashMap;

/// The most addresses that one table covers in memory of any kind.
const LARGEST_TABLE: u64 = 4096;
/// The most addresses that are covered where some hold symbolic values.
const LONGEST_CHOICE: usize = 32;
const MOST_KEPT_TABLES: usize = 4096;

/// A read at an address that depends on one byte.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct ByteRead {
    base: Expr,
    offset: i32,
    width: Width,
    is_ascii: bool,
}

pub(super) struct KeptTable {
    /// The addresses that it was made from, with what they held.
    entries: Vec<(u64, u64)>,
    table: Expr,
}

pub(super) type KeptTables = FxHashMap<ByteRead, KeptTable>;

/// The entry of `values` that has the place of `base` in `range`.
pub(super) fn table_over(
    pool: &mut Pool,
    base: Expr,
    range: Range,
    width: Width,
    values: &[u64],
) -> Expr {
    let [low, stride] = [range.low, range.stride].map(|value| pool.constant(Width::W64, value));
    let distance = pool.binary(BinOp::Sub, base, low);
    let index = pool.binary(BinOp::UDiv, distance, stride);
    pool.table(width, values, index)
}

fn number_of(entry: &(u64, Value)) -> u64 {
    match entry.1 {
        Value::Concrete(number) => number,
        Value::Symbolic(_) => unreachable!("a table is made of concrete entries"),
    }
}

impl Runner {
    /// `None` if the read must fork on its address instead.
    pub(super) fn read_table(&mut self, base: Expr, offset: i32, width: Width) -> Option<Value> {
        match self.path.pool.support(base) {
            Support::One(var) => self.read_by_byte(var, base, offset, width),
            _ => self.read_by_range(base, offset, width),
        }
    }

    fn entry(&mut self, base: u64, offset: i32, width: Width) -> Option<Value> {
        self.process
            .machine
            .memory
            .load_value(&mut self.path, base.wrapping_add(offset as u64), width)
            .ok()
    }

    /// Makes a table over the byte itself. It is filled in beyond the byte's present value set, so
    /// that other paths get the same expression and share what is known about it.
    fn read_by_byte(&mut self, var: Var, base: Expr, offset: i32, width: Width) -> Option<Value> {
        let domain = self.path.state.constraints.domain(var);
        let read = ByteRead {
            base,
            offset,
            width,
            is_ascii: domain.last()?.is_ascii(),
        };
        if let Some(table) = self.unchanged_table(read) {
            let pool = &self.path.pool;
            let value = pool
                .as_constant(table)
                .or_else(|| pool.value_over(table, domain));
            let has_one_address = value.is_some() && pool.value_over(base, domain).is_some();
            return (!has_one_address)
                .then(|| value.map_or(Value::Symbolic(table), Value::Concrete));
        }

        let groups = self.path.pool.partition(base);
        let mut feasible = Vec::with_capacity(groups.len());
        for &(address, bytes) in groups.iter() {
            if !(bytes & domain).is_empty() {
                feasible.push((address, self.entry(address, offset, width)?));
            }
        }
        let answer = self.without_table(base, &feasible, width);
        answer.unwrap_or_else(|| {
            let table = self.make_table(var, read, &groups, &feasible);
            Some(Value::of(&self.path.pool, table))
        })
    }

    /// `feasible` is in the order of `groups`. Within a region, it has numbers that memory lacks.
    fn make_table(
        &mut self,
        var: Var,
        read: ByteRead,
        groups: &[(u64, ByteSet)],
        feasible: &[(u64, Value)],
    ) -> Expr {
        let mut feasible = feasible.iter().peekable();
        // What lies past a table for ASCII would differ from path to path.
        let covered = ByteSet::from_fn(|byte| byte.is_ascii() || !read.is_ascii);
        let (mut values, mut entries) = ([0; 256], Vec::new());
        for &(base, bytes) in groups {
            let address = base.wrapping_add(read.offset as u64);
            let value = match feasible.next_if(|entry| entry.0 == base) {
                Some(entry) => number_of(entry),
                None if (bytes & covered).is_empty() => continue,
                None => self.process.machine.memory.peek(address, read.width),
            };
            (bytes.iter()).for_each(|byte| values[usize::from(byte)] = value);
            entries.push((address, value));
        }
        let index = self.path.pool.var(var);
        let table = self.path.pool.table(read.width, &values, index);
        if let Some(tables) = &mut self.tables {
            if tables.len() >= MOST_KEPT_TABLES {
                tables.clear();
            }
            tables.insert(read, KeptTable { entries, table });
        }
        table
    }

    fn unchanged_table(&self, read: ByteRead) -> Option<Expr> {
        let (kept, memory) = (
            self.tables.as_ref()?.get(&read)?,
            &self.process.machine.memory,
        );
        let mut entries = kept.entries.iter();
        (entries.all(|&(address, value)| memory.load_fast(address, read.width) == Some(value)))
            .then_some(kept.table)
    }

    fn read_by_range(&mut self, base: Expr, offset: i32, width: Width) -> Option<Value> {
        let range = self.path.state.constraints.range(&self.path.pool, base);
        let stride = range.stride;
        if (range.high - range.low) / stride >= LARGEST_TABLE {
            return self.read_large_table(base, offset, width, range);
        }
        let addresses = (range.low..=range.high).step_by(stride as usize);
        let entries: Option<Vec<_>> = addresses
            .map(|address| Some((address, self.entry(address, offset, width)?)))
            .collect();
        let entries = entries?;
        if let Some(result) = self.without_table(base, &entries, width) {
            return result;
        }
        let values = Vec::from_iter(entries.iter().map(number_of));
        let pool = &mut self.path.pool;
        let table = table_over(pool, base, range, width, &values);
        Some(Value::of(pool, table))
    }

    /// The answer where no table is called for: the entries are all alike, or some are symbolic.
    fn without_table(
        &mut self,
        base: Expr,
        entries: &[(u64, Value)],
        width: Width,
    ) -> Option<Option<Value>> {
        let (&(_, last), others) = entries.split_last()?;
        if others.is_empty() {
            // Resolving the address makes it concrete for later accesses too, and cannot fork.
            return Some(None);
        }
        if others.iter().all(|entry| entry.1 == last) {
            return Some(Some(last));
        }
        if entries
            .iter()
            .all(|entry| matches!(entry.1, Value::Concrete(_)))
        {
            return None;
        }
        Some((entries.len() <= LONGEST_CHOICE).then(|| {
            let mut choice = last.to_expr(&mut self.path.pool, width);
            for &(address, value) in others {
                let (here, value) = (
                    self.equals(base, address),
                    value.to_expr(&mut self.path.pool, width),
                );
                choice = self.path.pool.ite(here, value, choice);
            }
            Value::of(&self.path.pool, choice)
        }))
    }
}
