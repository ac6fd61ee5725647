//! A pack's table of contents, and the checks that keep all that it names inside the cache.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::cache::{Cache, RUN_TIME_KINDS};
use crate::descriptor::Descriptor;
use crate::error::SetupError;
use crate::inventory::{Inventory, Item};

pub(super) const NAME: &str = "pack.json";
const FORMAT: u32 = 1;
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Paths are relative to the cache.
#[derive(Serialize, Deserialize)]
pub(super) struct Contents {
    format: u32,
    /// Of the chef-x86 that made it, for messages.
    version: String,
    pub builds: Vec<Build>,
    pub entries: BTreeMap<String, Inventory>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Build {
    pub name: String,
    builtin: bool,
    pub executable: String,
    pub entries: Vec<String>,
}

impl Build {
    pub fn of(descriptor: &Descriptor, cache: &Cache) -> Build {
        let mut entries = vec![descriptor.prefix(cache), descriptor.library_entry(cache)];
        entries.extend(
            descriptor
                .coverage_tool
                .iter()
                .map(|tool| tool.entry(cache)),
        );
        Build {
            name: descriptor.name().to_owned(),
            builtin: descriptor.is_builtin(),
            executable: within(cache, &descriptor.executable_in(cache)),
            entries: entries.iter().map(|entry| within(cache, entry)).collect(),
        }
    }

    /// Entries are named by what they are made from, so other names would never be looked up.
    fn is_stale(&self, cache: &Cache) -> bool {
        let is_ours = |ours: &Descriptor| Build::of(ours, cache) == *self;
        self.builtin && !Descriptor::find(&self.name).is_ok_and(|ours| is_ours(&ours))
    }
}

impl Contents {
    pub fn new() -> Contents {
        Contents {
            format: FORMAT,
            version: VERSION.to_owned(),
            builds: Vec::new(),
            entries: BTreeMap::new(),
        }
    }

    /// Only contents that are safe to unpack, and of use to this program, come back.
    pub fn parse(json: &[u8], cache: &Cache) -> Result<Contents, SetupError> {
        #[derive(Deserialize)]
        struct Head {
            format: u32,
        }
        let damaged = |cause| SetupError::DamagedPack(format!("{NAME}: {cause}"));
        let Head { format } = serde_json::from_slice(json).map_err(damaged)?;
        if format != FORMAT {
            return Err(SetupError::UnfitPack(format!(
                "the pack has format {format}, and this chef-x86 reads only format {FORMAT}"
            )));
        }
        let contents: Contents = serde_json::from_slice(json).map_err(damaged)?;
        for (name, inventory) in &contents.entries {
            check_entry(name, inventory).map_err(|problem| {
                SetupError::UnfitPack(format!("the pack's entry {name:?} is refused: {problem}"))
            })?;
        }
        for build in &contents.builds {
            let name = &build.name;
            let has_executable =
                (contents.items()).any(|(path, _)| path == Path::new(&build.executable));
            let has_entries =
                (build.entries.iter()).all(|entry| contents.entries.contains_key(entry));
            if !has_executable || !has_entries {
                return Err(SetupError::DamagedPack(format!(
                    "it lacks a part of {name}"
                )));
            }
            if build.is_stale(cache) {
                return Err(SetupError::UnfitPack(format!(
                    "the pack's {name} is for another build of chef-x86 (version {}; this is \
                     {VERSION}), with other patches or another test library; make the pack with \
                     the chef-x86 that is to use it",
                    contents.version
                )));
            }
        }
        Ok(contents)
    }

    pub fn build_names(&self) -> Vec<String> {
        self.builds.iter().map(|build| build.name.clone()).collect()
    }

    pub fn items(&self) -> impl Iterator<Item = (PathBuf, &Item)> {
        self.entries.iter().flat_map(|(entry, inventory)| {
            (inventory.0.iter()).map(move |(name, item)| (Path::new(entry).join(name), item))
        })
    }
}

pub(super) fn within(cache: &Cache, path: &Path) -> String {
    let within = path.strip_prefix(cache.root()).unwrap_or(path);
    within.to_string_lossy().into_owned()
}

pub(super) fn check_entry(name: &str, inventory: &Inventory) -> Result<(), String> {
    let is_entry = name.split_once('/').is_some_and(|(kind, name)| {
        RUN_TIME_KINDS.contains(&kind) && is_plain(name) && !name.starts_with('.')
    });
    if !is_entry {
        return Err("that is no place for an entry of the cache".into());
    }
    for (path, item) in &inventory.0 {
        // If every parent is a real folder, nothing is written through a link.
        let parent = path
            .rsplit_once('/')
            .map(|(parent, _)| inventory.0.get(parent));
        let is_in_folder = parent.is_none_or(|parent| parent == Some(&Item::Folder));
        if !path.split('/').all(is_plain) || !is_in_folder {
            return Err(format!("{path:?} is not inside it"));
        }
        if let Item::Link(target) = item
            && !stays_inside(target, path.matches('/').count())
        {
            return Err(format!("the link {path:?} leads out of it, to {target:?}"));
        }
    }
    Ok(())
}

fn is_plain(part: &str) -> bool {
    !matches!(part, "" | "." | "..") && !part.contains(['/', '\0'])
}

/// `..` may only lead, since after another link it could go anywhere.
fn stays_inside(target: &str, depth: usize) -> bool {
    let parts = Vec::from_iter(target.split('/').filter(|part| *part != "."));
    let ups = parts.iter().take_while(|part| **part == "..").count();
    ups <= depth && parts[ups..].iter().copied().all(is_plain)
}
