//! Compiled code jumps straight to other compiled code, and must still follow the guest's.

use chef_vm::{Concrete, Exit, Fault, Features, Machine, PAGE_SIZE, Protection, Slot, Tiering};

const CALLER: u64 = 0x10_0000;
const CALLEE: u64 = CALLER + 4 * PAGE_SIZE;
const STACK: u64 = 0x80_0000;
const STACK_BYTES: u64 = 4 << 20;
const RET: u8 = 0xc3;
const INT3: u8 = 0xcc;

fn machines() -> impl Iterator<Item = Machine> {
    [true, false].into_iter().map(|is_on| {
        let features = Features {
            pins_registers: is_on,
            predicts_returns: is_on,
        };
        let mut machine = Machine::with_features(Tiering::Eager, features).unwrap();
        (machine.memory).map(CALLER, 8 * PAGE_SIZE, Protection::EXECUTE);
        (machine.memory).map(STACK - STACK_BYTES, STACK_BYTES, Protection::WRITE);
        machine
    })
}

/// A `call` or `jmp` that stands at `from`.
fn relative(opcode: u8, from: u64, to: u64) -> Vec<u8> {
    let distance = to.wrapping_sub(from + 5) as u32;
    [&[opcode][..], &distance.to_le_bytes()].concat()
}

/// `add eax, amount`.
fn add(amount: u32) -> Vec<u8> {
    [&[0x05][..], &amount.to_le_bytes()].concat()
}

/// Runs the caller to its `int3` with `rcx` set, and returns `rax`.
fn run(machine: &mut Machine, rcx: u64) -> u64 {
    machine.cpu.rip = CALLER;
    let registers = [Slot::RAX, Slot::RCX, Slot::RDX, Slot::RSP];
    for (slot, value) in registers.into_iter().zip([0, rcx, CALLEE, STACK]) {
        machine.cpu.set_concrete(slot, value);
    }
    let exit = machine.run(&mut Concrete::default(), u64::MAX);
    assert_eq!(exit, Exit::Fault(Fault::Breakpoint));
    machine.cpu.concrete(Slot::RAX).unwrap()
}

#[test]
fn every_way_to_reach_code_sees_it_change() {
    let call_rdx = [0xff, 0xd2];
    let caller = [
        &relative(0xe8, CALLER, CALLEE)[..],
        &call_rdx,
        &[0x51],
        &relative(0xe9, CALLER + 8, CALLEE + 5),
    ];
    for mut machine in machines() {
        machine.memory.initialize(CALLER, &caller.concat());
        for amount in 1..20 {
            let callee = [add(amount), add(100 * amount), vec![RET, INT3]].concat();
            machine.memory.initialize(CALLEE, &callee);
            for _ in 0..3 {
                assert_eq!(run(&mut machine, CALLEE + 11), u64::from(302 * amount));
            }
        }
        assert!(machine.counters().compiled > 5 * machine.counters().interpreted);
    }
}

#[test]
fn a_return_goes_where_the_stack_says() {
    // add qword [rsp], 5; ret
    let skips_an_instruction = [0x48, 0x83, 0x04, 0x24, 5, RET];
    let caller = [relative(0xe8, CALLER, CALLEE), add(1), add(2), vec![INT3]];
    for mut machine in machines() {
        machine.memory.initialize(CALLER, &caller.concat());
        machine.memory.initialize(CALLEE, &skips_an_instruction);
        assert_eq!([0; 3].map(|_| run(&mut machine, 0)), [2; 3]);
    }
}

#[test]
fn calls_that_never_return_do_not_overflow_the_host_stack() {
    const DEPTH: u64 = 400_000;
    // jrcxz out; dec rcx; add eax, 1; call again; out: int3
    let again = relative(0xe8, CALLER + 10, CALLER);
    let caller = [&[0xe3, 13, 0x48, 0xff, 0xc9][..], &add(1), &again, &[INT3]];
    for mut machine in machines() {
        machine.memory.initialize(CALLER, &caller.concat());
        assert_eq!(run(&mut machine, DEPTH), DEPTH);
    }
}

#[test]
fn compiling_goes_on_after_the_code_buffer_has_filled() {
    // Loads from the stack, so far apart that each has a check of its own.
    let loads = (0..30)
        .flat_map(|n: i32| [[0x48, 0x8b, 0x94, 0x24], (-64 * (n + 1)).to_le_bytes()].concat());
    let loads = Vec::from_iter(loads);
    let mut machine = machines().next().unwrap();
    for amount in 0..100_000 {
        let code = [&loads[..], &add(amount), &[INT3]].concat();
        machine.memory.initialize(CALLER, &code);
        assert_eq!(run(&mut machine, 0), u64::from(amount));
    }
    assert_eq!(machine.counters().interpreted, 0);
}
