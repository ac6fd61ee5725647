//! Runs x87 instructions on the host's x87 unit, which is exact by construction. Their operands
//! must be concrete, and their exceptions are always masked.

use crate::{Cpu, Memory, ReadError};
use chef_lift::{Slot, X87Instruction};
use std::arch::{asm, global_asm};
use std::ops::Range;

/// A slot for each opcode and ModRM byte holds the instruction and a `ret`. Every memory form
/// addresses `[rdi]`.
const STUB_BYTES: usize = 4;
global_asm!(
    ".pushsection .text",
    ".globl chef_x87_stubs",
    ".hidden chef_x87_stubs",
    "chef_x87_stubs:",
    ".set chef_x87_index, 0",
    ".rept 2048",
    ".byte 0xd8 + (chef_x87_index >> 8), chef_x87_index & 0xff, 0xc3, 0xcc",
    ".set chef_x87_index, chef_x87_index + 1",
    ".endr",
    ".popsection",
);

unsafe extern "C" {
    static chef_x87_stubs: [u8; 2048 * STUB_BYTES];
}

const LARGEST_OPERAND: usize = 108;
/// What `fnstenv` stores and `fnsave` begins with, and where it holds addresses of the host's.
const ENVIRONMENT_BYTES: usize = 28;
const HOST_POINTERS: Range<usize> = 12..26;
const EXCEPTION_MASKS: u64 = 0x3f;
/// The status bits that say an unmasked exception is pending.
const PENDING: u64 = 0x8080 << 16;
const MXCSR_WORD: usize = 3;
const STATUS_FLAGS: u64 = 0x8d5;

#[repr(C, align(16))]
struct Image([u64; 64]);

pub(crate) fn execute(
    instruction: X87Instruction,
    address: u64,
    cpu: &mut Cpu,
    memory: &mut Memory,
) -> Result<(), ReadError> {
    let mut buffer = [0u8; LARGEST_OPERAND];
    let size = usize::from(instruction.operand_bytes);
    if !instruction.writes_operand {
        memory.read(address, &mut buffer[..size])?;
    }
    if let Some(expr) = cpu
        .symbolic_flag_operand()
        .filter(|_| instruction.reads_flags)
    {
        return Err(ReadError::Symbolic(expr));
    }
    let mut image = Image([0; 64]);
    image.0[..Slot::X87_WORDS].copy_from_slice(&cpu.registers.slots[Slot::x87(0).index()..]);
    image.0[0] = (image.0[0] | EXCEPTION_MASKS) & !PENDING;

    let flags = run_on_host(
        instruction,
        &mut image,
        &mut buffer,
        cpu.rflags().unwrap_or(0),
    );

    if instruction.writes_operand && size > 0 {
        if size >= ENVIRONMENT_BYTES {
            buffer[HOST_POINTERS].fill(0);
        }
        memory
            .write(address, &buffer[..size])
            .map_err(ReadError::Fault)?;
    }
    // The last opcode and the pointers to the last instruction and operand are the host's.
    image.0[0] &= u64::MAX >> 16;
    image.0[1..=MXCSR_WORD].fill(0);
    cpu.registers.slots[Slot::x87(0).index()..].copy_from_slice(&image.0[..Slot::X87_WORDS]);
    if instruction.writes_flags {
        let direction = cpu.registers.slots[Slot::DIRECTION.index()];
        cpu.set_rflags(flags & STATUS_FLAGS);
        cpu.set_concrete(Slot::DIRECTION, direction);
    }
    Ok(())
}

/// Returns RFLAGS after the instruction.
fn run_on_host(
    instruction: X87Instruction,
    image: &mut Image,
    operand: &mut [u8; LARGEST_OPERAND],
    flags: u64,
) -> u64 {
    let modrm = if instruction.modrm < 0xc0 {
        instruction.modrm & 0x38 | 7
    } else {
        instruction.modrm
    };
    let index = usize::from(instruction.opcode & 7) << 8 | usize::from(modrm);
    let mut flags = flags & STATUS_FLAGS;
    // SAFETY: the stub is a valid x87 instruction and a `ret`; it touches at most the x87 state,
    // the status flags and 108 bytes at rdi. The image is aligned, takes the host's own MXCSR,
    // and masks every exception, so nothing traps. `fninit` leaves the unit as the ABI expects it,
    // and the vector registers that `fxrstor` loads are declared clobbered.
    unsafe {
        asm!(
            "stmxcsr [rsi + 24]",
            "fxrstor64 [rsi]",
            "push rcx",
            "popfq",
            "call rdx",
            "pushfq",
            "pop rcx",
            "fxsave64 [rsi]",
            "fninit",
            in("rdi") operand.as_mut_ptr(),
            in("rsi") image.0.as_mut_ptr(),
            in("rdx") &raw const chef_x87_stubs[index * STUB_BYTES],
            inout("rcx") flags,
            clobber_abi("sysv64"),
        );
    }
    flags
}
