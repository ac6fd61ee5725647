//! What a run explores, in a form that holds from any working folder.

use crate::arguments::Explore;
use crate::heap_check::HeapCheck;
use crate::interp;
use crate::outside::Outside;
use anyhow::{Context, Result, ensure};
use chef_engine::outside::served::MODE_VARIABLE;
use chef_engine::{Launch, Stdio};
use chef_setup::{Command, Descriptor, Interpreter};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged, expecting = "it names no script and no binary")]
pub enum Target {
    Script {
        interp: String,
        script: PathBuf,
        module_paths: Vec<PathBuf>,
        /// Of a fuzzing harness's input.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        max_size: Option<u32>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        outside: Option<Outside>,
    },
    Binary {
        /// Always null, so that every summary has the key.
        interp: (),
        binary: PathBuf,
        /// Empty if there are outside inputs, which then have the arguments.
        args: Vec<String>,
        #[serde(default)]
        heap_check: HeapCheck,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        outside: Option<Outside>,
    },
}

impl Target {
    /// One for each build of a portfolio. Checks all that can be checked before anything is built.
    pub fn all_of(arguments: &Explore) -> Result<Vec<Target>> {
        let is_script = arguments.script.is_some();
        let outside = arguments.outside.gather(&arguments.args, is_script)?;
        let args = if outside.is_some() {
            &[]
        } else {
            &arguments.args[..]
        };
        ensure!(
            args.is_empty() || !is_script,
            "a script takes arguments after `--` only with --auto or a --sym-* flag; \
             give an Atheris harness its corpus with --seeds, and its -max_len with --max-size"
        );
        let args = args.iter().map(|word| word.to_str().map(String::from));
        let args = (args.collect::<Option<_>>()).context("an argument is not UTF-8")?;
        let targets = match (&arguments.interp, &arguments.script, &arguments.binary) {
            (Some(interp), Some(script), None) => {
                let target = |build: Descriptor| Target::Script {
                    interp: build.reference().to_owned(),
                    script: script.clone(),
                    module_paths: arguments.module_paths.clone(),
                    max_size: arguments.subject.max_size,
                    outside: outside.clone(),
                };
                portfolio(interp)?.into_iter().map(target).collect()
            }
            (None, None, Some(binary)) => vec![Target::Binary {
                interp: (),
                binary: binary.clone(),
                args,
                heap_check: HeapCheck::choose(arguments.heap_check, binary, outside.is_none())?,
                outside,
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

    pub fn outside(&self) -> Option<&Outside> {
        let (Target::Script { outside, .. } | Target::Binary { outside, .. }) = self;
        outside.as_ref()
    }

    pub fn outside_mut(&mut self) -> Option<&mut Outside> {
        let (Target::Script { outside, .. } | Target::Binary { outside, .. }) = self;
        outside.as_mut()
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

    /// What the engine explores. Builds the interpreter if need be.
    pub fn launch(&self) -> Result<Launch> {
        match self {
            Target::Script {
                interp,
                script,
                module_paths,
                ..
            } => {
                let interpreter = interp::build(&Descriptor::find(interp)?)?;
                let command = interpreter.explore_command(script, module_paths);
                self.surround(self.in_mode(command, "explore"), Some(&interpreter))
            }
            Target::Binary {
                binary,
                args,
                heap_check,
                ..
            } => self.surround(heap_check.apply(native(binary, args))?, None),
        }
    }

    /// Builds the vanilla twin if need be. `None` if there is no way to confirm a finding.
    pub fn confirmation(&self) -> Result<Option<Launch>> {
        let mut aligned = self.clone();
        if let Target::Binary { heap_check, .. } = &mut aligned {
            if *heap_check == HeapCheck::End {
                *heap_check = HeapCheck::Aligned;
            }
            return aligned.launch().map(Some);
        }
        let Target::Script {
            interp,
            script,
            module_paths,
            ..
        } = self
        else {
            return Ok(None);
        };
        let twin = interp::build(&Descriptor::find(interp)?.vanilla()?)?;
        let command = twin.confirm_command(script, module_paths);
        let launch = |command| self.surround(self.in_mode(command, "recorded"), Some(&twin));
        command.map(launch).transpose()
    }

    /// Tells the test library if it is to run the script as a program, and a harness's bound.
    pub fn in_mode(&self, mut command: Command, mode: &str) -> Command {
        let variable = self.outside().map(|_| (MODE_VARIABLE.into(), mode.into()));
        command.env.extend(variable);
        if let Target::Script {
            max_size: Some(size),
            ..
        } = self
        {
            command
                .env
                .push(("CHEF_MAX_SIZE".into(), size.to_string().into()));
        }
        command
    }

    /// Installed packages, whose files are no inputs of a program.
    fn site_folders(&self) -> impl Iterator<Item = &Path> {
        let folders = match self {
            Target::Script { module_paths, .. } => &module_paths[..],
            Target::Binary { .. } => &[],
        };
        let folders = folders.iter().map(PathBuf::as_path);
        folders.filter(|folder| crate::environment::is_site_folder(folder))
    }

    fn surround(&self, command: Command, interpreter: Option<&Interpreter>) -> Result<Launch> {
        let mut launch = launch(command, Stdio::Capture)?;
        if let Some(outside) = self.outside() {
            let folders = interpreter.map(|interpreter| {
                let prefix = interpreter.executable().ancestors().nth(2);
                Vec::from_iter(
                    prefix
                        .into_iter()
                        .chain([interpreter.library()])
                        .chain(self.site_folders())
                        .map(Path::to_owned),
                )
            });
            launch.outside = Some(Arc::new(outside.for_engine(folders.as_deref())));
            launch.cwd = outside.folder.clone();
        }
        Ok(launch)
    }
}

/// The environment is empty, so that a run does not depend on the user's.
pub fn native(binary: &Path, args: &[String]) -> Command {
    Command {
        program: binary.to_owned(),
        args: args.iter().map(Into::into).collect(),
        env: Vec::new(),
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
        outside: None,
    })
}
