//! The order in which one input is shorter or plainer than another.

use crate::run_folder::Inputs;
use chef_engine::{BigInt, InputValue};

/// The plainest characters, in order.
pub const PLAINEST: [u8; 3] = *b"a0 ";

/// The values that are inputs in themselves: no containers, and none of their constants.
pub fn leaves(value: &InputValue) -> Vec<&InputValue> {
    match value {
        InputValue::List(items) | InputValue::Tuple(items) => {
            items.iter().flat_map(leaves).collect()
        }
        InputValue::Dict(entries) => entries.iter().flat_map(|it| leaves(&it.1)).collect(),
        InputValue::None => Vec::new(),
        leaf => vec![leaf],
    }
}

pub fn leaves_mut(value: &mut InputValue) -> Vec<&mut InputValue> {
    match value {
        InputValue::List(items) | InputValue::Tuple(items) => {
            items.iter_mut().flat_map(leaves_mut).collect()
        }
        InputValue::Dict(entries) => (entries.iter_mut())
            .flat_map(|it| leaves_mut(&mut it.1))
            .collect(),
        InputValue::None => Vec::new(),
        leaf => vec![leaf],
    }
}

/// Counts each value, and each character or byte in it.
pub fn size(inputs: &Inputs) -> usize {
    let size = |leaf: &InputValue| match leaf {
        InputValue::Bytes(bytes) => 1 + bytes.len(),
        InputValue::Text(points) => 1 + points.len(),
        _ => 1,
    };
    let all = inputs.0.iter().flat_map(|input| leaves(&input.1));
    all.map(size).sum()
}

/// Less is shorter, or as short and plainer.
pub fn weight(inputs: &Inputs) -> (usize, Vec<u64>) {
    let mut weights = Vec::new();
    for leaf in inputs.0.iter().flat_map(|input| leaves(&input.1)) {
        match leaf {
            InputValue::Bytes(bytes) => {
                weights.extend(bytes.iter().map(|&byte| unit_weight(byte.into(), true)));
            }
            InputValue::Text(points) => {
                weights.extend(points.iter().map(|&point| unit_weight(point, false)));
            }
            InputValue::Integer(number) => weights.extend(integer_weight(&(*number).into())),
            InputValue::BigInteger(number) => weights.extend(integer_weight(number)),
            InputValue::Float(bits) => weights.extend(float_weight(f64::from_bits(*bits))),
            other => weights.push((*other == InputValue::Bool(true)).into()),
        }
    }
    (size(inputs), weights)
}

pub fn unit_weight(unit: u32, is_byte: bool) -> u64 {
    if let Some(place) = PLAINEST.iter().position(|&plain| unit == u32::from(plain)) {
        return place as u64;
    }
    let class: u64 = match char::from_u32(unit).filter(|c| c.is_ascii() || !is_byte) {
        Some('a'..='z') => 1,
        Some('0'..='9') => 2,
        Some('A'..='Z') => 3,
        Some('!'..='~') => 4,
        Some('\n') => 5,
        Some(letter) if letter.is_alphabetic() && letter >= 'é' => 6,
        _ => 7,
    };
    class << 32 | u64::from(unit)
}

fn integer_weight(number: &BigInt) -> Vec<u64> {
    let digits = number.iter_u64_digits().rev();
    let sign = (*number < BigInt::ZERO).into();
    [number.bits()]
        .into_iter()
        .chain(digits)
        .chain([sign])
        .collect()
}

/// The digits and the power of ten of a finite number, in its shortest scientific form.
pub fn decimal(number: f64) -> (usize, i32) {
    let text = format!("{:e}", number.abs());
    let (digits, power) = text.split_once('e').unwrap_or_default();
    let digits = digits.bytes().filter(u8::is_ascii_digit).count();
    (digits, power.parse().unwrap_or(0))
}

fn float_weight(number: f64) -> [u64; 5] {
    let (digits, power) = decimal(number);
    [
        (!number.is_finite()).into(),
        digits as u64,
        2 * u64::from(power.unsigned_abs()) + u64::from(power < 0),
        number.abs().to_bits(),
        number.is_sign_negative().into(),
    ]
}
