//! The main thread of an exploration. It starts workers as there is work for them, writes their tests,
//! keeps the budgets and shows progress, so a busy engine delays none of these.

use super::worker::{Farewell, Job};
use super::{memory, report};
use crate::interrupt::Interrupt;
use crate::run_folder::Ending;
use crate::terminal;
use anyhow::{Result, anyhow};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

/// Memory can grow by gigabytes a second. It is also the longest that a test waits for the disk.
const TICK: Duration = Duration::from_millis(4);
const REDRAW_INTERVAL: Duration = Duration::from_millis(50);
const SUMMARY_INTERVAL: Duration = Duration::from_secs(1);
/// How long the workers get to stop before the run ends without them.
const GRACE: Duration = Duration::from_millis(1200);
/// How much longer they get to pack their pending work, unless the run is interrupted.
const PACKING_GRACE: Duration = Duration::from_secs(10);
/// A search that is over within this part of its start-up time gets no second worker.
const SOLO_DIVISOR: u32 = 16;

struct Supervisor<'a> {
    job: &'a Arc<Job>,
    time: Duration,
    interrupt: &'a Interrupt,
    farewells: (Sender<Farewell>, Receiver<Farewell>),
    started: usize,
    running: usize,
    /// False once the system has refused a thread, or memory has no room for one.
    may_start: bool,
    /// Known once the first worker has started up.
    most_workers: Option<usize>,
    /// The first reason to end the search.
    ending: Option<Result<Ending>>,
    next_summary: Instant,
    next_redraw: Instant,
}

/// Returns once the search is over and its findings are judged, or a budget has run out.
pub fn supervise(job: &Arc<Job>, time: Duration, interrupt: &Interrupt) -> Result<Ending> {
    let mut supervisor = Supervisor {
        job,
        time,
        interrupt,
        farewells: mpsc::channel(),
        started: 1,
        running: 1,
        may_start: true,
        most_workers: None,
        ending: None,
        next_summary: Instant::now() + SUMMARY_INTERVAL,
        next_redraw: Instant::now(),
    };
    job.spawn(0, supervisor.farewells.0.clone())?;
    supervisor.search();
    supervisor.conclude()
}

impl Supervisor<'_> {
    fn search(&mut self) {
        let mut deadline = None;
        while self.running > 0 && deadline.is_none_or(|deadline| self.may_wait(deadline)) {
            if let Ok(farewell) = self.farewells.1.recv_timeout(TICK) {
                self.running -= 1;
                self.note(farewell);
            }
            let reason = self.tick();
            let is_urgent = matches!(reason, Ok(Some(Ending::MaxMemory)))
                && memory::is_out_of_hand(self.job.max_memory);
            self.note(reason);
            if self.ending.is_some() {
                self.job.stop.request();
                deadline.get_or_insert(Instant::now() + GRACE);
            }
            if is_urgent {
                break;
            }
            self.start_workers();
        }
    }

    fn may_wait(&self, deadline: Instant) -> bool {
        let is_packing = || !self.interrupt.has_come() && self.job.ledger.lock().have_all_stopped();
        Instant::now() < deadline || Instant::now() < deadline + PACKING_GRACE && is_packing()
    }

    /// An error outweighs any other reason.
    fn note(&mut self, reason: Result<Option<Ending>>) {
        if self.ending.is_none() || reason.is_err() && matches!(self.ending, Some(Ok(_))) {
            self.ending = reason.transpose();
        }
    }

    fn start_workers(&mut self) {
        let job = self.job;
        if self.started == 1 {
            let ledger = job.ledger.lock();
            if ledger.has_begun() && self.most_workers.is_none() && job.shards.is_none() {
                self.most_workers = Some(memory::most_workers(job.max_memory));
            }
            if ledger.explore_time() < ledger.boot_time() / SOLO_DIVISOR {
                return;
            }
        }
        while self.may_start && !job.stop.is_requested() && self.started < job.crew.workers_wanted()
        {
            let spawned = match self.most_workers == Some(self.started) {
                true => Err(anyhow!("--max-memory has no room for another worker")),
                false => job.spawn(self.started, self.farewells.0.clone()),
            };
            match spawned {
                Ok(()) => (self.started, self.running) = (self.started + 1, self.running + 1),
                Err(error) => {
                    self.may_start = false;
                    terminal::note(&format!("note: {error:#}; going on with {}", self.running));
                }
            }
        }
    }

    fn conclude(mut self) -> Result<Ending> {
        let mut ledger = self.job.ledger.lock();
        let collected = ledger.end_search();
        // A budget that ran out on the very last path has cut nothing short.
        let is_finished = self.running == 0 && ledger.statistics().pending == 0;
        let is_finished = is_finished && ledger.has_begun();
        let backlog = (!is_finished).then(|| self.job.crew.take_backlog());
        let collected = collected.and_then(|()| ledger.keep(backlog.flatten()));
        drop(ledger);
        let ending = match self.ending.take().transpose()? {
            Some(ending) if !is_finished => ending,
            _ => Ending::NothingPending,
        };
        collected?;
        let boot_time = self.job.ledger.lock().boot_time();
        while !self.job.ledger.lock().findings.is_finished() {
            let spent = self.tick()?;
            if !self.job.ledger.lock().findings.may_go_on(spent, boot_time) {
                break;
            }
            std::thread::sleep(TICK);
        }
        Ok(ending)
    }

    /// Returns the budget that has run out, if one has.
    fn tick(&mut self) -> Result<Option<Ending>> {
        let is_far_past = memory::is_far_past(self.job.max_memory);
        let mut ledger = self.job.ledger.lock();
        ledger.collect()?;
        if is_far_past {
            return Ok(Some(Ending::MaxMemory));
        }
        if self.interrupt.has_come() {
            return Ok(Some(Ending::Interrupt));
        }
        if ledger.explore_time() >= self.time {
            return Ok(Some(Ending::Time));
        }
        if !self.job.stop.is_requested() {
            ledger.keep_up()?;
        }
        if Instant::now() >= self.next_summary {
            ledger.update();
            ledger.write_summary()?;
            self.next_summary = Instant::now() + SUMMARY_INTERVAL;
        }
        if terminal::is_live() && Instant::now() >= self.next_redraw {
            self.next_redraw = Instant::now() + REDRAW_INTERVAL;
            ledger.update();
            let (news, line) = (report::news(&mut ledger), report::progress(&ledger));
            drop(ledger);
            news.iter().for_each(|finding| terminal::note(finding));
            terminal::live_line(&line);
        }
        Ok(None)
    }
}
