//! What a run explores, in a form that holds from any working folder.

use crate::arguments::Explore;
use crate::interp;
use anyhow::{Context, Result, ensure};
use chef_engine::{Launch, Stdio};
use chef_setup::{Command, Descriptor};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged, expecting = "it names no script and no binary")]
pub enum Target {
    Script {
        interp: String,
        script: PathBuf,
        module_paths: Vec<PathBuf>,
    },
    Binary {
        /// Always null, so that every summary has the key.
        interp: (),
        binary: PathBuf,
        args: Vec<String>,
    },
}

impl Target {
    /// One for each build of a portfolio. Checks all that can be checked before anything is built.
    pub fn all_of(arguments: &Explore) -> Result<Vec<Target>> {
        let targets = match (&arguments.interp, &arguments.script, &arguments.binary) {
            (Some(interp), Some(script), None) => {
                let target = |build: Descriptor| Target::Script {
                    interp: build.reference().to_owned(),
                    script: script.clone(),
                    module_paths: arguments.module_paths.clone(),
                };
                portfolio(interp)?.into_iter().map(target).collect()
            }
            (None, None, Some(binary)) => vec![Target::Binary {
                interp: (),
                binary: binary.clone(),
                args: arguments.args.clone(),
            }],
            _ => unreachable!("the grammar allows nothing else"),
        };
        let located = |target: Target| target.located(Path::new(""));
        targets.into_iter().map(located).collect()
    }

    pub fn interp(&self) -> Option<&str> {
        match self {
            Target::Script { interp, .. } => Some(interp),
            Target::Binary { .. } => None,
        }
    }

    /// Makes each path absolute, starting from `base`, and checks that it leads somewhere.
    pub fn located(mut self, base: &Path) -> Result<Target> {
        let locate = |path: &mut PathBuf, what: &str| {
            let given = base.join(&path);
            let context = || format!("cannot read the {what} {}", given.display());
            given.metadata().with_context(context)?;
            *path = std::path::absolute(&given).with_context(context)?;
            ensure!(
                path.to_str().is_some(),
                "the path {} is not UTF-8, so a run folder cannot hold it",
                path.display()
            );
            Ok(())
        };
        match &mut self {
            Target::Script {
                script,
                module_paths,
                ..
            } => {
                locate(script, "script")?;
                ensure!(
                    script.is_file(),
                    "the script {} is not a file",
                    script.display()
                );
                for path in module_paths {
                    locate(path, "module path")?;
                }
            }
            Target::Binary { binary, .. } => locate(binary, "program")?,
        }
        Ok(self)
    }

    /// The script's or the program's name.
    pub fn stem(&self) -> String {
        let (Target::Script { script: file, .. } | Target::Binary { binary: file, .. }) = self;
        let stem = file.file_stem().unwrap_or_default();
        stem.to_string_lossy().into_owned()
    }

    /// Builds the interpreter if need be.
    pub fn explore_command(&self) -> Result<Command> {
        Ok(match self {
            Target::Script {
                interp,
                script,
                module_paths,
            } => interp::build(&Descriptor::find(interp)?)?.explore_command(script, module_paths),
            // The environment is empty, so that a run does not depend on the user's.
            Target::Binary { binary, args, .. } => Command {
                program: binary.clone(),
                args: args.iter().map(Into::into).collect(),
                env: Vec::new(),
            },
        })
    }

    /// Builds the vanilla twin if need be. `None` if there is no way to confirm a finding.
    pub fn confirm_command(&self) -> Result<Option<Command>> {
        let Target::Script {
            interp,
            script,
            module_paths,
        } = self
        else {
            return Ok(None);
        };
        let twin = interp::build(&Descriptor::find(interp)?.vanilla()?)?;
        Ok(twin.confirm_command(script, module_paths))
    }
}

/// The builds that `--interp` names. A file's name may hold a comma.
fn portfolio(names: &str) -> Result<Vec<Descriptor>> {
    if !names.contains(',') || Path::new(names).is_file() {
        return Ok(vec![Descriptor::find(names)?]);
    }
    let mut builds: Vec<Descriptor> = Vec::new();
    for name in names.split(',').map(str::trim) {
        ensure!(!name.is_empty(), "--interp {names} has an empty name");
        let build = Descriptor::find(name)?;
        let is_new = (builds.iter()).all(|other| other.reference() != build.reference());
        ensure!(is_new, "--interp names {name} twice");
        if let Some(first) = builds.first() {
            let (ours, theirs) = (build.vanilla()?, first.vanilla()?);
            ensure!(
                ours.reference() == theirs.reference(),
                "the builds of a portfolio must replay on one interpreter, \
                 but {} replays on {} and {name} on {}",
                first.name(),
                theirs.name(),
                ours.name()
            );
        }
        builds.push(build);
    }
    Ok(builds)
}

/// The command, to run in the engine from the current folder.
pub fn launch(command: Command, stdio: Stdio) -> Result<Launch> {
    Ok(Launch {
        program: command.program,
        args: command.args,
        env: command.env,
        cwd: std::env::current_dir().context("cannot find the current folder")?,
        stdio,
        host: Default::default(),
    })
}
