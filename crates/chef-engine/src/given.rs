//! Inputs that come from outside, for a path to take in place of its defaults.

use crate::InputValue;
use std::fmt;

pub(crate) struct Given {
    values: Vec<(String, InputValue)>,
    /// Why the latest run could not take them.
    pub misfit: Option<Misfit>,
}

/// Why some inputs lead to no path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Misfit {
    /// The program asks for an input of this name.
    Missing(String),
    /// The input of this name has another type or size.
    OutOfBounds(String),
    /// An assumption or a bound rules them out.
    Assumption,
    /// The engine could not follow the path to its end.
    Lost,
}

impl Given {
    pub fn new(values: &[(String, InputValue)]) -> Given {
        Given {
            values: values.to_vec(),
            misfit: None,
        }
    }

    /// The content of the buffer; `None` after noting a misfit.
    pub fn content(&mut self, name: &str, kind: u32, len: usize) -> Option<Vec<u8>> {
        let value = self.values.iter().find(|value| value.0 == name);
        let content = value.and_then(|value| value.1.encode(kind, len));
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
