//! Points out the outside inputs that gave the search nothing to vary: the unread and the empty.

use super::Outside;
use crate::run_folder::Record;
use crate::terminal::escape;
use chef_engine::InputValue;
use chef_engine::outside::names;
use std::collections::BTreeMap;

/// The inputs of bytes that some tests have, each with its greatest length.
#[derive(Default)]
pub struct Readings(BTreeMap<String, usize>);

impl Readings {
    pub fn add(&mut self, test: &Record) {
        for (name, value) in &test.inputs.0 {
            if let InputValue::Bytes(bytes) = value {
                self.note(name, bytes.len());
            }
        }
    }

    pub fn merge(&mut self, other: &Readings) {
        (other.0.iter()).for_each(|(name, &len)| self.note(name, len));
    }

    fn note(&mut self, name: &str, len: usize) {
        match self.0.get_mut(name) {
            Some(longest) => *longest = len.max(*longest),
            None => _ = self.0.insert(name.to_owned(), len),
        }
    }
}

impl Outside {
    pub fn notes(&self, readings: &Readings) -> Vec<String> {
        let chosen = self.chosen().into_iter();
        let unread = chosen.filter(|(name, _)| !readings.0.contains_key(name));
        let empty = (readings.0.iter()).filter(|(_, len)| **len == 0);
        let empty = empty.filter_map(|(name, _)| {
            let remedy = self.remedy_for_empty(name)?;
            Some(format!(
                "{name} was empty, and an input keeps its real length; {remedy}"
            ))
        });
        let notes = unread.map(|(_, note)| note).chain(empty);
        Vec::from_iter(notes.map(|note| format!("Note: {}.", escape(&note))))
    }

    /// The inputs that a `--sym-*` flag has named, each with what to say if no test has it.
    fn chosen(&self) -> Vec<(String, String)> {
        let unread = |name: String, flag: &str| {
            let note = format!("no test read {name}, the input of {flag}");
            (name, note)
        };
        let added = (self.args.len() + 1..).take(self.sym_args.len());
        let added = added.map(|number| unread(names::argument(number), "--sym-arg"));
        let variables = self.sym_env.iter();
        let variables = variables.map(|name| unread(names::variable(name), "--sym-env"));
        let sized = (self.sizes.keys()).filter_map(|name| match names::path_in(name) {
            Some(path) => {
                let note = format!("--sym-file {path} was never opened and read");
                Some((name.clone(), note))
            }
            None if name == names::RECV => Some(unread(name.clone(), "--sym-recv")),
            // `--auto` takes standard input whether or not it is meant for the program.
            None => (!self.auto).then(|| unread(name.clone(), "--sym-stdin")),
        });
        added.chain(variables).chain(sized).collect()
    }

    /// `None` unless `--auto` has made the input.
    fn remedy_for_empty(&self, name: &str) -> Option<&'static str> {
        let is_argument = (1..=self.args.len()).any(|number| names::argument(number) == name);
        let is_variable = (self.auto_env.iter()).any(|each| names::variable(each) == name);
        match name {
            _ if !self.auto => None,
            names::STDIN => Some("pipe a sample in, or use --sym-stdin N"),
            _ if is_argument => Some("give a sample, or use --sym-arg N in its place"),
            _ if is_variable => Some("set it to a sample"),
            _ => names::path_in(name).map(|_| "put a sample in it"),
        }
    }
}
