//! All output. What a guest wrote is escaped here, and a closed pipe is no error.

use chef_setup::Progress;
use std::fmt::Write as _;
use std::io::{IsTerminal, Write, stderr, stdout};
use std::sync::atomic::{AtomicBool, Ordering};

const CLEAR_LINE: &str = "\r\x1b[K";
const WRAP_OFF: &str = "\x1b[?7l";
const WRAP_ON: &str = "\x1b[?7h";

static LIVE_LINE_IS_SHOWN: AtomicBool = AtomicBool::new(false);

/// Writes a command's result to standard output.
pub fn print(text: &str) {
    print_bytes(escape_lines(text).as_bytes());
}

pub fn print_bytes(line: &[u8]) {
    clear_live_line();
    let _ = stdout().write_all(&[line, b"\n"].concat());
}

/// Writes a remark to standard error.
pub fn note(text: &str) {
    clear_live_line();
    let _ = writeln!(stderr(), "{}", escape_lines(text));
}

pub fn error(error: &anyhow::Error) {
    note(&format!("error: {error:#}"));
}

pub fn is_live() -> bool {
    stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
}

/// Redraws the progress line, on a terminal only.
pub fn live_line(text: &str) {
    if is_live() {
        let line = format!("{CLEAR_LINE}{WRAP_OFF}{}{WRAP_ON}", escape(text));
        let _ = stderr().write_all(line.as_bytes());
        LIVE_LINE_IS_SHOWN.store(true, Ordering::Relaxed);
    }
}

pub fn clear_live_line() {
    if LIVE_LINE_IS_SHOWN.swap(false, Ordering::Relaxed) {
        let _ = stderr().write_all(CLEAR_LINE.as_bytes());
    }
}

pub fn setup_progress(progress: Progress) {
    match &progress {
        Progress::Step(step) => note(step),
        Progress::Working { .. } => live_line(&progress.to_string()),
    }
}

/// One line that cannot move the cursor or reorder its neighbours.
pub fn escape(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    text.chars().for_each(|c| push_escaped(&mut line, c.into()));
    line
}

/// The same JSON, with nothing left that [`escape`] would write in a way that is not JSON's.
pub fn escape_json(json: &str) -> String {
    let mut line = String::with_capacity(json.len());
    for character in json.chars() {
        if is_printable(&character) {
            line.push(character);
            continue;
        }
        for unit in character.encode_utf16(&mut [0; 2]) {
            _ = write!(line, "\\u{unit:04x}");
        }
    }
    line
}

/// The standard library shows its table of printable characters only through escaping.
fn is_printable(character: &char) -> bool {
    matches!(character, ' '..='~') || character.escape_debug().len() == 1
}

fn escape_lines(text: &str) -> String {
    text.split('\n').map(escape).collect::<Vec<_>>().join("\n")
}

/// Appends a code point as it is if it is printable, and else as a Python literal would have it.
pub fn push_escaped(text: &mut String, point: u32) {
    let _ = match (char::from_u32(point).filter(is_printable), point) {
        (Some(c), _) => text.write_char(c),
        (None, 0x09) => text.write_str("\\t"),
        (None, 0x0a) => text.write_str("\\n"),
        (None, 0x0d) => text.write_str("\\r"),
        (None, ..0x100) => write!(text, "\\x{point:02x}"),
        (None, ..0x10000) => write!(text, "\\u{point:04x}"),
        (None, _) => write!(text, "\\U{point:08x}"),
    };
}

/// "1 test", "2 tests".
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_printable_characters_pass() {
        assert_eq!(
            escape("é\"\\ \x1b[2J\n\0\u{9b}\u{202e}"),
            r#"é"\ \x1b[2J\n\x00\x9b\u202e"#
        );
        assert_eq!(escape_lines("a\r\nb"), "a\\r\nb");
    }

    #[test]
    fn printed_json_keeps_its_value() {
        let text = "é\0\x7f\u{80}\u{202e}\u{90000}\\";
        let printed = escape(&escape_json(&serde_json::to_string(text).unwrap()));
        assert_eq!(serde_json::from_str::<String>(&printed).unwrap(), text);
    }
}
