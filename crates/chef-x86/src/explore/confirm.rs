//! Confirms findings on the unpatched interpreter, so that a patch's side effect or a merely slow
//! path is not taken for a bug, and then shrinks their inputs. A native program's are confirmed with
//! aligned heap blocks, since the heap check misaligns some. All runs are in the engine, and so
//! cannot touch the host.

mod guests;
mod numbers;
pub(super) mod plainness;
mod shrink;
mod strings;
mod twin;

use super::findings::Example;
use super::ledger::SharedLedger;
use crate::run_folder::{Inputs, Kind, Outcome, Record};
use anyhow::{Context, Result};
use chef_engine::{Launch, Options, Rerunner, Stop};
use guests::Guests;
use shrink::Trial;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread::{self, Thread};
use std::time::Duration;

/// What the runs that shrink one input may take together.
const SHRINKING_INSTRUCTIONS: u64 = 2_000_000_000;
/// Each of them is charged at least this, which bounds their number.
const LEAST_CHARGE: u64 = SHRINKING_INSTRUCTIONS / 2000;
/// An input may take this many times as long as the one that it would replace, and some more.
const SLOWDOWN: u64 = 4;
const LEEWAY_INSTRUCTIONS: u64 = 20_000_000;
/// A shorter test of a settled group wakes nobody.
const LONGEST_SLEEP: Duration = Duration::from_millis(25);

pub enum Verdict {
    Confirmed,
    /// With what the reference did instead.
    Diverged(Outcome),
    Inconclusive,
}

struct Confirmer {
    guests: Guests,
    ledger: SharedLedger,
}

/// The thread sleeps until there is a finding, and only then starts a guest.
pub(super) fn spawn(
    launch: Launch,
    is_native: bool,
    options: Options,
    ledger: SharedLedger,
) -> Result<Thread> {
    let target = {
        let ledger = ledger.lock();
        let recorded = ledger.summary().settings.target.clone();
        recorded.located(ledger.folder().path())?
    };
    let serve = move || {
        let guests = Guests::new(launch, is_native, target, options);
        let mut confirmer = Confirmer { guests, ledger };
        loop {
            // Hangs, which are slow to confirm, come last.
            if !(confirmer.confirm(false) || confirmer.shrink() || confirmer.confirm(true)) {
                thread::park_timeout(LONGEST_SLEEP);
            }
        }
    };
    let thread = thread::Builder::new().name("confirm".into());
    let thread = thread.stack_size(chef_engine::STACK_BYTES).spawn(serve);
    Ok(thread.context("cannot start a thread")?.thread().clone())
}

pub fn judge(rerunner: &mut Rerunner, test: &Record, path_instructions: u64) -> Verdict {
    twin::judge(rerunner, test, path_instructions).0
}

impl Confirmer {
    /// The run waits for each task, so a fault in the engine must end one too.
    fn guarded<T>(&mut self, task: impl FnOnce(&mut Confirmer) -> T) -> Option<T> {
        let result = catch_unwind(AssertUnwindSafe(|| task(self)));
        result.inspect_err(|_| self.guests.forget()).ok()
    }

    /// Judges one test of a hang, or one of another finding. Returns false if none waits.
    fn confirm(&mut self, is_hang: bool) -> bool {
        let Some(test) = self.ledger.lock().findings.next_to_confirm(is_hang) else {
            return false;
        };
        let stop = Stop::default();
        self.ledger.lock().findings.hang_in_hand = is_hang.then(|| stop.clone());
        let judged = self.guarded(|it| it.guests.judge(&test, &stop));
        let (verdict, example) = judged.unwrap_or((Verdict::Inconclusive, None));
        let findings = &mut self.ledger.lock().findings;
        findings.hang_in_hand = None;
        if !(stop.is_requested() && matches!(verdict, Verdict::Inconclusive)) {
            findings.settle(&test, verdict, example);
        }
        true
    }

    /// Shrinks the input of one test. Returns false if none waits.
    fn shrink(&mut self) -> bool {
        let Some(test) = self.ledger.lock().findings.next_to_shrink() else {
            return false;
        };
        let example = self.guarded(|it| it.shrunk(&test)).flatten();
        self.ledger.lock().findings.take_shrunk(&test, example);
        true
    }

    /// `None` if the test, or what it shrinks to, does not hold.
    fn shrunk(&mut self, test: &Record) -> Option<Example> {
        let (Trial::Holds(start), first) = self.guests.attempt(test, &test.inputs, None) else {
            return None;
        };
        let limit = first.saturating_mul(SLOWDOWN) + LEEWAY_INSTRUCTIONS;
        let (mut spent, mut is_shrunk) = (first, true);
        let mut attempt = |inputs: &Inputs| {
            while self.confirm(false) {}
            if spent >= SHRINKING_INSTRUCTIONS || self.ledger.lock().findings.must_wrap_up() {
                is_shrunk = false;
                return Trial::Spent;
            }
            let (trial, instructions) = self.guests.attempt(test, inputs, Some(limit));
            spent += instructions.max(LEAST_CHARGE);
            trial
        };
        let inputs = shrink::shrink(start, &mut attempt);
        let shrunk = self.guests.with_inputs(test, inputs)?;
        let example = self.guests.judge(&shrunk, &Stop::default()).1?;
        Some(Example {
            is_shrunk,
            ..example
        })
    }
}

/// An aligned block's padding would hide it.
fn is_access_fault(outcome: &Outcome) -> bool {
    let message = outcome.message.as_deref().unwrap_or_default();
    outcome.kind == Kind::Crash
        && ["invalid read", "invalid write"]
            .iter()
            .any(|it| message.starts_with(it))
}
