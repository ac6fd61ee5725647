//! Merging: what it saves, what it leaves apart, and what it must still find.

use crate::crew::explore_with;
use crate::support::{Run, guest, input};
use chef_engine::{Merge, Optimization, Outcome};

const MERGING: [Merge; 3] = [Merge::Static, Merge::Dynamic, Merge::Everything];

fn merged(test: &str, mode: Merge) -> Run {
    let mut guest = guest("merging", test);
    guest.options.merge = mode;
    guest.explore().exhausted()
}

fn letters(bytes: &[u8]) -> usize {
    bytes.iter().filter(|&&byte| byte == b'B').count()
}

#[test]
fn a_finding_in_a_merged_state_has_an_input_that_shows_it() {
    for (test, wanted, count) in [
        ("one_count_fails", "SIGABRT", 29),
        ("one_count_divides_by_zero", "SIGFPE", 31),
    ] {
        for mode in MERGING {
            let run = merged(test, mode);
            assert!(
                run.statistics.ll_paths < 100,
                "{mode:?}: {:?}",
                run.statistics
            );
            assert!(!run.findings().is_empty());
            for finding in run.findings() {
                assert!(
                    matches!(&finding.outcome, Outcome::Crash { signal, .. } if signal == wanted)
                );
                assert_eq!(letters(input(finding)), count);
            }
        }
    }
}

#[test]
fn a_merged_path_counts_those_that_it_stands_for_and_each_side_gets_a_test() {
    assert_eq!(merged("six_letters", Merge::Off).tests.len(), 64);
    for mode in MERGING {
        let run = merged("six_letters", mode);
        let counts = run.statistics.merging;
        assert_eq!(
            (counts.native_paths, counts.multiplicity),
            (1, 64.0),
            "{mode:?}"
        );
        assert_eq!(
            Vec::from_iter(run.tests.iter().map(|test| letters(input(test)))),
            [0, 1]
        );
    }
}

#[test]
fn a_short_branch_is_one_step_unless_that_is_turned_off() {
    let mut guest = guest("merging", "six_letters");
    guest.options.merge = Merge::Dynamic;
    assert!(guest.explore().statistics.merging.small_regions >= 5);
    guest.options.without.push(Optimization::SmallRegions);
    let counts = guest.explore().statistics.merging;
    assert_eq!((counts.small_regions, counts.joins), (0, 6));
}

#[test]
fn states_that_differ_in_a_hot_value_stay_apart_until_it_is_cold() {
    let mut guest = guest("merging", "hot_index");
    let mut later_branches = |merge, threshold| {
        (guest.options.merge, guest.options.estimation.threshold) = (merge, threshold);
        guest.explore().exhausted().statistics.merging.multiplicity
    };
    // Joined early, the two paths part again at the end of the text, and each then counts twice.
    assert_eq!(later_branches(Merge::Static, 0.1), 2.0);
    assert_eq!(later_branches(Merge::Static, 1.0), 4.0);
    assert_eq!(later_branches(Merge::Everything, 0.1), 4.0);
}

#[test]
fn an_interpreter_keeps_its_high_level_paths_with_few_low_level_ones() {
    let mut guest = guest("merging", "upper");
    for mode in MERGING.into_iter().chain([Merge::Auto]) {
        for jobs in [1, 2] {
            guest.options.merge = mode;
            let run = explore_with(&guest, jobs).exhausted();
            let mut sides =
                Vec::from_iter(run.tests.iter().map(|test| b"qQ".contains(&input(test)[3])));
            sides.sort();
            assert_eq!(sides, [false, true], "{mode:?}");
            // Unmerged, it has two to the power of 32.
            let most = if mode == Merge::Auto { 1 << 12 } else { 2 };
            assert!(
                run.statistics.ll_paths <= most,
                "{mode:?}: {:?}",
                run.statistics
            );
        }
    }
}

#[test]
fn auto_gives_a_small_native_program_a_test_for_each_path_and_finishes_a_large_one() {
    assert_eq!(merged("six_letters", Merge::Auto).tests.len(), 64);
    let run = merged("eighteen_letters", Merge::Auto);
    assert!(run.statistics.ll_paths < 1 << 16, "{:?}", run.statistics);
}

#[test]
fn a_table_within_a_region_has_the_values_of_bytes_that_the_path_has_pinned() {
    for mode in MERGING {
        let mut statuses = merged("table_of_pinned_bytes", mode).statuses();
        statuses.dedup();
        assert_eq!(statuses, [0, 1, 2], "{mode:?}");
    }
}
