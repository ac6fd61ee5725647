//! Packs of interpreters, and shell completions.

use crate::support::{finish, spawn};
use crate::venvs::Venv;
use std::process::Command;

#[test]
fn pinned_packages_import_in_their_environment() {
    let venv = Venv::with("tests/installing/other-chef.txt");
    let mut python = Command::new(venv.python());
    finish(spawn(python.args([
        "-B",
        "-c",
        "import six; print(six.__file__)",
    ])))
    .expect(0)
    .says(venv.site_packages().to_str().unwrap());
}
