//! The last layer: one long-lived Z3, loaded on first use.

mod api;
mod context;
mod floats;
mod interrupt;
mod record;
mod tables;
#[cfg(test)]
mod tests;
mod translate;

use std::path::PathBuf;
use std::rc::Rc;

use chef_expr::Pool;

use crate::SolverError;
use crate::slicing::Problem;
use crate::solver::Verdict;
use api::Api;
use context::{Context, Query};
pub use interrupt::Interrupter;
use translate::Translator;

/// A context never frees a term, so it is replaced after this many calls.
const MAX_CALLS_PER_CONTEXT: u64 = 200_000;

pub(crate) struct Z3 {
    library: PathBuf,
    api: Option<Rc<Api>>,
    translator: Option<Translator>,
    interrupter: Interrupter,
    pub record_in: Option<PathBuf>,
}

impl Z3 {
    pub fn new(library: PathBuf) -> Z3 {
        Z3 {
            library,
            api: None,
            translator: None,
            interrupter: Interrupter::default(),
            record_in: None,
        }
    }

    pub fn interrupter(&self) -> Interrupter {
        self.interrupter.clone()
    }

    fn open(&mut self) -> Result<Translator, SolverError> {
        let api = match &self.api {
            Some(api) => api,
            None => self.api.insert(Rc::new(Api::load(&self.library)?)),
        };
        Ok(Translator::new(Context::new(api.clone())?))
    }

    pub fn solve(
        &mut self,
        pool: &Pool,
        problem: &Problem,
        resources: u64,
    ) -> Result<Verdict, SolverError> {
        if self.interrupter.is_interrupted() {
            return Ok(Verdict::Unknown);
        }
        let mut translator = self.translator.take().map_or_else(|| self.open(), Ok)?;
        let resources = u32::try_from(resources).unwrap_or(u32::MAX);
        let mut query = Query {
            assertions: Vec::new(),
            bytes: Vec::new(),
            has_floats: false,
            resources,
        };
        for (&var, &domain) in problem.vars.iter().zip(&problem.domains) {
            query.bytes.push(translator.context.byte_variable(var.0));
            query.assertions.push(translator.member(var, domain));
        }
        for &condition in &problem.conditions {
            let translation = translator.translate(pool, condition);
            query.assertions.push(translation.term);
            query.has_floats |= translation.has_floats;
        }
        if let Some(folder) = &self.record_in
            && let Some(script) = translator.context.script(&query)
        {
            record::write(folder, &script)?;
        }
        match translator.context.check(&query, &self.interrupter) {
            // An interrupt that arrives late makes the calls after the check fail.
            Err(_) if self.interrupter.is_interrupted() => Ok(Verdict::Unknown),
            Ok(verdict) if translator.context.calls() < MAX_CALLS_PER_CONTEXT => {
                self.translator = Some(translator);
                Ok(verdict)
            }
            result => result,
        }
    }
}
