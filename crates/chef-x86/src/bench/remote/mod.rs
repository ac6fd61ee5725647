//! Cells on a cluster. A cell replays its tests natively, so a node gets whole folders, and not just
//! what a guest reads.

mod libraries;
mod node;
mod tree;

pub use node::serve;

use super::errand::Errand;
use super::results::CellResult;
use crate::cluster::{Cluster, Reply, Work};
use crate::interrupt::Interrupt;
use crate::terminal;
use anyhow::{Context, Result};
use chef_setup::{Descriptor, Portable};
use flate2::read::GzDecoder;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tree::Tree;

/// What a node needs besides the errand, with the driver's paths.
#[derive(Clone, Serialize, Deserialize)]
struct Cargo {
    /// The interpreter, and its twin.
    builds: [Portable; 2],
    /// Folders, each with the hash of its archive.
    trees: Vec<(PathBuf, String)>,
    /// The hash of an archive of the shared libraries that those need.
    libraries: String,
    working_folder: PathBuf,
}

pub struct Shipment {
    cluster: Arc<Cluster>,
    cargo: Cargo,
}

/// Hands Ray each folder once.
pub struct Packer {
    cluster: Arc<Cluster>,
    out: PathBuf,
    /// By folder: its hash, and the shared libraries that its programs need.
    packed: HashMap<PathBuf, (String, BTreeSet<PathBuf>)>,
    libraries: HashMap<BTreeSet<PathBuf>, String>,
}

impl Packer {
    /// `out` is the bench's own folder, which never travels.
    pub fn new(cluster: Arc<Cluster>, out: &Path) -> Packer {
        Packer {
            cluster,
            out: out.canonicalize().unwrap_or(out.into()),
            packed: HashMap::new(),
            libraries: HashMap::new(),
        }
    }

    pub fn shipment(&mut self, errand: &Errand) -> Result<Shipment> {
        let build = Descriptor::find(&errand.interp)?;
        let (twin, progress) = (build.vanilla()?, &mut terminal::setup_progress);
        let builds = [
            build.portable(false, progress)?,
            twin.portable(!errand.files.is_empty(), progress)?,
        ];
        let own = |it: &Portable| {
            [
                it.prefix.clone(),
                Some(it.library.clone()),
                it.coverage_tool.clone(),
            ]
        };
        let built = builds.iter().flat_map(own).flatten().map(|it| (it, None));
        let given = errand.script.parent().into_iter().map(Path::to_owned);
        let given = given.chain(errand.module_paths.iter().cloned());
        let (mut trees, mut libraries) = (Vec::new(), BTreeSet::new());
        for (folder, out) in built.chain(given.map(|it| (it, Some(&self.out)))) {
            let folder = tree::plain(&folder);
            // An inner folder travels with the outer one.
            let is_inner = |(outer, _): &(PathBuf, _)| out.is_some() && Tree::holds(outer, &folder);
            if trees.iter().any(is_inner) {
                continue;
            }
            if !self.packed.contains_key(&folder) {
                let tree = Tree::of(&folder, out.map(PathBuf::as_path))
                    .with_context(|| format!("cannot send {} to the cluster", folder.display()))?;
                let needs = libraries::needed_by(&tree.programs, &folder)?;
                let hash = self.cluster.put(&tree.into_archive()?);
                self.packed.insert(folder.clone(), (hash, needs));
            }
            let (hash, needs) = &self.packed[&folder];
            libraries.extend(needs.iter().cloned());
            trees.push((folder, hash.clone()));
        }
        if !self.libraries.contains_key(&libraries) {
            let hash = self.cluster.put(&Tree::flat(&libraries)?.into_archive()?);
            self.libraries.insert(libraries.clone(), hash);
        }
        let cargo = Cargo {
            builds,
            trees,
            libraries: self.libraries[&libraries].clone(),
            working_folder: std::env::current_dir()?,
        };
        let cluster = self.cluster.clone();
        Ok(Shipment { cluster, cargo })
    }
}

impl Shipment {
    /// Has a node explore and replay the cell, and fills `folder` with what that leaves.
    pub fn run(&self, errand: &Errand, folder: &Path, interrupt: &Interrupt) -> Result<CellResult> {
        let trees = self.cargo.trees.iter().map(|(_, hash)| hash);
        let needs = Vec::from_iter(trees.chain([&self.cargo.libraries]).cloned());
        let request = serde_json::to_vec(&(errand, &self.cargo))?;
        let may_wait = || !interrupt.has_come();
        let failure = match self.cluster.ask(Work::Cell, &needs, &request, may_wait)? {
            Reply::Done(archive) => {
                let mut archive = tar::Archive::new(GzDecoder::new(&archive[..]));
                let unpacked = archive.unpack(folder).map_err(Into::into);
                return (unpacked.and_then(|()| CellResult::read(folder)))
                    .with_context(|| format!("cannot write {}", folder.display()));
            }
            Reply::Failed { cause, .. } => cause,
            Reply::Abandoned => "interrupted".into(),
        };
        Ok(CellResult {
            failure: Some(failure),
            ..errand.blank_result()
        })
    }
}
