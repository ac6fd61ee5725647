//! Float operations. One runs inline when it cannot change MXCSR: the mode is the default, the
//! inexact flag is already set, and the value is an ordinary one. Any other is a call.

use super::Translator;
use crate::abi::Link;
use crate::operators::{int_type, ordinary_magnitudes};
use crate::sse;
use chef_expr::{BinOp, CastOp, Width};
use chef_lift::{Algebra, FloatCall, FloatOp, Slot, mxcsr};
use cranelift_codegen::cursor::Cursor;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{BlockArg, InstBuilder, Value};
use std::mem::offset_of;

impl Translator<'_, '_> {
    pub(super) fn float(&mut self, call: FloatCall<Value>) -> Value {
        let result = match call.value(&mut self.emit) {
            Some(inline) => self.unless_unusual(call, inline),
            None => self.call_float(call),
        };
        self.trail.slots[Slot::MXCSR.index()] = None;
        result
    }

    fn unless_unusual(&mut self, call: FloatCall<Value>, inline: Value) -> Value {
        let (width, float) = match call.op {
            FloatOp::Convert(CastOp::FloatToInt | CastOp::FloatToNearestInt) => (call.from, call.a),
            _ => (call.to, inline),
        };
        // The top 32 bits without the sign are enough, and fit the host's immediates.
        let top = |bits: u64| bits << 1 >> (width.bits() - 32);
        let ordinary = ordinary_magnitudes(call.op, call.from, call.to);
        let mut key = match width {
            Width::W32 => self.ins().iadd(float, float),
            _ => self.emit.extract(width, float, 31, Width::W32),
        };
        if ordinary.start != 0 {
            let start = self.emit.constant(Width::W32, top(ordinary.start));
            key = self.ins().isub(key, start);
        }
        let veto = self.inline_float_veto();
        let key = self.ins().bor(key, veto);
        let span = self
            .emit
            .constant(Width::W32, top(ordinary.end - ordinary.start));
        let unusual = self
            .ins()
            .icmp(IntCC::UnsignedGreaterThanOrEqual, key, span);

        let [slow, done] = [(); 2].map(|()| self.emit.0.func.dfg.make_block());
        let result = self
            .emit
            .0
            .func
            .dfg
            .append_block_param(done, int_type(call.to));
        self.ins()
            .brif(unusual, slow, &[], done, &[BlockArg::Value(inline)]);
        self.emit.0.insert_block(slow);
        self.emit.0.func.layout.set_cold(slow);
        let exact = self.call_float(call);
        self.ins().jump(done, &[BlockArg::Value(exact)]);
        self.emit.0.insert_block(done);
        result
    }

    /// All ones unless MXCSR allows inline operations. Raising a flag never takes that away.
    fn inline_float_veto(&mut self) -> Value {
        if let Some(veto) = self.trail.float_veto {
            return veto;
        }
        let status = self.get(Slot::MXCSR, Width::W32);
        let ignored = self
            .emit
            .constant(Width::W32, mxcsr::EXCEPTIONS & !mxcsr::INEXACT);
        let status = self.emit.binary(BinOp::Or, Width::W32, status, ignored);
        let wanted = (mxcsr::DEFAULT | mxcsr::EXCEPTIONS) as i64;
        let differs = self.ins().icmp_imm_u(IntCC::NotEqual, status, wanted);
        let veto = self
            .emit
            .cast(CastOp::SignExtend, Width::BOOL, Width::W32, differs);
        *self.trail.float_veto.insert(veto)
    }

    fn call_float(&mut self, call: FloatCall<Value>) -> Value {
        let [a, b] =
            [call.a, call.b].map(|operand| self.emit.resize(call.from, Width::W64, operand));
        let arguments = [self.arguments[0], self.word(sse::kind(&call)), a, b];
        let result = self.call(offset_of!(Link, float), &arguments);
        self.emit.resize(Width::W64, call.to, result)
    }
}
