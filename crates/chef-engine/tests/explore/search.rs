//! Variation of the bytes that a branch leaves open, and mutants.

use crate::support::{explore, guest, input, status};
use chef_engine::Optimization;

#[test]
fn varied_inputs_take_every_path_once() {
    let run = explore("search", "open_bytes").exhausted();
    assert_eq!((run.tests.len(), run.statistics.ll_paths), (1024, 1024));
    for test in &run.tests {
        let bytes = input(test);
        let bits = (0..9).filter(|&at| bytes[at] & 1 << (at % 4) != 0).count() as i32;
        let is_large = i32::from(bytes[8]) + i32::from(bytes[9]) > 100;
        assert_eq!(status(test), Some(bits + i32::from(is_large)));
    }
}

#[test]
fn variation_gets_past_many_unseen_forks_at_once() {
    let mut guest = guest("search", "quoted_then_parsed");
    for (without, statuses) in [(None, &[0, 1][..]), (Some(Optimization::Variation), &[0])] {
        guest.options.without = without.into_iter().collect();
        let run = guest.explore_until(|_, explorer| explorer.ll_paths() == 1500);
        assert_eq!(run.unwrap().statuses(), statuses);
    }
}

#[test]
fn mutants_add_runs_to_an_exhausted_search_but_no_tests() {
    let run = explore("search", "many_shapes").exhausted();
    assert_eq!(run.tests.len(), 4096);
    assert_eq!(run.statistics.branches.forked, 4095);
    assert!((4097..5500).contains(&run.statistics.ll_paths));
}
