//! `chef-x86 interp`, and building an interpreter with progress for the other commands.

use crate::status::Status;
use crate::{check, terminal};
use anyhow::Result;
use chef_setup::{Descriptor, Interpreter};
use clap::Subcommand;
use std::os::unix::ffi::OsStrExt;

#[derive(Subcommand)]
pub enum Interp {
    /// Show the built-in interpreters
    List,
    /// Download, patch and build an interpreter into the cache
    Build { name: String },
    /// Say what an interpreter lacks for exploring, and how to mend it
    #[command(
        after_help = "Exit status: 0 every point passes; 1 it can explore, but some point \
                            fails or is unchecked; 2 wrong call; 3 a required point fails."
    )]
    Check { name: String },
    /// Print the path of an interpreter's executable, building it if need be
    Path { name: String },
    /// Print the path of an interpreter's source archive, downloading it if need be
    Source { name: String },
}

pub fn run(command: &Interp) -> Result<Status> {
    match command {
        Interp::List => list(),
        Interp::Build { name } => {
            let interpreter = build(&Descriptor::find(name)?)?;
            let executable = interpreter.executable().display();
            terminal::print(&format!("{name} is built: {executable}"));
        }
        Interp::Check { name } => return check::run(name),
        Interp::Path { name } => {
            let interpreter = build(&Descriptor::find(name)?)?;
            terminal::print_bytes(interpreter.executable().as_os_str().as_bytes());
        }
        Interp::Source { name } => {
            let archive = Descriptor::find(name)?.source_archive(&mut terminal::setup_progress);
            terminal::clear_live_line();
            terminal::print_bytes(archive?.as_os_str().as_bytes());
        }
    }
    Ok(Status::Clean)
}

pub fn build(descriptor: &Descriptor) -> Result<Interpreter> {
    let interpreter = descriptor.build(&mut terminal::setup_progress);
    terminal::clear_live_line();
    Ok(interpreter?)
}

fn list() {
    let descriptors = Descriptor::builtin();
    let names = descriptors.iter().map(|descriptor| descriptor.name().len());
    let width = names.max().unwrap_or(0);
    for descriptor in &descriptors {
        let state = match descriptor.is_built() {
            true => "built",
            false => "not built",
        };
        let (name, description) = (descriptor.name(), descriptor.description());
        let cost = if descriptor.is_slow() { "slow" } else { "" };
        terminal::print(&format!(
            "{name:width$}  {state:9}  {cost:4}  {description}"
        ));
    }
}
