//! What no other CPU can vouch for: the virtual machine's own answers, and what it refuses.

use crate::cases::random_state;
use crate::forms::{FORMS, lift};
use crate::guest::Guest;
use crate::seeded_rng;
use crate::state::*;
use chef_lift::{BLOCK_SPAN, verify};
use chef_vm::{Exit, Slot, Tiering};

const RAX: usize = 0;
const RCX: usize = 1;
const RDX: usize = 2;
const RSP: usize = 4;

/// A guest about to run `code`, with `rsp` pointing at `stack`.
fn guest(code: &[u8], stack: &[u8], prepare: impl FnOnce(&mut State)) -> Guest {
    let mut start = random_state(&mut seeded_rng(), CODE, None);
    start.general[RSP] = DATA;
    start.floats[MXCSR] = DEFAULT_MXCSR;
    start.store(DATA, stack);
    prepare(&mut start);
    let mut guest = Guest::new(Tiering::Eager);
    guest.load(&Program {
        start: CODE,
        bytes: code.into(),
    });
    guest.begin(&start);
    guest
}

#[test]
fn cpuid_reports_the_baseline_or_the_next_level() {
    let ask = |leaf, baseline_code| {
        let mut guest = guest(&[0x0f, 0xa2], &[], |start| start.general[RAX] = leaf);
        guest.machine.baseline_code = baseline_code;
        guest.finish().general
    };
    assert_eq!(ask(1, 0..CODE)[RCX..=RDX], [0x0098_2201, 0x0780_8111]);
    assert_eq!(ask(7, 0..CODE)[..4], [0; 4]);
    assert_eq!(ask(0x8000_0001, 0..CODE)[RCX..=RDX], [1, 0x2010_0800]);

    let cpuid = |leaf| ask(leaf, CODE..CODE + 16);
    assert_eq!(cpuid(0)[RAX], 1);
    assert_eq!(cpuid(1)[RCX..=RDX], [0, 0x0780_8111]);
    assert_eq!(cpuid(7)[..4], [0; 4]);
    assert_eq!(cpuid(0x8000_0001)[RCX..=RDX], [0, 0x2010_0800]);
}

#[test]
fn the_time_stamp_counts_instructions() {
    let end = guest(&[0x90, 0x90, 0x0f, 0x31], &[], |_| ()).finish();
    assert_eq!([end.general[RAX], end.general[RDX]], [3, 0]);
}

#[test]
fn a_system_call_leaves_its_return_address() {
    let mut guest = guest(&[0x90, 0x0f, 0x05], &[], |_| ());
    assert_eq!(guest.advance(10), Exit::Syscall);
    assert_eq!(guest.machine.cpu.concrete(Slot::RCX), Ok(CODE + 3));
    assert_eq!(guest.machine.cpu.rip, CODE + 3);
}

#[test]
fn what_is_not_modelled_stops_the_guest() {
    let unmasked_x87 = [0x7e, 3];
    let mut unmasked_sse = [0; 28];
    unmasked_sse[..2].copy_from_slice(&[0x7f, 3]);
    unmasked_sse[24..26].copy_from_slice(&[0, 0x1f]);
    let cases: [(&str, &[u8], &[u8]); 9] = [
        ("ldmxcsr", &[0x0f, 0xae, 0x14, 0x24], &unmasked_sse[24..]),
        ("fxrstor", &[0x0f, 0xae, 0x0c, 0x24], &unmasked_sse),
        ("fldcw", &[0xd9, 0x2c, 0x24], &unmasked_x87),
        ("fldenv", &[0xd9, 0x24, 0x24], &unmasked_x87),
        ("frstor", &[0xdd, 0x24, 0x24], &unmasked_x87),
        ("popf with the trap flag", &[0x9d], &[0, 1, 0, 0]),
        ("cvtpi2ps", &[0x0f, 0x2a, 0xc1], &[]),
        ("vzeroupper", &[0xc5, 0xf8, 0x77], &[]),
        ("aesenc", &[0x66, 0x0f, 0x38, 0xdc, 0xc1], &[]),
    ];
    for (name, code, stack) in cases {
        let end = guest(code, stack, |_| ()).finish();
        assert_eq!((end.ending, end.rip), (Ending::Unsupported, CODE), "{name}");
    }
}

/// The way that libm makes sure of the rounding mode, and that `nearbyint` puts MXCSR back.
#[test]
fn symbolic_exception_flags_are_not_asked_for_until_they_are_tested() {
    let code = [
        &[0xf2, 0x0f, 0x5e, 0xc1][..], // divsd xmm0, xmm1
        &[0x0f, 0xae, 0x1c, 0x24],     // stmxcsr [rsp]
        &[0x8b, 0x1c, 0x24],           // mov ebx, [rsp]
        &[0x89, 0xd8],                 // mov eax, ebx
        &[0x80, 0xe4, 0x9f],           // and ah, 0x9f
        &[0x39, 0xc3],                 // cmp ebx, eax
        &[0x75, 0x00],                 // jne next
        &[0x0f, 0xae, 0x14, 0x24],     // ldmxcsr [rsp]
        &[0x0f, 0xae, 0x1c, 0x24],     // stmxcsr [rsp]
    ]
    .concat();
    // test byte [rsp], 4; jne next
    let test_division_by_zero = [0xf6, 0x04, 0x24, 0x04, 0x75, 0x00];
    for (tail, questions) in [(&[][..], 0), (&test_division_by_zero, 1)] {
        let mut guest = guest(&[&code, tail].concat(), &[], |start| {
            (start.floats[XMM], start.floats[XMM + 2]) = (1f64.to_bits(), 0);
        });
        guest.hide_wholly(Slot::xmm(1, 0));
        assert_eq!(guest.finish().floats[MXCSR], DEFAULT_MXCSR | 4);
        assert_eq!(guest.questions, questions);
    }
}

#[test]
fn a_block_full_of_any_form_is_well_formed() {
    let mut rng = seeded_rng();
    for form in FORMS.iter() {
        let (program, _) = form.encode(&mut rng, CODE);
        let block = lift(&program.bytes.repeat(BLOCK_SPAN as usize));
        assert_eq!(verify(&block), Ok(()), "{}", program.listing());
        // With room for an encoding of half the length.
        assert!(
            block.insts.len() < usize::from(u16::MAX) / 2,
            "{}",
            program.listing()
        );
    }
}
