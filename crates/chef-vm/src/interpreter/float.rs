//! Float operations on values that may be symbolic.

use super::{Interpreter, Stop};
use crate::value::Expressions;
use crate::{Need, Value};
use chef_expr::{BinOp, Width};
use chef_lift::{FloatOp, Inst, Slot, Temp, mxcsr};

impl Interpreter<'_> {
    /// Expressions know only the default mode; in any other, the operands must be concrete.
    #[inline(never)]
    pub(super) fn float(
        &mut self,
        inst: Inst,
        op: FloatOp,
        operands: [Temp; 2],
    ) -> Result<Value, Stop> {
        let values = operands.map(|operand| self.frame.get(operand.index()));
        let mode = self.cpu.registers.slots[Slot::MXCSR.index()] & !mxcsr::EXCEPTIONS;
        if mode == mxcsr::DEFAULT
            && values
                .iter()
                .any(|value| matches!(value, Value::Symbolic(_)))
            && let Some(result) = self.symbolic_float(inst, op, values)
        {
            return Ok(result);
        }
        let a = self.require(operands[0], Need::Value)?;
        let b = self.require(operands[1], Need::Value)?;
        Ok(Value::Concrete(
            self.cpu.registers.float(inst.float_call(op, a, b)),
        ))
    }

    /// The exceptions become an expression too, which costs the solver nothing unless the guest
    /// tests them.
    fn symbolic_float(&mut self, inst: Inst, op: FloatOp, operands: [Value; 2]) -> Option<Value> {
        let pool = self.context.pool();
        let [a, b] = operands.map(|operand| operand.to_expr(pool, inst.operand_width));
        let call = inst.float_call(op, a, b);
        let result = call.value(&mut Expressions(pool))?;
        let raised = call.exceptions(&mut Expressions(pool), result);
        let earlier = self
            .cpu
            .get(Slot::SYMBOLIC_EXCEPTIONS)
            .to_expr(pool, Width::W8);
        let all = pool.binary(BinOp::Or, earlier, raised);
        self.cpu
            .set(Slot::SYMBOLIC_EXCEPTIONS, Value::of(pool, all));
        Some(Value::of(pool, result))
    }
}
