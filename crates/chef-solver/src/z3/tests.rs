//! The translation against the concrete meaning of each operator.

use chef_expr::random::{FLOAT_OPS, Generator, INTEGER_OPS, seeds};
use chef_expr::{BinOp, ByteSet, CastOp, Pool, UnOp, Var, Width};

use super::Z3;
use super::context::{Context, Query, Term};
use crate::slicing::Problem;
use crate::solver::Verdict;

const FLOAT_WIDTHS: [Width; 2] = [Width::W32, Width::W64];

fn z3() -> Z3 {
    Z3::new(chef_setup::z3_library(&mut |_| {}).expect("Z3 is available"))
}

/// Has Z3 evaluate ground terms.
struct Oracle {
    context: Context,
    random: Generator,
}

impl Oracle {
    fn new() -> Oracle {
        Oracle {
            context: z3().open().unwrap(),
            random: Generator::new(7, 0),
        }
    }

    fn float(&mut self, width: Width) -> u64 {
        let values = [
            0.0,
            0.5,
            1.0,
            1.5,
            2.5,
            0.1,
            1e-310,
            3e38,
            2e9,
            2147483647.5,
            9.3e18,
            f64::INFINITY,
        ];
        let value = self.random.pick(&values) * self.random.pick(&[1.0, -1.0]);
        let value = if width == Width::W32 {
            (value as f32).to_bits().into()
        } else {
            value.to_bits()
        };
        let exponent = if width == Width::W32 {
            0xff << 23
        } else {
            0x7ff << 52
        };
        let any = self.random.word() & width.mask();
        self.random
            .pick(&[value, value, value, any, any | exponent])
    }

    /// Asserts that no case has a term that differs from its expected value.
    fn check(&self, label: &str, cases: Vec<(Term, Width, u64)>) {
        let (z, api) = (&self.context, &self.context.api);
        let equal: Vec<Term> = (cases.into_iter())
            .map(|(term, width, value)| z.binary(api.mk_eq, term, z.number(width.bits(), value)))
            .collect();
        let assertions = vec![z.unary(api.mk_not, z.variadic(api.mk_and, &equal))];
        let query = Query {
            megabytes: u32::MAX,
            assertions,
            bytes: Vec::new(),
            has_floats: true,
            resources: u32::MAX,
        };
        assert_eq!(
            z.check(&query, &Default::default()).unwrap(),
            Verdict::Unsat,
            "{label}"
        );
    }

    fn operand(&mut self, is_float: bool, width: Width) -> (u64, Term) {
        let value = if is_float {
            self.float(width)
        } else {
            self.random.number(width)
        };
        (value, self.context.number(width.bits(), value))
    }

    fn width(&mut self, is_float: bool) -> Width {
        if is_float {
            self.random.pick(&FLOAT_WIDTHS)
        } else {
            self.random.width()
        }
    }
}

#[test]
fn binary_operators_match() {
    let mut oracle = Oracle::new();
    for op in INTEGER_OPS.into_iter().chain(FLOAT_OPS) {
        let is_float = FLOAT_OPS.contains(&op);
        let cases = (0..300).map(|_| {
            let width = oracle.width(is_float);
            let (a, b) = (
                oracle.operand(is_float, width),
                oracle.operand(is_float, width),
            );
            let z = &oracle.context;
            let mut term = z.binary_op(op, width, a.1, b.1);
            if op.is_comparison() {
                term = z.ite(term, z.number(1, 1), z.number(1, 0));
            }
            (term, op.result_width(width), op.apply(width, a.0, b.0))
        });
        let cases = cases.collect();
        oracle.check(&format!("{op:?}"), cases);
    }
}

#[test]
fn unary_operators_match() {
    use UnOp::*;
    let mut oracle = Oracle::new();
    for op in [
        Not,
        LeadingZeros,
        TrailingZeros,
        CountOnes,
        SwapBytes,
        FSqrt,
    ] {
        let cases = (0..200).map(|_| {
            let width = oracle.width(op == FSqrt);
            let (value, term) = oracle.operand(op == FSqrt, width);
            (
                oracle.context.unary_op(op, width, term),
                width,
                op.apply(width, value),
            )
        });
        let cases = cases.collect();
        oracle.check(&format!("{op:?}"), cases);
    }
}

#[test]
fn casts_match() {
    use CastOp::*;
    let mut oracle = Oracle::new();
    for op in [
        ZeroExtend,
        SignExtend,
        Truncate,
        IntToFloat,
        FloatToInt,
        FloatToNearestInt,
        FloatToFloat,
    ] {
        let from_float = matches!(op, FloatToInt | FloatToNearestInt | FloatToFloat);
        let cases = (0..300).map(|_| {
            let (a, b) = (
                oracle.width(from_float),
                oracle.width(from_float || op == IntToFloat),
            );
            let (from, to) = match op {
                ZeroExtend | SignExtend => (a.min(b), a.max(b)),
                Truncate => (a.max(b), a.min(b)),
                _ => (a, b),
            };
            let (value, term) = oracle.operand(from_float, from);
            (
                oracle.context.cast(op, from, to, term),
                to,
                op.apply(from, to, value),
            )
        });
        let cases = cases.collect();
        oracle.check(&format!("{op:?}"), cases);
    }
}

#[test]
fn each_form_of_table_matches() {
    let oracle = Oracle::new();
    let tables: [Vec<u64>; 5] = [
        (0..64).map(|index| index << 3 ^ index ^ 0x55).collect(),
        (0..128)
            .map(|index: u8| index.to_ascii_lowercase().into())
            .collect(),
        (0..100).map(|index| index * index % 251).collect(),
        vec![9],
        vec![],
    ];
    for values in tables {
        let cases = (0..140).map(|index| {
            let z = &oracle.context;
            let term = z.table(&values, Width::W16, z.number(32, index), Width::W32);
            (
                term,
                Width::W16,
                values.get(index as usize).copied().unwrap_or(0),
            )
        });
        oracle.check(&format!("{values:?}"), cases.collect());
    }
}

#[test]
fn whole_expressions_match() {
    let (mut z3, mut pool) = (z3(), Pool::new());
    for seed in seeds(300) {
        let mut random = Generator::new(seed, 2);
        let (width, input) = (random.width(), random.input());
        let tree = random.tree(width, 3);
        let e = tree.build(&mut pool);
        let equal = pool.binary_constant(BinOp::Eq, e, tree.value(&input));
        let domains = input.iter().map(|&byte| ByteSet::of(byte)).collect();
        let problem = Problem {
            conditions: vec![pool.not(equal)],
            vars: vec![Var(0), Var(1)],
            domains,
        };
        let verdict = z3.solve(&pool, &problem, u64::MAX).unwrap();
        assert_eq!(verdict, Verdict::Unsat, "seed {seed}: {}", pool.display(e));
    }
}
