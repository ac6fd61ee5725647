//! One line of `tests.jsonl`.

use super::Inputs;
use crate::terminal::escape;
use chef_engine::TestCase;
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub id: u64,
    pub test: String,
    /// In a portfolio, the build that found it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub interp: Option<String>,
    pub inputs: Inputs,
    /// The inputs again, for readers that would round an integer in them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub portable_inputs: Option<serde_json::Value>,
    pub hl_path: String,
    pub time_s: f64,
    pub finding: bool,
    pub outcome: Outcome,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub new_code: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub log: Vec<String>,
    /// A system call that the sandbox refused on this path.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub refused_call: Option<String>,
    /// For what seemed a finding: what the unpatched interpreter does instead.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub divergence: Option<Outcome>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    #[default]
    Ok,
    Exception,
    Crash,
    Hang,
    /// Only in replay: the program does not accept the test's inputs.
    Assumption,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Outcome {
    pub kind: Kind,
    /// An exception's class or a crash's signal.
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub type_name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<String>,
    /// Set when the guest exited by itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<i32>,
    /// A crash's native frames, the innermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub backtrace: Vec<String>,
}

impl Record {
    pub fn new(id: u64, time_s: f64, test: TestCase) -> Record {
        let inputs = Inputs(test.inputs);
        Record {
            id,
            test: test.test,
            interp: None,
            portable_inputs: inputs.portable(),
            inputs,
            hl_path: format!("{:016x}", test.hl_path),
            time_s,
            finding: test.outcome.is_finding(),
            outcome: test.outcome.into(),
            new_code: test.new_code,
            log: test.log,
            refused_call: test.refused_call,
            divergence: None,
        }
    }
}

impl Outcome {
    /// Whether they agree, messages aside. Only exploration can place a crash or a hang.
    pub fn is_like(&self, other: &Outcome) -> bool {
        (self.kind, &self.type_name, self.status) == (other.kind, &other.type_name, other.status)
            && (self.kind != Kind::Exception || self.location == other.location)
    }

    pub fn bare(kind: Kind) -> Outcome {
        Outcome {
            kind,
            ..Outcome::default()
        }
    }
}

impl From<chef_engine::Outcome> for Outcome {
    fn from(outcome: chef_engine::Outcome) -> Outcome {
        let failure = |kind, type_name, message, location| Outcome {
            kind,
            type_name: Some(type_name),
            message: Some(message),
            location: Some(location),
            ..Outcome::default()
        };
        match outcome {
            chef_engine::Outcome::Ok { status } => Outcome {
                status,
                ..Outcome::bare(Kind::Ok)
            },
            chef_engine::Outcome::Exception {
                type_name,
                message,
                location,
                ..
            } => failure(Kind::Exception, type_name, message, location),
            chef_engine::Outcome::Crash {
                signal,
                message,
                location,
                backtrace,
            } => Outcome {
                backtrace,
                ..failure(Kind::Crash, signal, message, location)
            },
            chef_engine::Outcome::Hang { location } => Outcome {
                location: Some(location),
                ..Outcome::bare(Kind::Hang)
            },
        }
    }
}

/// One escaped line, such as `IndexError at lib.py:12: string index out of range`.
impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let type_name = escape(self.type_name.as_deref().unwrap_or_default());
        match self.kind {
            Kind::Ok => f.write_str("ok")?,
            Kind::Exception => f.write_str(&type_name)?,
            Kind::Crash => write!(f, "crash ({type_name})")?,
            Kind::Hang => f.write_str("hang")?,
            Kind::Assumption => f.write_str("inputs that the program does not accept")?,
        }
        if let Some(status) = self.status {
            write!(f, " (exit status {status})")?;
        }
        for (lead, text) in [(" at ", &self.location), (": ", &self.message)] {
            if let Some(text) = text.as_deref().filter(|text| !text.is_empty()) {
                write!(f, "{lead}{}", escape(text))?;
            }
        }
        Ok(())
    }
}
