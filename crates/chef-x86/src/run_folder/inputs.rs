//! A test's inputs, exactly in JSON.

use chef_engine::{BigInt, InputValue};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value, json};

/// Up to here a double tells each integer from its neighbours.
const LARGEST_SAFE_INTEGER: u128 = (1 << 53) - 1;

/// In the order that the guest asked for them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Inputs(pub Vec<(String, InputValue)>);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Tagged<Item> {
    Bytes(String),
    /// Text with a surrogate. As JSON escapes, two in a row would read back as one character.
    CodePoints(Vec<u32>),
    Float(String),
    /// In decimal.
    Int(String),
    Tuple(Vec<Item>),
    /// Pairs, since a key need not be text.
    Dict(Vec<(Item, Item)>),
}

#[derive(Serialize)]
#[serde(untagged)]
enum Encoded {
    None,
    Integer(i128),
    BigInteger(serde_json::Number),
    Bool(bool),
    Text(String),
    List(Vec<Encoded>),
    Tagged(Tagged<Encoded>),
}

fn is_unsafe_as_double(value: &InputValue) -> bool {
    match value {
        InputValue::Integer(number) => number.unsigned_abs() > LARGEST_SAFE_INTEGER,
        InputValue::BigInteger(_) => true,
        InputValue::List(items) | InputValue::Tuple(items) => items.iter().any(is_unsafe_as_double),
        InputValue::Dict(entries) => (entries.iter())
            .any(|(key, value)| is_unsafe_as_double(key) || is_unsafe_as_double(value)),
        _ => false,
    }
}

fn encode(value: &InputValue, is_portable: bool) -> Encoded {
    let inner = |item| encode(item, is_portable);
    Encoded::Tagged(match value {
        InputValue::Integer(number) if is_portable && is_unsafe_as_double(value) => {
            Tagged::Int(number.to_string())
        }
        InputValue::BigInteger(number) if is_portable => Tagged::Int(number.to_string()),
        InputValue::Integer(number) => return Encoded::Integer(*number),
        InputValue::BigInteger(number) => {
            return Encoded::BigInteger(number.to_string().parse().expect("digits are JSON"));
        }
        InputValue::Text(points) => match points.iter().copied().map(char::from_u32).collect() {
            Some(text) => return Encoded::Text(text),
            None => Tagged::CodePoints(points.clone()),
        },
        InputValue::Bytes(bytes) => Tagged::Bytes(hex::encode(bytes)),
        InputValue::Float(bits) => Tagged::Float(hex_float(*bits)),
        InputValue::Bool(value) => return Encoded::Bool(*value),
        InputValue::None => return Encoded::None,
        InputValue::List(items) => return Encoded::List(items.iter().map(inner).collect()),
        InputValue::Tuple(items) => Tagged::Tuple(items.iter().map(inner).collect()),
        InputValue::Dict(entries) => {
            let pairs = entries
                .iter()
                .map(|(key, value)| (inner(key), inner(value)));
            Tagged::Dict(pairs.collect())
        }
    })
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

fn decode(value: &Value) -> Option<InputValue> {
    let integer = |digits: &str| digits.parse::<BigInt>().ok().map(InputValue::from);
    let all = |items: &[Value]| items.iter().map(decode).collect::<Option<_>>();
    Some(match value {
        Value::Null => InputValue::None,
        Value::Number(number) => integer(number.as_str())
            .or_else(|| Some(InputValue::Float(number.as_f64()?.to_bits())))?,
        Value::Bool(value) => InputValue::Bool(*value),
        Value::String(text) => InputValue::Text(text.chars().map(u32::from).collect()),
        Value::Array(items) => InputValue::List(all(items)?),
        tagged => match Tagged::<Value>::deserialize(tagged).ok()? {
            Tagged::Bytes(digits) => InputValue::Bytes(hex::decode(digits).ok()?),
            Tagged::CodePoints(points) => InputValue::Text(points),
            Tagged::Float(text) => InputValue::Float(parse_float(&text)?.to_bits()),
            Tagged::Int(digits) => integer(&digits)?,
            Tagged::Tuple(items) => InputValue::Tuple(all(&items)?),
            Tagged::Dict(pairs) => {
                let entries = pairs
                    .iter()
                    .map(|(key, value)| decode(key).zip(decode(value)));
                InputValue::Dict(entries.collect::<Option<_>>()?)
            }
        },
    })
}

impl Inputs {
    /// The same with large integers as text; `None` if a double holds each of them.
    pub fn portable(&self) -> Option<Value> {
        let entry = |(name, value): &(String, _)| (name.clone(), json!(encode(value, true)));
        let is_needed = self.0.iter().any(|input| is_unsafe_as_double(&input.1));
        is_needed.then(|| self.0.iter().map(entry).collect())
    }
}

impl Serialize for Inputs {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(
            self.0
                .iter()
                .map(|(name, value)| (name, encode(value, false))),
        )
    }
}

impl<'de> Deserialize<'de> for Inputs {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Inputs, D::Error> {
        let entry = |(name, value)| match decode(&value) {
            Some(value) if value != InputValue::None => Ok((name, value)),
            _ => Err(D::Error::custom(format!(
                "the input `{name}` is no text, number, boolean, bytes or container"
            ))),
        };
        let entries = Map::deserialize(deserializer)?.into_iter().map(entry);
        entries.collect::<Result<_, _>>().map(Inputs)
    }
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
    fn containers_and_big_integers_read_back_exactly() {
        let big = (BigInt::from(-1) << 200_u32).to_string();
        let json = r#"{"x":[{"tuple":[BIG]},{"dict":[[null,true],["k",{"tuple":[]}]]},7]}"#;
        let [plain, portable] =
            [big.clone(), format!(r#"{{"int":"{big}"}}"#)].map(|big| json.replace("BIG", &big));
        let inputs: Inputs = serde_json::from_str(&plain).unwrap();
        assert_eq!(serde_json::to_string(&inputs).unwrap(), plain);
        assert_eq!(inputs.portable().unwrap().to_string(), portable);
        assert_eq!(serde_json::from_str::<Inputs>(&portable).unwrap(), inputs);
        let shown = format!(r#"x = [({big},), {{None: True, "k": ()}}, 7]"#);
        assert_eq!(inputs.to_string(), shown);
    }

    #[test]
    fn what_is_no_input_is_refused() {
        for value in [
            r#"{"float":"0x"}"#,
            "null",
            r#"{"bytes":"f"}"#,
            r#"{"bytes":"éé"}"#,
            "{}",
            r#"{"dict":[[1]]}"#,
            r#"[{"int":"1.5"}]"#,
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
