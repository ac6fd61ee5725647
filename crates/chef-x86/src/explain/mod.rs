//! `chef-x86 explain`: runs one test again in the engine, and shows its path condition.

mod explainer;
mod report;
mod sources;

pub use explainer::{Detail, Explainer, Setup, change};
pub use report::Account;
pub use sources::{Sources, shorten};

use crate::arguments::Explain;
use crate::run_folder::{Record, RecordedRun};
use crate::status::{EngineFailure, Status};
use crate::terminal;
use anyhow::{Result, bail};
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
    let mut setup = Setup::new(run, test.interp.as_ref())?;
    setup.options.test = Some(test.test.clone());
    let mut explainer = Explainer::boot(setup)?;
    let change = if arguments.smtlib {
        let (script, route) = explainer.smtlib(test)?;
        let change = change(test, &route);
        let cut = route.is_cut_short.then(|| report::CUT_SHORT.to_owned());
        (change.iter().chain(&cut))
            .for_each(|remark| terminal::note(&format!("warning: {remark}")));
        terminal::print_bytes(script.trim_end().as_bytes());
        change
    } else {
        let detail = Detail {
            exact: arguments.exact,
            every_line: arguments.every_line,
        };
        let account = explainer.explain(test, detail)?;
        terminal::print(&report::describe(test, &account));
        account.change
    };
    Ok(change.map_or(Status::Clean, |_| Status::Findings))
}
