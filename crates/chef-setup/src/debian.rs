//! Fetches upstream archives out of a Debian source package.
//!
//! apt runs on a private copy of the system's package sources, turned from `deb` into `deb-src`,
//! and with private state. It needs no privileges and changes nothing on the system.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use crate::tool;

/// Downloads the archives of `package` into `folder`.
pub(crate) fn fetch_archives(package: &str, folder: &Path) -> Result<(), String> {
    if !tool::is_installed("apt-get") {
        return Err("this system has no apt-get".to_owned());
    }
    let state = folder.join("apt");
    create_state(&state).map_err(|cause| format!("cannot set apt up: {cause}"))?;
    let apt = || {
        let mut command = Command::new("apt-get");
        command
            .current_dir(folder)
            .args(["-o", "Dir::Etc::SourceList=/dev/null"]);
        for (option, name) in [
            ("Dir::Etc::SourceParts", "sources"),
            ("Dir::State::Lists", "lists"),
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
    tool::attempt(apt().args(["source", "--download-only", "--tar-only", "--", package]))
        .map_err(|reason| updated.err().unwrap_or(reason))
}

fn create_state(state: &Path) -> io::Result<()> {
    for folder in ["sources", "lists/partial", "cache/archives/partial"] {
        fs::create_dir_all(state.join(folder))?;
    }
    // The system's update hooks act on the system's own state.
    let hooks = ["Pre-Invoke", "Post-Invoke", "Post-Invoke-Success"];
    let cleared = hooks
        .map(|hook| format!("#clear APT::Update::{hook};\n"))
        .concat();
    fs::write(state.join("no-hooks.conf"), cleared)?;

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
                as_source_list(&text),
            )?;
        }
    }
    Ok(())
}

/// Rewrites a list in either of apt's formats to name source packages.
fn as_source_list(list: &str) -> String {
    let rewrite = |line: &str| match line.trim_start().split_once([' ', '\t']) {
        Some(("deb", rest)) => format!("deb-src {rest}\n"),
        Some(("Types:", _)) => "Types: deb-src\n".to_owned(),
        _ => format!("{line}\n"),
    };
    list.lines().map(rewrite).collect()
}

#[cfg(test)]
mod tests {
    use super::as_source_list;

    #[test]
    fn both_formats_turn_into_source_lists() {
        assert_eq!(
            as_source_list("# deb old\ndeb [arch=amd64] file:/mirror stable main"),
            "# deb old\ndeb-src [arch=amd64] file:/mirror stable main\n"
        );
        assert_eq!(
            as_source_list("Types: deb deb-src\nURIs: file:/mirror\n"),
            "Types: deb-src\nURIs: file:/mirror\n"
        );
    }
}
