//! A pinned archive, such as an interpreter's source or a package under test: where it comes from,
//! and unpacking it.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::archive::{self, Kind};
use crate::cache::{Cache, Key, ensure};
use crate::debian::Package;
use crate::download::{Origin, fetch};
use crate::error::{IoContext, SetupError};
use crate::progress::{Progress, Report};
use crate::tool::Log;

/// The origins are tried in the order of their fields.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Source {
    /// The archive's file name, in the cache and at its origins: a tar or zip file, a wheel or a
    /// Debian binary package.
    pub archive: String,
    pub sha256: String,
    pub path: Option<PathBuf>,
    /// A source package, or a binary one if the archive is a `.deb`. `NAME/SUITE` takes it from
    /// that release of Debian, whatever the system runs.
    pub debian: Option<String>,
    /// A requirement for pip, as `NAME==VERSION`.
    pub pypi: Option<String>,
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
        let is_pinned = |requirement: &str| {
            requirement.contains("==")
                && requirement.starts_with(char::is_alphanumeric)
                && !requirement.contains(char::is_whitespace)
        };
        if !self.pypi.as_deref().is_none_or(is_pinned) {
            return Err("`source.pypi` must be NAME==VERSION".to_owned());
        }
        Ok(())
    }

    /// The top of the unpacked archive in `cache`. It is fetched and unpacked on first use.
    pub fn install(
        &self,
        cache: &Cache,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<PathBuf, SetupError> {
        let entry = self.entry(cache);
        ensure(&entry, progress, |scratch, report| {
            let archive = self.fetch(cache, report)?;
            let log = Log::create(cache.log(&entry))?;
            self.unpack(&archive, &scratch.join("package"), &log, report)
        })?;
        Ok(entry)
    }

    pub(crate) fn entry(&self, cache: &Cache) -> PathBuf {
        let key = Key::default().with(self.sha256.to_ascii_lowercase());
        cache.entry("packages", archive::stem(&self.archive), &key)
    }

    pub(crate) fn may_need_curl(&self, cache: &Cache) -> bool {
        !self.urls.is_empty() && !cache.download(&self.archive).exists()
    }

    /// The archive in the cache, fetched if need be.
    pub(crate) fn fetch(&self, cache: &Cache, report: Report) -> Result<PathBuf, SetupError> {
        let is_binary = Kind::of(&self.archive) == Kind::Deb;
        let debian = (self.debian.as_deref()).map(|name| Package::new(name, is_binary));
        let pypi = self.pypi.as_deref().map(|requirement| Origin::Pypi {
            requirement,
            sha256: &self.sha256,
        });
        let origins: Vec<_> = (self.path.as_deref().map(Origin::Local).into_iter())
            .chain(debian.map(Origin::Debian))
            .chain(pypi)
            .chain(self.urls.iter().map(|url| Origin::Url(url)))
            .collect();
        let archive = cache.download(&self.archive);
        fetch(&origins, &self.sha256, &archive, report)?;
        Ok(archive)
    }

    /// Unpacks into `folder` and returns the top of the tree.
    pub(crate) fn unpack(
        &self,
        archive: &Path,
        folder: &Path,
        log: &Log,
        report: Report,
    ) -> Result<PathBuf, SetupError> {
        archive::extract(archive, folder, log, report)?;
        let entries: Vec<_> = fs::read_dir(folder)
            .context("read", folder)?
            .flatten()
            .collect();
        Ok(match (Kind::of(&self.archive), entries.as_slice()) {
            (Kind::Tar | Kind::Zip, [only]) if only.path().is_dir() => only.path(),
            _ => folder.to_owned(),
        })
    }
}
