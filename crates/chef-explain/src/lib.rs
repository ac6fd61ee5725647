//! Puts a test's path condition in the program's own terms, and checks the result.
//!
//! | Stage | Does |
//! |---|---|
//! | `steps` | Groups the conditions by the visit to a source line that made them. |
//! | `describe`, `learn` | Find a fact that says what a step says. |
//! | `tree`, `widen` | Run other inputs, and drop what makes no difference to the program. |
//! | `entries`, `wording` | Join the facts of a line, and choose their form. |
//! | `check` | Proves the forms against the real condition. It trusts none of the above. |

mod check;
mod describe;
mod diagrams;
mod entries;
mod fact;
mod form;
mod inputs;
mod learn;
mod prover;
mod ranges;
mod results;
mod smtlib;
mod source;
mod steps;
#[cfg(test)]
mod tests;
mod tree;
mod units;
mod widen;
mod wording;

use chef_engine::inquiry::{Excursion, Route};
use chef_engine::{Error, Inquiry};
use chef_expr::{Model, Pool};
use form::print::Printer;
use inputs::Inputs;
use prover::Prover;
use std::path::PathBuf;
use steps::{Sort, Steps};
use tree::Tree;
use widen::{Widener, Widening};

pub use check::Verdict;
pub use smtlib::smtlib;

/// What each stage may spend, in the solver's units of about a nanosecond.
const STAGE_WORK: u64 = 1_000_000_000;

/// Runs other inputs; see [`Inquiry::follow`].
pub trait Program {
    fn follow(&mut self, pool: &mut Pool, model: &Model, known: usize) -> Result<Excursion, Error>;
}

impl Program for Inquiry {
    fn follow(&mut self, pool: &mut Pool, model: &Model, known: usize) -> Result<Excursion, Error> {
        Inquiry::follow(self, pool, model, known)
    }
}

/// What is known of one of a route's lines.
#[derive(Clone, Default)]
pub struct Line {
    /// Empty if it cannot be read.
    pub source: String,
    pub is_library: bool,
}

pub struct Settings {
    /// Keep what only concerns the interpreter.
    pub is_exact: bool,
    /// Never show a library's lines as the line that calls it.
    pub shows_every_line: bool,
    pub z3_library: PathBuf,
}

pub struct Explanation {
    pub entries: Vec<Entry>,
    pub verdict: Verdict,
}

pub struct Entry {
    /// Its number among the route's lines.
    pub line: usize,
    /// All of them hold. There is none if the line only led to those of a library.
    pub conditions: Vec<String>,
    /// Whether the text leaves part of a condition unsaid.
    pub is_abridged: bool,
}

/// `pool` is the one that came with the route. It keeps the expressions that are made here.
pub fn explain(
    route: &Route,
    pool: &mut Pool,
    program: &mut dyn Program,
    lines: &[Line],
    settings: &Settings,
) -> Result<Explanation, Error> {
    let inputs = Inputs::new(route, pool);
    let prover = &mut Prover::new(std::mem::take(pool), inputs, settings.z3_library.clone());
    let (mut steps, mut tree) = (Steps::new(prover, route, lines), Tree::new(route, program));

    // The exact facts of numbers are costly, and seldom shown.
    prover.allow(STAGE_WORK);
    let on_text = (0..steps.all.len()).filter(|&step| steps.all[step].sort != Sort::Number);
    steps.describe(prover, &Vec::from_iter(on_text), false);

    let mut widenings = Vec::new();
    if route.can_be_followed && !settings.is_exact {
        let mut widener = Widener {
            pins: vec![None; steps.all.len()],
            reserve: 3 * STAGE_WORK,
            prover,
            steps: &mut steps,
            tree: &mut tree,
        };
        widener.prover.allow(3 * STAGE_WORK);
        widenings = widener.widen_numbers();

        widener.prover.allow(STAGE_WORK);
        widenings.extend(widener.widen_text());
        prover.allow(STAGE_WORK / 2);
        for widening in &mut widenings {
            results::keep_comparisons(prover, &steps, widening);
        }
    }

    // Widenings that hold one by one may not hold together.
    let explanation = loop {
        let explanation = conclude(prover, &mut steps, &mut tree, &widenings, settings);
        match (&explanation.verdict, widenings.last().map(|last| last.sort)) {
            (Verdict::Refuted(_), Some(sort)) => widenings.retain(|it| it.sort != sort),
            (Verdict::Refuted(lines), None) => {
                steps.give_up(prover, lines);
                break conclude(prover, &mut steps, &mut tree, &[], settings);
            }
            _ => break explanation,
        }
    };
    *pool = std::mem::take(&mut prover.pool);
    prover.error.take().map_or(Ok(explanation), Err)
}

fn conclude(
    prover: &mut Prover,
    steps: &mut Steps,
    tree: &mut Tree,
    widenings: &[Widening],
    settings: &Settings,
) -> Explanation {
    let mut is_kept = vec![true; steps.all.len()];
    (widenings.iter().flat_map(|it| &it.steps)).for_each(|&step| is_kept[step] = false);
    let kept = Vec::from_iter((0..steps.all.len()).filter(|&step| is_kept[step]));
    prover.allow(2 * STAGE_WORK);
    steps.describe(prover, &kept, false);

    let own = |step: usize| Some((steps.all[step].position, steps.all[step].fact.clone()?));
    let mut facts = Vec::from_iter(kept.into_iter().filter_map(own));
    facts.extend(widenings.iter().flat_map(|it| it.facts.clone()));
    prover.allow(STAGE_WORK / 4);
    let word = |(line, fact)| (line, entries::forms(prover, steps, line, &fact));
    let by_line = entries::by_line(steps, facts, settings.shows_every_line);
    let mut forms = Vec::from_iter(by_line.into_iter().map(word));
    entries::drop_repeated_nans(prover, &mut forms, &steps.route.model);

    prover.allow(2 * STAGE_WORK);
    let (line_at, may_join) = (|position| steps.line(position), !widenings.is_empty());
    let verdict = check::check(prover, tree, steps.route, &forms, &line_at, may_join);
    let entry = |(line, forms): &(usize, Vec<_>)| {
        let printer = Printer::new(&prover.inputs);
        Entry {
            line: *line,
            conditions: forms.iter().map(|form| printer.item(form)).collect(),
            is_abridged: printer.has_abridged.get(),
        }
    };
    let entries = forms.iter().map(entry).collect();
    Explanation { entries, verdict }
}
