//! Builds the allocator that checks a native guest's use of its heap.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::cache::{Cache, Key, ensure};
use crate::error::SetupError;
use crate::files::{self, NamedFile};
use crate::needs::Needs;
use crate::progress::{Progress, Report};
use crate::tool::Log;

const SOURCES: [&str; 2] = ["builtin:guest/heap_check.c", "builtin:guest/chef.h"];
const LIBRARY: &str = "libchef-heap-check.so";
/// With its builtins, the compiler would make `calloc` call itself.
const FLAGS: [&str; 5] = ["-O2", "-shared", "-fPIC", "-fno-builtin", "-Wl,-z,now"];

/// The path of the library to preload, which is compiled on first use.
pub fn heap_check_library(progress: &mut dyn FnMut(Progress)) -> Result<PathBuf, SetupError> {
    Ok(install(&Cache::from_env()?, progress)?.join(LIBRARY))
}

fn sources() -> Vec<NamedFile> {
    let read = |name| files::read(name, Path::new("")).expect("it is embedded");
    SOURCES.map(read).concat()
}

pub(crate) fn install(cache: &Cache, progress: Report) -> Result<PathBuf, SetupError> {
    let sources = sources();
    let key = files::add_to_key(&sources, Key::default().with(FLAGS.concat()));
    let entry = cache.entry("libraries", "heap-check", &key);
    ensure(&entry, progress, |scratch, report| {
        let mut needs = Needs::default();
        needs.programs.insert("cc".into(), "gcc".into());
        needs.headers.insert("malloc.h".into(), "libc6-dev".into());
        needs.check()?;
        let folder = scratch.join("library");
        files::write(&sources, &folder)?;
        let mut cc = Command::new("cc");
        cc.current_dir(&folder).args(FLAGS);
        cc.args(["heap_check.c", "-o", LIBRARY, "-ldl"]);
        Log::create(cache.log(&entry))?.run("Compiling the heap check", &mut cc, report)?;
        Ok(folder)
    })?;
    Ok(entry)
}
