//! Finds the text of source lines, and tells the user's from those of the interpreter's library.

use crate::target::Target;
use chef_engine::inquiry::SourceLine;
use chef_explain::Line;
use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

/// An interpreter keeps its library at most this many folders below its own.
const LIBRARY_DEPTH: usize = 3;

pub fn read(lines: &[SourceLine], target: &Target, program: &Path) -> Vec<Line> {
    let (mut own, mut library) = (Vec::new(), Vec::new());
    if let Target::Script {
        script,
        module_paths,
        ..
    } = target
    {
        let scripts = [script.clone(), script.canonicalize().unwrap_or_default()];
        own.extend(
            scripts
                .iter()
                .filter_map(|it| it.parent())
                .map(Path::to_owned),
        );
        own.extend(module_paths.iter().cloned());
        library = program.ancestors().nth(2).map_or(Vec::new(), folders_in);
    }
    let mut files = HashMap::new();
    let mut read = |line: &SourceLine| {
        let (name, number) = line.location.rsplit_once(':')?;
        let (text, is_library) = files.entry(name.to_owned()).or_insert_with(|| {
            let compiled_in = line.folder.iter().map(PathBuf::from);
            let find = |folder: &PathBuf| fs::read(folder.join(name)).ok();
            let own = (own.iter().cloned().chain(compiled_in)).find_map(|folder| find(&folder));
            let is_library = own.is_none() && line.folder.is_none();
            let text = own.or_else(|| library.iter().find_map(find));
            let text = String::from_utf8_lossy(&text.unwrap_or_default()).into_owned();
            (
                Vec::from_iter(text.lines().map(|it| it.trim().to_owned())),
                is_library,
            )
        });
        let source = text.get(number.parse::<usize>().ok()?.checked_sub(1)?);
        Some(Line {
            source: source.cloned().unwrap_or_default(),
            is_library: *is_library,
        })
    };
    lines
        .iter()
        .map(|it| read(it).unwrap_or_default())
        .collect()
}

/// The folder and those below it, the shallowest first.
fn folders_in(root: &Path) -> Vec<PathBuf> {
    let (mut all, mut level) = (Vec::new(), vec![root.to_owned()]);
    for _ in 0..LIBRARY_DEPTH {
        let entries = level.iter().flat_map(fs::read_dir).flatten().flatten();
        let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        let mut below = Vec::from_iter(folders.map(|entry| entry.path()));
        below.sort();
        all.append(&mut level);
        level = below;
    }
    [all, level].concat()
}

/// A file goes by its name alone if its path starts elsewhere.
pub fn shorten(line: &mut SourceLine) {
    let is_far = line.location.starts_with('/') || line.location.starts_with("../");
    if let Some((_, name)) = line.location.rsplit_once('/').filter(|_| is_far) {
        line.location = name.into();
    } else if line.location.starts_with("_start") {
        line.location = "(exit)".into();
    }
}
