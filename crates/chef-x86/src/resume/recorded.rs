//! Reads back from `summary.json` how a run was started, and how far it has come.

use crate::arguments::Strategy;
use crate::merging::Merging;
use crate::run_folder::{self, Ending, SUMMARY, Settings};
use crate::target::Target;
use anyhow::{Context, Result, anyhow};
use chef_engine::Optimization;
use clap::ValueEnum;
use serde::Deserialize;
use serde_json::Value;
use std::path::Path;

#[derive(Deserialize)]
pub struct Recorded {
    pub ended: Option<Ending>,
    pub exhausted: bool,
    pub tests: u64,
    pub findings: u64,
    pub explore_s: f64,
    pub ll_paths: u64,
    #[serde(default)]
    pub concolic: bool,
    #[serde(skip)]
    summary: Value,
}

#[derive(Deserialize)]
struct Options {
    test: Option<String>,
    strategy: String,
    seed: u64,
    jobs: std::num::NonZeroU16,
    jit: bool,
    without: Vec<String>,
    path_instructions: u64,
    checkpoint_interval: u64,
}

impl Recorded {
    pub fn read(folder: &Path) -> Result<Recorded> {
        let file = folder.join(SUMMARY);
        let read = || -> Result<Recorded> {
            let summary = run_folder::read_summary_json(&file)?;
            let progress = Recorded::deserialize(summary.clone())?;
            Ok(Recorded {
                summary,
                ..progress
            })
        };
        read().with_context(|| format!("cannot read {}", file.display()))
    }

    /// Whether its latest workers were on a cluster.
    pub fn was_sharded(&self) -> bool {
        self.summary.get("cluster").is_some()
    }

    /// One for each build of a portfolio.
    pub fn targets(&self, folder: &Path) -> Result<Vec<Target>> {
        let alone = std::slice::from_ref(&self.summary);
        let members = self.summary["portfolio"].as_array();
        let members = members.filter(|members| !members.is_empty());
        let target = |member: &Value| {
            let mut summary = self.summary.clone();
            summary["interp"] = member["interp"].clone();
            Target::deserialize(summary)?.located(folder)
        };
        members
            .map_or(alone, Vec::as_slice)
            .iter()
            .map(target)
            .collect()
    }

    pub fn settings(&self, target: Target) -> Result<Settings> {
        let context = || format!("cannot read the run's options in {SUMMARY}");
        let options = Options::deserialize(self.summary.clone()).with_context(context)?;
        let optimization = |name: &String| {
            let known = Optimization::ALL.iter().find(|each| each.name() == name);
            (known.copied()).ok_or_else(|| anyhow!("`{name}` is no optimization"))
        };
        let without = options.without.iter().map(optimization);
        let strategy = Strategy::from_str(&options.strategy, false).map_err(anyhow::Error::msg);
        Ok(Settings {
            target,
            test: options.test,
            concolic: self.concolic,
            strategy: strategy.with_context(context)?,
            merging: Merging::deserialize(self.summary.clone()).with_context(context)?,
            seed: options.seed,
            jobs: options.jobs.get().into(),
            jit: options.jit,
            without: without.collect::<Result<_>>().with_context(context)?,
            path_instructions: options.path_instructions,
            checkpoint_interval: options.checkpoint_interval,
        })
    }
}
