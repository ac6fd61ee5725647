//! The inputs that a guest declares, and their values under a model.

use crate::InputValue;
use crate::abi::kind;
use chef_expr::Model;
use std::ops::Range;

/// `enum chef_input_kind` of `guest/chef.h`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum InputKind {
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
            kind::INTEGER if (1..=16).contains(&len) => Some(InputKind::Integer),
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
}

/// The inputs of one path. Their bytes are numbered in the order of their making.
#[derive(Clone, Debug, Default)]
pub(crate) struct Inputs {
    named: Vec<Input>,
    bytes: usize,
    is_latest_named: bool,
    bytes_to_latest_unnamed: Option<usize>,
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
            self.bytes_to_latest_unnamed = Some(vars.end);
        }
        if let Some(stem) = name {
            let numbered = (2..).map(|number| format!("{stem}#{number}"));
            let mut candidates = std::iter::once(stem.clone()).chain(numbered);
            let name = candidates.find(|name| self.named.iter().all(|input| input.name != *name));
            self.named.push(Input {
                name: name.expect("numbers do not run out"),
                kind,
                vars: vars.clone(),
            });
        }
        vars
    }

    /// The name of the latest input, as tests show it; `None` if it has none.
    pub fn latest_name(&self) -> Option<&str> {
        let latest = self.named.last().filter(|_| self.is_latest_named)?;
        Some(&latest.name)
    }

    /// How many bytes there were once the latest input without a name was made.
    pub fn bytes_to_latest_unnamed(&self) -> Option<usize> {
        self.bytes_to_latest_unnamed
    }

    /// The numbers of the bytes of each input that is text or bytes, and that tests show.
    pub fn strings(&self) -> impl Iterator<Item = Range<usize>> {
        let is_string = |input: &&Input| matches!(input.kind, InputKind::Bytes | InputKind::Ascii);
        (self.named.iter().filter(is_string)).map(|input| input.vars.clone())
    }

    pub fn values(&self, model: &Model) -> Vec<(String, InputValue)> {
        let value = |input: &Input| decode(input.kind, &model.bytes()[input.vars.clone()]);
        self.named
            .iter()
            .map(|input| (input.name.clone(), value(input)))
            .collect()
    }
}

fn decode(kind: InputKind, bytes: &[u8]) -> InputValue {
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
        InputKind::Integer => {
            let mut top_aligned = [0; 16];
            top_aligned[16 - bytes.len()..].copy_from_slice(bytes);
            InputValue::Integer(i128::from_le_bytes(top_aligned) >> (8 * (16 - bytes.len())))
        }
    }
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
                let bytes = number.to_le_bytes()[..len].to_vec();
                matches!(number >> (8 * len - 1), 0 | -1).then_some(bytes)?
            }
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
}
