//! `--seeds`: reads run folders and fuzzers' corpora, and says what became of their inputs.

use crate::run_folder::{RecordedRun, SUMMARY, TESTS};
use crate::terminal::{self, counted, escape};
use anyhow::{Context, Result};
use chef_engine::{Seed, SeedContent, SeedCounts};
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

/// A path takes no more input than this.
const MOST_SEED_BYTES: u64 = 1 << 20;
/// Only these hold inputs in the output of AFL, which its statistics give away.
const AFL_FOLDERS: [&str; 3] = ["queue", "crashes", "hangs"];
const AFL_STATE: [&str; 2] = ["fuzzer_stats", "plot_data"];
const AFL_NOTE: &str = "crashes/README.txt";

/// The tests of runs come first, findings and new code before the rest, and then the shortest files.
pub fn read(folders: &[PathBuf]) -> Result<Vec<Seed>> {
    let (mut seeds, mut files) = (Vec::new(), Vec::new());
    for folder in folders {
        let before = seeds.len() + files.len();
        gather(folder, &mut seeds, &mut files)?;
        if seeds.len() + files.len() == before {
            terminal::note(&format!(
                "warning: --seeds {} holds no input",
                folder.display()
            ));
        }
    }
    files.sort_by(|a, b| (a.0.len(), a).cmp(&(b.0.len(), b)));
    files.dedup_by(|a, b| a.0 == b.0);
    seeds.extend(files.into_iter().map(|(bytes, path)| Seed {
        origin: path.display().to_string(),
        test: None,
        content: SeedContent::Raw(bytes),
    }));
    Ok(seeds)
}

fn gather(path: &Path, seeds: &mut Vec<Seed>, files: &mut Vec<(Vec<u8>, PathBuf)>) -> Result<()> {
    let context = || format!("cannot read the seeds in {}", path.display());
    if path.metadata().with_context(context)?.is_file() {
        let mut bytes = Vec::new();
        let read = |file: File| file.take(MOST_SEED_BYTES).read_to_end(&mut bytes);
        File::open(path).and_then(read).with_context(context)?;
        files.push((bytes, path.into()));
    } else if path.join(SUMMARY).exists() && path.join(TESTS).exists() {
        let mut tests = RecordedRun::tests_in(path).with_context(context)?;
        tests.sort_by_key(|test| !(test.new_code || test.finding));
        seeds.extend(tests.into_iter().map(|test| Seed {
            origin: format!("test {} of {}", test.id, path.display()),
            test: Some(test.test),
            content: SeedContent::Inputs(test.inputs.0),
        }));
    } else {
        for entry in entries(path).with_context(context)? {
            gather(&entry, seeds, files)?;
        }
    }
    Ok(())
}

/// A link to a folder is left out, since it can lead in a circle.
fn entries(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let is_afls = AFL_STATE.iter().any(|name| folder.join(name).exists());
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (name, path) = (entry.file_name(), entry.path());
        let is_state = name.as_encoded_bytes().starts_with(b".")
            || path.ends_with(AFL_NOTE)
            || is_afls && !AFL_FOLDERS.iter().any(|folder| name == *folder);
        if !is_state && (entry.file_type()?.is_dir() || path.is_file()) {
            paths.push(path);
        }
    }
    paths.sort();
    Ok(paths)
}

/// `None` for a run without seeds.
pub fn describe(counts: &SeedCounts, given: u64) -> Option<String> {
    let resized = match counts.resized {
        0 => String::new(),
        count => format!(", {count} of them cut or padded to a size that the test allows"),
    };
    let mut text = match (given.max(counts.tried), counts.fitted) {
        (0, _) => return None,
        (given, 0) if given == counts.tried => {
            format!("Seeds: none of {given} fits, so the search began without them.")
        }
        (given, fitted) => format!("Seeds: {fitted} of {given} ran{resized}."),
    };
    if counts.tried < given {
        text += &format!("\n  {} not tried yet", given - counts.tried);
    }
    for (reason, misfits) in &counts.misfits {
        let (count, first) = (counted(misfits.count, "seed"), escape(&misfits.first));
        text += &format!(
            "\n  {count} did not fit, such as {first}: {}",
            escape(reason)
        );
    }
    Some(text)
}
