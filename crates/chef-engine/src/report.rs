//! What the guest says about a path: its log, and the exception that ended it.

use crate::Outcome;
use crate::abi::field;
use crate::path::Path;
use chef_vm::{Bytes, Value};
use std::rc::Rc;

const MOST_LOG_LINES: usize = 1000;

/// Text that may quote the input. It stays symbolic, since paths that fork later share it.
pub(crate) struct Text {
    pub bytes: Bytes,
    pub len: Value,
}

impl Text {
    pub fn render(&self, path: &mut Path) -> String {
        let mut bytes = path.evaluate_bytes(&self.bytes);
        bytes.truncate(match self.len {
            Value::Concrete(len) => len,
            Value::Symbolic(len) => path.evaluate(len),
        } as usize);
        String::from_utf8_lossy(&bytes).into_owned()
    }
}

#[derive(Clone, Default)]
pub(crate) struct Report {
    log: Vec<Rc<Text>>,
    log_overflowed: bool,
    exception_type: Option<Rc<Text>>,
    message: Option<Rc<Text>>,
    location: Option<Rc<Text>>,
    expected: bool,
}

impl Report {
    /// Returns whether `field` is one of `enum chef_report_field` that a path keeps.
    pub fn set(&mut self, field: u32, text: Text) -> bool {
        let text = Rc::new(text);
        match field {
            field::LOG if self.log.len() < MOST_LOG_LINES => self.log.push(text),
            field::LOG => self.log_overflowed = true,
            field::EXCEPTION_TYPE => self.exception_type = Some(text),
            field::EXCEPTION_MESSAGE => self.message = Some(text),
            field::EXCEPTION_LOCATION => self.location = Some(text),
            field::EXCEPTION_EXPECTED => self.expected = true,
            _ => return false,
        }
        true
    }

    pub fn log(&self, path: &mut Path) -> Vec<String> {
        let note = self
            .log_overflowed
            .then(|| "(later lines are left out)".into());
        let lines = self.log.iter().map(|line| line.render(path));
        lines.chain(note).collect()
    }

    pub fn exception(&self, path: &mut Path) -> Option<Outcome> {
        let mut render = |text: &Option<Rc<Text>>| text.as_ref().map(|text| text.render(path));
        Some(Outcome::Exception {
            type_name: render(&self.exception_type)?,
            message: render(&self.message).unwrap_or_default(),
            location: render(&self.location).unwrap_or_default(),
            expected: self.expected,
        })
    }
}
