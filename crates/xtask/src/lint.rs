//! Formatters and linters, for every language in the project.

use crate::process::{Result, cargo, root, run, step, succeeds, target, tool};
use crate::venv;
use std::fs;
use std::path::{Path, PathBuf};

/// They need an interpreter's own headers, and its build compiles them with the same warnings.
const BUILT_WITH_INTERPRETER: [&str; 2] = ["guest/cpython", "guest/lua-vm"];
/// It needs Lua's public headers, and is checked against those of each version.
const LUA_LIBRARY: &str = "guest/lua";
const C_WARNINGS: &[&str] = &["-fsyntax-only", "-Wall", "-Wextra", "-Werror", "-Iguest"];

/// Runs every check, so that one failure does not hide the next.
pub fn all() -> Result {
    for (command, component) in [("fmt", "rustfmt"), ("clippy", "clippy")] {
        if !succeeds(&mut cargo(&[command, "--version"])) {
            run(&mut tool("rustup", &["component", "add", component]))?;
        }
    }
    let linters = venv::linters()?;
    let (ruff, mypy) = (linters.join("ruff"), linters.join("mypy"));

    let mut clippy = cargo(&["clippy", "--release", "--locked", "--workspace"]);
    clippy.args(["--all-targets", "--", "-D", "warnings"]);

    let mut library_mypy = tool(&mypy, &["--cache-dir"]);
    library_mypy.arg(target()?.join("mypy-library-cache"));
    library_mypy.current_dir(root().join("guest/python"));

    let mut wheel_mypy = tool(&mypy, &["--strict", "--config-file=", "--cache-dir"]);
    wheel_mypy.arg(target()?.join("mypy-wheel-cache"));
    wheel_mypy.args([
        "--explicit-package-bases",
        "chef_x86",
        "--exclude",
        "short-name",
    ]);
    wheel_mypy.current_dir(root().join("packaging"));

    let mut shellcheck = tool(linters.join("shellcheck"), &[".ci/run"]);
    shellcheck.args(sources(root(), "sh")?);

    let mut c_files = sources(root(), "c")?;
    for folder in BUILT_WITH_INTERPRETER.iter().chain([&LUA_LIBRARY]) {
        c_files.retain(|file| !file.starts_with(root().join(folder)));
    }
    let mut cc = tool("cc", C_WARNINGS);
    cc.args(c_files);

    let lua_c_files = sources(&root().join(LUA_LIBRARY), "c")?;
    let cc_with_lua = |headers| {
        let mut cc = tool("cc", C_WARNINGS);
        cc.args(["-D_GNU_SOURCE", "-Iguest/runtime", headers]);
        cc.args(&lua_c_files);
        cc
    };

    let mut luacheck = tool("luacheck", &["--quiet", "--no-color"]);
    luacheck.args(sources(root(), "lua")?);

    let checks = [
        ("rustfmt", cargo(&["fmt", "--all", "--check"])),
        ("clippy", clippy),
        ("ruff check", tool(&ruff, &["check", "--no-cache"])),
        (
            "ruff format",
            tool(&ruff, &["format", "--check", "--no-cache"]),
        ),
        ("mypy", tool(&mypy, &[])),
        ("mypy on the Python library", library_mypy),
        ("mypy on the wheel's own files", wheel_mypy),
        ("shellcheck", shellcheck),
        ("luacheck", luacheck),
        ("C warnings", cc),
        ("C with Lua 5.2", cc_with_lua("-I/usr/include/lua5.2")),
        ("C with Lua 5.4", cc_with_lua("-I/usr/include/lua5.4")),
    ];
    let mut failed = Vec::new();
    for (name, mut command) in checks {
        step(&format!("Linting: {name}"));
        if let Err(error) = run(&mut command) {
            eprintln!("{error}");
            failed.push(name);
        }
    }
    match failed.is_empty() {
        true => Ok(()),
        false => Err(format!("these checks failed: {}", failed.join(", ")).into()),
    }
}

/// The project's files with this extension.
fn sources(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (name, path) = (entry.file_name(), entry.path());
        if name == "target" || name.to_string_lossy().starts_with('.') {
            continue;
        }
        if entry.file_type()?.is_dir() {
            files.extend(sources(&path, extension)?);
        } else if path.extension().is_some_and(|found| found == extension) {
            files.push(path);
        }
    }
    Ok(files)
}
