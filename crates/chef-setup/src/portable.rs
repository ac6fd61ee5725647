//! A built interpreter as plain data, so that it can run from copies of its folders on a machine that
//! has neither its descriptor nor a compiler.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::cache::Cache;
use crate::descriptor::Descriptor;
use crate::error::SetupError;
use crate::manifest::{FORMAT, Run};
use crate::progress::Progress;

/// An executable in one of these is part of the system, which cannot be copied.
const SYSTEM_PREFIXES: [&str; 3] = ["/", "/usr", "/usr/local"];

/// A built interpreter, with the paths that it has on this machine.
#[derive(Clone, Serialize, Deserialize)]
pub struct Portable {
    pub name: String,
    /// See [`Descriptor::reference`].
    pub reference: String,
    pub executable: PathBuf,
    /// The folder that it is installed in. `None` for the system's own interpreter.
    pub prefix: Option<PathBuf>,
    pub library: PathBuf,
    pub coverage_tool: Option<PathBuf>,
    run: Run,
}

#[derive(Serialize)]
struct Prebuilt<'a> {
    format: i64,
    executable: PathBuf,
    vanilla: Option<&'a Path>,
    run: Run,
}

impl Descriptor {
    /// Builds whatever the user's cache lacks.
    pub fn portable(
        &self,
        measures_coverage: bool,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Portable, SetupError> {
        let (interpreter, mut run) = (self.build(progress)?, self.run.clone());
        let mut executable = interpreter.executable().to_owned();
        let mut prefix = Some(self.prefix(&Cache::from_env()?));
        if self.is_prebuilt() {
            executable = executable.canonicalize().unwrap_or(executable);
            let mut folders = executable.ancestors().skip(1);
            let folder = folders.find(|folder| !folder.ends_with("bin"));
            let is_own = |folder: &&Path| !SYSTEM_PREFIXES.map(Path::new).contains(folder);
            prefix = folder.filter(is_own).map(Path::to_owned);
        }
        run.coverage.take_if(|_| !measures_coverage);
        Ok(Portable {
            name: self.name().into(),
            reference: self.reference().into(),
            executable,
            prefix,
            library: interpreter.library().into(),
            coverage_tool: match measures_coverage {
                true => self.install_coverage_tool(progress)?,
                false => None,
            },
            run,
        })
    }
}

impl Portable {
    /// The text of a descriptor for it, where `moved` gives the new place of each path, and its shared
    /// libraries are in `libraries`.
    pub fn descriptor(
        &self,
        moved: impl Fn(&Path) -> PathBuf,
        libraries: &Path,
        vanilla: Option<&Path>,
    ) -> Result<String, SetupError> {
        let literal = |path: &Path| path.to_string_lossy().replace('{', "{{");
        let library = literal(&moved(&self.library));
        let tool = (self.coverage_tool.as_deref()).map_or(String::new(), |it| literal(&moved(it)));
        let mut run = self.run.clone();
        let Run {
            exec,
            explore,
            confirm,
            replay,
            coverage,
            env,
        } = &mut run;
        let arguments = [exec, explore, confirm, replay, coverage].into_iter();
        for template in arguments.flatten().flatten().chain(env.values_mut()) {
            let fill = |part: &str| {
                (part.replace("{library}", &library)).replace("{coverage_tool}", &tool)
            };
            *template = Vec::from_iter(template.split("{{").map(fill)).join("{{");
        }
        let search = env.entry("LD_LIBRARY_PATH".into()).or_default();
        *search = (literal(libraries) + ":" + search)
            .trim_end_matches(':')
            .into();
        let prebuilt = Prebuilt {
            format: FORMAT,
            executable: moved(&self.executable),
            vanilla,
            run,
        };
        toml::to_string(&prebuilt).map_err(|error| SetupError::BadDescriptor {
            descriptor: self.reference.clone(),
            problem: error.to_string(),
        })
    }
}
