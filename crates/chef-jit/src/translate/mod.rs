//! Turns a region into a Cranelift function: its control flow and its ways out.

mod edges;
mod float;
mod memory;
mod operations;

use crate::abi::{COUNT_SHIFT, Link, NOT_COMPILED};
use crate::compiler::{REGION_ARGUMENTS, signature};
use crate::operators::Emitter;
use crate::region::compiled_instructions;
use crate::{ADDRESS_LIMIT, Region, Registers};
use chef_expr::{UnOp, Width};
use chef_lift::{Algebra, Block, Op, Slot, SlotSet, Temp, Terminator};
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, BlockArg, InstBuilder, MemFlagsData, Value, types::I64};
use cranelift_codegen::isa::CallConv;
use memory::CheckedAccesses;
use rustc_hash::FxHashMap;
use std::mem::offset_of;

const TRUSTED: MemFlagsData = MemFlagsData::trusted();
const FUEL: usize = offset_of!(Link, fuel);

/// What is known on the way from the region's entry to the current point.
#[derive(Clone)]
struct Trail {
    /// Slots whose whole content is in a host value.
    slots: [Option<(Width, Value)>; Slot::COUNT],
    /// The encoded kind of the flags, if they were set on the way and their operands are in `slots`.
    flag_kind: Option<u64>,
    /// See `inline_float_veto`.
    float_veto: Option<Value>,
    concrete: SlotSet,
    accesses: CheckedAccesses,
    /// Instructions done since fuel was last taken.
    instructions: u64,
}

struct Translator<'f, 'r> {
    emit: Emitter<'f>,
    region: &'r Region<'r>,
    arguments: [Value; REGION_ARGUMENTS],
    head: ir::Block,
    /// Returns its parameter.
    leave: ir::Block,
    /// The guest instruction being translated.
    address: u64,
    trail: Trail,
    /// Values that are another plus a constant.
    offsets: FxHashMap<Value, (Value, i64)>,
}

pub(crate) fn translate(cursor: FuncCursor, arguments: &[Value], region: &Region) {
    let (head, leave) = (cursor.func.dfg.make_block(), cursor.func.dfg.make_block());
    let result = cursor.func.dfg.append_block_param(leave, I64);
    let mut translator = Translator {
        emit: Emitter(cursor),
        region,
        arguments: arguments.try_into().expect("a region's arguments"),
        head,
        leave,
        address: region.block(0).start(),
        trail: Trail {
            slots: [None; Slot::COUNT],
            flag_kind: None,
            float_veto: None,
            concrete: SlotSet::EMPTY,
            accesses: CheckedAccesses::default(),
            instructions: 0,
        },
        offsets: FxHashMap::default(),
    };
    translator.ins().jump(head, &[]);
    translator.emit.0.insert_block(head);
    let fuel = translator.link(FUEL);
    let longest = region.longest_path() as i64;
    let too_little = translator
        .ins()
        .icmp_imm_u(IntCC::UnsignedLessThan, fuel, longest);
    translator.leave_if(too_little);
    translator.node(0);
    translator.emit.0.insert_block(leave);
    translator.emit.0.func.layout.set_cold(leave);
    translator.ins().return_(&[result]);
}

impl Translator<'_, '_> {
    fn ins(&mut self) -> impl InstBuilder<'_> {
        self.emit.0.ins()
    }

    fn word(&mut self, value: u64) -> Value {
        self.emit.constant(Width::W64, value)
    }

    fn register_field(&mut self, offset: usize) -> Value {
        let registers = self.arguments[0];
        self.ins().load(I64, TRUSTED, registers, offset as i32)
    }

    fn link(&mut self, field: usize) -> Value {
        self.register_field(offset_of!(Registers, link) + field)
    }

    fn set_link(&mut self, field: usize, value: Value) {
        let registers = self.arguments[0];
        self.ins().store(
            TRUSTED,
            value,
            registers,
            (offset_of!(Registers, link) + field) as i32,
        );
    }

    /// Hands the current instruction to the interpreter if `condition` is nonzero.
    fn leave_if(&mut self, condition: Value) {
        let (out, next) = (
            self.emit.0.func.dfg.make_block(),
            self.emit.0.func.dfg.make_block(),
        );
        self.ins().brif(condition, out, &[], next, &[]);
        self.emit.0.insert_block(out);
        self.emit.0.func.layout.set_cold(out);
        self.leave();
        self.emit.0.insert_block(next);
    }

    fn leave(&mut self) {
        let (result, leave) = (
            self.word(self.trail.instructions << COUNT_SHIFT | self.address),
            self.leave,
        );
        self.ins().jump(leave, &[BlockArg::Value(result)]);
    }

    fn node(&mut self, node: usize) {
        let block = self.region.block(node);
        self.address = block.start();
        self.require_concrete(block.touched);
        let temps = self.body(block);
        match block.terminator {
            Terminator::Jump(target) => self.jump(node, target),
            Terminator::Indirect(target) => self.jump_indirect(temps[target.index()]),
            Terminator::Branch { condition, target } => {
                let (condition, mut sides) =
                    without_negation(block, condition, [target, block.end]);
                let mut labels = sides.map(|_| self.emit.0.func.dfg.make_block());
                self.ins()
                    .brif(temps[condition.index()], labels[0], &[], labels[1], &[]);
                if self.region.child(node, sides[0]).is_none() {
                    sides.reverse();
                    labels.reverse();
                }
                let trail = self.trail.clone();
                self.emit.0.insert_block(labels[0]);
                self.jump(node, sides[0]);
                self.trail = trail;
                self.emit.0.insert_block(labels[1]);
                self.jump(node, sides[1]);
            }
            Terminator::Service(_) | Terminator::Escape(_) => {
                self.address = block.markers[compiled_instructions(block)].address;
                self.leave();
            }
        }
    }

    fn require_concrete(&mut self, slots: SlotSet) {
        let unchecked = slots & !self.trail.concrete;
        if !unchecked.is_empty() {
            let (symbolic, mask) = (
                self.register_field(offset_of!(Registers, symbolic)),
                self.word(unchecked.0),
            );
            let clash = self.ins().band(symbolic, mask);
            self.leave_if(clash);
            self.trail.concrete |= unchecked;
        }
    }

    fn jump(&mut self, node: usize, target: u64) {
        if let Some(child) = self.region.child(node, target) {
            return self.node(child);
        }
        if target == self.region.block(0).start() {
            self.take_fuel();
            let head = self.head;
            self.ins().jump(head, &[]);
            return;
        }
        let address = self.word(target);
        if target < ADDRESS_LIMIT {
            self.depart(address);
            self.chain(address);
        } else {
            self.jump_indirect(address);
        }
    }

    fn jump_indirect(&mut self, target: Value) {
        self.depart(target);
        let limit = self.link(offset_of!(Link, address_limit));
        let in_range = self.ins().icmp(IntCC::UnsignedLessThan, target, limit);
        let (next, wild) = (
            self.emit.0.func.dfg.make_block(),
            self.emit.0.func.dfg.make_block(),
        );
        self.ins().brif(in_range, next, &[], wild, &[]);
        self.emit.0.insert_block(wild);
        self.emit.0.func.layout.set_cold(wild);
        let (result, leave) = (self.word(NOT_COMPILED), self.leave);
        self.ins().jump(leave, &[BlockArg::Value(result)]);
        self.emit.0.insert_block(next);
        self.chain(target);
    }

    fn take_fuel(&mut self) {
        let (fuel, spent) = (self.link(FUEL), self.word(self.trail.instructions));
        let rest = self.ins().isub(fuel, spent);
        self.set_link(FUEL, rest);
    }

    fn depart(&mut self, target: Value) {
        self.take_fuel();
        self.set_link(offset_of!(Link, target), target);
    }

    /// Jumps to the region at `target`, which is below the address limit, or to the stand-in.
    fn chain(&mut self, target: Value) {
        let entries = self.link(offset_of!(Link, entries));
        let scaled = self.ins().ishl_imm_u(target, 2);
        let entry = self.ins().iadd(entries, scaled);
        let offset = self.ins().uload32(TRUSTED, entry, 0);
        let code = self.link(offset_of!(Link, code));
        let (callee, arguments) = (self.ins().iadd(offset, code), self.arguments);
        let region = self
            .emit
            .0
            .func
            .import_signature(signature(CallConv::Tail, REGION_ARGUMENTS));
        self.ins().return_call_indirect(region, callee, &arguments);
    }
}

/// Swaps the sides instead of negating, so that the comparison fuses with the host's branch.
fn without_negation(
    block: &Block,
    condition: Temp,
    [then, otherwise]: [u64; 2],
) -> (Temp, [u64; 2]) {
    match block.insts[condition.index()].op {
        Op::Unary(UnOp::Not, inner) => (inner, [otherwise, then]),
        _ => (condition, [then, otherwise]),
    }
}
