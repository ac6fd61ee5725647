//! The `chef` library for Lua: its set-up errors, replay, coverage, and its use on a plain Lua.

use crate::lua::{SHORT_PATHS, SHORT_TIMEOUT, VERSIONS, explore};
use crate::support::{Ran, Sandbox, finish, project, spawn};
use serde_json::json;
use std::process::Command;

const HEAD: &str = "local chef = require 'chef'\n";

/// The source begins on line 2 of `my.lua`.
fn explore_source(sandbox: &Sandbox, source: &str, options: &[&str]) -> Ran {
    sandbox.write("my.lua", [HEAD, source].concat());
    let guest = ["--interp", "lua-symbex", "--script", "my.lua"];
    sandbox.explore("run", &[&guest, options].concat())
}

#[test]
fn a_wrong_script_is_a_set_up_error_that_names_its_line() {
    let scripts = [
        ("x = = 1", "loading my.lua failed: unexpected symbol"),
        ("error('boom')", "loading my.lua failed: boom"),
        ("os.exit(false)", "loading my.lua failed: exit status 1"),
        ("require 'absent'", "module 'absent' not found; add the"),
        ("chef.test(print)", "name of a test must be a string"),
        ("chef.test('a')", "body of 'a' must be a function, not nil"),
        ("chef.test('a', print, {expect = ''})", "option 'expect'"),
        ("chef.test('a', print, {expected = {1}})", "list patterns"),
        ("chef.test('a', print, {expected = '[a'})", "malformed"),
        ("chef.test('a', print) chef.test('a', print)", "two tests"),
        ("chef.test('a', print) symbex.symint(1)", "inside that"),
        ("symbex.symint(1) chef.test('a', print)", "inside that"),
        ("chef.assume(false)", "fails before there is any input"),
    ];
    let bodies = [
        ("t.getint('n', 1)", "write t:getint(...), with a colon"),
        ("t:getstring('s', 1)", "must be a string, not number"),
        ("t:getstring('\\0', '')", "must be printable text"),
        ("t:getstring('s', 'abc', 2)", "outside min=0 and max=2"),
        ("t:getstring('s', '', 70000)", "the limit is 65536"),
        ("t:getint('n', 1.5)", "must be an integer, not 1.5"),
        ("t:getint('n', 1, 0, 9)", "max comes before min"),
        ("t:getstring('s', 'a', 0, 9)", "bounds of 's' are reversed"),
        ("t:getint('n', 2^40)", "that of 32 signed bits"),
        ("pcall(t.getbool, t, 'b', 0)", "must be a boolean"),
        ("chef.test('b', print)", "cannot be declared inside"),
    ];
    let in_test = |(body, error)| (format!("chef.test('a', function(t) {body} end)"), error);
    let scripts = scripts.map(|(source, error)| (source.to_owned(), error));
    for (source, error) in scripts.into_iter().chain(bodies.map(in_test)) {
        let ran = explore_source(&Sandbox::new(), &source, &[]);
        ran.expect(2).complains("my.lua:2: ").complains(error);
    }
}

#[test]
fn modules_come_from_path_and_have_short_names_however_deep_it_is() {
    let (sandbox, folder) = (Sandbox::new(), "deep/".repeat(20));
    let module = "return coroutine.wrap(function()\n  error('inside')\nend)";
    sandbox.write(&format!("{folder}chef_tools/init.lua"), module);
    let source = "local run = require 'chef_tools' chef.test('a', function() run() end)";
    explore_source(&sandbox, source, &["--path", &folder]).expect(1);
    let outcome = &sandbox.tests("run")[0]["outcome"];
    assert_eq!(outcome["location"], "chef_tools/init.lua:2");
    assert_eq!(outcome["message"], "inside");
    sandbox.assert_replays("run", &[]);
}

#[test]
fn concretize_gives_up_the_other_values() {
    let source = "chef.test('a', function(t)
        local record = { { t:getstring('s', 'ab') }, t:getint('n', 3), t:getfloat('x', 0.5) }
        assert(t:issymbolic(record) and symbex.issymbolic(record[2]) and not t:issymbolic('ab'))
        assert(t:concretize(record) == record and not t:issymbolic(record))
        assert(t:concretize(t:getstring('s', 'c')) == 'c' and record[1][1] == 'ab')
    end)";
    let sandbox = Sandbox::new();
    explore_source(&sandbox, source, &[]).expect(0);
    assert_eq!(sandbox.tests("run").len(), 1);
    assert_eq!(sandbox.summary("run")["exhausted"], false);
}

#[test]
fn replay_gives_each_test_the_same_world_and_notices_other_inputs() {
    let source = "local count, lucky = 0, math.random(1000000)
    chef.test('a', function(t)
        count = count + 1
        assert(count == 1 and not io.open('left behind'))
        assert(io.open('left behind', 'w')):close()
        if t:getint('n', 0, 2, 0) > 0 then error(lucky .. ' ' .. math.random(1000000)) end
    end, { expected = '^%d+ %d+$' })";
    let sandbox = Sandbox::new();
    explore_source(&sandbox, source, &[]).expect(0);
    sandbox.assert_replays("run", &["--jobs", "1"]);

    let mut tests = sandbox.tests("run");
    tests[0]["inputs"]["n"] = json!(3);
    tests[1]["inputs"]["n"] = json!({"bytes": "01"});
    sandbox.write_tests("run", &tests);
    let replay = sandbox.run(&["replay", "run"]);
    replay
        .expect(1)
        .says("does not accept")
        .says("2 divergences");

    sandbox.write("my.lua", [HEAD, "chef.test('b', print)"].concat());
    let replay = sandbox.run(&["replay", "run"]);
    replay.expect(2).complains("has no test named 'a'");
}

#[test]
fn coverage_counts_coroutines_crashes_and_hangs() {
    for (interp, _) in VERSIONS {
        let (sandbox, ran) = explore(interp, "tests/scripts/lua/covered.lua", &SHORT_PATHS);
        ran.expect(1).says("crash (SIGABRT) at covered.lua:27");
        ran.says("hang at covered.lua:29");
        sandbox.assert_replays("run", &[&SHORT_TIMEOUT[..], &["--coverage"]].concat());

        let coverage = sandbox.json("run/coverage.json");
        let [(path, lines)] = Vec::from_iter(coverage["files"].as_object().unwrap())[..] else {
            panic!("only the script counts: {coverage}");
        };
        let list = |key: &str| serde_json::from_value::<Vec<usize>>(lines[key].clone()).unwrap();
        let (covered, mut missed) = (list("covered"), list("executable"));
        missed.retain(|line| !covered.contains(line));
        assert_eq!(missed, [7, 8, 24], "{interp}");

        let statistics = sandbox.read("run/luacov.stats.out");
        let (head, counts) = statistics.split_once('\n').unwrap();
        assert_eq!(head, format!("32:{path}"));
        let counts = counts.strip_suffix(" \n").unwrap().split(' ');
        let hits = Vec::from_iter(counts.map(|count| count.parse::<u64>().unwrap()));
        let hit_lines = (1..=hits.len()).filter(|line| hits[line - 1] > 0);
        assert_eq!(Vec::from_iter(hit_lines), covered);
        assert_eq!(hits[20 - 1], 4, "once for each test");
    }
}

#[test]
fn a_plain_lua_runs_the_tests_on_their_defaults() {
    let source = "chef.test('a', function(t)
        print(t:getstring('s', 'ab', 4), t:getint('n', 7), t:getfloat('x', 0.5), t:getbool('b', true))
        print(symbex.symstring('c', 's'), symbex.issymbolic('c'), t:concretize(1))
        error('documented')
    end, { expected = { '^doc' } })
    chef.test('b', function() error('a surprise') end, { expected = { '^doc' } })";
    let sandbox = Sandbox::new();
    sandbox.write("my.lua", [HEAD, source].concat());
    for twin in ["lua-vanilla", "lua5.2-vanilla"] {
        let path = sandbox.run(&["interp", "path", twin]).stdout;
        let mut lua = Command::new(path.trim_end());
        let search = ["guest/lua/?.lua", "guest/lua/?/init.lua"].map(project);
        lua.env_clear().env("LUA_PATH", search.join(";"));
        let ran = finish(spawn(lua.arg(sandbox.path("my.lua"))));
        ran.expect(1).complains("my.lua:7: a surprise");
        assert_eq!(ran.stdout, "ab\t7\t0.5\ttrue\nc\tfalse\t1\n");
    }
}
