//! One descriptor file as it is written, before `extends` and file names are resolved.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;

use crate::error::did_you_mean;
use crate::needs::Needs;
use crate::source::Source;
use crate::suggest::nearest;

const FORMAT: i64 = 1;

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
#[derive(Clone, Debug, Default, Deserialize)]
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
        let text = str::from_utf8(bytes).map_err(|_| "a descriptor is a TOML file in UTF-8")?;
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        // The format comes first: a later one may have keys that this version does not know.
        let table: toml::Table = toml::from_str(&text).map_err(|error| explain(&error, &text))?;
        match table.get("format").map(toml::Value::as_integer) {
            Some(Some(FORMAT)) => toml::from_str(&text).map_err(|error| explain(&error, &text)),
            Some(_) => Err(format!(
                "this version of chef-x86 reads only `format = {FORMAT}`"
            )),
            None => Err(format!("a descriptor must begin with `format = {FORMAT}`")),
        }
    }
}

fn explain(error: &toml::de::Error, text: &str) -> String {
    let before = error.span().and_then(|span| text.get(..span.start));
    let place = before.map(|before| format!("line {}: ", before.matches('\n').count() + 1));
    let message = error.message();
    // serde says "unknown field `x`, expected one of `a`, `b`".
    let mut quoted = message.split('`').skip(1).step_by(2);
    let problem = match (message.starts_with("unknown field"), quoted.next()) {
        (true, Some(key)) => {
            let known: Vec<_> = quoted.collect();
            let hint = did_you_mean(&nearest(key, known.iter().copied()));
            format!(
                "unknown key `{key}`{hint}; the keys here are {}",
                known.join(", ")
            )
        }
        _ => message.to_owned(),
    };
    place.unwrap_or_default() + &problem
}
