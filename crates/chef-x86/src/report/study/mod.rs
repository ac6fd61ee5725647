//! Runs tests again in the engine, for their paths and explanations, until all have both or time is up.

mod worker;

use super::files::Files;
use super::tree::{self, Place, Tree};
use crate::explain::{Account, Setup, Sources};
use crate::interrupt::Interrupt;
use crate::run_folder::{Kind, RecordedRun};
use crate::terminal::{self, counted};
use anyhow::{Result, bail};
use chef_engine::Stop;
use chef_engine::inquiry::SourceLine;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};
use worker::{News, Trace};

const POLL: Duration = Duration::from_millis(100);

pub struct Budget {
    pub time: Duration,
    pub jobs: usize,
    pub interrupt: Interrupt,
}

#[derive(Default)]
pub struct Study {
    tree: Tree,
    places: HashMap<u64, Place>,
    line_of_place: Vec<usize>,
    line_indices: HashMap<SourceLine, usize>,
    traced: usize,
    changed: usize,
    shown: Shown,
}

#[derive(Default, Serialize)]
pub struct Shown {
    /// The lines that the tree names.
    lines: Vec<Line>,
    tree: tree::Shown,
    explanations: BTreeMap<usize, Account>,
    /// By row, why the engine gave no path or no explanation.
    failures: BTreeMap<usize, String>,
    /// Whether more time would give more.
    is_unfinished: bool,
}

#[derive(Serialize)]
struct Line {
    location: String,
    /// The index of its file, and its number there.
    source: Option<(usize, u64)>,
}

impl Study {
    /// `leaders` are the rows that stand for findings.
    pub fn pursue(
        &mut self,
        run: &Arc<RecordedRun>,
        leaders: &[usize],
        budget: &Budget,
        files: &mut Files,
        warnings: &mut Vec<String>,
    ) {
        let stop = Stop::default();
        if let Err(error) = self.gather(run, order(run, leaders), budget, &stop, files) {
            warnings.push(format!("The engine could not run tests again: {error:#}."));
        }
        // A worker that is busy with the solver is left to end with the process.
        stop.request();
        if self.changed > 0 {
            warnings.push(format!(
                "The program has changed since the run, for {} of {} that ran again. The source, \
                 the tree and the explanations show what they do now.",
                self.changed,
                counted(self.traced as u64, "test")
            ));
        }
        if let Some(first) = self.shown.failures.values().next() {
            let tests = counted(self.shown.failures.len() as u64, "test");
            warnings.push(format!(
                "The engine failed to explain {tests}; first: {first}"
            ));
        }
    }

    fn gather(
        &mut self,
        run: &Arc<RecordedRun>,
        order: Vec<usize>,
        budget: &Budget,
        stop: &Stop,
        files: &mut Files,
    ) -> Result<()> {
        let mut setups = BTreeMap::new();
        for finder in BTreeSet::from_iter(run.tests.iter().map(|test| &test.interp)) {
            let mut setup = Setup::new(run, finder.as_ref())?;
            setup.options.stop = stop.clone();
            setups.insert(finder.clone(), setup);
        }
        let mut sources = Vec::from_iter(setups.values().map(|it| it.sources.clone())).remove(0);
        let news = worker::start(run, setups, order, budget.jobs)?;
        let (mut deadline, mut next_display) = (None, Instant::now());
        while !budget.interrupt.has_come() && deadline.is_none_or(|end| Instant::now() < end) {
            match news.recv_timeout(POLL) {
                Ok(News::Ready) => _ = deadline.get_or_insert(Instant::now() + budget.time),
                Ok(News::Traced(row, trace)) => {
                    self.add(&run.tests[row].test, row, trace, &mut sources, files);
                }
                Ok(News::Explained(row, it)) => drop(self.shown.explanations.insert(row, it)),
                Ok(News::Failed(row, error)) => drop(self.shown.failures.insert(row, error)),
                Ok(News::CannotStart(error)) => bail!(error),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
            }
            if Instant::now() >= next_display {
                next_display = Instant::now() + POLL;
                let (explained, all) = (self.shown.explanations.len(), run.tests.len());
                let traced = self.traced;
                terminal::live_line(&format!(
                    "traced {traced} and explained {explained} of {all}"
                ));
            }
        }
        let done = self.shown.explanations.len() + self.shown.failures.len();
        self.shown.is_unfinished = done < run.tests.len();
        Ok(())
    }

    fn add(
        &mut self,
        name: &str,
        row: usize,
        trace: Trace,
        sources: &mut Sources,
        files: &mut Files,
    ) {
        // The lines past those of its positions were only under way as the path began.
        let run = trace
            .line_at
            .iter()
            .max()
            .map_or(0, |&last| last as usize + 1);
        let lines = trace.lines.into_iter().take(run);
        let lines = Vec::from_iter(lines.map(|line| self.index_of(line, sources, files)));
        let positions = trace.places.iter().zip(&trace.line_at);
        let path = Vec::from_iter(positions.map(|(&place, &line)| {
            *self.places.entry(place).or_insert_with(|| {
                self.line_of_place.push(lines[line as usize]);
                self.line_of_place.len() as Place - 1
            })
        }));
        self.tree.add(name, &path, row);
        for (file, number) in lines.iter().filter_map(|&it| self.shown.lines[it].source) {
            files.pass(file, number, row);
        }
        self.traced += 1;
        self.changed += usize::from(trace.has_changed);
    }

    fn index_of(&mut self, line: SourceLine, sources: &mut Sources, files: &mut Files) -> usize {
        *self.line_indices.entry(line).or_insert_with_key(|line| {
            let source = sources.locate(line).map(|(path, number)| {
                let base = line.folder.as_deref().map(Path::new);
                let file = files.add(&path, sources.installation.as_deref(), base);
                (file, number as u64)
            });
            let mut line = line.clone();
            crate::explain::shorten(&mut line);
            let location = line.location;
            self.shown.lines.push(Line { location, source });
            self.shown.lines.len() - 1
        })
    }

    /// The end of the command's closing sentence.
    pub fn describe(&self, tests: usize) -> String {
        let (traced, explained) = (self.traced, self.shown.explanations.len());
        match self.shown.is_unfinished {
            _ if tests == 0 => String::new(),
            _ if explained == tests => ", all explained".into(),
            true => format!("; {traced} in the tree and {explained} explained (--time gives more)"),
            false => format!("; {traced} in the tree and {explained} explained"),
        }
    }

    pub fn shown(self) -> Shown {
        Shown {
            tree: self.tree.shown(&self.line_of_place),
            ..self.shown
        }
    }
}

/// The rows by worth. A hang takes seconds, so most come last.
fn order(run: &RecordedRun, leaders: &[usize]) -> Vec<usize> {
    let leaders = HashSet::<_>::from_iter(leaders);
    let mut rows = Vec::from_iter(0..run.tests.len());
    rows.sort_by_cached_key(|row| {
        let test = &run.tests[*row];
        let is_hang = test.outcome.kind == Kind::Hang;
        (!leaders.contains(row), is_hang, !test.new_code)
    });
    rows
}
