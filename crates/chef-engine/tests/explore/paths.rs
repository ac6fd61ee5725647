//! Every feasible path gets one test, whatever the settings.

use crate::support::{explore, guest, input, status};
use chef_engine::{Optimization, Strategy};

#[test]
fn every_strategy_finds_each_path_with_an_input_that_takes_it() {
    use Strategy::*;
    let mut guest = guest("paths", "three_bytes");
    for strategy in [Auto, CupaPath, CupaCoverage, Random, Dfs, Bfs] {
        guest.options.strategy = strategy;
        let run = guest.explore().exhausted();
        assert_eq!(run.statuses(), Vec::from_iter(0..8));
        assert_eq!(input(&run.tests[0]), [0; 3], "the default comes first");
        for test in &run.tests {
            let bits = (0..3).map(|i| i32::from(input(test)[i] > b'a' + i as u8) << i);
            assert_eq!(status(test), Some(bits.sum()));
        }
    }
}

#[test]
fn depth_first_turns_the_last_branch_first_and_breadth_first_the_first() {
    let mut guest = guest("paths", "three_bytes");
    for (strategy, second) in [(Strategy::Dfs, 4), (Strategy::Bfs, 1)] {
        guest.options.strategy = strategy;
        assert_eq!(status(&guest.explore().tests[1]), Some(second));
    }
}

#[test]
fn each_kind_of_branch_gives_exactly_its_feasible_paths() {
    for (test, statuses) in [
        ("contradiction", &[0, 1][..]),
        ("table_read", &[0, 1]),
        ("large_table", &[0, 1]),
        ("table_by_difference", &[0, 1, 2]),
        ("jump_table", &[1, 2, 3]),
        ("symbolic_store", &[0, 1, 2, 3]),
        ("isolated_globals", &[0, 1, 2, 3]),
    ] {
        let mut guest = guest("paths", test);
        guest.options.without.push(Optimization::NearMisses);
        let run = guest.explore().exhausted();
        assert_eq!(run.statuses(), statuses, "{test}");
        assert_eq!(run.statistics.ll_paths, statuses.len() as u64, "{test}");
    }
}

#[test]
fn arithmetic_over_several_bytes_is_solved() {
    let run = guest("paths", "product")
        .explore_until(|tests, _| tests.len() == 2)
        .unwrap();
    let words = input(&run.tests[1]).as_chunks().0;
    let [a, b] = [0, 1].map(|index| u32::from_le_bytes(words[index]));
    let sum = a
        .wrapping_mul(2654435761)
        .wrapping_add((b ^ a >> 7).wrapping_mul(40503));
    assert_eq!(sum, 0xdead_beef);
}

#[test]
fn the_vector_code_of_libc_runs_symbolically() {
    let run = explore("paths", "library_comparison").exhausted();
    assert_eq!(&input(run.with_status(1))[..5], b"chef!");
}

#[test]
fn low_level_paths_share_a_test_unless_their_outcomes_differ() {
    let run = explore("paths", "high_level").exhausted();
    let counts = (run.statistics.ll_paths, run.statistics.hl_paths);
    assert_eq!((counts, run.tests.len()), ((8, 2), 2));

    let run = explore("paths", "two_outcomes_on_one_path").exhausted();
    assert_eq!((run.statistics.hl_paths, run.statuses()), (1, vec![0, 1]));
}

#[test]
fn checkpoints_and_the_compiled_tier_change_only_speed() {
    let mut guest = guest("paths", "long_stretches");
    let usual = guest.explore().exhausted();
    assert_eq!(usual.statuses(), Vec::from_iter(0..16));
    assert!(usual.statistics.instructions.compiled > usual.statistics.instructions.interpreted);

    let defaults = guest.options.clone();
    for (jit, interval, bytes) in [
        (
            false,
            defaults.checkpoint_interval,
            defaults.checkpoint_bytes,
        ),
        (true, 0, defaults.checkpoint_bytes),
        (true, u64::MAX, defaults.checkpoint_bytes),
        (true, 0, 0),
    ] {
        guest.options.jit = jit;
        guest.options.checkpoint_interval = interval;
        guest.options.checkpoint_bytes = bytes;
        assert_eq!(guest.explore().exhausted().tests, usual.tests);
    }
}

#[test]
fn each_branch_is_counted_once_by_what_decides_it() {
    let run = explore("paths", "implied_branches").exhausted();
    let counts = run.statistics.branches;
    assert_eq!(run.statuses(), [0, 1]);
    assert_eq!(counts.simplified, 1);
    assert_eq!(
        (counts.forked, counts.value_sets, counts.intervals),
        (1, 1, 1)
    );
}
