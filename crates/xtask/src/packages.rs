//! Installs the system packages that the project needs, or names them.

use crate::process::{Result, run, step, succeeds, tool};
use std::process::Command;

enum Need {
    Program(&'static str),
    Header(&'static str),
    PythonModule(&'static str),
    File(&'static str),
}

/// Each with its package on Debian and Ubuntu.
const NEEDS: &[(Need, &str)] = &[
    (Need::Program("cc"), "gcc"),
    (Need::Program("make"), "make"),
    (Need::Program("patch"), "patch"),
    (Need::Program("curl"), "curl"),
    (Need::Program("git"), "git"),
    (Need::Header("stdio.h"), "libc6-dev"),
    (Need::Header("zlib.h"), "zlib1g-dev"),
    (Need::Header("ffi.h"), "libffi-dev"),
    (Need::Header("sqlite3.h"), "libsqlite3-dev"),
    (Need::PythonModule("pip"), "python3-pip"),
    (Need::PythonModule("ensurepip"), "python3-venv"),
    (Need::Program("luacheck"), "lua-check"),
    (Need::Program("busted"), "lua-busted"),
    (Need::File("/usr/bin/lua5.2"), "lua5.2"),
    (Need::File("/usr/bin/lua5.4"), "lua5.4"),
    (Need::Program("strace"), "strace"),
    (Need::Program("unshare"), "util-linux"),
    (Need::Program("chromium"), "chromium"),
    (Need::Header("lua5.2/lua.h"), "liblua5.2-dev"),
    (Need::Header("lua5.4/lua.h"), "liblua5.4-dev"),
    (
        Need::File("/usr/lib/x86_64-linux-gnu/lua/5.4/lpeg.so"),
        "lua-lpeg",
    ),
    (
        Need::File("/usr/lib/x86_64-linux-gnu/lua/5.4/cjson.so"),
        "lua-cjson",
    ),
];

impl Need {
    fn is_met(&self) -> bool {
        succeeds(&mut match self {
            Need::Program(name) => tool(name, &["--version"]),
            Need::Header(name) => tool("cc", &["-E", "-include", name, "-x", "c", "/dev/null"]),
            Need::PythonModule(name) => tool("python3", &["-c", &format!("import {name}")]),
            Need::File(path) => tool("test", &["-e", path]),
        })
    }
}

fn missing() -> Vec<&'static str> {
    let unmet = NEEDS.iter().filter(|(need, _)| !need.is_met());
    unmet.map(|(_, package)| *package).collect()
}

pub fn install() -> Result {
    let mut packages = missing();
    if !packages.is_empty() && can_install() {
        step(&format!("Installing {}", packages.join(", ")));
        // One unreachable source fails the update, though the others may have the packages.
        let _ = run(&mut apt_get(&["update"]));
        run(apt_get(&["install", "--yes", "--no-install-recommends"]).args(&packages))?;
        packages = missing();
    }
    if packages.is_empty() {
        return Ok(());
    }
    let names = packages.join(" ");
    Err(format!("packages are missing; on Debian and Ubuntu: sudo apt install {names}").into())
}

/// Only root installs: anyone else is told what to install, and decides.
fn can_install() -> bool {
    let user = tool("id", &["-u"]).output();
    user.is_ok_and(|user| user.stdout == b"0\n") && succeeds(&mut apt_get(&["--version"]))
}

fn apt_get(arguments: &[&str]) -> Command {
    let mut command = tool("apt-get", arguments);
    command.env("DEBIAN_FRONTEND", "noninteractive");
    command
}
