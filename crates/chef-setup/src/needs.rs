//! The programs and headers that a build needs, checked all at once before it starts.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;

use serde::Deserialize;

use crate::error::SetupError;
use crate::tool;

/// What the host must have, each with the package that provides it.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Needs {
    pub programs: BTreeMap<String, String>,
    pub headers: BTreeMap<String, String>,
}

impl Needs {
    /// Adds a program whose package has the same name.
    pub fn with_program(mut self, name: &str) -> Needs {
        self.programs.insert(name.into(), name.into());
        self
    }

    pub fn check(&self) -> Result<(), SetupError> {
        let programs = (self.programs.iter())
            .filter(|(program, _)| !tool::is_installed(program))
            .map(|(program, package)| (format!("`{program}`"), package.clone()));
        let headers = (self.headers.iter())
            .filter(|(header, _)| !has_header(header))
            .map(|(header, package)| (format!("<{header}>"), package.clone()));
        let (lacking, packages): (Vec<_>, BTreeSet<_>) = programs.chain(headers).unzip();
        if lacking.is_empty() {
            return Ok(());
        }
        let packages = packages.into_iter().collect();
        Err(SetupError::MissingPackages { lacking, packages })
    }
}

fn has_header(header: &str) -> bool {
    if !tool::is_installed("cc") {
        // A guess, so that one message can name the compiler and the headers.
        return Path::new("/usr/include").join(header).exists();
    }
    tool::attempt(Command::new("cc").args(["-E", "-include", header, "-x", "c", "/dev/null"]))
        .is_ok()
}
