//! The portfolio file, as docs/bench.md describes it.

use crate::units::{parse_duration, parse_size};
use anyhow::{Context, Result, anyhow};
use chef_setup::{Source, parse_versioned};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fmt, fs};

const FORMAT: i64 = 1;
const DEFAULT_MERGE: &str = "auto";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Portfolio {
    #[serde(rename = "format")]
    _format: IgnoredAny,
    #[serde(default)]
    pub title: String,
    pub time: Time,
    pub seeds: u16,
    #[serde(default)]
    pub max_memory: Size,
    /// From the least optimized to the most.
    pub builds: Vec<String>,
    pub strategies: Vec<String>,
    #[serde(default = "default_merges")]
    pub merges: Vec<String>,
    baseline: Option<Configuration>,
    full: Option<Configuration>,
    #[serde(default)]
    pub only: Vec<Selection>,
    #[serde(default)]
    include: Vec<PathBuf>,
    #[serde(default)]
    pub targets: Vec<Target>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Included {
    #[serde(rename = "format")]
    _format: IgnoredAny,
    targets: Vec<Target>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Configuration {
    pub build: String,
    pub strategy: String,
    /// Empty where the file leaves it to the portfolio's list.
    #[serde(default)]
    pub merge: String,
}

/// A part of the product. A missing list leaves nothing out.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Selection {
    pub groups: Option<Vec<String>>,
    pub targets: Option<Vec<String>>,
    pub builds: Option<Vec<String>>,
    pub strategies: Option<Vec<String>>,
    pub merges: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Target {
    pub name: String,
    #[serde(default = "default_group")]
    pub group: String,
    #[serde(default)]
    pub description: String,
    #[serde(default = "default_interp")]
    pub interp: String,
    pub script: PathBuf,
    pub test: Option<String>,
    #[serde(default)]
    pub path: Vec<PathBuf>,
    /// Patterns for the ends of the paths of the files whose lines count.
    #[serde(default)]
    pub files: Vec<String>,
    #[serde(default)]
    pub packages: Vec<Package>,
    /// Of the file that names it, where its relative paths start.
    #[serde(skip)]
    pub folder: PathBuf,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Package {
    pub source: Source,
    /// The folders in it that go on the module path.
    #[serde(default = "default_package_path")]
    pub path: Vec<PathBuf>,
}

fn default_merges() -> Vec<String> {
    vec![DEFAULT_MERGE.into()]
}

fn default_group() -> String {
    "Targets".into()
}

fn default_interp() -> String {
    "{build}".into()
}

fn default_package_path() -> Vec<PathBuf> {
    vec![PathBuf::new()]
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a number, or a string with a unit")]
enum Quantity {
    Number(f64),
    Text(String),
}

impl Quantity {
    fn text(self) -> String {
        match self {
            Quantity::Number(number) => number.to_string(),
            Quantity::Text(text) => text,
        }
    }
}

#[derive(Deserialize)]
#[serde(try_from = "Quantity")]
pub struct Time(pub Duration);

impl TryFrom<Quantity> for Time {
    type Error = String;

    fn try_from(quantity: Quantity) -> Result<Time, String> {
        parse_duration(&quantity.text()).map(Time)
    }
}

#[derive(Deserialize)]
#[serde(try_from = "Quantity")]
pub struct Size(pub usize);

impl TryFrom<Quantity> for Size {
    type Error = String;

    fn try_from(quantity: Quantity) -> Result<Size, String> {
        parse_size(&quantity.text()).map(Size)
    }
}

impl Default for Size {
    fn default() -> Size {
        Size(4 << 30)
    }
}

impl fmt::Display for Configuration {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} × {}", self.build, self.strategy)?;
        (self.unusual_merge()).map_or(Ok(()), |merge| write!(f, " × merge {merge}"))
    }
}

impl Configuration {
    fn unusual_merge(&self) -> Option<&str> {
        Some(&*self.merge).filter(|&merge| merge != DEFAULT_MERGE)
    }

    /// Where its cells go, below their target's folder.
    pub fn folder(&self) -> PathBuf {
        let merge = self.unusual_merge().map(|merge| format!("+merge-{merge}"));
        Path::new(&self.build).join(self.strategy.clone() + &merge.unwrap_or_default())
    }

    /// Whether the two differ at most in their builds.
    pub fn searches_like(&self, other: &Configuration) -> bool {
        (&self.strategy, &self.merge) == (&other.strategy, &other.merge)
    }

    fn or_merging(mut self, merge: Option<&String>) -> Configuration {
        if self.merge.is_empty() {
            self.merge = merge.cloned().unwrap_or_default();
        }
        self
    }
}

pub fn read(file: &Path) -> Result<Portfolio> {
    let (mut portfolio, folder): (Portfolio, _) = parse(file)?;
    let own = std::mem::take(&mut portfolio.targets);
    let mut lists = Vec::new();
    for name in &portfolio.include {
        let (included, folder): (Included, _) = parse(&folder.join(name))?;
        lists.push((included.targets, folder));
    }
    for (targets, folder) in lists.into_iter().chain([(own, folder)]) {
        for mut target in targets {
            target.folder = folder.clone();
            portfolio.targets.push(target);
        }
    }
    if portfolio.title.is_empty() {
        portfolio.title = file.file_stem().unwrap_or_default().display().to_string();
    }
    (super::validate::check(&portfolio)).with_context(|| file.display().to_string())?;
    Ok(portfolio)
}

/// A file's content, and its folder.
fn parse<T: DeserializeOwned>(file: &Path) -> Result<(T, PathBuf)> {
    let bytes = fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
    let content = parse_versioned(&bytes, "a portfolio", FORMAT)
        .map_err(|problem| anyhow!("{}: {problem}", file.display()))?;
    let mut folder = std::path::absolute(file)?;
    folder.pop();
    Ok((content, folder))
}

impl Portfolio {
    /// The whole product, build by build.
    pub fn configurations(&self) -> Vec<Configuration> {
        let mut configurations = Vec::new();
        for build in &self.builds {
            for strategy in &self.strategies {
                configurations.extend(self.merges.iter().map(|merge| Configuration {
                    build: build.clone(),
                    strategy: strategy.clone(),
                    merge: merge.clone(),
                }));
            }
        }
        configurations
    }

    pub fn baseline(&self) -> Configuration {
        let first = || self.configurations().swap_remove(0);
        (self.baseline.clone().unwrap_or_else(first)).or_merging(self.merges.first())
    }

    pub fn full(&self) -> Configuration {
        let last = || self.configurations().pop();
        let full = (self.full.clone().or_else(last)).expect("there is a configuration");
        full.or_merging(self.merges.last())
    }

    pub fn groups(&self) -> Vec<&str> {
        let mut groups = Vec::new();
        for target in &self.targets {
            if !groups.contains(&&*target.group) {
                groups.push(&*target.group);
            }
        }
        groups
    }

    pub fn runs(&self, target: &Target, configuration: &Configuration) -> bool {
        let has = |list: &Option<Vec<String>>, name| list.as_ref().is_none_or(|l| l.contains(name));
        self.only.is_empty()
            || self.only.iter().any(|only| {
                has(&only.groups, &target.group)
                    && has(&only.targets, &target.name)
                    && has(&only.builds, &configuration.build)
                    && has(&only.strategies, &configuration.strategy)
                    && has(&only.merges, &configuration.merge)
            })
    }
}

impl Target {
    /// The name or the descriptor file of the interpreter, as the portfolio has it.
    pub fn interp(&self, build: &str) -> String {
        self.interp.replace("{build}", build)
    }
}
