//! Python environments under `target/`, each made from a list of pinned packages.

use crate::process::{Result, capture, root, run, step, target, tool};
use std::fs;
use std::path::{Path, PathBuf};

/// Returns the folder of the linters' executables.
pub fn linters() -> Result<PathBuf> {
    of_system_python("linters", "crates/xtask/linters.txt")
}

/// Returns the folder of `maturin`, and of a `pip` that can install for another Python.
pub fn wheel_tools() -> Result<PathBuf> {
    of_system_python("wheel-tools", "crates/xtask/wheel-tools.txt")
}

fn of_system_python(name: &str, list: &str) -> Result<PathBuf> {
    let python = Path::new("python3");
    ensure(name, list, python, |venv, list| {
        run(tool(python, &["-m", "venv"]).arg(venv))?;
        run(tool(venv.join("bin/python"), PIP_INSTALL).arg(list))
    })
}

/// The peers run on the interpreter that we replay on, so that both sides face the same library.
/// It has no pip, so the system's installs for it.
pub fn peers(python: &Path) -> Result<PathBuf> {
    ensure("peers", "benchmarks/peers.txt", python, |venv, list| {
        run(tool(python, &["-m", "venv", "--without-pip"]).arg(venv))?;
        let query = "import sys; print(*sys.version_info[:2], sep='.', end='')";
        let version = capture(&mut tool(python, &["-c", query]))?;
        let packages = venv.join(format!("lib/python{version}/site-packages"));
        let mut pip = tool("python3", PIP_INSTALL);
        pip.args([list, "--only-binary", ":all:", "--python-version", &version]);
        pip.env("PIP_ROOT_USER_ACTION", "ignore");
        run(pip.arg("--target").arg(packages))
    })
}

const PIP_INSTALL: &[&str] = &[
    "-m",
    "pip",
    "install",
    "--quiet",
    "--disable-pip-version-check",
    "--requirement",
];

/// Makes the environment anew unless it was finished with the same list, in the same place.
fn ensure(
    name: &str,
    list: &str,
    python: &Path,
    make: impl FnOnce(&Path, &str) -> Result,
) -> Result<PathBuf> {
    let venv = target()?.join(name);
    let pins = fs::read_to_string(root().join(list))?;
    let recipe = format!("{}\n{}\n{pins}", python.display(), venv.display());
    let stamp = venv.join("made-from");
    if !fs::read_to_string(&stamp).is_ok_and(|made_from| made_from == recipe) {
        step(&format!("Installing the {name} of {list}"));
        let _ = fs::remove_dir_all(&venv);
        make(&venv, list)?;
        fs::write(stamp, recipe)?;
    }
    Ok(venv.join("bin"))
}
