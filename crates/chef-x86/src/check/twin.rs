//! The points that concern the vanilla twin: replaying the probes' tests, and confirming one.

use super::Script;
use super::points::{CONFIRM, REPLAY};
use super::sheet::Sheet;
use crate::explore::confirm::{self, Verdict};
use crate::run_folder::Record;
use crate::terminal::{self, counted};
use crate::{interp, replay, target};
use anyhow::{Context, Result, anyhow, bail, ensure};
use chef_engine::{Options, Rerunner, Stdio};
use chef_setup::{Descriptor, Interpreter};

pub struct Twin {
    descriptor: Descriptor,
    interpreter: Interpreter,
    is_itself: bool,
}

impl Twin {
    pub fn build(patched: &Descriptor) -> Result<Twin> {
        let descriptor = patched.vanilla()?;
        Ok(Twin {
            interpreter: interp::build(&descriptor)?,
            is_itself: descriptor.reference() == patched.reference(),
            descriptor,
        })
    }

    fn replay(&self, script: &Script, tests: &[Record]) -> Result<String> {
        let name = self.descriptor.name();
        ensure!(self.descriptor.replays(), "{name} has no `run.replay`");
        let divergences = replay::divergences(&self.interpreter, &script.path, tests)
            .with_context(|| format!("{name} cannot replay"))?;
        let count = counted(tests.len() as u64, "test");
        match divergences.first() {
            Some(first) => bail!(
                "{} of {count} diverge on {name}.\n{first}",
                divergences.len()
            ),
            None if self.is_itself => Ok(format!("{count} on itself, as it names no `vanilla`")),
            None => Ok(format!("{count} on {name}")),
        }
    }

    fn confirm(&self, script: &Script, finding: &Record, options: &Options) -> Result<String> {
        let name = self.descriptor.name();
        let command = (self.interpreter.confirm_command(&script.path, &[]))
            .ok_or_else(|| anyhow!("{name} has no `run.confirm`"))?;
        terminal::live_line("confirming a finding");
        let mut rerunner = Rerunner::boot(&target::launch(command, Stdio::Capture)?, options)?;
        match confirm::judge(&mut rerunner, finding, options.path_instructions) {
            Verdict::Confirmed => Ok(format!("a finding holds on {name}")),
            Verdict::Diverged(other) => bail!("{} becomes {other} on {name}", finding.outcome),
            Verdict::Inconclusive => bail!("the `run.confirm` of {name} gives no result"),
        }
    }
}

pub fn judge(
    sheet: &mut Sheet,
    twin: &Result<Twin>,
    script: &Script,
    tests: &[Record],
    options: &Options,
) {
    let twin = match twin {
        Ok(twin) => twin,
        Err(error) => return sheet.stop(&REPLAY, format!("{error:#}")),
    };
    let explain = |error| format!("{error:#}");
    if let Some(finding) = tests.iter().find(|test| test.finding) {
        let confirmation = twin.confirm(script, finding, options);
        sheet.mark(&CONFIRM, confirmation.map_err(explain));
    }
    sheet.mark(&REPLAY, twin.replay(script, tests).map_err(explain));
}
