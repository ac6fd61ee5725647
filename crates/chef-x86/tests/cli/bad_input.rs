//! Bad input gets one message that names the cause, status 2, and leaves nothing behind.

use crate::support::{Ran, Sandbox, finish, project, spawn};

#[track_caller]
fn assert_refused(sandbox: &Sandbox, ran: &Ran, causes: &[&str]) {
    ran.expect(2);
    for cause in causes {
        ran.complains(cause);
    }
    assert_eq!(ran.stderr.matches("error: ").count(), 1, "{}", ran.stderr);
    assert_eq!(ran.stdout, "");
    assert!(!sandbox.path("chef-out").exists());
}

#[track_caller]
fn assert_script_refused(source: &str, options: &[&str], causes: &[&str]) {
    let sandbox = Sandbox::new();
    sandbox.write("t.py", source);
    let guest = ["--interp", "python-symbex", "--script", "t.py"];
    assert_refused(&sandbox, &sandbox.run(&[&guest, options].concat()), causes);
}

const TEST_CLASS: &str = "import chef\nclass T(chef.SymbolicTest):\n";

#[test]
fn a_syntax_error() {
    assert_script_refused("x = 1\ndef f(:\n", &[], &["t.py:2", "SyntaxError"]);
}

#[test]
fn a_failing_import() {
    assert_script_refused("import absent\n", &[], &["t.py:1", "'absent'", "--path"]);
}

#[test]
fn a_failing_set_up() {
    let source = format!("{TEST_CLASS} def setUp(self): 1 / 0\n def runTest(self): pass\n");
    assert_script_refused(&source, &[], &["t.py:3", "setting up T", "ZeroDivision"]);
}

#[test]
fn a_misused_input() {
    let source = format!("{TEST_CLASS} def runTest(self): self.getInt('n', 5, 0, 9)\n");
    assert_script_refused(&source, &[], &["t.py:3", "max_value comes before"]);
}

#[test]
fn an_unknown_test() {
    let source = format!("{TEST_CLASS} def runTest(self): pass\n");
    assert_script_refused(&source, &["--test", "U"], &["`U`", "the tests are: T"]);
}

#[test]
fn too_little_memory_to_start() {
    assert_script_refused("", &["--max-memory", "2M"], &["start-up", "--max-memory"]);
}

#[test]
fn wrong_calls() {
    let sandbox = Sandbox::new();
    sandbox.write("t.py", "");
    for (call, cause) in [
        (
            "--interp python-symbex --script absent.py",
            "script absent.py: No such file",
        ),
        ("--interp python-symbex --script .", "is not a file"),
        (
            "--interp python-symbex --script t.py --path absent",
            "module path absent",
        ),
        (
            "--interp python-symbex --script t.py --out t.py/run",
            "cannot create the run folder",
        ),
        (
            "--interp python-symbx --script t.py",
            "did you mean `python-symbex`",
        ),
        ("--interp python-vanilla --script t.py", "not instrumented"),
        ("--interp python-symbex", "--script"),
        ("--script t.py --function m:f", "cannot be used with"),
        ("--binary t.py --script t.py", "cannot be used with"),
        ("--binary absent", "program absent: No such file"),
        ("--binary t.py --time soon", "such as 90, 90s, 30m"),
        ("--binary t.py --max-memory 512", "such as 512M"),
        ("--binary t.py --jobs 0", "--jobs"),
        ("--binary t.py --strategy best", "cupa-path"),
        ("exec --binary absent", "absent"),
        ("exec --interp perl", "unknown interpreter `perl`"),
        ("interp path perl", "unknown interpreter `perl`"),
    ] {
        let ran = sandbox.run(&Vec::from_iter(call.split(' ')));
        assert_refused(&sandbox, &ran, &[cause]);
    }
}

#[test]
fn a_file_that_is_no_x86_64_elf() {
    const MACHINE_OFFSET: usize = 18;
    let sandbox = Sandbox::new();
    let mut elf = std::fs::read(sandbox.path(sandbox.compile("examples/calculator.c"))).unwrap();
    sandbox.write("text", "#!/bin/sh\n");
    sandbox.write("cut", &elf[..100]);
    elf[MACHINE_OFFSET] = libc::EM_AARCH64 as u8;
    sandbox.write("arm", elf);
    for (file, cause) in [("text", "ELF"), ("cut", "ELF"), ("arm", "x86-64")] {
        for command in [&[][..], &["exec"]] {
            let ran = sandbox.run(&[command, &["--binary", file]].concat());
            assert_refused(&sandbox, &ran, &[file, cause]);
        }
    }
}

/// Explores with an empty cache, which must hold no interpreter afterwards.
#[track_caller]
fn assert_build_refused(sandbox: &Sandbox, interp: &str, path: Option<&str>, causes: &[&str]) {
    let script = project("examples/average.py");
    let mut command = sandbox.command(&["--interp", interp, "--script", &script]);
    command.env("CHEF_X86_CACHE", sandbox.path("cache"));
    command.envs(path.map(|path| ("PATH", sandbox.path(path))));
    assert_refused(sandbox, &finish(spawn(&mut command)), causes);
    for kind in sandbox.path("cache").read_dir().unwrap().flatten() {
        for entry in kind.path().read_dir().unwrap().flatten() {
            let name = entry.file_name().into_string().unwrap();
            assert!(name.ends_with(".lock") || name.ends_with(".log"), "{name}");
        }
    }
}

#[test]
fn a_missing_compiler() {
    let causes = ["lacks `cc`", "apt install", " gcc"];
    assert_build_refused(&Sandbox::new(), "python-symbex", Some("empty"), &causes);
}

fn write_descriptor(sandbox: &Sandbox, origin: &str) {
    let source = format!(
        "archive = 'toy.tar'\nsha256 = '{}'\n{origin}",
        "0".repeat(64)
    );
    sandbox.write(
        "toy.toml",
        format!("format = 1\nexecutable = 'toy'\n[source]\n{source}\n"),
    );
}

#[test]
fn a_failed_download() {
    let sandbox = Sandbox::new();
    let url = format!("file://{}", project("tests/absent.tar"));
    write_descriptor(&sandbox, &format!("urls = [{url:?}]"));
    assert_build_refused(
        &sandbox,
        "toy.toml",
        None,
        &["cannot download toy.tar", &url],
    );
}

#[test]
fn a_wrong_hash() {
    let sandbox = Sandbox::new();
    sandbox.write("toy.tar", "not what was pinned");
    write_descriptor(&sandbox, "path = 'toy.tar'");
    assert_build_refused(
        &sandbox,
        "toy.toml",
        None,
        &["toy.tar has the wrong sha256"],
    );
}
