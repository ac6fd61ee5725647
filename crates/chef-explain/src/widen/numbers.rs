//! Widens steps on numbers, by learning a fact for each position at which inputs leave the path.

use super::{Widener, Widening};
use crate::fact::Fact;
use crate::inputs::support;
use crate::learn::{Question, Region};
use crate::tree::{Leaver, NodeId, Plan};
use chef_engine::inquiry::Fate;
use chef_expr::Expr;
use chef_solver::Constraints;
use std::collections::{BTreeMap, BTreeSet};

/// The runs of one sweep.
const NUMBER_RUNS: usize = 400;
const MOST_REFINEMENTS: usize = 4;

impl Widener<'_, '_> {
    pub(super) fn attempt_numbers(
        &mut self,
        loose: &[usize],
        pinned: &[Expr],
        known: &Constraints,
    ) -> Option<Widening> {
        let mut plan = Plan {
            most_runs: NUMBER_RUNS,
            only_new: true,
            ends_at: &|_, _| false,
        };
        let sweep = self.tree.sweep(self.prover, known, plan);
        // A step whose other side is unknown may well matter.
        let is_settled = |step: &usize| {
            !(self.steps.all[*step].members.iter()).any(|it| sweep.open.contains(it))
        };
        let (settled, unsettled): (Vec<_>, Vec<_>) = loose.iter().copied().partition(is_settled);
        if !unsettled.is_empty() {
            (!settled.is_empty()).then_some(())?;
            // These steps will be shown, so their facts are no cost of widening.
            let left = self.prover.left();
            self.prover
                .allow(std::mem::take(&mut self.reserve).max(left));
            self.steps.describe(self.prover, &unsettled, true);
            self.prover.allow(left);
            return self.attempt(&settled);
        }

        let (mut leavers, mut facts) = (BTreeMap::<u32, Vec<Leaver>>::new(), BTreeMap::new());
        let mut new = sweep.leavers;
        plan.only_new = false;
        for _ in 0..MOST_REFINEMENTS {
            let positions = BTreeSet::from_iter(new.iter().map(|leaver| leaver.position));
            (new.into_iter()).for_each(|it| leavers.entry(it.position).or_default().push(it));
            for position in positions {
                let question = (position, &leavers[&position][..]);
                facts.insert(position, self.separate(question, loose, pinned, known)?);
            }
            let conditions = Vec::from_iter(facts.values().map(|it| self.prover.condition(it)));
            let mut known = known.clone();
            self.prover.add(&mut known, &conditions);
            new = self.tree.sweep(self.prover, &known, plan).leavers;
            if new.is_empty() {
                return Some(Widening {
                    sort: self.steps.all[loose[0]].sort,
                    steps: loose.to_vec(),
                    facts: facts.into_iter().collect(),
                });
            }
        }
        None
    }

    /// A fact that holds of the inputs that get past a position, and not of those that leave there.
    fn separate(
        &mut self,
        (position, leavers): (u32, &[Leaver]),
        loose: &[usize],
        pinned: &[Expr],
        known: &Constraints,
    ) -> Option<Fact> {
        let tree = &*self.tree;
        let conditions = |way: &[NodeId]| Vec::from_iter(way.iter().map(|&it| tree.edge(it).expr));
        let (mut yes, mut ends) = (Vec::new(), BTreeSet::new());
        for (number, node) in tree.nodes.iter().enumerate() {
            let gets_past = match node.fate {
                Some(Fate::Leaves(last)) => last > position,
                fate => fate == Some(Fate::Stays),
            };
            if gets_past && self.prover.meets(&node.model, pinned) {
                let mut way = tree.way_to(number);
                way.retain(|&it| tree.edge(it).position <= position);
                if ends.insert(way.last().copied()) {
                    yes.push(Region {
                        conditions: conditions(&way),
                        model: (*node.model).clone(),
                    });
                }
            }
        }
        let mut no = Vec::from_iter(leavers.iter().map(|leaver| Region {
            conditions: conditions(&tree.way_to(leaver.node)),
            model: leaver.model.clone(),
        }));
        no.sort_by_key(|region| region.conditions.len());

        // Most often the inputs that the last decisions are about suffice.
        let mut subjects = Vec::from_iter(no.iter().filter_map(|it| it.conditions.last().copied()));
        let near = self
            .prover
            .inputs
            .slices(&support(&self.prover.pool, &subjects));
        subjects.extend(
            loose
                .iter()
                .flat_map(|&step| &self.steps.all[step].conditions),
        );
        let far = self
            .prover
            .inputs
            .slices(&support(&self.prover.pool, &subjects));
        let mut question = Question {
            known,
            yes,
            no,
            slices: near,
            numerals: &self.steps.hints(position).numerals,
        };
        self.prover.learn(&question).or_else(|| {
            (std::mem::replace(&mut question.slices, far) != question.slices).then_some(())?;
            self.prover.learn(&question)
        })
    }
}
