//! Runs the seeds, one step at a time, before the search picks any ticket.

use super::{Explorer, PICK_COST};
use crate::given::Given;
use crate::runner::Verdict;
use crate::ticket::Ticket;
use crate::{Error, Misfit, Seed, SeedContent, SeedMisfits};
use chef_expr::Model;
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;

/// The seedbed cannot fold tickets, so it closes once they take this share of their memory.
const FULLEST_SEEDBED: f64 = 0.5;

impl Explorer {
    pub(super) fn seeds_left(&self) -> usize {
        match self.seeds.len() {
            0 => 0,
            count => count.saturating_sub(self.discoveries.seeds_taken.load(Relaxed)),
        }
    }

    pub(crate) fn is_seeding(&self) -> bool {
        self.seedbed.is_open() || self.seeds_left() > 0
    }

    /// Does the next part of the seeding if any is left, and says whether it did.
    pub(super) fn try_seed(&mut self) -> Result<bool, Error> {
        if let Some((number, ticket)) = self.seedbed.take_suspended() {
            self.take_on(number, ticket)?;
        } else if self.seedbed.is_open() && self.fullness() >= FULLEST_SEEDBED {
            self.close_seedbed();
        } else if let Some((number, model)) = self.seedbed.fitted.pop_front() {
            self.sow(number, model)?;
        } else if self.seeds_left() > 0 {
            // A seed that kills its worker is not tried again.
            let index = self.discoveries.seeds_taken.fetch_add(1, Relaxed);
            if !self.take_up(&self.seeds.clone()[index])? {
                self.discoveries.seeds_taken.store(index, Relaxed);
            }
        } else if !self.seedbed.is_open() {
            return Ok(false);
        } else if std::mem::replace(&mut self.seedbed.has_defaults, true) {
            self.close_seedbed();
        } else {
            self.take_up_defaults()?;
        }
        Ok(true)
    }

    /// False if it was interrupted.
    fn take_up(&mut self, seed: &Seed) -> Result<bool, Error> {
        let is_own = |test: &super::Test| Some(&test.name) == seed.test.as_ref();
        let has_own = self.tests.iter().any(is_own);
        let (mut fits, mut first_misfit) = (Vec::new(), None);
        for number in 0..self.tests.len() {
            if has_own && !is_own(&self.tests[number]) {
                continue;
            }
            let given = match &seed.content {
                SeedContent::Inputs(values) => Given::some_of(values),
                SeedContent::Raw(bytes) => Given::raw(bytes),
            };
            match self.fit(number, given)? {
                Ok(fit) => fits.push((number, fit)),
                Err(_) if self.runner.stop.is_requested() => return Ok(false),
                Err(misfit) => _ = first_misfit.get_or_insert(misfit),
            }
        }
        let counts = &mut self.runner.statistics.seeds;
        counts.tried += 1;
        if fits.is_empty() {
            let (reason, first) = (first_misfit.unwrap_or(Misfit::Lost), seed.origin.clone());
            counts.add_misfits(reason.to_string(), SeedMisfits { count: 1, first });
        } else {
            counts.fitted += 1;
            counts.resized += u64::from(fits.iter().all(|(_, fit)| fit.is_resized));
        }
        let models = fits.into_iter().map(|(number, fit)| (number, fit.model));
        self.seedbed.fitted.extend(models);
        Ok(true)
    }

    /// A test's own first input is a seed too, if another has taken its root.
    fn take_up_defaults(&mut self) -> Result<(), Error> {
        for number in 0..self.tests.len() {
            if self.seedbed.is_sown(number)
                && let Ok(fit) = self.fit(number, Given::some_of(&[]))?
            {
                self.seedbed.fitted.push_back((number, fit.model));
            }
        }
        Ok(())
    }

    fn sow(&mut self, number: usize, model: Rc<Model>) -> Result<(), Error> {
        if !self.seedbed.is_open() {
            return self.run_aside(number, model);
        }
        match self.seedbed.sow(number, &model, &mut self.runner.path) {
            Some(ticket) => _ = self.take_on(number, ticket)?,
            None => self.samples.push_back((number, model)),
        }
        Ok(())
    }

    /// As a mutant runs, since pending tickets cover its path.
    fn run_aside(&mut self, number: usize, model: Rc<Model>) -> Result<(), Error> {
        let ticket = Ticket {
            model: model.clone(),
            ..self.tests[number].root.clone()
        };
        self.focus_on(number);
        let before = self.runner.work();
        match self.runner.explore_aside(ticket, false)? {
            Verdict::Finished { hl_path, outcome } => self.finish_path(number, hl_path, outcome),
            // It is longer than a turn.
            Verdict::Nothing => self.samples.push_back((number, model)),
        }
        self.tests[number].spent += PICK_COST + self.runner.work() - before;
        self.admit(number, self.found.is_none());
        Ok(())
    }

    fn close_seedbed(&mut self) {
        for (number, tickets) in self.seedbed.close() {
            let frontier = &mut self.tests[number].frontier;
            tickets.into_iter().for_each(|ticket| frontier.push(ticket));
        }
    }
}
