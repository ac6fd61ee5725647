//! A test's inputs on a terminal.

use super::Inputs;
use crate::terminal::push_escaped;
use chef_engine::InputValue;
use std::fmt::{self, Write};

/// A longer string or container is cut.
const MOST_SHOWN: usize = 200;

/// `name = value, ...`, with each value as a literal that can be pasted into a program.
impl fmt::Display for Inputs {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.0.is_empty() {
            return f.write_str("no input");
        }
        let shown = (self.0.iter()).map(|(name, value)| format!("{name} = {}", literal(value)));
        f.write_str(&Vec::from_iter(shown).join(", "))
    }
}

fn literal(value: &InputValue) -> String {
    match value {
        InputValue::Integer(number) => number.to_string(),
        InputValue::BigInteger(number) => number.to_string(),
        InputValue::Float(bits) => format!("{:?}", f64::from_bits(*bits)),
        InputValue::Bool(value) => value.to_string(),
        InputValue::Text(points) => quote(points, false),
        InputValue::Bytes(bytes) => format!("b{}", quote(bytes, true)),
        InputValue::None => "None".into(),
        InputValue::List(items) => format!("[{}]", join(items, item)),
        InputValue::Tuple(items) if items.len() == 1 => format!("({},)", item(&items[0])),
        InputValue::Tuple(items) => format!("({})", join(items, item)),
        InputValue::Dict(entries) => {
            let entry = |(key, value): &(_, _)| format!("{}: {}", item(key), item(value));
            format!("{{{}}}", join(entries, entry))
        }
    }
}

/// Containers are written in one notation throughout: that of their `None`.
fn item(value: &InputValue) -> String {
    match value {
        InputValue::Bool(true) => "True".into(),
        InputValue::Bool(false) => "False".into(),
        other => literal(other),
    }
}

fn join<T>(items: &[T], show: impl Fn(&T) -> String) -> String {
    let rest = (items.len() > MOST_SHOWN).then(|| format!("and {} more", items.len() - MOST_SHOWN));
    Vec::from_iter(items.iter().take(MOST_SHOWN).map(show).chain(rest)).join(", ")
}

fn quote(units: &[impl Copy + Into<u32>], are_bytes: bool) -> String {
    let mut text = String::from('"');
    for &unit in units.iter().take(MOST_SHOWN) {
        match unit.into() {
            0x22 => text += "\\\"",
            0x5c => text += "\\\\",
            byte @ 0x80.. if are_bytes => drop(write!(text, "\\x{byte:02x}")),
            point => push_escaped(&mut text, point),
        }
    }
    text.push('"');
    if units.len() > MOST_SHOWN {
        let _ = write!(text, " and {} more", units.len() - MOST_SHOWN);
    }
    text
}
