//! `chef-x86 interp check`: says what an interpreter's build lacks, and how to mend it.
//!
//! It knows no language. A descriptor names a script of *probes*, tests whose names and behaviour
//! are documented, and the points are judged from what exploring them gives.

mod judge;
mod points;
mod probing;
mod sheet;
mod twin;

use crate::status::{EngineFailure, Status};
use crate::{interp, target, terminal};
use anyhow::{Context, Result};
use chef_engine::{Ending, Launch, Options, STACK_BYTES, Stdio};
use chef_setup::{Descriptor, Interpreter};
use points::{BUILDS, DECLARES, LOG_PC, STARTS};
use probing::Prober;
use sheet::Sheet;
use std::path::PathBuf;
use std::sync::mpsc;
use std::time::Duration;
use std::{fs, thread};
use tempfile::TempDir;

/// A probe is short, and start-up may take a hundred times this.
const PATH_INSTRUCTIONS: u64 = 50_000_000;
/// For a guest that never ends where there is no budget of instructions.
const PATIENCE: Duration = Duration::from_secs(600);
/// What the dynamic loader exits with if a library is missing.
const LOADER_FAILURE: i32 = 127;

/// The probes, or an empty script if the descriptor has none.
struct Script {
    path: PathBuf,
    text: Option<String>,
    _folder: TempDir,
}

impl Script {
    fn write(descriptor: &Descriptor) -> Result<Script> {
        let folder =
            TempDir::with_prefix("chef-check-").context("cannot create a scratch folder")?;
        let probes = descriptor.probes();
        let (name, content) = probes.unwrap_or(("empty".as_ref(), b""));
        let path = folder.path().join(name);
        fs::write(&path, content).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Script {
            path,
            text: probes.map(|_| String::from_utf8_lossy(content).into_owned()),
            _folder: folder,
        })
    }

    /// Each `file:line` that holds `marker`. There is one at least.
    fn places_of(&self, marker: &str) -> Result<Vec<String>, String> {
        let file = self.path.file_name().unwrap_or_default().display();
        let lines = (1..).zip(self.text.iter().flat_map(|text| text.lines()));
        let marked = lines.filter(|(_, line)| line.contains(marker));
        let places = Vec::from_iter(marked.map(|(number, _)| format!("{file}:{number}")));
        match places.is_empty() {
            true => Err(format!("no line of {file} is marked `{marker}`")),
            false => Ok(places),
        }
    }
}

pub fn run(name: &str) -> Result<Status> {
    let descriptor = Descriptor::find(name)?;
    let script = Script::write(&descriptor)?;
    let mut sheet = Sheet::new(descriptor.name());
    match interp::build(&descriptor) {
        Err(error) => sheet.stop(&BUILDS, format!("{error:#}")),
        Ok(interpreter) => {
            sheet.mark(&BUILDS, Ok(interpreter.executable().display().to_string()));
            let twin = twin::Twin::build(&descriptor);
            let options = Options {
                profile: true,
                path_instructions: PATH_INSTRUCTIONS,
                ..Options::new(chef_setup::z3_library(&mut terminal::setup_progress)?)
            };
            sheet = in_engine_thread(move || {
                examine(&mut sheet, &interpreter, &twin, &script, &options).map(|()| sheet)
            })?;
        }
    }
    terminal::print(&sheet.to_string());
    Ok(sheet.status())
}

fn in_engine_thread(work: impl FnOnce() -> Result<Sheet> + Send + 'static) -> Result<Sheet> {
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(move || sender.send(work()).is_ok())
        .context("cannot start a thread")?;
    receiver.recv_timeout(PATIENCE).map_err(|error| {
        EngineFailure(match error {
            mpsc::RecvTimeoutError::Timeout => {
                format!("the interpreter is still running after {PATIENCE:?}")
            }
            _ => "the engine failed; this is a bug in chef-x86".into(),
        })
    })?
}

fn examine(
    sheet: &mut Sheet,
    interpreter: &Interpreter,
    twin: &Result<twin::Twin>,
    script: &Script,
    options: &Options,
) -> Result<()> {
    let command = interpreter.explore_command(&script.path, &[]);
    let launch = target::launch(command, Stdio::Capture)?;
    terminal::live_line("starting the interpreter");
    if script.text.is_none() {
        if run_concretely(sheet, &launch) {
            sheet.lack_probes();
        }
        return Ok(());
    }
    let mut prober = match Prober::boot(&launch, options) {
        Ok(prober) => prober,
        Err(error) => {
            if run_concretely(sheet, &launch) {
                sheet.stop(&DECLARES, error.to_string());
            }
            return Ok(());
        }
    };
    sheet.mark(&STARTS, Ok("it loads the probes".into()));
    if !prober.declares_probes() {
        if run_concretely(sheet, &launch) {
            sheet.stop(&DECLARES, prober.describe_tests());
        }
        return Ok(());
    }
    if judge::all(sheet, &mut prober, script) {
        twin::judge(sheet, twin, script, &prober.into_tests(), options);
    }
    Ok(())
}

/// Marks the points that need no probe. Returns whether the interpreter starts.
fn run_concretely(sheet: &mut Sheet, launch: &Launch) -> bool {
    let execution = match chef_engine::execute(launch, true) {
        Ok(execution) => execution,
        Err(error) => {
            sheet.stop(&STARTS, error.to_string());
            return false;
        }
    };
    let (starts, mut ending) = match &execution.ending {
        Ending::Exited(status) => (
            *status != LOADER_FAILURE,
            format!("it exits with status {status}"),
        ),
        Ending::Killed { name, message, .. } => (false, format!("it dies of {name}: {message}")),
        Ending::Deadlock => (false, "all its threads wait for ever".to_owned()),
    };
    if execution.ending != Ending::Exited(0)
        && let Some(last_words) = execution.output.trim_end().lines().next_back()
    {
        ending += &format!(", after writing: {last_words}");
    }
    if !starts {
        sheet.stop(&STARTS, ending);
        return false;
    }
    sheet.mark(&STARTS, Ok(ending));
    sheet.mark(&LOG_PC, judge::log_pc(execution.has_logged_pc));
    true
}
