//! Virtual environments with third-party packages, made once and shared by the tests.

use crate::support::{Sandbox, finish, project, spawn};
use sha2::{Digest, Sha256};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

/// Tests only read it. Packages' commands are not installed: use `python -m`.
pub struct Venv {
    pub root: PathBuf,
}

impl Venv {
    /// An environment of `python-vanilla`, so the same on every machine, with the wheels of a
    /// requirements file of the project. That lists every dependency, each with its `--hash`.
    pub fn with(requirements: &str) -> Venv {
        let list = project(requirements);
        Venv::shared(&list, &vanilla_python(), |root| {
            let mut pip = Venv::empty(root).pip_install();
            finish(spawn(pip.args([
                "--require-hashes",
                "--requirement",
                &list,
            ])))
            .expect(0);
        })
    }

    /// For packages that need more of the standard library than `python-vanilla` may have.
    pub fn of_system_python(requirements: &str) -> Venv {
        let list = project(requirements);
        Venv::shared(&list, Path::new("python3"), |root| {
            finish(spawn(
                Command::new("python3").args(["-m", "venv"]).arg(root),
            ))
            .expect(0);
            let mut pip = Command::new(root.join("bin/python"));
            pip.args(["-m", "pip", "install", "--quiet", "--requirement", &list]);
            finish(spawn(&mut pip)).expect(0);
        })
    }

    fn shared(list: &str, python: &Path, make: impl FnOnce(&Path)) -> Venv {
        let mut recipe = Sha256::new();
        recipe.update(fs::read(list).unwrap());
        recipe.update(python.as_os_str().as_encoded_bytes());
        let name = hex::encode(&recipe.finalize()[..8]);

        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("venvs");
        fs::create_dir_all(&folder).unwrap();
        let lock = File::create(folder.join(format!("{name}.lock"))).unwrap();
        lock.lock().unwrap();

        let root = folder.join(name);
        let finished = root.join("finished");
        if finished.exists() {
            return Venv { root };
        }
        let _ = fs::remove_dir_all(&root);
        make(&root);
        fs::write(finished, "").unwrap();
        Venv { root }
    }

    /// A new environment of `python-vanilla`, which the caller may change.
    pub fn empty(root: &Path) -> Venv {
        let mut python = Command::new(vanilla_python());
        finish(spawn(
            python.args(["-m", "venv", "--without-pip"]).arg(root),
        ))
        .expect(0);
        Venv { root: root.into() }
    }

    pub fn python(&self) -> PathBuf {
        self.root.join("bin/python")
    }

    pub fn site_packages(&self) -> PathBuf {
        let version = self.version();
        self.root.join(format!("lib/python{version}/site-packages"))
    }

    /// Such as `3.11`.
    fn version(&self) -> String {
        let query = "import sys; print(*sys.version_info[:2], sep='.', end='')";
        let ran = finish(spawn(Command::new(self.python()).args(["-c", query])));
        ran.expect(0).stdout.clone()
    }

    /// `python-vanilla` has no TLS, so the system's pip installs for it.
    fn pip_install(&self) -> Command {
        let mut pip = Command::new("python3");
        pip.args(["-m", "pip", "install", "--quiet", "--no-compile"]);
        pip.args(["--disable-pip-version-check", "--only-binary", ":all:"]);
        pip.args(["--python-version", &self.version()]);
        pip.arg("--target").arg(self.site_packages());
        pip.env("PIP_ROOT_USER_ACTION", "ignore");
        pip
    }
}

fn vanilla_python() -> PathBuf {
    let ran = Sandbox::new().run(&["interp", "path", "python-vanilla"]);
    ran.expect(0).stdout.trim_end_matches('\n').into()
}
