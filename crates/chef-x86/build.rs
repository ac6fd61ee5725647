//! Lays out the wheel's Python files in `OUT_DIR`, where `pyproject.toml` has maturin take them.
//!
//! Other packages own the name `chef`, so the wheel has the library as `chef_x86`, and its imports
//! of itself are renamed to match. `packaging/` adds the way to it from the short name.

use std::path::Path;
use std::{env, fs, io};

/// Each folder of the project, with its place in site-packages.
const FOLDERS: [(&str, &str); 3] = [
    ("guest/python/chef", "chef_x86"),
    ("guest/python/chef_x86_pytest", "chef_x86_pytest"),
    ("packaging", ""),
];

fn main() -> io::Result<()> {
    let variable = |name| env::var_os(name).expect("cargo sets it");
    let root = Path::new(&variable("CARGO_MANIFEST_DIR")).join("../..");
    let out = variable("OUT_DIR");
    let out = Path::new(&out);
    // Files of an earlier build would end up in the wheel.
    fs::remove_dir_all(out)?;
    for (folder, place) in FOLDERS {
        println!("cargo::rerun-if-changed={}", root.join(folder).display());
        copy(&root.join(folder), &out.join(place))?;
    }
    Ok(())
}

fn copy(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let name = entry?.file_name();
        let (from, to) = (from.join(&name), to.join(&name));
        if name == "__pycache__" || name.as_encoded_bytes().starts_with(b".") {
            continue;
        } else if from.is_dir() {
            copy(&from, &to)?;
        } else {
            let text = fs::read_to_string(&from)?;
            fs::write(
                to,
                String::from_iter(text.split_inclusive('\n').map(renamed)),
            )?;
        }
    }
    Ok(())
}

fn renamed(line: &str) -> String {
    let statement = line.trim_start();
    if statement.starts_with("from chef.") || statement.starts_with("from chef import ") {
        return line.replacen("chef", "chef_x86", 1);
    }
    if statement.trim_end() == "import chef" {
        return line.replacen("chef", "chef_x86 as chef", 1);
    }
    assert!(
        !statement.starts_with("import chef."),
        "the wheel can rename only `from chef... import` and `import chef`: {statement}"
    );
    line.to_owned()
}
