//! The project that a folder belongs to, and where its packages are when they are not installed.

use super::is_site_folder;
use std::fs;
use std::path::{Path, PathBuf};
use toml::{Table, Value};

const MARKS: [&str; 3] = ["pyproject.toml", "setup.py", "setup.cfg"];

/// The keys under `[tool]` that name folders of packages. An array stands for each of its items.
const SOURCE_KEYS: [&[&str]; 7] = [
    &["setuptools", "package-dir", ""],
    &["setuptools", "packages", "find", "where"],
    &["poetry", "packages", "from"],
    &["pdm", "build", "package-dir"],
    &["maturin", "python-source"],
    &["pytest", "ini_options", "pythonpath"],
    &["pytest", "pythonpath"],
];

pub struct Project {
    pub root: PathBuf,
}

impl Project {
    /// The nearest at or above `folder`.
    pub fn around(folder: &Path) -> Option<Project> {
        let is_root = |folder: &&Path| MARKS.iter().any(|mark| folder.join(mark).is_file());
        let mut above = folder.ancestors().take_while(|it| !is_site_folder(it));
        let root = above.find(is_root)?.to_owned();
        Some(Project { root })
    }

    /// Some may not exist.
    pub fn module_paths(&self) -> Vec<PathBuf> {
        let text = fs::read_to_string(self.root.join("pyproject.toml")).unwrap_or_default();
        // Reading the settings reports a file that is not TOML.
        let file = text.parse::<Table>().unwrap_or_default();
        let named = (file.get("tool").into_iter())
            .flat_map(|tool| SOURCE_KEYS.iter().flat_map(|keys| texts_at(tool, keys)));
        let mut folders = Vec::from_iter(named.map(|name| self.root.join(name)));
        // With an `__init__.py`, `src` is itself the package.
        if !self.root.join("src/__init__.py").exists() {
            folders.push(self.root.join("src"));
        }
        folders.push(self.root.clone());
        folders
    }
}

fn texts_at<'a>(value: &'a Value, keys: &[&str]) -> Vec<&'a str> {
    match (value, keys) {
        (Value::Array(items), _) => items.iter().flat_map(|it| texts_at(it, keys)).collect(),
        (Value::String(text), []) => vec![text],
        (Value::Table(table), [key, rest @ ..]) => {
            (table.get(*key)).map_or(Vec::new(), |inner| texts_at(inner, rest))
        }
        _ => Vec::new(),
    }
}
