//! Creates a run folder and writes to it, so that it can be read whenever the run is killed.

use super::reopening::lock;
use super::{Record, SUMMARY, Summary, TESTS};
use crate::target::Target;
use anyhow::{Context, Result, anyhow};
use serde::Serialize;
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, ErrorKind, Write};
use std::path::{Component, Path, PathBuf};

const DEFAULT_PARENT: &str = "chef-out";
/// What a run writes without asking whether it is there.
const REPLACED: [&str; 4] = [
    "findings.json",
    "profile.json",
    "resume.json",
    "pending.bin",
];

/// How the line of a test with the id 0 begins.
const NO_ID: &[u8] = br#"{"id":0"#;

/// A test's line, from just after its id.
#[derive(Default)]
pub struct Unnumbered(Vec<u8>);

impl Unnumbered {
    /// The record's id must be 0.
    pub fn write(&mut self, record: &Record) -> Result<()> {
        self.0.clear();
        serde_json::to_writer(&mut self.0, record)?;
        assert!(self.0.starts_with(NO_ID));
        self.0.push(b'\n');
        Ok(())
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0[NO_ID.len()..]
    }
}

pub struct RunFolder {
    path: PathBuf,
    /// The folders that were made for this run, the innermost first.
    made: Vec<PathBuf>,
    _lock: Option<File>,
    tests: File,
    whole_lines_len: u64,
    /// The lines that wait for [`RunFolder::flush`].
    lines: Vec<u8>,
}

impl RunFolder {
    /// Takes `out`, or else the next free `chef-out/<stem>-<n>`.
    pub fn create(out: Option<&Path>, stem: &str) -> Result<RunFolder> {
        let made = missing_folders(out.unwrap_or(DEFAULT_PARENT.as_ref()));
        let (path, made) = match out {
            Some(path) => (path.to_owned(), made),
            None => reserve_folder(stem).map(|path| (path.clone(), [vec![path], made].concat()))?,
        };
        RunFolder::claim(&path, made)?
            .ok_or_else(|| anyhow!("{} holds a run already; give another --out", path.display()))
    }

    /// `None` if another run has the folder. Whoever creates the tests' file owns it.
    fn claim(path: &Path, made: Vec<PathBuf>) -> Result<Option<RunFolder>> {
        let context = || cannot_create(path);
        fs::create_dir_all(path).with_context(context)?;
        if path.join(SUMMARY).exists() {
            return Ok(None);
        }
        let taken = (REPLACED.iter().map(|name| path.join(name))).find(|file| file.exists());
        if let Some(file) = taken.filter(|_| !path.join(TESTS).exists()) {
            anyhow::bail!("{} exists already; give another --out", file.display());
        }
        let tests = match File::create_new(path.join(TESTS)) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => return Ok(None),
            other => other.with_context(context)?,
        };
        Ok(Some(RunFolder::holding(path, made, lock(path)?, tests)))
    }

    pub(super) fn holding(
        path: &Path,
        made: Vec<PathBuf>,
        lock: Option<File>,
        tests: File,
    ) -> RunFolder {
        RunFolder {
            path: path.to_owned(),
            made,
            _lock: lock,
            tests,
            whole_lines_len: 0,
            lines: Vec::new(),
        }
    }

    pub(super) fn cut_to(&mut self, len: u64) -> Result<()> {
        self.whole_lines_len = len;
        (self.tests.set_len(len)).map_err(|error| self.cannot_write(TESTS, error))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The target as the summary has it. A script in the folder is named from there, so that the
    /// folder can be moved.
    pub fn recorded(&self, mut target: Target) -> Target {
        if let Target::Script { script, .. } = &mut target
            && let Ok(folder) = std::path::absolute(&self.path)
            && let Ok(inner) = script.strip_prefix(folder)
            && inner.components().all(|part| part != Component::ParentDir)
        {
            *script = inner.to_owned();
        }
        target
    }

    /// Takes the bytes of an [`Unnumbered`].
    pub fn append(&mut self, id: u64, rest: &[u8]) {
        _ = write!(self.lines, r#"{{"id":{id}"#);
        self.lines.extend_from_slice(rest);
    }

    /// Writes what has been appended, in one go. If that fails, the file keeps the whole lines that
    /// fitted, and the error comes with their number.
    pub fn flush(&mut self) -> Result<(), (usize, anyhow::Error)> {
        let (before, written) = (self.whole_lines_len, self.tests.write_all(&self.lines));
        let result = written.map_err(|error| {
            let len = self.tests.metadata().map_or(before, |file| file.len());
            self.lines.truncate(len.saturating_sub(before) as usize);
            let whole = memchr::memrchr(b'\n', &self.lines).map_or(0, |end| end + 1);
            self.lines.truncate(whole);
            let _ = self.tests.set_len(before + whole as u64);
            let kept = memchr::memchr_iter(b'\n', &self.lines).count();
            (kept, self.cannot_write(TESTS, error))
        });
        self.whole_lines_len += self.lines.len() as u64;
        self.lines.clear();
        result
    }

    pub fn replace_summary(&self, summary: &Summary) -> Result<()> {
        self.replace_json(SUMMARY, summary)
    }

    pub fn replace_json(&self, name: &str, content: &impl Serialize) -> Result<()> {
        self.replace(name, |file| {
            serde_json::to_writer_pretty(&mut *file, content)?;
            writeln!(file)
        })
    }

    /// Swaps in new forms of some tests, whose ids are their line numbers. No test may follow.
    pub fn amend(&self, amended: &HashMap<u64, Record>) -> Result<()> {
        self.replace(TESTS, |file| {
            let old = BufReader::new(File::open(self.path.join(TESTS))?);
            for (id, line) in (1..).zip(old.lines()) {
                match amended.get(&id) {
                    Some(record) => writeln!(file, "{}", serde_json::to_string(record)?)?,
                    None => writeln!(file, "{}", line?)?,
                }
            }
            Ok(())
        })
    }

    /// Where a file is written before it takes the place of the old one.
    pub fn draft(folder: &Path, name: &str) -> PathBuf {
        folder.join(format!(".{name}.next"))
    }

    pub fn replace(
        &self,
        name: &str,
        fill: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<()> {
        let next = RunFolder::draft(&self.path, name);
        let replaced = File::create(&next)
            .map(BufWriter::new)
            .and_then(|mut file| {
                fill(&mut file)?;
                file.flush()?;
                fs::rename(&next, self.path.join(name))
            });
        replaced.map_err(|error| {
            let _ = fs::remove_file(&next);
            self.cannot_write(name, error)
        })
    }

    /// Removes what this run has made, and nothing else.
    pub fn discard(&self) {
        for file in [SUMMARY, TESTS] {
            let _ = fs::remove_file(self.path.join(file));
        }
        for folder in &self.made {
            let _ = fs::remove_dir(folder);
        }
    }

    fn cannot_write(&self, file: &str, error: io::Error) -> anyhow::Error {
        anyhow!(error).context(format!("cannot write {}", self.path.join(file).display()))
    }
}

/// Creates the next free `chef-out/<stem>-<n>`, empty. No two callers get the same.
pub fn reserve_folder(stem: &str) -> Result<PathBuf> {
    for number in last_number(stem).saturating_add(1).. {
        let path = Path::new(DEFAULT_PARENT).join(format!("{stem}-{number}"));
        fs::create_dir_all(DEFAULT_PARENT).with_context(|| cannot_create(&path))?;
        match fs::create_dir(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            created => return created.with_context(|| cannot_create(&path)).map(|()| path),
        }
    }
    unreachable!("numbers do not run out")
}

fn cannot_create(folder: &Path) -> String {
    format!("cannot create the run folder {}", folder.display())
}

/// The innermost first.
fn missing_folders(path: &Path) -> Vec<PathBuf> {
    let is_missing = |folder: &&Path| !folder.as_os_str().is_empty() && !folder.exists();
    let missing = path.ancestors().take_while(is_missing);
    missing.map(Path::to_owned).collect()
}

/// The highest, so that the newest run sorts last even after older ones were deleted.
fn last_number(stem: &str) -> u64 {
    let entries = fs::read_dir(DEFAULT_PARENT).into_iter().flatten().flatten();
    let number = |entry: fs::DirEntry| {
        let name = entry.file_name();
        let digits = name.to_str()?.strip_prefix(stem)?.strip_prefix('-')?;
        digits.parse::<u32>().ok()
    };
    entries.filter_map(number).max().unwrap_or(0).into()
}
