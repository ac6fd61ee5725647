//! The pytest plugin, in real pytest.

use crate::export::{junit_cases, pytest, sandbox_with};
use crate::support::{Ran, Sandbox, finish, project, spawn};

const PRICES: &str = "tests/test_shop.TestPrice.chef.json";
const BINARY: &str = concat!("--chef-binary=", env!("CARGO_BIN_EXE_chef-x86"));

fn with_plugin(sandbox: &Sandbox, args: &[&str]) -> Ran {
    // A copy, so that Python leaves no compiled files in the project.
    let installed = sandbox.path(".installed");
    if !installed.exists() {
        let mut copy = std::process::Command::new("cp");
        copy.args(["-r", &project("guest/python")]).arg(&installed);
        finish(spawn(&mut copy)).expect(0);
    }
    let mut command = pytest(&sandbox.path(""));
    command.args(["-p", "chef_x86_pytest.plugin"]).args(args);
    command.env("PYTHONPATH", installed);
    let passed = ["HOME", "PATH", "XDG_CACHE_HOME", "CHEF_X86_CACHE"];
    command.envs(std::env::vars().filter(|(name, _)| passed.contains(&name.as_str())));
    finish(spawn(&mut command))
}

#[test]
fn findings_are_stored_and_fail_until_they_are_fixed() {
    let sandbox = sandbox_with("project", "");
    let plain = |args: &[&str]| with_plugin(&sandbox, args);
    plain(&["-vv"])
        .expect(0)
        .says("TestPrice::defaults PASSED")
        .says("3 passed, 1 skipped");

    let explored = plain(&["--chef", BINARY, "--chef-time=10m", "--junitxml=out.xml"]);
    explored.expect(1).says("2 failed, 1 passed, 1 skipped");
    explored
        .says("KeyError at shop/__init__.py:8")
        .says("code = '\\x1b<'");
    explored.says("TestPrice: 4 tests found, 4 stored; exhausted");
    assert!(!explored.stdout.contains('\x1b'));
    let cases = junit_cases(&sandbox.path("out.xml"));
    let restock = cases
        .iter()
        .find(|case| case[0].ends_with("Restock"))
        .unwrap();
    assert!(restock[4].contains("SIGABRT") && restock[4].contains("hang at"));

    let node = explored
        .stdout
        .lines()
        .find_map(|it| it.strip_prefix("Reproduce: pytest "));
    let again = plain(&[node.unwrap()]);
    again
        .expect(1)
        .says("return {}[code]")
        .says("code = '\\x1b<'")
        .says("1 failed in");
    let all = plain(&[]);
    all.expect(1)
        .says("3 failed, 5 passed")
        .says("killed by SIGABRT")
        .says("no end after 1 s");
    all.says("in restock");
    plain(&["-x", "-k", "Restock"])
        .expect(1)
        .says("1 failed, 6 deselected");

    let (source, stored) = (sandbox.read("src/shop/__init__.py"), sandbox.read(PRICES));
    let fixed = source.replace("return {}[code]", "raise ValueError(code)");
    let fixed = fixed.replace("os.abort()", "return").replace("while", "if");
    sandbox.write("src/shop/__init__.py", fixed);
    plain(&[]).expect(0).says("8 passed");

    // Inputs that a test no longer takes must not pass for a check of it.
    let test = sandbox.read("tests/test_shop.py");
    sandbox.write(
        "tests/test_shop.py",
        test.replace("String(\"code\"", "String(\"item\""),
    );
    plain(&["-k", "Price", "-rs"])
        .expect(0)
        .says("4 skipped")
        .says("does not ask for 'code'");
    assert_eq!(sandbox.read(PRICES), stored);
}

#[test]
fn a_run_that_finds_nothing_new_leaves_the_stored_tests_alone() {
    let sandbox = Sandbox::new();
    let test = "from chef import SymbolicTest
class Sign(SymbolicTest):
    def runTest(self):
        if self.getInt('n', 0) > 100:
            str(1)
";
    sandbox.write("test_sign.py", test);
    let stored = "{\"format\": 1, \"tests\": [\n  {\"inputs\": {\"n\": 12345}}\n]}\n";
    sandbox.write("test_sign.Sign.chef.json", stored);
    let explore = |option: &str| {
        let ran = with_plugin(&sandbox, &["--chef", BINARY, option]);
        ran.expect(0);
        sandbox.read("test_sign.Sign.chef.json")
    };
    assert_eq!(explore("--chef-no-store"), stored);
    let grown = stored.replace("[\n", "[\n  {\"inputs\": {\"n\": 0}},\n");
    assert_eq!(explore("--chef-args=--jobs 1"), grown);
    assert_eq!(explore("--chef-args=--jobs 1 --seed 5"), grown);

    let broken = |args: &[&str]| with_plugin(&sandbox, &[&["--chef"], args].concat());
    broken(&["--chef-binary=./none"])
        .expect(1)
        .says("./none is not a command");
    broken(&[BINARY, "--chef-time=soon"])
        .expect(1)
        .says("invalid value 'soon'");
    sandbox.write("test_sign.Sign.chef.json", stored.replace("1,", "2,"));
    broken(&[BINARY]).expect(2).says("its format is 2");
}

#[test]
fn a_run_without_symbolic_tests_loads_only_the_hooks() {
    let sandbox = Sandbox::new();
    let test = "import sys
class SymbolicTest: pass
class TestMine(SymbolicTest):
    def test_modules(self):
        assert {m for m in sys.modules if 'chef' in m} == {'chef_x86_pytest', 'chef_x86_pytest.plugin'}
";
    sandbox.write("test_plain.py", test);
    with_plugin(&sandbox, &[]).expect(0).says("1 passed");
    let ran = with_plugin(&sandbox, &["--chef"]);
    ran.expect(0).says("No symbolic test was explored");
}
