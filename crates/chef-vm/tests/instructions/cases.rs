//! Starting states: random ones, and ones that make an instruction's operands worth testing.

use crate::state::*;
use crate::values::{self, pick};
use chef_vm::Slot;
use iced_x86::{
    FlowControl, Instruction, InstructionInfoFactory, Mnemonic, OpKind, Register, UsedMemory,
};
use rand::Rng;
use rand::rngs::SmallRng;
use std::ops::Range;

const RAX: usize = 0;
const RCX: usize = 1;
const RDX: usize = 2;
pub const RSP: usize = 4;

pub struct Case {
    pub start: State,
    /// The memory that the instruction means to access.
    pub operands: Vec<Range<u64>>,
}

/// A word of floats if `float_bits` gives their width, else of integers.
fn vector_word(rng: &mut SmallRng, float_bits: Option<u32>) -> u64 {
    match float_bits {
        Some(bits) => values::lanes(rng, bits, values::float),
        None => values::register(rng),
    }
}

pub fn random_state(rng: &mut SmallRng, rip: u64, float_bits: Option<u32>) -> State {
    let mut floats = [0; FLOAT_WORDS];
    let (top, depth) = (
        rng.random_range(0..8),
        pick(rng, &[0, 1, 2, 3, 7, 7, 7, 7, 8]),
    );
    let in_use = (((1u16 << depth) - 1) as u8).rotate_left(top);
    let status = u64::from(top) << 11 | rng.random::<u64>() & pick(rng, &[0, 0x473f]);
    floats[X87_CONTROL] = values::x87_control(rng) | status << 16 | u64::from(in_use) << 32;
    floats[MXCSR] = values::mxcsr(rng);
    for register in floats[X87_STACK..XMM].chunks_mut(2) {
        register.copy_from_slice(&values::extended(rng));
    }
    // Values repeat, so that operands are sometimes equal.
    let (word, vector) = (values::register(rng), vector_word(rng, float_bits));
    floats[XMM..].fill_with(|| {
        if rng.random_bool(0.2) {
            vector
        } else {
            vector_word(rng, float_bits)
        }
    });
    let general = [(); 16].map(|()| {
        if rng.random_bool(0.2) {
            word
        } else {
            values::register(rng)
        }
    });
    let mut data = vec![0; 3 * PAGE];
    for (index, word) in (1u64..).zip(data.as_chunks_mut().0) {
        *word = index.wrapping_mul(0x9e37_79b9_7f4a_7c15).to_le_bytes();
    }
    let flags = rng.random::<u64>() & (STATUS_FLAGS | DIRECTION_FLAG);
    State {
        general,
        rip,
        flags,
        floats,
        data,
        ending: Ending::Breakpoint,
    }
}

/// The width of the floats that an SSE instruction reads, going by its name.
pub fn float_bits(insn: &Instruction) -> Option<u32> {
    let name = format!("{:?}", insn.mnemonic());
    let source = name.split('2').next().filter(|_| !name.starts_with('P'))?;
    let uses_vectors = (0..insn.op_count()).any(|i| insn.op_register(i).is_xmm());
    match &source[source.len().saturating_sub(2)..] {
        _ if !uses_vectors && !name.starts_with("Cvt") => None,
        "ss" | "ps" => Some(32),
        "sd" | "pd" => Some(64),
        _ => None,
    }
}

pub fn number(register: Register) -> usize {
    register.full_register().number()
}

pub fn register_value(state: &State, register: Register) -> u64 {
    match register {
        Register::FS => FS_BASE,
        Register::GS => GS_BASE,
        _ if !register.is_gpr() => 0,
        _ if (Register::AH..=Register::BH).contains(&register) => {
            state.general[number(register)] >> 8 & 0xff
        }
        _ => state.general[number(register)] & u64::MAX >> (64 - 8 * register.size()),
    }
}

/// The slots of the general and vector registers that `insn` reads or writes.
pub fn used_slots(insn: &Instruction) -> Vec<Slot> {
    let mut factory = InstructionInfoFactory::new();
    let registers = factory
        .info(insn)
        .used_registers()
        .iter()
        .map(|used| used.register());
    let slots = registers.flat_map(|register| match register {
        _ if register.is_gpr() => vec![Slot::general(number(register))],
        _ if register.is_xmm() => [0, 1].map(|half| Slot::xmm(register.number(), half)).into(),
        _ => vec![],
    });
    slots.collect()
}

fn address_of(state: &State, memory: &UsedMemory) -> u64 {
    let address = memory.virtual_address(0, |register, _, _| Some(register_value(state, register)));
    address.expect("every register has a value")
}

/// Sets a register of the address so that it comes to `target`, or as near as its scale allows.
fn aim(rng: &mut SmallRng, state: &mut State, memory: &UsedMemory, target: u64) {
    let Some(register) = [memory.base(), memory.index()]
        .into_iter()
        .find(|r| r.is_gpr())
    else {
        return;
    };
    let [at_zero, at_one] = [0, 1].map(|value| {
        state.general[number(register)] = value;
        address_of(state, memory)
    });
    let step = (at_one.wrapping_sub(at_zero) as u32).max(1);
    let value = target.wrapping_sub(at_zero) / u64::from(step);
    let noise = if register.size() == 4 {
        rng.random::<u64>() << 32
    } else {
        0
    };
    state.general[number(register)] = value ^ noise;
}

impl Case {
    pub fn new(rng: &mut SmallRng, insn: &Instruction) -> Case {
        let mut start = random_state(rng, insn.ip(), float_bits(insn));
        prepare_registers(rng, insn, &mut start);
        let mut factory = InstructionInfoFactory::new();
        let accesses = factory.info(insn).used_memory();
        let size = |memory: &UsedMemory| memory.memory_size().size().max(insn.memory_size().size());
        for memory in accesses {
            let target = values::address(rng, size(memory));
            aim(rng, &mut start, memory, target);
        }
        let mut operands = Vec::new();
        for memory in accesses {
            let address = address_of(&start, memory);
            let words = operand_words(rng, insn, &start);
            let bytes: Vec<_> = words.into_iter().flat_map(u64::to_le_bytes).collect();
            start.store(address, &bytes);
            operands.push(address..address.saturating_add(size(memory) as u64));
        }
        Case { start, operands }
    }
}

fn branch_target(rng: &mut SmallRng) -> u64 {
    pick(
        rng,
        &[CODE, CODE + 8, CODE + 0xfff, 0, DATA, 1 << 40, 1 << 63],
    )
}

fn prepare_registers(rng: &mut SmallRng, insn: &Instruction, state: &mut State) {
    use Mnemonic::*;
    let general = &mut state.general;
    match insn.mnemonic() {
        _ if insn.is_string_instruction() => general[RCX] = pick(rng, &[0, 1, 2, 3, 17]),
        Jmp | Call if insn.op0_kind() == OpKind::Register => {
            general[number(insn.op0_register())] = branch_target(rng);
        }
        // Else nearly every division would overflow.
        Div | Idiv if rng.random_bool(0.7) => general[RDX] = pick(rng, &[0, 0, 1, u64::MAX]),
        Bt | Bts | Btr | Btc
            if insn.op0_kind() == OpKind::Memory && insn.op1_register().is_gpr() =>
        {
            general[number(insn.op1_register())] = rng.random_range(-2000..2000i64) as u64;
        }
        Pcmpestri | Pcmpestri64 | Pcmpestrm | Pcmpestrm64 if rng.random_bool(0.7) => {
            [general[RAX], general[RDX]] = [(); 2].map(|()| rng.random_range(-18..18i64) as u64);
        }
        _ => {}
    }
    if compares_strings(insn) {
        state.floats[XMM..].fill_with(|| text(rng));
    } else if insn.op1_register().is_xmm() && float_bits(insn).is_none() && rng.random_bool(0.2) {
        // A count for a vector shift.
        state.floats[XMM + 2 * insn.op1_register().number()] = rng.random_range(0..70);
    } else if insn.op0_register().is_mm() {
        // Lanes with edge values, or counts for a shift.
        let are_counts = rng.random_bool(0.2);
        for register in state.floats[X87_STACK..XMM].chunks_mut(2) {
            register[0] = match are_counts {
                true => rng.random_range(0..70),
                false => values::register(rng),
            };
        }
    }
}

fn compares_strings(insn: &Instruction) -> bool {
    use Mnemonic::*;
    matches!(
        insn.mnemonic(),
        Pcmpestri | Pcmpestri64 | Pcmpestrm | Pcmpestrm64 | Pcmpistri | Pcmpistrm
    )
}

/// Characters of a small alphabet, so that they match, and now and then a terminator.
fn text(rng: &mut SmallRng) -> u64 {
    let word = u64::from_le_bytes([(); 8].map(|()| pick(rng, b"aaaaab\xe0")));
    word & !(pick(rng, &[0, 0, 0xffff, 0xff]) << (8 * rng.random_range(0..8)))
}

/// What the instruction should find in memory.
fn operand_words(rng: &mut SmallRng, insn: &Instruction, state: &State) -> Vec<u64> {
    use {Mnemonic::*, iced_x86::MemorySize as Size};
    let (rax, rdx) = (state.general[RAX], state.general[RDX]);
    match (insn.mnemonic(), insn.memory_size()) {
        _ if insn.flow_control() != FlowControl::Next => vec![branch_target(rng)],
        (Popf | Popfq, _) => vec![rng.random::<u64>() & (STATUS_FLAGS | DIRECTION_FLAG | 0x202)],
        (Ldmxcsr, _) => vec![values::mxcsr(rng) | pick(rng, &[0, 0, 0, 1 << 20])],
        (Fldcw, _) => vec![rng.random::<u64>() | 0x3f],
        (Fldenv | Frstor, _) => {
            vec![values::x87_control(rng) | (rng.random::<u64>() & 0x7f3f) << 32]
        }
        (Fxrstor | Fxrstor64, _) => random_state(rng, 0, None).floats.into(),
        (Cmpxchg8b, _) if rng.random() => vec![rdx << 32 | rax & 0xffff_ffff],
        (Cmpxchg | Cmpxchg16b | Scasb | Scasw | Scasd | Scasq, _) if rng.random() => vec![rax, rdx],
        (Cmpsb | Cmpsw | Cmpsd | Cmpsq, _) if insn.is_string_instruction() && rng.random() => {
            vec![0; 2]
        }
        _ if compares_strings(insn) => vec![text(rng), text(rng)],
        (_, Size::Float80) => values::extended(rng).into(),
        (_, Size::Float64) => vec![values::float(rng, 64)],
        (_, Size::Float32) => vec![values::float(rng, 32)],
        _ => vec![
            vector_word(rng, float_bits(insn)),
            vector_word(rng, float_bits(insn)),
        ],
    }
}
