//! Variation of the bytes that a branch leaves open, mutants and scouts.

use crate::support::{explore, guest, input, status};
use chef_engine::{Optimization, Strategy};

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

#[test]
fn scouts_add_runs_to_an_exhausted_search_but_no_tests() {
    let paths = 1 + 48 + 48 * 47 / 2 + 48 * 47 * 46 / 6;
    let mut guest = guest("search", "few_marks");
    guest.options.strategy = Strategy::Bfs;
    guest.options.checkpoint_interval = 1;
    for without in [None, Some(Optimization::Scouts)] {
        guest.options.without = without.into_iter().collect();
        let run = guest.explore().exhausted();
        assert_eq!(run.tests.len(), paths);
        assert_eq!(run.statistics.ll_paths > paths as u64, without.is_none());
        for test in &run.tests {
            let marks = input(test).iter().filter(|&&byte| byte == b'x').count();
            assert_eq!(status(test), Some(marks.min(3) as i32));
        }
    }
}

#[test]
fn a_near_miss_takes_a_branch_behind_conditions_that_cannot_be_kept() {
    let mut guest = guest("search", "easy_after_tangled");
    for (without, statuses) in [(None, &[0, 1][..]), (Some(Optimization::NearMisses), &[0])] {
        guest.options.without = without.into_iter().collect();
        let mut picks = 0;
        let run = guest.explore_until(|_, _| {
            picks += 1;
            picks == 150
        });
        assert_eq!(run.unwrap().statuses(), statuses);
    }
}
