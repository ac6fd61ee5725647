//! `chef-x86 interp`, and building an interpreter with progress for the other commands.

use crate::arguments::Interp;
use crate::status::Status;
use crate::{check, terminal};
use anyhow::Result;
use chef_setup::{Descriptor, Interpreter};
use std::os::unix::ffi::OsStrExt;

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
