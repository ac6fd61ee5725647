//! The threads that run the engine.

use super::ledger::{Earlier, SharedLedger};
use super::memory::MemoryLimit;
use super::outbox::Outbox;
use super::path_budget::PathBudget;
use super::shards::Shards;
use crate::run_folder::{Ending, Record, Unnumbered};
use crate::status::EngineFailure;
use anyhow::{Context, Result};
use chef_engine::{Crew, Step, Stop, TestCase, Worker};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::thread;
use std::time::{Duration, Instant};

/// Between two updates of a worker's statistics, and two looks at memory.
pub const UPKEEP_INTERVAL: Duration = Duration::from_millis(40);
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
    /// If the workers are on a cluster.
    pub shards: Option<Shards>,
}

/// What a thread needs to record its tests.
pub struct Desk {
    outbox: Arc<Outbox>,
    line: Unnumbered,
    began: Instant,
    /// Tests that come in later were found by then.
    stopped: Option<Duration>,
    earlier: Earlier,
    /// The names of a portfolio's builds.
    builds: Vec<String>,
}

impl Desk {
    pub fn stop_clock(&mut self) {
        self.stopped = Some(self.began.elapsed());
    }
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
        let spawned = match self.shards.is_none() || number == 0 {
            true => thread.stack_size(chef_engine::STACK_BYTES).spawn(run),
            false => thread.spawn(run),
        };
        spawned.map(drop).context("cannot start a worker thread")
    }

    fn run(&self, number: usize) -> Farewell {
        if let Some(shards) = &self.shards {
            return shards.run(self, number);
        }
        let Some(mut worker) = self.join(number)? else {
            return Ok(None);
        };
        let farewell = self.explore(&mut worker, &mut self.desk(), |_| true);
        self.take_leave(worker, farewell)
    }

    /// `None` if it was interrupted.
    pub fn join(&self, number: usize) -> Result<Option<Worker>> {
        match Worker::join(&self.crew, number) {
            Err(chef_engine::Error::Interrupted) => Ok(None),
            joined => Ok(Some(joined?)),
        }
    }

    /// The first starts the run's clock.
    pub fn desk(&self) -> Desk {
        let mut ledger = self.ledger.lock();
        Desk {
            began: ledger.begin(),
            stopped: None,
            earlier: ledger.earlier(),
            outbox: ledger.add_outbox(),
            line: Unnumbered::default(),
            builds: ledger.builds(),
        }
    }

    pub fn take_leave(&self, mut worker: Worker, farewell: Farewell) -> Farewell {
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
        // Freeing it piece by piece can take seconds, and the process is about to end.
        std::mem::forget(worker);
        farewell
    }

    pub fn explore(
        &self,
        worker: &mut Worker,
        desk: &mut Desk,
        goes_on: impl Fn(&Worker) -> bool,
    ) -> Farewell {
        let jobs = if self.shards.is_some() { 1 } else { self.jobs };
        let mut memory = MemoryLimit::new(self.max_memory, self.checkpoint_bytes, jobs);
        let mut next_upkeep = Instant::now();
        while !self.stop.is_requested() && goes_on(worker) {
            if Instant::now() >= next_upkeep {
                worker.publish();
                if !memory.hold(worker) {
                    return Ok(Some(Ending::MaxMemory));
                }
                next_upkeep = Instant::now() + UPKEEP_INTERVAL;
            }
            let budget = self.path_budget.as_ref();
            if budget.is_some_and(|budget| budget.book(1) == 0) {
                thread::sleep(Duration::from_millis(1));
                continue;
            }
            let before = worker.ll_paths();
            let (build, step) = worker.step()?;
            let finished = u64::from(worker.ll_paths() > before);
            let is_spent = budget.is_some_and(|budget| {
                budget.give_back(1 - finished);
                budget.finish(finished)
            });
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

    pub fn record(&self, desk: &mut Desk, build: usize, test: TestCase) -> Result<()> {
        let time = desk.stopped.unwrap_or_else(|| desk.began.elapsed());
        let record = Record {
            interp: desk.builds.get(build).cloned(),
            ..Record::new(0, desk.earlier.after(time), test)
        };
        desk.line.write(&record)?;
        if desk.outbox.post(build, record, &desk.line) > MOST_WAITING_BYTES {
            self.ledger.lock().collect()?;
        }
        Ok(())
    }

    /// Waits for the findings so far to be judged.
    pub fn has_confirmed_finding(&self) -> Result<bool> {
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
