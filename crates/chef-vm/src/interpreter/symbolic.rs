//! Operations on values that may be symbolic.

use super::concrete::compute;
use super::{Interpreter, Stop};
use crate::value::Expressions;
use crate::{Edge, Need, Value};
use chef_expr::{BinOp, Expr, Pool, Width};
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
            Op::Binary(op, a, b) => self.binary(op, inst.operand_width, a, b),
            Op::Unary(op, a) => self.map(a, |a| op.apply(width, a), |pool, a| pool.unary(op, a)),
            Op::Cast(op, a) => self.map(
                a,
                |a| op.apply(inst.operand_width, width, a),
                |pool, a| pool.cast(op, a, width),
            ),
            Op::Extract { from, low } => self.map(
                from,
                |a| (a >> low) & width.mask(),
                |pool, a| pool.extract(a, low.into(), width),
            ),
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
    #[inline(never)]
    fn build(&mut self, block: &Block, Inst { op, width, .. }: Inst) -> Value {
        use Value::{Concrete, Symbolic};
        let (frame, pool) = (&*self.frame, self.context.pool());
        let value = |temp: Temp| frame.get(temp.index());
        let expr = |pool: &mut Pool, temp: Temp| match value(temp) {
            Concrete(value) => pool.constant(block.insts[temp.index()].width, value),
            Symbolic(expr) => expr,
        };
        let result = match op {
            Op::Select {
                condition,
                then,
                otherwise,
            } => {
                if let Concrete(holds) = value(condition) {
                    return value(if holds == 0 { otherwise } else { then });
                }
                let [condition, a, b] = [condition, then, otherwise].map(|t| expr(pool, t));
                pool.ite(condition, a, b)
            }
            Op::Insert {
                into,
                value: part,
                low,
            } => match (value(into), expr(pool, part)) {
                (Concrete(word), part) if width == Width::W64 => {
                    pool.insert_into_word(word, part, low.into())
                }
                (_, part) => {
                    let into = expr(pool, into);
                    pool.insert(into, part, low.into())
                }
            },
            Op::DivideWide { high, low, divisor } => {
                let [high, low, divisor] = [high, low, divisor].map(|temp| expr(pool, temp));
                pool.divide_wide(high, low, divisor)
            }
            Op::Lanes(op, lane, a, b) => {
                let [a, b] = [a, b].map(|temp| expr(pool, temp));
                apply_lanes(&mut Expressions(pool), op, lane, a, b)
            }
            Op::SignBits(a) => {
                let a = expr(pool, a);
                sign_bits(&mut Expressions(pool), a)
            }
            _ => unreachable!("{op:?} has a case of its own"),
        };
        Value::of(pool, result)
    }

    #[inline(always)]
    fn binary(&mut self, op: BinOp, width: Width, a: Temp, b: Temp) -> Value {
        use Value::{Concrete, Symbolic};
        let (a, b) = match (self.frame.get(a.index()), self.frame.get(b.index())) {
            (Concrete(a), Concrete(b)) => return Concrete(op.apply(width, a, b)),
            operands => operands,
        };
        let pool = self.context.pool();
        let result = match (a, b) {
            (Symbolic(a), Concrete(b)) => pool.binary_constant(op, a, b),
            (Concrete(a), Symbolic(b)) => pool.constant_binary(op, a, b),
            _ => {
                let [a, b] = [a, b].map(|operand| operand.to_expr(pool, width));
                pool.binary(op, a, b)
            }
        };
        let result = Value::of(pool, result);
        if op.is_comparison() && matches!(result, Value::Concrete(_)) {
            self.context.note_simplified();
        }
        result
    }

    /// An operation on one operand.
    #[inline(always)]
    fn map(
        &mut self,
        a: Temp,
        on_number: impl FnOnce(u64) -> u64,
        on_expression: impl FnOnce(&mut Pool, Expr) -> Expr,
    ) -> Value {
        match self.frame.get(a.index()) {
            Value::Concrete(a) => Value::Concrete(on_number(a)),
            Value::Symbolic(a) => {
                let pool = self.context.pool();
                let result = on_expression(pool, a);
                Value::of(pool, result)
            }
        }
    }
}
