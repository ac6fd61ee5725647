//! Takes up the folder of a run that has stopped, to add to it.

use super::{Record, RunFolder, SUMMARY, TESTS};
use anyhow::{Context, Result, bail, ensure};
use std::fs::{File, TryLockError};
use std::io::{self, BufRead, BufReader};
use std::path::Path;

/// The lock goes with the process, however that ends. `None` if the file system has no locks.
pub(super) fn lock(folder: &Path) -> Result<Option<File>> {
    let Ok(file) = File::open(folder) else {
        return Ok(None);
    };
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::Error(_)) => Ok(None),
        Err(TryLockError::WouldBlock) => bail!(
            "{} holds a run already, and another chef-x86 is still running in it",
            folder.display()
        ),
    }
}

impl RunFolder {
    /// Changes nothing in it.
    pub fn reopen(path: &Path) -> Result<RunFolder> {
        let lock = lock(path)?;
        ensure!(
            path.join(SUMMARY).exists(),
            "{} is not a run folder: it has no {SUMMARY}",
            path.display()
        );
        let file = path.join(TESTS);
        let tests = File::options().append(true).open(&file);
        let tests = tests.with_context(|| format!("cannot open {}", file.display()))?;
        Ok(RunFolder::holding(path, Vec::new(), lock, tests))
    }

    fn whole_lines(&self) -> Result<impl Iterator<Item = Result<Vec<u8>>> + use<>> {
        let file = self.path().join(TESTS);
        let context = format!("cannot read {}", file.display());
        let mut reader = BufReader::new(File::open(file).context(context.clone())?);
        Ok(std::iter::from_fn(move || {
            let mut line = Vec::new();
            let read: io::Result<_> = reader.read_until(b'\n', &mut line);
            let line = read.map(|_| line.ends_with(b"\n").then_some(line));
            line.with_context(|| context.clone()).transpose()
        }))
    }

    pub fn count_tests(&self) -> Result<u64> {
        self.whole_lines()?.map(|line| line.map(|_| 1)).sum()
    }

    /// One at a time, since there can be millions.
    pub fn tests(&self) -> Result<impl Iterator<Item = Result<Record>> + use<>> {
        let parse = |line: Vec<u8>| serde_json::from_slice(&line).context("it is not a test");
        Ok(self.whole_lines()?.map(move |line| line.and_then(parse)))
    }

    /// Comes before a test is added.
    pub fn drop_torn_line(&mut self) -> Result<()> {
        let lengths = self.whole_lines()?.map(|line| Ok(line?.len() as u64));
        self.cut_to(lengths.sum::<Result<u64>>()?)
    }
}
