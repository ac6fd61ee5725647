//! `report`, with its page read in Chromium.

mod browser;

use crate::support::{Ran, Sandbox, project};
use browser::Browser;
use serde_json::{Value, json};
use std::fs;

const PYTHON: &str = r#"import chef

def domain(email):
    at = email.find("@")
    if at < 0:
        raise ValueError("no at sign")
    if len(email) > 9:
        return None
    return (
        email[at + 1]
    )

class Mail(chef.SymbolicTest):
    expected = (ValueError,)

    def runTest(self):
        domain(self.getString("email", "ab"))

class Sign(chef.SymbolicTest):
    def runTest(self):
        if self.getInt("n", 0) < 0:
            self.log("below zero")
"#;

fn explore(sandbox: &Sandbox, interp: &str, script: &str, options: &[&str]) -> Ran {
    sandbox.explore(
        "run",
        &[&["--interp", interp, "--script", script], options].concat(),
    )
}

fn report(sandbox: &Sandbox, options: &[&str]) -> Ran {
    let time = ["--time", "10m"]
        .into_iter()
        .filter(|_| !options.contains(&"--time"));
    let ran = sandbox.run(&[&["report", "run"], &Vec::from_iter(time)[..], options].concat());
    ran.expect(0);
    ran
}

fn open(sandbox: &Sandbox) -> Browser {
    let mut browser = Browser::start();
    browser.open(&sandbox.path("run/report.html"));
    browser
}

/// The data that the page's script is given.
fn data(sandbox: &Sandbox) -> Value {
    let page = sandbox.read("run/report.html");
    let (_, rest) = page.split_once(r#"id="data">"#).unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}

fn file<'a>(data: &'a Value, name: &str) -> &'a Value {
    let mut files = data["files"].as_array().unwrap().iter();
    let found = files.find(|file| file["name"].as_str().unwrap().ends_with(name));
    found.unwrap_or_else(|| panic!("no {name}"))
}

/// The lines at which the tree's tests part.
fn partings(data: &Value) -> Vec<&str> {
    let lines = data["tree"]["partings"].as_array().unwrap().iter();
    let location = |line: u64| data["lines"][line as usize]["location"].as_str().unwrap();
    lines.filter_map(Value::as_u64).map(location).collect()
}

#[test]
fn a_reader_goes_from_a_finding_to_the_source_the_tree_and_other_tests() {
    let sandbox = Sandbox::new();
    sandbox.write("mail.py", PYTHON);
    explore(&sandbox, "python-symbex", "mail.py", &[]).expect(1);
    let ran = report(&sandbox, &[]);
    ran.says("run/report.html: 1 finding, 5 tests, all explained.");
    assert_eq!(ran.stderr.matches("warning").count(), 0, "{}", ran.stderr);
    let finding = sandbox.json("run/findings.json")["findings"][0].take();
    let failing = format!("Test {}", finding["id"]);

    let page = &mut open(&sandbox);
    assert_eq!(page.texts("section h2")[0], "Findings");
    page.shows(".finding pre", "email[at + 1]");
    page.shows(".finding .command", finding["command"].as_str().unwrap());
    page.shows(".verdict", "Exhausted: every behaviour");
    assert_eq!(page.texts("figcaption b"), ["5", "8"]);

    page.click(".frame", "mail.py")
        .shows(".line.marked", "domain(self.getString");
    page.click("#tab-overview", "")
        .click(".finding .location", "mail.py:10");
    page.shows(".line.marked", "email[at + 1]");
    assert_eq!(page.texts(".line.missed code"), ["        return None"]);
    page.shows(".line.early", "def domain(email):");
    page.click(".line:nth-child(6) a.witness", "test");
    page.shows(".panel dd", "no at sign");
    page.shows(".panel .condition", r#"email has no "@""#);

    page.click(".line .badge", "IndexError")
        .shows(".panel h2", &failing);
    page.click(".to-tree", "").shows(".leaf.marked", r#"@""#);
    page.shows(".fork", "mail.py:5if at < 0:3 tests1 failing");
    page.shows(".fork", "mail.py:10email[at + 1]2 tests1 failing");
    assert_eq!(page.texts(".leaf").len(), 5);
    page.click(".fork code", "if at < 0:");
    assert_eq!(page.texts(".leaf").len(), 2);
    page.click(".leaf .test", "n = -")
        .shows(".panel pre", "below zero");
    page.click(".fork code", "if at < 0:")
        .click(".fork a.badge", "3 tests");
    assert_eq!(page.texts("a.entry").len(), 3);
    page.click("input", "").type_text("indexerr");
    page.shows(".status", "1 of 3 tests");
    page.click("a.entry", "IndexError")
        .shows(".panel h2", &failing);
    page.evaluate("new Promise(done => { onpopstate = () => done(); history.back(); })");
    page.shows(".panel h2", "Sign");
    assert!(page.click(".close", "").texts(".panel").is_empty());
}

#[test]
fn each_explanation_from_one_start_up_is_what_explain_gives() {
    let sandbox = Sandbox::new();
    let script = project("examples/parse_version.lua");
    explore(&sandbox, "lua-symbex", &script, &[]).expect(1);
    report(&sandbox, &["--jobs", "1"]).says("all explained");
    let (data, tests) = (data(&sandbox), sandbox.tests("run"));
    for (row, test) in tests.iter().enumerate() {
        let account = &data["explanations"][row.to_string()];
        let explained = sandbox.run(&["explain", "run", &test["id"].to_string()]);
        explained
            .expect(0)
            .says(account["verdict"].as_str().unwrap());
        let steps = account["steps"].as_array().unwrap();
        let rows = explained.stdout.lines();
        assert_eq!(
            rows.filter(|row| row.starts_with("parse_version.lua:"))
                .count(),
            steps.len()
        );
        for condition in steps
            .iter()
            .flat_map(|step| step["conditions"].as_array().unwrap())
        {
            explained.says(condition.as_str().unwrap());
        }
    }

    // Only the test that raises an error at a line can have reached it.
    let source = file(&data, "parse_version.lua");
    for line in [17, 21] {
        let test = &tests[source["reached"][line.to_string()].as_u64().unwrap() as usize];
        assert_eq!(
            test["outcome"]["location"],
            format!("parse_version.lua:{line}")
        );
    }
    assert!(source["start_up"].as_array().unwrap().contains(&json!(26)));
    assert_eq!(
        partings(&data),
        ["parse_version.lua:16", "parse_version.lua:20"]
    );
}

#[test]
fn a_guests_text_stays_text() {
    const MARKUP: &str = "</script><!--<script>alert(1)</script><img src=x onerror=alert(2)>";
    let sandbox = Sandbox::new();
    let name = "<img src=x>\u{202e}\".py";
    let script = format!(
        "# coding: latin-1\nimport chef\nTEXT = '{MARKUP}\\u202e\\x1b\\n\\ud800'\n\
         def run(self):\n  if self.getString('<i>', TEXT, ascii=False)[0] == '<':  # {MARKUP}\x01\n    \
         self.log(TEXT)\n    raise type('<b>', (Exception,), {{}})(TEXT)\n\
         Odd = type('</title><u>', (chef.SymbolicTest,), {{'runTest': run}})\n# "
    );
    sandbox.write(name, [script.as_bytes(), b"\xff\n"].concat());
    explore(&sandbox, "python-symbex", name, &["--max-paths", "1"]).expect(1);
    report(&sandbox, &[]).says("all explained");

    let page = &mut open(&sandbox);
    page.shows("h1", r#"<img src=x>\u202e".py"#);
    page.shows(".finding h3", "<b>")
        .shows(".finding h3", "</title><u>");
    page.shows(".finding .message", &format!(r"{MARKUP}\u202e\x1b\n"));
    page.click(".finding .aside a", "test");
    page.shows(
        ".panel .inputs",
        &format!(r#"<i> = "{MARKUP}\u202e\x1b\n\ud800""#),
    );
    page.shows(".panel pre", MARKUP)
        .shows(".panel .steps", MARKUP);
    page.click(".finding .location", "<img src=x>");
    page.shows(".line", &format!(r"# {MARKUP}\x01"))
        .shows(".line", r"# \xff");
    page.click("#tab-tree", "").shows(".tree", "</title><u>");
    page.click("#tab-tests", "").shows("a.entry", MARKUP);
    let injected = "document.querySelectorAll('img, i, u, script:not([nonce], #data)').length";
    assert_eq!(page.evaluate(injected), 0);
    let unprintable = r"/[\0-\t\v-\x1f\u202e]/.test(document.querySelector('main').textContent)";
    assert_eq!(page.evaluate(unprintable), false);
    let policy = page.evaluate("document.querySelector('meta[http-equiv]').content");
    assert!(policy.as_str().unwrap().starts_with("default-src 'none'"));
}

#[test]
fn a_native_program_and_an_unmodified_script_have_source_and_a_tree() {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("examples/calculator.c");
    sandbox.explore("run", &["--binary", program]).expect(1);
    let ran = report(&sandbox, &[]);
    assert!(
        !ran.says("all explained").stderr.contains("warning"),
        "{}",
        ran.stderr
    );
    let native = data(&sandbox);
    assert!(
        partings(&native)
            .iter()
            .any(|line| line.starts_with("calculator.c:"))
    );
    assert_eq!(file(&native, "calculator.c")["executable"], Value::Null);
    let page = &mut open(&sandbox);
    page.shows(".finding h3", "crash (SIGFPE)")
        .click("#tab-source", "");
    page.shows(".toolbar", "No native replay measured this file");
    assert!(!page.texts(".line.covered").is_empty() && page.texts(".line.missed").is_empty());

    let sandbox = Sandbox::new();
    sandbox.write(
        "greet.lua",
        "if arg[1] == 'hi' then\n  print(1)\nelse\n  print(2)\nend\n",
    );
    explore(&sandbox, "lua-symbex", "greet.lua", &["--auto", "--", "no"]).expect(0);
    report(&sandbox, &[]).says("2 tests, all explained");
    let auto = data(&sandbox);
    assert_eq!(
        (partings(&auto), &auto["warnings"]),
        (vec!["greet.lua:1"], &json!([]))
    );
    let source = file(&auto, "greet.lua");
    assert_eq!([&source["reached"]["4"], &source["reached"]["2"]], [0, 1]);
    assert!(source["executable"].is_array());
}

const LUA: &str = r#"local chef = require "chef"
local mark = io.open(MARK, "w")
chef.test("sign", function(t)
  if t:getint("n", 0) < 0 then
    error("negative")
  end
end)
"#;

/// A run of two tests. Running its script natively leaves the file `mark`.
fn small_run() -> Sandbox {
    let sandbox = Sandbox::new();
    let mark = format!("[[{}]]", sandbox.path("mark").display());
    sandbox.write("sign.lua", LUA.replace("MARK", &mark));
    explore(&sandbox, "lua-symbex", "sign.lua", &[]).expect(1);
    sandbox
}

#[test]
fn no_replay_runs_nothing_natively() {
    let sandbox = small_run();
    report(&sandbox, &["--no-replay"]).says("all explained");
    assert!(!sandbox.path("mark").exists());
    assert_eq!(file(&data(&sandbox), "sign.lua")["reached"]["5"], 1);
    report(&sandbox, &[]);
    assert!(sandbox.path("mark").exists());
}

#[test]
fn the_page_says_what_it_lacks_and_why() {
    let sandbox = small_run();
    let (script, page) = (sandbox.read("sign.lua"), &mut Browser::start());
    let mut check = |selector, text| {
        report(&sandbox, &[]);
        page.open(&sandbox.path("run/report.html"));
        page.shows(selector, text);
        let findings = page.texts(".finding").len();
        for view in ["source", "tree", "tests"] {
            page.click(&format!("#tab-{view}"), "");
        }
        (findings, page.texts("a.entry").len())
    };
    sandbox.write("sign.lua", script.replace("< 0", "> 0"));
    assert_eq!(
        check(".warning", "has changed since the run, for 2 of 2"),
        (1, 2)
    );
    sandbox.write(
        "sign.lua",
        script
            .replace("\"n\"", "\"m\"")
            .replace("getint", "getstring")
            .replace(", 0)", ", 'a')"),
    );
    assert_eq!(check(".warning", "had another outcome"), (1, 2));
    sandbox.write("sign.lua", "(");
    assert_eq!(check(".warning", "could not run tests again"), (1, 2));
    fs::remove_file(sandbox.path("sign.lua")).unwrap();
    assert_eq!(check(".warning", "cannot read the script"), (1, 2));

    sandbox.write("sign.lua", script);
    sandbox.write("run/findings.json", r#"{"format": 2}"#);
    assert_eq!(check(".warning", "its format is 2"), (1, 2));
    fs::remove_file(sandbox.path("run/findings.json")).unwrap();
    let mut killed = sandbox.summary("run");
    (killed["ended"], killed["exhausted"]) = (Value::Null, false.into());
    killed["narrowed"]["concretizations"] = 7.into();
    killed["narrowed_at"] =
        json!([{"cause": "concretizations", "place": "sign.lua:4, in f", "count": 7}]);
    sandbox.write("run/summary.json", killed.to_string());
    sandbox.write(
        "run/tests.jsonl",
        sandbox.read("run/tests.jsonl") + "{\"id\":3,",
    );
    assert_eq!(check(".verdict", "the run was killed"), (1, 2));
    sandbox.write("run/tests.jsonl", "");
    assert_eq!(check(".limit", "7sign.lua:4, in f"), (0, 0));

    sandbox
        .run(&["report", "."])
        .expect(2)
        .complains("is not a run folder");
}

#[test]
fn a_long_list_draws_only_the_rows_in_sight() {
    const COUNT: usize = 20_000;
    let sandbox = small_run();
    let mut tests = sandbox.tests("run");
    let mut copy = tests[0].clone();
    copy["new_code"] = false.into();
    for id in 3..=COUNT {
        (copy["id"], copy["inputs"]["n"]) = (id.into(), (id * 10).into());
        tests.push(copy.clone());
    }
    sandbox.write_tests("run", &tests);
    report(&sandbox, &["--time", "1ms"]).says("(--time gives more)");

    let page = &mut open(&sandbox);
    page.shows(".shortfall", " report run --time 1m");
    page.click("#tab-tests", "");
    page.evaluate("document.querySelector('.list .scrolling').scrollTop = 1e9");
    let rows = page.settle().texts("a.entry .id");
    assert!(
        rows.len() < 50 && rows.last() == Some(&COUNT.to_string()),
        "{rows:?}"
    );
    page.click("a.entry", "n = 200000")
        .shows(".unexplained", "time ran out");
    page.shows(".panel .command", " explain run 20000");
    page.click("input", "").type_text("n = 12345");
    assert_eq!(page.texts("a.entry .id"), ["12345"]);
}
