//! Where a virtual environment is looked for.

use super::Choice;
use super::venv::{has_python, is_environment};
use std::env;
use std::path::{Path, PathBuf};

/// What pipx and `uv tool` leave in an environment that holds one tool and nothing of the user's.
const TOOL_MARKS: [&str; 2] = ["pipx_metadata.json", "uv-receipt.toml"];

pub struct Offer {
    pub root: PathBuf,
    pub origin: &'static str,
    /// The user has not chosen it for this project, so a run can go on without it.
    pub is_incidental: bool,
}

/// The best first. `homes` are the folders that may hold a project's own environment.
pub fn offers(choice: &Choice, homes: &[&Path]) -> Vec<Offer> {
    if choice.no_venv {
        return Vec::new();
    }
    let conda = variable("CONDA_PREFIX").filter(|root| has_python(root));
    // Conda activates its base environment in every shell.
    let (base, conda) = match variable("CONDA_DEFAULT_ENV") {
        Some(name) if name == Path::new("base") => (conda, None),
        _ => (None, conda),
    };
    let mut beside = (homes.iter()).flat_map(|home| [".venv", "venv"].map(|name| home.join(name)));
    let own = beside.find(|root| is_environment(root));
    let all = [
        (choice.venv.clone(), "from --venv", false),
        (variable("VIRTUAL_ENV"), "from VIRTUAL_ENV", false),
        (conda, "from CONDA_PREFIX", false),
        (installed_in(), "where chef-x86 is installed", true),
        (own, "the project's", false),
        (base, "conda's base", true),
    ];
    let offer = |(root, origin, is_incidental): (Option<PathBuf>, _, _)| {
        Some(Offer {
            root: root?,
            origin,
            is_incidental,
        })
    };
    all.into_iter().filter_map(offer).collect()
}

fn variable(name: &str) -> Option<PathBuf> {
    let value = env::var_os(name).filter(|value| !value.is_empty());
    value.map(PathBuf::from)
}

fn installed_in() -> Option<PathBuf> {
    let program = env::current_exe().ok()?;
    let root = (program.parent().filter(|it| it.ends_with("bin"))?).parent()?;
    let is_for_one_tool = TOOL_MARKS.iter().any(|mark| root.join(mark).exists());
    (is_environment(root) && !is_for_one_tool).then(|| root.to_owned())
}
