//! The steps that shrink integers, floats and booleans.

use super::plainness::decimal;
use super::shrink::{Focus, Step};
use chef_engine::{BigInt, InputValue};
use std::iter::successors;

/// Each magnitude up to here is tried, since what holds of a number need not hold of a greater one.
const SMALL: i32 = 10;

pub fn lessen(focus: &mut Focus) {
    match focus.value() {
        Some(InputValue::Bool(true)) => _ = focus.try_value(InputValue::Bool(false)),
        Some(InputValue::Integer(_) | InputValue::BigInteger(_)) => _ = lessen_integer(focus),
        Some(InputValue::Float(_)) => _ = lessen_float(focus),
        _ => {}
    }
}

fn integer(focus: &Focus) -> Option<BigInt> {
    match focus.value()? {
        InputValue::Integer(number) => Some((*number).into()),
        InputValue::BigInteger(number) => Some(number.clone()),
        _ => None,
    }
}

fn lessen_integer(focus: &mut Focus) -> Option<()> {
    let takes = |focus: &mut Focus, number: BigInt| focus.try_value(number.into()) == Step::Taken;
    let mut small = (0..=SMALL).flat_map(|magnitude| [magnitude, -magnitude]);
    if small.any(|number| takes(focus, number.into())) {
        return None;
    }
    takes(focus, -integer(focus)?);
    let bits = integer(focus)?.bits();
    for shift in successors(Some(bits / 2), |shift| Some(shift / 2)).take_while(|&it| it > 0) {
        while takes(focus, integer(focus)? / (BigInt::from(1) << shift)) {}
    }
    // A search by halves, whose steps leave the lower bits alone.
    for bit in (0..integer(focus)?.bits()).rev() {
        let number = integer(focus)?;
        let sign = if number < BigInt::ZERO { -1 } else { 1 };
        takes(focus, number - (BigInt::from(sign) << bit));
    }
    Some(())
}

fn float(focus: &Focus) -> Option<f64> {
    match focus.value()? {
        InputValue::Float(bits) => Some(f64::from_bits(*bits)),
        _ => None,
    }
}

fn take_first(focus: &mut Focus, numbers: impl IntoIterator<Item = f64>) {
    let mut values = (numbers.into_iter()).map(|number| InputValue::Float(number.to_bits()));
    _ = values.any(|value| focus.try_value(value) == Step::Taken);
}

fn lessen_float(focus: &mut Focus) -> Option<()> {
    let scaled = |digits: i64, power: i32| format!("{digits}e{power}").parse().unwrap_or(0.0);
    let signed = |number: f64| [number, -number];
    let powers = (0..=20)
        .chain([50, 100, 200, 308])
        .flat_map(|power| [power, -power]);
    let round = [0.0]
        .into_iter()
        .chain(powers.map(|power| scaled(1, power)));
    take_first(
        focus,
        round.chain([f64::INFINITY, f64::NAN]).flat_map(signed),
    );
    take_first(focus, [float(focus)?.abs()]);

    let number = float(focus).filter(|number| number.is_finite())?;
    let (digits, power) = decimal(number);
    // Its neighbours on both sides, with ever more digits.
    let neighbours = (0..digits as i32).flat_map(|places| {
        let text = format!("{:.*e}", places as usize, number.abs());
        let (head, own_power) = text.split_once('e').unwrap_or_default();
        let head: i64 = head.replace('.', "").parse().unwrap_or(0);
        let own_power = own_power.parse().unwrap_or(power);
        [head - 1, head, head + 1].map(|head| scaled(head, own_power - places))
    });
    let one_digit = [power - power.signum(), power].into_iter();
    let one_digit = one_digit.flat_map(|power| (1..10).map(move |digit| scaled(digit, power)));
    take_first(
        focus,
        one_digit
            .chain(neighbours)
            .map(|it: f64| it.copysign(number)),
    );
    Some(())
}
