//! The last layer: one long-lived Z3, loaded on first use.

mod api;
mod context;
mod floats;
mod interrupt;
mod record;
mod script;
mod tables;
#[cfg(test)]
mod tests;
mod translate;

use std::path::PathBuf;
use std::rc::Rc;

use chef_expr::{ByteSet, Pool};

use crate::SolverError;
use crate::slicing::Problem;
use crate::solver::Verdict;
use api::Api;
use context::{Context, Query};
pub use interrupt::Interrupter;
pub use script::smtlib_script;
use translate::Translator;

/// A context never frees a term, so it is replaced after this many calls.
const MAX_CALLS_PER_CONTEXT: u64 = 200_000;

pub(crate) struct Z3 {
    library: PathBuf,
    api: Option<Rc<Api>>,
    translator: Option<Translator>,
    interrupter: Interrupter,
    resources_used: u64,
    pub record_in: Option<PathBuf>,
    pub megabytes: u32,
}

impl Z3 {
    pub fn new(library: PathBuf) -> Z3 {
        Z3 {
            library,
            api: None,
            translator: None,
            interrupter: Interrupter::default(),
            resources_used: 0,
            record_in: None,
            megabytes: u32::MAX,
        }
    }

    pub fn interrupter(&self) -> Interrupter {
        self.interrupter.clone()
    }

    /// By the latest query.
    pub fn resources_used(&self) -> u64 {
        self.resources_used
    }

    fn open(&mut self) -> Result<Context, SolverError> {
        let api = match &self.api {
            Some(api) => api,
            None => self.api.insert(Rc::new(Api::load(&self.library)?)),
        };
        Context::new(api.clone())
    }

    /// Does nothing without a folder to record in.
    pub fn record(&mut self, pool: &Pool, problem: &Problem) -> Result<(), SolverError> {
        let Some(folder) = self.record_in.clone() else {
            return Ok(());
        };
        let mut translator = Translator::new(self.open()?.standard());
        let query = query(&mut translator, pool, problem, 0, self.megabytes);
        record::write(&folder, &translator.context.script(&query)?)
    }

    pub fn solve(
        &mut self,
        pool: &Pool,
        problem: &Problem,
        resources: u64,
    ) -> Result<Verdict, SolverError> {
        self.resources_used = 0;
        if self.interrupter.is_interrupted() {
            return Ok(Verdict::Unknown);
        }
        let resources = u32::try_from(resources).unwrap_or(u32::MAX);
        let mut translator = match self.translator.take() {
            Some(translator) => translator,
            None => Translator::new(self.open()?),
        };
        let query = query(&mut translator, pool, problem, resources, self.megabytes);
        let before = translator.context.resources_used().unwrap_or(0);
        let result = translator.context.check(&query, &self.interrupter);
        let after = translator.context.resources_used();
        self.resources_used = after.map_or(resources.into(), |after| after.saturating_sub(before));
        let is_worth_keeping = translator.context.calls() < MAX_CALLS_PER_CONTEXT
            && translator.context.megabytes_held() < u64::from(self.megabytes / 2);
        match result {
            // An interrupt that arrives late makes the calls after the check fail.
            Err(_) if self.interrupter.is_interrupted() => Ok(Verdict::Unknown),
            Ok(verdict) if is_worth_keeping => {
                self.translator = Some(translator);
                Ok(verdict)
            }
            result => result,
        }
    }
}

fn query(
    translator: &mut Translator,
    pool: &Pool,
    problem: &Problem,
    resources: u32,
    megabytes: u32,
) -> Query {
    let mut query = Query {
        assertions: Vec::new(),
        bytes: Vec::new(),
        has_floats: false,
        resources,
        megabytes,
    };
    for (&var, &domain) in problem.vars.iter().zip(&problem.domains) {
        query.bytes.push(translator.context.byte_variable(var.0));
        if domain != ByteSet::FULL {
            query.assertions.push(translator.member(var, domain));
        }
    }
    for &condition in &problem.conditions {
        let translation = translator.translate(pool, condition);
        query.assertions.push(translation.term);
        query.has_floats |= translation.has_floats;
    }
    query
}
