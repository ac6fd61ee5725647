//! Finds the text of source lines, and tells the user's from those of the interpreter's library.

use crate::target::Target;
use chef_engine::inquiry::SourceLine;
use chef_explain::Line;
use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

/// An interpreter keeps its library at most this many folders below its own.
const LIBRARY_DEPTH: usize = 3;

#[derive(Clone, Default)]
pub struct Sources {
    /// The script's folder and the module paths.
    pub own: Vec<PathBuf>,
    /// Where the interpreter is installed.
    pub installation: Option<PathBuf>,
    library: Vec<PathBuf>,
    files: HashMap<String, SourceFile>,
}

#[derive(Clone)]
struct SourceFile {
    path: Option<PathBuf>,
    lines: Vec<String>,
    is_library: bool,
}

impl Sources {
    pub fn new(target: &Target, program: &Path) -> Sources {
        let Target::Script {
            script,
            module_paths,
            ..
        } = target
        else {
            return Sources::default();
        };
        let scripts = [script.clone(), script.canonicalize().unwrap_or_default()];
        let folders = scripts.iter().filter_map(|it| it.parent());
        let installation = program.ancestors().nth(2);
        Sources {
            own: (folders.map(Path::to_owned).chain(module_paths.clone())).collect(),
            library: installation.map_or(Vec::new(), folders_in),
            installation: installation.map(Path::to_owned),
            files: HashMap::new(),
        }
    }

    pub fn read(&mut self, line: &SourceLine) -> Line {
        let read = |(file, number): (&SourceFile, usize)| Line {
            source: file.lines.get(number - 1).cloned().unwrap_or_default(),
            is_library: file.is_library,
        };
        self.file_of(line).map(read).unwrap_or_default()
    }

    /// The line's file, and its number there.
    pub fn locate(&mut self, line: &SourceLine) -> Option<(PathBuf, usize)> {
        let (file, number) = self.file_of(line)?;
        Some((file.path.clone()?, number))
    }

    fn file_of(&mut self, line: &SourceLine) -> Option<(&SourceFile, usize)> {
        let (name, number) = line.location.rsplit_once(':')?;
        let number = number.parse().ok().filter(|&number| number > 0)?;
        let file = self.files.entry(name.to_owned()).or_insert_with(|| {
            let compiled_in = line.folder.as_ref().map(PathBuf::from);
            let find = |folder: &PathBuf| Some(folder.join(name)).filter(|path| path.is_file());
            let own = self.own.iter().chain(&compiled_in).find_map(find);
            let is_library = own.is_none() && line.folder.is_none();
            let path = own.or_else(|| self.library.iter().find_map(find));
            let text = path.iter().find_map(|path| fs::read(path).ok());
            let text = String::from_utf8_lossy(text.as_deref().unwrap_or_default());
            SourceFile {
                lines: text.lines().map(|it| it.trim().to_owned()).collect(),
                path,
                is_library,
            }
        });
        Some((file, number))
    }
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
