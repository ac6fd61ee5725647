//! Words a run for the terminal: the progress line and the closing summary.

mod finding;

use super::findings::Divergence;
use super::ledger::Ledger;
use super::memory;
use crate::replay::shell;
use crate::run_folder::{Ending, Kind, Outcome, Summary};
use crate::terminal::{counted, escape};
use std::cmp::Reverse;

const MOST_PLACES: usize = 5;

/// How the summary speaks of what findings are confirmed on.
struct Reference {
    unconfirmed: &'static str,
    differs: &'static str,
    label: &'static str,
}

const UNPATCHED: Reference = Reference {
    unconfirmed: "on the unpatched interpreter; check it with `replay`",
    differs: "the unpatched interpreter does something else",
    label: "unpatched:",
};
const ALIGNED: Reference = Reference {
    unconfirmed: "with aligned heap blocks; check it with `--heap-check aligned`",
    differs: "the program needs aligned heap blocks; use `--heap-check aligned`",
    label: "aligned:  ",
};

pub fn progress(ledger: &Ledger) -> String {
    let summary = ledger.summary();
    if !ledger.has_begun() {
        return format!("{:5.1} s  starting up", summary.progress.boot_s);
    }
    format!(
        "{:5.1} s  {}, {}, {}, {} pending, {} MB",
        summary.progress.explore_s,
        counted(summary.progress.findings, "finding"),
        counted(summary.progress.tests, "test"),
        counted(summary.ll_paths, "path"),
        summary.pending,
        memory::resident_bytes() >> 20
    )
}

/// A line for each finding that has not had one.
pub fn news(ledger: &mut Ledger) -> Vec<String> {
    let line = |outcome: &Outcome| format!("found {outcome}");
    ledger.findings.take_news().iter().map(line).collect()
}

pub fn closing(ledger: &Ledger) -> String {
    let summary = ledger.summary();
    let mut lines = vec![match summary.progress.findings {
        0 => "No findings.".to_owned(),
        count => counted(count, "finding") + ":",
    }];
    let reference = (summary.settings.target.interp()).map_or(&ALIGNED, |_| &UNPATCHED);
    finding::describe_all(ledger, reference, &mut lines);
    describe_divergences(&ledger.findings.divergences, reference, &mut lines);
    lines.extend([String::new(), counts(&summary), verdict(&summary)]);
    if summary.merged.native_paths > 0 {
        lines.push(format!(
            "Merged: the tests stand for up to {:.3e} paths; `--merge off` writes one for each.",
            summary.merged.multiplicity
        ));
    }
    for member in summary.portfolio {
        let (tests, paths) = (counted(member.tests, "test"), member.ll_paths);
        let paths = counted(paths, "low-level path");
        lines.push(format!(
            "  {}: {tests} from {paths}",
            escape(&member.interp)
        ));
    }
    if summary.progress.tests > 0 && !ledger.has_seen_input() {
        lines.push("Nothing was symbolic: the program asked for no input.".into());
    }
    lines.extend(ledger.notes_on_outside());
    for (cause, &count) in &summary.workers.deaths {
        let (workers, cause) = (counted(count, "worker"), escape(cause));
        lines.push(format!(
            "{workers} died and left the work to others: {cause}"
        ));
    }
    describe_narrowing(&summary, &mut lines);
    lines.extend(super::assumptions::notes(&summary));
    if !summary.denied_calls.is_empty() {
        let calls = summary.denied_calls.iter();
        let calls = Vec::from_iter(calls.map(|(call, count)| format!("{call} ({count})")));
        let calls = escape(&calls.join(", "));
        lines.push(format!("System calls that the sandbox denied: {calls}"));
    }
    lines.extend(summary.cluster.iter().map(ToString::to_string));
    if summary.pending > 0 && !summary.settings.concolic {
        let resume = shell::command("resume", ledger.folder().path());
        lines.push(format!("To go on with what is pending: {resume}"));
    }
    lines.push(format!("Run folder: {}", ledger.folder().path().display()));
    lines.join("\n")
}

fn describe_divergences(
    divergences: &[Divergence],
    reference: &Reference,
    lines: &mut Vec<String>,
) {
    if divergences.is_empty() {
        return;
    }
    let count = counted(divergences.len() as u64, "divergence");
    lines.push(format!("\n{count}, where {}:", reference.differs));
    for Divergence { test, unpatched } in divergences.iter().take(MOST_PLACES) {
        let (name, inputs) = (escape(&test.test), escape(&test.inputs.to_string()));
        lines.push(format!("\n  test {} of {name}: {inputs}", test.id));
        lines.push(format!("    explored:  {}", test.outcome));
        lines.push(format!("    {} {unpatched}", reference.label));
        if test.outcome.kind == Kind::Hang {
            lines.push("    raise --path-instructions to follow this path to its end".into());
        }
    }
}

fn counts(summary: &Summary) -> String {
    let progress = &summary.progress;
    format!(
        "{} on {} ({} low-level) in {:.1} s, after {:.1} s of start-up; peak memory {} MB.",
        counted(progress.tests, "test"),
        counted(summary.hl_paths, "high-level path"),
        summary.ll_paths,
        progress.explore_s,
        progress.boot_s,
        progress.peak_rss_mb
    )
}

fn verdict(summary: &Summary) -> String {
    let reason = match summary.progress.ended {
        Some(Ending::NothingPending) => {
            let mut unmet = summary.unmet_assumptions.iter();
            return match (summary.exhausted, unmet.any(|unmet| unmet.blocks_test)) {
                (true, _) if summary.merged.native_paths > 0 => {
                    "Exhausted: every outcome within the input bounds has a test."
                }
                (true, _) => "Exhausted: every behaviour within the input bounds has a test.",
                (false, true) => "Not exhausted: nothing is pending, but a test has no input.",
                (false, _) if summary.narrowed_at.is_empty() => {
                    "Not exhausted: nothing is pending, but tests have diverged."
                }
                (false, _) => "Not exhausted: nothing is pending, but the search was narrowed.",
            }
            .into();
        }
        Some(Ending::Concolic) if summary.progress.tests == 0 => "the given input has no path",
        Some(Ending::Concolic) => "only the given input was followed",
        Some(Ending::Time) => "--time ran out",
        Some(Ending::MaxPaths) => "--max-paths was reached",
        Some(Ending::MaxMemory) => "could not hold --max-memory",
        Some(Ending::Finding) => "stopped at the first finding",
        Some(Ending::Interrupt) => "interrupted",
        Some(Ending::Error) | None => "stopped by an error",
    };
    format!("Not exhausted: {reason}, with {} pending.", summary.pending)
}

fn describe_narrowing(summary: &Summary, lines: &mut Vec<String>) {
    for places in summary.narrowed_at.chunk_by(|a, b| a.cause == b.cause) {
        let total: u64 = places.iter().map(|place| place.count).sum();
        let cause = places[0].cause.replace('_', " ");
        lines.push(format!("Narrowed by {cause} ({total}):"));
        let mut places = Vec::from_iter(places);
        places.sort_by_key(|place| Reverse(place.count));
        for place in places.iter().take(MOST_PLACES) {
            lines.push(format!("  {:6}  {}", place.count, escape(place.place)));
        }
        if places.len() > MOST_PLACES {
            let rest = counted((places.len() - MOST_PLACES) as u64, "more place");
            lines.push(format!("  and {rest}, in summary.json"));
        }
    }
}
