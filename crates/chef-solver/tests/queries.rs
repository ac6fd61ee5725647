//! The queries that parsers make, and the layer that settles each.

use std::time::{Duration, Instant};

use chef_expr::BinOp::*;
use chef_expr::{BinOp, ByteSet, CastOp, Expr, Model, Pool, Var, Width};
use chef_solver::{Answer, Constraints, Effort, Range, Solver, SolverError};

const DIGITS: ByteSet = ByteSet::range(b'0'..=b'9');

struct Path {
    pool: Pool,
    constraints: Constraints,
    solver: Solver,
    hint: Model,
}

impl Path {
    fn new(hint: &[u8]) -> Path {
        let solver = Solver::new(chef_setup::z3_library(&mut |_| {}).unwrap());
        Path {
            pool: Pool::new(),
            constraints: Constraints::new(),
            solver,
            hint: Model::from_bytes(hint),
        }
    }

    fn byte(&mut self, index: u32, width: Width) -> Expr {
        let var = self.pool.var(Var(index));
        self.pool.cast(CastOp::ZeroExtend, var, width)
    }

    fn word(&mut self, first: u32, length: u32) -> Expr {
        let bytes: Vec<_> = (first..first + length)
            .map(|index| self.pool.var(Var(index)))
            .collect();
        bytes
            .into_iter()
            .reduce(|low, high| self.pool.concat(high, low))
            .unwrap()
    }

    fn with(&mut self, e: Expr, op: BinOp, constant: u64) -> Expr {
        self.pool.binary_constant(op, e, constant)
    }

    fn add(&mut self, condition: Expr) {
        self.constraints.add(&mut self.pool, condition);
    }

    fn restrict(&mut self, index: u32, set: ByteSet) {
        let member = self.pool.member(Var(index), set);
        self.add(member);
    }

    /// `total = total * factor + byte - offset` over the whole input.
    fn horner(&mut self, width: Width, factor: u64, offset: u64) -> Expr {
        (0..self.hint.len() as u32).fold(self.pool.constant(width, 0), |total, index| {
            let (scaled, byte) = (self.with(total, Mul, factor), self.byte(index, width));
            let digit = self.with(byte, Sub, offset);
            self.pool.binary(Add, scaled, digit)
        })
    }

    fn crc32(&mut self) -> Expr {
        let shift = |crc: u64, _| (crc >> 1) ^ ((crc & 1) * 0xedb8_8320);
        let table: Vec<u64> = (0..256).map(|byte| (0..8).fold(byte, shift)).collect();
        let start = self.pool.constant(Width::W32, u64::MAX);
        let crc = (0..self.hint.len() as u32).fold(start, |crc, index| {
            let byte = self.byte(index, Width::W32);
            let mixed = self.pool.binary(Xor, crc, byte);
            let (index, rest) = (self.with(mixed, And, 0xff), self.with(crc, LShr, 8));
            let entry = self.pool.table(Width::W32, &table, index);
            self.pool.binary(Xor, entry, rest)
        });
        self.pool.not(crc)
    }

    /// The answer, and the last layer that was asked.
    fn solve(&mut self, condition: Expr) -> (Answer, &'static str) {
        let before = self.solver.statistics();
        let answer = self.solver.solve(
            &mut self.pool,
            &self.constraints,
            condition,
            &self.hint,
            Effort(0),
        );
        let mut layers = self.solver.statistics().into_iter().zip(before);
        let last = layers
            .rfind(|(now, before)| now.queries > before.queries)
            .unwrap();
        (answer.unwrap(), last.0.name)
    }

    fn solve_equal(&mut self, e: Expr, value: u64) -> (Answer, &'static str) {
        let equal = self.with(e, Eq, value);
        self.solve(equal)
    }

    /// Asks for the sum of a CRC and its last byte, which only Z3 can invert.
    fn indirect_crc(&mut self) -> Expr {
        let (crc, last) = (self.crc32(), self.byte(3, Width::W32));
        let sum = self.pool.binary(Add, crc, last);
        self.with(sum, Eq, 0xed82_cd11 + u64::from(b'd'))
    }

    /// Asks for the factors of a product of two 32-bit primes.
    fn factoring(&mut self) -> Expr {
        let [a, b] = [0, 4].map(|first| {
            let word = self.word(first, 4);
            self.pool.cast(CastOp::ZeroExtend, word, Width::W64)
        });
        let product = self.pool.binary(Mul, a, b);
        self.with(product, Eq, 2_860_486_313 * 3_367_900_313)
    }
}

fn sat(bytes: &[u8]) -> Answer {
    Answer::Sat(Model::from_bytes(bytes))
}

#[test]
fn models_keep_the_hint_and_prefer_letters() {
    let mut path = Path::new(b"\0\0\0");
    let nonzero = path.pool.member(Var(1), !ByteSet::of(0));
    assert_eq!(path.solve(nonzero), (sat(b"\0a\0"), "value sets"));
    let (first, last) = (path.byte(0, Width::W8), path.byte(2, Width::W8));
    let mixed = path.pool.binary(Xor, first, last);
    let alike = path.with(mixed, ULt, 3);
    let differ = path.pool.not(alike);
    assert_eq!(path.solve(differ), (sat(b"a\0\0"), "search"));
    assert_eq!(path.solve(differ), (sat(b"a\0\0"), "cache"));
}

#[test]
fn a_rejected_keyword_propagates() {
    let mut path = Path::new(b"nulx");
    let word = path.word(0, 4);
    let is_null = path.with(word, Eq, u32::from_le_bytes(*b"null").into());
    let differs = path.pool.not(is_null);
    path.add(differs);
    assert_eq!(path.constraints.decide(&path.pool, is_null), Some(false));
    let ends_in_l = path.pool.member(Var(3), ByteSet::of(b'l'));
    let (answer, layer) = path.solve(ends_in_l);
    let nearest = [b"aull", b"nall", b"nual"].map(|bytes| sat(bytes));
    assert!(nearest.contains(&answer) && layer == "search", "{answer:?}");
    (0..)
        .zip(b"nul")
        .for_each(|(index, &letter)| path.restrict(index, ByteSet::of(letter)));
    assert_eq!(path.constraints.decide(&path.pool, ends_in_l), Some(false));
    assert_eq!(path.constraints.relations().count(), 0);
}

#[test]
fn a_bounded_integer_narrows_its_bytes() {
    for order in [[0, 100], [100, 0]] {
        let mut path = Path::new(&[0; 4]);
        let n = path.word(0, 4);
        for limit in order {
            let below = path.with(n, SLt, limit);
            path.constraints
                .add_value(&mut path.pool, below, (limit == 100).into());
        }
        assert_eq!(path.constraints.domain(Var(0)), ByteSet::range(0..=99));
        assert_eq!(path.constraints.domain(Var(3)), ByteSet::of(0));
        assert_eq!(path.constraints.relations().count(), 0);
        let seven = path.with(n, Eq, 7);
        path.add(seven);
        assert_eq!(path.constraints.known_value(&path.pool, n), Some(7));
    }
}

#[test]
fn a_table_address_has_a_strided_range() {
    let mut path = Path::new(b"abcd");
    let crc = path.crc32();
    let index = path.with(crc, And, 0xff);
    let index = path.pool.cast(CastOp::ZeroExtend, index, Width::W64);
    let offset = path.with(index, Mul, 12);
    let address = path.with(offset, Add, 0x40_1003);
    let range = |high: u64| Range {
        low: 0x40_1003,
        high: 0x40_1003 + 12 * high,
        stride: 12,
    };
    assert_eq!(path.constraints.range(&path.pool, address), range(255));
    let checked = path.with(index, ULt, 20);
    path.add(checked);
    assert_eq!(path.constraints.range(&path.pool, address), range(19));
}

#[test]
fn numbers_are_solved_digit_by_digit() {
    let mut path = Path::new(b"000000000000");
    (0..12).for_each(|index| path.restrict(index, DIGITS));
    let number = path.horner(Width::W64, 10, 48);
    assert_eq!(
        path.solve_equal(number, 314_159_265_358),
        (sat(b"314159265358"), "search")
    );
    let (doubled, small) = (path.with(number, Mul, 2), path.with(number, ULt, 5001));
    path.add(small);
    let bound = path
        .solver
        .upper_bound(&mut path.pool, &path.constraints, doubled, &path.hint);
    assert_eq!(bound.unwrap(), 10_000);
    assert_eq!(path.solver.statistics().last().unwrap().queries, 0);
}

#[test]
fn a_sum_gets_printable_bytes() {
    let mut path = Path::new(&[0; 10]);
    let sum = path.horner(Width::W32, 1, 0);
    let (Answer::Sat(model), "search") = path.solve_equal(sum, 1000) else {
        panic!()
    };
    assert!(
        model
            .bytes()
            .iter()
            .all(|byte| matches!(byte, 0 | b' '..=b'~')),
        "{model:?}"
    );
}

#[test]
fn a_crc_is_inverted() {
    let mut path = Path::new(&[0; 4]);
    let crc = path.crc32();
    assert_eq!(path.solve_equal(crc, 0xed82_cd11), (sat(b"abcd"), "search"));
    path.restrict(3, ByteSet::range(0..=b'c'));
    assert_eq!(path.solve_equal(crc, 0xed82_cd11).0, Answer::Unsat);

    let mut path = Path::new(&[b'a'; 20]);
    (0..20).for_each(|index| path.restrict(index, ByteSet::range(b'a'..=b'z')));
    let crc = path.crc32();
    assert!(matches!(
        path.solve_equal(crc, 0xdead_beef),
        (Answer::Sat(_), "search")
    ));
}

#[test]
fn z3_inverts_a_crc_that_is_not_compared_directly() {
    let mut path = Path::new(&[0; 4]);
    let equal = path.indirect_crc();
    assert!(matches!(path.solve(equal), (Answer::Sat(_), "z3")));
}

#[test]
fn z3_gives_up_what_it_has_no_memory_for() {
    for (bytes, is_solved) in [(1 << 20, false), (usize::MAX, true)] {
        let mut path = Path::new(&[0; 4]);
        path.solver.limit_z3_memory(bytes);
        let equal = path.indirect_crc();
        let (answer, layer) = path.solve(equal);
        assert_eq!(layer, "z3");
        assert_eq!(answer != Answer::Unknown, is_solved);
        assert_ne!(answer, Answer::Unsat);
    }
}

#[test]
fn a_long_disjunction_fixes_its_last_open_term_in_any_order_of_narrowing() {
    let wanted = ByteSet::range(b'@'..=b'@');
    for stride in [1, 7, 199] {
        let mut path = Path::new(&[0; 200]);
        let terms = Vec::from_iter((0..200).map(|index| path.pool.member(Var(index), wanted)));
        let any = terms.into_iter().reduce(|a, b| path.pool.binary(Or, a, b));
        path.add(any.unwrap());
        (1..200).for_each(|step| path.restrict((90 + step * stride) % 200, !wanted));
        assert_eq!(path.constraints.pinned(Var(90)), Some(b'@'));
    }
}

#[test]
fn z3_takes_what_the_search_cannot() {
    let mut path = Path::new(&[0; 8]);
    let (a, b) = (path.word(0, 4), path.word(4, 4));
    let (less, greater) = (path.pool.binary(ULt, a, b), path.pool.binary(ULt, b, a));
    let both = path.pool.binary(And, less, greater);
    assert_eq!(path.solve(both), (Answer::Unsat, "z3"));
    assert_eq!(path.solve(both), (Answer::Unsat, "cache"));
}

#[test]
fn more_effort_solves_more() {
    let mut path = Path::new(&[0; 8]);
    let hash = path.horner(Width::W32, 1_000_003, 0);
    let low = path.with(hash, And, 0xff_ffff);
    let equal = path.with(low, Eq, 0xad_beef);
    let mut answers = (0..5).map(|effort| {
        path.solver
            .solve(
                &mut path.pool,
                &path.constraints,
                equal,
                &path.hint,
                Effort(effort),
            )
            .unwrap()
    });
    assert!(matches!(
        answers.find(|answer| *answer != Answer::Unknown),
        Some(Answer::Sat(_))
    ));
}

#[test]
fn floats_are_solved() {
    let mut path = Path::new(&[0; 8]);
    let x = path.word(0, 8);
    let sum = path.with(x, FAdd, 0.25_f64.to_bits());
    let equal = path.with(sum, FEq, 1234.56789_f64.to_bits());
    assert_eq!(
        path.solve(equal).0,
        sat(&(1234.56789_f64 - 0.25).to_le_bytes())
    );
}

#[test]
fn a_hard_query_is_unknown_and_leaves_z3_usable() {
    let mut path = Path::new(&[0; 8]);
    let factoring = path.factoring();
    assert_eq!(path.solve(factoring), (Answer::Unknown, "z3"));
    assert_eq!(path.solve(factoring), (Answer::Unknown, "cache"));
    let y = path.word(0, 4);
    let square = path.pool.binary(Mul, y, y);
    assert!(matches!(
        path.solve_equal(square, 0x1234_5679),
        (Answer::Sat(_), "z3")
    ));
}

#[test]
fn an_interrupt_ends_this_query_and_later_ones() {
    let mut path = Path::new(&[0; 8]);
    let (factoring, interrupter) = (path.factoring(), path.solver.interrupter());
    let started = Instant::now();
    let thread = std::thread::spawn(move || {
        std::thread::sleep(Duration::from_secs(1));
        interrupter.interrupt();
    });
    for effort in [Effort(9), Effort(10)] {
        let answer = path.solver.solve(
            &mut path.pool,
            &path.constraints,
            factoring,
            &path.hint,
            effort,
        );
        assert_eq!(answer.unwrap(), Answer::Unknown);
    }
    thread.join().unwrap();
    assert!(started.elapsed() < Duration::from_secs(30));
}

#[test]
fn a_missing_library_matters_only_when_it_is_needed() {
    let mut path = Path::new(&[0; 8]);
    path.solver = Solver::new("no-such-folder/libz3.so".into());
    let sum = path.horner(Width::W32, 1, 0);
    assert!(matches!(
        path.solve_equal(sum, 97),
        (Answer::Sat(_), "search")
    ));
    let factoring = path.factoring();
    let answer = path.solver.solve(
        &mut path.pool,
        &path.constraints,
        factoring,
        &path.hint,
        Effort(0),
    );
    let error = answer.unwrap_err();
    assert!(
        matches!(error, SolverError::Load { .. }) && error.to_string().contains("no-such-folder")
    );
}

#[test]
fn deep_conditions_need_no_stack() {
    let mut path = Path::new(&vec![b'x'; 100_000]);
    let mut all = path.pool.boolean(true);
    for index in 0..100_000 {
        let is_a = path.pool.member(Var(index), ByteSet::of(b'a'));
        all = path.pool.binary(And, all, is_a);
    }
    assert_eq!(path.constraints.decide(&path.pool, all), None);
    assert_eq!(path.solve(all).0, sat(&vec![b'a'; 100_000]));

    let hash = path.horner(Width::W32, 31, 0);
    assert_eq!(path.constraints.known_value(&path.pool, hash), None);
    assert_eq!(
        path.constraints.range(&path.pool, hash).high,
        u64::from(u32::MAX)
    );
    assert_ne!(path.solve_equal(hash, 12345).0, Answer::Unsat);
}

#[test]
fn a_set_of_strings_gives_each_member_once_without_z3() {
    let mut path = Path::new(&[0; 6]);
    let word = path.word(0, 6);
    let keys: Vec<u64> = (1..=300_u64)
        .map(|n| n.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 16 | 0x0101_0101_0101)
        .collect();
    let tests: Vec<Expr> = keys.iter().map(|&key| path.with(word, Eq, key)).collect();
    let is_member = (tests.iter().copied()).reduce(|any, test| path.pool.binary(Or, any, test));
    let mut left = keys.clone();
    while !left.is_empty() {
        let Answer::Sat(model) = path.solve(is_member.unwrap()).0 else {
            panic!("{} keys are left", left.len());
        };
        let found = (model.bytes().iter().rev()).fold(0, |all, &byte| all << 8 | u64::from(byte));
        left.remove(left.iter().position(|&key| key == found).unwrap());
        let equal = path.with(word, Eq, found);
        let differs = path.pool.not(equal);
        path.add(differs);
    }
    assert_eq!(path.solve(is_member.unwrap()).0, Answer::Unsat);
    assert_eq!(path.solver.statistics().last().unwrap().queries, 0);
}

#[test]
fn a_path_through_a_hash_of_few_digits_is_solved_from_a_list() {
    let hash = |number: u64| (number * number).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mut path = Path::new(b"7319");
    (0..4).for_each(|index| path.restrict(index, DIGITS));
    let number = path.horner(Width::W64, 10, b'0'.into());
    let square = path.pool.binary(Mul, number, number);
    let product = path.with(square, Mul, 0x9e37_79b9_7f4a_7c15);
    for bit in 24..64 {
        let is_set = path.pool.extract(product, bit, Width::BOOL);
        let same = path.with(is_set, Eq, hash(7319) >> bit & 1);
        let differs = path.pool.not(same);
        let parts_here = |n: u64| ((hash(n) ^ hash(7319)) >> 24).trailing_zeros() == bit - 24;
        match path.solve(differs).0 {
            Answer::Sat(model) => {
                let digits = std::str::from_utf8(model.bytes()).unwrap();
                assert!(parts_here(digits.parse().unwrap()), "bit {bit}");
            }
            Answer::Unsat => assert!(!(0..10_000).any(parts_here), "bit {bit}"),
            Answer::Unknown => panic!("bit {bit}"),
        }
        path.add(same);
    }
    // Trying every number for each of the 40 queries would take several times this.
    assert!(path.solver.work() < 15_000_000, "{}", path.solver.work());
}

#[test]
fn intervals_refute_a_comparison_of_floats() {
    let mut path = Path::new(b"1234567890123");
    (0..13).for_each(|index| path.restrict(index, DIGITS));
    let number = path.horner(Width::W64, 10, b'0'.into());
    let float = path.pool.cast(CastOp::IntToFloat, number, Width::W64);
    let scaled = path.with(float, FDiv, 100_f64.to_bits());
    let is_error = path.with(scaled, FEq, (-1_f64).to_bits());
    assert_eq!(path.constraints.decide(&path.pool, is_error), Some(false));
}

#[test]
fn a_copy_of_the_constraints_is_left_alone_by_later_conditions() {
    let mut path = Path::new(&[0; 200]);
    let mut copies = Vec::new();
    for index in 0..100 {
        copies.push(path.constraints.clone());
        path.restrict(2 * index, DIGITS);
        let word = path.word(2 * index, 2);
        let square = path.pool.binary(Mul, word, word);
        (path.constraints).add_value(&mut path.pool, square, 0x900);
    }
    for (added, copy) in (0..).zip(&copies) {
        for index in 0..100 {
            let word = path.word(2 * index, 2);
            let square = path.pool.binary(Mul, word, word);
            let known = copy.known_value(&path.pool, square);
            assert_eq!(known, (index < added).then_some(0x900));
            assert_eq!(copy.domain(Var(2 * index)) == DIGITS, index < added);
        }
    }
}

#[test]
fn a_query_that_reaches_z3_is_recorded_in_standard_form_and_counts_as_work() {
    let name = format!("queries-{}", std::process::id());
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let mut path = Path::new(&[0; 8]);
    path.solver.record_queries(folder.clone());
    let x = path.word(0, 8);
    let square = path.pool.binary(FMul, x, x);
    let negative = path.with(square, FLt, 0);
    assert_eq!(path.solve(negative).1, "z3");
    assert!(path.solver.work() > 100_000_000);
    let files: Vec<_> = folder.read_dir().unwrap().collect();
    let script = std::fs::read_to_string(files[0].as_ref().unwrap().path()).unwrap();
    std::fs::remove_dir_all(folder).unwrap();
    assert_eq!(files.len(), 1);
    assert!(script.contains("fp.mul") && script.contains("(check-sat)"));
    assert!(!script.contains("to_ieee_bv"));
}

#[test]
fn an_old_relation_acts_when_its_byte_narrows_after_many_later_inputs() {
    let mut path = Path::new(&[]);
    for first in (0..400).step_by(2) {
        let [a, b] = [first, first + 1].map(|index| path.pool.member(Var(index), DIGITS));
        let either = path.pool.binary(Or, a, b);
        path.add(either);
    }
    let checkpoint = path.constraints.clone();
    for narrowed in [399, 0, 131, 258] {
        path.restrict(narrowed, !DIGITS);
        assert_eq!(path.constraints.domain(Var(narrowed ^ 1)), DIGITS);
    }
    assert_eq!(path.constraints.relations().len(), 196);
    assert_eq!(checkpoint.relations().len(), 200);
}
