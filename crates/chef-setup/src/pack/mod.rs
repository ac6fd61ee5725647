//! Packs: cache entries in one file, for CI caches and for machines with no compiler or network.
//!
//! A pack is a gzipped tar archive. Its first member, `pack.json`, lists every entry's files with
//! their SHA-256. Each distinct content follows once, named by that hash, so builds share their
//! standard library and no member's name ever becomes a path.

mod contents;
mod reading;

pub use reading::{Unpacked, unpack};

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;

use crate::cache::Cache;
use crate::descriptor::Descriptor;
use crate::error::{IoContext, SetupError};
use crate::heap_check;
use crate::inventory::Inventory;
use crate::progress::Progress;
use crate::z3::Z3;
use contents::{Build, Contents};

/// A pack in the making. Whatever is added is first built or fetched, if `cache` lacks it.
///
/// ```no_run
/// use chef_setup::{Cache, Descriptor, Pack, unpack};
///
/// let (cache, mut bytes) = (Cache::from_env()?, Vec::new());
/// let mut pack = Pack::new(&cache);
/// pack.add_interpreter(&Descriptor::find("lua-symbex")?, &mut |_| {})?;
/// pack.add_tools(&mut |_| {})?;
/// pack.write(&mut bytes)?;
///
/// unpack(bytes.as_slice(), &Cache::at("other".as_ref()), &mut |_| {})?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Pack<'a> {
    cache: &'a Cache,
    contents: Contents,
}

impl Pack<'_> {
    pub fn new(cache: &Cache) -> Pack<'_> {
        Pack {
            cache,
            contents: Contents::new(),
        }
    }

    /// Adds a build and its unpatched twin, each with its test library and its coverage tool.
    pub fn add_interpreter(
        &mut self,
        descriptor: &Descriptor,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<(), SetupError> {
        for descriptor in [descriptor, &descriptor.vanilla()?] {
            if descriptor.is_prebuilt() {
                return Err(SetupError::CannotPack {
                    what: descriptor.name().to_owned(),
                    problem: "its executable is built outside the cache".into(),
                });
            }
            descriptor.build_in(self.cache, progress)?;
            if let Some(tool) = &descriptor.coverage_tool {
                tool.install(self.cache, progress)?;
            }
            let build = Build::of(descriptor, self.cache);
            for entry in &build.entries {
                self.add_entry(&self.cache.root().join(entry))?;
            }
            if !self.contents.builds.contains(&build) {
                self.contents.builds.push(build);
            }
        }
        Ok(())
    }

    /// Adds what runs need whatever their guest: Z3, and the heap check for native programs.
    pub fn add_tools(&mut self, progress: &mut dyn FnMut(Progress)) -> Result<(), SetupError> {
        self.add_entry(&Z3.install(self.cache, progress)?)?;
        self.add_entry(&heap_check::install(self.cache, progress)?)
    }

    /// The names of the builds that it holds.
    pub fn builds(&self) -> Vec<String> {
        self.contents.build_names()
    }

    /// The same entries always give the same bytes.
    pub fn write(&self, destination: impl Write) -> io::Result<()> {
        let mut archive = tar::Builder::new(GzEncoder::new(destination, Compression::new(3)));
        let json = serde_json::to_vec(&self.contents)?;
        append(
            &mut archive,
            contents::NAME,
            json.len() as u64,
            json.as_slice(),
        )?;
        let mut written = BTreeSet::new();
        for (path, item) in self.contents.items() {
            if let Some(hash) = item.hash().filter(|hash| written.insert(*hash)) {
                let file = File::open(self.cache.root().join(path))?;
                append(&mut archive, hash, file.metadata()?.len(), file)?;
            }
        }
        archive.into_inner()?.finish()?.flush()
    }

    fn add_entry(&mut self, entry: &Path) -> Result<(), SetupError> {
        let name = contents::within(self.cache, entry);
        if self.contents.entries.contains_key(&name) {
            return Ok(());
        }
        let refuse = |problem| SetupError::CannotPack {
            what: entry.display().to_string(),
            problem,
        };
        let inventory = match Inventory::recorded(entry) {
            Some(recorded) => match recorded.first_damage(entry) {
                Some(damage) => return Err(refuse(format!("{damage}; run `chef-x86 doctor`"))),
                None => recorded,
            },
            None => Inventory::of(entry).context("read", entry)?,
        };
        contents::check_entry(&name, &inventory).map_err(refuse)?;
        self.contents.entries.insert(name, inventory);
        Ok(())
    }
}

fn append(
    archive: &mut tar::Builder<impl Write>,
    name: &str,
    size: u64,
    content: impl Read,
) -> io::Result<()> {
    let mut header = tar::Header::new_gnu();
    header.set_size(size);
    header.set_mode(0o644);
    archive.append_data(&mut header, name, content)
}
