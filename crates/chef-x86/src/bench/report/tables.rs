//! Table 3, of exceptions and hangs, and the list of cells that went wrong.

use super::data::Data;
use super::html::{element, escape, section, table};
use crate::bench::portfolio::Target;
use crate::bench::results::Example;
use crate::run_folder::{Ending, Kind};
use crate::terminal::counted;
use std::collections::BTreeSet;

/// One type of outcome of a target, over all its cells.
struct Seen<'a> {
    kind: Kind,
    name: &'a str,
    finding: bool,
    /// Those in which it was confirmed.
    cells: usize,
    example: Option<&'a Example>,
}

fn seen<'a>(data: &'a Data, target: &'a Target) -> Vec<Seen<'a>> {
    let mut all = Vec::<Seen>::new();
    for outcome in data
        .of_target(target)
        .flat_map(|(_, result)| &result.outcomes)
    {
        let (kind, name, finding) = (outcome.kind, &*outcome.name, outcome.finding);
        let example = outcome.confirmed.as_ref();
        let cells = usize::from(example.is_some());
        match all
            .iter_mut()
            .find(|s| (s.kind, s.name, s.finding) == (kind, name, finding))
        {
            Some(seen) => {
                (seen.cells, seen.example) = (seen.cells + cells, seen.example.or(example))
            }
            None => all.push(Seen {
                kind,
                name,
                finding,
                cells,
                example,
            }),
        }
    }
    all.sort_by_key(|seen| seen.name);
    all
}

pub fn outcomes(data: &Data) -> String {
    let (mut rows, mut examples) = (Vec::new(), Vec::new());
    for target in &data.portfolio.targets {
        let cells = data
            .of_target(target)
            .filter(|(_, result)| result.counts().is_some())
            .count();
        if cells == 0 {
            continue;
        }
        let seen = seen(data, target);
        rows.push(row(data, target, &seen));
        for seen in seen.iter().filter(|seen| seen.finding) {
            examples.extend(seen.example.map(|example| {
                vec![
                    target.name.clone(),
                    format!("{}&nbsp;of&nbsp;{cells}", seen.cells),
                    escape(&format!("{:.200}", example.outcome)),
                    element("code", &escape(&example.inputs)),
                ]
            }));
        }
    }
    let header = [
        "Target",
        "Description",
        "Lines",
        "Exception types / undocumented",
        "Documented",
        "Undocumented",
        "Hangs",
        "Crashes",
        "Not confirmed",
    ];
    let mut content = table(&header, &rows);
    if !examples.is_empty() {
        content += &element("h3", "One input for each finding");
        content += &table(&["Target", "Cells", "Outcome", "Inputs"], &examples);
    }
    let explanation = "Over all cells of a target. An outcome counts only if a test ended the same \
                       way in native replay. Documented exceptions are those that the test expects.";
    section("Table 3: exceptions and hangs", explanation, &content)
}

fn row(data: &Data, target: &Target, seen: &[Seen]) -> Vec<String> {
    let names = |wanted: &dyn Fn(&Seen) -> bool| {
        BTreeSet::from_iter(
            seen.iter()
                .filter(|seen| wanted(seen))
                .map(|seen| seen.name),
        )
    };
    let confirmed =
        |kind, finding| names(&|s| (s.kind, s.finding) == (kind, finding) && s.cells > 0);
    let list = |names: BTreeSet<&str>| match names.is_empty() {
        true => "–".to_owned(),
        false => escape(&Vec::from_iter(names).join(", ")),
    };
    let [documented, undocumented] = [false, true].map(|is| confirmed(Kind::Exception, is));
    let hangs = !confirmed(Kind::Hang, true).is_empty();
    vec![
        target.name.clone(),
        escape(&target.description),
        match data.executable_lines(target) {
            0 => "–".to_owned(),
            lines => lines.to_string(),
        },
        format!(
            "{} / {}",
            documented.union(&undocumented).count(),
            undocumented.len()
        ),
        list(documented),
        list(undocumented),
        if hangs { "yes" } else { "–" }.to_owned(),
        list(confirmed(Kind::Crash, true)),
        list(names(&|seen| seen.cells == 0)),
    ]
}

pub fn problems(data: &Data) -> String {
    let mut rows = Vec::new();
    for (cell, result) in data.results() {
        let early = result
            .counts()
            .filter(|summary| summary.ended == Some(Ending::MaxMemory));
        let early = early.map(|summary| format!("out of memory after {:.0} s", summary.explore_s));
        let diverged = result
            .replay
            .iter()
            .map(|replay| replay.divergences.len() as u64);
        let diverged = diverged.filter(|&count| count > 0);
        let diverged = diverged.map(|count| counted(count, "divergence") + " in replay");
        let lost = result.replay.iter().filter(|replay| replay.unmeasured > 0);
        let lost =
            lost.map(|replay| format!("coverage lacks {}", counted(replay.unmeasured, "test")));
        for problem in result
            .problem()
            .into_iter()
            .chain(early)
            .chain(diverged)
            .chain(lost)
        {
            rows.push(vec![cell.to_string(), escape(&problem)]);
        }
    }
    if rows.is_empty() {
        return String::new();
    }
    let explanation = "Each cell's folder has its logs.";
    section(
        "Cells with a problem",
        explanation,
        &table(&["Cell", "Problem"], &rows),
    )
}
