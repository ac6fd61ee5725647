//! Operations on concrete values.

use super::Interpreter;
use crate::Edge;
use chef_expr::divide_wide;
use chef_lift::{Block, Inst, Numbers, Op, Temp, apply_lanes, sign_bits};

/// The result of an operation that touches neither registers nor memory, else `None`.
#[inline(always)]
pub(super) fn compute(block: &Block, inst: Inst, of: impl Fn(Temp) -> u64) -> Option<u64> {
    let Inst {
        op,
        width,
        operand_width,
    } = inst;
    Some(match op {
        Op::Binary(op, a, b) => op.apply(operand_width, of(a), of(b)),
        Op::Unary(op, a) => op.apply(width, of(a)),
        Op::Cast(op, a) => op.apply(operand_width, width, of(a)),
        Op::Extract { from, low } => (of(from) >> low) & width.mask(),
        Op::Insert { into, value, low } => {
            of(into) & !(block.insts[value.index()].width.mask() << low) | of(value) << low
        }
        Op::Select {
            condition,
            then,
            otherwise,
        } => of(if of(condition) == 0 { otherwise } else { then }),
        Op::DivideWide { high, low, divisor } => divide_wide(of(high), of(low), of(divisor)),
        Op::Lanes(op, lane, a, b) => apply_lanes(&mut Numbers, op, lane, of(a), of(b)),
        Op::SignBits(a) => sign_bits(&mut Numbers, of(a)),
        Op::Concrete(a) | Op::UpperBound(a) => of(a),
        Op::IsSymbolic(_) => 0,
        _ => return None,
    })
}

impl Interpreter<'_> {
    /// Runs operations from `first` while they are plain, and returns the index of the first that
    /// is not. No slot that the block reads may be symbolic.
    #[inline]
    pub(super) fn run_concrete(&mut self, block: &Block, first: usize) -> usize {
        let (values, registers) = (&mut *self.frame.values, &mut self.cpu.registers);
        for (index, &inst) in block.insts.iter().enumerate().skip(first) {
            let of = |temp: Temp| values[temp.index()];
            let result = match inst.op {
                Op::Get(slot) => Some(registers.slots[slot.index()] & inst.width.mask()),
                Op::Put(slot, value) => {
                    registers.set(slot, of(value));
                    continue;
                }
                Op::Load { base, offset } => self
                    .memory
                    .load_fast(of(base).wrapping_add(offset as u64), inst.width),
                Op::Store {
                    base,
                    offset,
                    value,
                } => {
                    let address = of(base).wrapping_add(offset as u64);
                    self.memory
                        .store_fast(address, inst.width, of(value))
                        .then_some(0)
                }
                Op::LogEdge { from, to, opcode } => {
                    let (from, to, opcode) = (of(from), of(to), Some(of(opcode) as u32));
                    self.edges.note(Edge { from, to, opcode });
                    continue;
                }
                Op::Float(op, a, b) => Some(registers.float(inst.float_call(op, of(a), of(b)))),
                Op::Condition(condition) => Some(registers.test(condition)),
                Op::EscapeIf(condition, _) => (of(condition) == 0).then_some(0),
                _ => compute(block, inst, of),
            };
            match result {
                Some(result) => values[usize::from(index as u16)] = result,
                None => return index,
            }
        }
        block.insts.len()
    }
}
