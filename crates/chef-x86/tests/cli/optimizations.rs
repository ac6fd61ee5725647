//! `--without`: an optimization changes speed or order, and no path.

use crate::jobs::paths;
use crate::support::Sandbox;
use chef_engine::Optimization;

#[test]
fn an_exhausted_run_has_the_same_paths_without_any_optimization() {
    let sandbox = Sandbox::new();
    let script = "tests/scripts/two_parsers.py";
    let explore = |out: &str, options: &[&str]| {
        sandbox.explore_script(out, script, &[options, &["--no-confirm"]].concat());
        assert_eq!(sandbox.summary(out)["exhausted"], true);
        paths(&sandbox, out)
    };
    let names = Vec::from_iter(Optimization::ALL.iter().map(|each| each.name()));
    assert!(explore("with", &[]) == explore("without", &["--without", &names.join(",")]));
    assert_eq!(
        sandbox.summary("without")["without"],
        serde_json::json!(names)
    );
}

#[test]
fn an_unknown_optimization_is_refused_with_the_known_ones() {
    let ran = Sandbox::new().explore("run", &["--binary", "x", "--without", "luck"]);
    ran.expect(2).complains("luck").complains("checkpoints");
}
