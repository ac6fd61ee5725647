//! Fetches a wheel or a source archive through pip, and so through the user's index.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::tool;

/// Downloads the file of `requirement` that is named `archive` into `folder`.
pub(crate) fn fetch(
    requirement: &str,
    sha256: &str,
    archive: &str,
    folder: &Path,
) -> Result<(), String> {
    // pip runs a source archive's `setup.py`. Given the hash, it checks that first.
    let pinned = format!("{requirement} --hash=sha256:{}\n", sha256.to_lowercase());
    fs::write(folder.join("pinned.txt"), pinned).map_err(|cause| cause.to_string())?;
    tool::attempt(
        Command::new("python3")
            .args(["-m", "pip", "download", "--disable-pip-version-check"])
            .args(["--no-deps", "--requirement", "pinned.txt"])
            .args(selection(requirement, archive))
            .current_dir(folder),
    )
}

/// The options that make pip choose `archive`, even if it is for another Python than the host's.
fn selection<'a>(requirement: &'a str, archive: &'a str) -> Vec<&'a str> {
    let tags = archive.strip_suffix(".whl").map(|name| name.rsplit('-'));
    let tags: Vec<_> = tags.into_iter().flatten().collect();
    let [platforms, abi, python, ..] = tags[..] else {
        let name = requirement.split("==").next().unwrap_or(requirement);
        return vec!["--no-binary", name];
    };
    let mut options = vec!["--only-binary", ":all:"];
    for platform in platforms.split('.') {
        options.extend(["--platform", platform]);
    }
    if let Some(version) = python.strip_prefix("cp") {
        options.extend(["--python-version", version, "--abi", abi]);
    }
    options
}

#[cfg(test)]
mod tests {
    use super::selection;

    #[test]
    fn the_file_name_says_what_to_ask_for() {
        let options = |archive| selection("a==1", archive).join(" ");
        assert_eq!(options("a-1.tar.gz"), "--no-binary a");
        assert_eq!(
            options("a-1-py2.py3-none-any.whl"),
            "--only-binary :all: --platform any"
        );
        assert_eq!(
            options("a-1-cp313-cp313-old.new.whl"),
            "--only-binary :all: --platform old --platform new --python-version 313 --abi cp313"
        );
    }
}
