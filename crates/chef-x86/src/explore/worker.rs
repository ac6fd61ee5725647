//! The thread that runs the engine.

use super::ledger::SharedLedger;
use super::memory::MemoryLimit;
use crate::run_folder::Ending;
use anyhow::{Context, Result};
use chef_engine::{Explorer, Launch, Options, Portfolio, Step};
use std::mem::ManuallyDrop;
use std::sync::mpsc::{self, Receiver};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

/// Between two updates of the ledger's statistics, and two looks at memory.
const UPKEEP_INTERVAL: Duration = Duration::from_millis(40);

pub struct Worker {
    pub launches: Vec<Launch>,
    pub options: Options,
    pub max_paths: Option<u64>,
    pub max_memory: usize,
    pub stop_on_finding: bool,
    pub ledger: SharedLedger,
    pub confirmer: Option<Thread>,
}

impl Worker {
    /// The channel gets the reason for the end, which is `None` after a requested stop. A panic
    /// closes it.
    pub fn spawn(self) -> Result<Receiver<Result<Option<Ending>>>> {
        let (sender, receiver) = mpsc::channel();
        thread::Builder::new()
            .name("worker".into())
            .stack_size(chef_engine::STACK_BYTES)
            .spawn(move || sender.send(self.run()).is_ok())
            .context("cannot start a worker thread")?;
        Ok(receiver)
    }

    fn run(&self) -> Result<Option<Ending>> {
        // Freeing it piece by piece can take seconds, and the process is about to end.
        let mut portfolio = match Portfolio::boot(&self.launches, &self.options) {
            Err(chef_engine::Error::Interrupted) => return Ok(None),
            booted => ManuallyDrop::new(booted?),
        };
        self.ledger.lock().begin(&portfolio);
        let result = self.explore(&mut portfolio);
        let profile = portfolio.explorers().find_map(Explorer::profile);
        self.ledger.lock().end_search(&portfolio, profile);
        let is_finished = self.ledger.lock().statistics().pending == 0;
        self.await_confirmations();
        // A budget that ran out on the very last path has cut nothing short.
        result.map(|ending| is_finished.then_some(Ending::NothingPending).or(ending))
    }

    fn explore(&self, portfolio: &mut Portfolio) -> Result<Option<Ending>> {
        let mut memory = MemoryLimit::new(self.max_memory, self.options.checkpoint_bytes);
        let mut next_upkeep = Instant::now();
        loop {
            if Instant::now() >= next_upkeep {
                self.ledger.lock().update(portfolio);
                if !memory.hold(portfolio) {
                    return Ok(Some(Ending::MaxMemory));
                }
                next_upkeep = Instant::now() + UPKEEP_INTERVAL;
            }
            match portfolio.step()? {
                (_, Step::Done) => return Ok(None),
                (_, Step::Progress) => {}
                (build, Step::Test(test)) => {
                    let is_finding = test.outcome.is_finding();
                    self.ledger.lock().record(build, test)?;
                    if is_finding && self.stops_at_finding() {
                        return Ok(Some(Ending::Finding));
                    }
                }
            }
            if self
                .max_paths
                .is_some_and(|max| portfolio.ll_paths() >= max)
            {
                return Ok(Some(Ending::MaxPaths));
            }
        }
    }

    /// Has a new finding confirmed, and waits for that if it could end the run.
    fn stops_at_finding(&self) -> bool {
        self.confirmer.iter().for_each(Thread::unpark);
        self.stop_on_finding && {
            self.await_confirmations();
            self.ledger.lock().findings.groups().next().is_some()
        }
    }

    fn await_confirmations(&self) {
        while !self.ledger.lock().findings.is_settled() && !self.options.stop.is_requested() {
            thread::sleep(Duration::from_millis(5));
        }
    }
}
