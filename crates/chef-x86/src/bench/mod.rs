//! `chef-x86 bench`: runs a portfolio's cells, one exploration each, and reports on them.

mod cell;
mod child;
mod errand;
mod measure;
mod plan;
mod portfolio;
mod prepare;
pub mod remote;
mod report;
mod results;
mod schedule;
mod validate;

use crate::arguments::Bench;
use crate::status::Status;
use crate::terminal;
use anyhow::{Context, Result, ensure};
use plan::Plan;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

pub fn run(arguments: &Bench) -> Result<Status> {
    let file = &arguments.portfolio;
    let portfolio = portfolio::read(file)?;
    let out = arguments.out.clone().unwrap_or_else(|| {
        let name = file.file_stem().unwrap_or_default().display();
        PathBuf::from(format!("chef-out/bench-{name}"))
    });
    let plan = Plan::new(&portfolio, &std::path::absolute(&out)?)?;
    if arguments.report_only {
        ensure!(out.is_dir(), "{} holds no results", out.display());
    } else {
        let _lock = lock(&out)?;
        let prepared = prepare::prepare(&plan)?;
        schedule::run(&plan, &prepared, arguments, &out)?;
    }
    let is_complete = report::write(&plan, &out)?;
    terminal::print(&format!("Report: {}", out.join(report::PAGE).display()));
    Ok(match is_complete {
        true => Status::Clean,
        false => Status::Findings,
    })
}

fn lock(out: &Path) -> Result<File> {
    let file = fs::create_dir_all(out).and_then(|()| File::create(out.join(".lock")));
    let file = file.with_context(|| format!("cannot write in {}", out.display()))?;
    ensure!(
        !matches!(file.try_lock(), Err(TryLockError::WouldBlock)),
        "another bench is running in {}; --report-only shows what it has so far",
        out.display()
    );
    Ok(file)
}

/// Replaces a file in one step, so that a reader never sees half of it.
fn replace(file: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let draft = file.with_added_extension(std::process::id().to_string());
    let written = fs::write(&draft, content).and_then(|()| fs::rename(&draft, file));
    (written.inspect_err(|_| drop(fs::remove_file(&draft))))
        .with_context(|| format!("cannot write {}", file.display()))
}
