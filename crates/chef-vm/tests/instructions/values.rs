//! Random values that favour the edges: of integers, of floats and of pages.

use crate::state::{DATA, DATA_END, DEFAULT_MXCSR, READ_ONLY};
use chef_vm::PAGE_SIZE;
use rand::Rng;
use rand::rngs::SmallRng;

pub fn pick<T: Copy>(rng: &mut SmallRng, choices: &[T]) -> T {
    choices[rng.random_range(0..choices.len())]
}

pub fn integer(rng: &mut SmallRng, bits: u32) -> u64 {
    let near = |rng: &mut SmallRng, value: u64| value.wrapping_add(pick(rng, &[0, 0, 1, u64::MAX]));
    let value = match rng.random_range(0..8) {
        0 => near(rng, 0),
        1 => near(rng, 1 << (bits - 1)),
        2 => {
            let power = 1 << rng.random_range(0..bits);
            near(rng, power)
        }
        3 => rng.random_range(0..70),
        4 => rng.random_range(-70..0i64) as u64,
        5 => rng.random::<u64>() >> rng.random_range(0..64),
        _ => rng.random(),
    };
    value & u64::MAX >> (64 - bits)
}

/// A sign and an exponent of `exponent_bits`, and a fraction of `fraction_bits`.
fn float_parts(rng: &mut SmallRng, exponent_bits: u32, fraction_bits: u32) -> (u64, u64) {
    let (largest, bias) = ((1 << exponent_bits) - 1, (1 << (exponent_bits - 1)) - 1u64);
    let exponent = match rng.random_range(0..12) {
        0 => 0,
        1 => largest,
        2 => pick(
            rng,
            &[
                1,
                2,
                largest - 1,
                bias / 2,
                bias / 2 + 1,
                bias + bias / 2 + 1,
            ],
        ),
        // Where integers and fractions run out, and where a single overflows and underflows.
        3 => {
            bias + pick(
                rng,
                &[15, 22, 23, 24, 30, 31, 32, 51, 52, 53, 62, 63, 64, 127],
            )
        }
        4 => bias.saturating_sub(pick(rng, &[126, 127, 149, 150])),
        5 => rng.random_range(0..=largest),
        _ => bias - 2 + rng.random_range(0..6),
    };
    let fraction = match rng.random_range(0..4) {
        0 => 0,
        1 => rng.random_range(0..16) << (fraction_bits - 4),
        _ => integer(rng, fraction_bits),
    };
    (
        u64::from(rng.random::<bool>()) << exponent_bits | exponent,
        fraction,
    )
}

pub fn float(rng: &mut SmallRng, bits: u32) -> u64 {
    let fraction_bits = if bits == 32 { 23 } else { 52 };
    let (top, fraction) = float_parts(rng, bits - fraction_bits - 1, fraction_bits);
    top << fraction_bits | fraction
}

/// An 80-bit float, in two words.
pub fn extended(rng: &mut SmallRng) -> [u64; 2] {
    let (top, fraction) = float_parts(rng, 15, 63);
    [u64::from(top & 0x7fff != 0) << 63 | fraction, top]
}

/// A word of lanes of `bits`, each made by `lane`.
pub fn lanes(rng: &mut SmallRng, bits: u32, lane: fn(&mut SmallRng, u32) -> u64) -> u64 {
    (0..64)
        .step_by(bits as usize)
        .map(|low| lane(rng, bits) << low)
        .sum()
}

/// An edge value of some width, with noise or its sign above it.
pub fn register(rng: &mut SmallRng) -> u64 {
    let bits = pick(rng, &[8, 16, 32, 32, 64, 64]);
    match rng.random_range(0..3) {
        0 => integer(rng, bits),
        1 => ((integer(rng, bits) << (64 - bits)) as i64 >> (64 - bits)) as u64,
        _ => lanes(rng, bits, integer),
    }
}

/// Where to put an operand of `size` bytes: mostly in writable memory, else across or past an edge.
pub fn address(rng: &mut SmallRng, size: usize) -> u64 {
    let size = size.max(1) as u64;
    let address = match rng.random_range(0..10) {
        0 => pick(rng, &[DATA, READ_ONLY, DATA_END]) - rng.random_range(0..=size),
        1 => DATA + PAGE_SIZE - rng.random_range(0..=size),
        2 if rng.random() => pick(rng, &[0, DATA_END, 1 << 34, 1 << 40, 1 << 63, !0xfff]) + 0x400,
        _ => rng.random_range(DATA + 0x400..READ_ONLY - 0x400),
    };
    if size >= 16 && rng.random_bool(0.7) {
        address & !15
    } else {
        address
    }
}

/// Every exception stays masked.
pub fn mxcsr(rng: &mut SmallRng) -> u64 {
    let (modes, flags) = (rng.random::<u64>() & 0xe040, rng.random::<u64>() & 0x3d);
    DEFAULT_MXCSR | pick(rng, &[0, 0, modes]) | pick(rng, &[0, 0x20, 0x20, flags])
}

/// A rounding mode and a precision. Every exception stays masked.
pub fn x87_control(rng: &mut SmallRng) -> u64 {
    let rounding = rng.random_range(0..4);
    0x7f | pick(rng, &[3, 3, 3, 2, 0]) << 8 | pick(rng, &[0, rounding]) << 10
}
