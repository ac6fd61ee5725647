//! `resume.json`: what a run depends on besides the options in its summary.

use super::files::Seen;
use super::name::Name;
use crate::explore::Plan;
use crate::target::Target;
use crate::terminal::escape;
use anyhow::{Context, Result, bail, ensure};
use chef_engine::Launch;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

pub const WORLD: &str = "resume.json";
const FORMAT: u32 = 1;
/// Another may give a path another hash, and so a second test.
const VERSION: &str = env!("CARGO_PKG_VERSION");
const MOST_NAMED_CHANGES: usize = 10;

#[derive(Serialize, Deserialize)]
pub struct World {
    format: u32,
    version: String,
    pub confirms: bool,
    pub shrinks: bool,
    pub max_memory: Option<usize>,
    seeds: Vec<Name>,
    pub seed_count: u64,
    working_folder: Name,
    /// As the guest was given it.
    script: Option<PathBuf>,
    /// By build: its program, arguments and variables, whose paths hold the hash of its recipe.
    commands: Vec<Vec<Name>>,
    /// See [`Outside::samples`](crate::outside::Outside::samples).
    samples: BTreeMap<String, Name>,
    pub(super) seen: Seen,
}

#[derive(Deserialize)]
struct Head {
    format: u32,
}

fn script_of(target: &Target) -> Option<&PathBuf> {
    match target {
        Target::Script { script, .. } => Some(script),
        Target::Binary { .. } => None,
    }
}

/// The script is left out, since it moves with a run folder that holds it.
fn command(launch: &Launch, target: &Target) -> Vec<Name> {
    let script = script_of(target).and_then(|script| script.to_str());
    let variables = (launch.env.iter()).map(|(name, value)| [&**name, value].join("=".as_ref()));
    let words = launch.args.iter().cloned().chain(variables);
    let word = |word| match (Name::of(word), script) {
        (Name::Text(text), Some(script)) => Name::Text(text.replace(script, "{script}")),
        (word, _) => word,
    };
    let program = [Name::of(&launch.program)];
    program.into_iter().chain(words.map(word)).collect()
}

impl World {
    pub fn new(plan: &Plan, launches: &[Launch], run_folder: &Path) -> World {
        let (target, mut seen) = (&plan.targets[0], Seen::default());
        seen.settle_in(run_folder);
        let absolute = |folder: &PathBuf| std::path::absolute(folder).ok().map(Name::of);
        let samples = target.outside().into_iter().flat_map(|it| it.samples());
        World {
            format: FORMAT,
            version: VERSION.into(),
            confirms: plan.confirms,
            shrinks: plan.shrinks,
            max_memory: plan.limits.max_memory,
            seeds: plan.seed_folders.iter().filter_map(absolute).collect(),
            seed_count: plan.seeds.len() as u64,
            working_folder: Name::of(&launches[0].cwd),
            script: script_of(target).cloned(),
            commands: launches.iter().map(|it| command(it, target)).collect(),
            samples: (samples.map(|(name, bytes)| (name, Name::of_bytes(&bytes)))).collect(),
            seen,
        }
    }

    pub fn read(run_folder: &Path) -> Result<World> {
        let bytes = match std::fs::read(run_folder.join(WORLD)) {
            Err(error) if error.kind() == ErrorKind::NotFound => bail!(
                "it has no {WORLD}, so nothing shows that the program is still the same; \
                 start a new run with `--seeds` and this folder"
            ),
            bytes => bytes,
        };
        let parse = || -> Result<World> {
            let bytes = bytes?;
            let Head { format } = serde_json::from_slice(&bytes)?;
            ensure!(
                format == FORMAT,
                "its format is {format}, and this version reads format {FORMAT}"
            );
            Ok(serde_json::from_slice(&bytes)?)
        };
        let mut world = parse().with_context(|| format!("cannot read {WORLD}"))?;
        world.seen.settle_in(run_folder);
        Ok(world)
    }

    pub fn seed_folders(&self) -> Vec<PathBuf> {
        self.seeds.iter().map(|name| name.path().into()).collect()
    }

    /// Gives a target from the summary what the run's own had.
    pub fn revive(&self, target: &mut Target) {
        if let (Target::Script { script, .. }, Some(given)) = (&mut *target, &self.script)
            && given.canonicalize().ok() == script.canonicalize().ok()
        {
            script.clone_from(given);
        }
        if let Some(outside) = target.outside_mut() {
            let samples = self.samples.iter();
            outside.take_samples(samples.map(|(name, it)| (name.clone(), it.bytes().to_vec())));
        }
    }

    /// Fails, naming what has changed, unless the guest is the one that the run has explored.
    pub fn check(&mut self, launches: &[Launch], targets: &[Target], folder: &Path) -> Result<()> {
        let mut changes = Vec::new();
        if self.version != VERSION {
            changes.push(format!(
                "chef-x86 was version {}, and is {VERSION}",
                self.version
            ));
        }
        for ((launch, target), was) in launches.iter().zip(targets).zip(&self.commands) {
            let now = command(launch, target);
            let differ = |these: &[Name], those: &[Name]| {
                let own = these.iter().find(|word| !those.contains(word));
                own.map_or("nothing".into(), |it| it.path().display().to_string())
            };
            if now != *was {
                let build = target.interp().unwrap_or("the heap check");
                let (old, new) = (differ(was, &now), differ(&now, was));
                changes.push(format!(
                    "the build of {build} has changed or moved, from {old} to {new}"
                ));
            }
        }
        // Another build has other files, which would only bury the cause.
        if changes.is_empty() {
            changes = self.seen.changes();
        }
        let more = changes.len().saturating_sub(MOST_NAMED_CHANGES);
        changes.truncate(MOST_NAMED_CHANGES);
        changes.extend((more > 0).then(|| format!("and {more} more")));
        let lines = Vec::from_iter(changes.iter().map(|change| escape(change)));
        ensure!(
            lines.is_empty(),
            "cannot resume {0}, since its tests may no longer hold:\n  {1}\n\
             Undo that, or start a new run from its inputs with `--seeds {0}`.",
            folder.display(),
            lines.join("\n  ")
        );
        Ok(())
    }

    /// Puts a guest in the run's surroundings.
    pub fn surround(&self, launch: &mut Launch) {
        if self.working_folder.path().is_dir() {
            launch.cwd = self.working_folder.path().into();
        }
        self.seen.restore(&launch.host);
    }
}
