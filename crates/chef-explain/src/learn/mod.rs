//! Learns a plain fact about numbers that tells some inputs from others.
//!
//! An interpreter's conditions on numbers are about signs, digits and carries. So their shape is
//! only a source of candidate terms. The fact is fitted to sample inputs, and the solver adds a
//! sample that it gets wrong, until there is none.

mod axes;
mod fit;
mod lift;
mod samples;
mod sums;
mod terms;

use crate::fact::Fact;
use crate::inputs::Slice;
use crate::prover::Prover;
use chef_expr::{Expr, Model};
use chef_solver::{Answer, Constraints};
use num_bigint::BigInt;
use samples::Samples;
use terms::Columns;

const MOST_ROUNDS: usize = 16;
/// Samples start from so many regions of each side, and so many of `yes` are held against a fact.
const MOST_SEEDS: usize = 8;
/// A fact that the solver can neither prove nor refute needs so many samples on each side.
const CONVINCING: usize = 12;

/// The inputs that meet some conditions, with one of them.
pub struct Region {
    pub conditions: Vec<Expr>,
    pub model: Model,
}

/// Asks for a fact about `slices` that holds in `yes` and not in `no`, given `known`.
pub struct Question<'a> {
    pub known: &'a Constraints,
    pub yes: Vec<Region>,
    pub no: Vec<Region>,
    pub slices: Vec<Slice>,
    pub numerals: &'a [BigInt],
}

impl Prover {
    pub fn learn(&mut self, question: &Question) -> Option<Fact> {
        let mut samples = Samples::new(self, question)?;
        let mut columns = Columns::new(self, question, &samples);
        let (mut doubted, mut unproved) = (Vec::new(), None);
        for (regions, is_yes) in [(&question.no, false), (&question.yes, true)] {
            for region in regions
                .iter()
                .take(if is_yes { MOST_SEEDS } else { usize::MAX })
            {
                let mut known = question.known.clone();
                self.add(&mut known, &region.conditions);
                doubted.push((known, &region.model, is_yes));
            }
        }
        'rounds: for _ in 0..MOST_ROUNDS {
            if self.is_spent() {
                break;
            }
            columns.update(self, &samples);
            let fitted = fit::fit(&columns, &samples.sides).or_else(|| {
                columns
                    .add_signs(self, &samples)
                    .then(|| fit::fit(&columns, &samples.sides))?
            });
            let Some(fact) = fitted else {
                break;
            };
            let holds = self.condition(&fact);
            let mut is_proved = true;
            for (known, hint, is_yes) in &doubted {
                let claim = if *is_yes { holds } else { self.pool.not(holds) };
                match self.refute(known, claim, hint) {
                    Answer::Sat(model) => {
                        samples.explore_from(self, model, *is_yes);
                        continue 'rounds;
                    }
                    Answer::Unsat => {}
                    Answer::Unknown => {
                        is_proved = false;
                        break;
                    }
                }
            }
            if is_proved {
                return Some(fact);
            }
            // The condition's own terms are the easiest to prove, and the least likely to be wrong.
            let is_lifted = !columns.keep_only_lifted();
            if is_lifted
                || [true, false]
                    .iter()
                    .all(|&side| samples.count(side) >= CONVINCING)
            {
                unproved.get_or_insert(fact);
            }
            if is_lifted {
                break;
            }
        }
        unproved
    }
}
