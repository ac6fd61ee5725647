use super::*;
use rand::SeedableRng;

/// Each branch is numbered, and has as many tickets as it needs: a picked one comes back. Returns
/// how often each was picked.
fn picks<const BRANCHES: usize>(lessons: [(bool, u64); BRANCHES]) -> [u32; BRANCHES] {
    let (mut searcher, mut random) = (Adaptive::new(Extras::default()), SmallRng::seed_from_u64(0));
    let at = |branch: TicketId, hl_node| Place {
        pc: branch.into(),
        hl_node,
        ..Place::default()
    };
    (0..BRANCHES as TicketId).for_each(|branch| searcher.insert(branch, &at(branch, 0)));
    let mut counts = [0; BRANCHES];
    for node in 1..=10_000 {
        let branch = searcher.pick(&mut random, &mut HlCfg::default()).unwrap();
        let (is_test, work) = lessons[branch as usize];
        searcher.learn(Lesson { is_test, work });
        searcher.insert(branch, &at(branch, node));
        counts[branch as usize] += 1;
    }
    counts
}

#[test]
fn a_branch_that_gives_no_tests_gets_few_picks_but_never_none() {
    let [_, barren] = picks([(true, 100_000), (false, 100_000)]);
    assert!((500..3000).contains(&barren), "{barren}");
}

#[test]
fn a_costly_branch_gets_a_share_of_the_work_and_not_of_the_picks() {
    let [_, costly] = picks([(true, 100_000), (true, 10_000_000)]);
    assert!((50..300).contains(&costly), "{costly}");
}

/// Picks a ticket, which gives no test.
fn pick_in_vain(searcher: &mut Adaptive, random: &mut SmallRng) -> Option<u32> {
    let ticket = searcher.pick(random, &mut HlCfg::default());
    let (is_test, work) = (false, 100_000);
    searcher.learn(Lesson { is_test, work });
    ticket
}

#[test]
fn the_tickets_of_a_path_that_met_a_new_branch_go_soon() {
    let (mut searcher, mut random) = (Adaptive::new(Extras::default()), SmallRng::seed_from_u64(0));
    let common = Place::default();
    (2..10_000).for_each(|ticket| searcher.insert(ticket, &common));
    (0..1000).for_each(|_| _ = pick_in_vain(&mut searcher, &mut random));
    searcher.insert(0, &common);
    searcher.insert(1, &Place { pc: 1, ..common });
    let next = Vec::from_iter((0..10).filter_map(|_| pick_in_vain(&mut searcher, &mut random)));
    assert!(next.contains(&0) && next.contains(&1), "{next:?}");
    let rest = std::iter::from_fn(|| pick_in_vain(&mut searcher, &mut random)).count();
    assert_eq!(1000 + next.len() + rest, 10_000);
}

#[test]
fn a_branch_is_soon_tried_at_a_new_place_in_the_input() {
    let (mut searcher, mut random) = (Adaptive::new(Extras::default()), SmallRng::seed_from_u64(0));
    let common = Place::default();
    (1..10_000).for_each(|ticket| searcher.insert(ticket, &common));
    (0..1000).for_each(|_| _ = pick_in_vain(&mut searcher, &mut random));
    searcher.insert(0, &Place { byte: 1, ..common });
    assert!((0..6).any(|_| pick_in_vain(&mut searcher, &mut random) == Some(0)));
}
