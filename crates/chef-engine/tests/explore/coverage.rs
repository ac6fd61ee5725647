//! The high-level CFG: which tests reach new code, and the search that it steers.

use crate::support::{explore, guest, status};
use chef_engine::{CfgSize, Strategy};

#[test]
fn a_test_has_new_code_just_if_it_is_the_first_to_take_an_edge() {
    let mut guest = guest("coverage", "three_diamonds");
    for (seed, jit) in [(0, true), (1, true), (2, true), (0, false)] {
        (guest.options.seed, guest.options.jit) = (seed, jit);
        let run = guest.explore().exhausted();
        let (mut taken, mut skipped) = (0, 0);
        for test in &run.tests {
            let (before, sides) = ((taken, skipped), status(test).unwrap());
            (taken, skipped) = (taken | sides, skipped | !sides & 7);
            assert_eq!(test.new_code, (taken, skipped) != before, "{sides}");
        }
        let expected = CfgSize {
            instructions: 10,
            edges: 15,
            opcodes: 2,
        };
        assert_eq!((run.tests.len(), run.statistics.cfg), (8, expected));
    }
}

#[test]
fn a_path_that_crashes_or_is_dropped_leaves_its_code_to_a_later_test() {
    let run = explore("coverage", "first_visitors_are_lost").exhausted();
    assert!(!run.findings()[0].new_code);
    assert!(run.with_status(3).new_code && run.with_status(4).new_code);
}

#[test]
fn coverage_search_heads_for_branches_with_one_side_unseen() {
    let mut guest = guest("coverage", "ladder_and_swamp");
    let mut highest_rung = |strategy| {
        guest.options.strategy = strategy;
        let run = guest.explore_until(|_, explorer| explorer.ll_paths() == 150);
        run.unwrap().statuses().pop().unwrap()
    };
    assert_eq!(highest_rung(Strategy::CupaCoverage), 12);
    assert!(highest_rung(Strategy::CupaPath) < 6);
}
