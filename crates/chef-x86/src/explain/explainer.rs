//! Runs recorded tests again in the engine, any number from one start-up.

use super::report::{self, Account};
use super::sources::{self, Sources};
use crate::run_folder::{Outcome, Record, RecordedRun};
use crate::target::Target;
use crate::terminal;
use anyhow::{Context, Result, anyhow};
use chef_engine::inquiry::Route;
use chef_engine::{Explorer, Launch, Misfit, Options, Strategy};
use chef_explain::Settings;

/// Expressions are never freed, so past this many the guest starts again.
const MOST_EXPRESSIONS: usize = 4_000_000;

/// What an [`Explainer`] is made from. Unlike one, it can be sent to another thread.
#[derive(Clone)]
pub struct Setup {
    launch: Launch,
    pub options: Options,
    pub sources: Sources,
}

impl Setup {
    /// `finder` is the build of a portfolio that found the tests. Builds it if need be.
    pub fn new(run: &RecordedRun, finder: Option<&String>) -> Result<Setup> {
        let mut target = run.target.clone();
        if let (Target::Script { interp, .. }, Some(finder)) = (&mut target, finder) {
            interp.clone_from(finder);
        }
        let launch = target.launch()?;
        let defaults = Options::new(chef_setup::z3_library(&mut terminal::setup_progress)?);
        let options = Options {
            test: run.search.test.clone(),
            path_instructions: (run.search.path_instructions).unwrap_or(defaults.path_instructions),
            strategy: Strategy::Dfs,
            checkpoint_interval: u64::MAX,
            ..defaults
        };
        Ok(Setup {
            sources: Sources::new(&target, &launch.program),
            launch,
            options,
        })
    }
}

#[derive(Clone, Copy, Default)]
pub struct Detail {
    pub exact: bool,
    pub every_line: bool,
}

/// Needs a thread with [`chef_engine::STACK_BYTES`].
pub struct Explainer {
    setup: Setup,
    /// `None` after an error, which may have left it in any state.
    explorer: Option<Explorer>,
}

impl Explainer {
    pub fn boot(setup: Setup) -> Result<Explainer> {
        let explorer = Some(Explorer::boot(&setup.launch, &setup.options)?);
        Ok(Explainer { setup, explorer })
    }

    /// The test's route, and the HLPC or the address of each of its positions.
    pub fn route(&mut self, test: &Record) -> Result<(Route, Vec<u64>)> {
        let (mut explorer, number) = self.take_explorer(test)?;
        let route = explorer.route(number, &test.inputs.0)?;
        self.explorer = Some(explorer);
        route.map_err(|misfit| cannot_run(test, &misfit))
    }

    pub fn explain(&mut self, test: &Record, detail: Detail) -> Result<Account> {
        let (explorer, number) = self.take_explorer(test)?;
        let inquired = explorer.inquire(number, &test.inputs.0)?;
        let (mut route, mut pool, mut inquiry) = inquired.map_err(|it| cannot_run(test, &it))?;
        let lines = Vec::from_iter(route.lines.iter().map(|it| self.setup.sources.read(it)));
        // The path begins at the first input, in the middle of the user's line that asked for it.
        if let Some(&line) = (route.under_way.iter()).find(|&&it| !lines[it as usize].is_library) {
            route.line_at[0] = line;
        }
        route.lines.iter_mut().for_each(sources::shorten);
        let settings = Settings {
            is_exact: detail.exact,
            shows_every_line: detail.every_line,
            z3_library: self.setup.options.z3_library.clone(),
        };
        let explained = chef_explain::explain(&route, &mut pool, &mut inquiry, &lines, &settings)?;
        self.explorer = Some(inquiry.end(pool));
        let change = change(test, &route);
        Ok(report::account(change, &route, &lines, &explained))
    }

    /// The exact path condition, and the route that it is of.
    pub fn smtlib(mut self, test: &Record) -> Result<(String, Route)> {
        let (explorer, number) = self.take_explorer(test)?;
        let inquired = explorer.inquire(number, &test.inputs.0)?;
        let (route, pool, _) = inquired.map_err(|misfit| cannot_run(test, &misfit))?;
        let script = chef_explain::smtlib(&route, pool, self.setup.options.z3_library)?;
        Ok((script, route))
    }

    /// With the number that the explorer has for the test.
    fn take_explorer(&mut self, test: &Record) -> Result<(Explorer, usize)> {
        (self.explorer).take_if(|explorer| explorer.expressions() > MOST_EXPRESSIONS);
        if self.explorer.is_none() {
            self.explorer = Some(Explorer::boot(&self.setup.launch, &self.setup.options)?);
        }
        let mut names = self.explorer.iter().flat_map(Explorer::test_names);
        let number = names.position(|name| name == test.test);
        drop(names);
        let number = number.with_context(|| format!("there is no test named `{}`", test.test))?;
        Ok((self.explorer.take().expect("it has booted"), number))
    }
}

fn cannot_run(test: &Record, misfit: &Misfit) -> anyhow::Error {
    let id = test.id;
    anyhow!("test {id} cannot be run again: {misfit}; has the program changed?")
}

/// How the test's run differs from its record, if it does.
pub fn change(test: &Record, route: &Route) -> Option<String> {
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
