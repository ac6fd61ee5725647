//! A tiny interpreter source, with a cache and descriptors of its own.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use chef_setup::{Cache, Descriptor, Interpreter, SetupError};
use tempfile::TempDir;

pub struct Fixture {
    folder: TempDir,
    pub sha256: String,
}

impl Fixture {
    /// Writes `toy.tar` and `toy.toml`. Each recipe notes in `steps` that it ran.
    pub fn new() -> Fixture {
        let folder = tempfile::Builder::new()
            .prefix("chef é ")
            .tempdir()
            .unwrap();
        let mut fixture = Fixture {
            folder,
            sha256: String::new(),
        };
        fixture.write("toy-1/toy.sh", "#!/bin/sh\necho plain\n");
        let mut tar = Command::new("sh");
        tar.args(["-ec", "tar cf toy.tar toy-1; sha256sum toy.tar"])
            .current_dir(fixture.path(""));
        fixture.sha256 = String::from_utf8(tar.output().unwrap().stdout).unwrap()[..64].to_owned();

        let steps = fixture.path("steps");
        let descriptor = format!(
            r#"format = 1
            executable = "toy"
            source = {{ archive = "toy.tar", path = "toy.tar", sha256 = "{}" }}
            prepare.script = 'echo prepare >>{steps:?}; chmod +x toy.sh'
            build.script = 'echo build >>{steps:?}; sleep 0.1; cp toy.sh "$PREFIX/toy"'
            "#,
            fixture.sha256
        );
        fixture.write("toy.toml", &descriptor);
        fixture
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().canonicalize().unwrap().join(name)
    }

    pub fn write(&self, name: &str, content: &str) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn find(&self, name: &str) -> Result<Descriptor, SetupError> {
        Descriptor::find(self.path(name).to_str().unwrap())
    }

    /// `toy.toml` with these lines on top.
    pub fn variant(&self, lines: &str) -> Result<Descriptor, SetupError> {
        self.write(
            "variant.toml",
            &format!("format = 1\nextends = 'toy.toml'\n{lines}"),
        );
        self.find("variant.toml")
    }

    pub fn cache(&self) -> Cache {
        Cache::at(&self.path("cache"))
    }

    pub fn build(&self, descriptor: &Descriptor) -> Result<Interpreter, SetupError> {
        descriptor.build_in(&self.cache(), &mut |_| {})
    }

    pub fn steps(&self) -> Vec<String> {
        let steps = fs::read_to_string(self.path("steps")).unwrap_or_default();
        steps.lines().map(str::to_owned).collect()
    }
}

/// What a folder holds besides locks and inventories.
pub fn contents(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path());
    entries
        .filter(|path| {
            path.extension()
                .is_none_or(|extension| extension != "lock" && extension != "inventory")
        })
        .collect()
}

#[track_caller]
pub fn assert_error<T>(result: Result<T, SetupError>, parts: &[&str]) {
    let message = result.err().expect("an error").to_string();
    for part in parts {
        assert!(message.contains(part), "{part:?} is not in {message:?}");
    }
}
