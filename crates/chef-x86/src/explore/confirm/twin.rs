//! Speaks with the `confirm` program of an unpatched interpreter, as docs/interpreters.md describes.

use super::Verdict;
use super::shrink::Trial;
use crate::explore::findings::Example;
use crate::run_folder::{Inputs, Kind, Outcome, Record};
use chef_engine::{Ending, Rerun, Rerunner};
use serde::{Deserialize, Serialize};
use serde_json::Deserializer;
use std::collections::HashSet;

/// A hang must outlast this many times the budget that it used up.
const HANG_FACTOR: u64 = 10;
/// For writing a call as source. A guest that cannot do so runs the test instead.
const CALL_INSTRUCTIONS: u64 = 200_000_000;

#[derive(Serialize)]
struct Request<'a> {
    #[serde(flatten)]
    test: &'a Record,
    wanted: Wanted,
}

/// What the reply is to have besides the outcome.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Wanted {
    Traceback,
    /// Those that the test used. One that the request lacks takes its default.
    Inputs,
    /// In place of the outcome.
    Call,
}

/// The first object of a reply.
#[derive(Deserialize)]
struct Reply {
    outcome: Outcome,
    finding: bool,
    used: Option<Vec<String>>,
    defaults: Option<Inputs>,
}

/// The guest works this out after the outcome is written, which it therefore cannot change.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Postscript {
    traceback: Option<String>,
    frames: Vec<String>,
    call: Option<String>,
}

fn ask(rerunner: &mut Rerunner, test: &Record, wanted: Wanted, instructions: u64) -> Option<Reply> {
    let request = serde_json::to_vec(&Request { test, wanted }).expect("a record is JSON");
    let rerun = rerunner.run(&test.test, &request, instructions);
    let mut replies = Deserializer::from_slice(rerunner.reply()).into_iter();
    if let Some(reply) = replies.next() {
        return reply.ok();
    }
    let outcome = match rerun {
        Rerun::Inconclusive | Rerun::Misfit => return None,
        Rerun::OutOfInstructions | Rerun::Ended(Ending::Deadlock) => Outcome::bare(Kind::Hang),
        Rerun::Ended(Ending::Killed { name, .. }) => Outcome {
            type_name: Some(name),
            ..Outcome::bare(Kind::Crash)
        },
        Rerun::Ended(Ending::Exited(status)) => Outcome {
            status: Some(status),
            ..Outcome::bare(Kind::Ok)
        },
    };
    Some(Reply {
        finding: outcome.kind != Kind::Ok,
        outcome,
        used: None,
        defaults: None,
    })
}

fn postscript(rerunner: &Rerunner) -> Postscript {
    let objects = Deserializer::from_slice(rerunner.reply()).into_iter();
    objects.map_while(Result::ok).last().unwrap_or_default()
}

/// A test that is confirmed comes with what shows it.
pub fn judge(
    rerunner: &mut Rerunner,
    test: &Record,
    path_instructions: u64,
) -> (Verdict, Option<Example>) {
    rerunner.serve(&test.inputs.0);
    let instructions = path_instructions.saturating_mul(HANG_FACTOR);
    let outcome = match ask(rerunner, test, Wanted::Traceback, instructions) {
        Some(reply) if reply.finding && test.outcome.is_like(&reply.outcome) => reply.outcome,
        Some(reply) => return (Verdict::Diverged(reply.outcome), None),
        None => return (Verdict::Inconclusive, None),
    };
    let mut example = Example::of(test);
    if outcome.kind == Kind::Exception {
        let told = postscript(rerunner);
        (example.outcome, example.traceback) = (outcome, told.traceback);
        example.frames = told.frames;
    }
    (Verdict::Confirmed, Some(example))
}

/// The call that a test of a function makes, as source.
pub fn call(rerunner: &mut Rerunner, test: &Record) -> Option<String> {
    ask(rerunner, test, Wanted::Call, CALL_INSTRUCTIONS);
    postscript(rerunner).call
}

/// `outside_names` grows by the outside inputs that come up. They are left out of the requests, as
/// the engine starts an equal request further on.
pub fn attempt(
    rerunner: &mut Rerunner,
    test: &Record,
    inputs: &Inputs,
    instructions: u64,
    outside_names: &mut HashSet<String>,
) -> Trial {
    rerunner.serve(&inputs.0);
    let mut own = inputs.clone();
    own.0.retain(|input| !outside_names.contains(&input.0));
    let request = Record {
        portable_inputs: own.portable(),
        inputs: own,
        outcome: Outcome::bare(test.outcome.kind),
        log: Vec::new(),
        ..test.clone()
    };
    let reply = ask(rerunner, &request, Wanted::Inputs, instructions);
    outside_names.extend(rerunner.served().iter().map(|input| input.0.clone()));
    let Some(reply) = reply.filter(|reply| reply.outcome.kind != Kind::Assumption) else {
        return Trial::Rejected;
    };
    if !(reply.finding && test.outcome.is_like(&reply.outcome)) {
        return Trial::Differs;
    }
    let Some(used) = reply.used else {
        return Trial::Holds(inputs.clone());
    };
    let defaults = reply.defaults.map(|it| it.0).unwrap_or_default();
    let known = || inputs.0.iter().chain(&defaults);
    let used = (used.iter()).map(|name| known().find(|input| input.0 == *name));
    let all = rerunner.served().iter().map(Some).chain(used);
    let all: Option<_> = all.map(|input| input.cloned()).collect();
    all.map(Inputs).map_or(Trial::Rejected, Trial::Holds)
}
