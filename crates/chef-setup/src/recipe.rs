//! One step of a build: a shell script with the files that it needs.

use std::path::Path;
use std::process::Command;
use std::{env, thread};

use crate::cache::Key;
use crate::files::{self, NamedFile};
use crate::manifest::Step;

/// All that a script sees of the user's environment: where tools and libraries are. A stray
/// `CFLAGS` or `MAKEFLAGS` would change the build without changing its key.
const INHERITED: [&str; 7] = [
    "PATH",
    "HOME",
    "TMPDIR",
    "CPATH",
    "LIBRARY_PATH",
    "LD_LIBRARY_PATH",
    "PKG_CONFIG_PATH",
];

#[derive(Clone, Debug, Default)]
pub(crate) struct Recipe {
    pub files: Vec<NamedFile>,
    pub script: String,
}

impl Recipe {
    /// Adds the files of `step`, and takes its script if it has one.
    pub fn extend(&mut self, step: Step, folder: &Path) -> Result<(), String> {
        for reference in &step.files {
            self.files.extend(files::read(reference, folder)?);
        }
        if let Some(script) = step.script {
            self.script = script;
        }
        Ok(())
    }

    pub fn add_to_key(&self, key: Key) -> Key {
        files::add_to_key(&self.files, key).with(&self.script)
    }

    /// The script, to be run in `folder` once the files are in `files`.
    pub fn command(&self, folder: &Path, files: &Path) -> Command {
        let jobs = thread::available_parallelism().map_or(1, usize::from);
        let mut command = Command::new("/bin/sh");
        command
            .args(["-ec", &self.script])
            .current_dir(folder)
            .env_clear()
            .envs(
                INHERITED
                    .iter()
                    .filter_map(|name| Some((name, env::var_os(name)?))),
            )
            .env("LC_ALL", "C")
            .env("JOBS", jobs.to_string())
            .env("FILES", files);
        command
    }
}
