//! `chef-x86 report`: one page that shows a run.
//!
//! The run folder gives the tests and the findings. A native replay gives the lines that they cover,
//! and the engine gives their paths and explanations. The page does without any of the last three.

mod files;
mod findings;
mod html;
mod lines;
mod study;
mod tests_table;
mod tree;

use crate::interrupt::Interrupt;
use crate::replay::shell;
use crate::run_folder::{Record, RecordedRun, SUMMARY};
use crate::status::Status;
use crate::terminal::{self, counted};
use crate::units::parse_duration;
use anyhow::{Context, Result};
use files::Files;
use serde::Serialize;
use serde_json::{Map, Value};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use study::Study;

const PAGE: &str = "report.html";
const FORMAT: u32 = 1;
/// Each job holds a guest of its own.
const MOST_DEFAULT_JOBS: usize = 4;
/// What the page shows of `summary.json`.
#[rustfmt::skip]
const SUMMARY_KEYS: [&str; 14] = [
    "interp", "portfolio", "strategy", "jobs", "ended", "explore_s", "ll_paths", "pending",
    "exhausted", "narrowed", "narrowed_at", "unmet_assumptions", "denied_calls", "merged",
];

const HELP: &str = "\
To measure coverage, a script's tests are replayed natively, outside the sandbox, as by `replay`.
Use --no-replay for code that you do not trust. Ctrl-C writes the page with what there is so far.

Examples:
  chef-x86 report chef-out/parse-1
  chef-x86 report chef-out/parse-1 --time 10m     trace and explain more tests of a large run
  chef-x86 report chef-out/parse-1 --no-replay    run nothing outside the engine";

#[derive(clap::Args)]
#[group(skip)]
#[command(after_help = HELP)]
pub struct Arguments {
    /// A run folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// How long to spend on the tree and the explanations, after start-up
    #[arg(long, value_name = "SECONDS", default_value = "20", value_parser = parse_duration)]
    time: Duration,
    /// Threads for the tree and the explanations [default: the cores, up to 4]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..))]
    jobs: Option<u8>,
    /// Run nothing natively; the page then has the lines that tests reach, but not those they miss
    #[arg(long)]
    no_replay: bool,
}

/// What the page's script is given.
#[derive(Serialize)]
struct Data<'a> {
    format: u32,
    title: String,
    /// Shell commands for this run folder, which the page adds arguments to.
    explain_command: String,
    report_command: String,
    /// `--time`.
    seconds: f64,
    summary: Map<String, Value>,
    /// What the page lacks, or should not be trusted for.
    warnings: Vec<String>,
    tests: tests_table::Table<'a>,
    findings: Vec<findings::Finding>,
    files: Vec<files::Shown>,
    #[serde(flatten)]
    study: study::Shown,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let folder = &arguments.folder;
    let interrupt = Interrupt::catch()?;
    let (mut warnings, mut files, mut study) = (Vec::new(), Files::default(), Study::default());
    let (run, tests_alone) = match RecordedRun::open(folder) {
        Ok(run) => (Some(Arc::new(run)), Vec::new()),
        Err(error) => match RecordedRun::tests_in(folder) {
            Ok(tests) => {
                warnings.push(format!("No source, tree or explanations: {error:#}."));
                (None, tests)
            }
            Err(_) => return Err(error),
        },
    };
    let tests: &[Record] = run.as_ref().map_or(&tests_alone, |run| &run.tests);
    let summary = read_summary(folder)?;
    let findings = findings::gather(folder, tests, &mut warnings);

    if let Some(run) = run.as_ref().filter(|_| !tests.is_empty()) {
        let leaders = Vec::from_iter(findings.iter().map(|finding| finding.first));
        files = Files::of(&run.target, tests);
        if !arguments.no_replay && run.target.interp().is_some() {
            lines::measure(run, &leaders, &mut files, &mut warnings);
        }
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let budget = study::Budget {
            time: arguments.time,
            jobs: (arguments.jobs).map_or(cores.min(MOST_DEFAULT_JOBS), usize::from),
            interrupt,
        };
        study.pursue(run, &leaders, &budget, &mut files, &mut warnings);
    }

    let progress = study.describe(tests.len());
    let data = Data {
        format: FORMAT,
        title: title(&summary, folder),
        explain_command: shell::command("explain", folder),
        report_command: shell::command("report", folder),
        seconds: arguments.time.as_secs_f64(),
        summary: (SUMMARY_KEYS.iter())
            .filter_map(|&key| Some((key.into(), summary.get(key)?.clone())))
            .collect(),
        tests: tests_table::Table::of(tests),
        findings,
        files: files.shown(&mut warnings),
        study: study.shown(),
        warnings,
    };
    let page = folder.join(PAGE);
    replace(&page, &html::page(&data)?)?;
    (data.warnings.iter()).for_each(|warning| terminal::note(&format!("warning: {warning}")));
    terminal::print(&format!(
        "Wrote {}: {}, {}{progress}.",
        page.display(),
        counted(data.findings.len() as u64, "finding"),
        counted(tests.len() as u64, "test"),
    ));
    Ok(Status::Clean)
}

fn read_summary(folder: &Path) -> Result<Value> {
    let file = folder.join(SUMMARY);
    let read = || anyhow::Ok(serde_json::from_slice(&fs::read(&file)?)?);
    read().with_context(|| format!("cannot read {}", file.display()))
}

/// A generated script lies in the run folder, whose name says more.
fn title(summary: &Value, folder: &Path) -> String {
    let program = summary["script"].as_str().or(summary["binary"].as_str());
    let path = match Path::new(program.unwrap_or_default()) {
        program if program.is_absolute() => program.to_owned(),
        _ => folder.canonicalize().unwrap_or_default(),
    };
    (path.file_name().unwrap_or_default().to_string_lossy()).into_owned()
}

/// A failed write leaves the earlier page as it was.
fn replace(file: &Path, content: &str) -> Result<()> {
    let draft = file.with_added_extension(std::process::id().to_string());
    let written = fs::write(&draft, content).and_then(|()| fs::rename(&draft, file));
    (written.inspect_err(|_| drop(fs::remove_file(&draft))))
        .with_context(|| format!("cannot write {}", file.display()))
}
