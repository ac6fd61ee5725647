//! Joining the paths of a native guest makes its cursors into buffers symbolic. To fork on each use
//! of one would undo the join, so stores and output take them as they are.

use super::Runner;
use chef_expr::{Expr, Width};
use chef_vm::{Access, Slot, Value};

/// The most addresses that one store covers.
const MOST_TARGETS: u64 = 1024;

impl Runner {
    pub fn has_merged_natively(&self) -> bool {
        self.path.state.merged_at != 0 && self.is_native()
    }

    /// Whether only a run of its input alone can name the path.
    pub fn has_native_region(&self) -> bool {
        self.path.state.has_region && self.is_native()
    }

    /// Makes the store that waits a choice at each address that it may go to. Returns whether it has.
    pub(in crate::runner) fn store_anywhere(
        &mut self,
        base: Expr,
        offset: i32,
        width: Width,
    ) -> bool {
        let range = self.path.state.constraints.range(&self.path.pool, base);
        let (first, reach) = (
            range.low.wrapping_add(offset as u64),
            range.high - range.low,
        );
        let memory = &self.process.machine.memory;
        let allows = |access| {
            memory
                .check(first, reach as usize + width.bytes(), access)
                .is_ok()
        };
        let is_data = (1..MOST_TARGETS).contains(&(reach / range.stride))
            && reach < MOST_TARGETS << 6
            && allows(Access::Write)
            && allows(Access::Read)
            && !allows(Access::Execute);
        let Some(value) = self.process.machine.waiting_store().filter(|_| is_data) else {
            return false;
        };
        let value = value.to_expr(&mut self.path.pool, width);
        for target in (range.low..=range.high).step_by(range.stride as usize) {
            let (is_here, address) = (
                self.equals(base, target),
                target.wrapping_add(offset as u64),
            );
            let memory = &mut self.process.machine.memory;
            let old = memory.load_value(&mut self.path, address, width);
            let pool = &mut self.path.pool;
            let old = old.expect("it is readable").to_expr(pool, width);
            let new = pool.ite(is_here, value, old);
            (memory.store_value(address, width, Value::of(pool, new))).expect("it is writable");
        }
        self.process.machine.supply_result(Value::Concrete(0));
        true
    }

    /// Completes the system call at hand if it only writes to the console, which the guest cannot read
    /// back. A test's own output comes from a run of its input. Returns whether it has.
    pub(in crate::runner) fn swallow_output(&mut self) -> bool {
        let machine = &self.process.machine;
        let [Ok(number), Ok(fd), Ok(buffer)] =
            [Slot::RAX, Slot::RDI, Slot::RSI].map(|slot| machine.cpu.concrete(slot))
        else {
            return false;
        };
        let len = machine.cpu.get(Slot::RDX);
        let most = match len {
            Value::Concrete(len) => len,
            Value::Symbolic(len) => self.path.state.constraints.range(&self.path.pool, len).high,
        };
        let is_output = number == libc::SYS_write as u64
            && self.is_native()
            && self.process.kernel.swallows_output(fd as i32, most)
            && machine
                .memory
                .check(buffer, most as usize, Access::Read)
                .is_ok();
        if is_output {
            self.process.complete_syscall(len);
        }
        is_output
    }
}
