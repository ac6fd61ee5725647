//! The options for merging, which a run's summary repeats.

use chef_engine::{Estimation, Options};
use clap::{Args, ValueEnum, value_parser};
use serde::{Deserialize, Serialize};

#[derive(Args, Clone, Copy, Serialize, Deserialize)]
pub struct Merging {
    /// Which states are joined where they meet
    #[arg(long, value_name = "M", value_enum, default_value_t, conflicts_with_all = ["concolic", "profile"])]
    pub merge: Merge,
    /// Keep a value concrete if more than this share of the queries to come depend on it
    #[arg(long, value_name = "SHARE", value_parser = share, default_value_t = Estimation::default().threshold)]
    pub merge_threshold: f64,
    /// In that estimate, the chance that each side of a branch is taken
    #[arg(long, value_name = "P", value_parser = share, default_value_t = Estimation::default().branch_probability)]
    pub merge_branch_probability: f64,
    /// In that estimate, how often a loop runs
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=100), default_value_t = Estimation::default().loop_bound)]
    pub merge_loop_bound: u32,
    /// With --merge dynamic, how many states of the leading path are remembered
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..), default_value_t = Options::MERGE_HISTORY)]
    pub merge_history: u16,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Merge {
    /// Where that saves more work than it takes
    #[default]
    Auto,
    /// None
    Off,
    /// Run the sides of each branch in topological order
    Static,
    /// Join the sides that catch up with the path that the search has picked
    Dynamic,
    /// As static, whatever the estimate of queries says
    Everything,
}

fn share(text: &str) -> Result<f64, &'static str> {
    let number = text
        .parse()
        .ok()
        .filter(|number| (0.0..=1.0).contains(number));
    number.ok_or("expected a number from 0 to 1")
}

impl Merging {
    pub fn applied_to(self, options: Options) -> Options {
        Options {
            merge: match self.merge {
                Merge::Auto => chef_engine::Merge::Auto,
                Merge::Off => chef_engine::Merge::Off,
                Merge::Static => chef_engine::Merge::Static,
                Merge::Dynamic => chef_engine::Merge::Dynamic,
                Merge::Everything => chef_engine::Merge::Everything,
            },
            estimation: Estimation {
                threshold: self.merge_threshold,
                branch_probability: self.merge_branch_probability,
                loop_bound: self.merge_loop_bound,
            },
            merge_history: self.merge_history,
            ..options
        }
    }
}
