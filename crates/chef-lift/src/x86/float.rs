//! SSE and SSE2 floating point.

use super::Lifter;
use crate::{FlagKind, Temp};
use chef_expr::{BinOp, CastOp, UnOp, Width};
use iced_x86::Mnemonic;

const SINGLE: Width = Width::W32;
const DOUBLE: Width = Width::W64;

#[derive(Clone, Copy)]
enum Operation {
    Arithmetic(BinOp),
    Sqrt,
    Min,
    Max,
    Compare,
}

impl Lifter {
    pub(super) fn float(&mut self) -> Option<()> {
        use Mnemonic::*;
        let mnemonic = self.insn.mnemonic();
        // Each row lists its scalar single, scalar double, packed single and packed double forms.
        let operations = [
            (
                [Addss, Addsd, Addps, Addpd],
                Operation::Arithmetic(BinOp::FAdd),
            ),
            (
                [Subss, Subsd, Subps, Subpd],
                Operation::Arithmetic(BinOp::FSub),
            ),
            (
                [Mulss, Mulsd, Mulps, Mulpd],
                Operation::Arithmetic(BinOp::FMul),
            ),
            (
                [Divss, Divsd, Divps, Divpd],
                Operation::Arithmetic(BinOp::FDiv),
            ),
            ([Sqrtss, Sqrtsd, Sqrtps, Sqrtpd], Operation::Sqrt),
            ([Minss, Minsd, Minps, Minpd], Operation::Min),
            ([Maxss, Maxsd, Maxps, Maxpd], Operation::Max),
            ([Cmpss, Cmpsd, Cmpps, Cmppd], Operation::Compare),
        ];
        let found = operations.into_iter().find_map(|(forms, operation)| {
            Some((forms.iter().position(|&form| form == mnemonic)?, operation))
        });
        let Some((form, operation)) = found else {
            return self.float_conversions();
        };
        let width = [SINGLE, DOUBLE][form % 2];
        if form < 2 {
            let (a, b) = (self.read_scalar(0, width), self.read_scalar(1, width));
            let result = self.float_lane(operation, a, b);
            self.write_scalar(result);
        } else {
            self.each_lane(width, |lifter, a, b| lifter.float_lane(operation, a, b));
        }
        Some(())
    }

    fn float_lane(&mut self, operation: Operation, a: Temp, b: Temp) -> Temp {
        match operation {
            Operation::Arithmetic(op) => self.op(op, a, b),
            Operation::Sqrt => self.apply(UnOp::FSqrt, b),
            Operation::Min | Operation::Max => {
                let (small, large) = if let Operation::Min = operation {
                    (a, b)
                } else {
                    (b, a)
                };
                let first_wins = self.op(BinOp::FLt, small, large);
                self.choose(first_wins, a, b)
            }
            Operation::Compare => {
                let predicate = self.insn.immediate8();
                let (equal, less) = (self.op(BinOp::FEq, a, b), self.op(BinOp::FLt, a, b));
                let holds = match predicate & 3 {
                    0 => equal,
                    1 => less,
                    2 => self.op(BinOp::Or, less, equal),
                    _ => self.op(BinOp::FUnordered, a, b),
                };
                let holds = if predicate & 4 == 0 {
                    holds
                } else {
                    self.not(holds)
                };
                let width = self.width(a);
                self.sign_extend(holds, width)
            }
        }
    }

    fn float_conversions(&mut self) -> Option<()> {
        use {CastOp::*, Mnemonic::*};
        match self.insn.mnemonic() {
            Comiss | Ucomiss => self.compare_floats(SINGLE),
            Comisd | Ucomisd => self.compare_floats(DOUBLE),
            Cvtsi2ss => self.convert_scalar(IntToFloat, self.operand_width(1), SINGLE),
            Cvtsi2sd => self.convert_scalar(IntToFloat, self.operand_width(1), DOUBLE),
            Cvtss2sd => self.convert_scalar(FloatToFloat, SINGLE, DOUBLE),
            Cvtsd2ss => self.convert_scalar(FloatToFloat, DOUBLE, SINGLE),
            Cvttss2si => self.convert_scalar(FloatToInt, SINGLE, self.operand_width(0)),
            Cvttsd2si => self.convert_scalar(FloatToInt, DOUBLE, self.operand_width(0)),
            Cvtss2si => self.convert_scalar(FloatToNearestInt, SINGLE, self.operand_width(0)),
            Cvtsd2si => self.convert_scalar(FloatToNearestInt, DOUBLE, self.operand_width(0)),
            Cvtdq2ps => self.convert_lanes(IntToFloat, Width::W32, SINGLE),
            Cvtdq2pd => self.convert_lanes(IntToFloat, Width::W32, DOUBLE),
            Cvtps2pd => self.convert_lanes(FloatToFloat, SINGLE, DOUBLE),
            Cvtpd2ps => self.convert_lanes(FloatToFloat, DOUBLE, SINGLE),
            Cvttps2dq => self.convert_lanes(FloatToInt, SINGLE, Width::W32),
            Cvttpd2dq => self.convert_lanes(FloatToInt, DOUBLE, Width::W32),
            Cvtps2dq => self.convert_lanes(FloatToNearestInt, SINGLE, Width::W32),
            Cvtpd2dq => self.convert_lanes(FloatToNearestInt, DOUBLE, Width::W32),
            _ => return None,
        }
        Some(())
    }

    fn compare_floats(&mut self, width: Width) {
        let operands = [0, 1].map(|operand| self.read_scalar(operand, width));
        self.set_flags(FlagKind::FloatCompare, &operands);
    }

    fn convert_scalar(&mut self, op: CastOp, from: Width, to: Width) {
        let value = self.read_scalar(1, from);
        let converted = self.convert(op, value, to);
        if self.is_xmm(0) {
            self.write_scalar(converted)
        } else {
            self.write(0, converted)
        }
    }

    fn convert_lanes(&mut self, op: CastOp, from: Width, to: Width) {
        let lanes = self.read_lanes(1, from).into_iter().take(16 / to.bytes());
        let converted: Vec<_> = lanes.map(|value| self.convert(op, value, to)).collect();
        self.write_lanes(&converted);
    }
}
