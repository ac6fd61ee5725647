//! Packs of interpreters, and shell completions. `cargo xtask installs` tries the installs.

use crate::support::{Ran, Sandbox, finish, project, spawn};
use std::fs;
use std::process::Command;

/// As on a machine with a cache of its own, and no program to compile or download with.
pub fn on_bare_machine(sandbox: &Sandbox, mut command: Command) -> Ran {
    command.env("CHEF_X86_CACHE", sandbox.path("cache"));
    command.env("PATH", sandbox.path("bin"));
    command.env_remove("CHEF_X86_Z3").env_remove("VIRTUAL_ENV");
    finish(spawn(&mut command))
}

#[test]
fn a_pack_is_all_that_a_bare_machine_needs() {
    let sandbox = Sandbox::new();
    let pack = [
        "interp",
        "pack",
        "python-symbex",
        "lua-symbex",
        "--to",
        "all.tar.gz",
    ];
    let builds = "python-symbex, python-vanilla, lua-symbex, lua-vanilla";
    sandbox.run(&pack).expect(0).says(builds);

    let bare = |args: &[&str]| on_bare_machine(&sandbox, sandbox.command(args));
    bare(&["interp", "unpack", "all.tar.gz"])
        .expect(0)
        .says(builds)
        .says("0 there already");
    for (interp, script) in [
        ("python-symbex", "examples/validate_email.py"),
        ("lua-symbex", "examples/parse_version.lua"),
    ] {
        let guest = [
            "--interp",
            interp,
            "--script",
            &project(script),
            "--stop-on-finding",
        ];
        on_bare_machine(&sandbox, sandbox.exploration(interp, &guest)).expect(1);
        bare(&["replay", interp, "--coverage"]).expect(0);
        bare(&["explain", interp, "1"]).expect(0);
        bare(&["report", interp]).expect(0);
    }
    assert!(!sandbox.path("cache/logs").exists(), "something was built");

    let doctor = bare(&["doctor"]);
    doctor
        .expect(0)
        .says("`cc`")
        .says("which only a new build would need");
    doctor
        .says("ok     Z3")
        .says("ok     builds    lua-vanilla");

    let python = bare(&["interp", "path", "python-symbex"]).stdout;
    let prefix = python.split_once("/bin/").unwrap().0;
    fs::remove_file(format!("{prefix}/lib/python3.11/os.py")).unwrap();
    let doctor = bare(&["doctor"]);
    doctor
        .expect(1)
        .says("is damaged: lib/python3.11/os.py is missing");
    let remedy = doctor
        .stdout
        .lines()
        .find_map(|line| line.split_once("To mend: rm"));
    let mut sh = Command::new("sh");
    finish(spawn(sh.args(["-c", &format!("rm{}", remedy.unwrap().1)]))).expect(0);
    bare(&["interp", "unpack", "all.tar.gz"])
        .expect(0)
        .says("1 added");
    bare(&["doctor"]).expect(0);
}

#[test]
fn packing_overwrites_no_file_and_unpacking_takes_only_packs() {
    let sandbox = Sandbox::new();
    sandbox.write("mine", "precious");
    let pack = |name, to| sandbox.run(&["interp", "pack", name, "--to", to]);
    pack("lua-symbex", "mine")
        .expect(2)
        .complains("mine exists; give --force");
    pack("lua-symbex", ".")
        .expect(2)
        .complains("is not a plain file");
    pack("lua-symbex", "absent/pack")
        .expect(2)
        .complains("cannot write absent/pack");
    pack("lua-simbex", "pack")
        .expect(2)
        .complains("did you mean `lua-symbex`");
    assert_eq!(sandbox.read("mine"), "precious");
    assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), 1);

    let unpack = |file| on_bare_machine(&sandbox, sandbox.command(&["interp", "unpack", file]));
    unpack("mine")
        .expect(2)
        .complains("cannot unpack mine: it is not a pack");
    unpack("absent")
        .expect(2)
        .complains("cannot unpack absent: No such file");
}

#[test]
fn bash_completes_commands_options_and_interpreters() {
    let sandbox = Sandbox::new();
    let script = sandbox.run(&["completions", "bash"]);
    sandbox.write("completions", &script.expect(0).stdout);
    let complete = |line: &str| {
        let ask = r#"source ./completions; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
            function=$(complete -p chef-x86); function=${function#*-F }
            ${function%% *} "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[*]}""#;
        let mut bash = Command::new("bash");
        bash.args(["-c", ask, "bash", "chef-x86"])
            .args(line.split(' '));
        let ran = finish(spawn(bash.current_dir(sandbox.path(""))));
        ran.expect(0).stdout.trim().to_owned()
    };
    assert_eq!(complete("doc"), "doctor");
    assert_eq!(complete("--stop"), "--stop-on-finding");
    assert_eq!(complete("--interp python-s"), "python-symbex");
    assert_eq!(complete("interp unp"), "unpack");
    assert_eq!(complete("interp build lua-sy"), "lua-symbex");
    assert_eq!(complete("doctor --f"), "--fetch");

    for shell in ["zsh", "fish"] {
        sandbox
            .run(&["completions", shell])
            .expect(0)
            .says("python-symbex");
    }
    sandbox
        .run(&["completions", "dos"])
        .expect(2)
        .complains("bash");
}

#[test]
fn help_has_examples() {
    for command in ["interp", "doctor", "completions"] {
        let help = Sandbox::new().run(&[command, "--help"]);
        help.expect(0).says("Examples:\n");
    }
}
