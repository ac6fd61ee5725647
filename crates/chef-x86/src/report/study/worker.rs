//! The threads of a study. Each gives half its time to paths, and half to explanations.

use crate::explain::{Account, Detail, Explainer, Setup, change};
use crate::run_folder::{Record, RecordedRun};
use crate::status::EngineFailure;
use anyhow::Result;
use chef_engine::inquiry::SourceLine;
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

/// A path can be long, so few may wait for the tree.
const BACKLOG: usize = 64;

/// The build of a portfolio that found a test.
type Finder = Option<String>;

pub enum News {
    /// A guest has started.
    Ready,
    Traced(usize, Trace),
    Explained(usize, Account),
    Failed(usize, String),
    CannotStart(anyhow::Error),
}

pub struct Trace {
    pub places: Vec<u64>,
    /// The index in `lines` of each place.
    pub line_at: Vec<u32>,
    pub lines: Vec<SourceLine>,
    pub has_changed: bool,
}

#[derive(Clone, Copy)]
enum Task {
    Trace,
    Explain,
}

struct Work {
    run: Arc<RecordedRun>,
    setups: BTreeMap<Finder, Setup>,
    /// The rows that wait for each task.
    queues: Mutex<[VecDeque<usize>; 2]>,
}

/// The channel closes when all the work is done.
pub fn start(
    run: &Arc<RecordedRun>,
    setups: BTreeMap<Finder, Setup>,
    rows: Vec<usize>,
    jobs: usize,
) -> Result<Receiver<News>> {
    let (sender, receiver) = sync_channel(BACKLOG);
    let jobs = jobs.min(rows.len());
    let work = Arc::new(Work {
        run: run.clone(),
        setups,
        queues: Mutex::new([rows.into(), VecDeque::new()]),
    });
    for _ in 0..jobs {
        let (work, sender) = (work.clone(), sender.clone());
        let engine = thread::Builder::new().stack_size(chef_engine::STACK_BYTES);
        engine.spawn(move || {
            let served = catch_unwind(AssertUnwindSafe(|| work.serve(&sender)));
            if let Err(error) = served.unwrap_or_else(|_| Err(EngineFailure::panicked().into())) {
                _ = sender.send(News::CannotStart(error));
            }
        })?;
    }
    Ok(receiver)
}

impl Work {
    fn serve(&self, sender: &SyncSender<News>) -> Result<()> {
        let (mut explainers, mut spent) = (BTreeMap::new(), [Duration::ZERO; 2]);
        while let Some((task, row)) = self.next(spent) {
            let test = &self.run.tests[row];
            let explainer = match explainers.entry(&test.interp) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => {
                    let explainer = Explainer::boot(self.setups[&test.interp].clone())?;
                    _ = sender.send(News::Ready);
                    entry.insert(explainer)
                }
            };
            let began = Instant::now();
            // An explainer that has failed starts its guest again, so one test cannot spoil the next.
            let done = catch_unwind(AssertUnwindSafe(|| perform(task, explainer, test, row)));
            let news = (done.unwrap_or_else(|_| Err(EngineFailure::panicked().into())))
                .unwrap_or_else(|error| News::Failed(row, format!("{error:#}")));
            spent[task as usize] += began.elapsed();
            if matches!(news, News::Traced(..)) {
                self.queues()[Task::Explain as usize].push_back(row);
            }
            if sender.send(news).is_err() {
                break;
            }
        }
        Ok(())
    }

    fn next(&self, spent: [Duration; 2]) -> Option<(Task, usize)> {
        let (mut tasks, mut queues) = ([Task::Trace, Task::Explain], self.queues());
        tasks.sort_by_key(|&task| spent[task as usize]);
        (tasks.into_iter()).find_map(|task| Some((task, queues[task as usize].pop_front()?)))
    }

    fn queues(&self) -> MutexGuard<'_, [VecDeque<usize>; 2]> {
        self.queues.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn perform(task: Task, explainer: &mut Explainer, test: &Record, row: usize) -> Result<News> {
    if let Task::Explain = task {
        let account = explainer.explain(test, Detail::default())?;
        return Ok(News::Explained(row, account));
    }
    let (route, places) = explainer.route(test)?;
    let trace = Trace {
        has_changed: change(test, &route).is_some(),
        places,
        line_at: route.line_at,
        lines: route.lines,
    };
    Ok(News::Traced(row, trace))
}
