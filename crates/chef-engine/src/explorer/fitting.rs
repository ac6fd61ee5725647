//! Finds the model under which a test takes given values. The guest chooses the size of an input
//! through one without a name, right before it, which the values say nothing of.

use super::{Explorer, PICK_COST};
use crate::given::Given;
use crate::runner::Verdict;
use crate::{Error, InputValue, Misfit};
use chef_expr::Model;
use std::ops::Range;
use std::rc::Rc;

pub(super) struct Fit {
    pub model: Rc<Model>,
    /// Whether a string had to be cut or padded.
    pub is_resized: bool,
}

/// The bytes of a model up to the end of a size choice.
struct SizeChoice {
    prefix: Vec<u8>,
    vars: Range<usize>,
}

impl SizeChoice {
    fn value(&self) -> u64 {
        let bytes = self.prefix[self.vars.clone()].iter().rev();
        bytes.fold(0, |value, &byte| value << 8 | u64::from(byte))
    }

    fn largest(&self) -> u64 {
        u64::MAX >> (64 - 8 * self.vars.len())
    }

    fn with(&self, value: u64) -> Rc<Model> {
        let own = &value.to_le_bytes()[..self.vars.len()];
        Model::from_bytes([&self.prefix[..self.vars.start], own].concat()).into()
    }
}

impl Explorer {
    pub(super) fn fit(&mut self, test: usize, given: Given) -> Result<Result<Fit, Misfit>, Error> {
        self.focus_on(test);
        let (before, assumptions) = (self.runner.work(), self.runner.assumptions.clone());
        self.runner.given = Some(given);
        let fit = self.fit_given(test);
        (self.runner.given, self.runner.assumptions) = (None, assumptions);
        self.tests[test].spent += PICK_COST + self.runner.work() - before;
        fit
    }

    fn given(&mut self) -> &mut Given {
        self.runner.given.as_mut().expect("values are being fitted")
    }

    /// Runs from the root, and says whether the path came to an outcome.
    fn attempt(&mut self, test: usize, start: Rc<Model>) -> Result<bool, Error> {
        self.given().begin();
        let verdict = self.runner.follow_alone(&self.tests[test].root, start)?;
        Ok(matches!(verdict, Verdict::Finished { .. }))
    }

    fn fit_given(&mut self, test: usize) -> Result<Result<Fit, Misfit>, Error> {
        let (mut start, mut is_resized) = (Rc::<Model>::default(), false);
        let mut has_ended = self.attempt(test, start.clone())?;
        while !has_ended {
            let Some(gap) = self.given().gap.take() else {
                return Ok(Err(self.given().misfit.take().unwrap_or(Misfit::Lost)));
            };
            let path = &self.runner.path;
            let vars = path.state.inputs.unnamed_before(gap.bytes);
            match vars.filter(|vars| vars.end > start.len() && (1..=8).contains(&vars.len())) {
                Some(vars) => {
                    let prefix = path.model().bytes()[..vars.end].to_vec();
                    let choice = SizeChoice { prefix, vars };
                    (start, has_ended) = self.choose_size(test, &choice, gap.excess)?;
                }
                None if self.given().resize(&gap) => {
                    is_resized = true;
                    has_ended = self.attempt(test, start.clone())?;
                }
                None => return Ok(Err(self.given().misfit.take().unwrap_or(Misfit::Lost))),
            }
        }
        let model = self.runner.path.model().clone();
        Ok(self
            .given()
            .unused()
            .map_or(Ok(Fit { model, is_resized }), Err))
    }

    /// Moves the choice by `excess`, or as far as the guest lets it. The latest attempt is the
    /// result's.
    fn choose_size(
        &mut self,
        test: usize,
        choice: &SizeChoice,
        excess: isize,
    ) -> Result<(Rc<Model>, bool), Error> {
        let mut allowed = choice.value();
        let wanted = allowed
            .saturating_add_signed(excess as i64)
            .min(choice.largest());
        let (mut next, mut refused) = (wanted, wanted);
        loop {
            let has_ended = self.attempt(test, choice.with(next))?;
            let is_refused = next > allowed
                && self.given().misfit == Some(Misfit::Assumption)
                && self.runner.path.state.inputs.bytes() == choice.vars.end;
            *(if is_refused {
                &mut refused
            } else {
                &mut allowed
            }) = next;
            if !is_refused && refused - allowed <= 1 {
                return Ok((choice.with(allowed), has_ended));
            }
            next = allowed.midpoint(refused);
        }
    }

    /// Runs an earlier test, so that its edges are claimed.
    pub(crate) fn claim_code(
        &mut self,
        test: &str,
        inputs: &[(String, InputValue)],
    ) -> Result<(), Error> {
        let Some(number) = self.test_names().position(|name| name == test) else {
            return Ok(());
        };
        if self.fit(number, Given::new(inputs))?.is_ok() && self.runner.claim_edges() {
            (self.discoveries).claim_edges(&self.runner.path.state.unclaimed_edges);
        }
        match self.runner.stop.is_requested() {
            true => Err(Error::Interrupted),
            false => Ok(()),
        }
    }
}
