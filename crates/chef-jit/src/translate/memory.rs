//! Guest memory accesses: a bounds check, a look at the shadow, and then the host access.

use super::Translator;
use crate::abi::Link;
use crate::operators::int_type;
use crate::{ADDRESS_LIMIT, SHADOW_GUARD};
use chef_expr::Width;
use chef_lift::Algebra;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, InstructionData, MemFlagsData, Opcode, Value};
use std::mem::offset_of;

const UNALIGNED: MemFlagsData = MemFlagsData::new().with_notrap();
const DATA: usize = 1;
const READABLE: usize = 2;
const WRITABLE: usize = 3;

/// The shadows do not change while compiled code runs, so each check is made once.
#[derive(Clone, Default)]
pub(super) struct CheckedAccesses {
    in_bounds: Vec<Value>,
    /// With whether the check was for writing.
    fast: Vec<(Location, Width, bool)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Location {
    base: Value,
    offset: i32,
}

impl Translator<'_, '_> {
    pub(super) fn as_constant(&self, value: Value) -> Option<u64> {
        let dfg = &self.emit.0.func.dfg;
        match dfg.insts[dfg.value_def(value).inst()?] {
            InstructionData::UnaryImm {
                opcode: Opcode::Iconst,
                imm,
            } => Some(imm.bits() as u64),
            _ => None,
        }
    }

    /// `base + constant`, counted from the value that `base` was itself counted from, so that a run
    /// of pushes shares one base.
    pub(super) fn add_constant(&mut self, base: Value, constant: i64) -> Value {
        let (root, offset) = self.offsets.get(&base).copied().unwrap_or((base, 0));
        let offset = offset.wrapping_add(constant);
        let sum = self.ins().iadd_imm_s(root, offset);
        self.offsets.insert(sum, (root, offset));
        sum
    }

    /// Leaves unless the access is fast.
    pub(super) fn check(
        &mut self,
        base: Value,
        offset: i32,
        width: Width,
        write: bool,
    ) -> Location {
        let location = match self.offsets.get(&base) {
            Some(&(root, distance)) if distance.unsigned_abs() < SHADOW_GUARD as u64 / 2 => {
                Location {
                    base: root,
                    offset: offset + distance as i32,
                }
            }
            _ => Location { base, offset },
        };
        assert!((location.offset.unsigned_abs() as usize) < SHADOW_GUARD - width.bytes());
        let covers = |&(known, known_width, writable): &(Location, Width, bool)| {
            known == location && known_width >= width && (writable || !write)
        };
        if self.trail.accesses.fast.iter().any(covers) {
            return location;
        }
        self.check_bounds(location.base);
        let shadow = self.host_load(if write { WRITABLE } else { READABLE }, location, width);
        let all_fast = self.emit.constant(width, u64::MAX);
        let slow = self.ins().icmp(IntCC::NotEqual, shadow, all_fast);
        self.leave_if(slow);
        self.trail.accesses.fast.push((location, width, write));
        location
    }

    fn check_bounds(&mut self, base: Value) {
        if self
            .as_constant(base)
            .is_some_and(|address| address < ADDRESS_LIMIT)
            || self.trail.accesses.in_bounds.contains(&base)
        {
            return;
        }
        let limit = self.link(offset_of!(Link, address_limit));
        let wild = self
            .ins()
            .icmp(IntCC::UnsignedGreaterThanOrEqual, base, limit);
        self.leave_if(wild);
        self.trail.accesses.in_bounds.push(base);
    }

    fn host_address(&mut self, array: usize, location: Location) -> Value {
        let start = self.arguments[array];
        self.ins().iadd(start, location.base)
    }

    fn host_load(&mut self, array: usize, location: Location, width: Width) -> Value {
        let address = self.host_address(array, location);
        self.ins()
            .load(int_type(width), UNALIGNED, address, location.offset)
    }

    pub(super) fn load(&mut self, location: Location, width: Width) -> Value {
        self.host_load(DATA, location, width)
    }

    pub(super) fn store(&mut self, location: Location, value: Value) {
        let address = self.host_address(DATA, location);
        self.ins().store(UNALIGNED, value, address, location.offset);
    }
}
