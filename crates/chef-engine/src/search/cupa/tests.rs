use super::*;
use rand::{Rng, SeedableRng};

fn two_levels(weight: Weight) -> Cupa {
    let classifiers: [fn(&Place) -> u64; 2] = [|place| place.hl_node, |place| place.pc];
    Cupa::new(
        classifiers
            .map(|classify| Level { classify, weight })
            .into(),
    )
}

fn at(hl_node: u64, pc: u64) -> Place {
    Place {
        hl_node,
        pc,
        ..Place::default()
    }
}

fn share_of_ticket_zero(cupa: &Cupa) -> f64 {
    let mut random = SmallRng::seed_from_u64(1);
    (0..10_000)
        .filter(|_| cupa.choose(&mut random, &mut HlCfg::default()) == Some(0))
        .count() as f64
        / 10_000.0
}

#[test]
fn a_lone_ticket_gets_its_class_share_at_each_level() {
    let mut cupa = two_levels(Weight::Uniform);
    cupa.insert(0, &at(1, 1));
    (1..500).for_each(|ticket| cupa.insert(ticket, &at(1, 2)));
    (500..1000).for_each(|ticket| cupa.insert(ticket, &at(2, 2)));
    assert!((share_of_ticket_zero(&cupa) - 0.25).abs() < 0.02);
}

#[test]
fn a_class_loses_weight_while_its_picks_give_no_test_and_wins_it_back() {
    let mut cupa = two_levels(Weight::Yield);
    cupa.insert(0, &at(1, 1));
    cupa.insert(1, &at(2, 1));
    let mut share_after = |is_test| {
        for _ in 0..20 {
            cupa.insert(2, &at(2, 1));
            cupa.remove(2);
            cupa.learn(is_test);
        }
        share_of_ticket_zero(&cupa)
    };
    assert!(share_after(false) > 0.99);
    assert!((share_after(true) - 0.5).abs() < 0.03);
}

#[test]
fn each_later_fork_leaves_a_ticket_three_quarters_of_its_weight() {
    let mut cupa = Cupa::new(vec![Level {
        classify: |place| place.later_forks.into(),
        weight: Weight::Fork,
    }]);
    for (ticket, later_forks) in (0..).zip([2, 0, 0]) {
        let place = Place {
            later_forks,
            ..Place::default()
        };
        cupa.insert(ticket, &place);
    }
    assert!((share_of_ticket_zero(&cupa) - 0.5625 / 2.5625).abs() < 0.02);
}

#[test]
fn a_rare_class_gets_its_share_however_many_tickets_it_has() {
    let mut cupa = Cupa::new(vec![Level {
        classify: |place| place.pc,
        weight: Weight::Rarely(0.2),
    }]);
    (0..100).for_each(|ticket| cupa.insert(ticket, &at(1, ticket.min(1).into())));
    assert!((share_of_ticket_zero(&cupa) - 0.8).abs() < 0.02);
}

#[test]
fn every_ticket_comes_out_once() {
    let (mut cupa, mut random) = (two_levels(Weight::Uniform), SmallRng::seed_from_u64(2));
    let mut picked = Vec::new();
    for ticket in 0..2000 {
        cupa.insert(
            ticket,
            &at(random.random_range(0..20), random.random_range(0..4)),
        );
        if random.random_bool(0.45) {
            picked.extend(cupa.pick(&mut random, &mut HlCfg::default()));
        }
    }
    picked.extend(std::iter::from_fn(|| {
        cupa.pick(&mut random, &mut HlCfg::default())
    }));
    picked.sort();
    assert_eq!(picked, Vec::from_iter(0..2000));
    assert!(cupa.lookup.is_empty());
}
