//! `bench`, on tiny portfolios.

use crate::support::{Ran, Sandbox, finish, project, spawn};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use std::collections::HashMap;
use std::fs;
use std::process::Child;

pub const HEAD: &str = r#"format = 1
time = "10m"
seeds = 1
builds = ["symbex"]
strategies = ["random", "cupa-path"]
"#;

const LIBRARY: &str = "\
import os

def check(n):
    if n == 1:
        raise ValueError
    if n == 2:
        raise IndexError('<one>')
    if n == 3 and os.path.basename(os.getcwd()).endswith('é'):
        raise OSError('only in the engine: replay has another working folder')
    if n > 9:
        return 'never'
";

const SCRIPT: &str = "\
import chef, library

class Test(chef.SymbolicTest):
    expected = (ValueError,)

    def runTest(self):
        library.check(self.getInt('n', 0, 5, 0))
";

pub fn target(name: &str, script: &str) -> String {
    format!(
        "[[targets]]\nname = '{name}'\ninterp = 'python-{{build}}'\nscript = '{script}'\n\
         path = ['lib']\nfiles = ['lib/*.py']\n"
    )
}

pub fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("in/lib/library.py", LIBRARY);
    sandbox.write("in/test.py", SCRIPT);
    sandbox
}

const BENCH: [&str; 4] = ["bench", "in/tiny.toml", "--out", "out"];

fn bench(sandbox: &Sandbox, portfolio: &str, options: &[&str]) -> Ran {
    sandbox.write("in/tiny.toml", portfolio);
    sandbox.run(&[&BENCH, options].concat())
}

pub fn rows(sandbox: &Sandbox, file: &str) -> Vec<HashMap<String, String>> {
    let mut reader = csv::Reader::from_path(sandbox.path(file)).unwrap();
    reader.deserialize().map(Result::unwrap).collect()
}

fn column(sandbox: &Sandbox, name: &str) -> Vec<String> {
    let rows = rows(sandbox, "out/cells.csv");
    rows.iter().map(|row| row[name].clone()).collect()
}

#[test]
fn a_bench_measures_confirms_and_resumes() {
    let sandbox = sandbox();
    let portfolio = format!("{HEAD}{}", target("good", "test.py"));
    let from_windows = format!("\u{feff}{}", portfolio.replace('\n', "\r\n"));
    (bench(&sandbox, &from_windows, &["--jobs", "2"]).expect(0))
        .says("on 0 of 1 target: 1.00 times")
        .says("with 2 divergences");
    for (name, value) in [
        ("status", "finished"),
        ("exhausted", "true"),
        ("hl_paths", "4"),
        ("covered_lines", "8"),
        ("executable_lines", "10"),
        ("documented", "ValueError"),
        ("undocumented", "IndexError"),
        ("divergences", "1"),
    ] {
        assert_eq!(column(&sandbox, name), [value; 2], "{name}");
    }
    assert_eq!(
        rows(&sandbox, "out/series.csv").pop().unwrap()["hl_paths"],
        "4"
    );
    let page = sandbox.read("out/report.html");
    assert_eq!(page.matches("<svg").count(), 4);
    for part in [
        "<td>2 / 1</td>",
        "<td>OSError</td>",
        "&lt;one&gt;",
        "4 ± 0 *",
    ] {
        assert!(page.contains(part), "{part}");
    }

    let before = column(&sandbox, "boot_s");
    let grown = portfolio.replace("seeds = 1", "seeds = 2");
    let only = "[[only]]\nstrategies = ['random']\n";
    (bench(&sandbox, &format!("{grown}{only}"), &[]).expect(0)).complains("1 cell to run");
    bench(&sandbox, &grown, &["--report-only"])
        .expect(1)
        .says("3 finished, 0 failed, 1 still");
    assert_eq!(column(&sandbox, "boot_s")[..2], before);

    let longer = portfolio.replace("10m", "11m");
    bench(&sandbox, &longer, &["--report-only"]).says("0 finished");
    sandbox.write("in/test.py", SCRIPT.replace("5, 0", "1, 0"));
    bench(&sandbox, &portfolio, &[])
        .expect(0)
        .complains("2 cells to run");
    assert_eq!(column(&sandbox, "hl_paths"), ["2"; 2]);
}

#[test]
fn a_failed_cell_is_recorded_and_tried_again() {
    let sandbox = sandbox();
    sandbox.write("in/bad.py", format!("import absent\n{SCRIPT}"));
    let head = HEAD.replace("\"random\", ", "");
    let portfolio = [head, target("bad", "bad.py"), target("good", "test.py")].concat();
    (bench(&sandbox, &portfolio, &["--jobs", "1"]).expect(1)).says("1 finished, 1 failed");
    assert_eq!(column(&sandbox, "status"), ["failed", "finished"]);
    assert!(column(&sandbox, "problem")[0].contains("absent"));
    assert!(sandbox.read("out/report.html").contains("absent"));

    sandbox.write("in/lib/absent.py", "");
    bench(&sandbox, &portfolio, &[])
        .expect(0)
        .complains("1 cell to run");
}

#[test]
fn a_guests_text_stays_text_in_the_tables_and_the_page() {
    let sandbox = sandbox();
    let library = r#"
def check(n):
    name = ['=1+1', '@SUM(1,"2")', '<img src=x>\u202e\n'][n % 3]
    raise type(name, (Exception,), {})('</table><script>\x1b')
"#;
    sandbox.write("in/lib/library.py", library);
    let head = HEAD.replace("\"random\", ", "");
    let portfolio = head + &target("odd", "test.py") + "group = '-2+3'\n";
    bench(&sandbox, &portfolio, &[]).expect(0);
    let names = r#"<img src=x>\u202e\n;'=1+1;'@SUM(1,"2")"#;
    assert_eq!(column(&sandbox, "undocumented"), [names]);
    assert_eq!(column(&sandbox, "group"), ["'-2+3"]);
    let page = sandbox.read("out/report.html");
    assert!(page.contains(r"&lt;img src=x&gt;\u202e") && page.contains("&lt;script&gt;"));
    for markup in ["<img", "<script", "\u{202e}", "\x1b"] {
        assert!(!page.contains(markup), "{markup}");
    }
}

/// Waits until the cell of `target` explores, and returns its process.
fn await_cell(sandbox: &Sandbox, target: &str, bench: &mut Child) -> Pid {
    let run = format!("out/cells/{target}/symbex/cupa-path/1.partial/run");
    sandbox.await_tests(&run, 1, bench);
    let threads = fs::read_dir(format!("/proc/{}/task", bench.id())).unwrap();
    let children =
        threads.map(|thread| fs::read_to_string(thread.unwrap().path().join("children")));
    let children = String::from_iter(children.map(Result::unwrap));
    Pid::from_raw(children.trim().parse().unwrap())
}

#[test]
fn a_killed_cell_is_survived_and_ctrl_c_loses_only_the_running_one() {
    let sandbox = sandbox();
    let endless = project("tests/scripts/endless.py");
    let portfolio = [
        HEAD.replace("\"random\", ", ""),
        target("killed", &endless),
        target("good", "test.py"),
        target("interrupted", &endless),
    ];
    sandbox.write("in/tiny.toml", portfolio.concat());
    let mut running = spawn(sandbox.command(&BENCH).args(["--jobs", "1"]));
    kill(
        await_cell(&sandbox, "killed", &mut running),
        Signal::SIGKILL,
    )
    .unwrap();
    let last = await_cell(&sandbox, "interrupted", &mut running);
    sandbox
        .run(&BENCH)
        .expect(2)
        .complains("another bench is running");
    kill(Pid::from_raw(running.id() as i32), Signal::SIGINT).unwrap();
    finish(running).expect(1).complains("Interrupted");
    assert!(kill(last, None).is_err(), "the cell has outlived the bench");
    assert_eq!(column(&sandbox, "status"), ["failed", "finished", "to_run"]);
    assert!(column(&sandbox, "problem")[0].contains("SIGKILL"));
}

#[test]
fn a_mistake_in_the_portfolio_is_named_before_anything_runs() {
    let sandbox = sandbox();
    let good = format!("{HEAD}{}", target("good", "test.py"));
    for (from, to, complaint) in [
        ("format = 1", "", "must begin with `format = 1`"),
        ("format = 1", "format = 2", "reads only `format = 1`"),
        ("seeds", "seed", "line 3: unknown key `seed`"),
        ("seeds = 1", "seeds = 0", "at least 1"),
        ("seeds = 1", "seeds = [", "tiny.toml: line"),
        ("10m", "soon", "line 2: expected a positive time"),
        ("random", "rand", "\"rand\", which is none of auto"),
        ("random", "cupa-path", "cupa-path twice"),
        ("[\"symbex\"]", "[]", "`builds` is empty"),
        ("symbex", "symbx", "python-symbx"),
        ("'good'", "'../up'", "the name \"../up\""),
        ("test.py", "absent.py", "absent.py"),
        ("['lib']", "['absent']", "absent does not exist"),
        ("lib/*.py", "[", "`files` has \"[\""),
        ("[[", "include = ['more.toml']\n[[", "more.toml"),
        (
            "[[",
            "only = [{ groups = ['C'] }]\n[[",
            "`only.groups` has \"C\"",
        ),
        ("[[", "only = [{ builds = [] }]\n[[", "leaves no cell"),
        (
            "[[",
            "full = { build = 'x', strategy = 'random' }\n[[",
            "`full.build`",
        ),
    ] {
        bench(&sandbox, &good.replacen(from, to, 1), &[])
            .expect(2)
            .complains(complaint);
        assert!(!sandbox.path("out/cells").exists());
    }
}

#[test]
fn the_shipped_portfolios_have_the_sizes_that_they_state() {
    let sandbox = Sandbox::new();
    for (name, cells) in [("short", 171), ("strategies", 33), ("paper", 1980)] {
        let file = project(&format!("benchmarks/evaluation/{name}.toml"));
        let report = sandbox.run(&["bench", &file, "--out", ".", "--report-only"]);
        report.expect(1).says(&format!("Of {cells} cells"));
    }
}

#[test]
fn files_that_end_alike_are_all_counted_and_a_sifted_run_is_not_exhaustive() {
    let sandbox = Sandbox::new();
    sandbox.write("a/init.lua", "return 1");
    sandbox.write("b/init.lua", "local two = 2\nreturn two");
    sandbox.write(
        "t.lua",
        "require 'a.init'\nrequire 'b.init'\nsymbex.symint(0, 'n')",
    );
    let portfolio = "format = 1\ntime = '60s'\nseeds = 1\nbuilds = ['lua-symbex']\n\
        strategies = ['dfs']\n[[targets]]\nname = 't'\nscript = 't.lua'\nfiles = ['init.lua']";
    sandbox.write("t.toml", portfolio);
    sandbox.run(&["bench", "t.toml", "--out", "out"]).expect(0);
    let cell = sandbox.json("out/cells/t/lua-symbex/dfs/1/cell.json");
    assert_eq!(cell["replay"]["lines"]["init.lua"]["covered"], 3);
    assert_eq!(cell["summary"]["exhausted"], true);
    assert_eq!(
        sandbox.summary("out/cells/t/lua-symbex/dfs/1/run")["exhausted"],
        false
    );
}

#[test]
fn the_merge_mode_is_one_more_axis() {
    let sandbox = sandbox();
    let head = HEAD.replace(r#""random", "#, "");
    let portfolio = |merges| format!("{head}merges = {merges}\n{}", target("good", "test.py"));
    (bench(&sandbox, &portfolio("['off', 'often']"), &[]).expect(2))
        .complains("`merges` has \"often\"");
    bench(&sandbox, &portfolio("['static', 'auto']"), &[]).expect(0);
    assert_eq!(column(&sandbox, "merge"), ["static", "auto"]);
    assert_eq!(column(&sandbox, "hl_paths"), ["4"; 2]);
    for (folder, merge) in [("cupa-path+merge-static", "static"), ("cupa-path", "auto")] {
        let run = format!("out/cells/good/symbex/{folder}/1/run");
        assert_eq!(sandbox.summary(&run)["merge"], merge);
    }
    assert!((sandbox.read("out/report.html")).contains("symbex × cupa-path × merge static"));
}
