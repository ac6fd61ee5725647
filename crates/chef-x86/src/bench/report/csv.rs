//! `cells.csv` and `series.csv`.

use super::data::Data;
use crate::bench::plan::Cell;
use crate::bench::portfolio::Configuration;
use crate::bench::results::{CellResult, FORMAT, OutcomeType};
use crate::run_folder::{Ending, Kind};
use crate::terminal::escape;
use anyhow::Result;
use csv::Writer;
use serde::Serialize;

#[derive(Serialize)]
struct Key<'a> {
    format: u32,
    target: &'a str,
    group: String,
    build: &'a str,
    strategy: &'a str,
    seed: u16,
    merge: &'a str,
}

#[derive(Serialize)]
struct Row {
    status: &'static str,
    ended: Option<Ending>,
    exhausted: Option<bool>,
    boot_s: Option<f64>,
    explore_s: Option<f64>,
    peak_rss_mb: Option<u64>,
    tests: Option<u64>,
    hl_paths: Option<u64>,
    ll_paths: Option<u64>,
    pending: Option<u64>,
    narrowed: Option<u64>,
    covered_lines: Option<usize>,
    executable_lines: Option<usize>,
    replayed: Option<usize>,
    divergences: Option<usize>,
    documented: String,
    undocumented: String,
    crashes: String,
    hangs: Option<u64>,
    problem: Option<String>,
}

#[derive(Serialize)]
struct Sample {
    time_s: f64,
    hl_paths: u64,
    ll_paths: u64,
}

/// One line that no spreadsheet takes for a formula, even one that ends cells at semicolons.
fn as_text(text: &str) -> String {
    let is_formula =
        |part: &str| (part.trim_start_matches([' ', '"'])).starts_with(['=', '+', '-', '@']);
    let guard = |part| format!("{}{part}", if is_formula(part) { "'" } else { "" });
    Vec::from_iter(escape(text).split(';').map(guard)).join(";")
}

fn key<'a>(cell: &'a Cell) -> Key<'a> {
    let Configuration {
        build,
        strategy,
        merge,
    } = &cell.configuration;
    let (target, group) = (&cell.target.name, &cell.target.group);
    Key {
        format: FORMAT,
        target,
        group: as_text(group),
        build,
        strategy,
        merge,
        seed: cell.seed,
    }
}

pub fn cells(data: &Data) -> Result<Vec<u8>> {
    let mut writer = Writer::from_writer(Vec::new());
    for (cell, result) in &data.cells {
        writer.serialize((key(cell), row(data, cell, result.as_ref())))?;
    }
    Ok(writer.into_inner()?)
}

fn row(data: &Data, cell: &Cell, result: Option<&CellResult>) -> Row {
    let summary = result.and_then(|result| result.summary.as_ref());
    let replay = result.and_then(|result| result.replay.as_ref());
    let problem = result.and_then(CellResult::problem);
    let covered_lines = result.and_then(CellResult::covered_lines);
    let confirmed = |kind, finding| {
        let is_wanted = move |outcome: &&OutcomeType| {
            (outcome.kind, outcome.finding) == (kind, finding) && outcome.confirmed.is_some()
        };
        result
            .into_iter()
            .flat_map(|result| &result.outcomes)
            .filter(is_wanted)
    };
    let names = |kind, finding| {
        let mut names = Vec::from_iter(confirmed(kind, finding).map(|outcome| &*outcome.name));
        names.sort_unstable();
        as_text(&names.join(";"))
    };
    Row {
        status: match (replay, &problem) {
            (Some(_), _) => "finished",
            (None, Some(_)) => "failed",
            (None, None) => "to_run",
        },
        ended: summary.and_then(|summary| summary.ended),
        exhausted: summary.map(|summary| summary.exhausted),
        boot_s: summary.map(|summary| summary.boot_s),
        explore_s: summary.map(|summary| summary.explore_s),
        peak_rss_mb: summary.map(|summary| summary.peak_rss_mb),
        tests: summary.map(|summary| summary.tests),
        hl_paths: summary.map(|summary| summary.hl_paths),
        ll_paths: summary.map(|summary| summary.ll_paths),
        pending: summary.map(|summary| summary.pending),
        narrowed: summary.map(|summary| summary.narrowed.values().sum()),
        covered_lines,
        executable_lines: covered_lines.map(|_| data.executable_lines(cell.target)),
        replayed: replay.map(|replay| replay.tests),
        divergences: replay.map(|replay| replay.divergences.len()),
        documented: names(Kind::Exception, false),
        undocumented: names(Kind::Exception, true),
        crashes: names(Kind::Crash, true),
        hangs: replay.map(|_| {
            confirmed(Kind::Hang, true)
                .map(|outcome| outcome.tests)
                .sum()
        }),
        problem: problem.as_deref().map(as_text),
    }
}

pub fn series(data: &Data) -> Result<Vec<u8>> {
    let mut writer = Writer::from_writer(Vec::new());
    for (cell, result) in data.results() {
        for &(time_s, hl_paths, ll_paths) in &result.series {
            writer.serialize((
                key(cell),
                Sample {
                    time_s,
                    hl_paths,
                    ll_paths,
                },
            ))?;
        }
    }
    Ok(writer.into_inner()?)
}
