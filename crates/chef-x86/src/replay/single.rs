//! `replay --finding` and `replay --test`: runs one input natively, and shows what becomes of it.

use super::findings::{self, FINDINGS, Finding};
use super::output::Output;
use super::{Replay, Replayed, matches, native};
use crate::run_folder::{Kind, Record, RecordedRun};
use crate::status::Status;
use crate::terminal::{self, counted, escape};
use anyhow::{Context, Result, bail, ensure};
use std::collections::HashSet;
use std::path::Path;

struct Chosen {
    /// As in "Finding 2".
    title: String,
    test: Record,
    call: Option<String>,
}

pub fn run(arguments: &Replay, run: &RecordedRun) -> Result<Status> {
    let Chosen { title, test, call } = choose(arguments, &run.tests)?;
    let input = call.unwrap_or_else(|| test.inputs.to_string());
    terminal::print(&format!(
        "{title} of {}: {}",
        escape(&test.test),
        escape(&input)
    ));

    let output = Output::collect()?;
    let tests = std::slice::from_ref(&test);
    let replayed = native::run(arguments, &run.target, tests, Some(&output));
    print_block("Output:", &output.finish());
    let replayed = replayed?;
    let result = (replayed.results.first()).context("the replay runner gave no result")?;
    check_inputs(&test, result, run.target.outside().is_some())?;

    let is_alike = result.finding == test.finding && test.outcome.is_like(&result.outcome);
    if let Some(traceback) = &result.traceback {
        terminal::print(&format!("\n{}", untabbed(traceback)));
    }
    if is_alike
        && result.finding
        && (result.traceback.is_none() || test.outcome.kind != Kind::Exception)
    {
        print_block("In the engine:", &findings::traceback_of(&test.outcome));
    }
    let (place, now) = (&replayed.place, &result.outcome);
    let verdict = match (test.finding, result.finding) {
        (true, true) if is_alike => "still fails",
        (true, true) => "still fails, but otherwise,",
        (true, false) => "no longer fails",
        (false, true) => "now fails",
        (false, false) if matches(&test, result) => "ends as recorded",
        (false, false) => "does not fail, but ends otherwise,",
    };
    let expected = if now.kind == Kind::Exception && !result.finding {
        " (expected)"
    } else {
        ""
    };
    terminal::print(&format!("\n{title} {verdict} {place}: {now}{expected}"));
    if !(is_alike && test.finding || matches(&test, result)) {
        terminal::print(&format!("Recorded: {}", test.outcome));
    }
    Ok(if result.finding {
        Status::Findings
    } else {
        Status::Clean
    })
}

fn choose(arguments: &Replay, tests: &[Record]) -> Result<Chosen> {
    let folder = &arguments.folder;
    let test_with = |id| {
        let count = counted(tests.len() as u64, "test");
        let test = tests.iter().find(|test| test.id == id);
        test.with_context(|| {
            format!(
                "{} has {count}, and none with the id {id}",
                folder.display()
            )
        })
    };
    let Some(number) = arguments.finding else {
        let test = test_with(arguments.test.expect("one of the two is given"))?.clone();
        let title = format!("Test {}", test.id);
        return Ok(Chosen {
            title,
            test,
            call: None,
        });
    };
    let title = format!("Finding {number}");
    let Some(listed) = findings::read(folder)? else {
        let test = first_of_group(folder, tests, number)?.clone();
        terminal::note(&format!(
            "note: the run left no {FINDINGS}, so this is the input of test {}",
            test.id
        ));
        return Ok(Chosen {
            title,
            test,
            call: None,
        });
    };
    let is_wanted = |finding: &&Finding| finding.number == number;
    let finding =
        (listed.iter().find(is_wanted)).with_context(|| no_such(folder, listed.len(), number))?;
    let mut test = finding.applied_to(test_with(finding.id)?);
    test.finding = true;
    let call = finding.call.clone();
    Ok(Chosen { title, test, call })
}

fn first_of_group<'a>(folder: &Path, tests: &'a [Record], number: u64) -> Result<&'a Record> {
    let mut groups = HashSet::new();
    let firsts = Vec::from_iter(tests.iter().filter(|test| {
        let outcome = &test.outcome;
        test.finding && groups.insert((outcome.kind, &outcome.type_name, &outcome.location))
    }));
    let first = (1..).zip(&firsts).find(|(each, _)| *each == number);
    Ok(first
        .with_context(|| no_such(folder, firsts.len(), number))?
        .1)
}

fn no_such(folder: &Path, count: usize, number: u64) -> String {
    let count = counted(count as u64, "finding");
    format!(
        "{} has {count}, and none with the number {number}",
        folder.display()
    )
}

/// A run that did not take the input says nothing of it.
fn check_inputs(test: &Record, result: &Replayed, has_outside: bool) -> Result<()> {
    const ADVICE: &str = "explore it again";
    ensure!(
        result.outcome.kind != Kind::Assumption,
        "the test no longer accepts this input: a type, a size or an assumption rules it out; {ADVICE}"
    );
    let given = Vec::from_iter(test.inputs.0.iter().map(|input| &input.0));
    let used = result.used.as_deref().unwrap_or_default();
    let Some(new) = used.iter().find(|name| !given.contains(name)) else {
        return Ok(());
    };
    match given.iter().find(|name| !used.contains(name)) {
        Some(old) if !result.finding && !has_outside => {
            let (new, old) = (escape(new), escape(old));
            bail!("the test now asks for `{new}`, and not for `{old}`; {ADVICE}")
        }
        _ => terminal::note(&format!(
            "note: `{}` was not recorded, and took its default",
            escape(new)
        )),
    }
    Ok(())
}

fn untabbed(text: &str) -> String {
    text.trim_end_matches('\n').replace('\t', "    ")
}

/// Indented, so that a guest's lines cannot pass for ours.
fn print_block(heading: &str, text: &str) {
    if !text.is_empty() {
        let lines = untabbed(text).replace('\n', "\n  ");
        terminal::print(&format!("\n{heading}\n  {lines}"));
    }
}
