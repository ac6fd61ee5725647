//! `--profile`: writes `profile.json`, and ranks its places on the terminal.

use super::ledger::Ledger;
use crate::terminal::{self, escape};
use anyhow::Result;
use chef_engine::{ForkKind, ProfiledPlace};
use serde::Serialize;

const FORMAT: u32 = 1;
const FILE: &str = "profile.json";
const MOST_ROWS: usize = 10;

#[derive(Serialize)]
struct Profile<'a> {
    format: u32,
    places: &'a [Place<'a>],
}

#[derive(Serialize)]
struct Place<'a> {
    function: &'a str,
    location: &'a str,
    kind: &'static str,
    caller: Option<String>,
    program: Option<&'a str>,
    forks: u64,
    paths: u64,
    wasted: u64,
    infeasible: u64,
    solver_s: f64,
}

impl<'a> Place<'a> {
    fn new(place: &'a ProfiledPlace) -> Place<'a> {
        let (caller, counts) = (place.caller.as_ref(), place.counts);
        Place {
            function: &place.frame.function,
            location: &place.frame.location,
            kind: match place.kind {
                ForkKind::Branch => "branch",
                ForkKind::Address => "address",
                ForkKind::Value => "value",
            },
            caller: caller.map(|frame| in_words(&frame.function, &frame.location)),
            program: place.program.as_deref(),
            forks: counts.forks,
            paths: counts.paths,
            wasted: counts.wasted,
            infeasible: counts.infeasible,
            solver_s: counts.solver_time.as_secs_f64(),
        }
    }

    /// Two lines, the second of which begins under the end of `figures`.
    fn row(&self, figures: String) -> String {
        let (kind, indent) = (self.kind, " ".repeat(figures.len()));
        let place = escape(&in_words(self.function, self.location));
        let mut row = format!("{figures}  {kind:7}  {place}");
        let origins = [("from", self.caller.as_deref()), ("for", self.program)];
        let origins = origins.map(|(word, origin)| Some(format!("{word} {}", escape(origin?))));
        let origins = Vec::from_iter(origins.into_iter().flatten());
        if !origins.is_empty() {
            row += &format!("\n{indent}  {:7}    {}", "", origins.join(", "));
        }
        row
    }
}

fn in_words(function: &str, location: &str) -> String {
    match location {
        "" => function.to_owned(),
        _ => format!("{function} ({location})"),
    }
}

/// Does nothing for a run that was not profiled.
pub fn report(ledger: &Ledger) -> Result<()> {
    let Some(places) = &ledger.profile else {
        return Ok(());
    };
    let mut places = Vec::from_iter(places.iter().map(Place::new));
    let profile = Profile {
        format: FORMAT,
        places: &places,
    };
    ledger.folder().replace_json(FILE, &profile)?;

    let mut lines = waste(&places, ledger.statistics().ll_paths);
    places.sort_by(|a, b| b.solver_s.total_cmp(&a.solver_s));
    lines.extend(solver_time(&places));
    let file = ledger.folder().path().join(FILE);
    lines.push(format!("\nEvery place is in {}.", file.display()));
    terminal::print(&lines.join("\n"));
    Ok(())
}

fn waste(places: &[Place], ll_paths: u64) -> Vec<String> {
    let total: u64 = places.iter().map(|place| place.wasted).sum();
    let mut lines = vec![format!(
        "\n{total} of {ll_paths} low-level paths repeated a test."
    )];
    if total > 0 {
        lines.push("   wasted     forks  on       where they parted from it".into());
    }
    let wasteful = places.iter().take_while(|place| place.wasted > 0);
    let row = |place: &Place| place.row(format!("{:9} {:9}", place.wasted, place.forks));
    lines.extend(wasteful.take(MOST_ROWS).map(row));
    lines
}

fn solver_time(places: &[Place]) -> Vec<String> {
    let total = places.iter().fold(0.0, |sum, place| sum + place.solver_s);
    let mut lines = vec![format!("\nThe solver took {total:.3} s.")];
    if total > 0.0 {
        lines.push("  seconds  infeasible  on       where".into());
    }
    let costly = places.iter().take_while(|place| place.solver_s > 0.0);
    let row = |place: &Place| place.row(format!("{:9.3} {:11}", place.solver_s, place.infeasible));
    lines.extend(costly.take(MOST_ROWS).map(row));
    lines
}
