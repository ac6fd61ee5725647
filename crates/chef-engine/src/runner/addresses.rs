//! Symbolic addresses. Whether one is wild is a branch of its own, so a fault is found in one
//! step however many addresses are good, and gives one path however many are bad.

use super::{End, Runner};
use chef_expr::{BinOp, Expr, Width};
use chef_linux::Signal;
use chef_vm::Access;

impl Runner {
    pub(super) fn supply_address(
        &mut self,
        base: Expr,
        offset: i32,
        width: Width,
        access: Access,
    ) -> Result<(), End> {
        if self.path.state.finished.is_some() {
            return self.supply_value(base);
        }
        let is_read = access == Access::Read;
        if is_read && self.supply_from_table(base, offset, width) {
            return Ok(());
        }
        let is_merged_store = access == Access::Write && self.has_merged_natively();
        if is_merged_store && self.store_anywhere(base, offset, width) {
            return Ok(());
        }
        if is_read && let Some(value) = self.read_near_start(base, offset, width)? {
            self.process.machine.supply_result(value);
            return Ok(());
        }
        if let Some(is_good) = self.accessibility(base, offset, width, access) {
            if self.resolve(is_good)? == 0 {
                return self.supply_wild_address(base);
            }
            if is_read && self.supply_from_table(base, offset, width) {
                return Ok(());
            }
        }
        self.supply_value(base)
    }

    /// Returns whether a table could answer the read.
    pub(super) fn supply_from_table(&mut self, base: Expr, offset: i32, width: Width) -> bool {
        let Some(value) = self.read_table(base, offset, width) else {
            return false;
        };
        self.process.machine.supply_result(value);
        true
    }

    fn supply_wild_address(&mut self, base: Expr) -> Result<(), End> {
        // Only a handler can tell one wild address from another.
        let value = match self.process.kernel.catches(Signal::SEGV) {
            true => self.concretize(base)?,
            false => self.path.evaluate(base),
        };
        self.process.machine.supply(base, value);
        Ok(())
    }

    /// The condition that the access is allowed; `None` if it plainly is.
    fn accessibility(
        &mut self,
        base: Expr,
        offset: i32,
        width: Width,
        access: Access,
    ) -> Option<Expr> {
        let (memory, pool) = (&self.process.machine.memory, &mut self.path.pool);
        let (range, len) = (
            self.path.state.constraints.range(pool, base),
            width.bytes() as u64,
        );
        let span = (range.high - range.low).saturating_add(len) as usize;
        let lowest = range.low.wrapping_add(offset as u64);
        memory.check(lowest, span, access).err()?;

        let mut is_good = pool.boolean(false);
        for mapped in memory.accessible(access) {
            let shift = (offset as u64).wrapping_sub(mapped.start);
            let distance = pool.binary_constant(BinOp::Add, base, shift);
            let places = mapped.end - mapped.start - (len - 1);
            let inside = pool.binary_constant(BinOp::ULt, distance, places);
            if self.path.state.constraints.decide(pool, inside) != Some(false) {
                is_good = pool.binary(BinOp::Or, is_good, inside);
            }
        }
        Some(is_good)
    }
}
