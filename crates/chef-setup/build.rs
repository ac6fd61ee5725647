//! Lists the files that the binary embeds: descriptors, patches and the guest's libraries.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs, io};

const FOLDERS: [&str; 3] = ["interpreters", "patches", "guest"];

fn main() -> io::Result<()> {
    let manifest_folder = env::var_os("CARGO_MANIFEST_DIR").expect("cargo sets it");
    let root = Path::new(&manifest_folder).join("../..").canonicalize()?;
    let mut names = Vec::new();
    for folder in FOLDERS {
        println!("cargo::rerun-if-changed={}", root.join(folder).display());
        collect(&root, folder, &mut names)?;
    }
    names.sort();

    let mut table = String::from("&[\n");
    for name in names {
        let path = root.join(&name);
        writeln!(table, "({name:?}, include_bytes!({path:?})),").expect("a String accepts writes");
    }
    table.push(']');
    let out = env::var_os("OUT_DIR").expect("cargo sets it");
    fs::write(Path::new(&out).join("embedded.rs"), table)
}

fn collect(root: &Path, folder: &str, names: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(root.join(folder))? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with('.') || name == "__pycache__" || name == "tests" {
            continue;
        }
        let name = format!("{folder}/{name}");
        if entry.file_type()?.is_dir() {
            collect(root, &name, names)?;
        } else {
            names.push(name);
        }
    }
    Ok(())
}
