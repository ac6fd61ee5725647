//! The command that installs packages on the host's distribution.

use std::collections::BTreeSet;
use std::fs;

/// A family of distributions that share a package manager and packages' names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Distribution {
    Debian,
    Fedora,
    Suse,
    Arch,
}

/// Debian's names, with those on Fedora, SUSE and Arch. Any other is taken to be the same on all.
const PACKAGES: [(&str, [&str; 3]); 9] = [
    ("libc6-dev", ["glibc-devel", "glibc-devel", "glibc"]),
    ("zlib1g-dev", ["zlib-devel", "zlib-devel", "zlib"]),
    ("libbz2-dev", ["bzip2-devel", "libbz2-devel", "bzip2"]),
    ("libffi-dev", ["libffi-devel", "libffi-devel", "libffi"]),
    ("liblzma-dev", ["xz-devel", "xz-devel", "xz"]),
    (
        "libsqlite3-dev",
        ["sqlite-devel", "sqlite3-devel", "sqlite"],
    ),
    (
        "libssl-dev",
        ["openssl-devel", "libopenssl-devel", "openssl"],
    ),
    ("xz-utils", ["xz", "xz", "xz"]),
    ("python3", ["python3", "python3", "python"]),
];

impl Distribution {
    /// Debian stands in for a distribution that is not known here.
    pub fn of_host() -> Distribution {
        let release = fs::read_to_string("/etc/os-release")
            .or_else(|_| fs::read_to_string("/usr/lib/os-release"));
        Distribution::of_release(&release.unwrap_or_default())
    }

    fn of_release(os_release: &str) -> Distribution {
        let values = (os_release.lines())
            .filter_map(|line| line.strip_prefix("ID=").or(line.strip_prefix("ID_LIKE=")));
        let mut names = values.flat_map(|value| value.split([' ', '"', '\'']));
        let known = names.find_map(|name| match name {
            "debian" | "ubuntu" => Some(Distribution::Debian),
            "fedora" | "rhel" | "centos" => Some(Distribution::Fedora),
            "suse" | "opensuse" | "sles" => Some(Distribution::Suse),
            "arch" => Some(Distribution::Arch),
            _ => None,
        });
        known.unwrap_or(Distribution::Debian)
    }

    /// Such as "on Fedora and Red Hat: sudo dnf install gcc". `packages` have Debian's names.
    pub fn advice(self, packages: &[String]) -> String {
        let (family, command, column) = match self {
            Distribution::Debian => ("Debian and Ubuntu", "apt install", None),
            Distribution::Fedora => ("Fedora and Red Hat", "dnf install", Some(0)),
            Distribution::Suse => ("SUSE", "zypper install", Some(1)),
            Distribution::Arch => ("Arch", "pacman -S --needed", Some(2)),
        };
        let names = BTreeSet::from_iter(packages.iter().map(|package| {
            let row = PACKAGES.iter().find(|(debian, _)| debian == package);
            (row.zip(column)).map_or(package.as_str(), |((_, others), column)| others[column])
        }));
        format!(
            "on {family}: sudo {command} {}",
            Vec::from_iter(names).join(" ")
        )
    }
}

#[cfg(test)]
mod tests {
    use super::Distribution;

    #[test]
    fn a_derivative_gets_its_familys_command_and_names() {
        let packages = ["zlib1g-dev", "gcc", "gcc"].map(String::from);
        for (release, command) in [
            (
                "ID=linuxmint\nID_LIKE=\"ubuntu debian\"",
                "apt install gcc zlib1g-dev",
            ),
            (
                "ID=\"rocky\"\nID_LIKE=\"rhel centos fedora\"",
                "dnf install gcc zlib-devel",
            ),
            (
                "ID=opensuse-leap\nID_LIKE='suse opensuse'",
                "zypper install gcc zlib-devel",
            ),
            ("BUILD_ID=fedora\nID=arch", "pacman -S --needed gcc zlib"),
            (
                "ID=other",
                "on Debian and Ubuntu: sudo apt install gcc zlib1g-dev",
            ),
        ] {
            let advice = Distribution::of_release(release).advice(&packages);
            assert!(advice.ends_with(command), "{advice}");
        }
    }
}
