//! Builds and downloads all that the cells need, so that none of it competes with a timed run.

use super::plan::{Cell, Plan, digest};
use super::portfolio::Target;
use crate::{interp, terminal};
use anyhow::{Context, Result, ensure};
use chef_setup::{Cache, Descriptor};
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::PathBuf;

/// What a cell's command line needs beyond the portfolio.
pub struct Prepared {
    pub interp: String,
    pub executable_sha256: String,
    pub module_paths: Vec<PathBuf>,
}

/// One for each of the plan's cells.
pub fn prepare(plan: &Plan) -> Result<Vec<Prepared>> {
    let about = |cell: &Cell| format!("target {}", cell.target.name);
    // A mistyped name should not wait for the builds before it.
    let find = |cell| descriptor(cell).with_context(|| about(cell));
    let descriptors = plan.cells.iter().map(find).collect::<Result<Vec<_>>>()?;
    let install = |cell: &Cell| module_paths(cell.target).with_context(|| about(cell));
    let paths = plan.cells.iter().map(install).collect::<Result<Vec<_>>>()?;
    chef_setup::z3_library(&mut terminal::setup_progress)?;

    let (mut digests, mut prepared) = (HashMap::new(), Vec::new());
    for ((cell, descriptor), module_paths) in plan.cells.iter().zip(&descriptors).zip(paths) {
        if !cell.target.files.is_empty() {
            prepare_coverage(&descriptor.vanilla()?).with_context(|| about(cell))?;
        }
        let interp = descriptor.reference().to_owned();
        let executable_sha256 = match digests.entry(interp.clone()) {
            Entry::Occupied(known) => String::clone(known.get()),
            Entry::Vacant(new) => {
                interp::build(&descriptor.vanilla()?)?;
                let digest = digest(interp::build(descriptor)?.executable())?;
                new.insert(digest).clone()
            }
        };
        prepared.push(Prepared {
            interp,
            executable_sha256,
            module_paths,
        });
    }
    Ok(prepared)
}

fn descriptor(cell: &Cell) -> Result<Descriptor> {
    let name = cell.target.interp(&cell.configuration.build);
    Ok(Descriptor::find_from(&name, &cell.target.folder)?)
}

fn prepare_coverage(twin: &Descriptor) -> Result<()> {
    ensure!(
        twin.measures_coverage(),
        "it has `files`, but {} has no `run.coverage` to measure them",
        twin.name()
    );
    twin.install_coverage_tool(&mut terminal::setup_progress)?;
    Ok(())
}

fn module_paths(target: &Target) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::from_iter(target.path.iter().map(|path| target.folder.join(path)));
    for package in &target.packages {
        let mut source = package.source.clone();
        source.path = source.path.map(|path| target.folder.join(path));
        let tree = source.install(&Cache::from_env()?, &mut terminal::setup_progress)?;
        paths.extend(package.path.iter().map(|path| tree.join(path)));
    }
    for path in &paths {
        ensure!(
            path.exists(),
            "the module path {} does not exist",
            path.display()
        );
    }
    Ok(paths)
}
