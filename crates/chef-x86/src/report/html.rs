//! Puts the page together. A guest's text is only ever in its data, which the script shows as text.

use crate::terminal::{escape, push_escaped};
use anyhow::Result;
use serde::Serialize;
use serde_json::ser::{CharEscape, Formatter, Serializer};
use sha2::{Digest, Sha256};
use std::io::{self, Write};

const STYLE: &str = concat!(
    include_str!("page/layout.css"),
    include_str!("page/views.css")
);
const SCRIPT: &str = concat!(
    "\"use strict\";\n",
    include_str!("page/elements.js"),
    include_str!("page/run.js"),
    include_str!("page/charts.js"),
    include_str!("page/narrowing.js"),
    include_str!("page/overview.js"),
    include_str!("page/source.js"),
    include_str!("page/tree.js"),
    include_str!("page/list.js"),
    include_str!("page/test.js"),
    include_str!("page/main.js"),
);

pub fn page(data: &impl Serialize) -> Result<String> {
    let data = json(data)?;
    // No text in the data can hold the hash of that data.
    let nonce = hex::encode(&Sha256::digest(&data)[..16]);
    Ok(format!(
        include_str!("page/page.html"),
        nonce = nonce,
        style = STYLE,
        data = data,
        script = SCRIPT
    ))
}

fn json(data: &impl Serialize) -> Result<String> {
    let mut bytes = Vec::new();
    data.serialize(&mut Serializer::with_formatter(&mut bytes, Inert))?;
    Ok(String::from_utf8(bytes)?)
}

/// Writes each string as the terminal would show it, and with no `<` to end the data's element.
struct Inert;

impl Formatter for Inert {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        to: &mut W,
        text: &str,
    ) -> io::Result<()> {
        let is_plain = |byte| matches!(byte, b' '..=b'~') && byte != b'<';
        if text.bytes().all(is_plain) {
            return to.write_all(text.as_bytes());
        }
        let text = escape(text).replace('\\', r"\\").replace('<', r"\u003c");
        to.write_all(text.as_bytes())
    }

    fn write_char_escape<W: ?Sized + Write>(
        &mut self,
        to: &mut W,
        it: CharEscape,
    ) -> io::Result<()> {
        let control = match it {
            CharEscape::Quote => return to.write_all(br#"\""#),
            CharEscape::ReverseSolidus => return to.write_all(br"\\"),
            CharEscape::Solidus => return to.write_all(b"/"),
            CharEscape::Backspace => 0x08,
            CharEscape::Tab => b'\t',
            CharEscape::LineFeed => b'\n',
            CharEscape::FormFeed => 0x0c,
            CharEscape::CarriageReturn => b'\r',
            CharEscape::AsciiControl(byte) => byte,
        };
        let mut text = String::from('\\');
        push_escaped(&mut text, control.into());
        to.write_all(text.as_bytes())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_character_comes_back_as_the_terminal_shows_it() {
        let text = String::from_iter('\0'..=char::MAX);
        let written = json(&text).unwrap();
        assert!(!written.contains('<'));
        assert!(serde_json::from_str::<String>(&written).unwrap() == escape(&text));
    }
}
