//! Parses a TOML file that people write and that carries a `format`.

use serde::de::DeserializeOwned;

use crate::error::did_you_mean;
use crate::suggest::nearest;

/// `what` names the kind of file in errors, with its article.
pub fn parse_versioned<T: DeserializeOwned>(
    bytes: &[u8],
    what: &str,
    format: i64,
) -> Result<T, String> {
    let text = str::from_utf8(bytes).map_err(|_| format!("{what} is a TOML file in UTF-8"))?;
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    // The format comes first: a later one may have keys that this version does not know.
    let table: toml::Table = toml::from_str(&text).map_err(|error| explain(&error, &text))?;
    match table.get("format").map(toml::Value::as_integer) {
        Some(found) if found == Some(format) => {
            toml::from_str(&text).map_err(|error| explain(&error, &text))
        }
        Some(_) => Err(format!(
            "this version of chef-x86 reads only `format = {format}`"
        )),
        None => Err(format!("{what} must begin with `format = {format}`")),
    }
}

fn explain(error: &toml::de::Error, text: &str) -> String {
    let before = error.span().and_then(|span| text.get(..span.start));
    let place = before.map(|before| format!("line {}: ", before.matches('\n').count() + 1));
    let message = error.message();
    // serde says "unknown field `x`, expected one of `a`, `b`".
    let mut quoted = message.split('`').skip(1).step_by(2);
    let problem = match (message.starts_with("unknown field"), quoted.next()) {
        (true, Some(key)) => {
            let known: Vec<_> = quoted.collect();
            let hint = did_you_mean(&nearest(key, known.iter().copied()));
            format!(
                "unknown key `{key}`{hint}; the keys here are {}",
                known.join(", ")
            )
        }
        _ => message.to_owned(),
    };
    place.unwrap_or_default() + &problem
}
