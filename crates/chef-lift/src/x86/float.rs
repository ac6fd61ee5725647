//! SSE floating point.

use super::Lifter;
use crate::{FlagKind, FloatOp, Temp};
use chef_expr::{BinOp, CastOp, Width};
use iced_x86::Mnemonic;

const SINGLE: Width = Width::W32;
const DOUBLE: Width = Width::W64;

#[derive(Clone, Copy)]
enum Operation {
    Arithmetic(BinOp),
    Unary(FloatOp),
    Min,
    Max,
    Compare,
    Round,
}

/// Each row lists its scalar single, scalar double, packed single and packed double forms.
const OPERATIONS: [([Mnemonic; 4], Operation); 11] = {
    use {Mnemonic::*, Operation::*};
    [
        ([Addss, Addsd, Addps, Addpd], Arithmetic(BinOp::FAdd)),
        ([Subss, Subsd, Subps, Subpd], Arithmetic(BinOp::FSub)),
        ([Mulss, Mulsd, Mulps, Mulpd], Arithmetic(BinOp::FMul)),
        ([Divss, Divsd, Divps, Divpd], Arithmetic(BinOp::FDiv)),
        ([Sqrtss, Sqrtsd, Sqrtps, Sqrtpd], Unary(FloatOp::Sqrt)),
        ([Rcpss, INVALID, Rcpps, INVALID], Unary(FloatOp::Reciprocal)),
        (
            [Rsqrtss, INVALID, Rsqrtps, INVALID],
            Unary(FloatOp::ReciprocalRoot),
        ),
        ([Minss, Minsd, Minps, Minpd], Min),
        ([Maxss, Maxsd, Maxps, Maxpd], Max),
        ([Cmpss, Cmpsd, Cmpps, Cmppd], Compare),
        ([Roundss, Roundsd, Roundps, Roundpd], Round),
    ]
};

impl Lifter {
    pub(super) fn float(&mut self) -> Option<()> {
        let mnemonic = self.insn.mnemonic();
        let found = OPERATIONS.into_iter().find_map(|(forms, operation)| {
            Some((forms.iter().position(|&form| form == mnemonic)?, operation))
        });
        let Some((form, operation)) = found else {
            return self
                .float_conversions()
                .or_else(|| self.floats_across_lanes());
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

    pub(super) fn float_arithmetic(&mut self, op: BinOp, a: Temp, b: Temp) -> Temp {
        let width = self.width(a);
        self.float_op(FloatOp::Arithmetic(op), [a, b], width)
    }

    pub(super) fn compared(&mut self, signaling: bool, a: Temp) -> Temp {
        let width = self.width(a);
        self.float_op(FloatOp::Compared { signaling }, [a; 2], width)
    }

    fn float_lane(&mut self, operation: Operation, a: Temp, b: Temp) -> Temp {
        let width = self.width(a);
        match operation {
            Operation::Arithmetic(op) => self.float_arithmetic(op, a, b),
            Operation::Unary(op) => self.float_op(op, [b; 2], width),
            Operation::Round => self.round(b),
            Operation::Min | Operation::Max => {
                let [a, b] = [a, b].map(|operand| self.compared(true, operand));
                let first_wins = match operation {
                    Operation::Min => self.op(BinOp::FLt, a, b),
                    _ => self.op(BinOp::FLt, b, a),
                };
                self.choose(first_wins, a, b)
            }
            Operation::Compare => {
                let predicate = self.insn.immediate8();
                let signaling = matches!(predicate & 3, 1 | 2);
                let [a, b] = [a, b].map(|operand| self.compared(signaling, operand));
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
                self.sign_extend(holds, width)
            }
        }
    }

    fn floats_across_lanes(&mut self) -> Option<()> {
        use Mnemonic::*;
        let add = |lifter: &mut Lifter, a, b| lifter.float_arithmetic(BinOp::FAdd, a, b);
        let subtract = |lifter: &mut Lifter, a, b| lifter.float_arithmetic(BinOp::FSub, a, b);
        match self.insn.mnemonic() {
            Haddps => self.each_pair(SINGLE, add),
            Haddpd => self.each_pair(DOUBLE, add),
            Hsubps => self.each_pair(SINGLE, subtract),
            Hsubpd => self.each_pair(DOUBLE, subtract),
            Addsubps => self.subtract_and_add(SINGLE),
            Addsubpd => self.subtract_and_add(DOUBLE),
            Dpps => self.dot_product(SINGLE),
            Dppd => self.dot_product(DOUBLE),
            _ => return None,
        }
        Some(())
    }

    fn subtract_and_add(&mut self, width: Width) {
        self.each_numbered_lane(width, |lifter, index, a, b| {
            lifter.float_arithmetic([BinOp::FSub, BinOp::FAdd][index % 2], a, b)
        });
    }

    fn dot_product(&mut self, width: Width) {
        let (left, right) = (self.read_lanes(0, width), self.read_lanes(1, width));
        let (choice, zero) = (self.insn.immediate8(), self.number(width, 0));
        let mut terms = vec![zero; left.len()];
        for index in (0..left.len()).filter(|index| choice >> (4 + index) & 1 != 0) {
            terms[index] = self.float_arithmetic(BinOp::FMul, left[index], right[index]);
        }
        while terms.len() > 1 {
            let sums = terms
                .chunks(2)
                .map(|pair| self.float_arithmetic(BinOp::FAdd, pair[0], pair[1]));
            terms = sums.collect();
        }
        let lanes = (0..left.len()).map(|index| {
            if choice >> index & 1 == 0 {
                zero
            } else {
                terms[0]
            }
        });
        self.write_lanes(&lanes.collect::<Vec<_>>());
    }

    fn float_conversions(&mut self) -> Option<()> {
        use {CastOp::*, Mnemonic::*};
        match self.insn.mnemonic() {
            Comiss => self.compare_floats(true, SINGLE),
            Comisd => self.compare_floats(true, DOUBLE),
            Ucomiss => self.compare_floats(false, SINGLE),
            Ucomisd => self.compare_floats(false, DOUBLE),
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

    fn compare_floats(&mut self, signaling: bool, width: Width) {
        let operands = [0, 1].map(|operand| self.read_scalar(operand, width));
        let operands = operands.map(|operand| self.compared(signaling, operand));
        self.set_flags(FlagKind::FloatCompare, &operands);
    }

    fn convert_scalar(&mut self, op: CastOp, from: Width, to: Width) {
        let value = self.read_scalar(1, from);
        let converted = self.float_op(FloatOp::Convert(op), [value; 2], to);
        if self.is_xmm(0) {
            self.write_scalar(converted)
        } else {
            self.write(0, converted)
        }
    }

    fn convert_lanes(&mut self, op: CastOp, from: Width, to: Width) {
        let lanes = self.read_lanes(1, from).into_iter().take(16 / to.bytes());
        let converted: Vec<_> = lanes
            .map(|value| self.float_op(FloatOp::Convert(op), [value; 2], to))
            .collect();
        self.write_lanes(&converted);
    }
}
