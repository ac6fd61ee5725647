//! The searches that the solver reaches only on hard problems, each by itself.

use chef_expr::BinOp::*;
use chef_expr::random::{Generator, seeds};
use chef_expr::{ByteSet, CastOp, Expr, Pool, Support, Var, Width};

use super::Search;
use crate::slicing::{Problem, Slicer};
use crate::solver::Verdict;

const WORK: u64 = 3_000_000;

fn problem(conditions: &[Expr], domains: &[ByteSet]) -> Problem {
    Problem {
        conditions: conditions.to_vec(),
        vars: (0..domains.len() as u32).map(Var).collect(),
        domains: domains.to_vec(),
    }
}

fn word(pool: &mut Pool, bytes: u32) -> Expr {
    let bytes = Vec::from_iter((0..bytes).map(|index| pool.var(Var(index))));
    let join = |low, high| pool.concat(high, low);
    bytes.into_iter().reduce(join).unwrap()
}

/// The word of eight bytes that a search finds from zero.
fn find(pool: &Pool, conditions: &[Expr], run: impl Fn(&mut Search) -> Verdict) -> Option<u64> {
    let problem = problem(conditions, &[ByteSet::FULL; 8]);
    match run(&mut Search::new(
        pool,
        &mut Slicer::default(),
        &problem,
        &[0; 8],
    )) {
        Verdict::Sat(bytes) => Some(u64::from_le_bytes(bytes.try_into().unwrap())),
        Verdict::Unsat => None,
        Verdict::Unknown => panic!("the work ran out"),
    }
}

#[test]
fn narrowing_and_descent_agree_with_trying_every_input() {
    let (mut refuted, mut descended) = (0, 0);
    for seed in seeds(4000) {
        let (pool, mut random) = (&mut Pool::new(), Generator::new(seed, 2));
        let domains = [0, 1].map(|_| (0..24).map(|_| random.number(Width::W8) as u8).collect());
        let (mut trees, mut conditions) = (Vec::new(), Vec::new());
        for _ in 0..3 {
            let (width, op) = (random.width(), random.pick(&[Eq, ULt, SLt]));
            let tree = random.tree(width, 4);
            let (e, bound) = (tree.build(pool), tree.value(&random.input()));
            let condition = pool.binary_constant(op, e, bound);
            if pool.support(condition) == Support::Many {
                conditions.push(condition);
                trees.push(move |input: &[u8]| op.apply(width, tree.value(input), bound) == 1);
            }
        }
        let problem = problem(&conditions, &domains);
        let [low, high]: [ByteSet; 2] = domains;
        let inputs = low
            .iter()
            .flat_map(|a| high.iter().map(move |b| vec![a, b]));
        let inputs = Vec::from_iter(inputs);
        let solves = |input: &Vec<u8>| inputs.contains(input) && trees.iter().all(|t| t(input));
        let mut search = Search::new(pool, &mut Slicer::default(), &problem, &inputs[0]);
        match search.narrow(100 * WORK) {
            Verdict::Sat(bytes) => assert!(solves(&bytes), "seed {seed}"),
            Verdict::Unsat => {
                assert!(!inputs.iter().any(solves), "seed {seed}");
                refuted += 1;
            }
            Verdict::Unknown => panic!("seed {seed}"),
        }
        if let Verdict::Sat(bytes) = search.descend(&inputs[0], WORK / 100) {
            assert!(solves(&bytes), "seed {seed}");
            descended += u32::from(bytes != inputs[0]);
        }
    }
    assert!(refuted > 100 && descended > 100, "{refuted}, {descended}");
}

#[test]
fn narrowing_reads_a_number_off_its_digits() {
    let pool = &mut Pool::new();
    let (x, wanted) = (word(pool, 8), 4_815_162_342_108_151_623_u64);
    let mut conditions = vec![pool.binary_constant(ULt, x, 10_u64.pow(19))];
    let mut rest = x;
    for place in 0..19 {
        let digit = pool.binary_constant(URem, rest, 10);
        conditions.push(pool.binary_constant(Eq, digit, wanted / 10_u64.pow(place) % 10));
        rest = pool.binary_constant(UDiv, rest, 10);
    }
    assert_eq!(find(pool, &conditions, |s| s.narrow(WORK)), Some(wanted));
    let half = pool.binary_constant(UDiv, x, 3);
    conditions.push(pool.binary_constant(ULt, half, wanted / 3));
    assert_eq!(find(pool, &conditions, |s| s.narrow(WORK)), None);
}

#[test]
fn descent_solves_exact_float_arithmetic() {
    let pool = &mut Pool::new();
    let x = word(pool, 8);
    let cubic = |x: f64| x * x * x + x / 3.0;
    let square = pool.binary(FMul, x, x);
    let (cube, third) = (
        pool.binary(FMul, square, x),
        pool.binary_constant(FDiv, x, 3_f64.to_bits()),
    );
    let sum = pool.binary(FAdd, cube, third);
    let is_hit = pool.binary_constant(FEq, sum, cubic(-12.3456789).to_bits());
    let found = find(pool, &[is_hit], |s| s.descend(&[0; 8], WORK)).unwrap();
    assert_eq!(cubic(f64::from_bits(found)), cubic(-12.3456789));

    let is_large = pool.constant_binary(FLt, 1000_f64.to_bits(), x);
    let found = find(pool, &[is_large], |s| s.descend(&[0; 8], WORK)).unwrap();
    assert!((1000.0..=2000.0).contains(&f64::from_bits(found)));

    // No real number is like this.
    let next = pool.binary_constant(FAdd, x, 1_f64.to_bits());
    let whole = pool.cast(CastOp::FloatToInt, x, Width::W64);
    let conditions = [
        pool.binary(FEq, next, x),
        pool.binary_constant(ULt, whole, 1 << 54),
    ];
    let found = f64::from_bits(find(pool, &conditions, |s| s.descend(&[0; 8], WORK)).unwrap());
    assert!(found + 1.0 == found && found < 2_f64.powi(54));
}
