//! Reads a virtual environment or a conda environment. Nothing in it is run.

use anyhow::{Context, Result, bail};
use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

pub struct Venv {
    /// Such as `CPython 3.11`, `free-threaded CPython 3.13` or `PyPy 3.10`.
    pub python: String,
    /// Its own `site-packages`.
    pub site: PathBuf,
    root: PathBuf,
    /// The folder's name under `lib`, such as `python3.11`.
    library: String,
    settings: HashMap<String, String>,
}

pub fn is_environment(root: &Path) -> bool {
    root.join("pyvenv.cfg").is_file() || (root.join("conda-meta").is_dir() && has_python(root))
}

pub fn has_python(root: &Path) -> bool {
    !libraries(root).is_empty()
}

impl Venv {
    pub fn open(root: &Path) -> Result<Venv> {
        let root = root.canonicalize().context("it cannot be read")?;
        let settings = settings(&root);
        let mut libraries = libraries(&root);
        // An environment that was made again in place keeps the folders of earlier versions.
        let version = settings.get("version").or(settings.get("version_info"));
        if let (Some(version), 2..) = (version, libraries.len()) {
            let minor = Vec::from_iter(version.split('.').take(2)).join(".");
            libraries.retain(|name| name.trim_matches(char::is_alphabetic) == minor);
        }
        let library = match &libraries[..] {
            [only] => only.clone(),
            [] => bail!("it has no lib/python3.N/site-packages"),
            several => bail!("it is for several Pythons: {}", several.join(", ")),
        };
        Ok(Venv {
            python: python_of(&library, settings.get("implementation")),
            site: root.join("lib").join(&library).join("site-packages"),
            root,
            library,
            settings,
        })
    }

    /// In the order of Python's `site`; some may not exist. The guest reads the `.pth` files itself,
    /// and their folders are listed so that other commands find the sources.
    pub fn module_paths(&self) -> Vec<PathBuf> {
        let mut sites = self.sites_under(&self.root).to_vec();
        let sees_system = self.settings.get("include-system-site-packages");
        if sees_system.is_some_and(|value| value.eq_ignore_ascii_case("true")) {
            let user = std::env::home_dir().map(|home| home.join(".local"));
            sites.extend(user.iter().flat_map(|user| self.sites_under(user)));
            sites.extend(self.base().iter().flat_map(|base| self.system_sites(base)));
        }
        let with_additions = |site: PathBuf| [vec![site.clone()], additions(&site)].concat();
        sites.into_iter().flat_map(with_additions).collect()
    }

    fn sites_under(&self, prefix: &Path) -> [PathBuf; 2] {
        ["lib", "lib64"].map(|lib| prefix.join(lib).join(&self.library).join("site-packages"))
    }

    /// Debian's places, Fedora's, and the usual ones.
    fn system_sites(&self, base: &Path) -> Vec<PathBuf> {
        let local = base.join("local");
        let debian = [
            local.join("lib").join(&self.library).join("dist-packages"),
            base.join("lib/python3/dist-packages"),
        ];
        [debian, self.sites_under(&local), self.sites_under(base)].concat()
    }

    /// Where the Python that made it is installed.
    fn base(&self) -> Option<PathBuf> {
        let program = match self.settings.get("executable") {
            Some(program) => PathBuf::from(program),
            None => Path::new(self.settings.get("home")?).join(&self.library),
        };
        let program = program.canonicalize().unwrap_or(program);
        program.ancestors().nth(2).map(Path::to_owned)
    }
}

fn settings(root: &Path) -> HashMap<String, String> {
    let text = fs::read(root.join("pyvenv.cfg")).unwrap_or_default();
    let text = String::from_utf8_lossy(&text);
    let pairs = text.lines().filter_map(|line| line.split_once('='));
    let tidy = |(key, value): (&str, &str)| (key.trim().to_lowercase(), value.trim().to_owned());
    pairs.map(tidy).collect()
}

/// Links are left out: conda has `python3.1` for `python3.11`.
fn libraries(root: &Path) -> Vec<String> {
    let entries = root.join("lib").read_dir().into_iter().flatten().flatten();
    let is_library = |path: &Path| !path.is_symlink() && path.join("site-packages").is_dir();
    let libraries = entries.filter(|entry| is_library(&entry.path()));
    let mut names = Vec::from_iter(libraries.flat_map(|entry| entry.file_name().into_string()));
    names.retain(|name| name.starts_with("py"));
    names.sort();
    names
}

fn python_of(library: &str, implementation: Option<&String>) -> String {
    let version = library.trim_matches(char::is_alphabetic);
    let kind = match implementation {
        _ if library.starts_with("pypy") => "PyPy",
        _ if library.ends_with('t') => "free-threaded CPython",
        Some(other) if !other.eq_ignore_ascii_case("cpython") => other,
        _ => "CPython",
    };
    format!("{kind} {version}")
}

/// The paths that the `.pth` files of `site` name.
fn additions(site: &Path) -> Vec<PathBuf> {
    let entries = site.read_dir().into_iter().flatten().flatten();
    let mut names = Vec::from_iter(entries.flat_map(|entry| entry.file_name().into_string()));
    names.retain(|name| name.ends_with(".pth") && !name.starts_with('.'));
    names.sort();
    let texts = Vec::from_iter(
        names
            .iter()
            .flat_map(|it| fs::read_to_string(site.join(it))),
    );
    let lines = texts
        .iter()
        .flat_map(|text| text.lines().map(str::trim_end));
    let not_paths = ["#", "import ", "import\t"];
    let is_path = |line: &&str| !not_paths.iter().any(|start| line.starts_with(start));
    lines.filter(is_path).map(|line| site.join(line)).collect()
}
