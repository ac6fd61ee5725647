//! Studies one test's path, instead of searching for others.

use super::Explorer;
use crate::hl_tree::Leaf;
use crate::inquiry::{Excursion, Fate, Route, SourceLine};
use crate::runner::{Trail, Verdict, Witness};
use crate::ticket::Ticket;
use crate::{Cause, Error, InputValue, Misfit, Outcome};
use chef_expr::{Model, Pool};
use chef_vm::Slot;
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// Another input may take this many times the test's instructions, and this many more.
const PATIENCE: (u64, u64) = (3, 500_000);

/// Holds other inputs against a [`Route`].
pub struct Inquiry {
    explorer: Explorer,
    root: Ticket,
    trail: Trail,
    leaf: Leaf,
    input_bytes: usize,
    instructions: u64,
}

impl Explorer {
    /// The route that these inputs take through the test with this number, and the HLPC or the
    /// address of each position. To study its conditions, use [`Explorer::inquire`].
    pub fn route(
        &mut self,
        test: usize,
        inputs: &[(String, InputValue)],
    ) -> Result<Result<(Route, Vec<u64>), Misfit>, Error> {
        let witnessed = self.witness(test, inputs)?;
        Ok(witnessed.map(|(route, trail, _)| (route, trail.places)))
    }

    /// How many expressions it holds. It frees none.
    pub fn expressions(&self) -> usize {
        self.runner.path.pool.len()
    }

    /// The route that these inputs take through the test with this number, and the pool that its
    /// conditions are in.
    pub fn inquire(
        mut self,
        test: usize,
        inputs: &[(String, InputValue)],
    ) -> Result<Result<(Route, Pool, Inquiry), Misfit>, Error> {
        let (route, trail, leaf) = match self.witness(test, inputs)? {
            Ok(witnessed) => witnessed,
            Err(misfit) => return Ok(Err(misfit)),
        };
        let (runner, root) = (&mut self.runner, self.tests[test].root.clone());
        let pool = std::mem::take(&mut runner.path.pool);
        let inquiry = Inquiry {
            input_bytes: runner.path.state.inputs.bytes(),
            instructions: runner.process.machine.instructions()
                - root.checkpoint.root_instructions(),
            explorer: self,
            root,
            trail,
            leaf,
        };
        Ok(Ok((route, pool, inquiry)))
    }

    fn witness(
        &mut self,
        test: usize,
        inputs: &[(String, InputValue)],
    ) -> Result<Result<(Route, Trail, Leaf), Misfit>, Error> {
        self.runner.statistics.narrowed.clear();
        if let Err(misfit) = self.trace(test, inputs)? {
            return Ok(Err(misfit));
        }
        let (runner, root) = (&mut self.runner, self.tests[test].root.clone());
        let ticket = Ticket {
            model: runner.path.model().clone(),
            ..root.clone()
        };
        let is_native = runner.process.tracked(Slot::PATH_HASH) == 0;
        let (witness, verdict) = runner.run_before(Witness::leading(&root, is_native), ticket)?;
        let Verdict::Finished { hl_path, outcome } = verdict else {
            return Ok(Err(Misfit::Lost));
        };

        let places = [
            witness.trail.places.clone(),
            runner.hlpcs_under_way(&witness.trail),
        ]
        .concat();
        let (lines, mut line_at) = number_lines(&places, |place| match is_native {
            true => runner.line_of_address(place),
            false => runner.line_of_hlpc(place),
        });
        let under_way = line_at.split_off(witness.trail.places.len());
        let is_cut_short = (runner.statistics.narrowed.keys())
            .any(|(cause, _)| matches!(cause, Cause::ExpressionBudget | Cause::InstructionBudget));
        let leaf = leaf_of(&witness, hl_path, &outcome);
        let route = Route {
            hl_path,
            outcome,
            model: Model::clone(runner.path.model()),
            inputs: runner.path.state.inputs.named(),
            conditions: witness.conditions,
            lines,
            line_at,
            under_way,
            is_native,
            can_be_followed: !witness.trail.is_partial && !is_cut_short,
            is_cut_short,
        };
        Ok(Ok((route, witness.trail, leaf)))
    }
}

fn leaf_of(witness: &Witness, hl_path: u64, outcome: &Outcome) -> Leaf {
    let own_path = witness.node.filter(|_| witness.trail.is_native);
    Leaf::new("", own_path.unwrap_or(hl_path), outcome)
}

/// The distinct lines of the places, and the index of each place's.
fn number_lines(
    places: &[u64],
    line_of: impl Fn(u64) -> SourceLine,
) -> (Vec<SourceLine>, Vec<u32>) {
    let (mut by_place, mut by_line) = (FxHashMap::default(), FxHashMap::default());
    let mut lines = Vec::new();
    let mut number = |place| {
        *by_line.entry(line_of(place)).or_insert_with_key(|line| {
            lines.push(line.clone());
            lines.len() as u32 - 1
        })
    };
    let line_at = places
        .iter()
        .map(|&place| *by_place.entry(place).or_insert_with(|| number(place)))
        .collect();
    (lines, line_at)
}

impl Inquiry {
    /// Gives the explorer back, for another test. `pool` is the one that came with the route.
    pub fn end(mut self, pool: Pool) -> Explorer {
        self.explorer.runner.path.pool = pool;
        self.explorer
    }

    /// Runs an input of the test's own sizes, whose first `known_conditions` an earlier run has met
    /// on the route. `pool` is the one that came with the route.
    pub fn follow(
        &mut self,
        pool: &mut Pool,
        model: &Model,
        known_conditions: usize,
    ) -> Result<Excursion, Error> {
        let runner = &mut self.explorer.runner;
        let start = self.root.checkpoint.root_instructions();
        let ticket = Ticket {
            model: Rc::new(model.clone()),
            ..self.root.clone()
        };
        let deadline = start + PATIENCE.0 * self.instructions + PATIENCE.1;
        let trail = std::mem::take(&mut self.trail);
        let witness = Witness::following(trail, known_conditions, deadline);
        std::mem::swap(pool, &mut runner.path.pool);
        let ran = runner.run_before(witness, ticket);
        std::mem::swap(pool, &mut runner.path.pool);
        let (witness, verdict) = ran?;
        let is_same = matches!(verdict, Verdict::Finished { hl_path, outcome }
            if leaf_of(&witness, hl_path, &outcome) == self.leaf);
        self.trail = witness.trail;
        let has_same_inputs = runner.path.state.inputs.bytes() == self.input_bytes;
        Ok(Excursion {
            conditions: witness.conditions,
            fate: match is_same {
                true if has_same_inputs => Fate::Stays,
                false if !witness.is_overdue => Fate::Leaves(witness.position),
                _ => Fate::Unknown,
            },
            instructions: runner.process.machine.instructions() - start,
        })
    }
}
