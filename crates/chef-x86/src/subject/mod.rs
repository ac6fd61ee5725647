//! What to explore, where the user names a function in place of a script. The script is then written
//! into the run folder, so every other command sees an ordinary run.

mod closing;
mod harness;
mod options;

pub use closing::conclude;
pub use options::{Diff, Options, parse_reference};

use crate::arguments::Explore;
use crate::run_folder::{self, SUMMARY, TESTS};
use crate::status::Status;
use crate::{environment, explore};
use anyhow::{Context, Result, anyhow, bail, ensure};
use harness::Harness;
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

const SCRIPT: &str = "harness.py";
/// libFuzzer's own default, and that of the test library.
const FUZZING_SIZES: std::ops::RangeInclusive<u64> = 64..=4096;

pub fn explore(mut arguments: Explore) -> Result<Status> {
    if let Some(function) = arguments.function.clone() {
        return explore_function(arguments, function, None);
    }
    let source = (arguments.script.as_ref()).and_then(|script| fs::read(script).ok());
    if let Some(source) = source {
        let mentions = |word: &[u8]| memchr::memmem::find(&source, word).is_some();
        if mentions(b"atheris") || mentions(b"TestOneInput") {
            arguments.subject.max_size = arguments.subject.max_size.or(size_for_seeds(&arguments));
        } else if arguments.subject.max_size.take().is_some() && !arguments.subject.is_size_setting
        {
            bail!(
                "--max-size is for --function and for an Atheris harness; a script gives its own sizes"
            );
        }
    }
    environment::apply(&mut arguments)?;
    explore::run(&arguments)
}

pub fn diff(arguments: Diff) -> Result<Status> {
    explore_function(arguments.explore, arguments.old, Some(arguments.new))
}

/// Room for the longest file of a corpus, if that needs more than the default.
fn size_for_seeds(arguments: &Explore) -> Option<u32> {
    let corpora = (arguments.seeds.iter()).filter(|folder| !folder.join(SUMMARY).exists());
    let files = corpora.flat_map(fs::read_dir).flatten().flatten();
    let files = files
        .flat_map(|file| file.metadata())
        .filter(|it| it.is_file());
    let longest = files.map(|file| file.len()).max()?;
    (longest > *FUZZING_SIZES.start()).then(|| longest.min(*FUZZING_SIZES.end()) as u32)
}

fn explore_function(
    mut arguments: Explore,
    function: String,
    other: Option<String>,
) -> Result<Status> {
    ensure!(
        arguments.outside.gather(&arguments.args, true)?.is_none(),
        "--auto and --sym-* run a --script or a --binary, not a function"
    );
    ensure!(
        !(arguments.interp.iter()).any(|name| name.starts_with("lua") && !Path::new(name).exists()),
        "only a Python function has type hints; explore Lua with --script"
    );
    let mut options = std::mem::take(&mut arguments.subject);
    options.max_size = options.max_size.or(size_for_seeds(&arguments));
    let harness = Harness::new(function, other, options);
    // As for `python -m`, the current folder comes first.
    arguments.module_paths.insert(0, ".".into());
    let made = match &arguments.out {
        Some(folder) => missing_folders(folder),
        None => {
            let parent = missing_folders(Path::new("chef-out"));
            let folder = run_folder::reserve_folder(harness.name())?;
            [vec![arguments.out.insert(folder).clone()], parent].concat()
        }
    };
    let folder = arguments.out.clone().expect("it is given or reserved");
    let script = write_script(&folder, &harness)?;
    arguments.script = Some(script.clone());
    let status = environment::apply(&mut arguments).and_then(|()| explore::run(&arguments));
    if folder.join(SUMMARY).exists() {
        conclude(&folder);
    } else {
        _ = fs::remove_file(script);
        made.iter().for_each(|folder| _ = fs::remove_dir(folder));
    }
    status.map_err(blame_expect)
}

/// The classes of `--expect` are all that the script evaluates as it loads.
fn blame_expect(error: anyhow::Error) -> anyhow::Error {
    let (text, loading) = (error.to_string(), format!("loading {SCRIPT} failed with "));
    match text.split_once(&loading) {
        Some((_, cause)) => {
            let cause = cause.split(&format!(" (raised at {SCRIPT}")).next();
            anyhow!("--expect: {}", cause.unwrap_or_default())
        }
        None if text.ends_with("a tuple of exception classes") => {
            anyhow!("--expect takes only exception classes")
        }
        None => error,
    }
}

/// The innermost first.
fn missing_folders(path: &Path) -> Vec<PathBuf> {
    let is_missing = |folder: &&Path| !folder.as_os_str().is_empty() && !folder.exists();
    (path.ancestors().take_while(is_missing).map(Path::to_owned)).collect()
}

fn write_script(folder: &Path, harness: &Harness) -> Result<PathBuf> {
    let script = folder.join(SCRIPT);
    let context = || format!("cannot write {}", script.display());
    ensure!(
        !folder.join(SUMMARY).exists() && !folder.join(TESTS).exists(),
        "{} holds a run already; give another --out",
        folder.display()
    );
    fs::create_dir_all(folder).with_context(context)?;
    match File::create_new(&script) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            bail!("{} exists already; give another --out", script.display())
        }
        file => file.and_then(|mut file| file.write_all(harness.source().as_bytes())),
    }
    .with_context(context)?;
    Ok(script)
}
