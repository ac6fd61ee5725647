//! Whether the name `chef` is another package's in the user's Python.

use super::{Point, Verdict};
use std::env;
use std::path::PathBuf;
use std::process::Command;

/// The wheel's own search, which imports nothing that it finds.
const SEARCH: &str = concat!(
    include_str!("../../../../packaging/chef_x86/_other_chef.py"),
    "\nif found := other_chef(): print(place_of(found), end='')"
);

/// Says nothing if there is no Python: chef-x86 needs none.
pub fn check() -> Option<Point> {
    let python = python();
    let output = Command::new(&python).args(["-B", "-c", SEARCH]).output();
    let output = output.ok().filter(|output| output.status.success())?;
    let (python, place) = (python.display(), String::from_utf8_lossy(&output.stdout));
    if place.is_empty() {
        return Some(Verdict::Sound.on("Python", format!("{python} has no other `chef` package")));
    }
    let text = format!(
        "in {python}, `import chef` gives another package, {place}; inside an exploration it \
         always gives ours"
    );
    let remedy = "write `from chef_x86 import SymbolicTest` in your tests";
    Some(Verdict::Note.on("Python", text).mend(remedy))
}

/// That of the active environment, else of the one that holds this program, else the system's.
fn python() -> PathBuf {
    let active = env::var_os("VIRTUAL_ENV").map(|root| PathBuf::from(root).join("bin/python3"));
    let beside = env::current_exe()
        .ok()
        .map(|own| own.with_file_name("python3"));
    let mut candidates = active.into_iter().chain(beside);
    candidates
        .find(|python| python.is_file())
        .unwrap_or("python3".into())
}
