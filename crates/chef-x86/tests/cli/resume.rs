//! A run that is stopped and resumed until it ends has the tests of one that was left alone.

mod refusals;

use crate::support::{Ran, Sandbox, finish, project, spawn};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;
use std::fs;
use std::time::Duration;

const SCRIPT: &str = "import chef, words
class Words(chef.SymbolicTest):
    def runTest(self):
        words.count(self.getString('text', 'abcd', max_size=4))
";
const MODULE: &str = "def count(text):
    total = 0
    for letter in text:
        if letter == ' ':
            total += 1
        elif letter == '!':
            total -= 1
    return 1 // (total - 4)
";
const WORDS: [&str; 4] = ["--interp", "python-symbex", "--script", "test_words.py"];

fn with_words() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("test_words.py", SCRIPT);
    sandbox.write("words.py", MODULE);
    sandbox
}

fn resume(sandbox: &Sandbox, out: &str, options: &[&str]) -> Ran {
    sandbox.run(&[&["resume", out, "--time", "10m"], options].concat())
}

/// Duplicates are kept.
pub fn paths(sandbox: &Sandbox, out: &str) -> Vec<String> {
    let path = |test: &Value| {
        let outcome = &test["outcome"];
        let keys = [&test["test"], &test["hl_path"], &test["finding"]];
        format!(
            "{keys:?} {:?}",
            ["kind", "type", "status"].map(|key| &outcome[key])
        )
    };
    let mut paths = Vec::from_iter(sandbox.tests(out).iter().map(path));
    paths.sort();
    paths
}

#[track_caller]
fn assert_same_run(sandbox: &Sandbox, out: &str) {
    assert_eq!(paths(sandbox, out), paths(sandbox, "whole"));
    let (summary, whole) = (sandbox.summary(out), sandbox.summary("whole"));
    for key in [
        "ended",
        "exhausted",
        "tests",
        "hl_paths",
        "findings",
        "divergences",
        "narrowed",
    ] {
        assert_eq!(summary[key], whole[key], "{key}");
    }
    for (id, test) in (1..).zip(sandbox.tests(out)) {
        assert_eq!(test["id"], id);
    }
    assert!(!sandbox.path(out).join("pending.bin").exists());
}

/// Explores into `whole` at once, and into `parts` so many paths at a time.
#[track_caller]
fn assert_resumes(sandbox: &Sandbox, guest: &[&str], paths: &str) {
    let whole = sandbox.explore("whole", guest);
    let mut last = sandbox.explore("parts", &[&["--max-paths", paths], guest].concat());
    assert_eq!(sandbox.summary("parts")["ended"], "max_paths");
    while sandbox.summary("parts")["ended"] == "max_paths" {
        let before = sandbox.summary("parts")["ll_paths"].as_u64();
        last = resume(sandbox, "parts", &["--max-paths", paths]);
        assert!(!last.stderr.contains("again"), "{}", last.stderr);
        let summary = sandbox.summary("parts");
        let has_moved = summary["ll_paths"].as_u64() > before || summary["pending"] == 0;
        assert!(has_moved, "{}", last.stderr);
    }
    assert_eq!(last.code, whole.code);
    assert_same_run(sandbox, "parts");
}

#[test]
fn a_script_goes_on_after_a_budget_while_its_folder_grows() {
    let sandbox = with_words();
    sandbox.explore("whole", &WORDS).expect(1);
    sandbox.explore("parts", &[&WORDS[..], &["--max-paths", "40"]].concat());
    let first = sandbox.read("parts/tests.jsonl");
    (0..50).for_each(|number| sandbox.write(&format!("note-{number}.txt"), ""));
    sandbox.write("words.py", MODULE);
    let mut elsewhere = sandbox.command(&["resume", ".", "--time", "10m", "--jobs", "2"]);
    let ran = finish(spawn(elsewhere.current_dir(sandbox.path("parts"))));
    ran.expect(1).says("ZeroDivisionError").says("Exhausted");
    assert!(!ran.stderr.contains("again"), "{}", ran.stderr);
    assert_same_run(&sandbox, "parts");
    assert!(sandbox.read("parts/tests.jsonl").starts_with(&first));

    let tests = sandbox.tests("parts");
    let (earlier, later) = tests.split_at(first.lines().count());
    let time = |test: &Value| test["time_s"].as_f64().unwrap();
    assert!(
        later
            .iter()
            .all(|test| time(test) > time(earlier.last().unwrap()))
    );
    let ll_paths = |out| sandbox.summary(out)["ll_paths"].clone();
    assert_eq!(ll_paths("parts"), ll_paths("whole"));

    let read = || ["summary.json", "tests.jsonl"].map(|it| sandbox.read(&format!("parts/{it}")));
    let before = read();
    resume(&sandbox, "parts", &[])
        .expect(1)
        .says("is exhausted");
    assert_eq!(read(), before);
}

#[test]
fn kills_and_interrupts_at_any_moment_lose_and_double_nothing() {
    let sandbox = Sandbox::new();
    let guest = ["--binary", sandbox.compile("tests/programs/many_paths.c")];
    let guest = [&guest[..], &["--jobs", "2", "--no-jit", "--", "crash"]].concat();
    sandbox.explore("whole", &guest).expect(1);
    let mut run = spawn(&mut sandbox.exploration("parts", &guest));
    for round in 1..=12 {
        sandbox.await_tests("parts", round * 300, &mut run);
        let signal = [Signal::SIGKILL, Signal::SIGINT][round % 2];
        kill(Pid::from_raw(run.id() as i32), signal).unwrap();
        finish(run);
        let again = || spawn(&mut sandbox.command(&["resume", "parts", "--time", "10m"]));
        // This one dies while it takes the run up.
        let mut brief = again();
        std::thread::sleep(Duration::from_millis(round as u64 * 3));
        brief.kill().unwrap();
        finish(brief);
        run = again();
        if sandbox.read("parts/tests.jsonl").lines().count() > 6000 {
            break;
        }
    }
    finish(run).expect(1);
    assert_same_run(&sandbox, "parts");
    let new_code = |test: &&Value| test["new_code"] == true;
    assert!(sandbox.tests("parts").iter().filter(new_code).count() <= 50);
}

#[test]
fn a_running_search_stores_its_pending_work() {
    let sandbox = Sandbox::new();
    let guest = ["--binary", sandbox.compile("tests/programs/endless.c")];
    let mut run = spawn(&mut sandbox.exploration("run", &guest));
    while !sandbox.path("run/pending.bin").exists() {
        assert_eq!(run.try_wait().unwrap(), None);
        std::thread::sleep(Duration::from_millis(10));
    }
    resume(&sandbox, "run", &[])
        .expect(2)
        .complains("still running");
    run.kill().unwrap();
    finish(run);
    let ran = resume(&sandbox, "run", &["--max-paths", "10"]);
    ran.expect(0).complains("pending.");
}

#[test]
fn damage_costs_only_time() {
    let sandbox = Sandbox::new();
    let guest = ["--binary", sandbox.compile("examples/calculator.c")];
    sandbox.explore("whole", &guest).expect(1);
    let new_code = |out| {
        sandbox
            .read(&format!("{out}/tests.jsonl"))
            .matches("new_code")
            .count()
    };
    type Damage = fn(&mut Vec<u8>);
    let damages: [(&str, Damage, &str); 3] = [
        (
            "tests.jsonl",
            |bytes| bytes.extend(b"{\"id\":9,\"te"),
            "pending.",
        ),
        ("tests.jsonl", |bytes| _ = bytes.pop(), "relies on are gone"),
        ("pending.bin", |bytes| bytes[30] ^= 1, "it is damaged"),
    ];
    for (number, (file, damage, complaint)) in damages.into_iter().enumerate() {
        let out = ["a", "b", "c"][number];
        sandbox.explore(out, &[&guest[..], &["--max-paths", "5"]].concat());
        let mut bytes = fs::read(sandbox.path(out).join(file)).unwrap();
        damage(&mut bytes);
        fs::write(sandbox.path(out).join(file), bytes).unwrap();
        resume(&sandbox, out, &[]).expect(1).complains(complaint);
        assert_same_run(&sandbox, out);
        assert_eq!(new_code(out), new_code("whole"));
    }
}

#[test]
fn narrowing_carries_over() {
    let sandbox = Sandbox::new();
    let guest = ["--binary", sandbox.compile("tests/programs/unsupported.c")];
    assert_resumes(&sandbox, &guest, "1");
    assert_eq!(sandbox.summary("parts")["exhausted"], false);
    resume(&sandbox, "parts", &[]).says("nothing pending, though it is not exhausted");
}

#[test]
fn divergences_carry_over() {
    let (sandbox, script) = (Sandbox::new(), project("tests/scripts/divergent.py"));
    let guest = ["--interp", "python-symbex", "--script", &script];
    assert_resumes(
        &sandbox,
        &[&guest[..], &["--test", "PartlyReal"]].concat(),
        "1",
    );
    assert_eq!(sandbox.summary("parts")["divergences"], 1);
}

#[test]
fn a_lua_portfolio_goes_on() {
    let (sandbox, script) = (Sandbox::new(), project("examples/paging.lua"));
    assert_resumes(
        &sandbox,
        &["--interp", "lua-symbex,lua-ptr", "--script", &script],
        "3",
    );
    let summary = sandbox.summary("parts");
    let members = summary["portfolio"].as_array().unwrap().iter();
    assert_eq!(
        summary["tests"],
        members.flat_map(|it| it["tests"].as_u64()).sum::<u64>()
    );
}

#[test]
fn outside_inputs_go_on_and_no_variable_is_stored() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "main.lua",
        "if arg[1]:sub(1, 1) == '-' then os.exit(2) end
         if arg[1] == 'go' and os.getenv('KEY'):sub(6, 6) == 'x' then error('opened') end",
    );
    let guest = [
        "--interp",
        "lua-symbex",
        "--script",
        "main.lua",
        "--auto",
        "--",
        "ab",
    ];
    for (out, paths) in [("whole", "1000"), ("parts", "1")] {
        let mut command = sandbox.exploration(out, &[&["--max-paths", paths], &guest[..]].concat());
        finish(spawn(command.env("KEY", "secret")));
    }
    assert!(!sandbox.read("parts/resume.json").contains("secret"));
    resume(&sandbox, "parts", &[]).expect(1).says("opened");
    assert_same_run(&sandbox, "parts");
}

#[test]
fn a_merged_run_goes_on_to_every_outcome() {
    let sandbox = Sandbox::new();
    let guest = [
        "--binary",
        sandbox.compile("examples/calculator.c"),
        "--merge",
        "everything",
    ];
    sandbox.explore("whole", &guest).expect(1);
    sandbox.explore("parts", &[&guest[..], &["--max-paths", "1"]].concat());
    resume(&sandbox, "parts", &[]).expect(1).says("Exhausted");
    let [whole, parts] = ["whole", "parts"].map(|out| sandbox.summary(out));
    assert!(parts["merged"]["regions"].as_u64() > Some(0));
    assert_eq!(parts["findings"], whole["findings"]);
    sandbox.assert_replays("parts", &[]);
}

#[test]
fn the_folder_of_a_function_can_be_moved() {
    let sandbox = Sandbox::new();
    sandbox.write("words.py", MODULE.replace("(text)", "(text: str)"));
    let guest = ["--function", "words:count", "--max-size", "3"];
    sandbox.explore("whole", &guest).expect(0);
    sandbox.explore("parts", &[&guest[..], &["--max-paths", "5"]].concat());
    fs::create_dir(sandbox.path("kept")).unwrap();
    fs::rename(sandbox.path("parts"), sandbox.path("kept/moved")).unwrap();
    resume(&sandbox, "kept/moved", &[]).expect(0);
    assert_same_run(&sandbox, "kept/moved");
    assert_eq!(sandbox.summary("kept/moved")["script"], "harness.py");
}

#[test]
fn stop_on_finding_waits_for_a_new_one() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "two.lua",
        "if arg[1] ~= 'zz' then if arg[1]:byte(1) > 99 then print() end error('common') end
         error('rare')",
    );
    let guest = [
        "--interp",
        "lua-symbex",
        "--script",
        "two.lua",
        "--stop-on-finding",
    ];
    let ran = sandbox.explore("run", &[&guest[..], &["--auto", "--", "ab"]].concat());
    ran.expect(1).says("1 finding");
    resume(&sandbox, "run", &["--stop-on-finding"])
        .expect(1)
        .says("2 findings");
}
