//! The options of `replay`.

use crate::units::parse_duration;
use clap::{Args, value_parser};
use std::path::PathBuf;
use std::time::Duration;

const EXAMPLES: &str = "\
Examples:
  chef-x86 replay chef-out/parse-1                Check that every test ends as recorded
  chef-x86 replay chef-out/parse-1 --finding 2    Reproduce a finding, with output and traceback
  chef-x86 replay chef-out/parse-1 --test 17      The same for any test
  chef-x86 replay chef-out/parse-1 --coverage     Measure the lines that the tests cover

With --finding or --test, the exit status is 1 while the input fails, and 0 once it does not.
Otherwise it is 1 if a test ends otherwise than recorded. It is 2 if the tests cannot be run.";

const FOR_ALL_TESTS: [&str; 4] = ["jobs", "coverage", "new_code", "json"];

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Replay {
    /// A run folder
    #[arg(value_name = "DIR")]
    pub folder: PathBuf,
    /// Run only the shortest input of this finding, and show its output and traceback
    #[arg(long, value_name = "N", conflicts_with_all = FOR_ALL_TESTS)]
    pub finding: Option<u64>,
    /// Run only the test with this id, and show its output and traceback
    #[arg(long, value_name = "ID", conflicts_with_all = FOR_ALL_TESTS, conflicts_with = "finding")]
    pub test: Option<u64>,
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
