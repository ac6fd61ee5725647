//! The inputs that a guest declares, and their values under a model.

use crate::InputValue;
use crate::abi::kind;
use crate::inquiry::NamedInput;
use crate::shape::Shapes;
use chef_expr::Model;
use num_bigint::BigInt;
use std::ops::Range;

const MOST_INTEGER_BYTES: usize = 1024;

/// `enum chef_input_kind` of `guest/chef.h`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputKind {
    Bytes,
    Ascii,
    Integer,
    Utf32,
    Float,
    Bool,
}

impl InputKind {
    /// `None` if there is no such kind, or it cannot be `len` bytes long.
    pub fn new(code: u32, len: usize) -> Option<InputKind> {
        match code {
            kind::BYTES => Some(InputKind::Bytes),
            kind::ASCII => Some(InputKind::Ascii),
            kind::INTEGER if (1..=MOST_INTEGER_BYTES).contains(&len) => Some(InputKind::Integer),
            kind::UTF32 if len.is_multiple_of(4) => Some(InputKind::Utf32),
            kind::FLOAT if len == 8 => Some(InputKind::Float),
            kind::BOOL if len == 1 => Some(InputKind::Bool),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
struct Input {
    name: String,
    kind: InputKind,
    vars: Range<usize>,
    is_c_string: bool,
}

/// The inputs of one path. Their bytes are numbered in the order of their making.
#[derive(Clone, Debug, Default)]
pub(crate) struct Inputs {
    named: Vec<Input>,
    pub shapes: Shapes,
    bytes: usize,
    is_latest_named: bool,
    unnamed: Vec<Range<usize>>,
}

impl Inputs {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Returns the numbers of the new bytes.
    pub fn add(&mut self, name: Option<String>, kind: InputKind, len: usize) -> Range<usize> {
        let vars = self.bytes..self.bytes + len;
        self.bytes = vars.end;
        self.is_latest_named = name.is_some();
        if name.is_none() {
            self.unnamed.push(vars.clone());
        }
        if let Some(name) = name {
            self.named.push(Input {
                name: self.shapes.add_leaf(name),
                kind,
                vars: vars.clone(),
                is_c_string: false,
            });
        }
        vars
    }

    /// Notes that the latest named input is assumed to hold no NUL.
    pub fn mark_c_string(&mut self) {
        if let Some(input) = self.named.last_mut() {
            input.is_c_string = true;
        }
    }

    /// The [place](Shapes::latest_place) of the latest input; `None` if it has no name.
    pub fn latest_place(&self) -> Option<(&str, usize)> {
        self.is_latest_named.then(|| self.shapes.latest_place())
    }

    /// How many bytes there were once the latest input without a name was made.
    pub fn bytes_to_latest_unnamed(&self) -> Option<usize> {
        self.unnamed.last().map(|vars| vars.end)
    }

    /// The bytes of an input without a name that comes right before the latest `len` bytes.
    pub fn unnamed_before(&self, len: usize) -> Option<Range<usize>> {
        (self.unnamed.last().cloned()).filter(|vars| vars.end + len == self.bytes)
    }

    /// The numbers of the bytes that tests do not show, in rising order.
    pub fn unnamed_bytes(&self) -> impl Iterator<Item = usize> {
        self.unnamed.iter().cloned().flatten()
    }

    /// The bytes of the latest input, if it has no name.
    pub fn size_choice(&self) -> Option<Range<usize>> {
        (self.unnamed.last().cloned()).filter(|_| !self.is_latest_named)
    }

    /// The names of the leaves that have a byte for which `is_wanted` holds.
    pub fn names_with(&self, is_wanted: impl Fn(usize) -> bool) -> impl Iterator<Item = &str> {
        let wanted = (self.named.iter()).filter(move |input| input.vars.clone().any(&is_wanted));
        wanted.map(|input| &*input.name)
    }

    pub fn named(&self) -> Vec<NamedInput> {
        let copy = |input: &Input| NamedInput {
            name: input.name.clone(),
            kind: input.kind,
            vars: input.vars.clone(),
            is_c_string: input.is_c_string,
        };
        self.named.iter().map(copy).collect()
    }

    /// The numbers of the bytes of each input that is text or bytes, and that tests show.
    pub fn strings(&self) -> impl Iterator<Item = Range<usize>> {
        let is_string = |input: &&Input| matches!(input.kind, InputKind::Bytes | InputKind::Ascii);
        (self.named.iter().filter(is_string)).map(|input| input.vars.clone())
    }

    /// As tests show them: with the leaves inside their containers.
    pub fn values(&self, model: &Model) -> Vec<(String, InputValue)> {
        let value = |input: &Input| decode(input.kind, &model.bytes()[input.vars.clone()]);
        self.shapes.fill(self.named.iter().map(value))
    }
}

pub(crate) fn decode(kind: InputKind, bytes: &[u8]) -> InputValue {
    match kind {
        InputKind::Bytes => InputValue::Bytes(bytes.to_vec()),
        InputKind::Ascii => InputValue::Text(bytes.iter().map(|&byte| byte.into()).collect()),
        InputKind::Utf32 => InputValue::Text(
            bytes
                .as_chunks()
                .0
                .iter()
                .map(|&unit| u32::from_le_bytes(unit))
                .collect(),
        ),
        InputKind::Float => InputValue::Float(u64::from_le_bytes(
            bytes.try_into().expect("a float has 8 bytes"),
        )),
        InputKind::Bool => InputValue::Bool(bytes[0] != 0),
        InputKind::Integer => BigInt::from_signed_bytes_le(bytes).into(),
    }
}

/// `None` if it needs more than `len` bytes.
fn twos_complement(number: &BigInt, len: usize) -> Option<Vec<u8>> {
    let mut bytes = number.to_signed_bytes_le();
    let fits = bytes.len() <= len;
    bytes.resize(len, if *number < BigInt::ZERO { 0xff } else { 0 });
    fits.then_some(bytes)
}

impl InputValue {
    /// The content of a buffer of `len` bytes and this `chef_input_kind`; `None` if the value does
    /// not fit. Text stands for its UTF-8 in a buffer of bytes, and an integer for a float.
    pub fn encode(&self, kind: u32, len: usize) -> Option<Vec<u8>> {
        let bytes = match (self, InputKind::new(kind, len)?) {
            (InputValue::Bytes(bytes), InputKind::Bytes) => bytes.clone(),
            (InputValue::Text(points), InputKind::Bytes) => {
                let text = points.iter().copied().map(char::from_u32);
                text.collect::<Option<String>>()?.into_bytes()
            }
            (InputValue::Text(points), InputKind::Utf32) => {
                points.iter().flat_map(|unit| unit.to_le_bytes()).collect()
            }
            (InputValue::Text(points), InputKind::Ascii) => {
                let ascii = |&point| u8::try_from(point).ok().filter(u8::is_ascii);
                points.iter().map(ascii).collect::<Option<_>>()?
            }
            (InputValue::Integer(number), InputKind::Integer) => {
                twos_complement(&BigInt::from(*number), len)?
            }
            (InputValue::BigInteger(number), InputKind::Integer) => twos_complement(number, len)?,
            (InputValue::Integer(number), InputKind::Float) => {
                (*number as f64).to_le_bytes().to_vec()
            }
            (InputValue::Float(bits), InputKind::Float) => bits.to_le_bytes().to_vec(),
            (InputValue::Bool(value), InputKind::Bool) => vec![u8::from(*value)],
            _ => return None,
        };
        (bytes.len() == len).then_some(bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeated_names_are_numbered_and_unnamed_inputs_are_hidden() {
        let mut inputs = Inputs::default();
        inputs.add(Some("n".into()), InputKind::Integer, 2);
        inputs.add(None, InputKind::Bytes, 1);
        inputs.add(Some("n".into()), InputKind::Utf32, 4);
        let model = Model::from_bytes(vec![0xfe, 0xff, 9, 0xac, 0x20, 0, 0]);
        let expected = [
            ("n".into(), InputValue::Integer(-2)),
            ("n#2".into(), InputValue::Text(vec![0x20ac])),
        ];
        assert_eq!(inputs.values(&model), expected);
    }

    #[test]
    fn integers_of_any_length_are_encoded_if_they_fit() {
        let edge = BigInt::from(1) << 199_u32;
        for (number, fits) in [(-&edge, true), (&edge - 1, true), (edge, false)] {
            let value = InputValue::from(number);
            let bytes = value.encode(kind::INTEGER, 25);
            let decoded = bytes.map(|bytes| decode(InputKind::Integer, &bytes));
            assert_eq!(decoded, fits.then_some(value));
        }
        let bytes = InputValue::Integer(-1).encode(kind::INTEGER, 25).unwrap();
        assert_eq!(decode(InputKind::Integer, &bytes), InputValue::Integer(-1));
    }
}
