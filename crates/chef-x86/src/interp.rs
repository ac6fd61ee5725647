//! `chef-x86 interp`, and building an interpreter with progress for the other commands.

use crate::status::Status;
use crate::{check, terminal};
use anyhow::{Context, Result, ensure};
use chef_setup::{Cache, Descriptor, Interpreter, Pack};
use clap::Subcommand;
use std::fs::{File, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

const EXAMPLES: &str = "\
NAME is a built-in interpreter or the path of a descriptor file.

Examples:
  chef-x86 interp list
  chef-x86 interp build python-symbex
  chef-x86 interp check my-lua.toml
  \"$(chef-x86 interp path python-vanilla)\" script.py
  chef-x86 interp pack python-symbex lua-symbex --to builds.tar.gz
  chef-x86 interp unpack builds.tar.gz";

const PACK_EXAMPLES: &str = "\
Examples:
  chef-x86 interp pack python-symbex --to builds.tar.gz   where there is a compiler
  chef-x86 interp unpack builds.tar.gz                    in CI, or on another machine";

#[derive(Subcommand)]
#[command(after_help = EXAMPLES)]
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
    /// Write builds into one file, with their unpatched twins, their libraries and Z3
    #[command(after_help = PACK_EXAMPLES)]
    Pack {
        /// Each is built first if need be
        #[arg(value_name = "NAME", required = true)]
        names: Vec<String>,
        /// The pack to write
        #[arg(long, value_name = "FILE")]
        to: PathBuf,
        /// Replace the file if it exists
        #[arg(long)]
        force: bool,
    },
    /// Add a pack's builds to the cache; it needs no compiler and no network
    #[command(after_help = PACK_EXAMPLES)]
    Unpack {
        /// A pack that the same version of chef-x86 has made
        file: PathBuf,
    },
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
        Interp::Pack { names, to, force } => pack(names, to, *force)?,
        Interp::Unpack { file } => unpack(file)?,
    }
    Ok(Status::Clean)
}

fn pack(names: &[String], to: &Path, force: bool) -> Result<()> {
    let descriptors = names.iter().map(|name| Descriptor::find(name));
    let descriptors = descriptors.collect::<Result<Vec<_>, _>>()?;
    if let Ok(existing) = to.symlink_metadata() {
        let to = to.display();
        ensure!(existing.is_file(), "{to} exists, and is not a plain file");
        ensure!(force, "{to} exists; give --force to replace it");
    }
    let cannot_write = || format!("cannot write {}", to.display());
    let folder = to.parent().filter(|folder| *folder != "");
    // A build takes minutes, so a wrong folder had better show before it.
    let folder = folder.unwrap_or(".".as_ref());
    tempfile::tempfile_in(folder).with_context(cannot_write)?;

    let cache = Cache::from_env()?;
    let mut pack = Pack::new(&cache);
    for descriptor in &descriptors {
        pack.add_interpreter(descriptor, &mut terminal::setup_progress)?;
    }
    pack.add_tools(&mut terminal::setup_progress)?;

    let write = || -> io::Result<u64> {
        let mut options = tempfile::Builder::new();
        options.permissions(Permissions::from_mode(0o666));
        let draft = options.tempfile_in(folder)?;
        pack.write(draft.as_file())?;
        draft.as_file().sync_all()?;
        let file = match force {
            true => draft.persist(to)?,
            false => draft.persist_noclobber(to)?,
        };
        Ok(file.metadata()?.len())
    };
    let megabytes = write().with_context(cannot_write)?.div_ceil(1 << 20);
    let (builds, to) = (pack.builds().join(", "), to.display());
    terminal::print(&format!(
        "Packed {builds} and Z3 into {to} ({megabytes} MB)."
    ));
    Ok(())
}

fn unpack(path: &Path) -> Result<()> {
    let cannot_unpack = || format!("cannot unpack {}", path.display());
    let (file, cache) = (
        File::open(path).with_context(cannot_unpack)?,
        Cache::from_env()?,
    );
    let unpacked = chef_setup::unpack(file, &cache, &mut terminal::setup_progress);
    let unpacked = unpacked.with_context(cannot_unpack)?;
    for warning in &unpacked.warnings {
        terminal::note(&format!("warning: {warning}"));
    }
    terminal::print(&format!(
        "Unpacked {} into {} (entries: {} added, {} there already).",
        unpacked.builds.join(", "),
        cache.root().display(),
        unpacked.added,
        unpacked.kept
    ));
    Ok(())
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
