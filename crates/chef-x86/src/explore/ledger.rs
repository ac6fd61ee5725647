//! What a run has found so far: collected from the workers, mostly by the main thread.

mod resuming;

pub use resuming::Earlier;

use super::findings::Findings;
use super::memory;
use super::outbox::{Batch, Outbox};
use crate::cluster::Cluster;
use crate::outside::Readings;
use crate::resume::{self, Keeper};
use crate::run_folder::{
    Delivery, Ending, Member, Progress, Record, RunFolder, Settings, Summary, Workers,
};
use anyhow::Result;
use chef_engine::{Crew, ProfiledPlace, Statistics};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::Thread;
use std::time::{Duration, Instant};

pub struct Ledger {
    pub findings: Findings,
    pub profile: Option<Vec<ProfiledPlace>>,
    pub confirmer: Option<Thread>,
    /// `None` in a run that cannot be resumed.
    pub keeper: Option<Keeper>,
    pub cluster: Option<Arc<Cluster>>,
    /// How many the run was given.
    pub seeds: u64,
    /// `None` unless it is resumed. Its paths are those that the crew does not count.
    earlier: Option<Earlier>,
    crew: Arc<Crew>,
    /// Each with the batch that was last taken from it.
    outboxes: Vec<(Arc<Outbox>, Batch)>,
    delivery: Delivery,
    /// After a failed write, no test may follow.
    is_closed: bool,
    workers: Workers,
    /// Empty unless there are several builds.
    members: Vec<Member>,
    folder: RunFolder,
    settings: Settings,
    statistics: Statistics,
    tests: u64,
    has_seen_input: bool,
    readings: Readings,
    launched: Instant,
    /// When start-up was over.
    began: Option<Instant>,
    /// How long the search took, once only confirmations are left.
    searched: Option<Duration>,
    /// How many workers have stopped searching, and when the latest did.
    stopped: (usize, Duration),
    ended: Option<Ending>,
}

#[derive(Clone)]
pub struct SharedLedger(Arc<Mutex<Ledger>>);

impl SharedLedger {
    pub fn new(ledger: Ledger) -> SharedLedger {
        SharedLedger(Arc::new(Mutex::new(ledger)))
    }

    /// What was found is worth reporting even after a panic.
    pub fn lock(&self) -> MutexGuard<'_, Ledger> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Ledger {
    pub fn new(
        folder: RunFolder,
        settings: Settings,
        findings: Findings,
        builds: Vec<String>,
        crew: Arc<Crew>,
    ) -> Ledger {
        let member = |interp| Member {
            interp,
            tests: 0,
            ll_paths: 0,
        };
        Ledger {
            findings,
            profile: None,
            confirmer: None,
            keeper: None,
            cluster: None,
            seeds: 0,
            earlier: None,
            stopped: Default::default(),
            crew,
            outboxes: Vec::new(),
            delivery: Delivery::default(),
            is_closed: false,
            workers: Workers::default(),
            members: match builds.len() {
                2.. => builds.into_iter().map(member).collect(),
                _ => Vec::new(),
            },
            folder,
            settings,
            statistics: Statistics::default(),
            tests: 0,
            has_seen_input: false,
            readings: Readings::default(),
            launched: Instant::now(),
            began: None,
            searched: None,
            ended: None,
        }
    }

    /// Returns the moment at which the first worker had started up.
    pub fn begin(&mut self) -> Instant {
        *self.began.get_or_insert_with(Instant::now)
    }

    pub fn add_outbox(&mut self) -> Arc<Outbox> {
        let outbox = Arc::<Outbox>::default();
        self.outboxes.push((outbox.clone(), Batch::default()));
        outbox
    }

    pub fn note_stopped_worker(&mut self) {
        self.stopped = (self.stopped.0 + 1, self.explore_time());
    }

    /// Whether the workers have nothing left to do but hand in their pending work.
    pub fn have_all_stopped(&self) -> bool {
        self.has_begun() && self.stopped.0 == self.outboxes.len()
    }

    pub fn crew(&self) -> &Arc<Crew> {
        &self.crew
    }

    pub fn builds(&self) -> Vec<String> {
        (self.members.iter().map(|member| member.interp.clone())).collect()
    }

    /// Does nothing in a run that is not profiled.
    pub fn add_profile(&mut self, part: Vec<ProfiledPlace>) {
        if let Some(places) = &mut self.profile {
            *places = ProfiledPlace::merge([std::mem::take(places), part].concat());
        }
    }

    /// Takes the statistics that the workers have published.
    pub fn update(&mut self) {
        self.statistics = self.crew.statistics();
        self.statistics.ll_paths += self.earlier().ll_paths;
        for (build, member) in self.members.iter_mut().enumerate() {
            member.ll_paths = self.crew.statistics_of(build).ll_paths;
        }
        let ll_paths = self.crew.ll_paths_by_worker();
        self.workers = Workers::new(&self.statistics, ll_paths, self.delivery);
    }

    /// Empties the outboxes. A test is on disk before it is counted or shown.
    pub fn collect(&mut self) -> Result<()> {
        let (began, mut entries) = (Instant::now(), Vec::new());
        for (outbox, batch) in &mut self.outboxes {
            batch.text.clear();
            outbox.swap(batch);
            self.readings.merge(&batch.readings);
            self.delivery.outboxes += std::mem::take(&mut batch.time);
            entries.extend((batch.entries.drain(..)).map(|entry| (entry, &batch.text)));
        }
        if entries.is_empty() || self.is_closed {
            return Ok(());
        }
        if let Some(keeper) = &mut self.keeper {
            keeper.note_files(&self.folder);
        }
        entries.sort_by(|a, b| a.0.time_s.total_cmp(&b.0.time_s));
        for (id, (entry, text)) in (self.tests + 1..).zip(&entries) {
            self.folder.append(id, &text[entry.range.clone()]);
        }
        let flushed = self.folder.flush().map_err(|(kept, error)| {
            entries.truncate(kept);
            error
        });
        self.is_closed = flushed.is_err();

        let mut has_finding = false;
        for (entry, _) in entries {
            self.tests += 1;
            self.has_seen_input |= entry.has_input;
            if let Some(member) = self.members.get_mut(entry.build) {
                member.tests += 1;
            }
            if let Some(record) = entry.finding {
                let id = self.tests;
                self.findings.add(Record { id, ..*record });
                has_finding = true;
            }
        }
        if has_finding && !self.findings.is_settled() {
            self.confirmer.iter().for_each(Thread::unpark);
        }
        self.delivery.writing += began.elapsed();
        flushed
    }

    pub fn end_search(&mut self) -> Result<()> {
        self.searched = Some(match self.have_all_stopped() {
            true => self.stopped.1,
            false => self.explore_time(),
        });
        let collected = self.collect();
        self.update();
        collected
    }

    /// Writes the last summary, and marks the tests that have diverged.
    pub fn end(&mut self, ending: Ending) -> Result<()> {
        self.ended = Some(ending);
        let amended = HashMap::from_iter(self.findings.divergences.iter().map(|divergence| {
            let record = Record {
                finding: false,
                divergence: Some(divergence.unpatched.clone()),
                ..divergence.test.clone()
            };
            (record.id, record)
        }));
        // Only the summary says that the run is over, so it comes last.
        let marked = match amended.is_empty() {
            true => Ok(()),
            false => self.folder.amend(&amended),
        };
        let is_over = ending == Ending::NothingPending;
        self.keeper.take_if(|_| is_over);
        self.write_summary()?;
        if is_over {
            resume::forget(self.folder.path());
        }
        marked
    }

    pub fn has_seen_input(&self) -> bool {
        self.has_seen_input
    }

    pub fn notes_on_outside(&self) -> Vec<String> {
        let outside = self.settings.target.outside().filter(|_| self.tests > 0);
        outside.map_or_else(Vec::new, |outside| outside.notes(&self.readings))
    }

    pub fn has_begun(&self) -> bool {
        self.began.is_some()
    }

    pub fn boot_time(&self) -> Duration {
        self.began.unwrap_or_else(Instant::now) - self.launched
    }

    pub fn explore_time(&self) -> Duration {
        self.began.map(|began| began.elapsed()).unwrap_or_default()
    }

    pub fn tests(&self) -> u64 {
        self.tests
    }

    pub fn folder(&self) -> &RunFolder {
        &self.folder
    }

    pub fn statistics(&self) -> &Statistics {
        &self.statistics
    }

    pub fn summary(&self) -> Summary<'_> {
        let progress = Progress {
            ended: self.ended,
            boot_s: seconds(self.boot_time()),
            explore_s: self
                .earlier()
                .after(self.searched.unwrap_or_else(|| self.explore_time())),
            peak_rss_mb: memory::peak_resident_bytes() >> 20,
            tests: self.tests,
            findings: self.findings.groups().count() as u64,
            divergences: self.findings.divergences.len() as u64,
        };
        let (members, workers) = (&self.members, &self.workers);
        let mut summary =
            Summary::new(&self.settings, progress, &self.statistics, members, workers);
        summary.cluster = self.cluster.as_ref().map(|cluster| cluster.usage());
        summary
    }

    /// A resumed run leaves the folder as it is until its guest has started.
    pub fn write_summary(&mut self) -> Result<()> {
        if self.is_resumed() && !self.has_begun() {
            return Ok(());
        }
        if let Some(keeper) = &mut self.keeper {
            keeper.update_world(&self.folder);
        }
        self.findings.write(&self.folder, self.ended.is_some())?;
        let settings = Settings {
            target: self.folder.recorded(self.settings.target.clone()),
            ..self.settings.clone()
        };
        let mut summary = self.summary();
        summary.settings = &settings;
        self.folder.replace_summary(&summary)
    }
}

fn seconds(duration: Duration) -> f64 {
    duration.as_micros() as f64 / 1e6
}
