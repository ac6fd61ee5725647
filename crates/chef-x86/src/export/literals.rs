//! Exact literals in Python and in Lua. Each is one line of printable characters.

use super::corpus::utf8;
use crate::terminal::push_escaped;
use chef_engine::InputValue;
use std::fmt::Write;

#[rustfmt::skip]
const PYTHON_KEYWORDS: [&str; 36] = [
    "False", "None", "True", "__debug__", "and", "as", "assert", "async", "await", "break", "class",
    "continue", "def", "del", "elif", "else", "except", "finally", "for", "from", "global", "if",
    "import", "in", "is", "lambda", "nonlocal", "not", "or", "pass", "raise", "return", "try",
    "while", "with", "yield",
];

#[rustfmt::skip]
const LUA_KEYWORDS: [&str; 22] = [
    "and", "break", "do", "else", "elseif", "end", "false", "for", "function", "goto", "if", "in",
    "local", "nil", "not", "or", "repeat", "return", "then", "true", "until", "while",
];

pub fn python(value: &InputValue) -> String {
    let listed = |items: &[InputValue]| Vec::from_iter(items.iter().map(python)).join(", ");
    match value {
        InputValue::Integer(number) => number.to_string(),
        InputValue::BigInteger(number) => number.to_string(),
        InputValue::Float(bits) => match f64::from_bits(*bits) {
            number if number.is_finite() => format!("{number:?}"),
            number => format!(
                "float(\"{}{}\")",
                if number.is_sign_negative() { "-" } else { "" },
                if number.is_nan() { "nan" } else { "inf" }
            ),
        },
        InputValue::Bool(true) => "True".into(),
        InputValue::Bool(false) => "False".into(),
        InputValue::None => "None".into(),
        InputValue::Text(points) => quoted(points.iter().copied(), false),
        InputValue::Bytes(bytes) => format!("b{}", quoted_bytes(bytes)),
        InputValue::List(items) => format!("[{}]", listed(items)),
        InputValue::Tuple(items) if items.len() == 1 => format!("({},)", listed(items)),
        InputValue::Tuple(items) => format!("({})", listed(items)),
        InputValue::Dict(entries) => {
            let entry = |(key, value): &(_, _)| format!("{}: {}", python(key), python(value));
            format!(
                "{{{}}}",
                Vec::from_iter(entries.iter().map(entry)).join(", ")
            )
        }
    }
}

pub fn python_text(text: &str) -> String {
    quoted(text.chars().map(u32::from), false)
}

/// `None` for what is no input in Lua.
pub fn lua(value: &InputValue) -> Option<String> {
    Some(match value {
        // Its digits alone would be read as a float.
        InputValue::Integer(number) if *number == i64::MIN.into() => "math.mininteger".into(),
        InputValue::Integer(number) => number.to_string(),
        InputValue::Float(bits) => match f64::from_bits(*bits) {
            // Lua 5.2 takes the constants 0.0 and -0.0 for one.
            number if number == 0.0 && number.is_sign_negative() => "-1 / math.huge".into(),
            number if number.is_finite() => format!("{number:?}"),
            number => format!(
                "{}{}",
                if number.is_sign_negative() { "-" } else { "" },
                if number.is_nan() {
                    "math.abs(0 / 0)"
                } else {
                    "math.huge"
                }
            ),
        },
        InputValue::Bool(value) => value.to_string(),
        InputValue::Bytes(bytes) => quoted_bytes(bytes),
        InputValue::Text(points) => quoted_bytes(&utf8(points)),
        _ => return None,
    })
}

pub fn lua_text(text: &str) -> String {
    quoted_bytes(text.as_bytes())
}

pub fn is_python_name(name: &str) -> bool {
    is_name(name) && !PYTHON_KEYWORDS.contains(&name)
}

pub fn is_lua_name(name: &str) -> bool {
    is_name(name) && !LUA_KEYWORDS.contains(&name)
}

fn is_name(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// `EmailTest` gives `email`. It is never empty.
pub fn snake_case(name: &str) -> String {
    let mut spaced = String::new();
    let mut follows_lowercase = false;
    for c in name.chars() {
        if c.is_ascii_uppercase() && follows_lowercase {
            spaced.push(' ');
        }
        spaced.push(if c.is_ascii_alphanumeric() { c } else { ' ' });
        follows_lowercase = c.is_ascii_lowercase();
    }
    let spaced = spaced.to_ascii_lowercase();
    let words = Vec::from_iter(spaced.split_whitespace().filter(|word| *word != "test"));
    if words.is_empty() {
        return "path".into();
    }
    words.join("_")
}

/// Both languages read this alike.
fn quoted_bytes(bytes: &[u8]) -> String {
    quoted(bytes.iter().map(|&byte| byte.into()), true)
}

fn quoted(units: impl Iterator<Item = u32>, are_bytes: bool) -> String {
    let mut text = String::from('"');
    for unit in units {
        match unit {
            0x22 => text += "\\\"",
            0x5c => text += "\\\\",
            0x80.. if are_bytes => drop(write!(text, "\\x{unit:02x}")),
            _ => push_escaped(&mut text, unit),
        }
    }
    text + "\""
}
