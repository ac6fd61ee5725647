//! Reads at a symbolic address. Where the address has few values, the result is an expression over
//! what they hold, and nothing forks.

use super::Runner;
use chef_expr::{BinOp, Expr, Support, Var, Width};
use chef_vm::Value;

/// The most addresses that one table covers.
const LARGEST_TABLE: u64 = 4096;
/// The most addresses that are covered where some hold symbolic values.
const LONGEST_CHOICE: usize = 32;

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
        let (groups, domain) = (
            self.path.pool.partition(base),
            self.path.state.constraints.domain(var),
        );
        let mut feasible = Vec::with_capacity(groups.len());
        for &(address, bytes) in groups.iter() {
            if !(bytes & domain).is_empty() {
                feasible.push((address, self.entry(address, offset, width)?));
            }
        }
        if let Some(result) = self.without_table(base, &feasible, width) {
            return result;
        }
        let mut values = [0; 256];
        for &(address, bytes) in groups.iter() {
            let value = self
                .process
                .machine
                .memory
                .peek(address.wrapping_add(offset as u64), width);
            bytes
                .iter()
                .for_each(|byte| values[usize::from(byte)] = value);
        }
        let index = self.path.pool.var(var);
        let table = self.path.pool.table(width, &values, index);
        Some(Value::of(&self.path.pool, table))
    }

    fn read_by_range(&mut self, base: Expr, offset: i32, width: Width) -> Option<Value> {
        let range = self.path.state.constraints.range(&self.path.pool, base);
        let stride = range.stride;
        if (range.high - range.low) / stride >= LARGEST_TABLE {
            return None;
        }
        let addresses = (range.low..=range.high).step_by(stride as usize);
        let entries: Option<Vec<_>> = addresses
            .map(|address| Some((address, self.entry(address, offset, width)?)))
            .collect();
        let entries = entries?;
        if let Some(result) = self.without_table(base, &entries, width) {
            return result;
        }
        let memory = &self.process.machine.memory;
        let values: Vec<_> = entries
            .iter()
            .map(|entry| memory.peek(entry.0.wrapping_add(offset as u64), width))
            .collect();
        let pool = &mut self.path.pool;
        let [low, stride] = [range.low, stride].map(|value| pool.constant(Width::W64, value));
        let distance = pool.binary(BinOp::Sub, base, low);
        let index = pool.binary(BinOp::UDiv, distance, stride);
        let table = pool.table(width, &values, index);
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
