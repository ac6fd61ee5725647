//! Confirms findings on the unpatched interpreter, so that a patch's side effect or a merely slow
//! path is not taken for a bug. It runs in the engine, and so cannot touch the host.

use super::ledger::SharedLedger;
use crate::run_folder::{Kind, Outcome, Record};
use anyhow::{Context, Result};
use chef_engine::{Ending, Launch, Options, Rerun, Rerunner};
use serde::Deserialize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread::{self, Thread};

/// A hang must outlast this many times the budget that it used up.
const HANG_FACTOR: u64 = 10;

#[derive(Deserialize)]
struct Reply {
    outcome: Outcome,
    finding: bool,
}

pub enum Verdict {
    Confirmed,
    /// With what the unpatched interpreter did instead.
    Diverged(Outcome),
    Inconclusive,
}

/// The thread sleeps until it is unparked for a new finding, and only then starts the interpreter.
pub(super) fn spawn(launch: Launch, options: Options, ledger: SharedLedger) -> Result<Thread> {
    let serve = move || {
        let mut rerunner = None;
        loop {
            let Some(test) = ledger.lock().findings.next_to_confirm() else {
                thread::park();
                continue;
            };
            let attempt = || match rerunner.get_or_insert_with(|| Rerunner::boot(&launch, &options))
            {
                Ok(rerunner) => judge(rerunner, &test, options.path_instructions),
                Err(_) => Verdict::Inconclusive,
            };
            // The run waits for a verdict, so a fault in the engine must give one too.
            let verdict = catch_unwind(AssertUnwindSafe(attempt)).unwrap_or_else(|_| {
                rerunner = None;
                Verdict::Inconclusive
            });
            ledger.lock().findings.settle(&test, verdict);
        }
    };
    let thread = thread::Builder::new().name("confirm".into());
    let thread = thread.stack_size(chef_engine::STACK_BYTES).spawn(serve);
    Ok(thread.context("cannot start a thread")?.thread().clone())
}

pub fn judge(rerunner: &mut Rerunner, test: &Record, path_instructions: u64) -> Verdict {
    let request = serde_json::to_vec(test).expect("a record is JSON");
    rerunner.serve(&test.inputs.0);
    let (outcome, is_finding) =
        match rerunner.run(&request, path_instructions.saturating_mul(HANG_FACTOR)) {
            Rerun::Inconclusive => return Verdict::Inconclusive,
            Rerun::OutOfInstructions
            | Rerun::Ended {
                ending: Ending::Deadlock,
                ..
            } => (Outcome::bare(Kind::Hang), true),
            Rerun::Ended {
                ending: Ending::Killed { name, .. },
                ..
            } => (
                Outcome {
                    type_name: Some(name),
                    ..Outcome::bare(Kind::Crash)
                },
                true,
            ),
            Rerun::Ended {
                ending: Ending::Exited(status),
                reply,
            } if reply.is_empty() => (
                Outcome {
                    status: Some(status),
                    ..Outcome::bare(Kind::Ok)
                },
                false,
            ),
            Rerun::Ended { reply, .. } => match serde_json::from_slice(&reply) {
                Ok(Reply { outcome, finding }) => (outcome, finding),
                Err(_) => return Verdict::Inconclusive,
            },
        };
    match is_finding && test.outcome.is_like(&outcome) {
        true => Verdict::Confirmed,
        false => Verdict::Diverged(outcome),
    }
}
