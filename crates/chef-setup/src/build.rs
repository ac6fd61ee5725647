//! Turns a descriptor into three cache entries, each named by a hash of what it is made from.
//!
//! The *tree* is the unpatched source after `prepare`, shared by all builds of that source. The
//! *prefix* is what `build` installs from a patched copy of the tree. The *library* holds the
//! guest's files, apart from the prefix so that a change to them compiles nothing.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, slice};

use crate::cache::{Cache, Key, ensure};
use crate::descriptor::Descriptor;
use crate::error::{IoContext, SetupError};
use crate::files;
use crate::interpreter::Interpreter;
use crate::needs::{Need, Needs};
use crate::progress::{Progress, Report};
use crate::source::Source;
use crate::tool::Log;

impl Descriptor {
    /// Whether [`Descriptor::build`] has nothing to compile.
    pub fn is_built(&self) -> bool {
        Cache::from_env().is_ok_and(|cache| self.is_built_in(&cache))
    }

    pub fn is_built_in(&self, cache: &Cache) -> bool {
        self.executable_in(cache).is_file()
    }

    /// Whether [`Descriptor::build_in`] has nothing to do, not even for the test library.
    pub fn is_ready_in(&self, cache: &Cache) -> bool {
        self.is_built_in(cache) && self.library_entry(cache).is_dir()
    }

    /// Where the executable is, or will be once it is built.
    pub fn executable_in(&self, cache: &Cache) -> PathBuf {
        self.prefix(cache).join(&self.executable)
    }

    /// Builds whatever the user's cache lacks.
    pub fn build(&self, progress: &mut dyn FnMut(Progress)) -> Result<Interpreter, SetupError> {
        self.build_in(&Cache::from_env()?, progress)
    }

    pub fn build_in(
        &self,
        cache: &Cache,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Interpreter, SetupError> {
        let prefix = self.prefix(cache);
        if let Some(source) = self.source.as_ref().filter(|_| !self.is_prebuilt()) {
            ensure(&prefix, progress, |scratch, report| {
                self.check_host(source, cache)?;
                let tree = self.ensure_tree(source, cache, report)?;
                self.make_prefix(&tree, scratch, &Log::create(cache.log(&prefix))?, report)
            })?;
        }
        let executable = prefix.join(&self.executable);
        let file = fs::metadata(&executable).context("find the interpreter", &executable)?;
        if !file.is_file() {
            return Err(self.error(format!("{} is not a program", executable.display())));
        }
        let library = self.library_entry(cache);
        self.ensure_library(&executable, &library, cache, progress)?;
        Ok(Interpreter::new(executable, library, self.run.clone()))
    }

    /// The source archive in the user's cache, fetched if need be.
    pub fn source_archive(
        &self,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<PathBuf, SetupError> {
        let source = self
            .source
            .as_ref()
            .ok_or_else(|| SetupError::BadDescriptor {
                descriptor: self.name().to_owned(),
                problem: "it names no source".into(),
            })?;
        source.fetch(&Cache::from_env()?, progress)
    }

    /// The folder of the unpacked `coverage_tool`, which is fetched on first use.
    pub fn install_coverage_tool(
        &self,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Option<PathBuf>, SetupError> {
        let install = |tool: &Source| tool.install(&Cache::from_env()?, progress);
        self.coverage_tool.as_ref().map(install).transpose()
    }

    fn tree_key(&self) -> Key {
        let source = self.source.as_ref().map_or("", |source| &source.sha256);
        self.prepare.add_to_key(Key::default().with(source))
    }

    pub(crate) fn prefix(&self, cache: &Cache) -> PathBuf {
        let key = self
            .build
            .add_to_key(files::add_to_key(&self.patches, self.tree_key()));
        cache.entry("interpreters", self.name(), &key)
    }

    /// Its name does not depend on where the cache is, so that a cache can move.
    pub(crate) fn library_entry(&self, cache: &Cache) -> PathBuf {
        let executable = self.executable_in(cache);
        let within = executable.strip_prefix(cache.root()).unwrap_or(&executable);
        let mut key = Key::default().with(within.as_os_str().as_encoded_bytes());
        if let (true, Ok(file)) = (self.is_prebuilt(), fs::metadata(&executable)) {
            // Its owner rebuilds it in place, and the library may be compiled for it.
            key = key.with(format!("{}.{}", file.mtime(), file.mtime_nsec()));
        }
        cache.entry("libraries", self.name(), &self.library.add_to_key(key))
    }

    /// The programs and headers that its build needs of the host, or can do without.
    pub fn needs(&self) -> Vec<Need> {
        self.all_needs().list()
    }

    fn all_needs(&self) -> Needs {
        let needs = self.needs.clone().with_program("tar");
        match self.patches.is_empty() {
            true => needs,
            false => needs.with_program("patch"),
        }
    }

    fn check_host(&self, source: &Source, cache: &Cache) -> Result<(), SetupError> {
        let mut needs = self.all_needs();
        // Another origin may have the source, so curl alone stops nothing. But if the user has to
        // install something anyway, it had better be all.
        if needs.check().is_err() && source.may_need_curl(cache) {
            needs = needs.with_program("curl");
        }
        needs.check()
    }

    fn ensure_tree(
        &self,
        source: &Source,
        cache: &Cache,
        report: Report,
    ) -> Result<PathBuf, SetupError> {
        let name = source.archive.split(".tar").next().unwrap_or_default();
        let entry = cache.entry("trees", name, &self.tree_key());
        ensure(&entry, report, |scratch, report| {
            let archive = source.fetch(cache, report)?;
            let log = Log::create(cache.log(&entry))?;
            let tree = source.unpack(&archive, &scratch.join("source"), &log, report)?;
            let files = scratch.join("files");
            files::write(&self.prepare.files, &files)?;
            let step = format!("Compiling {name}, once for all its builds");
            log.run(&step, &mut self.prepare.command(&tree, &files), report)?;
            Ok(tree)
        })?;
        Ok(entry)
    }

    fn make_prefix(
        &self,
        tree: &Path,
        scratch: &Path,
        log: &Log,
        report: Report,
    ) -> Result<PathBuf, SetupError> {
        let [copy, patches, files, prefix] =
            ["tree", "patches", "files", "prefix"].map(|name| scratch.join(name));
        // The copy keeps its time stamps, so make redoes only what the patches touch.
        log.run(
            "Copying the source tree",
            Command::new("cp").arg("-a").args([tree, &copy]),
            report,
        )?;
        for patch in &self.patches {
            files::write(slice::from_ref(patch), &patches)?;
            let mut command = Command::new("patch");
            command.args(["-p1", "--batch", "--forward", "--fuzz=0", "--input"]);
            command.arg(patches.join(&patch.name)).current_dir(&copy);
            log.run(
                &format!("Applying {}", patch.name.display()),
                &mut command,
                &mut |_| {},
            )?;
        }
        files::write(&self.build.files, &files)?;
        fs::create_dir_all(&prefix).context("create", &prefix)?;
        let step = format!("Building {}", self.name());
        log.run(
            &step,
            self.build.command(&copy, &files).env("PREFIX", &prefix),
            report,
        )?;
        if !prefix.join(&self.executable).is_file() {
            let executable = self.executable.display();
            return Err(self.error(format!("the build script made no $PREFIX/{executable}")));
        }
        Ok(prefix)
    }

    fn ensure_library(
        &self,
        executable: &Path,
        entry: &Path,
        cache: &Cache,
        report: Report,
    ) -> Result<(), SetupError> {
        ensure(entry, report, |scratch, report| {
            let folder = scratch.join("library");
            files::write(&self.library.files, &folder)?;
            let mut command = self.library.command(&folder, &folder);
            command.env("EXECUTABLE", executable);
            let step = format!("Installing the test library for {}", self.name());
            Log::create(cache.log(entry))?.run(&step, &mut command, report)?;
            Ok(folder)
        })
    }
}
