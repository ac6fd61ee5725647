//! Extracts an archive with the host's programs, by the ending of its name.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::error::{IoContext, SetupError};
use crate::needs::Needs;
use crate::progress::Report;
use crate::tool::{self, Log};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Tar,
    Zip,
    Wheel,
    Deb,
}

impl Kind {
    pub fn of(name: &str) -> Kind {
        match name.rsplit('.').next() {
            Some("zip") => Kind::Zip,
            Some("whl") => Kind::Wheel,
            Some("deb") => Kind::Deb,
            _ => Kind::Tar,
        }
    }
}

/// An archive's name without its ending.
pub(crate) fn stem(name: &str) -> &str {
    (name.split_once(".tar").or(name.rsplit_once('.'))).map_or(name, |(stem, _)| stem)
}

pub(crate) fn extract(
    archive: &Path,
    folder: &Path,
    log: &Log,
    report: Report,
) -> Result<(), SetupError> {
    fs::create_dir_all(folder).context("create", folder)?;
    let name = archive.file_name().unwrap_or_default().to_string_lossy();
    let (program, package, before, after): (_, _, &[&str], &[&str]) = match Kind::of(&name) {
        Kind::Tar => ("tar", "tar", &["--no-same-owner", "-xf"], &[]),
        Kind::Deb => ("dpkg-deb", "dpkg", &["--extract"], &["."]),
        _ if tool::is_installed("python3") => {
            ("python3", "python3", &["-Im", "zipfile", "-e"], &["."])
        }
        _ => ("unzip", "unzip", &["-q"], &[]),
    };
    let mut needs = Needs::default();
    needs.programs.insert(program.into(), package.into());
    needs.check()?;
    let mut command = Command::new(program);
    command.args(before).arg(archive).args(after);
    command.current_dir(folder);
    log.run(&format!("Unpacking {name}"), &mut command, report)
}
