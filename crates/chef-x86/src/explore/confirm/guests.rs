//! The guests that findings are run on again. Each starts up when it is first needed.

use super::shrink::Trial;
use super::{Verdict, is_access_fault, twin};
use crate::explore::findings::Example;
use crate::heap_check::HeapCheck;
use crate::run_folder::{Inputs, Kind, Outcome, Record};
use crate::target::Target;
use chef_engine::{Explorer, Launch, Merge, Options, Rerunner, Stop, Watch};
use std::collections::HashSet;

const CHECKPOINT_BYTES: usize = 32 << 20;

pub struct Guests {
    /// What findings are confirmed on.
    reference: Launch,
    is_native: bool,
    target: Target,
    options: Options,
    // The inner `None` is a guest that did not start.
    twin: Option<Option<Rerunner>>,
    aligned: Option<Option<Explorer>>,
    /// The guest of the search. No other can say at which line of a script a crash is.
    explored: Option<Option<Explorer>>,
    outside_names: HashSet<String>,
}

impl Guests {
    pub fn new(reference: Launch, is_native: bool, target: Target, options: Options) -> Guests {
        let options = Options {
            merge: Merge::Off,
            concolic: false,
            profile: false,
            record_queries: None,
            watch: Watch::default(),
            checkpoint_bytes: options.checkpoint_bytes.min(CHECKPOINT_BYTES),
            ..options
        };
        Guests {
            reference,
            is_native,
            target,
            options,
            twin: None,
            aligned: None,
            explored: None,
            outside_names: HashSet::new(),
        }
    }

    pub fn forget(&mut self) {
        (self.twin, self.aligned, self.explored) = (None, None, None);
    }

    /// A test that is confirmed comes with what shows it.
    pub fn judge(&mut self, test: &Record, stop: &Stop) -> (Verdict, Option<Example>) {
        if self.is_native {
            let verdict = self.judge_aligned(test);
            let is_confirmed = matches!(verdict, Verdict::Confirmed);
            return (verdict, is_confirmed.then(|| Example::of(test)));
        }
        let path_instructions = self.options.path_instructions;
        let Some(rerunner) = self.twin() else {
            return (Verdict::Inconclusive, None);
        };
        rerunner.stop_on(stop.clone());
        let (verdict, mut example) = twin::judge(rerunner, test, path_instructions);
        rerunner.stop_on(Stop::default());
        if let Some(example) = &mut example {
            example.call = twin::call(rerunner, test);
        }
        (verdict, example)
    }

    /// Whether these inputs end as `test` does, and how many instructions that took to learn.
    pub fn attempt(&mut self, test: &Record, inputs: &Inputs, limit: Option<u64>) -> (Trial, u64) {
        if self.is_on_twin(test) {
            let limit = limit
                .unwrap_or(u64::MAX)
                .min(self.options.path_instructions);
            self.twin();
            let Some(Some(rerunner)) = &mut self.twin else {
                return (Trial::Spent, 0);
            };
            let trial = twin::attempt(rerunner, test, inputs, limit, &mut self.outside_names);
            return (trial, rerunner.spent());
        }
        let Some(explorer) = self.explored() else {
            return (Trial::Spent, 0);
        };
        let before = instructions(explorer);
        let trial = match trace(explorer, test, inputs) {
            Some(outcome) if is_in_group_of(test, &outcome) => Trial::Holds(inputs.clone()),
            Some(_) => Trial::Differs,
            None => Trial::Rejected,
        };
        (trial, instructions(explorer).saturating_sub(before))
    }

    /// The test with other inputs, and with their message and backtrace if the twin gives none.
    pub fn with_inputs(&mut self, test: &Record, inputs: Inputs) -> Option<Record> {
        let outcome = match self.is_on_twin(test) {
            true => test.outcome.clone(),
            false => trace(self.explored()?, test, &inputs)?,
        };
        is_in_group_of(test, &outcome).then(|| Record {
            portable_inputs: inputs.portable(),
            inputs,
            outcome,
            ..test.clone()
        })
    }

    fn is_on_twin(&self, test: &Record) -> bool {
        !self.is_native && test.outcome.kind == Kind::Exception
    }

    fn judge_aligned(&mut self, test: &Record) -> Verdict {
        let misaligns = matches!(self.target, Target::Binary { heap_check, .. } if heap_check == HeapCheck::End);
        if !misaligns || is_access_fault(&test.outcome) {
            return Verdict::Confirmed;
        }
        let boot = || Explorer::boot(&self.reference, &self.options).ok();
        let explorer = self.aligned.get_or_insert_with(boot).as_mut();
        match explorer.and_then(|explorer| trace(explorer, test, &test.inputs)) {
            Some(outcome) if test.outcome.is_like(&outcome) => Verdict::Confirmed,
            Some(outcome) => Verdict::Diverged(outcome),
            None => Verdict::Inconclusive,
        }
    }

    fn twin(&mut self) -> Option<&mut Rerunner> {
        let boot = || Rerunner::boot(&self.reference, &self.options).ok();
        self.twin.get_or_insert_with(boot).as_mut()
    }

    fn explored(&mut self) -> Option<&mut Explorer> {
        let boot = || Explorer::boot(&self.target.launch().ok()?, &self.options).ok();
        self.explored.get_or_insert_with(boot).as_mut()
    }
}

fn is_in_group_of(test: &Record, outcome: &Outcome) -> bool {
    test.outcome.is_like(outcome) && test.outcome.location == outcome.location
}

fn instructions(explorer: &Explorer) -> u64 {
    let counters = explorer.statistics().instructions;
    counters.compiled + counters.interpreted
}

/// `None` if the inputs lead to no path. An exception that is expected is as good as none.
fn trace(explorer: &mut Explorer, test: &Record, inputs: &Inputs) -> Option<Outcome> {
    let number = explorer.test_names().position(|name| name == test.test)?;
    let (_, outcome) = explorer.trace(number, &inputs.0).ok()?.ok()?;
    Some(match outcome {
        chef_engine::Outcome::Exception { expected: true, .. } => Outcome::bare(Kind::Ok),
        other => other.into(),
    })
}
