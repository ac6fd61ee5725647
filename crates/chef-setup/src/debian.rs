//! Fetches a Debian binary package, or the upstream archives of a source package.
//!
//! apt runs on a private list of package sources, and with private state. It needs no privileges
//! and changes nothing on the system.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fmt, fs, io};

use crate::tool;

const ARCHIVE: &str = "http://deb.debian.org/debian";

pub(crate) struct Package<'a> {
    name: &'a str,
    /// A release of Debian; else the system's package sources are used.
    suite: Option<&'a str>,
    is_binary: bool,
}

impl fmt::Display for Package<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if self.is_binary { "binary" } else { "source" };
        write!(f, "the Debian {kind} package {}", self.name)?;
        self.suite.map_or(Ok(()), |suite| write!(f, " of {suite}"))
    }
}

impl Package<'_> {
    /// From `NAME` or `NAME/SUITE`.
    pub fn new(text: &str, is_binary: bool) -> Package<'_> {
        let (name, suite) = text
            .split_once('/')
            .map_or((text, None), |(name, suite)| (name, Some(suite)));
        Package {
            name,
            suite,
            is_binary,
        }
    }

    /// Downloads the package's archives into `folder`.
    pub fn fetch(&self, folder: &Path) -> Result<(), String> {
        if !tool::is_installed("apt-get") {
            return Err("this system has no apt-get".to_owned());
        }
        let state = folder.join("apt");
        self.create_state(&state)
            .map_err(|cause| format!("cannot set apt up: {cause}"))?;
        let apt = || {
            let mut command = Command::new("apt-get");
            command
                .current_dir(folder)
                .args(["-o", "Dir::Etc::SourceList=/dev/null"]);
            for (option, name) in [
                ("Dir::Etc::SourceParts", "sources"),
                ("Dir::State::Lists", "lists"),
                ("Dir::State::status", "status"),
                ("Dir::Cache", "cache"),
            ] {
                command
                    .arg("-o")
                    .arg(format!("{option}={}", state.join(name).display()));
            }
            command.arg("-c").arg(state.join("no-hooks.conf"));
            command
        };
        // One repository without sources fails the update, though the others may have the package.
        let updated = tool::attempt(apt().arg("update"));
        let verb: &[&str] = match self.is_binary {
            true => &["download"],
            false => &["source", "--download-only", "--tar-only"],
        };
        tool::attempt(apt().args(verb).args(["--", self.name]))
            .map_err(|reason| updated.err().unwrap_or(reason))
    }

    fn create_state(&self, state: &Path) -> io::Result<()> {
        for folder in ["sources", "lists/partial", "cache/archives/partial"] {
            fs::create_dir_all(state.join(folder))?;
        }
        // The system's update hooks act on the system's own state.
        let hooks = ["Pre-Invoke", "Post-Invoke", "Post-Invoke-Success"];
        let cleared = hooks
            .map(|hook| format!("#clear APT::Update::{hook};\n"))
            .concat();
        fs::write(state.join("no-hooks.conf"), cleared)?;
        // With nothing installed, no version of the system's outranks the one in the lists.
        fs::write(state.join("status"), "")?;

        let kind = if self.is_binary { "deb" } else { "deb-src" };
        if let Some(suite) = self.suite {
            // The host may lack this release's key. The pinned hash vouches for the file.
            let list = format!("{kind} [trusted=yes] {ARCHIVE} {suite} main\n");
            return fs::write(state.join("sources/suite.list"), list);
        }

        let parts = fs::read_dir("/etc/apt/sources.list.d")
            .into_iter()
            .flatten()
            .flatten();
        let lists = parts
            .map(|entry| entry.path())
            .chain([PathBuf::from("/etc/apt/sources.list")]);
        for (index, list) in lists.enumerate() {
            let extension = list.extension().and_then(|extension| extension.to_str());
            if let (Some(extension @ ("list" | "sources")), Ok(text)) =
                (extension, fs::read_to_string(&list))
            {
                fs::write(
                    state.join(format!("sources/{index}.{extension}")),
                    with_kind(&text, kind),
                )?;
            }
        }
        Ok(())
    }
}

/// Rewrites a list in either of apt's formats to name packages of one kind: `deb` or `deb-src`.
fn with_kind(list: &str, kind: &str) -> String {
    let rewrite = |line: &str| match line.trim_start().split_once([' ', '\t']) {
        Some(("deb", rest)) => format!("{kind} {rest}\n"),
        Some(("Types:", _)) => format!("Types: {kind}\n"),
        _ => format!("{line}\n"),
    };
    list.lines().map(rewrite).collect()
}

#[cfg(test)]
mod tests {
    use super::with_kind;

    #[test]
    fn both_formats_turn_into_source_lists() {
        assert_eq!(
            with_kind(
                "# deb old\ndeb [arch=amd64] file:/mirror stable main",
                "deb-src"
            ),
            "# deb old\ndeb-src [arch=amd64] file:/mirror stable main\n"
        );
        assert_eq!(
            with_kind("Types: deb deb-src\nURIs: file:/mirror\n", "deb-src"),
            "Types: deb-src\nURIs: file:/mirror\n"
        );
    }
}
