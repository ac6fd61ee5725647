//! `explain`: its words, their truth by brute force, its SMT-LIB, and its errors.

use crate::support::{Ran, Sandbox, finish, project, spawn};
use libloading::Library;
use serde_json::{Value, json};
use std::ffi::{CStr, CString, c_char, c_void};
use std::io::Write;
use std::process::Command;

const SCRIPT: &str = "tests/scripts/explain/explained.py";

/// A run of the script whose tests are these inputs, as far as `explain` needs to know.
fn run_of(sandbox: &Sandbox, inputs: &[(&str, Value)]) -> Vec<Value> {
    (sandbox.explore_script("out", SCRIPT, &["--max-paths", "1", "--no-confirm"])).expect(0);
    let first = sandbox.tests("out").remove(0);
    let record = |(id, (test, inputs)): (u64, &(&str, Value))| {
        let mut record = first.clone();
        (record["id"], record["test"], record["inputs"]) = (id.into(), json!(test), inputs.clone());
        record
    };
    let tests = Vec::from_iter((1..).zip(inputs).map(record));
    sandbox.write_tests("out", &tests);
    tests
}

/// With single spaces between the columns.
fn explain(sandbox: &Sandbox, args: &[&str]) -> Ran {
    let mut ran = sandbox.run(&[&["explain", "out"], args].concat());
    while ran.stdout.contains("  ") {
        ran.stdout = ran.stdout.replace("  ", " ");
    }
    ran
}

#[test]
fn the_interpreters_own_conditions_are_left_out_unless_asked_for() {
    let sandbox = Sandbox::new();
    (sandbox.explore_script("out", SCRIPT, &["--test", "Check", "--max-paths", "1"])).expect(0);
    let ran = sandbox.run(&["explain", "out", "1"]);
    ran.expect(0).says(
        "Test 1 of Check: email = \"ab@cd\", n = 50\nOutcome: ok\n\n\
         mylib.py:13   at = email.find(\"@\")   email[0:2] has no \"@\", email[2] == \"@\"\n\
         mylib.py:16   if n * 3 > limit:      n > 33\n\n\
         Checked: equivalent to the path condition, joined",
    );
    let exact = explain(&sandbox, &["1", "--exact"]);
    exact.expect(0).says("0 <= n < 2**30");
    exact.says("Checked: equivalent to the path condition.");
}

#[test]
fn conditions_are_worded_in_the_programs_terms_and_hold_by_brute_force() {
    let float = |text: &str| json!({ "float": text });
    #[rustfmt::skip]
    let cases: [(&str, Value, &[&str]); 21] = [
        ("Check", json!({"email": "a@@aa", "n": -5}), &["limit: n <= 33\n"]),
        ("Check", json!({"email": "aaaaa", "n": 7}), &[r#"email has no "@""#]),
        ("Request", json!({"s": "GETb"}), &[r#"s[0:3] == "GET""#, r#""a" <= s[3] <= "f""#]),
        ("Request", json!({"s": "a123"}), &[r#"s not in {"POST", "PUT "}"#, "s[1:4] is digits"]),
        ("Request", json!({"s": "'xyz"}), &[r#"s[0:3] != "GET""#, "\"ab\" not in s\n\n"]),
        ("Arithmetic", json!({"a": 3, "b": 1 << 30}), &["10: a + b > 10\n", "2 a % 7 == 3\n"]),
        ("Arithmetic", json!({"a": -1, "b": 4}), &["a + b <= 10", "(b & 4) != 0"]),
        ("Arithmetic", json!({"a": 0, "b": 0}), &["20: -5 <= a < 20\n"]),
        ("Arithmetic", json!({"a": 100, "b": -350}), &["3 * a == 2 * b + 1000"]),
        ("Octet", json!({"s": "300"}), &["s is digits", "2 int(s) > 255\n"]),
        ("Octet", json!({"s": "007"}), &["2 int(s) <= 255\n"]),
        ("Countdown", json!({"n": 5}), &["-100 <= n <= 100", "4 < n <= 6"]),
        ("Measure", json!({"x": float("0x1p+1"), "y": 0.0, "strict": true}), &["3: x > 1.5\n", "strict is true"]),
        ("Measure", json!({"x": float("nan"), "y": 0.0, "strict": true}), &["(x): isnan(x)\n\n"]),
        ("Greet", json!({"s": "😀a"}), &["1000: ord(s[0]) > 1000\n"]),
        ("Greet", json!({"s": "aш"}), &[r#"4 "ж" <= s[1] <= "я""#]),
        ("Spaces", json!({"s": "a "}), &["len(s) == 2", r#"s[0] != " ", s[1] == " ""#]),
        ("Wide", json!({"n": 1_i128 << 80}), &["70: n > 2**70\n"]),
        ("Special", json!({"x": float("-inf")}), &["308: isinf(x)\n"]),
        ("Special", json!({"x": float("-0x0p+0")}), &["x: not isnan(x)\n", "2.5: x != 2.5\n", "x == 0.0, signbit(x)\n"]),
        ("Special", json!({"x": float("0x0p+0")}), &["x == 0.0, not signbit(x)\n"]),
    ];
    let sandbox = Sandbox::new();
    let mut tests = run_of(&sandbox, &cases.clone().map(|case| (case.0, case.1)));
    for (test, (.., phrases)) in tests.iter_mut().zip(cases) {
        let mut ran = sandbox.run(&["explain", "out", &test["id"].to_string()]);
        test["explanation"] = ran.stdout.clone().into();
        ran.stdout = ran
            .stdout
            .split("   ")
            .map(|it| it.trim_matches(' '))
            .filter(|it| !it.is_empty())
            .collect::<Vec<_>>()
            .join(" ");
        phrases.iter().for_each(|phrase| _ = ran.says(phrase));
        ran.says("\nChecked: equivalent");
    }

    let python = sandbox.run(&["interp", "path", "python-vanilla"]);
    let brute_force = |tests: &[Value]| {
        let mut command = Command::new(python.expect(0).stdout.trim());
        let mut child =
            spawn(command.args(["-B", &project("tests/scripts/explain/brute_force.py")]));
        let request = json!(tests).to_string();
        (child.stdin.take().unwrap().write_all(request.as_bytes())).unwrap();
        finish(child)
    };
    let count: u64 = brute_force(&tests).expect(0).stdout.trim().parse().unwrap();
    assert!(count > 10_000, "only {count} inputs met the conditions");
    tests[0]["explanation"] = (tests[0]["explanation"]
        .as_str()
        .unwrap()
        .replace("33", "34"))
    .into();
    brute_force(&tests[..1]).expect(1).complains(", 34)");
}

#[test]
fn lua_and_c_are_explained_by_their_own_lines() {
    let sandbox = Sandbox::new();
    let script = project("examples/parse_version.lua");
    (sandbox.explore("out", &["--interp", "lua-symbex", "--script", &script])).expect(1);
    let is_large = |test: &&Value| test["outcome"]["message"] == "minor version too large";
    let id = sandbox.tests("out").iter().find(is_large).unwrap()["id"].to_string();
    let ran = explain(&sandbox, &[&id]);
    ran.expect(0)
        .says(r#"text[0] is a digit, text[1] == ".", text[2:4] is digits"#);
    ran.says("parse_version.lua:20 if minor > 63 then int(text[2:4]) > 63\n\nChecked");

    let sandbox = Sandbox::new();
    let program = format!("./{}", sandbox.compile("tests/programs/explained.c"));
    sandbox
        .explore("out", &["--binary", &program, "--max-paths", "1"])
        .expect(0);
    explain(&sandbox, &["1"]).expect(0).says(
        "explained.c:13 if (strcmp(word, \"GET\") == 0) { word != \"GET\"\n\
         explained.c:16 if (atoi(digits) <= 255) { digits is digits, int(digits) > 255\n\
         explained.c:19 if (n <= 33) { int32(n) > 33\n\n\
         Checked: equivalent to the path condition, joined with inputs that take the same path \
         and differ only inside shared libraries.",
    );
}

/// Explores `t.py` in the sandbox.
fn explore_source(sandbox: &Sandbox, source: &str, options: &[&str]) {
    sandbox.write("t.py", source);
    let guest = [
        "--interp",
        "python-symbex",
        "--script",
        "t.py",
        "--no-confirm",
    ];
    sandbox.explore("out", &[&guest, options].concat());
}

#[test]
fn the_first_read_is_put_under_the_users_line() {
    // The line is known by the return to it, or by its own reading.
    for (content, read) in [
        ("[1]", "d = json.load(open('c.json'))"),
        ("[1x", "d = json.loads(open('c.json').read())"),
        ("[1]", "d = json.loads(pathlib.Path('c.json').read_text())"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("c.json", content);
        let source = format!("import json, pathlib\nx = 1\n{read}\nx = 2\n");
        explore_source(&sandbox, &source, &["--auto", "--max-paths", "1"]);
        let ran = explain(&sandbox, &["1"]);
        ran.expect(0).says(&format!("\n\nt.py:3 {read}"));
        assert!(!ran.stdout.contains("(start)"), "{}", ran.stdout);
    }
}

#[test]
fn that_an_argument_holds_no_nul_goes_unsaid() {
    for (argument, phrase) in [("-a", "argv[1][0] == \"-\""), ("60", "int(argv[1]) > 50")] {
        let sandbox = Sandbox::new();
        let source = "import sys\nif int(sys.argv[1]) > 50: raise KeyError\n";
        explore_source(
            &sandbox,
            source,
            &["--auto", "--max-paths", "1", "--", argument],
        );
        let ran = explain(&sandbox, &["1"]);
        ran.expect(0).says(phrase).says("\nChecked: equivalent");
        for nul in ["\\x00", "\\x01", "= 0"] {
            assert!(!ran.stdout.contains(nul), "{}", ran.stdout);
        }
    }
}

#[test]
fn a_value_that_the_program_makes_concrete_is_kept() {
    let sandbox = Sandbox::new();
    let source = "import chef\nclass T(chef.SymbolicTest):\n def runTest(self):\n  \
                  n = self.getInt('n', 0, 50, 0)\n  self.concretize(n)\n  \
                  self.concretize(self.getString('s', 'ab'))\n";
    explore_source(&sandbox, source, &["--max-paths", "1"]);
    let ran = explain(&sandbox, &["1"]);
    ran.expect(0).says("concretize(n) n == 0\n");
    ran.says("s == \"ab\"\n").says("\nChecked: equivalent");
}

#[test]
fn what_has_no_short_form_is_marked_as_partial() {
    let sandbox = Sandbox::new();
    (sandbox.explore_script("out", "examples/packet.py", &["--stop-on-finding"])).expect(1);
    let ran = explain(&sandbox, &[&sandbox.findings("out")[0]["id"].to_string()]);
    ran.expect(0).says(r#"packet[0:2] == "PK""#);
    ran.says("<a condition on packet[2:8]>")
        .says("Partial: what is in <> at packet.py:22");
    assert!(!ran.stdout.contains("Checked"));
}

/// What Z3 says to a script.
fn z3(script: &str) -> String {
    type Handle = *mut c_void;
    let script = CString::new(script).unwrap();
    // SAFETY: the signatures are those of Z3's header, and the reply is copied while it is live.
    unsafe {
        let z3 = Library::new(chef_setup::z3_library(&mut |_| {}).unwrap()).unwrap();
        let config = z3.get::<extern "C" fn() -> Handle>(b"Z3_mk_config");
        let context = z3.get::<extern "C" fn(Handle) -> Handle>(b"Z3_mk_context");
        let handle = z3.get::<extern "C" fn(Handle, Handle)>(b"Z3_set_error_handler");
        let eval = z3.get::<extern "C" fn(Handle, *const c_char) -> *const c_char>(
            b"Z3_eval_smtlib2_string",
        );
        let context = context.unwrap()(config.unwrap()());
        handle.unwrap()(context, std::ptr::null_mut());
        let reply = CStr::from_ptr(eval.unwrap()(context, script.as_ptr()))
            .to_string_lossy()
            .into();
        std::mem::forget(z3);
        reply
    }
}

#[test]
fn smtlib_admits_the_tests_input_and_not_one_of_another_path() {
    let bits = |x: f64| {
        format!(
            "(= x #x{:016x}) (= y #x{:016x}) (= strict #x01)",
            x.to_bits(),
            0
        )
    };
    let email = |n: u32| format!("(= |email[0]| #x61) (= |email[1]| #x40) (= n #x{n:08x})");
    #[rustfmt::skip]
    let cases = [
        ("Check", json!({"email": "a@aaa", "n": 34}), email(34), email(33)),
        ("Measure", json!({"x": 1.75, "y": 0.0, "strict": true}), bits(1.75), bits(1.5)),
        ("Greet", json!({"s": "é!"}), "(= |s[0]| #x000000e9)".into(), "(= |s[0]| #x000001e9)".into()),
    ];
    let sandbox = Sandbox::new();
    run_of(&sandbox, &cases.clone().map(|case| (case.0, case.1)));
    for (id, (.., own, other)) in (1..).zip(cases) {
        let script = sandbox
            .run(&["explain", "out", &id.to_string(), "--smtlib"])
            .stdout;
        let ask = |input| format!("(push)(assert (and {input}))(check-sat)(pop)");
        let replies = z3(&[script.clone(), ask(own), ask(other)].concat());
        assert_eq!(replies, "sat\nsat\nunsat\n", "{script}");
    }
}

#[test]
fn a_changed_script_and_wrong_calls_are_reported() {
    let sandbox = Sandbox::new();
    let write = |name: &str, body: &str| {
        sandbox.write(
            "t.py",
            format!("import chef\nn = chef.symbolize(7, '{name}')\n{body}\n"),
        );
    };
    write("n", "if n > 5:\n    pass");
    (sandbox.explore("out", &["--interp", "python-symbex", "--script", "t.py"])).expect(0);
    let ran = explain(&sandbox, &["1"]);
    assert!(
        !ran.expect(0)
            .says("t.py:3 if n > 5: n > 5")
            .stdout
            .contains("changed")
    );

    let ran = explain(&sandbox, &["9"]);
    ran.expect(2)
        .complains("out has no test 9; its ids go from 1 to ");
    explain(&sandbox, &["one"]).expect(2).complains("TEST_ID");
    let ran = sandbox.run(&["explain", "elsewhere", "1"]);
    ran.expect(2).complains("elsewhere is not a run folder");

    write("n", "assert n < 5");
    let ran = explain(&sandbox, &["1"]);
    ran.expect(1)
        .says("has changed")
        .says("recorded with the outcome ok")
        .says("n >= 5");
    write("n", "large = n > 6");
    let ran = explain(&sandbox, &["1"]);
    ran.expect(1)
        .says("its path differs")
        .says("large = n > 6 n > 6");
    write("m", "");
    explain(&sandbox, &["1"])
        .expect(2)
        .complains("there is no value for `m`");
}
