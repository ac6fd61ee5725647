//! A portfolio's cells, in the order that they run.

use super::portfolio::{Configuration, Portfolio, Target};
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use std::path::{Path, PathBuf};
use std::{fmt, fs};

pub struct Plan<'a> {
    pub portfolio: &'a Portfolio,
    pub cells: Vec<Cell<'a>>,
}

pub struct Cell<'a> {
    pub target: &'a Target,
    pub configuration: Configuration,
    pub seed: u16,
    pub folder: PathBuf,
    /// All that the portfolio says about it. A result for other settings does not count.
    pub settings: Value,
}

impl<'a> Plan<'a> {
    /// Seed by seed, and the headline's two configurations first, so that a bench that is cut
    /// short has whole comparisons.
    pub fn new(portfolio: &'a Portfolio, out: &Path) -> Result<Plan<'a>> {
        let mut cells = Vec::new();
        for target in &portfolio.targets {
            let script = digest(&target.folder.join(&target.script))
                .with_context(|| format!("target {}", target.name))?;
            let packages = target.packages.iter();
            let packages = Vec::from_iter(packages.map(|p| (&p.source.sha256, &p.path)));
            let mut configurations = portfolio.configurations();
            configurations.retain(|configuration| portfolio.runs(target, configuration));
            for configuration in configurations {
                let settings = json!({
                    "interp": target.interp(&configuration.build),
                    "time_s": portfolio.time.0.as_secs_f64(),
                    "max_memory": portfolio.max_memory.0,
                    "script_sha256": script,
                    "test": target.test,
                    "path": target.path,
                    "packages": packages,
                    "files": target.files,
                });
                let folder = out
                    .join("cells")
                    .join(&target.name)
                    .join(configuration.folder());
                cells.extend((1..=portfolio.seeds).map(|seed| Cell {
                    target,
                    configuration: configuration.clone(),
                    seed,
                    folder: folder.join(seed.to_string()),
                    settings: settings.clone(),
                }));
            }
        }
        ensure!(!cells.is_empty(), "`only` leaves no cell to run");
        let headline = [portfolio.baseline(), portfolio.full()];
        cells.sort_by_key(|cell| (cell.seed, !headline.contains(&cell.configuration)));
        Ok(Plan { portfolio, cells })
    }
}

pub fn digest(file: &Path) -> Result<String> {
    let content = fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
    Ok(hex::encode(Sha256::digest(content)))
}

impl fmt::Display for Cell<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{}, {}, seed {}",
            self.target.name, self.configuration, self.seed
        )
    }
}
