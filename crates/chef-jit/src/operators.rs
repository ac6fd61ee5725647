//! The IR's pure operators as Cranelift instructions. A one-bit value is an `i8` of 0 or 1.

use chef_expr::{BinOp, CastOp, UnOp, Width};
use chef_lift::{Algebra, FloatOp, Format, LaneOp};
use cranelift_codegen::cursor::FuncCursor;
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{Endianness, InstBuilder, MemFlagsData, Type, Value, types::*};
use std::ops::Range;

pub(crate) struct Emitter<'f>(pub FuncCursor<'f>);

pub(crate) fn int_type(width: Width) -> Type {
    Type::int(width.bits().max(8) as u16).expect("the IR has only machine widths")
}

fn float_type(width: Width) -> Type {
    if width == Width::W32 { F32 } else { F64 }
}

impl Emitter<'_> {
    fn bitcast(&mut self, to: Type, value: Value) -> Value {
        self.0.ins().bitcast(
            to,
            MemFlagsData::new().with_endianness(Endianness::Little),
            value,
        )
    }

    fn float(&mut self, width: Width, bits: Value) -> Value {
        self.bitcast(float_type(width), bits)
    }

    pub fn resize(&mut self, from: Width, to: Width, value: Value) -> Value {
        match from.cmp(&to) {
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Less => self.cast(CastOp::ZeroExtend, from, to, value),
            std::cmp::Ordering::Greater => self.cast(CastOp::Truncate, from, to, value),
        }
    }

    pub fn insert(&mut self, into: (Width, Value), value: (Width, Value), low: u32) -> Value {
        let others = self.constant(into.0, !(value.0.mask() << low));
        let kept = self.0.ins().band(into.1, others);
        let mut placed = self.resize(value.0, into.0, value.1);
        if low != 0 {
            placed = self.0.ins().ishl_imm_u(placed, i64::from(low));
        }
        self.0.ins().bor(kept, placed)
    }

    fn vector(&mut self, lane: Width, word: Value) -> Value {
        let vector = self.0.ins().scalar_to_vector(I64X2, word);
        self.bitcast(
            int_type(lane)
                .by(128 / lane.bits())
                .expect("a 128-bit vector"),
            vector,
        )
    }

    pub fn lanes(&mut self, op: LaneOp, lane: Width, a: Value, b: Value) -> Value {
        let (a, b) = (self.vector(lane, a), self.vector(lane, b));
        let ins = self.0.ins();
        let result = match op {
            LaneOp::Add => ins.iadd(a, b),
            LaneOp::Sub => ins.isub(a, b),
            LaneOp::Eq => ins.icmp(IntCC::Equal, a, b),
            LaneOp::SignedGreater => ins.icmp(IntCC::SignedGreaterThan, a, b),
            LaneOp::UnsignedMin => ins.umin(a, b),
            LaneOp::UnsignedMax => ins.umax(a, b),
        };
        let words = self.bitcast(I64X2, result);
        self.0.ins().extractlane(words, 0)
    }

    pub fn sign_bits(&mut self, word: Value) -> Value {
        let bytes = self.vector(Width::W8, word);
        let bits = self.0.ins().vhigh_bits(I32, bytes);
        self.0.ins().ireduce(I8, bits)
    }

    fn float_binary(&mut self, op: BinOp, width: Width, a: Value, b: Value) -> Value {
        let (a, b) = (self.float(width, a), self.float(width, b));
        let ins = self.0.ins();
        let result = match op {
            BinOp::FEq => return ins.fcmp(FloatCC::Equal, a, b),
            BinOp::FLt => return ins.fcmp(FloatCC::LessThan, a, b),
            BinOp::FUnordered => return ins.fcmp(FloatCC::Unordered, a, b),
            BinOp::FAdd => ins.fadd(a, b),
            BinOp::FSub => ins.fsub(a, b),
            BinOp::FMul => ins.fmul(a, b),
            _ => ins.fdiv(a, b),
        };
        self.bitcast(int_type(width), result)
    }

    /// Adding and taking away this much rounds away the fraction, on any x86-64.
    fn round_to_nearest(&mut self, width: Width, value: Value) -> Value {
        let value = if width == Width::W32 {
            self.0.ins().fpromote(F64, value)
        } else {
            value
        };
        let large = self.0.ins().f64const(1.5 * (1u64 << 52) as f64);
        let sum = self.0.ins().fadd(value, large);
        self.0.ins().fsub(sum, large)
    }
}

/// The magnitudes, as bits, at which inline code is right and raises no exception but the inexact
/// one: of the operand for a conversion to an integer, and else of the result.
pub(crate) fn ordinary_magnitudes(op: FloatOp, from: Width, to: Width) -> Range<u64> {
    let finite = 0..Format(to).infinity();
    let far_from_underflow = 2 * Format(to).smallest_normal()..finite.end;
    let bits = to.bits() as i32;
    match op {
        FloatOp::Convert(CastOp::FloatToInt) => 0..Format(from).power_of_two(bits - 1),
        FloatOp::Convert(CastOp::FloatToNearestInt) => {
            0..Format(from).power_of_two((bits - 2).min(51))
        }
        FloatOp::Convert(CastOp::FloatToFloat) if to < from => far_from_underflow,
        FloatOp::Arithmetic(BinOp::FMul | BinOp::FDiv) => far_from_underflow,
        _ => finite,
    }
}

/// Divisions must be guarded against zero and overflow, and floats by [`ordinary_magnitudes`].
impl Algebra for Emitter<'_> {
    type Value = Value;

    fn constant(&mut self, width: Width, value: u64) -> Value {
        self.0
            .ins()
            .iconst(int_type(width), (value & width.mask()) as i64)
    }

    fn binary(&mut self, op: BinOp, width: Width, a: Value, b: Value) -> Value {
        use BinOp::*;
        let ins = self.0.ins();
        match op {
            Add => ins.iadd(a, b),
            Sub => ins.isub(a, b),
            Mul => ins.imul(a, b),
            UMulHigh => ins.umulhi(a, b),
            SMulHigh => ins.smulhi(a, b),
            UDiv => ins.udiv(a, b),
            URem => ins.urem(a, b),
            SDiv => ins.sdiv(a, b),
            SRem => ins.srem(a, b),
            And => ins.band(a, b),
            Or => ins.bor(a, b),
            Xor => ins.bxor(a, b),
            Shl => ins.ishl(a, b),
            LShr => ins.ushr(a, b),
            AShr => ins.sshr(a, b),
            Eq => ins.icmp(IntCC::Equal, a, b),
            ULt => ins.icmp(IntCC::UnsignedLessThan, a, b),
            SLt => ins.icmp(IntCC::SignedLessThan, a, b),
            FAdd | FSub | FMul | FDiv | FEq | FLt | FUnordered => {
                self.float_binary(op, width, a, b)
            }
        }
    }

    fn unary(&mut self, op: UnOp, width: Width, a: Value) -> Value {
        let ins = self.0.ins();
        match op {
            UnOp::Not if width == Width::BOOL => ins.bxor_imm_u(a, 1),
            UnOp::Not => ins.bnot(a),
            UnOp::LeadingZeros => ins.clz(a),
            UnOp::TrailingZeros => ins.ctz(a),
            UnOp::CountOnes => ins.popcnt(a),
            UnOp::SwapBytes => ins.bswap(a),
            UnOp::FSqrt => {
                let value = self.float(width, a);
                let root = self.0.ins().sqrt(value);
                self.bitcast(int_type(width), root)
            }
        }
    }

    fn cast(&mut self, op: CastOp, from: Width, to: Width, a: Value) -> Value {
        let (same_type, target) = (int_type(from) == int_type(to), int_type(to));
        let float = match op {
            CastOp::ZeroExtend if same_type => return a,
            CastOp::ZeroExtend => return self.0.ins().uextend(target, a),
            CastOp::SignExtend if from == Width::BOOL => {
                let bit = self.resize(from, to, a);
                return self.0.ins().ineg(bit);
            }
            CastOp::SignExtend => return self.0.ins().sextend(target, a),
            CastOp::Truncate => {
                let low = if same_type {
                    a
                } else {
                    self.0.ins().ireduce(target, a)
                };
                return if to == Width::BOOL {
                    self.0.ins().band_imm_u(low, 1)
                } else {
                    low
                };
            }
            CastOp::FloatToInt | CastOp::FloatToNearestInt => {
                let mut value = self.float(from, a);
                if op == CastOp::FloatToNearestInt {
                    value = self.round_to_nearest(from, value);
                }
                return self.0.ins().fcvt_to_sint_sat(target, value);
            }
            CastOp::IntToFloat => self.0.ins().fcvt_from_sint(float_type(to), a),
            CastOp::FloatToFloat => match self.float(from, a) {
                value if from < to => self.0.ins().fpromote(F64, value),
                value => self.0.ins().fdemote(F32, value),
            },
        };
        self.bitcast(target, float)
    }

    fn select(&mut self, _: Width, condition: Value, then: Value, otherwise: Value) -> Value {
        self.0.ins().select(condition, then, otherwise)
    }
}
