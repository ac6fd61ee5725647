//! Holds the forms that are printed against the real condition, whatever way they were found.

use crate::form::Form;
use crate::prover::Prover;
use crate::tree::{Plan, Tree};
use chef_engine::inquiry::Route;
use chef_solver::Answer;

const MOST_RUNS: usize = 2000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The forms hold of just the inputs that meet the path condition.
    Equivalent,
    /// They hold of those, and of others that all take the same high-level path.
    Joined,
    /// They hold of those, and of others. So many low-level paths of these others were run and took
    /// the same high-level path, but there may be more.
    Sampled(usize),
    /// The solver gave up on these lines.
    Undecided(Vec<usize>),
    /// There is an input on which these lines disagree with the real condition.
    Refuted(Vec<usize>),
}

/// `entries` are lines with their forms, and `line_at` gives a position's line. Unless `may_join`,
/// the forms must say no less than the path condition.
pub fn check(
    prover: &mut Prover,
    tree: &mut Tree,
    route: &Route,
    entries: &[(usize, Vec<Form>)],
    line_at: &dyn Fn(u32) -> usize,
    may_join: bool,
) -> Verdict {
    let real = Vec::from_iter(route.conditions.iter().map(|condition| condition.expr));
    let given_real = prover.assuming(&real);
    let mut given_forms = prover.assuming(&[]);
    let mut doubts = Doubts::default();
    for (line, forms) in entries {
        for claim in prover.conditions(forms) {
            doubts.note(*line, prover.refute(&given_real, claim, &route.model));
            prover.add(&mut given_forms, &[claim]);
        }
    }
    if !doubts.refuted.is_empty() {
        return doubts.verdict(Verdict::Equivalent);
    }

    let (mut known, mut missing) = (given_forms.clone(), Doubts::default());
    for condition in &route.conditions {
        let answer = prover.refute(&known, condition.expr, &route.model);
        missing.note(line_at(condition.position), answer);
        if may_join && !missing.refuted.is_empty() {
            break;
        }
        prover.add(&mut known, &[condition.expr]);
    }
    if missing.refuted.is_empty() || !may_join {
        doubts.undecided.extend(missing.undecided);
        doubts.refuted = missing.refuted;
        return doubts.verdict(Verdict::Equivalent);
    }

    let plan = Plan {
        most_runs: MOST_RUNS,
        only_new: false,
        ends_at: &|_, _| true,
    };
    let sweep = tree.sweep(prover, &given_forms, plan);
    doubts.refuted = sweep
        .leavers
        .iter()
        .map(|it| line_at(it.position))
        .collect();
    doubts.verdict(match sweep.open.is_empty() {
        true => Verdict::Joined,
        false => Verdict::Sampled(sweep.stayers),
    })
}

#[derive(Default)]
struct Doubts {
    undecided: Vec<usize>,
    refuted: Vec<usize>,
}

impl Doubts {
    /// Takes the answer to a search for a counterexample.
    fn note(&mut self, line: usize, answer: Answer) {
        match answer {
            Answer::Unsat => {}
            Answer::Unknown => self.undecided.push(line),
            Answer::Sat(_) => self.refuted.push(line),
        }
    }

    fn verdict(mut self, otherwise: Verdict) -> Verdict {
        for lines in [&mut self.undecided, &mut self.refuted] {
            lines.sort_unstable();
            lines.dedup();
        }
        match self {
            Doubts { refuted, .. } if !refuted.is_empty() => Verdict::Refuted(refuted),
            Doubts { undecided, .. } if !undecided.is_empty() => Verdict::Undecided(undecided),
            _ => otherwise,
        }
    }
}
