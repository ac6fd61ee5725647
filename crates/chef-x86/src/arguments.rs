//! The command line's grammar and help.

use crate::heap_check::HeapCheck;
use crate::interp::Interp;
use crate::merging::Merging;
use crate::outside::Choices;
use crate::replay::Replay;
use crate::units::{parse_duration, parse_size};
use crate::{cluster, completions, doctor, environment, export, report, resume, subject};
use chef_engine::Optimization;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{ArgGroup, Args, Parser, Subcommand, ValueEnum, value_parser};
use serde::Serialize;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

pub const MOST_JOBS: u16 = 1024;

const EXAMPLES: &str = "\
Examples:
  chef-x86 --function mylib:parse --expect ValueError     inputs from the type hints
  chef-x86 --function yaml:safe_load --hints str          the same, where there are none
  chef-x86 --script fuzz_parser.py --seeds corpus         a symbolic test or an Atheris harness
  chef-x86 --script json_test.lua --time 10m              a test in Lua
  chef-x86 report chef-out/parse-1                        read the results
  chef-x86 export chef-out/parse-1 --format pytest --minimal --to tests/test_parse.py

Options can also stand in [tool.chef-x86] of pyproject.toml.

Exit status: 0 no finding; 1 findings; 2 wrong call or failed set-up; 3 no finding, but the engine \
could not run the guest.";

/// Finds the inputs that break a program, by running its real interpreter symbolically.
#[derive(Parser)]
#[command(
    name = "chef-x86",
    version,
    arg_required_else_help = true,
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true,
    override_usage = "chef-x86 --function <MODULE:FUNC> [OPTIONS]\n       \
                      chef-x86 --script <FILE> [OPTIONS] [-- <ARGS>...]\n       \
                      chef-x86 --binary <ELF> [OPTIONS] [-- <ARGS>...]\n       \
                      chef-x86 <COMMAND>",
    after_help = EXAMPLES
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub explore: Explore,
}

#[derive(Subcommand)]
pub enum Command {
    /// Find inputs on which two Python functions differ
    Diff(Box<subject::Diff>),
    /// Run a program concretely in the engine; its output and exit status pass through
    Exec(Exec),
    /// Run every test of a run folder natively, and compare the outcomes
    Replay(Replay),
    /// Show the source lines at which a test's path depends on its input, with their conditions
    Explain(Explain),
    /// Write a run's findings, coverage and paths as one page, DIR/report.html
    Report(report::Arguments),
    /// Write a run's tests for pytest or busted, as a fuzzer's corpus, or as JUnit XML
    Export(export::Arguments),
    /// Go on with a run that was stopped or killed
    Resume(resume::Arguments),
    /// List the paths of a run that another tool's inputs miss, and the inputs that are redundant
    Compare(Compare),
    /// Explore targets × builds × strategies × merge modes × seeds, and report on them
    Bench(Bench),
    /// List, build, check and locate interpreters
    #[command(subcommand)]
    Interp(Interp),
    /// Check the compiler, the headers, Z3 and the cache, and say how to mend each
    Doctor(doctor::Arguments),
    /// Print a shell's completions
    Completions(completions::Arguments),
    #[command(hide = true)]
    Node(cluster::node::Arguments),
}

#[derive(Args)]
#[command(group(ArgGroup::new("guest").required(true).args(["script", "binary", "function"])))]
pub struct Explore {
    /// A built-in interpreter (see `interp list`) or a descriptor file; several, with commas
    /// between them, share the budget [default: by the script and the virtual environment]
    #[arg(long, value_name = "NAME", conflicts_with = "binary")]
    pub interp: Option<String>,
    /// The symbolic test to explore, or with outside inputs any script
    #[arg(long, value_name = "FILE", conflicts_with = "binary")]
    pub script: Option<PathBuf>,
    /// Explore a Python function, with inputs from its type hints
    #[arg(long, value_name = "MODULE:FUNC", value_parser = subject::parse_reference)]
    #[arg(conflicts_with_all = ["test", "args"])]
    pub function: Option<String>,
    /// Explore a native program that uses chef.h, or with outside inputs any
    #[arg(long, value_name = "ELF")]
    pub binary: Option<PathBuf>,
    /// Make an access outside a heap block a crash [default: end, or off with outside inputs]
    #[arg(long, value_name = "SIDE", value_enum, conflicts_with_all = ["script", "function"])]
    pub heap_check: Option<HeapCheck>,
    /// The run folder [default: chef-out/<script name>-<n>]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Exploration budget, counted after start-up: 90, 90s, 30m or 2h
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = parse_duration)]
    pub time: Duration,
    /// End after this many low-level paths
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    pub max_paths: Option<u64>,
    /// Keep resident memory under this size, such as 512M or 2G
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    pub max_memory: Option<usize>,
    /// End at the first finding
    #[arg(long)]
    pub stop_on_finding: bool,
    /// Report findings without confirming them on the unpatched interpreter
    #[arg(long)]
    pub no_confirm: bool,
    /// Report each finding with a test's own input, and look for no shorter one
    #[arg(long)]
    pub no_shrink: bool,
    /// Explore one test of the script [default: all, sharing the budget]
    #[arg(long, value_name = "NAME")]
    pub test: Option<String>,
    /// Add a folder to the guest's module path; repeatable
    #[arg(long = "path", value_name = "DIR", conflicts_with = "binary")]
    pub module_paths: Vec<PathBuf>,
    #[command(flatten)]
    pub environment: environment::Choice,
    /// Start from the inputs in a run folder or a fuzzer's corpus; repeatable
    #[arg(long, value_name = "DIR")]
    pub seeds: Vec<PathBuf>,
    /// Which pending branch is explored next
    #[arg(long, value_name = "S", value_enum, default_value_t)]
    pub strategy: Strategy,
    #[command(flatten)]
    pub merging: Merging,
    /// The search's random seed
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// Workers [default: one for each core, as far as --max-memory has room]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=MOST_JOBS.into()))]
    pub jobs: Option<u16>,
    /// Run the workers on a Ray cluster: HOST:PORT, `auto`, or `local` for a private one. Each takes
    /// one CPU and --max-memory [default: 2G]
    #[arg(long, value_name = "ADDRESS", conflicts_with_all = ["concolic", "profile", "record_queries"])]
    pub ray: Option<String>,
    /// Make a worker panic at each of these moments of the run, to test recovery
    #[arg(long, value_name = "N", value_delimiter = ',', hide = true)]
    pub kill_worker_at: Vec<u64>,
    /// Rank the interpreter's source lines by needless forks and by solver time
    #[arg(long)]
    pub profile: bool,
    /// Write each query that is left for Z3 to this folder, as SMT-LIB
    #[arg(long, value_name = "DIR")]
    pub record_queries: Option<PathBuf>,
    /// Use the IR interpreter only
    #[arg(long)]
    pub no_jit: bool,
    /// Turn optimizations off, with commas between them
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = optimization())]
    pub without: Vec<Optimization>,
    /// Call a path a hang after this many machine instructions
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    pub path_instructions: Option<u64>,
    /// The least instructions between two checkpoints of a path; 0 takes one at every fork
    #[arg(long, value_name = "N")]
    pub checkpoint_interval: Option<u64>,
    /// Follow only the given input, and print its path condition
    #[arg(long, conflicts_with_all = ["max_paths", "profile", "strategy"])]
    pub concolic: bool,
    /// With --concolic, write the test and print no path condition
    #[arg(long, requires = "concolic")]
    pub no_explain: bool,
    /// The arguments of the --binary program, or of a script with outside inputs
    #[arg(last = true)]
    pub args: Vec<OsString>,
    /// Leave out the settings of pyproject.toml
    #[arg(long)]
    pub no_config: bool,
    #[command(flatten)]
    pub outside: Choices,
    #[command(flatten)]
    pub subject: subject::Options,
}

fn optimization() -> impl TypedValueParser<Value = Optimization> {
    let all = || Optimization::ALL.iter().copied();
    let names = all().map(|each| PossibleValue::new(each.name()).help(each.summary()));
    PossibleValuesParser::new(names)
        .map(move |name| (all().find(|each| each.name() == name)).expect("a possible value"))
}

#[derive(Clone, Copy, Default, Serialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Strategy {
    #[default]
    Auto,
    CupaPath,
    CupaCoverage,
    Random,
    Dfs,
    Bfs,
}

impl From<Strategy> for chef_engine::Strategy {
    fn from(strategy: Strategy) -> Self {
        match strategy {
            Strategy::Auto => Self::Auto,
            Strategy::CupaPath => Self::CupaPath,
            Strategy::CupaCoverage => Self::CupaCoverage,
            Strategy::Random => Self::Random,
            Strategy::Dfs => Self::Dfs,
            Strategy::Bfs => Self::Bfs,
        }
    }
}

#[derive(Args)]
#[command(group(ArgGroup::new("guest").required(true).args(["interp", "binary"])))]
#[command(after_help = "Example:\n  chef-x86 exec --interp python-symbex -- -c 'print(6 * 7)'")]
pub struct Exec {
    /// A built-in interpreter or a descriptor file
    #[arg(long, value_name = "NAME")]
    pub interp: Option<String>,
    /// An x86-64 Linux program
    #[arg(long, value_name = "ELF")]
    pub binary: Option<PathBuf>,
    /// Use the IR interpreter only
    #[arg(long)]
    pub no_jit: bool,
    /// Write instruction counts, and unsupported and denied system calls, as JSON
    #[arg(long, value_name = "FILE")]
    pub stats: Option<PathBuf>,
    /// The program's arguments
    #[arg(last = true)]
    pub args: Vec<OsString>,
}

#[derive(Args)]
#[command(
    after_help = "Examples:\n  chef-x86 bench portfolio.toml --out results\n  chef-x86 bench portfolio.toml --ray 10.0.0.5:6379"
)]
pub struct Bench {
    /// The TOML file that lists the cells
    #[arg(value_name = "PORTFOLIO.toml")]
    pub portfolio: PathBuf,
    /// The folder for cells and the report [default: chef-out/bench-<portfolio name>]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Cells at a time [default: one for each core, as far as memory goes]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..))]
    pub jobs: Option<u16>,
    /// Run the cells on a Ray cluster: HOST:PORT, `auto`, or `local` for a private one
    #[arg(long, value_name = "ADDRESS")]
    pub ray: Option<String>,
    /// Run nothing, and write the report from the cells that are there
    #[arg(long, conflicts_with_all = ["jobs", "keep_tests", "ray"])]
    pub report_only: bool,
    /// Keep all of a cell's tests, not only those that reach new code
    #[arg(long)]
    pub keep_tests: bool,
}

#[derive(Args, Default)]
#[command(
    after_help = "Examples:\n  chef-x86 explain chef-out/parse-1 7\n  chef-x86 explain chef-out/parse-1 7 --smtlib"
)]
pub struct Explain {
    /// The run folder
    #[arg(value_name = "DIR")]
    pub folder: PathBuf,
    /// The test's `id` in tests.jsonl
    #[arg(value_name = "TEST_ID")]
    pub test_id: u64,
    /// Write the exact path condition as SMT-LIB instead
    #[arg(long, conflicts_with_all = ["exact", "every_line"])]
    pub smtlib: bool,
    /// Keep the conditions that only concern the interpreter
    #[arg(long)]
    pub exact: bool,
    /// Show each line of a library, however many one call reaches
    #[arg(long)]
    pub every_line: bool,
}

#[derive(Args)]
#[command(after_help = "Example:\n  chef-x86 compare chef-out/parse-1 --inputs fuzzer.jsonl")]
pub struct Compare {
    /// The run folder to take as the reference
    #[arg(value_name = "DIR")]
    pub folder: PathBuf,
    /// JSON lines: each an object from input names to values, or a line of tests.jsonl
    #[arg(long, value_name = "FILE")]
    pub inputs: PathBuf,
    /// The test that the inputs are for, if the script has several
    #[arg(long, value_name = "NAME")]
    pub test: Option<String>,
    /// Print everything, as JSON
    #[arg(long)]
    pub json: bool,
}
