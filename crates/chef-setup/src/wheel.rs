//! Takes a native library out of a wheel on PyPI.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::cache::{Cache, Key, ensure};
use crate::download::{Origin, fetch};
use crate::error::{IoContext, SetupError};
use crate::needs::Needs;
use crate::progress::{Progress, Report};
use crate::tool::{self, Log};

/// A pinned wheel that holds a shared library.
pub struct Wheel {
    /// The folder of the cache that keeps it, and its name there.
    pub kind: &'static str,
    pub name: &'static str,
    pub requirement: &'static str,
    pub platform: &'static str,
    pub url: &'static str,
    pub sha256: &'static str,
    /// Within the wheel. The whole folder is kept.
    pub folder: &'static str,
    pub library: &'static str,
}

impl Wheel {
    /// The path of the library, which is fetched on first use.
    pub fn fetch(&self, progress: &mut dyn FnMut(Progress)) -> Result<PathBuf, SetupError> {
        let cache = Cache::from_env()?;
        let entry = cache.entry(self.kind, self.name, &Key::default().with(self.sha256));
        ensure(&entry, progress, |scratch, report| {
            let wheel = cache.download(self.url.rsplit('/').next().unwrap_or(self.url));
            let pip = Origin::Wheel {
                requirement: self.requirement,
                platform: self.platform,
            };
            fetch(&[pip, Origin::Url(self.url)], self.sha256, &wheel, report)?;
            unzip(&wheel, scratch, &Log::create(cache.log(&entry))?, report)?;
            let folder = scratch.join(self.folder);
            fs::metadata(folder.join(self.library)).context("find the library in", &wheel)?;
            Ok(folder)
        })?;
        Ok(entry.join(self.library))
    }
}

fn unzip(archive: &Path, folder: &Path, log: &Log, report: Report) -> Result<(), SetupError> {
    let mut command;
    if tool::is_installed("python3") {
        command = Command::new("python3");
        command
            .args(["-m", "zipfile", "--extract"])
            .arg(archive)
            .arg(folder);
    } else {
        Needs::default().with_program("unzip").check()?;
        command = Command::new("unzip");
        command.arg("-q").arg(archive).arg("-d").arg(folder);
    }
    let name = archive.file_name().unwrap_or_default().display();
    log.run(&format!("Unpacking {name}"), &mut command, report)
}
