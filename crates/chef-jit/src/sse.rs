//! Runs a float operation on the host's SSE unit, in the guest's mode and with its exception flags.

use crate::Registers;
use chef_expr::{BinOp, CastOp};
use chef_lift::{FloatCall, FloatOp, Format, Numbers, Slot, mxcsr};
use std::arch::asm;

impl Registers {
    /// The meaning of [`Op::Float`](chef_lift::Op::Float) for concrete operands.
    pub fn float(&mut self, call: FloatCall<u64>) -> u64 {
        let status = &mut self.slots[Slot::MXCSR.index()];
        let (result, raised) = match call.op {
            FloatOp::Compared { .. } => {
                let is_denormal = call.a & Format(call.from).infinity() == 0;
                let is_flushed = is_denormal && *status & mxcsr::DENORMALS_ARE_ZERO != 0;
                let seen = if is_flushed {
                    call.a & call.from.sign_bit()
                } else {
                    call.a
                };
                (seen, call.exceptions(&mut Numbers, seen))
            }
            _ => run_on_host(call, *status),
        };
        *status |= raised & mxcsr::EXCEPTIONS & !mxcsr::DENORMAL_OPERAND;
        result
    }
}

/// Returns the result and MXCSR after it.
fn run_on_host(FloatCall { op, from, to, a, b }: FloatCall<u64>, status: u64) -> (u64, u64) {
    use {BinOp::*, CastOp::*, FloatOp::*};
    // The guest's word, and room for the host's.
    let mut words = [(status & mxcsr::VALID | mxcsr::EXCEPTION_MASKS) as u32, 0];
    let mut result = a;
    macro_rules! run {
        ($($line:literal),+) => {
            // SAFETY: these are baseline instructions on the registers that are named. The guest's
            // word has no reserved bit and masks every exception, and the host's is put back.
            unsafe {
                asm!(
                    "movq xmm0, rax",
                    "stmxcsr [{words} + 4]",
                    "ldmxcsr [{words}]",
                    $($line,)+
                    "stmxcsr [{words}]",
                    "ldmxcsr [{words} + 4]",
                    "movq rax, xmm0",
                    words = in(reg) &mut words,
                    inout("rax") result,
                    out("xmm0") _,
                    in("xmm1") b,
                    options(nostack),
                )
            }
        };
    }
    match (op, from.bits(), to.bits()) {
        (Arithmetic(FAdd), 32, _) => run!("addss xmm0, xmm1"),
        (Arithmetic(FAdd), ..) => run!("addsd xmm0, xmm1"),
        (Arithmetic(FSub), 32, _) => run!("subss xmm0, xmm1"),
        (Arithmetic(FSub), ..) => run!("subsd xmm0, xmm1"),
        (Arithmetic(FMul), 32, _) => run!("mulss xmm0, xmm1"),
        (Arithmetic(FMul), ..) => run!("mulsd xmm0, xmm1"),
        (Arithmetic(FDiv), 32, _) => run!("divss xmm0, xmm1"),
        (Arithmetic(FDiv), ..) => run!("divsd xmm0, xmm1"),
        (Sqrt, 32, _) => run!("sqrtss xmm0, xmm0"),
        (Sqrt, ..) => run!("sqrtsd xmm0, xmm0"),
        (Reciprocal, ..) => run!("rcpss xmm0, xmm0"),
        (ReciprocalRoot, ..) => run!("rsqrtss xmm0, xmm0"),
        (Convert(FloatToFloat), 32, _) => run!("cvtss2sd xmm0, xmm0"),
        (Convert(FloatToFloat), ..) => run!("cvtsd2ss xmm0, xmm0"),
        (Convert(IntToFloat), 32, 32) => run!("cvtsi2ss xmm0, eax"),
        (Convert(IntToFloat), 32, _) => run!("cvtsi2sd xmm0, eax"),
        (Convert(IntToFloat), _, 32) => run!("cvtsi2ss xmm0, rax"),
        (Convert(IntToFloat), ..) => run!("cvtsi2sd xmm0, rax"),
        (Convert(FloatToInt), 32, 32) => run!("cvttss2si eax, xmm0", "movq xmm0, rax"),
        (Convert(FloatToInt), 32, _) => run!("cvttss2si rax, xmm0", "movq xmm0, rax"),
        (Convert(FloatToInt), _, 32) => run!("cvttsd2si eax, xmm0", "movq xmm0, rax"),
        (Convert(FloatToInt), ..) => run!("cvttsd2si rax, xmm0", "movq xmm0, rax"),
        (Convert(FloatToNearestInt), 32, 32) => run!("cvtss2si eax, xmm0", "movq xmm0, rax"),
        (Convert(FloatToNearestInt), 32, _) => run!("cvtss2si rax, xmm0", "movq xmm0, rax"),
        (Convert(FloatToNearestInt), _, 32) => run!("cvtsd2si eax, xmm0", "movq xmm0, rax"),
        (Convert(FloatToNearestInt), ..) => run!("cvtsd2si rax, xmm0", "movq xmm0, rax"),
        _ => unreachable!("{op:?} is not an SSE instruction"),
    }
    (result & to.mask(), words[0].into())
}
