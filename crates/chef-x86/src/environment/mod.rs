//! Finds the interpreter and the module path that a script's project uses.

mod builds;
mod project;
mod search;
mod venv;

use crate::arguments::Explore;
use crate::terminal;
use anyhow::{Context, Result, ensure};
use project::Project;
use std::path::{Path, PathBuf};
use venv::Venv;

#[derive(clap::Args)]
pub struct Choice {
    /// Import packages from this virtual environment [default: the active one, or the project's]
    #[arg(long, value_name = "DIR", conflicts_with = "binary")]
    pub venv: Option<PathBuf>,
    /// Use no virtual environment
    #[arg(long, conflicts_with = "venv")]
    pub no_venv: bool,
}

/// Fills in `interp`, and adds to `module_paths`.
pub fn apply(arguments: &mut Explore) -> Result<()> {
    let Some(script) = arguments.script.clone() else {
        return Ok(());
    };
    if !builds::is_for_python(arguments.interp.as_deref(), &script) {
        ensure!(arguments.environment.venv.is_none(), "--venv is for Python");
        arguments.interp.get_or_insert_with(|| builds::LUA.into());
        return Ok(());
    }
    let here = std::env::current_dir().context("cannot find the current folder")?;
    let script = script.canonicalize().unwrap_or_else(|_| here.join(script));
    let project = (script.parent().and_then(Project::around)).or_else(|| Project::around(&here));
    let homes = project.iter().map(|it| &*it.root).chain([&*here]);
    let venv = take_venv(arguments, &Vec::from_iter(homes))?;
    arguments
        .interp
        .get_or_insert_with(|| builds::PYTHON.into());

    // What is installed comes first, as it does for Python: it may have compiled parts.
    let installed = venv.as_ref().map_or(Vec::new(), Venv::module_paths);
    let sources = project.map_or(Vec::new(), |project| project.module_paths());
    let mut known = Vec::from_iter(
        arguments
            .module_paths
            .iter()
            .flat_map(|it| it.canonicalize()),
    );
    known.extend(script.parent().map(Path::to_owned));
    for folder in installed.into_iter().chain(sources) {
        if let Ok(real) = folder.canonicalize()
            && !known.contains(&real)
        {
            if let Some(venv) = &venv {
                warn_of_copies(&real, venv);
            }
            known.push(real);
            arguments.module_paths.push(folder);
        }
    }
    Ok(())
}

/// Whether the guest reads the folder's `.pth` files, and searches it after the standard library.
pub fn is_site_folder(folder: &Path) -> bool {
    folder.ends_with("site-packages") || folder.ends_with("dist-packages")
}

/// The first environment that is on offer. Sets `interp` to its build.
fn take_venv(arguments: &mut Explore, homes: &[&Path]) -> Result<Option<Venv>> {
    for offer in search::offers(&arguments.environment, homes) {
        let named = format!("{} ({})", offer.root.display(), offer.origin);
        let usable = Venv::open(&offer.root).and_then(|venv| {
            let interp = builds::matching(&venv, arguments.interp.as_deref())?;
            Ok((venv, interp))
        });
        match usable {
            Ok((venv, interp)) => {
                terminal::note(&format!("Environment: {named}, {}", venv.python));
                arguments.interp = Some(interp);
                return Ok(Some(venv));
            }
            Err(cause) if offer.is_incidental => {
                terminal::note(&format!("Not using the environment {named}: {cause:#}"));
            }
            Err(cause) => anyhow::bail!(
                "cannot use the environment {named}: {cause:#}\n\
                 Name another with --venv DIR, or go without one with --no-venv."
            ),
        }
    }
    Ok(None)
}

/// A developer who edits a package would not expect its installed copy to be the one explored.
fn warn_of_copies(folder: &Path, venv: &Venv) {
    if is_site_folder(folder) {
        return;
    }
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let is_package = |path: &Path| path.join("__init__.py").is_file();
        let copy = venv.site.join(entry.file_name());
        let is_link = copy.join("__init__.py").canonicalize().ok()
            == entry.path().join("__init__.py").canonicalize().ok();
        if is_package(&entry.path()) && is_package(&copy) && !is_link {
            terminal::note(&format!(
                "The installed copy of {} hides {}; to explore the source, add --path {}",
                entry.file_name().display(),
                entry.path().display(),
                folder.display()
            ));
        }
    }
}
