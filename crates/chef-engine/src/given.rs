//! Inputs that come from outside, for a path to take in place of its defaults.

use crate::InputValue;
use crate::abi::kind;
use crate::shape::{Part, take_apart};
use std::fmt;

/// The name of an outermost input, and the number of a part within it.
type Place<'a> = (&'a str, usize);

#[derive(Default)]
pub(crate) struct Given {
    values: Vec<(String, Vec<Part>)>,
    /// Whether an input that it has no value for keeps its default.
    is_partial: bool,
    raw: Option<Raw>,
    /// The first input of the latest run that kept its default, and whether any did not.
    passed: Option<String>,
    is_used: bool,
    /// Why the latest run could not take them.
    pub misfit: Option<Misfit>,
    /// Set as well if only a length was wrong.
    pub gap: Option<Gap>,
}

/// Bytes for the first string that the guest asks for.
enum Raw {
    Waiting(Vec<u8>),
    /// They are the only value, and stand for the part of this number.
    Placed(usize),
}

pub(crate) struct Gap {
    /// How many more items the value has than the guest has asked for.
    pub excess: isize,
    /// Of the buffer that the guest has just made an input.
    pub bytes: usize,
    /// The indices of the value and the part, and the kind of the buffer.
    part: (usize, usize),
    kind: u32,
}

/// Why some inputs lead to no path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Misfit {
    /// The program asks for an input of this name.
    Missing(String),
    /// The input of this name has another type, size or shape.
    OutOfBounds(String),
    /// The input of this name is text, and these bytes are not, or are not ASCII as it must be.
    Encoding(String),
    /// The program asks for no input that could take them.
    Unread,
    /// An assumption or a bound rules them out.
    Assumption,
    /// The engine could not follow the path to its end.
    Lost,
}

/// The items of a string as a buffer of this kind holds them; `None` if it cannot.
fn items(value: &InputValue, code: u32) -> Option<Vec<u32>> {
    match (value, code) {
        (InputValue::Bytes(bytes), kind::BYTES) => {
            Some(bytes.iter().map(|&it| it.into()).collect())
        }
        (InputValue::Text(points), kind::BYTES) => {
            let text: Option<String> = points.iter().copied().map(char::from_u32).collect();
            Some(text?.bytes().map(u32::from).collect())
        }
        (InputValue::Text(points), kind::ASCII | kind::UTF32) => Some(points.clone()),
        _ => None,
    }
}

impl Given {
    pub fn new(values: &[(String, InputValue)]) -> Given {
        let flat = |(name, value): &(String, InputValue)| {
            let mut parts = Vec::new();
            take_apart(value, &mut parts);
            (name.clone(), parts)
        };
        Given {
            values: values.iter().map(flat).collect(),
            ..Given::default()
        }
    }

    pub fn some_of(values: &[(String, InputValue)]) -> Given {
        Given {
            is_partial: true,
            ..Given::new(values)
        }
    }

    pub fn raw(bytes: &[u8]) -> Given {
        Given {
            raw: Some(Raw::Waiting(bytes.to_vec())),
            ..Given::some_of(&[])
        }
    }

    /// Comes before each run but the first.
    pub fn begin(&mut self) {
        (self.misfit, self.gap, self.passed, self.is_used) = (None, None, None, false);
    }

    /// Why the latest run, which has ended, had nothing to do with the values.
    pub fn unused(&self) -> Option<Misfit> {
        let has_values = self.raw.is_some() || !self.values.is_empty();
        let missing = self.passed.clone().filter(|_| self.raw.is_none());
        (has_values && !self.is_used).then(|| missing.map_or(Misfit::Unread, Misfit::Missing))
    }

    /// Whether the guest keeps its own value for a part. `code` is its kind, if it is an input.
    pub fn passes(&mut self, (name, number): Place, code: Option<u32>) -> bool {
        if let (Some(Raw::Waiting(bytes)), Some(kind::BYTES | kind::ASCII | kind::UTF32)) =
            (&self.raw, code)
        {
            let text = str::from_utf8(bytes)
                .ok()
                .filter(|_| code != Some(kind::BYTES));
            let text = text.map(|text| InputValue::Text(text.chars().map(u32::from).collect()));
            let value = text.unwrap_or_else(|| InputValue::Bytes(bytes.clone()));
            self.values.push((name.into(), vec![Part::Scalar(value)]));
            self.raw = Some(Raw::Placed(number));
        }
        let is_elsewhere = matches!(self.raw, Some(Raw::Placed(at)) if at != number);
        let has_value = !is_elsewhere && self.values.iter().any(|value| value.0 == name);
        self.is_used |= has_value;
        if !has_value {
            self.passed.get_or_insert_with(|| name.into());
        }
        self.is_partial && !has_value
    }

    /// The content of the buffer; `None` after noting a misfit.
    pub fn content(&mut self, place: Place, code: u32, len: usize) -> Option<Vec<u8>> {
        let part = self.find(place)?;
        let Part::Scalar(value) = &self.values[part.0].1[part.1] else {
            return None;
        };
        if let Some(content) = value.encode(code, len) {
            self.misfit = None;
            return Some(content);
        }
        let wanted = if code == kind::UTF32 { len / 4 } else { len };
        match items(value, code).map(|items| items.len() as isize - wanted as isize) {
            Some(0) if self.is_partial => self.misfit = Some(Misfit::Encoding(place.0.into())),
            None if self.raw.is_some() => self.misfit = Some(Misfit::Encoding(place.0.into())),
            None | Some(0) => {}
            Some(excess) => {
                self.gap = Some(Gap {
                    excess,
                    bytes: len,
                    part,
                    kind: code,
                });
            }
        }
        None
    }

    /// Whether the value has this container or constant there. If not, it notes a misfit.
    pub fn has(&mut self, place: Place, wanted: &Part) -> bool {
        let Some(part) = self.find(place) else {
            return false;
        };
        match (&self.values[part.0].1[part.1], wanted) {
            (own, _) if own == wanted => self.misfit = None,
            (Part::List(own), Part::List(len)) | (Part::Tuple(own), Part::Tuple(len)) => {
                self.gap = Some(Gap {
                    excess: *own as isize - *len as isize,
                    bytes: 0,
                    part,
                    kind: kind::LIST,
                });
            }
            _ => {}
        }
        self.misfit.is_none()
    }

    /// The indices of the value and the part. It notes a misfit, for the caller to take back.
    fn find(&mut self, (name, number): Place) -> Option<(usize, usize)> {
        let index = self.values.iter().position(|value| value.0 == name);
        self.gap = None;
        self.misfit = Some(match index {
            None => Misfit::Missing(name.to_owned()),
            Some(_) => Misfit::OutOfBounds(name.to_owned()),
        });
        let (index, number) = (index?, if self.raw.is_some() { 0 } else { number });
        (number < self.values[index].1.len()).then_some((index, number))
    }

    /// Closes the gap by cutting a string or padding it with zeros. False if it is not in a string.
    pub fn resize(&mut self, gap: &Gap) -> bool {
        let Part::Scalar(value) = &mut self.values[gap.part.0].1[gap.part.1] else {
            return false;
        };
        let mut items = items(value, gap.kind).expect("a gap is in a string or a container");
        items.resize(items.len().saturating_add_signed(-gap.excess), 0);
        *value = match gap.kind {
            kind::BYTES => InputValue::Bytes(items.iter().map(|&item| item as u8).collect()),
            _ => InputValue::Text(items),
        };
        true
    }
}

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Misfit::Missing(name) => write!(f, "there is no value for `{name}`"),
            Misfit::OutOfBounds(name) => write!(f, "`{name}` has the wrong type or size"),
            Misfit::Encoding(name) => write!(f, "it is not text of the kind that `{name}` takes"),
            Misfit::Unread => f.write_str("the test asks for no input that could take it"),
            Misfit::Assumption => f.write_str("an assumption or a bound of the test rules it out"),
            Misfit::Lost => f.write_str("the engine could not follow its path to the end"),
        }
    }
}
