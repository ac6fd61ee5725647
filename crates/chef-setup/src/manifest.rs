//! One descriptor file as it is written, before `extends` and file names are resolved.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::needs::Needs;
use crate::source::Source;
use crate::versioned::parse_versioned;

pub(crate) const FORMAT: i64 = 1;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Manifest {
    #[serde(rename = "format")]
    _format: i64,
    pub extends: Option<String>,
    #[serde(default)]
    pub description: String,
    pub vanilla: Option<String>,
    pub slow: Option<bool>,
    pub check: Option<String>,
    pub executable: Option<PathBuf>,
    #[serde(default)]
    pub patches: Vec<String>,
    pub source: Option<Source>,
    pub coverage_tool: Option<Source>,
    #[serde(default)]
    pub needs: Needs,
    #[serde(default)]
    pub prepare: Step,
    #[serde(default)]
    pub build: Step,
    #[serde(default)]
    pub library: Step,
    #[serde(default)]
    pub run: Run,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Step {
    pub files: Vec<String>,
    pub script: Option<String>,
}

/// Templates for the arguments of each launch, and for the environment of all.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Run {
    pub exec: Option<Vec<String>>,
    pub explore: Option<Vec<String>>,
    pub confirm: Option<Vec<String>>,
    pub replay: Option<Vec<String>>,
    pub coverage: Option<Vec<String>>,
    pub env: BTreeMap<String, String>,
}

impl Manifest {
    /// Whether it has a say in how an executable is made.
    pub fn has_recipe(&self) -> bool {
        let is_given = |step: &Step| step.script.is_some() || !step.files.is_empty();
        self.source.is_some()
            || !self.patches.is_empty()
            || is_given(&self.prepare)
            || is_given(&self.build)
    }

    pub fn parse(bytes: &[u8]) -> Result<Manifest, String> {
        parse_versioned(bytes, "a descriptor", FORMAT)
    }
}
