//! Answers a native program's hypercalls (`guest/chef.h`) from a recorded test.

use crate::run_folder::{Kind, Outcome, Record};
use chef_engine::InputValue;
use chef_engine::abi::{
    ADD_SHAPE, ASSUME, BEGIN_TEST, END_SYMBOLIC, LONGEST_TEXT, MAKE_INPUT, REPORT, field,
};
use libc::user_regs_struct as Registers;
use std::collections::HashMap;
use std::fs::File;
use std::os::unix::fs::FileExt;

/// The offset and number of each hypercall that needs an answer. The others stay no-ops.
pub fn find(code: &[u8]) -> impl Iterator<Item = (usize, u8)> {
    memchr::memmem::find_iter(code, b"FHC").filter_map(|tail| {
        let start = tail.checked_sub(4)?;
        match code[start..tail] {
            [
                0x0f,
                0x1f,
                0x80,
                number @ (END_SYMBOLIC | MAKE_INPUT | ADD_SHAPE | ASSUME | BEGIN_TEST | REPORT),
            ] => Some((start, number)),
            _ => None,
        }
    })
}

pub struct Playback<'a> {
    test: &'a Record,
    /// Whether an input that the test lacks keeps its default.
    is_lenient: bool,
    /// The names of the inputs so far.
    pub asked: Vec<String>,
    unused: HashMap<&'a str, &'a InputValue>,
    /// What is left of the open containers, the next part last.
    parts: Vec<&'a InputValue>,
    exception_type: Option<String>,
    message: String,
    location: String,
    expected: bool,
}

impl<'a> Playback<'a> {
    pub fn new(test: &'a Record, is_lenient: bool) -> Playback<'a> {
        let inputs = test.inputs.0.iter();
        Playback {
            test,
            // A path that a signal or the budget ended may lack its later inputs.
            is_lenient: is_lenient || matches!(test.outcome.kind, Kind::Crash | Kind::Hang),
            asked: Vec::new(),
            unused: inputs.map(|(name, value)| (&**name, value)).collect(),
            parts: Vec::new(),
            exception_type: None,
            message: String::new(),
            location: String::new(),
            expected: false,
        }
    }

    /// Returns the outcome if the call ends the test.
    pub fn answer(
        &mut self,
        number: u8,
        registers: &mut Registers,
        memory: &File,
    ) -> Option<Outcome> {
        let Registers {
            rdi, rsi, rdx, rcx, ..
        } = *registers;
        let mut is_accepted = true;
        match number {
            END_SYMBOLIC => return Some(self.outcome(None)),
            // A test leaves out the inputs that have no name.
            MAKE_INPUT if rdx != 0 => {
                let value = self.take_input(&c_string(memory, rdx));
                is_accepted = match value.map(|value| value.encode(rcx as u32, rsi as usize)) {
                    Some(bytes) => bytes.is_some_and(|b| memory.write_all_at(&b, rdi).is_ok()),
                    None => self.is_lenient,
                };
            }
            ADD_SHAPE => match self.take_input(&c_string(memory, rdx)) {
                Some(InputValue::List(items) | InputValue::Tuple(items)) => {
                    is_accepted = items.len() as u64 == rsi;
                    self.parts.extend(items.iter().rev());
                }
                Some(InputValue::Dict(entries)) => {
                    is_accepted = 2 * entries.len() as u64 == rsi;
                    let parts = entries.iter().flat_map(|(key, value)| [key, value]);
                    self.parts.extend(parts.rev());
                }
                _ => {}
            },
            ASSUME => is_accepted = rdi != 0,
            BEGIN_TEST => registers.rax = (c_string(memory, rdi) == self.test.test).into(),
            REPORT => {
                let text = String::from_utf8_lossy(&read(memory, rsi, rdx as usize)).into_owned();
                match rdi as u32 {
                    field::EXCEPTION_TYPE => self.exception_type = Some(text),
                    field::EXCEPTION_MESSAGE => self.message = text,
                    field::EXCEPTION_LOCATION => self.location = text,
                    field::EXCEPTION_EXPECTED => self.expected = true,
                    _ => {}
                }
            }
            _ => {}
        }
        (!is_accepted).then(|| Outcome::bare(Kind::Assumption))
    }

    /// The outcome of a program that ends its path, or exits with `status`.
    pub fn outcome(&self, status: Option<i32>) -> Outcome {
        Outcome::from(match self.exception_type.clone() {
            None => chef_engine::Outcome::Ok { status },
            Some(type_name) => chef_engine::Outcome::Exception {
                type_name,
                message: self.message.clone(),
                location: self.location.clone(),
                expected: self.expected,
            },
        })
    }

    pub fn is_finding(&self, outcome: &Outcome) -> bool {
        match outcome.kind {
            Kind::Ok | Kind::Assumption => false,
            Kind::Exception => !self.expected,
            Kind::Crash | Kind::Hang => true,
        }
    }

    /// A name that is used again stands for `name#2`, `name#3` and so on.
    fn take_input(&mut self, name: &str) -> Option<&'a InputValue> {
        if let Some(part) = self.parts.pop() {
            return Some(part);
        }
        let numbered = (2..=self.test.inputs.0.len()).map(|number| format!("{name}#{number}"));
        let mut names = std::iter::once(name.to_owned()).chain(numbered);
        let key = names.find(|name| self.unused.contains_key(&**name));
        let value = key.as_deref().and_then(|key| self.unused.remove(key));
        self.asked.push(key.unwrap_or_else(|| name.to_owned()));
        value
    }
}

/// As much as is readable.
fn read(memory: &File, address: u64, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len.min(LONGEST_TEXT)];
    let readable = memory.read_at(&mut bytes, address).unwrap_or(0);
    bytes.truncate(readable);
    bytes
}

fn c_string(memory: &File, address: u64) -> String {
    let bytes = read(memory, address, LONGEST_TEXT);
    let text = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
    String::from_utf8_lossy(text).into_owned()
}
