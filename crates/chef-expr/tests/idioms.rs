//! What compiled C does to bytes must come down to conditions on single bytes.

use chef_expr::BinOp::*;
use chef_expr::CastOp::*;
use chef_expr::{BinOp, ByteSet, Evaluator, Expr, Model, Node, Pool, UnOp, Var, Width};

fn byte(pool: &mut Pool, index: u32, width: Width) -> Expr {
    let var = pool.var(Var(index));
    pool.cast(ZeroExtend, var, width)
}

fn load(pool: &mut Pool, bytes: &[Expr]) -> Expr {
    bytes
        .iter()
        .copied()
        .reduce(|low, high| pool.concat(high, low))
        .unwrap()
}

fn word(pool: &mut Pool, length: u32) -> Expr {
    let bytes: Vec<_> = (0..length).map(|index| pool.var(Var(index))).collect();
    load(pool, &bytes)
}

fn store(pool: &mut Pool, e: Expr) -> Vec<Expr> {
    (0..pool.width(e).bits())
        .step_by(8)
        .map(|bit| pool.extract(e, bit, Width::W8))
        .collect()
}

/// A 32-bit result after a trip through a register.
fn through_register(pool: &mut Pool, e: Expr) -> Expr {
    let wide = pool.cast(ZeroExtend, e, Width::W64);
    pool.cast(Truncate, wide, Width::W32)
}

/// Asserts that `condition` is an `And` of one `Member` for each of the first bytes.
#[track_caller]
fn assert_bytes(pool: &Pool, condition: Expr, expected: impl IntoIterator<Item = ByteSet>) {
    let (mut pending, mut found) = (vec![condition], Vec::new());
    while let Some(e) = pending.pop() {
        match pool.node(e) {
            Node::Binary(And, a, b) => pending.extend([a, b]),
            Node::Member(var, set) => found.push((var, pool.set(set))),
            _ => panic!("not a conjunction of bytes: {}", pool.display(condition)),
        }
    }
    found.sort_by_key(|member| member.0);
    assert_eq!(found, (0..).map(Var).zip(expected).collect::<Vec<_>>());
}

#[test]
fn a_condition_on_one_byte_is_a_set() {
    let pool = &mut Pool::new();
    let c = byte(pool, 0, Width::W32);
    let digit = pool.binary_constant(Sub, c, 48);
    let is_digit = pool.binary_constant(ULt, digit, 10);
    assert_eq!(pool.display(is_digit).to_string(), "b0 in {30-39}");
    let square = pool.binary(Mul, c, c);
    let never = pool.binary_constant(Eq, square, 2);
    assert_eq!(pool.as_constant(never), Some(0));
}

#[test]
fn setcc_into_a_dirty_register_gives_back_its_condition() {
    let pool = &mut Pool::new();
    let (a, b) = (byte(pool, 0, Width::W64), byte(pool, 1, Width::W64));
    let (old, condition) = (pool.binary(Mul, a, b), pool.binary(ULt, a, b));
    let (kept, flag) = (
        pool.binary_constant(And, old, !0xff),
        pool.cast(ZeroExtend, condition, Width::W64),
    );
    let register = pool.binary(Or, kept, flag);
    let low = pool.cast(Truncate, register, Width::W8);
    let tested = pool.binary(And, low, low);
    assert_eq!(pool.binary_constant(Eq, tested, 0), pool.not(condition));
}

#[test]
fn a_stored_word_loads_as_itself() {
    let pool = &mut Pool::new();
    let (a, b) = (byte(pool, 0, Width::W64), byte(pool, 1, Width::W64));
    let (product, difference) = (pool.binary(Mul, a, b), pool.binary(Sub, a, b));
    let narrow = pool.cast(Truncate, difference, Width::W32);
    let condition = pool.binary(ULt, a, b);
    let (yes, no) = (
        pool.constant(Width::W64, 0x95_6a40),
        pool.constant(Width::W64, 0x95_6b60),
    );
    let words = [
        product,
        difference,
        pool.binary_constant(Add, a, 0x7fff_0000_1000),
        pool.binary_constant(Shl, difference, 12),
        pool.cast(SignExtend, narrow, Width::W64),
        pool.cast(SignExtend, condition, Width::W64),
        pool.ite(condition, yes, no),
        pool.ite(condition, product, no),
    ];
    for e in words {
        let bytes = store(pool, e);
        let loaded = load(pool, &bytes);
        assert_eq!(
            loaded,
            e,
            "{} became {}",
            pool.display(e),
            pool.display(loaded)
        );
    }
}

#[test]
fn operations_move_into_a_cmov_of_constants() {
    let pool = &mut Pool::new();
    let (a, b) = (byte(pool, 0, Width::W8), byte(pool, 1, Width::W8));
    let condition = pool.binary(Eq, a, b);
    let (yes, no) = (
        pool.constant(Width::W64, 0x1000),
        pool.constant(Width::W64, 0x2000),
    );
    let pointer = pool.ite(condition, yes, no);
    let field = pool.binary_constant(Add, pointer, 8);
    assert_eq!(pool.as_choice(field), Some((condition, 0x1008, 0x2008)));
    assert_eq!(pool.binary_constant(Eq, field, 0x1008), condition);
}

#[test]
fn word_at_a_time_tests_split_into_bytes() {
    let pool = &mut Pool::new();
    let word = word(pool, 8);
    let high_bits = pool.binary_constant(And, word, 0x8080_8080_8080_8080);
    let is_ascii = pool.binary_constant(Eq, high_bits, 0);
    assert_bytes(pool, is_ascii, [ByteSet::range(0..=127); 8]);
    let is_keyword = pool.binary_constant(Eq, word, u64::from_le_bytes(*b"Infinity"));
    assert_bytes(pool, is_keyword, b"Infinity".map(ByteSet::of));
}

#[test]
fn string_equality_without_early_exits_splits_into_bytes() {
    let pool = &mut Pool::new();
    let text = b"a keyword of well over sixty-four characters, so that no small limit hides";
    let [mut differences, mut same, mut moved] = [0, 1, 1].map(|v| pool.constant(Width::W32, v));
    for (index, &letter) in (0..).zip(text) {
        let c = byte(pool, index, Width::W32);
        let difference = pool.binary_constant(Xor, c, letter.into());
        differences = pool.binary(Or, differences, difference);
        differences = through_register(pool, differences);
        let equal = pool.binary_constant(Eq, c, letter.into());
        let flag = pool.cast(ZeroExtend, equal, Width::W32);
        same = pool.binary(And, same, flag);
        same = through_register(pool, same);
        let zero = pool.constant(Width::W32, 0);
        moved = pool.ite(equal, moved, zero);
    }
    for (e, value) in [(differences, 0), (same, 1), (moved, 1)] {
        let equal = pool.binary_constant(Eq, e, value);
        assert_bytes(pool, equal, text.map(ByteSet::of));
    }
}

#[test]
fn an_or_of_bytes_is_ascii_if_each_is() {
    let pool = &mut Pool::new();
    let bytes: Vec<_> = (0..5).map(|index| byte(pool, index, Width::W32)).collect();
    let all = bytes
        .into_iter()
        .reduce(|all, c| pool.binary(Or, all, c))
        .unwrap();
    let top = pool.binary_constant(And, all, 0x80);
    for is_ascii in [
        pool.binary_constant(Eq, top, 0),
        pool.binary_constant(ULt, all, 128),
    ] {
        assert_bytes(pool, is_ascii, [ByteSet::range(0..=127); 5]);
    }
}

#[test]
fn a_vector_search_splits_into_bytes() {
    let pool = &mut Pool::new();
    let lanes: Vec<_> = (0..8)
        .map(|index| {
            let c = pool.var(Var(index));
            let equal = pool.binary_constant(Eq, c, b'@'.into());
            pool.cast(SignExtend, equal, Width::W8)
        })
        .collect();
    let half = load(pool, &lanes);
    let mut mask = pool.constant(Width::W64, 0);
    for lane in 0..8 {
        let moved = pool.binary_constant(LShr, half, 7 * lane + 7);
        let bit = pool.binary_constant(And, moved, 1 << lane);
        mask = pool.binary(Or, mask, bit);
    }
    let mask = pool.cast(Truncate, mask, Width::W32);
    let (at, other) = (ByteSet::of(b'@'), !ByteSet::of(b'@'));
    let is_absent = pool.binary_constant(Eq, mask, 0);
    assert_bytes(pool, is_absent, [other; 8]);
    let position = pool.unary(UnOp::TrailingZeros, mask);
    let address = pool.binary_constant(Add, position, 0x5000);
    let is_third = pool.binary_constant(Eq, address, 0x5002);
    assert_bytes(pool, is_third, [other, other, at]);
}

#[test]
fn lea_arithmetic_becomes_a_narrow_product() {
    let pool = &mut Pool::new();
    let x = word(pool, 4);
    let x = pool.binary(Mul, x, x);
    let wide = pool.cast(ZeroExtend, x, Width::W64);
    let scaled = pool.binary_constant(Mul, wide, 4);
    let sum = pool.binary(Add, wide, scaled);
    let sum = pool.binary_constant(Add, sum, 3);
    let five = pool.cast(Truncate, sum, Width::W32);
    let ten = pool.binary(Add, five, five);
    let ten = pool.binary_constant(Sub, ten, 6);
    assert_eq!(ten, pool.binary_constant(Mul, x, 10));
}

#[test]
fn deep_chains_need_no_stack() {
    for vars in [1, 2] {
        let pool = &mut Pool::new();
        let model = Model::from_bytes([3, 200]);
        let (mut e, mut expected) = (pool.constant(Width::W32, 1), 1);
        for step in 0..100_000 {
            let (op, var) = ([Add, Xor, Mul, Sub, Xor][step as usize % 5], step % vars);
            let c = byte(pool, var, Width::W32);
            let operand = pool.binary_constant(Add, c, step.into());
            e = pool.binary(op, e, operand);
            e = through_register(pool, e);
            expected = op.apply(
                Width::W32,
                expected,
                u64::from(model.get(Var(var))) + u64::from(step),
            );
        }
        let condition = pool.binary_constant(Eq, e, expected);
        assert_eq!(Evaluator::new().eval(pool, &model, condition), 1);
        assert!(pool.display(e).to_string().len() < 10_000);
        assert!(pool.heap_bytes() < 150 << 20);
    }
}

/// Checks `built` against `expected` at the ends of the range, and around multiples of `divisor`.
#[track_caller]
fn assert_divides(pool: &mut Pool, x: Expr, divisor: u64, built: [Expr; 2], ops: [BinOp; 2]) {
    let width = pool.width(x);
    let ends = [0, width.sign_bit(), width.mask() / divisor * divisor];
    for (built, op) in built.into_iter().zip(ops) {
        let expected = pool.binary_constant(op, x, divisor);
        assert_eq!(built, expected, "{}", pool.display(built));
        for value in ends
            .into_iter()
            .flat_map(|end| (0..9).map(move |k| end.wrapping_sub(k)))
        {
            let (value, mut evaluator) = (value & width.mask(), Evaluator::new());
            let found = evaluator.eval(pool, &Model::from_bytes(value.to_le_bytes()), built);
            assert_eq!(found, op.apply(width, value, divisor));
        }
    }
}

fn with_remainder(pool: &mut Pool, x: Expr, quotient: Expr, divisor: u64) -> [Expr; 2] {
    let multiple = pool.binary_constant(Mul, quotient, divisor);
    [quotient, pool.binary(Sub, x, multiple)]
}

#[test]
fn a_compiled_division_by_a_constant_is_a_division_again() {
    let pool = &mut Pool::new();
    let x = word(pool, 8);
    let high = pool.binary_constant(UMulHigh, x, 0xcccc_cccc_cccc_cccd);
    let tenth = pool.binary_constant(LShr, high, 3);
    let built = with_remainder(pool, x, tenth, 10);
    assert_divides(pool, x, 10, built, [UDiv, URem]);

    let x = word(pool, 4);
    let wide = pool.cast(SignExtend, x, Width::W64);
    let sign = pool.binary_constant(AShr, x, 31);
    // The factor for 7 is negative, and the dividend is added to make up for that.
    for (divisor, factor, shift) in [(10, 0x6666_6667_i32, 2), (7, 0x9249_2493_u32 as i32, 2)] {
        let product = pool.binary_constant(Mul, wide, factor as u64);
        let high = pool.binary_constant(LShr, product, 32);
        let mut high = pool.cast(Truncate, high, Width::W32);
        if factor < 0 {
            high = pool.binary(Add, high, x);
        }
        let floor = pool.binary_constant(AShr, high, shift);
        let quotient = pool.binary(Sub, floor, sign);
        let built = with_remainder(pool, x, quotient, divisor);
        assert_divides(pool, x, divisor, built, [SDiv, SRem]);
    }
}

/// Over 16-bit dividends, so that every one can be tried.
#[test]
fn a_product_that_is_nearly_a_division_keeps_its_value() {
    let pool = &mut Pool::new();
    let x = word(pool, 2);
    let mut divisions = 0;
    for (extension, divisor, shift) in [ZeroExtend, SignExtend]
        .into_iter()
        .flat_map(|extension| [3, 7, 10, 365].map(|divisor| (extension, divisor)))
        .flat_map(|(extension, divisor)| (15..26).map(move |shift| (extension, divisor, shift)))
    {
        let (wide, factor) = (
            pool.cast(extension, x, Width::W64),
            (1 << shift) / divisor + 1,
        );
        let product = pool.binary_constant(Mul, wide, factor as u64);
        let floor = pool.binary_constant(AShr, product, shift);
        let sign = pool.binary_constant(AShr, wide, 63);
        let quotient = pool.binary(Sub, floor, sign);
        let [_, remainder] = with_remainder(pool, wide, quotient, divisor as u64);
        divisions += usize::from(pool.display(remainder).to_string().contains("Rem"));
        let mut evaluator = Evaluator::new();
        for bits in 0..=u16::MAX {
            let value = Width::W64.signed(extension.apply(Width::W16, Width::W64, bits.into()));
            let expected = value - (((value * factor) >> shift) - (value >> 63)) * divisor;
            evaluator.reset();
            let found = evaluator.eval(pool, &Model::from_bytes(bits.to_le_bytes()), remainder);
            assert_eq!(found as i64, expected, "{value} * {factor} >> {shift}");
        }
    }
    assert!((20..80).contains(&divisions), "{divisions} of 88");
}

#[test]
fn a_test_for_nan_goes_back_to_where_one_could_arise() {
    let pool = &mut Pool::new();
    let x = word(pool, 8);
    let is_nan = pool.binary(FUnordered, x, x);
    let mut is_alike = |op, constant: f64| {
        let result = pool.binary_constant(op, x, constant.to_bits());
        pool.binary_constant(FUnordered, result, 1.5_f64.to_bits()) == is_nan
    };
    assert!(is_alike(FAdd, 0.0) && is_alike(FMul, -3.0) && is_alike(FDiv, 1e-300));
    assert!(!is_alike(FMul, 0.0) && !is_alike(FDiv, -0.0) && !is_alike(FSub, f64::INFINITY));
}
