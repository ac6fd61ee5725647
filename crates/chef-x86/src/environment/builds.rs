//! Which build can load the packages of an environment.

use super::venv::Venv;
use crate::interp;
use anyhow::{Result, bail, ensure};
use chef_setup::Descriptor;
use std::path::Path;

pub const LUA: &str = "lua-symbex";
pub const PYTHON: &str = "python-symbex";
const BY_VERSION: [(&str, &str); 2] = [
    ("CPython 3.11", PYTHON),
    ("CPython 3.13", "python3.13-symbex"),
];

pub fn is_for_python(interp: Option<&str>, script: &Path) -> bool {
    let extension = script.extension().unwrap_or_default();
    match interp {
        None => extension != "lua",
        Some(names) => match first_of(names) {
            Some(build) if build.name() == build.reference() => known_python(&build).is_some(),
            Some(build) => extension == "py" || known_python(&build).is_some(),
            None => false,
        },
    }
}

/// The value for `--interp`: the given one if it fits.
pub fn matching(venv: &Venv, given: Option<&str>) -> Result<String> {
    let wanted = &venv.python;
    let fitting = BY_VERSION.iter().find(|(python, _)| python == wanted);
    if let Some(names) = given {
        if let Some(python) = first_of(names).map(python_of).transpose()?.flatten() {
            let advice = fitting.map(|(_, build)| format!("; {build} would fit"));
            ensure!(
                python == *wanted,
                "it is for {wanted}, but --interp {names} is {python}{}",
                advice.unwrap_or_default()
            );
        }
        return Ok(names.to_owned());
    }
    let Some((_, build)) = fitting else {
        bail!(
            "it is for {wanted}, and the builds are of {}. Make an environment with one of \
             those, or if its packages are pure Python, pass --no-venv --path {}",
            BY_VERSION.map(|(python, _)| python).join(" and "),
            venv.site.display()
        );
    };
    Ok((*build).to_owned())
}

/// The builds of a portfolio have one version. A wrong name is reported with the target.
fn first_of(names: &str) -> Option<Descriptor> {
    let first = || Descriptor::find(names.split(',').next()?.trim()).ok();
    Descriptor::find(names).ok().or_else(first)
}

/// A build has the version of its unpatched twin.
fn known_python(build: &Descriptor) -> Option<&'static str> {
    let twin_of = |build: &Descriptor| Some(build.vanilla().ok()?.reference().to_owned());
    let twin = twin_of(build)?;
    let shares_it = |name| first_of(name).and_then(|it| twin_of(&it)).as_ref() == Some(&twin);
    let known = BY_VERSION.iter().find(|(_, name)| shares_it(name));
    known.map(|(python, _)| *python)
}

/// A build of the user's own tells its version by the name of its executable, if at all.
fn python_of(build: Descriptor) -> Result<Option<String>> {
    if let Some(python) = known_python(&build) {
        return Ok(Some(python.to_owned()));
    }
    let interpreter = interp::build(&build)?;
    let name = interpreter.executable().file_name().unwrap_or_default();
    let minor = name.to_str().and_then(|name| name.strip_prefix("python3."));
    let minor = minor.and_then(|minor| minor.parse::<u32>().ok());
    Ok(minor.map(|minor| format!("CPython 3.{minor}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The end-to-end tests leave the slow builds out.
    #[test]
    fn an_environment_picks_the_build_of_its_version() {
        let root = tempfile::tempdir().unwrap();
        std::fs::create_dir_all(root.path().join("lib/python3.13/site-packages")).unwrap();
        let build = matching(&Venv::open(root.path()).unwrap(), None).unwrap();
        let twin = Descriptor::find(&build).unwrap().vanilla().unwrap();
        assert!(twin.description().starts_with("CPython 3.13."));
    }
}
