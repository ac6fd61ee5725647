//! Translates the operations of one block.

use super::{TRUSTED, Translator};
use crate::Registers;
use crate::abi::Link;
use crate::compiler::signature;
use crate::region::compiled_instructions;
use chef_expr::{BinOp, UnOp, Width};
use chef_lift::{Algebra, Block, Condition, Flags, Inst, Op, Slot, Temp};
use cranelift_codegen::cursor::Cursor;
use cranelift_codegen::ir::{BlockArg, InstBuilder, Value, types::I64};
use cranelift_codegen::isa::CallConv;
use std::mem::offset_of;

fn slot_offset(slot: Slot) -> usize {
    offset_of!(Registers, slots) + 8 * slot.index()
}

impl Translator<'_, '_> {
    /// Returns the value of each temp.
    pub(super) fn body(&mut self, block: &Block) -> Vec<Value> {
        let constants = block.constants.iter().zip(&block.insts);
        let mut temps: Vec<_> = constants
            .map(|(&value, inst)| self.emit.constant(inst.width, value))
            .collect();
        for index in 0..compiled_instructions(block) {
            let end = block
                .markers
                .get(index + 1)
                .map_or(block.insts.len(), |next| next.first_inst);
            let insts = &block.insts[block.markers[index].first_inst..end];
            self.address = block.markers[index].address;
            for &inst in insts {
                let value = self.operation(block, insts, inst, &temps);
                // An operation with no result fills its place with any value.
                temps.push(value.unwrap_or(self.arguments[0]));
            }
            self.trail.instructions += 1;
        }
        temps
    }

    fn operation(
        &mut self,
        block: &Block,
        siblings: &[Inst],
        inst: Inst,
        temps: &[Value],
    ) -> Option<Value> {
        let Inst {
            op,
            width,
            operand_width,
        } = inst;
        let of = |temp: Temp| temps[temp.index()];
        let result = match op {
            Op::Const => unreachable!("constants come before the first instruction"),
            Op::Get(slot) => self.get(slot, width),
            Op::Put(slot, value) => {
                self.put(slot, width, of(value));
                return None;
            }
            Op::Load { base, offset } => {
                // One check serves both halves of a read-modify-write.
                let written = siblings.iter().any(|other| {
                    matches!(other.op, Op::Store { base: b, offset: o, .. } if (b, o) == (base, offset))
                });
                let location = self.check(of(base), offset, width, written);
                self.load(location, width)
            }
            Op::Store {
                base,
                offset,
                value,
            } => {
                let location = self.check(of(base), offset, width, true);
                self.store(location, of(value));
                return None;
            }
            Op::EscapeIf(condition, _) => {
                self.leave_if(of(condition));
                return None;
            }
            Op::LogEdge { from, to, opcode } => {
                self.log_edge(of(from), of(to), of(opcode));
                return None;
            }
            Op::Binary(op, a, b) => self.binary(op, operand_width, of(a), of(b)),
            Op::Unary(op, a) => self.emit.unary(op, width, of(a)),
            Op::Cast(op, a) => self.emit.cast(op, operand_width, width, of(a)),
            Op::Float(op, a, b) => self.float(inst.float_call(op, of(a), of(b))),
            Op::Extract { from, low } => {
                self.emit
                    .extract(operand_width, of(from), low.into(), width)
            }
            Op::Insert { into, value, low } => {
                let value_width = block.insts[value.index()].width;
                self.emit
                    .insert((width, of(into)), (value_width, of(value)), low.into())
            }
            Op::Select {
                condition,
                then,
                otherwise,
            } => match block.insts[condition.index()].op {
                Op::Unary(UnOp::Not, inner) => {
                    self.emit.select(width, of(inner), of(otherwise), of(then))
                }
                _ => self
                    .emit
                    .select(width, of(condition), of(then), of(otherwise)),
            },
            Op::DivideWide { high, low, divisor } => {
                self.divide_wide(of(high), of(low), of(divisor))
            }
            Op::Lanes(op, lane, a, b) => self.emit.lanes(op, lane, of(a), of(b)),
            Op::SignBits(a) => self.emit.sign_bits(of(a)),
            Op::Condition(condition) => self.test(condition),
            Op::Concrete(a) | Op::UpperBound(a) => of(a),
            Op::IsSymbolic(_) => self.emit.constant(width, 0),
        };
        Some(result)
    }

    fn binary(&mut self, op: BinOp, width: Width, a: Value, b: Value) -> Value {
        match (op, width, self.as_constant(b)) {
            (BinOp::Add, Width::W64, Some(constant)) => self.add_constant(a, constant as i64),
            (BinOp::Sub, Width::W64, Some(constant)) => {
                self.add_constant(a, constant.wrapping_neg() as i64)
            }
            _ => self.emit.binary(op, width, a, b),
        }
    }

    pub(super) fn get(&mut self, slot: Slot, width: Width) -> Value {
        let known = self.trail.slots[slot.index()];
        let known = known.unwrap_or_else(|| (Width::W64, self.register_field(slot_offset(slot))));
        self.trail.slots[slot.index()] = Some(known);
        self.emit.resize(known.0, width, known.1)
    }

    fn put(&mut self, slot: Slot, width: Width, value: Value) {
        let (whole, registers) = (
            self.emit.resize(width, Width::W64, value),
            self.arguments[0],
        );
        self.ins()
            .store(TRUSTED, whole, registers, slot_offset(slot) as i32);
        self.trail.slots[slot.index()] = Some((Width::W64, whole));
        if slot == Slot::MXCSR {
            self.trail.float_veto = None;
        }
        if slot == Slot::FLAG_KIND {
            self.trail.flag_kind = self.as_constant(value);
        }
    }

    fn test(&mut self, condition: Condition) -> Value {
        if let Some(kind) = self.trail.flag_kind {
            let flags = Flags::load(kind, |index, width| {
                self.get(Slot::FLAG_OPERANDS[index], width)
            });
            return flags.test(&mut self.emit, condition);
        }
        let arguments = [self.arguments[0], self.word(condition as u64)];
        let holds = self.call(offset_of!(Link, test_flags), &arguments);
        self.emit.resize(Width::W64, Width::W8, holds)
    }

    fn divide_wide(&mut self, high: Value, low: Value, divisor: Value) -> Value {
        let [wide, narrow, done] = [(); 3].map(|()| self.emit.0.func.dfg.make_block());
        let quotient = self.emit.0.func.dfg.append_block_param(done, I64);
        self.ins().brif(high, wide, &[], narrow, &[]);
        self.emit.0.insert_block(wide);
        self.emit.0.func.layout.set_cold(wide);
        let result = self.call(offset_of!(Link, divide_wide), &[high, low, divisor]);
        self.ins().jump(done, &[BlockArg::Value(result)]);
        self.emit.0.insert_block(narrow);
        let result = self.ins().udiv(low, divisor);
        self.ins().jump(done, &[BlockArg::Value(result)]);
        self.emit.0.insert_block(done);
        quotient
    }

    pub(super) fn call(&mut self, helper: usize, arguments: &[Value]) -> Value {
        let callee = self.link(helper);
        let signature = self
            .emit
            .0
            .func
            .import_signature(signature(CallConv::SystemV, arguments.len()));
        let call = self.ins().call_indirect(signature, callee, arguments);
        self.emit.0.func.dfg.first_result(call)
    }
}
