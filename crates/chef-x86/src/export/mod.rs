//! `chef-x86 export`: a run's tests, in forms that other tools read.

mod busted;
mod cases;
mod corpus;
mod cover;
mod files;
mod junit;
mod literals;
mod minimal;
mod native;
mod pytest;
mod suite;
mod support;

use crate::run_folder::RecordedRun;
use crate::status::Status;
use crate::units::parse_duration;
use anyhow::{Result, ensure};
use std::path::PathBuf;
use std::time::Duration;

const EXAMPLES: &str = "\
Examples:
  chef-x86 export chef-out/parse-1 --format pytest --to tests/test_parse.py --minimal
  chef-x86 export chef-out/parse-1 --format busted --to spec/
  chef-x86 export chef-out/parse-1 --format corpus --to fuzz/corpus
  chef-x86 export chef-out/parse-1 --format junit --to results.xml

pytest, busted and --minimal run the tests on the host, as `replay` does.";

#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A run folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    #[arg(long)]
    format: Format,
    /// The file to write, or the folder to write in
    #[arg(long, value_name = "PATH")]
    to: PathBuf,
    /// Keep one test of each finding, and the fewest others that cover the same lines
    #[arg(long)]
    minimal: bool,
    /// Export only the tests of this name
    #[arg(long, value_name = "NAME")]
    test: Option<String>,
    /// For a corpus: the input to write, if a test has several
    #[arg(long, value_name = "NAME")]
    input: Option<String>,
    /// For pytest: run each call in a child process, for code that keeps state between calls
    #[arg(long)]
    isolate: bool,
    /// Call a test a hang after this long
    #[arg(long, value_name = "SECONDS", default_value = "5", value_parser = parse_duration)]
    timeout: Duration,
    /// Replace files that exist with other content
    #[arg(long)]
    force: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// Python tests that need no chef-x86; findings are expected failures
    Pytest,
    /// The same for Lua
    Busted,
    /// One file for each input, named by its SHA-1, for a fuzzer
    Corpus,
    /// JUnit XML for CI; findings are failures
    Junit,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let format = arguments.format;
    ensure!(
        arguments.input.is_none() || format == Format::Corpus,
        "--input is for --format corpus"
    );
    ensure!(
        !arguments.isolate || format == Format::Pytest,
        "--isolate is for --format pytest"
    );
    let RecordedRun { target, tests, .. } = RecordedRun::open(&arguments.folder)?;
    let cases = cases::gather(&arguments.folder, tests, arguments.test.as_deref())?;
    let export = Export {
        arguments,
        target,
        cases,
    };
    match format {
        Format::Pytest => pytest::write(export),
        Format::Busted => busted::write(export),
        Format::Corpus => corpus::write(export),
        Format::Junit => junit::write(export),
    }?;
    Ok(Status::Clean)
}

struct Export<'a> {
    arguments: &'a Arguments,
    target: crate::target::Target,
    cases: Vec<cases::Case>,
}

impl Export<'_> {
    /// The cases that the options leave. It can be slow, so all else is checked before.
    fn take_cases(&mut self) -> Result<Vec<cases::Case>> {
        let cases = std::mem::take(&mut self.cases);
        if self.arguments.minimal {
            return minimal::choose(&self.target, cases, self.arguments.timeout);
        }
        Ok(cases)
    }
}
