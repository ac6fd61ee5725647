//! The simplifier, the facts and the one-byte tables against naive evaluation of random trees.

use chef_expr::random::{Generator, INTEGER_OPS, seeds};
use chef_expr::{BinOp, ByteSet, CastOp, Evaluator, Expr, Facts, Model, Pool, Support, Var, Width};

const FLOAT_WIDTHS: [Width; 2] = [Width::W32, Width::W64];

#[test]
fn simplified_expressions_keep_their_value_and_their_facts_hold() {
    let mut evaluator = Evaluator::new();
    for seed in seeds(60_000) {
        let mut random = Generator::new(seed, 3);
        let (mut pool, width) = (Pool::new(), random.width());
        let tree = random.tree(width, 1 + seed as u32 % 6);
        let e = tree.build(&mut pool);
        assert_eq!(pool.width(e), width);
        for _ in 0..12 {
            let model = Model::from_bytes(random.input());
            evaluator.reset();
            let (value, facts) = (tree.value(model.bytes()), pool.facts(e));
            let context = || format!("seed {seed}, {model:?}: {}", pool.display(e));
            assert_eq!(evaluator.eval(&pool, &model, e), value, "{}", context());
            assert!(
                facts.contains(value) && facts.range().contains(value),
                "{}",
                context()
            );
        }
    }
}

#[test]
fn building_again_gives_the_same_expression() {
    let mut pool = Pool::new();
    let trees: Vec<_> = (0..500)
        .map(|seed| Generator::new(seed, 3).tree(Width::W32, 4))
        .collect();
    let first: Vec<_> = trees.iter().map(|tree| tree.build(&mut pool)).collect();
    let size = pool.len();
    let second: Vec<_> = trees.iter().map(|tree| tree.build(&mut pool)).collect();
    assert_eq!((first, size), (second, pool.len()));
}

#[test]
fn a_form_does_not_depend_on_what_else_the_pool_holds() {
    let mut used = Pool::new();
    let mut by_fingerprint = std::collections::HashMap::new();
    for seed in seeds(20_000) {
        let tree = Generator::new(seed, 3).tree(Width::W32, 1 + seed as u32 % 5);
        let mut fresh = Pool::new();
        let (alone, among_others) = (tree.build(&mut fresh), tree.build(&mut used));
        let fingerprint = used.fingerprint(among_others);
        assert_eq!(fresh.fingerprint(alone), fingerprint, "seed {seed}");
        let first = by_fingerprint.entry(fingerprint).or_insert(among_others);
        assert_eq!(*first, among_others, "seed {seed}");
    }
}

#[test]
fn partitions_cover_each_byte_once_with_its_value() {
    for seed in seeds(500) {
        let mut random = Generator::new(seed, 1);
        let (mut pool, width) = (Pool::new(), random.width());
        let tree = random.tree(width, 3);
        let e = tree.build(&mut pool);
        assert_ne!(pool.support(e), Support::Many);
        let partition = pool.partition(e);
        assert!(partition.is_sorted_by(|a, b| a.0 < b.0));
        assert_eq!(
            partition.iter().map(|class| class.1.len()).sum::<usize>(),
            256
        );
        for &(value, bytes) in partition.iter() {
            assert!(
                bytes.iter().all(|byte| tree.value(&[byte]) == value),
                "seed {seed}"
            );
        }
        assert_eq!(
            pool.bytes_where(e, |value| value != 0),
            ByteSet::from_fn(|byte| tree.value(&[byte]) != 0)
        );
    }
}

#[test]
fn unions_and_intersections_of_facts_lose_no_value() {
    let mut random = Generator::new(1, 1);
    for _ in 0..200_000 {
        let width = random.width();
        let shared = random.number(width);
        let mut summary = || {
            let (other, third) = (random.number(width), random.number(width));
            let facts = match random.below(3) {
                0 => Facts::of_values(width, [shared, other, third].into_iter()),
                1 => Facts::arc(width, other, shared),
                _ => Facts::arc(width, shared, other),
            };
            (facts, other)
        };
        let ((a, in_a), (b, in_b)) = (summary(), summary());
        assert!(a.intersection(&b).contains(shared), "{a:?} {b:?} {shared}");
        assert!(
            a.union(&b).contains(in_a) && a.union(&b).contains(in_b),
            "{a:?} {b:?}"
        );
    }
}

/// One turn of a random loop body, on a value and an operand that are 32 bits wide.
fn loop_step(pool: &mut Pool, random: &mut Generator, e: Expr, operand: Expr) -> Expr {
    let op = random.pick(&INTEGER_OPS[..15]);
    let extension = random.pick(&[CastOp::ZeroExtend, CastOp::SignExtend]);
    match random.below(7) {
        0 => pool.binary_constant(op, e, random.number(Width::W32)),
        1 => {
            let condition = pool.binary(random.pick(&INTEGER_OPS[15..]), e, operand);
            pool.ite(condition, operand, e)
        }
        2 => {
            let condition = pool.binary_constant(BinOp::Eq, operand, 7);
            let constant = pool.constant(Width::W32, random.number(Width::W32));
            pool.ite(condition, constant, e)
        }
        3 => {
            let [a, b] = [e, operand].map(|e| pool.cast(extension, e, Width::W64));
            let wide = pool.binary(op, a, b);
            pool.cast(CastOp::Truncate, wide, Width::W32)
        }
        4 => {
            let condition = pool.binary_constant(BinOp::Eq, e, random.number(Width::W32));
            let flag = pool.cast(extension, condition, Width::W32);
            pool.binary(op, flag, operand)
        }
        _ => pool.binary(op, e, operand),
    }
}

#[test]
fn no_loop_body_deepens_the_stack() {
    let run = || {
        for seed in 0..150 {
            let mut pool = Pool::new();
            let mut e = pool.constant(Width::W32, 1);
            for turn in 0..1000 {
                let mut random = Generator::new(seed, 1);
                let byte = pool.var(Var(turn % 50));
                let operand = pool.cast(CastOp::ZeroExtend, byte, Width::W32);
                for _ in 0..=seed % 3 {
                    e = loop_step(&mut pool, &mut random, e, operand);
                }
            }
            let is_zero = pool.binary_constant(BinOp::Eq, e, 0);
            let value = |e| Evaluator::new().eval(&pool, &Model::from_bytes([7, 1, 200]), e);
            assert_eq!(value(is_zero) == 1, value(e) == 0, "seed {seed}");
        }
    };
    std::thread::Builder::new()
        .stack_size(256 << 10)
        .spawn(run)
        .unwrap()
        .join()
        .unwrap();
}

/// One pool for all, so that requests compete for the slots of the memo.
#[test]
fn short_cuts_build_what_the_long_way_does() {
    let (mut pool, mut evaluator) = (Pool::new(), Evaluator::new());
    for seed in seeds(20_000) {
        let mut random = Generator::new(seed % 10_000, 3);
        let (width, op) = (random.width(), random.pick(&INTEGER_OPS));
        let (tree, number) = (random.tree(width, 2), random.number(width));
        let (e, constant) = (tree.build(&mut pool), pool.constant(width, number));
        let right = pool.binary_constant(op, e, number);
        assert_eq!(right, pool.binary(op, e, constant), "seed {seed}");
        let left = pool.constant_binary(op, number, e);
        assert_eq!(left, pool.binary(op, constant, e), "seed {seed}");

        let (word, low_bit) = (random.number(Width::W64), random.below(65 - width.bits()));
        let inserted = pool.insert_into_word(word, e, low_bit);
        let model = Model::from_bytes(random.input());
        evaluator.reset();
        assert_eq!(
            evaluator.eval(&pool, &model, inserted),
            word & !(width.mask() << low_bit) | tree.value(model.bytes()) << low_bit,
            "seed {seed}"
        );
    }
}

#[test]
fn the_only_value_over_a_set_of_bytes_is_found() {
    let mut pool = Pool::new();
    for seed in seeds(1000) {
        let mut random = Generator::new(seed, 1);
        let width = random.width();
        let tree = random.tree(width, 3);
        let e = tree.build(&mut pool);
        assert!(!pool.is_one_to_one(e) || pool.partition(e).len() == 256);
        for size in [1, 2, 3, 2, 9, 1, 2] {
            let bytes: ByteSet = (0..size).map(|_| random.below(256) as u8).collect();
            let mut values: Vec<u64> = bytes.iter().map(|byte| tree.value(&[byte])).collect();
            values.dedup();
            let expected = (values.len() == 1).then(|| values[0]);
            assert_eq!(pool.value_over(e, bytes), expected, "seed {seed}");
        }
    }
}

#[test]
fn facts_about_floats_hold_between_the_ends() {
    use BinOp::*;
    let mut bounded = 0;
    for seed in seeds(20_000) {
        let (mut random, mut pool) = (Generator::new(seed, 1), Pool::new());
        let (width, to) = (random.pick(&FLOAT_WIDTHS), random.pick(&FLOAT_WIDTHS));
        let mut operand = |var| {
            let mut landmark = || {
                let near = random.pick(&[0.0, 1.0, 2.5, 1e-40, 3e9, 1e19, 1e300, f64::INFINITY]);
                let bits = CastOp::FloatToFloat.apply(Width::W64, width, f64::to_bits(near));
                bits + random.pick(&[0, 0, 0, 1]) * u64::from(random.below(2))
            };
            let (a, b) = (landmark(), landmark());
            let values = [a, b, a.midpoint(b), a.min(b) + u64::from(a != b)];
            let sign = random.pick(&[0, width.sign_bit()]);
            let (values, index) = (values.map(|bits| bits | sign), pool.var(Var(var)));
            let index = pool.extract(index, 0, Width::new(2));
            (pool.table(width, &values, index), values)
        };
        let ((a, xs), (b, ys)) = (operand(0), operand(1));
        let op = random.pick(&[FAdd, FSub, FMul, FDiv, FEq, FLt, FUnordered]);
        let cast = random.pick(&[
            CastOp::IntToFloat,
            CastOp::FloatToInt,
            CastOp::FloatToNearestInt,
            CastOp::FloatToFloat,
        ]);
        if cast == CastOp::FloatToFloat && width == to {
            continue;
        }
        let (result, converted) = (pool.binary(op, a, b), pool.cast(cast, a, to));
        for (x, y) in xs.into_iter().flat_map(|x| ys.map(|y| (x, y))) {
            let holds = pool.facts(result).contains(op.apply(width, x, y))
                && pool.facts(converted).contains(cast.apply(width, to, x));
            assert!(holds, "seed {seed}: {op:?} or {cast:?} of {x:#x}, {y:#x}");
        }
        let is_open = pool.facts(result) == Facts::unknown(pool.width(result));
        bounded += u32::from(pool.support(result) == Support::Many && !is_open);
    }
    assert!(bounded > 1000, "{bounded} bounded");
}
