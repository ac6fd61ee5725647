use super::*;
use chef_vm::Edge;
use rand::SeedableRng;

fn two_levels(weight: Weight) -> Cupa<Place> {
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

fn share_of_ticket_zero(cupa: &Cupa<Place>) -> f64 {
    let mut random = SmallRng::seed_from_u64(1);
    (0..10_000)
        .filter(|_| cupa.choose(&mut random) == Some(0))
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
    let mut cupa = two_levels(Weight::Learnt(Record::by_yield));
    cupa.insert(0, &at(1, 1));
    cupa.insert(1, &at(2, 1));
    let mut share_after = |is_test| {
        for _ in 0..100 {
            cupa.insert(2, &at(2, 1));
            cupa.remove(2);
            let work = 100_000;
            cupa.record(Lesson { is_test, work });
        }
        share_of_ticket_zero(&cupa)
    };
    assert!(share_after(false) > 0.99);
    assert!((share_after(true) - 0.5).abs() < 0.03);
}

#[test]
fn each_later_fork_leaves_a_ticket_three_quarters_of_its_weight() {
    let mut cupa = Cupa::new(vec![Level {
        classify: |place: &Place| place.later_forks.into(),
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
fn closeness_follows_the_graph_as_it_grows() {
    let mut cupa = Cupa::new(vec![Level {
        classify: |place: &Place| place.hlpc,
        weight: Weight::Closeness,
    }]);
    for (ticket, hlpc) in (0..).zip([2, 3]) {
        let place = Place::default();
        cupa.insert(ticket, &Place { hlpc, ..place });
    }
    let mut cfg = HlCfg::default();
    let mut share_with = |edges: &[(u64, u64, u32)]| {
        for &(from, to, opcode) in edges {
            let opcode = Some(opcode);
            cfg.add(Edge { from, to, opcode });
        }
        cupa.weigh_closeness(&mut cfg);
        share_of_ticket_zero(&cupa)
    };
    // Opcode 7 branches at 1, and has gone only one way at 3.
    let one_way = [(0, 1, 7), (1, 2, 0), (1, 5, 0), (2, 3, 7), (3, 4, 0)];
    assert!((share_with(&one_way) - 1.0 / 3.0).abs() < 0.02);
    assert!((share_with(&[(3, 5, 0)]) - 0.5).abs() < 0.02);
}

#[test]
fn every_ticket_comes_out_once() {
    for weight in [Weight::Uniform, Weight::Learnt(Record::by_neglect)] {
        drain(two_levels(weight));
    }
}

fn drain(mut cupa: Cupa<Place>) {
    let mut random = SmallRng::seed_from_u64(2);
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
