//! `[tool.chef-x86]` of `pyproject.toml`.

use crate::support::{Sandbox, finish, project, spawn};

const SETTINGS: &str = r#"
[tool.chef-x86]
function = "lib:check"
path = ["code"]
expect = ["KeyError"]
max_size = 1
time = "10m"
jobs = 1
seed = 7
ascii = true
"#;

fn with_settings(settings: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("pyproject.toml", settings);
    sandbox.write(
        "code/lib.py",
        "def check(s: str):\n    return {'a': 1}[s]\n",
    );
    sandbox.write("below/empty", "");
    sandbox
}

#[test]
fn settings_hold_in_the_folders_below_and_the_command_line_wins() {
    let sandbox = with_settings(SETTINGS);
    finish(spawn(
        sandbox.command(&[]).current_dir(sandbox.path("below")),
    ))
    .expect(0)
    .says("Exhausted");
    assert_eq!(sandbox.summary("below/chef-out/check-1")["seed"], 7);

    sandbox
        .run(&["--out", "run", "--seed", "8", "--expect", "OSError"])
        .expect(1);
    assert_eq!(sandbox.summary("run")["seed"], 8);
    sandbox
        .run(&["diff", "lib:check", "lib:check", "--out", "diff"])
        .expect(0)
        .says("No difference:");
    assert_eq!(sandbox.summary("diff")["seed"], 7);
}

#[test]
fn settings_for_a_function_do_not_get_in_the_way_of_a_script() {
    let (sandbox, script) = (
        with_settings(SETTINGS),
        project("examples/validate_email.py"),
    );
    sandbox
        .run(&["--script", &script, "--out", "run"])
        .expect(1);
    assert_eq!(sandbox.summary("run")["seed"], 7);
    sandbox
        .run(&["--script", &script, "--out", "plain", "--no-config"])
        .expect(1);
    assert_eq!(sandbox.summary("plain")["seed"], 0);
    let sized = sandbox.run(&["--script", &script, "--max-size", "3"]);
    sized.expect(2).complains("a script gives its own sizes");
}

#[test]
fn a_wrong_setting_is_named_with_its_file() {
    for (line, complaint) in [
        ("tim = 3", "`tim` is no option; did you mean `time`?"),
        ("time = 'soon'", "`time`: invalid value 'soon'"),
        (
            "jobs = [1, 2]",
            "`jobs`: it must be text or a number, not array",
        ),
        ("ascii = 'yes'", "`ascii`: it must be true or false"),
        ("time = ", "pass --no-config"),
    ] {
        let sandbox = with_settings(&format!("[tool.chef-x86]\n{line}\n"));
        let ran = sandbox.run(&["--function", "lib:check"]);
        ran.expect(2)
            .complains("pyproject.toml")
            .complains(complaint);
        sandbox.run(&["--help"]).expect(0);
    }
}
