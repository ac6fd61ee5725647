//! Guest memory accesses: a bounds check, a look at the shadow, and then the host access.

use super::Emitter;
use super::allocator::immediate;
use crate::abi::{ORIGIN, argument_place, workspace_field};
use crate::assembler::{Arithmetic, Code, Place, Shift};
use crate::detour::{Detour, Exit, Span};
use crate::edges::INDEX_BITS;
use crate::plan::{Id, Operand};
use crate::space::{GRANULES, Workspace, shadow_end};
use crate::{ADDRESS_LIMIT, AccessKind, GRANULE_BYTES};
use chef_expr::Width;
use std::mem::offset_of;

const W64: Width = Width::W64;
const GRANULE_BITS: u32 = GRANULE_BYTES.ilog2();

/// The first granule of a span, from that of its base, and how many to look at. `misalignment` is
/// the most that the base can lie past the start of its granule.
fn window(span: Span, misalignment: i32) -> (i32, u8) {
    let first = span.offset >> GRANULE_BITS;
    let last = (span.offset + i32::from(span.len) - 1 + misalignment) >> GRANULE_BITS;
    (first, ((last - first + 1) as u8).next_power_of_two())
}

impl Emitter<'_> {
    pub(super) fn check(&mut self, base: Operand, granule: Option<Id>, span: Span, exit: Exit) {
        let (slow, end) = (
            self.out.cold.position(),
            shadow_end(span.kind != AccessKind::Read),
        );
        let (shadow, granules, skew) = match base {
            Operand::Constant(ADDRESS_LIMIT..) => return self.leave(exit),
            Operand::Constant(address) => {
                let (first, granules) = window(span, 0);
                let from_end = (address >> GRANULE_BITS) as i32 - GRANULES as i32;
                let shadow = match from_end.checked_add(end + first) {
                    Some(displacement) => Place::at(ORIGIN, displacement),
                    None => {
                        let index = self.register(Operand::Constant(from_end as u64));
                        Place::indexed(ORIGIN, index, 0, end + first)
                    }
                };
                let Place::Memory { displacement, .. } = argument_place(0) else {
                    unreachable!("arguments are in memory");
                };
                for (half, bits) in [(0, address), (4, address >> 32)] {
                    let place = Place::at(ORIGIN, displacement + half);
                    self.out.cold.store_constant(Width::W32, place, bits as i32);
                }
                (shadow, granules, 0)
            }
            Operand::Sum(id, _) => {
                let (register, skew) = self.holder(id, 0);
                let index = match granule {
                    Some(granule) => self.holder(granule, 0).0,
                    None => {
                        let index = self.scratch();
                        self.load_into(index, base);
                        let hot = &mut self.out.hot;
                        hot.shift(Shift::Right, W64, index, Some(GRANULE_BITS as u8));
                        hot.arithmetic_constant(
                            Arithmetic::Sub,
                            W64,
                            index.into(),
                            GRANULES as i32,
                        );
                        hot.jump_if(Code::BELOW.negated(), slow);
                        self.define(index)
                    }
                };
                self.pass_argument(0, register);
                let (first, granules) = window(span, GRANULE_BYTES as i32 - 1);
                (
                    Place::indexed(ORIGIN, index, 0, end + first),
                    granules,
                    skew,
                )
            }
        };
        let width = Width::new(8 * u32::from(granules));
        (self.out.hot).arithmetic_constant(Arithmetic::Compare, width, shadow, -1);
        self.out.hot.jump_if(Code::EQUAL.negated(), slow);
        let detour = Detour::Access {
            span,
            skew,
            granules,
            exit,
        };
        self.take_detour(detour, None);
    }

    fn data(&mut self, address: Operand) -> Place {
        if let Some(displacement) = immediate(address, W64) {
            return Place::at(ORIGIN, displacement);
        }
        let (base, offset) = self.base_and_offset(address);
        Place::indexed(ORIGIN, base, 0, offset)
    }

    pub(super) fn load(&mut self, width: Width, address: Operand) {
        let (source, result) = (self.data(address), self.result());
        self.out.hot.load(width, result, source);
    }

    pub(super) fn store(&mut self, width: Width, address: Operand, value: Operand) {
        let target = self.data(address);
        match immediate(value, width) {
            Some(value) => self.out.hot.store_constant(width, target, value),
            None => {
                let value = self.register(value);
                self.out.hot.store(width, target, value);
            }
        }
    }

    /// Looks the edge up among the recent ones, and notes it if it is not there.
    pub(super) fn log_edge(&mut self, key: Operand, edge: [Operand; 3]) {
        let (key, entry) = (self.register(key), self.scratch());
        let hot = &mut self.out.hot;
        hot.load(W64, entry, key);
        hot.shift(Shift::Right, W64, entry, Some(64 - INDEX_BITS as u8));
        hot.shift(Shift::Left, Width::W32, entry, Some(3));
        let log = workspace_field(offset_of!(Workspace, edges));
        hot.arithmetic(Arithmetic::Add, W64, entry, log);
        hot.arithmetic(Arithmetic::Compare, W64, key, Place::at(entry, 0));
        hot.jump_if(Code::EQUAL.negated(), self.out.cold.position());
        for (index, operand) in edge.into_iter().enumerate() {
            // `entry` is free, and loading it changes nothing else.
            std::mem::swap(&mut self.out.hot, &mut self.out.cold);
            self.load_into(entry, operand);
            self.forget(entry);
            std::mem::swap(&mut self.out.hot, &mut self.out.cold);
            self.pass_argument(index, entry);
        }
        self.take_detour(Detour::NoteEdge, None);
    }
}
