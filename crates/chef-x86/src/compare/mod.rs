//! `chef-x86 compare`: takes a run as the reference for another tool's inputs. Each input runs in
//! the engine, which names its high-level path as it named those of the run.

mod inputs;
mod report;

use crate::arguments::Compare;
use crate::run_folder::{Outcome, Record, RecordedRun};
use crate::status::{EngineFailure, Status};
use crate::terminal;
use anyhow::{Result, bail};
use chef_engine::{Explorer, Options};
use inputs::Candidate;
use serde::Serialize;
use std::collections::{HashMap, HashSet};
use std::thread;

const FORMAT: u32 = 1;

#[derive(Default, Serialize)]
struct Comparison {
    format: u32,
    inputs: usize,
    /// The reference's, and how many of them an input takes.
    paths: usize,
    covered: usize,
    missed: Vec<Record>,
    redundant: Vec<Remark>,
    /// Inputs that take a path which the reference lacks.
    beyond: Vec<Remark>,
    /// Inputs that take no path.
    rejected: Vec<Remark>,
    /// Whether the reference has every feasible path.
    exhausted: bool,
}

#[derive(Serialize)]
struct Remark {
    #[serde(flatten)]
    candidate: Candidate,
    reason: String,
}

/// What makes a path a test of its own.
#[derive(PartialEq, Eq, Hash)]
struct Behaviour {
    test: String,
    hl_path: String,
    is_finding: bool,
    /// Without what quotes the input.
    outcome: Outcome,
}

impl Behaviour {
    fn new(test: &str, hl_path: &str, is_finding: bool, outcome: &Outcome) -> Behaviour {
        Behaviour {
            test: test.into(),
            hl_path: hl_path.into(),
            is_finding,
            outcome: Outcome {
                message: None,
                backtrace: Vec::new(),
                ..outcome.clone()
            },
        }
    }

    fn of(test: &Record) -> Behaviour {
        let is_finding = test.finding || test.divergence.is_some();
        Behaviour::new(&test.test, &test.hl_path, is_finding, &test.outcome)
    }
}

pub fn run(arguments: &Compare) -> Result<Status> {
    let reference = RecordedRun::open(&arguments.folder)?;
    let candidates = inputs::read(&arguments.inputs)?;
    let comparison = thread::scope(|scope| {
        let engine = thread::Builder::new().stack_size(chef_engine::STACK_BYTES);
        let work = || compare(reference, candidates, arguments.test.clone());
        let failed = |_| Err(EngineFailure::panicked().into());
        engine
            .spawn_scoped(scope, work)?
            .join()
            .unwrap_or_else(failed)
    })?;
    terminal::print(&match arguments.json {
        true => terminal::escape_json(&serde_json::to_string(&comparison)?),
        false => report::describe(&comparison),
    });
    Ok(match comparison.missed.is_empty() {
        true => Status::Clean,
        false => Status::Findings,
    })
}

fn compare(
    reference: RecordedRun,
    candidates: Vec<Candidate>,
    test: Option<String>,
) -> Result<Comparison> {
    let launch = reference.target.launch()?;
    let defaults = Options::new(chef_setup::z3_library(&mut terminal::setup_progress)?);
    let search = reference.search;
    let options = Options {
        test: test.or(search.test.clone()),
        path_instructions: (search.path_instructions).unwrap_or(defaults.path_instructions),
        ..defaults
    };
    let mut explorer = Explorer::boot(&launch, &options)?;
    let names = Vec::from_iter(explorer.test_names().map(String::from));
    let mut tests = reference.tests;
    tests.retain(|test| names.contains(&test.test));
    let known = HashSet::<_>::from_iter(tests.iter().map(Behaviour::of));

    let mut comparison = Comparison {
        format: FORMAT,
        inputs: candidates.len(),
        paths: tests.len(),
        exhausted: search.exhausted && (search.test.is_none() || search.test == options.test),
        ..Comparison::default()
    };
    let mut first_takers = HashMap::new();
    for candidate in candidates {
        let number = candidate.number;
        terminal::live_line(&format!("input {number} of {}", comparison.inputs));
        let test = match (&candidate.test, &names[..]) {
            (Some(name), _) => names.iter().position(|known| known == name),
            (None, [first, rest @ ..]) if rest.iter().all(|name| name == first) => Some(0),
            (None, _) => bail!(
                "input {number} names no test; choose one with --test: {}",
                names.join(", ")
            ),
        };
        let traced = match test {
            Some(test) => (explorer.trace(test, &candidate.inputs.0)?)
                .map(|(hl_path, outcome)| (&names[test], hl_path, outcome))
                .map_err(|misfit| misfit.to_string()),
            None => Err("it is for another test".into()),
        };
        let (list, reason) = match traced {
            Err(reason) => (&mut comparison.rejected, reason),
            Ok((name, hl_path, outcome)) => {
                let (is_finding, outcome) = (outcome.is_finding(), Outcome::from(outcome));
                let behaviour =
                    Behaviour::new(name, &format!("{hl_path:016x}"), is_finding, &outcome);
                let is_known = known.contains(&behaviour);
                match *first_takers.entry(behaviour).or_insert(number) {
                    first if first < number => (
                        &mut comparison.redundant,
                        format!("the same path as input {first}"),
                    ),
                    _ if is_known => continue,
                    _ => (&mut comparison.beyond, outcome.to_string()),
                }
            }
        };
        list.push(Remark { candidate, reason });
    }
    tests.retain(|test| !first_takers.contains_key(&Behaviour::of(test)));
    comparison.covered = comparison.paths - tests.len();
    comparison.missed = tests;
    Ok(comparison)
}
