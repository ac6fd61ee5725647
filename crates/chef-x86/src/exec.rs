//! `chef-x86 exec`: one concrete run in the engine.

use crate::arguments::Exec;
use crate::run_folder::{FORMAT, Instructions};
use crate::status::{EngineFailure, Status};
use crate::{interp, target, terminal};
use anyhow::{Context, Result};
use chef_engine::{Ending, Statistics, Stdio};
use chef_setup::{Command, Descriptor};
use std::collections::BTreeMap;
use std::path::Path;

pub fn run(arguments: &Exec) -> Result<Status> {
    let command = match (&arguments.interp, &arguments.binary) {
        (Some(name), _) => interp::build(&Descriptor::find(name)?)?.exec_command(&arguments.args),
        (None, binary) => Command {
            program: binary.clone().expect("the grammar requires a guest"),
            args: arguments.args.clone(),
            env: std::env::vars_os().collect(),
        },
    };
    let launch = target::launch(command, Stdio::Inherit)?;
    let execution = chef_engine::execute(&launch, !arguments.no_jit)?;
    if let Some(file) = &arguments.stats {
        write_statistics(file, &execution.statistics)?;
    }
    match execution.ending {
        Ending::Exited(status) => Ok(Status::Guest(status)),
        Ending::Killed {
            signal,
            name,
            message,
        } => {
            // As in a shell, a reader that has left is not worth a remark.
            if signal != libc::SIGPIPE {
                terminal::note(&format!("the program was killed by {name}: {message}"));
            }
            Ok(Status::Guest(128 + signal))
        }
        Ending::Deadlock => {
            let problem = "the program cannot go on: all its threads wait, and nothing wakes them";
            Err(EngineFailure(problem.into()).into())
        }
    }
}

fn write_statistics(file: &Path, statistics: &Statistics) -> Result<()> {
    let narrowed = statistics.narrowed.iter();
    let unsupported: BTreeMap<_, _> = narrowed.map(|((_, call), count)| (call, count)).collect();
    let json = serde_json::json!({
        "format": FORMAT,
        "instructions": Instructions::of(statistics),
        "unsupported_calls": unsupported,
        "denied_calls": statistics.denied,
    });
    std::fs::write(file, format!("{json:#}\n"))
        .with_context(|| format!("cannot write {}", file.display()))
}
