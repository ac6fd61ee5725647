//! The patches to CPython change no result.

use crate::support::Sandbox;

#[test]
fn patched_conversions_agree_with_their_definitions_on_every_input() {
    let sandbox = Sandbox::new();
    let ran = sandbox.explore_script("out", "tests/scripts/patched.py", &[]);
    ran.expect(0).says("Exhausted");
    sandbox.assert_replays("out", &[]);
}
