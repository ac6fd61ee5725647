//! The options of `replay`.

use crate::units::parse_duration;
use clap::{Args, value_parser};
use std::path::PathBuf;
use std::time::Duration;

#[derive(Args)]
pub struct Replay {
    /// A run folder
    #[arg(value_name = "DIR")]
    pub folder: PathBuf,
    /// Call a test a hang after this long
    #[arg(long, value_name = "SECONDS", default_value = "5", value_parser = parse_duration)]
    pub timeout: Duration,
    /// Replay a script's tests in this many processes
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u8).range(1..))]
    pub jobs: u8,
    /// Measure line coverage, and leave the data in the run folder
    #[arg(long, conflicts_with = "jobs")]
    pub coverage: bool,
    /// Replay only the tests that were the first to reach some code
    #[arg(long)]
    pub new_code: bool,
    /// Write the number of tests, and the ids of those that diverge, as JSON
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
}
