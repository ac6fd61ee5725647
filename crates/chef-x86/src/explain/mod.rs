//! `chef-x86 explain`: runs one test again in the engine, and shows its path condition.

mod report;
mod sources;

use crate::arguments::Explain;
use crate::run_folder::{Outcome, Record, RecordedRun};
use crate::status::{EngineFailure, Status};
use crate::target::Target;
use crate::terminal;
use anyhow::{Result, anyhow, bail};
use chef_engine::inquiry::Route;
use chef_engine::{Explorer, Options, Strategy};
use chef_explain::Settings;
use std::path::Path;
use std::thread;

/// Prints the explanation of a test, as `explain DIR TEST_ID` does.
pub fn print(folder: &Path, test_id: u64) -> Result<Status> {
    run(&Explain {
        folder: folder.into(),
        test_id,
        ..Explain::default()
    })
}

pub fn run(arguments: &Explain) -> Result<Status> {
    let run = RecordedRun::open(&arguments.folder)?;
    let Some(test) = run.tests.iter().find(|test| test.id == arguments.test_id) else {
        let (folder, id) = (arguments.folder.display(), arguments.test_id);
        let ids = run.tests.iter().map(|test| test.id);
        match ids.clone().min().zip(ids.max()) {
            Some((first, last)) => {
                bail!("{folder} has no test {id}; its ids go from {first} to {last}")
            }
            None => bail!("{folder} has no test {id}, nor any other"),
        }
    };
    thread::scope(|scope| {
        let engine = thread::Builder::new().stack_size(chef_engine::STACK_BYTES);
        let work = engine.spawn_scoped(scope, || explain(&run, test, arguments))?;
        (work.join()).unwrap_or_else(|_| Err(EngineFailure::panicked().into()))
    })
}

fn explain(run: &RecordedRun, test: &Record, arguments: &Explain) -> Result<Status> {
    let mut target = run.target.clone();
    if let (Target::Script { interp, .. }, Some(finder)) = (&mut target, &test.interp) {
        interp.clone_from(finder);
    }
    let launch = target.launch()?;
    let z3_library = chef_setup::z3_library(&mut terminal::setup_progress)?;
    let defaults = Options::new(z3_library.clone());
    let options = Options {
        test: Some(test.test.clone()),
        path_instructions: (run.search.path_instructions).unwrap_or(defaults.path_instructions),
        strategy: Strategy::Dfs,
        checkpoint_interval: u64::MAX,
        ..defaults
    };
    let inquired = Explorer::boot(&launch, &options)?.inquire(0, &test.inputs.0)?;
    let (mut route, pool, mut inquiry) = inquired.map_err(|misfit| {
        anyhow!(
            "test {} cannot be run again: {misfit}; has the program changed?",
            test.id
        )
    })?;
    let change = change(test, &route);
    let status = change.as_ref().map_or(Status::Clean, |_| Status::Findings);

    if arguments.smtlib {
        let cut = route.is_cut_short.then(|| report::CUT_SHORT.to_owned());
        (change.iter().chain(&cut))
            .for_each(|remark| terminal::note(&format!("warning: {remark}")));
        let script = chef_explain::smtlib(&route, pool, z3_library)?;
        terminal::print_bytes(script.trim_end().as_bytes());
        return Ok(status);
    }
    let lines = sources::read(&route.lines, &target, &launch.program);
    // The path begins at the first input, in the middle of the user's line that asked for it.
    if let Some(&line) = (route.under_way.iter()).find(|&&it| !lines[it as usize].is_library) {
        route.line_at[0] = line;
    }
    route.lines.iter_mut().for_each(sources::shorten);
    let settings = Settings {
        is_exact: arguments.exact,
        shows_every_line: arguments.every_line,
        z3_library,
    };
    let explanation = chef_explain::explain(&route, pool, &mut inquiry, &lines, &settings)?;
    terminal::print(&report::describe(
        test,
        change,
        &route,
        &lines,
        &explanation,
    ));
    Ok(status)
}

/// How the test's run differs from its record, if it does.
fn change(test: &Record, route: &Route) -> Option<String> {
    let outcome = Outcome::from(route.outcome.clone());
    let difference = if !outcome.is_like(&test.outcome) {
        format!("it was recorded with the outcome {}", test.outcome)
    } else if format!("{:016x}", route.hl_path) != test.hl_path {
        "it has the recorded outcome, but its path differs".into()
    } else {
        return None;
    };
    Some(format!(
        "the program has changed since the run, and this is what the test does now; {difference}"
    ))
}
