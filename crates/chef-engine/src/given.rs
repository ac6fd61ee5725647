//! Inputs that come from outside, for a path to take in place of its defaults.

use crate::InputValue;
use crate::shape::{Part, take_apart};
use std::fmt;

pub(crate) struct Given {
    values: Vec<(String, Vec<Part>)>,
    /// Why the latest run could not take them.
    pub misfit: Option<Misfit>,
}

/// Why some inputs lead to no path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Misfit {
    /// The program asks for an input of this name.
    Missing(String),
    /// The input of this name has another type, size or shape.
    OutOfBounds(String),
    /// An assumption or a bound rules them out.
    Assumption,
    /// The engine could not follow the path to its end.
    Lost,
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
            misfit: None,
        }
    }

    /// The content of the buffer; `None` after noting a misfit.
    pub fn content(&mut self, place: (&str, usize), kind: u32, len: usize) -> Option<Vec<u8>> {
        self.read(place, |part| match part {
            Part::Scalar(value) => value.encode(kind, len),
            _ => None,
        })
    }

    /// Whether the value has this container or constant there. If not, it notes a misfit.
    pub fn has(&mut self, place: (&str, usize), wanted: &Part) -> bool {
        let same = self.read(place, |part| (part == wanted).then_some(()));
        same.is_some()
    }

    fn read<T>(
        &mut self,
        (name, number): (&str, usize),
        convert: impl FnOnce(&Part) -> Option<T>,
    ) -> Option<T> {
        let value = self.values.iter().find(|value| value.0 == name);
        let content = value.and_then(|value| convert(value.1.get(number)?));
        self.misfit = match (value, &content) {
            (None, _) => Some(Misfit::Missing(name.to_owned())),
            (_, None) => Some(Misfit::OutOfBounds(name.to_owned())),
            _ => None,
        };
        content
    }
}

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Misfit::Missing(name) => write!(f, "there is no value for `{name}`"),
            Misfit::OutOfBounds(name) => write!(f, "`{name}` has the wrong type or size"),
            Misfit::Assumption => f.write_str("an assumption or a bound of the test rules it out"),
            Misfit::Lost => f.write_str("the engine could not follow its path to the end"),
        }
    }
}
