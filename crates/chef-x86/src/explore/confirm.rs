//! Confirms findings on the unpatched interpreter, so that a patch's side effect or a merely slow
//! path is not taken for a bug. A native program's are confirmed with aligned heap blocks, since the
//! heap check misaligns some. It runs in the engine, and so cannot touch the host.

use super::ledger::SharedLedger;
use crate::run_folder::{Kind, Outcome, Record};
use anyhow::{Context, Result};
use chef_engine::{Ending, Explorer, Launch, Options, Rerun, Rerunner};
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
    /// With what the reference did instead.
    Diverged(Outcome),
    Inconclusive,
}

/// The thread sleeps until it is unparked for a new finding, and only then starts the guest.
pub(super) fn spawn(
    launch: Launch,
    is_native: bool,
    options: Options,
    ledger: SharedLedger,
) -> Result<Thread> {
    let serve = move || {
        let (mut rerunner, mut explorer) = (None, None);
        loop {
            let Some(test) = ledger.lock().findings.next_to_confirm() else {
                thread::park();
                continue;
            };
            let attempt = || {
                let verdict = if !is_native {
                    let rerunner =
                        rerunner.get_or_insert_with(|| Rerunner::boot(&launch, &options));
                    (rerunner.as_mut()).map(|it| judge(it, &test, options.path_instructions))
                } else if is_access_fault(&test.outcome) {
                    Ok(Verdict::Confirmed)
                } else {
                    let explorer =
                        explorer.get_or_insert_with(|| Explorer::boot(&launch, &options));
                    explorer.as_mut().map(|it| judge_aligned(it, &test))
                };
                verdict.unwrap_or(Verdict::Inconclusive)
            };
            // The run waits for a verdict, so a fault in the engine must give one too.
            let verdict = catch_unwind(AssertUnwindSafe(attempt)).unwrap_or_else(|_| {
                (rerunner, explorer) = (None, None);
                Verdict::Inconclusive
            });
            ledger.lock().findings.settle(&test, verdict);
        }
    };
    let thread = thread::Builder::new().name("confirm".into());
    let thread = thread.stack_size(chef_engine::STACK_BYTES).spawn(serve);
    Ok(thread.context("cannot start a thread")?.thread().clone())
}

/// An aligned block's padding would hide it.
fn is_access_fault(outcome: &Outcome) -> bool {
    let message = outcome.message.as_deref().unwrap_or_default();
    outcome.kind == Kind::Crash
        && ["invalid read", "invalid write"]
            .iter()
            .any(|it| message.starts_with(it))
}

fn judge_aligned(explorer: &mut Explorer, test: &Record) -> Verdict {
    let number = explorer.test_names().position(|name| name == test.test);
    let Some(Ok(Ok((_, outcome)))) = number.map(|number| explorer.trace(number, &test.inputs.0))
    else {
        return Verdict::Inconclusive;
    };
    match Outcome::from(outcome) {
        outcome if test.outcome.is_like(&outcome) => Verdict::Confirmed,
        outcome => Verdict::Diverged(outcome),
    }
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
