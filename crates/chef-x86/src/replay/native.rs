//! Runs tests on the host, in the way that their run's target needs.

use super::coverage::Measurement;
use super::output::Output;
use super::{Replay, Replayed, Session, script, tracer};
use crate::interp;
use crate::run_folder::Record;
use crate::target::{self, Target};
use anyhow::{Result, ensure};
use chef_setup::Descriptor;

pub struct Batch {
    pub results: Vec<Replayed>,
    /// As in "on python-vanilla".
    pub place: String,
    /// What `--coverage` has measured, in words.
    pub coverage: Option<String>,
}

/// With an `output`, the tests write there, and tell more of how they ended.
pub fn run(
    arguments: &Replay,
    target: &Target,
    tests: &[Record],
    output: Option<&Output>,
) -> Result<Batch> {
    let begin = || {
        let session = Session::begin(tests, arguments.timeout)?.around(target);
        anyhow::Ok(Session { output, ..session })
    };
    let mut coverage = None;
    let (results, place) = match target {
        Target::Script {
            interp,
            script,
            module_paths,
            ..
        } => {
            let twin = Descriptor::find(interp)?.vanilla()?;
            let measurement = (arguments.coverage)
                .then(|| Measurement::prepare(&twin, &arguments.folder))
                .transpose()?;
            let interpreter = match &measurement {
                Some(measurement) => measurement.interpreter.clone(),
                None => interp::build(&twin)?,
            };
            let session = begin()?;
            let timeout = arguments.timeout.as_secs_f64();
            let results = script::replay(&session, arguments.jobs.into(), &|tests, results| {
                let command =
                    interpreter.replay_command(script, module_paths, tests, results, timeout);
                target.in_mode(command, "recorded")
            })?;
            coverage = measurement
                .map(Measurement::keep)
                .transpose()?
                .map(|it| it.to_string());
            (results, format!("on {}", twin.name()))
        }
        Target::Binary {
            binary,
            args,
            heap_check,
            ..
        } => {
            ensure!(
                !arguments.coverage,
                "--coverage measures the lines of a script, and this run explored a --binary"
            );
            let command = heap_check.apply(target::native(binary, args))?;
            let session = begin()?;
            let results = tracer::replay(&session, &command)?;
            (results, "natively".to_owned())
        }
    };

    Ok(Batch {
        results,
        place,
        coverage,
    })
}
