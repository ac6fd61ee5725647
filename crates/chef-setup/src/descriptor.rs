//! Finds a descriptor by name or path, and resolves what it extends and the files that it names.

use std::fs;
use std::path::{Path, PathBuf};

use crate::cache::absolute;
use crate::error::{IoContext, SetupError};
use crate::files::{self, EMBEDDED, NamedFile};
use crate::interpreter::check_templates;
use crate::manifest::{Manifest, Run};
use crate::needs::Needs;
use crate::recipe::Recipe;
use crate::source::Source;
use crate::suggest::nearest;

/// A longer chain of `extends` is taken for a loop.
const MAX_DEPTH: usize = 32;

/// How to build and launch one interpreter.
#[derive(Clone, Debug, Default)]
pub struct Descriptor {
    name: String,
    /// The built-in name or the file's absolute path.
    reference: String,
    description: String,
    vanilla: Option<String>,
    slow: bool,
    /// The script of probes for the conformance suite.
    pub(crate) probes: Option<NamedFile>,
    /// Under the build's prefix, or absolute if it is built already.
    pub(crate) executable: PathBuf,
    pub(crate) source: Option<Source>,
    pub(crate) coverage_tool: Option<Source>,
    pub(crate) patches: Vec<NamedFile>,
    pub(crate) needs: Needs,
    pub(crate) prepare: Recipe,
    pub(crate) build: Recipe,
    pub(crate) library: Recipe,
    pub(crate) run: Run,
}

impl Descriptor {
    /// The embedded descriptors, each source's from the least patched to the most.
    pub fn builtin() -> Vec<Descriptor> {
        let mut all: Vec<_> = builtin_files()
            .map(|(name, _)| Descriptor::find(name).expect("built-in descriptors are valid"))
            .collect();
        all.sort_by_key(|d| {
            (
                d.source.as_ref().map(|s| s.archive.clone()),
                d.patches.len(),
            )
        });
        all
    }

    pub fn builtin_names() -> Vec<&'static str> {
        builtin_files().map(|(name, _)| name).collect()
    }

    /// A built-in descriptor, or else the descriptor file at that path.
    pub fn find(name_or_path: &str) -> Result<Descriptor, SetupError> {
        let descriptor = Descriptor::load(name_or_path, 0)?;
        descriptor
            .check()
            .map_err(|problem| descriptor.error(problem))?;
        Ok(descriptor)
    }

    /// As [`Descriptor::find`], with a relative path starting at `folder`.
    pub fn find_from(name_or_path: &str, folder: &Path) -> Result<Descriptor, SetupError> {
        Descriptor::find(&resolve(name_or_path, folder))
    }

    /// The built-in name, or the file's name without its extension.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What [`Descriptor::find`] needs to find this descriptor again from any folder.
    pub fn reference(&self) -> &str {
        &self.reference
    }

    pub fn description(&self) -> &str {
        &self.description
    }

    /// Whether it takes too long to build for a routine run of the tests.
    pub fn is_slow(&self) -> bool {
        self.slow
    }

    pub(crate) fn is_builtin(&self) -> bool {
        self.name == self.reference
    }

    pub(crate) fn is_prebuilt(&self) -> bool {
        self.executable.is_absolute()
    }

    pub fn replays(&self) -> bool {
        self.run.replay.is_some()
    }

    pub fn measures_coverage(&self) -> bool {
        self.run.coverage.is_some()
    }

    /// The file name and the text of the script that `check` names.
    pub fn probes(&self) -> Option<(&Path, &[u8])> {
        let file = self.probes.as_ref()?;
        Some((&file.name, &file.content))
    }

    /// The unpatched twin that replays this build's tests. One that names none is its own.
    pub fn vanilla(&self) -> Result<Descriptor, SetupError> {
        self.vanilla
            .as_deref()
            .map_or_else(|| Ok(self.clone()), Descriptor::find)
    }

    pub(crate) fn error(&self, problem: String) -> SetupError {
        SetupError::BadDescriptor {
            descriptor: self.reference.clone(),
            problem,
        }
    }

    fn load(name_or_path: &str, depth: usize) -> Result<Descriptor, SetupError> {
        let (name, reference, text) = read(name_or_path)?;
        let error = |problem| SetupError::BadDescriptor {
            descriptor: reference.clone(),
            problem,
        };
        let manifest = Manifest::parse(&text).map_err(error)?;
        let folder = Path::new(&reference).parent().unwrap_or(Path::new(""));
        let mut descriptor = match &manifest.extends {
            None => Descriptor::default(),
            Some(_) if depth == MAX_DEPTH => return Err(error("`extends` forms a loop".into())),
            Some(parent) => Descriptor::load(&resolve(parent, folder), depth + 1)?,
        };
        descriptor.extend(manifest, folder).map_err(error)?;
        Ok(Descriptor {
            name,
            reference,
            ..descriptor
        })
    }

    /// Lists and tables add to what is inherited; any other value replaces it.
    fn extend(&mut self, manifest: Manifest, folder: &Path) -> Result<(), String> {
        let (has_source, has_recipe) = (manifest.source.is_some(), manifest.has_recipe());
        self.description = manifest.description;
        self.vanilla = manifest
            .vanilla
            .map(|twin| resolve(&twin, folder))
            .or(self.vanilla.take());
        self.slow = manifest.slow.unwrap_or(self.slow);
        if let Some(script) = manifest.check {
            let [file] = (files::read(&script, folder)?.try_into())
                .map_err(|_| format!("`check` must name one script, and `{script}` is a folder"))?;
            self.probes = Some(file);
        }
        let locate = |source: Source| Source {
            path: source.path.map(|path| folder.join(path)),
            ..source
        };
        self.source = manifest.source.map(locate).or(self.source.take());
        self.coverage_tool = (manifest.coverage_tool.map(locate)).or(self.coverage_tool.take());
        if let Some(executable) = manifest.executable {
            let beside = folder.join(&executable);
            let is_beside = executable.starts_with(".") || executable.starts_with("..");
            let is_prebuilt = self.source.is_none()
                || (!has_source && is_beside)
                || (!has_recipe && beside.is_file());
            self.executable = if is_prebuilt {
                absolute(&beside)
            } else {
                executable
            };
        }
        if self.is_prebuilt() && !manifest.patches.is_empty() {
            return Err(format!(
                "`patches` would have no effect on {}, which is built already",
                self.executable.display()
            ));
        }
        for patch in &manifest.patches {
            self.patches.extend(files::read(patch, folder)?);
        }
        self.needs.programs.extend(manifest.needs.programs);
        self.needs.headers.extend(manifest.needs.headers);
        (self.needs.optional_headers).extend(manifest.needs.optional_headers);
        self.prepare.extend(manifest.prepare, folder)?;
        self.build.extend(manifest.build, folder)?;
        self.library.extend(manifest.library, folder)?;
        self.run.exec = manifest.run.exec.or(self.run.exec.take());
        self.run.explore = manifest.run.explore.or(self.run.explore.take());
        self.run.confirm = manifest.run.confirm.or(self.run.confirm.take());
        self.run.replay = manifest.run.replay.or(self.run.replay.take());
        self.run.coverage = manifest.run.coverage.or(self.run.coverage.take());
        self.run.env.extend(manifest.run.env);
        Ok(())
    }

    fn check(&self) -> Result<(), String> {
        if self.executable.as_os_str().is_empty() {
            return Err("`executable` is missing".to_owned());
        }
        self.source.as_ref().map_or(Ok(()), Source::check)?;
        let tool = self.coverage_tool.as_ref().map_or(Ok(()), Source::check);
        tool.map_err(|problem| problem.replace("`source.", "`coverage_tool."))?;
        check_templates(&self.run, self.coverage_tool.is_some())
    }
}

fn builtin_files() -> impl Iterator<Item = (&'static str, &'static [u8])> {
    EMBEDDED.iter().filter_map(|(path, text)| {
        Some((
            path.strip_prefix("interpreters/")?.strip_suffix(".toml")?,
            *text,
        ))
    })
}

fn looks_like_path(name: &str) -> bool {
    name.contains('/') || name.ends_with(".toml")
}

/// A descriptor's mention of another, made independent of the folder that it is in.
fn resolve(name_or_path: &str, folder: &Path) -> String {
    if looks_like_path(name_or_path) {
        return folder.join(name_or_path).to_string_lossy().into_owned();
    }
    name_or_path.to_owned()
}

/// The descriptor's name, reference and text.
fn read(name_or_path: &str) -> Result<(String, String, Vec<u8>), SetupError> {
    if let Some((name, text)) = builtin_files().find(|(name, _)| *name == name_or_path) {
        return Ok((name.to_owned(), name.to_owned(), text.to_vec()));
    }
    let path = Path::new(name_or_path);
    if !looks_like_path(name_or_path) && !path.is_file() {
        let known = || Descriptor::builtin_names().into_iter();
        return Err(SetupError::UnknownInterpreter {
            name: name_or_path.to_owned(),
            nearest: nearest(name_or_path, known()),
            known: known().map(str::to_owned).collect(),
        });
    }
    let text = fs::read(path).context("read the descriptor", path)?;
    let name = path
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned();
    // Through a link, the files that it names are beside the real descriptor.
    let real = path.canonicalize().unwrap_or_else(|_| absolute(path));
    Ok((name, real.to_string_lossy().into_owned(), text))
}
