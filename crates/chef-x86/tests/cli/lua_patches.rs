//! The patches to Lua leave the language as it is: exploration agrees with brute force.

use crate::support::{Sandbox, project};
use std::collections::BTreeSet;

const SCRIPT: &str = "tests/scripts/lua/patched.lua";

fn assert_agrees(interp: &str, vanilla: &str) {
    let (sandbox, script) = (Sandbox::new(), project(SCRIPT));
    let brute_force = |interp| {
        let ran = sandbox.run(&["exec", "--interp", interp, "--", &script, "--brute-force"]);
        ran.expect(0).stdout.clone()
    };
    let expected = brute_force(vanilla);
    assert_eq!(brute_force(interp), expected, "on concrete data");

    let ran = sandbox.explore("run", &["--interp", interp, "--script", &script]);
    ran.expect(0).says("Exhausted: every behaviour");
    let found = BTreeSet::from_iter(sandbox.tests("run").iter().map(|test| {
        let [name, result] = [&test["test"], &test["outcome"]["message"]].map(|v| v.as_str());
        format!("{}: {}", name.unwrap(), result.unwrap())
    }));
    assert_eq!(found, expected.lines().map(String::from).collect());
    sandbox.assert_replays("run", &[]);
}

#[test]
fn lua_ptr_agrees_with_brute_force() {
    assert_agrees("lua-ptr", "lua-vanilla");
}

#[test]
fn lua_symbex_agrees_with_brute_force() {
    assert_agrees("lua-symbex", "lua-vanilla");
}

#[test]
fn lua_5_2_agrees_with_brute_force() {
    assert_agrees("lua5.2-symbex", "lua5.2-vanilla");
}

#[test]
fn a_set_of_keys_or_a_failed_match_costs_one_path() {
    let sandbox = Sandbox::new();
    let source = r#"
        local words = { ["and"] = true, ["end"] = true, ["for"] = true, ["nil"] = true }
        require("chef").test("kinds", function(t)
          local text, seen = t:getstring("text", "abc"), {}
          seen[text] = true
          if words[text] then return 1 elseif text:find("^[%d_]x[a-f]") then return 2 end
        end)"#;
    sandbox.write("kinds.lua", source);
    for interp in ["lua-symbex", "lua5.2-symbex"] {
        let ran = sandbox.explore(interp, &["--interp", interp, "--script", "kinds.lua"]);
        ran.expect(0).says("Exhausted: every behaviour");
        let summary = sandbox.summary(interp);
        assert_eq!([&summary["hl_paths"], &summary["ll_paths"]], [3, 3]);
    }
}
