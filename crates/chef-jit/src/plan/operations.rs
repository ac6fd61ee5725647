//! Plans the operations of the IR.

use super::values::Value;
use super::{Node, Operand, Planner};
use crate::AccessKind;
use crate::edges::edge_key;
use chef_expr::{CastOp, Width};
use chef_lift::{
    Algebra, Block, Condition, Flags, Inst, LaneOp, Op, Slot, SlotSet, Temp, apply_lanes,
};

const NO_RESULT: Operand = Operand::Constant(0);

impl Planner {
    /// `siblings` are the operations of the same guest instruction.
    pub(super) fn operation(&mut self, block: &Block, siblings: &[Inst], inst: Inst) -> Value {
        let Inst {
            op,
            width,
            operand_width,
        } = inst;
        let of = |this: &Planner, temp: Temp| this.temps[temp.index()];
        let word = |this: &mut Planner, temp: Temp| this.word(this.temps[temp.index()]);
        Value::Word(match op {
            Op::Const => unreachable!("constants come before the first instruction"),
            Op::Get(slot) => return self.get_low(slot, width),
            Op::Put(slot, value) => self.put(slot, width, of(self, value)),
            Op::Load { base, offset } => {
                // One check serves both halves of a read-modify-write.
                let is_written = siblings.iter().any(|other| {
                    matches!(other.op, Op::Store { base: b, offset: o, .. } if (b, o) == (base, offset))
                });
                let kind = match is_written {
                    true => AccessKind::Modify,
                    false => AccessKind::Read,
                };
                let address = self.address(of(self, base), offset, width, kind);
                self.add(Node::Load(width, address), width.bits())
            }
            Op::Store {
                base,
                offset,
                value,
            } => {
                let address = self.address(of(self, base), offset, width, AccessKind::Overwrite);
                let value = word(self, value);
                self.add(Node::Store(width, address, value), 0)
            }
            Op::EscapeIf(condition, _) => {
                let test = self.test(of(self, condition));
                self.add(Node::LeaveIf(test, self.exit), 0)
            }
            Op::LogEdge { from, to, opcode } => {
                let key = edge_key(self, of(self, from), of(self, to));
                let (key, edge) = (self.word(key), [from, to, opcode].map(|t| word(self, t)));
                self.add(Node::LogEdge(key, edge), 0)
            }
            Op::Binary(op, a, b) => {
                return self.binary(op, operand_width, of(self, a), of(self, b));
            }
            Op::Unary(op, a) => return self.unary(op, width, of(self, a)),
            Op::Cast(op, a) => return self.cast(op, operand_width, width, of(self, a)),
            Op::Float(op, a, b) => {
                let [a, b] = [a, b].map(|temp| self.zero_extend(operand_width, of(self, temp)));
                self.slots[Slot::MXCSR.index()] = None;
                self.add(Node::Float(inst.float_call(op, a, b)), width.bits())
            }
            Op::Extract { from, low } => {
                return self.extract(Width::W64, of(self, from), low.into(), width);
            }
            Op::Insert { into, value, low } => {
                let part = (block.insts[value.index()].width, of(self, value));
                return self.insert((width, of(self, into)), part, low.into());
            }
            Op::Select {
                condition,
                then,
                otherwise,
            } => {
                let [condition, then, otherwise] =
                    [condition, then, otherwise].map(|t| of(self, t));
                return self.select(width, condition, then, otherwise);
            }
            Op::DivideWide { high, low, divisor } => {
                let operands = [high, low, divisor].map(|temp| word(self, temp));
                self.add(Node::DivideWide(operands), 64)
            }
            Op::Lanes(op, lane, a, b) => return self.lanes(op, lane, of(self, a), of(self, b)),
            Op::SignBits(a) => {
                let a = word(self, a);
                self.add(Node::SignBits(a), 8)
            }
            Op::Condition(condition) => return self.condition(condition),
            Op::Concrete(a) | Op::UpperBound(a) => return of(self, a),
            Op::IsSymbolic(_) => Operand::Constant(0),
        })
    }

    pub(super) fn get(&mut self, slot: Slot) -> Operand {
        let known = self.slots[slot.index()].unwrap_or_else(|| self.add(Node::Get(slot), 64));
        *self.slots[slot.index()].insert(known)
    }

    fn get_low(&mut self, slot: Slot, width: Width) -> Value {
        let whole = self.get(slot).into();
        self.cast(CastOp::Truncate, Width::W64, width, whole)
    }

    fn put(&mut self, slot: Slot, width: Width, value: Value) -> Operand {
        let whole = match Slot::FLAG_OPERANDS.contains(&slot) {
            true => self.word(value),
            false => self.zero_extend(width, value),
        };
        self.concrete |= SlotSet::of(slot);
        if self.slots[slot.index()].replace(whole) != Some(whole) {
            self.add(Node::Put(slot, whole), 0);
        }
        NO_RESULT
    }

    fn address(&mut self, base: Value, offset: i32, width: Width, kind: AccessKind) -> Operand {
        let base = self.word(base);
        let address = self.sum(base, Operand::Constant(offset as u64));
        self.check(address, width, kind)
    }

    fn condition(&mut self, condition: Condition) -> Value {
        let Some(kind) = self.flag_kind() else {
            return self.add(Node::Condition(condition), 1).into();
        };
        let operand = |index: usize, width| self.get_low(Slot::FLAG_OPERANDS[index], width);
        Flags::load(kind, operand).test(self, condition)
    }

    fn lanes(&mut self, op: LaneOp, lane: Width, a: Value, b: Value) -> Value {
        let opcode = match (op, lane.bytes().ilog2() as u8) {
            (LaneOp::Add, size @ 0..3) => 0xfc + size,
            (LaneOp::Sub, size) => 0xf8 + size,
            (LaneOp::Eq, size @ 0..3) => 0x74 + size,
            (LaneOp::SignedGreater, size @ 0..3) => 0x64 + size,
            (LaneOp::UnsignedMin, 0) => 0xda,
            (LaneOp::UnsignedMax, 0) => 0xde,
            _ => return apply_lanes(self, op, lane, a, b),
        };
        let node = Node::Lanes(opcode, self.word(a), self.word(b));
        self.add(node, 64).into()
    }
}
