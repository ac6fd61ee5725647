//! The programs and headers that a build needs, checked all at once before it starts.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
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
    pub optional_headers: BTreeMap<String, OptionalHeader>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct OptionalHeader {
    package: String,
    gives: String,
}

/// One thing that a build looks for on the host.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Need {
    pub kind: NeedKind,
    pub name: String,
    /// By its name on Debian.
    pub package: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NeedKind {
    Program,
    Header,
    /// Without it, the build lacks what it `gives`.
    OptionalHeader {
        gives: String,
    },
}

impl Need {
    pub fn is_met(&self) -> bool {
        match self.kind {
            NeedKind::Program => tool::is_installed(&self.name),
            _ => has_header(&self.name),
        }
    }

    pub fn is_optional(&self) -> bool {
        matches!(self.kind, NeedKind::OptionalHeader { .. })
    }
}

impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            NeedKind::Program => write!(f, "`{}`", self.name),
            NeedKind::Header => write!(f, "<{}>", self.name),
            NeedKind::OptionalHeader { gives } => write!(f, "<{}> (for {gives})", self.name),
        }
    }
}

impl Needs {
    /// Adds a program whose package has the same name.
    pub fn with_program(mut self, name: &str) -> Needs {
        self.programs.insert(name.into(), name.into());
        self
    }

    pub fn list(&self) -> Vec<Need> {
        let need = |kind, name: &String, package: &String| Need {
            kind,
            name: name.clone(),
            package: package.clone(),
        };
        let programs =
            (self.programs.iter()).map(|(name, from)| need(NeedKind::Program, name, from));
        let headers = (self.headers.iter()).map(|(name, from)| need(NeedKind::Header, name, from));
        let optional = self.optional_headers.iter().map(|(name, header)| {
            let gives = header.gives.clone();
            need(NeedKind::OptionalHeader { gives }, name, &header.package)
        });
        programs.chain(headers).chain(optional).collect()
    }

    pub fn check(&self) -> Result<(), SetupError> {
        let (lacking, packages): (Vec<_>, BTreeSet<_>) = (self.list().into_iter())
            .filter(|need| !need.is_optional() && !need.is_met())
            .map(|need| (need.to_string(), need.package))
            .unzip();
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
