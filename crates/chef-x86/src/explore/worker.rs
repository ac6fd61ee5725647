//! The threads that run the engine.

use super::ledger::{Earlier, SharedLedger};
use super::memory::MemoryLimit;
use super::outbox::Outbox;
use crate::run_folder::{Ending, Record, Unnumbered};
use crate::status::EngineFailure;
use anyhow::{Context, Result};
use chef_engine::{Crew, Step, Stop, TestCase, Worker};
use std::mem::ManuallyDrop;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::mpsc::Sender;
use std::thread;
use std::time::{Duration, Instant};

/// Between two updates of a worker's statistics, and two looks at memory.
const UPKEEP_INTERVAL: Duration = Duration::from_millis(40);
/// A worker with this much in its outbox waits for the disk.
const MOST_WAITING_BYTES: usize = 1 << 20;

/// Why a worker has ended: `None` if it had no reason of its own.
pub type Farewell = Result<Option<Ending>>;

/// What the threads have in common.
pub struct Job {
    pub crew: Arc<Crew>,
    pub jobs: usize,
    /// Ends the search, but not the confirming of its findings.
    pub stop: Stop,
    pub path_budget: Option<PathBudget>,
    pub max_memory: usize,
    pub checkpoint_bytes: usize,
    pub stop_on_finding: bool,
    pub ledger: SharedLedger,
}

/// `--max-paths`. A worker books a path before each step, so that together they never pass it.
pub struct PathBudget {
    most: u64,
    booked: AtomicU64,
    finished: AtomicU64,
}

impl PathBudget {
    pub fn new(most: u64) -> PathBudget {
        PathBudget {
            most,
            booked: AtomicU64::new(0),
            finished: AtomicU64::new(0),
        }
    }

    fn book(&self) -> bool {
        let one_more = |booked| (booked < self.most).then_some(booked + 1);
        self.booked.fetch_update(SeqCst, SeqCst, one_more).is_ok()
    }

    /// Returns whether the budget is spent.
    fn settle(&self, has_finished_a_path: bool) -> bool {
        if !has_finished_a_path {
            self.booked.fetch_sub(1, SeqCst);
        }
        has_finished_a_path && self.finished.fetch_add(1, SeqCst) + 1 == self.most
    }
}

/// What a thread needs to record its tests.
struct Desk {
    outbox: Arc<Outbox>,
    line: Unnumbered,
    began: Instant,
    earlier: Earlier,
    /// The names of a portfolio's builds.
    builds: Vec<String>,
}

impl Job {
    pub fn spawn(self: &Arc<Job>, number: usize, farewells: Sender<Farewell>) -> Result<()> {
        let job = self.clone();
        let run = move || {
            let farewell = catch_unwind(AssertUnwindSafe(|| job.run(number)));
            let farewell = farewell.unwrap_or_else(|_| Err(EngineFailure::panicked().into()));
            if !matches!(farewell, Ok(None)) {
                job.stop.request();
            }
            _ = farewells.send(farewell);
        };
        let thread = thread::Builder::new().name(format!("worker {number}"));
        let spawned = thread.stack_size(chef_engine::STACK_BYTES).spawn(run);
        spawned.map(drop).context("cannot start a worker thread")
    }

    fn run(&self, number: usize) -> Farewell {
        // Freeing it piece by piece can take seconds, and the process is about to end.
        let mut worker = match Worker::join(&self.crew, number) {
            Err(chef_engine::Error::Interrupted) => return Ok(None),
            joined => ManuallyDrop::new(joined?),
        };
        let mut ledger = self.ledger.lock();
        let mut desk = Desk {
            began: ledger.begin(),
            earlier: ledger.earlier(),
            outbox: ledger.add_outbox(),
            line: Unnumbered::default(),
            builds: ledger.builds(),
        };
        drop(ledger);
        let farewell = self.explore(&mut worker, &mut desk);
        worker.publish();
        let profile = worker.profile();
        self.ledger.lock().add_profile(profile);
        self.ledger.lock().note_stopped_worker();
        if !matches!(farewell, Ok(None)) {
            self.stop.request();
        }
        // After an error it may lack some of its work, and short of memory it has no room for a copy.
        if !matches!(farewell, Err(_) | Ok(Some(Ending::MaxMemory))) {
            worker.leave();
        }
        farewell
    }

    fn explore(&self, worker: &mut Worker, desk: &mut Desk) -> Farewell {
        let mut memory = MemoryLimit::new(self.max_memory, self.checkpoint_bytes, self.jobs);
        let mut next_upkeep = Instant::now();
        while !self.stop.is_requested() {
            if Instant::now() >= next_upkeep {
                worker.publish();
                if !memory.hold(worker) {
                    return Ok(Some(Ending::MaxMemory));
                }
                next_upkeep = Instant::now() + UPKEEP_INTERVAL;
            }
            let budget = self.path_budget.as_ref();
            if budget.is_some_and(|budget| !budget.book()) {
                thread::sleep(Duration::from_millis(1));
                continue;
            }
            let before = worker.ll_paths();
            let (build, step) = worker.step()?;
            let is_spent = budget.is_some_and(|budget| budget.settle(worker.ll_paths() > before));
            match step {
                Step::Done => break,
                Step::Progress => {}
                Step::Test(test) => {
                    let may_stop = self.stop_on_finding && test.outcome.is_finding();
                    self.record(desk, build, test)?;
                    if may_stop && self.has_confirmed_finding()? {
                        return Ok(Some(Ending::Finding));
                    }
                }
            }
            if is_spent {
                return Ok(Some(Ending::MaxPaths));
            }
            worker.rest();
        }
        Ok(None)
    }

    fn record(&self, desk: &mut Desk, build: usize, test: TestCase) -> Result<()> {
        let record = Record {
            interp: desk.builds.get(build).cloned(),
            ..Record::new(0, desk.earlier.after(desk.began.elapsed()), test)
        };
        desk.line.write(&record)?;
        if desk.outbox.post(build, record, &desk.line) > MOST_WAITING_BYTES {
            self.ledger.lock().collect()?;
        }
        Ok(())
    }

    /// Waits for the findings so far to be judged.
    fn has_confirmed_finding(&self) -> Result<bool> {
        self.ledger.lock().collect()?;
        while !self.stop.is_requested() {
            let ledger = self.ledger.lock();
            if ledger.has_new_finding() || ledger.findings.is_settled() {
                return Ok(ledger.has_new_finding());
            }
            drop(ledger);
            thread::sleep(Duration::from_millis(5));
        }
        Ok(false)
    }
}
