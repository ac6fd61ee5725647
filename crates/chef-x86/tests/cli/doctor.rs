//! `doctor` on machines that lack one thing or another.

use crate::installing::on_bare_machine;
use crate::support::{Ran, Sandbox, finish, spawn};
use crate::venvs::Venv;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// With an empty cache, unless the variable names another.
fn doctor_with(sandbox: &Sandbox, args: &[&str], variable: &str, value: &Path) -> Ran {
    let mut doctor = sandbox.command(&["doctor"]);
    doctor
        .args(args)
        .env("CHEF_X86_CACHE", sandbox.path("cache"));
    finish(spawn(doctor.env(variable, value)))
}

#[test]
fn a_fit_machine_with_an_empty_cache_is_told_what_the_first_run_does() {
    let sandbox = Sandbox::new();
    let ran = doctor_with(&sandbox, &[], "CHEF_X86_Z3", "".as_ref());
    ran.expect(0)
        .says("ok     compiler  `cc`")
        .says("ok     headers   <stdio.h>, <zlib.h>");
    ran.says("To mend: chef-x86 doctor --fetch")
        .says("To mend: chef-x86 interp build lua-symbex");
    assert!(!sandbox.path("cache").exists());
}

#[test]
fn missing_programs_come_with_their_packages() {
    let sandbox = Sandbox::new();
    let ran = on_bare_machine(&sandbox, sandbox.command(&["doctor"]));
    ran.expect(1)
        .says("FAILS  compiler  this system lacks `cc`, `make`, `patch`, `tar`");
    ran.says(" gcc make patch tar\n")
        .says("neither pip nor curl")
        .says("2 problems");
}

#[test]
fn a_compiler_that_does_not_work_is_quoted() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "bin/cc",
        "#!/bin/sh\necho 'cannot find crt1.o' >&2; exit 1\n",
    );
    fs::set_permissions(sandbox.path("bin/cc"), PermissionsExt::from_mode(0o755)).unwrap();
    let ran = on_bare_machine(&sandbox, sandbox.command(&["doctor"]));
    ran.expect(1)
        .says("`cc` cannot make a program: cannot find crt1.o");
}

#[test]
fn a_missing_header_fails_unless_it_is_optional() {
    let sandbox = Sandbox::new();
    let doctor = |needs: &str| {
        sandbox.write(
            "own.toml",
            format!("format = 1\nextends = 'lua-vanilla'\n{needs}"),
        );
        doctor_with(&sandbox, &["own.toml"], "CHEF_X86_Z3", "".as_ref())
    };
    let ran = doctor("needs.headers = { 'absent.h' = 'absent-dev' }");
    ran.expect(1)
        .says("FAILS  headers   this system lacks <absent.h>")
        .says(" absent-dev\n");
    let ran = doctor("needs.optional_headers.'absent.h' = { package = 'absent-dev', gives = 'x' }");
    ran.expect(0)
        .says("would go without <absent.h> (for x)")
        .says(" absent-dev\n");
}

#[test]
fn z3_is_really_loaded() {
    let sandbox = Sandbox::new();
    let z3 = chef_setup::z3_library(&mut |_| {}).unwrap();
    doctor_with(&sandbox, &[], "CHEF_X86_Z3", &z3)
        .expect(0)
        .says("ok     Z3");

    sandbox.write("text.so", "no library");
    sandbox.write("short.so", &fs::read(&z3).unwrap()[..1 << 20]);
    for name in ["absent.so", "text.so", "short.so"] {
        let ran = doctor_with(&sandbox, &[], "CHEF_X86_Z3", &sandbox.path(name));
        ran.expect(1)
            .says("FAILS  Z3")
            .says(name)
            .says("To mend: unset CHEF_X86_Z3");
    }
}

#[test]
fn a_cache_that_cannot_be_made_fails() {
    let sandbox = Sandbox::new();
    sandbox.write("file", "");
    let ran = doctor_with(&sandbox, &[], "CHEF_X86_CACHE", &sandbox.path("file/cache"));
    ran.expect(1)
        .says("file is not a folder")
        .says("To mend: export CHEF_X86_CACHE=");
}

#[test]
fn another_chef_package_is_named_without_being_run() {
    let sandbox = Sandbox::new();
    let venv = Venv::empty(&sandbox.path("env"));
    let doctor = || doctor_with(&sandbox, &[], "VIRTUAL_ENV", &venv.root);
    sandbox.write("chef/cookbook.rb", "");
    doctor().expect(0).says("has no other `chef` package");

    let theirs = venv.site_packages().join("chef");
    fs::create_dir(&theirs).unwrap();
    fs::write(theirs.join("__init__.py"), "raise SystemExit(1)").unwrap();
    let ran = doctor();
    ran.expect(0)
        .says(theirs.to_str().unwrap())
        .says("from chef_x86 import SymbolicTest");
}
