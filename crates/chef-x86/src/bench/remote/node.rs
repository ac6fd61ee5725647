//! Runs one cell on a node, from the folders that the driver has sent.

use super::{Cargo, tree};
use crate::bench::errand::Errand;
use crate::bench::plan::digest;
use crate::cluster::node::NodeCache;
use crate::interrupt::Interrupt;
use crate::status::Status;
use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};
use tempfile::TempDir;

/// Reads an errand on standard input, and writes the cell's folder to standard output. The status is
/// that of `bench`.
pub fn serve(cache: &NodeCache) -> Result<Status> {
    let interrupt = Interrupt::catch()?;
    let (mut errand, cargo): (Errand, Cargo) = serde_json::from_reader(io::stdin().lock())?;
    let (scratch, _lock) = scratch(cache).context("cannot write in the node's cache")?;
    let unpacked = |(folder, hash): &(PathBuf, String)| Ok((folder.clone(), unpack(cache, hash)?));
    let trees = (cargo.trees.iter().map(unpacked)).collect::<Result<Vec<_>>>()?;
    let moved = |path: &Path| {
        let path = tree::plain(path);
        let holders = trees.iter().filter(|(folder, _)| path.starts_with(folder));
        match holders.max_by_key(|(folder, _)| folder.as_os_str().len()) {
            Some((_, root)) => root.join(path.strip_prefix("/").unwrap_or(&path)),
            None => path,
        }
    };

    // The driver's names take the place of the node's in all that goes back.
    let root_name = |(_, root): &(_, PathBuf)| (root.display().to_string(), String::new());
    let mut names = Vec::from_iter(trees.iter().map(root_name));
    let (libraries, mut twin) = (unpack(cache, &cargo.libraries)?, None);
    for (build, role) in cargo.builds.iter().zip(["explored", "twin"]).rev() {
        let file = scratch.path().join(role).join(&build.name);
        let file = file.with_added_extension("toml");
        fs::create_dir(scratch.path().join(role))?;
        fs::write(&file, build.descriptor(moved, &libraries, twin.as_deref())?)?;
        errand.interp = file.display().to_string();
        names.push((errand.interp.clone(), build.reference.clone()));
        twin = Some(file);
    }
    let executable = moved(&cargo.builds[0].executable);
    ensure!(
        digest(&executable)? == errand.executable_sha256,
        "{} is not the driver's interpreter",
        executable.display()
    );
    errand.script = moved(&errand.script);
    errand
        .module_paths
        .iter_mut()
        .for_each(|it| *it = moved(it));
    let working_folder = moved(&cargo.working_folder);
    std::env::set_current_dir(
        match working_folder.starts_with(&cache.0) && working_folder.is_dir() {
            true => &working_folder,
            false => scratch.path(),
        },
    )?;

    let folder = scratch.path().join("cell");
    fs::create_dir(&folder)?;
    let mut result = errand.explore(&folder, &interrupt);
    errand.measure(&folder, &mut result, &interrupt)?;
    ensure!(!interrupt.has_come(), "it was stopped by a signal");
    rename_within(&folder, &names)?;
    let mut archive = tar::Builder::new(GzEncoder::new(io::stdout().lock(), Compression::fast()));
    archive.append_dir_all(".", &folder)?;
    archive.into_inner()?.finish()?.flush()?;
    Ok(result.problem().map_or(Status::Clean, |_| Status::Findings))
}

/// A new folder, with the lock that shows it to be in use. Those of killed cells go.
fn scratch(cache: &NodeCache) -> io::Result<(TempDir, File)> {
    let all = cache.0.join("scratch");
    let _turn = take_turn(&all)?;
    for folder in fs::read_dir(&all)?.flatten().map(|entry| entry.path()) {
        if File::open(&folder).is_ok_and(|folder| folder.try_lock().is_ok()) {
            _ = fs::remove_dir_all(folder);
        }
    }
    let scratch = TempDir::with_prefix_in("cell-", all.canonicalize()?)?;
    let lock = File::open(scratch.path())?;
    lock.lock()?;
    Ok((scratch, lock))
}

fn take_turn(folder: &Path) -> io::Result<File> {
    fs::create_dir_all(folder)?;
    let lock = File::open(folder)?;
    lock.lock().map(|()| lock)
}

/// Returns the folder that has the archive's content.
fn unpack(cache: &NodeCache, hash: &str) -> Result<PathBuf> {
    let unpack = || -> io::Result<PathBuf> {
        let _turn = take_turn(&cache.0.join("trees"))?;
        let all = cache.0.join("trees").canonicalize()?;
        let (root, draft) = (all.join(hash), all.join(".draft"));
        if !root.exists() {
            _ = fs::remove_dir_all(&draft);
            fs::create_dir(&draft)?;
            tar::Archive::new(BufReader::new(File::open(cache.object(hash))?)).unpack(&draft)?;
            fs::rename(draft, &root)?;
        }
        Ok(root)
    };
    unpack().context("cannot unpack the driver's files in the node's cache")
}

/// Replaces each name in every file, be it plain or in a JSON string.
fn rename_within(folder: &Path, names: &[(String, String)]) -> Result<()> {
    let quoted = |text: &str| {
        let json = serde_json::Value::from(text).to_string();
        json[1..json.len() - 1].to_owned()
    };
    for entry in fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()? {
        let path = entry.path();
        if path.is_dir() {
            rename_within(&path, names)?;
            continue;
        }
        let is_json = path
            .extension()
            .is_some_and(|it| it == "json" || it == "jsonl");
        let written = |text: &String| if is_json { quoted(text) } else { text.clone() };
        let names = Vec::from_iter(names.iter().map(|(old, new)| (written(old), written(new))));
        let (mut old, mut line) = (BufReader::new(File::open(&path)?), Vec::new());
        fs::remove_file(&path)?;
        let mut new = BufWriter::new(File::create(&path)?);
        while old.read_until(b'\n', &mut line)? > 0 {
            for (old, new) in &names {
                if let Some(text) = str::from_utf8(&line).ok().filter(|text| text.contains(old)) {
                    line = text.replace(old, new).into();
                }
            }
            new.write_all(&std::mem::take(&mut line))?;
        }
        new.flush()?;
    }
    Ok(())
}
