//! Operations on values that may be symbolic.

use super::concrete::compute;
use super::{Interpreter, Stop};
use crate::value::Expressions;
use crate::{Edge, Need, Value};
use chef_expr::{Expr, Pool, Width};
use chef_lift::{Block, Condition, Flags, Inst, Op, Slot, Temp, apply_lanes, sign_bits};

const NO_RESULT: Value = Value::Concrete(0);

impl Interpreter<'_> {
    #[inline]
    pub(super) fn operation(&mut self, block: &Block, index: usize) -> Result<Value, Stop> {
        let inst = block.insts[index];
        let width = inst.width;
        Ok(match inst.op {
            Op::Get(slot) => self.get(slot, width),
            Op::Put(slot, value) => {
                self.cpu.set(slot, self.frame.get(value.index()));
                NO_RESULT
            }
            Op::Load { base, offset } => {
                let base = self.require(base, Need::Read { offset, width })?;
                self.memory
                    .load_value(self.context, base.wrapping_add(offset as u64), width)?
            }
            Op::Store {
                base,
                offset,
                value,
            } => {
                let base = self.require(base, Need::Write { offset, width })?;
                let address = base.wrapping_add(offset as u64);
                match self.frame.get(value.index()) {
                    Value::Concrete(value) if self.memory.store_fast(address, width, value) => {}
                    value => self.memory.store_value(address, width, value)?,
                }
                NO_RESULT
            }
            Op::LogEdge { from, to, opcode } => {
                let edge = Edge {
                    from: self.require(from, Need::Value)?,
                    to: self.require(to, Need::Value)?,
                    opcode: (self.require(opcode, Need::Value).ok()).map(|opcode| opcode as u32),
                };
                self.edges.note(edge);
                NO_RESULT
            }
            Op::Float(op, a, b) => self.float(inst, op, [a, b])?,
            Op::Condition(condition) => self.test(condition),
            Op::EscapeIf(condition, escape) => match self.require(condition, Need::Value)? {
                0 => NO_RESULT,
                _ => return Err(Stop::Escape(escape)),
            },
            Op::Concrete(a) => Value::Concrete(self.require(a, Need::Value)?),
            Op::UpperBound(a) => Value::Concrete(self.require(a, Need::UpperBound)?),
            Op::IsSymbolic(a) => Value::Concrete(match self.frame.get(a.index()) {
                Value::Symbolic(expr) => self.context.known_value(expr).is_none().into(),
                Value::Concrete(_) => 0,
            }),
            op => {
                let mut symbolic = false;
                op.for_each_operand(|temp| {
                    symbolic |= self.frame.expressions[temp.index()].is_some()
                });
                match symbolic {
                    true => self.build(block, inst),
                    false => Value::Concrete(
                        compute(block, inst, |temp| self.frame.values[temp.index()])
                            .expect("a pure operation"),
                    ),
                }
            }
        })
    }

    #[inline]
    fn get(&mut self, slot: Slot, width: Width) -> Value {
        let value = self.cpu.concrete(slot).or_else(|expr| {
            let known = self.context.known_value(expr).ok_or(expr)?;
            self.cpu.set_concrete(slot, known);
            Ok(known)
        });
        match value {
            Ok(value) => Value::Concrete(value & width.mask()),
            Err(expr) => {
                let pool = self.context.pool();
                let resized = Value::Symbolic(expr).to_expr(pool, width);
                Value::of(pool, resized)
            }
        }
    }

    fn test(&mut self, condition: Condition) -> Value {
        if self.cpu.symbolic_flag_operand().is_none() {
            return Value::Concrete(self.cpu.registers.test(condition));
        }
        let kind = self.cpu.registers.slots[Slot::FLAG_KIND.index()];
        let flags = Flags::load(kind, |index, width| {
            self.get(Slot::FLAG_OPERANDS[index], width)
                .to_expr(self.context.pool(), width)
        });
        let pool = self.context.pool();
        let holds = flags.test(&mut Expressions(pool), condition);
        let holds = Value::of(pool, holds);
        if let Value::Concrete(_) = holds {
            self.context.note_simplified();
        }
        holds
    }

    /// A pure operation with a symbolic operand.
    fn build(&mut self, block: &Block, Inst { op, width, .. }: Inst) -> Value {
        let (frame, pool) = (&*self.frame, self.context.pool());
        if let Op::Select {
            condition,
            then,
            otherwise,
        } = op
            && let Value::Concrete(holds) = frame.get(condition.index())
        {
            return frame.get(if holds == 0 { otherwise } else { then }.index());
        }
        let mut operands = [None; 3];
        let mut vacant = operands.iter_mut();
        op.for_each_operand(|temp: Temp| {
            let width = block.insts[temp.index()].width;
            let constant = || pool.constant(width, frame.values[temp.index()]);
            *vacant.next().expect("at most three") =
                Some(frame.expressions[temp.index()].unwrap_or_else(constant));
        });
        let nth = |index: usize| operands[index].expect("the operation has this operand");
        let result = match op {
            Op::Binary(op, ..) => pool.binary(op, nth(0), nth(1)),
            Op::Unary(op, _) => pool.unary(op, nth(0)),
            Op::Cast(op, _) => pool.cast(op, nth(0), width),
            Op::Extract { low, .. } => pool.extract(nth(0), low.into(), width),
            Op::Insert { low, .. } => insert(pool, nth(0), nth(1), low.into()),
            Op::Select { .. } => pool.ite(nth(0), nth(1), nth(2)),
            Op::DivideWide { .. } => pool.divide_wide(nth(0), nth(1), nth(2)),
            Op::Lanes(op, lane, ..) => {
                apply_lanes(&mut Expressions(pool), op, lane, nth(0), nth(1))
            }
            Op::SignBits(_) => sign_bits(&mut Expressions(pool), nth(0)),
            _ => unreachable!("{op:?} is not pure"),
        };
        let result = Value::of(pool, result);
        if let (Op::Binary(op, ..), Value::Concrete(_)) = (op, result)
            && op.is_comparison()
        {
            self.context.note_simplified();
        }
        result
    }
}

fn insert(pool: &mut Pool, into: Expr, value: Expr, low: u32) -> Expr {
    let (top, mut result) = (low + pool.width(value).bits(), value);
    if low > 0 {
        let below = pool.extract(into, 0, Width::new(low));
        result = pool.concat(result, below);
    }
    let rest = pool.width(into).bits() - top;
    if rest > 0 {
        let above = pool.extract(into, top, Width::new(rest));
        result = pool.concat(above, result);
    }
    result
}
