//! Fetches a file against a pinned hash from the first of several origins that has it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use sha2::{Digest, Sha256};

use crate::cache::{absolute, ensure, hex};
use crate::error::{IoContext, SetupError};
use crate::needs::Needs;
use crate::progress::{Progress, Report};
use crate::{debian, pypi, tool};

pub(crate) enum Origin<'a> {
    Local(&'a Path),
    Debian(debian::Package<'a>),
    Pypi {
        requirement: &'a str,
        sha256: &'a str,
    },
    Url(&'a str),
}

impl Origin<'_> {
    fn describe(&self) -> String {
        match self {
            Origin::Local(path) => path.display().to_string(),
            Origin::Debian(package) => package.to_string(),
            Origin::Pypi { requirement, .. } => format!("pip's index ({requirement})"),
            Origin::Url(url) => (*url).to_owned(),
        }
    }

    /// Tries to create `file`, in a folder of its own.
    fn fetch(&self, folder: &Path, file: &Path) -> Result<(), String> {
        match self {
            Origin::Local(path) => fs::copy(path, file).map(drop).map_err(|e| e.to_string()),
            Origin::Debian(package) => package.fetch(folder),
            Origin::Pypi {
                requirement,
                sha256,
            } => {
                let name = file.file_name().unwrap_or_default().to_string_lossy();
                pypi::fetch(requirement, sha256, &name, folder)
            }
            Origin::Url(_) if !tool::is_installed("curl") => {
                let missing = Needs::default().with_program("curl").check();
                missing.map_err(|error| error.to_string())
            }
            Origin::Url(url) => tool::attempt(
                Command::new("curl")
                    .args([
                        "--fail",
                        "--silent",
                        "--show-error",
                        "--location",
                        "--retry",
                        "2",
                    ])
                    .args([
                        "--connect-timeout",
                        "20",
                        "--speed-time",
                        "60",
                        "--url",
                        url,
                    ])
                    .arg("--output")
                    .arg(file),
            ),
        }
    }
}

/// Makes sure that `destination` has the content whose hash is `sha256`, trying `urls` in order.
/// A file that is already right is left alone, and a failure leaves no file.
pub fn download(
    urls: &[&str],
    sha256: &str,
    destination: &Path,
    progress: &mut dyn FnMut(Progress),
) -> Result<(), SetupError> {
    let origins: Vec<_> = urls.iter().map(|url| Origin::Url(url)).collect();
    fetch(&origins, sha256, &absolute(destination), progress)
}

pub(crate) fn fetch(
    origins: &[Origin],
    sha256: &str,
    destination: &Path,
    report: Report,
) -> Result<(), SetupError> {
    match verify(destination, sha256, destination.display().to_string()) {
        Ok(()) => return Ok(()),
        Err(SetupError::WrongHash { .. }) => {
            fs::remove_file(destination).context("replace", destination)?;
        }
        Err(_) => {}
    }
    ensure(destination, report, |scratch, report| {
        first_intact(origins, sha256, destination, scratch, report)
    })
}

fn first_intact(
    origins: &[Origin],
    sha256: &str,
    destination: &Path,
    scratch: &Path,
    report: Report,
) -> Result<PathBuf, SetupError> {
    let name = destination.file_name().unwrap_or_default();
    let mut attempts = Vec::new();
    let mut wrong_hash = None;
    for (index, origin) in origins.iter().enumerate() {
        let origin_name = origin.describe();
        report(Progress::Step(format!(
            "Fetching {} from {origin_name}",
            name.display()
        )));
        let folder = scratch.join(index.to_string());
        fs::create_dir_all(&folder).context("create", &folder)?;
        let file = folder.join(name);
        match origin.fetch(&folder, &file) {
            Err(reason) => attempts.push(format!("{origin_name}: {reason}")),
            Ok(()) if !file.exists() => attempts.push(format!("{origin_name}: has other versions")),
            Ok(()) => match verify(&file, sha256, origin_name) {
                Ok(()) => return Ok(file),
                Err(error) => wrong_hash = wrong_hash.or(Some(error)),
            },
        }
    }
    if attempts.is_empty() {
        attempts.push("nowhere to fetch it from".to_owned());
    }
    let destination = destination.to_owned();
    Err(wrong_hash.unwrap_or(SetupError::Download {
        destination,
        attempts,
    }))
}

fn verify(file: &Path, expected: &str, origin: String) -> Result<(), SetupError> {
    let found = hex(&Sha256::digest(fs::read(file).context("read", file)?));
    if found.eq_ignore_ascii_case(expected) {
        return Ok(());
    }
    Err(SetupError::WrongHash {
        origin,
        expected: expected.to_owned(),
        found,
    })
}
