//! The project's automation: `cargo xtask`. It has no dependencies, so that it starts at once.

mod installs;
mod lint;
mod packages;
mod process;
mod venv;

use installs::Build;
use process::{Result, capture, cargo, root, run, step, tool};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

const USAGE: &str = "\
usage: cargo xtask COMMAND

  demo                       set up, build, explore examples/validate_email.py, show the bug
  test                       set up, build, lint, run every test
  lint                       only the formatters and linters
  wheel                      build the wheel for pip, into target/wheels
  installs [--quick]         try `cargo install` and the wheel from a copy that is then deleted
  bench [--quick] [NAME...]  measure against the targets; --help lists the benchmarks
  verify [NAME...]           the oracles in their long form; --help lists them";

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let words: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let result = match words.as_slice() {
        ["demo"] => demo(),
        ["test"] => test(),
        ["lint"] => packages::install().and_then(|()| lint::all()),
        ["wheel"] => installs::wheel(),
        ["installs"] => installs::check(Build::Optimized),
        ["installs", "--quick"] => installs::check(Build::Quick),
        ["bench", rest @ ..] => bench(rest),
        ["verify", rest @ ..] => build().and_then(|chef| verify(&chef, rest)),
        ["help" | "--help" | "-h"] => {
            println!("{USAGE}");
            Ok(())
        }
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    if let Err(error) = result {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

/// Returns the path of `chef-x86`.
fn build() -> Result<PathBuf> {
    packages::install()?;
    step("Building chef-x86");
    run(&mut cargo(&[
        "build",
        "--release",
        "--locked",
        "--workspace",
        "--exclude",
        "xtask",
    ]))?;
    Ok(process::target()?.join("release/chef-x86"))
}

fn demo() -> Result {
    const FINDINGS: i32 = 1;
    let chef = build()?;
    step("Building the interpreter (minutes, the first time only)");
    run(&mut tool(&chef, &["interp", "build", "python-symbex"]))?;

    let arguments = [
        "--interp",
        "python-symbex",
        "--script",
        "examples/validate_email.py",
    ];
    step(&format!("chef-x86 {}", arguments.join(" ")));
    match process::status(&mut tool(&chef, &arguments))? {
        status if status.code() == Some(FINDINGS) => Ok(()),
        status => Err(format!("the demo did not find its bug ({status})").into()),
    }
}

fn test() -> Result {
    let chef = build()?;
    lint::all()?;

    step("Building the interpreters");
    let list = capture(&mut tool(&chef, &["interp", "list"]))?;
    let quick = list.lines().filter(|line| !line.contains("  slow  "));
    for name in quick.filter_map(|line| line.split(' ').next()) {
        run(&mut tool(&chef, &["interp", "build", name]))?;
    }

    step("Testing the Python library");
    let unittest = ["-B", "-m", "unittest", "discover", "--quiet"];
    run(tool(vanilla_python(&chef)?, &unittest).current_dir(root().join("guest/python")))?;

    step("Testing the crates");
    let crates = ["--workspace", "--exclude", "xtask"];
    run(cargo(&["test", "--release", "--locked", "--no-fail-fast"]).args(crates))?;

    installs::check(Build::Quick)?;

    step("Checking whole runs against the oracles");
    verify(
        &chef,
        &[
            "--quick",
            "regression",
            "completeness",
            "value-completeness",
            "lua-completeness",
            "determinism",
            "soundness",
        ],
    )?;
    step("All checks passed");
    Ok(())
}

fn bench(arguments: &[&str]) -> Result {
    let chef = build()?;
    let peers = venv::peers(&vanilla_python(&chef)?)?;
    let mut harness = harness(&chef, "harness", "bench")?;
    harness.arg("--peer-python").arg(peers.join("python"));
    match process::status(harness.args(arguments))?.success() {
        true => Ok(()),
        false => Err("a benchmark failed or missed its target".into()),
    }
}

fn verify(chef: &Path, arguments: &[&str]) -> Result {
    match process::status(harness(chef, "oracles", "verify")?.args(arguments))?.success() {
        true => Ok(()),
        false => Err("an oracle disagrees".into()),
    }
}

/// Runs a package of `benchmarks/`, with a working folder under `target/`.
fn harness(chef: &Path, package: &str, work: &str) -> Result<Command> {
    let mut harness = tool(vanilla_python(chef)?, &["-B", "-m", package]);
    process::forget_package(&mut harness);
    harness.current_dir(root().join("benchmarks"));
    harness.arg("--chef").arg(chef);
    harness.arg("--work").arg(process::target()?.join(work));
    Ok(harness)
}

fn vanilla_python(chef: &Path) -> Result<PathBuf> {
    let path = capture(&mut tool(chef, &["interp", "path", "python-vanilla"]))?;
    Ok(path.trim_end_matches('\n').into())
}
