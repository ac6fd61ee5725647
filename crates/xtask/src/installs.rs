//! Builds the wheel, and checks both ways to install from a copy of the project that is then gone.

use crate::process::{Result, capture, cargo, forget_package, root, run, step, target, tool};
use crate::venv;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::{env, fs};

#[derive(Clone, Copy)]
pub enum Build {
    /// As users get it.
    Optimized,
    /// The same files and steps, in a fraction of the compiler's time.
    Quick,
}

pub fn wheel() -> Result {
    let mut maturin = maturin()?;
    step("Building the wheel");
    run(maturin.arg("--out").arg(target()?.join("wheels")))
}

fn maturin() -> Result<Command> {
    let mut maturin = tool(
        venv::wheel_tools()?.join("maturin"),
        &["build", "--release"],
    );
    forget_package(&mut maturin);
    Ok(maturin)
}

pub fn check(build: Build) -> Result {
    let name = format!("chef-x86-installs-{}", process::id());
    let scratch = env::temp_dir().join(&name);
    fs::create_dir(&scratch)?;
    let result =
        install_both(&scratch, &scratch.join(&name), build).and_then(|()| use_both(&scratch));
    let _ = fs::remove_dir_all(&scratch);
    result
}

/// Leaves only `cargo/bin/chef-x86` and `wheels/` in `scratch`.
fn install_both(scratch: &Path, copy: &Path, build: Build) -> Result {
    commit_copy(copy)?;
    // Apart from `target/release`, whose program it would replace.
    let building = scratch.join("building");
    let compile = |command: &mut Command| {
        command.current_dir(copy).env("CARGO_TARGET_DIR", &building);
        if let Build::Quick = build {
            command.env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0");
            command.env("CARGO_PROFILE_RELEASE_DEBUG", "false");
        }
        run(command)
    };

    step("Installing with cargo, from a git URL");
    let url = format!("file://{}", copy.display());
    let mut install = cargo(&["install", "--quiet", "--locked", "--git", &url, "chef-x86"]);
    let installed = compile(install.arg("--root").arg(scratch.join("cargo")));
    remove_cargos_clones(copy.file_name().unwrap_or_default())?;
    installed?;

    step("Building the wheel");
    compile(
        maturin()?
            .args(["--quiet", "--out"])
            .arg(scratch.join("wheels")),
    )?;
    fs::remove_dir_all(building)?;
    Ok(fs::remove_dir_all(copy)?)
}

/// A repository of the working tree as it is, less what git ignores.
fn commit_copy(copy: &Path) -> Result {
    fs::create_dir(copy)?;
    let git = |arguments: &[&str]| {
        let mut git = tool(
            "git",
            &["-c", "user.name=xtask", "-c", "user.email=xtask@invalid"],
        );
        git.env("GIT_CONFIG_GLOBAL", "/dev/null");
        git.args(arguments).env("GIT_DIR", copy.join(".git"));
        git
    };
    run(git(&["init", "--quiet"]).env("GIT_WORK_TREE", copy))?;
    run(git(&["add", "--all"]).env("GIT_WORK_TREE", root()))?;
    run(git(&["checkout-index", "--all"])
        .env("GIT_WORK_TREE", copy)
        .current_dir(copy))?;
    run(git(&["commit", "--quiet", "--message", "Copy"]).env("GIT_WORK_TREE", copy))
}

/// Cargo keeps a clone and a checkout of each git URL, named after its last part.
fn remove_cargos_clones(name: &OsStr) -> Result {
    let home = env::var_os("CARGO_HOME").map(PathBuf::from);
    let home = home.or_else(|| Some(env::home_dir()?.join(".cargo")));
    let (git, prefix) = (
        home.ok_or("cargo has no home")?.join("git"),
        format!("{}-", name.display()),
    );
    let folders = ["db", "checkouts"].map(|kind| fs::read_dir(git.join(kind)));
    for clone in folders.into_iter().flatten().flatten().flatten() {
        if clone.file_name().to_string_lossy().starts_with(&prefix) {
            fs::remove_dir_all(clone.path())?;
        }
    }
    Ok(())
}

fn use_both(scratch: &Path) -> Result {
    let (tools, linters) = (venv::wheel_tools()?, venv::linters()?);
    step("Using both, with the copy deleted");
    let by_cargo = scratch.join("cargo/bin/chef-x86");
    let python = capture(&mut tool(&by_cargo, &["interp", "path", "python-vanilla"]))?;
    let mut tests = tool(python.trim_end(), &["-B", "tests/installing/as_a_user.py"]);
    tests.env("BY_CARGO", by_cargo);
    tests.env("WHEELS", scratch.join("wheels"));
    tests.env("PIP", tools.join("pip"));
    run(tests.env("MYPY", linters.join("mypy")))
}
