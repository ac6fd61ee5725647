//! One instruction at a time: every form, on the CPU, on Unicorn, on both tiers and symbolically.

use crate::cases::{Case, used_slots};
use crate::forms::{FORMS, lift};
use crate::guest::Guest;
use crate::host::Host;
use crate::state::*;
use crate::undefined::{has_defined_result, mask};
use crate::unicorn::Unicorn;
use crate::unicorn_faults::is_x87;
use crate::{case_count, seeded_rng, unicorn_faults};
use chef_lift::{BLOCK_SPAN, Terminator};
use chef_vm::Tiering;
use iced_x86::{FlowControl, Instruction, InstructionInfoFactory, Mnemonic};
use rand::Rng;
use std::collections::BTreeMap;

/// Compiling takes longer than running, so each encoding runs from several states.
const CASES_PER_ENCODING: usize = 8;

/// Whether compiled code should do the whole of a run that does not fault.
fn stays_compiled(program: &Program, insn: &Instruction, start: &State) -> bool {
    let is_service = matches!(lift(&program.bytes).terminator, Terminator::Service(_));
    let repeats_nothing = insn.is_string_instruction() && start.general[1] == 0;
    !is_service && !repeats_nothing
}

/// Whether running it may need the value of something symbolic.
fn may_ask(insn: &Instruction, start: &State) -> bool {
    use Mnemonic::*;
    let has_address = !InstructionInfoFactory::new()
        .info(insn)
        .used_memory()
        .is_empty();
    let is_in_other_mode = start.floats[MXCSR] & !MXCSR_FLAGS != DEFAULT_MXCSR
        && insn.op_count() > 1
        && (insn.op0_register().is_xmm() || insn.op1_register().is_xmm());
    has_address
        || is_in_other_mode
        || insn.flow_control() != FlowControl::Next
        || is_x87(insn)
        || insn.op0_register().is_mm()
        || matches!(
            insn.mnemonic(),
            Div | Idiv | Rcpss | Rcpps | Rsqrtss | Rsqrtps
        )
}

#[test]
fn every_form_agrees_with_the_cpu_and_unicorn() {
    let (mut rng, mut mismatches) = (seeded_rng(), Mismatches::default());
    let (mut host, mut unicorn) = (Host::new(), Unicorn::new());
    let [mut interpreter, mut compiler, mut symbolic] =
        [Tiering::InterpretOnly, Tiering::Eager, Tiering::Eager].map(Guest::new);
    let mut tally = BTreeMap::<&str, usize>::new();
    let cases_per_form = case_count().div_ceil(FORMS.len());
    for form in FORMS.iter() {
        let (mut done, mut completed) = (0, 0);
        while done < cases_per_form || (completed == 0 && done < 200) {
            // Some instructions straddle the end of a block.
            let start = CODE + 2 * BLOCK_SPAN - rng.random_range(0..32);
            let (program, insn) = form.encode(&mut rng, start);
            let runners: [&mut dyn Runner; 5] = [
                &mut host,
                &mut *unicorn,
                &mut interpreter,
                &mut compiler,
                &mut symbolic,
            ];
            runners.into_iter().for_each(|runner| runner.load(&program));
            for _ in 0..CASES_PER_ENCODING {
                let case = Case::new(&mut rng, &insn);
                if !has_defined_result(&insn, &case.start) {
                    continue;
                }
                let start = &case.start;
                let cpu = mask(host.run(start), &insn, &case);
                let mut report = |who: &str, found: &State| {
                    mismatches.add(format!("{}: {who}", form.name()), || {
                        program.listing() + &inputs(&insn, &case) + &found.difference(&cpu, start)
                    });
                };

                let interpreted = interpreter.run(start);
                let masked = mask(interpreted.clone(), &insn, &case);
                if masked != cpu {
                    report("interpreter", &masked);
                }
                // The tiers must agree on undefined results too.
                let compiled = compiler.run(start);
                if compiled != interpreted {
                    report("compiled code", &compiled);
                }
                if cpu.ending == Ending::Breakpoint && stays_compiled(&program, &insn, start) {
                    match compiler.interpreted {
                        0 => *tally.entry("ran wholly compiled").or_default() += 1,
                        _ => report("left compiled code", &compiled),
                    }
                }
                symbolic.begin(start);
                symbolic.hide(&mut rng, &used_slots(&insn), &case.operands);
                let evaluated = symbolic.finish();
                if evaluated != interpreted {
                    report("symbolic", &evaluated);
                }

                if symbolic.questions > 0 && !may_ask(&insn, start) {
                    report("made a symbolic operand concrete", &evaluated);
                }

                let masked = |end| mask(end, &insn, &case);
                match unicorn_faults::judge(&mut unicorn, &program, start, &cpu, masked) {
                    Ok(verdict) => *tally.entry(verdict).or_default() += 1,
                    Err(emulated) => report("Unicorn", &emulated),
                }
                *tally.entry("cases").or_default() += 1;
                *tally.entry("faults").or_default() +=
                    usize::from(cpu.ending != Ending::Breakpoint);
                completed += usize::from(cpu.ending == Ending::Breakpoint);
                done += 1;
            }
        }
        assert!(
            completed > 0 || form.always_faults(),
            "{} never completed",
            form.name()
        );
    }
    println!("{} forms: {tally:#?}", FORMS.len());
    mismatches.assert_none();
}

fn inputs(insn: &Instruction, case: &Case) -> String {
    let (start, mut guest) = (&case.start, String::new());
    for slot in used_slots(insn) {
        guest += &match slot.index() {
            number @ ..16 => format!(" r{number}={:x}", start.general[number]),
            half => format!(
                " xmm{}.{}={:x}",
                (half - 32) / 2,
                half % 2,
                start.floats[XMM + half - 32]
            ),
        };
    }
    for operand in &case.operands {
        let bytes = start
            .clone()
            .bytes_mut(operand.start, operand.clone().count().min(16))
            .to_vec();
        guest += &format!(" [{:x}]={bytes:02x?}", operand.start);
    }
    format!(
        "  flags={:x} mxcsr={:x}{guest}\n",
        start.flags, start.floats[MXCSR]
    )
}
