//! An interpreter's source archive: where it comes from, and unpacking it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Deserialize;

use crate::cache::Cache;
use crate::download::{Origin, fetch};
use crate::error::{IoContext, SetupError};
use crate::progress::Report;
use crate::tool::Log;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Source {
    /// The archive's file name, in the cache and in the Debian package.
    pub archive: String,
    pub sha256: String,
    pub path: Option<PathBuf>,
    pub debian: Option<String>,
    #[serde(default)]
    pub urls: Vec<String>,
}

impl Source {
    pub fn check(&self) -> Result<(), String> {
        if self.sha256.len() != 64 || !self.sha256.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Err("`source.sha256` must be 64 hexadecimal digits".to_owned());
        }
        if Path::new(&self.archive).file_name() != Some(self.archive.as_ref()) {
            return Err(
                "`source.archive` must be a file name; a path goes in `source.path`".into(),
            );
        }
        Ok(())
    }

    pub fn may_need_curl(&self, cache: &Cache) -> bool {
        !self.urls.is_empty() && !cache.download(&self.archive).exists()
    }

    /// The archive in the cache, fetched if need be.
    pub fn fetch(&self, cache: &Cache, report: Report) -> Result<PathBuf, SetupError> {
        let origins: Vec<_> = (self.path.as_deref().map(Origin::Local).into_iter())
            .chain(self.debian.as_deref().map(Origin::Debian))
            .chain(self.urls.iter().map(|url| Origin::Url(url)))
            .collect();
        let archive = cache.download(&self.archive);
        fetch(&origins, &self.sha256, &archive, report)?;
        Ok(archive)
    }

    /// Unpacks into `folder` and returns the top of the source tree.
    pub fn unpack(
        &self,
        archive: &Path,
        folder: &Path,
        log: &Log,
        report: Report,
    ) -> Result<PathBuf, SetupError> {
        fs::create_dir_all(folder).context("create", folder)?;
        let mut tar = Command::new("tar");
        tar.args(["--no-same-owner", "-xf"])
            .arg(archive)
            .current_dir(folder);
        log.run(&format!("Unpacking {}", self.archive), &mut tar, report)?;
        let entries: Vec<_> = fs::read_dir(folder)
            .context("read", folder)?
            .flatten()
            .collect();
        Ok(match entries.as_slice() {
            [only] if only.path().is_dir() => only.path(),
            _ => folder.to_owned(),
        })
    }
}
