//! Runs other programs, and knows the project's folders.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

pub fn root() -> &'static Path {
    let mut ancestors = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors();
    ancestors.nth(2).expect("xtask is in crates/")
}

/// Cargo's target folder, wherever the user has put it: this program is `<target>/release/xtask`.
pub fn target() -> Result<PathBuf> {
    let program = std::env::current_exe()?;
    let target = program.ancestors().nth(2);
    Ok(target.ok_or("run this with `cargo xtask`")?.to_owned())
}

pub fn step(title: &str) {
    eprintln!("\n==> {title}");
}

pub fn cargo(arguments: &[&str]) -> Command {
    let cargo = std::env::var_os("CARGO").unwrap_or("cargo".into());
    let mut command = tool(cargo, arguments);
    forget_package(&mut command);
    command
}

/// Build scripts watch what `cargo run` has set, so passing it on would cause rebuilds.
pub fn forget_package(command: &mut Command) {
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            command.env_remove(name);
        }
    }
}

/// A command that runs in the project's root.
pub fn tool(program: impl AsRef<Path>, arguments: &[&str]) -> Command {
    let mut command = Command::new(program.as_ref());
    command.args(arguments).current_dir(root());
    command
}

pub fn status(command: &mut Command) -> Result<ExitStatus> {
    command.status().map_err(|cause| cannot_run(command, cause))
}

pub fn run(command: &mut Command) -> Result {
    let status = status(command)?;
    check(command, status)
}

/// Returns the standard output.
pub fn capture(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.map_err(|cause| cannot_run(command, cause))?;
    check(command, output.status)?;
    Ok(String::from_utf8(output.stdout)?)
}

/// Runs a command silently, as a question.
pub fn succeeds(command: &mut Command) -> bool {
    command.output().is_ok_and(|output| output.status.success())
}

fn check(command: &Command, status: ExitStatus) -> Result {
    match status.success() {
        true => Ok(()),
        false => Err(format!("`{}` failed ({status})", describe(command)).into()),
    }
}

fn cannot_run(command: &Command, cause: std::io::Error) -> Box<dyn std::error::Error> {
    format!("cannot run `{}`: {cause}", describe(command)).into()
}

fn describe(command: &Command) -> String {
    let words = [command.get_program()]
        .into_iter()
        .chain(command.get_args());
    Vec::from_iter(words.map(|word| word.to_string_lossy())).join(" ")
}
