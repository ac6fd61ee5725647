//! Seeds run first, and split the search between them.

use crate::support::{guest, input};
use chef_engine::{Optimization, Seed, SeedContent};

pub fn raw(bytes: &[u8]) -> Seed {
    Seed {
        origin: format!("{bytes:?}"),
        test: None,
        content: SeedContent::Raw(bytes.to_vec()),
    }
}

#[test]
fn seeds_come_first_and_no_path_runs_twice() {
    let mut guest = guest("crew", "wide");
    let seeds = [
        b"aaaaaaaaaaaa",
        b"aaaaaabbbbbb",
        b"aaaaaabbbaaa",
        b"baaaaaaaaaaa",
    ];
    guest.options.seeds = seeds.iter().map(|seed| raw(*seed)).collect();
    guest.options.without = vec![Optimization::Mutants];
    guest.options.merge = chef_engine::Merge::Off;
    let run = guest.explore().exhausted();
    assert_eq!(Vec::from_iter(run.tests[..4].iter().map(input)), seeds);
    assert_eq!(input(&run.tests[4]), [0; 12]);
    assert_eq!((run.tests.len(), run.statistics.ll_paths), (4096, 4096));
}

#[test]
fn seeds_are_cut_padded_or_counted_as_misfits() {
    let mut guest = guest("crew", "every_decision");
    let seeds = [
        &b"far too long"[..],
        b"short",
        b"fit\0\0\0\0",
        b"perfect",
        b"perfect",
    ];
    guest.options.seeds = seeds.into_iter().map(raw).collect();
    let run = guest.explore().exhausted();
    assert_eq!(run.statuses(), Vec::from_iter(0..48));
    assert_eq!(input(&run.tests[0]), b"far too");
    let counts = run.statistics.seeds;
    assert_eq!((counts.tried, counts.fitted, counts.resized), (5, 4, 2));
    let (reason, misfits) = counts.misfits.first_key_value().unwrap();
    assert!(reason.contains("assumption") && misfits.first == raw(seeds[2]).origin);
}
