//! Every answer about random conditions on two bytes, against trying all inputs.

use chef_expr::random::{Generator, Tree, seeds};
use chef_expr::{BinOp, ByteSet, Expr, Model, Pool, Support, Var, Width};
use chef_solver::{Answer, Constraints, Effort, Solver};

/// A random path, with all the inputs that follow it.
struct Path {
    random: Generator,
    constraints: Constraints,
    inputs: Vec<[u8; 2]>,
    hint: Model,
}

impl Path {
    fn new(pool: &mut Pool, seed: u64) -> Path {
        let mut random = Generator::new(seed, 2);
        let (hint, mut constraints) = (Model::from_bytes(random.input()), Constraints::new());
        // Small value sets keep the brute force quick.
        let domains = [0, 1].map(|var| {
            let size = random.pick(&[0, 3, 20, 40]);
            let others: ByteSet = (0..size).map(|_| random.number(Width::W8) as u8).collect();
            let domain = others | ByteSet::of(hint.get(Var(var)));
            let member = pool.member(Var(var), domain);
            constraints.add(pool, member);
            domain
        });
        let inputs = domains[0]
            .iter()
            .flat_map(|a| domains[1].iter().map(move |b| [a, b]))
            .collect();
        Path {
            random,
            constraints,
            inputs,
            hint,
        }
    }

    fn expression(&mut self, pool: &mut Pool, width: Width) -> (Tree, Expr) {
        let depth = 1 + self.random.below(4);
        let tree = self.random.tree(width, depth);
        let e = tree.build(pool);
        (tree, e)
    }

    /// Takes the hint's side of a branch, or of a comparison of a number with a nearby constant.
    fn follow(&mut self, pool: &mut Pool, tree: &Tree, e: Expr) {
        let op = self.random.pick(&[BinOp::Eq, BinOp::ULt, BinOp::SLt]);
        let offset = self.random.pick(&[0, 0, 1, 300, u64::MAX]);
        let bound = tree.value(self.hint.bytes()).wrapping_add(offset) & tree.width.mask();
        let outcome = |input: &[u8]| op.apply(tree.width, tree.value(input), bound);
        let taken = outcome(self.hint.bytes());
        let condition = pool.binary_constant(op, e, bound);
        self.constraints.add_value(pool, condition, taken);
        assert_ne!(self.constraints.decide(pool, condition), Some(taken == 0));
        self.inputs.retain(|input| outcome(input) == taken);
    }
}

#[test]
fn answers_on_the_spot_are_implied() {
    let (mut decided, mut known) = (0, 0);
    for seed in seeds(3000) {
        let pool = &mut Pool::new();
        let mut path = Path::new(pool, seed);
        let mut seen = Vec::new();
        for _ in 0..6 {
            let width = path.random.width();
            seen.push(path.expression(pool, width));
            let (tree, e) = &seen[path.random.below(seen.len() as u32) as usize];
            path.follow(pool, tree, *e);
            assert!(!path.constraints.is_contradictory(), "seed {seed}");
            for (tree, e) in &seen {
                let (range, value) = (
                    path.constraints.range(pool, *e),
                    path.constraints.known_value(pool, *e),
                );
                let truth = (tree.width == Width::BOOL)
                    .then(|| path.constraints.decide(pool, *e))
                    .flatten();
                for input in &path.inputs {
                    let actual = tree.value(input);
                    let agrees = range.contains(actual)
                        && value.is_none_or(|value| value == actual)
                        && truth.is_none_or(|truth| u64::from(truth) == actual);
                    assert!(agrees, "seed {seed}, {input:?}: {}", pool.display(*e));
                }
                if pool.support(*e) == Support::Many {
                    decided += u32::from(truth.is_some());
                    known += u32::from(value.is_some());
                }
            }
        }
    }
    assert!(
        decided > 500 && known > 500,
        "{decided} decided and {known} known"
    );
}

#[test]
fn solutions_and_bounds_are_exact() {
    let mut solver = Solver::new(chef_setup::z3_library(&mut |_| {}).unwrap());
    let pool = &mut Pool::new();
    for seed in seeds(2000) {
        let mut path = Path::new(pool, seed);
        for _ in 0..4 {
            let (tree, condition) = path.expression(pool, Width::BOOL);
            // Asking twice takes the second answer from the cache.
            for _ in 0..2 {
                let mut solutions = path.inputs.iter().filter(|input| tree.value(*input) == 1);
                match solver
                    .solve(pool, &path.constraints, condition, &path.hint, Effort(0))
                    .unwrap()
                {
                    Answer::Sat(model) => {
                        assert!(solutions.any(|s| s == model.bytes()), "seed {seed}")
                    }
                    Answer::Unsat => assert_eq!(solutions.next(), None, "seed {seed}"),
                    Answer::Unknown => panic!("seed {seed}: {}", pool.display(condition)),
                }
            }
            let width = path.random.width();
            let (tree, e) = path.expression(pool, width);
            let bound = solver
                .upper_bound(pool, &path.constraints, e, &path.hint)
                .unwrap();
            assert_eq!(
                path.inputs.iter().map(|input| tree.value(input)).max(),
                Some(bound),
                "seed {seed}"
            );
            path.follow(pool, &tree, e);
        }
    }
}
