//! Provides `libz3.so`, out of the wheel that Z3's makers publish.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::cache::{Cache, Key, ensure};
use crate::download::{Origin, fetch};
use crate::error::{IoContext, SetupError};
use crate::progress::{Progress, Report};
use crate::tool::{self, Log};

const REQUIREMENT: &str = "z3-solver==5.5.0.0";
const PLATFORM: &str = "manylinux_2_27_x86_64";
const WHEEL: &str = "z3_solver-5.5.0.0-py3-none-manylinux_2_27_x86_64.whl";
const SHA256: &str = "fd14a8733748c4e5a6f8aa458ab592753436c97ee0900a17bcfd6f618bc7d060";
const URL_FOLDER: &str = "https://files.pythonhosted.org/packages/7e/46/\
                          fae38234604627a175c91baa0a02bcb4c42786e33102a0f83cd3604e5965";

/// The path of `libz3.so`, which is fetched on first use. Its folder also holds the library under
/// its soname. `$CHEF_X86_Z3` overrides it.
pub fn z3_library(progress: &mut dyn FnMut(Progress)) -> Result<PathBuf, SetupError> {
    if let Some(path) = env::var_os("CHEF_X86_Z3").filter(|path| !path.is_empty()) {
        let path = PathBuf::from(path);
        return if path.is_file() {
            Ok(path)
        } else {
            Err(SetupError::MissingZ3(path))
        };
    }
    let cache = Cache::from_env()?;
    let entry = cache.entry("solvers", "z3", &Key::default().with(SHA256));
    ensure(&entry, progress, |scratch, report| {
        let wheel = cache.download(WHEEL);
        let url = format!("{URL_FOLDER}/{WHEEL}");
        let pip = Origin::Wheel {
            requirement: REQUIREMENT,
            platform: PLATFORM,
        };
        fetch(&[pip, Origin::Url(&url)], SHA256, &wheel, report)?;
        unzip(&wheel, scratch, &Log::create(cache.log(&entry))?, report)?;
        let folder = scratch.join("z3/lib");
        fs::metadata(folder.join("libz3.so")).context("find libz3.so in", &wheel)?;
        Ok(folder)
    })?;
    Ok(entry.join("libz3.so"))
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
        tool::require_program("unzip", "unzip")?;
        command = Command::new("unzip");
        command.arg("-q").arg(archive).arg("-d").arg(folder);
    }
    log.run("Unpacking Z3", &mut command, report)
}
