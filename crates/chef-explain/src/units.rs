//! Conditions on one character or byte, which are sets of its values.

use crate::fact::Fact;
use crate::form::{Term, classes};
use crate::inputs::{Slice, var};
use crate::prover::Prover;
use crate::ranges::Ranges;
use chef_expr::{ByteSet, Expr, Model, Node};
use chef_solver::Constraints;

/// The values of a unit that meet a condition, and those that do not. Others cannot occur.
#[derive(Default)]
struct Split {
    yes: Ranges,
    no: Ranges,
}

impl Prover {
    /// The only unit that a condition is about.
    pub fn unit_of(&mut self, condition: Expr) -> Option<Slice> {
        if let Node::Member(var, _) = self.pool.node(condition) {
            return self.inputs.unit_of(var);
        }
        let vars = self.support(condition);
        let unit = self.inputs.unit_of(*vars.first()?);
        unit.filter(|_| self.inputs.unit_of(vars[vars.len() - 1]) == unit)
    }

    /// The plainest fact that, given `known`, says what a condition on the unit says.
    pub fn unit_fact(&mut self, known: &Constraints, unit: Slice, condition: Expr) -> Fact {
        let (vars, alphabet) = (self.inputs.vars(unit), self.inputs.alphabet(unit.input));
        let (mut split, mut asked) = (Split::default(), None);
        if vars.len() == 1 {
            let members = self.pool.bytes_where(condition, |holds| holds != 0);
            let possible = known.domain(var(vars.start));
            [split.yes, split.no] = [members, !members].map(|set| ranges(set & possible));
            asked = Some(ranges(members));
        } else {
            let mut model = self.inputs.model.clone();
            let bytes = Vec::from_iter(vars.rev());
            self.split(known, &bytes, 0, condition, &mut model, &mut split);
        }
        let Split { yes, no } = split;
        if yes.is_empty() || no.is_empty() {
            return if no.is_empty() {
                Fact::TRUE
            } else {
                Fact::FALSE
            };
        }
        let only = yes.single().map(|_| yes.clone());
        let named = (classes::CLASSES.iter()).flat_map(|it| [it.members.clone(), !&it.members]);
        let candidates = only.into_iter().chain(asked).chain([!&no, yes.clone()]);
        let fitting = (candidates.chain(named).map(|set| set.and(&alphabet)))
            .filter(|set| yes.is_subset(set) && set.and(&no).is_empty());
        let weight = |set: &Ranges| {
            let sides = [set.clone(), alphabet.without(set)];
            let [own, rest] = sides.map(|side| classes::weight(&side));
            own.min(rest).min(set.opened(&alphabet).weight())
        };
        let set = fitting.min_by_key(weight).unwrap_or(yes.clone());
        Fact::Within(Term::Unit(unit), set.opened(&alphabet))
    }

    /// Goes through the values of `bytes`, the most significant first, but not into a block of
    /// values that the condition treats alike.
    fn split(
        &mut self,
        known: &Constraints,
        bytes: &[usize],
        high: u64,
        condition: Expr,
        model: &mut Model,
        split: &mut Split,
    ) {
        let is_whole = bytes
            .iter()
            .all(|&at| known.domain(var(at)) == ByteSet::FULL);
        let truth = match bytes {
            [] => Some(self.meets(model, &[condition])),
            _ => known.decide(&self.pool, condition).filter(|_| is_whole),
        };
        if let Some(truth) = truth {
            let (bits, side) = (
                8 * bytes.len(),
                if truth { &mut split.yes } else { &mut split.no },
            );
            return side.push((high << bits).into(), (((high + 1) << bits) - 1).into());
        }
        for byte in known.domain(var(bytes[0])).iter() {
            let mut narrowed = known.clone();
            if bytes.len() > 1 {
                let is_byte = self.pool.member(var(bytes[0]), ByteSet::of(byte));
                self.add(&mut narrowed, &[is_byte]);
            }
            model.set(var(bytes[0]), byte);
            if !narrowed.is_contradictory() {
                let high = high << 8 | u64::from(byte);
                self.split(&narrowed, &bytes[1..], high, condition, model, split);
            }
        }
    }
}

fn ranges(bytes: ByteSet) -> Ranges {
    let mut set = Ranges::default();
    (bytes.runs()).for_each(|run| set.push((*run.start()).into(), (*run.end()).into()));
    set
}
