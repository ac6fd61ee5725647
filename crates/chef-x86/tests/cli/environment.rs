//! Finding the virtual environment and the project, and importing from them.

use crate::support::{Ran, Sandbox, finish, spawn};
use crate::venvs::Venv;
use std::fs;
use std::process::Command;

const SITE: &str = "lib/python3.11/site-packages";

/// The files of an environment. Its module `which` holds its name.
fn make_venv(sandbox: &Sandbox, root: &str, library: &str, settings: &str) {
    sandbox.write(&format!("{root}/pyvenv.cfg"), settings);
    let module = format!("{root}/lib/{library}/site-packages/which.py");
    sandbox.write(&module, format!("NAME = {root:?}\n"));
}

fn exploration(sandbox: &Sandbox, script: &str, options: &[&str]) -> Command {
    let _ = fs::remove_dir_all(sandbox.path("run"));
    sandbox.exploration("run", &[&["--script", script], options].concat())
}

fn run(command: &mut Command) -> Ran {
    finish(spawn(command))
}

fn logged(sandbox: &Sandbox) -> String {
    sandbox.tests("run")[0]["log"][0].as_str().unwrap().into()
}

/// A script that logs an expression, and has no input.
fn logging(imports: &str, expression: &str) -> String {
    format!(
        "import chef, {imports}\nclass T(chef.SymbolicTest):\n    \
         def runTest(self): self.log({expression})\n"
    )
}

#[test]
fn environments_are_taken_in_their_order() {
    let sandbox = Sandbox::new();
    for root in ["given", "active", "conda", "own", ".venv"] {
        make_venv(&sandbox, root, "python3.11", "");
    }
    sandbox.write("t.py", logging("which", "which.NAME"));
    fs::create_dir(sandbox.path("own/bin")).unwrap();
    let installed = sandbox.path("own/bin/chef-x86");
    // A child writes the copy: one that we held open could be busy in another test's fork.
    let mut cp = Command::new("cp");
    run(cp.arg(env!("CARGO_BIN_EXE_chef-x86")).arg(&installed)).expect(0);
    let taken = |options: &[&str], variables: &[(&str, &str)]| {
        let usual = exploration(&sandbox, "t.py", options);
        let mut command = Command::new(&installed);
        command.args(usual.get_args()).current_dir(sandbox.path(""));
        for name in ["VIRTUAL_ENV", "CONDA_PREFIX", "CONDA_DEFAULT_ENV"] {
            command.env_remove(name);
        }
        let ran = run(command.envs(variables.iter().copied()));
        ran.expect(0).complains("Environment: ");
        ran.complains(&format!("{} (", logged(&sandbox)));
        logged(&sandbox)
    };
    let (active, conda) = (("VIRTUAL_ENV", "active"), ("CONDA_PREFIX", "conda"));
    assert_eq!(taken(&["--venv", "given"], &[active, conda]), "given");
    assert_eq!(taken(&[], &[active, conda]), "active");
    assert_eq!(taken(&[], &[conda]), "conda");
    assert_eq!(taken(&[], &[]), "own");
    sandbox.write("own/pipx_metadata.json", "{}");
    assert_eq!(taken(&[], &[conda, ("CONDA_DEFAULT_ENV", "base")]), ".venv");

    let ran = run(exploration(&sandbox, "t.py", &["--no-venv"]).envs([active]));
    ran.expect(2).complains("No module named 'which'");
}

#[test]
fn pth_files_are_obeyed_and_nothing_hides_chef_or_the_standard_library() {
    let sandbox = Sandbox::new();
    let home = sandbox.path("system/bin");
    let settings = format!("home = {}\n", home.display());
    make_venv(&sandbox, "env", "python3.11", &settings);
    for (name, text) in [
        ("chef/__init__.py", "raise ImportError('another chef')"),
        ("colorsys.py", "raise ImportError('an old backport')"),
        ("a.pth", "# note\n\n../../../../far\nabsent\nimport hook\n"),
        ("hook.py", "import sys\nsys.hooked = 'yes'"),
    ] {
        sandbox.write(&format!("env/{SITE}/{name}"), text);
    }
    sandbox.write(&format!("system/{SITE}/shared.py"), "");
    sandbox.write("far/lib.py", "def check(text):\n    assert text != 'ok'\n");
    sandbox.write(
        "t.py",
        "import chef, colorsys, lib, shared, sys\n\
         assert sys.hooked and sys.prefix.endswith('/env')\n\
         lib.check(chef.symbolize('..', 'text'))\n",
    );
    let explore = || run(exploration(&sandbox, "t.py", &[]).env("VIRTUAL_ENV", "env"));
    explore().expect(2).complains("No module named 'shared'");

    let settings = settings + "include-system-site-packages = true\n";
    sandbox.write("env/pyvenv.cfg", settings);
    explore().expect(1).says("AssertionError at lib.py:2");
    // These have no variable.
    sandbox.assert_replays("run", &[]);
    let id = sandbox.findings("run")[0]["id"].to_string();
    let explained = sandbox.run(&["explain", "run", &id]);
    explained.expect(0).says("assert text != 'ok'");
}

#[test]
fn a_project_is_found_from_the_script_or_the_current_folder() {
    let sandbox = Sandbox::new();
    let project = "[tool.setuptools.packages.find]\nwhere = ['code']\n";
    sandbox.write("app/pyproject.toml", project);
    sandbox.write("app/src/first/__init__.py", "NAME = 'source'");
    sandbox.write("app/code/second.py", "");
    sandbox.write("app/third.py", "");
    make_venv(&sandbox, "app/venv", "python3.11", "");
    let script = logging("first, second, third, which", "first.NAME");
    sandbox.write("app/tests/t.py", &script);
    sandbox.write("t.py", &script);
    run(&mut exploration(&sandbox, "app/tests/t.py", &[])).expect(0);
    assert_eq!(logged(&sandbox), "source");

    let copy = format!("app/venv/{SITE}/first/__init__.py");
    sandbox.write(&copy, "NAME = 'copy'");
    let mut command = sandbox.exploration("../../other", &["--script", "../../t.py"]);
    let ran = run(command.current_dir(sandbox.path("app/tests")));
    ran.expect(0).complains("The installed copy of first hides");
    assert_eq!(sandbox.tests("other")[0]["log"][0], "copy");

    let mut command = exploration(&sandbox, "app/tests/t.py", &["--path", "app/src"]);
    assert!(!run(&mut command).expect(0).stderr.contains("hides"));
    assert_eq!(logged(&sandbox), "source");
}

#[test]
fn editable_installs_of_each_backend_are_imported() {
    const INSTALL: &str = "import importlib, shutil, sys
backend, site = sys.argv[1:]
name = importlib.import_module(backend).build_editable('../wheels')
shutil.unpack_archive(f'../wheels/{name}', site, 'zip')";
    let exact = "[tool.hatch.build]\ndev-mode-exact = true";
    let projects = [
        ("by_path", "src", "setuptools.build_meta", ""),
        ("by_finder", ".", "setuptools.build_meta", ""),
        ("hatched", "src", "hatchling.build", ""),
        ("redirected", "src", "hatchling.build", exact),
        ("flitted", "src", "flit_core.buildapi", ""),
    ];
    let (sandbox, tools) = (Sandbox::new(), Venv::with("tests/packages/backends.txt"));
    let site = Venv::empty(&sandbox.path("env")).site_packages();
    let needed = "editables";
    std::os::unix::fs::symlink(tools.site_packages().join(needed), site.join(needed)).unwrap();
    fs::create_dir(sandbox.path("wheels")).unwrap();
    for (name, folder, backend, more) in projects {
        let text = format!("[project]\nname = '{name}'\nversion = '1'\ndescription = ''\n{more}");
        sandbox.write(&format!("{name}.git/pyproject.toml"), text);
        sandbox.write(&format!("{name}.git/{folder}/{name}/__init__.py"), "N = 1");
        let mut python = Command::new(tools.python());
        python
            .args(["-X", "utf8", "-c", INSTALL, backend])
            .arg(&site);
        run(python.current_dir(sandbox.path(&format!("{name}.git")))).expect(0);
    }
    let hook = sandbox.read(&format!("env/{SITE}/__editable__.by_finder-1.pth"));
    assert!(hook.starts_with("import "), "{hook}");

    let names = projects.map(|project| project.0);
    let sum = format!("str({}.N)", names.join(".N + "));
    sandbox.write("t.py", logging(&names.join(", "), &sum));
    run(&mut exploration(&sandbox, "t.py", &["--venv", "env"])).expect(0);
    assert_eq!(logged(&sandbox), "5");
    sandbox.assert_replays("run", &[]);
}

#[test]
fn an_environment_that_no_build_fits_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("t.py", "");
    sandbox.write("t.lua", "");
    make_venv(&sandbox, "11", "python3.11", "");
    make_venv(&sandbox, "12", "python3.12", "");
    make_venv(&sandbox, "13", "python3.13", "");
    make_venv(&sandbox, "free", "python3.13t", "");
    make_venv(&sandbox, "pypy", "pypy3.11", "");
    make_venv(&sandbox, "graal", "python3.11", "implementation = GraalVM");
    make_venv(&sandbox, "remade", "python3.11", "");
    make_venv(&sandbox, "remade", "python3.12", "version = 3.12.1");
    for (options, complaint) in [
        ("12", "for CPython 3.12, and the builds are of CPython 3.11"),
        ("remade", "for CPython 3.12"),
        ("free", "for free-threaded CPython 3.13"),
        ("pypy", "for PyPy 3.11"),
        ("graal", "for GraalVM 3.11"),
        ("13 --interp python-symbex", "python3.13-symbex would fit"),
        ("13 --interp python-ptr,python-hash", "is CPython 3.11"),
        ("11 --interp python3.13-symbex", "; python-symbex would fit"),
        ("absent", "absent (from --venv): it cannot be read"),
        (".", "it has no lib/python3.N/site-packages"),
    ] {
        let options = Vec::from_iter(["--venv"].into_iter().chain(options.split(' ')));
        let ran = run(&mut exploration(&sandbox, "t.py", &options));
        ran.expect(2).complains(complaint).complains("--no-venv");
    }
    let ran = run(&mut exploration(&sandbox, "t.lua", &["--venv", "11"]));
    ran.expect(2).complains("--venv is for Python");
    run(exploration(&sandbox, "t.lua", &[]).env("VIRTUAL_ENV", "12")).expect(0);

    let base = [("CONDA_PREFIX", "12"), ("CONDA_DEFAULT_ENV", "base")];
    let ran = run(exploration(&sandbox, "t.py", &[]).envs(base));
    ran.expect(0).complains("Not using the environment 12");
}
