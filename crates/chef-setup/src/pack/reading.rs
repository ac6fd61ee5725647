//! Unpacks into a cache. No entry appears there until the whole pack has proved sound.

use std::collections::BTreeMap;
use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;

use super::contents::{self, Contents};
use crate::cache::{Cache, ensure, hidden_sibling, lock};
use crate::error::{IoContext, SetupError};
use crate::health::loading_trouble;
use crate::inventory::{self, Item};
use crate::progress::{Progress, Report};

/// Far more than any table of contents, so that a false size cannot fill the memory.
const MAX_CONTENTS: u64 = 1 << 28;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unpacked {
    /// The names of the pack's interpreters.
    pub builds: Vec<String>,
    /// How many of its entries are new to the cache, and how many the cache had already.
    pub added: usize,
    pub kept: usize,
    /// Parts that this system cannot load, such as an optional module whose library it lacks.
    pub warnings: Vec<String>,
}

/// Adds the entries of a [`Pack`](super::Pack) to `cache`, and replaces none that it has.
pub fn unpack(
    pack: impl Read,
    cache: &Cache,
    progress: &mut dyn FnMut(Progress),
) -> Result<Unpacked, SetupError> {
    let pseudo_entry = cache.root().join("unpacking");
    let _lock = lock(&pseudo_entry, progress)?;
    let stage = hidden_sibling(&pseudo_entry, "partial");
    let _ = fs::remove_dir_all(&stage);
    let result = extract(pack, cache, &stage)
        .and_then(|contents| install(&contents, cache, &stage, progress));
    let _ = fs::remove_dir_all(&stage);
    result
}

fn damaged(cause: impl ToString) -> SetupError {
    SetupError::DamagedPack(cause.to_string())
}

fn extract(pack: impl Read, cache: &Cache, stage: &Path) -> Result<Contents, SetupError> {
    let mut archive = tar::Archive::new(GzDecoder::new(pack));
    let mut members = archive.entries().map_err(damaged)?;
    let first = members.next().and_then(Result::ok);
    let first = first.filter(|member| *member.path_bytes() == *contents::NAME.as_bytes());
    let stranger = || SetupError::UnfitPack("it is not a pack from `chef-x86 interp pack`".into());
    let mut json = Vec::new();
    (first.ok_or_else(stranger)?.take(MAX_CONTENTS))
        .read_to_end(&mut json)
        .map_err(damaged)?;
    let contents = Contents::parse(&json, cache)?;

    let mut awaited = lay_out(&contents, stage)?;
    for member in members {
        let member = member.map_err(damaged)?;
        let hash = String::from_utf8_lossy(&member.path_bytes()).into_owned();
        let places = awaited.remove(hash.as_str());
        let places = places.ok_or_else(|| damaged(format!("{hash:?} is not listed")))?;
        fill(member, &hash, &places, stage)?;
    }
    if let Some(places) = awaited.values().next() {
        return Err(damaged(format!("it lacks {}", places[0].path.display())));
    }
    // The checksum of the whole comes last.
    io::copy(&mut archive.into_inner(), &mut io::sink()).map_err(damaged)?;
    Ok(contents)
}

/// Where some content belongs.
struct Place {
    path: PathBuf,
    mode: u32,
}

/// Makes the folders and links, and returns the files by their hashes.
fn lay_out<'a>(
    contents: &'a Contents,
    stage: &Path,
) -> Result<BTreeMap<&'a str, Vec<Place>>, SetupError> {
    for entry in contents.entries.keys().map(|entry| stage.join(entry)) {
        fs::create_dir_all(&entry).context("create", &entry)?;
    }
    let mut files = BTreeMap::<_, Vec<_>>::new();
    for (path, item) in contents.items() {
        let staged = stage.join(&path);
        match item {
            Item::Folder => fs::create_dir(&staged).context("create", &staged)?,
            Item::Link(target) => symlink(target, &staged).context("create", &staged)?,
            Item::File(hash) => files
                .entry(&**hash)
                .or_default()
                .push(Place { path, mode: 0o666 }),
            Item::Program(hash) => files
                .entry(&**hash)
                .or_default()
                .push(Place { path, mode: 0o777 }),
        }
    }
    Ok(files)
}

fn fill(
    mut member: impl Read,
    hash: &str,
    places: &[Place],
    stage: &Path,
) -> Result<(), SetupError> {
    let create = |place: &Place| {
        let (path, mut options) = (stage.join(&place.path), OpenOptions::new());
        options.write(true).create_new(true).mode(place.mode);
        options.open(&path).context("create", &path)
    };
    let first = stage.join(&places[0].path);
    let open_first = || File::open(&first).context("read", &first);

    // Not `io::copy`, whose error would not tell a bad pack from a full disk.
    let (mut file, mut buffer) = (create(&places[0])?, [0; 1 << 16]);
    while let count @ 1.. = member.read(&mut buffer).map_err(damaged)? {
        file.write_all(&buffer[..count]).context("write", &first)?;
    }
    if inventory::hash(open_first()?).context("read", &first)? != hash {
        return Err(damaged(format!(
            "{} has the wrong hash",
            places[0].path.display()
        )));
    }
    for place in &places[1..] {
        io::copy(&mut open_first()?, &mut create(place)?).context("write in", stage)?;
    }
    Ok(())
}

fn install(
    contents: &Contents,
    cache: &Cache,
    stage: &Path,
    report: Report,
) -> Result<Unpacked, SetupError> {
    for build in &contents.builds {
        if let Some(trouble) = loading_trouble(&stage.join(&build.executable)) {
            return Err(SetupError::UnfitPack(format!(
                "the pack's {} cannot run on this system: {trouble}; install that library, or \
                 make the pack on a system like this one",
                build.name
            )));
        }
    }
    let libraries = (contents.items().map(|(path, _)| path))
        .filter(|path| path.extension().is_some_and(|extension| extension == "so"));
    let warnings = Vec::from_iter(libraries.filter_map(|path| {
        let trouble = loading_trouble(&stage.join(&path))?;
        Some(format!("{} will not load: {trouble}", path.display()))
    }));

    let mut added = 0;
    for entry in contents.entries.keys() {
        ensure(&cache.root().join(entry), report, |_, _| {
            added += 1;
            Ok(stage.join(entry))
        })?;
    }
    Ok(Unpacked {
        builds: contents.build_names(),
        added,
        kept: contents.entries.len() - added,
        warnings,
    })
}
