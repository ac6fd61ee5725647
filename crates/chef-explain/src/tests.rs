//! The check must be able to fail, and what it rests on must be right.

use crate::check::{Verdict, check};
use crate::diagrams::Diagrams;
use crate::form::{Form, Operator, Relation, Term};
use crate::inputs::{Inputs, Slice, little_endian, var};
use crate::prover::Prover;
use crate::tree::Tree;
use crate::{Program, STAGE_WORK};
use chef_engine::inquiry::{Condition, Excursion, Fate, NamedInput, Route};
use chef_engine::{Error, InputKind, Outcome};
use chef_expr::random::INTEGER_OPS;
use chef_expr::{BinOp, CastOp, Evaluator, Model, Pool, Width};
use chef_solver::Answer;
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::Signed;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

/// `if n > 33` on a 16-bit `n`, by an interpreter that first asks whether `n` is under 1000.
struct Threshold;

impl Program for Threshold {
    fn follow(&mut self, pool: &mut Pool, model: &Model, _: usize) -> Result<Excursion, Error> {
        let n = little_endian(pool, 0..2);
        let value = i16::from_le_bytes([0, 1].map(|at| model.get(var(at))));
        let decide = |(position, limit): (u32, i16)| {
            let is_below = pool.binary_constant(BinOp::SLt, n, limit as u64);
            Condition {
                expr: if value < limit {
                    is_below
                } else {
                    pool.not(is_below)
                },
                position,
                follows_input: false,
                is_concretization: false,
            }
        };
        Ok(Excursion {
            conditions: [(0, 1000), (1, 34)].map(decide).into(),
            fate: if value > 33 {
                Fate::Stays
            } else {
                Fate::Leaves(1)
            },
            instructions: 1,
        })
    }
}

/// Integer inputs of these sizes, whose bytes the model holds.
fn route_of(sizes: &[usize], model: Model, conditions: Vec<Condition>) -> Route {
    let input = |number: usize| NamedInput {
        name: format!("n{number}"),
        kind: InputKind::Integer,
        is_c_string: false,
        vars: sizes[..number].iter().sum()..sizes[..=number].iter().sum(),
    };
    Route {
        hl_path: 0,
        outcome: Outcome::Ok { status: None },
        model,
        inputs: (0..sizes.len()).map(input).collect(),
        conditions,
        lines: Vec::new(),
        line_at: vec![0, 1],
        under_way: Vec::new(),
        is_native: false,
        can_be_followed: true,
        is_cut_short: false,
    }
}

fn prover_of(route: &Route, mut pool: Pool) -> Prover {
    let inputs = Inputs::new(route, &mut pool);
    let mut prover = Prover::new(pool, inputs, chef_setup::z3_library(&mut |_| {}).unwrap());
    prover.allow(STAGE_WORK);
    prover
}

fn verdict(bounds: &[(Relation, i32)], may_join: bool) -> Verdict {
    let (mut pool, model, mut program) = (Pool::new(), Model::from_bytes([50, 0]), Threshold);
    let conditions = program.follow(&mut pool, &model, 0).unwrap().conditions;
    let route = route_of(&[2], model, conditions);
    let (mut prover, mut tree) = (prover_of(&route, pool), Tree::new(&route, &mut program));
    let n = Term::Input(prover.inputs.whole(0));
    let form = |&(relation, end)| Form::Compare(n.clone(), relation, Term::constant(end));
    let entries = [(1, bounds.iter().map(form).collect())];
    check(
        &mut prover,
        &mut tree,
        &route,
        &entries,
        &|at| at as usize,
        may_join,
    )
}

#[test]
fn right_forms_pass_the_check_and_wrong_ones_fail() {
    use Relation::{Greater, Less, Unequal};
    let refuted = |line| Verdict::Refuted(vec![line]);
    for may_join in [false, true] {
        let verdict = |bounds| verdict(bounds, may_join);
        assert_eq!(verdict(&[(Greater, 33), (Less, 1000)]), Verdict::Equivalent);
        assert_eq!(verdict(&[(Greater, 32), (Less, 1000)]), refuted(1));
        assert_eq!(verdict(&[(Greater, 34), (Less, 1000)]), refuted(1));
        assert_eq!(
            verdict(&[(Greater, 33), (Less, 1000), (Unequal, 777)]),
            refuted(1)
        );
    }
    assert_eq!(verdict(&[(Greater, 33)], true), Verdict::Joined);
    assert_eq!(verdict(&[(Greater, 33)], false), refuted(0));
    assert_eq!(verdict(&[(Greater, 32)], true), refuted(1));
}

#[test]
fn terms_mean_what_unbounded_integers_do() {
    const SIZES: [usize; 4] = [1, 4, 8, 17];
    let route = route_of(&SIZES, Model::from_bytes([0; 30]), Vec::new());
    let (mut prover, mut random) = (prover_of(&route, Pool::new()), SmallRng::seed_from_u64(1));
    let mut compared = 0;
    for _ in 0..300 {
        let byte = |_| [0, 0xff, 0x80, random.random()][random.random_range(0..4)];
        let model = Model::from_bytes(Vec::from_iter((0..30).map(byte)));
        let inputs = prover.inputs.clone();
        let [a, b]: [Slice; 2] = [(); 2].map(|()| inputs.whole(random.random_range(0..4)));
        let [x, y] = [a, b].map(|it| BigInt::from_signed_bytes_le(&model.bytes()[inputs.vars(it)]));
        let with = |operator| Term::Input(a).with(operator, Term::Input(b));
        let by = |operator, k: i32| Term::Input(a).with(operator, Term::constant(k));
        let is_less = Form::Compare(Term::Input(a), Relation::Less, Term::Input(b));
        let mut cases = vec![
            (Term::Input(a).plus(-3, Term::Input(b)), &x - &y * 3),
            (Term::Abs(Box::new(Term::Input(a))), x.abs()),
            (Term::Test(Box::new(is_less)), (x < y).into()),
            (with(Operator::Times), &x * &y),
            (with(Operator::And), &x & &y),
            (with(Operator::Or), &x | &y),
            (with(Operator::Xor), &x ^ &y),
            (by(Operator::Modulo, 16), x.mod_floor(&16.into())),
            (by(Operator::Quotient, 16), x.div_floor(&16.into())),
        ];
        if y != BigInt::ZERO {
            cases.push((with(Operator::Modulo), x.mod_floor(&y)));
            cases.push((with(Operator::Quotient), x.div_floor(&y)));
        }
        for (term, expected) in cases {
            if let Some(value) = prover.meaning().value(&term) {
                assert_eq!(
                    value.under(&prover.pool, &mut Evaluator::new(), &model),
                    expected,
                    "{term:?}"
                );
                assert!(
                    prover.meaning().bounds(&term).contains(&expected),
                    "{term:?}"
                );
                compared += 1;
            }
        }
    }
    assert!(compared > 2500, "{compared}");
}

#[test]
fn diagrams_agree_with_evaluation() {
    let route = route_of(&[1, 1], Model::from_bytes([0; 2]), Vec::new());
    let (mut pool, mut random) = (Pool::new(), SmallRng::seed_from_u64(2));
    let mut diagrams = Diagrams::new(&Inputs::new(&route, &mut pool));
    let (width, mut decided) = (Width::new(10), 0);
    for op in INTEGER_OPS.repeat(12) {
        let [a, b] = [0, 1].map(|at| pool.var(var(at)));
        let [a, b] = [a, b].map(|byte| pool.cast(CastOp::SignExtend, byte, width));
        let (sum, constant) = (
            pool.binary(BinOp::Sub, a, b),
            pool.constant(width, random.random()),
        );
        let result = pool.binary(
            op,
            sum,
            if random.random_ratio(1, 4) {
                b
            } else {
                constant
            },
        );
        let model = Model::from_bytes(random.random::<[u8; 2]>());
        let value = Evaluator::new().eval(&pool, &model, result);
        let [is_a, is_b] =
            [0, 1].map(|at| pool.member(var(at), chef_expr::ByteSet::of(model.get(var(at)))));
        let is_right = pool.binary_constant(BinOp::Eq, result, value);
        let is_wrong = pool.not(is_right);
        let mut solve =
            |claim| diagrams.solve(&pool, &[is_a, is_b, claim], &[var(0), var(1)], &route.model);
        let answers = [solve(is_right), solve(is_wrong)];
        if !answers.contains(&Answer::Unknown) {
            assert_eq!(answers, [Answer::Sat(model), Answer::Unsat], "{op:?}");
            decided += 1;
        }
    }
    assert!(decided > 150, "{decided}");
}
