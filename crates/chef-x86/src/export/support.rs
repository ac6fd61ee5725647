//! The files that exported tests need beside them.

use super::files::Files;
use super::suite::Suite;
use anyhow::{Context, Result};
use std::collections::BTreeSet;
use std::fs;

macro_rules! guest_file {
    ($path:literal) => {
        include_str!(concat!("../../../../guest/", $path))
    };
}

pub const ISOLATION: &str = guest_file!("python/chef_x86_pytest/isolation.py");
pub const LUA: &str = guest_file!("lua/export/chef_support.lua");

const PACKAGE: [(&str, &str); 3] = [
    (
        "__init__.py",
        "\"\"\"Written by `chef-x86 export`: what its tests need to run a script.\"\"\"\n\n\
         from .script import Script\n\n__all__ = [\"Script\"]\n",
    ),
    ("given.py", guest_file!("python/chef_x86_pytest/given.py")),
    ("script.py", guest_file!("python/chef_x86_pytest/script.py")),
];

/// The package `chef_support`, with the modules of `chef` that a script can come to import.
pub fn python_package(suite: &Suite) -> Result<Files> {
    let (folder, library) = (
        suite.beside("chef_support"),
        suite.twin.library().join("chef"),
    );
    let mut pending =
        Vec::from(["__init__", "_recorded", "_script", "light", "symbex"].map(String::from));
    let mut known = BTreeSet::from_iter(pending.clone());
    let mut files = Vec::from(PACKAGE.map(|(name, text)| (folder.join(name), text.into())));
    while let Some(module) = pending.pop() {
        let file = library.join(format!("{module}.py"));
        let text =
            fs::read_to_string(&file).with_context(|| format!("cannot read {}", file.display()))?;
        let named = text
            .lines()
            .filter(|line| line.contains("import"))
            .flat_map(words);
        for word in named.filter(|word| library.join(format!("{word}.py")).exists()) {
            if known.insert(word.to_owned()) {
                pending.push(word.to_owned());
            }
        }
        files.push((folder.join(format!("chef/{module}.py")), text.into()));
    }
    files.iter_mut().for_each(hide_from_pytest);
    Ok(files)
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
}

/// pytest would collect a file that is named `_test.py`.
fn hide_from_pytest((path, content): &mut (std::path::PathBuf, Vec<u8>)) {
    if path.ends_with("_test.py") {
        path.set_file_name("_test_class.py");
    }
    let text = String::from_utf8_lossy(content);
    *content = text.replace("chef._test ", "chef._test_class ").into();
}
