//! Rebuilds a test's outside inputs around a native process, by rewriting its system calls under
//! ptrace. Its changes to files go to a scratch folder, and its sockets lead to a local stand-in.
//! This guards against accidents, not against a program that means to get out.

mod call;
mod files;
mod idleness;
mod listings;
mod overlay;
mod peer;
pub mod runner;
mod sockets;

use super::scratch;
use crate::run_folder::Record;
use anyhow::{Context, Result};
use call::{Call, Sequel};
use chef_engine::InputValue;
use chef_engine::outside::{Outside, names, resolver, served};
use chef_setup::Command;
use libc::user_regs_struct as Registers;
use listings::Listings;
use nix::unistd::Pid;
use overlay::Overlay;
use sockets::Sockets;
use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

pub use idleness::DONE_SIGNAL;

/// What all tests of a run have in common.
#[derive(Clone)]
pub struct Surroundings {
    pub outside: Outside,
    pub folder: PathBuf,
}

/// The surroundings of one test.
pub struct Sandbox {
    /// With the test's values for first ones.
    outside: Outside,
    overlay: Overlay,
    listings: Listings,
    sockets: Option<Sockets>,
    /// The calls that threads are in.
    calls: HashMap<Pid, (Registers, Sequel)>,
    scratch: TempDir,
}

fn with_values(mut outside: Outside, test: &Record) -> Outside {
    let take = |name: &str, first: &mut Vec<u8>| {
        let input = test.inputs.0.iter().find(|input| input.0 == name);
        if let Some((_, InputValue::Bytes(bytes))) = input {
            first.clone_from(bytes);
        }
        input.is_some()
    };
    for (number, argument) in (1..).zip(&mut outside.arguments) {
        take(&names::argument(number), &mut argument.first);
    }
    for variable in &mut outside.variables {
        take(&names::variable(&variable.name), &mut variable.first);
    }
    for file in &mut outside.files {
        file.is_chosen |= take(&names::file(&file.path), &mut file.first);
    }
    for (name, first) in [
        (names::STDIN, &mut outside.stdin),
        (names::RECV, &mut outside.recv),
    ] {
        first.as_mut().map(|first| take(name, first));
    }
    outside
}

impl Sandbox {
    pub fn new(surroundings: &Surroundings, test: &Record) -> Result<Sandbox> {
        let outside = with_values(surroundings.outside.clone(), test);
        let scratch = scratch()?;
        let mut sandbox = Sandbox {
            overlay: Overlay::new(scratch.path().canonicalize()?.join("root")),
            sockets: (outside.recv.as_ref())
                .map(|input| Sockets::new(scratch.path(), input))
                .transpose()
                .context("cannot set up the stand-in for the network")?,
            listings: Listings::default(),
            calls: HashMap::new(),
            outside,
            scratch,
        };
        let context = || format!("cannot rebuild the inputs of test {}", test.id);
        sandbox
            .install(&surroundings.folder)
            .with_context(context)?;
        Ok(sandbox)
    }

    fn install(&mut self, folder: &Path) -> Result<()> {
        let (outside, overlay) = (&self.outside, &mut self.overlay);
        overlay.provide_folder(folder)?;
        for file in &outside.files {
            let path = folder.join(&file.path);
            if file.is_chosen || !path.exists() {
                overlay.provide(&path, &file.first)?;
            }
        }
        for (path, content) in resolver::FILES.iter().filter(|_| outside.recv.is_some()) {
            overlay.provide(Path::new(path), content.as_bytes())?;
        }
        let stdin = outside.stdin.as_deref();
        fs::write(self.scratch.path().join("stdin"), stdin.unwrap_or_default())?;
        if !outside.is_hosted {
            return Ok(());
        }
        overlay.provide_folder(Path::new(served::FOLDER))?;
        let mut serve = |name: &str, content: &[u8]| {
            overlay.provide(&Path::new(served::FOLDER).join(name), content)
        };
        serve(served::SETTING, &served::setting(outside, folder))?;
        stdin.map(|all| serve(served::STDIN, all)).transpose()?;
        for (number, argument) in (1..).zip(&outside.arguments) {
            serve(&format!("{}{number}", served::ARGUMENT), &argument.first)?;
        }
        for variable in &outside.variables {
            let name = format!("{}{}", served::VARIABLE, variable.name);
            serve(&name, &variable.first)?;
        }
        Ok(())
    }

    /// The command of a native program, with the test's arguments, variables and standard input.
    pub fn command(&self, program: &Command, folder: &Path) -> Result<std::process::Command> {
        let word = |bytes: &[u8]| OsString::from_vec(bytes.to_vec());
        let mut program = program.clone();
        (program.args).extend(self.outside.arguments.iter().map(|each| word(&each.first)));
        for variable in &self.outside.variables {
            (program.env).push((variable.name.clone().into(), word(&variable.first)));
        }
        let mut command = super::isolated(&program, &self.overlay.on_host(folder));
        command.stdin(File::open(self.scratch.path().join("stdin"))?);
        Ok(command)
    }

    /// Says which process runs the test.
    pub fn watch(&self, process: Pid) {
        self.sockets.iter().for_each(|all| all.watch(process));
    }

    /// Comes as a thread enters or leaves a system call. Returns whether `registers` have changed.
    pub fn on_syscall(&mut self, thread: Pid, registers: &mut Registers) -> bool {
        let before = *registers;
        let mut call = Call::new(thread, registers);
        if let Some((original, sequel)) = self.calls.remove(&thread) {
            call.leave(&original, &sequel);
            if call.number() == libc::SYS_getdents64
                && let Err(errno) = self.listings.complete(&mut call, &self.overlay)
            {
                call.set_result(-i64::from(errno));
            }
            if let Some(sockets) = &mut self.sockets {
                sockets.leave(&mut call, sequel);
            }
        } else if call.result() == -i64::from(libc::ENOSYS) {
            let handled = match &mut self.sockets {
                Some(sockets) => sockets.enter(&mut call),
                None => Ok(None),
            };
            let sequel = handled.transpose().unwrap_or_else(|| {
                files::enter(&mut call, &mut self.overlay).map(|()| Sequel::Nothing)
            });
            let sequel = sequel.unwrap_or_else(|errno| call.skip(-i64::from(errno)));
            self.calls.insert(thread, (before, sequel));
        }
        *registers != before
    }
}
