//! Where Unicorn is known to differ from the CPU, which is right.

use crate::cases::float_bits;
use crate::forms::decode;
use crate::state::*;
use crate::undefined::merge_nans;
use crate::unicorn::Unicorn;
use iced_x86::{CpuidFeature, Instruction, Mnemonic, OpKind};

const X87_INVALID: u64 = 1 << 16;
const X87_UNDERFLOW: u64 = 0x10 << 16;
const FLUSH_MODES: u64 = 0x8040;
/// The exception flags and the condition codes.
const X87_FLAGS: u64 = 0x47ff << 16;

/// How Unicorn's run of a case compares with the CPU's: alike, or different for a known reason.
/// Else the error has Unicorn's result.
pub fn judge(
    unicorn: &mut Unicorn,
    program: &Program,
    start: &State,
    cpu: &State,
    mask: impl Fn(State) -> State,
) -> Result<&'static str, Box<State>> {
    use Mnemonic::*;
    let insn = &decode(&program.bytes, program.start);
    let has_lengths = matches!(
        insn.mnemonic(),
        Pcmpestri | Pcmpestri64 | Pcmpestrm | Pcmpestrm64
    );
    if has_lengths
        && [0, 2]
            .iter()
            .any(|&number| start.general[number] as u32 == 1 << 31)
    {
        return Ok("Unicorn crashes on the most negative string length");
    }
    let mut found = mask(unicorn.run(start));
    // It keeps no exception flags for SSE, does not say where a fault was, and may leave the
    // faulting instruction half done.
    found.floats[MXCSR] = found.floats[MXCSR] & !MXCSR_FLAGS | cpu.floats[MXCSR] & MXCSR_FLAGS;
    let agrees = match cpu.ending {
        Ending::Breakpoint => found == *cpu,
        ending => found.ending == ending.without_page(),
    };
    match agrees {
        true => Ok("Unicorn agrees"),
        false => explain(insn, start, cpu, &found)
            .or_else(|| {
                has_spare_prefix(program, insn)
                    .then_some("Unicorn misreads prefixes that change nothing")
            })
            .ok_or_else(|| found.into()),
    }
}

pub fn is_x87(insn: &Instruction) -> bool {
    use CpuidFeature::*;
    matches!(insn.cpuid_features()[0], FPU | FPU287 | FPU387)
}

fn has_spare_prefix(program: &Program, insn: &Instruction) -> bool {
    let is_prefix =
        |byte: &u8| matches!(byte, 0x2e | 0x3e | 0x40..=0x4f | 0x64..=0x67 | 0xf0 | 0xf2 | 0xf3);
    let prefixes = program.bytes.iter().copied().take_while(is_prefix);
    let mut suspects = prefixes.enumerate().filter(|(_, byte)| match byte {
        0x40..=0x4f => insn.op_count() == 0,
        _ => matches!(byte, 0x66 | 0xf2 | 0xf3),
    });
    suspects.any(|(index, _)| {
        let shorter = [&program.bytes[..index], &program.bytes[index + 1..]].concat();
        decode(&shorter, program.start).code() == insn.code() && !insn.is_string_instruction()
    })
}

fn explain(insn: &Instruction, start: &State, cpu: &State, found: &State) -> Option<&'static str> {
    use Mnemonic::*;
    let only_in = |forget: &dyn Fn(&mut State)| {
        let [cpu, found] = [cpu, found].map(|state| {
            let mut state = state.clone();
            forget(&mut state);
            state
        });
        cpu == found
    };
    let only_in_upper_halves =
        || only_in(&|state| state.general = state.general.map(|r| r & 0xffff_ffff));
    let only_in_vectors = || only_in(&|state| state.floats[XMM..].fill(0));
    let (is_refused, is_float) = (found.ending == Ending::Invalid, float_bits(insn).is_some());
    let is_too_lenient = cpu.ending == Ending::Protection && found.ending == Ending::Breakpoint;
    let has_immediate = insn.op_kinds().any(|kind| kind == OpKind::Immediate8);
    Some(match insn.mnemonic() {
        In | Out | Cli | Sti | Hlt => "Unicorn runs in kernel mode",
        Ldmxcsr if is_too_lenient => "Unicorn takes reserved bits in MXCSR",
        _ if is_too_lenient && insn.memory_size().size() >= 16 => {
            "Unicorn does not check alignment"
        }
        _ if is_x87(insn) && only_in(&|state| state.floats[X87_CONTROL] &= !X87_FLAGS) => {
            "Unicorn's x87 flags differ"
        }
        _ if is_x87(insn) => explain_x87(insn, start, cpu)?,
        _ if insn.op0_register().is_mm()
            && only_in(&|state| {
                state.floats[X87_STACK + 2 * insn.op0_register().number() + 1] = 0
            }) =>
        {
            "Unicorn leaves the exponent of an MMX register alone"
        }
        Emms if only_in(&|state| state.floats[..XMM].fill(0)) => {
            "Unicorn's emms leaves the top of the stack alone"
        }
        _ if insn.op0_register().is_mm()
            && insn.cpuid_features() == [CpuidFeature::SSSE3]
            && only_in(&|state| state.floats.fill(0)) =>
        {
            "Unicorn's SSSE3 does not switch the x87 to MMX, and lets REX extend its registers"
        }
        Fxsave | Fxsave64 if only_in(&|state| state.data.clear()) => {
            "Unicorn leaves fxsave's padding alone"
        }
        Rcpss | Rcpps | Rsqrtss | Rsqrtps if only_in_vectors() => {
            "Unicorn computes estimates exactly"
        }
        Cmpss | Cmpsd | Cmpps | Cmppd if is_refused && insn.immediate8() > 7 => {
            "Unicorn refuses valid encodings"
        }
        Reservednop | Test | Mov if is_refused => "Unicorn refuses valid encodings",
        _ if is_float && start.floats[MXCSR] & FLUSH_MODES != 0 => {
            "Unicorn flushes denormals differently"
        }
        _ if is_float && only_in(&|state| merge_nans(state, insn)) => {
            "Unicorn picks the other of two NaNs"
        }
        Dpps | Dppd if only_in_vectors() => "Unicorn sums a dot product in another order",
        Roundss | Roundsd | Cvtdq2pd | Cvtps2pd | Punpcklbw | Punpcklwd | Punpckldq
            if found.ending == Ending::Protection =>
        {
            "Unicorn reads past a narrow operand"
        }
        Bsf | Bsr | Cmpxchg if only_in_upper_halves() => {
            "Unicorn clears the top of a register that is not written"
        }
        Ret if insn.immediate16() >= 0x8000 => "Unicorn sign-extends ret's count",
        Neg if insn.has_lock_prefix() && only_in(&|state| state.flags = 0) => {
            "Unicorn gets lock neg's flags wrong"
        }
        Phaddw | Phaddd | Phaddsw | Phsubw | Phsubd | Phsubsw
            if insn.op0_register() == insn.op1_register() =>
        {
            "Unicorn overwrites a source that is the destination"
        }
        Pcmpestri | Pcmpestri64 | Pcmpestrm | Pcmpestrm64 | Pcmpistri | Pcmpistrm
            if insn.immediate8() & 0xc == 0xc =>
        {
            "Unicorn misses a substring that is cut off by the end"
        }
        Pcmpestri64 | Pcmpestrm64 => "Unicorn cuts string lengths to 32 bits",
        _ if has_immediate && insn.is_ip_rel_memory_operand() => {
            "Unicorn misplaces a rip-relative operand before an immediate"
        }
        _ => return None,
    })
}

fn explain_x87(insn: &Instruction, start: &State, cpu: &State) -> Option<&'static str> {
    use Mnemonic::*;
    Some(match insn.mnemonic() {
        _ if cpu.floats[X87_CONTROL] & X87_INVALID != 0 => {
            "Unicorn's x87 knows no stack fault, and takes invalid operands differently"
        }
        Fsin | Fcos | Fsincos | Fptan | Fpatan | F2xm1 | Fyl2x | Fyl2xp1 | Fprem | Fprem1
        | Fscale | Fxtract | Fsqrt | Fbstp => "Unicorn's x87 functions are approximate",
        Fcomi | Fcomip | Fucomi | Fucomip => "Unicorn's fcomi keeps flags that it should clear",
        Fst | Fstp | Fstpnce if insn.op0_kind() == OpKind::Register => {
            "Unicorn's x87 does not track stores to registers"
        }
        Fldenv | Fnstenv | Fnsave | Frstor | Fldcw => "Unicorn's x87 environment differs",
        _ if cpu.floats[X87_CONTROL] & X87_UNDERFLOW != 0 => {
            "Unicorn's x87 rounds denormals differently"
        }
        _ if start.floats[X87_CONTROL] & 0xf00 != 0x300 => {
            "Unicorn's x87 rounds differently outside the default mode"
        }
        _ => return None,
    })
}
