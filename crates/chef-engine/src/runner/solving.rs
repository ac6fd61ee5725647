//! Finds a model for a ticket, with more effort at each try.

use super::{Runner, Verdict};
use crate::checkpoint::SavedState;
use crate::ticket::{Errand, Ticket};
use crate::{Cause, Error, Optimization, Options, Strategy};
use chef_expr::Model;
use chef_solver::{Answer, Effort, Shortcuts, Solver};
use std::time::Instant;

/// The solver's last try at one ticket.
const HIGHEST_EFFORT: u32 = 4;

pub(super) fn solver(options: &Options) -> Solver {
    let mut solver = Solver::new(options.z3_library.clone());
    solver.shortcuts = Shortcuts {
        recent_models: options.uses(Optimization::RecentModels),
        inversion: options.uses(Optimization::Inversion),
        solution_lists: options.uses(Optimization::SolutionLists),
        narrowing: options.uses(Optimization::Narrowing),
        descent: options.uses(Optimization::Descent),
        near_misses: options.strategy == Strategy::Auto && options.uses(Optimization::NearMisses),
    };
    solver.limit_z3_memory(options.solver_bytes);
    if let Some(folder) = &options.record_queries {
        solver.record_queries(folder.clone());
    }
    solver
}

impl Runner {
    pub(super) fn solve(&mut self, ticket: &Ticket, saved: &SavedState) -> Result<Answer, Error> {
        let began = self.profile.is_some().then(Instant::now);
        let mut conditions = self
            .replay
            .iter()
            .filter_map(|history| history.last()?.condition);
        let wanted = conditions
            .next()
            .expect("a ticket to solve ends in a condition");
        let mut constraints = saved.path.constraints.clone();
        conditions
            .rev()
            .for_each(|condition| constraints.add(&mut self.path.pool, condition));
        let mut hint = Model::clone(&ticket.model);
        hint.truncate(ticket.input_bytes);
        super::sizes::suggest_least(ticket, &mut hint);
        let (solver, pool) = (&mut self.solver, &mut self.path.pool);
        let answer = match ticket.errand {
            Errand::Retry(effort) => solver.solve(pool, &constraints, wanted, &hint, effort)?,
            _ => solver.solve_quickly(pool, &constraints, wanted, &hint)?,
        };
        if let Some(began) = began {
            self.profile_query(&ticket.history, began, &answer);
        }
        Ok(answer)
    }

    /// Hands the ticket back for a harder try, if there is one.
    pub(super) fn give_up(&mut self, ticket: Ticket) -> Verdict {
        let errand = match ticket.errand {
            errand if self.stop.is_requested() => Some(errand),
            Errand::Retry(Effort(HIGHEST_EFFORT..)) => None,
            Errand::Retry(Effort(effort)) => Some(Errand::Retry(Effort(effort + 1))),
            _ => Some(Errand::Retry(Effort(0))),
        };
        match errand {
            Some(errand) => self.new_tickets.push(Ticket { errand, ..ticket }),
            None => self
                .statistics
                .narrow(Cause::UnknownSolverResult, self.describe(&ticket.place)),
        }
        Verdict::Nothing
    }
}
