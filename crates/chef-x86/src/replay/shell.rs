//! Writes a command of this program as one printable line for any POSIX shell.

use crate::terminal::escape;
use std::env;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

const NAME: &str = "chef-x86";

/// The bare name if the shell would find this very program by it, and else as it was started.
static PROGRAM: LazyLock<String> = LazyLock::new(|| {
    let started = env::args_os().next().map_or(NAME.into(), PathBuf::from);
    let folders = env::var_os("PATH").unwrap_or_default();
    let found = env::split_paths(&folders).find_map(|it| it.join(NAME).canonicalize().ok());
    match found.is_some() && found == started.canonicalize().ok() {
        true => NAME.into(),
        false => quote(started.as_os_str().as_bytes()),
    }
});

/// As in `chef-x86 replay chef-out/parse-1`.
pub fn command(verb: &str, folder: &Path) -> String {
    let mut word = folder.as_os_str().as_bytes().to_vec();
    if word.starts_with(b"-") {
        word.splice(..0, *b"./");
    }
    // A command substitution would drop a final line break.
    if word.ends_with(b"\n") {
        word.push(b'/');
    }
    format!("{} {verb} {}", *PROGRAM, quote(&word))
}

fn quote(word: &[u8]) -> String {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"/._-+".contains(byte);
    match std::str::from_utf8(word)
        .ok()
        .filter(|text| escape(text) == *text)
    {
        Some(text) if !word.is_empty() && word.iter().all(is_plain) => text.into(),
        Some(text) => format!("'{}'", text.replace('\'', r"'\''")),
        None => {
            let piece = |byte: &u8| match is_plain(byte) {
                true => char::from(*byte).to_string(),
                false => format!("\\{byte:03o}"),
            };
            format!(
                "\"$(printf '{}')\"",
                String::from_iter(word.iter().map(piece))
            )
        }
    }
}
