//! A test's inputs, exactly in JSON and readably on a terminal.

use crate::terminal::push_escaped;
use chef_engine::InputValue;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value};
use std::fmt::{self, Write};

/// A longer input is cut on the terminal.
const MOST_SHOWN: usize = 200;

/// In the order that the guest asked for them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inputs(pub Vec<(String, InputValue)>);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Tagged {
    Bytes(String),
    /// Text with a surrogate. As JSON escapes, two in a row would read back as one character.
    CodePoints(Vec<u32>),
    Float(String),
}

#[derive(Serialize)]
#[serde(untagged)]
enum Encoded {
    Integer(i128),
    Bool(bool),
    Text(String),
    Tagged(Tagged),
}

fn encode(value: &InputValue) -> Encoded {
    match value {
        InputValue::Integer(number) => Encoded::Integer(*number),
        InputValue::Text(points) => match points.iter().copied().map(char::from_u32).collect() {
            Some(text) => Encoded::Text(text),
            None => Encoded::Tagged(Tagged::CodePoints(points.clone())),
        },
        InputValue::Bytes(bytes) => Encoded::Tagged(Tagged::Bytes(hex::encode(bytes))),
        InputValue::Float(bits) => Encoded::Tagged(Tagged::Float(hex_float(*bits))),
        InputValue::Bool(value) => Encoded::Bool(*value),
    }
}

/// As C's `%a` writes it.
fn hex_float(bits: u64) -> String {
    let sign = if bits >> 63 == 0 { "" } else { "-" };
    let (exponent, fraction) = ((bits >> 52 & 0x7ff) as i32, bits & ((1 << 52) - 1));
    let (lead, power) = match (exponent, fraction) {
        (0x7ff, 0) => return format!("{sign}inf"),
        (0x7ff, _) => return format!("{sign}nan"),
        (0, 0) => (0, 0),
        (0, _) => (0, -1022),
        _ => (1, exponent - 1023),
    };
    let digits = format!(".{fraction:013x}");
    let digits = digits.trim_end_matches('0').trim_end_matches('.');
    format!("{sign}0x{lead}{digits}p{power:+}")
}

fn parse_float(text: &str) -> Option<f64> {
    (hexf_parse::parse_hexf64(text, false).ok()).or_else(|| text.parse().ok())
}

fn decode(value: Value) -> Option<InputValue> {
    Some(match value {
        Value::Number(number) if number.is_f64() => InputValue::Float(number.as_f64()?.to_bits()),
        Value::Number(number) => InputValue::Integer(number.as_i128()?),
        Value::Bool(value) => InputValue::Bool(value),
        Value::String(text) => InputValue::Text(text.chars().map(u32::from).collect()),
        tagged => match serde_json::from_value(tagged).ok()? {
            Tagged::Bytes(digits) => InputValue::Bytes(hex::decode(digits).ok()?),
            Tagged::CodePoints(points) => InputValue::Text(points),
            Tagged::Float(text) => InputValue::Float(parse_float(&text)?.to_bits()),
        },
    })
}

impl Serialize for Inputs {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, encode(value))))
    }
}

impl<'de> Deserialize<'de> for Inputs {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Inputs, D::Error> {
        let entry = |(name, value)| match decode(value) {
            Some(value) => Ok((name, value)),
            None => Err(D::Error::custom(format!(
                "the input `{name}` is no text, number, boolean or bytes"
            ))),
        };
        let entries = Map::deserialize(deserializer)?.into_iter().map(entry);
        entries.collect::<Result<_, _>>().map(Inputs)
    }
}

/// `name = value, ...`, with each value as a literal that can be pasted into a program.
impl fmt::Display for Inputs {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.0.is_empty() {
            return f.write_str("no input");
        }
        for (index, (name, value)) in self.0.iter().enumerate() {
            write!(f, "{}{name} = ", if index == 0 { "" } else { ", " })?;
            match value {
                InputValue::Integer(number) => write!(f, "{number}")?,
                InputValue::Float(bits) => write!(f, "{:?}", f64::from_bits(*bits))?,
                InputValue::Bool(value) => write!(f, "{value}")?,
                InputValue::Text(points) => f.write_str(&quote(points, false))?,
                InputValue::Bytes(bytes) => write!(f, "b{}", quote(bytes, true))?,
            }
        }
        Ok(())
    }
}

fn quote(units: &[impl Copy + Into<u32>], are_bytes: bool) -> String {
    let mut text = String::from('"');
    for &unit in units.iter().take(MOST_SHOWN) {
        match unit.into() {
            0x22 => text += "\\\"",
            0x5c => text += "\\\\",
            byte @ 0x80.. if are_bytes => drop(write!(text, "\\x{byte:02x}")),
            point => push_escaped(&mut text, point),
        }
    }
    text.push('"');
    if units.len() > MOST_SHOWN {
        let _ = write!(text, " and {} more", units.len() - MOST_SHOWN);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    fn awkward() -> Inputs {
        Inputs(vec![
            ("z".into(), InputValue::Integer(i128::MIN)),
            ("pair".into(), InputValue::Text(vec![0xd83d, 0xde00])),
            ("text".into(), InputValue::Text(vec![0, 0x22, 0xe9])),
            ("data".into(), InputValue::Bytes(vec![0x41, 0x0a, 0xe9])),
        ])
    }

    #[test]
    fn json_is_exact_and_keeps_the_order() {
        let json = serde_json::to_string(&awkward()).unwrap();
        let expected = r#"{"z":-170141183460469231731687303715884105728,
            "pair":{"code_points":[55357,56832]},"text":"\u0000\"é","data":{"bytes":"410ae9"}}"#;
        assert_eq!(json, expected.split_whitespace().collect::<String>());
        assert_eq!(serde_json::from_str::<Inputs>(&json).unwrap(), awkward());
    }

    #[test]
    fn floats_are_written_in_hexadecimal_and_read_back_exactly() {
        let cases = [
            (3.0, "0x1.8p+1"),
            (-0.0, "-0x0p+0"),
            (1.0, "0x1p+0"),
            (5e-324, "0x0.0000000000001p-1022"),
            (f64::MAX, "0x1.fffffffffffffp+1023"),
            (f64::NEG_INFINITY, "-inf"),
            (f64::NAN, "nan"),
            (-f64::NAN, "-nan"),
        ];
        for (value, text) in cases {
            let inputs = Inputs(vec![("x".into(), InputValue::Float(value.to_bits()))]);
            let json = serde_json::to_string(&inputs).unwrap();
            assert_eq!(json, format!(r#"{{"x":{{"float":"{text}"}}}}"#));
            assert_eq!(serde_json::from_str::<Inputs>(&json).unwrap(), inputs);
        }
    }

    #[test]
    fn what_is_no_input_is_refused() {
        for value in [
            r#"{"float":"0x"}"#,
            "null",
            r#"{"bytes":"f"}"#,
            r#"{"bytes":"éé"}"#,
            "{}",
        ] {
            let json = format!(r#"{{"x":{value}}}"#);
            assert!(serde_json::from_str::<Inputs>(&json).is_err(), "{value}");
        }
    }

    #[test]
    fn values_are_shown_as_literals() {
        let expected = r#"pair = "\ud83d\ude00", text = "\x00\"é", data = b"A\n\xe9""#;
        assert_eq!(
            awkward().to_string(),
            format!("z = {}, {expected}", i128::MIN)
        );
    }
}
