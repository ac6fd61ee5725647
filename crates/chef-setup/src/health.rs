//! Questions about the host and the cache, which change nothing.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::cache::{Cache, RUN_TIME_KINDS};
use crate::inventory::Inventory;
use crate::tool;

const LOADER: &str = "/lib64/ld-linux-x86-64.so.2";
const SIGBUS: i32 = 7;

/// An entry of the cache that is not as it was made. Removing it has it made again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Damage {
    pub entry: PathBuf,
    pub problem: String,
}

impl Cache {
    /// The interpreters, libraries, packages and solvers that it holds.
    pub fn entries(&self) -> Vec<PathBuf> {
        let folders = RUN_TIME_KINDS.map(|kind| fs::read_dir(self.root().join(kind)));
        let children = folders.into_iter().flatten().flatten().flatten();
        let shown =
            children.filter(|child| !child.file_name().as_encoded_bytes().starts_with(b"."));
        let mut entries = Vec::from_iter(shown.map(|child| child.path()));
        entries.sort();
        entries
    }

    /// Compares each entry with the hashes that were taken when it was made. Returns the damaged
    /// ones, and the number of those that have no hashes.
    pub fn verify(&self) -> (Vec<Damage>, usize) {
        let (mut damaged, mut unchecked) = (Vec::new(), 0);
        for entry in self.entries() {
            match Inventory::recorded(&entry).map(|listed| listed.first_damage(&entry)) {
                Some(Some(problem)) => damaged.push(Damage { entry, problem }),
                Some(None) => {}
                None => unchecked += 1,
            }
        }
        (damaged, unchecked)
    }
}

/// Why this system cannot load a program or a shared library, if its loader objects.
pub fn loading_trouble(file: &Path) -> Option<String> {
    let mut loader = Command::new(LOADER);
    loader.arg("--list").arg(file).env("LC_ALL", "C");
    let Ok(output) = loader.output() else {
        return Some(format!(
            "this system has no {LOADER}, which comes with glibc"
        ));
    };
    let text = String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned();
    // It also objects to scripts and static programs, which need no loader.
    let is_lack = |line: &&str| line.contains("not found") || line.contains("cannot open shared");
    match text.lines().find(is_lack) {
        Some(line) => Some(
            line.replace(&format!("{}: ", file.display()), "")
                .trim()
                .into(),
        ),
        None => (output.status.signal() == Some(SIGBUS)).then(|| "the file is cut short".into()),
    }
}

/// Why `cc` cannot make a program in the empty folder `scratch`, as the builds call it.
pub fn compiler_trouble(scratch: &Path) -> Option<String> {
    if let Err(cause) = fs::write(scratch.join("empty.c"), "int main(void) { return 0; }\n") {
        return Some(format!("cannot write in {}: {cause}", scratch.display()));
    }
    let mut cc = Command::new("cc");
    cc.args(["-march=x86-64", "-fno-pie", "-no-pie", "empty.c", "-lm"]);
    tool::attempt(cc.current_dir(scratch)).err()
}

/// Whether there is a program to fetch a wheel with.
pub fn has_downloader() -> bool {
    tool::is_installed("curl")
        || tool::attempt(Command::new("python3").args(["-c", "import pip"])).is_ok()
}
