//! The source files that tests reach, with the earliest test for each line.

use crate::explain::Sources;
use crate::run_folder::Record;
use crate::target::Target;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

const TAB_STOP: usize = 8;

#[derive(Default)]
pub struct Files {
    /// The folders that the user's files are named from.
    own: Vec<PathBuf>,
    /// When each test was found.
    times: Vec<f64>,
    files: Vec<File>,
    /// A library's file goes by its name, as each build of the interpreter has a copy.
    indices: HashMap<PathBuf, usize>,
}

struct File {
    path: PathBuf,
    shown: Shown,
}

#[derive(Default, Serialize)]
pub struct Shown {
    name: String,
    library: bool,
    text: Vec<String>,
    /// `None` unless a native replay has measured the file.
    executable: Option<BTreeSet<u64>>,
    start_up: BTreeSet<u64>,
    /// The row of the earliest test that is known to reach each line.
    reached: BTreeMap<u64, usize>,
}

impl Files {
    pub fn of(target: &Target, tests: &[Record]) -> Files {
        let own = Sources::new(target, Path::new("")).own;
        Files {
            own: own.iter().flat_map(fs::canonicalize).collect(),
            times: tests.iter().map(|test| test.time_s).collect(),
            ..Files::default()
        }
    }

    /// The file's index. `library` is the interpreter's folder; `base` is a compiler's working one.
    pub fn add(&mut self, path: &Path, library: Option<&Path>, base: Option<&Path>) -> usize {
        let real = |path: &Path| fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let (path, library) = (real(path), library.map(real));
        let inside = |folder: &Path| path.strip_prefix(folder).ok();
        let in_library = library.as_deref().and_then(inside);
        let in_own = (self.own.iter().map(PathBuf::as_path).chain(base)).filter_map(inside);
        let name = (in_own.chain(in_library)).min_by_key(|name| name.as_os_str().len());
        let is_library = name.is_some() && name == in_library;
        let key = name.filter(|_| is_library).unwrap_or(&path).to_owned();
        *self.indices.entry(key).or_insert_with(|| {
            let shown = Shown {
                name: name.unwrap_or(&path).to_string_lossy().into_owned(),
                library: is_library,
                ..Shown::default()
            };
            let path = path.clone();
            self.files.push(File { path, shown });
            self.files.len() - 1
        })
    }

    pub fn measure(&mut self, file: usize, executable: BTreeSet<u64>, start_up: BTreeSet<u64>) {
        let shown = &mut self.files[file].shown;
        (shown.executable, shown.start_up) = (Some(executable), start_up);
    }

    pub fn reach(&mut self, file: usize, line: u64, row: usize) {
        let earliest = self.files[file].shown.reached.entry(line).or_insert(row);
        if (self.times[row], row) < (self.times[*earliest], *earliest) {
            *earliest = row;
        }
    }

    /// For a line of the engine's. It has some that a measurement would not count: the parts of a
    /// long statement, and a function's heading as it is called.
    pub fn pass(&mut self, file: usize, line: u64, row: usize) {
        let shown = &self.files[file].shown;
        let is_counted = (shown.executable.as_ref()).is_none_or(|lines| lines.contains(&line));
        if is_counted && !shown.start_up.contains(&line) {
            self.reach(file, line, row);
        }
    }

    pub fn shown(self, warnings: &mut Vec<String>) -> Vec<Shown> {
        let show = |File { path, mut shown }| {
            match fs::read(&path) {
                Ok(bytes) => shown.text = lines_of(&bytes),
                Err(error) => warnings.push(format!("Cannot read {}: {error}.", path.display())),
            }
            shown
        };
        self.files.into_iter().map(show).collect()
    }
}

/// Python, Lua and C all end a line at a lone carriage return too.
fn lines_of(bytes: &[u8]) -> Vec<String> {
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text += chunk.valid();
        for byte in chunk.invalid() {
            _ = write!(text, "\\x{byte:02x}");
        }
    }
    let text = text.strip_prefix('\u{feff}').unwrap_or(&text);
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    text.lines().map(expand_tabs).collect()
}

pub fn expand_tabs(line: &str) -> String {
    let mut parts = line.split('\t');
    let mut text = String::from(parts.next().unwrap_or_default());
    let mut width = text.chars().count();
    for part in parts {
        text += &" ".repeat(TAB_STOP - width % TAB_STOP);
        text += part;
        width = part.chars().count();
    }
    text
}

#[cfg(test)]
mod tests {
    use super::lines_of;

    #[test]
    fn lines_are_numbered_as_the_interpreter_numbers_them() {
        let lines = lines_of(b"\xef\xbb\xbfa\r\nbc\td\t\xff\re\x0c\n\nf");
        assert_eq!(lines, ["a", "bc      d       \\xff", "e\x0c", "", "f"]);
    }
}
